//! The one warning that PHP gives while it scans, which the parser doesn't.

use howdah_bytecode::{Diagnostic, Severity};
use php_lexer::TokenKind;

use super::Source;

fn overflows(after_backslash: &[u8]) -> bool {
    matches!(after_backslash, [b'4'..=b'7', b'0'..=b'7', b'0'..=b'7', ..])
}

/// A warning for each octal escape that doesn't fit in a byte.
pub fn octal_overflows(source: &Source) -> Vec<Diagnostic> {
    let text = source.text().as_bytes();
    let mut warnings = Vec::new();
    // Hardly any file has one, and those need not be scanned for strings.
    if !memchr::memchr_iter(b'\\', text).any(|at| overflows(&text[at + 1..])) {
        return warnings;
    }
    let code = source.tokens(0).take_while(|token| token.kind != TokenKind::HaltCompiler);
    for string in code.filter(|token| {
        matches!(token.kind, TokenKind::DoubleQuotedString | TokenKind::BacktickString | TokenKind::Heredoc)
    }) {
        let mut at = string.span.start as usize;
        while let Some(distance) = text.get(at..string.span.end as usize).and_then(|rest| memchr::memchr(b'\\', rest)) {
            at += distance + 1;
            if overflows(&text[at..]) {
                let message = format!(
                    "Octal escape sequence overflow \\{} is greater than \\377",
                    text[at..at + 3].escape_ascii()
                );
                warnings.push(Diagnostic {
                    severity: Severity::Warning,
                    message: message.as_str().into(),
                    line: source.line(at as u32),
                });
            }
            at += 1;
        }
    }
    warnings
}
