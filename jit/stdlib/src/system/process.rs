//! Facts about the machine, the process and the script's file. A sandbox gives few of them.

use howdah_runtime::host::Metadata;

use crate::common::*;
use crate::engine::constants::PHP_OS;

constants! {
    Int: INFO_GENERAL = 1, INFO_CREDITS = 2, INFO_CONFIGURATION = 4, INFO_MODULES = 8, INFO_ENVIRONMENT = 16,
    INFO_VARIABLES = 32, INFO_LICENSE = 64, INFO_ALL = 0xffff_ffff,
}

/// What `uname` would give, or as much of that as is no secret.
fn names(vm: &Vm) -> [Vec<u8>; 5] {
    match vm.host.system() {
        Some(system) => system.names(),
        None => [PHP_OS, "localhost", "unknown", "unknown", std::env::consts::ARCH].map(Vec::from),
    }
}

/// `PHP_BINARY`
pub fn executable(vm: &Vm) -> Vec<u8> {
    vm.host.system().and_then(|system| system.executable()).unwrap_or_default()
}

/// `PHP_BINDIR`
pub fn executable_folder(vm: &Vm) -> Vec<u8> {
    let mut path = executable(vm);
    path.truncate(memchr::memrchr(b'/', &path).unwrap_or(0));
    path
}

#[builtin]
fn php_uname(vm: &mut Vm, #[default("a")] mode: &[u8]) -> Result<Vec<u8>> {
    vm.require(mode.len() == 1, 1, "must be a single character")?;
    let names = names(vm);
    match b"snrvm".iter().position(|letter| *letter == mode[0]) {
        Some(field) => Ok(names[field].clone()),
        None if mode == b"a" => Ok(names.join(&b' ')),
        None => Err(vm.invalid(1, "must be one of \"a\", \"m\", \"n\", \"r\", \"s\", or \"v\"")),
    }
}

#[builtin(returns = "string|false")]
fn gethostname(vm: &mut Vm) -> Vec<u8> {
    let [_, machine, ..] = names(vm);
    machine
}

#[builtin(returns = "int|false")]
fn getmypid(vm: &mut Vm) -> u32 {
    vm.host.process_id()
}

#[builtin]
fn sys_getloadavg(vm: &mut Vm) -> Option<Array> {
    Some(vm.host.system()?.load_averages()?.into_iter().map(Value::from).collect())
}

#[builtin]
fn getrusage(vm: &mut Vm, #[default(0)] mode: i64) -> Option<Array> {
    let mut usage = Array::new();
    for (name, amount) in vm.host.system()?.resource_usage(mode == 1) {
        usage.insert_named(name, amount);
    }
    Some(usage)
}

fn script_file(vm: &mut Vm) -> Option<Metadata> {
    let path = vm.included_files().next()?.clone();
    vm.host.metadata(&path, true).ok()
}

/// The user and the group of the script's file, or of the process if it has none.
fn script_owner(vm: &mut Vm) -> Option<[i64; 2]> {
    match script_file(vm) {
        Some(file) => Some([file.user, file.group]),
        None => Some(vm.host.system()?.identity().map(i64::from)),
    }
}

#[builtin]
fn getmyuid(vm: &mut Vm) -> Option<i64> {
    script_owner(vm).map(|[user, _]| user)
}

#[builtin]
fn getmygid(vm: &mut Vm) -> Option<i64> {
    script_owner(vm).map(|[_, group]| group)
}

#[builtin]
fn get_current_user(vm: &mut Vm) -> Vec<u8> {
    let user = getmyuid(vm);
    user.and_then(|user| vm.host.system()?.user_name(user as u32)).unwrap_or_default()
}

#[builtin]
fn getmyinode(vm: &mut Vm) -> Option<i64> {
    script_file(vm).map(|file| file.inode)
}

#[builtin]
fn getlastmod(vm: &mut Vm) -> Option<i64> {
    script_file(vm).map(|file| file.modified)
}
