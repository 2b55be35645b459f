//! The same version of PCRE2 for every host. This crate is internal to Howdah and has no stable API.

#[cfg(target_family = "wasm")]
mod browser;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use pcre2_sys::*;

/// Whether the functions exist. Building them for a browser takes clang.
pub const IS_BUILT: bool = cfg!(is_built);
