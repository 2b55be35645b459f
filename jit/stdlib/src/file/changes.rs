//! Making, moving and removing files, links and directories.

use howdah_runtime::host::{self, DiskSpace, PathChange};

use super::basedir;
use super::context::context_or_default;
use super::paths::parent;
use super::status::{forget_relative_status, forget_status};
use super::wrappers::Change;
use super::wrappers::plain::apply;
use super::wrappers::registry::locate;
use crate::common::*;

/// Has a path's wrapper make a change.
fn change(vm: &mut Vm, path: &[u8], change: Change<'_>, context: Option<&Resource>) -> Result<bool> {
    let Some(located) = locate(vm, path, 0)? else {
        return if matches!(change, Change::Unlink) {
            vm.fail_with("Unable to locate stream wrapper")
        } else {
            Ok(false)
        };
    };
    let is_done = located.wrapper.change(vm, if located.is_plain() { located.path } else { path }, change, context)?;
    if !matches!(change, Change::MakeDirectory { .. }) {
        forget_status(vm);
    }
    Ok(is_done)
}

#[builtin]
fn unlink(vm: &mut Vm, filename: Path, context: Option<&Resource>) -> Result<bool> {
    let context = context_or_default(vm, context)?;
    change(vm, &filename, Change::Unlink, Some(&context))
}

#[builtin]
fn rmdir(vm: &mut Vm, directory: Path, context: Option<&Resource>) -> Result<bool> {
    let context = context_or_default(vm, context)?;
    change(vm, &directory, Change::RemoveDirectory, Some(&context))
}

#[builtin]
fn rename(vm: &mut Vm, from: Path, to: Path, context: Option<&Resource>) -> Result<bool> {
    let Some(source) = locate(vm, &from, 0)? else { return vm.fail_with("Unable to locate stream wrapper") };
    let Some(target) = locate(vm, &to, 0)?.filter(|target| target.has_same_wrapper(&source)) else {
        return vm.fail_with("Cannot rename a file across wrapper types");
    };
    let context = context_or_default(vm, context)?;
    let is_done = source.wrapper.change(vm, source.path, Change::Rename { to: target.path }, Some(&context))?;
    forget_status(vm);
    Ok(is_done)
}

#[builtin]
fn mkdir(
    vm: &mut Vm,
    directory: Path,
    #[default(0o777)] permissions: i64,
    #[default(false)] recursive: bool,
    context: Option<&Resource>,
) -> Result<bool> {
    let context = context_or_default(vm, context)?;
    change(vm, &directory, Change::MakeDirectory { mode: permissions, is_recursive: recursive }, Some(&context))
}

#[builtin]
fn chmod(vm: &mut Vm, filename: Path, permissions: i64) -> Result<bool> {
    change(vm, &filename, Change::Mode(permissions), None)
}

#[builtin]
fn chown(vm: &mut Vm, filename: Path, #[typed("string|int")] user: &Value) -> Result<bool> {
    change(vm, &filename, Change::Owner { who: user, is_group: false, follows_links: true }, None)
}

#[builtin]
fn lchown(vm: &mut Vm, filename: Path, #[typed("string|int")] user: &Value) -> Result<bool> {
    change(vm, &filename, Change::Owner { who: user, is_group: false, follows_links: false }, None)
}

#[builtin]
fn chgrp(vm: &mut Vm, filename: Path, #[typed("string|int")] group: &Value) -> Result<bool> {
    change(vm, &filename, Change::Owner { who: group, is_group: true, follows_links: true }, None)
}

#[builtin]
fn lchgrp(vm: &mut Vm, filename: Path, #[typed("string|int")] group: &Value) -> Result<bool> {
    change(vm, &filename, Change::Owner { who: group, is_group: true, follows_links: false }, None)
}

#[builtin]
fn touch(vm: &mut Vm, filename: Path, mtime: Option<i64>, atime: Option<i64>) -> Result<bool> {
    vm.require(mtime.is_some() || atime.is_none(), 2, "cannot be null when argument #3 ($atime) is an integer")?;
    let times = mtime.map(|modified| [modified, atime.unwrap_or(modified)]);
    Ok(!filename.is_empty() && change(vm, &filename, Change::Touch(times), None)?)
}

/// `reached` is the path to what the link will lead to.
fn make_link(vm: &mut Vm, link: &[u8], reached: &[u8], change: PathChange<'_>) -> Result<bool> {
    Ok(basedir::allows(vm, reached)? && basedir::allows(vm, link)? && apply(vm, link, change, b"")?)
}

#[builtin]
fn symlink(vm: &mut Vm, target: Path, link: Path) -> Result<bool> {
    let reached = if target.starts_with(b"/") { target.to_vec() } else { [parent(&link), b"/", &target].concat() };
    make_link(vm, &link, &reached, PathChange::MakeSymlink { target: &target })
}

#[builtin]
fn link(vm: &mut Vm, target: Path, link: Path) -> Result<bool> {
    make_link(vm, &link, &target, PathChange::MakeHardLink { target: &target })
}

#[builtin]
fn readlink(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    if !basedir::allows(vm, &path)? {
        return Ok(None);
    }
    vm.host.read_link(&path).map(Some).or_else(|error| vm.fail_with(host::describe(&error)))
}

#[builtin]
fn linkinfo(vm: &mut Vm, path: Path) -> Result<Option<i64>> {
    if !basedir::allows(vm, parent(&path))? {
        return Ok(None);
    }
    match vm.host.metadata(&path, false) {
        Ok(status) => Ok(Some(status.device)),
        Err(error) => vm.warn_here(host::describe(&error)).map(|()| Some(-1)),
    }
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
fn realpath(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    let Some(real) = vm.real_path(if path.is_empty() { b"." } else { &path }) else { return Ok(None) };
    Ok(basedir::allows(vm, &real)?.then_some(real))
}

#[builtin]
fn getcwd(vm: &mut Vm) -> Option<Vec<u8>> {
    vm.host.real_path(b".").ok()
}

#[builtin]
fn chdir(vm: &mut Vm, directory: Path) -> Result<bool> {
    if !basedir::allows(vm, &directory)? {
        return Ok(false);
    }
    forget_relative_status(vm);
    let result = vm.change_path(&directory, PathChange::Enter);
    result.map(|()| true).or_else(|error| {
        vm.fail_with(format!("{} (errno {})", host::describe(&error), error.raw_os_error().unwrap_or(0)))
    })
}

fn disk_space(vm: &mut Vm, directory: &[u8]) -> Result<Option<DiskSpace>> {
    if directory.is_empty() || !basedir::allows(vm, directory)? {
        return Ok(None);
    }
    vm.host.disk_space(directory).map(Some).or_else(|error| vm.fail_with(host::describe(&error)))
}

#[builtin]
fn disk_total_space(vm: &mut Vm, directory: Path) -> Result<Option<f64>> {
    Ok(disk_space(vm, &directory)?.map(|space| space.total))
}

#[builtin("disk_free_space", "diskfreespace")]
fn disk_free_space(vm: &mut Vm, directory: Path) -> Result<Option<f64>> {
    Ok(disk_space(vm, &directory)?.map(|space| space.available))
}
