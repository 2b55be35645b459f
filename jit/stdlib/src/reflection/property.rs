//! `ReflectionProperty`.

use howdah_bytecode::HookKind;
use howdah_runtime::class::{Prop, Storage};
use howdah_runtime::heap::Cell;
use howdah_runtime::object::Access;

use super::members::find_property;
use super::{Property, Routine, Subject, class_argument, refuse, state};
use crate::common::*;

pub(super) fn property(vm: &mut Vm, this: &Object) -> Result<Property> {
    state(vm, this, |subject| if let Subject::Property(property) = subject { Some(property.clone()) } else { None })
}

impl Property {
    fn as_static(&self) -> Option<&Rc<Prop>> {
        self.prop.as_ref().filter(|prop| prop.is_static())
    }

    fn access(&self) -> Access {
        Access::from_scope(Some(self.class.id))
    }

    /// An access that passes the hooks by.
    fn raw_access(&self) -> Access {
        Access { hook: Some(self.name.as_bytes().into()), ..self.access() }
    }

    fn instance<'a>(&self, vm: &mut Vm, object: Option<&'a Object>) -> Result<&'a Object> {
        let object =
            object.ok_or_else(|| vm.argument_error("TypeError", 1, "must be provided for instance properties"))?;
        if !vm.class_of(object).is_a(self.prop.as_ref().map_or(self.class.id, |prop| prop.owner)) {
            return Err(refuse(vm, "Given object is not an instance of the class this property was declared in"));
        }
        Ok(object)
    }

    fn static_value(&self, vm: &mut Vm, quiet: bool) -> Result<Value> {
        let prop = vm.static_prop(&self.class, &self.name, &self.access(), false, quiet)?;
        Ok(prop.map_or(Value::UNINIT, |prop| {
            if let Storage::Static(cell) = prop.storage { cell.read() } else { Value::UNINIT }
        }))
    }
}

pub(super) fn set_static(vm: &mut Vm, prop: &Rc<Prop>, value: &Value) -> Result<()> {
    let Storage::Static(cell) = prop.storage else { return Ok(()) };
    vm.assign_prop_cell(prop, cell, value.clone(), false).map(drop)
}

/// The reflected property and its cell in an object, if that is defined and nothing stands in the way of using it.
fn plain_slot(vm: &Vm, this: &Object, object: &Object) -> Option<(Rc<Prop>, Cell)> {
    let subject = this.native::<Subject>()?;
    let Subject::Property(Property { prop: Some(prop), .. }) = &*subject else { return None };
    Some((prop.clone(), vm.defined_slot(object, prop)?))
}

/// Whether any scope that can read it can also write it.
fn is_freely_written(prop: &Prop) -> bool {
    !prop.is_readonly && prop.set_visibility == prop.visibility
}

fn discarding(vm: &mut Vm, step: Step) -> Result<Step> {
    step.then(vm, |_, _| Ok(Step::done(())))
}

#[builtin("ReflectionProperty::__construct")]
fn construct(vm: &mut Vm, this: &Object, #[typed("object|string")] class: &Value, property: &Str) -> Result<Value> {
    let (object, class) = (class.as_object(), class_argument(vm, class)?);
    match find_property(&class, object, property) {
        Some(found) => Ok(Subject::Property(found).attach(vm, this)),
        None => Err(refuse(vm, format!("Property {class}::${property} does not exist"))),
    }
}

#[builtin("ReflectionProperty::getMangledName")]
fn get_mangled_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    property(vm, this).map(|property| property.prop.map_or(property.name, |prop| vm.mangled_name(&prop)))
}

#[builtin("ReflectionProperty::getValue", returns = "mixed")]
fn get_value(vm: &mut Vm, this: &Object, object: Option<&Object>) -> Result<Step> {
    if let Some((_, cell)) = object.and_then(|object| plain_slot(vm, this, object)) {
        return Ok(Step::Done(cell.read()));
    }
    let property = property(vm, this)?;
    if property.as_static().is_some() {
        return property.static_value(vm, false).map(Step::Done);
    }
    let object = property.instance(vm, object)?;
    vm.get_prop(object, &property.name, &property.access(), false)
}

