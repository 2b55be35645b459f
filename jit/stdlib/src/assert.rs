//! `assert()`, and its settings.

use howdah_runtime::ini::is_on;

use crate::common::*;

constants! { Int: ASSERT_ACTIVE = 1, ASSERT_CALLBACK = 2, ASSERT_BAIL = 3, ASSERT_WARNING = 4, ASSERT_EXCEPTION = 5 }

pub const SETTINGS: &[Setting] = &[
    Setting::new("assert.active", "1").checked(|vm, value| deprecate_if(vm, "active", !is_on(value))),
    Setting::new("assert.bail", "0").checked(|vm, value| deprecate_if(vm, "bail", is_on(value))),
    Setting::unset("assert.callback")
        .checked(|vm, value| deprecate_if(vm, "callback", !value.is_empty()))
        .applied(|vm, _| vm.extension::<Callback>().0 = None),
    Setting::new("assert.exception", "1").checked(|vm, value| deprecate_if(vm, "exception", !is_on(value))),
    Setting::new("assert.warning", "1").checked(|vm, value| deprecate_if(vm, "warning", !is_on(value))),
];

/// What `assert_options` has put in place of the setting `assert.callback`.
#[derive(Default)]
struct Callback(Option<Value>);

fn deprecate_if(vm: &mut Vm, name: &str, differs_from_default: bool) -> Result<bool> {
    if differs_from_default {
        vm.deprecate_here(format!("assert.{name} INI setting is deprecated"))?;
    }
    Ok(true)
}

fn callback(vm: &mut Vm) -> Value {
    let configured = Value::from(vm.ini.text("assert.callback"));
    vm.extension::<Callback>().0.clone().unwrap_or(configured)
}

#[builtin]
#[intrinsic(Assert)]
fn assert(
    vm: &mut Vm,
    assertion: &Value,
    #[typed("Throwable|string|null")]
    #[default(null)]
    description: &Value,
) -> Result<bool> {
    if assertion.to_bool() || !vm.ini.flag("assert.active") || vm.ini.int("zend.assertions") < 1 {
        return Ok(true);
    }
    if let Some(exception) = description.as_object() {
        return Err(vm.throw_object(exception.clone()));
    }
    let callback = callback(vm);
    if !callback.is_null() {
        let callee = vm.dynamic_callee(&callback)?;
        let (file, line) = vm.location();
        let mut args = vec![(&file).into(), line.into(), Value::NULL];
        args.extend(description.as_str().map(Value::from));
        vm.call(&callee, args)?;
    }
    match description.as_str() {
        Some(message) if vm.ini.flag("assert.exception") => return Err(vm.throw("AssertionError", message)),
        None if vm.ini.flag("assert.exception") => return Err(vm.throw("AssertionError", "assert(false)")),
        _ if !vm.ini.flag("assert.warning") => {}
        Some(message) => vm.warn_here([message, &b" failed"[..]].concat())?,
        None => vm.warn_here("Assertion failed")?,
    }
    if vm.ini.flag("assert.bail") { Err(vm.exit(255)) } else { Ok(false) }
}

#[builtin]
fn assert_options(vm: &mut Vm, option: i64, #[optional] value: Option<&Value>) -> Result<Value> {
    vm.deprecated("Function assert_options() is deprecated since 8.3")?;
    let name = match option {
        ASSERT_ACTIVE => "assert.active",
        ASSERT_BAIL => "assert.bail",
        ASSERT_WARNING => "assert.warning",
        ASSERT_EXCEPTION => "assert.exception",
        ASSERT_CALLBACK => {
            let old = callback(vm);
            if let Some(value) = value {
                vm.extension::<Callback>().0 = Some(value.clone());
            }
            return Ok(old);
        }
        _ => return Err(vm.invalid(1, "must be an ASSERT_* constant")),
    };
    let old = i64::from(vm.ini.flag(name));
    if let Some(value) = value {
        let value = vm.to_str(value)?;
        vm.set_ini(name.as_bytes(), &value);
    }
    Ok(old.into())
}
