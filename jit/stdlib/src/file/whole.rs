//! Reading and writing whole files.

use std::io::SeekFrom;

use howdah_runtime::host::{Lock, Metadata};

use super::open::open;
use super::status::metadata;
use super::stream::Stream;
use super::transfer::{LOCK_EX, fpassthru};
use crate::common::*;

constants! {
    Int: FILE_USE_INCLUDE_PATH = 1, FILE_IGNORE_NEW_LINES = 2, FILE_SKIP_EMPTY_LINES = 4, FILE_APPEND = 8,
    FILE_NO_DEFAULT_CONTEXT = 16, FILE_TEXT = 0, FILE_BINARY = 0,
}

/// Opens a stream for as long as it is used.
fn with_stream<T>(
    vm: &mut Vm,
    path: Path,
    mode: &str,
    use_include_path: bool,
    using: impl FnOnce(&mut Vm, &Rc<Stream>) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let Some(stream) = open(vm, &path, mode.as_bytes(), use_include_path)? else { return Ok(None) };
    vm.skip_resource_id();
    let result = using(vm, &stream)?;
    stream.backend.close(vm).map(|()| result)
}

pub fn read_file(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    file_get_contents(vm, path, false, None, 0, None)
}

#[builtin]
fn file_get_contents(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] use_include_path: bool,
    _context: Option<&Resource>,
    #[default(0)] offset: i64,
    length: Option<i64>,
) -> Result<Option<Vec<u8>>> {
    let limit = length.map_or(Ok(usize::MAX), |length| vm.non_negative(5, length))?;
    with_stream(vm, filename, "rb", use_include_path, |vm, stream| {
        if offset != 0
            && !stream.seek(vm, if offset > 0 { SeekFrom::Start(offset as u64) } else { SeekFrom::End(offset) })?
        {
            return vm.fail_with(format!("Failed to seek to position {offset} in the stream"));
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
    _context: Option<&Resource>,
) -> Result<Option<usize>> {
    let (appends, locks) = (flags & FILE_APPEND != 0, flags & LOCK_EX != 0);
    // A file that is to be locked must not be emptied until it is.
    let mode = if appends {
        "ab"
    } else if locks {
        "cb"
    } else {
        "wb"
    };
    with_stream(vm, filename, mode, flags & FILE_USE_INCLUDE_PATH != 0, |vm, stream| {
        if locks && !(stream.backend.lock(vm, Lock::Exclusive, true)? && (appends || stream.backend.truncate(vm, 0)?)) {
            return vm.fail_with("Exclusive locks are not supported for this stream");
        }
        let contents = match data.view() {
            View::Resource(source) => match source.native::<Stream>() {
                Some(source) => Some(source.read_rest(vm, usize::MAX)?.into()),
                None => return Err(vm.throw_here("TypeError", "supplied resource is not a valid stream resource")),
            },
            View::Array(parts) => Some(vm.concat(&parts.values().collect::<Vec<_>>())?),
            View::Object(object) => vm.stringify(object)?,
            _ => Some(vm.to_str(data)?),
        };
        contents.map_or(Ok(None), |contents: Str| stream.write(vm, &contents))
    })
}

#[builtin]
fn file(vm: &mut Vm, filename: Path, #[default(0)] flags: i64, _context: Option<&Resource>) -> Result<Option<Array>> {
    let known = FILE_USE_INCLUDE_PATH | FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES | FILE_NO_DEFAULT_CONTEXT;
    vm.require(flags & !known == 0, 2, "must be a valid flag value")?;
    Ok(file_get_contents(vm, filename, flags & FILE_USE_INCLUDE_PATH != 0, None, 0, None)?.map(|contents| {
        let lines = contents.split_inclusive(|&byte| byte == b'\n').map(|line| match line {
            [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] if flags & FILE_IGNORE_NEW_LINES != 0 => text,
            _ => line,
        });
        lines.filter(|line| flags & FILE_SKIP_EMPTY_LINES == 0 || !line.is_empty()).map(Value::from).collect()
    }))
}

#[builtin]
fn readfile(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] use_include_path: bool,
    _context: Option<&Resource>,
) -> Result<Option<i64>> {
    with_stream(vm, filename, "rb", use_include_path, |vm, stream| fpassthru(vm, stream.clone()).map(Some))
}

#[builtin]
fn copy(vm: &mut Vm, from: Path, to: Path, _context: Option<&Resource>) -> Result<bool> {
    let statuses = [metadata(vm, &from, true)?, metadata(vm, &to, true)?];
    for (status, which) in statuses.iter().zip(["first", "second"]).take_while(|(status, _)| status.is_some()) {
        if status.is_some_and(|status| status.kind() == Metadata::DIRECTORY) {
            return vm.fail_with(format!("The {which} argument to copy() function cannot be a directory"));
        }
    }
    if matches!(statuses, [Some(a), Some(b)] if a.inode != 0 && (a.device, a.inode) == (b.device, b.inode)) {
        return Ok(false);
    }
    let copied = with_stream(vm, from, "rb", false, |vm, source| {
        with_stream(vm, to, "wb", false, |vm, target| {
            while let Some(chunk) = source.read(vm, 1 << 16)?.filter(|chunk| !chunk.is_empty()) {
                if target.write(vm, &chunk)?.is_none() {
                    return Ok(None);
                }
            }
            Ok(Some(()))
        })
    })?;
    Ok(copied.is_some())
}
