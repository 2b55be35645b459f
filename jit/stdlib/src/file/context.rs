//! Stream contexts, which carry options to wrappers.

use std::cell::RefCell;

use super::stream::Stream;
use crate::common::*;

constants! {
    Int: STREAM_NOTIFY_RESOLVE = 1, STREAM_NOTIFY_CONNECT = 2, STREAM_NOTIFY_AUTH_REQUIRED = 3,
    STREAM_NOTIFY_MIME_TYPE_IS = 4, STREAM_NOTIFY_FILE_SIZE_IS = 5, STREAM_NOTIFY_REDIRECTED = 6,
    STREAM_NOTIFY_PROGRESS = 7, STREAM_NOTIFY_COMPLETED = 8, STREAM_NOTIFY_FAILURE = 9, STREAM_NOTIFY_AUTH_RESULT = 10,
    STREAM_NOTIFY_SEVERITY_INFO = 0, STREAM_NOTIFY_SEVERITY_WARN = 1, STREAM_NOTIFY_SEVERITY_ERR = 2,
}

#[derive(Default)]
pub struct Context {
    /// By wrapper, and then by name.
    options: RefCell<Array>,
    notification: RefCell<Option<Value>>,
}

impl Native for Context {
    fn resource_kind(&self) -> &'static str {
        "stream-context"
    }
}

impl Context {
    fn set_option(&self, wrapper: &Str, name: &Str, value: Value) {
        self.options.borrow_mut().update(Key::Str(wrapper), |entry| {
            let mut options = std::mem::take(entry).into_array().unwrap_or_default();
            options.insert(Key::Str(name), value);
            *entry = options.into();
        });
    }

