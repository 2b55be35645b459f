//! Showing, serializing and restoring the native state of the date classes' objects.

use super::interval::Interval;
use super::moment::Moment;
use super::period::DatePeriod;
use super::zone::Zone;
use super::{base_class, new_called, state_of};
use crate::common::*;
use crate::var::unserialize::restore_properties;

pub trait State: Native + Clone {
    /// The entries of serialized data that are not properties of a subclass.
    const KEYS: &[&str];

    fn describe(&self, vm: &mut Vm) -> Result<Array>;

    /// `None` if the data is invalid.
    fn restore(vm: &mut Vm, data: &Array) -> Result<Option<Self>>;
}

/// An object's own properties, and then its state.
pub fn shown<T: State>(vm: &mut Vm, object: &Object) -> Result<Array> {
    let mut props = vm.mangled_props(object);
    if let Some(state) = object.native::<T>() {
        state.describe(vm)?.iter().for_each(|(key, value)| props.insert(key, value.clone()));
    }
    Ok(props)
}

/// Copies the state into dynamic properties, for the classes whose state `foreach` and `get_object_vars` see.
pub fn mirror<T: State>(vm: &mut Vm, object: &Object) -> Result<()> {
    if let Some(state) = object.native::<T>() {
        let state = state.describe(vm)?;
        object.update_dynamic_props(|props| state.iter().for_each(|(key, value)| props.insert(key, value.clone())));
    }
    Ok(())
}

/// The state, and then the object's own properties.
fn serialize_as<T: State>(vm: &mut Vm, object: &Object) -> Result<Array> {
    let mut data = state_of::<T>(vm, object)?.describe(vm)?;
    for (key, value) in &vm.mangled_props(object) {
        if !data.contains_key(key) {
            data.insert(key, value.clone());
        }
    }
    Ok(data)
}

/// Gives the object its state, and gives back the rest of the data.
fn restore_as<T: State>(vm: &mut Vm, object: &Object, data: &Array) -> Result<Array> {
    let Some(state) = T::restore(vm, data)? else {
        return Err(vm.error(format!("Invalid serialization data for {} object", base_class(vm, object))));
    };
    object.set_native(Rc::new(state));
    let is_property =
        |key: Key<'_>| matches!(key, Key::Str(name) if !T::KEYS.iter().any(|own| own.as_bytes() == &**name));
    Ok(data.iter().filter(|(key, _)| is_property(*key)).map(|(key, value)| (key, value.clone())).collect())
}

fn restore(vm: &mut Vm, object: &Object, data: &Array) -> Result<Array> {
    match base_class(vm, object).as_bytes() {
        b"DateTimeZone" => restore_as::<Zone>(vm, object, data),
        b"DateInterval" => restore_as::<Interval>(vm, object, data),
        b"DatePeriod" => restore_as::<DatePeriod>(vm, object, data),
        _ => restore_as::<Moment>(vm, object, data),
    }
}

#[builtin(
    "DateTime::__serialize",
    "DateTimeImmutable::__serialize",
    "DateTimeZone::__serialize",
    "DateInterval::__serialize",
    "DatePeriod::__serialize"
)]
fn serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
    match base_class(vm, this).as_bytes() {
        b"DateTimeZone" => serialize_as::<Zone>(vm, this),
        b"DateInterval" => serialize_as::<Interval>(vm, this),
        b"DatePeriod" => serialize_as::<DatePeriod>(vm, this),
        _ => serialize_as::<Moment>(vm, this),
    }
}

#[builtin(
    "DateTime::__unserialize",
    "DateTimeImmutable::__unserialize",
    "DateTimeZone::__unserialize",
    "DateInterval::__unserialize",
    "DatePeriod::__unserialize"
)]
fn unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
    let properties = restore(vm, this, data)?;
    restore_properties(vm, this, &properties)
}

#[builtin(
    "DateTime::__wakeup",
    "DateTimeImmutable::__wakeup",
    "DateTimeZone::__wakeup",
    "DateInterval::__wakeup",
    "DatePeriod::__wakeup",
    deprecated = "8.5, this method is obsolete, as serialization hooks are provided by __unserialize() and \
                  __serialize()"
)]
fn wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
    let data = vm.mangled_props(this);
    restore(vm, this, &data).map(drop)
}

#[builtin(
    "DateTime::__set_state",
    "DateTimeImmutable::__set_state",
    "DateTimeZone::__set_state",
    "DateInterval::__set_state",
    "DatePeriod::__set_state",
    returns = "self"
)]
fn set_state(vm: &mut Vm, called: &Value, array: &Array) -> Result<Object> {
    let object = new_called(vm, called)?;
    restore(vm, &object, array).map(|_| object)
}
