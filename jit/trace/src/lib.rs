//! The trace: a record of what the JIT did in one run, as versioned JSON.
//!
//! This crate is internal to Howdah and has no stable API. The JSON is stable: a version may gain keys,
//! but none is renamed, removed or given another meaning. Reasons, types and instructions are text from
//! the compiler's own tables, so the compiler can change without the format.
//!
//! A trace may come from anywhere, so nothing here assumes that an id or an index in one leads anywhere.

#![forbid(unsafe_code)]

mod bounds;
pub mod breakdown;
mod excerpt;
mod file;
pub mod findings;
mod merge;
mod program;
mod requests;
mod time;
mod translation;
pub mod words;

pub use bounds::MAX_WRITTEN_BYTES;
pub use file::{MAX_READ_BYTES, ReadError, VERSION};
pub use program::*;
pub use requests::*;
pub use time::*;
pub use translation::*;

/// Keys with nothing to say are left out, which nearly halves a trace.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares parts of a trace. A key that is missing reads as its default, and one that is unknown is ignored.
macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$field_doc])* #[serde(skip_serializing_if = "crate::is_default")] pub $field: $type,)*
        }
    )*};
}

use records;
