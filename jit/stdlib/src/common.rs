//! The names that nearly every built-in uses.

pub(crate) use std::rc::Rc;

pub(crate) use howdah_runtime::ini::Setting;
pub(crate) use howdah_runtime::ops::{self, Number};
pub(crate) use howdah_runtime::{
    Array, Callable, Key, KeyBuf, Native, Object, Ref, Resource, Result, Step, Str, Tag, Thrown, Value, View, Vm,
};
pub(crate) use howdah_stdlib_macros::{behavior, builtin};

pub(crate) use crate::registry::constants;
pub(crate) use crate::signature::{ArrayRef, Blame, Nullable, Path};
pub(crate) use crate::{paced, span};

/// Makes a list.
macro_rules! list {
    ($($value:expr),* $(,)?) => { Array::from_iter([$(Value::from($value)),*]) };
}
pub(crate) use list;

/// Makes an array with string keys.
macro_rules! record {
    ($($name:expr => $value:expr),* $(,)?) => {{
        let mut record = Array::new();
        $(record.insert_named($name, Value::from($value));)*
        record
    }};
}
pub(crate) use record;

/// Bytes as a message shows them.
pub(crate) fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
