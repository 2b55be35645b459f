//! Output buffering.

use howdah_runtime::output::{Buffer, Drain};

use super::functions::callable_name;
use crate::common::*;

constants! {
    Int: PHP_OUTPUT_HANDLER_START = 1, PHP_OUTPUT_HANDLER_WRITE = 0, PHP_OUTPUT_HANDLER_FLUSH = 4,
    PHP_OUTPUT_HANDLER_CLEAN = 2, PHP_OUTPUT_HANDLER_FINAL = 8, PHP_OUTPUT_HANDLER_CONT = 0, PHP_OUTPUT_HANDLER_END = 8,
    PHP_OUTPUT_HANDLER_CLEANABLE = Buffer::CLEANABLE, PHP_OUTPUT_HANDLER_FLUSHABLE = Buffer::FLUSHABLE,
    PHP_OUTPUT_HANDLER_REMOVABLE = Buffer::REMOVABLE, PHP_OUTPUT_HANDLER_STDFLAGS = 0x70,
    PHP_OUTPUT_HANDLER_STARTED = Buffer::STARTED, PHP_OUTPUT_HANDLER_DISABLED = Buffer::DISABLED,
    PHP_OUTPUT_HANDLER_PROCESSED = Buffer::PROCESSED,
}

fn refuse_inside_handler(vm: &mut Vm) -> Result<()> {
    if !vm.output.is_in_handler {
        return Ok(());
    }
    (vm.output.buffers, vm.output.is_in_handler) = (Vec::new(), false);
    Err(vm.fatal(format!("{}(): Cannot use output buffering in output buffering display handlers", vm.builtin_name())))
}

#[builtin]
fn ob_start(
    vm: &mut Vm,
    #[default(null)] callback: &Value,
    #[default(0)] chunk_size: i64,
    #[default(PHP_OUTPUT_HANDLER_STDFLAGS)] flags: i64,
) -> Result<bool> {
    refuse_inside_handler(vm)?;
    vm.reserve(size_of_val(&vm.output.buffers[..]), 1)?;
    let (handler, name) = match callback.is_null() {
        true => (None, "default output handler".into()),
        false => match vm.resolve_callable(callback)? {
            Ok(handler) => (Some(handler), callable_name(vm, callback)?),
            Err(reason) => {
                vm.warn_here(reason)?;
                return vm.notice_here("Failed to create buffer").map(|()| false);
            }
        },
    };
    let (chunk_size, flags) = (span::to_size(chunk_size), flags & PHP_OUTPUT_HANDLER_STDFLAGS);
    vm.output.buffers.push(Buffer { contents: Str::empty(), name, handler, chunk_size, flags });
    Ok(true)
}

/// Drains the innermost buffer, if there is one and it allows that.
fn drain(vm: &mut Vm, why: Drain) -> Result<bool> {
    let (needs, verb, absence) = match why {
        Drain::Clean => (Buffer::CLEANABLE, "delete", "Failed to delete buffer. No buffer to delete"),
        Drain::Flush | Drain::Full => (Buffer::FLUSHABLE, "flush", "Failed to flush buffer. No buffer to flush"),
        Drain::EndAndClean => (Buffer::REMOVABLE, "discard", "Failed to delete buffer. No buffer to delete"),
        Drain::EndAndFlush => {
            (Buffer::REMOVABLE, "send", "Failed to delete and flush buffer. No buffer to delete or flush")
        }
    };
    let Some((level, buffer)) = vm.output.buffers.iter().enumerate().next_back() else {
        return vm.notice_here(absence).map(|()| false);
    };
    if buffer.flags & needs == 0 {
        return vm.notice_here(format!("Failed to {verb} buffer of {} ({level})", buffer.name)).map(|()| false);
    }
    refuse_inside_handler(vm)?;
    vm.drain_buffer(level, why).map(|()| true)
}

fn end_after_reading(vm: &mut Vm, why: Drain) -> Result<()> {
    let has_ended = drain(vm, why)?;
    match vm.output.buffers.iter().enumerate().next_back().filter(|_| !has_ended) {
        Some((level, buffer)) => vm.notice_here(format!("Failed to delete buffer of {} ({level})", buffer.name)),
        None => Ok(()),
    }
}

#[builtin]
fn ob_flush(vm: &mut Vm) -> Result<bool> {
    drain(vm, Drain::Flush)
}

#[builtin]
fn ob_clean(vm: &mut Vm) -> Result<bool> {
    drain(vm, Drain::Clean)
}

#[builtin]
fn ob_end_flush(vm: &mut Vm) -> Result<bool> {
    drain(vm, Drain::EndAndFlush)
}

#[builtin]
fn ob_end_clean(vm: &mut Vm) -> Result<bool> {
    drain(vm, Drain::EndAndClean)
}

#[builtin]
fn ob_get_contents(vm: &mut Vm) -> Option<Str> {
    Some(vm.output.buffers.last()?.contents.clone())
}

#[builtin]
fn ob_get_flush(vm: &mut Vm) -> Result<Option<Str>> {
    let contents = ob_get_contents(vm);
    end_after_reading(vm, Drain::EndAndFlush).map(|()| contents)
}

#[builtin]
fn ob_get_clean(vm: &mut Vm) -> Result<Option<Str>> {
    ob_get_contents(vm).map(|contents| end_after_reading(vm, Drain::EndAndClean).map(|()| contents)).transpose()
}

#[builtin]
fn ob_get_level(vm: &mut Vm) -> usize {
    vm.output.buffers.len()
}

#[builtin]
fn ob_get_length(vm: &mut Vm) -> Option<usize> {
    Some(vm.output.buffers.last()?.contents.len())
}

#[builtin]
fn ob_list_handlers(vm: &mut Vm) -> Array {
    vm.output.buffers.iter().map(|buffer| Value::from(&buffer.name)).collect()
}

#[builtin]
fn ob_get_status(vm: &mut Vm, #[default(false)] full_status: bool) -> Array {
    let mut statuses = vm.output.buffers.iter().enumerate().map(|(level, buffer)| {
        let kind = i64::from(buffer.handler.is_some());
        let size = if buffer.chunk_size > 1 { (buffer.chunk_size / 4096 + 1).saturating_mul(4096) } else { 16384 };
        record! {
            "name" => &buffer.name, "type" => kind, "flags" => buffer.flags | kind, "level" => level,
            "chunk_size" => buffer.chunk_size, "buffer_size" => size.max((buffer.contents.len() + 1).next_multiple_of(4096)),
            "buffer_used" => buffer.contents.len(),
        }
    });
    if full_status { statuses.map(Value::from).collect() } else { statuses.next_back().unwrap_or_default() }
}

#[builtin]
fn ob_implicit_flush(vm: &mut Vm, #[default(true)] enable: bool) {
    vm.output.response.flushes_each_write = enable;
}

#[builtin]
fn flush(vm: &mut Vm) -> Result<()> {
    vm.flush_response()
}

/// Starts the buffer that `output_handler` or `output_buffering` asks for.
pub fn start_configured_buffer(vm: &mut Vm) -> Result<()> {
    let handler = Value::from(vm.ini.text("output_handler"));
    let size = vm.ini.int("output_buffering");
    if !handler.is_null() || size != 0 {
        // A size of 1 only says "on".
        let chunk_size = if handler.is_null() && size > 1 { size } else { 0 };
        ob_start(vm, &handler, chunk_size, PHP_OUTPUT_HANDLER_STDFLAGS)?;
    }
    Ok(())
}
