//! Howdah's optimizing compiler: from bytecode, by regions and SSA, to WebAssembly.
//!
//! This crate is internal to Howdah and has no stable API.

pub mod settings;
