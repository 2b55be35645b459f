//! What makes a Rust function callable from PHP: reading its arguments, and reporting on them.
//!
//! A call tests each argument's tag against a constant set. Only if one fails does it go to
//! [`coerce`], which works from the function's descriptor and so is compiled once for all.

mod blame;
mod outcome;
mod param;

pub use blame::{Blame, Naming};
use howdah_bytecode::{TypeDecl, TypeMask};
use howdah_runtime::builtin::{BuiltinType, FramelessCall};
use howdah_runtime::{Args, BuiltinParam, Object, Result, Step, Tag, Value, Vm};
pub use outcome::{Nullable, Outcome};
pub use param::{ArrayRef, Param, Path};

const fn bit(tag: Tag) -> u32 {
    1 << tag as u32
}

#[inline(always)]
pub fn has_tag(args: &[Value], position: usize, tags: u32) -> bool {
    tags == u32::MAX || args.get(position).is_none_or(|value| tags & bit(value.tag()) != 0)
}

#[inline(always)]
pub fn rest_have_tags(args: &[Value], from: usize, tags: u32) -> bool {
    tags == u32::MAX || args.iter().skip(from).all(|value| tags & bit(value.tag()) != 0)
}

/// An optional argument, unless the call left it out.
#[inline(always)]
pub fn given(args: &[Value], position: usize) -> Option<&Value> {
    args.get(position).filter(|value| !value.is_uninit())
}

#[inline(always)]
pub fn this(args: &Args) -> &Object {
    args.context().as_object().expect("the VM calls an instance method with an object")
}

/// What a [`FramelessCall`] gives, for a built-in that ends by itself.
#[inline(always)]
pub fn result_of_leaf(outcome: Result<Step>) -> Value {
    match outcome {
        Ok(Step::Done(value)) => value.into_read(),
        _ => Value::UNINIT,
    }
}

/// With a frame a leaf never declines, so it gives no value only if it has thrown.
#[inline(always)]
pub fn call_leaf_in_frame(vm: &mut Vm, args: &Args, call: FramelessCall) -> Result<Step> {
    let value = call(vm.leaf(), args.as_slice());
    if value.is_uninit() { Err(vm.still_unwinding()) } else { Ok(Step::Done(value)) }
}

/// Converts each argument to its parameter's type, or throws.
#[inline(never)]
pub fn coerce(vm: &mut Vm, args: &mut Args, params: &[BuiltinParam]) -> Result<()> {
    for position in 0..args.as_slice().len() {
        let param = &params[position.min(params.len() - 1)];
        if !has_tag(args.as_slice(), position, param.exact_tags()) {
            let coerced = coerce_one(vm, args.as_slice()[position].read(), position + 1, param)?;
            args.set(position, coerced);
        }
    }
    Ok(())
}

fn coerce_one(vm: &mut Vm, value: Value, number: usize, param: &BuiltinParam) -> Result<Value> {
    let BuiltinType { mask, class } = param.accepts;
    let is_iterable = mask.contains(TypeMask::ITERABLE);
    let is_instance = |class: &'static str| value.as_object().is_some_and(|object| vm.is_instance(object, class));
    if param.takes_as_it_is(value.tag())
        || class.is_some_and(is_instance)
        || is_iterable && (value.tag() == Tag::Array || is_instance("Traversable"))
    {
        return Ok(value);
    }
    let expected = || TypeDecl { mask, classes: class.iter().map(|&class| vec![class.into()]).collect() }.to_string();
    let is_strict = vm.caller_is_strict();
    if !value.is_null() {
        if let Some(coerced) = vm.coerce_scalar(mask, &value, is_strict)? {
            return Ok(coerced);
        }
    } else if !is_strict && let Some(zero) = null_as(mask) {
        let name = if param.is_variadic { String::new() } else { format!(" (${})", param.name) };
        vm.deprecate_here(format!("Passing null to parameter #{number}{name} of type {} is deprecated", expected()))?;
        return Ok(zero);
    }
    Err(vm.wrong_type(number, &expected().replace("iterable", "Traversable|array"), &value))
}

/// What null stands for where a built-in wants a scalar.
fn null_as(mask: TypeMask) -> Option<Value> {
    let zeros = [
        (TypeMask::INT, 0.into()),
        (TypeMask::FLOAT, 0.0.into()),
        (TypeMask::STRING, "".into()),
        (TypeMask::BOOL, Value::FALSE),
    ];
    zeros.into_iter().find(|(kind, _)| mask.contains(*kind)).map(|(_, zero)| zero)
}
