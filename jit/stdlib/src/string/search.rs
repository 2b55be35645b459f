//! Finding and counting.

use std::ops::Range;

use memchr::memmem;

use super::byte_set::ByteSet;
use crate::common::*;

const OUTSIDE: &str = "must be contained in argument #1 ($haystack)";

/// A string this short is never worth preparing a vectorized search for.
const SHORT_HAYSTACK: usize = 128;

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [byte] => memchr::memchr(*byte, haystack),
        _ => find_by_first_byte(haystack, needle),
    }
}

/// Preparing a vectorized search costs as much as a few false starts, so it is only done after so many.
const MAX_FALSE_STARTS: usize = 6;

fn find_by_first_byte(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let last = needle.len() - 1;
    let starts = haystack.get(..haystack.len().checked_sub(last)?)?;
    for (false_starts, at) in memchr::memchr_iter(needle[0], starts).enumerate() {
        if haystack[at + last] == needle[last] && haystack[at..].starts_with(needle) {
            return Some(at);
        }
        if false_starts >= MAX_FALSE_STARTS && starts.len() - at > SHORT_HAYSTACK {
            return Some(at + memmem::find(&haystack[at..], needle)?);
        }
    }
    None
}

/// Calls `visit` with the start of each occurrence that doesn't overlap the last. The needle isn't empty.
#[inline]
pub fn for_each_occurrence(vm: &mut Leaf, haystack: &[u8], needle: &[u8], mut visit: impl FnMut(usize)) -> Result<()> {
    let visit_paced = |at| vm.pace(1).map(|()| visit(at));
    match needle {
        [byte] => memchr::memchr_iter(*byte, haystack).try_for_each(visit_paced),
        _ if haystack.len() >= 1024 => memmem::find_iter(haystack, needle).try_for_each(visit_paced),
        _ => {
            let after = |&at: &usize| find(&haystack[at + needle.len()..], needle).map(|gap| at + needle.len() + gap);
            std::iter::successors(find(haystack, needle), after).try_for_each(visit_paced)
        }
    }
}

/// Trying each place in turn is quickest for a needle up to this long, but takes the product of the lengths.
const SHORT_NEEDLE: usize = 16;

/// The needle isn't empty.
fn places_ignoring_case(haystack: &[u8], needle: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr2_iter(needle[0].to_ascii_lowercase(), needle[0].to_ascii_uppercase(), haystack)
        .filter(|&at| haystack[at..].get(..needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle)))
}

fn find_ignoring_case(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match needle.len() {
        0 => Some(0),
        1..=SHORT_NEEDLE => places_ignoring_case(haystack, needle).next(),
        _ => find(&haystack.to_ascii_lowercase(), &needle.to_ascii_lowercase()),
    }
}

#[inline]
fn start_of(vm: &mut Leaf, haystack: &[u8], offset: i64) -> Result<usize> {
    span::position(haystack.len(), offset).ok_or_else(|| vm.invalid(3, OUTSIDE))
}

#[builtin]
#[intrinsic(Strlen)]
fn strlen(string: &[u8]) -> usize {
    string.len()
}

#[builtin]
fn strpos(vm: &mut Leaf, haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    start_of(vm, haystack, offset).map(|start| Some(start + find(&haystack[start..], needle)?))
}

#[builtin]
fn stripos(vm: &mut Leaf, haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    start_of(vm, haystack, offset).map(|start| Some(start + find_ignoring_case(&haystack[start..], needle)?))
}

/// The part that a search from the end looks in. A negative offset bounds where the match may start.
fn backward_range(vm: &mut Leaf, haystack: &[u8], needle: &[u8], offset: i64) -> Result<Range<usize>> {
    let at = start_of(vm, haystack, offset)?;
    Ok(if offset < 0 { 0..haystack.len().min(at + needle.len()) } else { at..haystack.len() })
}

#[builtin]
fn strrpos(vm: &mut Leaf, haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    let range = backward_range(vm, haystack, needle, offset)?;
    let found = match needle {
        [byte] => memchr::memrchr(*byte, &haystack[range.clone()]),
        _ => memmem::rfind(&haystack[range.clone()], needle),
    };
    Ok(found.map(|found| range.start + found))
}

