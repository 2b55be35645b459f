//! Settings that tune something which Howdah, or PHP's own command, doesn't have. No value changes what a script does.

use howdah_runtime::ini::is_on;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    // `dl()` and `get_browser()`.
    Setting::new("enable_dl", "1").system(),
    Setting::new("extension_dir", "").system(),
    Setting::unset("browscap").system(),
    // `mail()` on Windows.
    Setting::new("SMTP", "localhost"),
    Setting::new("smtp_port", "25"),
    Setting::unset("sendmail_from"),
    // CGI.
    Setting::unset("doc_root").system(),
    Setting::unset("user_dir").system(),
    // PHP's debug builds, its cache of paths and its native stacks.
    Setting::new("report_memleaks", "1").checked(deprecate_report_memleaks),
    Setting::new("report_zend_debug", "0"),
    Setting::new("zend.signal_check", "0").system(),
    Setting::new("realpath_cache_size", "4096K").system(),
    Setting::new("realpath_cache_ttl", "120").system(),
    Setting::new("zend.max_allowed_stack_size", "0").system(),
    Setting::new("zend.reserved_stack_size", "0").system(),
    Setting::unset("fiber.stack_size").checked(is_stack_size),
];

fn deprecate_report_memleaks(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    if !is_on(value) {
        vm.deprecate_here("Directive 'report_memleaks' is deprecated")?;
    }
    Ok(true)
}

fn is_stack_size(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    if vm.checked_quantity("fiber.stack_size", value)? < 0 {
        return vm.warn("fiber.stack_size must be a positive number").map(|()| false);
    }
    Ok(true)
}
