//! Save handlers that are written in PHP, and the `SessionHandler` class that they may extend.

use super::{files, id, may_change, state};
use crate::common::*;
use crate::signature::Param;

/// What a handler may be asked to do, in the order of `session_set_save_handler`'s arguments.
#[derive(Clone, Copy)]
pub enum Hook {
    Open,
    Close,
    Read,
    Write,
    Destroy,
    Collect,
    CreateId,
    Validate,
    Touch,
}

/// The method for each [`Hook`], in lower case.
const METHODS: [&str; 9] =
    ["open", "close", "read", "write", "destroy", "gc", "create_sid", "validateid", "updatetimestamp"];
/// How many of them a handler must have.
const REQUIRED: usize = 6;

#[derive(Default)]
struct Handler {
    hooks: [Option<Callable>; 9],
    /// The class of the object that it was given as.
    class: Option<String>,
    is_open: bool,
    is_running: bool,
    /// Whether it has called `SessionHandler::open`.
    is_parent_open: bool,
}

fn handler(vm: &mut Vm) -> &mut Handler {
    vm.extension()
}

pub fn has(vm: &mut Vm, hook: Hook) -> bool {
    handler(vm).hooks[hook as usize].is_some()
}

pub fn is_running(vm: &mut Vm) -> bool {
    handler(vm).is_running
}

/// Calls one of the handler's functions. `None` if it can't be called now.
pub fn call(vm: &mut Vm, hook: Hook, args: &[Value]) -> Result<Option<Value>> {
    let Some(callback) = handler(vm).hooks[hook as usize].clone() else { return Ok(None) };
    if std::mem::replace(&mut handler(vm).is_running, true) {
        handler(vm).is_running = false;
        return vm.fail_with("Cannot call session save handler in a recursive manner");
    }
    let result = vm.call(&callback, args.iter().cloned());
    handler(vm).is_running = false;
    result.map(|result| Some(result.into_read()))
}

/// Calls one that says whether it has succeeded.
pub fn ask(vm: &mut Vm, hook: Hook, args: &[Value]) -> Result<bool> {
    let Some(result) = call(vm, hook, args)? else { return Ok(false) };
    if let Some(has_succeeded) = result.as_bool() {
        return Ok(has_succeeded);
    }
    let complaint =
        format!("Session callback must have a return value of type bool, {} returned", vm.type_name(&result));
    match result.as_int() {
        Some(status @ (0 | -1)) => vm.deprecate_here(complaint).map(|()| status == 0),
        _ => Err(vm.type_error(complaint)),
    }
}

pub fn open(vm: &mut Vm, path: Str, name: Str) -> Result<bool> {
    let opened = ask(vm, Hook::Open, &[path.into(), name.into()]);
    handler(vm).is_open = true;
    opened
}

pub fn close(vm: &mut Vm) -> Result<bool> {
    if !handler(vm).is_open {
        return Ok(true);
    }
    let closed = ask(vm, Hook::Close, &[]);
    handler(vm).is_open = false;
    closed
}

/// The function that saves a session, as a message names it.
pub fn name_of_writer(vm: &mut Vm, is_unchanged: bool) -> String {
    let is_touch = is_unchanged && has(vm, Hook::Touch);
    match &handler(vm).class {
        Some(class) => format!("{class}::{}", if is_touch { "updateTimestamp" } else { "write" }),
        None => if is_touch { "update_timestamp" } else { "write" }.to_owned(),
    }
}

