//! Streams whose contents are in the heap, and so count towards `memory_limit`.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::SeekFrom;

use howdah_runtime::host::{Descriptor, Metadata};

use super::file::PlainFile;
use super::{Backend, Cast, Chunk};
use crate::common::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    Refused,
    InPlace,
    AtEnd,
}

impl Writing {
    pub fn of_mode(mode: &[u8]) -> Self {
        if mode.contains(&b'a') {
            Self::AtEnd
        } else if mode.iter().any(|letter| b"wxc+".contains(letter)) {
            Self::InPlace
        } else {
            Self::Refused
        }
    }

    /// The mode that the stream says it has.
    pub fn mode(self) -> &'static [u8] {
        match self {
            Self::Refused => b"rb",
            Self::InPlace => b"w+b",
            Self::AtEnd => b"a+b",
        }
    }
}

/// `php://memory` and `php://input`.
pub struct Memory {
    kind: &'static str,
    contents: RefCell<Str>,
    position: Cell<usize>,
    writing: Writing,
}

impl Memory {
    pub fn new(kind: &'static str, contents: Str, writing: Writing) -> Self {
        Self { kind, contents: contents.into(), position: Cell::new(0), writing }
    }

    fn len(&self) -> usize {
        self.contents.borrow().len()
    }

    fn grow_to(&self, vm: &mut Vm, size: usize) -> Result<()> {
        let extra = size.saturating_sub(self.len());
        vm.reserve(extra, 1).map(|()| self.contents.borrow_mut().push(&vec![0; extra]))
    }

    /// Where the next write goes.
    fn write_position(&self) -> usize {
        if self.writing == Writing::AtEnd { self.len() } else { self.position.get() }
    }
}

impl Backend for Memory {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn read(&self, _: &mut Vm, count: usize) -> Result<Chunk> {
        let contents = self.contents.borrow();
        let rest = contents.get(self.position.get()..).unwrap_or_default();
        let bytes = &rest[..count.min(rest.len())];
        self.position.update(|position| position + bytes.len());
        Ok(Chunk::of(bytes.to_vec()))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        if self.writing == Writing::Refused {
            return Ok(None);
        }
        let start = self.write_position();
        self.grow_to(vm, start)?;
        vm.reserve(bytes.len(), 1)?;
        let (over, past) = bytes.split_at(bytes.len().min(self.len() - start));
        let mut contents = self.contents.borrow_mut();
        contents.make_mut()[start..start + over.len()].copy_from_slice(over);
        contents.push(past);
        self.position.set(start + bytes.len());
        Ok(Some(bytes.len()))
    }

    fn reads_fully(&self) -> bool {
        true
    }

    fn is_buffered(&self) -> bool {
        false
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        true
    }

    fn seek(&self, _: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => (self.position.get() as u64).checked_add_signed(offset),
            SeekFrom::End(offset) => (self.len() as u64).checked_add_signed(offset),
        };
        let target = target.and_then(|target| i64::try_from(target).ok());
        Ok(target.inspect(|&target| self.position.set(span::to_size(target))).map(|target| target as u64))
    }

    fn truncate(&self, vm: &mut Vm, size: u64) -> Result<bool> {
        if self.writing == Writing::Refused {
            return Ok(false);
        }
        let size = span::to_size(size as i64);
        self.grow_to(vm, size)?;
        self.contents.replace_with(|contents| contents.slice(0..size));
        self.position.update(|position| position.min(size));
        Ok(true)
    }

    fn metadata(&self, _: &mut Vm) -> Result<Option<Metadata>> {
        let status = Metadata {
            device: 12,
            mode: Metadata::FILE | if self.writing == Writing::Refused { 0o444 } else { 0o666 },
            links: 1,
            special_device: -1,
            size: self.len() as i64,
            block_size: -1,
            blocks: -1,
            ..Metadata::default()
        };
        Ok(Some(status).filter(|_| self.kind != "Input"))
    }
}

/// `php://temp` and `data:`. The contents move to a file when they grow large, if one can be made.
pub struct Temporary {
    memory: Memory,
    limit: usize,
    /// Set once moving has been tried.
    file: OnceCell<Option<PlainFile>>,
    /// What a `data:` URL says of its contents.
    description: Option<Array>,
}

impl Temporary {
    pub fn new(limit: usize, writing: Writing) -> Self {
        Self { memory: Memory::new("TEMP", Str::empty(), writing), limit, file: OnceCell::new(), description: None }
    }

    pub fn of_data(contents: Str, description: Array) -> Self {
        let memory = Memory::new("RFC2397", contents, Writing::Refused);
        Self { memory, limit: usize::MAX, file: OnceCell::new(), description: Some(description) }
    }

    fn current(&self) -> &dyn Backend {
        match self.file.get() {
            Some(Some(file)) => file,
            _ => &self.memory,
        }
    }

    fn move_to_file(&self, vm: &mut Vm) -> Result<()> {
        if self.file.get().is_some() {
            return Ok(());
        }
        let moved = crate::file::temporary::nameless_file(vm)?.and_then(|mut file| {
            file.write(&self.memory.contents.borrow()).ok()?;
            file.seek(SeekFrom::Start(self.memory.position.get() as u64)).ok()?;
            self.memory.contents.take();
            Some(PlainFile::named(file))
        });
        self.file.get_or_init(|| moved);
        Ok(())
    }
}

impl Backend for Temporary {
    fn kind(&self) -> &'static str {
        self.memory.kind
    }

    /// Unlike most streams, it knows its end as soon as a read falls short.
    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        let chunk = self.current().read(vm, count)?;
        Ok(Chunk { is_last: chunk.bytes.len() < count, ..chunk })
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        match self.memory.writing {
            _ if self.description.is_some() => return vm.notice_here("Stream is not writable").map(|()| None),
            Writing::Refused => return Ok(None),
            _ if self.memory.write_position().saturating_add(bytes.len()) >= self.limit => self.move_to_file(vm)?,
            _ => {}
        }
        if self.memory.writing == Writing::AtEnd {
            self.current().seek(vm, SeekFrom::End(0))?;
        }
        self.current().write(vm, bytes)
    }

    fn reads_fully(&self) -> bool {
        true
    }

    fn is_buffered(&self) -> bool {
        false
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        true
    }

    fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        self.current().seek(vm, to)
    }

    fn truncate(&self, vm: &mut Vm, size: u64) -> Result<bool> {
        self.current().truncate(vm, size)
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        self.current().metadata(vm)
    }

    fn describe(&self, _: &mut Vm) -> Option<Array> {
        Some(self.description.clone().unwrap_or_default())
    }

    fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        if reports {
            self.move_to_file(vm)?;
        }
        self.current().descriptor(vm, cast, reports)
    }
}
