//! The native [`Host`]. All that PHP can reach goes through here, so this is where permissions hold.

mod ambient;
mod descriptors;
mod file;
mod outlet;
mod sandbox;
#[cfg(target_os = "linux")]
mod stat_cache;
mod streams;
mod system;
mod umask;

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

pub use ambient::Ambient;
use file::OpenFile;
use howdah_runtime::Host;
use howdah_runtime::heap::Alarm;
use howdah_runtime::host::{Descriptor, DiskSpace, File, Metadata, OpenMode, PathChange, System, Watch};
pub use sandbox::{Access, Sandbox};
pub use streams::Streams;
pub use system::Machine;
use umask::Umask;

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

    /// See [`Host::may_access`].
    fn may_access(&self, path: &Path, permission: rustix::fs::Access) -> bool;

    fn disk_space(&self, path: &Path) -> io::Result<rustix::fs::StatVfs>;
}

pub struct NativeHost {
    pub streams: Rc<RefCell<Streams>>,
    pub watchdog: Watchdog,
    files: Box<dyn FileSystem>,
    /// It starts when it is first needed.
    #[cfg(target_os = "linux")]
    stat_cache: Option<stat_cache::StatCache>,
    has_looked_for_changes: bool,
    /// Whether the request has written to a file, or may have had another process do so.
    may_have_changed_files: Cell<bool>,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
    /// Set by `chdir`. The process's own is shared with other engines, so it never changes.
    directory: Option<PathBuf>,
    umask: Umask,
    /// `None` unless the engine is trusted.
    pub machine: Option<Machine>,
    started: Instant,
}

/// The permissions of a new file, before any mask.
const NEW_FILE: u32 = 0o666;

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn bytes_of(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_vec()
}

impl NativeHost {
    pub fn new(streams: Streams, files: Box<dyn FileSystem>, environment: Vec<(Vec<u8>, Vec<u8>)>) -> Self {
        Self {
            streams: Rc::new(RefCell::new(streams)),
            watchdog: Watchdog::default(),
            files,
            #[cfg(target_os = "linux")]
            stat_cache: None,
            has_looked_for_changes: false,
            may_have_changed_files: Cell::new(false),
            environment,
            directory: None,
            umask: Umask::default(),
            machine: None,
            started: Instant::now(),
        }
    }

    /// Sends on any output that is held back. A failure is kept, and ends the script at its next write.
    fn catch_up(&mut self) {
        let _ = self.flush_output();
    }

    fn open_file(&self, path: &Path, mode: OpenMode) -> io::Result<OpenFile> {
        let permissions = self.umask.apply(NEW_FILE);
        if mode.create
            && self.umask.is_overruled(NEW_FILE)
            && let Ok(made) = self.files.open(path, OpenMode { exclusive: true, ..mode }, permissions)
        {
            // Some file systems have no modes to set.
            let _ = made.file.set_permissions(Permissions::from_mode(permissions));
            return Ok(made);
        }
        self.files.open(path, mode, permissions)
    }

