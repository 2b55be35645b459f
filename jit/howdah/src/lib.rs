//! Howdah is a PHP 8.5 engine whose region JIT emits WebAssembly. This crate embeds it in a Rust program.
//!
//! ```
//! use std::time::Duration;
//! use howdah::{Engine, ErrorKind, Source};
//!
//! let mut engine = Engine::builder().time_limit(Duration::from_secs(1)).build()?;
//! engine.register("rate", |(): ()| Ok(3))?;
//! engine.load(&Source::code("prices.php", "function total(array $items) { return array_sum($items) * rate(); }"))?;
//!
//! assert_eq!(engine.call::<i64>("total", ([1, 2, 4],))?, 21);
//! assert_eq!(engine.eval::<()>("while (true) {}").unwrap_err().kind(), ErrorKind::TimeLimit);
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! An engine has no files and no environment unless its [`Builder`] grants them.
//!
//! # Values
//!
//! Values are copied in and out, through serde. They may nest 256 levels deep.
//!
//! | Rust | PHP |
//! |---|---|
//! | `()`, `None` | `null` |
//! | `bool`, integers, floats | `bool`, `int`, `float` |
//! | `String`, `char`, bytes | `string`. One that isn't UTF-8 can be read as a `Vec<u8>`. |
//! | Sequences and tuples | A list |
//! | Maps and structs | An array with keys. An object can be read too, as its public properties. |
//! | Enums | The variant's name, or `[name => contents]`. A PHP enum is read as its value, or else its name. |

#![warn(missing_docs)]

mod backend;
mod builder;
mod data;
mod engine;
mod error;
mod function;
mod host;
mod library;
mod source;
mod ticker;
mod watchdog;
pub mod web;

pub use builder::{Builder, JitMode};
pub use engine::Engine;
pub use error::{Error, ErrorKind, Frame};
pub use source::Source;
pub use watchdog::Interrupter;
