//! The `pcre` extension.

pub(crate) mod engine;
pub(crate) mod matching;
#[cfg(not(target_family = "wasm"))]
mod native;
pub(crate) mod pattern;
pub(crate) mod replace;
