//! The settings of `pcre`.

use howdah_runtime::ini::parse_quantity;

use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("pcre.backtrack_limit", "1000000")
        .applied(|vm, value| vm.ini.backtrack_limit = parse_quantity(value) as u32),
    Setting::new("pcre.jit", "1"),
    Setting::new("pcre.recursion_limit", "100000")
        .applied(|vm, value| vm.ini.recursion_limit = parse_quantity(value) as u32),
];
