//! The settings that say which errors are reported, and where.

use howdah_runtime::Level;
use howdah_runtime::ini::is_on;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("display_errors", "1"),
    Setting::new("display_startup_errors", "1"),
    Setting::new("html_errors", "0"),
    Setting::new("docref_root", "").default_only(),
    Setting::new("docref_ext", ""),
    Setting::new("xmlrpc_errors", "0").system().default_only(),
    Setting::new("xmlrpc_error_number", "0"),
    Setting::unset("error_prepend_string"),
    Setting::unset("error_append_string"),
    Setting::new("log_errors", "0"),
    Setting::unset("error_log").checked(crate::engine::log::is_allowed_log),
    Setting::new("error_log_mode", "0644"),
    Setting::new("ignore_repeated_errors", "0").applied(|vm, value| vm.ini.ignores_repeated_errors = is_on(value)),
    Setting::new("ignore_repeated_source", "0"),
    Setting::unset("error_reporting").applied(report_levels),
    Setting::new("fatal_error_backtraces", "1"),
    Setting::new("zend.exception_ignore_args", "0"),
    Setting::new("zend.exception_string_param_max_len", "15")
        .checked(|_, value| Ok((0..=1_000_000).contains(&ops::str_to_int(value)))),
];

fn report_levels(vm: &mut Vm, _: &[u8]) {
    vm.errors.set_reporting(vm.ini.get("error_reporting").map_or(Level::ALL, ops::str_to_int));
}
