//! Merging arrays, and replacing the elements of one with another's.

use super::{Ancestors, append, arrays_in};
use crate::common::*;

#[builtin]
fn array_merge(vm: &mut Leaf, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    let size = arrays_in(arrays).map(Array::len).sum();
    vm.reserve(size, size_of::<Value>())?;
    let mut parts = arrays_in(arrays).filter(|array| !array.is_empty()).peekable();
    let mut merged = match parts.next_if(|first| first.merges_as_it_is() && (first.len() == size || !first.is_packed()))
    {
        // Copying a hash whole spares hashing its keys again.
        Some(first) => first.clone(),
        None if arrays_in(arrays).all(Array::is_packed) => Array::with_capacity(size),
        None => Array::hash_with_capacity(size),
    };
    parts.for_each(|array| merged.merge(array));
    Ok(merged)
}

#[builtin]
fn array_merge_recursive(vm: &mut Vm, #[typed("array")] arrays: &[Value]) -> Result<Array> {
    let mut merged = Array::new();
    arrays_in(arrays).try_for_each(|array| merge_into(vm, &mut merged, array, &mut Ancestors::default()))?;
    Ok(merged)
}

/// Visits an array's insides, or throws if it contains itself.
fn descend(
    vm: &mut Vm,
    path: &mut Ancestors,
    array: &Array,
    visit: impl FnOnce(&mut Vm, &mut Ancestors) -> Result<()>,
) -> Result<()> {
    path.within(vm, array.addr(), visit)?.ok_or_else(|| vm.error("Recursion detected"))
}

fn merge_into(vm: &mut Vm, target: &mut Array, source: &Array, path: &mut Ancestors) -> Result<()> {
    let as_array = |vm: &mut Vm, value: Value| if value.is_null() { Ok(list![value]) } else { vm.to_array(&value) };
    for (key, value) in source {
        vm.pace(1)?;
        match (key, target.get(key)) {
            (Key::Int(_), _) => append(vm, target, value.copy_element())?,
            (Key::Str(_), None) => target.insert(key, value.copy_element()),
            (Key::Str(_), Some(existing)) => {
                let (mut merged, addition) = (as_array(vm, existing.read())?, as_array(vm, value.read())?);
                descend(vm, path, &addition, |vm, path| merge_into(vm, &mut merged, &addition, path))?;
                target.insert(key, merged);
            }
        }
    }
    Ok(())
}

#[builtin]
fn array_replace(array: &Array, #[typed("array")] replacements: &[Value]) -> Array {
    let mut replaced = array.clone();
    arrays_in(replacements).flatten().for_each(|(key, value)| replaced.insert(key, value.copy_element()));
    replaced
}

#[builtin]
fn array_replace_recursive(vm: &mut Vm, array: &Array, #[typed("array")] replacements: &[Value]) -> Result<Array> {
    let mut replaced = array.clone();
    arrays_in(replacements).try_for_each(|source| replace_in(vm, &mut replaced, source, &mut Ancestors::default()))?;
    Ok(replaced)
}

fn replace_in(vm: &mut Vm, target: &mut Array, source: &Array, path: &mut Ancestors) -> Result<()> {
    for (key, value) in source {
        vm.pace(1)?;
        let Ok(source) = value.read().into_array() else {
            target.insert(key, value.copy_element());
            continue;
        };
        target.update(key, |element| {
            // Taking it out leaves it unshared, if it has been copied once already.
            match std::mem::take(element).into_read().into_array() {
                Ok(mut inner) => {
                    descend(vm, path, &source, |vm, path| replace_in(vm, &mut inner, &source, path))?;
                    *element = inner.into();
                }
                Err(_) => *element = value.copy_element(),
            }
            Ok(())
        })?;
    }
    Ok(())
}
