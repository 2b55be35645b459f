//! The methods of `Fiber`.

use howdah_runtime::vm::{Fiber, FiberState};

use crate::common::*;

fn state(fiber: &Object) -> FiberState {
    fiber.native::<Fiber>().map_or(FiberState::Fresh, |fiber| fiber.state())
}

#[builtin("Fiber::__construct")]
fn construct(vm: &mut Vm, this: &Object, callback: Callable) -> Result<Value> {
    if this.native::<Fiber>().is_some() {
        return Err(vm.throw("FiberError", "Cannot call constructor twice"));
    }
    Fiber::construct(this, callback);
    Ok(Value::NULL)
}

#[builtin("Fiber::start")]
fn start(vm: &mut Vm, this: &Object, #[forwarded] args: &[Value]) -> Step {
    Fiber::start(this, args.to_vec(), vm.named_args().cloned())
}

#[builtin("Fiber::resume")]
fn resume(this: &Object, #[default(null)] value: &Value) -> Step {
    Fiber::resume(this, value.clone())
}

#[builtin("Fiber::getReturn")]
fn get_return(vm: &mut Vm, this: &Object) -> Result<Value> {
    let reason = match state(this) {
        FiberState::Returned => return Ok(this.native::<Fiber>().map(|fiber| fiber.result()).into()),
        FiberState::Fresh => "has not been started",
        FiberState::Threw if this.native::<Fiber>().is_some_and(|it| it.has_bailed_out.get()) => {
            "exited with a fatal error"
        }
        FiberState::Threw => "threw an exception",
        FiberState::Running | FiberState::Suspended => "has not returned",
    };
    Err(vm.throw("FiberError", format!("Cannot get fiber return value: The fiber {reason}")))
}

#[builtin("Fiber::throw")]
fn throw(this: &Object, #[typed("Throwable")] exception: &Object) -> Step {
    Fiber::throw(this, exception.clone())
}

#[builtin("Fiber::isStarted")]
fn is_started(this: &Object) -> bool {
    state(this) != FiberState::Fresh
}

#[builtin("Fiber::isSuspended")]
fn is_suspended(this: &Object) -> bool {
    state(this) == FiberState::Suspended
}

#[builtin("Fiber::isRunning")]
fn is_running(this: &Object) -> bool {
    state(this) == FiberState::Running
}

#[builtin("Fiber::isTerminated")]
fn is_terminated(this: &Object) -> bool {
    matches!(state(this), FiberState::Returned | FiberState::Threw)
}

#[builtin("Fiber::suspend")]
fn suspend(#[default(null)] value: &Value) -> Step {
    Fiber::suspend(value.clone())
}

#[builtin("Fiber::getCurrent")]
fn get_current(vm: &mut Vm) -> Value {
    Fiber::current(vm).into()
}
