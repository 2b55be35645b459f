//! Tick functions, which `declare(ticks=N)` has run after every N statements.

use std::cell::Cell;

use crate::common::*;
use crate::signature::Param;

struct TickFunction {
    given: Value,
    callee: Callable,
    args: Vec<Value>,
    is_running: Cell<bool>,
}

#[derive(Default)]
struct Ticks {
    functions: Vec<Rc<TickFunction>>,
    statements: i64,
}

/// The front end puts a call to this after each statement.
#[builtin("Howdah\\tick")]
fn tick(vm: &mut Vm, period: i64) -> Result<()> {
    let ticks = vm.extension::<Ticks>();
    ticks.statements += 1;
    if ticks.statements < period {
        return Ok(());
    }
    ticks.statements = 0;
    for function in ticks.functions.clone() {
        if !function.is_running.replace(true) {
            let result = vm.call(&function.callee, function.args.iter().cloned());
            function.is_running.set(false);
            result?;
        }
    }
    Ok(())
}

#[builtin]
fn register_tick_function(vm: &mut Vm, #[typed("callable")] callback: &Value, args: &[Value]) -> Result<bool> {
    let callee = Callable::read(vm, callback, 0)?;
    let function = TickFunction { given: callback.clone(), callee, args: args.to_vec(), is_running: Cell::new(false) };
    vm.extension::<Ticks>().functions.push(Rc::new(function));
    Ok(true)
}

#[builtin]
fn unregister_tick_function(vm: &mut Vm, #[typed("callable")] callback: &Value) -> Result<()> {
    Callable::read(vm, callback, 0)?;
    for function in vm.extension::<Ticks>().functions.clone() {
        if vm.compare_op(howdah_bytecode::CompareOp::Equal, &function.given, callback)?.to_bool() {
            if function.is_running.get() {
                return Err(vm.error("Registered tick function cannot be unregistered while it is being executed"));
            }
            vm.extension::<Ticks>().functions.retain(|other| !Rc::ptr_eq(other, &function));
            break;
        }
    }
    Ok(())
}
