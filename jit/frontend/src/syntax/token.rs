//! Tokens as PHP's syntax errors name them.

use php_lexer::{Token, TokenKind};

use super::Source;

/// The most that a message quotes of a token.
const MAX_QUOTED: usize = 30;

pub fn describe(source: &Source, token: Option<Token>) -> String {
    use TokenKind::*;
    let Some(Token { kind, span, .. }) = token else { return "end of file".to_owned() };
    let (text, rest) = (source.slice(span), source.after(span.start));
    let name = &rest[..rest.find(|character| !is_name_part(character)).unwrap_or(rest.len())];
    let inside_quotes = || {
        text.trim_start_matches(['b', 'B']).get(1..).map_or("", |text| text.strip_suffix(['"', '\'']).unwrap_or(text))
    };
    let (what, text) = match kind {
        _ if name.len() > 1 && name.starts_with('\\') => ("fully qualified name", name),
        Namespace if name.contains('\\') => ("namespace-relative name", name),
        _ if name.trim_matches('\\').contains('\\') => ("namespaced name", name),
        _ if is_identifier(kind) => ("identifier", text),
        Variable => ("variable", text),
        IntLiteral | HexIntLiteral | BinIntLiteral | OctIntLiteral | OctIntLiteralNew => ("integer", text),
        FloatLiteral | FloatLiteralSimple | FloatLiteralLeadingDot => ("floating-point number", text),
        SingleQuotedString => ("single-quoted string", inside_quotes()),
        DoubleQuotedString if text.contains('$') => return "double-quote mark".to_owned(),
        DoubleQuotedString => ("double-quoted string", inside_quotes()),
        Heredoc | Nowdoc => ("heredoc start", text.lines().next().unwrap_or_default().trim_end_matches(['"', '\''])),
        InlineHtml => ("T_INLINE_HTML", text),
        BacktickString => ("token", "`"),
        CloseTag => ("token", ";"),
        Die => ("token", "exit"),
        _ if text.starts_with("__") => ("token", text),
        _ => return format!("token \"{}\"", text.to_ascii_lowercase()),
    };
    let line = text.lines().next().unwrap_or_default();
    match line.len() > MAX_QUOTED + "...".len() {
        true => format!("{what} \"{}...\"", &line[..line.floor_char_boundary(MAX_QUOTED)]),
        false => format!("{what} \"{line}\""),
    }
}

/// Whether PHP scans a token as a plain name, though the parser may have a keyword for it.
pub fn is_identifier(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Identifier | True | False | Null | Self_ | Parent_)
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '\\') || !character.is_ascii()
}

/// What is left of a malformed number once its well-formed start is taken: PHP scans that as a name.
pub fn after_number(text: &str) -> &str {
    let bytes = text.as_bytes();
    let (mut end, radix) = match bytes {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (2, 16),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, 2),
        [b'0', b'o' | b'O', b'0'..=b'7', ..] => (2, 8),
        _ => (0, 10),
    };
    let is_digit = |at: usize| bytes.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    while let Some(&byte) = bytes.get(end) {
        let joins_digits = is_digit(end.wrapping_sub(1)) && is_digit(end + 1);
        if !(is_digit(end) || byte == b'.' || matches!(byte, b'_' | b'e' | b'E') && joins_digits) {
            break;
        }
        end += 1;
    }
    let rest = &text[end..];
    &rest[..rest.find(|character| !is_name_part(character)).unwrap_or(rest.len())]
}
