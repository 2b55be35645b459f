//! PHP's standard library. This crate is internal to Howdah and has no stable API.
//!
//! There is a module for each of PHP's extensions, or for each large part of `standard`.
//!
//! # Declaring a built-in
//!
//! A declaration is all that it takes: the build script finds it, provided that its module is
//! `pub(crate)`, and puts it in the tables that a [`StandardLibrary`] searches.
//!
//! ```text
//! #[builtin]
//! fn substr(string: &Str, offset: i64, length: Option<i64>) -> Str
//!
//! #[builtin("count", "sizeof")]
//! fn count(vm: &mut Vm, #[typed("Countable|array")] value: &Value, #[default(COUNT_NORMAL)] mode: i64) -> Result<Step>
//!
//! #[builtin("Fiber::isStarted")]
//! fn is_started(this: &Object) -> bool
//! ```
//!
//! | In the signature | Meaning |
//! |---|---|
//! | `vm`, `this`, `called` | The VM, a method's object, and a static method's class. They come first. |
//! | `vm: &mut Leaf`, or none of those | A function that is first called without a frame: see [`howdah_runtime::Leaf`]. |
//! | `bool`, `i64`, `f64`, `Number`, `&Str`, `&[u8]`, `&Array`, `&Object`, `&Value`, `Callable` | The PHP type, with its coercions. |
//! | `Option<T>` | Nullable. At the end of the list, it also defaults to null. |
//! | `&Ref`, `ArrayRef` | By reference. |
//! | `&[Value]` | Variadic. `#[by_ref]` and `#[prefer_ref]` change how it is passed. `#[forwarded]` also takes named arguments. |
//! | `#[default(..)]` | The default. |
//! | `#[optional]`, `#[optional("0")]` | `None` if the call leaves it out. Named arguments can skip it only if it shows a default. |
//! | `#[unchecked("string")]` | The type that Reflection shows, for a `&Value` that the built-in checks itself. |
//! | `#[sensitive]` | Backtraces hide the argument. |
//! | `#[typed("A\|int")]`, `#[named("x")]` | The PHP type or name, where Rust's doesn't say it. |
//! | A result of `Option<T>`, `Nullable<T>` | `T\|false`, `?T`. Any result may be inside a `Result`. |
//! | A result of `Step` | The built-in ends by calling PHP. |
//!
//! Options of `#[builtin]` apply to the names before them:
//!
//! | Option | Meaning |
//! |---|---|
//! | `returns = "self\|false"` | The result's PHP type, where Rust's doesn't say it. `self` is the method's class. |
//! | `deprecated = "8.1, use x() instead"` | PHP's `#[Deprecated]`: the version, and then any advice. |
//! | `no_discard = "as {}() changes nothing"` | PHP's `#[NoDiscard]`. `{}` is the built-in's name. |
//!
//! `#[intrinsic(..)]`, after `#[builtin]`, names the [`howdah_runtime::intrinsic::Intrinsic`] that a function is.
//!
//! Classes are declared in the `.php` files, the **prelude**, and `#[builtin("Class::method")]` and
//! `#[behavior("Class")]` add to them. Functions that mostly run a callback are written there too, so
//! that the JIT can inline the callback and a fiber can suspend in it. Names in the `Howdah`
//! namespace are the prelude's helpers, which programs aren't shown.

mod array;
mod assert;
pub mod common;
mod ctype;
mod date;
pub mod engine;
pub mod file;
mod filter;
pub mod hash;
mod html;
mod json;
mod math;
pub mod mbstring;
pub mod paced;
mod password;
mod pcre;
mod random;
mod reflection;
pub mod registry;
mod session;
pub mod signature;
pub mod span;
mod spl;
pub mod string;
mod system;
mod tokenizer;
pub mod url;
mod utf8;
mod var;
pub mod web;

pub use engine::environment::start;
pub use engine::settings::startup::{IniOrigin, IniSource, check_extensions, read_configuration};
pub use registry::StandardLibrary;

/// The library without the extensions that are crates of their own.
pub static LIBRARY: StandardLibrary = StandardLibrary { extensions: &[] };
