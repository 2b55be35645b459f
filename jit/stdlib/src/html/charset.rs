//! The character sets that the entity functions know.

use crate::mbstring::catalog;
use crate::mbstring::encoding::Form;
use crate::mbstring::table::Table;

static MAC_ROMAN: Table = Table::new("MacRoman");

/// What stands for any character outside ASCII in the sets of several bytes, which have no entities for those.
const OPAQUE: char = '一';

#[derive(Clone, Copy)]
pub enum Charset {
    Utf8,
    Latin1,
    OneByte(&'static Table),
    Big5,
    Big5Hkscs,
    Gb2312,
    ShiftJis,
    EucJp,
}

impl Charset {
    pub fn named(name: &[u8]) -> Option<Self> {
        let table = |name: &str| match catalog::find(name.as_bytes())?.form {
            Form::Table(table) => Some(Self::OneByte(table)),
            _ => None,
        };
        match &name.to_ascii_lowercase()[..] {
            b"iso-8859-1" | b"iso8859-1" => Some(Self::Latin1),
            b"iso-8859-5" | b"iso8859-5" => table("ISO-8859-5"),
            b"iso-8859-15" | b"iso8859-15" => table("ISO-8859-15"),
            b"cp1251" | b"windows-1251" | b"win-1251" | b"1251" => table("Windows-1251"),
            b"cp1252" | b"windows-1252" | b"1252" => table("Windows-1252"),
            b"cp866" | b"ibm866" | b"866" => table("CP866"),
            b"koi8-r" | b"koi8-ru" | b"koi8r" => table("KOI8-R"),
            b"macroman" => Some(Self::OneByte(&MAC_ROMAN)),
            b"big5" | b"950" => Some(Self::Big5),
            b"big5-hkscs" => Some(Self::Big5Hkscs),
            b"gb2312" | b"936" => Some(Self::Gb2312),
            b"shift_jis" | b"sjis" | b"sjis-win" | b"cp932" | b"932" => Some(Self::ShiftJis),
            b"euc-jp" | b"eucjp" | b"eucjp-win" => Some(Self::EucJp),
            _ => None,
        }
    }

    pub fn is_multibyte_legacy(self) -> bool {
        !matches!(self, Self::Utf8 | Self::Latin1 | Self::OneByte(_))
    }

    /// The length of a first character that is outside ASCII, and whether it has a valid shape. A malformed one
    /// ends before any byte that could start another.
    fn measure(self, text: &[u8]) -> (usize, bool) {
        match (self, text) {
            (Self::Big5 | Self::Big5Hkscs, [0x81..=0xfe, 0x40..=0x7e | 0xa1..=0xfe, ..]) => (2, true),
            (Self::Big5, [0x80 | 0xff, ..]) => (1, true),
            (Self::Gb2312, [0xa1..=0xfe, 0xa1..=0xfe, ..]) => (2, true),
            (Self::Gb2312, [0xa1..=0xfe, 0x8e | 0x8f | 0xa0 | 0xff, ..]) => (2, false),
            (Self::ShiftJis, [0x81..=0x9f | 0xe0..=0xfc, 0x40..=0x7e | 0x80..=0xfc, ..]) => (2, true),
            (Self::ShiftJis, [0xa1..=0xdf, ..]) => (1, true),
            (Self::EucJp, [0x8e | 0xa1..=0xfe, 0xa1..=0xfe, ..]) => (2, true),
            (Self::EucJp, [0x8f, 0xa1..=0xfe, 0xa1..=0xfe, ..]) => (3, true),
            (Self::EucJp, [0x8f, 0xa0 | 0xff, 0xa0 | 0xff, ..]) => (3, false),
            (Self::EucJp, [0x8e | 0x8f | 0xa1..=0xfe, 0xa0 | 0xff, ..]) => (2, false),
            (Self::Gb2312 | Self::EucJp, [0x80..=0x8d | 0x90..=0x9f, ..]) => (1, true),
            _ => (1, false),
        }
    }

    /// Takes a character from the start of some text. It is `None` if malformed.
    #[inline]
    pub fn take_char(self, text: &mut &[u8]) -> Option<Option<char>> {
        let (length, char) = match (self, *text.first()?) {
            (Self::Utf8, _) | (_, ..0x80) => return crate::utf8::take_char(text),
            (Self::Latin1, byte) => (1, Some(byte.into())),
            // A byte that stands for nothing is no error, but no document allows it.
            (Self::OneByte(table), byte) => (1, char::from_u32(table.codes(byte.into())[0]).or(Some('\0'))),
            _ => {
                let (length, is_valid) = self.measure(text);
                (length, is_valid.then_some(OPAQUE))
            }
        };
        *text = &text[length..];
        Some(char)
    }

    /// Some characters in the character set, if it has them.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Latin1 => text.chars().map(|char| char.try_into().ok()).collect(),
            Self::OneByte(table) => text.chars().map(|char| table.key(&[char.into()])?.0.try_into().ok()).collect(),
            _ => text.is_ascii().then(|| text.into()),
        }
    }
}
