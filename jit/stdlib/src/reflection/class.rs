//! `ReflectionClass`: what kind of class it is, its relatives, and making its objects.

use howdah_bytecode::{ClassKind, TraitRule, Visibility};
use howdah_runtime::class::lowercase;
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::{Class, Func};

use super::{Subject, class_argument, reflect_class, refuse, state};
use crate::common::*;
use crate::registry::is_hidden;

pub(super) fn class_of(vm: &mut Vm, this: &Object) -> Result<Rc<Class>> {
    state(vm, this, |subject| if let Subject::Class(class, _) = subject { Some(class.clone()) } else { None })
}

#[builtin("ReflectionClass::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[named("objectOrClass")]
    #[typed("object|string")]
    class: &Value,
) -> Result<Value> {
    Ok(Subject::Class(class_argument(vm, class)?, Value::NULL).attach(vm, this))
}

#[builtin("ReflectionObject::__construct")]
fn construct_for_object(vm: &mut Vm, this: &Object, object: &Object) -> Value {
    Subject::Class(vm.class(vm.class_of(object).id).clone(), object.into()).attach(vm, this)
}

#[builtin("ReflectionClass::isAnonymous")]
fn is_anonymous(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(class_of(vm, this)?.decl.is_anonymous)
}

#[builtin("ReflectionClass::isInterface")]
fn is_interface(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(class_of(vm, this)?.is_interface())
}

#[builtin("ReflectionClass::isTrait")]
fn is_trait(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(class_of(vm, this)?.is_trait())
}

#[builtin("ReflectionClass::isEnum")]
fn is_enum(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(class_of(vm, this)?.is_enum())
}

#[builtin("ReflectionClass::isAbstract")]
fn is_abstract(vm: &mut Vm, this: &Object) -> Result<bool> {
    let class = class_of(vm, this)?;
    Ok(class.decl.modifiers.is_abstract || class.methods.values().any(|method| method.modifiers.is_abstract))
}

fn is_concrete(class: &Class) -> bool {
    class.decl.kind == ClassKind::Class && !class.decl.modifiers.is_abstract
}

fn is_absent_or_public(method: &Option<Rc<Func>>) -> bool {
    method.as_ref().is_none_or(|method| method.modifiers.visibility == Visibility::Public)
}

#[builtin("ReflectionClass::isInstantiable")]
fn is_instantiable(vm: &mut Vm, this: &Object) -> Result<bool> {
    let class = class_of(vm, this)?;
    Ok(is_concrete(&class) && is_absent_or_public(&class.magic.construct))
}

#[builtin("ReflectionClass::isCloneable")]
fn is_cloneable(vm: &mut Vm, this: &Object) -> Result<bool> {
    let class = class_of(vm, this)?;
    Ok(is_concrete(&class) && class.is_cloneable() && is_absent_or_public(&class.magic.clone))
}

#[builtin("ReflectionClass::isIterable", "ReflectionClass::isIterateable")]
fn is_iterable(vm: &mut Vm, this: &Object) -> Result<bool> {
    let class = class_of(vm, this)?;
    Ok(is_concrete(&class) && class.is_traversable())
}

#[builtin("ReflectionClass::isInstance")]
fn is_instance(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
    let class = class_of(vm, this)?;
    Ok(vm.class_of(object).is_a(class.id))
}

/// A class that is given by its reflector or its name. `kind` is what the caller hopes that it is.
fn related_class(vm: &mut Vm, given: &Value, kind: &str) -> Result<Rc<Class>> {
    if let Some(reflector) = given.as_object() {
        return class_of(vm, reflector);
    }
    let name = vm.to_str(given)?;
    vm.find_class(&name, true)?.ok_or_else(|| refuse(vm, format!("{kind} \"{name}\" does not exist")))
}

#[builtin("ReflectionClass::isSubclassOf")]
fn is_subclass_of(vm: &mut Vm, this: &Object, #[typed("ReflectionClass|string")] class: &Value) -> Result<bool> {
    let (other, class) = (related_class(vm, class, "Class")?, class_of(vm, this)?);
    Ok(class.id != other.id && class.is_a(other.id))
}

#[builtin("ReflectionClass::implementsInterface")]
fn implements_interface(
    vm: &mut Vm,
    this: &Object,
    #[typed("ReflectionClass|string")] interface: &Value,
) -> Result<bool> {
    let interface = related_class(vm, interface, "Interface")?;
    if !interface.is_interface() {
        return Err(refuse(vm, format!("{interface} is not an interface")));
    }
    Ok(class_of(vm, this)?.is_a(interface.id))
}

