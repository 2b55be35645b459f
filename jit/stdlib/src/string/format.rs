//! `printf` and its kin.

use std::io::Write;

use howdah_runtime::ops::Decimal;

use crate::common::*;

const INT_MAX: i64 = i32::MAX as i64;
const MAX_FLOAT_PRECISION: i64 = 53;

/// Where the values come from, which decides how a missing one is reported.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// The arguments that follow this many others.
    Arguments(&'a [Value], usize),
    Array(&'a Array),
}

struct Spec {
    is_left_aligned: bool,
    shows_plus: bool,
    padding: u8,
    width: usize,
    precision: Option<i64>,
}

struct Formatter<'a> {
    rest: &'a [u8],
    values: &'a [Value],
    next_value: usize,
    /// How many values the format would need, if that is more than there are.
    needed: usize,
    out: Vec<u8>,
}

pub fn format_values(vm: &mut Vm, format: &[u8], source: Values) -> Result<Vec<u8>> {
    let copies: Vec<Value>;
    let values = match source {
        Values::Arguments(values, _) => values,
        Values::Array(array) => {
            copies = array.values().collect();
            &copies
        }
    };
    let mut formatter =
        Formatter { rest: format, values, next_value: 0, needed: 0, out: Vec::with_capacity(format.len() + 48) };
    while let Some(at) = memchr::memchr(b'%', formatter.rest) {
        formatter.out.extend_from_slice(&formatter.rest[..at]);
        formatter.rest = &formatter.rest[at + 1..];
        formatter.directive(vm)?;
        vm.pace_output(&formatter.out)?;
    }
    formatter.out.extend_from_slice(formatter.rest);
    let (needed, given) = (formatter.needed, values.len());
    match source {
        _ if needed == 0 => Ok(formatter.out),
        Values::Arguments(_, before) => Err(vm.throw(
            "ArgumentCountError",
            format!("{} arguments are required, {} given", needed + before, given + before),
        )),
        Values::Array(_) => {
            Err(vm.throw("ValueError", format!("The arguments array must contain {needed} items, {given} given")))
        }
    }
}

fn value_error<T>(vm: &mut Vm, message: impl AsRef<[u8]>) -> Result<T> {
    Err(vm.throw("ValueError", message))
}

