//! Settings that tune something which Howdah, or PHP's own command, doesn't have. No value changes what a script does.

use howdah_runtime::ini::is_on;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    // `dl()` and `get_browser()`.
    Setting::new("enable_dl", "1").system(),
    Setting::new("extension_dir", "").system(),
    Setting::unset("browscap").system(),
    // `mail()` and the system's log.
    Setting::new("SMTP", "localhost"),
    Setting::new("smtp_port", "25"),
    Setting::unset("sendmail_from"),
    Setting::new("sendmail_path", "/usr/sbin/sendmail -t -i").system(),
    Setting::new("mail.add_x_header", "0").per_directory(),
    Setting::new("mail.mixed_lf_and_crlf", "0").per_directory(),
    Setting::new("mail.cr_lf_mode", "crlf").per_directory(),
    Setting::unset("mail.log").per_directory(),
    Setting::unset("mail.force_extra_parameters").per_directory(),
    Setting::new("syslog.facility", "LOG_USER").system(),
    Setting::new("syslog.ident", "php").system(),
    Setting::new("syslog.filter", "no-ctrl")
        .checked(|_, value| Ok(matches!(value, b"all" | b"no-ctrl" | b"ascii" | b"raw"))),
    // CGI.
    Setting::unset("doc_root").system(),
    Setting::unset("user_dir").system(),
    Setting::new("user_ini.filename", ".user.ini").system(),
    Setting::new("user_ini.cache_ttl", "300").system(),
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
