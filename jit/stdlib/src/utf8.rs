//! UTF-8 that may be malformed.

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
