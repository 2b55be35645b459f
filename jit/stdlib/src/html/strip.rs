//! `strip_tags`.

use crate::common::*;
use crate::string::is_space;

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Text,
    Tag,
    Code,
    Declaration,
    Comment,
}

/// Whether `<a href>` or `</A>` is among tags listed as `<a>`.
fn is_allowed(tag: &[u8], allowed: &[u8]) -> bool {
    let inner = tag[1..tag.len() - 1].trim_ascii_start();
    let inner = inner.strip_prefix(b"/").unwrap_or(inner);
    let name = inner
        .strip_suffix(b"/")
        .unwrap_or(inner)
        .split(|&byte| is_space(byte) || byte == b'>')
        .next()
        .unwrap_or_default();
    crate::string::search::find(allowed, &[b"<", &name.to_ascii_lowercase()[..], b">"].concat()).is_some()
}

struct Stripper {
    inside: Inside,
    quote: Option<u8>,
    /// How many further `<` a tag has opened.
    depth: usize,
    /// How many parentheses some code has opened.
    parentheses: isize,
    is_xml: bool,
    tag: Vec<u8>,
    out: Vec<u8>,
}

impl Stripper {
    fn toggle_quote(&mut self, byte: u8) {
        if self.quote.take_if(|open| *open == byte).is_none() {
            self.quote.get_or_insert(byte);
        }
    }

    /// Takes the bytes up to the next that may change where it is, and says how many those were.
    fn take_plain_run(&mut self, rest: &[u8]) -> usize {
        let (length, kept) = match self.inside {
            Inside::Text => (memchr::memchr3(b'<', b'>', 0, rest), &mut self.out),
            Inside::Tag => (
                rest.iter().position(|byte| matches!(byte, 0 | b'<' | b'>' | b'!' | b'?' | b'"' | b'\'')),
                &mut self.tag,
            ),
            _ => return 0,
        };
        let length = length.unwrap_or(rest.len());
        kept.extend_from_slice(&rest[..length]);
        length
    }

    fn step(&mut self, before: &[u8], byte: u8, next: Option<u8>, allowed: &[u8]) {
        use Inside::*;
        let follows = |text: &[u8]| before[before.len().saturating_sub(text.len())..].eq_ignore_ascii_case(text);
        let is_quoted = self.quote.is_some();
        match (self.inside, byte) {
            (_, 0) => {}
            (Text, b'<') if !next.is_some_and(is_space) => {
                self.inside = Tag;
                self.tag.clear();
                self.tag.push(byte);
            }
            (Text | Tag | Code | Declaration, b'>') if self.depth > 0 => self.depth -= 1,
            (Text, _) => self.out.push(byte),
            (Tag, b'<' | b'>') if is_quoted => {}
            (Tag, b'<') if !next.is_some_and(is_space) => self.depth += 1,
            (Tag, b'>') if self.is_xml && follows(b"-") => {}
            (Tag, b'>') => {
                self.tag.push(byte);
                if !allowed.is_empty() && is_allowed(&self.tag, allowed) {
                    self.out.append(&mut self.tag);
                }
                (self.inside, self.is_xml) = (Text, false);
            }
            (Tag, b'!') if follows(b"<") => self.inside = Declaration,
            (Tag, b'?') if follows(b"<") => (self.inside, self.parentheses) = (Code, 0),
            (Tag, _) => {
                if matches!(byte, b'"' | b'\'') {
                    self.toggle_quote(byte);
                }
                self.tag.push(byte);
            }
            (Code | Declaration, b'"' | b'\'') if !follows(b"\\") => self.toggle_quote(byte),
            (Code, b'(' | b')') if !is_quoted => self.parentheses += if byte == b'(' { 1 } else { -1 },
            (Code, b'>') if !is_quoted && self.parentheses == 0 && follows(b"?") => self.inside = Text,
            (Code, b'l' | b'L') if before.len() > 4 && follows(b"<?xm") => (self.inside, self.is_xml) = (Tag, true),
            (Declaration, b'>') if !is_quoted => self.inside = Text,
            (Declaration, b'-') if follows(b"!-") => self.inside = Comment,
            (Declaration, b'e' | b'E') if follows(b"doctyp") => self.inside = Tag,
            (Comment, b'>') if !is_quoted && follows(b"--") => self.inside = Text,
            _ => {}
        }
    }
}

#[builtin]
pub fn strip_tags(
    vm: &mut Vm,
    string: &[u8],
    #[typed("array|string|null")]
    #[default(null)]
    allowed_tags: &Value,
) -> Result<Vec<u8>> {
    let mut allowed = allowed_tags.as_str().map_or(Vec::new(), |tags| tags.to_vec());
    for (_, name) in allowed_tags.as_array().into_iter().flatten() {
        allowed.extend([b"<", vm.to_str(name)?.as_bytes(), b">"].concat());
        vm.pace_output(&allowed)?;
    }
    allowed.make_ascii_lowercase();
    let mut stripper = Stripper {
        inside: Inside::Text,
        quote: None,
        depth: 0,
        parentheses: 0,
        is_xml: false,
        tag: Vec::new(),
        out: Vec::with_capacity(string.len()),
    };
    let mut at = stripper.take_plain_run(string);
    while let Some(&byte) = string.get(at) {
        vm.pace_bytes(allowed.len())?;
        stripper.step(&string[..at], byte, string.get(at + 1).copied(), &allowed);
        at += 1 + stripper.take_plain_run(&string[at + 1..]);
    }
    Ok(stripper.out)
}
