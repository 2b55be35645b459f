//! The world outside the engine: output, files, clocks, randomness and the environment.

use std::io::{self, ErrorKind, SeekFrom};
use std::time::Duration;

use crate::heap::Alarm;

/// The longest path that a system takes.
pub const MAX_PATH: usize = 4096;

fn refuse<T>() -> io::Result<T> {
    Err(ErrorKind::Unsupported.into())
}

/// Everything that a PHP program can reach. Only output and a clock are required: a host that
/// provides no more has no files, no input and an empty environment.
pub trait Host {
    fn write_output(&mut self, bytes: &[u8]) -> io::Result<()>;

    fn flush_output(&mut self) -> io::Result<()>;

    fn write_error(&mut self, bytes: &[u8]);

    /// Nanoseconds since some fixed moment.
    fn monotonic_nanos(&self) -> u64;

    /// Rings `alarm` from another thread, again and again from when [`Host::monotonic_nanos`] reaches
    /// `due`, or while the script [is interrupted](Host::is_interrupted). Each call replaces the last.
    /// A browser's host needn't: there the VM counts its steps, and asks for the time.
    fn set_alarm(&mut self, _alarm: Alarm, _due: Option<u64>) {}

    /// Waits for any threads of its own to end, so that the process can fork. They start again when they are needed.
    fn end_threads(&mut self) {}

    /// Lets go of whatever it shares with the process that this one has just been forked from.
    fn start_as_fork(&mut self) {}

    /// Whether the host wants the script to end.
    fn is_interrupted(&self) -> bool {
        false
    }

    /// Whether [`Host::is_interrupted`] could come to be true.
    fn can_interrupt(&self) -> bool {
        false
    }

    /// Whether [`Host::set_alarm`] has failed, so that no time limit can be kept.
    fn is_alarm_broken(&self) -> bool {
        false
    }

    /// One of the process's open files, such as standard input (0), output (1) or error (2).
    fn open_descriptor(&mut self, _descriptor: Descriptor) -> io::Result<Box<dyn File>> {
        refuse()
    }

    /// Waits until one of the watches is ready, or for `timeout`, and marks those that are.
    fn poll(&mut self, _watches: &mut [Watch], _timeout: Duration) -> io::Result<()> {
        refuse()
    }

    /// What the host will say of the machine and the process, if anything.
    fn system(&self) -> Option<&dyn System> {
        None
    }

    /// The time since 1970 began.
    fn now(&self) -> Duration {
        Duration::from_nanos(self.monotonic_nanos())
    }

    fn sleep(&mut self, _duration: Duration) -> io::Result<()> {
        refuse()
    }

    /// Fills a buffer with randomness that is fit for keys.
    fn fill_random(&mut self, _buffer: &mut [u8]) -> io::Result<()> {
        refuse()
    }

    /// The environment's names and values.
    fn environment(&self) -> &[(Vec<u8>, Vec<u8>)] {
        &[]
    }

    fn process_id(&self) -> u32 {
        1
    }

    fn read_file(&mut self, _path: &[u8]) -> io::Result<Vec<u8>> {
        refuse()
    }

    /// The absolute path of a file that exists, without links, `.` or `..`.
    fn real_path(&mut self, _path: &[u8]) -> io::Result<Vec<u8>> {
        refuse()
    }

    fn open(&mut self, _path: &[u8], _mode: OpenMode) -> io::Result<Box<dyn File>> {
        refuse()
    }

    fn metadata(&mut self, _path: &[u8], _follow_links: bool) -> io::Result<Metadata> {
        refuse()
    }

    /// What has changed since this was last asked, of the plain files that [`Self::watched_metadata`] has told of and
    /// the paths that it has found missing. `None` if any other of its answers may no longer hold. What others change
    /// during a request needn't show before [`Self::look_for_changes`].
    fn take_changed_files(&mut self) -> Option<Vec<Vec<u8>>> {
        None
    }

    /// Has the next [`Self::take_changed_files`] tell of all that anyone has changed by now.
    fn look_for_changes(&mut self) {}

    /// The metadata of a link, a file or a folder that each request will ask about. Its path is absolute, and has no
    /// links on the way. It may be as of the last [`Self::take_changed_files`], and for a folder only its kind is sure.
    fn watched_metadata(&mut self, path: &[u8]) -> io::Result<Metadata> {
        self.metadata(path, false)
    }

    /// Whether this process may read (4), write (2) or execute (1) a file, or whether it exists (0).
    fn may_access(&mut self, _path: &[u8], _permission: u8) -> bool {
        false
    }

    /// The names in a directory, without `.` and `..`.
    fn read_directory(&mut self, _path: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        refuse()
    }

    fn read_link(&mut self, _path: &[u8]) -> io::Result<Vec<u8>> {
        refuse()
    }

    fn change_path(&mut self, _path: &[u8], _change: PathChange<'_>) -> io::Result<()> {
        refuse()
    }

    /// As [`PathChange::Enter`], for a folder that has just been resolved.
    fn enter_real_folder(&mut self, path: &[u8]) -> io::Result<()> {
        self.change_path(path, PathChange::Enter)
    }

    /// The size of the file system that holds a path.
    fn disk_space(&mut self, _path: &[u8]) -> io::Result<DiskSpace> {
        refuse()
    }

