//! Calling functions, and asking about them and their arguments.

use howdah_bytecode::FunctionKind;
use howdah_runtime::class::lowercase;
use howdah_runtime::vm::Activation;

use super::forwarding_step;
use crate::common::*;
use crate::registry::{StandardLibrary, is_hidden};

/// Looks at the arguments of the function that has called the running built-in by its name.
fn of_caller<T>(vm: &mut Vm, from_top_level: &str, look: impl FnOnce(&Vm, &Activation<'_>) -> T) -> Result<T> {
    let problem = match vm.activations().nth(1).filter(|caller| caller.func.decl.kind != FunctionKind::Script) {
        Some(caller) if caller.func.decl.reads_arguments || caller.func.decl.needs_frame => {
            return Ok(look(vm, &caller));
        }
        Some(_) => format!("Cannot call {}() dynamically", vm.builtin_name()),
        None => format!("{}() {from_top_level}", vm.builtin_name()),
    };
    Err(vm.error(problem))
}

#[builtin]
#[intrinsic(ArgumentCount)]
fn func_num_args(vm: &mut Vm) -> Result<u32> {
    of_caller(vm, "must be called from a function context", |_, caller| caller.arg_count)
}

#[builtin]
fn func_get_args(vm: &mut Vm) -> Result<Array> {
    of_caller(vm, "cannot be called from the global scope", Vm::arguments)
}

#[builtin]
fn func_get_arg(vm: &mut Vm, position: i64) -> Result<Value> {
    vm.non_negative(1, position)?;
    func_get_args(vm)?.get(position).cloned().ok_or_else(|| {
        vm.argument_error(
            "Error",
            1,
            "must be less than the number of the arguments passed to the currently executed function",
        )
    })
}

#[builtin]
fn function_exists(vm: &mut Vm, function: &Str) -> Result<bool> {
    Ok(vm.function_spelled(function)?.is_some_and(|func| !func.is_hidden()))
}

#[builtin]
fn get_defined_functions(vm: &mut Vm, #[optional] exclude_disabled: Option<bool>) -> Result<Array> {
    if exclude_disabled.is_some() {
        vm.deprecate_here("The $exclude_disabled parameter has no effect since PHP 8.0")?;
    }
    let internal: Array = built_in_functions(vm, None).into_iter().map(Value::from).collect();
    let user: Array = vm.user_functions().map(|func| Value::from(&lowercase(&func.name)[..])).collect();
    Ok(record! { "internal" => internal, "user" => user })
}

/// The names of the built-ins that a program can call: all of them, or those of one extension.
pub fn built_in_functions(vm: &Vm, extension: Option<&[u8]>) -> Vec<&'static str> {
    let all = StandardLibrary::of(vm).all(|it| it.functions);
    let wanted = all.filter(|it| extension.is_none_or(|name| name.eq_ignore_ascii_case(it.extension.as_bytes())));
    wanted
        .map(|it| it.key)
        .filter(|key| !is_hidden(key.as_bytes()) && vm.has_library_function(key.as_bytes()))
        .collect()
}

#[builtin]
fn get_extension_funcs(vm: &mut Vm, extension: &[u8]) -> Option<Array> {
    let extension = if extension.eq_ignore_ascii_case(b"zend") { b"core" } else { extension };
    let names = built_in_functions(vm, Some(extension));
    (!names.is_empty()).then(|| names.into_iter().map(Value::from).collect())
}

/// A callback as messages name it.
pub fn callable_name(vm: &mut Vm, callback: &Value) -> Result<Str> {
    Ok(match callback.view() {
        View::Object(object) => match vm.func_of_closure(object) {
            Some(func) if func.is_closure() => (&func.name).into(),
            Some(func) => vm.func_name(func).into(),
            None => Str::concat(&[&vm.class_of(object).name, b"::__invoke"]),
        },
        View::Array(array) => match method_pair(array) {
            Some((Ok(object), method)) => Str::concat(&[&vm.class_of(&object).name, b"::", &method]),
            Some((Err(class), method)) => Str::concat(&[&class, b"::", &method]),
            None => "Array".into(),
        },
        _ => vm.to_str(callback)?,
    })
}

/// The object or class name, and the method name, of an array that has a callback's shape.
fn method_pair(array: &Array) -> Option<(std::result::Result<Object, Str>, Str)> {
    let target = match array.get(0).filter(|_| array.len() == 2)?.read().into_object() {
        Ok(object) => Ok(object),
        Err(other) => Err(other.into_str().ok()?),
    };
    Some((target, array.get(1)?.read().into_str().ok()?))
}

#[builtin]
fn is_callable(
    vm: &mut Vm,
    value: &Value,
    #[default(false)] syntax_only: bool,
    callable_name: Option<&Ref>,
) -> Result<bool> {
    let is_callable = match value.view() {
        View::Str(_) if syntax_only => true,
        View::Array(array) if syntax_only => method_pair(array).is_some(),
        _ => vm.resolve_callable(value)?.is_ok_and(|callable| !callable.func.is_hidden()),
    };
    if callable_name.is_some() {
        let name = self::callable_name(vm, value)?;
        vm.give_back(callable_name, name)?;
    }
    Ok(is_callable)
}

#[builtin]
#[intrinsic(Forward)]
fn call_user_func(vm: &mut Vm, callback: Callable, #[forwarded] args: &[Value]) -> Step {
    forwarding_step(vm, callback, args)
}

#[builtin]
#[intrinsic(ForwardArray)]
pub fn call_user_func_array(vm: &mut Vm, callback: Callable, args: &Array) -> Result<Step> {
    Step::call_with_array(vm, callback, args)
}

/// A static call that keeps the caller's called class, where that is a subclass of the callee's.
fn keeping_called_class(vm: &Vm, callback: Callable) -> Callable {
    match vm.called_class().zip(callback.context.as_class()) {
        Some((called, named)) if vm.class(called).is_a(named) => Callable { context: called.into(), ..callback },
        _ => callback,
    }
}

#[builtin]
fn forward_static_call(vm: &mut Vm, callback: Callable, #[forwarded] args: &[Value]) -> Result<Step> {
    vm.scope().ok_or_else(|| vm.error("Cannot call forward_static_call() when no class scope is active"))?;
    Ok(forwarding_step(vm, keeping_called_class(vm, callback), args))
}

#[builtin]
fn forward_static_call_array(vm: &mut Vm, callback: Callable, args: &Array) -> Result<Step> {
    call_user_func_array(vm, keeping_called_class(vm, callback), args)
}

#[builtin]
fn register_shutdown_function(vm: &mut Vm, callback: Callable, #[forwarded] args: &[Value]) -> Result<()> {
    vm.reserve_lasting(size_of_val(args)).map(|()| vm.callbacks.shutdown.push((callback, args.to_vec())))
}

#[builtin("exit", "die")]
fn exit(
    vm: &mut Vm,
    #[typed("string|int")]
    #[default(0)]
    status: &Value,
) -> Result<Value> {
    if let Some(message) = status.as_str() {
        vm.echo(message)?;
    }
    Err(vm.exit(status.as_int().unwrap_or(0) as i32))
}

/// Calls a function of another extension, which a build may leave out.
pub fn call_by_name(vm: &mut Vm, name: &str, args: impl IntoIterator<Item = Value>) -> Result<Value> {
    match vm.resolve_callable(&name.into())? {
        Ok(callee) => vm.call(&callee, args),
        Err(_) => Err(vm.throw("Error", format!("Call to undefined function {name}()"))),
    }
}
