//! Parsing, and the shapes of the tree that several parts of the compiler look for.

mod context;
mod error;
mod escapes;
mod shape;
mod source;
mod token;

use howdah_bytecode::Diagnostic;
use php_rs_parser::{ArenaParseResult, ParseOptions, PhpVersion, bumpalo::Bump};

pub use escapes::octal_overflows;
pub use shape::*;
pub use source::Source;

/// Parses a source, and gives the error that PHP would report if the parser has any complaint.
pub fn parse<'a>(arena: &'a Bump, source: &'a Source) -> (ArenaParseResult<'a, 'a>, Option<Diagnostic>) {
    let options = ParseOptions::default().version(PhpVersion::Php85).source_map(false);
    let tree = php_rs_parser::parse_arena_with(arena, source.text(), &options);
    let error = error::first(&tree.errors, source);
    (tree, error)
}

pub const TOO_DEEP: &str = "Maximum nesting depth exceeded during compilation. Try splitting the expression";
