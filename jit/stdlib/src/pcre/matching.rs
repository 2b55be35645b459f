//! Matching, splitting and filtering.

use super::pattern::{PREG_OFFSET_CAPTURE, Pattern, Scanner};
use crate::common::*;

constants! {
    Int: PREG_PATTERN_ORDER = 1, PREG_SET_ORDER = 2, PREG_SPLIT_NO_EMPTY = 1, PREG_SPLIT_DELIM_CAPTURE = 2,
    PREG_SPLIT_OFFSET_CAPTURE = 4, PREG_GREP_INVERT = 1,
}

/// The bits of the flags that choose how matches are arranged.
const ORDER: i64 = 0xff;

#[inline]
fn start_at(vm: &mut Leaf, subject: &[u8], offset: i64) -> Result<usize> {
    if offset == i64::MIN {
        return Err(vm.invalid(5, format!("must be greater than {offset}")));
    }
    Ok(span::to_size(if offset < 0 { offset + subject.len() as i64 } else { offset }))
}

#[builtin]
fn preg_match(
    vm: &mut Leaf,
    pattern: &Str,
    subject: &Str,
    matches: Option<&Ref>,
    #[default(0)] flags: i64,
    #[default(0)] offset: i64,
) -> Result<Option<i64>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    vm.require(flags & ORDER == 0, 4, "must be a PREG_* constant")?;
    let start = start_at(vm, subject, offset)?;
    let mut scanner = Scanner::new(vm, &pattern, subject, start);
    let is_found = scanner.next(vm)?.is_some();
    if matches.is_some() {
        vm.give_back(matches, if is_found { scanner.groups(flags) } else { Array::new() })?;
    }
    Ok((!scanner.has_failed).then_some(is_found.into()))
}

#[builtin]
fn preg_match_all(
    vm: &mut Leaf,
    pattern: &Str,
    subject: &Str,
    matches: Option<&Ref>,
    #[default(0)] flags: i64,
    #[default(0)] offset: i64,
) -> Result<Option<usize>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    vm.require(flags & ORDER <= PREG_SET_ORDER, 4, "must be a PREG_* constant")?;
    let start = start_at(vm, subject, offset)?;
    let mut scanner = Scanner::new(vm, &pattern, subject, start);
    let is_by_group = flags & ORDER != PREG_SET_ORDER && start <= subject.len();
    let mut columns = vec![Array::new(); if is_by_group { pattern.group_count() } else { 0 }];
    let (mut result, mut marks, mut count) = (Array::new(), Array::new(), 0);
    while scanner.next(vm)?.is_some() {
        if matches.is_some() && is_by_group {
            columns.iter_mut().enumerate().for_each(|(group, column)| column.push(scanner.group(group, flags)));
            scanner.mark().into_iter().for_each(|mark| marks.insert(count as i64, mark));
        } else if matches.is_some() {
            result.push(scanner.groups(flags));
        }
        count += 1;
    }
    if is_by_group {
        result = scanner.by_group(columns.into_iter().map(Value::from));
    }
    if !marks.is_empty() {
        result.insert_named("MARK", marks);
    }
    vm.give_back(matches, result).map(|()| (!scanner.has_failed).then_some(count))
}

#[builtin]
fn preg_split(
    vm: &mut Leaf,
    pattern: &Str,
    subject: &Str,
    #[default(-1)] limit: i64,
    #[default(0)] flags: i64,
) -> Result<Option<Array>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    let keeps_empty = flags & PREG_SPLIT_NO_EMPTY == 0;
    let with_offset = if flags & PREG_SPLIT_OFFSET_CAPTURE != 0 { PREG_OFFSET_CAPTURE } else { 0 };
    let piece = |span: std::ops::Range<usize>| match with_offset {
        0 => Value::from(subject.slice(span)),
        _ => list![subject.slice(span.clone()), span.start].into(),
    };
    let mut scanner = Scanner::new(vm, &pattern, subject, 0);
    let (mut pieces, mut start, mut left) = (Array::new(), 0, if matches!(limit, -1 | 0) { i64::MAX } else { limit });
    while left > 1
        && let Some(separator) = scanner.next(vm)?
    {
        if keeps_empty || separator.start > start {
            pieces.push(piece(start..separator.start));
            left -= 1;
        }
        for group in (1..scanner.spans.len()).filter(|_| flags & PREG_SPLIT_DELIM_CAPTURE != 0) {
            if keeps_empty || scanner.span(group).is_some_and(|span| !span.is_empty()) {
                pieces.push(scanner.group(group, with_offset));
            }
        }
        start = separator.end;
    }
    if keeps_empty || start < subject.len() {
        pieces.push(piece(start..subject.len()));
    }
    Ok((!scanner.has_failed).then_some(pieces))
}

#[builtin]
fn preg_grep(vm: &mut Leaf, pattern: &Str, array: &Array, #[default(0)] flags: i64) -> Result<Option<Array>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    let mut kept = Array::new();
    for (key, value) in array {
        let subject = vm.to_str(value)?;
        let mut scanner = Scanner::new(vm, &pattern, &subject, 0);
        let is_found = scanner.next(vm)?.is_some();
        if scanner.has_failed {
            break;
        }
        if is_found == (flags & PREG_GREP_INVERT == 0) {
            kept.insert(key, value.copy_element());
        }
    }
    Ok(Some(kept))
}