#[builtin("ReflectionProperty::setValue", returns = "void")]
fn set_value(
    vm: &mut Vm,
    this: &Object,
    #[named("objectOrValue")] first: &Value,
    #[optional] value: Option<&Value>,
) -> Result<Step> {
    if let Some((object, value)) = first.as_object().zip(value)
        && let Some((prop, cell)) = plain_slot(vm, this, object).filter(|(prop, _)| is_freely_written(prop))
    {
        return vm.assign_prop_cell(&prop, cell, value.clone(), false).map(|_| Step::done(()));
    }
    let property = property(vm, this)?;
    if let Some(prop) = property.as_static() {
        if value.is_none() {
            vm.deprecated("Calling ReflectionProperty::setValue() with a single argument is deprecated")?;
        } else if !first.is_null() && first.tag() != Tag::Object {
            vm.deprecated("Calling ReflectionProperty::setValue() with a 1st argument which is not null or an object is deprecated")?;
        }
        vm.initialize_class(&property.class)?;
        return set_static(vm, prop, value.unwrap_or(first)).map(Step::done);
    }
    let value = value.ok_or_else(|| {
        vm.throw("ArgumentCountError", "ReflectionProperty::setValue() expects exactly 2 arguments, 1 given")
    })?;
    let object = first.as_object().ok_or_else(|| vm.wrong_type(1, "object", first))?;
    vm.set_prop(object, &property.name, value.clone(), &property.access()).and_then(|step| discarding(vm, step))
}

#[builtin("ReflectionProperty::getRawValue", returns = "mixed")]
fn get_raw_value(vm: &mut Vm, this: &Object, object: &Object) -> Result<Step> {
    let property = property(vm, this)?;
    property.instance(vm, Some(object))?;
    if property.as_static().is_some() {
        return Err(refuse(vm, "May not use getRawValue on static properties"));
    }
    vm.get_prop(object, &property.name, &property.raw_access(), false)
}

#[builtin("ReflectionProperty::setRawValue", returns = "void")]
fn set_raw_value(vm: &mut Vm, this: &Object, object: &Object, value: &Value) -> Result<Step> {
    let property = property(vm, this)?;
    if property.as_static().is_some() {
        return Err(refuse(vm, "May not use setRawValue on static properties"));
    }
    vm.set_prop(object, &property.name, value.clone(), &property.raw_access()).and_then(|step| discarding(vm, step))
}

#[builtin("ReflectionProperty::isInitialized")]
fn is_initialized(vm: &mut Vm, this: &Object, object: Option<&Object>) -> Result<bool> {
    let property = property(vm, this)?;
    if property.as_static().is_some() {
        return Ok(!property.static_value(vm, true)?.is_uninit());
    }
    let object = property.instance(vm, object)?;
    vm.has_prop(object, &property.name, &property.access())
}

#[builtin("ReflectionProperty::isDefault")]
fn is_default(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(property(vm, this)?.prop.is_some())
}

#[builtin("ReflectionProperty::isPromoted")]
fn is_promoted(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(property(vm, this)?.prop.is_some_and(|prop| prop.decl.is_promoted))
}

#[builtin("ReflectionProperty::hasDefaultValue")]
fn has_default_value(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(property(vm, this)?.prop.is_some_and(|prop| prop.has_default()))
}

#[builtin("ReflectionProperty::getDefaultValue", returns = "mixed")]
fn get_default_value(vm: &mut Vm, this: &Object) -> Result<Value> {
    match property(vm, this)?.prop.filter(|prop| prop.has_default()) {
        Some(prop) => vm.default_value(&prop),
        None => {
            let message = "ReflectionProperty::getDefaultValue() for a property without a default value is deprecated, \
                           use ReflectionProperty::hasDefaultValue() to check if the default value exists";
            vm.deprecated(message).map(|()| Value::NULL)
        }
    }
}

#[builtin("ReflectionProperty::getHooks")]
fn get_hooks(vm: &mut Vm, this: &Object) -> Result<Array> {
    let (prop, mut hooks) = (property(vm, this)?.prop, Array::new());
    for kind in [HookKind::Get, HookKind::Set] {
        if let Some(hook) = prop.as_ref().and_then(|prop| prop.hook(kind)) {
            hooks.insert_named(kind.spelling(), Subject::Function(Routine::of(vm, hook, Value::NULL)).reflect(vm)?);
        }
    }
    Ok(hooks)
}
