//! Reading dates in a given format.

use super::calendar::*;
use super::layouts::{fraction_micros, month_named, number};
use super::parse::{Parsed, take_zone};
use super::relative::weekday_named;
use super::zone::Zone;

const EPOCH: Fields = [1970, 1, 1, 0, 0, 0, 0];

fn take<'a>(text: &mut &'a [u8], most: usize, wanted: fn(&u8) -> bool) -> &'a [u8] {
    text.split_off(..text.iter().take(most).take_while(|byte| wanted(byte)).count()).unwrap_or_default()
}

fn digits<'a>(
    text: &mut &'a [u8],
    least: usize,
    most: usize,
    complaint: &'static str,
) -> Result<&'a [u8], &'static str> {
    Some(take(text, most, u8::is_ascii_digit)).filter(|digits| digits.len() >= least).ok_or(complaint)
}

fn signed(text: &mut &[u8], complaint: &'static str) -> Result<i128, &'static str> {
    let sign = if take(text, 1, |byte| b"+-".contains(byte)) == b"-" { -1 } else { 1 };
    Ok(sign * number(digits(text, 1, 19, complaint)?))
}

impl Parsed {
    pub fn with_format(mut format: &[u8], source: &[u8]) -> Self {
        let (mut parsed, mut text, allows_more) = (Self::default(), source, format.contains(&b'+'));
        while let Some(&letter) = format.split_off_first() {
            let at = source.len() - text.len();
            let read = match letter {
                _ if text.is_empty() && !b"!|+* ".contains(&letter) => {
                    Err("Not enough data available to satisfy format")
                }
                b'\\' => (format.split_off_first() == text.split_off_first())
                    .then_some(())
                    .ok_or("The escaped character could not be found"),
                _ => parsed.read(letter, &mut text),
            };
            if let Err(complaint) = read {
                parsed.errors.push((at, complaint));
                return parsed;
            }
        }
        if !text.is_empty() {
            if allows_more { &mut parsed.warnings } else { &mut parsed.errors }
                .push((source.len() - text.len(), "Trailing data"));
        }
        if parsed.fields[HOUR..].iter().any(Option::is_some) {
            parsed.fields[HOUR..].iter_mut().for_each(|field| *field = field.or(Some(0)));
        }
        if matches!(parsed.fields[HOUR..MICRO], [Some(24..), ..] | [_, Some(60..), _] | [.., Some(60..)]) {
            parsed.warnings.push((source.len(), "The parsed time was invalid"));
        }
        parsed.check_date(source.len());
        parsed
    }

    fn read(&mut self, letter: u8, text: &mut &[u8]) -> Result<(), &'static str> {
        let word = |text: &mut &[u8]| take(text, usize::MAX, u8::is_ascii_alphabetic).to_ascii_lowercase();
        let (field, value) = match letter {
            b'd' | b'j' => (DATE, number(digits(text, 1, 2, "A two digit day could not be found")?)),
            b'm' | b'n' => (MONTH, number(digits(text, 1, 2, "A two digit month could not be found")?)),
            b'M' | b'F' => (MONTH, month_named(&word(text)).ok_or("A textual month could not be found")?),
            b'y' => (YEAR, full_year(number(digits(text, 2, 2, "A two digit year could not be found")?))),
            b'Y' => (YEAR, number(digits(text, 1, 4, "A four digit year could not be found")?)),
            b'X' | b'x' => (YEAR, signed(text, "An expanded digit year could not be found")?),
            b'g' | b'h' | b'G' | b'H' => (HOUR, number(digits(text, 1, 2, "A two digit hour could not be found")?)),
            b'i' => (MINUTE, number(digits(text, 2, 2, "A two digit minute could not be found")?)),
            b's' => (SECOND, number(digits(text, 2, 2, "A two digit second could not be found")?)),
            b'u' => (MICRO, fraction_micros(digits(text, 1, 6, "A six digit microsecond could not be found")?)),
            b'v' => (MICRO, fraction_micros(digits(text, 1, 3, "A three digit millisecond could not be found")?)),
            b'a' | b'A' => {
                let hour = self.fields[HOUR].ok_or("Meridian can only come after an hour has been found")? % 12;
                let half = ["am", "pm"]
                    .iter()
                    .position(|half| text.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(half.as_bytes())));
                *text = &text[half.map_or(0, |_| 2)..];
                (HOUR, hour + 12 * half.ok_or("A meridian could not be found")? as i128)
            }
            b'z' => {
                let year = self.fields[YEAR].ok_or("A 'day of year' can only come after a year has been found")?;
                let day = number(digits(text, 1, 3, "A three digit day-of-year could not be found")?);
                self.fields[..HOUR]
                    .copy_from_slice(&from_micros(to_micros([year, 1, day + 1, 0, 0, 0, 0])).map(Some)[..HOUR]);
                return Ok(());
            }
            _ => return self.read_other(letter, text),
        };
        self.fields[field] = Some(value);
        if matches!(letter, b'g' | b'h') && value > 12 { Err("Hour cannot be higher than 12") } else { Ok(()) }
    }

    fn read_other(&mut self, letter: u8, text: &mut &[u8]) -> Result<(), &'static str> {
        const SEPARATORS: &[u8] = b";:/.,-()";
        match letter {
            b'D' | b'l' => {
                let word = String::from_utf8_lossy(take(text, usize::MAX, u8::is_ascii_alphabetic)).to_lowercase();
                self.relative.weekday = Some((weekday_named(&word).ok_or("A textual day could not be found")?, true));
            }
            b'U' => {
                let fields = from_micros(signed(text, "Found unexpected data")? * MICROS).map(Some);
                self.fields[..MICRO].copy_from_slice(&fields[..MICRO]);
                self.zone = Some(Zone::Offset(0));
            }
            b'e' | b'T' | b'O' | b'P' | b'p' => {
                self.zone = Some(take_zone(text).flatten().ok_or("The timezone could not be found in the database")?)
            }
            b'!' => (self.fields, self.zone) = (EPOCH.map(Some), None),
            b'|' => self.fields = std::array::from_fn(|field| self.fields[field].or(Some(EPOCH[field]))),
            b'+' => {}
            b'S' => _ = take(text, 2, u8::is_ascii_alphabetic),
            b'?' => _ = take(text, 1, |_| true),
            b' ' => _ = take(text, usize::MAX, |byte| b" \t".contains(byte)),
            b'*' => _ = take(text, usize::MAX, |byte| !b" \t.,:;/-0123456789".contains(byte)),
            b'#' if take(text, 1, |byte| SEPARATORS.contains(byte)).is_empty() => {
                return Err("The separation symbol ([;:/.,-]) could not be found");
            }
            b'#' => {}
            _ if text.split_off_first() == Some(&letter) => {}
            _ if SEPARATORS.contains(&letter) => return Err("The separation symbol could not be found"),
            _ => return Err("The format separator does not match"),
        }
        Ok(())
    }
}