impl<'a> Formatter<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<i64> {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        (!digits.is_empty())
            .then(|| digits.iter().fold(0, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(INT_MAX)))
    }

    /// Reads `2$`, if it is there.
    fn position(&mut self, vm: &mut Vm) -> Result<Option<usize>> {
        let start = self.rest;
        match Some(self.number().unwrap_or(0)).filter(|_| self.eat(b'$')) {
            Some(number @ 1..INT_MAX) => Ok(Some(number as usize - 1)),
            Some(_) => {
                value_error(vm, format!("Argument number specifier must be greater than zero and less than {INT_MAX}"))
            }
            None => {
                self.rest = start;
                Ok(None)
            }
        }
    }

    fn value(&mut self, position: Option<usize>) -> Option<&'a Value> {
        let index = position.unwrap_or(self.next_value);
        self.next_value += usize::from(position.is_none());
        if index >= self.values.len() {
            self.needed = self.needed.max(index + 1);
        }
        self.values.get(index)
    }

    /// Reads a width or a precision, which `*` takes from a value.
    fn measure(&mut self, vm: &mut Vm, what: &str, least: i64) -> Result<Option<i64>> {
        if !self.eat(b'*') {
            return match self.number() {
                Some(INT_MAX) => value_error(vm, format!("{what} must be between 0 and {INT_MAX}")),
                number => Ok(number),
            };
        }
        let position = self.position(vm)?;
        match self.value(position).map(|value| value.read().as_int()) {
            None => Ok(None),
            Some(None) => value_error(vm, format!("{what} must be an integer")),
            Some(Some(int)) if (least..=INT_MAX).contains(&int) => Ok(Some(int)),
            Some(Some(_)) => value_error(vm, format!("{what} must be between {least} and {INT_MAX}")),
        }
    }

    fn spec(&mut self, vm: &mut Vm) -> Result<Spec> {
        let mut spec = Spec { is_left_aligned: false, shows_plus: false, padding: b' ', width: 0, precision: None };
        loop {
            match self.rest {
                [padding @ (b' ' | b'0'), ..] => spec.padding = *padding,
                [b'-', ..] => spec.is_left_aligned = true,
                [b'+', ..] => spec.shows_plus = true,
                [b'\''] => return value_error(vm, "Missing padding character"),
                [b'\'', padding, ..] => (spec.padding, self.rest) = (*padding, &self.rest[1..]),
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        spec.width = self.measure(vm, "Width", 0)?.unwrap_or(0) as usize;
        if self.eat(b'.') {
            spec.precision = Some(self.measure(vm, "Precision", -1)?.unwrap_or(0));
        }
        self.eat(b'l');
        vm.reserve(spec.width, 1).map(|()| spec)
    }

    fn directive(&mut self, vm: &mut Vm) -> Result<()> {
        if self.eat(b'%') {
            self.out.push(b'%');
            return Ok(());
        }
        let position = self.position(vm)?;
        let mut spec = self.spec(vm)?;
        let Some(value) = self.value(position) else { return Ok(()) };
        let Some(&conversion) = self.rest.split_off_first() else {
            return value_error(vm, "Missing format specifier at end of string");
        };
        if spec.precision == Some(-1) && !b"gGhH".contains(&conversion) {
            return value_error(vm, "Precision -1 is only supported for %g, %G, %h and %H");
        }
        let start = self.out.len();
        match conversion {
            b's' => {
                let text = vm.to_str(value)?;
                self.out.extend_from_slice(&text[span::clamped(text.len(), 0, spec.precision)]);
            }
            b'd' | b'u' => {
                let int = vm.to_int(value)?;
                let mut buffer = itoa::Buffer::new();
                if conversion == b'd' && spec.shows_plus && int >= 0 {
                    self.out.push(b'+');
                }
                let digits = if conversion == b'd' { buffer.format(int) } else { buffer.format(int as u64) };
                self.out.extend_from_slice(digits.as_bytes());
                // Zeros on the right would change the number.
                if spec.is_left_aligned && spec.padding == b'0' {
                    spec.padding = b' ';
                }
            }
            b'b' | b'o' | b'x' | b'X' => write_in_base(&mut self.out, vm.to_int(value)?, conversion, &spec),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'h' | b'H' => {
                let float = vm.to_float(value)?;
                write_float(vm, &mut self.out, float, conversion, &mut spec)?;
            }
            b'c' | b'%' => {
                self.out.push(if conversion == b'c' { vm.to_int(value)? as u8 } else { b'%' });
                return Ok(());
            }
            _ => return value_error(vm, [b"Unknown format specifier \"", &[conversion][..], b"\""].concat()),
        }
        self.pad(start, &spec, conversion != b's');
        Ok(())
    }

    /// Pads what has been written since `start`.
    fn pad(&mut self, start: usize, spec: &Spec, is_number: bool) {
        let missing = spec.width.saturating_sub(self.out.len() - start);
        if missing > 0 {
            let keeps_sign_first =
                is_number && spec.padding == b'0' && matches!(self.out.get(start), Some(b'+' | b'-'));
            let at = if spec.is_left_aligned { self.out.len() } else { start + usize::from(keeps_sign_first) };
            self.out.splice(at..at, std::iter::repeat_n(spec.padding, missing));
        }
    }
}

fn write_in_base(out: &mut Vec<u8>, int: i64, conversion: u8, spec: &Spec) {
    // Writing to a vector can't fail. In PHP, a precision leaves no digits.
    let _ = match conversion {
        _ if spec.precision.is_some() => Ok(()),
        b'b' => write!(out, "{int:b}"),
        b'o' => write!(out, "{int:o}"),
        b'x' => write!(out, "{int:x}"),
        _ => write!(out, "{int:X}"),
    };
}

fn write_float(vm: &mut Vm, out: &mut Vec<u8>, float: f64, conversion: u8, spec: &mut Spec) -> Result<()> {
    let mut precision = spec.precision.unwrap_or(6);
    if precision > MAX_FLOAT_PRECISION {
        vm.notice_here(format!(
            "Requested precision of {precision} digits was truncated to PHP maximum of {MAX_FLOAT_PRECISION} digits"
        ))?;
        precision = MAX_FLOAT_PRECISION;
    }
    if float.is_nan() {
        spec.width = 0;
        out.extend_from_slice(b"NaN");
        return Ok(());
    }
    if float.is_infinite() {
        spec.width = 0;
    }
    let is_general = b"gGhH".contains(&conversion);
    if float < 0.0 || is_general && float.is_sign_negative() {
        out.push(b'-');
    } else if spec.shows_plus {
        out.push(b'+');
    }
    let start = out.len();
    match conversion {
        _ if float.is_infinite() => out.extend_from_slice(b"INF"),
        b'f' | b'F' => drop(write!(out, "{:.*}", precision as usize, float.abs())),
        b'e' | b'E' => {
            let Decimal { digits, point } = Decimal::rounded(float, precision as usize + 1);
            out.push(digits[0]);
            out.extend((precision > 0).then_some(b'.'));
            out.extend(digits[1..].iter().copied().chain(std::iter::repeat(b'0')).take(precision as usize));
            out.extend(format!("{}{:+}", char::from(conversion), point - 1).bytes());
        }
        _ => {
            ops::write_float(out, float.abs(), precision as i32);
            if conversion.is_ascii_lowercase() {
                out[start..].make_ascii_lowercase();
            }
        }
    }
    Ok(())
}

fn print(vm: &mut Vm, format: &[u8], values: Values) -> Result<usize> {
    let text = format_values(vm, format, values)?;
    vm.echo(&text).map(|()| text.len())
}

#[builtin]
fn sprintf(vm: &mut Vm, format: &[u8], values: &[Value]) -> Result<Vec<u8>> {
    format_values(vm, format, Values::Arguments(values, 1))
}

#[builtin]
fn vsprintf(vm: &mut Vm, format: &[u8], values: &Array) -> Result<Vec<u8>> {
    format_values(vm, format, Values::Array(values))
}

#[builtin]
fn printf(vm: &mut Vm, format: &[u8], values: &[Value]) -> Result<usize> {
    print(vm, format, Values::Arguments(values, 1))
}

#[builtin]
fn vprintf(vm: &mut Vm, format: &[u8], values: &Array) -> Result<usize> {
    print(vm, format, Values::Array(values))
}
