//! Escaping text for HTML, and undoing that.

pub(crate) mod strip;
pub(crate) mod dialect;
pub(crate) mod escape;
