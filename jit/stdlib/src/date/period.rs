//! `DatePeriod`.

use howdah_runtime::ClassId;
use howdah_runtime::class::Behavior;
use howdah_runtime::object::PropRequest;

use super::interval::Interval;
use super::moment::Moment;
use super::parse::iso_interval::IsoInterval;
use super::state::{self, State};
use super::{holding, new_called, state_of, uninitialized};
use crate::common::*;

const EXCLUDE_START_DATE: i64 = 1;
const INCLUDE_END_DATE: i64 = 2;
const MAX_RECURRENCES: i64 = 2_147_483_639;
const MALFORMED: &str = "DateMalformedPeriodStringException";

#[derive(Clone)]
pub struct DatePeriod {
    /// The class of the objects that stand for its dates.
    class: ClassId,
    start: Option<Moment>,
    current: Option<Moment>,
    end: Option<Moment>,
    interval: Interval,
    /// The number of repetitions, and one more for each end that is included.
    recurrences: i64,
    includes_start: bool,
    includes_end: bool,
    /// How many intervals `current` is from the start.
    index: i64,
}

impl Native for DatePeriod {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(self.clone()))
    }
}

impl DatePeriod {
    fn new(class: ClassId, start: Moment, interval: Interval, end: Option<Moment>, options: i64) -> Self {
        let includes_start = options & EXCLUDE_START_DATE == 0;
        let includes_end = options & INCLUDE_END_DATE != 0;
        let recurrences = i64::from(includes_start) + i64::from(includes_end);
        Self {
            class,
            start: Some(start),
            current: None,
            end,
            interval,
            recurrences,
            includes_start,
            includes_end,
            index: 0,
        }
    }

    fn repeated(mut self, vm: &mut Vm, count: i64) -> Result<Self> {
        if self.end.is_none() && !(1..=MAX_RECURRENCES).contains(&count) {
            let problem =
                format!("Recurrence count must be greater or equal to 1 and lower than {}", MAX_RECURRENCES + 1);
            return Err(vm.throw_here(MALFORMED, &problem));
        }
        self.recurrences += count;
        if self.recurrences > MAX_RECURRENCES {
            let limit = MAX_RECURRENCES + 1;
            let problem =
                format!("Recurrence count must be greater or equal to 1 and lower than {limit} (including options)");
            return Err(vm.throw_here("DateMalformedStringException", &problem));
        }
        Ok(self)
    }

    fn from_iso(vm: &mut Vm, class: &str, text: &Str, options: i64) -> Result<Self> {
        let lacking = match IsoInterval::of(text) {
            None => return Err(vm.throw(MALFORMED, format!("Unknown or bad format ({text})"))),
            Some(IsoInterval { start: None, .. }) => "a start date",
            Some(IsoInterval { duration: None, .. }) => "an interval",
            Some(IsoInterval { end: None, recurrences: 0, .. }) => "an end date or a recurrence count",
            Some(IsoInterval { start: Some(start), duration: Some(amounts), end, recurrences }) => {
                let class = vm.require_class(class.as_bytes())?.id;
                let period = Self::new(class, start, Interval::lasting(amounts), end, options);
                return period.repeated(vm, recurrences as i64);
            }
        };
        Err(vm.throw_here(MALFORMED, &format!("ISO interval must contain {lacking}, \"{text}\" given")))
    }

    fn date(&self, vm: &mut Vm, moment: Option<Moment>) -> Result<Value> {
        let Some(moment) = moment else { return Ok(Value::NULL) };
        let class = vm.class(self.class).clone();
        Ok(holding(vm.instantiate(&class)?, moment).into())
    }

    fn property(&self, vm: &mut Vm, name: &[u8]) -> Result<Value> {
        Ok(match name {
            b"start" => self.date(vm, self.start)?,
            b"current" => self.date(vm, self.current)?,
            b"end" => self.date(vm, self.end)?,
            b"interval" => self.interval.clone().without_source().into_object(vm)?.into(),
            b"recurrences" => self.recurrences.into(),
            b"include_start_date" => self.includes_start.into(),
            _ => self.includes_end.into(),
        })
    }

