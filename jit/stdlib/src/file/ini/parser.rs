//! The syntax of `php.ini`: sections, and entries whose values may use constants, variables and operators.

use super::{INI_SCANNER_RAW, INI_SCANNER_TYPED};
use crate::common::*;

/// How deep parentheses, negations and variables may nest.
const MAX_DEPTH: usize = 200;
const NOT_IN_NAMES: &[u8] = b"=\n\r\t;&|^$~(){}!\"[";
/// What ends a word in a value, in square brackets, and in a variable's fallback.
const ENDS_VALUE: &[u8] = b"= \t\n\r;&|^~()!\"'\0";
const ENDS_BRACKETED: &[u8] = b"\n\r;\"']";
const ENDS_FALLBACK: &[u8] = b"\n\r;\"'}";

pub enum Item {
    Section(Str),
    /// An empty offset, as in `name[]`, appends.
    Entry {
        name: Str,
        offset: Option<Str>,
        value: Value,
    },
}

enum Failure {
    /// What was unexpected, in the words of PHP's grammar.
    Syntax(String),
    Thrown(Thrown),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

type Parsed<T> = std::result::Result<T, Failure>;

/// Hands over each item in turn. Gives the message for a syntax error, if it stops at one.
pub fn read_items(
    vm: &mut Vm,
    text: &[u8],
    name: &[u8],
    mode: i64,
    mut take: impl FnMut(&mut Vm, Item),
) -> Result<Option<String>> {
    let mut parser = Parser { vm, rest: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), mode, depth: 0 };
    loop {
        match parser.item() {
            Ok(Some(item)) => take(parser.vm, item),
            Ok(None) => return Ok(None),
            Err(Failure::Thrown(thrown)) => return Err(thrown),
            Err(Failure::Syntax(found)) => {
                let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - parser.rest.len()]).count();
                return Ok(Some(format!("syntax error, unexpected {found} in {} on line {line}\n", lossy(name))));
            }
        }
    }
}

struct Parser<'a> {
    vm: &'a mut Vm,
    rest: &'a [u8],
    mode: i64,
    depth: usize,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// The token and the typed value of a word such as `On`.
fn keyword(word: &[u8]) -> Option<(&'static str, Value)> {
    let is_any = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()));
    if is_any(&["true", "on", "yes"]) {
        Some(("BOOL_TRUE", Value::TRUE))
    } else if is_any(&["false", "off", "no", "none"]) {
        Some(("BOOL_FALSE", Value::FALSE))
    } else {
        is_any(&["null"]).then_some(("NULL_NULL", Value::NULL))
    }
}

