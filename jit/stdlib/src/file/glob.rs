//! Finding the paths that match a shell pattern.

use howdah_runtime::host::Metadata;

use super::backends::listing::{Listing, names_in};
use super::basedir;
use super::paths::{FNM_NOESCAPE, FNM_PERIOD, basename, is_too_long, matches_pattern};
use super::stream::Stream;
use super::wrappers::{Opened, Wrapper};
use crate::common::*;

constants! {
    Int: GLOB_ERR = 4, GLOB_MARK = 8, GLOB_NOCHECK = 16, GLOB_NOSORT = 32, GLOB_BRACE = 128, GLOB_NOESCAPE = 4096,
    GLOB_ONLYDIR = 1 << 30,
    GLOB_AVAILABLE_FLAGS =
        GLOB_ERR | GLOB_MARK | GLOB_NOCHECK | GLOB_NOSORT | GLOB_BRACE | GLOB_NOESCAPE | GLOB_ONLYDIR,
}

/// `glob://`, which lists the matches as if they were one directory.
pub struct Glob;

impl Wrapper for Glob {
    fn label(&self) -> &'static str {
        "glob"
    }

    fn open_directory(&self, vm: &mut Vm, path: &[u8], _: Option<&Resource>) -> Result<Opened> {
        let pattern = &path["glob://".len()..];
        let paths = if is_too_long(vm, "Pattern", pattern)? { Vec::new() } else { matching_paths(vm, pattern, 0)? };
        let names = paths.iter().map(|path| basename(path, b"").to_vec()).collect();
        Ok(Ok(Stream::open(vm, Listing::of_matches(names), b"r")))
    }
}

/// The patterns that the first `{a,b}` stands for, if there is one.
fn alternatives(pattern: &[u8]) -> Option<Vec<Vec<u8>>> {
    let open = memchr::memchr(b'{', pattern)?;
    let (mut cuts, mut depth) = (vec![open], 0);
    for (at, byte) in pattern.iter().enumerate().skip(open) {
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        cuts.extend((depth == 0 || depth == 1 && *byte == b',').then_some(at));
        if depth == 0 {
            return Some(
                cuts.windows(2)
                    .map(|cut| [&pattern[..open], &pattern[cut[0] + 1..cut[1]], &pattern[at + 1..]].concat())
                    .collect(),
            );
        }
    }
    None
}

fn matching_paths(vm: &mut Vm, pattern: &[u8], flags: i64) -> Result<Vec<Vec<u8>>> {
    let match_flags = FNM_PERIOD | if flags & GLOB_NOESCAPE != 0 { FNM_NOESCAPE } else { 0 };
    let mut paths = vec![Vec::new()];
    for part in pattern.split_inclusive(|&byte| byte == b'/') {
        let (name, slash) = part.split_at(part.len() - usize::from(part.ends_with(b"/")));
        let is_literal = !name.iter().any(|byte| b"*?[\\".contains(byte));
        for path in std::mem::take(&mut paths) {
            let names = if is_literal {
                vec![name.to_vec()]
            } else {
                names_in(vm, &[&path[..], b"."].concat()).unwrap_or_default()
            };
            vm.pace((names.len() + 1) * part.len())?;
            vm.reserve(paths.len(), path.len() + size_of::<Vec<u8>>())?;
            let matching = names.into_iter().filter(|found| matches_pattern(name, found, match_flags));
            paths.extend(matching.map(|found| [&path, &found, slash].concat()));
        }
    }
    paths.retain(|path| vm.host.metadata(path, false).is_ok() && basedir::quietly_allows(vm, path));
    paths.sort();
    Ok(paths)
}

#[builtin]
fn glob(vm: &mut Vm, pattern: Path, #[default(0)] flags: i64) -> Result<Option<Array>> {
    if flags & !GLOB_AVAILABLE_FLAGS != 0 {
        return vm.fail_with("At least one of the passed flags is invalid or not supported on this platform");
    }
    if is_too_long(vm, "Pattern", &pattern)? {
        return Ok(None);
    }
    let (mut pending, mut found) = (vec![pattern.to_vec()], Array::new());
    while let Some(pattern) = pending.pop() {
        vm.pace(pattern.len())?;
        if let Some(patterns) = alternatives(&pattern).filter(|_| flags & GLOB_BRACE != 0) {
            pending.extend(patterns.into_iter().rev());
            continue;
        }
        for mut path in matching_paths(vm, &pattern, flags)? {
            let is_directory = vm.host.metadata(&path, true).is_ok_and(|status| status.kind() == Metadata::DIRECTORY);
            path.extend((is_directory && flags & GLOB_MARK != 0 && !path.ends_with(b"/")).then_some(b'/'));
            if is_directory || flags & GLOB_ONLYDIR == 0 {
                found.push(path);
            }
        }
    }
    Ok(Some(if found.is_empty() && flags & (GLOB_NOCHECK | GLOB_ONLYDIR) == GLOB_NOCHECK {
        list![pattern.0]
    } else {
        found
    }))
}
