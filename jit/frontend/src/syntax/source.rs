//! A source file as text that the parser can take, and the way back to its bytes and lines.

use std::{borrow::Cow, cell::Cell};

use howdah_bytecode::{Bytes, SourceKind};
use php_ast::Span;
use php_lexer::{Lexer, Token, TokenKind};

/// The parser takes only UTF-8, so any other byte is spelled as this private-use character plus its
/// value. Like the byte, such a character counts as a letter.
const ESCAPE_BASE: u32 = 0x10_FE00;

const OPEN_TAG: &str = "<?php ";

pub struct Source<'a> {
    text: Cow<'a, str>,
    has_escapes: bool,
    /// Where an open tag was added or completed, and by how many bytes.
    insertions: Vec<(usize, usize)>,
    line_starts: Vec<u32>,
    /// The last line found. The next question is nearly always about the same one.
    recent_line: Cell<usize>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8], kind: SourceKind, short_open_tags: bool) -> Self {
        let mut text = std::str::from_utf8(bytes).map_or_else(|_| Cow::Owned(escape(bytes)), Cow::Borrowed);
        let has_escapes = matches!(text, Cow::Owned(_));
        let mut insertions = Vec::new();
        if matches!(kind, SourceKind::Eval | SourceKind::Prelude) {
            text = Cow::Owned([OPEN_TAG, &text].concat());
            insertions.push((0, OPEN_TAG.len()));
        }
        if short_open_tags && let Some(completed) = complete_short_tags(&text, &mut insertions) {
            text = Cow::Owned(completed);
        }
        let raw = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', raw).filter(|&at| !raw[at..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect();
        Self { text, has_escapes, insertions, line_starts, recent_line: Cell::new(1) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The text from an offset to the end.
    pub fn after(&self, offset: u32) -> &str {
        self.text.get(offset as usize..).unwrap_or_default()
    }

    pub fn line(&self, offset: u32) -> u32 {
        let (starts, recent) = (&self.line_starts, self.recent_line.get());
        if offset < starts[recent - 1] || starts.get(recent).is_some_and(|&next| next <= offset) {
            self.recent_line.set(starts.partition_point(|&start| start <= offset));
        }
        self.recent_line.get() as u32
    }

    /// The line of a span's last character.
    pub fn last_line(&self, span: Span) -> u32 {
        self.line(span.end.saturating_sub(1))
    }

    /// The original bytes of something that was taken from the text.
    pub fn bytes(&self, text: impl AsRef<[u8]>) -> Bytes {
        if self.has_escapes { unescape(text.as_ref()).into() } else { text.as_ref().into() }
    }

    /// The tokens from the start, or from an offset in PHP code, without comments.
    pub fn tokens(&self, offset: u32) -> impl Iterator<Item = Token> {
        use TokenKind::{BlockComment, DocComment, Eof, HashComment, LineComment};
        let mut lexer = match self.text.floor_char_boundary(offset as usize) {
            0 => Lexer::new(&self.text),
            offset => Lexer::new_at(&self.text, offset),
        };
        std::iter::repeat_with(move || lexer.next_token())
            .take_while(|token| token.kind != Eof)
            .filter(|token| !matches!(token.kind, LineComment | HashComment | BlockComment | DocComment))
    }

    /// Whether some place is reached through more operators than this, counting those in enclosing brackets.
    pub fn has_chain_longer_than(&self, limit: usize) -> bool {
        // For each open bracket, the count on entering it.
        let (mut enclosing, mut count) = (Vec::new(), 0);
        for token in self.tokens(0).filter(|token| token.kind != TokenKind::InlineHtml) {
            match self.slice(token.span).as_bytes() {
                b"(" | b"[" | b"{" | b"#[" => {
                    count += 1;
                    enclosing.push(count);
                }
                b")" | b"]" => count = enclosing.pop().unwrap_or(0),
                // A block is no link in a chain, and a whole statement may end with one.
                b"}" => count = enclosing.pop().unwrap_or(1) - 1,
                b"," | b";" => count = enclosing.last().copied().unwrap_or(0),
                [b'$' | b'"' | b'\'' | b'0'..=b'9', ..] => {}
                [first, ..] if first.is_ascii_punctuation() => count += 1,
                word => {
                    count += usize::from(["and", "or", "xor"].iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
                }
            }
            if count > limit {
                return true;
            }
        }
        false
    }

    /// Where the data begins after the `__halt_compiler();` that starts at an offset.
    pub fn end_of_halt(&self, offset: u32) -> u32 {
        let Some(last) = self.tokens(offset).nth(3) else { return self.text.len() as u32 };
        let swallows_newline = last.kind == TokenKind::CloseTag && self.slice(last.span) == "?>";
        let newline = ["\r\n", "\n", "\r"].into_iter().find(|newline| self.after(last.span.end).starts_with(newline));
        last.span.end + newline.filter(|_| swallows_newline).map_or(0, |newline| newline.len() as u32)
    }

    /// Where an offset into the text lies in the original.
    pub fn original_offset(&self, offset: u32) -> u32 {
        let inserted: usize =
            self.insertions.iter().filter(|(at, _)| *at < offset as usize).map(|(_, length)| length).sum();
        self.bytes(self.slice(Span::new(0, offset))).len().saturating_sub(inserted) as u32
    }
}

/// The parser doesn't know the open tag `<?`, so any that the text has are spelled out.
fn complete_short_tags(text: &str, insertions: &mut Vec<(usize, usize)>) -> Option<String> {
    const COMPLETION: &str = "php ";
    // The lexer would look through all the rest of the text for each next tag, so it is shown only code.
    let next_tag = |from: usize| Some(from + memchr::memmem::find(text.as_bytes().get(from..)?, b"<?")?);
    let known_length = |at: usize| match text.as_bytes()[at + 2..] {
        [b'=', ..] => Some(3),
        [b'p' | b'P', b'h' | b'H', b'p' | b'P']
        | [b'p' | b'P', b'h' | b'H', b'p' | b'P', b' ' | b'\t' | b'\n' | b'\r', ..] => Some(5),
        _ => None,
    };
    let last = memchr::memmem::find_iter(text.as_bytes(), "<?").filter(|&at| known_length(at).is_none()).last()?;
    let (mut completed, mut copied) = (String::new(), 0);
    let mut html = if text.starts_with("#!") { text.find('\n')? } else { 0 };
    while let Some(tag) = next_tag(html).filter(|&tag| tag <= last) {
        if known_length(tag).is_none() {
            completed.push_str(&text[copied..tag + 2]);
            insertions.push((completed.len(), COMPLETION.len()));
            completed.push_str(COMPLETION);
            copied = tag + 2;
        }
        let mut lexer = Lexer::new_at(text, tag + known_length(tag).unwrap_or(2));
        html = loop {
            match lexer.next_token() {
                Token { kind: TokenKind::CloseTag, span, .. } => break span.end as usize,
                Token { kind: TokenKind::Eof | TokenKind::HaltCompiler, .. } => break text.len(),
                _ => {}
            }
        };
    }
    (copied > 0).then(|| completed + &text[copied..])
}

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok()
}

fn escape(bytes: &[u8]) -> String {
    fn spell(bytes: &[u8], text: &mut String) {
        text.extend(bytes.iter().filter_map(|&byte| char::from_u32(ESCAPE_BASE + u32::from(byte))));
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                // It would be mistaken for an escape, so it is escaped itself.
                Some(_) => spell(character.encode_utf8(&mut [0; 4]).as_bytes(), &mut text),
                None => text.push(character),
            }
        }
        spell(chunk.invalid(), &mut text);
    }
    text
}

fn unescape(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        bytes.extend(chunk.invalid());
    }
    bytes
}
