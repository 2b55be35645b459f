//! The `hash` extension, and the standard functions that share its algorithms.

pub mod algorithms;
pub(crate) mod blocks;
mod checksums;
pub(crate) mod context;
pub(crate) mod functions;
mod haval;
mod murmur;
mod snefru;
mod tiger;
