//! The settings for files and streams.

use howdah_runtime::ini::is_on;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::unset("sys_temp_dir").system().in_extension("Core"),
    Setting::new("allow_url_fopen", "1").system().in_extension("Core"),
    Setting::new("allow_url_include", "0").system().checked(deprecate_url_include).in_extension("Core"),
    Setting::new("auto_detect_line_endings", "0").checked(deprecate_line_endings),
    // These three apply only to network streams, which Howdah refuses when they are opened.
    Setting::new("default_socket_timeout", "60"),
    Setting::unset("user_agent"),
    Setting::unset("from"),
];

fn deprecate_url_include(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    if is_on(value) {
        vm.deprecated("Directive 'allow_url_include' is deprecated")?;
    }
    Ok(true)
}

fn deprecate_line_endings(vm: &mut Vm, value: &[u8]) -> Result<bool> {
    if is_on(value) {
        vm.deprecated("auto_detect_line_endings is deprecated")?;
    }
    Ok(true)
}
