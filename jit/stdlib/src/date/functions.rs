//! The functions that work on timestamps.

use super::calendar::*;
use super::format::{format, format_given, format_like_c};
use super::moment::Moment;
use super::parse::Parsed;
use super::relative::{MonthEdge, Special};
use super::zone::{Period, Zone};
use crate::common::*;

fn moment(vm: &mut Vm, timestamp: Option<i64>, is_local: bool) -> Moment {
    const GMT: Zone = Zone::Named("UTC", &tzdb_data::time_zone::GMT);
    let zone = if is_local { Zone::default_of(vm) } else { GMT };
    Moment { timestamp: timestamp.unwrap_or_else(|| vm.host.now().as_secs() as i64), micro: 0, zone }
}

/// The present time in the default zone.
pub fn format_now(vm: &mut Vm, layout: &[u8]) -> Vec<u8> {
    format(&moment(vm, None, true), layout)
}

#[builtin]
fn date(vm: &mut Vm, #[named("format")] layout: &[u8], timestamp: Option<i64>) -> Result<Vec<u8>> {
    let moment = moment(vm, timestamp, true);
    format_given(vm, &moment, layout)
}

#[builtin]
fn gmdate(vm: &mut Vm, #[named("format")] layout: &[u8], timestamp: Option<i64>) -> Result<Vec<u8>> {
    let moment = moment(vm, timestamp, false);
    format_given(vm, &moment, layout)
}

#[builtin(returns = "int|false")]
fn idate(vm: &mut Vm, format: &[u8], timestamp: Option<i64>) -> Result<i64> {
    vm.require(format.len() == 1, 1, "must be one character")?;
    vm.require(b"BdhHiILmNostUwWyYzZjngG".contains(&format[0]), 1, "must be a valid date format token")?;
    Ok(ops::str_to_int(&date(vm, format, timestamp)?))
}

#[builtin("strftime", "gmstrftime", deprecated = "8.1, use IntlDateFormatter::format() instead")]
fn strftime(vm: &mut Vm, format: &[u8], timestamp: Option<i64>) -> Result<Option<Vec<u8>>> {
    let name = vm.builtin_name();
    let moment = moment(vm, timestamp, name == "strftime");
    Ok(Some(paced::convert(vm, format, Some(b'%'), |piece| format_like_c(&moment, piece))?)
        .filter(|text| !text.is_empty()))
}

#[builtin("mktime", "gmmktime", returns = "int|false")]
fn mktime(
    vm: &mut Vm,
    hour: i64,
    minute: Option<i64>,
    second: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    year: Option<i64>,
) -> i64 {
    let now = moment(vm, None, vm.builtin_name() == "mktime");
    let year = year.map(|year| if year == 100 { 2000 } else { full_year(year.into()) as i64 });
    let given = [year, month, day, Some(hour), minute, second].into_iter().zip(now.fields());
    now.with(YEAR, &given.map(|(given, current)| given.map_or(current, i128::from)).collect::<Vec<_>>()).timestamp
}

#[builtin]
fn checkdate(month: i64, day: i64, year: i64) -> bool {
    (1..=32767).contains(&year) && is_valid_date(year.into(), month.into(), day.into())
}

#[builtin]
fn strtotime(vm: &mut Vm, datetime: &[u8], #[named("baseTimestamp")] base: Option<i64>) -> Option<i64> {
    let parsed = Some(Parsed::of(datetime)).filter(|parsed| parsed.errors.is_empty())?;
    Some(parsed.resolve(&moment(vm, base, true)).timestamp)
}

#[builtin]
fn getdate(vm: &mut Vm, timestamp: Option<i64>) -> Array {
    let moment = moment(vm, timestamp, true);
    let int = |letter: &[u8]| ops::str_to_int(&format(&moment, letter));
    let mut parts = record! {
        "seconds" => int(b"s"), "minutes" => int(b"i"), "hours" => int(b"G"), "mday" => int(b"j"), "wday" => int(b"w"),
        "mon" => int(b"n"), "year" => int(b"Y"), "yday" => int(b"z"), "weekday" => format(&moment, b"l"),
        "month" => format(&moment, b"F"),
    };
    parts.push(moment.timestamp);
    parts
}

#[builtin]
fn localtime(vm: &mut Vm, timestamp: Option<i64>, #[default(false)] associative: bool) -> Array {
    let moment = moment(vm, timestamp, true);
    let int = |letter: &[u8]| ops::str_to_int(&format(&moment, letter));
    let parts = record! {
        "tm_sec" => int(b"s"), "tm_min" => int(b"i"), "tm_hour" => int(b"G"), "tm_mday" => int(b"j"),
        "tm_mon" => int(b"n") - 1, "tm_year" => int(b"Y") - 1900, "tm_wday" => int(b"w"), "tm_yday" => int(b"z"),
        "tm_isdst" => int(b"I"),
    };
    if associative { parts } else { parts.values().collect() }
}

const FIELD_NAMES: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];

fn describe(parsed: &Parsed) -> Array {
    let mut parts = Array::new();
    FIELD_NAMES
        .iter()
        .zip(parsed.fields)
        .for_each(|(name, field)| parts.insert_named(name, field.map_or(Value::FALSE, |field| (field as i64).into())));
    parts.insert_named("fraction", parsed.fields[MICRO].map_or(Value::FALSE, |micro| (micro as f64 / 1e6).into()));
    parsed.complaints().iter().for_each(|(key, value)| parts.insert(key, value.clone()));
    let is_local = parsed.zone.is_some() || parsed.zone_count > 0;
    parts.insert_named("is_localtime", is_local);
    if is_local {
        parts.insert_named("zone_type", parsed.zone.map_or(0, |zone| zone.kind()));
    }
    let zone = match parsed.zone {
        Some(Zone::Offset(offset)) => record! { "zone" => offset, "is_dst" => false },
        Some(Zone::Abbreviation(Period { offset, is_dst, abbreviation })) => {
            record! { "zone" => offset - 3600 * i32::from(is_dst), "is_dst" => is_dst, "tz_abbr" => abbreviation }
        }
        Some(Zone::Named("UTC", _)) => record! { "tz_abbr" => "UTC", "tz_id" => "UTC" },
        Some(Zone::Named(name, _)) => record! { "tz_id" => name },
        None => Array::new(),
    };
    zone.iter().for_each(|(key, value)| parts.insert(key, value.clone()));
    if parsed.has_relative {
        parts.insert_named("relative", describe_relative(parsed));
    }
    parts
}

fn describe_relative(Parsed { relative, .. }: &Parsed) -> Array {
    let mut parts = Array::new();
    FIELD_NAMES.iter().zip(relative.amounts).for_each(|(name, amount)| parts.insert_named(name, amount as i64));
    if let Some(day) = relative.weekday {
        parts.insert_named("weekday", day as i64);
    }
    if let Some(Special::Workdays(count)) = relative.special {
        parts.insert_named("weekdays", count as i64);
    }
    match relative.month_edge {
        Some(MonthEdge::First) => parts.insert_named("first_day_of_month", true),
        Some(MonthEdge::Last) => parts.insert_named("last_day_of_month", true),
        None => {}
    }
    parts
}

#[builtin]
fn date_parse(datetime: &[u8]) -> Array {
    describe(&Parsed::of(datetime))
}

#[builtin]
fn date_parse_from_format(format: &[u8], datetime: Path) -> Array {
    describe(&Parsed::with_format(format, &datetime))
}
