//! Cuts source into PHP's tokens. Unlike the front end, it keeps every byte and accepts any input.

use super::kinds::*;
use crate::common::{Number, ops};
use crate::common::{Result, Value, Vm};

pub struct Token<'a> {
    pub kind: i64,
    pub text: &'a [u8],
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode<'a> {
    Html,
    Code,
    /// After `->`, where a keyword is only a name.
    Property,
    /// After `${`.
    VariableName,
    /// Inside the brackets of `"$a[0]"`.
    Offset,
    /// Inside `"` or backticks.
    Quoted(u8),
    Heredoc {
        label: &'a [u8],
        interpolates: bool,
    },
}

/// A token's kind and length.
type Found = (i64, usize);

struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    mode: Mode<'a>,
    outer: Vec<Mode<'a>>,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn count(text: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| wanted(byte)).count()
}

fn name_length(text: &[u8]) -> usize {
    if text.first().is_some_and(u8::is_ascii_digit) { 0 } else { count(text, is_name_byte) }
}

fn blanks(text: &[u8]) -> usize {
    count(text, |byte| matches!(byte, b' ' | b'\t'))
}

fn newline_length(text: &[u8]) -> usize {
    if text.starts_with(b"\r\n") { 2 } else { usize::from(matches!(text, [b'\n' | b'\r', ..])) }
}

fn starts_with_word(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// White space or a comment.
fn trivia(text: &[u8]) -> Option<Found> {
    match text {
        [b' ' | b'\t' | b'\n' | b'\r', ..] => Some((T_WHITESPACE, count(text, |byte| b" \t\n\r".contains(&byte)))),
        [b'#', b'[', ..] => None,
        [b'#', ..] | [b'/', b'/', ..] => Some((
            T_COMMENT,
            (0..text.len())
                .find(|&at| matches!(text[at..], [b'\n' | b'\r', ..] | [b'?', b'>', ..]))
                .unwrap_or(text.len()),
        )),
        [b'/', b'*', rest @ ..] => {
            let kind = if matches!(rest, [b'*', b' ' | b'\t' | b'\n' | b'\r', ..]) { T_DOC_COMMENT } else { T_COMMENT };
            Some((kind, memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4)))
        }
        _ => None,
    }
}

fn after_trivia(mut text: &[u8]) -> &[u8] {
    while let Some((_, length)) = trivia(text) {
        text = &text[length..];
    }
    text
}

/// The end of the digits from `at` on, which single underscores may separate.
fn digits_end(text: &[u8], mut at: usize, base: u32) -> usize {
    let (start, is_digit) = (at, |at: usize| text.get(at).is_some_and(|&byte| char::from(byte).is_digit(base)));
    while is_digit(at) || at > start && text.get(at) == Some(&b'_') && is_digit(at + 1) {
        at += 1;
    }
    at
}

fn number(text: &[u8]) -> Found {
    let (start, base) = match text {
        [b'0', b'x' | b'X', ..] => (2, 16),
        [b'0', b'o' | b'O', ..] => (2, 8),
        [b'0', b'b' | b'B', ..] => (2, 2),
        _ => (0, 10),
    };
    let int_end = digits_end(text, start, base);
    if start > 0 && int_end == start {
        return (T_LNUMBER, 1);
    }
    let mut end =
        if base == 10 && text.get(int_end) == Some(&b'.') { digits_end(text, int_end + 1, 10) } else { int_end };
    let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
    if base == 10 && matches!(text.get(end), Some(b'e' | b'E')) && digits_end(text, exponent, 10) > exponent {
        end = digits_end(text, exponent, 10);
    }
    let base = if start == 0 && text[0] == b'0' { 8 } else { base };
    let append = |number, digit: u32| {
        ops::add_numbers(ops::multiply_numbers(number, Number::Int(base.into())), Number::Int(digit.into()))
    };
    let value =
        text[start..int_end].iter().filter_map(|&byte| char::from(byte).to_digit(base)).fold(Number::Int(0), append);
    (if end == int_end && matches!(value, Number::Int(_)) { T_LNUMBER } else { T_DNUMBER }, end)
}

