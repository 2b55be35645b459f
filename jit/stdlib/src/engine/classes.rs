//! Asking about classes and objects.

use howdah_bytecode::{ClassKind, Visibility};
use howdah_runtime::Class;
use howdah_runtime::class::{Storage, lowercase};
use howdah_runtime::object::Access;

use crate::common::*;
use crate::registry::{StandardLibrary, is_hidden};

/// The class of an object, or the one that a string names.
pub fn class_named_by(vm: &mut Vm, value: &Value, autoload: bool) -> Result<Option<Rc<Class>>> {
    match value.view() {
        View::Object(object) => Ok(Some(vm.class_of(object).clone())),
        View::Str(name) => vm.find_class_spelled(name, autoload),
        _ => Ok(None),
    }
}

fn require_class_or_object(vm: &mut Vm, value: &Value) -> Result<Rc<Class>> {
    class_named_by(vm, value, true)?.ok_or_else(|| {
        vm.argument_error(
            "TypeError",
            1,
            &format!("must be an object or a valid class name, {} given", vm.type_name(value)),
        )
    })
}

fn class_or_object(vm: &mut Vm, value: &Value) -> Result<Option<Rc<Class>>> {
    match value.tag() {
        Tag::Object | Tag::Str => class_named_by(vm, value, true),
        _ => Err(vm.wrong_type(1, "object|string", value)),
    }
}

#[builtin]
#[intrinsic(GetClass)]
fn get_class(vm: &mut Vm, #[optional] object: Option<&Object>) -> Result<Str> {
    if let Some(object) = object {
        return Ok(vm.class_of(object).name.clone());
    }
    let scope =
        vm.scope().ok_or_else(|| vm.error("get_class() without arguments must be called from within a class"))?;
    vm.deprecated("Calling get_class() without arguments is deprecated")?;
    Ok(vm.class(scope).name.clone())
}

#[builtin]
fn get_called_class(vm: &mut Vm) -> Result<Str> {
    let class = vm.called_class().ok_or_else(|| vm.error("get_called_class() must be called from within a class"))?;
    Ok(vm.class(class).name.clone())
}

#[builtin]
fn get_parent_class(vm: &mut Vm, #[optional] object_or_class: Option<&Value>) -> Result<Option<Str>> {
    let class = match object_or_class {
        Some(value) => Some(require_class_or_object(vm, value)?),
        None => {
            vm.deprecated("Calling get_parent_class() without arguments is deprecated")?;
            vm.scope().map(|scope| vm.class(scope).clone())
        }
    };
    Ok(class.and_then(|class| Some(class.parent.as_ref()?.name.clone())))
}

/// If a value's class is a subtype of the named one, whether it is a proper one.
fn subtyping(vm: &mut Vm, value: &Value, name: &[u8], allow_string: bool) -> Result<Option<bool>> {
    let class = if allow_string || value.tag() == Tag::Object { class_named_by(vm, value, true)? } else { None };
    let pair = class.zip(vm.find_class(name, false)?);
    Ok(pair.filter(|(class, other)| class.is_a(other.id)).map(|(class, other)| class.id != other.id))
}

#[builtin]
fn is_a(vm: &mut Vm, object_or_class: &Value, class: &[u8], #[default(false)] allow_string: bool) -> Result<bool> {
    Ok(subtyping(vm, object_or_class, class, allow_string)?.is_some())
}

#[builtin]
fn is_subclass_of(
    vm: &mut Vm,
    object_or_class: &Value,
    class: &[u8],
    #[default(true)] allow_string: bool,
) -> Result<bool> {
    Ok(subtyping(vm, object_or_class, class, allow_string)? == Some(true))
}

#[builtin]
fn get_class_vars(vm: &mut Vm, class: &Str) -> Result<Array> {
    let Some(class) = vm.find_class(class, true)? else {
        return Err(vm.argument_error("TypeError", 1, &format!("must be a valid class name, {class} given")));
    };
    vm.initialize_class(&class)?;
    let (instance, statics): (Vec<_>, Vec<_>) = class.props.values().partition(|prop| !prop.is_static());
    let mut vars = Array::new();
    for prop in instance.into_iter().chain(statics).filter(|prop| prop.storage != Storage::Virtual) {
        if !vm.is_hidden_prop(prop) && vm.can_see(prop.visibility, prop.owner, prop.root, vm.scope()) {
            vars.insert(&prop.name, vm.default_value(prop)?.or_null());
        }
    }
    Ok(vars)
}

#[builtin]
fn get_object_vars(vm: &mut Vm, object: &Object) -> Result<Array> {
    vm.visible_props(object, vm.scope())
}

#[builtin]
fn get_mangled_object_vars(vm: &mut Vm, object: &Object) -> Array {
    vm.mangled_props(object)
}

