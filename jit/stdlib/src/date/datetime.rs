//! `DateTime` and `DateTimeImmutable`.

use howdah_runtime::class::Behavior;

use super::calendar::*;
use super::interval::Interval;
use super::moment::Moment;
use super::parse::{self, Parsed};
use super::state::{self, State};
use super::timezone::given_zone;
use super::zone::Zone;
use super::{format, holding, new_called, state_of};
use crate::common::*;

pub const CANNOT_SUBTRACT: &str = "Only non-special relative time specifications are supported for subtraction";

impl Native for Moment {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(*self))
    }
}

impl State for Moment {
    const KEYS: &[&str] = &["date", "timezone_type", "timezone"];

    fn describe(&self, _: &mut Vm) -> Result<Array> {
        let date = format::format(self, b"x-m-d H:i:s.u");
        Ok(record! { "date" => date, "timezone_type" => self.zone.kind(), "timezone" => self.zone.name() })
    }

    fn restore(vm: &mut Vm, data: &Array) -> Result<Option<Self>> {
        let text = |name: &str| data.get_named(name).and_then(Value::as_str);
        let zone = match data.get_named("timezone_type").and_then(Value::as_int) {
            Some(1 | 2) => text("timezone").and_then(|name| parse::zone(name)),
            Some(3) => text("timezone").and_then(|name| Zone::named(name)),
            _ => None,
        };
        let parsed = text("date").map(|date| parse_new(date)).filter(|parsed| parsed.errors.is_empty());
        Ok(parsed.zip(zone).map(|(parsed, zone)| parsed.resolve(&Moment::now(vm, zone))))
    }
}

/// The warnings and errors of the last text that was read, if it had any.
#[derive(Default)]
struct LastErrors(Option<Array>);

fn remember_errors(vm: &mut Vm, parsed: &Parsed) {
    vm.extension::<LastErrors>().0 = (parsed.errors.len() + parsed.warnings.len() > 0).then(|| parsed.complaints());
}

fn failure_message(parsed: &Parsed, text: &[u8]) -> Vec<u8> {
    let (place, problem) = parsed.first_error(text).unwrap_or_default();
    [b"Failed to parse time string ", &*place, b": ", problem.as_bytes()].concat()
}

/// Reads the text for a new date, which may be empty.
pub fn parse_new(text: &[u8]) -> Parsed {
    if text.is_empty() { Parsed::default() } else { Parsed::of(text) }
}

/// The moment for a new date, unless its text had errors.
pub fn resolve(vm: &mut Vm, parsed: &Parsed, timezone: Option<&Object>) -> Result<Option<Moment>> {
    remember_errors(vm, parsed);
    if !parsed.errors.is_empty() {
        return Ok(None);
    }
    let named = parsed.zone.filter(|zone| matches!(zone, Zone::Named(..)));
    let zone = given_zone(vm, timezone)?.or(named).unwrap_or_else(|| Zone::default_of(vm));
    Ok(Some(parsed.resolve(&Moment::now(vm, zone))))
}

/// Changes a `DateTime`, or a copy of a `DateTimeImmutable`.
fn change(vm: &mut Vm, this: &Object, change: impl FnOnce(&Moment) -> Moment) -> Result<Object> {
    let moment = change(&state_of(vm, this)?);
    Ok(holding(if vm.is_instance(this, "DateTimeImmutable") { vm.copy_object(this) } else { this.clone() }, moment))
}

#[behavior("DateTime", "DateTimeImmutable")]
pub const DATE_TIME: Behavior =
    Behavior { properties: Some(state::shown::<Moment>), compare: Some(compare), ..Behavior::PLAIN };

fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<i32> {
    match left.peek_native(Moment::instant).zip(right.peek_native(Moment::instant)) {
        Some((a, b)) => Ok(a.cmp(&b) as i32),
        None if !vm.is_instance(right, "DateTimeInterface") => Ok(1),
        None => {
            Err(vm.throw("DateObjectError", "Trying to compare an incomplete DateTime or DateTimeImmutable object"))
        }
    }
}

#[builtin("DateTime::__construct", "DateTimeImmutable::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[default("now")] datetime: &[u8],
    #[typed("?DateTimeZone")] timezone: Option<&Object>,
) -> Result<Value> {
    let parsed = parse_new(datetime);
    let Some(moment) = resolve(vm, &parsed, timezone)? else {
        return Err(vm.throw("DateMalformedStringException", failure_message(&parsed, datetime)));
    };
    this.set_native(Rc::new(moment));
    Ok(Value::NULL)
}

