//! PHP's extensions for compression, encodings, numbers, ciphers and archives. This crate is internal to Howdah and
//! has no stable API.

mod bcmath;
mod fileinfo;
mod iconv;
mod image;
mod normalizer;
mod openssl;
mod phar;
mod zlib;

use howdah_stdlib::{common, engine, registry, signature};

/// What this crate declares.
pub static CATALOG: registry::Catalog = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
