//! The settings of `php.ini`, with the defaults that PHP has without that file.

use std::borrow::Cow;
use std::time::Duration;

use crate::ops::str_to_int;
use crate::{Level, Vm, heap};

pub struct Setting {
    pub name: &'static str,
    pub default: Option<&'static str>,
    /// Whether `ini_set` may change it.
    pub is_changeable: bool,
    /// Puts a new value into effect, or returns false to reject it.
    apply: fn(&mut Vm, &[u8]) -> bool,
}

impl Setting {
    const fn new(name: &'static str, default: &'static str) -> Self {
        Self { default: Some(default), ..Self::unset(name) }
    }

    const fn unset(name: &'static str) -> Self {
        Self { name, default: None, is_changeable: true, apply: |_, _| true }
    }

    const fn at_startup(self) -> Self {
        Self { is_changeable: false, ..self }
    }

    const fn applied(self, apply: fn(&mut Vm, &[u8]) -> bool) -> Self {
        Self { apply, ..self }
    }
}

/// In order of name.
pub static SETTINGS: &[Setting] = &[
    Setting::new("allow_url_fopen", "1").at_startup(),
    Setting::new("allow_url_include", "0").at_startup(),
    Setting::new("arg_separator.input", "&").at_startup(),
    Setting::new("arg_separator.output", "&").applied(is_not_empty),
    Setting::new("assert.active", "1"),
    Setting::new("assert.bail", "0"),
    Setting::unset("assert.callback"),
    Setting::new("assert.exception", "1"),
    Setting::new("assert.warning", "1"),
    Setting::new("date.timezone", "UTC"),
    Setting::new("default_charset", "UTF-8"),
    Setting::new("default_mimetype", "text/html"),
    Setting::new("disable_functions", "").at_startup(),
    Setting::new("display_errors", "1"),
    Setting::new("display_startup_errors", "1"),
    Setting::unset("error_log"),
    Setting::unset("error_reporting").applied(|vm, value| {
        vm.errors.reporting = if value.is_empty() { Level::ALL } else { str_to_int(value) };
        true
    }),
    Setting::new("fatal_error_backtraces", "1"),
    Setting::unset("fiber.stack_size"),
    Setting::new("hard_timeout", "2").at_startup(),
    Setting::new("html_errors", "0"),
    Setting::new("ignore_user_abort", "0"),
    Setting::new("implicit_flush", "1"),
    Setting::new("include_path", ".:").applied(is_not_empty),
    Setting::unset("internal_encoding"),
    Setting::new("log_errors", "0"),
    Setting::new("max_execution_time", "0").applied(|vm, value| {
        vm.set_script_deadline(parse_seconds(value));
        true
    }),
    Setting::new("max_input_nesting_level", "64").at_startup(),
    Setting::new("max_input_vars", "1000").at_startup(),
    Setting::new("memory_limit", "128M").applied(limit_memory),
    Setting::new("output_buffering", "0").at_startup(),
    Setting::new("pcre.backtrack_limit", "1000000").applied(|vm, value| set_limit(&mut vm.ini.backtrack_limit, value)),
    Setting::new("pcre.jit", "1"),
    Setting::new("pcre.recursion_limit", "100000").applied(|vm, value| set_limit(&mut vm.ini.recursion_limit, value)),
    Setting::new("precision", "14").applied(|vm, value| set_precision(&mut vm.ini.precision, value)),
    Setting::new("register_argc_argv", "0").at_startup(),
    Setting::new("serialize_precision", "-1")
        .applied(|vm, value| set_precision(&mut vm.ini.serialize_precision, value)),
    Setting::new("short_open_tag", "1").at_startup(),
    Setting::unset("sys_temp_dir").at_startup(),
    Setting::unset("unserialize_callback_func"),
    Setting::new("unserialize_max_depth", "4096"),
    Setting::unset("user_agent"),
    Setting::new("variables_order", "EGPCS").at_startup(),
    Setting::new("zend.assertions", "1"),
    Setting::new("zend.enable_gc", "1"),
    Setting::new("zend.exception_ignore_args", "0"),
    Setting::new("zend.exception_string_param_max_len", "15")
        .applied(|_, value| (0..=1_000_000).contains(&str_to_int(value))),
];

