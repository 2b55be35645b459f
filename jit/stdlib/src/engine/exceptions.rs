//! The native parts of `Exception` and `Error`.

use howdah_runtime::class::Behavior;
use howdah_runtime::object::Access;

use crate::common::*;

#[behavior("Exception", "Error")]
pub const THROWABLE: Behavior = Behavior { create: Some(Vm::record_origin), ..Behavior::PLAIN };

/// What isn't given keeps the default that a subclass may have declared.
#[builtin("Exception::__construct", "Error::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[optional("\"\"")] message: Option<&Str>,
    #[default(0)] code: i64,
    #[typed("?Throwable")] previous: Option<&Object>,
) -> Result<Value> {
    let fields = [
        ("message", message.into()),
        ("code", (code != 0).then_some(code).into()),
        ("previous", Value::from(previous)),
    ];
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        // Only a hook that a subclass has added needs the long way.
        if vm.class_of(this).props.get(name.as_bytes()).is_none_or(|prop| !prop.has_hooks()) {
            vm.set_exception_field(this, name, value);
            continue;
        }
        let owner = vm.class_of(this).lineage().last().map(|root| root.id);
        let step = vm.set_prop(this, &name.into(), value, &Access::from_scope(owner))?;
        vm.finish(step)?;
    }
    Ok(Value::NULL)
}

#[builtin("Howdah\\format_trace")]
fn format_trace(vm: &mut Vm, trace: &Array) -> Vec<u8> {
    vm.format_trace(trace, true)
}

fn describe(vm: &mut Vm, exception: &Object) -> Result<Vec<u8>> {
    let [message, file, line] = ["message", "file", "line"].map(|name| vm.to_str(&vm.exception_field(exception, name)));
    let (message, file, line) = (message?, file?, line?);
    let trace = vm.format_trace(&vm.exception_field(exception, "trace").into_array().unwrap_or_default(), true);
    let class = vm.class_of(exception).to_string();
    let names_call_site =
        matches!(&*class, "TypeError" | "ArgumentCountError") && lossy(&message).contains(", called in ");
    let colon: &[u8] = if message.is_empty() { b"" } else { b": " };
    let place: &[u8] = if names_call_site { b" and defined in " } else { b" in " };
    Ok([class.as_bytes(), colon, &message, place, &file, b":", &line, b"\nStack trace:\n", &trace].concat())
}

#[builtin("Exception::__toString", "Error::__toString")]
fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
    let mut text = Vec::new();
    for exception in vm.exception_chain(this).iter().rev() {
        text.extend_from_slice(if text.is_empty() { b"" } else { b"\n\nNext " });
        text.extend(describe(vm, exception)?);
        vm.pace_output(&text)?;
    }
    let text = Str::from(text);
    vm.set_exception_field(this, "string", (&text).into());
    Ok(text)
}
