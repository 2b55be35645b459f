//! PHP's XML extensions. This crate is internal to Howdah and has no stable API.
//!
//! [`libxml`] has what they share: a tree, a parser, a serializer, XPath and validation. PHP's objects stand for
//! attributes too, move between documents and report lines, so the tree is our own. `xmlparser` cuts XML into tokens,
//! and `xmloxide` parses HTML, DTDs and XPath, checks RELAX NG and DTDs, and canonicalizes.

mod dom;
mod libxml;
mod simplexml;
mod xml;
mod xmlreader;

use howdah_stdlib::{common, engine, registry, signature};

/// What this crate declares.
pub static CATALOG: registry::Catalog = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
