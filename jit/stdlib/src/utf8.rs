//! UTF-8 that may be malformed.

use std::cell::RefCell;
use std::collections::VecDeque;

use howdah_runtime::Str;

/// The last few long strings that were found valid, so that working through one piece by piece isn't quadratic.
/// Holding them keeps them from changing, so this belongs to a request.
#[derive(Default)]
pub struct Validator {
    /// The one that was last asked about is first.
    valid: RefCell<VecDeque<Str>>,
}

impl Validator {
    /// A shorter string is quick to check again.
    const LONG: usize = 256;
    const REMEMBERED: usize = 4;

    #[inline]
    pub fn is_valid(&self, text: &Str) -> bool {
        if text.len() < Self::LONG {
            return text.is_ascii() || checked(text).is_some();
        }
        let valid = &mut *self.valid.borrow_mut();
        match valid.iter().position(|known| known.addr() == text.addr()) {
            Some(at) => valid.swap(0, at),
            None if checked(text).is_none() => return false,
            None => {
                valid.truncate(Self::REMEMBERED - 1);
                valid.push_front(text.clone());
            }
        }
        true
    }
}

/// The text, if it is valid.
#[inline]
pub fn checked(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok()
}

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

pub fn push(out: &mut Vec<u8>, char: char) {
    out.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Takes the first character, or the bytes of a malformed one: up to the next that could start another.
#[inline]
pub fn take_char(text: &mut &[u8]) -> Option<Option<char>> {
    let width = match *text.first()? {
        byte @ ..0x80 => return text.split_off_first().map(|_| Some(byte.into())),
        0xc2..0xe0 => 2,
        0xe0..0xf0 => 3,
        0xf0..0xf5 => 4,
        _ => 1,
    };
    let length = 1 + text[1..].iter().take(width - 1).take_while(|byte| !matches!(byte, ..0x80 | 0xc2..0xf5)).count();
    let bytes = text.split_off(..length)?;
    Some(str::from_utf8(bytes).ok().and_then(|text| text.chars().next()))
}

/// The characters, with `None` for each that is malformed.
pub fn decode_leniently(mut text: &[u8]) -> impl Iterator<Item = Option<char>> {
    std::iter::from_fn(move || take_char(&mut text))
}
