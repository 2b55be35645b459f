//! Standard input, output and error, and `php://output`.

use std::cell::{Cell, OnceCell};
use std::io::{self, SeekFrom};

use howdah_runtime::host::{Descriptor, Lock, Metadata};

use super::file::{BAD_DESCRIPTOR, PlainFile, report_failure};
use super::{Backend, Cast, Chunk, Locking, StreamOption};
use crate::common::*;

/// Writes go to the host, which may send them anywhere. All else needs the process's own file.
pub struct Standard {
    descriptor: Descriptor,
    /// It is opened when first needed. `None` if the host keeps it from the script.
    file: OnceCell<Option<PlainFile>>,
    /// Whether the script has made it non-blocking, and so expects a write to take only what fits.
    writes_directly: Cell<bool>,
}

impl Standard {
    pub fn new(descriptor: Descriptor) -> Self {
        Self { descriptor, file: OnceCell::new(), writes_directly: Cell::new(false) }
    }

    pub fn file(&self, vm: &mut Vm) -> Option<&PlainFile> {
        self.file.get_or_init(|| vm.host.open_descriptor(self.descriptor).ok().map(PlainFile::new)).as_ref()
    }

    /// The file, once it has all that has been written.
    fn flushed_file(&self, vm: &mut Vm) -> Option<&PlainFile> {
        // A failure is kept, and ends the script at its next write.
        let _ = vm.host.flush_output();
        self.file(vm)
    }
}

impl Backend for Standard {
    fn kind(&self) -> &'static str {
        "STDIO"
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        if self.descriptor != Descriptor::INPUT {
            report_failure(vm, "Read", count, &io::Error::from_raw_os_error(BAD_DESCRIPTOR))?;
            return Ok(Chunk::failure());
        }
        self.file(vm).map_or(Ok(Chunk::of(Vec::new())), |file| file.read(vm, count))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let written = match self.descriptor {
            Descriptor::INPUT => Err(io::Error::from_raw_os_error(BAD_DESCRIPTOR)),
            _ if self.writes_directly.get() => return self.flushed_file(vm).map_or(Ok(None), |it| it.write(vm, bytes)),
            Descriptor::OUTPUT => vm.host.write_output(bytes),
            _ => {
                vm.host.write_error(bytes);
                Ok(())
            }
        };
        match written {
            Ok(()) => Ok(Some(bytes.len())),
            Err(error) => report_failure(vm, "Write", bytes.len(), &error).map(|()| None),
        }
    }

    fn is_seekable(&self, vm: &mut Vm) -> bool {
        self.file(vm).is_some_and(|file| file.is_seekable(vm))
    }

    fn has_position(&self, vm: &mut Vm) -> bool {
        self.is_seekable(vm)
    }

    fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        self.flushed_file(vm).map_or(Ok(None), |file| file.seek(vm, to))
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        self.flushed_file(vm).map_or(Ok(None), |file| file.metadata(vm))
    }

    fn supports_lock(&self, vm: &mut Vm) -> Result<bool> {
        Ok(self.file(vm).is_some())
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, waits: bool) -> Result<Locking> {
        self.flushed_file(vm).map_or(Ok(Locking::Failed), |file| file.lock(vm, lock, waits))
    }

    fn flush(&self, vm: &mut Vm) -> Result<bool> {
        Ok(vm.host.flush_output().is_ok())
    }

    fn sync(&self, vm: &mut Vm) -> Result<bool> {
        self.flushed_file(vm).map_or(Ok(false), |file| file.sync(vm))
    }

    fn set_option(&self, vm: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        let Some(file) = self.file(vm) else { return Ok(None) };
        if let StreamOption::Blocking(is_blocking) = option {
            self.writes_directly.set(!is_blocking);
        }
        file.set_option(vm, option)
    }

    fn is_blocking(&self, vm: &mut Vm) -> bool {
        self.file(vm).is_none_or(|file| file.is_blocking(vm))
    }

    fn descriptor(&self, vm: &mut Vm, cast: Cast, reports: bool) -> Result<Option<Descriptor>> {
        self.file(vm).map_or(Ok(None), |file| file.descriptor(vm, cast, reports))
    }
}

/// `php://output`, which goes through the output buffers.
pub struct Echo;

impl Backend for Echo {
    fn kind(&self) -> &'static str {
        "Output"
    }

    fn read(&self, _: &mut Vm, _: usize) -> Result<Chunk> {
        Ok(Chunk { is_last: true, ..Chunk::failure() })
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        vm.echo(bytes).map(|()| Some(bytes.len()))
    }
}
