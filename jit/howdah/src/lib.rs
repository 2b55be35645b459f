//! Howdah is a PHP 8.5 engine whose region JIT emits WebAssembly.
//!
//! This crate provides the `howdah` command. It has no embedding API yet.
