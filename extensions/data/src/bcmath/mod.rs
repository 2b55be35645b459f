//! Arithmetic on decimal numbers of any length.

mod decimal;
pub mod functions;
