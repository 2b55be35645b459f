//! Listing directories.

use std::io::SeekFrom;

use super::context::context_or_default;
use super::open::{NO_WRAPPER, warn_about};
use super::stream::Stream;
use super::wrappers::registry::locate;
use super::wrappers::user::Instance;
use super::wrappers::{Opened, STREAM_REPORT_ERRORS, refuse};
use crate::common::*;

constants! { Int: SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2 }

/// The directory that was opened last.
#[derive(Default)]
struct LastOpened(Option<Resource>);

/// Opens a directory, or warns.
fn open_directory(vm: &mut Vm, path: &[u8], context: Option<&Resource>) -> Result<Opened> {
    let opened = match locate(vm, path, STREAM_REPORT_ERRORS)? {
        Some(located) => {
            let opened = located.wrapper.open_directory(vm, located.path, context)?;
            opened.inspect(|stream| stream.set_origin(located.wrapper.label(), None, located.wrapper.is_url()))
        }
        None => refuse(NO_WRAPPER)?,
    };
    if let Err(unopened) = &opened {
        warn_about(vm, path, &format!("Failed to open directory: {}", unopened.reason))?;
    }
    Ok(opened)
}

#[builtin]
fn opendir(vm: &mut Vm, directory: Path, context: Option<&Resource>) -> Result<Option<Resource>> {
    let context = context_or_default(vm, context)?;
    if directory.is_empty() {
        return Ok(None);
    }
    let Ok(stream) = open_directory(vm, &directory, Some(&context))? else { return Ok(None) };
    Ok(Some(vm.extension::<LastOpened>().0.insert(stream.into_resource()).clone()))
}

#[builtin("dir", returns = "Directory|false")]
fn dir(vm: &mut Vm, directory: Path, context: Option<&Resource>) -> Result<Option<Object>> {
    let Some(handle) = opendir(vm, directory, context)? else { return Ok(None) };
    let class = vm.require_class(b"Directory")?;
    let instance = Instance::of(vm.instantiate(&class)?);
    instance.set(vm, "path", directory.0)?;
    instance.set(vm, "handle", handle)?;
    Ok(Some(instance.object().clone()))
}

fn stream_of(vm: &mut Vm, handle: Option<&Resource>) -> Result<Rc<Stream>> {
    if handle.is_none() {
        vm.deprecate_here("Passing null is deprecated, instead the last opened directory stream should be provided")?;
    }
    let last = vm.extension::<LastOpened>().0.clone().filter(|last| last.kind().is_some());
    let handle = handle.cloned().or(last).ok_or_else(|| vm.type_error("No resource supplied"))?;
    let problem =
        if handle.kind().is_some() { "must be a valid Directory resource" } else { "must be an open stream resource" };
    let stream = handle.native::<Stream>().filter(|stream| stream.backend.is_directory());
    stream.ok_or_else(|| vm.argument_error("TypeError", 1, problem))
}

#[builtin]
fn readdir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<Option<Str>> {
    stream_of(vm, dir_handle)?.backend.read_entry(vm)
}

#[builtin]
fn rewinddir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<()> {
    stream_of(vm, dir_handle)?.seek(vm, SeekFrom::Start(0)).map(drop)
}

#[builtin]
fn closedir(vm: &mut Vm, dir_handle: Option<&Resource>) -> Result<()> {
    stream_of(vm, dir_handle)?.close(vm)
}

#[builtin]
fn scandir(
    vm: &mut Vm,
    directory: Path,
    #[default(SCANDIR_SORT_ASCENDING)] sorting_order: i64,
    context: Option<&Resource>,
) -> Result<Option<Array>> {
    vm.not_empty(1, &directory)?;
    let context = context.map(|context| context_or_default(vm, Some(context))).transpose()?;
    let stream = match open_directory(vm, &directory, context.as_ref())? {
        Ok(stream) => stream,
        Err(unopened) if unopened.number == 0 => return vm.fail_with("(errno 0): Success"),
        Err(unopened) => return vm.fail_with(format!("(errno {}): {}", unopened.number, unopened.reason)),
    };
    let mut names = Vec::new();
    while let Some(name) = stream.backend.read_entry(vm)? {
        vm.reserve(names.len(), size_of::<Value>())?;
        names.push(name);
    }
    stream.close(vm)?;
    match sorting_order {
        SCANDIR_SORT_NONE => {}
        SCANDIR_SORT_ASCENDING => names.sort_by(|a, b| a[..].cmp(b)),
        _ => names.sort_by(|a, b| b[..].cmp(a)),
    }
    Ok(Some(names.into_iter().map(Value::from).collect()))
}
