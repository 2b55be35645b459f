//! Running and reading PHP archives.

mod archive;
pub mod functions;
pub mod wrapper;