    fn make_directory(&self, path: &Path, permissions: u32) -> io::Result<()> {
        let mode = self.umask.apply(permissions);
        self.files.change(path, PathChange::MakeDirectory { mode })?;
        if self.umask.is_overruled(permissions) {
            // It may have inherited the set-group-id bit, which it keeps.
            let special = self.files.metadata(path, false)?.mode as u32 & 0o7000;
            // Some file systems have no modes to set.
            let _ = self.files.change(path, PathChange::SetMode(special | mode & 0o777));
        }
        Ok(())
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

    fn open_descriptor(&mut self, descriptor: Descriptor) -> io::Result<Box<dyn File>> {
        if !self.streams.borrow().is_inherited(descriptor).unwrap_or(self.machine.is_some()) {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        Ok(Box::new(OpenFile::new(descriptors::duplicate(descriptor)?)))
    }

    fn poll(&mut self, watches: &mut [Watch], timeout: Duration) -> io::Result<()> {
        self.catch_up();
        descriptors::poll(watches, timeout)
    }

    fn system(&self) -> Option<&dyn System> {
        self.may_have_changed_files.set(true);
        self.machine.as_ref().map(|machine| machine as _)
    }

    fn is_alarm_broken(&self) -> bool {
        self.watchdog.is_broken()
    }

    fn monotonic_nanos(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    fn set_alarm(&mut self, alarm: Alarm, due: Option<u64>) {
        self.watchdog.set(alarm, due.and_then(|nanos| self.started.checked_add(Duration::from_nanos(nanos))));
    }

    fn end_threads(&mut self) {
        self.watchdog.end_thread();
    }

    /// The two processes would share one queue of notices, and each miss those that the other has read.
    #[cfg(target_os = "linux")]
    fn start_as_fork(&mut self) {
        self.stat_cache = None;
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
        self.may_have_changed_files.set(true);
        self.catch_up();
        std::thread::sleep(duration);
        Ok(())
    }

    fn fill_random(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        getrandom::fill(buffer).map_err(|error| io::Error::other(error.to_string()))
    }

    fn environment(&self) -> &[(Vec<u8>, Vec<u8>)] {
        &self.environment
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
        // The file may be where the output goes, or a sign to another process that the output is there.
        if mode.write || mode.append {
            self.may_have_changed_files.set(true);
            self.catch_up();
        }
        Ok(Box::new(self.open_file(&self.locate(path), mode)?))
    }

    fn metadata(&mut self, path: &[u8], follow_links: bool) -> io::Result<Metadata> {
        self.files.metadata(&self.locate(path), follow_links)
    }

    #[cfg(target_os = "linux")]
    fn watched_metadata(&mut self, path: &[u8]) -> io::Result<Metadata> {
        self.stat_cache.get_or_insert_default().metadata(&*self.files, path_of(path))
    }

    #[cfg(target_os = "linux")]
    fn take_changed_files(&mut self) -> Option<Vec<Vec<u8>>> {
        let cache = self.stat_cache.as_mut()?;
        if !std::mem::replace(&mut self.has_looked_for_changes, true) || self.may_have_changed_files.get() {
            cache.forget_what_has_changed();
        }
        cache.take_changed_files()
    }

    fn look_for_changes(&mut self) {
        self.has_looked_for_changes = false;
    }

    fn may_access(&mut self, path: &[u8], permission: u8) -> bool {
        self.files.may_access(&self.locate(path), rustix::fs::Access::from_bits_truncate(permission.into()))
    }

    fn disk_space(&mut self, path: &[u8]) -> io::Result<DiskSpace> {
        let disk = self.files.disk_space(&self.locate(path))?;
        let bytes = |blocks: u64| blocks as f64 * disk.f_frsize as f64;
        Ok(DiskSpace { total: bytes(disk.f_blocks), available: bytes(disk.f_bavail) })
    }

    fn read_directory(&mut self, path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.files.read_directory(&self.locate(path))
    }

    fn read_link(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        self.files.read_link(&self.locate(path)).map(bytes_of)
    }

    fn change_path(&mut self, path: &[u8], change: PathChange<'_>) -> io::Result<()> {
        let path = self.locate(path);
        self.may_have_changed_files.set(true);
        match change {
            PathChange::MakeDirectory { mode } => self.make_directory(&path, mode),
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

    fn enter_real_folder(&mut self, path: &[u8]) -> io::Result<()> {
        self.directory = Some(self.locate(path));
        Ok(())
    }

    fn end_request(&mut self) {
        self.has_looked_for_changes = false;
        self.may_have_changed_files.set(false);
        self.directory = None;
        self.umask = Umask::default();
    }

    fn changed_umask(&self) -> Option<u32> {
        self.umask.0
    }

    fn replace_umask(&mut self, mask: u32) -> u32 {
        self.umask.replace(mask)
    }
}
