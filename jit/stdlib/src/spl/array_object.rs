//! The native side of `ArrayObject` and its kin: elements that pass for properties, and properties that pass for
//! elements.

use howdah_bytecode::Visibility;
use howdah_runtime::class::{Behavior, Prop, Storage};
use howdah_runtime::object::{Access, Lookup, PropRequest};

use crate::common::*;
use crate::engine::method_step;

const FLAGS: &str = "__·flags";
const ARRAY_AS_PROPS: i64 = 2;

/// What a built-in class shows of itself is up to its `__properties` method.
#[behavior("SplFixedArray")]
pub const LISTS_ITSELF: Behavior = Behavior { properties: Some(properties), compare: Some(compare), ..Behavior::PLAIN };

#[behavior("ArrayObject", "ArrayIterator")]
pub const ARRAY_STORAGE: Behavior = Behavior {
    intercept: Some(intercept),
    element_switch: Some((FLAGS, ARRAY_AS_PROPS)),
    finish_clone: Some(|vm, copy, original| vm.call_method(copy, "__·detach", [original.into()]).map(drop)),
    ..LISTS_ITSELF
};

fn properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    Ok(vm.call_method(object, "__·properties", [])?.into_array().unwrap_or_default())
}

fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<i32> {
    if left.class_id() != right.class_id() {
        return Ok(1);
    }
    let left = list![properties(vm, left)?, vm.mangled_props(left)];
    let right = list![properties(vm, right)?, vm.mangled_props(right)];
    vm.compare(&left.into(), &right.into())
}

/// With `ARRAY_AS_PROPS`, a name that is no property stands for an element.
fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    let class = vm.class_of(object);
    let Some(Storage::Slot(slot)) = class.props.get(FLAGS.as_bytes()).map(|flags| flags.storage) else {
        return Ok(None);
    };
    if object.slot_value(slot).read().as_int().unwrap_or(0) & ARRAY_AS_PROPS == 0
        || class.props.get(name.as_bytes()).is_some_and(|prop| vm.is_hidden_prop(prop))
        || matches!(vm.lookup_prop(class, name, vm.scope()), Lookup::Declared(_))
        || object.dynamic_props().is_some_and(|props| props.contains_key(Key::Str(name)))
    {
        return Ok(None);
    }
    let key = Value::from(name);
    let step = match request {
        PropRequest::Get { quiet: false } => method_step(vm, object, "offsetget", [key])?,
        PropRequest::Get { quiet: true } => method_step(vm, object, "__·find", [key])?,
        PropRequest::Set(value) => {
            let value = value.clone();
            method_step(vm, object, "offsetset", [key, value.clone()])?.then(vm, |_, _| Ok(value.into()))?
        }
        PropRequest::Reach => method_step(vm, object, "__·reach", [key])?,
        PropRequest::Modify => Step::done(true),
        PropRequest::Exists => method_step(vm, object, "offsetexists", [key])?,
        PropRequest::Isset { check_empty } => method_step(vm, object, "__·has", [key, check_empty.into()])?,
        PropRequest::Unset => method_step(vm, object, "offsetunset", [key])?,
    };
    step.then(vm, {
        let keeps_reference = matches!(request, PropRequest::Reach);
        move |_, value| Ok(if keeps_reference { value } else { value.into_read() }.into())
    })
    .map(Some)
}

/// Whether a built-in class makes up the properties that it shows, so that they can't serve as elements.
#[builtin("Howdah\\is_overloaded")]
fn is_overloaded(vm: &mut Vm, object: &Object) -> bool {
    vm.class_of(object).behavior.refresh.is_some() || vm.is_instance(object, "SplFixedArray")
}

/// An object's public properties as they are stored. No hook runs.
#[builtin("Howdah\\stored_properties")]
fn stored_properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    let object = vm.initialized(object)?;
    let is_public = |key: &Key<'_>| !matches!(key, Key::Str(name) if name.starts_with(b"\0"));
    Ok(vm.mangled_props(&object).iter().filter(|(key, _)| is_public(key)).map(|(key, it)| (key, it.clone())).collect())
}

fn public_slot(vm: &Vm, object: &Object, name: &Str) -> Option<Rc<Prop>> {
    let prop = vm.class_of(object).props.get(name.as_bytes())?;
    (prop.visibility == Visibility::Public && matches!(prop.storage, Storage::Slot(_))).then(|| prop.clone())
}

/// A reference to a property's storage, past hooks and magic methods. A missing property is added.
#[builtin("Howdah\\stored_reference")]
fn stored_reference(vm: &mut Vm, object: &Object, name: &Str) -> Result<Array> {
    let object = vm.initialized(object)?;
    let reference = match public_slot(vm, &object, name) {
        Some(prop) => vm.ref_prop(&object, name, &Access::raw(&prop)).and_then(|step| vm.finish(step))?,
        None => object.update_dynamic_props(|props| props.make_ref(Key::Str(name))).into(),
    };
    Ok(list![reference])
}

#[builtin("Howdah\\store_property")]
fn store_property(vm: &mut Vm, object: &Object, name: &Str, value: &Value) -> Result<()> {
    let object = vm.initialized(object)?;
    match public_slot(vm, &object, name) {
        Some(prop) => {
            let step = vm.set_prop(&object, name, value.clone(), &Access::raw(&prop))?;
            vm.finish(step)?;
        }
        None => object.update_dynamic_props(|props| props.insert(Key::Str(name), value.clone())),
    }
    Ok(())
}

#[builtin("Howdah\\remove_property")]
fn remove_property(vm: &mut Vm, object: &Object, name: &Str) -> Result<Step> {
    let object = vm.initialized(object)?;
    match public_slot(vm, &object, name) {
        Some(prop) => vm.unset_prop(&object, name, &Access::raw(&prop)),
        None => Ok(Step::done(object.update_dynamic_props(|props| props.remove(Key::Str(name))).is_some())),
    }
}
