//! Lets the containers walk an array by position, which stays meaningful while elements come and go.

use crate::common::*;

fn entry_from(array: &Array, position: i64) -> Option<(Key<'_>, &Value)> {
    array.entry_at(array.position_from(position.try_into().ok()?)?)
}

/// The key of the first element at or after a position, or null.
#[builtin("Howdah\\key_from")]
#[intrinsic(KeyFrom)]
fn key_from(array: &Array, position: i64) -> Value {
    entry_from(array, position).map(|(key, _)| key).into()
}

#[builtin("Howdah\\value_from")]
#[intrinsic(ValueFrom)]
fn value_from(array: &Array, position: i64) -> Value {
    entry_from(array, position).map(|(_, value)| value.read()).into()
}

/// The position just past the first element at or after one.
#[builtin("Howdah\\position_after")]
fn position_after(array: &Array, position: i64) -> i64 {
    array.keep_positions();
    u32::try_from(position).ok().and_then(|from| array.position_from(from)).map_or(position, |at| i64::from(at) + 1)
}

/// A list cut short, or filled up with nulls.
#[builtin("Howdah\\resized_list")]
fn resized_list(vm: &mut Vm, list: &Array, size: i64) -> Result<Array> {
    if size.checked_mul(size_of::<Value>() as i64).is_none() {
        return Err(vm.fatal(format!("Possible integer overflow in memory allocation ({size} * 16 + 0)")));
    }
    let mut values = list.values();
    paced::list(vm, (0..span::to_size(size)).map(|_| values.next().unwrap_or(Value::NULL)))
}
