//! SQLite, which is bundled. All the unsafe code of this crate is here.

pub mod callbacks;
pub mod connection;
mod guard;
mod statement;
