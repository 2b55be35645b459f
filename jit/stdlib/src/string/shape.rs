//! Cutting, padding, repeating and wrapping.

use howdah_runtime::intrinsic::BLANKS;

use super::byte_set::ByteSet;
use crate::common::*;

constants! { Int: STR_PAD_LEFT = 0, STR_PAD_RIGHT = 1, STR_PAD_BOTH = 2 }

#[builtin]
#[intrinsic(Substr)]
fn substr(string: &Str, offset: i64, length: Option<i64>) -> Str {
    string.slice(span::clamped(string.len(), offset, length))
}

#[inline]
fn trim_ends(vm: &mut Leaf, string: &Str, characters: &[u8], [from_left, from_right]: [bool; 2]) -> Result<Str> {
    let is_default = characters == BLANKS.as_bytes();
    let set = if is_default { const { ByteSet::of(BLANKS.as_bytes()) } } else { ByteSet::with_ranges(vm, characters)? };
    let is_trimmed = |byte: &&u8| set.contains(**byte);
    let start = if from_left { string.iter().take_while(is_trimmed).count() } else { 0 };
    let cut = if from_right { string[start..].iter().rev().take_while(is_trimmed).count() } else { 0 };
    Ok(string.slice(start..string.len() - cut))
}

#[builtin]
#[intrinsic(Trim)]
fn trim(vm: &mut Leaf, string: &Str, #[default(" \n\r\t\x0b\0")] characters: &[u8]) -> Result<Str> {
    trim_ends(vm, string, characters, [true, true])
}

#[builtin]
fn ltrim(vm: &mut Leaf, string: &Str, #[default(" \n\r\t\x0b\0")] characters: &[u8]) -> Result<Str> {
    trim_ends(vm, string, characters, [true, false])
}

#[builtin("rtrim", "chop")]
fn rtrim(vm: &mut Leaf, string: &Str, #[default(" \n\r\t\x0b\0")] characters: &[u8]) -> Result<Str> {
    trim_ends(vm, string, characters, [false, true])
}

#[builtin]
fn str_repeat(vm: &mut Leaf, string: &Str, times: i64) -> Result<Str> {
    let times = vm.non_negative(2, times)?;
    if string.is_empty() || times == 0 {
        return Ok(Str::empty());
    }
    vm.reserve(times, string.len())?;
    // Short strings are appended a block at a time.
    let mut block = [0; 256];
    let per_block = (block.len() / string.len()).min(times);
    match **string {
        [byte] => block.fill(byte),
        _ => block.chunks_exact_mut(string.len()).take(per_block).for_each(|chunk| chunk.copy_from_slice(string)),
    }
    let unit = if per_block == 0 { string.as_bytes() } else { &block[..per_block * string.len()] };
    let total = times * string.len();
    let mut out = Str::with_capacity(total);
    while out.len() < total {
        vm.pace_bytes(unit.len())?;
        out.push(&unit[..unit.len().min(total - out.len())]);
    }
    Ok(out)
}

