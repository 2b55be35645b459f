//! `DateInterval`. Its amounts are ordinary properties, which a program may change.

use howdah_runtime::class::Behavior;

use super::calendar::*;
use super::layouts::number;
use super::moment::Moment;
use super::parse::Parsed;
use super::relative::Relative;
use super::zone::Zone;
use super::{new_called, state_of};
use crate::common::*;

/// The properties for the first six [`Fields`].
const NAMES: [&str; 6] = ["y", "m", "d", "h", "i", "s"];

#[derive(Clone, Default)]
pub struct Interval {
    pub relative: Relative,
    pub is_inverted: bool,
    /// The whole days between the two dates that it was made from.
    days: Option<i64>,
    /// The text that it was made from.
    source: Option<Vec<u8>>,
}

impl Native for Interval {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        Some(Rc::new(self.clone()))
    }
}

impl Interval {
    fn lasting(amounts: Fields) -> Self {
        Self { relative: Relative { amounts, ..Relative::default() }, ..Self::default() }
    }

    pub fn of(vm: &mut Vm, object: &Object) -> Result<Self> {
        let interval = (*state_of::<Self>(vm, object)?).clone();
        interval.updated(vm, &vm.mangled_props(object))
    }

    fn updated(mut self, vm: &mut Vm, props: &Array) -> Result<Self> {
        let prop = |name: &str| props.get_named(name).cloned().unwrap_or_default();
        for (amount, name) in self.relative.amounts.iter_mut().zip(NAMES) {
            *amount = vm.to_int(&prop(name))?.into();
        }
        self.relative.amounts[MICRO] = ((vm.to_float(&prop("f"))? * 1e6).round() as i64).into();
        self.is_inverted = prop("invert").to_bool();
        Ok(self)
    }

    fn install(self, object: &Object) {
        object.update_dynamic_props(|props| {
            NAMES.iter().zip(self.relative.amounts).for_each(|(name, amount)| props.insert_named(name, amount as i64));
            props.insert_named("f", self.relative.amounts[MICRO] as f64 / 1e6);
            props.insert_named("invert", i64::from(self.is_inverted));
            props.insert_named("days", self.days.map_or(Value::FALSE, Value::from));
            props.insert_named("from_string", self.source.is_some());
        });
        object.set_native(Rc::new(self));
    }

    pub fn into_object(self, vm: &mut Vm) -> Result<Object> {
        let class = vm.require_class(b"DateInterval")?;
        vm.instantiate(&class).inspect(|object| self.install(object))
    }

    pub fn shift(&self, moment: &Moment, direction: i128) -> Moment {
        let mut relative = self.relative;
        if let Some(days) = self.days {
            relative.amounts[..HOUR].copy_from_slice(&[0, 0, days.into()]);
        }
        if self.is_inverted == (direction > 0) {
            relative.negate();
        }
        Parsed { relative, ..Parsed::default() }.resolve(moment, moment.zone.clone())
    }

    pub fn between(from: &Moment, to: &Moment) -> Self {
        let is_inverted = from.instant() > to.instant();
        let (early, late) = if is_inverted { (to, from) } else { (from, to) };
        // Whole days go by the calendar of a shared zone, and the rest is elapsed time.
        let zone = if early.zone.name() == late.zone.name() {
            early.zone.clone()
        } else {
            Zone::Offset(early.offset() as i32)
        };
        let [early, late] = [early, late].map(|moment| Moment { zone: zone.clone(), ..*moment });
        let (start, end) = (early.fields(), late.fields());
        let after =
            |days: i128| if days == 0 { early.instant() } else { early.with(DATE, &[start[DATE] + days]).instant() };
        let estimate =
            day_number(end[YEAR], end[MONTH], end[DATE]) - day_number(start[YEAR], start[MONTH], start[DATE]);
        let days = (estimate - i128::from(after(estimate) > late.instant())).max(0);
        let last_day = from_micros(to_micros(start) + days * DAY * MICROS);
        let (mut months, mut extra_days) =
            ((last_day[YEAR] - start[YEAR]) * 12 + last_day[MONTH] - start[MONTH], last_day[DATE] - start[DATE]);
        let mut borrowed = if is_inverted { start[MONTH] } else { last_day[MONTH] - 1 };
        while extra_days < 0 {
            extra_days += days_in_month(if is_inverted { start[YEAR] } else { last_day[YEAR] }, borrowed);
            (months, borrowed) = (months - 1, borrowed + if is_inverted { 1 } else { -1 });
        }
        let rest = late.instant() - after(days);
        let amounts = [
            months / 12,
            months % 12,
            extra_days,
            rest / MICROS / 3600,
            rest / MICROS / 60 % 60,
            rest / MICROS % 60,
            rest % MICROS,
        ];
        Self { is_inverted, days: Some(days as i64), ..Self::lasting(amounts) }
    }

