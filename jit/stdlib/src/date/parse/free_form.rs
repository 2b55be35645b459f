//! Reading dates in free form, as `strtotime` does.

use std::cell::RefCell;

use super::cursor::{Cursor, weekday_named};
use super::grammar::{DEFINITIONS, Meaning, RULES};
use super::scanner::Scanner;
use super::{Parsed, UNKNOWN_ZONE, number};
use crate::date::calendar::*;
use crate::date::relative::{MonthEdge, Special, WeekdayRule, ordinal, unit_named};
use crate::date::zone::Zone;

/// Far more than any date needs. The time that reading takes can grow with the square of the length.
const MAX_LENGTH: usize = 1024;

/// Why a piece of text is refused.
type Outcome = Result<(), &'static str>;

thread_local! {
    static SCANNER: RefCell<Scanner> = RefCell::new(Scanner::new(RULES.iter().map(|rule| rule.0), DEFINITIONS));
}

impl Parsed {
    pub fn of(source: &[u8]) -> Self {
        let mut parsed = Self::default();
        let trimmed = source.trim_ascii();
        match trimmed.len() {
            _ if source.is_empty() => parsed.errors.push((0, "Empty string")),
            _ if source == b"now" => {}
            0..=MAX_LENGTH => parsed.read_pieces(&[trimmed, b"\0"].concat()),
            _ => parsed.errors.push((MAX_LENGTH, "Unexpected character")),
        }
        parsed
    }

    /// The text ends in a null byte, which some patterns look for.
    fn read_pieces(&mut self, text: &[u8]) {
        let mut at = 0;
        while at < text.len() {
            let Some((rule, length)) = SCANNER.with_borrow_mut(|scanner| scanner.longest(&text[at..])) else {
                self.errors.push((at, "Unexpected character"));
                at += 1;
                continue;
            };
            if let Err(problem) = self.read_piece(RULES[rule].1, Cursor(&text[at..at + length]), at) {
                self.errors.push((at, problem));
            }
            at += length;
        }
        self.check_ranges(text.len());
    }

    fn read_piece(&mut self, meaning: Meaning, mut text: Cursor<'_>, at: usize) -> Outcome {
        match meaning {
            Meaning::Nothing => {}
            Meaning::Date(recipe) => self.start_date().and_then(|()| self.follow(recipe, &mut text, at))?,
            Meaning::Time(recipe) => self.start_time().and_then(|()| self.follow(recipe, &mut text, at))?,
            Meaning::DateAndTime(recipe) => {
                self.start_time()?;
                self.start_date()?;
                self.follow(recipe, &mut text, at)?;
            }
            Meaning::TimeOrYear if self.time_count == 0 => return self.read_piece(Meaning::Time("hi"), text, at),
            Meaning::TimeOrYear if self.time_count > 1 => return Err("Double time specification"),
            Meaning::TimeOrYear => {
                self.fields[YEAR] = text.number(4);
                self.time_count += 1;
            }
            Meaning::Year => self.fields[YEAR] = text.number(4),
            Meaning::Midnight => self.forget_time(),
            Meaning::Noon => {
                self.forget_time();
                self.start_time()?;
                self.fields[HOUR] = Some(12);
            }
            Meaning::QuarterOfHour => {
                self.forget_time();
                self.start_time()?;
                let is_past = text.is_at(b"b");
                self.fields[HOUR] = text.number(2).map(|hour| if is_past { hour } else { hour - 1 });
                self.fields[MINUTE] = Some(if is_past { 15 } else { 45 });
                self.follow("A", &mut text, at)?;
            }
            Meaning::Ago => self.relative.reverse(),
            Meaning::Zone if self.start_zone(at)? => self.zone = Some(text.zone().ok_or(UNKNOWN_ZONE)?),
            Meaning::Zone => {}
            relative => {
                self.has_relative = true;
                self.read_relative(relative, text, at)?;
            }
        }
        Ok(())
    }

    fn read_relative(&mut self, meaning: Meaning, mut text: Cursor<'_>, at: usize) -> Outcome {
        match meaning {
            Meaning::DaysFromToday(days) => {
                self.default_to_midnight();
                self.relative.amounts[DATE] = days;
            }
            Meaning::Timestamp => return self.read_timestamp(text, at),
            Meaning::EdgeOfMonth => {
                self.relative.month_edge = Some(if text.is_at(b"Ll") { MonthEdge::Last } else { MonthEdge::First });
            }
            Meaning::Weekday => {
                self.default_to_midnight();
                self.relative.weekday = Some(weekday_named(&text.unit()).unwrap_or(1));
                if self.relative.weekday_rule != WeekdayRule::SameWeek {
                    self.relative.weekday_rule = WeekdayRule::TodayOrLater;
                }
            }
            Meaning::RelativeInDigits => {
                let amount = text.signed_number().unwrap_or(0);
                text.skip_spaces();
                self.add_relative(amount, &text.unit(), WeekdayRule::TodayOrLater);
            }
            _ => self.read_counted(meaning, text),
        }
        Ok(())
    }

