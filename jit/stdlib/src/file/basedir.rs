//! `open_basedir`, which confines a script to some directories.
//!
//! As in PHP, a path is checked and then used, so this guards against mistakes. The sandbox guards against attacks.

use howdah_runtime::ini::{Derived, Settings};

use crate::common::*;
use crate::engine::constants::PHP_MAXPATHLEN;

pub const SETTINGS: &[Setting] =
    &[Setting::unset("open_basedir").checked(is_narrower).applied(pin_directories).in_extension("Core")];

/// What a script has narrowed the setting to, with its relative paths made absolute so that `chdir` can't move them.
#[derive(Default)]
struct Narrowed(Option<Vec<u8>>);

/// Linux's own limit on the links in one path.
const MAX_LINKS: usize = 40;

fn directories(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b':').filter(|directory| !directory.is_empty())
}

#[derive(Clone, Copy)]
struct IsSet(bool);

impl Derived for IsSet {
    fn from_settings(settings: &Settings) -> Self {
        Self(settings.text("open_basedir").is_some())
    }
}

pub fn is_set(vm: &mut Vm) -> bool {
    vm.derived::<IsSet>().0
}

fn restriction(vm: &mut Vm) -> Option<Vec<u8>> {
    if !is_set(vm) {
        return None;
    }
    let configured = vm.ini.text("open_basedir")?.to_vec();
    Some(vm.extension::<Narrowed>().0.clone().unwrap_or(configured))
}

/// An absolute path without links, `.` or `..`, whether or not the file exists.
fn resolve(vm: &mut Vm, path: &[u8]) -> Option<Vec<u8>> {
    if let Ok(real) = vm.host.real_path(path) {
        return Some(real);
    }
    let parts = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let mut pending = parts(&super::paths::absolute(vm, path)?);
    let mut resolved = Vec::new();
    let mut links = 0;
    while let Some(part) = pending.pop() {
        match &part[..] {
            b"" | b"." => {}
            b".." => resolved.truncate(memchr::memrchr(b'/', &resolved).unwrap_or(0)),
            name => {
                let next = [&resolved[..], b"/", name].concat();
                let Ok(target) = vm.host.read_link(&next) else {
                    resolved = next;
                    continue;
                };
                links += 1;
                if links > MAX_LINKS {
                    return None;
                }
                if target.starts_with(b"/") {
                    resolved.clear();
                }
                pending.extend(parts(&target));
            }
        }
    }
    Some(resolved)
}

fn is_within(vm: &mut Vm, path: &[u8], list: &[u8]) -> bool {
    let Some(path) = resolve(vm, path) else { return false };
    directories(list).any(|directory| {
        let Some(directory) = resolve(vm, directory) else { return false };
        let rest = path.strip_prefix(directory.strip_suffix(b"/").unwrap_or(&directory));
        matches!(rest, Some([] | [b'/', ..]))
    })
}

/// Whether the script may reach a path.
pub fn quietly_allows(vm: &mut Vm, path: &[u8]) -> bool {
    restriction(vm).is_none_or(|list| (path.len() as i64) < PHP_MAXPATHLEN && is_within(vm, path, &list))
}

/// PHP's warning, if the script may not reach a path.
fn objection(vm: &mut Vm, path: &[u8]) -> Option<String> {
    if quietly_allows(vm, path) {
        return None;
    }
    let list = restriction(vm)?;
    let (path, list) = (lossy(path), lossy(&list));
    Some(if path.len() as i64 >= PHP_MAXPATHLEN {
        format!("File name is longer than the maximum allowed path length on this platform ({PHP_MAXPATHLEN}): {path}")
    } else {
        format!("open_basedir restriction in effect. File({path}) is not within the allowed path(s): ({list})")
    })
}

/// Whether the script may reach a path, after a warning if not.
pub fn allows(vm: &mut Vm, path: &[u8]) -> Result<bool> {
    match objection(vm, path) {
        Some(warning) => vm.fail_with(warning),
        None => Ok(true),
    }
}

/// The error with which opening a path fails, once it has been objected to.
pub fn refusal(path: &[u8]) -> std::io::Error {
    const NOT_PERMITTED: i32 = 1;
    const INVALID: i32 = 22;
    std::io::Error::from_raw_os_error(if path.len() as i64 >= PHP_MAXPATHLEN { INVALID } else { NOT_PERMITTED })
}

fn is_narrower(vm: &mut Vm, list: &[u8]) -> Result<bool> {
    if vm.ini.is_starting() || restriction(vm).is_none() {
        return Ok(true);
    }
    let climbs = |directory: &[u8]| directory.split(|&byte| byte == b'/').any(|part| part == b"..");
    Ok(directories(list).next().is_some() && directories(list).all(|it| !climbs(it) && quietly_allows(vm, it)))
}

fn pin_directories(vm: &mut Vm, list: &[u8]) {
    let is_original = vm.ini.entry(b"open_basedir").is_some_and(|entry| entry.current == entry.at_startup);
    let pin = |directory: &[u8]| match directory {
        [b'/', ..] => directory.to_vec(),
        _ => resolve(vm, directory).unwrap_or(directory.to_vec()),
    };
    let pinned = directories(list).map(pin).collect::<Vec<_>>().join(&b':');
    vm.extension::<Narrowed>().0 = (!is_original).then_some(pinned);
}
