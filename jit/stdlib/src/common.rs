//! The names that nearly every built-in uses.

pub use std::rc::Rc;

pub use howdah_runtime::ini::Setting;
pub use howdah_runtime::ops::{self, Number};
pub use howdah_runtime::{
    Array, Callable, Key, KeyBuf, Leaf, Native, Object, Ref, Resource, Result, Step, Str, Tag, Thrown, Value, View, Vm,
};
pub use howdah_stdlib_macros::{behavior, builtin};

pub use crate::signature::{ArrayRef, Blame, Naming, Nullable, Path};
pub use crate::{constants, list, paced, record, span};

/// Makes a list.
#[macro_export]
macro_rules! list {
    ($($value:expr),* $(,)?) => { Array::from_iter([$(Value::from($value)),*]) };
}

/// Makes an array with string keys.
#[macro_export]
macro_rules! record {
    ($($name:expr => $value:expr),* $(,)?) => {{
        let mut record = Array::hash_with_capacity([$(stringify!($name)),*].len());
        $(record.insert_field($name, Value::from($value));)*
        record
    }};
}

/// Bytes as a message shows them.
pub fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
