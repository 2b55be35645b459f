//! Relative times, such as `+1 week` and `last day of next month`.

use super::calendar::*;
use super::moment::Moment;
use super::zone::Zone;

#[derive(Clone, Copy, Default)]
pub struct Relative {
    pub amounts: Fields,
    /// A day of the week to move to, from 0 for Sunday. One that is negative is in the week before, from -1 for Monday.
    pub weekday: Option<i128>,
    pub weekday_rule: WeekdayRule,
    pub month_edge: Option<MonthEdge>,
    pub special: Option<Special>,
}

/// Which of the days with the wanted name is meant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WeekdayRule {
    #[default]
    Later,
    TodayOrLater,
    /// The one in the week from Monday to Sunday.
    SameWeek,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MonthEdge {
    First,
    Last,
}

#[derive(Clone, Copy)]
pub enum Special {
    /// So many days from Monday to Friday.
    Workdays(i128),
    /// As in `second friday of`.
    FromMonthStart,
    /// As in `last friday of`.
    FromMonthEnd,
}

/// The field that a unit counts in, and how many of those it is.
pub fn unit_named(word: &str) -> Option<(usize, i128)> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "µ" | "µsec" | "usec" | "microsecond" => (MICRO, 1),
        "m" | "msec" | "millisecond" => (MICRO, 1000),
        "sec" | "second" => (SECOND, 1),
        "min" | "minute" => (MINUTE, 1),
        "hour" => (HOUR, 1),
        "day" => (DATE, 1),
        "week" => (DATE, 7),
        "fortnight" | "forthnight" => (DATE, 14),
        "month" => (MONTH, 1),
        "year" => (YEAR, 1),
        _ => return None,
    })
}

/// The number that a word such as `third` or `next` stands for.
pub fn ordinal(word: &str) -> i128 {
    let words = "this first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";
    match word {
        "next" => 1,
        "eight" => 8,
        "last" | "previous" => -1,
        _ => words.split(' ').position(|known| known == word).unwrap_or(0) as i128,
    }
}

impl Relative {
    pub fn of(amounts: Fields) -> Self {
        Self { amounts, ..Self::default() }
    }

    /// Whether it has only amounts, which can be taken away as well as added.
    pub fn is_plain(&self) -> bool {
        self.weekday.is_none() && self.special.is_none()
    }

    /// What `ago` does.
    pub fn reverse(&mut self) {
        self.amounts = self.amounts.map(|amount| -amount);
        self.weekday = self.weekday.map(|day| if day == 0 { -7 } else { -day });
        if let Some(Special::Workdays(count)) = &mut self.special {
            *count = -*count;
        }
    }

    /// Moves the date on the calendar, and then adds hours and less as elapsed time. See [`Zone::instant_of`] for
    /// `was_dst`.
    pub fn apply(&self, fields: Fields, zone: Zone, was_dst: Option<bool>) -> Moment {
        Moment::at(zone.instant_of(self.move_date(fields), was_dst) + clock_micros(self.amounts), zone)
    }

    /// Gives microseconds on the local clock.
    fn move_date(&self, mut fields: Fields) -> i128 {
        let [years, mut months, days, ..] = self.amounts;
        if let Some(special @ (Special::FromMonthStart | Special::FromMonthEnd)) = self.special {
            fields[MONTH] += std::mem::take(&mut months) + i128::from(matches!(special, Special::FromMonthEnd));
            fields[DATE] = 1;
        }
        [fields[YEAR], fields[MONTH], fields[DATE]] = self.at_edge([fields[YEAR], fields[MONTH], fields[DATE]]);
        let local = to_micros(fields);
        let today = local.div_euclid(DAY * MICROS);
        let (to_weekday, extra_days) = self.days_to_weekday(weekday(today));
        let [year, month, date] = date_of(today + to_weekday);
        let [year, month, date] = self.at_edge([year + years, month + months, date + days + extra_days]);
        let mut day = day_number(year, month, date);
        if let Some(Special::Workdays(count)) = self.special {
            // Counting from Monday. A weekend counts as the Friday before it when going forward.
            let from_monday = weekday(day - 1);
            let target = from_monday.min(if count > 0 { 4 } else { 5 }) + count;
            day += target.div_euclid(5) * 7 + target.rem_euclid(5) - from_monday;
        }
        local + (day - today) * DAY * MICROS
    }

    fn at_edge(&self, [year, month, date]: [i128; 3]) -> [i128; 3] {
        match self.month_edge {
            Some(MonthEdge::First) => [year, month, 1],
            Some(MonthEdge::Last) => [year, month + 1, 0],
            None => [year, month, date],
        }
    }

    /// The days to move before months are added, and those to move after.
    fn days_to_weekday(&self, today: i128) -> (i128, i128) {
        let Some(wanted) = self.weekday else { return (0, 0) };
        let ahead = wanted - today;
        match self.weekday_rule {
            WeekdayRule::SameWeek if today == 0 && wanted != 0 => (ahead, -7),
            WeekdayRule::SameWeek if wanted == 0 && today != 0 => (ahead + 7, 0),
            WeekdayRule::SameWeek => (ahead, 0),
            _ if wanted < 0 => (-wanted - today - 7, 0),
            WeekdayRule::Later if ahead == 0 && self.amounts[DATE] >= 0 => (7, 0),
            _ => (ahead.rem_euclid(7), 0),
        }
    }
}
