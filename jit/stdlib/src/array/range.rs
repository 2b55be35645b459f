//! `range`.

use super::MAX_SIZE;
use crate::common::*;

const TOO_LARGE_A_STEP: &str = "must be less than the range spanned by argument #1 ($start) and argument #2 ($end)";

#[derive(Clone, Copy)]
enum Bound {
    Number(Number),
    Letter(u8),
    /// A string of one digit: a byte if the other bound is one, and a number if not.
    Digit(u8),
}

impl Bound {
    fn read(vm: &mut Vm, value: &Value, number: usize) -> Result<Self> {
        let Some(text) = value.as_str() else {
            return finite(vm, Number::of(value).unwrap_or(Number::Int(0)), number).map(Self::Number);
        };
        let mut warn = |problem: &str| vm.warn_here(format!("{} {problem}", vm.argument_label(number)));
        match (text.as_bytes(), ops::parse_numeric(text).whole()) {
            ([], _) => warn("must not be empty, casted to 0").map(|()| Self::Number(Number::Int(0))),
            (&[digit], Some(_)) => Ok(Self::Digit(digit)),
            (_, Some(parsed)) => finite(vm, parsed, number).map(Self::Number),
            (&[letter], None) => Ok(Self::Letter(letter)),
            (&[letter, ..], None) => {
                warn("must be a single byte, subsequent bytes are ignored").map(|()| Self::Letter(letter))
            }
        }
    }

    fn byte(self) -> Option<u8> {
        if let Self::Letter(byte) | Self::Digit(byte) = self { Some(byte) } else { None }
    }

    fn number(self) -> Number {
        match self {
            Self::Number(number) => number,
            Self::Letter(_) => Number::Int(0),
            Self::Digit(digit) => Number::Int((digit - b'0').into()),
        }
    }
}

fn finite(vm: &mut Vm, value: Number, number: usize) -> Result<Number> {
    match value.to_float() {
        float if float.is_finite() => Ok(value),
        float => Err(vm.invalid(
            number,
            format!("must be a finite number, {} provided", if float.is_nan() { "NAN" } else { "INF" }),
        )),
    }
}

#[builtin]
fn range(
    vm: &mut Vm,
    #[typed("string|int|float")] start: &Value,
    #[typed("string|int|float")] end: &Value,
    #[default(1)] step: Number,
) -> Result<Array> {
    let whole_step = match finite(vm, step, 3)? {
        Number::Int(i64::MIN) => return Err(vm.invalid(3, format!("must be greater than {}", i64::MIN))),
        Number::Int(int) => Some(int),
        Number::Float(float) => ops::exact_int(float),
    };
    vm.require(step.to_float() != 0.0, 3, "cannot be 0")?;
    let (start, end) = (Bound::read(vm, start, 1)?, Bound::read(vm, end, 2)?);
    let ignoring = |other, this| {
        format!(
            "Argument {other} must be a single byte string if argument {this} is a single byte string, \
             argument {this} converted to 0"
        )
    };
    match (start.byte().zip(end.byte()), whole_step, start, end) {
        (Some((start, end)), Some(step), ..) => {
            return int_range(vm, start.into(), end.into(), step, |byte| Str::from_byte(byte as u8).into());
        }
        (Some(_), None, Bound::Letter(_), _) | (Some(_), None, _, Bound::Letter(_)) => {
            vm.warn_here(
                "Argument #3 ($step) must be of type int when generating an array of characters, inputs converted to 0",
            )?;
            return Ok(list![0.0]);
        }
        (None, _, Bound::Letter(_), _) => vm.warn_here(ignoring("#2 ($end)", "#1 ($start)"))?,
        (None, _, _, Bound::Letter(_)) => vm.warn_here(ignoring("#1 ($start)", "#2 ($end)"))?,
        _ => {}
    }
    match (start.number(), end.number(), whole_step) {
        (Number::Int(start), Number::Int(end), Some(step)) => int_range(vm, start, end, step, Value::from),
        (start, end, _) => float_range(vm, start.to_float(), end.to_float(), step.to_float()),
    }
}

fn check_step(vm: &mut Vm, is_backwards: bool, overshoots: bool) -> Result<()> {
    vm.require(!is_backwards, 3, "must be greater than 0 for increasing ranges")?;
    vm.require(!overshoots, 3, TOO_LARGE_A_STEP)
}

#[inline]
fn int_range(vm: &mut Vm, start: i64, end: i64, step: i64, element: impl Fn(i64) -> Value) -> Result<Array> {
    let (distance, stride) = (start.abs_diff(end), step.unsigned_abs());
    check_step(vm, start < end && step < 0, distance != 0 && distance < stride)?;
    let steps = distance / stride;
    if steps >= MAX_SIZE - 1 {
        let (excess, low, high) = (steps - (MAX_SIZE - 1), start.min(end), start.max(end));
        return Err(vm.throw(
            "ValueError",
            format!(
                "The supplied range exceeds the maximum array size by {excess} elements: start={low}, end={high}, \
             step={stride}. Calculated size: {steps}. Maximum size: {MAX_SIZE}."
            ),
        ));
    }
    vm.reserve(steps as usize + 1, size_of::<Value>())?;
    let stride = if start < end { stride as i64 } else { (stride as i64).wrapping_neg() };
    Ok((0..steps as usize + 1).map(|index| element(start.wrapping_add(stride.wrapping_mul(index as i64)))).collect())
}

fn float_range(vm: &mut Vm, start: f64, end: f64, step: f64) -> Result<Array> {
    let (distance, stride) = ((end - start).abs(), step.abs());
    check_step(vm, start < end && step < 0.0, distance != 0.0 && distance < stride)?;
    let size = distance / stride + 1.0;
    if size >= MAX_SIZE as f64 {
        let (excess, low, high) = (size - MAX_SIZE as f64, start.min(end), start.max(end));
        return Err(vm.throw("ValueError", format!(
            "The supplied range exceeds the maximum array size by {excess:.1} elements: start={low:.1}, end={high:.1}, \
             step={stride:.1}. Max size: {MAX_SIZE}"
        )));
    }
    vm.reserve(size as usize, size_of::<Value>())?;
    let elements = (0..size.round() as u32).map(|index| start + f64::from(index) * stride.copysign(end - start));
    Ok(elements
        .take_while(|&element| if start < end { element <= end } else { element >= end })
        .map(Value::from)
        .collect())
}
