//! The methods of `Closure`.

use howdah_runtime::class::closure::{CONTEXT, lasting_variables};

use super::forwarding_step;
use crate::common::*;

#[builtin("Closure::bind")]
fn bind(
    vm: &mut Vm,
    #[typed("Closure")] closure: &Object,
    #[named("newThis")] new_this: Option<&Object>,
    #[named("newScope")]
    #[typed("object|string|null")]
    #[default("static")]
    new_scope: &Value,
) -> Result<Value> {
    let scope = match new_scope.view() {
        View::Object(object) => Some(vm.class_of(object).id),
        View::Str(name) if **name == *b"static" => vm.func_of_closure(closure).and_then(|func| func.scope),
        View::Str(name) => match vm.find_class(name, true)? {
            Some(class) => Some(class.id),
            None => return vm.warn(format!("Class \"{name}\" not found")).map(|()| Value::NULL),
        },
        _ => None,
    };
    vm.bind_closure(closure, new_this.cloned(), scope).map(Value::from)
}

#[builtin("Closure::bindTo")]
fn bind_to(
    vm: &mut Vm,
    this: &Object,
    #[named("newThis")] new_this: Option<&Object>,
    #[named("newScope")]
    #[typed("object|string|null")]
    #[default("static")]
    new_scope: &Value,
) -> Result<Value> {
    bind(vm, this, new_this, new_scope)
}

#[builtin("Closure::call")]
fn call(
    vm: &mut Vm,
    this: &Object,
    #[named("newThis")] new_this: &Object,
    #[forwarded] args: &[Value],
) -> Result<Step> {
    let bound = vm.bind_closure(this, Some(new_this.clone()), Some(vm.class_of(new_this).id))?;
    Ok(bound
        .and_then(|bound| vm.closure_callable(&bound))
        .map_or(Step::done(()), |callee| forwarding_step(vm, callee, args)))
}

#[builtin("Closure::fromCallable")]
fn from_callable(vm: &mut Vm, callback: &Value) -> Result<Object> {
    match vm.resolve_callable(callback)? {
        Ok(callable) => vm.closure_of(callable),
        Err(reason) => Err(vm.type_error(format!("Failed to create closure from callable: {reason}"))),
    }
}

#[builtin("Closure::getCurrent")]
fn get_current(vm: &mut Vm) -> Result<Value> {
    let closure =
        vm.activations().nth(1).filter(|caller| caller.func.is_closure()).map(|caller| caller.frame.context().get());
    closure.ok_or_else(|| vm.error("Current function is not a closure"))
}

/// What `var_dump` shows of a closure.
pub fn debug_info(vm: &Vm, closure: &Object) -> Array {
    let Some(func) = vm.func_of_closure(closure) else { return Array::new() };
    let decl = &func.decl;
    let mut info = match func.is_closure() {
        true => record! { "name" => &func.name, "file" => &decl.origin.file, "line" => decl.origin.first_line },
        false => record! { "function" => vm.func_name(func) },
    };
    let variables = lasting_variables(func, Some(closure));
    let mut params = Array::new();
    for (param, position) in decl.params.iter().zip(0..) {
        let name = format!("{}${}", if param.by_ref { "&" } else { "" }, param.name);
        params.insert_named(name, if position < func.required { "<required>" } else { "<optional>" });
    }
    let this = closure.slot_value(CONTEXT).into_object().ok();
    for (name, value) in [("static", variables.into()), ("this", this.into()), ("parameter", Value::from(params))] {
        if value.to_bool() {
            info.insert_named(name, value);
        }
    }
    info
}
