//! The encodings of seven bits, in which escape sequences switch between sets of characters.
//!
//! Their tables have the keys of the matching EUC encoding: a character's bytes, with the bits of its [`Set`].

use super::encoding::BAD;
use super::table::Table;

const ESCAPE: u8 = 0x1b;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;
const KOREAN_HEADER: &[u8] = b"\x1b$)C";

#[derive(Clone, Copy, PartialEq)]
enum Set {
    Ascii = 0,
    Roman = 0x100,
    /// JIS X 0208, KS X 1001 or GB 2312.
    Double = 0x8080,
    Kana = 0x8e80,
    /// JIS X 0212.
    Supplement = 0x8f_8080,
    User = 0x90_8080,
}

impl Set {
    fn of(key: u32) -> Self {
        match key >> 8 {
            0 => Self::Ascii,
            1 => Self::Roman,
            0x8e => Self::Kana,
            2..0x8e | 0x8f..0x100 => Self::Double,
            0x100..0x9000 => Self::Supplement,
            _ => Self::User,
        }
    }

    fn char_length(self) -> usize {
        if matches!(self, Self::Ascii | Self::Roman | Self::Kana) { 1 } else { 2 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// JIS, and Microsoft's forms of ISO-2022-JP.
    Jis,
    /// ISO-2022-JP itself, which shifts to fewer sets.
    Iso2022Jp,
    /// CP50220, which encodes half-width kana as full-width ones.
    WideKana,
    /// CP50222, which shifts out for kana.
    ShiftedKana,
    Korean,
    Hz,
}

impl Family {
    /// What switches to each set. The first for a set is the one that is written.
    fn switches(self) -> &'static [(&'static [u8], Set)] {
        const JAPANESE: &[(&[u8], Set)] = &[
            (b"\x1b(B", Set::Ascii),
            (b"\x1b(J", Set::Roman),
            (b"\x1b$B", Set::Double),
            (b"\x1b$@", Set::Double),
            (b"\x1b(I", Set::Kana),
            (b"\x1b$(D", Set::Supplement),
            (b"\x1b(H", Set::Ascii),
            (b"\x1b$(B", Set::Double),
            (b"\x1b$(@", Set::Double),
            (&[SHIFT_OUT], Set::Kana),
            (&[SHIFT_IN], Set::Ascii),
            (b"\x1b$(?", Set::User),
        ];
        match self {
            Self::Korean => &[(&[SHIFT_IN], Set::Ascii), (&[SHIFT_OUT], Set::Double), (KOREAN_HEADER, Set::Ascii)],
            Self::Hz => &[(b"~}", Set::Ascii), (b"~{", Set::Double)],
            _ => JAPANESE,
        }
    }

    fn switch_at(self, bytes: &[u8]) -> Option<(&'static [u8], Set)> {
        self.switches().iter().copied().find(|(switch, _)| bytes.starts_with(switch))
    }

    /// Whether a text keeps the rules that decoding doesn't insist on: it ends in ASCII, and uses only its own sets.
    pub fn is_orderly(self, bytes: &[u8]) -> bool {
        let mut switches = (0..bytes.len()).filter_map(|at| self.switch_at(&bytes[at..]));
        let ends_in_ascii = switches.clone().next_back().is_none_or(|(_, set)| set == Set::Ascii);
        match self {
            Self::Jis => ends_in_ascii,
            Self::Iso2022Jp => {
                ends_in_ascii && bytes.is_ascii() && switches.all(|switch| self.switches()[..4].contains(&switch))
            }
            _ => true,
        }
    }

    pub fn decode(self, table: &Table, mut bytes: &[u8]) -> Vec<u32> {
        let mut codes = Vec::with_capacity(bytes.len());
        let mut set = Set::Ascii;
        while !bytes.is_empty() {
            if let Some((switch, next)) = self.switch_at(bytes) {
                set = next;
                bytes = &bytes[switch.len()..];
                continue;
            }
            let (key, length) = match *bytes {
                [b'~', b'\n', ..] if self == Self::Hz => (None, 2),
                [b'~', b'~', ..] if self == Self::Hz && set == Set::Ascii => (Some(b'~'.into()), 2),
                [b'~', ..] if self == Self::Hz => (Some(BAD), 2),
                [ESCAPE, b'$', b'(', ..] if self != Self::Hz => (Some(BAD), 4),
                [ESCAPE, b'$' | b'(', ..] if self != Self::Hz => (Some(BAD), 3),
                [ESCAPE, ..] if self != Self::Hz => (Some(BAD), 1),
                [byte @ 0x21..=0x7e, ..] if set.char_length() == 1 => (Some(u32::from(byte) | set as u32), 1),
                [first @ 0x21..=0x7e, second @ 0x21..=0x7e, ..] => {
                    (Some(u32::from(u16::from_be_bytes([first, second])) | set as u32), 2)
                }
                [0x21..=0x7e, ..] => (Some(BAD), 2),
                [byte @ ..0x80, ..] => (Some(byte.into()), 1),
                [byte @ 0xa1..=0xdf, ..] => (Some(u32::from(byte) | Set::Kana as u32), 1),
                _ => (Some(BAD), 1),
            };
            match key {
                Some(ascii @ ..0x80) => codes.push(ascii),
                Some(key) => codes.extend(table.codes(key)),
                None => {}
            }
            bytes = &bytes[length.min(bytes.len())..];
        }
        codes
    }

    fn switch(self, from: Set, to: Set, bytes: &mut Vec<u8>) {
        match (self, from, to) {
            _ if from == to => return,
            (Self::ShiftedKana, _, Set::Kana) => return bytes.push(SHIFT_OUT),
            (Self::ShiftedKana, Set::Kana, Set::Ascii) => return bytes.push(SHIFT_IN),
            (Self::ShiftedKana, Set::Kana, _) => bytes.push(SHIFT_IN),
            _ => {}
        }
        bytes.extend(self.switches().iter().find(|(_, set)| *set == to).map_or(&[][..], |(switch, _)| switch));
    }

    pub fn encode(self, table: &Table, codes: &[u32]) -> Vec<u8> {
        let keys = match self {
            Self::WideKana => table.keys(&super::kana::converted(codes, b"KV")),
            _ => table.keys(codes),
        };
        let mut bytes = Vec::with_capacity(keys.len());
        let mut set = Set::Ascii;
        let mut needs_header = self == Self::Korean;
        for key in keys {
            let next = Set::of(key);
            if next != Set::Ascii && std::mem::take(&mut needs_header) {
                bytes.extend(KOREAN_HEADER);
            }
            self.switch(std::mem::replace(&mut set, next), next, &mut bytes);
            if self == Self::Hz && key == u32::from(b'~') {
                bytes.push(b'~');
            }
            bytes.extend(&(key & 0x7f7f).to_be_bytes()[4 - set.char_length()..]);
        }
        self.switch(set, Set::Ascii, &mut bytes);
        bytes
    }
}