#[builtin("ReflectionClass::getParentClass", returns = "ReflectionClass|false")]
fn get_parent_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
    class_of(vm, this)?.parent.as_ref().map(|parent| reflect_class(vm, parent)).transpose()
}

fn shown(classes: &[Rc<Class>]) -> impl Iterator<Item = &Rc<Class>> {
    classes.iter().filter(|class| !is_hidden(&lowercase(&class.name)))
}

fn by_name(vm: &mut Vm, classes: &[Rc<Class>]) -> Result<Array> {
    shown(classes).map(|class| Ok((Key::Str(&class.name), reflect_class(vm, class)?.into()))).collect()
}

fn names(classes: &[Rc<Class>]) -> Array {
    shown(classes).map(|class| Value::from(&class.name)).collect()
}

#[builtin("ReflectionClass::getInterfaces")]
fn get_interfaces(vm: &mut Vm, this: &Object) -> Result<Array> {
    class_of(vm, this).and_then(|class| by_name(vm, &class.interfaces))
}

#[builtin("ReflectionClass::getInterfaceNames")]
fn get_interface_names(vm: &mut Vm, this: &Object) -> Result<Array> {
    Ok(names(&class_of(vm, this)?.interfaces))
}

/// None of PHP's own classes uses a trait, though the prelude's do.
fn shown_traits(class: &Class) -> &[Rc<Class>] {
    if class.decl.is_prelude { &[] } else { &class.traits }
}

#[builtin("ReflectionClass::getTraits")]
fn get_traits(vm: &mut Vm, this: &Object) -> Result<Array> {
    class_of(vm, this).and_then(|class| by_name(vm, shown_traits(&class)))
}

#[builtin("ReflectionClass::getTraitNames")]
fn get_trait_names(vm: &mut Vm, this: &Object) -> Result<Array> {
    Ok(names(shown_traits(&*class_of(vm, this)?)))
}

#[builtin("ReflectionClass::getTraitAliases")]
fn get_trait_aliases(vm: &mut Vm, this: &Object) -> Result<Array> {
    let (class, mut aliases) = (class_of(vm, this)?, Array::new());
    for rule in &class.decl.trait_rules {
        if let TraitRule::Alias { from, method, alias: Some(alias), .. } = rule {
            let having = || {
                class.traits.iter().find(|used| used.method(&lowercase(method)).is_some()).map(|used| &used.decl.name)
            };
            aliases.insert_named(&**alias, from.as_ref().or_else(having).map(|from| format!("{from}::{method}")));
        }
    }
    Ok(aliases)
}

#[builtin("ReflectionClass::newInstanceWithoutConstructor")]
fn new_instance_without_constructor(vm: &mut Vm, this: &Object) -> Result<Object> {
    let class = class_of(vm, this)?;
    if class.decl.is_prelude && class.decl.kind == ClassKind::Class && class.is_final() && class.slots.is_empty() {
        let message = format!(
            "Class {class} is an internal class marked as final that cannot be instantiated without invoking its constructor"
        );
        return Err(refuse(vm, message));
    }
    vm.instantiate(&class)
}

/// Calls a new object's constructor, and gives the object. If that fails, it is never destructed.
pub(super) fn construct_with(vm: &mut Vm, object: Object, call: impl FnOnce(&mut Vm) -> Result<Step>) -> Result<Step> {
    let is_destructible = object.has(ObjectFlags::DESTRUCTIBLE);
    object.mark(ObjectFlags::DESTRUCTIBLE, false);
    call(vm)?.then(vm, move |_, _| {
        object.mark(ObjectFlags::DESTRUCTIBLE, is_destructible);
        Ok(Step::done(object))
    })
}

#[builtin("ReflectionClass::newInstance", returns = "object")]
fn new_instance(vm: &mut Vm, this: &Object, #[forwarded] args: &[Value]) -> Result<Step> {
    new_instance_args(vm, this, &super::function::variadic_array(vm, args))
}

#[builtin("ReflectionClass::newInstanceArgs", returns = "?object")]
fn new_instance_args(vm: &mut Vm, this: &Object, #[default([])] args: &Array) -> Result<Step> {
    let class = class_of(vm, this)?;
    let object = vm.instantiate(&class)?;
    let problem = match &class.magic.construct {
        Some(constructor) if is_absent_or_public(&class.magic.construct) => {
            let callee = Callable::method(constructor, &object);
            return construct_with(vm, object, |vm| Step::call_with_array(vm, callee, args));
        }
        Some(_) => format!("Access to non-public constructor of class {class}"),
        None if args.is_empty() => return Ok(Step::done(object)),
        None => format!("Class {class} does not have a constructor, so you cannot pass any constructor arguments"),
    };
    Err(refuse(vm, problem))
}
