//! The host's own files.

use std::io::{self, ErrorKind};

use howdah_runtime::host::{self, Interest, Metadata, OpenMode, PathChange};

use super::{Change, FOR_INCLUDE, Opened, Opening, STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET, Wrapper, refuse};
use crate::common::*;
use crate::file::backends::file::PlainFile;
use crate::file::backends::listing::Listing;
use crate::file::basedir;
use crate::file::open::warn_about;
use crate::file::paths::parent;
use crate::file::status::forget_status;
use crate::file::stream::Stream;

pub const LABEL: &str = "plainfile";

pub struct Plain;

fn parse_mode(mode: &[u8]) -> Option<OpenMode> {
    let kind = *mode.first().filter(|kind| b"rwaxc".contains(kind))?;
    let goes_both_ways = mode.contains(&b'+');
    let [reads, truncate, append, exclusive] = b"rwax".map(|letter| kind == letter);
    let (read, write) = (reads || goes_both_ways, !reads || goes_both_ways);
    Some(OpenMode { read, write, append, truncate, create: !reads, exclusive })
}

impl Wrapper for Plain {
    fn label(&self) -> &'static str {
        LABEL
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        if !basedir::allows(vm, opening.path)? {
            return Ok(Err(basedir::refusal(opening.path).into()));
        }
        let Some(mode) = parse_mode(opening.mode) else {
            return refuse(format!("`{}' is not a valid mode for fopen", lossy(opening.mode)));
        };
        forget_status(vm);
        let mut file = match vm.host.open(opening.path, mode) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error.into())),
        };
        if opening.mode.contains(&b'n') {
            // A file that can't be made non-blocking never blocks.
            let _ = file.set_blocking(false);
        }
        let direction = (mode.read != mode.write).then_some(if mode.read { Interest::Read } else { Interest::Write });
        let stream = Stream::open(vm, PlainFile::named(file).only_for(direction), opening.mode);
        if opening.options & FOR_INCLUDE != 0 {
            stream.origin.borrow_mut().opened_path = vm.host.real_path(opening.path).ok();
        }
        Ok(Ok(stream))
    }

    fn open_directory(&self, vm: &mut Vm, path: &[u8], _: Option<&Resource>) -> Result<Opened> {
        if !basedir::allows(vm, path)? {
            return Ok(Err(basedir::refusal(path).into()));
        }
        Ok(Listing::of_directory(vm, path).map(|listing| Stream::open(vm, listing, b"r")).map_err(Into::into))
    }

    fn status(&self, vm: &mut Vm, path: &[u8], flags: i64, _: Option<&Resource>) -> Result<Option<Metadata>> {
        let is_allowed = match flags & STREAM_URL_STAT_QUIET {
            0 => basedir::allows(vm, path)?,
            _ => basedir::quietly_allows(vm, path),
        };
        Ok(if is_allowed { vm.host.metadata(path, flags & STREAM_URL_STAT_LINK == 0).ok() } else { None })
    }

    fn change(&self, vm: &mut Vm, path: &[u8], change: Change<'_>, _: Option<&Resource>) -> Result<bool> {
        if !basedir::allows(vm, path)? {
            return Ok(false);
        }
        if !matches!(change, Change::MakeDirectory { .. }) {
            forget_status(vm);
        }
        match change {
            Change::Unlink => apply(vm, path, PathChange::RemoveFile, path),
            Change::RemoveDirectory => apply(vm, path, PathChange::RemoveDirectory, path),
            Change::Mode(mode) => apply(vm, path, PathChange::SetMode(mode as u32), b""),
            Change::Rename { to } => Ok(basedir::allows(vm, to)? && rename(vm, path, to)?),
            Change::MakeDirectory { mode, is_recursive } => make_directory(vm, path, mode as u32, is_recursive),
            Change::Touch(times) => touch(vm, path, times),
            Change::Owner { who, is_group, follows_links } => {
                let Some(id) = id_of(vm, who, is_group)? else { return Ok(false) };
                let (user, group) = if is_group { (None, Some(id)) } else { (Some(id), None) };
                apply(vm, path, PathChange::SetOwner { user, group, follows_links }, b"")
            }
        }
    }
}

/// Whether something worked, after a warning if not. The warning may name what it was done to.
fn report(vm: &mut Vm, subject: &[u8], result: io::Result<()>) -> Result<bool> {
    result.map(|()| true).or_else(|error| warn_about(vm, subject, &host::describe(&error)).map(|()| false))
}

pub fn apply(vm: &mut Vm, path: &[u8], change: PathChange, subject: &[u8]) -> Result<bool> {
    let result = vm.change_path(path, change);
    report(vm, subject, result)
}

fn rename(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<bool> {
    let subject = [from, b",", to].concat();
    let result = vm.change_path(from, PathChange::Rename { to });
    if !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::CrossesDevices) {
        return report(vm, &subject, result);
    }
    // Another file system can only be given a copy, which nobody else may read until it has the original's mode.
    let umask = vm.host.replace_umask(0o077);
    let copied = crate::file::whole::copy_file(vm, from, to, None);
    vm.host.replace_umask(umask);
    if !copied? {
        return report(vm, &subject, result);
    }
    let finished = vm.host.metadata(from, true).and_then(|original| {
        let (user, group) = (Some(original.user as u32), Some(original.group as u32));
        // Few users may give a file away, and it has moved all the same.
        let _ = vm.change_path(to, PathChange::SetOwner { user, group, follows_links: true });
        vm.change_path(to, PathChange::SetMode(original.mode as u32 & 0o7777))?;
        vm.change_path(from, PathChange::RemoveFile)
    });
    report(vm, &subject, finished)
}

fn make_directory(vm: &mut Vm, path: &[u8], mode: u32, is_recursive: bool) -> Result<bool> {
    let make = PathChange::MakeDirectory { mode };
    if !is_recursive {
        return apply(vm, path, make, b"");
    }
    if path.is_empty() {
        return vm.fail_with("Invalid path");
    }
    let mut missing = Vec::new();
    let mut child = path;
    while parent(child).len() < child.len() && vm.host.metadata(parent(child), true).is_err() {
        vm.pace_bytes(child.len())?;
        child = parent(child);
        missing.push(child);
    }
    for ancestor in missing.into_iter().rev() {
        match vm.change_path(ancestor, make) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return report(vm, b"", Err(error)),
            _ => {}
        }
    }
    apply(vm, path, make, b"")
}

fn touch(vm: &mut Vm, path: &[u8], times: Option<[i64; 2]>) -> Result<bool> {
    if vm.host.metadata(path, true).is_err()
        && let Err(error) = vm.host.open(path, OpenMode { write: true, create: true, ..OpenMode::default() })
    {
        return vm.fail_with(format!("Unable to create file {} because {}", lossy(path), host::describe(&error)));
    }
    let result = vm.change_path(
        path,
        times.map_or(PathChange::Touch, |[modified, accessed]| PathChange::SetTimes { modified, accessed }),
    );
    result.map(|()| true).or_else(|error| vm.fail_with(format!("Utime failed: {}", host::describe(&error))))
}

fn id_of(vm: &mut Vm, who: &Value, is_group: bool) -> Result<Option<u32>> {
    let Some(name) = who.as_str() else { return Ok(who.as_int().map(|id| id as u32)) };
    let id = vm.host.system().and_then(|system| if is_group { system.group_id(name) } else { system.user_id(name) });
    if id.is_none() {
        vm.warn_here(format!("Unable to find {} for {name}", if is_group { "gid" } else { "uid" }))?;
    }
    Ok(id)
}
