//! Lists of encodings, and guessing which of them a text is in.

use super::catalog::{self, ENCODINGS};
use super::encoding::{BAD, Encoding, Form};
use super::language::Language;
use super::settings::{names_of, state};
use crate::common::*;

/// A bit for each character below U+10000 that is common in some language.
const COMMON: &[u8; 0x2000] = include_bytes!("tables/common.bin");

pub fn detect_order(vm: &mut Vm) -> Vec<&'static Encoding> {
    let neutral = || Language::named(b"neutral").map(Language::detect_order).unwrap_or_default();
    state(vm).detect_order.clone().unwrap_or_else(neutral)
}

/// The encodings with some names, or the first name that is unknown.
fn resolve<'a>(
    vm: &Vm,
    names: impl Iterator<Item = &'a [u8]>,
) -> std::result::Result<Vec<&'static Encoding>, &'a [u8]> {
    let mut encodings = Vec::new();
    let mut automatic = Some(Language::current(vm));
    for name in names {
        if name.eq_ignore_ascii_case(b"auto") {
            encodings.extend(automatic.take().map(Language::detect_order).unwrap_or_default());
        } else {
            encodings.push(catalog::find(name).ok_or(name)?);
        }
    }
    Ok(encodings)
}

/// The encodings in a string with commas between, or the first name that is unknown.
pub fn parse_list<'a>(vm: &Vm, names: &'a [u8]) -> std::result::Result<Vec<&'static Encoding>, &'a [u8]> {
    let names = names.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(names);
    resolve(vm, names.split(|&byte| byte == b',').filter(|_| !names.is_empty()).map(<[u8]>::trim_ascii))
}

/// The encodings that an argument lists, as an array or a string. Null stands for the order of detection.
pub fn listed(vm: &mut Vm, list: &Value, number: usize) -> Result<Vec<&'static Encoding>> {
    let names: Vec<Str>;
    let resolved = match list.view() {
        View::Array(array) => {
            names = array.values().map(|name| vm.to_str(&name)).collect::<Result<_>>()?;
            resolve(vm, names.iter().map(Str::as_bytes))
        }
        View::Str(names) => parse_list(vm, names),
        _ => return Ok(detect_order(vm)),
    };
    match resolved {
        Ok(encodings) => {
            vm.require(!encodings.is_empty(), number, "must specify at least one encoding").map(|()| encodings)
        }
        Err(name) => {
            Encoding::find(vm, name)?;
            Err(vm.invalid(number, format!("contains invalid encoding \"{}\"", lossy(name))))
        }
    }
}

/// How unlikely a character is. Punctuation counts for more than letters, as other encodings often look like it.
fn demerits(code: u32) -> u64 {
    match code {
        BAD => 1000,
        0x1_0000.. => 40,
        0x21..=0x2f => 6,
        _ if COMMON[code as usize >> 3] >> (code & 7) & 1 == 1 => 1,
        _ => 30,
    }
}

/// The demerits of some texts in an encoding, unless `is_strict` rules it out.
fn score(vm: &mut Vm, texts: &[&[u8]], encoding: &Encoding, is_strict: bool) -> Result<Option<u64>> {
    let mut total = 0;
    for text in texts {
        let codes = encoding.decode(vm, text)?;
        let has_errors = codes.contains(&BAD);
        let has_rules = matches!(encoding.name, "UTF-7" | "UTF7-IMAP" | "JIS" | "ISO-2022-JP");
        let is_disorderly = has_rules && (has_errors || !encoding.is_orderly(text));
        if is_strict && (has_errors || is_disorderly) {
            return Ok(None);
        }
        let has_mark = matches!(encoding.name, "UTF-8" | "UTF-16BE" | "UTF-16LE") && codes.first() == Some(&0xfeff);
        total += codes[usize::from(has_mark)..].iter().copied().map(demerits).sum::<u64>();
        total += if is_disorderly { 500 } else { 0 };
    }
    Ok(Some(total))
}

/// The candidate with the fewest demerits. An earlier one has a head start, unless the list is that of all encodings.
pub fn detect(
    vm: &mut Vm,
    texts: &[&[u8]],
    candidates: &[&'static Encoding],
    is_strict: bool,
) -> Result<Option<&'static Encoding>> {
    let is_ranked = !candidates.iter().map(|it| it.name).eq(ENCODINGS.iter().map(|it| it.name));
    let is_text = |it: &&Encoding| !matches!(it.form, Form::Transfer(_)) && !matches!(it.name, "7bit" | "8bit");
    let candidates: Vec<_> = candidates.iter().copied().filter(is_text).collect();
    let mut best: Option<(u64, &Encoding)> = None;
    for (rank, &encoding) in candidates.iter().enumerate() {
        let Some(total) = score(vm, texts, encoding, is_strict || candidates.len() == 1)? else { continue };
        let handicap = if is_ranked { 1.0 + 0.3 * rank as f64 / candidates.len() as f64 } else { 1.0 };
        let total = (total as f64 * f64::from(handicap as f32)) as u64;
        if best.is_none_or(|(least, _)| total < least) {
            best = Some((total, encoding));
        }
    }
    Ok(best.map(|(_, encoding)| encoding))
}

/// The only candidate, or else the one that detection finds.
pub fn choose(vm: &mut Vm, texts: &[&[u8]], candidates: &[&'static Encoding]) -> Result<Option<&'static Encoding>> {
    match candidates {
        [only] => Ok(Some(only)),
        _ => detect(vm, texts, candidates, vm.ini.flag("mbstring.strict_detection")),
    }
}

#[builtin(returns = "array|bool")]
fn mb_detect_order(
    vm: &mut Vm,
    #[typed("array|string|null")]
    #[default(null)]
    encoding: &Value,
) -> Result<Value> {
    let order = listed(vm, encoding, 1)?;
    if encoding.is_null() {
        return Ok(names_of(&order).into());
    }
    state(vm).detect_order = Some(order);
    Ok(Value::TRUE)
}

#[builtin]
fn mb_detect_encoding(
    vm: &mut Vm,
    string: &[u8],
    #[typed("array|string|null")]
    #[default(null)]
    encodings: &Value,
    #[optional("false")] strict: Option<bool>,
) -> Result<Option<&'static str>> {
    let candidates = listed(vm, encodings, 2)?;
    let is_strict = strict.unwrap_or_else(|| vm.ini.flag("mbstring.strict_detection"));
    Ok(detect(vm, &[string], &candidates, is_strict)?.map(|encoding| encoding.name))
}
