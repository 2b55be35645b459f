//! Stream contexts. They keep their options, which none of Howdah's own streams has a use for.

use std::cell::RefCell;

use crate::common::*;

#[derive(Default)]
struct Context(RefCell<Value>);

impl Native for Context {
    fn resource_kind(&self) -> &'static str {
        "stream-context"
    }
}

#[derive(Default)]
struct DefaultContext(Option<Resource>);

pub fn default_context(vm: &mut Vm) -> Resource {
    let context =
        vm.extension::<DefaultContext>().0.take().unwrap_or_else(|| vm.new_resource(Rc::new(Context::default())));
    vm.extension::<DefaultContext>().0.insert(context).clone()
}

#[builtin]
fn stream_context_create(vm: &mut Vm, options: Option<&Array>, _params: Option<&Array>) -> Resource {
    vm.new_resource(Rc::new(Context(RefCell::new(options.into()))))
}

#[builtin]
fn stream_context_get_default(vm: &mut Vm, _options: Option<&Array>) -> Resource {
    default_context(vm)
}

#[builtin]
fn stream_context_get_options(stream_or_context: &Resource) -> Array {
    stream_or_context.native::<Context>().and_then(|context| context.0.borrow().as_array().cloned()).unwrap_or_default()
}

#[builtin]
fn stream_context_set_option(context: &Resource, wrapper_or_options: &Str, option_name: &Str, value: &Value) -> bool {
    let keys = [wrapper_or_options.clone(), option_name.clone()];
    context
        .native::<Context>()
        .map(|context| crate::url::query::assign_path(&mut context.0.borrow_mut(), &keys, value.clone()))
        .is_some()
}