#[builtin("DateTime::createFromFormat", "DateTimeImmutable::createFromFormat", returns = "self|false")]
fn create_from_format(
    vm: &mut Vm,
    called: &Value,
    format: &[u8],
    datetime: Path,
    #[typed("?DateTimeZone")] timezone: Option<&Object>,
) -> Result<Option<Object>> {
    let object = new_called(vm, called)?;
    Ok(resolve(vm, &Parsed::with_format(format, &datetime), timezone)?.map(|moment| holding(object, moment)))
}

#[builtin("DateTime::createFromInterface", "DateTimeImmutable::createFromInterface", returns = "self")]
fn create_from_interface(vm: &mut Vm, called: &Value, #[typed("DateTimeInterface")] object: &Object) -> Result<Object> {
    let moment = state_of::<Moment>(vm, object)?;
    Ok(holding(new_called(vm, called)?, moment))
}

#[builtin("DateTime::createFromImmutable", returns = "static")]
fn create_from_immutable(vm: &mut Vm, called: &Value, #[typed("DateTimeImmutable")] object: &Object) -> Result<Object> {
    create_from_interface(vm, called, object)
}

#[builtin("DateTimeImmutable::createFromMutable", returns = "static")]
fn create_from_mutable(vm: &mut Vm, called: &Value, #[typed("DateTime")] object: &Object) -> Result<Object> {
    create_from_interface(vm, called, object)
}

#[builtin("DateTime::createFromTimestamp", "DateTimeImmutable::createFromTimestamp", returns = "static")]
fn create_from_timestamp(vm: &mut Vm, called: &Value, timestamp: Number) -> Result<Object> {
    let instant = match timestamp {
        Number::Int(seconds) => i128::from(seconds) * MICROS,
        Number::Float(float) if let Some(seconds) = ops::exact_int(float.trunc()) => {
            i128::from(seconds) * MICROS + (float.fract() * 1e6).round() as i128
        }
        Number::Float(float) => {
            let problem = format!(
                "must be a finite number between {} and {}.999999, {} given",
                i64::MIN,
                i64::MAX,
                ops::float_to_str(float, 6)
            );
            return Err(vm.argument_error("DateRangeError", 1, &problem));
        }
    };
    Ok(holding(new_called(vm, called)?, Moment::at(instant, Zone::Offset(0))))
}

#[builtin("DateTime::getLastErrors", "DateTimeImmutable::getLastErrors", "date_get_last_errors")]
fn get_last_errors(vm: &mut Vm) -> Option<Array> {
    vm.extension::<LastErrors>().0.clone()
}

#[builtin("DateTime::format", "DateTimeImmutable::format")]
pub fn format_moment(vm: &mut Vm, this: &Object, format: &[u8]) -> Result<Vec<u8>> {
    state_of::<Moment>(vm, this).and_then(|moment| format::format_given(vm, &moment, format))
}

#[builtin(
    "DateTimeImmutable::modify",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::modify",
    returns = "self"
)]
fn modify(vm: &mut Vm, this: &Object, modifier: &[u8]) -> Result<Object> {
    try_modify(vm, this, modifier)?.map_err(|problem| {
        vm.throw("DateMalformedStringException", [vm.builtin_name().as_bytes(), b"(): ", &problem].concat())
    })
}

/// The inner error is the message about a text that can't be read.
pub fn try_modify(vm: &mut Vm, this: &Object, modifier: &[u8]) -> Result<std::result::Result<Object, Vec<u8>>> {
    state_of::<Moment>(vm, this)?;
    let parsed = Parsed::of(modifier);
    remember_errors(vm, &parsed);
    if !parsed.errors.is_empty() {
        return Ok(Err(failure_message(&parsed, modifier)));
    }
    change(vm, this, |moment| parsed.modify(moment)).map(Ok)
}

#[builtin(
    "DateTimeImmutable::add",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::add",
    returns = "self"
)]
pub fn add(vm: &mut Vm, this: &Object, #[typed("DateInterval")] interval: &Object) -> Result<Object> {
    state_of::<Moment>(vm, this)?;
    let interval: Interval = state_of(vm, interval)?;
    change(vm, this, |moment| interval.add_to(moment))
}

