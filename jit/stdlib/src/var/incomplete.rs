//! `__PHP_Incomplete_Class`, whose properties can be listed and serialized again, but not used.

use howdah_runtime::class::Behavior;
use howdah_runtime::object::PropRequest;

use super::serialize::INCOMPLETE_NAME;
use crate::common::*;

#[behavior("__PHP_Incomplete_Class")]
pub const INCOMPLETE: Behavior = Behavior { intercept: Some(intercept), ..Behavior::PLAIN };

fn complaint(object: &Object, action: &str) -> String {
    let name = object.dynamic_props().and_then(|props| props.get_named(INCOMPLETE_NAME)?.as_str().cloned());
    let name = name.unwrap_or_else(|| "unknown".into());
    format!(
        "The script tried to {action} on an incomplete object. Please ensure that the class definition \"{name}\" of \
         the object you are trying to operate on was loaded _before_ unserialize() gets called or provide an \
         autoloader to load the class definition"
    )
}

fn intercept(vm: &mut Vm, object: &Object, _: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    match request {
        PropRequest::Unset => Err(vm.error(complaint(object, "delete property"))),
        PropRequest::Set(_) | PropRequest::Reach | PropRequest::Modify => {
            Err(vm.error(complaint(object, "modify a property")))
        }
        PropRequest::Get { .. } | PropRequest::Isset { .. } | PropRequest::Exists => {
            let function = Some(vm.running()).filter(|func| !func.name.is_empty());
            let function = function.map_or_else(|| "main".to_owned(), |func| vm.func_name(func));
            vm.warn(format!("{function}(): {}", complaint(object, "access a property")))?;
            Ok(Some(if matches!(request, PropRequest::Get { .. }) { Value::NULL } else { Value::FALSE }.into()))
        }
    }
}

#[builtin("__PHP_Incomplete_Class::__·forward")]
fn refuse_call(vm: &mut Vm, this: &Object, _name: &Value, _arguments: &Value) -> Result<()> {
    Err(vm.error(complaint(this, "call a method")))
}
