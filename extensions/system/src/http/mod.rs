//! The `http` and `https` wrappers.

mod request;
pub(crate) mod wrapper;
