//! `ReflectionClass`: finding and listing methods, properties and constants.

use howdah_bytecode::Visibility;
use howdah_runtime::class::{Prop, Storage, is_hidden_member, lowercase};
use howdah_runtime::object::Access;
use howdah_runtime::{Class, Func};

use super::class::class_of;
use super::{Property, Routine, Subject, class_argument, reflect_all, refuse, subject};
use crate::common::*;

/// The class, and for `ReflectionObject` the object.
fn class_and_object(vm: &mut Vm, this: &Object) -> Result<(Rc<Class>, Option<Object>)> {
    let object = if let Subject::Class(_, object) = subject(vm, this)? { object.into_object().ok() } else { None };
    Ok((class_of(vm, this)?, object))
}

fn matching(subjects: impl Iterator<Item = Subject>, filter: Option<i64>) -> impl Iterator<Item = Subject> {
    subjects.filter(move |subject| filter.is_none_or(|filter| subject.modifiers() & filter != 0))
}

fn as_method(class: &Rc<Class>, func: &Rc<Func>) -> Subject {
    Subject::Function(Routine { func: func.clone(), closure: Value::NULL, seen_from: Some(class.clone()) })
}

#[builtin("ReflectionClass::getConstructor", returns = "?ReflectionMethod")]
fn get_constructor(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let class = class_of(vm, this)?;
    class.magic.construct.as_ref().map(|func| as_method(&class, func).reflect(vm)).transpose().map(Nullable)
}

