//! `ReflectionParameter`.

use howdah_bytecode::{Initializer, Param, SourceKind};
use howdah_runtime::Body;
use howdah_runtime::builtin::Passing;

use super::{Routine, Subject, class_argument, method, refuse, state};
use crate::common::*;

fn parameter(vm: &mut Vm, this: &Object) -> Result<(Routine, usize)> {
    state(
        vm,
        this,
        |subject| if let Subject::Parameter(routine, at) = subject { Some((routine.clone(), *at)) } else { None },
    )
}

fn declared<T>(vm: &mut Vm, this: &Object, select: impl FnOnce(&Param) -> T) -> Result<T> {
    state(vm, this, |subject| match subject {
        Subject::Parameter(routine, position) => Some(select(&routine.func.decl.params[*position])),
        _ => None,
    })
}

fn routine_named_by(vm: &mut Vm, function: &Value) -> Result<Routine> {
    let (target, name) = match function.view() {
        View::Str(_) => return Routine::find(vm, function),
        View::Object(object) if vm.class_of(object).is_closure() => return Routine::find(vm, function),
        View::Object(_) => (function.clone(), "__invoke".into()),
        View::Array(pair) => match (pair.get(0).map(Value::read), pair.get(1)) {
            (Some(target), Some(name)) if target.tag() == Tag::Object => (target, vm.to_str(name)?),
            (Some(class), Some(name)) => (vm.to_str(&class)?.into(), vm.to_str(name)?),
            _ => return Err(refuse(vm, "Expected array($object, $method) or array($classname, $method)")),
        },
        _ => {
            let problem = format!(
                "must be a string, an array(class, method), or a callable object, {} given",
                vm.type_name(function)
            );
            return Err(vm.argument_error("ReflectionException", 1, &problem));
        }
    };
    let class = class_argument(vm, &target)?;
    method::find(vm, class, target.as_object(), &name)
}

#[builtin("ReflectionParameter::__construct")]
fn construct(vm: &mut Vm, this: &Object, function: &Value, #[typed("int|string")] param: &Value) -> Result<Value> {
    let routine = routine_named_by(vm, function)?;
    let params = &routine.func.decl.params;
    let (found, key) = match param.as_str() {
        Some(name) => (params.iter().position(|param| *param.name == **name), "name"),
        None => (Some(vm.non_negative(2, param.as_int().unwrap_or(0))?).filter(|&at| at < params.len()), "offset"),
    };
    let position =
        found.ok_or_else(|| refuse(vm, format!("The parameter specified by its {key} could not be found")))?;
    Ok(Subject::Parameter(routine, position).attach(vm, this))
}

#[builtin("ReflectionParameter::getDeclaringFunction", returns = "ReflectionFunctionAbstract")]
fn get_declaring_function(vm: &mut Vm, this: &Object) -> Result<Object> {
    let (Routine { func, closure, .. }, _) = parameter(vm, this)?;
    let seen_from = func.scope.map(|scope| vm.class(scope).clone());
    Subject::Function(Routine { func, closure, seen_from }).reflect(vm)
}

#[builtin("ReflectionParameter::getPosition")]
fn get_position(vm: &mut Vm, this: &Object) -> Result<usize> {
    Ok(parameter(vm, this)?.1)
}

#[builtin("ReflectionParameter::isOptional")]
fn is_optional(vm: &mut Vm, this: &Object) -> Result<bool> {
    parameter(vm, this).map(|(routine, position)| position >= routine.func.required as usize)
}

#[builtin("ReflectionParameter::isPassedByReference")]
fn is_passed_by_reference(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |param| param.by_ref)
}

#[builtin("ReflectionParameter::canBePassedByValue")]
fn can_be_passed_by_value(vm: &mut Vm, this: &Object) -> Result<bool> {
    parameter(vm, this).map(|(routine, position)| match routine.func.body {
        Body::Builtin(builtin) => builtin.params.get(position).is_none_or(|param| param.passing != Passing::ByRef),
        Body::Bytecode | Body::Trampoline(_) => !routine.func.decl.params[position].by_ref,
    })
}

#[builtin("ReflectionParameter::isVariadic")]
fn is_variadic(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |param| param.is_variadic)
}

#[builtin("ReflectionParameter::isPromoted")]
fn is_promoted(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |param| param.is_promoted)
}

fn default_of(param: &Param) -> Option<Initializer> {
    let value = &param.default.as_ref()?.value;
    (!matches!(value, Initializer::Computed(_, text) if **text == *b"<default>")).then(|| value.clone())
}

#[builtin("ReflectionParameter::isDefaultValueAvailable")]
fn is_default_value_available(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |param| default_of(param).is_some())
}

fn require_default(vm: &mut Vm, this: &Object) -> Result<Initializer> {
    match declared(vm, this, default_of)? {
        // A native function has only the source of its default.
        Some(Initializer::Computed(code, text)) if code.code.is_empty() => {
            let loaded =
                vm.compile(format!("function f($x = {text}) {{}}").as_bytes(), b"[prelude]", SourceKind::Prelude)?;
            Ok(loaded.unit.functions.first().and_then(|function| default_of(function.params.first()?)))
        }
        other => Ok(other),
    }?
    .ok_or_else(|| refuse(vm, "Internal error: Failed to retrieve the default value"))
}

#[builtin("ReflectionParameter::getDefaultValue", returns = "mixed")]
fn get_default_value(vm: &mut Vm, this: &Object) -> Result<Value> {
    let (default, scope) = (require_default(vm, this)?, parameter(vm, this)?.0.func.scope);
    vm.evaluate(&default, scope)
}

#[builtin("ReflectionParameter::getDefaultValueConstantName")]
fn get_default_value_constant_name(vm: &mut Vm, this: &Object) -> Result<Nullable<Str>> {
    Ok(Nullable(require_default(vm, this)?.constant_name().as_ref().map(Str::from)))
}
