//! `DateTimeZone`, and the default zone.

use howdah_runtime::class::Behavior;

use super::moment::Moment;
use super::state::{self, State};
use super::zone::{ChosenZone, Zone};
use super::{parse, state_of};
use crate::common::*;

const MAX_OFFSET: i32 = 100 * 3600;

impl Native for Zone {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(*self))
    }
}

impl State for Zone {
    const KEYS: &[&str] = &["timezone_type", "timezone"];

    fn describe(&self, _: &mut Vm) -> Result<Array> {
        Ok(record! { "timezone_type" => self.kind(), "timezone" => self.name() })
    }

    fn restore(_: &mut Vm, data: &Array) -> Result<Option<Self>> {
        let kind = data.get_named("timezone_type").and_then(Value::as_int).filter(|kind| (1..=3).contains(kind));
        let name = data.get_named("timezone").and_then(Value::as_str).filter(|name| !name.contains(&0));
        Ok(kind.and(name).and_then(|name| zone_for(name).ok()))
    }
}

/// The zone of an argument, if there is one.
pub fn given_zone(vm: &mut Vm, timezone: Option<&Object>) -> Result<Option<Zone>> {
    timezone.map(|timezone| state_of(vm, timezone)).transpose()
}

fn zone_for(name: &[u8]) -> std::result::Result<Zone, String> {
    match parse::zone(name) {
        Some(Zone::Offset(offset)) if offset.abs() >= MAX_OFFSET => {
            Err(format!("Timezone offset is out of range ({})", lossy(name)))
        }
        Some(zone) => Ok(zone),
        None => Err(format!("Unknown or bad timezone ({})", lossy(name))),
    }
}

#[behavior("DateTimeZone")]
pub const TIME_ZONE: Behavior =
    Behavior { properties: Some(state::shown::<Zone>), compare: Some(compare), ..Behavior::PLAIN };

fn compare(vm: &mut Vm, left: &Object, right: &Object) -> Result<i32> {
    match left.native::<Zone>().zip(right.native::<Zone>()) {
        Some((a, b)) if a.kind() != b.kind() => {
            Err(vm.throw("DateException", "Cannot compare two different kinds of DateTimeZone objects"))
        }
        Some((a, b)) => Ok((a.name() != b.name()).into()),
        None if !vm.is_instance(right, "DateTimeZone") => Ok(1),
        None => Err(vm.throw("DateObjectError", "Trying to compare uninitialized DateTimeZone objects")),
    }
}

#[builtin("DateTimeZone::__construct")]
fn construct(vm: &mut Vm, this: &Object, timezone: Path) -> Result<Value> {
    let zone = zone_for(&timezone).map_err(|problem| vm.throw_here("DateInvalidTimeZoneException", &problem))?;
    this.set_native(Rc::new(zone));
    Ok(Value::NULL)
}

#[builtin(returns = "DateTimeZone|false")]
fn timezone_open(vm: &mut Vm, timezone: Path) -> Result<Option<Object>> {
    match zone_for(&timezone) {
        Ok(zone) => crate::engine::new_native_object(vm, "DateTimeZone", zone).map(Some),
        Err(problem) => vm.fail_with(problem),
    }
}

#[builtin("DateTimeZone::getName")]
pub fn get_name(vm: &mut Vm, this: &Object) -> Result<String> {
    Ok(state_of::<Zone>(vm, this)?.name())
}

#[builtin("DateTimeZone::getOffset")]
pub fn get_offset(vm: &mut Vm, this: &Object, #[typed("DateTimeInterface")] datetime: &Object) -> Result<i32> {
    Ok(state_of::<Zone>(vm, this)?.period_at(state_of::<Moment>(vm, datetime)?.timestamp).offset)
}

#[builtin]
fn date_default_timezone_set(vm: &mut Vm, #[named("timezoneId")] name: &Str) -> Result<bool> {
    match Zone::named(name) {
        Some(zone) => vm.extension::<ChosenZone>().0 = Some(zone),
        None => return vm.notice_here(format!("Timezone ID '{name}' is invalid")).map(|()| false),
    }
    Ok(true)
}

#[builtin]
fn date_default_timezone_get(vm: &mut Vm) -> String {
    Zone::default_of(vm).name()
}
