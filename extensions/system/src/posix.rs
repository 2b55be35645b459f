//! The parts of `posix` that command-line tools use: who and where the process is, and sending signals.

use std::ffi::OsStr;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;

use howdah_runtime::host::{self, Descriptor};
use howdah_stdlib::file::backends::Cast;
use howdah_stdlib::file::stream::Stream;
use nix::errno::Errno;
use nix::sys::resource::{Resource as Limit, getrlimit};
use nix::unistd::{self, Gid, Group, Pid, Uid, User};

use crate::common::*;
use crate::trust;

constants! { Int: POSIX_F_OK = 0, POSIX_X_OK = 1, POSIX_W_OK = 2, POSIX_R_OK = 4, POSIX_RLIMIT_INFINITY = -1 }

const LIMITS: [(&str, Limit); 7] = [
    ("core", Limit::RLIMIT_CORE),
    ("data", Limit::RLIMIT_DATA),
    ("stack", Limit::RLIMIT_STACK),
    ("totalmem", Limit::RLIMIT_AS),
    ("cpu", Limit::RLIMIT_CPU),
    ("filesize", Limit::RLIMIT_FSIZE),
    ("openfiles", Limit::RLIMIT_NOFILE),
];

#[derive(Default)]
struct LastError(i64);

/// Asks the system for something, and keeps the number of any error. A sandbox is refused.
fn ask<T>(vm: &mut Vm, call: impl FnOnce() -> nix::Result<T>) -> Option<T> {
    let answer = if trust::is_trusted(vm) { call() } else { Err(Errno::EPERM) };
    answer.inspect_err(|error| vm.extension::<LastError>().0 = *error as i64).ok()
}

/// Asks for an id. A sandbox gets -1.
fn id(vm: &mut Vm, call: impl FnOnce() -> i64) -> i64 {
    ask(vm, || Ok(call())).unwrap_or(-1)
}

pub fn send_signal(process: i64, signal: i64) -> nix::Result<()> {
    let (process, signal) = (process.try_into().or(Err(Errno::ESRCH))?, signal.try_into().or(Err(Errno::EINVAL))?);
    // SAFETY: it takes no pointers. `nix` has no names for the real-time signals.
    Errno::result(unsafe { libc::kill(process, signal) }).map(drop)
}

#[builtin]
fn posix_kill(vm: &mut Vm, process_id: i64, signal: i64) -> Result<bool> {
    // The signal may end this process. A failure shows at the next write.
    let _ = vm.host.flush_output();
    let is_own = process_id == i64::from(std::process::id());
    if is_own && trust::is_trusted(vm) && crate::pcntl::raise(vm, signal)? {
        return Ok(true);
    }
    Ok(ask(vm, || send_signal(process_id, signal)).is_some())
}

#[builtin]
fn posix_getpid(vm: &mut Vm) -> u32 {
    vm.host.process_id()
}

#[builtin]
fn posix_getppid(vm: &mut Vm) -> i64 {
    id(vm, || unistd::getppid().as_raw().into())
}

#[builtin]
fn posix_getuid(vm: &mut Vm) -> i64 {
    id(vm, || unistd::getuid().as_raw().into())
}

#[builtin]
fn posix_geteuid(vm: &mut Vm) -> i64 {
    id(vm, || unistd::geteuid().as_raw().into())
}

#[builtin]
fn posix_getgid(vm: &mut Vm) -> i64 {
    id(vm, || unistd::getgid().as_raw().into())
}

#[builtin]
fn posix_getegid(vm: &mut Vm) -> i64 {
    id(vm, || unistd::getegid().as_raw().into())
}

#[builtin]
fn posix_getpgrp(vm: &mut Vm) -> i64 {
    id(vm, || unistd::getpgrp().as_raw().into())
}

#[builtin]
fn posix_getpgid(vm: &mut Vm, process_id: i64) -> Option<i32> {
    ask(vm, || unistd::getpgid(Some(Pid::from_raw(process_id as i32)))).map(Pid::as_raw)
}

#[builtin]
fn posix_getsid(vm: &mut Vm, process_id: i64) -> Option<i32> {
    ask(vm, || unistd::getsid(Some(Pid::from_raw(process_id as i32)))).map(Pid::as_raw)
}

#[builtin]
fn posix_setsid(vm: &mut Vm) -> i32 {
    ask(vm, unistd::setsid).map_or(-1, Pid::as_raw)
}

#[builtin]
fn posix_setpgid(vm: &mut Vm, process_id: i64, process_group_id: i64) -> bool {
    ask(vm, || unistd::setpgid(Pid::from_raw(process_id as i32), Pid::from_raw(process_group_id as i32))).is_some()
}

#[cfg(not(target_vendor = "apple"))]
use unistd::getgroups;

#[cfg(target_vendor = "apple")]
fn getgroups() -> nix::Result<Vec<Gid>> {
    Err(Errno::ENOSYS)
}

#[builtin]
fn posix_getgroups(vm: &mut Vm) -> Option<Array> {
    Some(ask(vm, getgroups)?.into_iter().map(|group| Value::from(group.as_raw())).collect())
}

