//! UTF-7, and the form of it that IMAP has for the names of mailboxes. Both put runs of UTF-16 in base 64.

use super::encoding::BAD;
use super::units::{from_utf16, to_utf16};
use crate::string::encode::{BASE64, to_base64};

#[derive(Clone, Copy, PartialEq)]
pub enum Utf7 {
    Plain,
    Imap,
}

/// Whether a byte is written as it is, and also ends a run without a `-`.
fn is_separator(byte: u8) -> bool {
    b" \t\r\n'(),.:?".contains(&byte)
}

impl Utf7 {
    fn opener(self) -> u8 {
        if self == Self::Imap { b'&' } else { b'+' }
    }

    fn sextet(self, digit: u8) -> Option<u32> {
        match (self, digit) {
            (Self::Imap, b',') => Some(63),
            (Self::Imap, b'/') => None,
            _ => memchr::memchr(digit, BASE64).map(|value| value as u32),
        }
    }

    fn is_direct(self, code: u32) -> bool {
        u8::try_from(code).is_ok_and(|byte| match self {
            Self::Plain => byte.is_ascii_alphanumeric() || b"\0/-".contains(&byte) || is_separator(byte),
            Self::Imap => matches!(byte, 0x20..=0x7e),
        })
    }

    /// Whether all the bytes are ones that may appear. Decoding lets more pass.
    pub fn is_orderly(self, bytes: &[u8]) -> bool {
        self == Self::Imap
            || bytes.iter().all(|byte| matches!(byte, 0 | b'\t' | b'\n' | b'\r' | 0x20..=0x5b | 0x5d..=0x7d))
    }

    /// Decodes the run that `bytes` starts with, and takes it off along with its `-`.
    fn decode_run(self, bytes: &mut &[u8], codes: &mut Vec<u32>) {
        let mut units = Vec::new();
        let mut bits = 0;
        let mut count = 0;
        while let Some(sextet) = bytes.first().and_then(|&digit| self.sextet(digit)) {
            *bytes = &bytes[1..];
            bits = bits << 6 | sextet;
            count += 6;
            if count >= 16 {
                count -= 16;
                units.push((bits >> count) as u16);
                bits &= (1 << count) - 1;
            }
        }
        let awaits_pair = units.pop_if(|unit| (0xd800..0xdc00).contains(unit)).is_some();
        let must_be_direct = |code| self == Self::Imap && self.is_direct(code) && code != u32::from(b'&');
        codes.extend(from_utf16(units.into_iter()).map(|code| if must_be_direct(code) { BAD } else { code }));
        let is_closed = bytes.starts_with(b"-");
        let is_unclosed = self == Self::Imap && !is_closed;
        if awaits_pair || bits != 0 || count >= 6 || is_unclosed {
            codes.push(BAD);
        }
        if is_closed || is_unclosed {
            bytes.split_off_first();
        }
    }

    pub fn decode(self, mut bytes: &[u8]) -> Vec<u32> {
        let mut codes = Vec::with_capacity(bytes.len());
        while let Some(&byte) = bytes.split_off_first() {
            if byte != self.opener() {
                let is_valid = if self == Self::Imap { self.is_direct(byte.into()) } else { byte.is_ascii() };
                codes.push(if is_valid { byte.into() } else { BAD });
            } else if let Some(rest) = bytes.strip_prefix(b"-") {
                codes.push(byte.into());
                bytes = rest;
            } else {
                self.decode_run(&mut bytes, &mut codes);
            }
        }
        codes
    }

    pub fn encode(self, codes: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(codes.len());
        let mut runs = codes.chunk_by(|&a, &b| self.is_direct(a) == self.is_direct(b)).peekable();
        while let Some(run) = runs.next() {
            if self.is_direct(run[0]) {
                for &code in run {
                    bytes.push(code as u8);
                    if code as u8 == self.opener() {
                        bytes.push(b'-');
                    }
                }
                continue;
            }
            let digits = to_base64(&to_utf16(run).into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
            let respelled = |digit| if self == Self::Imap && digit == b'/' { b',' } else { digit };
            bytes.push(self.opener());
            bytes.extend(digits.into_iter().filter(|&digit| digit != b'=').map(respelled));
            if self == Self::Imap || !runs.peek().is_some_and(|next| is_separator(next[0] as u8)) {
                bytes.push(b'-');
            }
        }
        bytes
    }
}