/// How much of some padding goes on the left.
pub fn left_padding(vm: &mut Vm, pad_type: i64, padding: usize) -> Result<usize> {
    match pad_type {
        STR_PAD_LEFT => Ok(padding),
        STR_PAD_RIGHT => Ok(0),
        STR_PAD_BOTH => Ok(padding / 2),
        _ => Err(vm.invalid(4, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH")),
    }
}

#[builtin]
fn str_pad(
    vm: &mut Vm,
    string: &Str,
    length: i64,
    #[default(" ")] pad_string: &[u8],
    #[default(STR_PAD_RIGHT)] pad_type: i64,
) -> Result<Str> {
    let padding = span::to_size(length).saturating_sub(string.len());
    if padding == 0 {
        return Ok(string.clone());
    }
    vm.not_empty(3, pad_string)?;
    let left = left_padding(vm, pad_type, padding)?;
    vm.reserve(padding, 1)?;
    let fill: Vec<u8> = pad_string.iter().copied().cycle().take(left.max(padding - left)).collect();
    Ok(Str::concat(&[&fill[..left], string, &fill[..padding - left]]))
}

#[builtin]
fn strrev(string: &Str) -> Str {
    let mut reversed = string.clone();
    reversed.make_mut().reverse();
    reversed
}

#[builtin]
#[intrinsic(Chr)]
fn chr(vm: &mut Leaf, codepoint: i64) -> Result<Str> {
    if !(0..=255).contains(&codepoint) {
        vm.deprecate_here(
            "Providing a value not in-between 0 and 255 is deprecated, this is because a byte value must be in the \
             [0, 255] interval. The value used will be constrained using % 256",
        )?;
    }
    Ok(Str::from_byte(codepoint as u8))
}

#[builtin]
#[intrinsic(Ord)]
fn ord(vm: &mut Leaf, character: &[u8]) -> Result<i64> {
    match character.len() {
        0 => vm.deprecate_here("Providing an empty string is deprecated")?,
        1 => {}
        _ => {
            vm.deprecate_here("Providing a string that is not one byte long is deprecated. Use ord($str[0]) instead")?
        }
    }
    Ok(character.first().copied().unwrap_or(0).into())
}

#[builtin]
fn chunk_split(
    vm: &mut Vm,
    string: &[u8],
    #[default(76)] length: i64,
    #[default("\r\n")] separator: &[u8],
) -> Result<Vec<u8>> {
    let length = vm.positive(2, length)?;
    vm.reserve(string.len() / length + 1, separator.len())?;
    let mut out = Vec::with_capacity(string.len() + (string.len() / length + 1) * separator.len());
    for chunk in string.chunks(length).chain(string.is_empty().then_some(string)) {
        vm.pace_output(&out)?;
        out.extend_from_slice(chunk);
        out.extend_from_slice(separator);
    }
    Ok(out)
}

#[builtin]
fn nl2br(vm: &mut Vm, string: &[u8], #[default(true)] use_xhtml: bool) -> Result<Vec<u8>> {
    let (mut out, mut rest) = (Vec::new(), string);
    while let Some(at) = memchr::memchr2(b'\r', b'\n', rest) {
        let end = at + if matches!(rest[at..], [b'\r', b'\n', ..] | [b'\n', b'\r', ..]) { 2 } else { 1 };
        out.extend_from_slice(&rest[..at]);
        out.extend_from_slice(if use_xhtml { b"<br />" } else { b"<br>" });
        out.extend_from_slice(&rest[at..end]);
        vm.pace_output(&out)?;
        rest = &rest[end..];
    }
    out.extend_from_slice(rest);
    Ok(out)
}

#[builtin]
fn wordwrap(
    vm: &mut Vm,
    string: &[u8],
    #[default(75)] width: i64,
    #[default("\n")] r#break: &[u8],
    #[default(false)] cut_long_words: bool,
) -> Result<Vec<u8>> {
    if string.is_empty() {
        return Ok(Vec::new());
    }
    vm.not_empty(3, r#break)?;
    vm.require(width != 0 || !cut_long_words, 4, "cannot be true when argument #2 ($width) is 0")?;
    let width = span::to_size(width);
    vm.reserve(string.len() / width.max(1), r#break.len())?;
    let ends_at_last_break = r#break.len() == 1 && !cut_long_words;
    vm.pace_bytes(string.len())?;
    let (mut out, mut start, mut space, mut at) = (Vec::with_capacity(string.len()), 0, 0, 0);
    while at < string.len() {
        let is_full = at - start >= width;
        let may_be_break = string[at] == r#break[0];
        if may_be_break {
            vm.pace_bytes(r#break.len())?;
        }
        // Where the line ends, and where the next one starts.
        let mut cut = None;
        if may_be_break
            && string[at..].starts_with(r#break)
            && (ends_at_last_break || at + r#break.len() < string.len())
        {
            cut = Some((at, at + r#break.len()));
            at += r#break.len() - 1;
        } else if string[at] == b' ' {
            cut = is_full.then_some((at, at + 1));
            space = at;
        } else if is_full && space > start {
            cut = Some((space, space + 1));
        } else if is_full && cut_long_words {
            cut = Some((at, at));
        }
        if let Some((end, next)) = cut {
            out.extend_from_slice(&string[start..end]);
            out.extend_from_slice(r#break);
            vm.pace_output(&out)?;
            start = next;
        }
        at += 1;
    }
    out.extend_from_slice(&string[start..]);
    Ok(out)
}
