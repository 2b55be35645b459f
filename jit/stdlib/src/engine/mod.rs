//! The built-ins that belong to the language itself, and those that look into the running engine.

pub mod attributes;
pub(crate) mod classes;
pub(crate) mod closure;
pub mod constants;
pub mod environment;
pub(crate) mod errors;
pub(crate) mod exceptions;
pub(crate) mod fiber;
pub mod functions;
pub(crate) mod generator;
pub(crate) mod log;
pub(crate) mod memory;
pub mod output;
pub(crate) mod settings;
pub(crate) mod ticks;
pub(crate) mod weak;

use crate::common::*;

/// A call to a method that an interface promises.
pub fn method_step(
    vm: &mut Vm,
    object: &Object,
    lowercase: &str,
    args: impl IntoIterator<Item = Value>,
) -> Result<Step> {
    match vm.class_of(object).method(lowercase.as_bytes()) {
        Some(method) => Ok(Step::call(Callable::method(method, object), args)),
        None => Err(vm.error(format!("Call to undefined method {}::{lowercase}()", vm.class_of(object)))),
    }
}

/// A call that passes on the running built-in's variadic arguments, named ones included.
pub fn forwarding_step(vm: &Vm, callee: Callable, args: &[Value]) -> Step {
    Step::call_named(callee, args.iter().cloned(), vm.named_args().cloned().unwrap_or_default())
}

/// An object of a built-in class whose state is in Rust.
pub fn new_native_object(vm: &mut Vm, class: &'static str, native: impl Native) -> Result<Object> {
    let class = vm.require_builtin_class(class)?;
    vm.instantiate(&class).inspect(|object| object.set_native(Rc::new(native)))
}
