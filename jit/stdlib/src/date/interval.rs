//! `DateInterval`.

use howdah_runtime::class::Behavior;
use howdah_runtime::object::PropRequest;

use super::calendar::*;
use super::difference::Difference;
use super::moment::Moment;
use super::parse::Parsed;
use super::parse::iso_interval::IsoInterval;
use super::relative::Relative;
use super::state::{self, State};
use super::state_of;
use crate::common::*;

/// The properties for the [`Fields`].
const AMOUNTS: [&str; 7] = ["y", "m", "d", "h", "i", "s", "f"];
const MALFORMED: &str = "DateMalformedIntervalStringException";

#[derive(Clone, Default)]
pub struct Interval {
    pub relative: Relative,
    pub is_inverted: bool,
    /// The whole days between the two dates that it was made from.
    days: Option<i64>,
    /// The text in free form that it was made from.
    source: Option<Str>,
    /// Whether adding only hours and less leaves the calendar out of it.
    is_duration: bool,
}

impl Native for Interval {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(self.clone()))
    }
}

impl Interval {
    pub fn lasting(amounts: Fields) -> Self {
        Self { relative: Relative::of(amounts), is_duration: true, ..Self::default() }
    }

    pub fn between(from: &Moment, to: &Moment) -> Self {
        let Difference { amounts, is_inverted, whole_days } = Difference::between(from, to);
        Self { relative: Relative::of(amounts), is_inverted, days: Some(whole_days as i64), ..Self::default() }
    }

    /// The error is a message.
    pub fn from_text(text: &Str) -> std::result::Result<Self, Vec<u8>> {
        let parsed = Parsed::of(text);
        if let Some((place, problem)) = parsed.first_error(text) {
            return Err([b"Unknown or bad format ", &*place, b": ", problem.as_bytes()].concat());
        }
        if parsed.has_date || parsed.time_count > 0 || parsed.zone_count > 0 {
            return Err([b"String '", &**text, b"' contains non-relative elements"].concat());
        }
        Ok(Self { relative: parsed.relative, source: Some(text.clone()), ..Self::default() })
    }

    /// The same amounts, without the text that they were read from.
    pub fn without_source(self) -> Self {
        Self { source: None, is_duration: false, ..self }
    }

    pub fn into_object(self, vm: &mut Vm) -> Result<Object> {
        crate::engine::new_native_object(vm, "DateInterval", self)
    }

    pub fn add_to(&self, moment: &Moment) -> Moment {
        let relative = match self.relative.is_plain() && self.is_inverted {
            true => Relative { amounts: self.relative.amounts.map(|amount| -amount), ..self.relative },
            false => self.relative,
        };
        self.shift(moment, relative)
    }

    pub fn subtract_from(&self, moment: &Moment) -> Moment {
        let sign = if self.is_inverted { 1 } else { -1 };
        self.shift(moment, Relative::of(self.relative.amounts.map(|amount| sign * amount)))
    }

    fn shift(&self, moment: &Moment, relative: Relative) -> Moment {
        if self.is_duration && relative.amounts[..HOUR] == [0; 3] {
            return Moment::at(moment.instant() + clock_micros(relative.amounts), moment.zone);
        }
        relative.apply(moment.fields(), moment.zone, Some(moment.period().is_dst))
    }

    fn property(&self, name: &[u8]) -> Option<Value> {
        let amounts = self.relative.amounts;
        Some(match name {
            b"f" => (amounts[MICRO] as f64 / 1e6).into(),
            b"invert" => i64::from(self.is_inverted).into(),
            b"days" => self.days.map_or(Value::FALSE, Value::from),
            b"from_string" => self.source.is_some().into(),
            _ => (amounts[field_named(name)?] as i64).into(),
        })
    }

    /// Assigns to a property, and says whether it is one that can be assigned.
    fn assign(&mut self, vm: &mut Vm, name: &[u8], value: &Value) -> Result<bool> {
        match field_named(name) {
            Some(MICRO) => {
                let micros = vm.to_float(value)? * 1e6;
                self.relative.amounts[MICRO] = vm.float_to_int(micros)?.into();
            }
            Some(field) => self.relative.amounts[field] = vm.to_int(value)?.into(),
            None if name == b"invert" => self.is_inverted = vm.to_int(value)? != 0,
            None => return Ok(false),
        }
        Ok(true)
    }
}

fn field_named(name: &[u8]) -> Option<usize> {
    AMOUNTS.iter().position(|known| known.as_bytes() == name)
}

impl State for Interval {
    const KEYS: &[&str] = &["y", "m", "d", "h", "i", "s", "f", "invert", "days", "from_string", "date_string"];

    fn describe(&self, _: &mut Vm) -> Result<Array> {
        if let Some(source) = &self.source {
            return Ok(record! { "from_string" => true, "date_string" => source });
        }
        let entry = |name: &&str| Some((KeyBuf::Str((*name).into()), self.property(name.as_bytes())?));
        Ok(Self::KEYS.iter().filter_map(entry).collect())
    }

