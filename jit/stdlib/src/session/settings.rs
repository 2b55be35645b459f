//! The `session.*` settings, and the functions that read and change them.

use super::encoding::Format;
use super::storage::Storage;
use super::{id, is_idle, may_change, setting};
use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    plain("session.save_path", "").checked(|vm, value| Ok(is_changeable(vm)? && !value.contains(&0))),
    plain("session.name", "PHPSESSID").checked(check_name),
    plain("session.save_handler", "files").checked(check_storage),
    Setting::new("session.auto_start", "0").access(howdah_runtime::ini::Access::DirectoryOnly),
    plain("session.gc_probability", "1")
        .checked(|vm, value| is_at_least(vm, value, 0, "session.gc_probability must be greater than or equal to 0")),
    plain("session.gc_divisor", "100")
        .checked(|vm, value| is_at_least(vm, value, 1, "session.gc_divisor must be greater than 0")),
    plain("session.gc_maxlifetime", "1440"),
    plain("session.serialize_handler", "php").checked(check_format),
    plain("session.cookie_lifetime", "0")
        .checked(|vm, value| is_at_least(vm, value, 0, "CookieLifetime cannot be negative")),
    plain("session.cookie_path", "/"),
    plain("session.cookie_domain", ""),
    plain("session.cookie_secure", "0"),
    plain("session.cookie_partitioned", "0"),
    plain("session.cookie_httponly", "0"),
    plain("session.cookie_samesite", ""),
    plain("session.use_cookies", "1"),
    plain("session.use_only_cookies", "1")
        .checked(|vm, value| is_allowed(vm, !howdah_runtime::ini::is_on(value), "Disabling session.use_only_cookies")),
    plain("session.use_strict_mode", "0"),
    plain("session.referer_check", "")
        .checked(|vm, value| is_allowed(vm, !value.is_empty(), "Usage of session.referer_check")),
    plain("session.cache_limiter", "nocache"),
    plain("session.cache_expire", "180"),
    plain("session.sid_length", "32")
        .checked(|vm, value| check_id_shape(vm, "session.sid_length", value, 32, 22..=id::MAX_LENGTH as i64)),
    plain("session.sid_bits_per_character", "4")
        .checked(|vm, value| check_id_shape(vm, "session.sid_bits_per_character", value, 4, 4..=6)),
    plain("session.lazy_write", "1"),
    plain("session.use_trans_sid", "0").default_only(),
    // An upload has arrived in full before its request starts, so there is never any progress to record.
    upload_progress("session.upload_progress.enabled", "1"),
    upload_progress("session.upload_progress.cleanup", "1").default_only(),
    upload_progress("session.upload_progress.prefix", "upload_progress_").default_only(),
    upload_progress("session.upload_progress.name", "PHP_SESSION_UPLOAD_PROGRESS").default_only(),
    upload_progress("session.upload_progress.freq", "1%").default_only(),
    upload_progress("session.upload_progress.min_freq", "1").default_only(),
];

/// A setting that takes any value, but only between sessions.
const fn plain(name: &'static str, default: &'static str) -> Setting {
    Setting::new(name, default).checked(|vm, _| is_changeable(vm))
}

const fn upload_progress(name: &'static str, default: &'static str) -> Setting {
    Setting::new(name, default).access(howdah_runtime::ini::Access::DirectoryOnly)
}

fn is_changeable(vm: &mut Vm) -> Result<bool> {
    Ok(vm.ini.is_starting() || may_change(vm, "ini settings")?)
}

fn is_at_least(vm: &mut Vm, value: &[u8], least: i64, complaint: &str) -> Result<bool> {
    Ok(is_changeable(vm)? && (ops::str_to_int(value) >= least || vm.fail_with(complaint)?))
}

fn is_allowed(vm: &mut Vm, is_deprecated: bool, what: &str) -> Result<bool> {
    let is_changeable = is_changeable(vm)?;
    if is_changeable && is_deprecated {
        vm.deprecate_here(format!("{what} INI setting is deprecated"))?;
    }
    Ok(is_changeable)
}

fn check_id_shape(
    vm: &mut Vm,
    name: &str,
    value: &[u8],
    usual: i64,
    range: std::ops::RangeInclusive<i64>,
) -> Result<bool> {
    let number: Option<i64> = lossy(value).parse().ok();
    if !is_allowed(vm, number != Some(usual), name)? {
        return Ok(false);
    }
    let complaint = format!("session.configuration \"{name}\" must be between {} and {}", range.start(), range.end());
    Ok(number.is_some_and(|number| range.contains(&number)) || vm.fail_with(complaint)?)
}

fn check_name(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    let is_valid = !name.is_empty()
        && ops::parse_numeric(name).whole().is_none()
        && !name.iter().any(|byte| b"\0=,;.[ \t\r\n\x0b\x0c".contains(byte));
    let complaint = format!(
        "session.name \"{}\" must not be numeric, empty, contain null bytes or any of the following characters \
         \"=,;.[ \\t\\r\\n\\013\\014\"",
        lossy(crate::var::dump::until_nul(name))
    );
    Ok(is_changeable(vm)? && (is_valid || vm.fail_with(complaint)?))
}

/// As in PHP, an unknown one is taken at start-up, and `session_start` then fails by its name.
fn check_storage(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    match Storage::named(name) {
        _ if !is_changeable(vm)? => Ok(false),
        Some(Storage::User) => vm.fail_with("Session save handler \"user\" cannot be set by ini_set()"),
        None if !vm.ini.is_starting() => {
            vm.fail_with(format!("Session save handler \"{}\" cannot be found", lossy(name)))
        }
        _ => Ok(true),
    }
}