    fn set_options(&self, vm: &mut Vm, all: &Array) -> Result<()> {
        for (wrapper, options) in all {
            let (Key::Str(wrapper), Ok(options)) = (wrapper, options.read().into_array()) else {
                return Err(
                    vm.throw("ValueError", r#"Options should have the form ["wrappername"]["optionname"] = $value"#)
                );
            };
            for (name, value) in &options {
                if let Key::Str(name) = name {
                    self.set_option(wrapper, name, value.read());
                }
            }
        }
        Ok(())
    }

    fn set_params(&self, vm: &mut Vm, params: &Array) -> Result<()> {
        if let Some(notification) = params.get_named("notification") {
            self.notification.replace(Some(notification.read()));
        }
        match params.get_named("options").map(|options| options.read().into_array()) {
            None => Ok(()),
            Some(Ok(options)) => self.set_options(vm, &options),
            Some(Err(_)) => Err(vm.type_error("Invalid stream/context parameter")),
        }
    }
}

/// A context's options for one wrapper.
pub fn options_of(context: Option<&Resource>, wrapper: &str) -> Array {
    let options = context.and_then(Resource::native::<Context>).map(|context| context.options.borrow().clone());
    options.and_then(|all| all.get_named(wrapper)?.as_array().cloned()).unwrap_or_default()
}

pub fn set_option_of(context: &Resource, wrapper: &str, name: &str, value: Value) {
    if let Some(context) = context.native::<Context>() {
        context.set_option(&wrapper.into(), &name.into(), value);
    }
}

pub fn notification_of(context: Option<&Resource>) -> Option<Value> {
    context?.native::<Context>()?.notification.borrow().clone()
}

#[derive(Default)]
struct DefaultContext(Option<Resource>);

fn new_context(vm: &mut Vm) -> Resource {
    vm.new_resource(Rc::new(Context::default()))
}

pub fn default_context_if_made(vm: &mut Vm) -> Option<Resource> {
    vm.extension::<DefaultContext>().0.clone()
}

/// Checks a function's `$context`.
pub fn context_or_default(vm: &mut Vm, given: Option<&Resource>) -> Result<Resource> {
    match given {
        Some(given) if given.native::<Context>().is_some() => Ok(given.clone()),
        Some(_) => Err(vm.throw_here("TypeError", "supplied resource is not a valid Stream-Context resource")),
        None => {
            let context = default_context_if_made(vm).unwrap_or_else(|| new_context(vm));
            Ok(vm.extension::<DefaultContext>().0.insert(context).clone())
        }
    }
}

/// A function's first argument, which is a context or a stream. A stream that has no context is given one.
fn context_of(vm: &mut Vm, resource: &Resource) -> Result<Rc<Context>> {
    let context = match resource.native::<Stream>() {
        Some(stream) => stream.context.borrow_mut().get_or_insert_with(|| new_context(vm)).native(),
        None => resource.native(),
    };
    context.ok_or_else(|| vm.argument_error("TypeError", 1, "must be a valid stream/context"))
}

#[builtin]
fn stream_context_create(vm: &mut Vm, options: Option<&Array>, params: Option<&Array>) -> Result<Resource> {
    let context = Rc::new(Context::default());
    let resource = vm.new_resource(context.clone());
    options.map_or(Ok(()), |options| context.set_options(vm, options))?;
    params.map_or(Ok(()), |params| context.set_params(vm, params))?;
    Ok(resource)
}

#[builtin]
fn stream_context_get_default(vm: &mut Vm, options: Option<&Array>) -> Result<Resource> {
    stream_context_set_default(vm, options.unwrap_or(&Array::new()))
}

#[builtin]
fn stream_context_set_default(vm: &mut Vm, options: &Array) -> Result<Resource> {
    let context = context_or_default(vm, None)?;
    stream_context_set_options(vm, &context, options).map(|_| context)
}

#[builtin]
fn stream_context_get_options(vm: &mut Vm, stream_or_context: &Resource) -> Result<Array> {
    Ok(context_of(vm, stream_or_context)?.options.borrow().clone())
}

#[builtin("stream_context_set_options", returns = "true")]
fn stream_context_set_options(vm: &mut Vm, context: &Resource, options: &Array) -> Result<bool> {
    context_of(vm, context)?.set_options(vm, options).map(|()| true)
}

#[builtin("stream_context_set_option", returns = "true")]
fn stream_context_set_option(
    vm: &mut Vm,
    context: &Resource,
    #[typed("array|string")] wrapper_or_options: &Value,
    option_name: Option<&Str>,
    #[optional] value: Option<&Value>,
) -> Result<bool> {
    if let Some(options) = wrapper_or_options.as_array() {
        if option_name.is_none() && value.is_none() {
            let advice = "use stream_context_set_options() instead";
            vm.deprecated(format!("Calling stream_context_set_option() with 2 arguments is deprecated, {advice}"))?;
        }
        let condition = "when argument #2 ($wrapper_or_options) is an array";
        vm.require(option_name.is_none(), 3, &format!("must be null {condition}"))?;
        vm.require(value.is_none(), 4, &format!("cannot be provided {condition}"))?;
        return stream_context_set_options(vm, context, options);
    }
    let context = context_of(vm, context)?;
    let condition = "when argument #2 ($wrapper_or_options) is a string";
    let name = option_name.ok_or_else(|| vm.invalid(3, format!("cannot be null {condition}")))?;
    let value = value.ok_or_else(|| vm.invalid(4, format!("must be provided {condition}")))?;
    context.set_option(&vm.to_str(wrapper_or_options)?, name, value.clone());
    Ok(true)
}

#[builtin("stream_context_set_params", returns = "true")]
fn stream_context_set_params(vm: &mut Vm, context: &Resource, params: &Array) -> Result<bool> {
    context_of(vm, context)?.set_params(vm, params).map(|()| true)
}

#[builtin]
fn stream_context_get_params(vm: &mut Vm, context: &Resource) -> Result<Array> {
    let context = context_of(vm, context)?;
    let mut params = Array::new();
    if let Some(notification) = &*context.notification.borrow() {
        params.insert_named("notification", notification.clone());
    }
    params.insert_named("options", &*context.options.borrow());
    Ok(params)
}