/// Takes a `SessionHandlerInterface` and whether to close the session at shutdown, or else a callback for each hook.
#[builtin]
fn session_set_save_handler(vm: &mut Vm, open: &Value, callbacks: &[Value]) -> Result<bool> {
    let mut new = Handler::default();
    let mut closes_at_shutdown = false;
    if callbacks.len() <= 1 {
        let Some(object) = open.as_object().filter(|object| vm.is_instance(object, "SessionHandlerInterface")) else {
            return Err(vm.wrong_type(1, "SessionHandlerInterface", open));
        };
        let class = vm.class_of(object).clone();
        new.hooks = METHODS.map(|name| Some(Callable::method(class.method(name.as_bytes())?, object)));
        new.class = Some(class.to_string());
        closes_at_shutdown = callbacks.first().is_none_or(Value::to_bool);
    } else {
        vm.deprecate_here(
            "Providing individual callbacks instead of an object implementing SessionHandlerInterface is deprecated",
        )?;
        let count = callbacks.len() + 1;
        if !(REQUIRED..=METHODS.len()).contains(&count) {
            let (bound, expected) = if count < REQUIRED { ("least", REQUIRED) } else { ("most", METHODS.len()) };
            let problem = format!("session_set_save_handler() expects at {bound} {expected} arguments, {count} given");
            return Err(vm.throw("ArgumentCountError", problem));
        }
        for (at, callback) in std::iter::once(open).chain(callbacks).enumerate() {
            if at < REQUIRED || !callback.is_null() {
                new.hooks[at] = Some(Callable::read(vm, callback, at)?);
            }
        }
    }
    if !may_change(vm, "save handler")? {
        return Ok(false);
    }
    *handler(vm) = new;
    vm.set_ini(b"session.save_handler", b"user");
    // The session must be written while the handler's object is still whole, which is before destructors run.
    let registrar = vm.dynamic_callee(&"session_register_shutdown".into())?;
    let registered = vm.callbacks.shutdown.iter().position(|(callback, _)| callback.is_same(&registrar));
    match (registered, closes_at_shutdown) {
        (None, true) => vm.callbacks.shutdown.push((registrar, Vec::new())),
        (Some(at), false) => drop(vm.callbacks.shutdown.remove(at)),
        _ => {}
    }
    Ok(true)
}

fn require_active(vm: &mut Vm) -> Result<()> {
    if state(vm).is_active { Ok(()) } else { Err(vm.error("Session is not active")) }
}

fn is_parent_open(vm: &mut Vm) -> Result<bool> {
    require_active(vm)?;
    if handler(vm).is_parent_open { Ok(true) } else { vm.fail_with("Parent session handler is not open") }
}

#[builtin("SessionHandler::open")]
fn parent_open(vm: &mut Vm, _this: &Object, path: &[u8], _name: &[u8]) -> Result<bool> {
    require_active(vm)?;
    let is_open = files::open(vm, path)?;
    handler(vm).is_parent_open = is_open;
    Ok(is_open)
}

#[builtin("SessionHandler::close")]
fn parent_close(vm: &mut Vm, _this: &Object) -> Result<bool> {
    let was_open = is_parent_open(vm)?;
    handler(vm).is_parent_open = false;
    Ok(was_open && files::close(vm))
}

#[builtin("SessionHandler::read")]
fn parent_read(vm: &mut Vm, _this: &Object, id: &Str) -> Result<Option<Str>> {
    if is_parent_open(vm)? { files::read(vm, id) } else { Ok(None) }
}

#[builtin("SessionHandler::write")]
fn parent_write(vm: &mut Vm, _this: &Object, id: &Str, data: &[u8]) -> Result<bool> {
    Ok(is_parent_open(vm)? && files::write(vm, id, data)?)
}

#[builtin("SessionHandler::destroy")]
fn parent_destroy(vm: &mut Vm, _this: &Object, id: &[u8]) -> Result<bool> {
    Ok(is_parent_open(vm)? && files::destroy(vm, id))
}

#[builtin("SessionHandler::gc")]
fn parent_gc(vm: &mut Vm, _this: &Object, max_lifetime: i64) -> Result<Option<i64>> {
    if is_parent_open(vm)? { files::collect_garbage(vm, max_lifetime) } else { Ok(None) }
}

#[builtin("SessionHandler::create_sid")]
fn parent_create_sid(vm: &mut Vm, _this: &Object) -> Result<Str> {
    require_active(vm)?;
    id::generate(vm)
}
