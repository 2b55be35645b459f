//! Reading and changing the settings of `php.ini`.

use howdah_runtime::ini::{SETTINGS, Setting, find_setting, parse_quantity};
use rustc_hash::FxHashMap;

use crate::common::*;

constants! { Int: INI_USER = 1, INI_PERDIR = 2, INI_SYSTEM = 4, INI_ALL = 7 }

/// The values that changed settings had when the script started.
#[derive(Default)]
struct Originals(FxHashMap<&'static str, Str>);

fn current(vm: &Vm, setting: &Setting) -> Str {
    vm.ini.get(setting.name).unwrap_or_default().into()
}

fn change(vm: &mut Vm, name: &[u8], value: &[u8]) -> Option<Str> {
    let setting = find_setting(name).filter(|setting| setting.is_changeable)?;
    let old = current(vm, setting);
    vm.extension::<Originals>().0.entry(setting.name).or_insert_with(|| old.clone());
    vm.set_ini(name, value).then_some(old)
}

#[builtin]
fn ini_get(vm: &mut Vm, option: &[u8]) -> Option<Str> {
    Some(current(vm, find_setting(option)?))
}

#[builtin("ini_set", "ini_alter")]
fn ini_set(vm: &mut Vm, option: &[u8], value: &Value) -> Result<Option<Str>> {
    if matches!(value.tag(), Tag::Array | Tag::Object | Tag::Resource) {
        return Err(vm.argument_error("TypeError", 2, "must be of type string|int|float|bool|null"));
    }
    vm.to_str(value).map(|value| change(vm, option, &value))
}

#[builtin]
fn ini_restore(vm: &mut Vm, option: &[u8]) {
    if let Some(original) = vm.extension::<Originals>().0.remove(&*lossy(option)) {
        vm.set_ini(option, &original);
    }
}

#[builtin]
fn ini_get_all(vm: &mut Vm, extension: Option<&Str>, #[default(true)] details: bool) -> Result<Option<Array>> {
    if let Some(extension) = extension.filter(|name| !super::environment::extension_loaded(name)) {
        return vm.fail_with(format!("Extension \"{extension}\" cannot be found"));
    }
    let mut all = Array::new();
    for setting in
        SETTINGS.iter().filter(|setting| extension.is_none_or(|prefix| setting.name.as_bytes().starts_with(prefix)))
    {
        let local = Value::from(vm.ini.get(setting.name));
        let global = vm.extension::<Originals>().0.get(setting.name).map_or(local.clone(), Value::from);
        let access = if setting.is_changeable { INI_ALL } else { INI_SYSTEM };
        let entry = if details {
            record! { "global_value" => global, "local_value" => local, "access" => access }.into()
        } else {
            local
        };
        all.insert_named(setting.name, entry);
    }
    Ok(Some(all))
}

#[builtin]
fn ini_parse_quantity(shorthand: &[u8]) -> i64 {
    parse_quantity(shorthand)
}

#[builtin]
fn get_include_path(vm: &mut Vm) -> Option<Str> {
    ini_get(vm, b"include_path")
}

#[builtin]
fn set_include_path(vm: &mut Vm, include_path: Path) -> Option<Str> {
    change(vm, b"include_path", &include_path)
}

#[builtin]
fn set_time_limit(vm: &mut Vm, seconds: i64) -> bool {
    change(vm, b"max_execution_time", &ops::int_to_str(seconds)).is_some()
}

/// No `php.ini` is ever read.
#[builtin("php_ini_loaded_file", "php_ini_scanned_files")]
fn php_ini_loaded_file() -> Option<Str> {
    None
}

#[builtin]
fn get_cfg_var(_option: &[u8]) -> Option<Str> {
    None
}