fn check_format(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    let complaint = format!("Serialization handler \"{}\" cannot be found", lossy(name));
    Ok(is_changeable(vm)? && (Format::named(name).is_some() || vm.fail_with(complaint)?))
}

/// Gives a setting's value, and then changes it if there is a new one. `None` if this is no time for that.
fn exchange(vm: &mut Vm, name: &str, subject: &str, new: Option<&[u8]>) -> Result<Option<Str>> {
    let old = setting(vm, name);
    if let Some(new) = new {
        if !may_change(vm, subject)? {
            return Ok(None);
        }
        vm.change_ini(name.as_bytes(), new)?;
    }
    Ok(Some(old))
}

#[builtin]
fn session_name(vm: &mut Vm, name: Option<Path>) -> Result<Option<Str>> {
    exchange(vm, "session.name", "name", name.as_ref().map(|name| &name[..]))
}

#[builtin]
fn session_save_path(vm: &mut Vm, path: Option<Path>) -> Result<Option<Str>> {
    exchange(vm, "session.save_path", "save path", path.as_ref().map(|path| &path[..]))
}

#[builtin]
fn session_cache_limiter(vm: &mut Vm, value: Option<&[u8]>) -> Result<Option<Str>> {
    exchange(vm, "session.cache_limiter", "cache limiter", value)
}

#[builtin]
fn session_cache_expire(vm: &mut Vm, value: Option<i64>) -> Result<Option<i64>> {
    const SUBJECT: &str = "cache expiration";
    let old = vm.ini.int("session.cache_expire");
    match value {
        Some(new) if is_idle(vm, SUBJECT)? => {
            Ok(exchange(vm, "session.cache_expire", SUBJECT, Some(&ops::int_to_str(new)))?.map(|_| old))
        }
        _ => Ok(Some(old)),
    }
}

#[builtin]
fn session_module_name(vm: &mut Vm, module: Option<&[u8]>) -> Result<Option<&'static str>> {
    let old = Storage::configured(vm).map_or("", Storage::name);
    let Some(module) = module else { return Ok(Some(old)) };
    if !may_change(vm, "save handler module")? {
        return Ok(None);
    }
    match Storage::named(module) {
        Some(Storage::User) => Err(vm.invalid(1, "cannot be \"user\"")),
        Some(Storage::Files) => vm.change_ini(b"session.save_handler", module).map(|_| Some(old)),
        None => vm.fail_with(format!("Session handler module \"{}\" cannot be found", lossy(module))),
    }
}

/// Each has a setting, whose name is this after `session.cookie_`.
const COOKIE_PARAMETERS: [&str; 7] = ["lifetime", "path", "domain", "secure", "partitioned", "httponly", "samesite"];

fn is_switch(parameter: &str) -> bool {
    matches!(parameter, "secure" | "partitioned" | "httponly")
}

#[builtin]
fn session_get_cookie_params(vm: &mut Vm) -> Array {
    let mut parameters = Array::new();
    for parameter in COOKIE_PARAMETERS {
        let name = format!("session.cookie_{parameter}");
        let value: Value = match parameter {
            "lifetime" => vm.ini.int(&name).into(),
            _ if is_switch(parameter) => vm.ini.flag(&name).into(),
            _ => setting(vm, &name).into(),
        };
        parameters.insert_named(parameter, value);
    }
    parameters
}

#[builtin]
fn session_set_cookie_params(
    vm: &mut Vm,
    #[typed("array|int")] lifetime_or_options: &Value,
    path: Option<&Str>,
    domain: Option<&Str>,
    secure: Option<bool>,
    httponly: Option<bool>,
) -> Result<bool> {
    if !vm.ini.flag("session.use_cookies") {
        return vm.fail_with("Session cookies cannot be used when session.use_cookies is disabled");
    }
    if !may_change(vm, "cookie parameters")? {
        return Ok(false);
    }
    let further: [(&str, Value); 4] = [
        ("path", path.cloned().into()),
        ("domain", domain.cloned().into()),
        ("secure", secure.into()),
        ("httponly", httponly.into()),
    ];
    let given = match lifetime_or_options.as_array() {
        Some(options) => {
            if let Some(at) = further.iter().position(|(_, value)| !value.is_null()) {
                return Err(vm.invalid(at + 2, "must be null when argument #1 ($lifetime_or_options) is an array"));
            }
            cookie_options(vm, options)?
        }
        None => {
            let further = further.into_iter().filter(|(_, value)| !value.is_null());
            std::iter::once(("lifetime", lifetime_or_options.clone())).chain(further).collect()
        }
    };
    for (parameter, value) in given {
        let text = if is_switch(parameter) { ops::int_to_str(value.to_bool().into()) } else { vm.to_str(&value)? };
        if !vm.change_ini(format!("session.cookie_{parameter}").as_bytes(), &text)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn cookie_options(vm: &mut Vm, options: &Array) -> Result<Vec<(&'static str, Value)>> {
    const ARGUMENT: &str = "Argument #1 ($lifetime_or_options)";
    let mut given = Vec::new();
    for (key, value) in options {
        let Key::Str(name) = key else {
            vm.warn_here(format!("{ARGUMENT} must contain only string keys"))?;
            continue;
        };
        match COOKIE_PARAMETERS.into_iter().find(|parameter| name.eq_ignore_ascii_case(parameter.as_bytes())) {
            Some(parameter) => given.push((parameter, value.read())),
            None => vm.warn_here(format!("{ARGUMENT} contains an unrecognized key \"{name}\""))?,
        }
    }
    vm.require(!given.is_empty(), 1, "must contain at least 1 valid key")?;
    Ok(given)
}
