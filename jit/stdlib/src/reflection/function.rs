//! `ReflectionFunctionAbstract` and `ReflectionFunction`.

use howdah_runtime::class::{closure, find_attribute};
use howdah_runtime::{ClassId, Func};

use super::{Routine, Subject, reflect_all, reflect_class, refuse, state};
use crate::common::*;

pub(super) fn routine(vm: &mut Vm, this: &Object) -> Result<Routine> {
    state(vm, this, |subject| if let Subject::Function(routine) = subject { Some(routine.clone()) } else { None })
}

impl Routine {
    /// A closure, or the function that a string names.
    pub(super) fn find(vm: &mut Vm, function: &Value) -> Result<Self> {
        if let Some(func) = function.as_object().and_then(|closure| vm.func_of_closure(closure)) {
            return Ok(Self { func: func.clone(), closure: function.clone(), seen_from: None });
        }
        let name = vm.to_str(function)?;
        let func = vm.find_function(&name)?.ok_or_else(|| refuse(vm, format!("Function {name}() does not exist")))?;
        Ok(Self { func, closure: Value::NULL, seen_from: None })
    }

    /// A function that is running or was declared, as a method if it is one.
    pub(super) fn of(vm: &Vm, func: &Rc<Func>, closure: Value) -> Self {
        let seen_from = func.scope.filter(|_| !func.is_closure()).map(|scope| vm.class(scope).clone());
        Self { func: func.clone(), closure, seen_from }
    }

    fn context(&self) -> Value {
        self.closure.as_object().map(|it| it.slot_value(closure::CONTEXT)).unwrap_or_default()
    }

    /// A closure's function can run only as part of its closure.
    pub(super) fn callable(&self, vm: &mut Vm) -> Result<Callable> {
        match self.closure.as_object().and_then(|closure| vm.closure_callable(closure)) {
            Some(callable) => Ok(callable),
            None if self.func.is_closure() => Err(refuse(vm, "The closure no longer exists")),
            None => Ok(Callable::function(self.func.clone())),
        }
    }
}

/// The running built-in's variadic arguments, named ones included.
pub(super) fn variadic_array(vm: &Vm, args: &[Value]) -> Array {
    let mut all: Array = args.iter().cloned().collect();
    vm.named_args().into_iter().flatten().for_each(|(name, value)| all.insert(name, value.clone()));
    all
}

#[builtin("ReflectionFunction::__construct")]
fn construct(vm: &mut Vm, this: &Object, #[typed("Closure|string")] function: &Value) -> Result<Value> {
    Ok(Subject::Function(Routine::find(vm, function)?).attach(vm, this))
}

#[builtin("ReflectionFunction::invoke", returns = "mixed")]
fn invoke(vm: &mut Vm, this: &Object, #[forwarded] args: &[Value]) -> Result<Step> {
    invoke_args(vm, this, &variadic_array(vm, args))
}

#[builtin("ReflectionFunction::invokeArgs", returns = "mixed")]
fn invoke_args(vm: &mut Vm, this: &Object, #[default([])] args: &Array) -> Result<Step> {
    let callee = routine(vm, this)?.callable(vm)?;
    Step::call_with_array(vm, callee, args)
}

#[builtin("ReflectionFunction::getClosure", returns = "Closure")]
fn get_closure(vm: &mut Vm, this: &Object) -> Result<Object> {
    let routine = routine(vm, this)?;
    routine.closure.clone().into_object().or_else(|_| routine.callable(vm).and_then(|callable| vm.closure_of(callable)))
}

#[builtin("ReflectionFunction::isAnonymous")]
fn is_anonymous(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(routine(vm, this)?.func.is_closure())
}

#[builtin("ReflectionFunctionAbstract::isClosure")]
fn is_closure(vm: &mut Vm, this: &Object) -> Result<bool> {
    routine(vm, this).map(|routine| routine.seen_from.is_none() && !routine.closure.is_null())
}

pub(super) fn has_deprecation(func: &Func) -> bool {
    find_attribute(&func.decl.origin.attributes, "Deprecated").is_some()
}

#[builtin("ReflectionFunctionAbstract::isDeprecated")]
fn is_deprecated(vm: &mut Vm, this: &Object) -> Result<bool> {
    routine(vm, this).map(|routine| has_deprecation(&routine.func))
}

#[builtin("ReflectionFunctionAbstract::isGenerator")]
fn is_generator(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(routine(vm, this)?.func.decl.is_generator)
}

#[builtin("ReflectionFunctionAbstract::isVariadic")]
fn is_variadic(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(routine(vm, this)?.func.decl.is_variadic())
}

#[builtin("ReflectionFunctionAbstract::isStatic")]
fn is_static(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(routine(vm, this)?.func.modifiers.is_static)
}

#[builtin("ReflectionFunctionAbstract::returnsReference")]
fn returns_reference(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(routine(vm, this)?.func.decl.returns_ref)
}

#[builtin("ReflectionFunctionAbstract::getNumberOfParameters")]
fn get_number_of_parameters(vm: &mut Vm, this: &Object) -> Result<usize> {
    Ok(routine(vm, this)?.func.decl.params.len())
}

#[builtin("ReflectionFunctionAbstract::getNumberOfRequiredParameters")]
fn get_number_of_required_parameters(vm: &mut Vm, this: &Object) -> Result<u32> {
    Ok(routine(vm, this)?.func.required)
}

#[builtin("ReflectionFunctionAbstract::getParameters")]
fn get_parameters(vm: &mut Vm, this: &Object) -> Result<Array> {
    let routine = routine(vm, this)?;
    reflect_all(vm, (0..routine.func.decl.params.len()).map(|position| Subject::Parameter(routine.clone(), position)))
}

#[builtin("ReflectionFunctionAbstract::getClosureThis")]
fn get_closure_this(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    Ok(Nullable(routine(vm, this)?.context().into_object().ok()))
}

fn reflect_id(vm: &mut Vm, class: Option<ClassId>) -> Result<Nullable<Object>> {
    class.map(|id| reflect_class(vm, &vm.class(id).clone())).transpose().map(Nullable)
}

#[builtin("ReflectionFunctionAbstract::getClosureScopeClass", returns = "?ReflectionClass")]
fn get_closure_scope_class(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let routine = routine(vm, this)?;
    reflect_id(vm, routine.func.scope.filter(|_| !routine.closure.is_null()))
}

#[builtin("ReflectionFunctionAbstract::getClosureCalledClass", returns = "?ReflectionClass")]
fn get_closure_called_class(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let context = routine(vm, this)?.context();
    reflect_id(vm, context.as_class().or(context.as_object().map(Object::class_id)))
}

#[builtin("ReflectionFunctionAbstract::getClosureUsedVariables")]
fn get_closure_used_variables(vm: &mut Vm, this: &Object) -> Result<Array> {
    let routine = routine(vm, this)?;
    Ok(routine.closure.as_object().map(|it| closure::captured_variables(&routine.func, it)).unwrap_or_default())
}

#[builtin("ReflectionFunctionAbstract::getStaticVariables")]
fn get_static_variables(vm: &mut Vm, this: &Object) -> Result<Array> {
    routine(vm, this).map(|routine| closure::lasting_variables(&routine.func, routine.closure.as_object()))
}
