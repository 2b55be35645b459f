//! Reading dates in free form, as `strtotime` does.

use super::calendar::*;
use super::layouts::{self, Found, fraction_micros, number};
use super::moment::Moment;
use super::relative::{Relative, ordinal, weekday_named};
use super::zone::Zone;

/// Far more than any date needs. The time that reading takes can grow with the square of the length.
const MAX_LENGTH: usize = 1024;

#[derive(Clone, Default)]
pub struct Parsed {
    pub fields: [Option<i128>; 7],
    pub zone: Option<Zone>,
    pub relative: Relative,
    pub has_date: bool,
    pub has_time: bool,
    /// Each with its offset in the text.
    pub errors: Vec<(usize, &'static str)>,
    pub warnings: Vec<(usize, &'static str)>,
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    text.split_off(..text.iter().take_while(|&&byte| wanted(byte)).count()).unwrap_or_default()
}

fn take_word<'a>(text: &mut &'a [u8]) -> &'a str {
    take_while(text, |byte| matches!(byte, b' ' | b'\t'));
    str::from_utf8(take_while(text, |byte| byte.is_ascii_alphabetic() || byte >= 0x80)).unwrap_or_default()
}

/// Takes what looks like a zone: an offset, an abbreviation or a name.
pub fn take_zone(text: &mut &[u8]) -> Option<Option<Zone>> {
    let mut rest = text.strip_prefix(b"(").unwrap_or(text);
    let start = rest;
    let word = take_while(&mut rest, |byte| byte.is_ascii_alphabetic());
    if rest.starts_with(b"/") || rest.starts_with(b"_") {
        take_while(&mut rest, |byte| byte.is_ascii_alphanumeric() || b"/_-+".contains(&byte));
    } else if matches!(rest, [b'+' | b'-', b'0'..=b'9', ..]) && (word.is_empty() || word.eq_ignore_ascii_case(b"gmt")) {
        rest = &rest[1..];
        take_while(&mut rest, |byte| byte.is_ascii_digit() || byte == b':');
    }
    let name = Some(&start[..start.len() - rest.len()]).filter(|name| !name.is_empty())?;
    *text = rest.strip_prefix(b")").unwrap_or(rest);
    Some(Zone::parse(name))
}

impl Parsed {
    pub fn of(source: &[u8]) -> Self {
        let (text, mut parsed) = (source.trim_ascii().to_ascii_lowercase(), Self::default());
        let mut rest = &text[..];
        if rest.len() > MAX_LENGTH {
            parsed.errors.push((MAX_LENGTH, "Unexpected character"));
            return parsed;
        }
        while let Some(first) = rest.first() {
            let at = text.len() - rest.len();
            let (absolute, mut candidate, mut after) = (layouts::longest(rest, parsed.has_time), parsed.clone(), rest);
            let phrase_length = candidate.phrase(&mut after).map(|()| rest.len() - after.len());
            match absolute {
                _ if b" \t\n,.\0".contains(first) => rest = &rest[1..],
                Some(found) if Some(found.length) >= phrase_length => {
                    parsed.absolute(found, at);
                    rest = &rest[found.length..];
                }
                _ if phrase_length.is_some() => (parsed, rest) = (candidate, after),
                _ => match take_zone(&mut rest) {
                    Some(_) if parsed.zone.is_some() => parsed.warnings.push((at, "Double timezone specification")),
                    Some(None) => parsed.errors.push((at, "The timezone could not be found in the database")),
                    Some(zone) => parsed.zone = zone,
                    None => {
                        parsed.errors.push((at, "Unexpected character"));
                        rest = &rest[1..];
                    }
                },
            }
            if parsed.errors.len() + parsed.warnings.len() > 100 {
                break;
            }
        }
        parsed.check_date(text.len() + 1);
        parsed
    }

    pub fn check_date(&mut self, at: usize) {
        if let [Some(year), Some(month), Some(day), ..] = self.fields
            && !((1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day))
        {
            self.warnings.push((at, "The parsed date was invalid"));
        }
    }

    fn reset_time(&mut self, hour: i128) {
        self.fields[HOUR..].copy_from_slice(&[hour, 0, 0, 0].map(Some));
        self.has_time = hour != 0;
    }

