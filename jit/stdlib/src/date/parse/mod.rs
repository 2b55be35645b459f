//! Reading dates: in free form, in a given format, and as ISO 8601 intervals.

mod cursor;
mod formatted;
mod free_form;
mod grammar;
pub mod iso_interval;
mod scanner;

use cursor::Cursor;

use super::calendar::*;
use super::moment::Moment;
use super::relative::Relative;
use super::zone::Zone;
use crate::common::*;

const UNKNOWN_ZONE: &str = "The timezone could not be found in the database";

/// Something wrong with a text, and the offset at which it was found.
pub type Complaint = (usize, &'static str);

/// What a text says. Whatever it leaves out comes from another date.
#[derive(Clone, Default)]
pub struct Parsed {
    pub fields: [Option<i128>; 7],
    pub zone: Option<Zone>,
    /// How many zones the text tried to name.
    pub zone_count: usize,
    pub relative: Relative,
    pub has_relative: bool,
    pub has_date: bool,
    /// How many times of day the text has given.
    pub time_count: usize,
    pub errors: Vec<Complaint>,
    pub warnings: Vec<Complaint>,
}

/// The value of some digits, which stops growing at the largest integer.
fn number(digits: &[u8]) -> i128 {
    digits.iter().fold(0, |number, digit| (number * 10 + i128::from(digit - b'0')).min(1 << 63))
}

/// Reads a text that is to be nothing but a zone.
pub fn zone(text: &[u8]) -> Option<Zone> {
    let mut cursor = Cursor(text);
    cursor.zone().filter(|_| cursor.0.is_empty())
}

impl Parsed {
    /// Warns of a time or a date that doesn't exist.
    fn check_ranges(&mut self, at: usize) {
        if let [.., Some(hour), Some(minute), Some(second), _] = self.fields
            && !((0..24).contains(&hour) && minute < 60 && second < 60)
        {
            self.warnings.push((at, "The parsed time was invalid"));
        }
        if let [Some(year), Some(month), Some(day), ..] = self.fields
            && !is_valid_date(year, month, day)
        {
            self.warnings.push((at, "The parsed date was invalid"));
        }
    }

    /// The moment that the text means as a new date, given what time it is.
    pub fn resolve(&self, now: &Moment) -> Moment {
        let mut fields = now.fields();
        if self.has_date && self.time_count == 0 {
            fields[HOUR..].fill(0);
            let filled = self.filled_from(fields);
            fields[..HOUR].copy_from_slice(&filled[..HOUR]);
        } else {
            if self.fields[..MICRO].iter().any(Option::is_some) {
                fields[MICRO] = 0;
            }
            fields = self.filled_from(fields);
        }
        let zone = self.zone.unwrap_or(now.zone);
        let was_dst = self.has_relative.then(|| now.period().is_dst);
        self.relative.apply(fields, zone, was_dst)
    }

    /// The moment that the text means as a change to another. Only a timestamp changes the zone.
    pub fn modify(&self, base: &Moment) -> Moment {
        let is_timestamp = self.fields == EPOCH_FIELDS.map(Some) && self.zone.is_some_and(|zone| zone.is_zero_offset());
        let zone = if is_timestamp { Zone::Offset(0) } else { base.zone };
        let was_dst = self.has_relative.then(|| base.period().is_dst);
        self.relative.apply(self.filled_from(base.fields()), zone, was_dst)
    }

    fn filled_from(&self, defaults: Fields) -> Fields {
        std::array::from_fn(|field| self.fields[field].unwrap_or(defaults[field]))
    }

    /// The warnings and errors, as `getLastErrors` lists them.
    pub fn complaints(&self) -> Array {
        let by_offset = |list: &[Complaint]| {
            list.iter().map(|&(at, text)| (Key::Int(at as i64), Value::from(text))).collect::<Array>()
        };
        record! {
            "warning_count" => self.warnings.len(), "warnings" => by_offset(&self.warnings),
            "error_count" => self.errors.len(), "errors" => by_offset(&self.errors),
        }
    }

    /// The first error in a text, as `(text) at position 0 (t)`, and what the error is.
    pub fn first_error(&self, text: &[u8]) -> Option<(Vec<u8>, &'static str)> {
        let &(at, problem) = self.errors.first()?;
        let byte = text.trim_ascii().get(at).copied().filter(|&byte| byte != 0).unwrap_or(b' ');
        let shown = text.split(|&byte| byte == 0).next().unwrap_or_default();
        Some(([b"(", shown, format!(") at position {at} (").as_bytes(), &[byte, b')']].concat(), problem))
    }
}