    fn includes(&self, moment: &Moment) -> bool {
        match self.end {
            Some(end) => moment.instant() < end.instant() + i128::from(self.includes_end),
            None => self.index < self.recurrences + i64::from(!self.includes_start),
        }
    }

    fn from_data(data: &Array) -> Option<Self> {
        let object = |name: &str| data.get_named(name).and_then(Value::as_object);
        let date = |name: &str| match data.get_named(name)?.is_null() {
            true => Some(None),
            false => Some(Some(*object(name)?.native::<Moment>()?)),
        };
        let recurrences = data.get_named("recurrences")?.as_int()?;
        Some(Self {
            class: object("start")?.class_id(),
            start: date("start")?,
            current: date("current")?,
            end: date("end")?,
            interval: (*object("interval")?.native::<Interval>()?).clone(),
            recurrences: Some(recurrences).filter(|count| (0..=i32::MAX.into()).contains(count))?,
            includes_start: data.get_named("include_start_date")?.as_bool()?,
            includes_end: data.get_named("include_end_date")?.as_bool()?,
            index: i64::MAX,
        })
    }
}

impl State for DatePeriod {
    const KEYS: &[&str] =
        &["start", "current", "end", "interval", "recurrences", "include_start_date", "include_end_date"];

    fn describe(&self, vm: &mut Vm) -> Result<Array> {
        Self::KEYS.iter().map(|&name| Ok((KeyBuf::Str(name.into()), self.property(vm, name.as_bytes())?))).collect()
    }

    fn restore(_: &mut Vm, data: &Array) -> Result<Option<Self>> {
        Ok(Self::from_data(data))
    }
}

#[behavior("DatePeriod")]
pub const DATE_PERIOD: Behavior = Behavior {
    properties: Some(state::shown::<DatePeriod>),
    refresh: Some(state::mirror::<DatePeriod>),
    intercept: Some(intercept),
    ..Behavior::PLAIN
};

fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    if !DatePeriod::KEYS.iter().any(|own| own.as_bytes() == name.as_bytes()) {
        return Ok(None);
    }
    match request {
        PropRequest::Unset => Err(vm.error(format!("Cannot unset {}::${name}", vm.class_of(object)))),
        PropRequest::Set(_) | PropRequest::Reach | PropRequest::Modify => {
            Err(vm.error(format!("Cannot modify readonly property DatePeriod::${name}")))
        }
        _ => match object.native::<DatePeriod>() {
            Some(period) => Ok(Some(request.answer_for(period.property(vm, name)?))),
            None => Ok(None),
        },
    }
}

#[builtin("DatePeriod::__construct")]
fn construct(
    vm: &mut Vm,
    this: &Object,
    #[typed("")] start: &Value,
    #[typed("")]
    #[optional]
    interval: Option<&Value>,
    #[typed("")]
    #[optional]
    end: Option<&Value>,
    #[typed("")]
    #[optional]
    options: Option<&Value>,
) -> Result<Value> {
    let instance = |value: Option<&Value>, class| value?.as_object().filter(|it| vm.is_instance(it, class)).cloned();
    let first = instance(Some(start), "DateTimeInterface");
    let step = instance(interval, "DateInterval");
    let last = instance(end, "DateTimeInterface");
    let is_scalar = |value: &Value| !matches!(value.tag(), Tag::Array | Tag::Object | Tag::Resource);
    let period = match (first, step, end) {
        (Some(first), Some(step), Some(end)) if last.is_some() || is_scalar(end) => {
            let count = if last.is_some() { 0 } else { vm.to_int(end)? };
            let options = options.map_or(Ok(0), |options| vm.to_int(options))?;
            let start = date_of(vm, &first)?;
            let end = last.map(|last| date_of(vm, &last)).transpose()?;
            DatePeriod::new(first.class_id(), start, state_of(vm, &step)?, end, options).repeated(vm, count)?
        }
        (None, None, None) if is_scalar(start) => {
            vm.deprecated(
                "Calling DatePeriod::__construct(string $isostr, int $options = 0) is deprecated, \
                 use DatePeriod::createFromISO8601String() instead",
            )?;
            let text = vm.to_str(start)?;
            let options = interval.map_or(Ok(0), |options| vm.to_int(options))?;
            DatePeriod::from_iso(vm, "DateTime", &text, options)?
        }
        _ => {
            return Err(vm.type_error(
                "DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), \
                 or (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments",
            ));
        }
    };
    this.set_native(Rc::new(period));
    Ok(Value::NULL)
}

