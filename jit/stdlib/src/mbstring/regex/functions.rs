//! Matching, replacing and splitting.

use std::ops::Range;

use super::options::{Options, regex_encoding};
use super::pattern::{Match, Pattern, Subject};
use crate::common::*;

fn first_match(vm: &mut Vm, pattern: &Str, string: &Str, options: Options) -> Result<Option<Match>> {
    let Some(subject) = Subject::new(vm, string)? else { return Ok(None) };
    let Some(pattern) = Pattern::get(vm, pattern, options)? else { return Ok(None) };
    Ok(pattern.search(vm, &subject, 0)?.flatten())
}

fn find(vm: &mut Vm, pattern: &Str, string: &Str, matches: Option<&Ref>, ignores_case: bool) -> Result<bool> {
    vm.not_empty(1, pattern)?;
    vm.give_back(matches, Array::new())?;
    let mut options = Options::given(vm, None)?;
    options.ignores_case |= ignores_case;
    let Some(found) = first_match(vm, pattern, string, options)? else { return Ok(false) };
    let groups =
        found.to_array(string, |group| group.filter(|text| !text.is_empty()).map_or(Value::FALSE, Value::from));
    vm.give_back(matches, groups).map(|()| true)
}

#[builtin]
fn mb_ereg(vm: &mut Vm, pattern: &Str, string: &Str, matches: Option<&Ref>) -> Result<bool> {
    find(vm, pattern, string, matches, false)
}

#[builtin]
fn mb_eregi(vm: &mut Vm, pattern: &Str, string: &Str, matches: Option<&Ref>) -> Result<bool> {
    find(vm, pattern, string, matches, true)
}

#[builtin]
fn mb_ereg_match(vm: &mut Vm, pattern: &Str, string: &Str, options: Option<&[u8]>) -> Result<bool> {
    let options = Options::given(vm, options)?;
    Ok(first_match(vm, pattern, string, options)?.is_some_and(|found| found.whole.start == 0))
}

/// The group that a reference such as `1` or `k<name>` stands for, and its length.
fn referenced(found: &Match, text: &[u8]) -> Option<(Range<usize>, usize)> {
    let numbered = |number| found.group(number).filter(|_| number == 0 || !found.pattern.has_names());
    match text {
        [digit @ b'0'..=b'9', ..] => Some((numbered(usize::from(digit - b'0'))?, 1)),
        [b'k', opener @ (b'<' | b'\''), rest @ ..] => {
            let name = &rest[..memchr::memchr(if *opener == b'<' { b'>' } else { b'\'' }, rest)?];
            let group = match name.iter().all(u8::is_ascii_digit) {
                true => numbered(str::from_utf8(name).ok()?.parse().ok()?)?,
                false => found.named(name)?,
            };
            Some((group, name.len() + 3))
        }
        _ => None,
    }
}

fn expand(vm: &mut Vm, mut replacement: &[u8], found: &Match, text: &Str) -> Vec<u8> {
    let encoding = regex_encoding(vm);
    let mut expanded = Vec::new();
    while !replacement.is_empty() {
        if let Some((group, length)) = replacement.strip_prefix(b"\\").and_then(|rest| referenced(found, rest)) {
            expanded.extend_from_slice(&text[group]);
            replacement = &replacement[1 + length..];
            continue;
        }
        let length = if replacement.starts_with(br"\\") { 2 } else { encoding.char_length(replacement).unwrap_or(2) };
        expanded.extend(replacement.split_off(..length.min(replacement.len())).unwrap_or_default());
    }
    expanded
}

fn replace(
    vm: &mut Vm,
    pattern: &Str,
    string: &Str,
    options: Options,
    mut replacement_for: impl FnMut(&mut Vm, &Match) -> Result<Vec<u8>>,
) -> Result<Value> {
    let Some(subject) = Subject::new(vm, string)? else { return Ok(Value::NULL) };
    let Some(pattern) = Pattern::get(vm, pattern, options)? else { return Ok(Value::FALSE) };
    let mut result = Vec::new();
    let mut copied = 0;
    let mut start = 0;
    loop {
        let Some(outcome) = pattern.search(vm, &subject, start)? else { return Ok(Value::FALSE) };
        let Some(found) = outcome else { break };
        result.extend_from_slice(&string[copied..found.whole.start.max(copied)]);
        result.extend(replacement_for(vm, &found)?);
        vm.pace_output(&result)?;
        copied = found.whole.end.max(copied);
        start = found.whole.end.max(start + 1);
    }
    result.extend_from_slice(&string[copied..]);
    Ok(result.into())
}

#[builtin(returns = "string|false|null")]
fn mb_ereg_replace(
    vm: &mut Vm,
    pattern: &Str,
    replacement: &[u8],
    string: &Str,
    options: Option<&[u8]>,
) -> Result<Value> {
    let options = Options::given(vm, options)?;
    replace(vm, pattern, string, options, |vm, found| Ok(expand(vm, replacement, found, string)))
}

#[builtin(returns = "string|false|null")]
fn mb_eregi_replace(
    vm: &mut Vm,
    pattern: &Str,
    replacement: &[u8],
    string: &Str,
    options: Option<&[u8]>,
) -> Result<Value> {
    let options = Options { ignores_case: true, ..Options::given(vm, options)? };
    replace(vm, pattern, string, options, |vm, found| Ok(expand(vm, replacement, found, string)))
}

#[builtin(returns = "string|false|null")]
fn mb_ereg_replace_callback(
    vm: &mut Vm,
    pattern: &Str,
    callback: Callable,
    string: &Str,
    options: Option<&[u8]>,
) -> Result<Value> {
    let options = Options::given(vm, options)?;
    replace(vm, pattern, string, options, |vm, found| {
        let groups = found.to_array(string, |group| group.unwrap_or_default().into());
        let replacement = vm.call(&callback, [groups.into()])?;
        Ok(vm.to_str(&replacement)?.to_vec())
    })
}

#[builtin]
fn mb_split(vm: &mut Vm, pattern: &Str, string: &Str, #[default(-1)] limit: i64) -> Result<Option<Array>> {
    let options = Options::given(vm, None)?;
    let Some(subject) = Subject::new(vm, string)? else { return Ok(None) };
    let Some(pattern) = Pattern::get(vm, pattern, options)? else { return Ok(None) };
    let mut pieces = Array::new();
    let mut piece_start = 0;
    let mut start = 0;
    while start < string.len() && (limit < 0 || (pieces.len() as i64) < limit - 1) {
        let Some(outcome) = pattern.search(vm, &subject, start)? else {
            return vm.fail_with("mbregex search failure in mbsplit(): retry-limit-in-match over");
        };
        let Some(Match { whole, .. }) = outcome else { break };
        if whole.end <= start {
            start += 1;
        } else if (piece_start..string.len()).contains(&whole.start) {
            pieces.push(string.slice(piece_start..whole.start));
            piece_start = whole.end;
            start = whole.end;
        } else {
            return vm.fail_with("mbregex search failure in mbsplit(): no support in this configuration");
        }
    }
    pieces.push(string.slice(piece_start..string.len()));
    Ok(Some(pieces))
}
