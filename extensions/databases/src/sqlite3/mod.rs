//! The constants of `sqlite3`.

use crate::common::*;

constants! {
    Int: SQLITE3_ASSOC = 1, SQLITE3_NUM = 2, SQLITE3_BOTH = 3, SQLITE3_INTEGER = 1, SQLITE3_FLOAT = 2, SQLITE3_TEXT = 3,
    SQLITE3_BLOB = 4, SQLITE3_NULL = 5, SQLITE3_OPEN_READONLY = 1, SQLITE3_OPEN_READWRITE = 2, SQLITE3_OPEN_CREATE = 4,
    SQLITE3_DETERMINISTIC = 2048,
}

pub const SETTINGS: &[Setting] = &[
    Setting::unset("sqlite3.extension_dir").system().default_only(),
    Setting::new("sqlite3.defensive", "1").default_only(),
];
