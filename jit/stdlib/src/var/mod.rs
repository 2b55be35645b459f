//! Types of values, and values as text.

pub(crate) mod dump;
pub(crate) mod export;
pub(crate) mod incomplete;
pub(crate) mod serialize;
pub(crate) mod types;
pub(crate) mod unserialize;

use howdah_runtime::object::Access;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[Setting::new("unserialize_max_depth", "4096")];

/// An object's properties by mangled name, as `var_export` and `json_encode` see them: through their hooks.
pub fn exported_props(vm: &mut Vm, object: &Object) -> Result<Array> {
    let object = &vm.initialized(object)?;
    let class = vm.class_of(object).clone();
    let mut props = if class.is_closure() { Array::new() } else { vm.object_to_array(object)? };
    if class.instance_props.iter().any(|prop| prop.get_hook.is_some()) {
        let stored = std::mem::take(&mut props);
        for prop in &class.instance_props {
            let name = vm.mangled_name(prop);
            if prop.get_hook.is_some() {
                let step = vm.get_prop(object, &prop.name, &Access::from_scope(Some(prop.owner)), false)?;
                props.insert(&name, vm.finish(step)?);
            } else if let Some(value) = stored.get(&name) {
                props.insert(&name, value.clone());
            }
        }
        props =
            vm.binary(howdah_bytecode::BinaryOp::Add, &props.into(), &stored.into())?.into_array().unwrap_or_default();
    }
    Ok(props)
}
