//! The filters that remove or encode what they don't allow, and so never fail.

use super::Rule;
use super::scalars::FILTER_FLAG_ALLOW_THOUSAND;
use crate::common::*;
use crate::html::dialect::{ENT_NOQUOTES, ENT_QUOTES};
use crate::html::escape::htmlentities;
use crate::html::strip::strip_tags;
use crate::string::encode::upper_hex;

constants! {
    Int: FILTER_FLAG_STRIP_LOW = 4, FILTER_FLAG_STRIP_HIGH = 8, FILTER_FLAG_ENCODE_LOW = 16,
    FILTER_FLAG_ENCODE_HIGH = 32, FILTER_FLAG_ENCODE_AMP = 64, FILTER_FLAG_NO_ENCODE_QUOTES = 128,
    FILTER_FLAG_EMPTY_STRING_NULL = 256, FILTER_FLAG_STRIP_BACKTICK = 512, FILTER_FLAG_ALLOW_FRACTION = 1 << 12,
    FILTER_FLAG_ALLOW_SCIENTIFIC = 1 << 14,
}

fn is_stripped(rule: &Rule, byte: u8) -> bool {
    match byte {
        ..b' ' => rule.has(FILTER_FLAG_STRIP_LOW),
        b'`' => rule.has(FILTER_FLAG_STRIP_BACKTICK),
        0x7f.. => rule.has(FILTER_FLAG_STRIP_HIGH),
        _ => false,
    }
}

fn is_encoded_by_flag(rule: &Rule, byte: u8) -> bool {
    match byte {
        ..b' ' => rule.has(FILTER_FLAG_ENCODE_LOW),
        b'&' => rule.has(FILTER_FLAG_ENCODE_AMP),
        0x7f.. => rule.has(FILTER_FLAG_ENCODE_HIGH),
        _ => false,
    }
}

/// Drops the bytes that the flags strip, and has `write` put out each of the others.
fn rewrite(vm: &mut Vm, text: &[u8], rule: &Rule, write: impl Fn(&mut Vec<u8>, u8)) -> Result<Vec<u8>> {
    paced::convert(vm, text, None, |piece| {
        let mut out = Vec::with_capacity(piece.len());
        piece.iter().filter(|&&byte| !is_stripped(rule, byte)).for_each(|&byte| write(&mut out, byte));
        out
    })
}

/// Writes the chosen bytes as HTML's numeric references.
fn with_references(vm: &mut Vm, text: &[u8], rule: &Rule, is_chosen: impl Fn(u8) -> bool) -> Result<Vec<u8>> {
    rewrite(
        vm,
        text,
        rule,
        |out, byte| if is_chosen(byte) { out.extend(format!("&#{byte};").bytes()) } else { out.push(byte) },
    )
}

fn or_null_if_empty(text: Vec<u8>, rule: &Rule) -> Option<Value> {
    Some(if text.is_empty() && rule.has(FILTER_FLAG_EMPTY_STRING_NULL) { Value::NULL } else { text.into() })
}

fn keeping(text: &[u8], is_kept: impl Fn(&u8) -> bool) -> Result<Option<Value>> {
    Ok(Some(text.iter().copied().filter(is_kept).collect::<Vec<u8>>().into()))
}

pub fn raw(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    if text.is_empty() {
        return Ok(or_null_if_empty(Vec::new(), rule));
    }
    Ok(Some(with_references(vm, text, rule, |byte| is_encoded_by_flag(rule, byte))?.into()))
}

pub fn string(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let is_quote = |byte| matches!(byte, b'"' | b'\'') && !rule.has(FILTER_FLAG_NO_ENCODE_QUOTES);
    let mut encoded = with_references(vm, text, rule, |byte| is_quote(byte) || is_encoded_by_flag(rule, byte))?;
    // Here, unlike in `strip_tags`, a `<` opens a tag even if a space follows it. The space goes with the tag.
    for at in 1..encoded.len() {
        if encoded[at - 1] == b'<' && ops::is_numeric_space(encoded[at]) {
            encoded[at] = b'_';
        }
    }
    Ok(or_null_if_empty(strip_tags(vm, &encoded, &Value::NULL)?, rule))
}

pub fn encoded(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let encoded = rewrite(vm, text, rule, |out, byte| {
        if byte.is_ascii_alphanumeric() || b"-._".contains(&byte) {
            out.push(byte);
        } else {
            out.push(b'%');
            out.extend(upper_hex(byte));
        }
    })?;
    Ok(Some(encoded.into()))
}

pub fn special_chars(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let is_special =
        |byte| matches!(byte, ..b' ' | b'\'' | b'"' | b'<' | b'>' | b'&') || is_encoded_by_flag(rule, byte);
    Ok(Some(with_references(vm, text, rule, is_special)?.into()))
}

pub fn full_special_chars(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let quotes = if rule.has(FILTER_FLAG_NO_ENCODE_QUOTES) { ENT_NOQUOTES } else { ENT_QUOTES };
    Ok(Some(htmlentities(vm, text, quotes, None, false)?.into()))
}

pub fn email(_: &mut Vm, text: &Str, _: &Rule) -> Result<Option<Value>> {
    keeping(text, |byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-=?^_`{|}~@.[]".contains(byte))
}

pub fn url(_: &mut Vm, text: &Str, _: &Rule) -> Result<Option<Value>> {
    keeping(text, u8::is_ascii_graphic)
}

pub fn number_int(_: &mut Vm, text: &Str, _: &Rule) -> Result<Option<Value>> {
    keeping(text, |byte| matches!(byte, b'0'..=b'9' | b'+' | b'-'))
}

pub fn number_float(_: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    keeping(text, |byte| match byte {
        b'0'..=b'9' | b'+' | b'-' => true,
        b'.' => rule.has(FILTER_FLAG_ALLOW_FRACTION),
        b',' => rule.has(FILTER_FLAG_ALLOW_THOUSAND),
        b'e' | b'E' => rule.has(FILTER_FLAG_ALLOW_SCIENTIFIC),
        _ => false,
    })
}

pub fn add_slashes(vm: &mut Vm, text: &Str, _: &Rule) -> Result<Option<Value>> {
    Ok(Some(crate::string::slashes::addslashes(vm, text)?.into()))
}
