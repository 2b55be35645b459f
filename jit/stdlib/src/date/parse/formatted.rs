//! Reading dates in a given format.

use super::cursor::{Cursor, weekday_named};
use super::{Parsed, UNKNOWN_ZONE, number};
use crate::date::calendar::*;
use crate::date::relative::WeekdayRule;
use crate::date::zone::Zone;

const SEPARATORS: &[u8] = b";:/.,-()";
/// The letters that stand for digits.
const NUMERIC: &[u8] = b"djzmnyYghGHisuv";
/// Reading goes on after an error, to report more, but no further than this.
const MAX_ERRORS: usize = 1024;

type Outcome<T = ()> = Result<T, &'static str>;

fn exactly(text: &mut Cursor<'_>, length: usize) -> Option<i128> {
    text.digits(length).filter(|digits| digits.len() == length).map(number)
}

impl Parsed {
    pub fn with_format(mut format: &[u8], source: &[u8]) -> Self {
        let mut parsed = Self::default();
        let mut text = Cursor(source);
        let mut allows_more = false;
        while !text.0.is_empty()
            && parsed.errors.len() < MAX_ERRORS
            && let Some(&letter) = format.split_off_first()
        {
            let at = source.len() - text.0.len();
            let is_signed = b"UXx".contains(&letter);
            if !text.is_at_digit() && (NUMERIC.contains(&letter) || is_signed && !text.is_at(b"+-")) {
                parsed.errors.push((at, "Unexpected data found."));
            }
            allows_more |= letter == b'+';
            let outcome = match letter {
                b'\\' => match format.split_off_first() {
                    Some(&escaped) if text.take_one_of(&[escaped]) => Ok(()),
                    Some(_) => Err("The escaped character could not be found"),
                    None => Err("Escaped character expected"),
                },
                _ => parsed.read_field(letter, &mut text),
            };
            if let Err(problem) = outcome {
                parsed.errors.push((at, problem));
            }
        }
        let at = source.len() - text.0.len();
        if !text.0.is_empty() {
            let complaints = if allows_more { &mut parsed.warnings } else { &mut parsed.errors };
            complaints.push((at, "Trailing data"));
        }
        for &letter in format {
            if !parsed.reset_by(letter) {
                parsed.errors.push((at, "Not enough data available to satisfy format"));
                break;
            }
        }
        if parsed.fields[HOUR..].iter().any(Option::is_some) {
            parsed.fields[HOUR..].iter_mut().for_each(|field| *field = field.or(Some(0)));
        }
        parsed.check_ranges(at);
        parsed
    }

    fn read_field(&mut self, letter: u8, text: &mut Cursor<'_>) -> Outcome {
        let (field, value) = match letter {
            b'd' | b'j' => (DATE, text.number(2).ok_or("A two digit day could not be found")),
            b'm' | b'n' => (MONTH, text.number(2).ok_or("A two digit month could not be found")),
            b'M' | b'F' => (MONTH, text.month().ok_or("A textual month could not be found")),
            b'y' => (YEAR, exactly(text, 2).map(full_year).ok_or("A two digit year could not be found")),
            b'Y' => (YEAR, exactly(text, 4).ok_or("A four digit year could not be found")),
            b'X' | b'x' => (YEAR, text.signed_number().ok_or("Found unexpected data")),
            b'g' | b'h' | b'G' | b'H' => (HOUR, text.number(2).ok_or("A two digit hour could not be found")),
            b'i' => (MINUTE, exactly(text, 2).ok_or("A two digit minute could not be found")),
            b's' => (SECOND, exactly(text, 2).ok_or("A two digit second could not be found")),
            b'u' => (MICRO, text.fraction(6).ok_or("A six digit microsecond could not be found")),
            b'v' => (MICRO, text.fraction(3).ok_or("A three digit millisecond could not be found")),
            b'a' | b'A' => (HOUR, self.hour_with_half(text)),
            _ => return self.read_other(letter, text),
        };
        self.fields[field] = Some(value?);
        if matches!(letter, b'g' | b'h') && value? > 12 { Err("Hour cannot be higher than 12") } else { Ok(()) }
    }

    fn hour_with_half(&self, text: &mut Cursor<'_>) -> Outcome<i128> {
        let hour = self.fields[HOUR].ok_or("Meridian can only come after an hour has been found")?;
        Ok(hour_of_day(hour, text.half_of_day().ok_or("A meridian could not be found")?))
    }

    fn read_other(&mut self, letter: u8, text: &mut Cursor<'_>) -> Outcome {
        match letter {
            b'D' | b'l' => {
                self.relative.weekday = Some(weekday_named(&text.unit()).ok_or("A textual day could not be found")?);
                self.relative.weekday_rule = WeekdayRule::TodayOrLater;
                self.has_relative = true;
            }
            b'z' => {
                let year = self.fields[YEAR].ok_or("A 'day of year' can only come after a year has been found")?;
                let day = text.number(3).ok_or("A three digit day-of-year could not be found")?;
                self.fields[..HOUR].copy_from_slice(&date_of(day_number(year, 1, day + 1)).map(Some));
            }
            b'U' => {
                let fields = from_micros(text.signed_number().ok_or("Found unexpected data")? * MICROS).map(Some);
                self.fields[..MICRO].copy_from_slice(&fields[..MICRO]);
                self.zone = Some(Zone::Offset(0));
            }
            b'e' | b'T' | b'O' | b'P' | b'p' => {
                self.zone_count = 1;
                self.zone = Some(text.zone().ok_or(UNKNOWN_ZONE)?);
            }
            b'S' => _ = text.skip_day_suffix(),
            b'?' => _ = text.0.split_off_first(),
            b' ' => text.skip_spaces(),
            b'*' => {
                text.0.split_off_first();
                text.take_while(|byte| !b" \t.,:;/-0123456789".contains(byte));
            }
            b'#' if text.take_one_of(SEPARATORS) => {}
            b'#' => return Err("The separation symbol ([;:/.,-]) could not be found"),
            _ if self.reset_by(letter) || text.take_one_of(&[letter]) => {}
            _ if SEPARATORS.contains(&letter) => return Err("The separation symbol could not be found"),
            _ => {
                text.0.split_off_first();
                return Err("The format separator does not match");
            }
        }
        Ok(())
    }

    /// Acts on a letter that needs no text, and says whether it is one.
    fn reset_by(&mut self, letter: u8) -> bool {
        match letter {
            b'!' => {
                self.fields = EPOCH_FIELDS.map(Some);
                self.zone = None;
            }
            b'|' => self.fields = self.filled_from(EPOCH_FIELDS).map(Some),
            b'+' => {}
            _ => return false,
        }
        true
    }
}
