//! Open files, however they were reached.

use std::fs::{self, FileTimes};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use howdah_runtime::host::{Descriptor, File, Lock, Metadata};
use rustix::fs::OFlags;

pub struct OpenFile {
    pub file: fs::File,
    /// Its count of owners is how a sandbox knows how many files are open.
    pub _ticket: Option<Rc<()>>,
}

impl OpenFile {
    pub fn new(file: impl Into<fs::File>) -> Self {
        Self { file: file.into(), _ticket: None }
    }
}

/// Describes the metadata of `std` or of `cap-std`, whose methods are alike but share no trait.
macro_rules! describe {
    ($metadata:expr) => {{
        let metadata = $metadata;
        howdah_runtime::host::Metadata {
            device: metadata.dev() as i64,
            inode: metadata.ino() as i64,
            mode: metadata.mode().into(),
            links: metadata.nlink() as i64,
            user: metadata.uid().into(),
            group: metadata.gid().into(),
            special_device: metadata.rdev() as i64,
            size: metadata.size() as i64,
            accessed: metadata.atime(),
            modified: metadata.mtime(),
            changed: metadata.ctime(),
            block_size: metadata.blksize() as i64,
            blocks: metadata.blocks() as i64,
        }
    }};
}
pub(super) use describe;

fn time_of(seconds: i64) -> io::Result<SystemTime> {
    let distance = Duration::from_secs(seconds.unsigned_abs());
    let time = if seconds < 0 {
        SystemTime::UNIX_EPOCH.checked_sub(distance)
    } else {
        SystemTime::UNIX_EPOCH.checked_add(distance)
    };
    time.ok_or(io::ErrorKind::InvalidInput.into())
}

pub fn set_times(file: &fs::File, modified: i64, accessed: i64) -> io::Result<()> {
    file.set_times(FileTimes::new().set_modified(time_of(modified)?).set_accessed(time_of(accessed)?))
}

pub fn require_directory(metadata: &Metadata) -> io::Result<()> {
    if metadata.kind() == Metadata::DIRECTORY { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::ENOTDIR)) }
}

impl File for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    fn write_some(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn descriptor(&self) -> Option<Descriptor> {
        Some(Descriptor(self.file.as_raw_fd()))
    }

    fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    fn is_blocking(&self) -> bool {
        !rustix::fs::fcntl_getfl(&self.file).is_ok_and(|flags| flags.contains(OFlags::NONBLOCK))
    }

    fn set_blocking(&mut self, is_blocking: bool) -> io::Result<()> {
        let mut flags = rustix::fs::fcntl_getfl(&self.file)?;
        flags.set(OFlags::NONBLOCK, !is_blocking);
        Ok(rustix::fs::fcntl_setfl(&self.file, flags)?)
    }

    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }

    fn metadata(&self) -> io::Result<Metadata> {
        Ok(describe!(self.file.metadata()?))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file.sync_all()
    }

    fn try_lock(&mut self, lock: Lock) -> io::Result<()> {
        match lock {
            Lock::Shared => Ok(self.file.try_lock_shared()?),
            Lock::Exclusive => Ok(self.file.try_lock()?),
            Lock::Release => self.file.unlock(),
        }
    }
}
