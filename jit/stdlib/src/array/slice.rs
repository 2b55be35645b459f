//! Taking and replacing runs of elements, and using arrays as stacks and queues.

use super::{copy_entries, shaped_like};
use crate::common::*;

#[builtin]
fn array_slice(array: &Array, offset: i64, length: Option<i64>, #[default(false)] preserve_keys: bool) -> Array {
    let range = span::clamped(array.len(), offset, length);
    if let Some(values) = array.as_slice() {
        let entries = values[range.clone()].iter().map(Value::copy_element);
        return if preserve_keys {
            range.map(|index| Key::Int(index as i64)).zip(entries).collect()
        } else {
            entries.collect()
        };
    }
    let entries = array.iter().skip(range.start).take(range.len());
    if preserve_keys {
        return copy_entries(entries);
    }
    let mut slice = shaped_like(array, range.len());
    slice.extend_renumbered(entries);
    slice
}

/// Replaces a run of elements, renumbers the array, and returns what it took out.
fn splice<'v>(
    array: &mut Array,
    range: std::ops::Range<usize>,
    additions: impl ExactSizeIterator<Item = &'v Value>,
) -> Array {
    let (mut kept, mut removed) = (shaped_like(array, array.len() - range.len() + additions.len()), Array::new());
    let added = additions.len();
    let mut entries = array.iter();
    kept.extend_renumbered(entries.by_ref().take(range.start));
    removed.extend_renumbered(entries.by_ref().take(range.len()));
    additions.for_each(|value| kept.push(value.copy_element()));
    kept.extend_renumbered(entries);
    // A loop that was about to visit a removed element goes on after the new ones.
    kept.take_over_loops(array, |passed| match passed {
        _ if passed < range.start => passed,
        _ => passed.max(range.end) - range.len() + added,
    });
    *array = kept;
    removed
}

#[builtin]
fn array_splice(
    vm: &mut Vm,
    array: ArrayRef,
    offset: i64,
    length: Option<i64>,
    #[default([])] replacement: &Value,
) -> Result<Array> {
    let replacement = vm.to_array(replacement)?;
    let additions = replacement.iter().map(|(_, value)| value);
    Ok(array.update(|array| {
        let range = span::clamped(array.len(), offset, length);
        array.splice_list(range.clone(), additions.clone()).unwrap_or_else(|| splice(array, range, additions))
    }))
}

#[builtin]
#[intrinsic(ArrayPush)]
fn array_push(vm: &mut Vm, array: ArrayRef, values: &[Value]) -> Result<usize> {
    let push_all =
        |array: &mut Array| values.iter().all(|value| array.try_push(value.clone()).is_some()).then_some(array.len());
    array.update(push_all).ok_or_else(|| super::next_is_occupied(vm))
}

#[builtin]
#[intrinsic(ArrayPop)]
fn array_pop(array: ArrayRef) -> Value {
    array.update(Array::pop).unwrap_or_default().into_read()
}

#[builtin]
fn array_shift(array: ArrayRef) -> Value {
    array
        .update(|array| array.shift().or_else(|| splice(array, 0..array.len().min(1), [].iter()).pop()))
        .unwrap_or_default()
        .into_read()
}

#[builtin]
fn array_unshift(array: ArrayRef, values: &[Value]) -> usize {
    array.update(|array| {
        if array.splice_list(0..0, values.iter()).is_none() {
            splice(array, 0..0, values.iter());
        }
        array.len()
    })
}
