//! Looking through the time zone database.

use super::calendar::{DAY, MICROS};
use super::format::format;
use super::moment::Moment;
use super::zone::Zone;
use super::{state_of, tables};
use crate::common::*;
use crate::engine::constants::PHP_INT_MIN;

/// By the bit that stands for each in `DateTimeZone`'s constants.
const REGIONS: [&str; 11] = [
    "Africa/",
    "America/",
    "Antarctica/",
    "Arctic/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Europe/",
    "Indian/",
    "Pacific/",
    "UTC",
];
const ALL_WITH_BC: i64 = 4095;
const PER_COUNTRY: i64 = 4096;
const NO_COUNTRY: &str = "??";
/// How far a zone's standing rule is followed: to about the year 2500.
const HORIZON: i64 = 1 << 34;

#[builtin("DateTimeZone::listIdentifiers", "timezone_identifiers_list")]
fn list_identifiers(
    vm: &mut Vm,
    #[named("timezoneGroup")]
    #[optional("DateTimeZone::ALL")]
    group: Option<i64>,
    #[named("countryCode")] country: Option<&[u8]>,
) -> Result<Array> {
    const ALL: i64 = 2047;
    let group = group.unwrap_or(ALL);
    let country = country.unwrap_or_default();
    let problem = "must be a two-letter ISO 3166-1 compatible country code when argument #1 ($timezoneGroup) is \
                   DateTimeZone::PER_COUNTRY";
    vm.require(group != PER_COUNTRY || country.len() == 2, 2, problem)?;
    vm.require((1..=PER_COUNTRY).contains(&group), 1, "must be one of the DateTimeZone group constants")?;
    let in_regions =
        |name: &str| REGIONS.iter().zip(0..).any(|(it, bit)| group >> bit & 1 != 0 && name.starts_with(it));
    let mut names: Vec<&str> = match group {
        ALL_WITH_BC => tzdb_data::TZ_NAMES.to_vec(),
        PER_COUNTRY => {
            let is_there = |place: &tables::Location| place.country.as_bytes().eq_ignore_ascii_case(country);
            tables::locations().filter(is_there).map(|place| place.zone).collect()
        }
        _ => tables::locations().map(|place| place.zone).filter(|name| in_regions(name)).collect(),
    };
    names.sort_by_cached_key(|name| name.to_ascii_lowercase());
    Ok(names.into_iter().map(Value::from).collect())
}

#[builtin("DateTimeZone::listAbbreviations", "timezone_abbreviations_list")]
fn list_abbreviations() -> Array {
    let describe = |tables::Use { period, zone }| {
        let zone = zone.map_or(Value::NULL, Value::from);
        Value::from(record! { "dst" => period.is_dst, "offset" => period.offset, "timezone_id" => zone })
    };
    let mut all = Array::new();
    for abbreviation in tables::abbreviations() {
        let uses: Array = tables::uses_of(abbreviation.as_bytes()).map(describe).collect();
        all.insert_named(abbreviation.to_ascii_lowercase(), uses);
    }
    all
}

#[builtin]
fn timezone_name_from_abbr(
    abbr: &[u8],
    #[named("utcOffset")]
    #[default(-1)]
    offset: i64,
    #[named("isDST")]
    #[default(-1)]
    is_dst: i64,
) -> Option<&'static str> {
    if abbr.eq_ignore_ascii_case(b"utc") || abbr.eq_ignore_ascii_case(b"gmt") {
        return Some("UTC");
    }
    let exact = tables::uses_of(abbr).find(|it| i64::from(it.period.offset) == offset);
    match exact.or_else(|| tables::uses_of(abbr).next()) {
        Some(found) => found.zone,
        None if matches!(is_dst, 0 | 1) => tables::zone_with_offset(offset, is_dst == 1),
        None => None,
    }
}

/// As PHP numbers it, so that `2026b` is `2026.2`.
#[builtin]
fn timezone_version_get() -> String {
    let (year, letter) = tzdb_data::VERSION.split_at(4);
    format!("{year}.{}", letter.as_bytes()[0] - b'a' + 1)
}

#[builtin("DateTimeZone::getLocation")]
pub fn get_location(vm: &mut Vm, this: &Object) -> Result<Option<Array>> {
    let Zone::Named(zone, _) = state_of(vm, this)? else { return Ok(None) };
    let nowhere = tables::Location { zone, country: NO_COUNTRY, latitude: -90.0, longitude: -180.0, comments: "" };
    let place = tables::locations().find(|place| place.zone == zone).unwrap_or(nowhere);
    Ok(Some(record! {
        "country_code" => place.country, "latitude" => place.latitude, "longitude" => place.longitude,
        "comments" => place.comments,
    }))
}

#[builtin("DateTimeZone::getTransitions")]
pub fn get_transitions(
    vm: &mut Vm,
    this: &Object,
    #[named("timestampBegin")]
    #[default(PHP_INT_MIN)]
    begin: i64,
    #[named("timestampEnd")]
    #[default(2147483647)]
    end: i64,
) -> Result<Option<Array>> {
    /// No standing rule changes the clocks twice in so many seconds.
    const STRIDE: i64 = 60 * DAY as i64;
    let zone: Zone = state_of(vm, this)?;
    let Zone::Named(_, rules) = zone else { return Ok(None) };
    let mut times: Vec<i64> = rules.transitions().iter().map(|transition| transition.unix_leap_time()).collect();
    let ruled = (times.last().copied().unwrap_or(HORIZON).max(begin)..end.min(HORIZON)).step_by(STRIDE as usize);
    times.extend(ruled.filter_map(|from| zone.change_between(from, from + STRIDE)));
    times.retain(|&time| begin < time && time < end && zone.period_at(time) != zone.period_at(time - 1));
    let describe = |time: i64| {
        let period = zone.period_at(time);
        let text = format(&Moment::at(i128::from(time) * MICROS, Zone::Offset(0)), b"x-m-d\\TH:i:sP");
        Value::from(record! {
            "ts" => time, "time" => text, "offset" => period.offset, "isdst" => period.is_dst,
            "abbr" => period.abbreviation,
        })
    };
    Ok(Some(std::iter::once(begin).chain(times).map(describe).collect()))
}
