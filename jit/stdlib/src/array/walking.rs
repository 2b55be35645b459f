//! The native helpers of the functions in `callbacks.php`.

use howdah_runtime::object::Access;

use super::{Ancestors, copy_entries};
use crate::common::*;

constants! { Int: ARRAY_FILTER_USE_BOTH = 1, ARRAY_FILTER_USE_KEY = 2 }

#[builtin("Howdah\\truthy_entries")]
fn truthy_entries(array: &Array) -> Array {
    copy_entries(array.iter().filter(|(_, value)| value.to_bool()))
}

/// A reference to each of an object's properties, under its mangled name.
#[builtin("Howdah\\property_references")]
fn property_references(vm: &mut Vm, object: &Object) -> Result<Array> {
    let (object, mut references) = (&vm.initialized(object)?, Array::new());
    for entry in vm.object_props(object).into_iter().filter(|entry| !entry.value.is_uninit()) {
        if let Some(prop) = entry.prop.as_ref().filter(|prop| prop.is_readonly) {
            return Err(vm.error(format!("Cannot acquire reference to readonly property {}", vm.prop_name(prop))));
        }
        let step = vm.ref_prop(object, &entry.name, &entry.prop.as_deref().map(Access::raw).unwrap_or_default())?;
        references.insert(&entry.prop.map_or(entry.name, |prop| vm.mangled_name(&prop)), vm.finish(step)?);
    }
    Ok(references)
}

#[builtin("Howdah\\contains_itself")]
fn contains_itself(vm: &mut Vm, array: &Array) -> Result<bool> {
    has_cycle(vm, array, &mut Ancestors::default())
}

fn has_cycle(vm: &mut Vm, array: &Array, path: &mut Ancestors) -> Result<bool> {
    let mut nested = array.values().filter_map(|value| value.into_array().ok());
    let found = path.within(vm, array.addr(), |vm, path| {
        nested.try_fold(false, |found, inner| Ok(found || has_cycle(vm, &inner, path)?))
    })?;
    Ok(found.unwrap_or(true))
}

#[builtin("Howdah\\takes_references")]
fn takes_references(callback: Callable) -> bool {
    callback.func.by_ref != 0
}
