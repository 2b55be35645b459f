//! Only the files in granted folders.
//!
//! A path is first resolved here, without asking the system about anything outside those folders, so
//! that a refusal says nothing of what exists there. That only chooses the grant. The work is then done
//! through the folder's handle, by `cap-std`, which stays inside it even if a link changes meanwhile.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cap_std::fs::{
    Dir, DirBuilder, DirBuilderExt, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt,
};
use howdah_runtime::host::{Metadata, OpenMode, PathChange};

use super::file::{OpenFile, describe, require_directory, set_times};
use super::{FileSystem, path_of};

/// The process's descriptors are shared with everything else in it.
const MAX_OPEN_FILES: usize = 256;
/// These two are Linux's own limits.
const MAX_LINKS: u32 = 40;
const MAX_PATH: usize = 4096;
/// Without the bits that would run a file as its owner.
const PLAIN_PERMISSIONS: u32 = 0o777;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

struct Grant {
    folder: Dir,
    access: Access,
    real_path: PathBuf,
    /// The absolute path that it was granted by, which may pass through links.
    given_path: PathBuf,
}

#[derive(Default)]
pub struct Sandbox {
    grants: Vec<Grant>,
    open_files: Rc<()>,
}

fn failure<T>(number: i32) -> io::Result<T> {
    Err(io::Error::from_raw_os_error(number))
}

impl Sandbox {
    pub fn grant(&mut self, path: &Path, access: Access) -> io::Result<()> {
        let (real_path, given_path) = (path.canonicalize()?, std::path::absolute(path)?);
        let folder = Dir::open_ambient_dir(&real_path, cap_std::ambient_authority())?;
        self.grants.push(Grant { folder, access, real_path, given_path });
        Ok(())
    }

    /// A granted folder that holds a resolved path, and the path from there.
    fn holder(&self, path: &Path, access: Access) -> Option<(&Dir, PathBuf)> {
        let mut grants = self.grants.iter().filter(|grant| grant.access >= access);
        grants.find_map(|grant| Some((&grant.folder, Path::new(".").join(path.strip_prefix(&grant.real_path).ok()?))))
    }

    /// Takes the `..` and the links out of a path. Its last part needn't exist.
    fn resolve(&self, path: &Path, follows_last: bool) -> io::Result<PathBuf> {
        let parts = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        match path.as_os_str().len() {
            0 => return failure(libc::ENOENT),
            MAX_PATH.. => return failure(libc::ENAMETOOLONG),
            _ => {}
        }
        let (mut pending, mut resolved, mut links) = (parts(&std::path::absolute(path)?), PathBuf::new(), 0);
        while let Some(part) = pending.pop() {
            match part.as_bytes() {
                b"." => continue,
                b".." => _ = resolved.pop(),
                _ => resolved.push(part),
            }
            let Some((folder, inner)) = self.holder(&resolved, Access::Read) else {
                let alias = self.grants.iter().find(|grant| grant.given_path == resolved);
                resolved = alias.map_or(resolved, |grant| grant.real_path.clone());
                continue;
            };
            let is_last = pending.is_empty();
            match folder.symlink_metadata(&inner) {
                Ok(metadata) if metadata.is_symlink() && (follows_last || !is_last) => {
                    links += 1;
                    if links > MAX_LINKS {
                        return failure(libc::ELOOP);
                    }
                    resolved.pop();
                    pending.extend(parts(&folder.read_link_contents(&inner)?));
                }
                Ok(metadata) if !is_last && !metadata.is_dir() => return failure(libc::ENOTDIR),
                Err(error) if !is_last => return Err(error),
                _ => {}
            }
        }
        Ok(resolved)
    }

    fn reach(&self, path: &Path, access: Access, follows_last: bool) -> io::Result<(&Dir, PathBuf)> {
        self.holder(&self.resolve(path, follows_last)?, access).map_or_else(|| failure(libc::EACCES), Ok)
    }

    /// Something to change inside a writable folder. The folder itself is not PHP's to change.
    fn reach_inside(&self, path: &Path, follows_last: bool) -> io::Result<(&Dir, PathBuf)> {
        let (folder, inner) = self.reach(path, Access::Write, follows_last)?;
        if inner.file_name().is_some() { Ok((folder, inner)) } else { failure(libc::EACCES) }
    }
}

