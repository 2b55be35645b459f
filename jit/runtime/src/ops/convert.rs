//! Casts, and the implicit conversions that operators and array keys make.

use howdah_bytecode::CastKind;

use super::{Number, float_to_str, int_to_str, parse_numeric};
use crate::{Array, Callable, KeyBuf, Object, Result, Str, Tag, Value, View, Vm};

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;

#[inline]
fn fits_int(float: f64) -> bool {
    (-TWO_TO_THE_63..TWO_TO_THE_63).contains(&float)
}

/// The integer that equals a float, if there is one.
#[inline]
pub fn exact_int(float: f64) -> Option<i64> {
    (fits_int(float) && float as i64 as f64 == float).then_some(float as i64)
}

/// What `(int)` makes of a float: it wraps around, and what isn't finite is 0.
#[inline]
pub fn wrapping_int(float: f64) -> i64 {
    if fits_int(float) { float as i64 } else { (float % (2.0 * TWO_TO_THE_63)) as i128 as i64 }
}

/// What `(int)` makes of a float that was read from a string.
#[inline]
pub fn saturating_int(float: f64) -> i64 {
    if float.is_finite() { float as i64 } else { 0 }
}

#[inline]
pub fn str_to_int(text: &[u8]) -> i64 {
    match parse_numeric(text).or_zero() {
        Number::Int(int) => int,
        Number::Float(float) => saturating_int(float),
    }
}

pub fn str_to_float(text: &[u8]) -> f64 {
    match parse_numeric(text) {
        super::Numeric::No => 0.0,
        numeric if numeric.or_zero() == Number::Int(0) && text.trim_ascii_start().starts_with(b"-") => -0.0,
        numeric => numeric.or_zero().to_float(),
    }
}

impl Value {
    /// Whether the value is truthy. Unlike [`Vm::to_bool`], it doesn't warn of NAN.
    #[inline]
    pub fn to_bool(&self) -> bool {
        match self.view() {
            View::Null => false,
            View::Bool(bool) => bool,
            View::Int(int) => int != 0,
            View::Float(float) => float != 0.0,
            View::Str(string) => !matches!(**string, [] | [b'0']),
            View::Array(array) => !array.is_empty(),
            View::Object(object) => object.scalar().is_none_or(|(is_truthy, _)| is_truthy),
            View::Resource(_) => true,
            View::Ref(reference) => reference.get().to_bool(),
        }
    }
}

impl Vm {
    pub fn cast(&mut self, kind: CastKind, value: &Value) -> Result<Value> {
        Ok(match kind {
            CastKind::Bool => self.to_bool(value)?.into(),
            CastKind::Int => self.to_int(value)?.into(),
            CastKind::Float => self.to_float(value)?.into(),
            CastKind::Str => self.to_str(value)?.into(),
            CastKind::Array => self.to_array(value)?.into(),
            CastKind::Object => self.to_object(value)?.into(),
        })
    }

    #[inline]
    pub fn to_bool(&mut self, value: &Value) -> Result<bool> {
        let truth = value.to_bool();
        if matches!(value.tag(), Tag::Float | Tag::Ref) {
            self.warn_if_nan(value, "bool")?;
        }
        Ok(truth)
    }

    pub fn to_int(&mut self, value: &Value) -> Result<i64> {
        Ok(match value.view() {
            View::Int(int) => int,
            View::Float(float) => self.float_to_int(float)?,
            View::Str(string) => str_to_int(string),
            View::Null | View::Bool(_) | View::Array(_) => value.to_bool().into(),
            View::Resource(resource) => resource.id().into(),
            View::Object(object) if let Some((_, text)) = object.scalar() => str_to_int(&text),
            View::Object(object) => self.warn(self.unconvertible(object, "int")).map(|()| 1)?,
            View::Ref(reference) => self.to_int(&reference.get())?,
        })
    }

    pub fn to_float(&mut self, value: &Value) -> Result<f64> {
        Ok(match value.view() {
            View::Float(float) => float,
            View::Str(string) => str_to_float(string),
            View::Object(object) if let Some((_, text)) = object.scalar() => self.to_float(&text.into())?,
            View::Object(object) => self.warn(self.unconvertible(object, "float")).map(|()| 1.0)?,
            View::Ref(reference) => self.to_float(&reference.get())?,
            _ => self.to_int(value)? as f64,
        })
    }

    #[inline]
    pub fn to_str(&mut self, value: &Value) -> Result<Str> {
        match value.as_str() {
            Some(string) => Ok(string.clone()),
            None => self.other_to_str(value),
        }
    }

    fn other_to_str(&mut self, value: &Value) -> Result<Str> {
        Ok(match value.view() {
            View::Str(string) => string.clone(),
            View::Int(int) => int_to_str(int),
            View::Float(float) => {
                self.warn_if_nan(value, "string")?;
                float_to_str(float, self.ini.precision)
            }
            View::Null | View::Bool(false) => Str::empty(),
            View::Bool(true) => Str::from_byte(b'1'),
            View::Array(_) => self.warn("Array to string conversion").map(|()| "Array".into())?,
            View::Resource(resource) => format!("Resource id #{}", resource.id()).into(),
            View::Object(object) => match self.stringify(object)? {
                Some(string) => string,
                None => return Err(self.error(self.unconvertible(object, "string"))),
            },
            View::Ref(reference) => self.to_str(&reference.get())?,
        })
    }

