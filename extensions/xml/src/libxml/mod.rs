//! What the XML extensions share.

pub mod errors;
pub mod html;
pub mod input;
pub mod load;
pub mod parser;
pub mod schema;
pub mod serialize;
pub mod tree;
pub mod xpath;
