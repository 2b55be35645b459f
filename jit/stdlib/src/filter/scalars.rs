//! The filters that validate numbers, booleans and matches of a pattern.

use super::Rule;
use crate::common::*;
use crate::pcre::pattern::{Pattern, Scanner};

constants! { Int: FILTER_FLAG_ALLOW_OCTAL = 1, FILTER_FLAG_ALLOW_HEX = 2, FILTER_FLAG_ALLOW_THOUSAND = 1 << 13 }

fn trim(text: &[u8]) -> &[u8] {
    let is_kept = |byte: &u8| !b" \t\r\x0b\n".contains(byte);
    let start = text.iter().position(is_kept).unwrap_or(0);
    &text[start..text.iter().rposition(is_kept).map_or(0, |last| last + 1)]
}

/// Digits with no sign. They may fill all 64 bits.
fn parse_unsigned(digits: &[u8], base: u32) -> Option<i64> {
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    u64::from_str_radix(digits, base).ok().map(|bits| bits as i64)
}

fn parse_int(text: &[u8], rule: &Rule) -> Option<i64> {
    match text {
        b"0" | b"+0" | b"-0" => Some(0),
        [b'0', b'x' | b'X', digits @ ..] if rule.has(FILTER_FLAG_ALLOW_HEX) => parse_unsigned(digits, 16),
        [b'0', b'o' | b'O', digits @ ..] | [b'0', digits @ ..] if rule.has(FILTER_FLAG_ALLOW_OCTAL) => {
            parse_unsigned(digits, 8)
        }
        [b'1'..=b'9', ..] | [b'+' | b'-', b'1'..=b'9', ..] => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    }
}

pub fn int(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let least = rule.option("min_range").map_or(Ok(i64::MIN), |bound| vm.to_int(&bound))?;
    let most = rule.option("max_range").map_or(Ok(i64::MAX), |bound| vm.to_int(&bound))?;
    Ok(parse_int(trim(text), rule).filter(|int| (least..=most).contains(int)).map(Value::from))
}

pub fn boolean(_: &mut Vm, text: &Str, _: &Rule) -> Result<Option<Value>> {
    Ok(match &trim(text).to_ascii_lowercase()[..] {
        b"1" | b"on" | b"yes" | b"true" => Some(true.into()),
        b"" | b"0" | b"off" | b"no" | b"false" => Some(false.into()),
        _ => None,
    })
}

fn take_digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits
}

/// Rewrites a number without its separators of thousands, and with a full stop for its decimal point.
fn plain_number(mut text: &[u8], point: u8, separators: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    if let [sign @ (b'+' | b'-'), rest @ ..] = text {
        plain.push(*sign);
        text = rest;
    }
    let mut group = take_digits(&mut text);
    plain.extend(group);
    while let [separator, rest @ ..] = text
        && separators.contains(separator)
        && ![point, b'e', b'E'].contains(separator)
    {
        let is_whole = (1..=3).contains(&group.len());
        text = rest;
        group = take_digits(&mut text);
        if !is_whole || group.len() != 3 {
            return None;
        }
        plain.extend(group);
    }
    if let Some(rest) = text.strip_prefix(&[point]) {
        text = rest;
        plain.push(b'.');
        plain.extend(take_digits(&mut text));
    }
    let is_exponent = matches!(text.first(), None | Some(b'e' | b'E'));
    is_exponent.then(|| [&plain, text].concat())
}

pub fn float(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let text = trim(text);
    if text.is_empty() {
        return Ok(None);
    }
    let point = match rule.text_option("decimal").as_deref() {
        None => b'.',
        Some(&[point]) => point,
        Some(_) => return Err(vm.throw_here("ValueError", "\"decimal\" option must be one character long")),
    };
    let separators = rule.text_option("thousand").unwrap_or_else(|| "',.".into());
    if separators.is_empty() {
        return Err(vm.throw_here("ValueError", "\"thousand\" option must not be empty"));
    }
    let least = rule.option("min_range").map_or(Ok(f64::MIN), |bound| vm.to_float(&bound))?;
    let most = rule.option("max_range").map_or(Ok(f64::MAX), |bound| vm.to_float(&bound))?;
    let separators = if rule.has(FILTER_FLAG_ALLOW_THOUSAND) { &separators[..] } else { b"" };
    let Some(plain) = plain_number(text, point, separators) else { return Ok(None) };
    let Some(float) = ops::parse_numeric(&plain).whole().map(Number::to_float) else { return Ok(None) };
    let has_underflowed = float == 0.0 && plain.iter().any(|byte| (b'1'..=b'9').contains(byte));
    Ok((float.is_finite() && !has_underflowed && (least..=most).contains(&float)).then(|| float.into()))
}

pub fn regexp(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    let Some(source) = rule.text_option("regexp") else {
        return Err(vm.throw_here("ValueError", "\"regexp\" option is missing"));
    };
    let vm = &mut vm.leaf();
    let Some(pattern) = Pattern::get(vm, &source)? else { return Ok(None) };
    Ok(Scanner::new(vm, &pattern, text, 0).next(vm)?.map(|_| text.into()))
}