    /// What an object's `__toString` returns, if it has one.
    pub fn stringify(&mut self, object: &Object) -> Result<Option<Str>> {
        let Some(method) = self.class_of(object).magic.to_string.clone() else { return Ok(None) };
        let result = self.call_with(&Callable::method(&method, object), [])?;
        Ok(result.into_read().into_str().ok())
    }

    pub fn to_array(&mut self, value: &Value) -> Result<Array> {
        let value = value.read();
        self.warn_if_nan(&value, "array")?;
        match value.view() {
            View::Array(array) => Ok(array.clone()),
            View::Null => Ok(Array::new()),
            View::Object(object) => self.object_to_array(object),
            _ => Ok([value].into_iter().collect()),
        }
    }

    pub fn to_object(&mut self, value: &Value) -> Result<Object> {
        let value = value.read();
        self.warn_if_nan(&value, "object")?;
        let mut props = Array::new();
        match value.view() {
            View::Object(object) => return Ok(object.clone()),
            View::Array(array) => props = array.clone(),
            View::Null => {}
            _ => props.insert_named("scalar", value),
        }
        self.array_to_object(props)
    }

    /// The key that a value stands for, or `None` for an array or an object.
    pub fn to_key(&mut self, value: &Value) -> Result<Option<KeyBuf>> {
        Ok(Some(match value.view() {
            View::Int(int) => KeyBuf::Int(int),
            View::Str(string) => string.clone().into(),
            View::Bool(bool) => KeyBuf::Int(bool.into()),
            View::Float(float) => KeyBuf::Int(self.float_to_int_implicitly(float)?),
            View::Null => {
                self.deprecated("Using null as an array offset is deprecated, use an empty string instead")?;
                KeyBuf::Str(Str::empty())
            }
            View::Resource(resource) => {
                let id = resource.id();
                self.warn(format!("Resource ID#{id} used as offset, casting to integer ({id})"))?;
                KeyBuf::Int(id.into())
            }
            View::Array(_) | View::Object(_) => return Ok(None),
            View::Ref(reference) => return self.to_key(&reference.get()),
        }))
    }

    /// Converts as `(int)` does, with a warning if the float is out of range.
    #[inline]
    pub fn float_to_int(&mut self, float: f64) -> Result<i64> {
        if !fits_int(float) {
            self.warn(format!("The float {} is not representable as an int, cast occurred", float_to_str(float, -1)))?;
        }
        Ok(wrapping_int(float))
    }

    /// Converts where an integer is needed, which also deprecates losing a fraction.
    pub fn float_to_int_implicitly(&mut self, float: f64) -> Result<i64> {
        let int = self.float_to_int(float)?;
        if float.is_nan() || fits_int(float) && int as f64 != float {
            self.deprecated(format!(
                "Implicit conversion from float {} to int loses precision",
                float_to_str(float, -1)
            ))?;
        }
        Ok(int)
    }

    fn warn_if_nan(&mut self, value: &Value, target: &str) -> Result<()> {
        match value.read().as_float() {
            Some(float) if float.is_nan() => self.warn(format!("unexpected NAN value was coerced to {target}")),
            _ => Ok(()),
        }
    }

    pub(super) fn unconvertible(&self, object: &Object, target: &str) -> String {
        format!("Object of class {} could not be converted to {target}", self.debug_type(&object.into()))
    }

    /// A value as type errors describe what was given: `true`, `int`, or its class.
    pub fn type_name(&self, value: &Value) -> String {
        value.read().as_bool().map_or_else(|| self.debug_type(value), |bool| bool.to_string())
    }

    /// A value's type as it would be declared: `bool`, `int`, or its class.
    pub fn debug_type(&self, value: &Value) -> String {
        match value.view() {
            View::Null => "null".into(),
            View::Bool(_) => "bool".into(),
            View::Int(_) => "int".into(),
            View::Float(_) => "float".into(),
            View::Str(_) => "string".into(),
            View::Array(_) => "array".into(),
            View::Resource(_) => "resource".into(),
            // An anonymous class's name goes on, after a null byte, with where it was declared.
            View::Object(object) => self.class_of(object).name.to_string().split('\0').take(1).collect(),
            View::Ref(reference) => self.debug_type(&reference.get()),
        }
    }
}

/// A string with escapes for whatever isn't printable.
pub fn escape(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' | b'\r' | b'\t' | b'\\' => byte.escape_ascii().to_string(),
        0x0b => "\\v".to_owned(),
        0x0c => "\\f".to_owned(),
        0x1b => "\\e".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02X}"),
    };
    bytes.iter().map(escape).collect()
}
