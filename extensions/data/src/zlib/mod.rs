//! Compression: of whole strings, piece by piece, and of files.

pub mod codec;
pub mod contexts;
pub mod files;
pub mod functions;
