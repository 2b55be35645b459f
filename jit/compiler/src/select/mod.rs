//! The selectors, which choose the bytecode that is compiled together.

pub mod inline;
mod method;
mod profiled;
mod tracelet;

pub use method::select_method;
pub use profiled::{cover, select_profiled};
pub use tracelet::{Purpose, select_tracelet};
