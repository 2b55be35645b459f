//! The Standard PHP Library. Its classes are written in PHP, beside these modules.

pub(crate) mod array_object;
pub(crate) mod autoload;
pub(crate) mod binary_heap;
pub(crate) mod objects;
pub(crate) mod positions;