#[builtin]
fn strripos(vm: &mut Leaf, haystack: &[u8], needle: &[u8], #[default(0)] offset: i64) -> Result<Option<usize>> {
    let range = backward_range(vm, haystack, needle, offset)?;
    let part = &haystack[range.clone()];
    let found = match needle.len() {
        1..=SHORT_NEEDLE => places_ignoring_case(part, needle).next_back(),
        _ => memmem::rfind(&part.to_ascii_lowercase(), &needle.to_ascii_lowercase()),
    };
    Ok(found.map(|found| range.start + found))
}

fn side(haystack: &Str, at: usize, is_before: bool) -> Str {
    haystack.slice(if is_before { 0..at } else { at..haystack.len() })
}

#[builtin("strstr", "strchr")]
fn strstr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    Some(side(haystack, find(haystack, needle)?, before_needle))
}

#[builtin]
fn stristr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    Some(side(haystack, find_ignoring_case(haystack, needle)?, before_needle))
}

#[builtin]
fn strrchr(haystack: &Str, needle: &[u8], #[default(false)] before_needle: bool) -> Option<Str> {
    Some(side(haystack, memchr::memrchr(needle.first().copied().unwrap_or(0), haystack)?, before_needle))
}

#[builtin]
fn strpbrk(vm: &mut Leaf, string: &Str, characters: &[u8]) -> Result<Option<Str>> {
    vm.require(!characters.is_empty(), 2, "must be a non-empty string")?;
    let wanted = ByteSet::of(characters);
    Ok(string.iter().position(|&byte| wanted.contains(byte)).map(|at| side(string, at, false)))
}

#[builtin]
fn str_contains(haystack: &[u8], needle: &[u8]) -> bool {
    find(haystack, needle).is_some()
}

#[builtin]
#[intrinsic(StartsWith)]
fn str_starts_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.starts_with(needle)
}

#[builtin]
fn str_ends_with(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.ends_with(needle)
}

#[inline]
fn run_length(string: &[u8], characters: &[u8], offset: i64, length: Option<i64>, is_in_set: bool) -> usize {
    let set = ByteSet::of(characters);
    string[span::clamped(string.len(), offset, length)]
        .iter()
        .take_while(|&&byte| set.contains(byte) == is_in_set)
        .count()
}

#[builtin]
fn strspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, length: Option<i64>) -> usize {
    run_length(string, characters, offset, length, true)
}

#[builtin]
fn strcspn(string: &[u8], characters: &[u8], #[default(0)] offset: i64, length: Option<i64>) -> usize {
    run_length(string, characters, offset, length, false)
}

#[builtin]
fn substr_count(
    vm: &mut Leaf,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    length: Option<i64>,
) -> Result<usize> {
    vm.not_empty(2, needle)?;
    let mut haystack = &haystack[start_of(vm, haystack, offset)?..];
    if let Some(length) = length {
        haystack = &haystack[..span::position(haystack.len(), length).ok_or_else(|| vm.invalid(4, OUTSIDE))?];
    }
    if let [byte] = needle {
        return Ok(memchr::memchr_iter(*byte, haystack).count());
    }
    let mut count = 0;
    for_each_occurrence(vm, haystack, needle, |_| count += 1)?;
    Ok(count)
}

#[builtin]
fn count_chars(vm: &mut Vm, string: &[u8], #[default(0)] mode: i64) -> Result<Value> {
    vm.require((0..=4).contains(&mode), 2, "must be between 0 and 4 (inclusive)")?;
    let mut counts = [0usize; 256];
    string.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let wanted = (0..=255u8).zip(counts).filter(|&(_, count)| mode == 0 || (count > 0) == (mode % 2 == 1));
    Ok(match mode {
        ..3 => wanted.map(|(byte, count)| (Key::Int(byte.into()), count.into())).collect::<Array>().into(),
        _ => wanted.map(|(byte, _)| byte).collect::<Vec<u8>>().into(),
    })
}
