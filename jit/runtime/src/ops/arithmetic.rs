//! The binary operators, and `~`.

use howdah_bytecode::BinaryOp;

use super::{Number, Numeric, parse_numeric, quiet_number, saturating_int};
use crate::{Array, Result, Str, Tag, Thrown, Value, View, Vm};

/// Applies an operator to two integers if the result is one, and to floats otherwise.
#[inline(always)]
fn promoting(a: Number, b: Number, ints: fn(i64, i64) -> Option<i64>, floats: fn(f64, f64) -> f64) -> Number {
    if let (Number::Int(a), Number::Int(b)) = (a, b)
        && let Some(int) = ints(a, b)
    {
        return Number::Int(int);
    }
    Number::Float(floats(a.to_float(), b.to_float()))
}

#[inline]
pub fn add_numbers(a: Number, b: Number) -> Number {
    promoting(a, b, i64::checked_add, |a, b| a + b)
}

#[inline]
pub(super) fn subtract_numbers(a: Number, b: Number) -> Number {
    promoting(a, b, i64::checked_sub, |a, b| a - b)
}

/// The divisor is not zero.
#[inline]
pub(super) fn divide_numbers(a: Number, b: Number) -> Number {
    promoting(a, b, |a, b| (a.checked_rem(b)? == 0).then(|| a / b), |a, b| a / b)
}

#[inline]
pub fn multiply_numbers(a: Number, b: Number) -> Number {
    promoting(a, b, i64::checked_mul, |a, b| a * b)
}

/// Raises by squaring, and finishes in floats from the step that overflows, which decides the rounding.
pub fn power(base: Number, exponent: Number) -> Number {
    let (Number::Int(mut square), Number::Int(mut left @ 0..)) = (base, exponent) else {
        return Number::Float(base.to_float().powf(exponent.to_float()));
    };
    let mut product = 1;
    while left > 0 {
        if left % 2 == 1 {
            left -= 1;
            match multiply_numbers(Number::Int(product), Number::Int(square)) {
                Number::Int(int) => product = int,
                Number::Float(product) => return Number::Float(product * (square as f64).powf(left as f64)),
            }
        } else {
            left /= 2;
            match multiply_numbers(Number::Int(square), Number::Int(square)) {
                Number::Int(int) => square = int,
                Number::Float(square) => return Number::Float(product as f64 * square.powf(left as f64)),
            }
        }
    }
    Number::Int(product)
}

/// The keys of `left`, and then those that only `right` has.
fn union(left: &Array, right: &Array) -> Array {
    let mut union = left.clone();
    union.unite(right);
    union
}

/// `&` and `^` stop with the shorter string, and `|` keeps the rest of the longer.
fn bytewise(op: BinaryOp, left: &[u8], right: &[u8]) -> Str {
    let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    let mut result = Str::concat(&[if op == BinaryOp::BitOr { long } else { &long[..short.len()] }]);
    let pairs = result.make_mut().iter_mut().zip(short);
    match op {
        BinaryOp::BitAnd => pairs.for_each(|(byte, other)| *byte &= other),
        BinaryOp::BitOr => pairs.for_each(|(byte, other)| *byte |= other),
        _ => pairs.for_each(|(byte, other)| *byte ^= other),
    }
    result
}

