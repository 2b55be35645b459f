//! Files, pipes and devices that the host has opened.

use std::cell::{OnceCell, RefCell};
use std::io::{self, ErrorKind, SeekFrom};
use std::time::Duration;

use howdah_runtime::host::{self, Descriptor, File, Interest, Lock, Metadata, Watch};

use super::{Backend, Cast, Chunk, Locking, StreamOption};
use crate::common::*;
use crate::file::status::forget_status;

const LOCK_RETRY: Duration = Duration::from_millis(1);
/// How much a pipe that is ready is sure to take without waiting.
const PIPE_ROOM: usize = 4096;
/// POSIX's `EBADF`, for using a descriptor in the wrong direction.
pub const BAD_DESCRIPTOR: i32 = 9;

pub struct PlainFile {
    file: RefCell<Box<dyn File>>,
    /// See [`Metadata::kind`]. It is looked up when first needed.
    kind: OnceCell<i64>,
    /// Whether it is known to be open only for reading, or only for writing.
    direction: Option<Interest>,
    /// Whether it was opened by name. PHP fills a whole read from those, even if they are pipes.
    is_named: bool,
    /// The name of a temporary file, which goes when the stream does.
    temporary_path: Option<Vec<u8>>,
}

/// Raises PHP's notice for a read or write that failed.
pub fn report_failure(vm: &mut Vm, verb: &str, count: usize, error: &io::Error) -> Result<()> {
    let number = error.raw_os_error().unwrap_or(0);
    vm.notice_here(format!("{verb} of {count} bytes failed with errno={number} {}", host::describe(error)))
}

impl PlainFile {
    /// A file that was handed over as a descriptor.
    pub fn new(file: Box<dyn File>) -> Self {
        Self { file: file.into(), kind: OnceCell::new(), direction: None, is_named: false, temporary_path: None }
    }

    pub fn named(file: Box<dyn File>) -> Self {
        Self { is_named: true, ..Self::new(file) }
    }

    /// Says that it goes only one way, so that using it the other way fails rather than waits.
    pub fn only_for(self, direction: Option<Interest>) -> Self {
        Self { direction, ..self }
    }

    pub fn temporary(file: Box<dyn File>, path: Vec<u8>) -> Self {
        Self { temporary_path: Some(path), ..Self::named(file) }
    }

    fn file_kind(&self) -> i64 {
        *self.kind.get_or_init(|| self.file.borrow().metadata().map_or(Metadata::FILE, |status| status.kind()))
    }

    pub fn is_terminal(&self) -> bool {
        self.file.borrow().is_terminal()
    }

    /// Whether reading or writing could wait for another process.
    fn may_wait(&self, interest: Interest) -> bool {
        self.direction.is_none_or(|direction| direction == interest)
            && matches!(self.file_kind(), Metadata::PIPE | Metadata::SOCKET | Metadata::DEVICE)
            && self.file.borrow().is_blocking()
    }

    /// Does any waiting here, where a limit can end the script, rather than in the system.
    fn wait(&self, vm: &mut Vm, interest: Interest) -> Result<()> {
        let Some(descriptor) = self.file.borrow().descriptor() else { return Ok(()) };
        // If waiting fails, so will the read or the write, which is reported.
        vm.wait_for(&mut [Watch { descriptor, interest, is_ready: false }], None).map(drop)
    }
}

impl Backend for PlainFile {
    fn kind(&self) -> &'static str {
        "STDIO"
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Chunk> {
        forget_status(vm);
        if self.may_wait(Interest::Read) {
            self.wait(vm, Interest::Read)?;
        }
        let mut bytes = vec![0; count];
        let read = self.file.borrow_mut().read(&mut bytes);
        match read {
            Ok(length) => {
                bytes.truncate(length);
                Ok(Chunk::of(bytes))
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                Ok(Chunk::default())
            }
            Err(error) => {
                report_failure(vm, "Read", count, &error)?;
                Ok(Chunk { is_last: error.raw_os_error() != Some(BAD_DESCRIPTOR), ..Chunk::failure() })
            }
        }
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        forget_status(vm);
        let mut length = bytes.len();
        if self.may_wait(Interest::Write) {
            self.wait(vm, Interest::Write)?;
            if vm.has_deadline() {
                length = length.min(PIPE_ROOM);
            }
        }
        let written = self.file.borrow_mut().write_some(&bytes[..length]);
        match written {
            Ok(length) => Ok(Some(length)),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(Some(0)),
            Err(error) => report_failure(vm, "Write", bytes.len(), &error).map(|()| None),
        }
    }

    fn reads_fully(&self) -> bool {
        self.is_named
    }

    fn is_seekable(&self, _: &mut Vm) -> bool {
        match self.file_kind() {
            Metadata::PIPE | Metadata::SOCKET => false,
            _ => !self.is_terminal(),
        }
    }

    fn has_position(&self, vm: &mut Vm) -> bool {
        self.is_seekable(vm)
    }

    fn seek(&self, _: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        Ok(self.file.borrow_mut().seek(to).ok())
    }

    fn truncate(&self, _: &mut Vm, size: u64) -> Result<bool> {
        Ok(self.file.borrow_mut().set_len(size).is_ok())
    }

    fn metadata(&self, _: &mut Vm) -> Result<Option<Metadata>> {
        let status = self.file.borrow().metadata().ok();
        Ok(status.inspect(|status| _ = self.kind.set(status.kind())))
    }

    fn supports_lock(&self, _: &mut Vm) -> Result<bool> {
        Ok(true)
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, waits: bool) -> Result<Locking> {
        loop {
            let tried = self.file.borrow_mut().try_lock(lock);
            match tried {
                Ok(()) => return Ok(Locking::Done),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Ok(Locking::Failed),
                Err(_) if waits => vm.sleep(LOCK_RETRY)?,
                Err(_) => return Ok(Locking::Busy),
            }
        }
    }

    fn sync(&self, _: &mut Vm) -> Result<bool> {
        Ok(self.file.borrow_mut().sync().is_ok())
    }

    fn set_option(&self, _: &mut Vm, option: StreamOption) -> Result<Option<bool>> {
        Ok(match option {
            StreamOption::Blocking(is_blocking) => Some(self.file.borrow_mut().set_blocking(is_blocking).is_ok()),
            _ => None,
        })
    }

    fn is_blocking(&self, _: &mut Vm) -> bool {
        self.file.borrow().is_blocking()
    }

    fn descriptor(&self, _: &mut Vm, _: Cast, _: bool) -> Result<Option<Descriptor>> {
        Ok(self.file.borrow().descriptor())
    }

    fn needs_closing(&self) -> bool {
        self.temporary_path.is_some()
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        if let Some(path) = &self.temporary_path {
            crate::file::temporary::remove(vm, path);
        }
        Ok(())
    }
}
