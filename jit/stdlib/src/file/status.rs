//! Asking about files. Nothing is cached, so the answers are always current.

use howdah_runtime::host::Metadata;

use super::open::local;
use super::stream::Stream;
use super::wrapper::{self, STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET, Wrapper};
use crate::common::*;

const FIELD_NAMES: [&str; 13] =
    ["dev", "ino", "mode", "nlink", "uid", "gid", "rdev", "size", "atime", "mtime", "ctime", "blksize", "blocks"];

/// In the order of [`FIELD_NAMES`].
fn fields(status: &mut Metadata) -> [&mut i64; 13] {
    let Metadata {
        device,
        inode,
        mode,
        links,
        user,
        group,
        special_device,
        size,
        accessed,
        modified,
        changed,
        block_size,
        blocks,
    } = status;
    [device, inode, mode, links, user, group, special_device, size, accessed, modified, changed, block_size, blocks]
}

fn to_array(mut status: Metadata) -> Array {
    let values = fields(&mut status).map(|field| Value::from(*field));
    let mut array = Array::from_iter(values.clone());
    FIELD_NAMES.into_iter().zip(values).for_each(|(name, value)| array.insert_named(name, value));
    array
}

pub fn from_array(array: &Array) -> Metadata {
    let mut status = Metadata::default();
    for (name, field) in FIELD_NAMES.into_iter().zip(fields(&mut status)) {
        *field = array.get_named(name).and_then(Value::as_int).unwrap_or(0);
    }
    status
}

pub fn metadata(vm: &mut Vm, path: &[u8], follow_links: bool) -> Result<Option<Metadata>> {
    let Some(class) = wrapper::registered_for(vm, path) else {
        return Ok(vm.host.metadata(local(path), follow_links).ok());
    };
    let flags = STREAM_URL_STAT_QUIET | if follow_links { 0 } else { STREAM_URL_STAT_LINK };
    Ok(Wrapper::new(vm, &class)?
        .try_call(vm, "url_stat", [path.into(), flags.into()])?
        .and_then(|status| status.as_array().map(from_array)))
}

/// Something about a file that is expected to exist.
fn query<T>(vm: &mut Vm, path: &[u8], follow_links: bool, select: fn(Metadata) -> T) -> Result<Option<T>> {
    match metadata(vm, path, follow_links)? {
        None if path.contains(&0) => vm.fail_with("Filename contains null byte"),
        None if !path.is_empty() => {
            vm.fail_with([if follow_links { "stat" } else { "Lstat" }.as_bytes(), b" failed for ", path].concat())
        }
        status => Ok(status.map(select)),
    }
}

fn is_kind(vm: &mut Vm, path: &[u8], kind: i64) -> Result<bool> {
    Ok(metadata(vm, path, kind != Metadata::LINK)?.is_some_and(|status| status.kind() == kind))
}

fn may_access(vm: &mut Vm, path: &[u8], permission: u8) -> Result<bool> {
    match wrapper::registered_for(vm, path) {
        Some(_) => {
            Ok(metadata(vm, path, true)?.is_some_and(|status| status.mode & (i64::from(permission) * 0o111) != 0))
        }
        None => Ok(vm.host.may_access(local(path), permission)),
    }
}

#[builtin]
fn clearstatcache(vm: &mut Vm, #[default(false)] clear_realpath_cache: bool, #[default("")] _filename: Path) {
    if clear_realpath_cache {
        vm.forget_real_paths();
    }
}

#[builtin]
fn fstat(vm: &mut Vm, stream: Rc<Stream>) -> Result<Option<Array>> {
    Ok(stream.backend.metadata(vm)?.map(to_array))
}

#[builtin]
fn filetype(vm: &mut Vm, filename: &[u8]) -> Result<Option<&'static str>> {
    query(vm, filename, false, |status| match status.kind() {
        Metadata::FILE => "file",
        Metadata::DIRECTORY => "dir",
        Metadata::LINK => "link",
        0o010_000 => "fifo",
        0o020_000 => "char",
        0o060_000 => "block",
        0o140_000 => "socket",
        _ => "unknown",
    })
}

#[builtin("is_writable", "is_writeable")]
fn is_writable(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    may_access(vm, filename, 2)
}

#[builtin]
fn is_readable(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    may_access(vm, filename, 4)
}

#[builtin]
fn is_executable(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    may_access(vm, filename, 1)
}

#[builtin]
fn file_exists(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    Ok(metadata(vm, filename, true)?.is_some())
}

#[builtin]
fn is_file(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    is_kind(vm, filename, Metadata::FILE)
}

#[builtin]
fn is_dir(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    is_kind(vm, filename, Metadata::DIRECTORY)
}

#[builtin]
fn is_link(vm: &mut Vm, filename: &[u8]) -> Result<bool> {
    is_kind(vm, filename, Metadata::LINK)
}

#[builtin]
fn stat(vm: &mut Vm, filename: &[u8]) -> Result<Option<Array>> {
    query(vm, filename, true, to_array)
}

#[builtin]
fn lstat(vm: &mut Vm, filename: &[u8]) -> Result<Option<Array>> {
    query(vm, filename, false, to_array)
}

#[builtin]
fn filesize(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.size)
}

#[builtin]
fn fileatime(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.accessed)
}

#[builtin]
fn filemtime(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.modified)
}

#[builtin]
fn filectime(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.changed)
}

#[builtin]
fn fileinode(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.inode)
}

#[builtin]
fn fileowner(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.user)
}

#[builtin]
fn filegroup(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.group)
}

#[builtin]
fn fileperms(vm: &mut Vm, filename: &[u8]) -> Result<Option<i64>> {
    query(vm, filename, true, |status| status.mode)
}
