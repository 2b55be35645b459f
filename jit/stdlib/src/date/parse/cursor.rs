//! Taking numbers, names and zones off the front of a text.

use super::number;
use crate::date::calendar::{MONTHS, WEEKDAYS};
use crate::date::zone::Zone;

/// The text that is left.
pub struct Cursor<'a>(pub &'a [u8]);

const ROMAN_MONTHS: [&str; 12] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];

impl<'a> Cursor<'a> {
    pub fn is_at(&self, bytes: &[u8]) -> bool {
        self.0.first().is_some_and(|first| bytes.contains(first))
    }

    pub fn is_at_digit(&self) -> bool {
        self.0.first().is_some_and(u8::is_ascii_digit)
    }

    /// Takes one byte, if it is among those listed.
    pub fn take_one_of(&mut self, bytes: &[u8]) -> bool {
        !self.take_at_most(1, |byte| bytes.contains(byte)).is_empty()
    }

    pub fn take_at_most(&mut self, most: usize, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self.0.iter().take(most).take_while(|byte| wanted(byte)).count();
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take_at_most(usize::MAX, wanted)
    }

    pub fn skip_any(&mut self, bytes: &[u8]) {
        self.take_while(|byte| bytes.contains(byte));
    }

    /// Skips blanks, including those that keep a line from breaking.
    pub fn skip_spaces(&mut self) {
        let spaces = [" ", "\t", "\u{a0}", "\u{202f}"];
        while let Some(rest) = spaces.iter().find_map(|space| self.0.strip_prefix(space.as_bytes())) {
            self.0 = rest;
        }
    }

    /// The next digits, wherever they start.
    pub fn digits(&mut self, most: usize) -> Option<&'a [u8]> {
        self.take_while(|byte| !byte.is_ascii_digit());
        Some(self.take_at_most(most, u8::is_ascii_digit)).filter(|digits| !digits.is_empty())
    }

    pub fn number(&mut self, most: usize) -> Option<i128> {
        self.digits(most).map(number)
    }

    /// The next number, with any signs before it. `None` if there is none, or if it is out of range.
    pub fn signed_number(&mut self) -> Option<i128> {
        self.take_while(|byte| !matches!(byte, b'0'..=b'9' | b'+' | b'-'));
        let minuses = self.take_while(|byte| b"+-".contains(byte)).iter().filter(|&&sign| sign == b'-').count();
        let size: i128 = str::from_utf8(self.digits(24)?).ok()?.parse().ok()?;
        let signed = if minuses % 2 == 1 { -size } else { size };
        i64::try_from(signed).ok().map(i128::from)
    }

    /// The next digits as a fraction of a second, in microseconds.
    pub fn fraction(&mut self, most: usize) -> Option<i128> {
        let digits = self.digits(most)?;
        let kept = &digits[..digits.len().min(6)];
        Some(number(kept) * 10_i128.pow(6 - kept.len() as u32))
    }

    /// Skips the letters of `1st` and the like.
    pub fn skip_day_suffix(&mut self) -> bool {
        let is_suffix =
            |letters: &[u8]| [b"st", b"nd", b"rd", b"th"].iter().any(|it| letters.eq_ignore_ascii_case(*it));
        let has_suffix = self.0.get(..2).is_some_and(is_suffix);
        if has_suffix {
            self.0 = &self.0[2..];
        }
        has_suffix
    }

    /// The letters that come next, in lower case.
    pub fn word(&mut self) -> String {
        String::from_utf8_lossy(self.take_while(u8::is_ascii_alphabetic)).to_ascii_lowercase()
    }

    /// All up to the next separator, in lower case.
    pub fn unit(&mut self) -> String {
        String::from_utf8_lossy(self.take_while(|byte| !b"\0 ,\t;:/.-()".contains(byte))).to_ascii_lowercase()
    }

    pub fn month(&mut self) -> Option<i128> {
        let word = self.word();
        let is_meant = |name: &&str| name.eq_ignore_ascii_case(&word) || name[..3].eq_ignore_ascii_case(&word);
        let index = match word.as_str() {
            "sept" => Some(8),
            _ => MONTHS.iter().position(is_meant).or_else(|| ROMAN_MONTHS.iter().position(|&numeral| numeral == word)),
        };
        index.map(|index| index as i128 + 1)
    }

    /// Takes `am` or `pm`, with or without dots, and says whether it is `pm`.
    pub fn half_of_day(&mut self) -> Option<bool> {
        self.take_while(|byte| !b"AaPp".contains(byte));
        let is_pm = self.0.split_off_first()?.eq_ignore_ascii_case(&b'p');
        let has_dots = self.take_one_of(b".");
        let is_whole = self.take_one_of(b"Mm") && (!has_dots || self.take_one_of(b"."));
        is_whole.then_some(is_pm)
    }

    /// Takes an offset, an abbreviation or a zone's name, even if it is unknown.
    pub fn zone(&mut self) -> Option<Zone> {
        self.skip_any(b" \t(");
        if self.0.starts_with(b"GMT+") || self.0.starts_with(b"GMT-") {
            self.0 = &self.0[3..];
        }
        let zone = if self.is_at(b"+-") {
            let sign = if self.0.split_off_first() == Some(&b'-') { -1 } else { 1 };
            let text = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b':'));
            offset_seconds(text).map(|seconds| Zone::Offset(sign * seconds))
        } else {
            Zone::called(self.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_-+".contains(byte)))
        };
        self.skip_any(b")");
        zone
    }
}

/// The day of the week that a lower-case word names, from 0 for Sunday.
pub fn weekday_named(word: &str) -> Option<i128> {
    let is_meant = |name: &&str| {
        let spellings = [word, word.strip_suffix('s').unwrap_or(word)];
        name[..3].eq_ignore_ascii_case(word) || spellings.iter().any(|spelling| name.eq_ignore_ascii_case(spelling))
    };
    match word {
        "tues" => Some(2),
        "wednes" => Some(3),
        "thur" | "thurs" => Some(4),
        _ => WEEKDAYS.iter().position(is_meant).map(|day| day as i128),
    }
}

/// An offset without its sign. Where the colons are, or else its length, tells the hours from the minutes.
fn offset_seconds(text: &[u8]) -> Option<i32> {
    let leading = |text: &[u8]| number(Cursor(text).take_while(u8::is_ascii_digit)) as i32;
    let whole = leading(&text[..text.len().min(6)]);
    Some(match text {
        [_] | [_, _] => whole * 3600,
        [_, b':', _] | [_, b':', _, _] => whole * 3600 + leading(&text[2..]) * 60,
        [_, _, b':', _] | [_, _, b':', _, _] => whole * 3600 + leading(&text[3..]) * 60,
        [_, _, _] | [_, _, _, _] => whole / 100 * 3600 + whole % 100 * 60,
        [_, _, _, _, _, _] => whole / 10000 * 3600 + whole / 100 % 100 * 60 + whole % 100,
        [_, _, b':', _, _, b':', _, _] => whole * 3600 + leading(&text[3..]) * 60 + leading(&text[6..]),
        _ => return None,
    })
}
