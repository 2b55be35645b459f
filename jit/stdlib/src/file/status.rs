//! Asking about files. As in PHP, the last answer is kept until the script does something that may change it.

use howdah_runtime::host::Metadata;

use super::basedir;
use super::stream::Stream;
use super::wrappers::registry::locate;
use super::wrappers::{STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET};
use crate::common::*;

/// Among the flags for a wrapper: `open_basedir` has been checked already.
const IS_CHECKED: i64 = 4;

/// The last path that was asked about, with its status: first with links followed, and then without.
#[derive(Default)]
struct LastStatus([Option<(Vec<u8>, Metadata)>; 2]);

pub fn forget_status(vm: &mut Vm) {
    *vm.extension() = LastStatus::default();
}

pub fn forget_relative_status(vm: &mut Vm) {
    for last in &mut vm.extension::<LastStatus>().0 {
        last.take_if(|(path, _)| !path.starts_with(b"/"));
    }
}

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

/// Reads what a wrapper has returned.
pub fn from_value(vm: &mut Vm, value: &Value) -> Result<Option<Metadata>> {
    let Some(array) = value.as_array() else { return Ok(None) };
    let mut status = Metadata::default();
    for (name, field) in FIELD_NAMES.into_iter().zip(fields(&mut status)) {
        *field = array.get_named(name).map_or(Ok(0), |value| vm.to_int(&value.read()))?;
    }
    Ok(Some(status))
}

/// `flags` are `STREAM_URL_STAT_LINK` and `STREAM_URL_STAT_QUIET`.
fn metadata(vm: &mut Vm, path: &[u8], flags: i64) -> Result<Option<Metadata>> {
    let is_of_link = flags & STREAM_URL_STAT_LINK != 0;
    if let Some((last, status)) = &vm.extension::<LastStatus>().0[usize::from(is_of_link)]
        && last == path
    {
        return Ok(Some(*status));
    }
    let is_quiet = flags & STREAM_URL_STAT_QUIET != 0;
    if path.is_empty() || path.contains(&0) {
        return if is_quiet || path.is_empty() { Ok(None) } else { vm.fail_with("Filename contains null byte") };
    }
    let status = match locate(vm, path, 0)? {
        Some(located) if located.is_plain() && !basedir::allows(vm, located.path)? => return Ok(None),
        Some(located) => located.wrapper.status(vm, located.path, flags | IS_CHECKED, None)?,
        None => None,
    };
    let Some(status) = status else {
        let call = if is_of_link { "Lstat" } else { "stat" };
        return if is_quiet { Ok(None) } else { vm.fail_with([call.as_bytes(), b" failed for ", path].concat()) };
    };
    let LastStatus([followed, unfollowed]) = vm.extension();
    if is_of_link {
        *unfollowed = Some((path.to_vec(), status));
    }
    if !is_of_link || status.kind() != Metadata::LINK {
        *followed = Some((path.to_vec(), status));
    }
    Ok(Some(status))
}

/// Something about a file that is expected to exist.
fn query<T>(vm: &mut Vm, path: &[u8], follow_links: bool, select: fn(Metadata) -> T) -> Result<Option<T>> {
    Ok(metadata(vm, path, if follow_links { 0 } else { STREAM_URL_STAT_LINK })?.map(select))
}

fn is_kind(vm: &mut Vm, path: &[u8], kind: i64) -> Result<bool> {
    let flags = STREAM_URL_STAT_QUIET | if kind == Metadata::LINK { STREAM_URL_STAT_LINK } else { 0 };
    Ok(metadata(vm, path, flags)?.is_some_and(|status| status.kind() == kind))
}

/// Whether the script may read (4), write (2) or execute (1) a file, or whether it exists (0).
fn may_access(vm: &mut Vm, path: &[u8], permission: u8) -> Result<bool> {
    if path.is_empty() || path.contains(&0) {
        return Ok(false);
    }
    if let Some(located) = locate(vm, path, 0)?.filter(|located| located.is_plain()) {
        return Ok(basedir::allows(vm, located.path)? && vm.host.may_access(located.path, permission));
    }
    let Some(status) = metadata(vm, path, STREAM_URL_STAT_QUIET)? else { return Ok(false) };
    let [user, group] = vm.host.system().map_or([0, 0], |system| system.identity());
    let shift = match status {
        _ if status.user == i64::from(user) => 6,
        _ if status.group == i64::from(group) => 3,
        _ => 0,
    };
    Ok(permission == 0 || status.mode >> shift & i64::from(permission) != 0)
}

#[builtin]
fn clearstatcache(vm: &mut Vm, #[default(false)] clear_realpath_cache: bool, #[default("")] _filename: Path) {
    forget_status(vm);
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
        Metadata::PIPE => "fifo",
        Metadata::DEVICE => "char",
        0o060_000 => "block",
        Metadata::SOCKET => "socket",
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
    may_access(vm, filename, 0)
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
