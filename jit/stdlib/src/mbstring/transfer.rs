//! The deprecated "encodings" that are ways to transfer text: Base64, uuencode, Quoted-Printable and HTML's entities.

use super::encoding::BAD;
use crate::html::dialect::HTML4;
use crate::string::encode::{BASE64, convert_uuencode, hex_byte, to_base64, upper_hex};

#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Base64,
    Uuencode,
    QuotedPrintable,
    Entities,
}

impl Transfer {
    pub fn deprecation(self) -> String {
        let (name, replacement) = match self {
            Self::Base64 => ("Base64", "base64_encode/base64_decode"),
            Self::Uuencode => ("Uuencode", "convert_uuencode/convert_uudecode"),
            Self::QuotedPrintable => ("QPrint", "quoted_printable_encode/quoted_printable_decode"),
            Self::Entities => {
                ("HTML entities", "htmlspecialchars, htmlentities, or mb_encode_numericentity/mb_decode_numericentity")
            }
        };
        format!("Handling {name} via mbstring is deprecated; use {replacement} instead")
    }

    pub fn decode(self, text: &[u8]) -> Vec<u32> {
        match self {
            Self::Base64 => decode_base64(text),
            Self::Uuencode => decode_uuencoded(text),
            Self::QuotedPrintable => decode_quoted(text),
            Self::Entities => decode_entities(text),
        }
    }

    pub fn encode(self, codes: &[u32]) -> Vec<u8> {
        let bytes = || codes.iter().map(|&code| code as u8).collect::<Vec<u8>>();
        match self {
            _ if codes.is_empty() => Vec::new(),
            Self::Base64 => to_base64(&bytes()).chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..]),
            Self::Uuencode => {
                let lines = convert_uuencode(&bytes());
                [b"begin 0644 filename\n", lines.strip_suffix(b"`\n").unwrap_or(&lines)].concat()
            }
            Self::QuotedPrintable => encode_quoted(&bytes()),
            Self::Entities => codes.iter().flat_map(|&code| entity(code).into_bytes()).collect(),
        }
    }
}

fn bytes_of_sextets(sextets: &[u32]) -> impl Iterator<Item = u32> {
    let bits = sextets.iter().fold(0, |bits, sextet| bits << 6 | sextet) << (24 - 6 * sextets.len());
    [16, 8, 0].into_iter().take(sextets.len().saturating_sub(1)).map(move |shift| bits >> shift & 0xff)
}

pub fn decode_base64(text: &[u8]) -> Vec<u32> {
    let mut codes = Vec::new();
    let mut sextets = Vec::new();
    for &digit in text.iter().filter(|digit| !b"\r\n\t =".contains(digit)) {
        match memchr::memchr(digit, BASE64) {
            Some(sextet) => sextets.push(sextet as u32),
            None => codes.push(BAD),
        }
        if sextets.len() == 4 {
            codes.extend(bytes_of_sextets(&sextets));
            sextets.clear();
        }
    }
    codes.extend(bytes_of_sextets(&sextets));
    codes
}

fn decode_uuencoded(text: &[u8]) -> Vec<u32> {
    let mut codes = Vec::new();
    for line in text.split(|&byte| byte == b'\n').skip_while(|line| !line.starts_with(b"begin ")).skip(1) {
        let sextets: Vec<u32> = line.iter().map(|digit| u32::from(digit.wrapping_sub(b' ') & 63)).collect();
        if let Some((&length, sextets)) = sextets.split_first() {
            codes.extend(sextets.chunks_exact(4).flat_map(bytes_of_sextets).take(length as usize));
        }
    }
    codes
}

fn decode_quoted(mut text: &[u8]) -> Vec<u32> {
    let mut codes = Vec::new();
    while let Some(&first) = text.first() {
        let (byte, length) = match text {
            [b'=', b'\r', b'\n', ..] => (None, 3),
            [b'=', b'\r' | b'\n', ..] => (None, 2),
            [b'=', rest @ ..] if let Some(byte) = hex_byte(rest) => (Some(byte), 3),
            _ => (Some(first), 1),
        };
        codes.extend(byte.map(u32::from));
        text = &text[length..];
    }
    codes
}

fn encode_quoted(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut line_start = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => continue,
            b'\r' | b'\n' => text.extend(b"\r\n"),
            0 => text.push(0),
            _ => {
                if text.len() - line_start >= 72 {
                    text.extend(b"=\r\n");
                    line_start = text.len();
                }
                if byte.is_ascii() && byte != b'=' {
                    text.push(byte);
                } else {
                    text.push(b'=');
                    text.extend(upper_hex(byte));
                }
                continue;
            }
        }
        line_start = text.len();
    }
    text
}

fn entity(code: u32) -> String {
    let text = char::from_u32(code).map(String::from).unwrap_or_default();
    match HTML4.names.get(&*text) {
        _ if code < 0x80 => text,
        Some(name) => format!("&{name};"),
        None => format!("&#{code};"),
    }
}

/// The code point that a reference stands for, and its length. `text` starts after its `&`.
fn reference(text: &[u8]) -> Option<(u32, usize)> {
    let length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'#').count();
    let name = str::from_utf8(&text[..length]).ok().filter(|_| text.get(length) == Some(&b';'))?;
    let code = match name.as_bytes() {
        [b'#', b'x' | b'X', ..] => u32::from_str_radix(&name[2..], 16).ok()?,
        [b'#', ..] => name[1..].parse().ok()?,
        _ => HTML4.characters.get(name)?.chars().next()?.into(),
    };
    (code <= char::MAX.into()).then_some((code, length + 1))
}

fn decode_entities(mut text: &[u8]) -> Vec<u32> {
    let mut codes = Vec::with_capacity(text.len());
    while let Some(&byte) = text.split_off_first() {
        let found = if byte == b'&' { reference(text) } else { None };
        let (code, length) = found.unwrap_or((byte.into(), 0));
        codes.push(code);
        text = &text[length..];
    }
    codes
}
