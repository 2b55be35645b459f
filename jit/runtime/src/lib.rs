//! Howdah's runtime: the heap, PHP's semantics and the interpreter.
//!
//! This crate is internal to Howdah and has no stable API.
//!
//! - [`heap`] holds the values, and is the only module that knows their layout.
//! - [`ops`], [`class`], [`object`] and [`types`] are PHP's rules, written once for every tier.
//! - [`program`] is what outlives a request: code, linked classes and names.
//! - [`vm`] is the state of one request, with its calls, errors and variables.
//! - `exec` carries out any instruction. `interp` is the fast loop in front of it.
//!
//! The runtime reaches the world through [`Host`], the front end and the JIT through [`Hooks`], and
//! the built-ins through [`Library`].

pub mod builtin;
pub mod class;
mod exec;
mod extensions;
pub mod heap;
mod hooks;
pub mod host;
pub mod html_errors;
pub mod ini;
mod interp;
pub mod intrinsic;
pub mod object;
pub mod ops;
pub mod output;
pub mod program;
pub mod response;
pub mod sampling;
mod step;
pub mod types;
pub mod vm;

pub use builtin::{Builtin, BuiltinClass, BuiltinParam, Library, LibraryFunction};
pub use class::{Callable, Class, ClassId};
pub use exec::generator::{self, Generator};
pub use exec::{next_by_ref, switch_target};
pub use heap::{Args, Array, Key, KeyBuf, Native, Object, Ref, Resource, Str, Tag, Value, View};
pub use hooks::{Heat, Hooks, InlinedFrame, Site, SiteId};
pub use host::Host;
pub use program::{Body, Code, Func, FuncId};
pub use step::{Result, Step, Thrown};
pub use vm::{Leaf, Level, Vm};
