//! Asking about an open stream, and tuning it.

use super::backends::file::PlainFile;
use super::backends::standard::Standard;
use super::backends::{Cast, StreamOption};
use super::stream::Stream;
use super::wrappers::registry::locate;
use crate::common::*;
use crate::signature::Param;

#[builtin("stream_get_meta_data", "socket_get_status")]
fn stream_get_meta_data(vm: &mut Vm, stream: Rc<Stream>) -> Result<Array> {
    let backend = &stream.backend;
    let mut data = match backend.describe(vm) {
        Some(data) => data,
        None => record! { "timed_out" => false, "blocked" => backend.is_blocking(vm), "eof" => stream.is_at_end(vm)? },
    };
    if let Some(wrapper_data) = backend.wrapper_data() {
        data.insert_named("wrapper_data", wrapper_data);
    }
    let origin = stream.origin.borrow();
    if let Some(wrapper) = origin.wrapper {
        data.insert_named("wrapper_type", wrapper);
    }
    data.insert_named("stream_type", backend.kind());
    data.insert_named("mode", &stream.mode);
    data.insert_named("unread_bytes", stream.unread_len());
    data.insert_named("seekable", backend.is_seekable(vm));
    if let Some(uri) = &origin.uri {
        data.insert_named("uri", uri);
    }
    Ok(data)
}

#[builtin]
fn stream_isatty(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    if let Some(standard) = stream.backend_as::<Standard>() {
        return Ok(standard.file(vm).is_some_and(PlainFile::is_terminal));
    }
    if let Some(file) = stream.backend_as::<PlainFile>() {
        return Ok(file.is_terminal());
    }
    let descriptor = match stream.descriptor(vm, Cast::ToSelect, false)? {
        None => stream.descriptor(vm, Cast::ToUse, false)?,
        found => found,
    };
    Ok(descriptor.is_some_and(|descriptor| vm.host.open_descriptor(descriptor).is_ok_and(|file| file.is_terminal())))
}

#[builtin]
fn stream_is_local(vm: &mut Vm, stream: &Value) -> Result<bool> {
    if stream.as_resource().is_some() {
        let stream = Rc::<Stream>::read(vm, stream, 0)?;
        let origin = stream.origin.borrow();
        return Ok(origin.wrapper.is_some() && !origin.is_url);
    }
    let path = vm.to_str(stream)?;
    Ok(locate(vm, &path, 0)?.is_some_and(|located| !located.wrapper.is_url()))
}

#[builtin]
fn stream_supports_lock(vm: &mut Vm, stream: Rc<Stream>) -> Result<bool> {
    stream.backend.supports_lock(vm)
}

#[builtin("stream_set_blocking", "socket_set_blocking")]
fn stream_set_blocking(vm: &mut Vm, stream: Rc<Stream>, enable: bool) -> Result<bool> {
    Ok(stream.backend.set_option(vm, StreamOption::Blocking(enable))?.unwrap_or(true))
}

#[builtin("stream_set_timeout")]
fn stream_set_timeout(vm: &mut Vm, stream: Rc<Stream>, seconds: i64, #[default(0)] microseconds: i64) -> Result<bool> {
    let seconds = seconds.saturating_add(microseconds / 1_000_000);
    let timeout = StreamOption::Timeout { seconds, microseconds: microseconds % 1_000_000 };
    Ok(stream.backend.set_option(vm, timeout)?.unwrap_or(false))
}

#[builtin("socket_set_timeout", deprecated = "8.5, use stream_set_timeout() instead")]
fn socket_set_timeout(vm: &mut Vm, stream: Rc<Stream>, seconds: i64, #[default(0)] microseconds: i64) -> Result<bool> {
    stream_set_timeout(vm, stream, seconds, microseconds)
}

/// C's way of saying whether something worked.
fn status(has_worked: bool) -> i64 {
    if has_worked { 0 } else { -1 }
}

#[builtin("stream_set_write_buffer", "set_file_buffer")]
fn stream_set_write_buffer(vm: &mut Vm, stream: Rc<Stream>, size: i64) -> Result<i64> {
    Ok(status(stream.backend.set_option(vm, StreamOption::WriteBuffer(size))?.unwrap_or(false)))
}

#[builtin]
fn stream_set_read_buffer(vm: &mut Vm, stream: Rc<Stream>, size: i64) -> Result<i64> {
    let answer = stream.backend.set_option(vm, StreamOption::ReadBuffer(size))?;
    if answer.is_none() {
        stream.is_buffered.set(size != 0);
    }
    Ok(status(answer.unwrap_or(true)))
}

#[builtin]
fn stream_set_chunk_size(vm: &mut Vm, stream: Rc<Stream>, size: i64) -> Result<usize> {
    let size = vm.positive(2, size)?;
    vm.require(size <= i32::MAX as usize, 2, "is too large")?;
    Ok(stream.chunk_size.replace(size))
}