    /// A phrase that starts with a word such as `next` or `third`.
    fn read_counted(&mut self, meaning: Meaning, mut text: Cursor<'_>) {
        let count = ordinal(&text.word());
        text.skip_spaces();
        let unit = text.unit();
        let is_in_month = matches!(meaning, Meaning::WeekdayOfMonth);
        if is_in_month {
            self.relative.special = Some(if count > 0 { Special::FromMonthStart } else { Special::FromMonthEnd });
        }
        if unit_named(&unit).is_none() {
            self.default_to_midnight();
        }
        let counts_today = count == 0 || is_in_month && count > 0;
        self.add_relative(count, &unit, if counts_today { WeekdayRule::TodayOrLater } else { WeekdayRule::Later });
        if matches!(meaning, Meaning::RelativeWeek) {
            self.relative.weekday_rule = WeekdayRule::SameWeek;
        }
    }

    fn add_relative(&mut self, amount: i128, unit: &str, rule: WeekdayRule) {
        if let Some((field, size)) = unit_named(unit) {
            self.relative.amounts[field] += amount * size;
        } else if let Some(day) = weekday_named(unit) {
            self.relative.amounts[DATE] += 7 * if amount > 0 { amount - 1 } else { amount };
            self.relative.weekday = Some(day);
            self.relative.weekday_rule = rule;
        } else if unit.starts_with("weekday") {
            self.relative.special = Some(Special::Workdays(amount));
        }
    }

    fn read_timestamp(&mut self, mut text: Cursor<'_>, at: usize) -> Outcome {
        self.has_date = false;
        self.fields[..HOUR].fill(None);
        self.forget_time();
        if !self.start_zone(at)? {
            return Ok(());
        }
        let sign = if text.0.starts_with(b"@-") { -1 } else { 1 };
        self.fields = EPOCH_FIELDS.map(Some);
        self.zone = Some(Zone::Offset(0));
        self.relative.amounts[SECOND] += text.signed_number().ok_or("Number out of range")?;
        if let Some(micros) = text.fraction(6) {
            self.relative.amounts[MICRO] = sign * micros;
        }
        Ok(())
    }

    /// Reads the fields that a recipe of [`Meaning`] lists.
    fn follow(&mut self, recipe: &str, text: &mut Cursor<'_>, at: usize) -> Outcome {
        for letter in recipe.bytes() {
            match letter {
                b'Y' => self.fields[YEAR] = text.number(4),
                b'y' => {
                    let year =
                        |digits: &[u8]| if digits.len() < 4 { full_year(number(digits)) } else { number(digits) };
                    self.fields[YEAR] = text.digits(4).map(year);
                }
                b'X' => self.fields[YEAR] = Some(text.signed_number().ok_or("Number out of range")?),
                b'm' => self.fields[MONTH] = text.number(2),
                b'M' => {
                    text.skip_any(b" \t-./");
                    self.fields[MONTH] = text.month().or(Some(0));
                }
                b'd' => {
                    self.fields[DATE] = text.number(2);
                    text.skip_day_suffix();
                }
                b'1' => self.fields[DATE] = Some(1),
                b'j' => {
                    self.fields[MONTH] = Some(1);
                    self.fields[DATE] = text.number(3);
                }
                b'W' => self.read_iso_week(text),
                b'T' => self.start_time()?,
                b'h' => self.fields[HOUR] = text.number(2),
                b'I' | b'S' | b'f' if !text.is_at(b":.") => {}
                b'i' | b'I' => self.fields[MINUTE] = text.number(2),
                b's' | b'S' => self.fields[SECOND] = text.number(2),
                b'f' => self.fields[MICRO] = text.fraction(usize::MAX),
                b'A' => {
                    text.take_while(|byte| !b"AaPp".contains(byte));
                    if !text.0.is_empty() {
                        self.fields[HOUR] = self.fields[HOUR].map(|hour| hour_of_day(hour, text.is_at(b"Pp")));
                    }
                }
                _ if text.0.is_empty() || recipe.contains('T') && !self.start_zone(at)? => {}
                _ => {
                    text.skip_spaces();
                    self.zone = Some(text.zone().ok_or(UNKNOWN_ZONE)?);
                }
            }
        }
        Ok(())
    }

    fn read_iso_week(&mut self, text: &mut Cursor<'_>) {
        let year = self.fields[YEAR].unwrap_or(0);
        let week = text.number(2).unwrap_or(1);
        let day = text.number(1).unwrap_or(1);
        self.fields[MONTH..HOUR].fill(Some(1));
        self.relative.amounts[DATE] = iso_day_number(year, week, day) - day_number(year, 1, 1);
        self.has_relative = true;
    }

    fn start_date(&mut self) -> Outcome {
        if std::mem::replace(&mut self.has_date, true) { Err("Double date specification") } else { Ok(()) }
    }

    fn start_time(&mut self) -> Outcome {
        if self.time_count > 0 {
            return Err("Double time specification");
        }
        self.forget_time();
        self.time_count = 1;
        Ok(())
    }

    /// Whether this is the first zone. A second is ignored with a warning, and a third is an error.
    fn start_zone(&mut self, at: usize) -> Result<bool, &'static str> {
        const PROBLEM: &str = "Double timezone specification";
        self.zone_count += 1;
        if self.zone_count == 2 {
            self.warnings.push((at, PROBLEM));
        }
        if self.zone_count > 2 { Err(PROBLEM) } else { Ok(self.zone_count == 1) }
    }

    fn forget_time(&mut self) {
        self.fields[HOUR..].fill(Some(0));
        self.time_count = 0;
    }

    fn default_to_midnight(&mut self) {
        if self.time_count == 0 {
            self.forget_time();
        }
    }
}
