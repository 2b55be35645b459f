//! What lies under a stream: a file, memory, or one of the process's own streams.

use std::cell::{Cell, RefCell};
use std::io::{self, SeekFrom};

use howdah_runtime::host::{self, File, Lock, Metadata};

use crate::common::*;

/// The methods take `&self`, because a backend written in PHP may use its own stream meanwhile.
/// Each reports its own failures, and then gives `None` or false.
pub trait Backend {
    /// The wrapper's name and the stream's type, as `stream_get_meta_data` gives them.
    fn kind(&self) -> (&'static str, &'static str);

    /// Up to `count` bytes, and whether they are known to be the last.
    fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<(Vec<u8>, bool)>>;

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>>;

    /// Whether one read should go on until it has all that was asked for.
    fn reads_fully(&self) -> bool {
        true
    }

    fn is_seekable(&self) -> bool {
        false
    }

    /// Gives the new position.
    fn seek(&self, _vm: &mut Vm, _to: SeekFrom) -> Result<Option<u64>> {
        Ok(None)
    }

    fn truncate(&self, vm: &mut Vm, _size: u64) -> Result<bool> {
        vm.fail_with("Can't truncate this stream!")
    }

    fn metadata(&self, _vm: &mut Vm) -> Result<Option<Metadata>> {
        Ok(None)
    }

    fn lock(&self, _vm: &mut Vm, _lock: Lock, _wait: bool) -> Result<bool> {
        Ok(false)
    }

    fn flush(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(true)
    }

    fn sync(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(false)
    }

    fn close(&self, _vm: &mut Vm) -> Result<()> {
        Ok(())
    }

    /// The descriptor of standard input, output or error, if it is one of those.
    fn descriptor(&self) -> Option<u8> {
        None
    }
}

/// Raises PHP's notice for a read or write that failed.
fn checked<T>(vm: &mut Vm, verb: &str, count: usize, result: io::Result<T>) -> Result<Option<T>> {
    if let Err(error) = &result {
        let (number, text) = (error.raw_os_error().unwrap_or(0), host::describe(error));
        vm.notice_here(format!("{verb} of {count} bytes failed with errno={number} {text}"))?;
    }
    Ok(result.ok())
}

fn read_with(count: usize, read: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = vec![0; count];
    let length = read(&mut bytes)?;
    bytes.truncate(length);
    Ok((bytes, length == 0))
}

const LOCK_RETRY: std::time::Duration = std::time::Duration::from_millis(1);

pub struct PlainFile(pub RefCell<Box<dyn File>>);

impl Backend for PlainFile {
    fn kind(&self) -> (&'static str, &'static str) {
        ("plainfile", "STDIO")
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<(Vec<u8>, bool)>> {
        checked(vm, "Read", count, read_with(count, |buffer| self.0.borrow_mut().read(buffer)))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let written = self.0.borrow_mut().write(bytes);
        checked(vm, "Write", bytes.len(), written.map(|()| bytes.len()))
    }

    fn is_seekable(&self) -> bool {
        true
    }

    fn seek(&self, _: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        Ok(self.0.borrow_mut().seek(to).ok())
    }

    fn truncate(&self, _: &mut Vm, size: u64) -> Result<bool> {
        Ok(self.0.borrow_mut().set_len(size).is_ok())
    }

    fn metadata(&self, _: &mut Vm) -> Result<Option<Metadata>> {
        Ok(self.0.borrow().metadata().ok())
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, wait: bool) -> Result<bool> {
        loop {
            let tried = self.0.borrow_mut().try_lock(lock);
            match tried {
                Err(error) if wait && error.kind() == io::ErrorKind::WouldBlock => vm.sleep(LOCK_RETRY)?,
                _ => return Ok(tried.is_ok()),
            }
        }
    }

    fn sync(&self, _: &mut Vm) -> Result<bool> {
        Ok(self.0.borrow_mut().sync().is_ok())
    }
}

/// Standard input, output or error, by descriptor.
pub struct Standard(pub u8);

/// POSIX's `EBADF`, for using a descriptor in the wrong direction.
const BAD_DESCRIPTOR: i32 = 9;

impl Backend for Standard {
    fn kind(&self) -> (&'static str, &'static str) {
        ("PHP", "STDIO")
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<(Vec<u8>, bool)>> {
        let read = match self.0 {
            0 => loop {
                match read_with(count, |buffer| vm.host.read_input(buffer)) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => vm.check_clock()?,
                    read => break read,
                }
            },
            _ => Err(io::Error::from_raw_os_error(BAD_DESCRIPTOR)),
        };
        checked(vm, "Read", count, read)
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let written = match self.0 {
            0 => Err(io::Error::from_raw_os_error(BAD_DESCRIPTOR)),
            1 => vm.host.write_output(bytes),
            _ => {
                vm.host.write_error(bytes);
                Ok(())
            }
        };
        checked(vm, "Write", bytes.len(), written.map(|()| bytes.len()))
    }

