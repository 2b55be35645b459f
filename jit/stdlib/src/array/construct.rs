//! Arrays made from the keys and values of others.

use howdah_runtime::object::Access;

use super::{MAX_SIZE, append, key_of, shaped_like};
use crate::common::*;
use crate::string::case::strtoupper;

constants! { Int: CASE_LOWER = 0, CASE_UPPER = 1 }

#[builtin]
pub fn array_values(array: &Array) -> Array {
    match array.as_slice() {
        Some(values) if array.next_index() == Some(values.len() as i64) => array.clone(),
        _ => array.iter().map(|(_, value)| value.copy_element()).collect(),
    }
}

#[builtin]
fn array_fill(vm: &mut Vm, start_index: i64, count: i64, value: &Value) -> Result<Array> {
    let size = vm.non_negative(2, count)?;
    vm.require((count as u64) < MAX_SIZE, 2, "is too large")?;
    if count > 0 && start_index.checked_add(count - 1).is_none() {
        return Err(super::next_is_occupied(vm));
    }
    vm.reserve(size, size_of::<Value>())?;
    Ok(match start_index {
        0 => std::iter::repeat_n(value, size).cloned().collect(),
        _ => (0..count).map(|offset| (Key::Int(start_index + offset), value.clone())).collect(),
    })
}

/// An array of `values`, under the keys that `keys` lists.
fn with_keys(vm: &mut Vm, keys: &Array, values: impl Iterator<Item = Value>) -> Result<Array> {
    let is_named = keys.values().next().is_some_and(|key| key.as_str().is_some());
    let mut array = if is_named { Array::hash_with_capacity(keys.len()) } else { Array::new() };
    for (key, value) in keys.values().zip(values) {
        array.insert(&spelled_key(vm, &key)?, value);
    }
    Ok(array)
}

/// A value as a key, by way of a string unless it is an integer.
fn spelled_key(vm: &mut Vm, value: &Value) -> Result<KeyBuf> {
    vm.pace_value(value)?;
    value.as_int().map_or_else(|| vm.to_str(value).map(KeyBuf::from), |int| Ok(KeyBuf::Int(int)))
}

#[builtin]
fn array_fill_keys(vm: &mut Vm, keys: &Array, value: &Value) -> Result<Array> {
    with_keys(vm, keys, std::iter::repeat(value.clone()))
}

#[builtin]
fn array_combine(vm: &mut Vm, keys: &Array, values: &Array) -> Result<Array> {
    vm.require(keys.len() == values.len(), 1, "and argument #2 ($values) must have the same number of elements")?;
    with_keys(vm, keys, values.iter().map(|(_, value)| value.copy_element()))
}

/// The key that an integer or a string is.
fn plain_key(value: &Value) -> Option<Key<'_>> {
    value.as_int().map(Key::Int).or_else(|| value.as_str().map(Key::from))
}

#[builtin]
fn array_flip(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut flipped = Array::hash_with_capacity(array.len());
    for (key, value) in array {
        vm.pace_value(value)?;
        match plain_key(&value.read()) {
            Some(new_key) => flipped.insert(new_key, key),
            None => vm.warn_here("Can only flip string and integer values, entry skipped")?,
        }
    }
    Ok(flipped)
}

#[builtin]
fn array_count_values(vm: &mut Vm, array: &Array) -> Result<Array> {
    let mut counts = Array::new();
    for value in array.values() {
        vm.pace_value(&value)?;
        match plain_key(&value) {
            Some(key) => counts.update(key, |count| *count = (count.as_int().unwrap_or(0) + 1).into()),
            None => vm.warn_here("Can only count string and integer values, entry skipped")?,
        }
    }
    Ok(counts)
}

#[builtin]
fn array_change_key_case(array: &Array, #[default(CASE_LOWER)] case: i64) -> Array {
    let change = |key: Key| match key {
        Key::Str(name) => KeyBuf::Str(if case == CASE_LOWER { name.to_lower() } else { strtoupper(name) }),
        Key::Int(int) => KeyBuf::Int(int),
    };
    array.iter().map(|(key, value)| (change(key), value.copy_element())).collect()
}

#[builtin]
fn array_reverse(array: &Array, #[default(false)] preserve_keys: bool) -> Array {
    if preserve_keys {
        return super::copy_entries(array.iter().rev());
    }
    let mut reversed = shaped_like(array, array.len());
    reversed.extend_renumbered(array.iter().rev());
    reversed
}

#[builtin]
fn array_pad(vm: &mut Vm, array: &Array, length: i64, value: &Value) -> Result<Array> {
    vm.require(length.unsigned_abs() <= MAX_SIZE, 2, "must not exceed the maximum allowed array size")?;
    let size = length.unsigned_abs() as usize;
    if size <= array.len() {
        return Ok(array.clone());
    }
    vm.reserve(size, size_of::<Value>())?;
    let padding = |is_here| std::iter::repeat_n((Key::Int(0), value), if is_here { size - array.len() } else { 0 });
    let mut padded = shaped_like(array, size);
    padded.extend_renumbered(padding(length < 0).chain(array).chain(padding(length > 0)));
    Ok(padded)
}

#[builtin]
fn array_chunk(vm: &mut Vm, array: &Array, length: i64, #[default(false)] preserve_keys: bool) -> Result<Array> {
    let length = vm.positive(2, length)?;
    let (mut chunks, mut entries) = (Array::new(), array.iter());
    while entries.len() > 0 {
        vm.pace(length)?;
        let chunk = entries.by_ref().take(length);
        chunks.push(if preserve_keys {
            super::copy_entries(chunk)
        } else {
            chunk.map(|(_, value)| value.copy_element()).collect()
        });
    }
    Ok(chunks)
}

/// An element of an array, or a property of an object.
#[inline(always)]
fn field(vm: &mut Vm, row: &Value, key: Option<Key<'_>>) -> Result<Option<Value>> {
    match (row.view(), key) {
        (View::Array(row), Some(key)) => Ok(row.get(key).map(Value::read)),
        (View::Object(object), Some(key)) => property(vm, object, key),
        _ => Ok(None),
    }
}

fn property(vm: &mut Vm, object: &Object, key: Key<'_>) -> Result<Option<Value>> {
    let (name, access) = (key.to_str(), Access::from_scope(vm.scope()));
    let is_set = vm.isset_prop(object, &name, &access, false)?;
    if !vm.finish(is_set)?.to_bool() {
        // The property may still be there, and null.
        return Ok(vm.visible_props(object, vm.scope())?.get(key).map(Value::read));
    }
    let read = vm.get_prop(object, &name, &access, false)?;
    Ok(Some(vm.finish(read)?.into_read()))
}

#[builtin]
fn array_column(
    vm: &mut Vm,
    array: &Array,
    #[typed("int|string|null")] column_key: &Value,
    #[typed("int|string|null")]
    #[default(null)]
    index_key: &Value,
) -> Result<Array> {
    let mut column = if index_key.is_null() { Array::with_capacity(array.len()) } else { Array::new() };
    let (column_key, index_key) = (plain_key(column_key), plain_key(index_key));
    for row in array.values() {
        vm.pace(1)?;
        let Some(value) = (if column_key.is_none() { Some(row.clone()) } else { field(vm, &row, column_key)? }) else {
            continue;
        };
        match &field(vm, &row, index_key)? {
            Some(index) if let Some(key) = plain_key(index) => column.insert(key, value),
            Some(index) => column.insert(&key_of(vm, index)?, value),
            None => append(vm, &mut column, value)?,
        }
    }
    Ok(column)
}
