//! Howdah's optimizing compiler: from bytecode, by regions and SSA, to WebAssembly.
//!
//! This crate is internal to Howdah and has no stable API.
//!
//! 1. [`select`] chooses a [`region`] of type-guarded blocks, from live types or from a [`profile`].
//! 2. [`irgen`] turns that into [`ir`], inlining calls on the way.
//! 3. [`opt`] runs the passes.
//! 4. [`wasm`] emits a module, which follows the [`abi`].
//!
//! The first two read the program's facts through a [`Context`]. The IR holds none of them and no
//! counted value, so the last two can run on another thread.

#![forbid(unsafe_code)]

pub mod abi;
mod cfg;
mod context;
mod facts;
pub mod ir;
pub mod irgen;
pub mod opt;
pub mod profile;
pub mod region;
pub mod select;
pub mod settings;
pub mod types;
pub mod wasm;

pub use context::{Context, LiveFrame, LiveTypes, Location, SourceKey};
pub use facts::Facts;
