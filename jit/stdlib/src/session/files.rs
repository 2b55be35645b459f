//! The `files` save handler: a file for each session, locked for as long as a request has it open.

use std::io::{self, SeekFrom};
use std::time::Duration;

use howdah_runtime::host::{self, File, Lock, Metadata, OpenMode, PathChange};

use super::id;
use crate::common::*;
use crate::file::temporary::sys_get_temp_dir;
use crate::var::types::parse_int_prefix;
use crate::web::uploads::open_with_permissions;

const PREFIX: &[u8] = b"sess_";
/// How long to wait before trying again for a lock that another request holds.
const LOCK_RETRY: Duration = Duration::from_millis(1);
/// POSIX's `ELOOP` on Linux, for a symbolic link where none is allowed.
const IS_LINK: i32 = 40;

/// What `session.save_path` says, as `[depth;[mode;]]folder`.
#[derive(Clone)]
struct Location {
    folder: Vec<u8>,
    /// How many levels of folders, each named for one of the id's first characters, lead to a file.
    depth: usize,
    permissions: u32,
}

#[derive(Default)]
struct Files {
    /// `None` while the handler is closed.
    location: Option<Location>,
    /// The locked file, and the id that it is for.
    current: Option<(Str, Box<dyn File>)>,
}

fn files(vm: &mut Vm) -> &mut Files {
    vm.extension()
}

fn with_number(error: &io::Error) -> String {
    format!("{} ({})", host::describe(error), error.raw_os_error().unwrap_or(0))
}

pub fn open(vm: &mut Vm, save_path: &[u8]) -> Result<bool> {
    let save_path = if save_path.is_empty() { sys_get_temp_dir(vm) } else { save_path.into() };
    let mut fields: Vec<&[u8]> = save_path.splitn(3, |&byte| byte == b';').collect();
    let folder = fields.pop().unwrap_or_default().to_vec();
    if vm.ini.text("session.save_path").is_none() && !crate::file::basedir::allows(vm, &folder)? {
        return Ok(false);
    }
    let depth = fields.first().map_or(0, |depth| parse_int_prefix(depth, 10).0);
    let permissions = fields.get(1).map_or(0o600, |mode| parse_int_prefix(mode, 8).0);
    if depth == i64::MAX || depth < 0 {
        return vm.warn("The first parameter in session.save_path is invalid").map(|()| false);
    }
    if !(0..=0o7777).contains(&permissions) {
        return vm.warn("The second parameter in session.save_path is invalid").map(|()| false);
    }
    let location = Location { folder, depth: span::to_size(depth), permissions: permissions as u32 };
    *files(vm) = Files { location: Some(location), current: None };
    Ok(true)
}

pub fn close(vm: &mut Vm) -> bool {
    *files(vm) = Files::default();
    true
}

/// `None` for an id that can't be part of a file's name.
fn path_of(vm: &mut Vm, id: &[u8]) -> Option<Vec<u8>> {
    let location = files(vm).location.as_ref()?;
    if !id::is_valid(id) || id.len() <= location.depth {
        return None;
    }
    let mut path = location.folder.clone();
    for &character in &id[..location.depth] {
        path.extend([b'/', character]);
    }
    path.extend([b"/", PREFIX, id].concat());
    Some(path)
}

/// Makes a session's file the current one, which waits for its lock. It warns if it can't.
fn acquire(vm: &mut Vm, id: &Str) -> Result<bool> {
    if files(vm).current.as_ref().is_some_and(|(current, _)| current == id) {
        return Ok(true);
    }
    files(vm).current = None;
    if !id::is_valid(id) {
        return vm.fail_with(
            "Session ID is too long or contains illegal characters. \
             Only the A-Z, a-z, 0-9, \"-\", and \",\" characters are allowed",
        );
    }
    let Some(path) = path_of(vm, id) else {
        return vm.fail_with(
            "Failed to create session data file path. \
             Too short session ID, invalid save_path or path length exceeds 4096 characters",
        );
    };
    let mut file = match open_file(vm, &path) {
        Ok(file) => file,
        Err(error) => return vm.fail_with(format!("open({}, O_RDWR) failed: {}", lossy(&path), with_number(&error))),
    };
    while file.try_lock(Lock::Exclusive).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
        vm.sleep(LOCK_RETRY)?;
    }
    files(vm).current = Some((id.clone(), file));
    Ok(true)
}