impl Vm {
    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        use BinaryOp::*;
        if left.tag() == Tag::Ref || right.tag() == Tag::Ref {
            return self.binary(op, &left.read(), &right.read());
        }
        match (op, left.view(), right.view()) {
            (Concat, ..) => {
                // Converting one operand can run PHP that overwrites the other.
                let right = right.clone();
                let (left, right) = (self.to_str(left)?, self.to_str(&right)?);
                self.reserve(left.len() + right.len(), 1)?;
                Ok(Str::concat(&[&left, &right]).into())
            }
            (Add, View::Array(left), View::Array(right)) => Ok(union(left, right).into()),
            (BitAnd | BitOr | BitXor, View::Str(left), View::Str(right)) => Ok(bytewise(op, left, right).into()),
            (Add | Sub | Mul | Div | Pow, ..) => {
                let (a, b) = match (quiet_number(left), quiet_number(right)) {
                    (Some(a), Some(b)) => (a, b),
                    _ => self.operands(op, left, right, Self::number_operand)?,
                };
                self.on_numbers(op, a, b).map(Value::from)
            }
            (_, View::Int(a), View::Int(b)) => self.on_ints(op, a, b).map(Value::from),
            (Mod | BitAnd | BitOr | BitXor | Shl | Shr, ..) => {
                let (a, b) = self.operands(op, left, right, Self::int_operand)?;
                self.on_ints(op, a, b).map(Value::from)
            }
        }
    }

    pub fn bit_not(&mut self, value: &Value) -> Result<Value> {
        Ok(match value.view() {
            View::Int(int) => (!int).into(),
            View::Float(float) => (!self.float_to_int_implicitly(float)?).into(),
            View::Str(string) => string.iter().map(|byte| !byte).collect::<Vec<u8>>().into(),
            View::Ref(reference) => self.bit_not(&reference.get())?,
            _ => return Err(self.type_error(format!("Cannot perform bitwise not on {}", self.type_name(value)))),
        })
    }

    #[inline]
    fn on_numbers(&mut self, op: BinaryOp, a: Number, b: Number) -> Result<Number> {
        Ok(match op {
            BinaryOp::Add => add_numbers(a, b),
            BinaryOp::Sub => subtract_numbers(a, b),
            BinaryOp::Mul => multiply_numbers(a, b),
            BinaryOp::Div if b.to_float() == 0.0 => return Err(self.throw("DivisionByZeroError", "Division by zero")),
            BinaryOp::Div => divide_numbers(a, b),
            _ => {
                if a.to_float() == 0.0 && b.to_float() < 0.0 {
                    self.deprecated("Power of base 0 and negative exponent is deprecated")?;
                }
                power(a, b)
            }
        })
    }

    #[inline]
    fn on_ints(&mut self, op: BinaryOp, a: i64, b: i64) -> Result<i64> {
        Ok(match op {
            BinaryOp::Mod if b == 0 => return Err(self.throw("DivisionByZeroError", "Modulo by zero")),
            BinaryOp::Mod => a.wrapping_rem(b),
            BinaryOp::BitAnd => a & b,
            BinaryOp::BitOr => a | b,
            BinaryOp::BitXor => a ^ b,
            _ if b < 0 => return Err(self.throw("ArithmeticError", "Bit shift by negative number")),
            BinaryOp::Shl if b >= 64 => 0,
            BinaryOp::Shl => a << b,
            _ => a >> b.min(63),
        })
    }

    fn operands<T>(
        &mut self,
        op: BinaryOp,
        left: &Value,
        right: &Value,
        convert: fn(&mut Self, &Value) -> Result<Option<T>>,
    ) -> Result<(T, T)> {
        // An error handler can overwrite the operands where they lie.
        let (left, right) = (left.clone(), right.clone());
        if let Some(a) = convert(self, &left)?
            && let Some(b) = convert(self, &right)?
        {
            return Ok((a, b));
        }
        Err(self.unsupported_operands(op, &left, &right))
    }

    #[cold]
    fn unsupported_operands(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Thrown {
        self.type_error(format!("Unsupported operand types: {} {op} {}", self.debug_type(left), self.debug_type(right)))
    }

    fn number_operand(&mut self, value: &Value) -> Result<Option<Number>> {
        Ok(match value.view() {
            View::Null | View::Bool(_) => Some(Number::Int(value.to_bool().into())),
            View::Str(string) => match parse_numeric(string) {
                Numeric::Whole(number) => Some(number),
                Numeric::Leading(number) => self.warn("A non-numeric value encountered").map(|()| Some(number))?,
                Numeric::No => None,
            },
            View::Object(object) => object.scalar().map(|(_, text)| parse_numeric(&text).or_zero()),
            _ => Number::of(value),
        })
    }

    fn int_operand(&mut self, value: &Value) -> Result<Option<i64>> {
        Ok(match (self.number_operand(value)?, value.as_str()) {
            (None, _) => None,
            (Some(Number::Int(int)), _) => Some(int),
            (Some(Number::Float(float)), None) => Some(self.float_to_int_implicitly(float)?),
            (Some(Number::Float(float)), Some(text)) => {
                if saturating_int(float) as f64 != float {
                    self.deprecated(format!(
                        "Implicit conversion from float-string \"{text}\" to int loses precision"
                    ))?;
                }
                Some(saturating_int(float))
            }
        })
    }
}
