//! The reflectors of things that exist only at run time: generators, fibers and references.

use howdah_runtime::Generator;
use howdah_runtime::vm::{Fiber, TraceOptions};

use super::{Routine, Subject, new_object, refuse, state};
use crate::common::*;
use crate::engine::errors::{DEBUG_BACKTRACE_IGNORE_ARGS, DEBUG_BACKTRACE_PROVIDE_OBJECT};

/// The generator, fiber or reference that a reflector keeps alive.
struct Held(Value);

impl Native for Held {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.0);
    }
}

#[builtin("ReflectionGenerator::__construct")]
fn construct(this: &Object, #[typed("Generator")] generator: &Object) -> Value {
    this.set_native(Rc::new(Held(generator.into())));
    Value::NULL
}

fn generator(vm: &mut Vm, this: &Object) -> Result<Generator> {
    let object = held_object(vm, this)?;
    Generator::of(vm, &object).ok_or_else(|| vm.error("The object is not a generator"))
}

fn open_generator(vm: &mut Vm, this: &Object) -> Result<Generator> {
    let open = Some(generator(vm, this)?).filter(|generator| !generator.is_finished());
    open.ok_or_else(|| refuse(vm, "Cannot fetch information from a closed Generator"))
}

#[builtin("ReflectionGenerator::isClosed")]
fn is_closed(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(generator(vm, this)?.is_finished())
}

fn trace_options(flags: i64) -> TraceOptions {
    let (objects, args) = (flags & DEBUG_BACKTRACE_PROVIDE_OBJECT != 0, flags & DEBUG_BACKTRACE_IGNORE_ARGS == 0);
    TraceOptions { objects, args, ..TraceOptions::default() }
}

#[builtin("ReflectionGenerator::getTrace")]
fn get_generator_trace(
    vm: &mut Vm,
    this: &Object,
    #[default(DEBUG_BACKTRACE_PROVIDE_OBJECT)] options: i64,
) -> Result<Array> {
    let generator = open_generator(vm, this)?;
    Ok(vm.describe_calls(generator.activations(vm).into_iter(), trace_options(options), Array::new()))
}

#[builtin("ReflectionGenerator::getExecutingLine", returns = "int")]
fn get_executing_line(vm: &mut Vm, this: &Object) -> Result<Value> {
    let generator = open_generator(vm, this)?;
    Ok(generator.func(vm).decl.lines.get(generator.pc() as usize).copied().into())
}

#[builtin("ReflectionGenerator::getExecutingFile")]
fn get_executing_file(vm: &mut Vm, this: &Object) -> Result<Str> {
    Ok((&open_generator(vm, this)?.func(vm).decl.origin.file).into())
}

#[builtin("ReflectionGenerator::getExecutingGenerator", returns = "Generator")]
fn get_executing_generator(vm: &mut Vm, this: &Object) -> Result<Object> {
    Ok(open_generator(vm, this)?.leaf().into_object())
}

#[builtin("ReflectionGenerator::getFunction", returns = "ReflectionFunctionAbstract")]
fn get_function(vm: &mut Vm, this: &Object) -> Result<Object> {
    let generator = generator(vm, this)?;
    let func = generator.func(vm);
    let closure = if func.is_closure() { generator.context() } else { Value::NULL };
    Subject::Function(Routine::of(vm, &func, closure)).reflect(vm)
}

#[builtin("ReflectionGenerator::getThis")]
fn get_this(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let generator = open_generator(vm, this)?;
    let context = generator.context().into_object().ok();
    let of_closure = |closure: Object| closure.slot_value(howdah_runtime::class::closure::CONTEXT).into_object().ok();
    Ok(Nullable(if generator.func(vm).is_closure() { context.and_then(of_closure) } else { context }))
}

#[builtin("ReflectionReference::fromArrayElement", returns = "?ReflectionReference")]
fn from_array_element(vm: &mut Vm, array: &Array, #[typed("int|string")] key: &Value) -> Result<Nullable<Object>> {
    let key = key.as_str().map_or(Key::Int(key.as_int().unwrap_or(0)), Key::Str);
    let element = array.get(key).ok_or_else(|| refuse(vm, "Array key not found"))?;
    let holds_the_array = |reference: &Ref| reference.get().as_array().is_some_and(|held| held.addr() == array.addr());
    if !element.as_reference().is_some_and(|reference| reference.count() > 1 || holds_the_array(reference)) {
        return Ok(Nullable(None));
    }
    let reflector = new_object(vm, "ReflectionReference")?;
    reflector.set_native(Rc::new(Held(element.clone())));
    Ok(Nullable(Some(reflector)))
}

/// As long as the SHA-1 that PHP gives.
#[builtin("ReflectionReference::getId")]
fn get_id(vm: &mut Vm, this: &Object) -> Result<String> {
    state(vm, this, |Held(reference)| Some(format!("{:020x}", reference.payload())))
}

#[builtin("ReflectionFiber::__construct")]
fn construct_for_fiber(this: &Object, #[typed("Fiber")] fiber: &Object) -> Value {
    construct(this, fiber)
}

#[builtin("ReflectionFiber::getFiber", returns = "Fiber")]
fn held_object(vm: &mut Vm, this: &Object) -> Result<Object> {
    state(vm, this, |Held(value)| value.as_object().cloned())
}

#[builtin("ReflectionFiber::getCallable", returns = "callable")]
fn get_callable(vm: &mut Vm, this: &Object) -> Result<Object> {
    match held_object(vm, this)?.native::<Fiber>().and_then(|fiber| fiber.callee()) {
        Some(callee) => vm.closure_of(callee),
        None => Err(vm.error("Cannot fetch the callable from a fiber that has terminated")),
    }
}

#[builtin("ReflectionFiber::getTrace")]
fn get_trace(vm: &mut Vm, this: &Object, #[default(DEBUG_BACKTRACE_PROVIDE_OBJECT)] options: i64) -> Result<Array> {
    let options = trace_options(options);
    let trace = held_object(vm, this)?.native::<Fiber>().and_then(|fiber| fiber.backtrace(vm, options));
    trace.ok_or_else(|| vm.error("Cannot fetch information from a fiber that has not been started or is terminated"))
}
