//! Finding PDO's `?` and `:name` in a statement, outside its strings and comments.

use super::sql_error;
use crate::common::*;

const WRONG_PARAMETERS: &str = "HY093";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    MySql { has_backslash_escapes: bool },
    Postgres,
}

pub struct Template {
    /// The text before each placeholder, and the key of its parameter.
    parts: Vec<(Vec<u8>, KeyBuf)>,
    end: Vec<u8>,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length up to the end of the first `closing` after `start`.
fn through(text: &[u8], start: usize, closing: &[u8]) -> usize {
    text[start..]
        .windows(closing.len())
        .position(|it| it == closing)
        .map_or(text.len(), |at| start + at + closing.len())
}

fn quoted_length(text: &[u8], start: usize, has_escapes: bool) -> usize {
    let mut at = start + 1;
    while at < text.len() && text[at] != text[start] {
        at += if has_escapes && text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// The length of what starts a text and can hold no placeholder. It is at least 1.
fn opaque_length(text: &[u8], dialect: Dialect) -> usize {
    match (text, dialect) {
        ([b'/', b'*', ..], _) => through(text, 2, b"*/"),
        ([b'-', b'-', ..], Dialect::Postgres) | ([b'#', ..] | [b'-', b'-', ..=b' ', ..], Dialect::MySql { .. }) => {
            through(text, 1, b"\n")
        }
        ([b'\'' | b'"', ..], Dialect::MySql { has_backslash_escapes }) => quoted_length(text, 0, has_backslash_escapes),
        ([b'\'' | b'"', ..], _) | ([b'`', ..], Dialect::MySql { .. }) => quoted_length(text, 0, false),
        ([b'e' | b'E', b'\'', ..], Dialect::Postgres) => quoted_length(text, 1, true),
        ([b'$', rest @ ..], Dialect::Postgres) if !rest.first().is_some_and(u8::is_ascii_digit) => {
            let tag = 2 + rest.iter().take_while(|&&byte| is_in_name(byte)).count();
            if text.get(tag - 1) == Some(&b'$') { through(text, tag, &text[..tag]) } else { 1 }
        }
        ([b':', ..], _) => text.iter().take_while(|&&byte| byte == b':').count(),
        _ => text.iter().take_while(|&&byte| is_in_name(byte)).count().max(1),
    }
}

impl Template {
    /// A statement in which nothing is replaced.
    pub fn verbatim(sql: &[u8]) -> Self {
        Self { parts: Vec::new(), end: sql.to_vec() }
    }

    pub fn parse(vm: &mut Vm, mut sql: &[u8], dialect: Dialect) -> Result<Self> {
        let (mut parts, mut text) = (Vec::new(), Vec::new());
        while !sql.is_empty() {
            let length = match sql {
                [b'?', b'?', ..] => {
                    text.push(b'?');
                    2
                }
                [b'?', ..] => {
                    parts.push((std::mem::take(&mut text), KeyBuf::Int(parts.len() as i64 + 1)));
                    1
                }
                [b':', first, ..] if is_in_name(*first) && !text.last().is_some_and(u8::is_ascii_alphanumeric) => {
                    let length = 1 + sql[1..].iter().take_while(|&&byte| is_in_name(byte)).count();
                    parts.push((std::mem::take(&mut text), KeyBuf::Str(sql[..length].into())));
                    length
                }
                _ => {
                    let length = opaque_length(sql, dialect);
                    text.extend(&sql[..length]);
                    length
                }
            };
            sql = &sql[length..];
        }
        let named = parts.iter().filter(|(_, key)| matches!(key, KeyBuf::Str(_))).count();
        if named > 0 && named < parts.len() {
            return Err(sql_error(vm, WRONG_PARAMETERS, 0, "mixed named and positional parameters"));
        }
        Ok(Self { parts, end: text })
    }

    /// The statement, with something else for each placeholder. They are counted from 0.
    pub fn fill(&self, mut replacement: impl FnMut(usize) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let mut sql = Vec::new();
        for (position, (before, _)) in self.parts.iter().enumerate() {
            sql.extend(before);
            sql.extend(replacement(position)?);
        }
        sql.extend(&self.end);
        Ok(sql)
    }

    /// The value for each placeholder. If the database finds those itself, the values are in order of position.
    pub fn arguments(&self, vm: &mut Vm, parameters: &Array, is_verbatim: bool) -> Result<Vec<Value>> {
        let keys: Vec<KeyBuf> = match is_verbatim {
            true => (1..=parameters.len() as i64).map(KeyBuf::Int).collect(),
            false => self.parts.iter().map(|(_, key)| key.clone()).collect(),
        };
        let used: Array = keys.iter().map(|key| (key.clone(), Value::NULL)).collect();
        if used.len() != parameters.len() && !used.is_empty() {
            return Err(sql_error(
                vm,
                WRONG_PARAMETERS,
                0,
                "number of bound variables does not match number of tokens",
            ));
        }
        let arguments: Option<Vec<Value>> = keys.iter().map(|key| parameters.get(key).map(Value::read)).collect();
        arguments.ok_or_else(|| sql_error(vm, WRONG_PARAMETERS, 0, "parameter was not defined"))
    }
}
