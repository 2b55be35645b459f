//! Escaping with backslashes, and quoting for the shell.

use super::byte_set::ByteSet;
use crate::common::*;

/// C's escapes, each with its byte.
const NAMED: [(u8, u8); 7] =
    [(b'n', b'\n'), (b't', b'\t'), (b'r', b'\r'), (b'a', 7), (b'v', 11), (b'b', 8), (b'f', 12)];

fn escaped(vm: &mut Vm, string: &[u8], special: &ByteSet) -> Result<Vec<u8>> {
    paced::convert(vm, string, None, |piece| escape_piece(piece, special))
}

fn escape_piece(mut rest: &[u8], special: &ByteSet) -> Vec<u8> {
    let mut out = Vec::with_capacity(rest.len() + rest.len() / 8);
    while let Some(at) = rest.iter().position(|&byte| special.contains(byte)) {
        out.extend_from_slice(&rest[..at]);
        out.extend([b'\\', if rest[at] == 0 { b'0' } else { rest[at] }]);
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out
}

fn unescape_piece(mut rest: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..at]);
        rest = &rest[at + 1..];
        out.extend(rest.split_off_first().map(|&byte| if byte == b'0' { 0 } else { byte }));
    }
    out.extend_from_slice(rest);
    out
}

#[builtin]
pub fn addslashes(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    escaped(vm, string, &const { ByteSet::of(b"'\"\\\0") })
}

#[builtin]
fn quotemeta(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    escaped(vm, string, &const { ByteSet::of(b".\\+*?[^$()]") })
}

#[builtin]
fn stripslashes(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    paced::convert(vm, string, Some(b'\\'), unescape_piece)
}

#[builtin]
fn addcslashes(vm: &mut Vm, string: &[u8], characters: &[u8]) -> Result<Vec<u8>> {
    let special = ByteSet::with_ranges(vm, if string.is_empty() { b"" } else { characters })?;
    paced::convert(vm, string, None, |piece| escape_like_c(piece, &special))
}

fn escape_like_c(text: &[u8], special: &ByteSet) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() * 2);
    for &byte in text {
        match byte {
            _ if !special.contains(byte) => out.push(byte),
            b' '..=b'~' => out.extend([b'\\', byte]),
            _ if let Some(&(letter, _)) = NAMED.iter().find(|(_, named)| *named == byte) => out.extend([b'\\', letter]),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out
}

/// Takes up to `limit` digits.
fn take_code(text: &mut &[u8], base: u32, limit: usize) -> u8 {
    let digits = text.iter().take(limit).map_while(|&byte| char::from(byte).to_digit(base));
    let (count, code) = digits.fold((0, 0), |(count, code), digit| (count + 1, code * base + digit));
    *text = &text[count..];
    code as u8
}

#[builtin]
fn stripcslashes(string: &[u8]) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::with_capacity(string.len()), string);
    while let Some(&byte) = rest.split_off_first() {
        out.push(match (byte, rest) {
            (b'\\', [b'0'..=b'7', ..]) => take_code(&mut rest, 8, 3),
            (b'\\', [b'x', digit, ..]) if digit.is_ascii_hexdigit() => {
                rest = &rest[1..];
                take_code(&mut rest, 16, 2)
            }
            (b'\\', [letter, after @ ..]) => {
                rest = after;
                NAMED.iter().find(|(name, _)| name == letter).map_or(*letter, |&(_, named)| named)
            }
            _ => byte,
        });
    }
    out
}

#[builtin]
fn escapeshellarg(vm: &mut Vm, arg: Path) -> Result<Vec<u8>> {
    let requote = |piece: &[u8]| piece.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&b"'\\''"[..]);
    Ok([b"'", &paced::convert(vm, &arg, None, requote)?[..], b"'"].concat())
}

#[builtin]
fn escapeshellcmd(vm: &mut Vm, command: Path) -> Result<Vec<u8>> {
    let (mut out, mut open_quote) = (Vec::new(), None);
    for (at, &byte) in command.iter().enumerate() {
        vm.pace_output(&out)?;
        let is_special = match (byte, open_quote) {
            (b'"' | b'\'', None) => {
                open_quote = command[at + 1..].contains(&byte).then_some(byte);
                open_quote.is_none()
            }
            (b'"' | b'\'', Some(_)) => open_quote.take_if(|quote| *quote == byte).is_none(),
            _ => b"#&;`|*?~<>^()[]{}$\\\n\xff".contains(&byte),
        };
        out.extend(is_special.then_some(b'\\').into_iter().chain([byte]));
    }
    Ok(out)
}
