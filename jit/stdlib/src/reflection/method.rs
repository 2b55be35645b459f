//! `ReflectionMethod`.

use howdah_runtime::class::lowercase;
use howdah_runtime::{Class, Func, FuncId};

use super::function::routine;
use super::{Routine, Subject, class_argument, refuse};
use crate::common::*;

/// `Closure::__invoke`, if the class is that.
pub(super) fn invoker(vm: &mut Vm, class: &Class, closure: Option<&Object>) -> Option<Rc<Func>> {
    if !class.is_closure() {
        return None;
    }
    let func = closure.and_then(|closure| vm.func_of_closure(closure)).unwrap_or(vm.func(FuncId::NOTHING)).clone();
    Some(vm.invoker_of(&func, class.id))
}

/// A class's method. Given a closure, `__invoke` has that closure's signature.
pub(super) fn find(vm: &mut Vm, class: Rc<Class>, object: Option<&Object>, name: &Str) -> Result<Routine> {
    let invoker = if name.eq_ignore_ascii_case(b"__invoke") { invoker(vm, &class, object) } else { None };
    let func = invoker.or_else(|| class.method(&lowercase(name)).cloned());
    let func = func.ok_or_else(|| refuse(vm, format!("Method {class}::{name}() does not exist")))?;
    Ok(Routine { func, closure: Value::NULL, seen_from: Some(class) })
}

fn find_qualified(vm: &mut Vm, name: &Str) -> Result<Routine> {
    let at = memchr::memmem::find(name, b"::");
    let at = at.ok_or_else(|| vm.argument_error("ReflectionException", 1, "must be a valid method name"))?;
    let class = class_argument(vm, &name.slice(0..at).into())?;
    find(vm, class, None, &name.slice(at + 2..name.len()))
}

#[builtin("ReflectionMethod::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[named("objectOrMethod")]
    #[typed("object|string")]
    target: &Value,
    method: Option<&Str>,
) -> Result<Value> {
    let found = match (method, target.as_str()) {
        (Some(method), _) => {
            class_argument(vm, target).and_then(|class| find(vm, class, target.as_object(), method))?
        }
        (None, None) => return Err(vm.invalid(2, "cannot be null when argument #1 ($objectOrMethod) is an object")),
        (None, Some(name)) => {
            vm.deprecated(
                "Calling ReflectionMethod::__construct() with 1 argument is deprecated, \
                 use ReflectionMethod::createFromMethodName() instead",
            )?;
            find_qualified(vm, name)?
        }
    };
    Ok(Subject::Function(found).attach(vm, this))
}

#[builtin("ReflectionMethod::createFromMethodName", returns = "static")]
fn create_from_method_name(vm: &mut Vm, called: &Value, method: &Str) -> Result<Object> {
    let subject = Subject::Function(find_qualified(vm, method)?);
    let Some(class) = called.as_class() else { return subject.reflect(vm) };
    let reflector = vm.instantiate(&vm.class(class).clone())?;
    subject.attach(vm, &reflector);
    Ok(reflector)
}

/// The method, ready to call. It is `None` if that takes an object and there is none.
fn bound(vm: &mut Vm, routine: Routine, object: Option<&Object>) -> Result<Option<Callable>> {
    if routine.func.is_closure() {
        return routine.callable(vm).map(Some);
    }
    let Routine { func, seen_from, .. } = routine;
    match object {
        _ if func.modifiers.is_static => Ok(Some(Callable { func, context: seen_from.map(|class| class.id).into() })),
        Some(object) if func.scope.is_some_and(|owner| !vm.class_of(object).is_a(owner)) => {
            Err(refuse(vm, "Given object is not an instance of the class this method was declared in"))
        }
        Some(object) if *func.name == *b"__invoke" && vm.class_of(object).is_closure() => {
            Ok(vm.closure_callable(object))
        }
        _ => Ok(object.map(|object| Callable::method(&func, object))),
    }
}

#[builtin("ReflectionMethod::invoke", returns = "mixed")]
fn invoke(
    vm: &mut Vm,
    this: &Object,
    #[unchecked("?object")]
    #[optional("null")]
    object: Option<&Value>,
    #[forwarded] args: &[Value],
) -> Result<Step> {
    let object = object.ok_or_else(|| {
        vm.throw("ArgumentCountError", "ReflectionMethod::invoke() expects at least 1 argument, 0 given")
    })?;
    let callee = to_invoke(vm, this, object)?;
    Ok(Step::call_named(callee, args.iter().cloned(), vm.named_args().cloned().unwrap_or_default()))
}

#[builtin("ReflectionMethod::invokeArgs", returns = "mixed")]
fn invoke_args(
    vm: &mut Vm,
    this: &Object,
    #[unchecked("?object")]
    #[default(null)]
    object: &Value,
    #[default([])] args: &Array,
) -> Result<Step> {
    let callee = to_invoke(vm, this, object)?;
    Step::call_with_array(vm, callee, args)
}

/// As in PHP, an abstract method is refused before the arguments are looked at.
fn to_invoke(vm: &mut Vm, this: &Object, object: &Value) -> Result<Callable> {
    let routine = routine(vm, this)?;
    let func = routine.func.clone();
    if func.modifiers.is_abstract {
        return Err(refuse(vm, format!("Trying to invoke abstract method {}()", vm.func_name(&func))));
    }
    if !object.is_null() && object.as_object().is_none() {
        return Err(vm.wrong_type(1, "?object", object));
    }
    bound(vm, routine, object.as_object())?.ok_or_else(|| {
        refuse(vm, format!("Trying to invoke non static method {}() without an object", vm.func_name(&func)))
    })
}

#[builtin("ReflectionMethod::getClosure", returns = "Closure")]
fn get_closure(vm: &mut Vm, this: &Object, object: Option<&Object>) -> Result<Object> {
    let routine = routine(vm, this)?;
    let callee = bound(vm, routine, object)?.ok_or_else(|| vm.invalid(1, "cannot be null for non-static methods"))?;
    vm.closure_of(callee)
}

#[builtin("ReflectionMethod::hasPrototype")]
fn has_prototype(vm: &mut Vm, this: &Object) -> Result<bool> {
    routine(vm, this).map(|routine| vm.prototype(&routine.func).is_some())
}

#[builtin("ReflectionMethod::getPrototype", returns = "ReflectionMethod")]
fn get_prototype(vm: &mut Vm, this: &Object) -> Result<Object> {
    let Routine { func, seen_from, .. } = routine(vm, this)?;
    match vm.prototype(&func) {
        Some(first) => Subject::Function(Routine::of(vm, &first, Value::NULL)).reflect(vm),
        None => {
            let class = seen_from.map(|class| class.to_string()).unwrap_or_default();
            Err(refuse(vm, format!("Method {class}::{} does not have a prototype", func.name)))
        }
    }
}
