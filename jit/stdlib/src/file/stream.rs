//! Streams: a read buffer and a position, over any [`Backend`].

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::SeekFrom;

use howdah_runtime::builtin::BuiltinType;

use super::backend::Backend;
use crate::common::*;
use crate::signature::Param;

const CHUNK: usize = 8192;

pub struct Stream {
    pub backend: Box<dyn Backend>,
    pub mode: Str,
    pub uri: Str,
    /// Bytes that have been read from the backend, but not by the program.
    unread: RefCell<VecDeque<u8>>,
    /// Where the program thinks it is.
    position: Cell<u64>,
    has_ended: Cell<bool>,
}

impl Native for Stream {
    fn resource_kind(&self) -> &'static str {
        "stream"
    }
}

impl Param<'_> for Rc<Stream> {
    const TYPE: BuiltinType = BuiltinType::NONE;

    fn read(vm: &mut Vm, value: &Value, position: usize) -> Result<Self> {
        let stream = <&Resource>::read(vm, value, position)?.native();
        stream.ok_or_else(|| vm.argument_error("TypeError", position + 1, "must be an open stream resource"))
    }
}

impl Stream {
    pub fn new(backend: impl Backend + 'static, mode: &[u8], uri: &[u8]) -> Rc<Self> {
        Rc::new(Self {
            backend: Box::new(backend),
            mode: mode.into(),
            uri: uri.into(),
            unread: RefCell::default(),
            position: Cell::new(0),
            has_ended: Cell::new(false),
        })
    }

    pub fn position(&self) -> u64 {
        self.position.get()
    }

    pub fn unread_len(&self) -> usize {
        self.unread.borrow().len()
    }

    /// Whether a read has met the end.
    pub fn is_at_end(&self) -> bool {
        self.has_ended.get() && self.unread_len() == 0
    }

    /// Reads once more from the backend. Gives whether that brought anything, or `None` if it failed.
    fn fill(&self, vm: &mut Vm) -> Result<Option<bool>> {
        vm.reserve(self.unread_len(), 1)?;
        vm.pace_bytes(CHUNK)?;
        Ok(self.backend.read(vm, CHUNK)?.map(|(bytes, has_ended)| {
            self.has_ended.set(has_ended);
            self.unread.borrow_mut().extend(&bytes);
            !bytes.is_empty()
        }))
    }

    fn take(&self, count: usize) -> Vec<u8> {
        let mut unread = self.unread.borrow_mut();
        let count = count.min(unread.len());
        self.position.update(|position| position.saturating_add(count as u64));
        let taken = unread.drain(..count).collect();
        // The buffer is outside the heap, so it must not stay large.
        if unread.capacity() > 4 * CHUNK && unread.len() <= CHUNK {
            unread.shrink_to(2 * CHUNK);
        }
        taken
    }

    /// Up to `count` bytes, or `None` if reading fails at once.
    pub fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<Vec<u8>>> {
        while self.unread_len() < count && (self.backend.reads_fully() || self.unread_len() == 0) {
            match self.fill(vm)? {
                None if self.unread_len() == 0 => return Ok(None),
                Some(true) => {}
                _ => break,
            }
        }
        Ok(Some(self.take(count)))
    }

    /// All that is left, up to a limit.
    pub fn read_rest(&self, vm: &mut Vm, limit: usize) -> Result<Vec<u8>> {
        while self.unread_len() < limit && self.fill(vm)? == Some(true) {}
        Ok(self.take(limit))
    }

    /// The bytes up to and including a delimiter, but no more than `limit`. `None` if there are none.
    pub fn read_until(&self, vm: &mut Vm, delimiter: &[u8], limit: usize) -> Result<Option<Vec<u8>>> {
        let mut searched = 0;
        let end = loop {
            let found = crate::string::search::find(&self.unread.borrow_mut().make_contiguous()[searched..], delimiter);
            if let Some(at) = found.filter(|_| !delimiter.is_empty()) {
                break searched + at + delimiter.len();
            }
            let available = self.unread_len();
            if available >= limit || self.has_ended.get() && !self.backend.reads_fully() || self.fill(vm)? != Some(true)
            {
                break available;
            }
            searched = available.saturating_sub(delimiter.len()).min(self.unread_len());
        };
        Ok(Some(self.take(end.min(limit))).filter(|line| !line.is_empty()))
    }

    pub fn read_line(&self, vm: &mut Vm) -> Result<Option<Vec<u8>>> {
        self.read_until(vm, b"\n", usize::MAX)
    }

    pub fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        if bytes.is_empty() {
            return Ok(Some(0));
        }
        if self.backend.is_seekable() && !self.unread.take().is_empty() {
            self.backend.seek(vm, SeekFrom::Start(self.position()))?;
        }
        let written = self.backend.write(vm, bytes)?;
        self.position.update(|position| position.saturating_add(written.unwrap_or(0) as u64));
        Ok(written)
    }

    pub fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<bool> {
        if !self.backend.is_seekable() {
            return vm.fail_with("Stream does not support seeking");
        }
        let to = match to {
            SeekFrom::Current(offset) => self.position().checked_add_signed(offset).map(SeekFrom::Start),
            _ => Some(to),
        };
        let Some(position) = to.map_or(Ok(None), |to| self.backend.seek(vm, to))? else { return Ok(false) };
        self.unread.take();
        self.position.set(position);
        self.has_ended.set(false);
        Ok(true)
    }
}