    /// Reads an ISO 8601 duration.
    fn parse(text: &[u8]) -> Option<Self> {
        let mut rest = text.strip_prefix(b"P").filter(|rest| rest.last().is_some_and(|&last| last != b'T'))?;
        if let Some([Some(y), Some(m), Some(d), Some(h), Some(i), Some(s), _]) =
            rest.contains(&b':').then(|| Parsed::of(rest).fields)
        {
            return Some(Self::lasting([y, m, d, h, i, s, 0]));
        }
        let (mut amounts, mut is_time) = ([0; 7], false);
        while !rest.is_empty() {
            let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
            let (field, size) = match (*rest.split_off_first()?, is_time) {
                (b'T', false) if digits.is_empty() => {
                    is_time = true;
                    continue;
                }
                _ if digits.is_empty() => return None,
                (b'W', false) => (DATE, 7),
                (unit, false) => (memchr::memchr(unit, b"YMD")?, 1),
                (unit, true) => (HOUR + memchr::memchr(unit, b"HMS")?, 1),
            };
            amounts[field] += number(digits) * size;
        }
        Some(Self::lasting(amounts))
    }
}

#[behavior("DateInterval")]
pub const DATE_INTERVAL: Behavior = Behavior {
    properties: Some(properties),
    compare: Some(|vm, _, _| vm.warn("Cannot compare DateInterval objects").map(|()| 1)),
    ..Behavior::PLAIN
};

fn properties(vm: &mut Vm, object: &Object) -> Result<Array> {
    let source = object.native::<Interval>().and_then(|interval| interval.source.clone());
    Ok(source
        .map_or_else(|| vm.mangled_props(object), |source| record! { "from_string" => true, "date_string" => source }))
}

#[builtin("DateInterval::__construct")]
fn construct(vm: &mut Vm, this: &Object, duration: &Str) -> Result<Value> {
    Interval::parse(duration)
        .ok_or_else(|| vm.throw("DateMalformedIntervalStringException", format!("Unknown or bad format ({duration})")))?
        .install(this);
    Ok(Value::NULL)
}

fn from_text(vm: &mut Vm, text: &Str) -> Result<Interval> {
    let parsed = Parsed::of(text);
    let problem = match parsed.errors.first() {
        Some(&(at, problem)) => format!(
            "Unknown or bad format ({text}) at position {at} ({}): {problem}",
            lossy(text.get(at..=at).unwrap_or(b" "))
        ),
        None if parsed.has_date || parsed.has_time || parsed.zone.is_some() => {
            format!("String '{text}' contains non-relative elements")
        }
        None => return Ok(Interval { relative: parsed.relative, source: Some(text.to_vec()), ..Interval::default() }),
    };
    Err(vm.throw("DateMalformedIntervalStringException", problem))
}

#[builtin("DateInterval::createFromDateString")]
fn create_from_date_string(vm: &mut Vm, datetime: &Str) -> Result<Value> {
    from_text(vm, datetime)?.into_object(vm).map(Value::from)
}

#[builtin("DateInterval::format")]
fn format(vm: &mut Vm, this: &Object, format: &[u8]) -> Result<Vec<u8>> {
    let (interval, mut out, mut rest) = (Interval::of(vm, this)?, Vec::new(), format);
    while let Some(&byte) = rest.split_off_first() {
        let letter = if byte == b'%' { rest.split_off_first().copied() } else { None };
        out.extend(match letter {
            None | Some(b'%') => vec![byte],
            Some(b'a') => interval.days.map_or("(unknown)".into(), |days| days.to_string().into()),
            Some(b'r' | b'R') if interval.is_inverted => vec![b'-'],
            Some(b'R') => vec![b'+'],
            Some(b'r') => Vec::new(),
            Some(letter) => {
                memchr::memchr(letter.to_ascii_lowercase(), b"ymdhisf").map_or(vec![byte, letter], |field| {
                    let width = if letter.is_ascii_lowercase() {
                        1
                    } else if field == MICRO {
                        6
                    } else {
                        2
                    };
                    format!("{:0width$}", interval.relative.amounts[field]).into()
                })
            }
        });
    }
    Ok(out)
}

#[builtin("DateInterval::__serialize")]
fn serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
    state_of::<Interval>(vm, this).and_then(|_| properties(vm, this))
}

#[builtin("DateInterval::__unserialize")]
fn unserialize(vm: &mut Vm, this: &Object, data: &Array) -> Result<()> {
    crate::var::unserialize::restore_properties(vm, this, data)?;
    match data.get_named("date_string").and_then(Value::as_str) {
        Some(text) => from_text(vm, text)?,
        None => Interval { days: data.get_named("days").and_then(Value::as_int), ..Interval::default() }
            .updated(vm, data)?,
    }
    .install(this);
    Ok(())
}

#[builtin("DateInterval::__set_state")]
fn set_state(vm: &mut Vm, called: &Value, array: &Array) -> Result<Value> {
    let object = new_called(vm, called)?;
    unserialize(vm, &object, array).map(|()| object.into())
}
