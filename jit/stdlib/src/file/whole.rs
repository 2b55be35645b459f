//! Reading and writing whole files.

use std::io::SeekFrom;

use howdah_runtime::host::{Lock, Metadata};

use super::backends::Locking;
use super::context::context_or_default;
use super::open::{open, open_with};
use super::stream::{CHUNK, Handle, Stream};
use super::transfer::{LOCK_EX, fpassthru, seek_or_warn};
use super::wrappers::registry::{locate, scheme_of};
use super::wrappers::{Opening, STREAM_URL_STAT_QUIET};
use crate::common::*;

constants! {
    Int: FILE_USE_INCLUDE_PATH = 1, FILE_IGNORE_NEW_LINES = 2, FILE_SKIP_EMPTY_LINES = 4, FILE_APPEND = 8,
    FILE_NO_DEFAULT_CONTEXT = 16, FILE_TEXT = 0, FILE_BINARY = 0,
}

/// Uses a stream, if it was opened, and closes it.
fn using<T>(
    vm: &mut Vm,
    stream: Option<Handle>,
    action: impl FnOnce(&mut Vm, &Rc<Stream>) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let Some(stream) = stream else { return Ok(None) };
    let result = action(vm, &stream)?;
    stream.close(vm).map(|()| result)
}

/// Reads a file for a function that takes no context.
pub fn read_file(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    let stream = open_with(vm, Opening::new(&path, b"rb"))?;
    using(vm, stream, |vm, stream| {
        let mut contents = Vec::new();
        while let Some(more) = stream.read(vm, CHUNK)?.filter(|more| !more.is_empty()) {
            contents.extend(more);
            vm.pace_output(&contents)?;
        }
        Ok(Some(contents))
    })
}

#[builtin]
fn file_get_contents(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] use_include_path: bool,
    context: Option<&Resource>,
    #[default(0)] offset: i64,
    length: Option<i64>,
) -> Result<Option<Vec<u8>>> {
    let limit = length.map_or(Ok(usize::MAX), |length| vm.non_negative(5, length))?;
    let stream = open(vm, &filename, b"rb", use_include_path, context)?;
    using(vm, stream, |vm, stream| {
        let to = if offset > 0 { SeekFrom::Start(offset as u64) } else { SeekFrom::End(offset) };
        if offset != 0 && !seek_or_warn(vm, stream, to, offset)? {
            return Ok(None);
        }
        stream.read_rest(vm, limit).map(Some)
    })
}

#[builtin]
fn file_put_contents(
    vm: &mut Vm,
    filename: Path,
    data: &Value,
    #[default(0)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<usize>> {
    let source = data.as_resource().map(Resource::native::<Stream>);
    if matches!(source, Some(None)) {
        return Err(vm.throw_here("TypeError", "supplied resource is not a valid stream resource"));
    }
    let locks = flags & LOCK_EX != 0;
    // A file that is to be locked must not be emptied until it is.
    let mode = match flags & FILE_APPEND {
        0 if locks => b"cb",
        0 => b"wb",
        _ => b"ab",
    };
    if mode == b"cb" && scheme_of(&filename).is_some_and(|scheme| !scheme.eq_ignore_ascii_case(b"file")) {
        return vm.fail_with("Exclusive locks may only be set for regular files");
    }
    let stream = open(vm, &filename, mode, flags & FILE_USE_INCLUDE_PATH != 0, context)?;
    using(vm, stream, |vm, stream| {
        let backend = &stream.backend;
        if locks && !(backend.supports_lock(vm)? && backend.lock(vm, Lock::Exclusive, true)? == Locking::Done) {
            return vm.fail_with("Exclusive locks are not supported for this stream");
        }
        if mode == b"cb" {
            backend.truncate(vm, 0)?;
        }
        if let Some(source) = source.flatten() {
            return source.copy_to(vm, stream, usize::MAX);
        }
        let contents = match data.view() {
            View::Array(parts) => return write_parts(vm, stream, parts, &filename),
            View::Object(object) => vm.stringify(object)?,
            _ => Some(vm.to_str(data)?),
        };
        let Some(contents) = contents else { return Ok(None) };
        match stream.write(vm, &contents)? {
            Some(written) if written != contents.len() => vm.fail_with(format!(
                "Only {written} of {} bytes written, possibly out of free disk space",
                contents.len()
            )),
            written => Ok(written),
        }
    })
}

