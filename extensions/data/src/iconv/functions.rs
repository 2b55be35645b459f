//! `iconv`, its settings, and the functions that count characters.

use super::conversion::{Charset, LONGEST_NAME, report};
use crate::common::*;

constants! { Text: ICONV_IMPL = "howdah", ICONV_VERSION = "1.0" }

const KINDS: [&str; 3] = ["input_encoding", "output_encoding", "internal_encoding"];

pub const SETTINGS: &[Setting] = &[
    Setting::new("iconv.input_encoding", "").checked(|vm, name| deprecate(vm, "input_encoding", name)),
    Setting::new("iconv.output_encoding", "").checked(|vm, name| deprecate(vm, "output_encoding", name)),
    Setting::new("iconv.internal_encoding", "").checked(|vm, name| deprecate(vm, "internal_encoding", name)),
];

fn deprecate(vm: &mut Vm, kind: &str, name: &[u8]) -> Result<bool> {
    if name.len() < LONGEST_NAME && !(name.is_empty() && vm.ini.is_starting()) {
        vm.deprecate_here(format!("Use of iconv.{kind} is deprecated"))?;
    }
    Ok(name.len() < LONGEST_NAME)
}

fn configured(vm: &Vm, kind: &str) -> Vec<u8> {
    let settings = [&format!("iconv.{kind}"), kind, "default_charset"];
    settings.into_iter().filter_map(|name| vm.ini.get(name)).find(|name| !name.is_empty()).unwrap_or(b"UTF-8").to_vec()
}

pub fn given_or_internal(vm: &Vm, given: Option<&[u8]>) -> Vec<u8> {
    given.map_or_else(|| configured(vm, "internal_encoding"), <[u8]>::to_vec)
}

#[builtin]
fn iconv_set_encoding(vm: &mut Vm, r#type: &[u8], encoding: &[u8]) -> Result<bool> {
    if encoding.len() >= LONGEST_NAME {
        return Charset::pair(vm, encoding, b"").map(|_| false);
    }
    let kind = KINDS.into_iter().find(|kind| kind.as_bytes().eq_ignore_ascii_case(r#type));
    kind.map_or(Ok(false), |kind| vm.change_ini(format!("iconv.{kind}").as_bytes(), encoding))
}

#[builtin(returns = "array|string|false")]
fn iconv_get_encoding(vm: &mut Vm, #[default("all")] r#type: &[u8]) -> Option<Value> {
    let all: Array =
        KINDS.into_iter().map(|kind| (KeyBuf::Str(kind.into()), Value::from(configured(vm, kind)))).collect();
    match &*r#type.to_ascii_lowercase() {
        b"all" => Some(all.into()),
        kind => all.get_named(kind).cloned(),
    }
}

#[builtin]
pub fn iconv(vm: &mut Vm, from_encoding: &[u8], to_encoding: &[u8], string: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some((from, to)) = Charset::pair(vm, from_encoding, to_encoding)? else { return Ok(None) };
    let converted = from.convert(vm, string, &to)?;
    report(vm, converted)
}

/// The characters of a text, or a complaint.
fn characters(vm: &mut Vm, text: &[u8], encoding: Option<&[u8]>) -> Result<Option<(Vec<u32>, Charset)>> {
    let Some((charset, _)) = Charset::pair(vm, &given_or_internal(vm, encoding), b"UCS-4LE")? else { return Ok(None) };
    let decoded = charset.decode(vm, text, false)?;
    Ok(report(vm, decoded)?.map(|codes| (codes, charset)))
}

#[builtin]
fn iconv_strlen(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Option<usize>> {
    Ok(characters(vm, string, encoding)?.map(|(codes, _)| codes.len()))
}

#[builtin]
fn iconv_substr(
    vm: &mut Vm,
    string: &[u8],
    offset: i64,
    length: Option<i64>,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    let Some((codes, charset)) = characters(vm, string, encoding)? else { return Ok(None) };
    Ok(charset.encode(vm, &codes[span::clamped(codes.len(), offset, length)])?.ok())
}

/// The first of some positions where a text is found.
fn search(
    vm: &mut Vm,
    haystack: &[u32],
    needle: &[u32],
    positions: impl Iterator<Item = usize>,
) -> Result<Option<usize>> {
    for position in positions.filter(|_| !needle.is_empty()) {
        vm.pace_bytes(needle.len())?;
        if haystack[position..].starts_with(needle) {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

#[builtin]
fn iconv_strpos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    let Some((haystack, _)) = characters(vm, haystack, encoding)? else { return Ok(None) };
    let start = if offset < 0 { offset + haystack.len() as i64 } else { offset };
    vm.require((0..=haystack.len() as i64).contains(&start), 3, "must be contained in argument #1 ($haystack)")?;
    let Some((needle, _)) = characters(vm, needle, encoding)? else { return Ok(None) };
    search(vm, &haystack, &needle, start as usize..haystack.len())
}

#[builtin]
fn iconv_strrpos(vm: &mut Vm, haystack: &[u8], needle: &[u8], encoding: Option<&[u8]>) -> Result<Option<usize>> {
    let Some((needle, _)) = characters(vm, needle, encoding)? else { return Ok(None) };
    let Some((haystack, _)) = characters(vm, haystack, encoding)? else { return Ok(None) };
    search(vm, &haystack, &needle, (0..haystack.len()).rev())
}
