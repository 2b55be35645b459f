//! The `date` extension.

mod calendar;
pub(crate) mod database;
pub(crate) mod format;
pub(crate) mod functions;
pub(crate) mod interval;
mod layouts;
pub(crate) mod moment;
mod parse;
mod parse_format;
mod relative;
pub(crate) mod zone;

use crate::common::*;

/// The native state of an object whose constructor must have run.
fn state_of<T: Native>(vm: &mut Vm, object: &Object) -> Result<Rc<T>> {
    object.native().ok_or_else(|| {
        let class = vm.class_of(object);
        let base = class.lineage().find(|class| class.decl.is_prelude).filter(|base| base.id != class.id);
        let inheriting = base.map_or_else(String::new, |base| format!(" (inheriting {base})"));
        let problem = "has not been correctly initialized by calling parent::__construct() in its constructor";
        vm.throw("DateObjectError", format!("Object of type {class}{inheriting} {problem}"))
    })
}

/// An object of the class that a static method was called on.
fn new_called(vm: &mut Vm, called: &Value) -> Result<Object> {
    let class = called
        .as_class()
        .or(called.as_object().map(Object::class_id))
        .ok_or_else(|| vm.error("There is no class to instantiate"))?;
    vm.instantiate(&vm.class(class).clone())
}

/// An object's own properties, and then some of its state.
fn with_props(vm: &Vm, object: &Object, state: Array) -> Array {
    let mut props = vm.mangled_props(object);
    state.iter().for_each(|(key, value)| props.insert(key, value.clone()));
    props
}
