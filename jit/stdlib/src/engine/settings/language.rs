//! The settings that say which code runs, how it is compiled, and how it turns values into text.

use howdah_runtime::ini::Access;

use super::is_not_empty;
use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("precision", "14").checked(is_precision).applied(|vm, value| vm.ini.precision = digits(value)),
    Setting::new("serialize_precision", "-1")
        .checked(is_precision)
        .applied(|vm, value| vm.ini.serialize_precision = digits(value)),
    Setting::new("default_charset", "UTF-8").checked(super::request::fits_in_header),
    Setting::unset("internal_encoding"),
    Setting::unset("input_encoding"),
    Setting::unset("output_encoding"),
    Setting::unset("unserialize_callback_func"),
    Setting::new("short_open_tag", "1").per_directory(),
    Setting::new("include_path", ".:").checked(is_not_empty),
    Setting::unset("auto_prepend_file").per_directory(),
    Setting::unset("auto_append_file").per_directory(),
    Setting::new("disable_functions", "").system().checked(warn_of_exit).applied(disable_functions),
    Setting::new("zend.assertions", "1").checked(may_switch_assertions),
    Setting::new("zend.enable_gc", "1"),
    Setting::new("zend.multibyte", "0").access(Access::DirectoryOnly),
    // These two apply only with `zend.multibyte`.
    Setting::unset("zend.script_encoding").checked(needs_no_converting),
    Setting::new("zend.detect_unicode", "1"),
    Setting::new("highlight.comment", "#FF8000"),
    Setting::new("highlight.default", "#0000BB"),
    Setting::new("highlight.html", "#000000"),
    Setting::new("highlight.keyword", "#007700"),
    Setting::new("highlight.string", "#DD0000"),
];

fn digits(value: &[u8]) -> i32 {
    ops::str_to_int(value).try_into().unwrap_or(i32::MAX)
}

fn is_precision(_: &mut Vm, value: &[u8]) -> Result<bool> {
    Ok(ops::str_to_int(value) >= -1)
}

fn function_names(list: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    list.split(|byte| matches!(byte, b',' | b' ')).filter(|name| !name.is_empty()).map(<[u8]>::to_ascii_lowercase)
}

fn is_exit(name: &[u8]) -> bool {
    matches!(name, b"exit" | b"die")
}

fn warn_of_exit(vm: &mut Vm, list: &[u8]) -> Result<bool> {
    for name in function_names(list).filter(|name| is_exit(name)) {
        vm.warn(format!("Cannot disable function {}()", lossy(&name)))?;
    }
    Ok(true)
}

fn disable_functions(vm: &mut Vm, list: &[u8]) {
    vm.ini.disabled_functions = function_names(list).filter(|name| !is_exit(name)).collect();
}

/// Below zero, `assert()` is not compiled, which code that is already loaded can't follow.
fn may_switch_assertions(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    let new = vm.checked_quantity("zend.assertions", value)?;
    let old = vm.ini.int("zend.assertions");
    if !vm.ini.is_starting() && new != old && (new < 0 || old < 0) {
        return vm.warn("zend.assertions may be completely enabled or disabled only in php.ini").map(|()| false);
    }
    Ok(true)
}

fn needs_no_converting(vm: &mut Vm, encoding: &[u8]) -> Result<bool> {
    if vm.ini.flag("zend.multibyte") && !encoding.is_empty() && !encoding.eq_ignore_ascii_case(b"UTF-8") {
        return vm.fail_with(format!("Howdah does not support scripts in {} yet", lossy(encoding)));
    }
    Ok(true)
}
