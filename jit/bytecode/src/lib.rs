//! Howdah's bytecode: plain data that the front end writes and everything else reads.
//!
//! This crate is internal to Howdah and has no stable API.
//!
//! The machine has a stack, but most instructions name locals and literals directly through a
//! [`Src`]. Each instruction has one row in the table in `opcodes.rs`, and the stack has a fixed
//! depth at each [`Pc`], which [`verify`] works out.

#![forbid(unsafe_code)]

mod attribute;
mod class;
mod function;
mod literal;
mod liveness;
mod opcodes;
mod operand;
mod operator;
mod print;
mod table;
mod type_decl;
mod verify;

pub use attribute::*;
pub use class::*;
pub use function::*;
pub use literal::*;
pub use liveness::Liveness;
pub use opcodes::Op;
pub use operand::*;
pub use operator::*;
pub use table::{Flags, Use};
pub use type_decl::*;
pub use verify::{StackDepths, VerifyError, verify};

/// The longest source that is compiled. Compiling takes memory and time that no other limit counts.
pub const MAX_SOURCE_BYTES: usize = 32 << 20;
