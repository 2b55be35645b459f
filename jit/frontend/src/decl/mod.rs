//! Declarations: of functions, of classes and their members, and of what a file as a whole sees.

mod attribute;
mod class;
mod closure;
mod file;
mod function;
mod origin;
mod params;
mod property;
mod types;

pub use class::ClassScope;