fn date_of(vm: &mut Vm, object: &Object) -> Result<Moment> {
    let interface = vm.require_builtin_class("DateTimeInterface")?.id;
    object.native::<Moment>().map(|moment| *moment).ok_or_else(|| uninitialized(vm, interface))
}

#[builtin("DatePeriod::createFromISO8601String", returns = "static")]
fn create_from_iso(vm: &mut Vm, called: &Value, specification: &Str, #[default(0)] options: i64) -> Result<Object> {
    let object = new_called(vm, called)?;
    Ok(holding(object, DatePeriod::from_iso(vm, "DateTimeImmutable", specification, options)?))
}

#[builtin("DatePeriod::getStartDate", returns = "DateTimeInterface")]
fn get_start_date(vm: &mut Vm, this: &Object) -> Result<Value> {
    state_of::<DatePeriod>(vm, this)?.property(vm, b"start")
}

#[builtin("DatePeriod::getEndDate", returns = "?DateTimeInterface")]
fn get_end_date(vm: &mut Vm, this: &Object) -> Result<Value> {
    this.native::<DatePeriod>().map_or(Ok(Value::NULL), |period| period.property(vm, b"end"))
}

#[builtin("DatePeriod::getDateInterval", returns = "DateInterval")]
fn get_date_interval(vm: &mut Vm, this: &Object) -> Result<Value> {
    state_of::<DatePeriod>(vm, this)?.property(vm, b"interval")
}

#[builtin("DatePeriod::getRecurrences")]
fn get_recurrences(this: &Object) -> Nullable<i64> {
    let count = |it: Rc<DatePeriod>| it.recurrences - i64::from(it.includes_start) - i64::from(it.includes_end);
    Nullable(this.native().map(count).filter(|&count| count != 0))
}

/// The key and the date that an iterator is at after some steps, or null past the end.
#[builtin("Howdah\\period_entry")]
fn period_entry(vm: &mut Vm, object: &Object, steps: i64) -> Result<Nullable<Array>> {
    let Some(mut period) = object.native::<DatePeriod>().map(Rc::unwrap_or_clone) else {
        let class = vm.require_class(b"DatePeriod")?.id;
        return Err(uninitialized(vm, class));
    };
    let wanted = steps + i64::from(!period.includes_start);
    if period.current.is_none() || wanted < period.index {
        period.current = period.start;
        period.index = 0;
    }
    while period.index < wanted {
        vm.pace(1)?;
        let advance = |at: Moment| period.interval.relative.apply(at.fields(), at.zone, Some(at.period().is_dst));
        period.current = period.current.map(advance);
        period.index += 1;
    }
    object.set_native(Rc::new(period.clone()));
    let Some(current) = period.current.filter(|current| period.includes(current)) else { return Ok(Nullable(None)) };
    let base = vm.class(period.class).lineage().last().map_or(period.class, |base| base.id);
    Ok(Nullable(Some(list![period.index, DatePeriod { class: base, ..period }.date(vm, Some(current))?])))
}
