//! Array functions. Those that mostly run a callback are written in PHP, beside these modules.

pub(crate) mod construct;
pub(crate) mod cursor;
pub(crate) mod hybrid_sort;
pub(crate) mod merge;
pub(crate) mod query;
pub(crate) mod range;
pub(crate) mod sets;
pub(crate) mod slice;
pub(crate) mod sort;
pub(crate) mod variables;
pub(crate) mod walking;

pub use howdah_runtime::ops::Ancestors;

use crate::common::*;

/// The most elements that PHP lets an array have.
pub const MAX_SIZE: u64 = 1 << 30;

/// Appends, or throws if the largest integer key is taken.
#[inline]
pub fn append(vm: &mut Vm, array: &mut Array, value: Value) -> Result<()> {
    array.try_push(value).map(drop).ok_or_else(|| next_is_occupied(vm))
}

fn next_is_occupied(vm: &mut Vm) -> Thrown {
    vm.error("Cannot add element to the array as the next element is already occupied")
}

/// Copies entries under their own keys.
#[inline]
fn copy_entries<'a>(entries: impl Iterator<Item = (Key<'a>, &'a Value)>) -> Array {
    entries.map(|(key, value)| (key, value.copy_element())).collect()
}

/// An empty array with the layout of another.
#[inline]
fn shaped_like(model: &Array, capacity: usize) -> Array {
    if model.is_packed() { Array::with_capacity(capacity) } else { Array::hash_with_capacity(capacity) }
}

/// The arguments of a variadic parameter that is declared as `array`.
fn arrays_in(values: &[Value]) -> impl Iterator<Item = &Array> + Clone {
    values.iter().filter_map(Value::as_array)
}

/// The key that a value would be in `$array[$value]`.
pub fn key_of(vm: &mut Vm, value: &Value) -> Result<KeyBuf> {
    vm.to_key(value)?
        .ok_or_else(|| vm.type_error(format!("Cannot access offset of type {} on array", vm.debug_type(value))))
}
