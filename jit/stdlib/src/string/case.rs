//! Changing the case of ASCII letters, and stepping through them.

use super::byte_set::ByteSet;
use crate::common::*;

#[builtin]
#[intrinsic(Lower)]
fn strtolower(string: &Str) -> Str {
    howdah_runtime::heap::lower_name(string)
}

#[builtin]
pub fn strtoupper(string: &Str) -> Str {
    if string.iter().any(u8::is_ascii_lowercase) { string.map(u8::to_ascii_uppercase) } else { string.clone() }
}

fn with_first(string: &Str, change: fn(&u8) -> u8) -> Str {
    match string.split_first() {
        Some((first, rest)) if change(first) != *first => Str::concat(&[&[change(first)], rest]),
        _ => string.clone(),
    }
}

#[builtin]
fn ucfirst(string: &Str) -> Str {
    with_first(string, u8::to_ascii_uppercase)
}

#[builtin]
fn lcfirst(string: &Str) -> Str {
    with_first(string, u8::to_ascii_lowercase)
}

#[builtin]
fn ucwords(vm: &mut Leaf, string: &Str, #[default(" \t\r\n\x0c\x0b")] separators: &[u8]) -> Result<Str> {
    let separators = ByteSet::with_ranges(vm, separators)?;
    let (mut string, mut starts_word) = (string.clone(), true);
    for byte in string.make_mut() {
        if starts_word {
            byte.make_ascii_uppercase();
        }
        starts_word = separators.contains(*byte);
    }
    Ok(string)
}

#[builtin]
fn str_rot13(string: &[u8]) -> Vec<u8> {
    let rotate = |&byte: &u8| match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    };
    string.iter().map(rotate).collect()
}

fn require_alphanumeric(vm: &mut Vm, string: &[u8]) -> Result<()> {
    vm.not_empty(1, string)?;
    vm.require(
        string.iter().all(u8::is_ascii_alphanumeric),
        1,
        "must be composed only of alphanumeric ASCII characters",
    )
}

#[builtin]
fn str_increment(vm: &mut Vm, string: &[u8]) -> Result<Str> {
    require_alphanumeric(vm, string).map(|()| ops::next_alphanumeric(string))
}

#[builtin]
fn str_decrement(vm: &mut Vm, string: &[u8]) -> Result<Vec<u8>> {
    require_alphanumeric(vm, string)?;
    if matches!(string, [b'0', ..] | b"a" | b"A") {
        return Err(vm.invalid(1, format!("\"{}\" is out of decrement range", lossy(string))));
    }
    let (mut previous, mut borrows) = (string.to_vec(), true);
    for byte in previous.iter_mut().rev() {
        (*byte, borrows) = match *byte {
            b'a' => (b'z', true),
            b'A' => (b'Z', true),
            b'0' => (b'9', true),
            other => (other - 1, false),
        };
        if !borrows {
            break;
        }
    }
    if borrows || matches!(previous[..], [b'0', _, ..]) {
        previous.remove(0);
    }
    Ok(previous)
}
