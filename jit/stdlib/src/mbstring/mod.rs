//! The `mbstring` extension.
//!
//! Most functions decode their text to code points, work on those, and encode the result. [`encoding`] does that for
//! each encoding in the [`catalog`], with the help of the file for its family.

pub(crate) mod case;
pub mod catalog;
pub(crate) mod convert;
pub(crate) mod detect;
pub mod encoding;
pub(crate) mod entities;
pub(crate) mod http;
pub(crate) mod kana;
pub(crate) mod language;
pub(crate) mod mime;
pub(crate) mod regex;
pub(crate) mod search;
pub mod settings;
pub(crate) mod shape;
mod shifted;
pub(crate) mod table;
mod transfer;
mod units;
mod utf7;

pub fn is_encoding(name: &[u8]) -> bool {
    catalog::find(name).is_some()
}
