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

/// Days since 1970.
pub fn day_number(year: i128, month: i128, day: i128) -> i128 {
    let (year, month) = (year + (month - 3).div_euclid(12), (month - 3).rem_euclid(12));
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5 + day
        - 1
        - EPOCH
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
    let year = from_micros(thursday * DAY * MICROS)[YEAR];
    (year, (thursday - day_number(year, 1, 1)) / 7 + 1)
}

pub fn clock_micros([.., hour, minute, second, micro]: Fields) -> i128 {
    (hour * 3600 + minute * 60 + second) * MICROS + micro
}

/// Microseconds since 1970 began, on the same clock.
pub fn to_micros(fields: Fields) -> i128 {
    day_number(fields[YEAR], fields[MONTH], fields[DATE]) * DAY * MICROS + clock_micros(fields)
}

pub fn from_micros(micros: i128) -> Fields {
    let (day, clock) = (micros.div_euclid(DAY * MICROS), micros.rem_euclid(DAY * MICROS));
    let estimate = ((day + EPOCH) * 400).div_euclid(DAYS_IN_400_YEARS);
    let year = (estimate - 1..=estimate + 1).rfind(|&year| day_number(year, 1, 1) <= day).unwrap_or(estimate);
    let month = (1..=12).rfind(|&month| day_number(year, month, 1) <= day).unwrap_or(1);
    let seconds = clock / MICROS;
    [year, month, day - day_number(year, month, 1) + 1, seconds / 3600, seconds / 60 % 60, seconds % 60, clock % MICROS]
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