#[builtin(
    "DateTimeImmutable::sub",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::sub",
    returns = "self"
)]
pub fn sub(vm: &mut Vm, this: &Object, #[typed("DateInterval")] interval: &Object) -> Result<Object> {
    state_of::<Moment>(vm, this)?;
    let interval: Interval = state_of(vm, interval)?;
    if !interval.relative.is_plain() {
        return Err(vm.throw_here("DateInvalidOperationException", CANNOT_SUBTRACT));
    }
    change(vm, this, |moment| interval.subtract_from(moment))
}

#[builtin("DateTime::diff", "DateTimeImmutable::diff", returns = "DateInterval")]
pub fn diff(
    vm: &mut Vm,
    this: &Object,
    #[named("targetObject")]
    #[typed("DateTimeInterface")]
    target: &Object,
    #[default(false)] absolute: bool,
) -> Result<Object> {
    let mut interval = Interval::between(&state_of(vm, this)?, &state_of(vm, target)?);
    interval.is_inverted &= !absolute;
    interval.into_object(vm)
}

#[builtin("DateTime::getTimezone", "DateTimeImmutable::getTimezone", returns = "DateTimeZone|false")]
pub fn get_timezone(vm: &mut Vm, this: &Object) -> Result<Object> {
    let zone = state_of::<Moment>(vm, this)?.zone;
    crate::engine::new_native_object(vm, "DateTimeZone", zone)
}

#[builtin(
    "DateTimeImmutable::setTimezone",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setTimezone",
    returns = "self"
)]
pub fn set_timezone(vm: &mut Vm, this: &Object, #[typed("DateTimeZone")] timezone: &Object) -> Result<Object> {
    let zone = state_of(vm, timezone)?;
    change(vm, this, |moment| Moment { zone, ..*moment })
}

#[builtin("DateTime::getOffset", "DateTimeImmutable::getOffset")]
pub fn get_offset(vm: &mut Vm, this: &Object) -> Result<i32> {
    Ok(state_of::<Moment>(vm, this)?.period().offset)
}

#[builtin("DateTime::getTimestamp", "DateTimeImmutable::getTimestamp")]
pub fn get_timestamp(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(state_of::<Moment>(vm, this)?.timestamp)
}

#[builtin(
    "DateTimeImmutable::setTimestamp",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setTimestamp",
    returns = "self"
)]
pub fn set_timestamp(vm: &mut Vm, this: &Object, timestamp: i64) -> Result<Object> {
    change(vm, this, |moment| Moment { timestamp, micro: 0, zone: moment.zone })
}

#[builtin("DateTime::getMicrosecond", "DateTimeImmutable::getMicrosecond")]
fn get_microsecond(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(state_of::<Moment>(vm, this)?.micro)
}

#[builtin(
    "DateTimeImmutable::setMicrosecond",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setMicrosecond",
    returns = "static"
)]
fn set_microsecond(vm: &mut Vm, this: &Object, microsecond: i64) -> Result<Object> {
    if !(0..1_000_000).contains(&microsecond) {
        return Err(vm.argument_error(
            "DateRangeError",
            1,
            &format!("must be between 0 and 999999, {microsecond} given"),
        ));
    }
    change(vm, this, |moment| Moment { micro: microsecond, ..*moment })
}

#[builtin(
    "DateTimeImmutable::setTime",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setTime",
    returns = "self"
)]
pub fn set_time(
    vm: &mut Vm,
    this: &Object,
    hour: i64,
    minute: i64,
    #[default(0)] second: i64,
    #[default(0)] microsecond: i64,
) -> Result<Object> {
    change(vm, this, |moment| moment.with(HOUR, &[hour, minute, second, microsecond].map(i128::from)))
}

#[builtin(
    "DateTimeImmutable::setDate",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setDate",
    returns = "self"
)]
pub fn set_date(vm: &mut Vm, this: &Object, year: i64, month: i64, day: i64) -> Result<Object> {
    change(vm, this, |moment| moment.with(YEAR, &[year, month, day].map(i128::from)))
}

#[builtin(
    "DateTimeImmutable::setISODate",
    no_discard = "as {}() does not modify the object itself",
    "DateTime::setISODate",
    returns = "self"
)]
pub fn set_iso_date(
    vm: &mut Vm,
    this: &Object,
    year: i64,
    week: i64,
    #[named("dayOfWeek")]
    #[default(1)]
    day: i64,
) -> Result<Object> {
    change(vm, this, |moment| moment.with(YEAR, &date_of(iso_day_number(year.into(), week.into(), day.into()))))
}