/// The folder is often shared with other users, so a link that one of them has put there is not followed.
fn open_file(vm: &mut Vm, path: &[u8]) -> io::Result<Box<dyn File>> {
    let existing = OpenMode { read: true, write: true, ..OpenMode::default() };
    let permissions = files(vm).location.as_ref().map_or(0, |location| location.permissions);
    match open_with_permissions(vm, path, OpenMode { create: true, exclusive: true, ..existing }, permissions) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        created => return created,
    }
    let file = vm.host.open(path, existing)?;
    let named = vm.host.metadata(path, false)?;
    if named.kind() == Metadata::LINK || named.inode != file.metadata()?.inode {
        return Err(io::Error::from_raw_os_error(IS_LINK));
    }
    Ok(file)
}

fn with_current<T>(vm: &mut Vm, action: impl FnOnce(&mut dyn File) -> io::Result<T>) -> io::Result<T> {
    let (_, file) = files(vm).current.as_mut().ok_or(io::ErrorKind::NotFound)?;
    action(&mut **file)
}

pub fn read(vm: &mut Vm, id: &Str) -> Result<Option<Str>> {
    if !acquire(vm, id)? {
        return Ok(None);
    }
    let size = with_current(vm, |file| file.metadata()).map_or(0, |metadata| span::to_size(metadata.size));
    vm.reserve(size, 1)?;
    let mut data = vec![0; size];
    let read = with_current(vm, |file| {
        file.seek(SeekFrom::Start(0))?;
        let mut filled = 0;
        while filled < size {
            match file.read(&mut data[filled..])? {
                0 => break,
                length => filled += length,
            }
        }
        Ok(filled)
    });
    match read {
        Ok(filled) if filled == size => Ok(Some(data.into())),
        Ok(_) => vm.fail_with("Read returned less bytes than requested"),
        Err(error) => vm.fail_with(format!("Read failed: {}", with_number(&error))),
    }
}

pub fn write(vm: &mut Vm, id: &Str, data: &[u8]) -> Result<bool> {
    if !acquire(vm, id)? {
        return Ok(false);
    }
    let written = with_current(vm, |file| {
        file.seek(SeekFrom::Start(0))?;
        file.write(data)?;
        file.set_len(data.len() as u64)
    });
    match written {
        Ok(()) => Ok(true),
        Err(error) => vm.fail_with(format!("Write failed: {}", with_number(&error))),
    }
}

pub fn touch(vm: &mut Vm, id: &[u8]) -> bool {
    let now = vm.host.now().as_secs() as i64;
    let change = PathChange::SetTimes { modified: now, accessed: now };
    path_of(vm, id).is_some_and(|path| vm.host.change_path(&path, change).is_ok())
}

pub fn exists(vm: &mut Vm, id: &[u8]) -> bool {
    path_of(vm, id).is_some_and(|path| vm.host.metadata(&path, true).is_ok())
}

pub fn destroy(vm: &mut Vm, id: &[u8]) -> bool {
    let Some(path) = path_of(vm, id) else { return false };
    // The lock is held until the file has gone.
    let Some(_locked) = files(vm).current.take() else { return true };
    vm.host.change_path(&path, PathChange::RemoveFile).is_ok() || !exists(vm, id)
}

/// As in PHP, a tree of folders is left for a job of the administrator's to sweep.
pub fn collect_garbage(vm: &mut Vm, lifetime: i64) -> Result<Option<i64>> {
    let Some(Location { folder, depth: 0, .. }) = files(vm).location.clone() else { return Ok(None) };
    let names = match vm.host.read_directory(&folder) {
        Ok(names) => names,
        Err(error) => {
            let problem = format!("ps_files_cleanup_dir: opendir({}) failed: {}", lossy(&folder), with_number(&error));
            return vm.notice_here(problem).map(|()| None);
        }
    };
    let now = vm.host.now().as_secs() as i64;
    let mut count = 0;
    for name in names.iter().filter(|name| name.starts_with(PREFIX)) {
        vm.pace(100)?;
        let path = [&folder[..], b"/", name].concat();
        if vm.host.metadata(&path, true).is_ok_and(|metadata| now.saturating_sub(metadata.modified) > lifetime) {
            // Another request may be sweeping too.
            let _ = vm.host.change_path(&path, PathChange::RemoveFile);
            count += 1;
        }
    }
    Ok(Some(count))
}