    fn absolute(&mut self, mut found: Found, at: usize) {
        if let Some((week, day)) = found.iso_week {
            let year = found.fields[YEAR].unwrap_or(0);
            self.relative.amounts[DATE] += iso_day_number(year, week, day) - day_number(year, 1, 1);
            found.fields[DATE] = Some(1);
        }
        let [year, month, day, hour, ..] = found.fields;
        if (month.is_some() || day.is_some()) && std::mem::replace(&mut self.has_date, true) {
            return self.errors.push((at, "Double date specification"));
        }
        if hour.is_some() {
            if self.has_time {
                return self.errors.push((at, "Double time specification"));
            }
            self.reset_time(0);
            self.has_time = true;
        }
        // A day of the year has no month, and a month with its year starts on the first.
        (found.fields[MONTH], found.fields[DATE]) = (month.or(day.map(|_| 1)), day.or(year.and(month).map(|_| 1)));
        self.fields = std::array::from_fn(|field| found.fields[field].or(self.fields[field]));
    }

    /// Takes a relative time, a word such as `noon`, or a timestamp.
    fn phrase(&mut self, text: &mut &[u8]) -> Option<()> {
        let is_timestamp = text.strip_prefix(b"@").map(|rest| *text = rest).is_some();
        let signs = take_while(text, |byte| b"+- \t".contains(&byte));
        let sign = if signs.iter().filter(|&&byte| byte == b'-').count() % 2 == 1 { -1 } else { 1 };
        match take_while(text, |byte| byte.is_ascii_digit()) {
            [] if signs.is_empty() && !is_timestamp => self.words(text),
            [] => None,
            digits if is_timestamp => {
                if let Some(rest) = text.strip_prefix(b".") {
                    *text = rest;
                    self.relative.amounts[MICRO] +=
                        sign * fraction_micros(take_while(text, |byte| byte.is_ascii_digit()));
                }
                self.relative.amounts[SECOND] += sign * number(digits);
                (self.fields, self.zone) = ([1970, 1, 1, 0, 0, 0, 0].map(Some), Some(Zone::Offset(0)));
                Some(())
            }
            digits => self.relative.add(sign * number(digits), take_word(text), true),
        }
    }

    fn words(&mut self, text: &mut &[u8]) -> Option<()> {
        let word = take_word(text);
        match word {
            "now" => {}
            "ago" => self.relative.negate(),
            "noon" => self.reset_time(12),
            "today" | "midnight" => self.reset_time(0),
            "yesterday" | "tomorrow" => {
                self.reset_unless_given();
                self.relative.amounts[DATE] = if word == "tomorrow" { 1 } else { -1 };
            }
            _ if let Some(day) = weekday_named(word) => {
                self.reset_unless_given();
                self.relative.weekday = Some((day, true));
            }
            _ => return self.counted(word, ordinal(word)?, text),
        }
        Some(())
    }

    fn reset_unless_given(&mut self) {
        if !self.has_time {
            self.reset_time(0);
        }
    }

    /// What follows a word such as `next` or `third`.
    fn counted(&mut self, word: &str, count: i128, text: &mut &[u8]) -> Option<()> {
        let (unit, mut after) = (take_word(text), *text);
        let (is_of, is_weekday) = (take_word(&mut after) == "of", weekday_named(unit).is_some());
        if is_of && unit == "day" && matches!(word, "first" | "last") {
            (self.relative.month_end, *text) = (Some(count.max(0)), after);
            return Some(());
        }
        if is_weekday {
            self.reset_unless_given();
            if is_of {
                (self.relative.from_month_start, *text) = (Some((count < 0).into()), after);
            }
        }
        self.relative.stays_in_week |= unit == "week" && matches!(word, "next" | "last" | "previous" | "this");
        self.relative.add(count, unit, is_of || count == 0)
    }

    /// The moment that the text means, taking what it leaves out from another.
    pub fn resolve(&self, base: &Moment, zone: Zone) -> Moment {
        let fields = base.fields();
        let wanted: Fields = std::array::from_fn(|field| self.fields[field].unwrap_or(fields[field]));
        let local = to_micros(self.relative.move_date(wanted));
        // A time that comes twice stays the one that it was.
        let is_unmoved = local == to_micros(fields) && zone.name() == base.zone.name();
        let instant = if is_unmoved { base.instant() } else { zone.instant_of(local) };
        Moment::at(instant + clock_micros(self.relative.amounts), zone)
    }

    /// Likewise for a new date, which starts at midnight if it has a day but no time.
    pub fn resolve_anew(mut self, now: Moment) -> Moment {
        if self.has_date && self.fields[HOUR].is_none() {
            self.reset_time(0);
        }
        let zone = self.zone.clone().unwrap_or_else(|| now.zone.clone());
        let base = if matches!(zone, Zone::Named(..)) || self.fields == [None; 7] {
            Moment { zone: zone.clone(), ..now }
        } else {
            now
        };
        self.resolve(&base, zone)
    }
}
