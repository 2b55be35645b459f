//! Mathematical functions.

pub(crate) mod bases;
pub(crate) mod elementary;
pub(crate) mod rounding;