fn name(text: &[u8]) -> Found {
    let first = name_length(text);
    let mut end = first;
    while text.get(end) == Some(&b'\\') && name_length(&text[end + 1..]) > 0 {
        end += 1 + name_length(&text[end + 1..]);
    }
    let (word, rest) = (howdah_runtime::class::lowercase(&text[..first]), &text[first..]);
    let next = || Some(after_trivia(rest)).filter(|next| next.len() < rest.len()).unwrap_or_default();
    let is_next = |word: &str| starts_with_word(next(), word);
    match keyword(&word) {
        _ if end == 0 => (T_NS_SEPARATOR, 1),
        _ if first == 0 => (T_NAME_FULLY_QUALIFIED, end),
        Some(T_NAMESPACE) if end > first => (T_NAME_RELATIVE, end),
        _ if end > first => (T_NAME_QUALIFIED, end),
        Some(T_YIELD) if is_next("from") && name_length(next()) == 4 => (T_YIELD_FROM, text.len() - next().len() + 4),
        Some(kind @ T_PRIVATE..=T_PUBLIC) if starts_with_word(rest, "(set)") => {
            (kind - T_PRIVATE + T_PRIVATE_SET, end + 5)
        }
        None if *word == *b"enum" && name_length(next()) > 0 && !is_next("extends") && !is_next("implements") => {
            (T_ENUM, end)
        }
        kind => (kind.unwrap_or(T_STRING), end),
    }
}

fn starts_interpolation(text: &[u8]) -> bool {
    matches!(text, [b'$', b'{', ..] | [b'{', b'$', ..])
        || text.first() == Some(&b'$') && name_length(&text[1..text.len().min(2)]) > 0
}

