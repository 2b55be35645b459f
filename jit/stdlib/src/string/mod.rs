//! String functions. They work on bytes, in the C locale.

pub(crate) mod byte_set;
pub(crate) mod case;
pub(crate) mod compare;
pub(crate) mod encode;
pub(crate) mod format;
pub(crate) mod locale;
pub(crate) mod pack;
pub(crate) mod replace;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod shape;
pub(crate) mod slashes;
pub(crate) mod split;
pub(crate) mod version;

/// C's `isspace`.
pub use howdah_runtime::ops::is_numeric_space as is_space;
