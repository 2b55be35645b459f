//! The internal pointer of an array.

use rustc_hash::FxHashMap;

use crate::common::*;

/// Where the pointer is in the properties of each object whose pointer has moved, by the object's id.
#[derive(Default)]
struct ObjectCursors(FxHashMap<u32, Option<u32>>);

/// An array as it is, or an object's properties with its pointer.
fn pointed_array(vm: &mut Leaf, value: Value) -> Result<Array> {
    match value.view() {
        View::Array(array) => Ok(array.clone()),
        View::Object(object) => {
            let vm = vm.framed()?;
            vm.deprecate_here(format!("Calling {}() on an object is deprecated", vm.builtin_name()))?;
            let mut props = vm.visible_props(object, vm.scope())?;
            if let Some(&position) = vm.extension::<ObjectCursors>().0.get(&object.id()) {
                props.set_cursor(position.and_then(|at| props.position_from(at)));
            }
            Ok(props)
        }
        _ => Err(vm.wrong_type(1, "array", &value)),
    }
}

fn pointed_entry(array: &Array) -> Option<(Key<'_>, &Value)> {
    array.entry_at(array.cursor()?)
}

#[inline]
fn move_pointer(vm: &mut Leaf, target: &Ref, to: fn(&Array) -> Option<u32>) -> Result<Value> {
    let step = |array: &mut Array| {
        array.set_cursor(to(array));
        pointed_entry(array).map_or(Value::FALSE, |(_, value)| value.read())
    };
    if let Some(value) = target.update(|value| value.as_array_mut().map(step)) {
        return Ok(value);
    }
    let owner = target.get();
    let mut props = pointed_array(vm, owner.clone())?;
    let value = step(&mut props);
    vm.extension::<ObjectCursors>().0.extend(owner.as_object().map(|object| (object.id(), props.cursor())));
    Ok(value)
}

#[builtin("current", "pos")]
fn current(vm: &mut Leaf, array: &Value) -> Result<Value> {
    Ok(pointed_entry(&pointed_array(vm, array.clone())?).map_or(Value::FALSE, |(_, value)| value.read()))
}

#[builtin]
fn key(vm: &mut Leaf, array: &Value) -> Result<Value> {
    Ok(pointed_entry(&pointed_array(vm, array.clone())?).map(|(key, _)| key).into())
}

#[builtin]
fn reset(vm: &mut Leaf, #[typed("array|object")] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.position_from(0))
}

#[builtin]
fn end(vm: &mut Leaf, #[typed("array|object")] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, Array::last_position)
}

#[builtin]
fn next(vm: &mut Leaf, #[typed("array|object")] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.position_from(array.cursor()? + 1))
}

#[builtin]
fn prev(vm: &mut Leaf, #[typed("array|object")] array: &Ref) -> Result<Value> {
    move_pointer(vm, array, |array| array.position_before(array.cursor()?))
}
