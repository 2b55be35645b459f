//! Reading and changing settings from PHP.

use howdah_runtime::ini::{Access, Entry, read_quantity};

use crate::common::*;
use crate::engine::environment::extension_loaded;
use crate::url::query::assign_path;

constants! { Int: INI_USER = 1, INI_PERDIR = 2, INI_SYSTEM = 4, INI_ALL = 7 }

/// Gives the old value, if the change is made.
fn change(vm: &mut Vm, name: &[u8], value: &[u8]) -> Result<Option<Str>> {
    let old = ini_get(vm, name);
    Ok(if vm.change_ini(name, value)? { old } else { None })
}

#[builtin]
fn ini_get(vm: &mut Vm, option: &[u8]) -> Option<Str> {
    Some(vm.ini.entry(option)?.current.as_deref().unwrap_or_default().into())
}

#[builtin("ini_set", "ini_alter")]
fn ini_set(vm: &mut Vm, option: &[u8], #[typed("string|int|float|bool|null")] value: &Value) -> Result<Option<Str>> {
    if matches!(value.tag(), Tag::Array | Tag::Object | Tag::Resource) {
        return Err(vm.argument_error("TypeError", 2, "must be of type string|int|float|bool|null"));
    }
    let value = vm.to_str(value)?;
    change(vm, option, &value)
}

#[builtin]
fn ini_restore(vm: &mut Vm, option: &[u8]) {
    // A script can only narrow `open_basedir`.
    if option != b"open_basedir" && vm.ini.entry(option).is_some_and(|it| it.setting.access == Access::Anywhere) {
        vm.restore_setting(option);
    }
}

#[builtin]
fn ini_get_all(vm: &mut Vm, extension: Option<&Str>, #[default(true)] details: bool) -> Result<Option<Array>> {
    if let Some(name) = extension.filter(|name| !extension_loaded(vm, name) || name.iter().any(u8::is_ascii_uppercase))
    {
        return vm.fail_with(format!("Extension \"{name}\" cannot be found"));
    }
    let is_wanted = |entry: &&Entry| extension.is_none_or(|name| name.eq_ignore_ascii_case(entry.extension.as_bytes()));
    let mut entries: Vec<&Entry> = vm.ini.entries().filter(is_wanted).collect();
    entries.sort_by_cached_key(|entry| entry.setting.name.to_ascii_lowercase());
    let mut all = Array::new();
    for Entry { setting, at_startup, current, .. } in entries {
        let mut shown = Value::from(current.as_deref());
        if details {
            let access = setting.access as i64;
            shown =
                record! { "global_value" => at_startup.as_deref(), "local_value" => shown, "access" => access }.into();
        }
        all.insert_named(setting.name, shown);
    }
    Ok(Some(all))
}

#[builtin]
fn ini_parse_quantity(vm: &mut Vm, shorthand: &[u8]) -> Result<i64> {
    let (quantity, problem) = read_quantity(shorthand);
    if let Some(problem) = problem {
        vm.warn(problem)?;
    }
    Ok(quantity)
}

#[builtin]
fn get_include_path(vm: &mut Vm) -> Option<Str> {
    ini_get(vm, b"include_path")
}

#[builtin]
fn set_include_path(vm: &mut Vm, include_path: Path) -> Result<Option<Str>> {
    change(vm, b"include_path", &include_path)
}

#[builtin]
fn set_time_limit(vm: &mut Vm, seconds: i64) -> Result<bool> {
    vm.change_ini(b"max_execution_time", &ops::int_to_str(seconds))
}

#[builtin]
fn php_ini_loaded_file(vm: &mut Vm) -> Option<Vec<u8>> {
    vm.ini.configuration.loaded_file.clone()
}

#[builtin]
fn php_ini_scanned_files(vm: &mut Vm) -> Option<Str> {
    let files = &vm.ini.configuration.scanned_files;
    (!files.is_empty()).then(|| Str::concat(&[&files.join(&b",\n"[..]), b"\n"]))
}

#[builtin]
fn get_cfg_var(vm: &mut Vm, option: &[u8]) -> Option<Value> {
    let mut found = None;
    for assignment in vm.ini.configuration.assignments.iter().filter(|it| it.name == option) {
        let offset = assignment.offset.as_deref().map(Str::from);
        assign_path(found.get_or_insert(Value::NULL), offset.as_slice(), assignment.value[..].into());
    }
    found
}
