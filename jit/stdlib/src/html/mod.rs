//! Escaping text for HTML, and undoing that.

mod charset;
pub(crate) mod dialect;
pub(crate) mod escape;
pub(crate) mod strip;
