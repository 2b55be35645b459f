//! The conversions between scalars that a declared type allows.

use howdah_bytecode::TypeMask;

use super::mask_of;
use crate::ops::{self, Number, Numeric};
use crate::{Result, Value, View, Vm};

impl Vm {
    /// Converts a value to the first of `int`, `float`, `string` and `bool` in `mask` that can hold it.
    /// Strict types only widen an integer.
    pub fn coerce_scalar(&mut self, mask: TypeMask, value: &Value, is_strict: bool) -> Result<Option<Value>> {
        if mask.contains(mask_of(value)) {
            return Ok(Some(value.read()));
        }
        let number = match value.view() {
            View::Ref(reference) => return self.coerce_scalar(mask, &reference.get(), is_strict),
            View::Int(int) if mask.contains(TypeMask::FLOAT) => return Ok(Some((int as f64).into())),
            _ if is_strict => return Ok(None),
            View::Object(object)
                if mask.contains(TypeMask::STRING) && self.class_of(object).magic.to_string.is_some() =>
            {
                return Ok(Some(self.to_str(value)?.into()));
            }
            View::Null | View::Array(_) | View::Object(_) | View::Resource(_) => return Ok(None),
            View::Bool(bool) => Some(Number::Int(bool.into())),
            View::Int(int) => Some(Number::Int(int)),
            View::Float(float) => Some(Number::Float(float)),
            View::Str(string) => match ops::parse_numeric(string) {
                Numeric::Whole(number) => Some(number),
                Numeric::Leading(_) | Numeric::No => None,
            },
        };
        Ok(Some(match number {
            Some(Number::Int(int)) if mask.contains(TypeMask::INT) => int.into(),
            Some(Number::Int(int)) if mask.contains(TypeMask::FLOAT) => (int as f64).into(),
            Some(Number::Float(float)) if mask.contains(TypeMask::FLOAT) => float.into(),
            Some(Number::Float(float)) if mask.contains(TypeMask::INT) && ops::exact_int(float.trunc()).is_some() => {
                self.truncate_for_type(float, value)?.into()
            }
            _ if mask.contains(TypeMask::STRING) => self.to_str(value)?.into(),
            _ if mask.contains(TypeMask::BOOL) => {
                if value.as_float().is_some_and(f64::is_nan) {
                    self.warn("unexpected NAN value was coerced to bool")?;
                }
                value.to_bool().into()
            }
            _ => return Ok(None),
        }))
    }

    fn truncate_for_type(&mut self, float: f64, original: &Value) -> Result<i64> {
        if float.fract() != 0.0 {
            let source = match original.as_str() {
                Some(string) => format!("float-string \"{string}\""),
                None => format!("float {}", ops::float_to_str(float, -1)),
            };
            self.deprecated(format!("Implicit conversion from {source} to int loses precision"))?;
        }
        Ok(float as i64)
    }
}