fn write_parts(vm: &mut Vm, stream: &Stream, parts: &Array, name: &[u8]) -> Result<Option<usize>> {
    let mut total = 0;
    for part in parts.values() {
        let part = vm.to_str(&part)?;
        vm.pace_bytes(part.len())?;
        let (length, name) = (part.len(), lossy(name));
        match stream.write(vm, &part)? {
            Some(written) if written == length => total += length,
            Some(written) => return vm.fail_with(format!("Only {written} of {length} bytes written to {name}")),
            None => return vm.fail_with(format!("Failed to write {length} bytes to {name}")),
        }
    }
    Ok(Some(total))
}

#[builtin]
fn file(vm: &mut Vm, filename: Path, #[default(0)] flags: i64, context: Option<&Resource>) -> Result<Option<Array>> {
    let known = FILE_USE_INCLUDE_PATH | FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES | FILE_NO_DEFAULT_CONTEXT;
    vm.require(flags & !known == 0, 2, "must be a valid flag value")?;
    let stream = match flags & FILE_NO_DEFAULT_CONTEXT != 0 && context.is_none() {
        true => open_with(vm, Opening { options: flags & FILE_USE_INCLUDE_PATH, ..Opening::new(&filename, b"rb") })?,
        false => open(vm, &filename, b"rb", flags & FILE_USE_INCLUDE_PATH != 0, context)?,
    };
    using(vm, stream, |vm, stream| {
        let contents = stream.read_rest(vm, usize::MAX)?;
        let end = stream.find_line_end(&contents).map_or(b'\n', |at| contents[at]);
        let mut lines = Array::new();
        for line in contents.split_inclusive(|&byte| byte == end) {
            vm.pace_bytes(line.len())?;
            let line = match line {
                _ if flags & FILE_IGNORE_NEW_LINES == 0 => line,
                [text @ .., b'\r', b'\n'] if end == b'\n' => text,
                _ => line.strip_suffix(&[end]).unwrap_or(line),
            };
            if flags & FILE_SKIP_EMPTY_LINES == 0 || !line.is_empty() {
                lines.push(line);
            }
        }
        Ok(Some(lines))
    })
}

#[builtin]
fn readfile(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] use_include_path: bool,
    context: Option<&Resource>,
) -> Result<Option<i64>> {
    let stream = open(vm, &filename, b"rb", use_include_path, context)?;
    using(vm, stream, |vm, stream| fpassthru(vm, stream.clone()).map(Some))
}

#[builtin]
fn copy(vm: &mut Vm, from: Path, to: Path, context: Option<&Resource>) -> Result<bool> {
    if locate(vm, &from, 0)?.is_some_and(|source| source.is_plain()) && !super::basedir::allows(vm, &from)? {
        return Ok(false);
    }
    let context = context_or_default(vm, context)?;
    copy_file(vm, &from, &to, Some(&context))
}

pub fn copy_file(vm: &mut Vm, from: &[u8], to: &[u8], context: Option<&Resource>) -> Result<bool> {
    let status = |vm: &mut Vm, path, flags| match locate(vm, path, 0)? {
        Some(located) => located.wrapper.status(vm, located.path, flags, context),
        None => Ok(None),
    };
    if let Some(source) = status(vm, from, 0)? {
        if source.kind() == Metadata::DIRECTORY {
            return vm.fail_with("The first argument to copy() function cannot be a directory");
        }
        match status(vm, to, STREAM_URL_STAT_QUIET)? {
            Some(target) if target.kind() == Metadata::DIRECTORY => {
                return vm.fail_with("The second argument to copy() function cannot be a directory");
            }
            Some(target) if source.inode != 0 && (source.device, source.inode) == (target.device, target.inode) => {
                return Ok(false);
            }
            Some(_) if from == to => return Ok(false),
            _ => {}
        }
    }
    let Some(source) = open_with(vm, Opening { context, ..Opening::new(from, b"rb") })? else { return Ok(false) };
    let target = open_with(vm, Opening { context, ..Opening::new(to, b"wb") })?;
    let copied = target.as_ref().map_or(Ok(None), |target| source.copy_to(vm, target, usize::MAX))?;
    source.close(vm)?;
    Ok(using(vm, target, |_, _| Ok(copied))?.is_some())
}
