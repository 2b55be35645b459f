//! All the files that the process can reach.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use howdah_runtime::host::{Metadata, OpenMode, PathChange};

use super::file::{OpenFile, describe, require_directory, set_times};
use super::{FileSystem, path_of};

pub struct Ambient;

impl FileSystem for Ambient {
    fn open(&self, path: &Path, mode: OpenMode, permissions: u32) -> io::Result<OpenFile> {
        let mut options = fs::OpenOptions::new();
        options.read(mode.read).write(mode.write).append(mode.append).mode(permissions);
        options.truncate(mode.truncate).create(mode.create).create_new(mode.exclusive);
        Ok(OpenFile { file: options.open(path)?, _ticket: None })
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
            PathChange::SetTimes { modified, accessed } => set_times(&fs::File::open(path)?, modified, accessed),
            PathChange::Enter => require_directory(&self.metadata(path, true)?),
        }
    }

    fn is_read_only(&self, _: &Path) -> bool {
        false
    }
}
