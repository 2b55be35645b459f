//! Measuring, cutting and padding, by characters.

use unicode_width::UnicodeWidthChar;

use super::encoding::Encoding;
use crate::common::*;
use crate::string::shape::{STR_PAD_RIGHT, left_padding};
use crate::utf8;

const BLANKS: &str = " \x0c\n\r\t\x0b\0\u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\
    \u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{85}\u{180e}";

#[builtin]
fn mb_strlen(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<usize> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    Ok(match (encoding.as_utf8(string), encoding.fixed_width()) {
        (Some(text), _) => text.chars().count(),
        (_, Some(width)) => string.len() / width,
        _ => encoding.decode(vm, string)?.len(),
    })
}

/// Where some characters are, if the text is valid as far as it must be read. Counting from the start, that is
/// only to their end, so that taking a long text apart from its front isn't quadratic.
fn utf8_span(bytes: &[u8], start: i64, length: Option<i64>) -> Option<std::ops::Range<usize>> {
    let chars = match (usize::try_from(start), length.map_or(Ok(bytes.len()), usize::try_from)) {
        (Ok(start), Ok(length)) => start.min(bytes.len())..start.saturating_add(length).min(bytes.len()),
        _ => span::clamped(utf8::checked(bytes)?.chars().count(), start, length),
    };
    if bytes[..chars.end].is_ascii() {
        return Some(chars);
    }
    let skip = |from: usize, count: usize| {
        let mut starts = (from..bytes.len()).filter(|&at| !utf8::is_continuation(bytes[at]));
        if count >= bytes.len() - from { bytes.len() } else { starts.nth(count).unwrap_or(bytes.len()) }
    };
    let from = skip(0, chars.start);
    let span = from..skip(from, chars.len());
    utf8::checked(&bytes[..span.end]).map(|_| span)
}

#[builtin]
fn mb_substr(vm: &mut Vm, string: &Str, start: i64, length: Option<i64>, encoding: Option<&[u8]>) -> Result<Str> {
    for (number, int) in [(2, Some(start)), (3, length)] {
        vm.require(int != Some(i64::MIN), number, "must be between -9223372036854775807 and 9223372036854775807")?;
    }
    let encoding = Encoding::given(vm, encoding, 4)?;
    if let Some(span) = encoding.is_utf8().then(|| utf8_span(string, start, length)).flatten() {
        return Ok(string.slice(span));
    }
    if let Some(width) = encoding.fixed_width() {
        let range = span::clamped(string.len() / width, start, length);
        return Ok(string.slice(range.start * width..range.end * width));
    }
    let codes = encoding.decode(vm, string)?;
    encoding.encode(vm, &codes[span::clamped(codes.len(), start, length)]).map(Str::from)
}

#[builtin]
fn mb_strcut(vm: &mut Vm, string: &Str, start: i64, length: Option<i64>, encoding: Option<&[u8]>) -> Result<Str> {
    let encoding = Encoding::given(vm, encoding, 4)?;
    let wanted = span::clamped(string.len(), start, length);
    let length = length
        .filter(|&length| length >= 0)
        .map_or(if length.is_none() { usize::MAX } else { wanted.len() }, span::to_size);
    if encoding.is_utf8() {
        let is_boundary = |&at: &usize| !string.get(at).copied().is_some_and(utf8::is_continuation);
        let from = (0..=wanted.start).rfind(is_boundary).unwrap_or(0);
        let end = (from..=from.saturating_add(length).min(string.len())).rfind(is_boundary).unwrap_or(from);
        return Ok(string.slice(from..end));
    }
    if encoding.char_length(string).is_some() {
        let from = last_boundary(encoding, string, wanted.start);
        return Ok(string.slice(from..from + last_boundary(encoding, &string[from..], length)));
    }
    let codes = encoding.decode(vm, string)?;
    let rest = &codes[count_fitting(vm, encoding, &codes, wanted.start)?..];
    let count = count_fitting(vm, encoding, rest, length)?;
    encoding.encode(vm, &rest[..count]).map(Str::from)
}

/// Where each character ends, in an encoding without shift states.
fn ends(encoding: &Encoding, bytes: &[u8]) -> impl Iterator<Item = usize> {
    let next =
        |&at: &usize| Some(at + encoding.char_length(&bytes[at.min(bytes.len())..])?).filter(|_| at < bytes.len());
    std::iter::successors(Some(0), next).skip(1).map(|end| end.min(bytes.len()))
}

/// The last boundary between characters that is not past an offset.
fn last_boundary(encoding: &Encoding, bytes: &[u8], offset: usize) -> usize {
    ends(encoding, bytes).take_while(|&end| end <= offset).last().unwrap_or(0)
}

/// How many of the first codes fit in some bytes. An encoding may have shift states, so this searches.
fn count_fitting(vm: &mut Vm, encoding: &Encoding, codes: &[u32], bytes: usize) -> Result<usize> {
    let (mut fitting, mut most) = (0, codes.len());
    while fitting < most {
        let count = (fitting + most).div_ceil(2);
        if encoding.encode(vm, &codes[..count])?.len() <= bytes { fitting = count } else { most = count - 1 }
    }
    Ok(fitting)
}

