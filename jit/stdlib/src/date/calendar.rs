//! The proleptic Gregorian calendar. Its integers are wide enough that no PHP integer overflows them.

pub const DAY: i128 = 86400;
pub const MICROS: i128 = 1_000_000;
pub const DAYS_IN_400_YEARS: i128 = 146_097;
/// From 1 March of year 0 to 1970. Counting from March puts the leap day last.
const EPOCH: i128 = 719_468;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// The indexes of [`Fields`].
pub const YEAR: usize = 0;
pub const MONTH: usize = 1;
pub const DATE: usize = 2;
pub const HOUR: usize = 3;
pub const MINUTE: usize = 4;
pub const SECOND: usize = 5;
pub const MICRO: usize = 6;

/// A date and time, or an amount of each unit. Any may be out of its range.
pub type Fields = [i128; 7];

pub const EPOCH_FIELDS: Fields = [1970, 1, 1, 0, 0, 0, 0];

/// Days since 1970.
pub fn day_number(year: i128, month: i128, day: i128) -> i128 {
    // Division is much quicker in 64 bits, and PHP's years wrap around there too.
    let from_march = (month - 3) as i64;
    let year = (year as i64).wrapping_add(from_march.div_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let day_of_year = (153 * from_march.rem_euclid(12) + 2) / 5;
    i128::from(year) * 365 + i128::from(leap_days + day_of_year) + day - 1 - EPOCH
}

/// The year, month and day of a [`day_number`].
pub fn date_of(day_number: i128) -> [i128; 3] {
    let days = (day_number + EPOCH) as i64;
    let cycle = days.div_euclid(DAYS_IN_400_YEARS as i64);
    let day_of_cycle = days.rem_euclid(DAYS_IN_400_YEARS as i64);
    let year = (day_of_cycle - day_of_cycle / 1460 + day_of_cycle / 36524 - day_of_cycle / 146_096) / 365;
    let day_of_year = day_of_cycle - (365 * year + year / 4 - year / 100);
    let from_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * from_march + 2) / 5 + 1;
    [cycle * 400 + year + i64::from(from_march >= 10), (from_march + 2) % 12 + 1, day].map(i128::from)
}

pub fn is_valid_date(year: i128, month: i128, day: i128) -> bool {
    (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day)
}

/// An hour of a twelve-hour clock, on a clock of twenty-four.
pub fn hour_of_day(hour: i128, is_pm: bool) -> i128 {
    (if hour == 12 { 0 } else { hour }) + if is_pm { 12 } else { 0 }
}

pub fn days_in_month(year: i128, month: i128) -> i128 {
    day_number(year, month + 1, 1) - day_number(year, month, 1)
}

/// 0 is Sunday.
pub fn weekday(day_number: i128) -> i128 {
    (day_number + 4).rem_euclid(7)
}

/// The day number of a day, from 1 for Monday, in an ISO week.
pub fn iso_day_number(year: i128, week: i128, day: i128) -> i128 {
    let fourth = day_number(year, 1, 4);
    fourth - weekday(fourth - 1) + (week - 1) * 7 + day - 1
}

/// The ISO year and week.
pub fn iso_week(day: i128) -> (i128, i128) {
    let thursday = day - weekday(day - 1) + 3;
    let year = date_of(thursday)[YEAR];
    (year, (thursday - day_number(year, 1, 1)) / 7 + 1)
}

pub fn clock_micros([.., hour, minute, second, micro]: Fields) -> i128 {
    (hour * 3600 + minute * 60 + second) * MICROS + micro
}

/// Microseconds since 1970 began, on the same clock.
pub fn to_micros(fields: Fields) -> i128 {
    day_number(fields[YEAR], fields[MONTH], fields[DATE]) * DAY * MICROS + clock_micros(fields)
}

/// Divides by a positive number, rounding down. That is much quicker in 64 bits, which hold any date that is likely.
#[inline]
pub fn floor_div(micros: i128, divisor: i128) -> i128 {
    match (i64::try_from(micros), i64::try_from(divisor)) {
        (Ok(micros), Ok(divisor)) => micros.div_euclid(divisor).into(),
        _ => micros.div_euclid(divisor),
    }
}

pub fn from_micros(micros: i128) -> Fields {
    let day = floor_div(micros, DAY * MICROS);
    let [year, month, date] = date_of(day);
    let clock = (micros - day * DAY * MICROS) as u64;
    let seconds = clock / 1_000_000;
    let [hour, minute, second, micro] =
        [seconds / 3600, seconds / 60 % 60, seconds % 60, clock % 1_000_000].map(i128::from);
    [year, month, date, hour, minute, second, micro]
}

/// What a year of two digits means.
pub fn full_year(year: i128) -> i128 {
    year + if (0..70).contains(&year) {
        2000
    } else if (70..100).contains(&year) {
        1900
    } else {
        0
    }
}
