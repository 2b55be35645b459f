//! The native [`Host`]. All that PHP can reach goes through here, so this is where permissions hold.

mod ambient;
mod file;
mod sandbox;
mod streams;

use std::cell::RefCell;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

pub use ambient::Ambient;
use file::OpenFile;
use howdah_runtime::Host;
use howdah_runtime::heap::Alarm;
use howdah_runtime::host::{File, Metadata, OpenMode, PathChange};
pub use sandbox::{Access, Sandbox};
pub use streams::Streams;

use crate::watchdog::Watchdog;

/// The files that an engine has. A relative path is from the process's working directory.
pub trait FileSystem {
    /// A file that it makes gets `permissions`.
    fn open(&self, path: &Path, mode: OpenMode, permissions: u32) -> io::Result<OpenFile>;

    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    fn metadata(&self, path: &Path, follow_links: bool) -> io::Result<Metadata>;

    fn read_directory(&self, path: &Path) -> io::Result<Vec<Vec<u8>>>;

    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;

    /// [`PathChange::Enter`] only checks that the path is a directory.
    fn change(&self, path: &Path, change: PathChange<'_>) -> io::Result<()>;

    /// Whether anything but the file's own permissions stands in the way of writing it.
    fn is_read_only(&self, path: &Path) -> bool;
}

pub struct NativeHost {
    pub streams: Rc<RefCell<Streams>>,
    pub watchdog: Watchdog,
    files: Box<dyn FileSystem>,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
    /// Set by `chdir`. The process's own is shared with other engines, so it never changes.
    directory: Option<PathBuf>,
    /// Likewise the script's own mask, which applies on top of the process's.
    umask: u32,
    started: Instant,
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn bytes_of(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_vec()
}

impl NativeHost {
    pub fn new(streams: Streams, files: Box<dyn FileSystem>, environment: Vec<(Vec<u8>, Vec<u8>)>) -> Self {
        let (streams, watchdog) = (Rc::new(RefCell::new(streams)), Watchdog::default());
        Self { streams, watchdog, files, environment, directory: None, umask: 0o022, started: Instant::now() }
    }

    fn locate(&self, path: &[u8]) -> PathBuf {
        match &self.directory {
            Some(directory) if !path.is_empty() => directory.join(path_of(path)),
            _ => path_of(path).to_owned(),
        }
    }
}

impl Host for NativeHost {
    fn write_output(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.streams.borrow_mut().write(bytes)
    }

    fn flush_output(&mut self) -> io::Result<()> {
        self.streams.borrow_mut().flush()
    }

    fn write_error(&mut self, bytes: &[u8]) {
        self.streams.borrow_mut().write_error(bytes);
    }

    fn read_input(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.streams.borrow_mut().read(buffer)
    }

    fn is_terminal(&self, descriptor: u8) -> bool {
        self.streams.borrow().is_terminal(descriptor)
    }

    fn monotonic_nanos(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    fn set_alarm(&mut self, alarm: Alarm, due: Option<u64>) {
        self.watchdog.set(alarm, due.and_then(|nanos| self.started.checked_add(Duration::from_nanos(nanos))));
    }

    fn is_interrupted(&self) -> bool {
        self.watchdog.is_interrupted()
    }

    fn can_interrupt(&self) -> bool {
        self.watchdog.can_interrupt()
    }

    fn now(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn sleep(&mut self, duration: Duration) -> io::Result<()> {
        // A failure is kept, and ends the script at its next write.
        let _ = self.flush_output();
        std::thread::sleep(duration);
        Ok(())
    }

    fn fill_random(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        std::fs::File::open("/dev/urandom")?.read_exact(buffer)
    }

    fn environment(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        self.environment.clone()
    }

    fn process_id(&self) -> u32 {
        std::process::id()
    }

    fn read_file(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        let file = self.files.open(&self.locate(path), OpenMode { read: true, ..OpenMode::default() }, 0)?;
        crate::source::read_bounded(&file.file)
    }

    fn real_path(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.files.real_path(&self.locate(path)).map(bytes_of)
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> io::Result<Box<dyn File>> {
        Ok(Box::new(self.files.open(&self.locate(path), mode, 0o666 & !self.umask)?))
    }

    fn metadata(&mut self, path: &[u8], follow_links: bool) -> io::Result<Metadata> {
        self.files.metadata(&self.locate(path), follow_links)
    }

    fn may_access(&mut self, path: &[u8], permission: u8) -> bool {
        let (path, read, write) = (self.locate(path), permission == 4, permission == 2);
        self.files.metadata(&path, true).is_ok_and(|metadata| {
            // Trying is exact, but harmless only for a plain file.
            if metadata.kind() == Metadata::FILE && (read || write) {
                self.files.open(&path, OpenMode { read, write, ..OpenMode::default() }, 0).is_ok()
            } else {
                metadata.mode & (i64::from(permission) * 0o111) != 0 && !(write && self.files.is_read_only(&path))
            }
        })
    }

    fn read_directory(&mut self, path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.files.read_directory(&self.locate(path))
    }

    fn read_link(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.files.read_link(&self.locate(path)).map(bytes_of)
    }

    fn change_path(&mut self, path: &[u8], change: PathChange<'_>) -> io::Result<()> {
        let path = self.locate(path);
        match change {
            PathChange::MakeDirectory { mode } => {
                self.files.change(&path, PathChange::MakeDirectory { mode: mode & !self.umask })
            }
            PathChange::MakeHardLink { target } => {
                self.files.change(&path, PathChange::MakeHardLink { target: &bytes_of(self.locate(target)) })
            }
            PathChange::Rename { to } => {
                self.files.change(&path, PathChange::Rename { to: &bytes_of(self.locate(to)) })
            }
            PathChange::Enter => {
                self.files.change(&path, change)?;
                self.files.real_path(&path).map(|real| self.directory = Some(real))
            }
            _ => self.files.change(&path, change),
        }
    }

    fn end_request(&mut self) {
        self.directory = None;
        self.umask = 0o022;
    }

    fn replace_umask(&mut self, mask: u32) -> u32 {
        std::mem::replace(&mut self.umask, mask)
    }
}