    /// Undoes what the script has changed of its surroundings, such as its working directory.
    fn end_request(&mut self) {}

    /// The mask that the script has set, if it has.
    fn changed_umask(&self) -> Option<u32> {
        None
    }

    /// Sets the permissions that new files don't get, and returns the earlier ones.
    fn replace_umask(&mut self, _mask: u32) -> u32 {
        0
    }
}

/// Facts about the machine and the process, which a sandbox keeps to itself.
pub trait System {
    /// The program that runs PHP scripts, for `PHP_BINARY`.
    fn executable(&self) -> Option<Vec<u8>>;

    /// What `uname` gives: the system's name, the machine's name, the release, the version and the architecture.
    fn names(&self) -> [Vec<u8>; 5];

    fn load_averages(&self) -> Option<[f64; 3]>;

    /// The fields of POSIX's `rusage`, by name, for this process or for its children that have ended.
    fn resource_usage(&self, of_children: bool) -> Vec<(&'static str, i64)>;

    /// The ids of the process's user and group.
    fn identity(&self) -> [u32; 2];

    fn user_id(&self, name: &[u8]) -> Option<u32>;

    fn user_name(&self, id: u32) -> Option<Vec<u8>>;

    fn group_id(&self, name: &[u8]) -> Option<u32>;
}

/// The system's number for an open file, a pipe or a socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor(pub i32);

impl Descriptor {
    pub const INPUT: Self = Self(0);
    pub const OUTPUT: Self = Self(1);
    pub const ERROR: Self = Self(2);
}

/// What to wait for a descriptor to be ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    Read,
    Write,
    /// A socket's out-of-band data.
    Urgent,
}

/// One thing for [`Host::poll`] to wait for.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    pub descriptor: Descriptor,
    pub interest: Interest,
    pub is_ready: bool,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct DiskSpace {
    pub total: f64,
    pub available: f64,
}

/// An open file, or a pipe or a device.
pub trait File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize>;

    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Writes as much as there is room for, and gives that length.
    fn write_some(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write(bytes).map(|()| bytes.len())
    }

    fn descriptor(&self) -> Option<Descriptor> {
        None
    }

    fn is_terminal(&self) -> bool {
        false
    }

    /// Whether reading and writing wait, rather than fail with [`ErrorKind::WouldBlock`].
    fn is_blocking(&self) -> bool {
        true
    }

    fn set_blocking(&mut self, _is_blocking: bool) -> io::Result<()> {
        Ok(())
    }

    fn seek(&mut self, to: SeekFrom) -> io::Result<u64>;

    fn set_len(&mut self, len: u64) -> io::Result<()>;

    fn metadata(&self) -> io::Result<Metadata>;

    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Fails with [`ErrorKind::WouldBlock`] rather than wait, where no limit could end the script.
    fn try_lock(&mut self, _lock: Lock) -> io::Result<()> {
        refuse()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub truncate: bool,
    pub create: bool,
    /// Fails if the file exists.
    pub exclusive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
    Release,
}

/// Something to do to a path.
#[derive(Clone, Copy, Debug)]
pub enum PathChange<'a> {
    RemoveFile,
    RemoveDirectory,
    MakeDirectory {
        mode: u32,
    },
    MakeSymlink {
        target: &'a [u8],
    },
    MakeHardLink {
        target: &'a [u8],
    },
    Rename {
        to: &'a [u8],
    },
    SetMode(u32),
    /// `None` leaves that one as it is.
    SetOwner {
        user: Option<u32>,
        group: Option<u32>,
        follows_links: bool,
    },
    /// Sets its times to now, which anyone who may write to it can do.
    Touch,
    SetTimes {
        modified: i64,
        accessed: i64,
    },
    /// Makes it the working directory.
    Enter,
}

/// What POSIX's `stat` says of a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata {
    pub device: i64,
    pub inode: i64,
    pub mode: i64,
    pub links: i64,
    pub user: i64,
    pub group: i64,
    pub special_device: i64,
    pub size: i64,
    pub accessed: i64,
    pub modified: i64,
    pub changed: i64,
    pub block_size: i64,
    pub blocks: i64,
}

impl Metadata {
    pub const DIRECTORY: i64 = 0o040_000;
    pub const DEVICE: i64 = 0o020_000;
    pub const PIPE: i64 = 0o010_000;
    pub const SOCKET: i64 = 0o140_000;
    pub const FILE: i64 = 0o100_000;
    pub const LINK: i64 = 0o120_000;

    /// The part of the mode that says what kind of file it is.
    pub fn kind(&self) -> i64 {
        self.mode & 0o170_000
    }
}

/// An error in the words of C's `strerror`, which PHP's messages quote.
pub fn describe(error: &io::Error) -> String {
    match (error.raw_os_error(), error.kind()) {
        (None, ErrorKind::NotFound) => "No such file or directory".into(),
        (None, ErrorKind::PermissionDenied) => "Permission denied".into(),
        (None, ErrorKind::InvalidFilename) => "File name too long".into(),
        (None, ErrorKind::Unsupported) => "Operation not supported".into(),
        _ => error.to_string().split(" (os error").take(1).collect(),
    }
}
