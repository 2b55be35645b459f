//! PDO, mysqli and sqlite3. This crate is internal to Howdah and has no stable API.
//!
//! Each of the [`drivers`] speaks to one kind of database, and [`bridge`] gives the prelude one way to use them all.
//! The classes that programs see are written in PHP over that, in a folder for each extension.

mod bridge;
mod drivers;
mod mysqli;
mod sqlite3;

use howdah_stdlib::{common, registry, signature};

/// What this crate declares.
pub static CATALOG: registry::Catalog = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
