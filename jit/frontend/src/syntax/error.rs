//! Turns the parser's complaints into the one error that PHP would report.

use howdah_bytecode::{Diagnostic, Severity};
use php_rs_parser::diagnostics::{ParseError, Phase};

use super::Source;

pub fn first(errors: &[ParseError], source: &Source) -> Option<Diagnostic> {
    let error = errors.iter().min_by_key(|error| (error.phase() == Phase::Compile, error.span().start))?;
    let (severity, message) = match error.phase() {
        Phase::Parse => (Severity::Syntax, format!("syntax error, {error}")),
        Phase::Compile => (Severity::Fatal, error.to_string()),
    };
    Some(Diagnostic { severity, message: source.bytes(&message), line: source.line(error.span().start) })
}
