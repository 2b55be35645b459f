//! Time zones: what their clocks show, and when.

use super::calendar::{DAY, DAYS_IN_400_YEARS, MICROS};
use super::tables;
use crate::common::*;

const CYCLE: i64 = (DAYS_IN_400_YEARS * DAY) as i64;

#[derive(Clone, Copy)]
pub enum Zone {
    Offset(i32),
    Abbreviation(Period),
    Named(&'static str, &'static tz::TimeZoneRef<'static>),
}

/// What a zone's clocks do at some time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Period {
    /// Daylight saving included.
    pub offset: i32,
    pub is_dst: bool,
    /// Empty for a bare offset.
    pub abbreviation: &'static str,
}

/// The zone that `date_default_timezone_set` chose.
#[derive(Default)]
pub struct ChosenZone(pub Option<Zone>);

pub fn offset_text(offset: i32, colon: &str) -> String {
    format!("{}{:02}{colon}{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
}

impl Zone {
    /// A zone of the database, whose name may be in any case.
    pub fn named(name: &[u8]) -> Option<Self> {
        let rules = tzdb_data::find_tz(name)?;
        // The names are in order, so one that is spelled properly is soon found.
        let exact = tzdb_data::TZ_NAMES.binary_search_by(|known| known.as_bytes().cmp(name)).ok();
        let search = || tzdb_data::TZ_NAMES.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(name));
        let spelling = tzdb_data::TZ_NAMES[exact.or_else(search)?];
        Some(Self::Named(spelling, rules))
    }

    /// The zone that a word means. An abbreviation goes before a zone of the same name, but for `UTC`.
    pub fn called(word: &[u8]) -> Option<Self> {
        let abbreviation = if word == b"UTC" || word.contains(&b'/') { None } else { tables::abbreviation(word) };
        abbreviation.map(Self::Abbreviation).or_else(|| Self::named(word))
    }

    pub fn default_of(vm: &mut Vm) -> Self {
        const UTC: Zone = Zone::Named("UTC", &tzdb_data::time_zone::UTC);
        let chosen = vm.extension::<ChosenZone>().0;
        chosen.or_else(|| Self::named(vm.ini.get("date.timezone").filter(|&name| name != b"UTC")?)).unwrap_or(UTC)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Offset(offset) if offset % 60 != 0 => {
                format!("{}:{:02}", offset_text(*offset, ":"), offset.abs() % 60)
            }
            Self::Offset(offset) => offset_text(*offset, ":"),
            Self::Abbreviation(period) => period.abbreviation.to_owned(),
            Self::Named(name, _) => (*name).to_owned(),
        }
    }

    /// PHP's `timezone_type`.
    pub fn kind(&self) -> i64 {
        match self {
            Self::Offset(_) => 1,
            Self::Abbreviation(_) => 2,
            Self::Named(..) => 3,
        }
    }

    pub fn is_zero_offset(&self) -> bool {
        matches!(self, Self::Offset(0) | Self::Abbreviation(Period { offset: 0, .. }) | Self::Named("UTC", _))
    }

    pub fn period_at(&self, timestamp: i64) -> Period {
        let rules = match *self {
            Self::Offset(offset) => return Period { offset, is_dst: false, abbreviation: "" },
            Self::Abbreviation(period) => return period,
            Self::Named(_, rules) => rules,
        };
        // The calendar repeats every 400 years, and the rules can be followed only so far.
        let timestamp = if timestamp > 100 * CYCLE { timestamp % CYCLE + CYCLE } else { timestamp };
        let found = rules.find_local_time_type(timestamp).unwrap_or(&rules.local_time_types()[0]);
        Period { offset: found.ut_offset(), is_dst: found.is_dst(), abbreviation: found.time_zone_designation() }
    }

    /// When the clocks change between two times that are close enough for them to do so only once.
    pub fn change_between(&self, mut before: i64, mut after: i64) -> Option<i64> {
        let period = self.period_at(before);
        if before >= after || self.period_at(after) == period {
            return None;
        }
        while after - before > 1 {
            let middle = before.midpoint(after);
            if self.period_at(middle) == period { before = middle } else { after = middle }
        }
        Some(after)
    }

    /// When the clocks show a time, in microseconds. A time that they skip falls after the gap.
    ///
    /// A time that comes twice is the first west of Greenwich, and otherwise the second. But if it was reached by
    /// moving from another, `was_dst` tells whether that one had daylight saving, and this one follows it.
    pub fn instant_of(&self, local: i128, was_dst: Option<bool>) -> i128 {
        let seconds = local.div_euclid(MICROS) as i64;
        let period_by = |offset: i32| self.period_at(seconds.saturating_sub(offset.into()));
        let guess = period_by(0);
        let better = period_by(guess.offset);
        let offset = if guess.offset != better.offset {
            let is_skipped = period_by(better.offset).offset != better.offset;
            if is_skipped { guess.offset.min(better.offset) } else { better.offset }
        } else if was_dst == Some(!guess.is_dst) && guess.is_dst == (guess.offset < 0) {
            let other = period_by(guess.offset + if guess.is_dst { -7200 } else { 7200 }).offset;
            if period_by(other).offset == other { other } else { guess.offset }
        } else {
            guess.offset
        };
        local - i128::from(offset) * MICROS
    }
}
