//! The identity of objects, and the relatives of classes.

use howdah_runtime::Class;
use howdah_runtime::class::{Behavior, lowercase};

use crate::common::*;
use crate::engine::classes::class_named_by;
use crate::registry::{CATALOG, is_hidden};

#[behavior(
    "IteratorIterator",
    "RecursiveIteratorIterator",
    "SplFileObject",
    "GlobIterator",
    "WeakReference",
    "Fiber",
    "Random\\Randomizer",
    "Random\\Engine\\Secure"
)]
pub const UNCLONEABLE: Behavior = Behavior { is_uncloneable: true, ..Behavior::PLAIN };

#[builtin]
fn spl_classes() -> Array {
    let names = CATALOG
        .classes
        .iter()
        .filter(|it| it.extension == "SPL" && !is_hidden(it.key.as_bytes()))
        .map(|it| it.item.name);
    names.map(|name| (KeyBuf::Str(name.into()), Value::from(name))).collect()
}

#[builtin]
#[intrinsic(ObjectId)]
fn spl_object_id(object: &Object) -> u32 {
    object.id()
}

#[builtin]
fn spl_object_hash(object: &Object) -> String {
    format!("{:016x}0000000000000000", object.id())
}

fn relatives(vm: &mut Vm, value: &Value, autoload: bool, select: fn(&Class) -> Vec<&Class>) -> Result<Option<Array>> {
    match (class_named_by(vm, value, autoload)?, value.as_str()) {
        (Some(class), _) => {
            let shown = select(&class).into_iter().filter(|relative| !is_hidden(&lowercase(&relative.name)));
            Ok(Some(shown.map(|relative| (Key::Str(&relative.name), Value::from(&relative.name))).collect()))
        }
        (None, Some(name)) => vm.fail_with(format!(
            "Class {name} does not exist{}",
            if autoload { " and could not be loaded" } else { "" }
        )),
        (None, None) => Err(vm.wrong_type(1, "object|string", value)),
    }
}

#[builtin]
fn class_implements(vm: &mut Vm, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.interfaces.iter().map(Rc::as_ref).collect())
}

#[builtin]
fn class_parents(vm: &mut Vm, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.lineage().skip(1).collect())
}

#[builtin]
fn class_uses(vm: &mut Vm, object_or_class: &Value, #[default(true)] autoload: bool) -> Result<Option<Array>> {
    relatives(vm, object_or_class, autoload, |class| class.traits.iter().map(Rc::as_ref).collect())
}

/// Makes an object without calling its constructor.
#[builtin("Howdah\\instantiate")]
fn instantiate(vm: &mut Vm, class: &[u8]) -> Result<Object> {
    vm.require_class(class).and_then(|class| vm.instantiate(&class))
}

/// Whether a program's class has replaced a method, given in lower case.
#[builtin("Howdah\\is_overridden")]
fn is_overridden(vm: &mut Vm, object: &Object, method: &[u8]) -> bool {
    !vm.class_of(object).has_builtin_method(&lossy(method))
}
