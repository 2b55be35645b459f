//! ISO 8601's durations and repeating intervals, such as `P1DT2H` and `R4/2012-07-01T00:00:00Z/P7D`.

use std::cell::RefCell;

use super::cursor::Cursor;
use super::grammar::DEFINITIONS;
use super::scanner::Scanner;
use crate::date::calendar::*;
use crate::date::moment::Moment;
use crate::date::zone::Zone;

#[derive(Clone, Copy)]
enum Part {
    Recurrences,
    Moment,
    /// A duration with a letter after each amount.
    Amounts,
    /// A duration that is laid out like a date.
    Fields,
    Separator,
}

const RULES: [(&str, Part); 5] = [
    ("R[0-9]+", Part::Recurrences),
    ("<yyyy>(<mm><dd>T<hh><ii><ii>|-<mm>-<dd>T<hh>:<ii>:<ii>)Z", Part::Moment),
    ("P([0-9]+Y)?([0-9]+M)?([0-9]+W)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+S)?)?", Part::Amounts),
    ("P<yyyy>-<mm>-<dd>T<hh>:<ii>:<ii>", Part::Fields),
    ("[ .,\t/\n\0]", Part::Separator),
];

/// No interval is longer, and this bounds the time that reading takes.
const MAX_LENGTH: usize = 1024;

thread_local! {
    static SCANNER: RefCell<Scanner> = RefCell::new(Scanner::new(RULES.iter().map(|rule| rule.0), DEFINITIONS));
}

#[derive(Default)]
pub struct IsoInterval {
    pub start: Option<Moment>,
    pub end: Option<Moment>,
    pub duration: Option<Fields>,
    pub recurrences: i128,
}

impl IsoInterval {
    pub fn of(source: &[u8]) -> Option<Self> {
        let mut interval = Self::default();
        let mut rest = Some(source.trim_ascii()).filter(|text| (1..=MAX_LENGTH).contains(&text.len()))?;
        while !rest.is_empty() {
            let (rule, length) = SCANNER.with_borrow_mut(|scanner| scanner.longest(rest))?;
            let mut text = Cursor(rest.split_off(..length)?);
            match RULES[rule].1 {
                Part::Recurrences => interval.recurrences = text.number(9)?,
                Part::Moment => {
                    let moment = Some(Moment::at(to_micros(fields(text)), Zone::Offset(0)));
                    if interval.start.is_none() { interval.start = moment } else { interval.end = moment }
                }
                Part::Amounts => interval.duration = Some(amounts(text)?),
                Part::Fields => interval.duration = Some(fields(text)),
                Part::Separator => {}
            }
        }
        Some(interval)
    }
}

fn fields(mut text: Cursor<'_>) -> Fields {
    [4, 2, 2, 2, 2, 2, 0].map(|length| text.number(length).unwrap_or(0))
}

fn amounts(mut text: Cursor<'_>) -> Option<Fields> {
    let mut amounts = [0; 7];
    let mut is_time = false;
    loop {
        text.skip_any(b"P");
        is_time |= text.take_one_of(b"T");
        let amount = text.number(12)?;
        let (field, size) = match text.0.split_off_first()? {
            b'Y' => (YEAR, 1),
            b'M' => (if is_time { MINUTE } else { MONTH }, 1),
            b'W' => (DATE, 7),
            b'D' => (DATE, 1),
            b'H' => (HOUR, 1),
            b'S' => (SECOND, 1),
            _ => return None,
        };
        amounts[field] += amount * size;
        if text.0.is_empty() {
            return Some(amounts);
        }
    }
}