fn is_not_empty(_: &mut Vm, value: &[u8]) -> bool {
    !value.is_empty()
}

fn set_precision(precision: &mut i32, value: &[u8]) -> bool {
    let digits = str_to_int(value);
    if digits >= -1 {
        *precision = digits.try_into().unwrap_or(i32::MAX);
    }
    digits >= -1
}

fn set_limit(limit: &mut u32, value: &[u8]) -> bool {
    *limit = parse_quantity(value) as u32;
    true
}

fn limit_memory(vm: &mut Vm, value: &[u8]) -> bool {
    let limit = u64::try_from(parse_quantity(value)).ok();
    let is_allowed = vm.limits.memory_ceiling.is_none_or(|ceiling| limit.is_some_and(|limit| limit <= ceiling));
    let is_possible = is_allowed && limit.is_none_or(|limit| limit >= heap::bytes_in_use());
    if is_possible {
        heap::set_limit(limit);
    }
    is_possible
}

/// A number of bytes, such as `128M`.
pub fn parse_quantity(text: &[u8]) -> i64 {
    let unit: i64 = match text.trim_ascii_end().last() {
        Some(b'k' | b'K') => 1 << 10,
        Some(b'm' | b'M') => 1 << 20,
        Some(b'g' | b'G') => 1 << 30,
        _ => 1,
    };
    str_to_int(text).saturating_mul(unit)
}

fn parse_seconds(text: &[u8]) -> Option<Duration> {
    u64::try_from(str_to_int(text)).ok().filter(|&seconds| seconds > 0).map(Duration::from_secs)
}

fn position(name: &[u8]) -> Option<usize> {
    SETTINGS.binary_search_by(|setting| setting.name.as_bytes().cmp(name)).ok()
}

pub fn find_setting(name: &[u8]) -> Option<&'static Setting> {
    position(name).map(|at| &SETTINGS[at])
}

/// The value of each setting in one run. Those that hot paths read are also kept as numbers.
pub struct Settings {
    values: Vec<Option<Cow<'static, [u8]>>>,
    pub precision: i32,
    pub serialize_precision: i32,
    pub backtrack_limit: u32,
    pub recursion_limit: u32,
}

impl Default for Settings {
    fn default() -> Self {
        debug_assert!(SETTINGS.is_sorted_by_key(|setting| setting.name));
        let values = SETTINGS.iter().map(|setting| setting.default.map(|text| text.as_bytes().into())).collect();
        Self { values, precision: 14, serialize_precision: -1, backtrack_limit: 1_000_000, recursion_limit: 100_000 }
    }
}

impl Settings {
    /// `None` if the setting is unknown or has no value.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.values[position(name.as_bytes())?].as_deref()
    }

    pub fn flag(&self, name: &str) -> bool {
        let is_word_for_on =
            |value: &[u8]| ["on", "yes", "true"].iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
        self.get(name).is_some_and(|value| str_to_int(value) != 0 || is_word_for_on(value))
    }

    /// `max_execution_time`
    pub fn time_limit(&self) -> Option<Duration> {
        self.get("max_execution_time").and_then(parse_seconds)
    }

    pub fn int(&self, name: &str) -> i64 {
        self.get(name).map_or(0, parse_quantity)
    }
}

impl Vm {
    /// Changes a setting, unless it is unknown or the value is invalid.
    pub fn set_ini(&mut self, name: &[u8], value: &[u8]) -> bool {
        let Some(at) = position(name).filter(|&at| (SETTINGS[at].apply)(self, value)) else { return false };
        self.ini.values[at] = Some(value.to_vec().into());
        true
    }
}