fn describe_user(user: User) -> Array {
    record! {
        "name" => user.name, "passwd" => user.passwd.as_bytes(), "uid" => user.uid.as_raw(), "gid" => user.gid.as_raw(),
        "gecos" => user.gecos.as_bytes(), "dir" => user.dir.as_os_str().as_bytes(),
        "shell" => user.shell.as_os_str().as_bytes(),
    }
}

fn describe_group(group: Group) -> Array {
    let members: Array = group.mem.into_iter().map(Value::from).collect();
    record! { "name" => group.name, "passwd" => group.passwd.as_bytes(), "members" => members, "gid" => group.gid.as_raw() }
}

#[builtin]
fn posix_getpwuid(vm: &mut Vm, user_id: i64) -> Option<Array> {
    ask(vm, || User::from_uid(Uid::from_raw(user_id as u32)))?.map(describe_user)
}

#[builtin]
fn posix_getpwnam(vm: &mut Vm, username: &[u8]) -> Option<Array> {
    ask(vm, || User::from_name(&lossy(username)))?.map(describe_user)
}

#[builtin]
fn posix_getgrgid(vm: &mut Vm, group_id: i64) -> Option<Array> {
    ask(vm, || Group::from_gid(Gid::from_raw(group_id as u32)))?.map(describe_group)
}

#[builtin]
fn posix_getgrnam(vm: &mut Vm, name: &[u8]) -> Option<Array> {
    ask(vm, || Group::from_name(&lossy(name)))?.map(describe_group)
}

#[builtin]
fn posix_uname(vm: &mut Vm) -> Option<Array> {
    let [system, node, release, version, machine] = vm.host.system()?.names();
    Some(
        record! { "sysname" => system, "nodename" => node, "release" => release, "version" => version, "machine" => machine },
    )
}

#[builtin]
fn posix_getcwd(vm: &mut Vm) -> Option<Vec<u8>> {
    vm.host.real_path(b".").ok()
}

#[builtin("posix_access", "posix_eaccess")]
fn posix_access(vm: &mut Vm, filename: Path, #[default(0)] flags: i64) -> bool {
    howdah_stdlib::file::basedir::quietly_allows(vm, &filename) && vm.host.may_access(&filename, flags as u8)
}

#[builtin]
fn posix_mkfifo(vm: &mut Vm, filename: Path, permissions: i64) -> Result<bool> {
    if !howdah_stdlib::file::basedir::allows(vm, &filename)? {
        return Ok(false);
    }
    let path = howdah_stdlib::file::paths::absolute(vm, &filename).unwrap_or_default();
    let mode = nix::sys::stat::Mode::from_bits_truncate(permissions as libc::mode_t);
    Ok(ask(vm, || unistd::mkfifo(OsStr::from_bytes(&path), mode)).is_some())
}

/// A stream or a number, as an open file of our own.
fn file_of(vm: &mut Vm, given: &Value) -> Result<Option<Box<dyn host::File>>> {
    let descriptor = match given.as_resource().and_then(Resource::native::<Stream>) {
        Some(stream) => match stream.descriptor(vm, Cast::ToSelect, false)? {
            None => return vm.fail_with(format!("Could not use stream of type '{}'", stream.backend.kind())),
            Some(descriptor) => descriptor,
        },
        None => Descriptor(vm.to_int(given)?.try_into().unwrap_or(-1)),
    };
    Ok(vm.host.open_descriptor(descriptor).ok())
}

#[builtin]
fn posix_isatty(vm: &mut Vm, file_descriptor: &Value) -> Result<bool> {
    Ok(file_of(vm, file_descriptor)?.is_some_and(|file| file.is_terminal()))
}

#[builtin]
fn posix_ttyname(vm: &mut Vm, file_descriptor: &Value) -> Result<Option<Str>> {
    let file = file_of(vm, file_descriptor)?;
    let Some(Descriptor(number)) = file.as_ref().and_then(|file| file.descriptor()) else { return Ok(None) };
    // SAFETY: `file` keeps it open.
    let name = ask(vm, || unistd::ttyname(unsafe { BorrowedFd::borrow_raw(number) }));
    Ok(name.map(|name| name.as_os_str().as_bytes().into()))
}

#[builtin]
fn posix_getrlimit(vm: &mut Vm) -> Option<Array> {
    let spell = |limit| if limit == libc::RLIM_INFINITY { Value::from("unlimited") } else { (limit as i64).into() };
    let mut limits = Array::new();
    for (name, limit) in LIMITS {
        let (soft, hard) = ask(vm, || getrlimit(limit))?;
        limits.insert_named(format!("soft {name}"), spell(soft));
        limits.insert_named(format!("hard {name}"), spell(hard));
    }
    Some(limits)
}

#[builtin("posix_get_last_error", "posix_errno")]
fn posix_get_last_error(vm: &mut Vm) -> i64 {
    vm.extension::<LastError>().0
}

#[builtin]
pub fn posix_strerror(error_code: i64) -> String {
    host::describe(&io::Error::from_raw_os_error(error_code as i32))
}
