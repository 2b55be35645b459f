//! Child processes.

pub mod child;
pub mod open;
pub mod shell;
