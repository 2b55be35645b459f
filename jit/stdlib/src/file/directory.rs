//! Listing directories.

use std::cell::{Cell, RefCell};

use howdah_runtime::host::{self, Metadata};
use howdah_runtime::object::Access;

use super::open::{local, warn_about};
use super::paths::{FNM_NOESCAPE, FNM_PERIOD, is_too_long, matches_pattern};
use crate::common::*;

constants! {
    Int: SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2, GLOB_ERR = 4, GLOB_MARK = 8,
    GLOB_NOCHECK = 16, GLOB_NOSORT = 32, GLOB_BRACE = 128, GLOB_NOESCAPE = 4096, GLOB_ONLYDIR = 1 << 30,
    GLOB_AVAILABLE_FLAGS =
        GLOB_ERR | GLOB_MARK | GLOB_NOCHECK | GLOB_NOSORT | GLOB_BRACE | GLOB_NOESCAPE | GLOB_ONLYDIR,
}

struct Listing {
    path: Vec<u8>,
    names: RefCell<Vec<Vec<u8>>>,
    next: Cell<usize>,
}

impl Native for Listing {
    fn resource_kind(&self) -> &'static str {
        "stream"
    }
}

/// The directory that was opened last.
#[derive(Default)]
struct LastOpened(Option<Resource>);

fn names_in(vm: &mut Vm, path: &[u8]) -> std::io::Result<Vec<Vec<u8>>> {
    Ok([b".".into(), b"..".into()].into_iter().chain(vm.host.read_directory(local(path))?).collect())
}

fn warn_unopened(vm: &mut Vm, path: &[u8], error: &std::io::Error) -> Result<()> {
    warn_about(vm, path, &format!("Failed to open directory: {}", host::describe(error)))
}

#[builtin]
fn opendir(vm: &mut Vm, directory: Path, _context: Option<&Resource>) -> Result<Option<Resource>> {
    super::context::default_context(vm);
    match names_in(vm, &directory) {
        Ok(names) => {
            let resource =
                vm.new_resource(Rc::new(Listing { path: directory.to_vec(), names: names.into(), next: Cell::new(0) }));
            vm.extension::<LastOpened>().0 = Some(resource.clone());
            Ok(Some(resource))
        }
        Err(_) if directory.is_empty() => Ok(None),
        Err(error) => warn_unopened(vm, &directory, &error).map(|()| None),
    }
}

#[builtin]
fn dir(vm: &mut Vm, directory: Path, context: Option<&Resource>) -> Result<Option<Object>> {
    let Some(handle) = opendir(vm, directory, context)? else { return Ok(None) };
    let class = vm.require_class(b"Directory")?;
    let object = vm.instantiate(&class)?;
    for (name, value) in [("path", directory.0.into()), ("handle", handle.into())] {
        let step = vm.set_prop(&object, &name.into(), value, &Access::from_scope(Some(class.id)))?;
        vm.finish(step)?;
    }
    Ok(Some(object))
}

fn listing(vm: &mut Vm, handle: Option<&Resource>) -> Result<(Resource, Rc<Listing>)> {
    if handle.is_none() {
        vm.deprecate_here("Passing null is deprecated, instead the last opened directory stream should be provided")?;
    }
    let last = vm.extension::<LastOpened>().0.clone().filter(|last| last.kind().is_some());
    let handle = handle.cloned().or(last).ok_or_else(|| vm.type_error("No resource supplied"))?;
    let problem =
        if handle.kind().is_some() { "must be a valid Directory resource" } else { "must be an open stream resource" };
    handle.native().map(|listing| (handle, listing)).ok_or_else(|| vm.argument_error("TypeError", 1, problem))
}

#[builtin]
fn readdir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<Option<Vec<u8>>> {
    let (_, listing) = listing(vm, dir_handle)?;
    Ok(listing.names.borrow().get(listing.next.replace(listing.next.get() + 1)).cloned())
}

#[builtin]
fn rewinddir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<()> {
    let (_, listing) = listing(vm, dir_handle)?;
    listing.names.replace(names_in(vm, &listing.path).unwrap_or_default());
    listing.next.set(0);
    Ok(())
}

#[builtin]
fn closedir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<()> {
    listing(vm, dir_handle).map(|(handle, _)| handle.close())
}

#[builtin]
fn scandir(
    vm: &mut Vm,
    directory: Path,
    #[default(SCANDIR_SORT_ASCENDING)] sorting_order: i64,
    _context: Option<&Resource>,
) -> Result<Option<Array>> {
    vm.not_empty(1, &directory)?;
    let mut names = match names_in(vm, &directory) {
        Ok(names) => names,
        Err(error) => {
            warn_unopened(vm, &directory, &error)?;
            return vm.fail_with(format!("(errno {}): {}", error.raw_os_error().unwrap_or(0), host::describe(&error)));
        }
    };
    match sorting_order {
        SCANDIR_SORT_NONE => {}
        SCANDIR_SORT_ASCENDING => names.sort(),
        _ => names.sort_by(|a, b| b.cmp(a)),
    }
    Ok(Some(names.into_iter().map(Value::from).collect()))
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
    paths.retain(|path| vm.host.metadata(path, false).is_ok());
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