/// The number that a word stands for in the typed mode, if any.
fn typed_number(word: &[u8]) -> Option<Value> {
    let is_integer = word.strip_prefix(b"-").unwrap_or(word).iter().all(u8::is_ascii_digit);
    let is_decimal = word.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
    match ops::parse_numeric(word).whole()? {
        Number::Int(int) if is_integer => Some(int.into()),
        Number::Float(float) if is_decimal && !is_integer => Some(float.into()),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.rest.split_off(..self.rest.iter().take_while(|&&byte| wanted(byte)).count()).unwrap_or_default()
    }

    fn after_blanks(&self) -> &'a [u8] {
        &self.rest[self.rest.iter().take_while(|&&byte| is_blank(byte)).count()..]
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.after_blanks().strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn unexpected<T>(&self, expected: &str) -> Parsed<T> {
        let found = match self.after_blanks().first() {
            None | Some(b'\n' | b'\r' | b';' | b'\'') => "end of file".to_owned(),
            Some(&byte) => format!("'{}'", char::from(byte)),
        };
        Err(Failure::Syntax(if expected.is_empty() { found } else { format!("{found}, expecting {expected}") }))
    }

    fn expect(&mut self, byte: u8, expected: &str) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.unexpected(expected) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return self.unexpected("less nesting");
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn item(&mut self) -> Parsed<Option<Item>> {
        loop {
            self.vm.pace(1)?;
            self.take_while(|byte| b" \t\n\r".contains(&byte));
            match self.rest {
                [] => return Ok(None),
                [b';', ..] => _ = self.take_while(|byte| !matches!(byte, b'\n' | b'\r')),
                [b'[', rest @ ..] => {
                    self.rest = rest;
                    return self.section().map(Some);
                }
                _ => {
                    if let Some(entry) = self.entry()? {
                        return Ok(Some(entry));
                    }
                }
            }
        }
    }

    fn section(&mut self) -> Parsed<Item> {
        let name = if self.mode == INI_SCANNER_RAW {
            match self.take_while(|byte| !matches!(byte, b']' | b'\n' | b'\r')) {
                [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] | inner => inner.to_vec(),
            }
        } else {
            self.text(ENDS_BRACKETED, false)?
        };
        self.expect(b']', "']'").map(|()| Item::Section(name.into()))
    }

    /// `None` for a name that stands alone.
    fn entry(&mut self) -> Parsed<Option<Item>> {
        let name = self.take_while(|byte| !NOT_IN_NAMES.contains(&byte)).trim_ascii();
        if name.is_empty() {
            return self.unexpected("");
        }
        let mut offset = None;
        if let [b'[', rest @ ..] = self.rest {
            self.rest = rest;
            self.take_while(is_blank);
            offset = Some(self.text(ENDS_BRACKETED, true)?.into());
            self.expect(b']', "']'")?;
            self.expect(b'=', "'='")?;
        } else if let Some((token, _)) = keyword(name) {
            return Err(Failure::Syntax(token.into()));
        } else if !self.eat(b'=') {
            return Ok(None);
        }
        self.take_while(is_blank);
        let value = if self.mode == INI_SCANNER_RAW { self.raw_value().into() } else { self.value()? };
        Ok(Some(Item::Entry { name: name.into(), offset, value }))
    }

    fn raw_value(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        let quoted = memchr::memrchr(b'"', line).filter(|_| line[0] == b'"').unwrap_or(0);
        let end = memchr::memchr(b';', &line[quoted..]).map_or(line.len(), |comment| quoted + comment);
        match line[..end].trim_ascii() {
            [b'"', inner @ .., b'"'] | inner => inner,
        }
    }

    fn value(&mut self) -> Parsed<Value> {
        let is_typed = self.mode == INI_SCANNER_TYPED;
        let word = self.peek_word(ENDS_VALUE);
        let value = if let Some((_, value)) = keyword(word) {
            self.rest = &self.rest[word.len()..];
            if is_typed { value } else { self.vm.to_str(&value)?.into() }
        } else if matches!(self.rest, [] | [b'\n' | b'\r' | b';' | b'=' | 0, ..]) {
            Str::empty().into()
        } else {
            self.expression()?
        };
        // As in PHP, a quotation that is never closed ends the text.
        if matches!(self.rest, [b'\'', rest @ ..] if !rest.contains(&b'\'')) {
            self.rest = &[];
        }
        Ok(value)
    }

    fn expression(&mut self) -> Parsed<Value> {
        let mut value = self.operand()?;
        while let Some(&operator) = b"|&^".iter().find(|&&operator| self.eat(operator)) {
            let left = self.integer(&value)?;
            let right = self.operand().and_then(|operand| self.integer(&operand))?;
            value = self.computed(match operator {
                b'|' => left | right,
                b'&' => left & right,
                _ => left ^ right,
            });
        }
        Ok(value)
    }

    /// Operators work on 32 bits.
    fn integer(&mut self, value: &Value) -> Parsed<i32> {
        let text = self.vm.to_str(value)?;
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit() || b" \t+-".contains(byte)).count();
        Ok(ops::str_to_int(&text[..digits]) as i32)
    }

    fn computed(&self, result: i32) -> Value {
        let result = i64::from(result);
        if self.mode == INI_SCANNER_TYPED { result.into() } else { ops::int_to_str(result).into() }
    }

    fn operand(&mut self) -> Parsed<Value> {
        self.take_while(is_blank);
        match b"~!(".iter().find(|&&prefix| self.eat(prefix)) {
            Some(b'(') => {
                let value = self.nested(Self::expression)?;
                self.expect(b')', "'^' or '|' or '&' or ')'").map(|()| value)
            }
            Some(&prefix) => {
                let operand = self.nested(Self::operand).and_then(|operand| self.integer(&operand))?;
                Ok(self.computed(if prefix == b'~' { !operand } else { (operand == 0).into() }))
            }
            None => {
                let before = self.rest;
                let text = self.text(ENDS_VALUE, true)?;
                let source = &before[..before.len() - self.rest.len()];
                if source.is_empty() && matches!(self.rest, [] | [b'\n' | b'\r' | b';', ..]) {
                    return Err(Failure::Syntax("END_OF_LINE".into()));
                } else if source.is_empty() {
                    return self.unexpected("");
                }
                let number = typed_number(source).filter(|_| self.mode == INI_SCANNER_TYPED);
                Ok(number.unwrap_or_else(|| text.into()))
            }
        }
    }

    fn peek_word(&self, ends: &[u8]) -> &'a [u8] {
        let mut length = 0;
        loop {
            length += match self.rest[length..] {
                [] | [b'$', b'{', ..] => return &self.rest[..length],
                [byte, ..] if ends.contains(&byte) => return &self.rest[..length],
                [b'$', _, ..] => 2,
                [b'\\', _, ..] if ends != ENDS_VALUE => 2,
                _ => 1,
            };
        }
    }

    /// Joins words, quotations and variables. Blanks are kept, but not around double quotes or at a line's end.
    fn text(&mut self, ends: &[u8], has_constants: bool) -> Parsed<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            self.vm.pace_output(&text)?;
            match self.rest {
                _ if let [b'"', rest @ ..] = self.after_blanks() => {
                    self.rest = rest;
                    self.quotation(&mut text)?;
                }
                [b'\'', rest @ ..] if let Some(end) = memchr::memchr(b'\'', rest) => {
                    text.extend(&rest[..end]);
                    self.rest = &rest[end + 1..];
                }
                [b'$', b'{', ..] => text.extend(self.nested(Self::variable)?),
                [b' ' | b'\t', ..] if ends == ENDS_VALUE => {
                    if matches!(self.after_blanks(), [b'\n' | b'\r' | b';', ..]) {
                        return Ok(text);
                    }
                    text.extend(self.take_while(is_blank));
                }
                _ => {
                    let word = self.peek_word(ends);
                    if word.is_empty() {
                        return Ok(text);
                    }
                    if let Some((token, _)) = keyword(word).filter(|_| ends == ENDS_VALUE) {
                        return Err(Failure::Syntax(token.into()));
                    }
                    self.rest = &self.rest[word.len()..];
                    let constant = if has_constants { self.constant(word)? } else { None };
                    text.extend_from_slice(constant.as_deref().unwrap_or(word));
                }
            }
        }
    }

    fn constant(&mut self, word: &[u8]) -> Parsed<Option<Str>> {
        let is_name = word.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let value = if is_name { self.vm.find_constant(word) } else { None };
        Ok(value.map(|value| self.vm.to_str(&value)).transpose()?)
    }

    /// What follows an opening double quote.
    fn quotation(&mut self, text: &mut Vec<u8>) -> Parsed<()> {
        loop {
            self.vm.pace_output(text)?;
            let (kept, rest) = match self.rest {
                [] => return self.unexpected("TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'"),
                [b'"', rest @ ..] => {
                    self.rest = rest;
                    self.take_while(is_blank);
                    return Ok(());
                }
                [b'$', b'{', ..] => {
                    text.extend(self.nested(Self::variable)?);
                    continue;
                }
                // A path may end in a backslash.
                [b'\\', b'"'] | [b'\\', b'"', b'\n' | b'\r', ..] => (b'\\', &self.rest[1..]),
                [b'\\', byte @ (b'"' | b'\\' | b'$'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            };
            text.push(kept);
            self.rest = rest;
        }
    }

    /// `${name}` or `${name:-fallback}`, from the host's configuration or the environment.
    fn variable(&mut self) -> Parsed<Vec<u8>> {
        self.rest = &self.rest[2..];
        let ends = |at: &usize| NOT_IN_NAMES.contains(&self.rest[*at]) || self.rest[*at..].starts_with(b":-");
        let (name, rest) = self.rest.split_at((0..self.rest.len()).find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        let mut fallback = Vec::new();
        match rest.strip_prefix(b":-") {
            Some(_) if name.is_empty() => return Err(Failure::Syntax("TC_FALLBACK, expecting TC_VARNAME".into())),
            None if name.is_empty() => return self.unexpected("TC_VARNAME"),
            Some(rest) => {
                self.rest = rest;
                fallback = self.text(ENDS_FALLBACK, true)?;
                self.expect(b'}', "'}'")?;
            }
            None if self.eat(b'}') => {}
            None => return Err(Failure::Syntax("end of file, expecting TC_FALLBACK or '}'".into())),
        }
        let name = name.trim_ascii();
        let configured = self.vm.ini.configuration.assignments.iter().rev().find(|it| it.name == name);
        let value =
            configured.map(|it| it.value.clone()).or_else(|| crate::engine::environment::variable(self.vm, name));
        Ok(value.unwrap_or(fallback))
    }
}
