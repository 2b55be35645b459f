//! Relative times, such as `+1 week` and `last day of next month`.

use super::calendar::*;

#[derive(Clone, Copy, Default)]
pub struct Relative {
    pub amounts: Fields,
    /// A day of the week to move on to, and whether staying on it counts.
    pub weekday: Option<(i128, bool)>,
    /// The day of the week is the one in the same week, from Monday to Sunday.
    pub stays_in_week: bool,
    /// Counting starts from the first day of the month, or of the next.
    pub from_month_start: Option<i128>,
    /// The day of the month to end on: 1, or 0 for the last.
    pub month_end: Option<i128>,
    pub workdays: Option<i128>,
}

/// The names of a unit, the field that it counts in, and how many of those it is.
const UNITS: [(&str, usize, i128); 10] = [
    ("usec microsecond µsec µ", MICRO, 1),
    ("ms msec millisecond", MICRO, 1000),
    ("sec second", SECOND, 1),
    ("min minute", MINUTE, 1),
    ("hour", HOUR, 1),
    ("day", DATE, 1),
    ("week", DATE, 7),
    ("fortnight forthnight", DATE, 14),
    ("month", MONTH, 1),
    ("year", YEAR, 1),
];

pub fn weekday_named(word: &str) -> Option<i128> {
    let is_known = |name: &&str| {
        word.strip_suffix('s').is_some_and(|word| name.eq_ignore_ascii_case(word))
            || name.to_lowercase().starts_with(word)
    };
    WEEKDAYS.iter().position(is_known).filter(|_| word.len() >= 3).map(|day| day as i128)
}

pub fn ordinal(word: &str) -> Option<i128> {
    let words = "this first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";
    match word {
        "next" => Some(1),
        "eight" => Some(8),
        "last" | "previous" => Some(-1),
        _ => words.split(' ').position(|known| known == word).map(|number| number as i128),
    }
}

impl Relative {
    /// Adds an amount of a unit, if the word is one.
    pub fn add(&mut self, amount: i128, unit: &str, counts_today: bool) -> Option<()> {
        let singular = unit.strip_suffix('s').unwrap_or(unit);
        if let Some((_, field, size)) =
            UNITS.iter().find(|(names, ..)| names.split(' ').any(|name| name == unit || name == singular))
        {
            self.amounts[*field] += amount * size;
        } else if singular == "weekday" {
            self.workdays = Some(amount);
        } else {
            self.weekday = Some((weekday_named(unit)?, counts_today));
            self.amounts[DATE] += 7 * if amount > 0 { amount - 1 } else { amount };
        }
        Some(())
    }

    pub fn negate(&mut self) {
        self.amounts = self.amounts.map(|amount| -amount);
        self.workdays = self.workdays.map(|days| -days);
    }

    /// Moves a date. Hours and less are elapsed time, which the caller adds once it has an instant.
    pub fn move_date(&self, mut fields: Fields) -> Fields {
        let [years, mut months, days, ..] = self.amounts;
        if let Some(ahead) = self.from_month_start {
            (fields[MONTH], fields[DATE]) = (fields[MONTH] + std::mem::take(&mut months) + ahead, 1);
        }
        fields[DATE] = if self.month_end.is_some() { 1 } else { fields[DATE] };
        let today = weekday(to_micros(fields).div_euclid(DAY * MICROS));
        fields[DATE] += match self.weekday {
            Some((wanted, _)) if self.stays_in_week => (wanted + 6) % 7 - (today + 6) % 7,
            Some((wanted, counts_today)) if wanted == today && !counts_today && days >= 0 => 7,
            Some((wanted, _)) => (wanted - today).rem_euclid(7),
            None => 0,
        };
        fields = from_micros(to_micros(fields));
        (fields[YEAR], fields[MONTH], fields[DATE]) =
            (fields[YEAR] + years, fields[MONTH] + months, fields[DATE] + days);
        if let Some(day) = self.month_end {
            (fields[MONTH], fields[DATE]) = (fields[MONTH] + 1 - day, day);
        }
        if let Some(count) = self.workdays {
            // Counting from Monday. A weekend counts as the Friday before it when going forward.
            let from_monday = weekday(day_number(fields[YEAR], fields[MONTH], fields[DATE]) - 1);
            let target = from_monday.min(if count > 0 { 4 } else { 5 }) + count;
            fields[DATE] += target.div_euclid(5) * 7 + target.rem_euclid(5) - from_monday;
        }
        fields
    }
}
