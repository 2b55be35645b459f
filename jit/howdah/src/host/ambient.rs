//! All the files that the process can reach.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use howdah_runtime::host::{Metadata, OpenMode, PathChange};
use rustix::fs::{Access, AtFlags, CWD, StatVfs, Timespec, Timestamps};

use super::file::{OpenFile, describe, require_directory};
use super::{FileSystem, path_of};

pub struct Ambient;

/// Unlike the standard library's way, this needs no permission to open the file.
fn set_times(path: &Path, seconds: [i64; 2], tv_nsec: rustix::fs::Nsecs) -> io::Result<()> {
    let [last_modification, last_access] = seconds.map(|tv_sec| Timespec { tv_sec, tv_nsec });
    Ok(rustix::fs::utimensat(CWD, path, &Timestamps { last_access, last_modification }, AtFlags::empty())?)
}

impl FileSystem for Ambient {
    fn open(&self, path: &Path, mode: OpenMode, permissions: u32) -> io::Result<OpenFile> {
        let mut options = fs::OpenOptions::new();
        options.read(mode.read).write(mode.write).append(mode.append).mode(permissions);
        options.truncate(mode.truncate).create(mode.create).create_new(mode.exclusive);
        options.open(path).map(OpenFile::new)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn metadata(&self, path: &Path, follow_links: bool) -> io::Result<Metadata> {
        Ok(describe!(if follow_links { path.metadata()? } else { path.symlink_metadata()? }))
    }

    fn read_directory(&self, path: &Path) -> io::Result<Vec<Vec<u8>>> {
        path.read_dir()?.map(|entry| Ok(entry?.file_name().into_vec())).collect()
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        path.read_link()
    }

    fn change(&self, path: &Path, change: PathChange<'_>) -> io::Result<()> {
        match change {
            PathChange::RemoveFile => fs::remove_file(path),
            PathChange::RemoveDirectory => fs::remove_dir(path),
            PathChange::MakeDirectory { mode } => fs::DirBuilder::new().mode(mode).create(path),
            PathChange::MakeSymlink { target } => std::os::unix::fs::symlink(path_of(target), path),
            PathChange::MakeHardLink { target } => fs::hard_link(path_of(target), path),
            PathChange::Rename { to } => fs::rename(path, path_of(to)),
            PathChange::SetMode(mode) => fs::set_permissions(path, Permissions::from_mode(mode)),
            PathChange::SetTimes { modified, accessed } => set_times(path, [modified, accessed], 0),
            PathChange::Touch => set_times(path, [0, 0], rustix::fs::UTIME_NOW),
            PathChange::SetOwner { user, group, follows_links: true } => std::os::unix::fs::chown(path, user, group),
            PathChange::SetOwner { user, group, follows_links: false } => std::os::unix::fs::lchown(path, user, group),
            PathChange::Enter => require_directory(&self.metadata(path, true)?),
        }
    }

    fn may_access(&self, path: &Path, permission: Access) -> bool {
        rustix::fs::access(path, permission).is_ok()
    }

    fn disk_space(&self, path: &Path) -> io::Result<StatVfs> {
        Ok(rustix::fs::statvfs(path)?)
    }
}
