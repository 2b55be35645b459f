//! Keeping SQLite within a script's limits, and within its files.
//!
//! SQLite opens files itself. So where not all are allowed, it is given only paths that the host has agreed to.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::time::Duration;

use howdah_runtime::host::OpenMode;
use howdah_stdlib::file::{basedir, paths};
use howdah_system::trust::is_trusted;
use libsqlite3_sys as ffi;

use super::connection::{Shared, Sqlite, text_at};
use crate::common::*;
use crate::drivers::Database;

/// How many of SQLite's instructions run between two looks at the limits.
const INSTRUCTIONS: c_int = 10_000;
const BUSY_PAUSE_MILLISECONDS: i64 = 2;
/// In a sandbox, no one value may be longer.
const LONGEST_VALUE: c_int = 64 << 20;
/// These would put files elsewhere, or affect every database in the process.
const FORBIDDEN_PRAGMAS: [&str; 5] =
    ["temp_store", "temp_store_directory", "data_store_directory", "hard_heap_limit", "soft_heap_limit"];

fn is_restricted(vm: &Vm) -> bool {
    !is_trusted(vm) || vm.ini.get("open_basedir").is_some_and(|folders| !folders.is_empty())
}

fn is_in_memory(path: &[u8]) -> bool {
    matches!(path, b"" | b":memory:")
}

fn is_uri(path: &[u8]) -> bool {
    path.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"file:"))
}

/// The path and the flags to open a database with, unless the script may not.
pub fn permitted(vm: &mut Vm, path: &[u8], flags: c_int) -> Option<(CString, c_int)> {
    let (path, flags) = match (is_restricted(vm), is_uri(path)) {
        _ if is_in_memory(path) => (path.to_vec(), flags),
        (false, true) => (path.to_vec(), flags | ffi::SQLITE_OPEN_URI),
        (false, false) => (paths::absolute(vm, path)?, flags),
        (true, true) => return None,
        (true, false) => {
            basedir::quietly_allows(vm, path).then_some(())?;
            let (write, create) = (flags & ffi::SQLITE_OPEN_READWRITE != 0, flags & ffi::SQLITE_OPEN_CREATE != 0);
            let is_writable =
                write && vm.host.open(path, OpenMode { read: true, write, create, ..OpenMode::default() }).is_ok();
            let access = if is_writable { ffi::SQLITE_OPEN_READWRITE } else { ffi::SQLITE_OPEN_READONLY };
            (vm.host.real_path(path).ok()?, access | ffi::SQLITE_OPEN_NOFOLLOW)
        }
    };
    Some((CString::new(path).ok()?, flags))
}

pub fn install(vm: &mut Vm, database: &Sqlite) -> Result<()> {
    if !is_trusted(vm) {
        database.execute(vm, b"PRAGMA temp_store = MEMORY")?;
    }
    let (raw, shared) = (database.0.raw, std::ptr::from_ref::<Shared>(&database.0).cast_mut().cast());
    // SAFETY: the shared state outlives the handle.
    unsafe {
        ffi::sqlite3_progress_handler(raw, INSTRUCTIONS, Some(check_limits), shared);
        ffi::sqlite3_busy_handler(raw, Some(wait_while_busy), shared);
        ffi::sqlite3_set_authorizer(raw, Some(authorize), shared);
        // The bundled build has this on, unlike SQLite as PHP is usually built with it.
        ffi::sqlite3_db_config(raw, ffi::SQLITE_DBCONFIG_ENABLE_FKEY, 0, std::ptr::null_mut::<c_int>());
        if !is_trusted(vm) {
            ffi::sqlite3_limit(raw, ffi::SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
            ffi::sqlite3_db_config(raw, ffi::SQLITE_DBCONFIG_DEFENSIVE, 1, std::ptr::null_mut::<c_int>());
        }
    }
    Ok(())
}

/// In a sandbox, what the database holds in memory must fit in what the script has left.
pub fn check_memory(vm: &mut Vm, shared: &Shared) -> Result<()> {
    if is_trusted(vm) {
        return Ok(());
    }
    let (mut used, mut most) = (0, 0);
    // SAFETY: the handle is valid.
    unsafe { ffi::sqlite3_db_status(shared.raw, ffi::SQLITE_DBSTATUS_CACHE_USED, &raw mut used, &raw mut most, 0) };
    vm.reserve(used as usize, 1)
}

/// Anything but 0 interrupts the statement.
unsafe extern "C" fn check_limits(shared: *mut c_void) -> c_int {
    // SAFETY: see `install`.
    let shared = unsafe { &*shared.cast::<Shared>() };
    shared.call_back(|vm| vm.check_clock().and_then(|()| check_memory(vm, shared))).is_none().into()
}

/// Anything but 0 has SQLite try again.
unsafe extern "C" fn wait_while_busy(shared: *mut c_void, tries: c_int) -> c_int {
    // SAFETY: see `install`.
    let shared = unsafe { &*shared.cast::<Shared>() };
    let has_time = i64::from(tries) * BUSY_PAUSE_MILLISECONDS < shared.busy_milliseconds.get();
    (has_time && shared.call_back(|vm| vm.sleep(Duration::from_millis(BUSY_PAUSE_MILLISECONDS as u64))).is_some())
        .into()
}

/// `subject` is `None` for a file that is named by an expression.
fn is_allowed(vm: &mut Vm, action: c_int, subject: Option<&[u8]>) -> bool {
    match (action, subject) {
        (ffi::SQLITE_ATTACH, Some(path)) if is_in_memory(path) => true,
        (ffi::SQLITE_ATTACH, Some(path)) if is_restricted(vm) => {
            // SQLite goes by the path as it is written, so that must be the very one which is allowed.
            let allowed = permitted(vm, path, ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE);
            allowed.is_some_and(|(real, flags)| real.as_bytes() == path && flags & ffi::SQLITE_OPEN_READWRITE != 0)
        }
        (ffi::SQLITE_ATTACH, None) => !is_restricted(vm),
        (ffi::SQLITE_PRAGMA, Some(name)) => {
            is_trusted(vm) || !FORBIDDEN_PRAGMAS.contains(&&*lossy(name).to_ascii_lowercase())
        }
        _ => true,
    }
}

unsafe extern "C" fn authorize(
    shared: *mut c_void,
    action: c_int,
    first: *const c_char,
    second: *const c_char,
    schema: *const c_char,
    trigger: *const c_char,
) -> c_int {
    // SAFETY: see `install`. Each text is null or a C string.
    let (shared, subject) =
        unsafe { (&*shared.cast::<Shared>(), (!first.is_null()).then(|| CStr::from_ptr(first).to_bytes())) };
    let verdict = shared.call_back(|vm| {
        if !is_allowed(vm, action, subject) {
            return Ok(ffi::SQLITE_DENY);
        }
        let Some(authorizer) = shared.authorizer.borrow().clone() else { return Ok(ffi::SQLITE_OK) };
        // SAFETY: as above.
        let texts = [first, second, schema, trigger].map(|text| unsafe { text_at(text) });
        let verdict = vm.call(&authorizer, std::iter::once(action.into()).chain(texts))?;
        Ok(verdict.as_int().filter(|verdict| (0..=2).contains(verdict)).map_or(ffi::SQLITE_DENY, |it| it as c_int))
    });
    verdict.unwrap_or(ffi::SQLITE_DENY)
}