#[builtin("ReflectionClass::hasMethod")]
fn has_method(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<bool> {
    class_of(vm, this).map(|class| {
        class.method(&lowercase(name)).is_some() || class.is_closure() && name.eq_ignore_ascii_case(b"__invoke")
    })
}

#[builtin("ReflectionClass::getMethod", returns = "ReflectionMethod")]
fn get_method(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
    let (class, object) = class_and_object(vm, this)?;
    Subject::Function(super::method::find(vm, class, object.as_ref(), name)?).reflect(vm)
}

#[builtin("ReflectionClass::getMethods")]
fn get_methods(vm: &mut Vm, this: &Object, filter: Option<i64>) -> Result<Array> {
    let (class, object) = class_and_object(vm, this)?;
    let invoker = super::method::invoker(vm, &class, object.as_ref());
    let listed = class
        .methods
        .values()
        .chain(&invoker)
        .filter(|it| !it.is_hidden())
        .filter(|it| it.modifiers.visibility != Visibility::Private || it.scope == Some(class.id));
    reflect_all(vm, matching(listed.map(|func| as_method(&class, func)), filter))
}

/// A class's properties, less its ancestors' private ones.
pub(super) fn own_props(class: &Class) -> impl Iterator<Item = &Rc<Prop>> {
    let shown = class.props.values().filter(|prop| !is_hidden_member(&prop.name));
    shown.filter(|prop| prop.visibility != Visibility::Private || prop.owner == class.id)
}

/// A declared property, or a dynamic one of `object`.
pub(super) fn find_property(class: &Rc<Class>, object: Option<&Object>, name: &Str) -> Option<Property> {
    let prop = own_props(class).find(|prop| prop.name == *name).cloned();
    let is_dynamic = || object.and_then(Object::dynamic_props).is_some_and(|props| props.contains_key(Key::Str(name)));
    (prop.is_some() || is_dynamic()).then(|| Property { class: class.clone(), name: name.clone(), prop })
}

#[builtin("ReflectionClass::hasProperty")]
fn has_property(vm: &mut Vm, this: &Object, name: &Str) -> Result<bool> {
    let (class, object) = class_and_object(vm, this)?;
    Ok(find_property(&class, object.as_ref(), name).is_some())
}

#[builtin("ReflectionClass::getProperty", returns = "ReflectionProperty")]
fn get_property(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
    let ((mut class, object), mut name) = (class_and_object(vm, this)?, name.clone());
    if let Some(at) =
        memchr::memmem::find(&name, b"::").filter(|_| find_property(&class, object.as_ref(), &name).is_none())
    {
        let base = class_argument(vm, &name[..at].to_ascii_lowercase().into())?;
        name = name.slice(at + 2..name.len());
        if !class.is_a(base.id) {
            return Err(refuse(
                vm,
                format!("Fully qualified property name {base}::${name} does not specify a base class of {class}"),
            ));
        }
        class = base;
    }
    match find_property(&class, object.as_ref(), &name) {
        Some(property) => Subject::Property(property).reflect(vm),
        None => Err(refuse(vm, format!("Property {class}::${name} does not exist"))),
    }
}

#[builtin("ReflectionClass::getProperties")]
fn get_properties(vm: &mut Vm, this: &Object, filter: Option<i64>) -> Result<Array> {
    let (class, object) = class_and_object(vm, this)?;
    let dynamic = object
        .map(|object| vm.initialized(&object))
        .transpose()?
        .and_then(|object| object.dynamic_props())
        .unwrap_or_default();
    let all = own_props(&class)
        .map(|prop| (prop.name.clone(), Some(prop.clone())))
        .chain(dynamic.keys().map(|name| (name.to_str(), None)));
    reflect_all(
        vm,
        matching(all.map(|(name, prop)| Subject::Property(Property { class: class.clone(), name, prop })), filter),
    )
}

#[builtin("ReflectionClass::getDefaultProperties")]
fn get_default_properties(vm: &mut Vm, this: &Object) -> Result<Array> {
    let (class, mut defaults) = (class_of(vm, this)?, Array::new());
    vm.initialize_class(&class)?;
    let (statics, others): (Vec<_>, Vec<_>) = own_props(&class).partition(|prop| prop.is_static());
    for prop in statics.into_iter().chain(others).filter(|prop| prop.has_default()) {
        defaults.insert(Key::Str(&prop.name), vm.default_value(prop)?);
    }
    Ok(defaults)
}

/// A static property that has a value.
fn static_value(prop: &Prop) -> Option<Value> {
    let Storage::Static(cell) = prop.storage else { return None };
    Some(cell.read()).filter(|value| !value.is_uninit())
}

#[builtin("ReflectionClass::getStaticProperties")]
fn get_static_properties(vm: &mut Vm, this: &Object) -> Result<Array> {
    let class = class_of(vm, this)?;
    vm.initialize_class(&class)?;
    Ok(own_props(&class).filter_map(|prop| Some((Key::Str(&prop.name), static_value(prop)?))).collect())
}

#[builtin("ReflectionClass::getStaticPropertyValue", returns = "mixed")]
fn get_static_property_value(
    vm: &mut Vm,
    this: &Object,
    name: &Str,
    #[optional] default: Option<&Value>,
) -> Result<Value> {
    let class = class_of(vm, this)?;
    vm.initialize_class(&class)?;
    let prop = vm.static_prop(&class, name, &Access::from_scope(Some(class.id)), false, true)?;
    prop.as_deref().and_then(static_value).or_else(|| default.cloned()).ok_or_else(|| match prop {
        Some(prop) => {
            vm.error(format!("Typed property {} must not be accessed before initialization", vm.prop_name(&prop)))
        }
        None => refuse(vm, format!("Property {class}::${name} does not exist")),
    })
}

#[builtin("ReflectionClass::setStaticPropertyValue")]
fn set_static_property_value(vm: &mut Vm, this: &Object, name: &Str, value: &Value) -> Result<()> {
    let class = class_of(vm, this)?;
    match vm.static_prop(&class, name, &Access::from_scope(Some(class.id)), false, true)? {
        Some(prop) => super::property::set_static(vm, &prop, value),
        None => Err(refuse(vm, format!("Class {class} does not have a property named {name}"))),
    }
}

#[builtin("ReflectionClass::hasConstant")]
fn has_constant(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<bool> {
    Ok(class_of(vm, this)?.constants.contains_key(name))
}

#[builtin("ReflectionClass::getConstants")]
fn get_constants(vm: &mut Vm, this: &Object, filter: Option<i64>) -> Result<Array> {
    let mut values = Array::new();
    for (name, constant) in &class_of(vm, this)?.constants {
        let value = vm.constant_value(constant)?;
        if matching(std::iter::once(Subject::ClassConstant(constant.clone())), filter).next().is_some() {
            values.insert_named(&**name, value);
        }
    }
    Ok(values)
}

#[builtin("ReflectionClass::getConstant", returns = "mixed")]
fn get_constant(vm: &mut Vm, this: &Object, name: &Str) -> Result<Value> {
    match get_constants(vm, this, None)?.get_named(name) {
        Some(value) => Ok(value.clone()),
        None => {
            let message = "ReflectionClass::getConstant() for a non-existent constant is deprecated, \
                           use ReflectionClass::hasConstant() to check if the constant exists";
            vm.deprecated(message).map(|()| Value::FALSE)
        }
    }
}

#[builtin("ReflectionClass::getReflectionConstants")]
fn get_reflection_constants(vm: &mut Vm, this: &Object, filter: Option<i64>) -> Result<Array> {
    let class = class_of(vm, this)?;
    reflect_all(vm, matching(class.constants.values().cloned().map(Subject::ClassConstant), filter))
}

#[builtin("ReflectionClass::getReflectionConstant", returns = "ReflectionClassConstant|false")]
fn get_reflection_constant(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<Option<Object>> {
    class_of(vm, this)?
        .constants
        .get(name)
        .map(|constant| Subject::ClassConstant(constant.clone()).reflect(vm))
        .transpose()
}
