//! The settings of `mbstring`.

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::unset("mbstring.detect_order").default_only(),
    Setting::new("mbstring.encoding_translation", "0").per_directory().default_only(),
    Setting::unset("mbstring.http_input").default_only(),
    Setting::unset("mbstring.http_output").default_only(),
    Setting::new("mbstring.http_output_conv_mimetypes", r"^(text/|application/xhtml\+xml)"),
    Setting::unset("mbstring.internal_encoding").default_only(),
    Setting::new("mbstring.language", "neutral").default_only(),
    Setting::new("mbstring.regex_retry_limit", "1000000"),
    Setting::new("mbstring.regex_stack_limit", "100000"),
    Setting::new("mbstring.strict_detection", "0").default_only(),
    Setting::unset("mbstring.substitute_character").default_only(),
];
