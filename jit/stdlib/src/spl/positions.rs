//! Lets the containers walk an array by position, which stays meaningful while elements come and go.

use howdah_runtime::class::Behavior;

use crate::common::*;

fn entry_from(array: &Array, position: i64) -> Option<(Key<'_>, &Value)> {
    array.entry_at(array.position_from(position.try_into().ok()?)?)
}

/// The key of the first element at or after a position, or null.
#[builtin("Howdah\\key_from")]
fn key_from(array: &Array, position: i64) -> Value {
    entry_from(array, position).map(|(key, _)| key).into()
}

#[builtin("Howdah\\value_from")]
fn value_from(array: &Array, position: i64) -> Value {
    entry_from(array, position).map(|(_, value)| value.read()).into()
}

/// The position just past the first element at or after one.
#[builtin("Howdah\\position_after")]
fn position_after(array: &Array, position: i64) -> i64 {
    u32::try_from(position).ok().and_then(|from| array.position_from(from)).map_or(position, |at| i64::from(at) + 1)
}

/// An object's public properties, whoever asks.
#[builtin("Howdah\\public_properties")]
fn public_properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    vm.visible_props(object, None)
}

/// What a built-in class shows of itself is up to its `__properties` method.
#[behavior("ArrayObject", "ArrayIterator", "SplFixedArray")]
pub const LISTS_ITSELF: Behavior = Behavior { properties: Some(properties), compare: Some(compare), ..Behavior::PLAIN };

fn properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    Ok(vm.call_method(object, "__properties", [])?.into_array().unwrap_or_default())
}

fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<i32> {
    if left.class_id() != right.class_id() {
        return Ok(1);
    }
    let left = list![properties(vm, left)?, vm.mangled_props(left)];
    let right = list![properties(vm, right)?, vm.mangled_props(right)];
    vm.compare(&left.into(), &right.into())
}
