//! The `hash` extension, and the standard functions that share its algorithms.

pub(crate) mod algorithms;
pub(crate) mod checksums;
pub(crate) mod context;
pub(crate) mod functions;
pub(crate) mod password;
