//! `++` and `--`.

use howdah_bytecode::StepOp;

use super::{Number, add_numbers, parse_numeric};
use crate::{Result, Str, Value, View, Vm};

/// Counts as an odometer does: `Az` is followed by `Ba`, and `zz` by `aaa`. Any other byte stops the carry.
pub fn next_alphanumeric(text: &[u8]) -> Str {
    let mut next = text.to_vec();
    let mut carry = b'1';
    for byte in next.iter_mut().rev() {
        (*byte, carry) = match *byte {
            b'z' => (b'a', b'a'),
            b'Z' => (b'A', b'A'),
            b'9' => (b'0', b'1'),
            _ => {
                *byte += u8::from(byte.is_ascii_alphanumeric());
                return next.into();
            }
        };
    }
    Str::concat(&[&[carry], &next])
}

impl Vm {
    /// The value after incrementing or decrementing.
    pub fn step_value(&mut self, op: StepOp, value: &Value) -> Result<Value> {
        let value = value.read().or_null();
        let (verb, change) = if op.is_increment() { ("Increment", 1) } else { ("Decrement", -1) };
        if let Some(number) = Number::of(&value).or_else(|| parse_numeric(value.as_str()?).whole()) {
            return Ok(add_numbers(number, Number::Int(change)).into());
        }
        match value.view() {
            View::Null if op.is_increment() => return Ok(1.into()),
            View::Null | View::Bool(_) => {
                let name = self.debug_type(&value);
                self.warn(format!(
                    "{verb} on type {name} has no effect, this will change in the next major version of PHP"
                ))?;
            }
            View::Str(string) if op.is_increment() => {
                self.deprecated("Increment on non-numeric string is deprecated, use str_increment() instead")?;
                return Ok(next_alphanumeric(string).into());
            }
            View::Str(string) if string.is_empty() => {
                self.deprecated("Decrement on empty string is deprecated as non-numeric")?;
                return Ok((-1).into());
            }
            View::Str(_) => self.deprecated("Decrement on non-numeric string has no effect and is deprecated")?,
            _ => return Err(self.type_error(format!("Cannot {} {}", verb.to_lowercase(), self.debug_type(&value)))),
        }
        Ok(value)
    }
}
