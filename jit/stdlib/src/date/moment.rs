//! `DateTime` and `DateTimeImmutable`.

use howdah_runtime::class::Behavior;

use super::calendar::*;
use super::interval::Interval;
use super::parse::Parsed;
use super::zone::Zone;
use super::{format, new_called, state_of, with_props};
use crate::common::*;
use crate::var::unserialize::restore_properties;

/// An instant, and the zone that it is seen from.
#[derive(Clone)]
pub struct Moment {
    pub timestamp: i64,
    pub micro: i64,
    pub zone: Zone,
}

impl Native for Moment {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(self.clone()))
    }
}

impl Moment {
    pub fn at(instant: i128, zone: Zone) -> Self {
        Self { timestamp: instant.div_euclid(MICROS) as i64, micro: instant.rem_euclid(MICROS) as i64, zone }
    }

    pub fn now(vm: &Vm, zone: Zone) -> Self {
        Self::at(vm.host.now().as_micros() as i128, zone)
    }

    /// Microseconds since 1970.
    pub fn instant(&self) -> i128 {
        i128::from(self.timestamp) * MICROS + i128::from(self.micro)
    }

    pub fn offset(&self) -> i128 {
        self.zone.period_at(self.timestamp).offset.into()
    }

    pub fn fields(&self) -> Fields {
        from_micros(self.instant() + self.offset() * MICROS)
    }

    /// The same but for some fields, from `first` on.
    pub fn with(&self, first: usize, values: &[i128]) -> Self {
        let mut fields = self.fields();
        fields[first..first + values.len()].copy_from_slice(values);
        Self::at(self.zone.instant_of(to_micros(fields)), self.zone.clone())
    }

    fn state(&self) -> Array {
        let date = format::format(self, b"x-m-d H:i:s.u");
        record! { "date" => date, "timezone_type" => self.zone.kind(), "timezone" => self.zone.name() }
    }
}

/// The warnings and errors of the last parse that had any.
#[derive(Default)]
struct LastErrors(Option<Array>);

pub fn complaints(parsed: &Parsed) -> Array {
    let by_offset = |list: &[(usize, &str)]| {
        list.iter().map(|&(at, text)| (Key::Int(at as i64), Value::from(text))).collect::<Array>()
    };
    record! {
        "warning_count" => parsed.warnings.len(), "warnings" => by_offset(&parsed.warnings),
        "error_count" => parsed.errors.len(), "errors" => by_offset(&parsed.errors),
    }
}

fn remember(vm: &mut Vm, parsed: Parsed) -> Parsed {
    vm.extension::<LastErrors>().0 = (parsed.errors.len() + parsed.warnings.len() > 0).then(|| complaints(&parsed));
    parsed
}

fn parse_or_throw(vm: &mut Vm, text: &[u8], names_method: bool) -> Result<Parsed> {
    let parsed = remember(vm, Parsed::of(text));
    let Some(&(at, problem)) = parsed.errors.first() else { return Ok(parsed) };
    let method = if names_method { vm.builtin_name() + "(): " } else { String::new() };
    let (shown, byte) = (lossy(text), lossy(text.trim_ascii().get(at..=at).unwrap_or(b" ")));
    Err(vm.throw(
        "DateMalformedStringException",
        format!("{method}Failed to parse time string ({shown}) at position {at} ({byte}): {problem}"),
    ))
}

fn holding(object: Object, moment: Moment) -> Value {
    object.set_native(Rc::new(moment));
    object.into()
}

/// Changes a `DateTime`, or a copy of a `DateTimeImmutable`.
fn change(vm: &mut Vm, this: &Object, change: impl FnOnce(&Moment) -> Moment) -> Result<Value> {
    let moment = change(&*state_of(vm, this)?);
    Ok(holding(if vm.is_instance(this, "DateTimeImmutable") { vm.copy_object(this) } else { this.clone() }, moment))
}

#[behavior("DateTime", "DateTimeImmutable")]
pub const DATE_TIME: Behavior = Behavior { properties: Some(properties), compare: Some(compare), ..Behavior::PLAIN };

fn properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    Ok(with_props(vm, object, object.native::<Moment>().map(|moment| moment.state()).unwrap_or_default()))
}

fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<i32> {
    match left.native::<Moment>().zip(right.native::<Moment>()) {
        Some((a, b)) => Ok(a.instant().cmp(&b.instant()) as i32),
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
    let (zone, parsed) = (Zone::given(vm, timezone)?, parse_or_throw(vm, datetime, false)?);
    this.set_native(Rc::new(parsed.resolve_anew(Moment::now(vm, zone))));
    Ok(Value::NULL)
}

#[builtin("DateTime::createFromFormat", "DateTimeImmutable::createFromFormat")]
fn create_from_format(
    vm: &mut Vm,
    called: &Value,
    format: &[u8],
    datetime: Path,
    #[typed("?DateTimeZone")] timezone: Option<&Object>,
) -> Result<Value> {
    let (zone, parsed) = (Zone::given(vm, timezone)?, remember(vm, Parsed::with_format(format, &datetime)));
    if !parsed.errors.is_empty() {
        return Ok(Value::FALSE);
    }
    Ok(holding(new_called(vm, called)?, parsed.resolve_anew(Moment::now(vm, zone))))
}

#[builtin("DateTime::createFromInterface", "DateTimeImmutable::createFromInterface")]
fn create_from_interface(vm: &mut Vm, called: &Value, #[typed("DateTimeInterface")] object: &Object) -> Result<Value> {
    let moment = state_of::<Moment>(vm, object)?;
    Ok(holding(new_called(vm, called)?, (*moment).clone()))
}

#[builtin("DateTime::createFromImmutable")]
fn create_from_immutable(vm: &mut Vm, called: &Value, #[typed("DateTimeImmutable")] object: &Object) -> Result<Value> {
    create_from_interface(vm, called, object)
}

#[builtin("DateTimeImmutable::createFromMutable")]
fn create_from_mutable(vm: &mut Vm, called: &Value, #[typed("DateTime")] object: &Object) -> Result<Value> {
    create_from_interface(vm, called, object)
}

#[builtin("DateTime::createFromTimestamp", "DateTimeImmutable::createFromTimestamp")]
fn create_from_timestamp(vm: &mut Vm, called: &Value, timestamp: Number) -> Result<Value> {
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
fn format_moment(vm: &mut Vm, this: &Object, format: &[u8]) -> Result<Vec<u8>> {
    state_of::<Moment>(vm, this).and_then(|moment| format::format_given(vm, &moment, format))
}

#[builtin("DateTime::modify", "DateTimeImmutable::modify")]
fn modify(vm: &mut Vm, this: &Object, modifier: &[u8]) -> Result<Value> {
    state_of::<Moment>(vm, this)?;
    let parsed = parse_or_throw(vm, modifier, true)?;
    change(vm, this, |moment| {
        parsed.resolve(
            moment,
            parsed.zone.clone().filter(|_| modifier.starts_with(b"@")).unwrap_or_else(|| moment.zone.clone()),
        )
    })
}

#[builtin("DateTime::add", "DateTimeImmutable::add")]
fn add(vm: &mut Vm, this: &Object, #[typed("DateInterval")] interval: &Object) -> Result<Value> {
    let interval = Interval::of(vm, interval)?;
    change(vm, this, |moment| interval.shift(moment, 1))
}

#[builtin("DateTime::sub", "DateTimeImmutable::sub")]
fn sub(vm: &mut Vm, this: &Object, #[typed("DateInterval")] interval: &Object) -> Result<Value> {
    let interval = Interval::of(vm, interval)?;
    if interval.relative.weekday.is_some() || interval.relative.workdays.is_some() {
        return Err(vm.throw_here(
            "DateInvalidOperationException",
            "Only non-special relative time specifications are supported for subtraction",
        ));
    }
    change(vm, this, |moment| interval.shift(moment, -1))
}

#[builtin("DateTime::diff", "DateTimeImmutable::diff")]
fn diff(
    vm: &mut Vm,
    this: &Object,
    #[named("targetObject")]
    #[typed("DateTimeInterface")]
    target: &Object,
    #[default(false)] absolute: bool,
) -> Result<Value> {
    let mut interval = Interval::between(&*state_of(vm, this)?, &*state_of(vm, target)?);
    interval.is_inverted &= !absolute;
    interval.into_object(vm).map(Value::from)
}

#[builtin("DateTime::getTimezone", "DateTimeImmutable::getTimezone")]
fn get_timezone(vm: &mut Vm, this: &Object) -> Result<Value> {
    let zone = state_of::<Moment>(vm, this)?.zone.clone();
    crate::engine::new_native_object(vm, "DateTimeZone", zone).map(Value::from)
}

#[builtin("DateTime::setTimezone", "DateTimeImmutable::setTimezone")]
fn set_timezone(vm: &mut Vm, this: &Object, #[typed("DateTimeZone")] timezone: &Object) -> Result<Value> {
    let zone = Zone::given(vm, Some(timezone))?;
    change(vm, this, |moment| Moment { zone, ..*moment })
}

#[builtin("DateTime::getOffset", "DateTimeImmutable::getOffset")]
fn get_offset(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(state_of::<Moment>(vm, this)?.offset() as i64)
}

#[builtin("DateTime::getTimestamp", "DateTimeImmutable::getTimestamp")]
fn get_timestamp(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(state_of::<Moment>(vm, this)?.timestamp)
}

#[builtin("DateTime::setTimestamp", "DateTimeImmutable::setTimestamp")]
fn set_timestamp(vm: &mut Vm, this: &Object, timestamp: i64) -> Result<Value> {
    change(vm, this, |moment| Moment { timestamp, micro: 0, zone: moment.zone.clone() })
}

#[builtin("DateTime::getMicrosecond", "DateTimeImmutable::getMicrosecond")]
fn get_microsecond(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(state_of::<Moment>(vm, this)?.micro)
}

#[builtin("DateTime::setMicrosecond", "DateTimeImmutable::setMicrosecond")]
fn set_microsecond(vm: &mut Vm, this: &Object, microsecond: i64) -> Result<Value> {
    if !(0..1_000_000).contains(&microsecond) {
        return Err(vm.argument_error(
            "DateRangeError",
            1,
            &format!("must be between 0 and 999999, {microsecond} given"),
        ));
    }
    change(vm, this, |moment| Moment { micro: microsecond, ..moment.clone() })
}

#[builtin("DateTime::setTime", "DateTimeImmutable::setTime")]
fn set_time(
    vm: &mut Vm,
    this: &Object,
    hour: i64,
    minute: i64,
    #[default(0)] second: i64,
    #[default(0)] microsecond: i64,
) -> Result<Value> {
    change(vm, this, |moment| moment.with(HOUR, &[hour, minute, second, microsecond].map(i128::from)))
}

#[builtin("DateTime::setDate", "DateTimeImmutable::setDate")]
fn set_date(vm: &mut Vm, this: &Object, year: i64, month: i64, day: i64) -> Result<Value> {
    change(vm, this, |moment| moment.with(YEAR, &[year, month, day].map(i128::from)))
}

#[builtin("DateTime::setISODate", "DateTimeImmutable::setISODate")]
fn set_iso_date(
    vm: &mut Vm,
    this: &Object,
    year: i64,
    week: i64,
    #[named("dayOfWeek")]
    #[default(1)]
    day: i64,
) -> Result<Value> {
    change(vm, this, |moment| moment.with(YEAR, &[1970, 1, 1 + iso_day_number(year.into(), week.into(), day.into())]))
}

#[builtin("DateTime::__serialize", "DateTimeImmutable::__serialize")]
fn serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
    Ok(state_of::<Moment>(vm, this)?
        .state()
        .iter()
        .chain(&vm.mangled_props(this))
        .map(|(key, value)| (key, value.clone()))
        .collect())
}

#[builtin("DateTime::__unserialize", "DateTimeImmutable::__unserialize")]
fn unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
    let mut data = data.clone();
    let parsed = data
        .remove(&Str::from("date"))
        .and_then(|date| Some(Parsed::of(date.as_str()?)))
        .filter(|parsed| parsed.errors.is_empty());
    let Some((parsed, zone)) = parsed.zip(Zone::take_from(&mut data)) else {
        let class = if vm.is_instance(this, "DateTime") { "DateTime" } else { "DateTimeImmutable" };
        return Err(vm.error(format!("Invalid serialization data for {class} object")));
    };
    this.set_native(Rc::new(parsed.resolve_anew(Moment::now(vm, zone))));
    restore_properties(vm, this, &data)
}

#[builtin("DateTime::__set_state", "DateTimeImmutable::__set_state")]
fn set_state(vm: &mut Vm, called: &Value, array: &Array) -> Result<Value> {
    let object = new_called(vm, called)?;
    unserialize(vm, &object, array).map(|()| object.into())
}
