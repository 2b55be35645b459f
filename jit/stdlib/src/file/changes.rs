//! Making, moving and removing files, links and directories.

use std::io;

use howdah_runtime::host::{self, OpenMode, PathChange};

use super::open::{local, warn_about};
use super::paths::parent;
use super::wrapper::{self, Wrapper};
use crate::common::*;

/// Whether something worked, after a warning if not. The warning may name what it was done to.
fn report(vm: &mut Vm, subject: &[u8], result: io::Result<()>) -> Result<bool> {
    result.map(|()| true).or_else(|error| warn_about(vm, subject, &host::describe(&error)).map(|()| false))
}

fn change(vm: &mut Vm, path: &[u8], change: PathChange, subject: &[u8]) -> Result<bool> {
    let result = vm.change_path(local(path), change);
    report(vm, subject, result)
}

/// Has a registered wrapper do the running function's job, if the path is its.
fn delegate<const N: usize>(vm: &mut Vm, path: &[u8], args: [Value; N]) -> Result<Option<bool>> {
    let (Some(class), method) = (wrapper::registered_for(vm, path), vm.builtin_name()) else { return Ok(None) };
    Ok(Some(Wrapper::new(vm, &class)?.call(vm, &method, args)?.to_bool()))
}

#[builtin]
fn unlink(vm: &mut Vm, filename: Path, _context: Option<&Resource>) -> Result<bool> {
    delegate(vm, &filename, [filename.0.into()])?
        .map_or_else(|| change(vm, &filename, PathChange::RemoveFile, &filename), Ok)
}

#[builtin]
fn rmdir(vm: &mut Vm, directory: Path, _context: Option<&Resource>) -> Result<bool> {
    delegate(vm, &directory, [directory.0.into(), 0.into()])?
        .map_or_else(|| change(vm, &directory, PathChange::RemoveDirectory, &directory), Ok)
}

#[builtin]
fn rename(vm: &mut Vm, from: Path, to: Path, _context: Option<&Resource>) -> Result<bool> {
    let delegated = delegate(vm, &from, [from.0.into(), to.0.into()])?;
    delegated
        .map_or_else(|| change(vm, &from, PathChange::Rename { to: local(&to) }, &[from.0, b",", to.0].concat()), Ok)
}

#[builtin]
fn mkdir(
    vm: &mut Vm,
    directory: Path,
    #[default(0o777)] permissions: i64,
    #[default(false)] recursive: bool,
    _context: Option<&Resource>,
) -> Result<bool> {
    if let Some(made) = delegate(vm, &directory, [directory.0.into(), permissions.into(), i64::from(recursive).into()])?
    {
        return Ok(made);
    }
    let make = PathChange::MakeDirectory { mode: permissions as u32 };
    let ancestors = std::iter::successors(Some(local(&directory)), |path| {
        Some(parent(path)).filter(|parent| recursive && parent.len() < path.len())
    });
    for ancestor in ancestors.skip(1).collect::<Vec<_>>().into_iter().rev() {
        vm.pace_bytes(ancestor.len())?;
        // Most exist already, and one that can't be made shows when the last can't be.
        let _ = vm.change_path(ancestor, make);
    }
    change(vm, &directory, make, b"")
}

#[builtin]
fn symlink(vm: &mut Vm, target: Path, link: Path) -> Result<bool> {
    change(vm, &link, PathChange::MakeSymlink { target: &target }, b"")
}

#[builtin]
fn link(vm: &mut Vm, target: Path, link: Path) -> Result<bool> {
    change(vm, &link, PathChange::MakeHardLink { target: &target }, b"")
}

#[builtin]
fn readlink(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    vm.host.read_link(&path).map(Some).or_else(|error| vm.fail_with(host::describe(&error)))
}

#[builtin]
fn linkinfo(vm: &mut Vm, path: Path) -> Result<i64> {
    vm.host
        .metadata(&path, false)
        .map(|status| status.device)
        .or_else(|error| vm.warn_here(host::describe(&error)).map(|()| -1))
}

#[builtin]
fn chmod(vm: &mut Vm, filename: Path, permissions: i64) -> Result<bool> {
    change(vm, &filename, PathChange::SetMode(permissions as u32), b"")
}

pub fn current_umask(vm: &mut Vm) -> u32 {
    umask(vm, None)
}

#[builtin]
fn umask(vm: &mut Vm, mask: Option<i64>) -> u32 {
    let old = vm.host.replace_umask(0);
    vm.host.replace_umask(mask.map_or(old, |mask| mask as u32 & 0o777));
    old
}

#[builtin]
fn touch(vm: &mut Vm, filename: Path, mtime: Option<i64>, atime: Option<i64>) -> Result<bool> {
    vm.require(mtime.is_some() || atime.is_none(), 2, "cannot be null when argument #3 ($atime) is an integer")?;
    let path = local(&filename);
    if path.is_empty() {
        return Ok(false);
    }
    if vm.host.metadata(path, true).is_err()
        && let Err(error) = vm.host.open(path, OpenMode { write: true, create: true, ..OpenMode::default() })
    {
        return vm.fail_with(format!("Unable to create file {} because {}", lossy(path), host::describe(&error)));
    }
    let modified = mtime.unwrap_or(vm.host.now().as_secs() as i64);
    let result = vm.change_path(path, PathChange::SetTimes { modified, accessed: atime.unwrap_or(modified) });
    result.map(|()| true).or_else(|error| vm.fail_with(format!("Utime failed: {}", host::describe(&error))))
}

#[builtin]
fn realpath(vm: &mut Vm, path: Path) -> Option<Vec<u8>> {
    vm.host.real_path(if path.is_empty() { b"." } else { &path }).ok()
}

#[builtin]
fn getcwd(vm: &mut Vm) -> Option<Vec<u8>> {
    vm.host.real_path(b".").ok()
}

#[builtin]
fn chdir(vm: &mut Vm, directory: Path) -> Result<bool> {
    let result = vm.change_path(&directory, PathChange::Enter);
    result.map(|()| true).or_else(|error| {
        vm.fail_with(format!("{} (errno {})", host::describe(&error), error.raw_os_error().unwrap_or(0)))
    })
}
