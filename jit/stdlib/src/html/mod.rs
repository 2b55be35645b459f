//! Escaping text for HTML, and undoing that.

pub(crate) mod dialect;
pub(crate) mod escape;
pub(crate) mod strip;
