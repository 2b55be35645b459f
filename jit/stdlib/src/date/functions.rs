//! The functions that work on timestamps.

use super::calendar::*;
use super::format::{format, format_given, format_like_c};
use super::moment::{Moment, complaints};
use super::parse::Parsed;
use super::zone::{Period, Zone};
use crate::common::*;

fn moment(vm: &mut Vm, timestamp: Option<i64>, is_local: bool) -> Moment {
    let zone = if is_local {
        Zone::default_of(vm)
    } else {
        Zone::Abbreviation(Period { offset: 0, is_dst: false, abbreviation: "GMT".into() })
    };
    Moment { timestamp: timestamp.unwrap_or(vm.host.now().as_secs() as i64), micro: 0, zone }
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

#[builtin]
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

#[builtin("mktime", "gmmktime")]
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
    (1..=32767).contains(&year)
        && (1..=12).contains(&month)
        && (1..=days_in_month(year.into(), month.into())).contains(&day.into())
}

#[builtin]
fn strtotime(vm: &mut Vm, datetime: &[u8], #[named("baseTimestamp")] base: Option<i64>) -> Option<i64> {
    let parsed = Some(Parsed::of(datetime)).filter(|parsed| parsed.errors.is_empty() && !datetime.is_empty())?;
    Some(parsed.resolve_anew(moment(vm, base, true)).timestamp)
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

fn describe(parsed: &Parsed) -> Array {
    const NAMES: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];
    let mut parts = Array::new();
    NAMES
        .iter()
        .zip(parsed.fields)
        .for_each(|(name, field)| parts.insert_named(name, field.map_or(Value::FALSE, |field| (field as i64).into())));
    parts.insert_named("fraction", parsed.fields[MICRO].map_or(Value::FALSE, |micro| (micro as f64 / 1e6).into()));
    complaints(parsed).iter().for_each(|(key, value)| parts.insert(key, value.clone()));
    parts.insert_named("is_localtime", parsed.zone.is_some());
    if let Some(zone) = &parsed.zone {
        let Period { offset, is_dst, abbreviation } = zone.period_at(0);
        let details = match zone {
            Zone::Offset(_) => record! { "zone" => offset, "is_dst" => false },
            Zone::Abbreviation(_) => {
                record! { "zone" => offset - 3600 * i32::from(is_dst), "is_dst" => is_dst, "tz_abbr" => abbreviation }
            }
            Zone::Named(name, _) => record! { "tz_id" => *name },
        };
        parts.insert_named("zone_type", zone.kind());
        details.iter().for_each(|(key, value)| parts.insert(key, value.clone()));
    }
    if parsed.relative.amounts != [0; 7] || parsed.relative.weekday.is_some() {
        let amounts = NAMES
            .into_iter()
            .zip(parsed.relative.amounts)
            .chain(parsed.relative.weekday.map(|(day, _)| ("weekday", day)));
        parts.insert_named(
            "relative",
            amounts.map(|(name, amount)| (KeyBuf::Str(name.into()), Value::from(amount as i64))).collect::<Array>(),
        );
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
