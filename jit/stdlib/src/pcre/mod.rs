//! The `pcre` extension.

pub(crate) mod engine;
pub(crate) mod matching;
mod native;
pub(crate) mod pattern;
pub(crate) mod replace;
pub(crate) mod settings;
