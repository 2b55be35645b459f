//! The methods that make objects lazy, and that look into them.

use howdah_runtime::class::{Prop, Storage};
use howdah_runtime::object::{LazyKind, LazyRecipe};

use super::class::class_of;
use super::property::property;
use super::refuse;
use crate::common::*;
use crate::signature::Param;

const SKIP_INITIALIZATION_ON_SERIALIZE: i64 = 8;
const SKIP_DESTRUCTOR: i64 = 16;

/// `position` is that of the initializer, counting from 0. The options come next.
fn recipe(vm: &mut Vm, kind: LazyKind, initializer: &Value, position: usize, options: i64) -> Result<LazyRecipe> {
    let initializer = (initializer.clone(), Callable::read(vm, initializer, position)?);
    if options & !(SKIP_INITIALIZATION_ON_SERIALIZE | SKIP_DESTRUCTOR) != 0 {
        return Err(vm.argument_error("ReflectionException", position + 2, "contains invalid flags"));
    }
    Ok(LazyRecipe { kind, initializer, initializes_on_serialize: options & SKIP_INITIALIZATION_ON_SERIALIZE == 0 })
}

fn new_lazy(vm: &mut Vm, this: &Object, kind: LazyKind, initializer: &Value, options: i64) -> Result<Object> {
    let (class, recipe) = (class_of(vm, this)?, recipe(vm, kind, initializer, 0, options)?);
    if options & SKIP_DESTRUCTOR != 0 {
        return Err(vm.argument_error("ReflectionException", 2, "does not accept ReflectionClass::SKIP_DESTRUCTOR"));
    }
    vm.new_lazy_object(&class, recipe)
}

#[builtin("ReflectionClass::newLazyGhost")]
fn new_lazy_ghost(
    vm: &mut Vm,
    this: &Object,
    #[typed("callable")] initializer: &Value,
    #[default(0)] options: i64,
) -> Result<Object> {
    new_lazy(vm, this, LazyKind::Ghost, initializer, options)
}

#[builtin("ReflectionClass::newLazyProxy")]
fn new_lazy_proxy(
    vm: &mut Vm,
    this: &Object,
    #[typed("callable")] factory: &Value,
    #[default(0)] options: i64,
) -> Result<Object> {
    new_lazy(vm, this, LazyKind::Proxy, factory, options)
}

fn check_instance(vm: &mut Vm, class: &howdah_runtime::Class, object: &Object) -> Result<()> {
    if vm.class_of(object).is_a(class.id) { Ok(()) } else { Err(vm.wrong_type(1, &class.to_string(), &object.into())) }
}

fn own_instance(vm: &mut Vm, this: &Object, object: &Object) -> Result<()> {
    class_of(vm, this).and_then(|class| check_instance(vm, &class, object))
}

fn reset(
    vm: &mut Vm,
    this: &Object,
    object: &Object,
    kind: LazyKind,
    initializer: &Value,
    options: i64,
) -> Result<Step> {
    own_instance(vm, this, object)?;
    let (class, recipe) = (class_of(vm, this)?, recipe(vm, kind, initializer, 1, options)?);
    if is_uninitialized_lazy_object(vm, this, object)? {
        return Err(refuse(vm, "Object is already lazy"));
    }
    vm.reset_as_lazy(object, &class, recipe, options & SKIP_DESTRUCTOR == 0).map(Step::done)
}

#[builtin("ReflectionClass::resetAsLazyGhost", returns = "void")]
fn reset_as_lazy_ghost(
    vm: &mut Vm,
    this: &Object,
    object: &Object,
    #[typed("callable")] initializer: &Value,
    #[default(0)] options: i64,
) -> Result<Step> {
    reset(vm, this, object, LazyKind::Ghost, initializer, options)
}

#[builtin("ReflectionClass::resetAsLazyProxy", returns = "void")]
fn reset_as_lazy_proxy(
    vm: &mut Vm,
    this: &Object,
    object: &Object,
    #[typed("callable")] factory: &Value,
    #[default(0)] options: i64,
) -> Result<Step> {
    reset(vm, this, object, LazyKind::Proxy, factory, options)
}

#[builtin("ReflectionClass::isUninitializedLazyObject")]
fn is_uninitialized_lazy_object(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
    own_instance(vm, this, object)?;
    Ok(vm.lazy_state(object).is_some_and(|lazy| lazy.instance().is_none()))
}

#[builtin("ReflectionClass::initializeLazyObject")]
fn initialize_lazy_object(vm: &mut Vm, this: &Object, object: &Object) -> Result<Object> {
    own_instance(vm, this, object)?;
    vm.initialized(object)
}

#[builtin("ReflectionClass::markLazyObjectAsInitialized")]
fn mark_lazy_object_as_initialized(vm: &mut Vm, this: &Object, object: &Object) -> Result<Object> {
    own_instance(vm, this, object)?;
    vm.mark_initialized(object)?;
    Ok(vm.real_instance(object))
}

#[builtin("ReflectionClass::getLazyInitializer", returns = "?callable")]
fn get_lazy_initializer(vm: &mut Vm, this: &Object, object: &Object) -> Result<Value> {
    own_instance(vm, this, object)?;
    Ok(vm.lazy_state(object).and_then(|lazy| lazy.initializer()).into())
}

/// The property as `object` has it, if it is one that can be lazy.
fn stored_prop(vm: &mut Vm, this: &Object, object: &Object) -> Result<Rc<Prop>> {
    let property = property(vm, this)?;
    check_instance(vm, &property.class, object)?;
    let is_inherited =
        property.prop.as_ref().is_some_and(|prop| prop.visibility != howdah_bytecode::Visibility::Private);
    let overriding = vm.class_of(object).props.get(&*property.name).filter(|_| is_inherited).cloned();
    let (kind, owner) = match overriding.or(property.prop) {
        Some(prop) => match prop.storage {
            Storage::Slot(_) => return Ok(prop),
            Storage::Static(_) => ("static", prop.owner),
            Storage::Virtual => ("virtual", prop.owner),
        },
        None => ("dynamic", property.class.id),
    };
    Err(refuse(
        vm,
        format!("Can not use {} on {kind} property {}::${}", vm.running().name, vm.class(owner), property.name),
    ))
}

#[builtin("ReflectionProperty::setRawValueWithoutLazyInitialization")]
fn set_raw_value_without_lazy_initialization(vm: &mut Vm, this: &Object, object: &Object, value: &Value) -> Result<()> {
    stored_prop(vm, this, object).and_then(|prop| vm.preset_prop(object, &prop, Some(value.clone())))
}

#[builtin("ReflectionProperty::skipLazyInitialization")]
fn skip_lazy_initialization(vm: &mut Vm, this: &Object, object: &Object) -> Result<()> {
    stored_prop(vm, this, object).and_then(|prop| vm.preset_prop(object, &prop, None))
}

#[builtin("ReflectionProperty::isLazy")]
fn is_lazy(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
    let property = property(vm, this)?;
    check_instance(vm, &property.class, object)?;
    Ok(property.prop.is_some_and(|prop| vm.is_lazy_prop(&vm.real_instance(object), &prop)))
}