    fn restore(vm: &mut Vm, data: &Array) -> Result<Option<Self>> {
        if let Some(text) = data.get_named("date_string").and_then(Value::as_str) {
            let parsed = Parsed::of(text);
            if let Some((place, problem)) = parsed.first_error(text) {
                let parts = [b"Unknown or bad format ", &*place, b" while unserializing: ", problem.as_bytes()];
                return Err(vm.error(parts.concat()));
            }
            return Ok(Some(Self { relative: parsed.relative, source: Some(text.clone()), ..Self::default() }));
        }
        let mut integer = |name: &str, missing: i64| match data.get_named(name) {
            Some(value) if !matches!(value.tag(), Tag::Array | Tag::Object | Tag::Resource) => vm.to_int(value),
            _ => Ok(missing),
        };
        let mut interval = Self { is_inverted: integer("invert", 0)? != 0, ..Self::default() };
        for (amount, name) in interval.relative.amounts[..MICRO].iter_mut().zip(AMOUNTS) {
            *amount = integer(name, -1)?.into();
        }
        if data.get_named("days").and_then(Value::as_bool) != Some(false) {
            interval.days = Some(integer("days", -1)?);
        }
        if let Some(fraction) = data.get_named("f") {
            interval.assign(vm, b"f", fraction)?;
        }
        Ok(Some(interval))
    }
}

#[behavior("DateInterval")]
pub const DATE_INTERVAL: Behavior = Behavior {
    properties: Some(state::shown::<Interval>),
    refresh: Some(state::mirror::<Interval>),
    intercept: Some(intercept),
    compare: Some(|vm, _, _| vm.warn("Cannot compare DateInterval objects").map(|()| 1)),
    ..Behavior::PLAIN
};

fn intercept(vm: &mut Vm, object: &Object, name: &Str, request: PropRequest<'_>) -> Result<Option<Step>> {
    let Some(interval) = object.native::<Interval>() else { return Ok(None) };
    let value = match name.as_bytes() {
        b"date_string" => interval.source.clone().map(Value::from),
        name => interval.property(name),
    };
    let Some(value) = value else { return Ok(None) };
    Ok(match request {
        PropRequest::Set(assigned) => {
            let mut changed = (*interval).clone();
            let is_assigned = changed.assign(vm, name, assigned)?;
            object.set_native(Rc::new(changed));
            is_assigned.then(|| assigned.clone().into())
        }
        PropRequest::Unset => None,
        _ => Some(request.answer_for(value)),
    })
}

#[builtin("DateInterval::__construct")]
fn construct(vm: &mut Vm, this: &Object, duration: &Str) -> Result<Value> {
    let interval = match IsoInterval::of(duration) {
        Some(IsoInterval { duration: Some(amounts), .. }) => Interval::lasting(amounts),
        Some(IsoInterval { start: Some(start), end: Some(end), .. }) => {
            Interval { is_duration: true, ..Interval::between(&start, &end) }
        }
        Some(_) => return Err(vm.throw(MALFORMED, format!("Failed to parse interval ({duration})"))),
        None => return Err(vm.throw(MALFORMED, format!("Unknown or bad format ({duration})"))),
    };
    this.set_native(Rc::new(interval));
    Ok(Value::NULL)
}

#[builtin("DateInterval::createFromDateString", returns = "self")]
fn create_from_date_string(vm: &mut Vm, datetime: &Str) -> Result<Object> {
    Interval::from_text(datetime).map_err(|problem| vm.throw(MALFORMED, problem))?.into_object(vm)
}

#[builtin("DateInterval::format")]
pub fn format(vm: &mut Vm, this: &Object, format: &[u8]) -> Result<Vec<u8>> {
    let interval: Interval = state_of(vm, this)?;
    paced::convert(vm, format, Some(b'%'), |mut rest| {
        let mut out = Vec::new();
        while let Some(&byte) = rest.split_off_first() {
            match byte {
                b'%' => out.extend(rest.split_off_first().map_or(Vec::new(), |&letter| expand(&interval, letter))),
                _ => out.push(byte),
            }
        }
        out
    })
}

/// What a letter after `%` stands for.
fn expand(interval: &Interval, letter: u8) -> Vec<u8> {
    match letter {
        b'%' => vec![b'%'],
        b'a' => interval.days.map_or("(unknown)".into(), |days| days.to_string().into()),
        b'r' | b'R' if interval.is_inverted => vec![b'-'],
        b'R' => vec![b'+'],
        b'r' => Vec::new(),
        _ => {
            let Some(field) = field_named(&[letter.to_ascii_lowercase()]) else { return vec![b'%', letter] };
            let width = match letter {
                b'F' => 6,
                b'A'..=b'Z' => 2,
                _ => 1,
            };
            format!("{:0width$}", interval.relative.amounts[field]).into()
        }
    }
}
