//! The `json` extension.

pub(crate) mod decode;
pub(crate) mod encode;

use crate::common::*;

constants! {
    Int: JSON_INVALID_UTF8_IGNORE = 1 << 20, JSON_INVALID_UTF8_SUBSTITUTE = 1 << 21, JSON_THROW_ON_ERROR = 1 << 22,
    JSON_ERROR_NONE = 0, JSON_ERROR_DEPTH = 1, JSON_ERROR_STATE_MISMATCH = 2, JSON_ERROR_CTRL_CHAR = 3,
    JSON_ERROR_SYNTAX = 4, JSON_ERROR_UTF8 = 5, JSON_ERROR_RECURSION = 6, JSON_ERROR_INF_OR_NAN = 7,
    JSON_ERROR_UNSUPPORTED_TYPE = 8, JSON_ERROR_INVALID_PROPERTY_NAME = 9, JSON_ERROR_UTF16 = 10,
    JSON_ERROR_NON_BACKED_ENUM = 11,
}

/// By the value of each `JSON_ERROR_*`.
const MESSAGES: [&str; 12] = [
    "No error",
    "Maximum stack depth exceeded",
    "State mismatch (invalid or malformed JSON)",
    "Control character error, possibly incorrectly encoded",
    "Syntax error",
    "Malformed UTF-8 characters, possibly incorrectly encoded",
    "Recursion detected",
    "Inf and NaN cannot be JSON encoded",
    "Type is not supported",
    "The decoded property name is invalid",
    "Single unpaired UTF-16 surrogate in unicode escape",
    "Non-backed enums have no default serialization",
];

#[derive(Default)]
struct LastError(i64);

/// Why encoding or decoding stops early.
enum Stop {
    /// With a `JSON_ERROR_*`.
    Invalid(i64),
    Thrown(Thrown),
}

impl From<Thrown> for Stop {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

type Progress<T> = std::result::Result<T, Stop>;

/// Records how a call went, or throws if the flags ask for that.
fn conclude<T>(vm: &mut Vm, progress: Progress<T>, flags: i64) -> Result<Option<T>> {
    let (result, code) = match progress {
        Ok(result) => (Some(result), JSON_ERROR_NONE),
        Err(Stop::Invalid(code)) => (None, code),
        Err(Stop::Thrown(thrown)) => return Err(thrown),
    };
    if flags & JSON_THROW_ON_ERROR == 0 {
        vm.extension::<LastError>().0 = code;
    } else if result.is_none() {
        let exception = vm.new_exception("JsonException", MESSAGES[code as usize].as_bytes())?;
        vm.set_exception_field(&exception, "code", code.into());
        return Err(vm.throw_object(exception));
    }
    Ok(result)
}

#[builtin]
fn json_last_error(vm: &mut Vm) -> i64 {
    vm.extension::<LastError>().0
}

#[builtin]
fn json_last_error_msg(vm: &mut Vm) -> &'static str {
    MESSAGES[json_last_error(vm) as usize]
}
