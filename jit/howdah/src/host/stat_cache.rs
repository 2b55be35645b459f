//! The metadata of the files that every request includes, kept until Linux says that they have changed.
//!
//! One system call then does for all of a request's files. The answers are as fresh as `stat`'s would have been at
//! that point, as the kernel queues its notice before the call that made a change returns.

use std::ffi::{OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use howdah_runtime::host::Metadata;
use rustc_hash::FxHashMap;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::FileSystem;

/// A user has only so many watches, for all of their programs.
const MAX_WATCHED: usize = 8192;

/// The file systems that only this kernel changes: ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Others, such
/// as NFS, can change without notice.
const LOCAL_FILE_SYSTEMS: [u32; 7] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x2fc1_2fc1, 0xf2f5_2010, 0x0102_1994, 0x794c_7630];

/// What every watch asks for. It adds to what an earlier watch of the same file has asked for.
const LEAVING: WatchFlags =
    WatchFlags::DONT_FOLLOW.union(WatchFlags::MASK_ADD).union(WatchFlags::MOVE_SELF).union(WatchFlags::DELETE_SELF);

pub struct StatCache {
    /// `None` if the system has none to spare.
    notices: Option<OwnedFd>,
    /// A child of this process shares the queue, and must leave it alone.
    process: u32,
    /// A path is here only while all the folders above it are.
    watched: FxHashMap<OsString, Watched>,
    /// See [`howdah_runtime::Host::take_changed_files`].
    changed_files: Option<Vec<Vec<u8>>>,
}

#[derive(Clone, Copy)]
struct Watched {
    /// `None` if it can't be watched, and so nothing in it can either.
    watch: Option<i32>,
    metadata: Metadata,
    /// Whether it is a folder in which something has been missing, so that its watch tells of new entries too.
    awaits_entries: bool,
}

impl Default for StatCache {
    fn default() -> Self {
        let notices = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        Self { notices, process: std::process::id(), watched: FxHashMap::default(), changed_files: None }
    }
}

impl StatCache {
    /// See [`howdah_runtime::Host::watched_metadata`].
    pub fn metadata(&mut self, files: &dyn FileSystem, path: &Path) -> io::Result<Metadata> {
        match self.watched_metadata(files, path)? {
            Some(metadata) => Ok(metadata),
            None => {
                self.changed_files = None;
                files.metadata(path, false)
            }
        }
    }

    pub fn take_changed_files(&mut self) -> Option<Vec<Vec<u8>>> {
        self.changed_files.replace(Vec::new())
    }

    pub fn forget_what_has_changed(&mut self) {
        let Some(notices) = &self.notices else { return };
        if rustix::io::ioctl_fionread(notices) == Ok(0) {
            return;
        }
        if self.process != std::process::id() {
            return *self = Self::default();
        }
        let mut buffer = [MaybeUninit::uninit(); 1024];
        let mut reader = inotify::Reader::new(notices, &mut buffer);
        while let Ok(notice) = reader.next() {
            if notice.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                return *self = Self::default();
            }
            if let Some(name) = notice.file_name() {
                let folders = self.watched.iter().filter(|(_, watched)| watched.watch == Some(notice.wd()));
                let entries = folders.map(|(folder, _)| Path::new(folder).join(OsStr::from_bytes(name.to_bytes())));
                if let Some(files) = &mut self.changed_files {
                    files.extend(entries.map(|entry| entry.into_os_string().into_encoded_bytes()));
                }
                continue;
            }
            let changed = self.watched.extract_if(|_, watched| watched.watch == Some(notice.wd()));
            for (changed, Watched { metadata, .. }) in changed.collect::<Vec<_>>() {
                if metadata.kind() != Metadata::FILE {
                    self.watched.retain(|path, _| !Path::new(path).starts_with(&changed));
                    self.changed_files = None;
                } else if let Some(files) = &mut self.changed_files {
                    files.push(changed.into_encoded_bytes());
                }
            }
            // It is gone already if its file is.
            let _ = inotify::remove_watch(notices, notice.wd());
        }
    }

    /// Starts watching a path, and all above it, unless that has been done or can't be.
    fn watched_metadata(&mut self, files: &dyn FileSystem, path: &Path) -> io::Result<Option<Metadata>> {
        if let Some(watched) = self.watched.get(path.as_os_str()) {
            return Ok(watched.watch.map(|_| watched.metadata));
        }
        if self.watched.len() >= MAX_WATCHED {
            return Ok(None);
        }
        let mut device_of_folder = None;
        if let Some(folder) = path.parent() {
            match self.watched_metadata(files, folder) {
                Ok(Some(folder)) if folder.kind() == Metadata::DIRECTORY => device_of_folder = Some(folder.device),
                _ => return Ok(None),
            }
        }
        let before = match files.metadata(path, false) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.await_entry(files, path, error),
            before => before?,
        };
        let is_local = device_of_folder == Some(before.device) || is_on_local_file_system(path);
        let watch = is_local.then(|| self.watch(path, before.kind())).flatten();
        // Only what is read after the watch has begun can be relied on.
        let metadata = files.metadata(path, false)?;
        if metadata.inode != before.inode {
            return Ok(None);
        }
        self.watched.insert(path.into(), Watched { watch, metadata, awaits_entries: false });
        Ok(watch.map(|_| metadata))
    }

    /// Watches for a missing path to be made. It fails with `missing` once it does, and gives `None` if it can't.
    fn await_entry(&mut self, files: &dyn FileSystem, path: &Path, missing: io::Error) -> io::Result<Option<Metadata>> {
        let (Some(notices), Some(folder)) = (&self.notices, path.parent()) else { return Ok(None) };
        let Some(watched) = self.watched.get_mut(folder.as_os_str()) else { return Ok(None) };
        if watched.awaits_entries {
            return Err(missing);
        }
        let watch = inotify::add_watch(notices, folder, LEAVING | WatchFlags::CREATE | WatchFlags::MOVED_TO);
        watched.awaits_entries = watch.ok() == watched.watch;
        // Only what is seen after the watch has begun can be relied on.
        if watched.awaits_entries { self.watched_metadata(files, path) } else { Ok(None) }
    }

    fn watch(&self, path: &Path, kind: i64) -> Option<i32> {
        // For a folder, these two would tell of everything in it. A file that is replaced loses a link, which is an
        // attribute.
        let changing = WatchFlags::MODIFY | WatchFlags::ATTRIB;
        let flags = if kind == Metadata::DIRECTORY { LEAVING } else { LEAVING | changing };
        inotify::add_watch(self.notices.as_ref()?, path, flags).ok()
    }
}

fn is_on_local_file_system(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|system| LOCAL_FILE_SYSTEMS.contains(&(system.f_type as u32)))
}
