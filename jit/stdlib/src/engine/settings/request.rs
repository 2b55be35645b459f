//! The settings that say how a request's input is read, and how its output is sent.

use super::is_not_empty;
use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("variables_order", "EGPCS").per_directory().checked(is_not_empty),
    Setting::unset("request_order").per_directory(),
    Setting::new("register_argc_argv", "0").per_directory(),
    Setting::new("auto_globals_jit", "1").per_directory(),
    Setting::new("arg_separator.input", "&").per_directory().checked(is_not_empty),
    Setting::new("arg_separator.output", "&").checked(is_not_empty),
    Setting::new("max_input_time", "-1").per_directory(),
    Setting::new("max_input_nesting_level", "64").per_directory(),
    Setting::new("max_input_vars", "1000").per_directory(),
    Setting::new("enable_post_data_reading", "1").per_directory(),
    Setting::new("post_max_size", "8M").per_directory(),
    Setting::new("file_uploads", "1").system(),
    Setting::new("upload_max_filesize", "2M").per_directory(),
    Setting::unset("upload_tmp_dir").system(),
    Setting::new("max_file_uploads", "20").per_directory(),
    Setting::new("max_multipart_body_parts", "-1").per_directory(),
    Setting::new("expose_php", "1").system(),
    Setting::new("default_mimetype", "text/html").checked(fits_in_header),
    Setting::new("ignore_user_abort", "0"),
    Setting::new("implicit_flush", "1"),
    Setting::new("output_buffering", "0").per_directory(),
    Setting::unset("output_handler").per_directory(),
];

pub(super) fn fits_in_header(_: &mut Vm, value: &[u8]) -> Result<bool> {
    Ok(!value.iter().any(|byte| matches!(byte, b'\0' | b'\r' | b'\n')))
}