#[builtin]
fn get_class_methods(vm: &mut Vm, object_or_class: &Value) -> Result<Array> {
    let (class, scope) = (require_class_or_object(vm, object_or_class)?, vm.scope());
    Ok(class
        .methods
        .values()
        .filter(|method| !method.is_hidden() && vm.can_call(method, scope))
        .map(|method| Value::from(&method.name))
        .collect())
}

#[builtin]
fn method_exists(vm: &mut Vm, object_or_class: &Value, method: &[u8]) -> Result<bool> {
    let Some(class) = class_or_object(vm, object_or_class)? else { return Ok(false) };
    Ok(match class.method(&lowercase(method)) {
        Some(method) => {
            object_or_class.tag() == Tag::Object
                || method.modifiers.visibility != Visibility::Private
                || method.scope == Some(class.id)
        }
        None if let Some(inner) = object_or_class.as_object().and_then(|outer| vm.forwarding_target(outer)) => {
            method_exists(vm, &inner.into(), method)?
        }
        None => class.is_closure() && method.eq_ignore_ascii_case(b"__invoke"),
    })
}

#[builtin]
fn property_exists(vm: &mut Vm, object_or_class: &Value, property: &Str) -> Result<bool> {
    let Some(class) = class_or_object(vm, object_or_class)? else { return Ok(false) };
    let declared = class.props.get(property.as_bytes());

    if declared.is_some_and(|prop| prop.visibility != Visibility::Private || prop.owner == class.id) {
        return Ok(true);
    }
    let access = Access::from_scope(vm.scope());
    object_or_class.as_object().map_or(Ok(false), |object| vm.has_prop(object, property, &access))
}

fn exists(vm: &mut Vm, name: &Str, autoload: bool, kinds: &[ClassKind]) -> Result<bool> {
    Ok(vm.find_class_spelled(name, autoload)?.is_some_and(|class| {
        kinds.contains(&class.decl.kind) && !(class.decl.is_prelude && is_hidden(&lowercase(&class.name)))
    }))
}

#[builtin]
fn class_exists(vm: &mut Vm, class: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    exists(vm, class, autoload, &[ClassKind::Class, ClassKind::Enum])
}

#[builtin]
fn interface_exists(vm: &mut Vm, interface: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    exists(vm, interface, autoload, &[ClassKind::Interface])
}

#[builtin]
fn trait_exists(vm: &mut Vm, r#trait: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    exists(vm, r#trait, autoload, &[ClassKind::Trait])
}

#[builtin]
fn enum_exists(vm: &mut Vm, r#enum: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    exists(vm, r#enum, autoload, &[ClassKind::Enum])
}

#[builtin]
fn class_alias(vm: &mut Vm, class: &Str, alias: &[u8], #[default(true)] autoload: bool) -> Result<bool> {
    match vm.find_class(class, autoload)? {
        Some(class) => vm.reserve_lasting(alias.len()).and_then(|()| vm.alias_class(&class, alias)),
        None => vm.warn(format!("Class \"{class}\" not found")).map(|()| false),
    }
}

/// The library's classes of some kinds, and then the program's.
fn declared(vm: &mut Vm, kinds: &[ClassKind]) -> Result<Array> {
    let mut names = Array::new();
    for class in StandardLibrary::of(vm).all(|it| it.classes) {
        if exists(vm, &class.key.into(), false, kinds)? {
            names.push(class.item.name);
        }
    }
    for (key, class) in vm.declared_classes() {
        let is_alias = **key != *lowercase(&class.name);
        if kinds.contains(&class.decl.kind) && (is_alias || !class.decl.is_prelude) {
            names.push(if is_alias { key.into() } else { class.name.clone() });
        }
    }
    Ok(names)
}

#[builtin]
fn get_declared_classes(vm: &mut Vm) -> Result<Array> {
    declared(vm, &[ClassKind::Class, ClassKind::Enum])
}

#[builtin]
fn get_declared_interfaces(vm: &mut Vm) -> Result<Array> {
    declared(vm, &[ClassKind::Interface])
}

#[builtin]
fn get_declared_traits(vm: &mut Vm) -> Result<Array> {
    declared(vm, &[ClassKind::Trait])
}

#[builtin("Howdah\\copy_for_hook")]
fn copy_for_hook(vm: &mut Vm, object: &Object) -> Result<Object> {
    if !vm.class_of(object).has_plain_clone_hook() {
        return Err(vm.error("The object has no __clone method that all code may call"));
    }
    vm.copy_with_state(object)
}

#[builtin]
fn clone(
    vm: &mut Vm,
    object: &Object,
    #[named("withProperties")]
    #[default([])]
    changes: &Array,
) -> Result<Step> {
    let (changes, scope) = (changes.clone(), vm.scope());
    vm.clone_object(object, scope)?.then(vm, move |vm, copy| {
        if let Some(copy) = copy.as_object().filter(|_| !changes.is_empty()) {
            vm.update_clone(copy, &changes, &Access::from_scope(scope))?;
        }
        Ok(copy.into())
    })
}
