//! Splitting and joining.

use smallvec::SmallVec;

use super::byte_set::ByteSet;
use super::search::{find, for_each_occurrence};
use crate::common::*;
use crate::engine::constants::PHP_INT_MAX;

#[builtin]
fn explode(vm: &mut Leaf, separator: &[u8], string: &Str, #[default(PHP_INT_MAX)] limit: i64) -> Result<Array> {
    vm.require(!separator.is_empty(), 1, "must not be empty")?;
    let (mut parts, mut start) = (Array::with_capacity(4), 0);
    if limit == PHP_INT_MAX || limit < 0 {
        for_each_occurrence(vm, string, separator, |at| {
            parts.push(&string[start..at]);
            start = at + separator.len();
        })?;
    } else {
        while (parts.len() as i64) < limit - 1
            && let Some(length) = find(&string[start..], separator)
        {
            vm.pace(1)?;
            parts.push(&string[start..start + length]);
            start += length + separator.len();
        }
    }
    parts.push(string.slice(start..string.len()));
    for _ in 0..span::to_size(limit.saturating_neg()).min(parts.len()) {
        parts.pop();
    }
    Ok(parts)
}

#[builtin("implode", "join")]
fn implode(vm: &mut Leaf, #[typed("array|string")] separator: &Value, array: Option<&Array>) -> Result<Str> {
    match (separator.view(), array) {
        (View::Str(separator), Some(array)) => join_values(vm, separator, array),
        (View::Array(array), None) => join_values(vm, b"", array),
        (_, Some(_)) => Err(vm.wrong_type(1, "string", separator)),
        (_, None) => Err(vm.throw_here(
            "TypeError",
            "If argument #1 ($separator) is of type string, argument #2 ($array) must be of type array, null given",
        )),
    }
}

fn join_ints(vm: &mut Leaf, separator: &[u8], ints: impl Iterator<Item = i64> + Clone) -> Result<Str> {
    let width = |int: i64| usize::from(int < 0) + int.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
    let length = ints.clone().fold(0, |length: usize, int| length.saturating_add(separator.len() + width(int)));
    vm.reserve(length, 1)?;
    let mut out = Str::with_capacity(length);
    for int in ints {
        if !out.is_empty() {
            out.push(separator);
        }
        out.push_int(int);
    }
    Ok(out)
}

fn join_values(vm: &mut Leaf, separator: &[u8], array: &Array) -> Result<Str> {
    vm.pace(array.len())?;
    if array.iter().all(|(_, value)| value.tag() == Tag::Str) {
        return join(vm, separator, array.iter().filter_map(|(_, value)| value.as_str()));
    }
    if array.iter().all(|(_, value)| value.tag() == Tag::Int) {
        return join_ints(vm, separator, array.iter().filter_map(|(_, value)| value.as_int()));
    }
    let mut parts = SmallVec::<[Str; 16]>::with_capacity(array.len());
    for (_, value) in array {
        vm.pace(1)?;
        parts.push(vm.to_str(value)?);
    }
    join(vm, separator, parts.iter())
}

#[inline]
fn join<'a>(vm: &mut Leaf, separator: &[u8], mut rest: impl Iterator<Item = &'a Str> + Clone) -> Result<Str> {
    let Some(first) = rest.next() else { return Ok(Str::empty()) };
    let length = rest.clone().fold(first.len(), |length, part| length.saturating_add(separator.len() + part.len()));
    if length == first.len() {
        return Ok(first.clone());
    }
    vm.reserve(length, 1)?;
    let mut out = Str::with_capacity(length);
    out.push(first);
    for part in rest {
        out.push(separator);
        out.push(part);
    }
    Ok(out)
}

#[builtin]
fn str_split(vm: &mut Vm, string: &[u8], #[default(1)] length: i64) -> Result<Array> {
    let length = vm.positive(2, length)?;
    paced::list(vm, string.chunks(length).map(Value::from))
}

/// The string that `strtok` is working through, and how far it has come.
#[derive(Default)]
struct Tokenizing(Option<(Str, usize)>);

#[builtin]
fn strtok(vm: &mut Vm, string: &Str, token: Option<&Str>) -> Result<Option<Str>> {
    let Some((text, from)) = token.map(|_| (string.clone(), 0)).or(vm.extension::<Tokenizing>().0.take()) else {
        return vm.fail_with("Both arguments must be provided when starting tokenization");
    };
    let delimiters = ByteSet::of(token.unwrap_or(string));
    let start = from + text[from..].iter().take_while(|&&byte| delimiters.contains(byte)).count();
    let end = start + text[start..].iter().take_while(|&&byte| !delimiters.contains(byte)).count();
    // Finding only delimiters ends the tokenizing, whereas being at the end doesn't.
    vm.extension::<Tokenizing>().0 = (start < end || from == end).then(|| (text.clone(), text.len().min(end + 1)));
    Ok((start < end).then(|| text.slice(start..end)))
}

#[builtin]
fn str_word_count(vm: &mut Vm, string: &[u8], #[default(0)] format: i64, characters: Option<&[u8]>) -> Result<Value> {
    vm.require((0..=2).contains(&format), 2, "must be a valid format value")?;
    let extra = ByteSet::with_ranges(vm, characters.unwrap_or_default())?;
    let is_bare =
        |byte: Option<&u8>, marks: &[u8]| byte.is_some_and(|byte| marks.contains(byte) && !extra.contains(*byte));
    let mut at = usize::from(is_bare(string.first(), b"'-"));
    let end = at.max(string.len() - usize::from(is_bare(string.last(), b"-")));
    let mut words = Array::new();
    for word in
        string[at..end].split(|&byte| !(byte.is_ascii_alphabetic() || b"'-".contains(&byte) || extra.contains(byte)))
    {
        vm.pace_bytes(word.len())?;
        if !word.is_empty() {
            words.insert(if format == 2 { at } else { words.len() } as i64, word);
        }
        at += word.len() + 1;
    }
    Ok(if format == 0 { words.len().into() } else { words.into() })
}
