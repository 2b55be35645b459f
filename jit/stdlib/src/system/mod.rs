//! The machine and the process that a script runs in.

pub(crate) mod addresses;
pub(crate) mod clock;
pub(crate) mod command;
pub(crate) mod process;
