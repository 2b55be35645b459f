//! Reading, writing and positioning open streams.

use std::io::SeekFrom;

use howdah_runtime::host::Lock;

use super::stream::Stream;
use crate::common::*;
use crate::signature::Param;
use crate::string::format::{Values, format_values};

constants! { Int: SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2, LOCK_SH = 1, LOCK_EX = 2, LOCK_UN = 3, LOCK_NB = 4 }

#[builtin]
fn fclose(vm: &mut Vm, stream: &Resource) -> Result<bool> {
    let open = Rc::<Stream>::read(vm, &stream.into(), 0)?;
    stream.close();
    open.backend.close(vm).map(|()| true)
}

#[builtin]
fn fread(vm: &mut Vm, stream: Rc<Stream>, length: i64) -> Result<Option<Vec<u8>>> {
    let length = vm.positive(2, length)?;
    stream.read(vm, length)
}

#[builtin]
fn fgetc(vm: &mut Vm, stream: Rc<Stream>) -> Result<Option<Vec<u8>>> {
    Ok(stream.read(vm, 1)?.filter(|byte| !byte.is_empty()))
}

#[builtin]
fn fgets(vm: &mut Vm, stream: Rc<Stream>, length: Option<i64>) -> Result<Option<Vec<u8>>> {
    let limit = length.map_or(Ok(usize::MAX), |length| vm.positive(2, length))?;
    stream.read_until(vm, b"\n", limit - 1)
}

#[builtin]
fn stream_get_line(
    vm: &mut Vm,
    stream: Rc<Stream>,
    length: i64,
    #[default("")] ending: &[u8],
) -> Result<Option<Vec<u8>>> {
    let limit = if vm.non_negative(2, length)? == 0 { 8192 } else { span::to_size(length) };
    Ok(stream.read_until(vm, ending, limit)?.map(|line| line.strip_suffix(ending).unwrap_or(&line).to_vec()))
}

#[builtin]
fn stream_get_contents(
    vm: &mut Vm,
    stream: Rc<Stream>,
    length: Option<i64>,
    #[default(-1)] offset: i64,
) -> Result<Option<Vec<u8>>> {
    vm.require(length.is_none_or(|length| length >= -1), 2, "must be greater than or equal to -1")?;
    if offset >= 0 && offset as u64 != stream.position() && !stream.seek(vm, SeekFrom::Start(offset as u64))? {
        return vm.fail_with(format!("Failed to seek to position {offset} in the stream"));
    }
    stream.read_rest(vm, length.and_then(|length| length.try_into().ok()).unwrap_or(usize::MAX)).map(Some)
}

#[builtin]
fn stream_copy_to_stream(
    vm: &mut Vm,
    from: Rc<Stream>,
    to: Rc<Stream>,
    length: Option<i64>,
    #[default(0)] offset: i64,
) -> Result<Option<usize>> {
    let contents =
        stream_get_contents(vm, from, length.filter(|&length| length >= 0), if offset > 0 { offset } else { -1 })?;
    contents.map_or(Ok(None), |contents| to.write(vm, &contents))
}

#[builtin]
pub fn fpassthru(vm: &mut Vm, stream: Rc<Stream>) -> Result<i64> {
    let mut total = 0;
    loop {
        match stream.read(vm, 1 << 16)? {
            None if total == 0 => return Ok(-1),
            Some(chunk) if !chunk.is_empty() => total += vm.echo(&chunk).map(|()| chunk.len() as i64)?,
            _ => return Ok(total),
        }
    }
}

#[builtin("fwrite", "fputs")]
fn fwrite(vm: &mut Vm, stream: Rc<Stream>, data: &[u8], length: Option<i64>) -> Result<Option<usize>> {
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
fn feof(stream: Rc<Stream>) -> bool {
    stream.is_at_end()
}

#[builtin]
fn ftell(stream: Rc<Stream>) -> i64 {
    stream.position() as i64
}

#[builtin]
fn fseek(vm: &mut Vm, stream: Rc<Stream>, offset: i64, #[default(SEEK_SET)] whence: i64) -> Result<i64> {
    let to = match whence {
        SEEK_SET if offset >= 0 => SeekFrom::Start(offset as u64),
        SEEK_CUR => SeekFrom::Current(offset),
        SEEK_END => SeekFrom::End(offset),
        _ => return Ok(-1),
    };
    Ok(if stream.seek(vm, to)? { 0 } else { -1 })
}

#[builtin]
fn rewind(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.seek(vm, SeekFrom::Start(0))
}

#[builtin]
fn ftruncate(vm: &mut Vm, stream: Rc<Stream>, size: i64) -> Result<bool> {
    vm.non_negative(2, size)?;
    stream.backend.truncate(vm, size as u64)
}

#[builtin]
fn fflush(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.backend.flush(vm)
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
    let waits = operation & LOCK_NB == 0;
    let is_locked = stream.backend.lock(vm, lock, waits)?;
    vm.give_back(would_block, i64::from(!is_locked && !waits)).map(|()| is_locked)
}

#[builtin]
fn stream_isatty(vm: &mut Vm, stream: Rc<Stream>) -> bool {
    stream.backend.descriptor().is_some_and(|descriptor| vm.host.is_terminal(descriptor))
}

#[builtin]
fn stream_get_meta_data(stream: Rc<Stream>) -> Array {
    let (wrapper, kind) = stream.backend.kind();
    record! {
        "timed_out" => false, "blocked" => true, "eof" => stream.is_at_end(), "wrapper_type" => wrapper,
        "stream_type" => kind, "mode" => &stream.mode[..], "unread_bytes" => stream.unread_len(),
        "seekable" => stream.backend.is_seekable(), "uri" => &stream.uri[..],
    }
}

/// Howdah's streams always block.
#[builtin("stream_set_blocking", "socket_set_blocking")]
fn stream_set_blocking(_stream: Rc<Stream>, enable: bool) -> bool {
    enable
}

/// Buffering can't be changed, which -1 says.
#[builtin("stream_set_write_buffer", "stream_set_read_buffer", "set_file_buffer")]
fn stream_set_write_buffer(_stream: Rc<Stream>, _size: i64) -> i64 {
    -1
}

#[builtin]
fn stream_supports_lock(stream: Rc<Stream>) -> bool {
    stream.backend.kind().1 == "STDIO"
}
