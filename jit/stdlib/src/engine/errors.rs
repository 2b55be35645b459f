//! Error handlers and backtraces.

use howdah_runtime::Level;
use howdah_runtime::vm::TraceOptions;

use crate::common::*;
use crate::signature::Param;

constants! {
    Int: E_ERROR = 1, E_WARNING = 2, E_PARSE = 4, E_NOTICE = 8, E_CORE_ERROR = 16, E_CORE_WARNING = 32,
    E_COMPILE_ERROR = 64, E_COMPILE_WARNING = 128, E_USER_ERROR = 256, E_USER_WARNING = 512, E_USER_NOTICE = 1024,
    E_STRICT = 2048, E_RECOVERABLE_ERROR = 4096, E_DEPRECATED = 8192, E_USER_DEPRECATED = 16384, E_ALL = Level::ALL,
    DEBUG_BACKTRACE_PROVIDE_OBJECT = 1, DEBUG_BACKTRACE_IGNORE_ARGS = 2,
}

/// The handlers that later ones have displaced.
#[derive(Default)]
struct Displaced {
    error: Vec<Option<(Value, Callable, i64)>>,
}

#[builtin]
fn error_reporting(vm: &mut Vm, error_level: Option<i64>) -> i64 {
    let old = vm.errors.reporting();
    if let Some(level) = error_level {
        vm.set_ini(b"error_reporting", &ops::int_to_str(level));
    }
    old
}

#[builtin]
fn set_error_handler(
    vm: &mut Vm,
    #[typed("?callable")] callback: &Value,
    #[default(E_ALL)] error_levels: i64,
) -> Result<Value> {
    let handler = Option::<Callable>::read(vm, callback, 0)?.map(|callable| (callback.clone(), callable, error_levels));
    let (previous, old) = (get_error_handler(vm), std::mem::replace(&mut vm.errors.handler, handler));
    let displaced = &mut vm.extension::<Displaced>().error;
    displaced.push(old);
    let bytes = size_of_val(&displaced[..]);
    vm.reserve(bytes, 1).map(|()| previous)
}

#[builtin]
fn get_error_handler(vm: &mut Vm) -> Value {
    vm.errors.handler.as_ref().map(|(given, ..)| given.clone()).into()
}

#[builtin]
fn restore_error_handler(vm: &mut Vm) -> bool {
    vm.errors.handler = vm.extension::<Displaced>().error.pop().flatten();
    true
}

#[builtin]
fn set_exception_handler(vm: &mut Vm, #[typed("?callable")] callback: &Value) -> Result<Value> {
    let handler = Option::<Callable>::read(vm, callback, 0)?.map(|callable| (callback.clone(), callable));
    let (previous, old) = (get_exception_handler(vm), std::mem::replace(&mut vm.errors.exception_handler, handler));
    let displaced = &mut vm.errors.displaced_exception_handlers;
    displaced.push(old);
    let bytes = size_of_val(&displaced[..]);
    vm.reserve(bytes, 1).map(|()| previous)
}

#[builtin]
fn get_exception_handler(vm: &mut Vm) -> Value {
    vm.errors.exception_handler.as_ref().map(|(given, _)| given.clone()).into()
}

#[builtin]
fn restore_exception_handler(vm: &mut Vm) -> bool {
    vm.errors.exception_handler = vm.errors.displaced_exception_handlers.pop().flatten();
    true
}

#[builtin("trigger_error", "user_error")]
fn trigger_error(vm: &mut Vm, message: &[u8], #[default(E_USER_NOTICE)] error_level: i64) -> Result<bool> {
    match error_level {
        E_USER_ERROR => vm.deprecated(
            "Passing E_USER_ERROR to trigger_error() is deprecated since 8.4, \
             throw an exception or call exit with a string message instead",
        )?,
        E_USER_WARNING | E_USER_NOTICE | E_USER_DEPRECATED => {}
        _ => {
            let levels = "E_USER_ERROR, E_USER_WARNING, E_USER_NOTICE, or E_USER_DEPRECATED";
            return Err(vm.invalid(2, format!("must be one of {levels}")));
        }
    }
    vm.raise(Level(error_level), message).map(|()| true)
}

/// Lets the prelude raise a diagnostic.
#[builtin("Howdah\\raise")]
fn raise(vm: &mut Vm, level: i64, message: &[u8]) -> Result<()> {
    vm.raise(Level(level), message)
}

#[builtin]
fn error_get_last(vm: &mut Vm) -> Nullable<Array> {
    Nullable(vm.errors.last.as_ref().map(|last| {
        record! { "type" => last.level.0, "message" => &last.message, "file" => &last.file, "line" => last.line }
    }))
}

#[builtin]
fn error_clear_last(vm: &mut Vm) {
    vm.errors.last = None;
}

#[builtin]
fn debug_backtrace(
    vm: &mut Vm,
    #[default(DEBUG_BACKTRACE_PROVIDE_OBJECT)] options: i64,
    #[default(0)] limit: i64,
) -> Array {
    vm.backtrace(TraceOptions {
        args: options & DEBUG_BACKTRACE_IGNORE_ARGS == 0,
        objects: options & DEBUG_BACKTRACE_PROVIDE_OBJECT != 0,
        skip: 1,
        limit: if limit == 0 { usize::MAX } else { span::to_size(limit) },
    })
}

#[builtin]
fn debug_print_backtrace(vm: &mut Vm, #[default(0)] options: i64, #[default(0)] limit: i64) -> Result<()> {
    let trace = debug_backtrace(vm, options, limit);
    vm.echo(&vm.format_trace(&trace, false))
}