/// How far it is to the first unescaped place where `stops` holds.
fn literal_length(text: &[u8], has_escapes: bool, stops: impl Fn(usize) -> bool) -> usize {
    let mut at = 0;
    while at < text.len() && !stops(at) {
        at += if has_escapes && text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

impl<'a> Lexer<'a> {
    fn enter(&mut self, mode: Mode<'a>) {
        self.outer.push(std::mem::replace(&mut self.mode, mode));
    }

    fn leave(&mut self) {
        self.mode = self.outer.pop().unwrap_or(Mode::Code);
    }

    /// A length of 0 says only that the mode has changed.
    fn next(&mut self) -> Found {
        let text = &self.source[self.at..];
        match self.mode {
            Mode::Html => self.html(text),
            Mode::Code => trivia(text).or_else(|| self.string(text)).unwrap_or_else(|| self.code(text)),
            Mode::Property => trivia(text).unwrap_or_else(|| match text {
                [b'-', b'>', ..] => (T_OBJECT_OPERATOR, 2),
                [b'?', b'-', b'>', ..] => (T_NULLSAFE_OBJECT_OPERATOR, 3),
                _ => {
                    self.leave();
                    (T_STRING, name_length(text))
                }
            }),
            Mode::VariableName => {
                self.mode = Mode::Code;
                (
                    T_STRING_VARNAME,
                    Some(name_length(text)).filter(|&end| matches!(text.get(end), Some(b'[' | b'}'))).unwrap_or(0),
                )
            }
            Mode::Offset => self.offset(text),
            Mode::Quoted(quote) if text[0] == quote => {
                self.mode = Mode::Code;
                (quote.into(), 1)
            }
            Mode::Quoted(_) | Mode::Heredoc { interpolates: true, .. } if starts_interpolation(text) => {
                self.interpolation(text)
            }
            Mode::Quoted(quote) => (
                T_ENCAPSED_AND_WHITESPACE,
                literal_length(text, true, |at| text[at] == quote || starts_interpolation(&text[at..])),
            ),
            Mode::Heredoc { label, interpolates } => self.heredoc(text, label, interpolates),
        }
    }

    fn html(&mut self, text: &[u8]) -> Found {
        let found = match memchr::memmem::find(text, b"<?") {
            Some(0) if text.starts_with(b"<?=") => (T_OPEN_TAG_WITH_ECHO, 3),
            Some(0) if starts_with_word(text, "<?php") && text.get(5).is_none_or(|byte| b" \t\n\r".contains(byte)) => {
                (T_OPEN_TAG, text.len().min(5 + newline_length(&text[5..]).max(1)))
            }
            Some(0) => (T_OPEN_TAG, 2),
            end => return (T_INLINE_HTML, end.unwrap_or(text.len())),
        };
        self.mode = Mode::Code;
        found
    }

    fn code(&mut self, text: &[u8]) -> Found {
        match text {
            [b'$', rest @ ..] if name_length(rest) > 0 => return (T_VARIABLE, 1 + name_length(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return number(text),
            [first, ..] if is_name_byte(*first) || *first == b'\\' => return name(text),
            [b'?', b'>', rest @ ..] => {
                self.mode = Mode::Html;
                return (T_CLOSE_TAG, 2 + newline_length(rest));
            }
            [b'(', rest @ ..] => {
                let (start, end) = (blanks(rest), blanks(rest) + name_length(&rest[blanks(rest)..]));
                let close = end + blanks(&rest[end..]);
                if let (Some(b')'), Some(kind)) = (rest.get(close), cast(&rest[start..end].to_ascii_lowercase())) {
                    return (kind, close + 2);
                }
            }
            [b'{', ..] => self.enter(Mode::Code),
            [b'}', ..] => self.leave(),
            [b'-', b'>', ..] | [b'?', b'-', b'>', ..] => self.enter(Mode::Property),
            _ => {}
        }
        let is_here = |operator: &[u8]| operator[0] == text[0] && text.starts_with(operator);
        match (OPERATORS.iter().find(|(operator, _)| is_here(operator.as_bytes())), text[0]) {
            (Some((operator, kind)), _) => (*kind, operator.len()),
            (_, b'&') if matches!(after_trivia(&text[1..]), [b'$', ..] | [b'.', b'.', b'.', ..]) => {
                (T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG, 1)
            }
            (_, b'&') => (T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG, 1),
            (_, byte) => (if byte.is_ascii_graphic() { byte.into() } else { T_BAD_CHARACTER }, 1),
        }
    }

    /// A whole string, or the start of one that has parts.
    fn string(&mut self, text: &'a [u8]) -> Option<Found> {
        let prefix = usize::from(matches!(text, [b'b' | b'B', b'\'' | b'"' | b'<', ..]));
        let (&quote, body) = text[prefix..].split_first()?;
        if let Some(rest) = text[prefix..].strip_prefix(b"<<<") {
            let rest = &rest[blanks(rest)..];
            let quote = rest.get(..1).filter(|quote| matches!(quote, [b'\'' | b'"'])).unwrap_or_default();
            let (label, rest) = rest[quote.len()..].split_at(name_length(&rest[quote.len()..]));
            let rest = rest.strip_prefix(quote).filter(|rest| !label.is_empty() && newline_length(rest) > 0)?;
            self.mode = Mode::Heredoc { label, interpolates: quote != b"'" };
            return Some((T_START_HEREDOC, text.len() - rest.len() + newline_length(rest)));
        }
        if !matches!(quote, b'\'' | b'"' | b'`') {
            return None;
        }
        let length =
            literal_length(body, true, |at| body[at] == quote || quote != b'\'' && starts_interpolation(&body[at..]));
        Some(match (quote, body.get(length) == Some(&quote)) {
            (b'\'' | b'"', true) => (T_CONSTANT_ENCAPSED_STRING, prefix + length + 2),
            (b'\'', false) => (T_ENCAPSED_AND_WHITESPACE, text.len()),
            _ => {
                self.mode = Mode::Quoted(quote);
                (quote.into(), prefix + 1)
            }
        })
    }

    fn interpolation(&mut self, text: &[u8]) -> Found {
        let length = 1 + name_length(&text[1..]);
        let (mode, found) = match (text, &text[length..]) {
            ([b'{', ..], _) => (Mode::Code, (T_CURLY_OPEN, 1)),
            ([_, b'{', ..], _) => (Mode::VariableName, (T_DOLLAR_OPEN_CURLY_BRACES, 2)),
            (_, [b'[', ..]) => (Mode::Offset, (T_VARIABLE, length)),
            (_, [b'-', b'>', rest @ ..] | [b'?', b'-', b'>', rest @ ..]) if name_length(rest) > 0 => {
                (Mode::Property, (T_VARIABLE, length))
            }
            _ => return (T_VARIABLE, length),
        };
        self.enter(mode);
        found
    }

    fn offset(&mut self, text: &[u8]) -> Found {
        match text {
            [b'0'..=b'9', ..] => (T_NUM_STRING, count(text, is_name_byte)),
            [b'$', rest @ ..] if name_length(rest) > 0 => (T_VARIABLE, 1 + name_length(rest)),
            [b']' | b' ' | b'\t' | b'\n' | b'\r' | b'\\' | b'\'' | b'#', ..] => {
                self.leave();
                (b']'.into(), usize::from(text[0] == b']'))
            }
            _ if name_length(text) > 0 => (T_STRING, name_length(text)),
            _ => (text[0].into(), 1),
        }
    }

    fn heredoc(&mut self, text: &[u8], label: &[u8], interpolates: bool) -> Found {
        let closing_at = |at: usize| {
            let indent = matches!(self.source[self.at + at - 1], b'\n' | b'\r').then(|| blanks(&text[at..]))?;
            (text[at + indent..].starts_with(label) && name_length(&text[at + indent..]) == label.len())
                .then_some(indent + label.len())
        };
        if let Some(length) = closing_at(0) {
            self.mode = Mode::Code;
            return (T_END_HEREDOC, length);
        }
        let stops = |at| closing_at(at).is_some() || interpolates && starts_interpolation(&text[at..]);
        (T_ENCAPSED_AND_WHITESPACE, literal_length(text, interpolates, stops))
    }
}

fn is_trivia(kind: i64) -> bool {
    matches!(kind, T_WHITESPACE | T_COMMENT | T_DOC_COMMENT | T_OPEN_TAG)
}

pub fn tokenize<'a>(vm: &mut Vm, source: &'a [u8]) -> Result<Vec<Token<'a>>> {
    let mut lexer = Lexer { source, at: 0, mode: Mode::Html, outer: Vec::new() };
    // After `__halt_compiler` and three more tokens, the rest is data.
    let (mut tokens, mut line, mut until_data) = (Vec::new(), 1, None);
    while lexer.at < source.len() {
        let (kind, length) =
            if until_data == Some(0) { (T_INLINE_HTML, source.len() - lexer.at) } else { lexer.next() };
        let text = &source[lexer.at..lexer.at + length];
        tokens.extend((length > 0).then_some(Token { kind, text, line }));
        vm.pace_bytes(length)?;
        vm.reserve(tokens.len(), size_of::<Value>())?;
        lexer.at += length;
        line += (0..length).filter(|&at| newline_length(&text[at..]) == 1).count() as u32;
        until_data =
            until_data.map(|left: i32| left - i32::from(!is_trivia(kind))).or((kind == T_HALT_COMPILER).then_some(3));
    }
    Ok(tokens)
}

/// Makes plain names of the keywords that name members.
pub fn demote_keywords(tokens: &mut [Token]) {
    let mut tokens = tokens.iter_mut().filter(|token| !is_trivia(token.kind)).peekable();
    let mut previous = 0;
    while let Some(token) = tokens.next() {
        let next = tokens.peek().map_or(0, |next| next.kind);
        let is_after = |marks: &[u8]| marks.iter().any(|&mark| previous == mark.into());
        let is_name = matches!(previous, T_DOUBLE_COLON | T_FUNCTION | T_CONST)
            // A named argument, a trait's method, an enum's case or a further constant.
            || is_after(b"(,") && next == b':'.into()
            || is_after(b"{;") && next == T_AS
            || previous == T_CASE && next == b';'.into()
            || next == b'='.into();
        let is_type = previous == T_CONST && next == T_STRING;
        if is_name && !is_type && (T_INCLUDE..=T_NS_C).contains(&token.kind) {
            token.kind = T_STRING;
        }
        previous = token.kind;
    }
}
