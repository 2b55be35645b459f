//! How far apart two moments are, in the units of the calendar.

use super::calendar::*;
use super::moment::Moment;
use super::zone::Zone;

pub struct Difference {
    pub amounts: Fields,
    pub is_inverted: bool,
    pub whole_days: i128,
}

impl Difference {
    pub fn between(from: &Moment, to: &Moment) -> Self {
        let shares_zone = matches!((from.zone, to.zone), (Zone::Named(a, _), Zone::Named(b, _)) if a == b);
        let is_inverted = if shares_zone { from.local() > to.local() } else { from.instant() > to.instant() };
        let (early, late) = if is_inverted { (to, from) } else { (from, to) };
        let start = early.fields();
        let end = late.fields();
        let amounts = std::array::from_fn(|field| end[field] - start[field]);
        let mut difference = Self { amounts, is_inverted, whole_days: whole_days(early, late) };
        let shift = i128::from(late.period().offset - early.period().offset);
        if !shares_zone {
            difference.amounts[SECOND] -= shift;
        } else if late.timestamp < early.timestamp {
            // Both are in the hour that comes twice, where the clock's order is the wrong one.
            let elapsed = (amounts[MINUTE] * 60 + amounts[SECOND] - shift).abs();
            difference.amounts[HOUR..MICRO].copy_from_slice(&[elapsed / 3600, elapsed / 60 % 60, elapsed % 60]);
            difference.is_inverted = !is_inverted;
        }
        difference.carry(if difference.is_inverted { start } else { end });
        if shares_zone {
            difference.allow_for_clock_change(early, late, shift);
        }
        difference
    }

    /// Brings each amount into its range. Days are borrowed from the months that lead up to the target.
    fn carry(&mut self, target: Fields) {
        let amounts = &mut self.amounts;
        for (field, size) in [(MICRO, MICROS), (SECOND, 60), (MINUTE, 60), (HOUR, 24)] {
            amounts[field - 1] += amounts[field].div_euclid(size);
            amounts[field] = amounts[field].rem_euclid(size);
        }
        let mut month = if self.is_inverted { target[MONTH] } else { target[MONTH] - 1 };
        while amounts[DATE] < 0 {
            amounts[DATE] += days_in_month(target[YEAR], month);
            amounts[MONTH] -= 1;
            month += if self.is_inverted { 1 } else { -1 };
        }
        amounts[YEAR] += amounts[MONTH].div_euclid(12);
        amounts[MONTH] = amounts[MONTH].rem_euclid(12);
    }

    /// Where the clocks changed by `shift` seconds within the last, partial day, its hours are elapsed time.
    fn allow_for_clock_change(&mut self, early: &Moment, late: &Moment, shift: i128) {
        let start = i128::from(early.timestamp);
        let end = i128::from(late.timestamp);
        let on_the_clock = end - start + shift;
        let is_elapsed = match (early.period().is_dst, late.period().is_dst) {
            (true, false) => on_the_clock < DAY,
            (false, true) => {
                let change = late.zone.change_between(late.timestamp.saturating_sub(DAY as i64), late.timestamp);
                change.map(i128::from).is_some_and(|change| {
                    let day_ends_in_gap = (change + 1..=change + shift).contains(&(start + DAY));
                    !day_ends_in_gap && on_the_clock % DAY > end - change
                })
            }
            _ => {
                if end - start >= DAY && is_about_to_repeat(early, late) {
                    self.amounts[DATE] -= 1;
                    self.amounts[HOUR] = 24;
                }
                false
            }
        };
        if is_elapsed {
            self.amounts[HOUR] -= shift / 3600;
            self.amounts[MINUTE] -= shift % 3600 / 60;
        }
    }
}

/// Whether the later moment is in the first of two hours with the same name, as PHP finds that west of Greenwich.
fn is_about_to_repeat(early: &Moment, late: &Moment) -> bool {
    let horizon = late.timestamp.saturating_sub(late.period().offset.into());
    late.zone.change_between(late.timestamp, horizon).is_some_and(|change| {
        let set_back = early.period().offset - late.zone.period_at(change).offset;
        change - late.timestamp <= set_back.into()
    })
}

/// By the calendar if both have the same zone, and otherwise by elapsed time.
fn whole_days(early: &Moment, late: &Moment) -> i128 {
    let shares_zone = match (early.zone, late.zone) {
        (Zone::Named(a, _), Zone::Named(b, _)) => a == b,
        (Zone::Named(..), _) | (_, Zone::Named(..)) => false,
        _ => early.period().offset == late.period().offset,
    };
    if shares_zone {
        (late.local() - early.local()).abs() / (DAY * MICROS)
    } else {
        (i128::from(late.timestamp) - i128::from(early.timestamp)).abs() / DAY
    }
}