#[builtin]
fn mb_str_split(vm: &mut Vm, string: &[u8], #[default(1)] length: i64, encoding: Option<&[u8]>) -> Result<Array> {
    let length = vm.positive(2, length)?;
    vm.require(length < 1 << 30, 2, "is too large")?;
    let encoding = Encoding::given(vm, encoding, 3)?;
    if encoding.char_length(string).is_none() {
        let codes = encoding.decode(vm, string)?;
        return codes.chunks(length).map(|codes| encoding.encode(vm, codes).map(Value::from)).collect();
    }
    let mut pieces = Array::new();
    let mut rest = string;
    while let Some(end) = ends(encoding, rest).take(length).last() {
        let piece = Value::from(&rest[..end]);
        vm.pace_value(&piece)?;
        pieces.push(piece);
        rest = &rest[end..];
    }
    Ok(pieces)
}

fn width(codes: &[u32]) -> usize {
    codes.iter().map(|&code| char::from_u32(code).and_then(UnicodeWidthChar::width).unwrap_or(1).clamp(1, 2)).sum()
}

#[builtin]
fn mb_strwidth(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<usize> {
    Ok(width(&Encoding::given(vm, encoding, 2)?.decode(vm, string)?))
}

#[builtin]
fn mb_strimwidth(
    vm: &mut Vm,
    string: &[u8],
    start: i64,
    width: i64,
    #[default("")] trim_marker: &[u8],
    encoding: Option<&[u8]>,
) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 5)?;
    // Each character is at least 1 wide, so one more than the width shows whether the text fits.
    let end = match (usize::try_from(start), usize::try_from(width)) {
        (Ok(start), Ok(width)) if encoding.is_utf8() => {
            let mut starts = string.iter().zip(0..).filter(|&(&byte, _)| !utf8::is_continuation(byte));
            starts.nth(start.saturating_add(width).saturating_add(1)).map(|(_, at)| at)
        }
        _ => None,
    };
    let part = &string[..end.unwrap_or(string.len())];
    let [codes, marker] = encoding.decode_both(vm, [part, trim_marker])?;
    let codes = &codes[span::position(codes.len(), start).ok_or_else(|| vm.invalid(2, "is out of range"))?..];
    let (whole, mut room) = (self::width(codes), span::to_size(width));
    if width < 0 {
        vm.deprecate_here("passing a negative integer to argument #3 ($width) is deprecated")?;
        room = span::position(whole, width).ok_or_else(|| vm.invalid(3, "is out of range"))?;
    }
    if whole <= room {
        return encoding.encode(vm, codes);
    }
    let mut used = self::width(&marker);
    let fits = |code: &&u32| {
        used += self::width(&[**code]);
        used <= room
    };
    encoding.encode(vm, &codes.iter().take_while(fits).chain(&marker).copied().collect::<Vec<_>>())
}

#[builtin]
fn mb_str_pad(
    vm: &mut Vm,
    string: &[u8],
    length: i64,
    #[default(" ")] pad_string: &[u8],
    #[default(STR_PAD_RIGHT)] pad_type: i64,
    encoding: Option<&[u8]>,
) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 5)?;
    let (padding, pad) =
        (span::to_size(length).saturating_sub(encoding.decode(vm, string)?.len()), encoding.decode(vm, pad_string)?);
    vm.require(padding == 0 || !pad.is_empty(), 3, "must not be empty")?;
    let left = left_padding(vm, pad_type, padding)?;
    vm.reserve(padding, 4)?;
    let [left, right] = [left, padding - left]
        .map(|count| encoding.encode(vm, &pad.iter().copied().cycle().take(count).collect::<Vec<_>>()));
    Ok([&left?, string, &right?].concat())
}

fn trim_ends(
    vm: &mut Vm,
    string: &[u8],
    characters: Option<&[u8]>,
    encoding: Option<&[u8]>,
    [from_left, from_right]: [bool; 2],
) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 3)?;
    let mut trimmed = match characters {
        Some(characters) => encoding.decode(vm, characters)?,
        None => BLANKS.chars().map(u32::from).collect(),
    };
    trimmed.sort_unstable();
    let (codes, is_trimmed) = (encoding.decode(vm, string)?, |code| trimmed.binary_search(code).is_ok());
    let start = codes.iter().take_while(|code| from_left && is_trimmed(*code)).count();
    let cut = codes[start..].iter().rev().take_while(|code| from_right && is_trimmed(*code)).count();
    if start + cut == 0 { Ok(string.to_vec()) } else { encoding.encode(vm, &codes[start..codes.len() - cut]) }
}

#[builtin]
fn mb_trim(vm: &mut Vm, string: &[u8], characters: Option<&[u8]>, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    trim_ends(vm, string, characters, encoding, [true, true])
}

#[builtin]
fn mb_ltrim(vm: &mut Vm, string: &[u8], characters: Option<&[u8]>, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    trim_ends(vm, string, characters, encoding, [true, false])
}

#[builtin]
fn mb_rtrim(vm: &mut Vm, string: &[u8], characters: Option<&[u8]>, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    trim_ends(vm, string, characters, encoding, [false, true])
}
