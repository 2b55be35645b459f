//! URLs and query strings.

pub(crate) mod parse;
pub(crate) mod query;
