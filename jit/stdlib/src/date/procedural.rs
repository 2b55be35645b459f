//! The procedural spellings of the classes' methods.

use super::interval::{self, Interval};
use super::moment::Moment;
use super::parse::Parsed;
use super::{database, datetime, state_of, timezone};
use crate::common::*;
use crate::engine::constants::PHP_INT_MIN;
use crate::engine::new_native_object;

/// A new object of the class that the running function is named for, unless the text had errors.
fn create(vm: &mut Vm, parsed: Parsed, timezone: Option<&Object>) -> Result<Option<Object>> {
    let class = if vm.builtin_name().contains("immutable") { "DateTimeImmutable" } else { "DateTime" };
    datetime::resolve(vm, &parsed, timezone)?.map(|moment| new_native_object(vm, class, moment)).transpose()
}

#[builtin("date_create", returns = "DateTime|false", "date_create_immutable", returns = "DateTimeImmutable|false")]
fn date_create(
    vm: &mut Vm,
    #[default("now")] datetime: &[u8],
    #[typed("?DateTimeZone")] timezone: Option<&Object>,
) -> Result<Option<Object>> {
    create(vm, datetime::parse_new(datetime), timezone)
}

#[builtin(
    "date_create_from_format",
    returns = "DateTime|false",
    "date_create_immutable_from_format",
    returns = "DateTimeImmutable|false"
)]
fn date_create_from_format(
    vm: &mut Vm,
    format: &[u8],
    datetime: Path,
    #[typed("?DateTimeZone")] timezone: Option<&Object>,
) -> Result<Option<Object>> {
    create(vm, Parsed::with_format(format, &datetime), timezone)
}

#[builtin(returns = "DateTime|false")]
fn date_modify(vm: &mut Vm, #[typed("DateTime")] object: &Object, modifier: &[u8]) -> Result<Option<Object>> {
    match datetime::try_modify(vm, object, modifier)? {
        Ok(object) => Ok(Some(object)),
        Err(problem) => vm.fail_with(problem),
    }
}

#[builtin(returns = "DateTime")]
fn date_sub(
    vm: &mut Vm,
    #[typed("DateTime")] object: &Object,
    #[typed("DateInterval")] interval: &Object,
) -> Result<Object> {
    state_of::<Moment>(vm, object)?;
    if !state_of::<Interval>(vm, interval)?.relative.is_plain() {
        return vm.warn_here(datetime::CANNOT_SUBTRACT).map(|()| object.clone());
    }
    datetime::sub(vm, object, interval)
}

#[builtin(returns = "DateInterval|false")]
fn date_interval_create_from_date_string(vm: &mut Vm, datetime: &Str) -> Result<Option<Object>> {
    match Interval::from_text(datetime) {
        Ok(interval) => interval.into_object(vm).map(Some),
        Err(problem) => vm.fail_with(problem),
    }
}

#[builtin]
fn date_format(vm: &mut Vm, #[typed("DateTimeInterface")] object: &Object, format: &[u8]) -> Result<Vec<u8>> {
    datetime::format_moment(vm, object, format)
}

#[builtin(returns = "DateTime")]
fn date_add(
    vm: &mut Vm,
    #[typed("DateTime")] object: &Object,
    #[typed("DateInterval")] interval: &Object,
) -> Result<Object> {
    datetime::add(vm, object, interval)
}

#[builtin(returns = "DateTimeZone|false")]
fn date_timezone_get(vm: &mut Vm, #[typed("DateTimeInterface")] object: &Object) -> Result<Object> {
    datetime::get_timezone(vm, object)
}

#[builtin(returns = "DateTime")]
fn date_timezone_set(
    vm: &mut Vm,
    #[typed("DateTime")] object: &Object,
    #[typed("DateTimeZone")] timezone: &Object,
) -> Result<Object> {
    datetime::set_timezone(vm, object, timezone)
}

#[builtin]
fn date_offset_get(vm: &mut Vm, #[typed("DateTimeInterface")] object: &Object) -> Result<i32> {
    datetime::get_offset(vm, object)
}

#[builtin(returns = "DateInterval")]
fn date_diff(
    vm: &mut Vm,
    #[named("baseObject")]
    #[typed("DateTimeInterface")]
    base: &Object,
    #[named("targetObject")]
    #[typed("DateTimeInterface")]
    target: &Object,
    #[default(false)] absolute: bool,
) -> Result<Object> {
    datetime::diff(vm, base, target, absolute)
}

#[builtin(returns = "DateTime")]
fn date_time_set(
    vm: &mut Vm,
    #[typed("DateTime")] object: &Object,
    hour: i64,
    minute: i64,
    #[default(0)] second: i64,
    #[default(0)] microsecond: i64,
) -> Result<Object> {
    datetime::set_time(vm, object, hour, minute, second, microsecond)
}

#[builtin(returns = "DateTime")]
fn date_date_set(vm: &mut Vm, #[typed("DateTime")] object: &Object, year: i64, month: i64, day: i64) -> Result<Object> {
    datetime::set_date(vm, object, year, month, day)
}

#[builtin(returns = "DateTime")]
fn date_isodate_set(
    vm: &mut Vm,
    #[typed("DateTime")] object: &Object,
    year: i64,
    week: i64,
    #[named("dayOfWeek")]
    #[default(1)]
    day: i64,
) -> Result<Object> {
    datetime::set_iso_date(vm, object, year, week, day)
}

#[builtin(returns = "DateTime")]
fn date_timestamp_set(vm: &mut Vm, #[typed("DateTime")] object: &Object, timestamp: i64) -> Result<Object> {
    datetime::set_timestamp(vm, object, timestamp)
}

#[builtin]
fn date_timestamp_get(vm: &mut Vm, #[typed("DateTimeInterface")] object: &Object) -> Result<i64> {
    datetime::get_timestamp(vm, object)
}

#[builtin]
fn timezone_name_get(vm: &mut Vm, #[typed("DateTimeZone")] object: &Object) -> Result<String> {
    timezone::get_name(vm, object)
}

#[builtin]
fn timezone_offset_get(
    vm: &mut Vm,
    #[typed("DateTimeZone")] object: &Object,
    #[typed("DateTimeInterface")] datetime: &Object,
) -> Result<i32> {
    timezone::get_offset(vm, object, datetime)
}

#[builtin]
fn timezone_location_get(vm: &mut Vm, #[typed("DateTimeZone")] object: &Object) -> Result<Option<Array>> {
    database::get_location(vm, object)
}

#[builtin]
fn timezone_transitions_get(
    vm: &mut Vm,
    #[typed("DateTimeZone")] object: &Object,
    #[named("timestampBegin")]
    #[default(PHP_INT_MIN)]
    begin: i64,
    #[named("timestampEnd")]
    #[default(2147483647)]
    end: i64,
) -> Result<Option<Array>> {
    database::get_transitions(vm, object, begin, end)
}

#[builtin]
fn date_interval_format(vm: &mut Vm, #[typed("DateInterval")] object: &Object, format: &[u8]) -> Result<Vec<u8>> {
    interval::format(vm, object, format)
}