    fn reads_fully(&self) -> bool {
        false
    }

    fn flush(&self, vm: &mut Vm) -> Result<bool> {
        Ok(vm.host.flush_output().is_ok())
    }

    fn descriptor(&self) -> Option<u8> {
        Some(self.0)
    }
}

/// `php://output`, which goes through the output buffers.
pub struct Echo;

impl Backend for Echo {
    fn kind(&self) -> (&'static str, &'static str) {
        ("PHP", "Output")
    }

    fn read(&self, _: &mut Vm, _: usize) -> Result<Option<(Vec<u8>, bool)>> {
        Ok(Some((Vec::new(), true)))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        vm.echo(bytes).map(|()| Some(bytes.len()))
    }
}

/// `php://memory`, `php://temp` and `data:`. The contents count towards `memory_limit`.
pub struct Memory {
    pub kind: (&'static str, &'static str),
    pub contents: RefCell<Str>,
    pub position: Cell<usize>,
    pub is_writable: bool,
    pub appends: bool,
}

impl Memory {
    fn len(&self) -> usize {
        self.contents.borrow().len()
    }

    fn grow_to(&self, vm: &mut Vm, size: usize) -> Result<()> {
        let extra = size.saturating_sub(self.len());
        vm.reserve(extra, 1).map(|()| self.contents.borrow_mut().push(&vec![0; extra]))
    }
}

impl Backend for Memory {
    fn kind(&self) -> (&'static str, &'static str) {
        self.kind
    }

    fn read(&self, _: &mut Vm, count: usize) -> Result<Option<(Vec<u8>, bool)>> {
        let contents = self.contents.borrow();
        let rest = contents.get(self.position.get()..).unwrap_or_default();
        let bytes = &rest[..count.min(rest.len())];
        self.position.update(|position| position + bytes.len());
        Ok(Some((bytes.to_vec(), bytes.is_empty())))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        if !self.is_writable {
            return vm.notice_here("Stream is not writable").map(|()| None);
        }
        let start = if self.appends { self.len() } else { self.position.get() };
        self.grow_to(vm, start.saturating_add(bytes.len()))?;
        self.contents.borrow_mut().make_mut()[start..start + bytes.len()].copy_from_slice(bytes);
        self.position.set(start + bytes.len());
        Ok(Some(bytes.len()))
    }

    fn is_seekable(&self) -> bool {
        true
    }

    fn seek(&self, _: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => (self.position.get() as u64).checked_add_signed(offset),
            SeekFrom::End(offset) => (self.len() as u64).checked_add_signed(offset),
        };
        Ok(target.inspect(|&target| self.position.set(span::to_size(target as i64))))
    }

    fn truncate(&self, vm: &mut Vm, size: u64) -> Result<bool> {
        let size = span::to_size(size as i64);
        if self.is_writable {
            self.grow_to(vm, size)?;
            self.contents.replace_with(|contents| contents.slice(0..size));
            self.position.update(|position| position.min(size));
        }
        Ok(self.is_writable)
    }

    fn metadata(&self, _: &mut Vm) -> Result<Option<Metadata>> {
        let (mode, size) = (Metadata::FILE | if self.is_writable { 0o666 } else { 0o444 }, self.len() as i64);
        Ok(Some(Metadata {
            device: 12,
            mode,
            links: 1,
            special_device: -1,
            size,
            block_size: -1,
            blocks: -1,
            ..Metadata::default()
        }))
    }
}
