//! The `mbstring` extension, without its regular expressions, mail and HTTP parts.

pub(crate) mod case;
pub(crate) mod convert;
pub(crate) mod encoding;
pub(crate) mod search;
pub(crate) mod settings;
pub(crate) mod shape;
