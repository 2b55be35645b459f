//! Finding text, by characters.

use super::case::{MB_CASE_FOLD_SIMPLE, convert};
use super::encoding::Encoding;
use crate::common::*;

#[derive(Clone, Copy)]
struct Search {
    is_backward: bool,
    ignores_case: bool,
}

const FIRST: Search = Search { is_backward: false, ignores_case: false };
const LAST: Search = Search { is_backward: true, ..FIRST };
const FIRST_IN_ANY_CASE: Search = Search { ignores_case: true, ..FIRST };
const LAST_IN_ANY_CASE: Search = Search { ignores_case: true, ..LAST };

impl Search {
    fn position(self, vm: &mut Vm, texts: [&[u8]; 2], offset: i64, encoding: Option<&[u8]>) -> Result<Option<usize>> {
        let encoding = Encoding::given(vm, encoding, 4)?;
        if let [Some(haystack), Some(needle)] = texts.map(|text| encoding.as_utf8(text))
            && let Some(found) = self.position_in_utf8(haystack, needle, offset)
        {
            return vm.pace_bytes(haystack.len()).map(|()| found);
        }
        let [haystack, needle] = encoding.decode_both(vm, texts)?;
        self.locate(vm, [&haystack, &needle], offset)
    }

    /// Searches the bytes, where that finds the same as searching the characters would.
    fn position_in_utf8(self, haystack: &str, needle: &str, offset: i64) -> Option<Option<usize>> {
        let skipped = usize::try_from(offset).ok()?;
        let mut rest = haystack.chars();
        if let Some(last_skipped) = skipped.checked_sub(1) {
            rest.nth(last_skipped)?;
        }
        let rest = rest.as_str();
        let find = |rest: &[u8], needle: &[u8]| match self.is_backward {
            true if let [byte] = *needle => memchr::memrchr(byte, rest),
            true => memchr::memmem::rfind(rest, needle),
            false => crate::string::search::find(rest, needle),
        };
        let found = match self.ignores_case {
            false => find(rest.as_bytes(), needle.as_bytes()),
            // The long s and the Kelvin sign are the only other characters that fold to ASCII.
            true if needle.is_ascii() && !rest.contains('\u{17f}') && !rest.contains('\u{212a}') => {
                find(rest.to_ascii_lowercase().as_bytes(), needle.to_ascii_lowercase().as_bytes())
            }
            true => return None,
        };
        Some(found.map(|at| skipped + rest[..at].chars().count()))
    }

    fn locate(self, vm: &mut Vm, [haystack, needle]: [&[u32]; 2], offset: i64) -> Result<Option<usize>> {
        if self.ignores_case {
            let folded = [convert(vm, haystack, MB_CASE_FOLD_SIMPLE)?, convert(vm, needle, MB_CASE_FOLD_SIMPLE)?];
            return Self { ignores_case: false, ..self }.locate(vm, [&folded[0], &folded[1]], offset);
        }
        let at = span::position(haystack.len(), offset)
            .ok_or_else(|| vm.invalid(3, "must be contained in argument #1 ($haystack)"))?;
        let mut starts = if self.is_backward && offset < 0 { 0..=at } else { at..=haystack.len() };
        while let Some(start) = if self.is_backward { starts.next_back() } else { starts.next() } {
            vm.pace_bytes(needle.len())?;
            if haystack[start..].starts_with(needle) {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    fn part(self, vm: &mut Vm, texts: [&[u8]; 2], is_before: bool, encoding: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        let encoding = Encoding::given(vm, encoding, 4)?;
        let [codes, needle] = encoding.decode_both(vm, texts)?;
        let Some(at) = self.locate(vm, [&codes, &needle], 0)? else { return Ok(None) };
        encoding.encode(vm, if is_before { &codes[..at] } else { &codes[at..] }).map(Some)
    }
}

#[builtin]
fn mb_substr_count(vm: &mut Vm, haystack: &[u8], needle: &[u8], encoding: Option<&[u8]>) -> Result<usize> {
    vm.not_empty(2, needle)?;
    let encoding = Encoding::given(vm, encoding, 3)?;
    if encoding.as_utf8(haystack).is_some() && encoding.as_utf8(needle).is_some() {
        let mut count = 0;
        crate::string::search::for_each_occurrence(&mut vm.leaf(), haystack, needle, |_| count += 1)?;
        return Ok(count);
    }
    let [haystack, needle] = encoding.decode_both(vm, [haystack, needle])?;
    vm.require(!needle.is_empty(), 2, "must not be empty")?;
    let (mut count, mut rest) = (0, &haystack[..]);
    while let Some(at) = FIRST.locate(vm, [rest, &needle], 0)? {
        (count, rest) = (count + 1, &rest[at + needle.len()..]);
    }
    Ok(count)
}

#[builtin]
fn mb_strpos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    FIRST.position(vm, [haystack, needle], offset, encoding)
}

#[builtin]
fn mb_strrpos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    LAST.position(vm, [haystack, needle], offset, encoding)
}

#[builtin]
fn mb_stripos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    FIRST_IN_ANY_CASE.position(vm, [haystack, needle], offset, encoding)
}

#[builtin]
fn mb_strripos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    LAST_IN_ANY_CASE.position(vm, [haystack, needle], offset, encoding)
}

#[builtin]
fn mb_strstr(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(false)] before_needle: bool,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    FIRST.part(vm, [haystack, needle], before_needle, encoding)
}

#[builtin]
fn mb_strrchr(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(false)] before_needle: bool,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    LAST.part(vm, [haystack, needle], before_needle, encoding)
}

#[builtin]
fn mb_stristr(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(false)] before_needle: bool,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    FIRST_IN_ANY_CASE.part(vm, [haystack, needle], before_needle, encoding)
}

#[builtin]
fn mb_strrichr(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(false)] before_needle: bool,
    encoding: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    LAST_IN_ANY_CASE.part(vm, [haystack, needle], before_needle, encoding)
}
