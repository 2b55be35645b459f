//! The `date` extension.

mod calendar;
pub(crate) mod database;
pub(crate) mod datetime;
mod difference;
pub(crate) mod format;
pub(crate) mod functions;
pub(crate) mod interval;
mod moment;
mod parse;
pub(crate) mod period;
pub(crate) mod procedural;
mod relative;
pub(crate) mod settings;
pub(crate) mod state;
pub(crate) mod sun;
mod tables;
pub(crate) mod timezone;
mod zone;

use howdah_runtime::ClassId;

use crate::common::*;

/// The native state of an object whose constructor must have run.
fn state_of<T: Native + Clone>(vm: &mut Vm, object: &Object) -> Result<T> {
    match object.native::<T>() {
        Some(state) => Ok((*state).clone()),
        None => Err(uninitialized(vm, object.class_id())),
    }
}

fn uninitialized(vm: &mut Vm, class: ClassId) -> Thrown {
    let class = vm.class(class);
    let base = class.lineage().find(|class| class.decl.is_prelude).filter(|base| base.id != class.id);
    let inheriting = base.map_or_else(String::new, |base| format!(" (inheriting {base})"));
    let problem = "has not been correctly initialized by calling parent::__construct() in its constructor";
    vm.throw("DateObjectError", format!("Object of type {class}{inheriting} {problem}"))
}

/// The name of the built-in class that an object's class is, or extends.
fn base_class(vm: &Vm, object: &Object) -> Str {
    vm.class_of(object).lineage().last().map_or_else(Str::empty, |base| (*base.decl.name).into())
}

/// An object of the class that a static method was called on.
fn new_called(vm: &mut Vm, called: &Value) -> Result<Object> {
    let class = called
        .as_class()
        .or(called.as_object().map(Object::class_id))
        .ok_or_else(|| vm.error("There is no class to instantiate"))?;
    vm.instantiate(&vm.class(class).clone())
}

fn holding(object: Object, state: impl Native) -> Object {
    object.set_native(Rc::new(state));
    object
}
