//! The host of the `howdah` command: this process's streams, files and environment.

use std::ffi::OsStr;
use std::fs::{self, FileTimes, Permissions};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use howdah_runtime::Host;
use howdah_runtime::heap::Alarm;
use howdah_runtime::host::{File, Lock, Metadata, OpenMode, PathChange};

use crate::watchdog::Watchdog;

const OUTPUT_BUFFER: usize = 64 << 10;

/// Standard output is buffered, unless it is a terminal. It is flushed before anything that a person
/// could notice coming out of order: an error, a wait for input, or a sleep.
pub struct ProcessHost {
    output: Vec<u8>,
    is_interactive: bool,
    started: Instant,
    /// The script's own mask, which applies on top of the process's.
    umask: u32,
    watchdog: Watchdog,
}

impl ProcessHost {
    pub fn new() -> Self {
        Self {
            output: Vec::new(),
            is_interactive: io::stdout().is_terminal(),
            started: Instant::now(),
            umask: 0o022,
            watchdog: Watchdog::default(),
        }
    }
}

impl Default for ProcessHost {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for ProcessHost {
    fn drop(&mut self) {
        // There is nobody left to tell of a failure.
        let _ = self.flush_output();
    }
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn time_of(seconds: i64) -> io::Result<SystemTime> {
    let distance = Duration::from_secs(seconds.unsigned_abs());
    let time = if seconds < 0 {
        SystemTime::UNIX_EPOCH.checked_sub(distance)
    } else {
        SystemTime::UNIX_EPOCH.checked_add(distance)
    };
    time.ok_or(io::ErrorKind::InvalidInput.into())
}

impl Host for ProcessHost {
    fn write_output(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.extend_from_slice(bytes);
        if self.is_interactive || self.output.len() >= OUTPUT_BUFFER { self.flush_output() } else { Ok(()) }
    }

    fn flush_output(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(&self.output).and_then(|()| stdout.flush());
        self.output.clear();
        written
    }

    fn write_error(&mut self, bytes: &[u8]) {
        // A failure of standard output is noticed at its next write, and one of standard error can't be reported.
        let _ = self.flush_output();
        let _ = io::stderr().write_all(bytes);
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

    fn read_input(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.flush_output()?;
        io::stdin().read(buffer)
    }

    fn is_terminal(&self, descriptor: u8) -> bool {
        match descriptor {
            0 => io::stdin().is_terminal(),
            1 => self.is_interactive,
            _ => io::stderr().is_terminal(),
        }
    }

    fn now(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn sleep(&mut self, duration: Duration) -> io::Result<()> {
        self.flush_output().map(|()| std::thread::sleep(duration))
    }

    fn fill_random(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        fs::File::open("/dev/urandom")?.read_exact(buffer)
    }

    fn environment(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        std::env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec())).collect()
    }

    fn process_id(&self) -> u32 {
        std::process::id()
    }

    fn read_file(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        fs::read(path_of(path))
    }

    fn real_path(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        Ok(fs::canonicalize(path_of(path))?.into_os_string().into_vec())
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> io::Result<Box<dyn File>> {
        let mut options = fs::OpenOptions::new();
        options.read(mode.read).write(mode.write).append(mode.append).mode(0o666 & !self.umask);
        options.truncate(mode.truncate).create(mode.create).create_new(mode.exclusive);
        Ok(Box::new(OpenFile(options.open(path_of(path))?)))
    }

    fn metadata(&mut self, path: &[u8], follow_links: bool) -> io::Result<Metadata> {
        if follow_links { fs::metadata(path_of(path)) } else { fs::symlink_metadata(path_of(path)) }.map(describe)
    }

    fn may_access(&mut self, path: &[u8], permission: u8) -> bool {
        let (path, read, write) = (path_of(path), permission == 4, permission == 2);
        fs::metadata(path).is_ok_and(|metadata| {
            // Trying is exact, but harmless only for a plain file.
            if metadata.is_file() && (read || write) {
                fs::OpenOptions::new().read(read).write(write).open(path).is_ok()
            } else {
                metadata.mode() & (u32::from(permission) * 0o111) != 0
            }
        })
    }

    fn read_directory(&mut self, path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        fs::read_dir(path_of(path))?.map(|entry| Ok(entry?.file_name().into_vec())).collect()
    }

    fn read_link(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        Ok(fs::read_link(path_of(path))?.into_os_string().into_vec())
    }

    fn change_path(&mut self, path: &[u8], change: PathChange<'_>) -> io::Result<()> {
        let path = path_of(path);
        match change {
            PathChange::RemoveFile => fs::remove_file(path),
            PathChange::RemoveDirectory => fs::remove_dir(path),
            PathChange::MakeDirectory { mode } => fs::DirBuilder::new().mode(mode & !self.umask).create(path),
            PathChange::MakeSymlink { target } => std::os::unix::fs::symlink(path_of(target), path),
            PathChange::MakeHardLink { target } => fs::hard_link(path_of(target), path),
            PathChange::Rename { to } => fs::rename(path, path_of(to)),
            PathChange::SetMode(mode) => fs::set_permissions(path, Permissions::from_mode(mode)),
            PathChange::SetTimes { modified, accessed } => fs::File::open(path)?
                .set_times(FileTimes::new().set_modified(time_of(modified)?).set_accessed(time_of(accessed)?)),
            PathChange::Enter => std::env::set_current_dir(path),
        }
    }

    fn replace_umask(&mut self, mask: u32) -> u32 {
        std::mem::replace(&mut self.umask, mask)
    }
}

struct OpenFile(fs::File);

impl File for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn set_len(&mut self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn metadata(&self) -> io::Result<Metadata> {
        self.0.metadata().map(describe)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.sync_all()
    }

    fn lock(&mut self, lock: Lock, wait: bool) -> io::Result<()> {
        match (lock, wait) {
            (Lock::Shared, true) => self.0.lock_shared(),
            (Lock::Shared, false) => Ok(self.0.try_lock_shared()?),
            (Lock::Exclusive, true) => self.0.lock(),
            (Lock::Exclusive, false) => Ok(self.0.try_lock()?),
            (Lock::Release, _) => self.0.unlock(),
        }
    }
}

fn describe(metadata: fs::Metadata) -> Metadata {
    Metadata {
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
}