impl FileSystem for Sandbox {
    fn open(&self, path: &Path, mode: OpenMode, permissions: u32) -> io::Result<OpenFile> {
        let access = if mode.write || mode.append || mode.create { Access::Write } else { Access::Read };
        let (folder, inner) = self.reach(path, access, !mode.exclusive)?;
        if Rc::strong_count(&self.open_files) > MAX_OPEN_FILES {
            return failure(libc::EMFILE);
        }
        let mut options = OpenOptions::new();
        options.read(mode.read).write(mode.write).append(mode.append).mode(permissions);
        options.truncate(mode.truncate).create(mode.create).create_new(mode.exclusive);
        // A pipe or a device could make PHP wait where no limit reaches it, even to be opened.
        let file = folder.open_with(inner, options.custom_flags(libc::O_NONBLOCK))?.into_std();
        let kind = file.metadata()?.file_type();
        if !kind.is_file() && !kind.is_dir() {
            return failure(libc::EACCES);
        }
        Ok(OpenFile { file, _ticket: Some(self.open_files.clone()) })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.metadata(path, true).and_then(|_| self.resolve(path, true))
    }

    fn metadata(&self, path: &Path, follow_links: bool) -> io::Result<Metadata> {
        let (folder, inner) = self.reach(path, Access::Read, follow_links)?;
        Ok(describe!(folder.symlink_metadata(inner)?))
    }

    fn read_directory(&self, path: &Path) -> io::Result<Vec<Vec<u8>>> {
        let (folder, inner) = self.reach(path, Access::Read, true)?;
        folder.read_dir(inner)?.map(|entry| Ok(entry?.file_name().into_vec())).collect()
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        let (folder, inner) = self.reach(path, Access::Read, false)?;
        folder.read_link_contents(inner)
    }

    fn change(&self, path: &Path, change: PathChange<'_>) -> io::Result<()> {
        let inside = |follows_last| self.reach_inside(path, follows_last);
        match change {
            PathChange::RemoveFile => inside(false).and_then(|(folder, inner)| folder.remove_file(inner)),
            PathChange::RemoveDirectory => inside(false).and_then(|(folder, inner)| folder.remove_dir(inner)),
            PathChange::MakeDirectory { mode } => {
                let (folder, inner) = self.reach(path, Access::Write, false)?;
                folder.create_dir_with(inner, DirBuilder::new().mode(mode & PLAIN_PERMISSIONS))
            }
            // It would be a trap for any other program that later opens the folder.
            PathChange::MakeSymlink { .. } => failure(libc::EACCES),
            // A new name must not make a read-only file writable.
            PathChange::MakeHardLink { target } => {
                let ((source, target), (folder, inner)) = (self.reach_inside(path_of(target), true)?, inside(false)?);
                source.hard_link(target, folder, inner)
            }
            PathChange::Rename { to } => {
                let ((folder, inner), (destination, to)) = (inside(false)?, self.reach_inside(path_of(to), false)?);
                folder.rename(inner, destination, to)
            }
            PathChange::SetMode(mode) => {
                let (folder, inner) = inside(true)?;
                folder.set_permissions(inner, Permissions::from_mode(mode & PLAIN_PERMISSIONS))
            }
            PathChange::SetTimes { modified, accessed } => {
                inside(true)?;
                set_times(&self.open(path, OpenMode { read: true, ..OpenMode::default() }, 0)?.file, modified, accessed)
            }
            PathChange::Touch => {
                let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
                self.change(path, PathChange::SetTimes { modified: now, accessed: now })
            }
            PathChange::SetOwner { .. } => failure(libc::EPERM),
            PathChange::Enter => require_directory(&self.metadata(path, true)?),
        }
    }

    fn may_access(&self, path: &Path, permission: rustix::fs::Access) -> bool {
        let access = if permission == rustix::fs::Access::WRITE_OK { Access::Write } else { Access::Read };
        let Ok((folder, inner)) = self.reach(path, access, true) else { return false };
        rustix::fs::accessat(folder, inner, permission, rustix::fs::AtFlags::empty()).is_ok()
    }

    fn disk_space(&self, path: &Path) -> io::Result<rustix::fs::StatVfs> {
        let opened = self.open(path, OpenMode { read: true, ..OpenMode::default() }, 0)?;
        Ok(rustix::fs::fstatvfs(&opened.file)?)
    }
}
