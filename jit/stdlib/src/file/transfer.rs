//! Reading, writing and positioning open streams.

use std::io::SeekFrom;

use howdah_runtime::host::Lock;

use super::backends::Locking;
use super::stream::{CHUNK, Stream};
use crate::common::*;
use crate::string::format::{Values, format_values};

constants! { Int: SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2, LOCK_SH = 1, LOCK_EX = 2, LOCK_UN = 3, LOCK_NB = 4 }

#[builtin]
pub fn fclose(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    if stream.backend.is_directory() || stream.running_filters.get() > 0 {
        return vm.fail_with("cannot close the provided stream, as it must not be manually closed");
    }
    stream.close(vm).map(|()| true)
}

#[builtin]
pub fn fread(vm: &mut Vm, stream: Rc<Stream>, length: i64) -> Result<Option<Vec<u8>>> {
    let length = vm.positive(2, length)?;
    stream.read(vm, length)
}

#[builtin]
pub fn fgetc(vm: &mut Vm, stream: Rc<Stream>) -> Result<Option<Vec<u8>>> {
    Ok(stream.read(vm, 1)?.filter(|byte| !byte.is_empty()))
}

#[builtin]
pub fn fgets(vm: &mut Vm, stream: Rc<Stream>, length: Option<i64>) -> Result<Option<Vec<u8>>> {
    let limit = length.map_or(Ok(usize::MAX), |length| vm.positive(2, length))?;
    stream.read_line_within(vm, limit - 1)
}

#[builtin]
fn stream_get_line(
    vm: &mut Vm,
    stream: Rc<Stream>,
    length: i64,
    #[default("")] ending: &[u8],
) -> Result<Option<Vec<u8>>> {
    let limit = if vm.non_negative(2, length)? == 0 { CHUNK } else { span::to_size(length) };
    stream.read_record(vm, ending, limit)
}

#[builtin]
fn stream_get_contents(
    vm: &mut Vm,
    stream: Rc<Stream>,
    length: Option<i64>,
    #[default(-1)] offset: i64,
) -> Result<Option<Vec<u8>>> {
    vm.require(length.is_none_or(|length| length >= -1), 2, "must be greater than or equal to -1")?;
    let ahead = offset.saturating_sub_unsigned(stream.position());
    // A stream that can't seek can still skip forward.
    let to = if ahead > 0 { SeekFrom::Current(ahead) } else { SeekFrom::Start(offset as u64) };
    if offset >= 0 && ahead != 0 && !seek_or_warn(vm, &stream, to, offset)? {
        return Ok(None);
    }
    stream.read_rest(vm, limit_of(length)).map(Some)
}

/// A `$length` for which null, or a negative number, means no limit.
fn limit_of(length: Option<i64>) -> usize {
    length.and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX)
}

/// Goes to the `$offset` that a function was given.
pub fn seek_or_warn(vm: &mut Vm, stream: &Stream, to: SeekFrom, offset: i64) -> Result<bool> {
    Ok(stream.seek(vm, to)? || vm.fail_with(format!("Failed to seek to position {offset} in the stream"))?)
}

#[builtin]
fn stream_copy_to_stream(
    vm: &mut Vm,
    from: Rc<Stream>,
    to: Rc<Stream>,
    length: Option<i64>,
    #[default(0)] offset: i64,
) -> Result<Option<usize>> {
    if offset > 0 && !seek_or_warn(vm, &from, SeekFrom::Start(offset as u64), offset)? {
        return Ok(None);
    }
    from.copy_to(vm, &to, limit_of(length))
}

#[builtin]
pub fn fpassthru(vm: &mut Vm, stream: Rc<Stream>) -> Result<i64> {
    let mut total = 0;
    loop {
        match stream.read(vm, CHUNK)? {
            None if total == 0 => return Ok(-1),
            Some(chunk) if !chunk.is_empty() => total += vm.echo(&chunk).map(|()| chunk.len() as i64)?,
            _ => return Ok(total),
        }
    }
}

#[builtin("fwrite", "fputs")]
pub fn fwrite(vm: &mut Vm, stream: Rc<Stream>, data: &[u8], length: Option<i64>) -> Result<Option<usize>> {
    stream.write(vm, &data[..length.map_or(usize::MAX, span::to_size).min(data.len())])
}

fn write_formatted(vm: &mut Vm, stream: &Stream, format: &[u8], values: Values) -> Result<usize> {
    let text = format_values(vm, format, values)?;
    stream.write(vm, &text).map(|_| text.len())
}

#[builtin]
fn fprintf(vm: &mut Vm, stream: Rc<Stream>, format: &[u8], values: &[Value]) -> Result<usize> {
    write_formatted(vm, &stream, format, Values::Arguments(values, 2))
}

#[builtin]
fn vfprintf(vm: &mut Vm, stream: Rc<Stream>, format: &[u8], values: &Array) -> Result<usize> {
    write_formatted(vm, &stream, format, Values::Array(values))
}

#[builtin]
pub fn feof(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.is_at_end(vm)
}

#[builtin]
pub fn ftell(vm: &mut Vm, stream: Rc<Stream>) -> Option<i64> {
    Some(stream.position() as i64).filter(|&position| position > 0 || stream.backend.has_position(vm))
}

#[builtin]
pub fn fseek(vm: &mut Vm, stream: Rc<Stream>, offset: i64, #[default(SEEK_SET)] whence: i64) -> Result<i64> {
    let to = match whence {
        SEEK_SET => SeekFrom::Start(offset as u64),
        SEEK_CUR => SeekFrom::Current(offset),
        SEEK_END => SeekFrom::End(offset),
        _ => return Ok(-1),
    };
    Ok(if stream.seek(vm, to)? { 0 } else { -1 })
}

#[builtin]
pub fn rewind(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.seek(vm, SeekFrom::Start(0))
}

#[builtin]
fn ftruncate(vm: &mut Vm, stream: Rc<Stream>, size: i64) -> Result<bool> {
    vm.non_negative(2, size)?;
    stream.backend.truncate(vm, size as u64)
}

#[builtin]
fn fflush(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.flush(vm)
}

#[builtin("fsync", "fdatasync")]
fn fsync(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.backend.sync(vm)
}

#[builtin]
fn flock(vm: &mut Vm, stream: Rc<Stream>, operation: i64, would_block: Option<&Ref>) -> Result<bool> {
    let lock = match operation & LOCK_UN {
        LOCK_SH => Lock::Shared,
        LOCK_EX => Lock::Exclusive,
        LOCK_UN => Lock::Release,
        _ => return Err(vm.invalid(2, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN")),
    };
    let outcome = stream.backend.lock(vm, lock, operation & LOCK_NB == 0)?;
    vm.give_back(would_block, i64::from(outcome == Locking::Busy)).map(|()| outcome == Locking::Done)
}
