//! Unicode's case mappings.

use smallvec::{SmallVec, smallvec};

use super::encoding::Encoding;
use crate::common::*;

constants! {
    Int: MB_CASE_UPPER = 0, MB_CASE_LOWER = 1, MB_CASE_TITLE = 2, MB_CASE_FOLD = 3, MB_CASE_UPPER_SIMPLE = 4,
    MB_CASE_LOWER_SIMPLE = 5, MB_CASE_TITLE_SIMPLE = 6, MB_CASE_FOLD_SIMPLE = 7,
}

/// What one character becomes.
type Mapping = SmallVec<[char; 3]>;

fn is_cased(char: char) -> bool {
    char.is_lowercase() || char.is_uppercase() || !char.is_ascii() && char.to_lowercase().ne([char])
}

/// Whether a character, such as an apostrophe, leaves a word going.
fn is_case_ignorable(char: char) -> bool {
    match char {
        '\'' | '.' | ':' | '^' | '`' => true,
        // The standard library has this property only as part of its rule for a final sigma.
        _ => {
            !char.is_ascii()
                && format!("aΣ{char}a").to_lowercase().contains('σ')
                && !format!("aΣ{char}").to_lowercase().contains('σ')
        }
    }
}

fn titlecase(char: char) -> Mapping {
    match char {
        'Ǆ'..='ǌ' => {
            char::from_u32(u32::from('ǅ') + (u32::from(char) - u32::from('Ǆ')) / 3 * 3).into_iter().collect()
        }
        'Ǳ'..='ǳ' => smallvec!['ǲ'],
        // Georgian has capitals only for whole words.
        'ა'..='ჿ' => smallvec![char],
        _ => char.to_uppercase().take(1).chain(char.to_uppercase().skip(1).flat_map(char::to_lowercase)).collect(),
    }
}

fn mapped(char: char, case: i64) -> Mapping {
    match case {
        MB_CASE_UPPER | MB_CASE_TITLE if char.is_ascii() => smallvec![char.to_ascii_uppercase()],
        _ if char.is_ascii() => smallvec![char.to_ascii_lowercase()],
        MB_CASE_UPPER => char.to_uppercase().collect(),
        MB_CASE_TITLE => titlecase(char),
        MB_CASE_FOLD if char != 'ı' => {
            char.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
        }
        _ => char.to_lowercase().collect(),
    }
}

/// The simple modes map each character to exactly one.
pub fn convert(vm: &mut Vm, codes: &[u32], mode: i64) -> Result<Vec<u32>> {
    let (case, is_simple) = (mode % MB_CASE_UPPER_SIMPLE, mode >= MB_CASE_UPPER_SIMPLE);
    let (mut out, mut is_in_word) = (Vec::with_capacity(codes.len()), false);
    for (at, &code) in codes.iter().enumerate() {
        vm.pace(2)?;
        let Some(char) = char::from_u32(code) else {
            out.push(code);
            continue;
        };
        let case = if case == MB_CASE_TITLE && is_in_word { MB_CASE_LOWER } else { case };
        let ends_word = || {
            !codes[at + 1..]
                .iter()
                .map_while(|&code| char::from_u32(code))
                .find(|&next| !is_case_ignorable(next))
                .is_some_and(is_cased)
        };
        match mapped(char, case) {
            _ if char == 'Σ' && case == MB_CASE_LOWER && !is_simple && is_in_word && ends_word() => {
                out.push('ς'.into())
            }
            chars if is_simple && chars.len() > 1 => {
                out.push(if case == MB_CASE_LOWER { chars[0].into() } else { code })
            }
            chars => out.extend(chars.into_iter().map(u32::from)),
        }
        is_in_word = is_cased(char) || is_in_word && is_case_ignorable(char);
    }
    Ok(out)
}

#[builtin]
fn mb_convert_case(vm: &mut Vm, string: &[u8], mode: i64, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 3)?;
    vm.require((MB_CASE_UPPER..=MB_CASE_FOLD_SIMPLE).contains(&mode), 2, "must be one of the MB_CASE_* constants")?;
    convert_text(vm, string, mode, encoding)
}

fn convert_text(vm: &mut Vm, string: &[u8], mode: i64, encoding: &Encoding) -> Result<Vec<u8>> {
    // The standard library's conversions are quicker, but can't be stopped part of the way through.
    match (encoding.as_utf8(string).filter(|text| text.len() < 1 << 20 || !vm.has_deadline()), mode) {
        (Some(text), MB_CASE_UPPER) => Ok(text.to_uppercase().into()),
        (Some(text), MB_CASE_LOWER) => Ok(text.to_lowercase().into()),
        _ => {
            let converted = encoding.decode(vm, string).and_then(|codes| convert(vm, &codes, mode))?;
            encoding.encode(vm, &converted)
        }
    }
}

#[builtin]
fn mb_strtoupper(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    Encoding::given(vm, encoding, 2).and_then(|encoding| convert_text(vm, string, MB_CASE_UPPER, encoding))
}

#[builtin]
fn mb_strtolower(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    Encoding::given(vm, encoding, 2).and_then(|encoding| convert_text(vm, string, MB_CASE_LOWER, encoding))
}

fn convert_first(vm: &mut Vm, string: &[u8], mode: i64, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    let codes = encoding.decode(vm, string)?;
    let (first, rest) = codes.split_at(codes.len().min(1));
    let first = convert(vm, first, mode)?;
    encoding.encode(vm, &[&first, rest].concat())
}

#[builtin]
fn mb_ucfirst(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    convert_first(vm, string, MB_CASE_TITLE, encoding)
}

#[builtin]
fn mb_lcfirst(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    convert_first(vm, string, MB_CASE_LOWER, encoding)
}
