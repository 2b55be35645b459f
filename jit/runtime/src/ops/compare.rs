//! Equality and order.
//!
//! An order is -1, 0 or 1. Values that can't be compared give 1 both ways round, which makes `<`, `>`
//! and `==` all false, since `$a > $b` is `$b < $a`.

use howdah_bytecode::CompareOp;

use super::{Ancestors, Number, float_to_str, int_to_str, parse_numeric};
use crate::heap::Addr;
use crate::{Array, Object, Result, Tag, Value, View, Vm};

const UNCOMPARABLE: i32 = 1;

#[inline(always)]
pub fn compare_floats(a: f64, b: f64) -> i32 {
    a.partial_cmp(&b).map_or(UNCOMPARABLE, |order| order as i32)
}

#[inline(always)]
pub(super) fn compare_numbers(a: Number, b: Number) -> i32 {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => a.cmp(&b) as i32,
        _ => compare_floats(a.to_float(), b.to_float()),
    }
}

/// Compares as numbers if both strings are numeric, and by bytes otherwise.
#[inline]
pub fn compare_strs(a: &[u8], b: &[u8]) -> i32 {
    compare_numeric_strs(a, b).unwrap_or_else(|| a.cmp(b) as i32)
}

#[inline]
pub fn loose_equal_strs(a: &[u8], b: &[u8]) -> bool {
    // Whatever can start a number comes no later than the digits.
    let may_be_number = |text: &[u8]| text.first().is_some_and(|&first| first <= b'9');
    a == b || may_be_number(a) && may_be_number(b) && compare_numeric_strs(a, b) == Some(0)
}

/// `None` also where rounding has made the numbers equal although their digits may differ.
#[inline]
fn compare_numeric_strs(a: &[u8], b: &[u8]) -> Option<i32> {
    let (x, y) = (parse_numeric(a).whole()?, parse_numeric(b).whole()?);
    let is_huge_int = |text: &[u8]| !text.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    match (x, y) {
        (Number::Float(x), Number::Float(y)) if x == y && (x.is_infinite() || is_huge_int(a) && is_huge_int(b)) => None,
        (Number::Float(x), Number::Int(_)) if is_huge_int(a) => Some(x.signum() as i32),
        (Number::Int(_), Number::Float(y)) if is_huge_int(b) => Some(-y.signum() as i32),
        _ => Some(compare_numbers(x, y)),
    }
}

impl Vm {
    pub fn compare_op(&mut self, op: CompareOp, left: &Value, right: &Value) -> Result<Value> {
        Ok(Value::from(match op {
            CompareOp::Equal => self.loose_equals(left, right)?,
            CompareOp::NotEqual => !self.loose_equals(left, right)?,
            CompareOp::Identical => self.strict_equals(left, right)?,
            CompareOp::NotIdentical => !self.strict_equals(left, right)?,
            CompareOp::Less => self.compare(left, right)? < 0,
            CompareOp::LessOrEqual => self.compare(left, right)? <= 0,
            CompareOp::Greater => self.compare(right, left)? < 0,
            CompareOp::GreaterOrEqual => self.compare(right, left)? <= 0,
            CompareOp::Spaceship => return self.compare(left, right).map(Value::from),
        }))
    }

    /// `<=>`
    #[inline]
    pub fn compare(&mut self, left: &Value, right: &Value) -> Result<i32> {
        if let (Some(a), Some(b)) = (left.as_object(), right.as_object()) {
            return self.compare_objects(&a.clone(), &b.clone(), &mut Ancestors::default());
        }
        match super::quiet_order_of_tuples(left, right) {
            Some(order) => Ok(order),
            None => self.compare_within(left, right, &mut Ancestors::default()),
        }
    }

    /// `==`
    #[inline]
    pub fn loose_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match (left.as_str(), right.as_str()) {
            (Some(a), Some(b)) => Ok(loose_equal_strs(a, b)),
            _ => Ok(self.compare(left, right)? == 0),
        }
    }

    /// `===`
    #[inline]
    pub fn strict_equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        match (left.view(), right.view()) {
            (View::Int(a), View::Int(b)) => Ok(a == b),
            (View::Str(a), View::Str(b)) => Ok(a == b),
            _ => self.identical_within(left, right, &mut Ancestors::default()),
        }
    }

    fn identical_within(&mut self, left: &Value, right: &Value, path: &mut Ancestors) -> Result<bool> {
        match (left.view(), right.view()) {
            (View::Ref(_), _) | (_, View::Ref(_)) => self.identical_within(&left.read(), &right.read(), path),
            (View::Null, View::Null) => Ok(true),
            (View::Float(a), View::Float(b)) => Ok(a == b),
            (View::Str(a), View::Str(b)) => Ok(a == b),
            (View::Array(a), View::Array(b)) if a.addr() != b.addr() && a.len() == b.len() => {
                self.descend(a.addr(), path, |vm, path| {
                    for ((key, value), (other_key, other)) in a.iter().zip(b) {
                        vm.pace_value(value)?;
                        if key != other_key || !vm.identical_within(value, other, path)? {
                            return Ok(false);
                        }
                    }
                    Ok(true)
                })
            }
            _ => Ok(left.tag() == right.tag() && left.payload() == right.payload()),
        }
    }

    fn compare_within(&mut self, left: &Value, right: &Value, path: &mut Ancestors) -> Result<i32> {
        Ok(match (left.view(), right.view()) {
            (View::Int(a), View::Int(b)) => a.cmp(&b) as i32,
            (View::Str(a), View::Str(b)) => compare_strs(a, b),
            (View::Ref(_), _) | (_, View::Ref(_)) => self.compare_within(&left.read(), &right.read(), path)?,
            // Comparing can run PHP, so containers are held for its duration.
            (View::Array(a), View::Array(b)) => self.compare_arrays(&a.clone(), &b.clone(), path)?,
            (View::Object(a), View::Object(b)) => self.compare_objects(&a.clone(), &b.clone(), path)?,
            (View::Object(_), View::Null) => 1,
            (View::Null, View::Object(_)) => -1,
            (View::Null, View::Str(b)) => -i32::from(!b.is_empty()),
            (View::Str(a), View::Null) => i32::from(!a.is_empty()),
            (View::Null | View::Bool(_), _) | (_, View::Null | View::Bool(_)) => {
                i32::from(left.to_bool()) - i32::from(right.to_bool())
            }
            (View::Object(object), _) | (_, View::Object(object)) if self.class_of(object).is_enum() => UNCOMPARABLE,
            (View::Object(object), _) => {
                let other = right.clone();
                self.object_like(&object.clone(), &other)?.map_or(Ok(1), |value| self.compare(&value, &other))?
            }
            (_, View::Object(object)) => {
                let other = left.clone();
                self.object_like(&object.clone(), &other)?.map_or(Ok(-1), |value| self.compare(&other, &value))?
            }
            (View::Array(_), _) => 1,
            (_, View::Array(_)) => -1,
            (View::Float(float), _) | (_, View::Float(float)) if float.is_nan() => UNCOMPARABLE,
            (View::Int(_) | View::Float(_), View::Str(text)) => self.compare_number_with_str(scalar_number(left), text),
            (View::Str(text), View::Int(_) | View::Float(_)) => {
                -self.compare_number_with_str(scalar_number(right), text)
            }
            _ => compare_numbers(scalar_number(left), scalar_number(right)),
        })
    }

    fn compare_number_with_str(&self, number: Number, text: &[u8]) -> i32 {
        match (number, parse_numeric(text).whole()) {
            (_, Some(other)) => compare_numbers(number, other),
            (Number::Int(int), None) => int_to_str(int).as_bytes().cmp(text) as i32,
            (Number::Float(float), None) => float_to_str(float, self.ini.precision).as_bytes().cmp(text) as i32,
        }
    }

    /// An object as a value of another's type. Without one, the object is the greater.
    fn object_like(&mut self, object: &Object, other: &Value) -> Result<Option<Value>> {
        match other.tag() {
            Tag::Str => Ok(self.stringify(object)?.map(Value::from)),
            Tag::Int if object.scalar().is_some() => Ok(Some(self.to_int(&object.into())?.into())),
            Tag::Float if object.scalar().is_some() => Ok(Some(self.to_float(&object.into())?.into())),
            Tag::Int => self.notice(self.unconvertible(object, "int")).map(|()| Some(1.into())),
            Tag::Float => self.notice(self.unconvertible(object, "float")).map(|()| Some(1.0.into())),
            _ => Ok(None),
        }
    }

    fn compare_arrays(&mut self, left: &Array, right: &Array, path: &mut Ancestors) -> Result<i32> {
        if left.addr() == right.addr() || left.len() != right.len() {
            return Ok(left.len().cmp(&right.len()) as i32);
        }
        self.descend(left.addr(), path, |vm, path| {
            for (key, value) in left {
                vm.pace_value(value)?;
                let order = right.get(key).map_or(Ok(UNCOMPARABLE), |other| vm.compare_within(value, other, path))?;
                if order != 0 {
                    return Ok(order);
                }
            }
            Ok(0)
        })
    }

    #[inline]
    fn compare_objects(&mut self, left: &Object, right: &Object, path: &mut Ancestors) -> Result<i32> {
        if left == right {
            return Ok(0);
        }
        if let Some(compare) = self.class_of(left).behavior.compare {
            self.check_native_stack()?;
            self.pace(1)?;
            return compare(self, left, right);
        }
        self.compare_plain_objects(left, right, path)
    }

    fn compare_plain_objects(&mut self, left: &Object, right: &Object, path: &mut Ancestors) -> Result<i32> {
        let class = self.class_of(left).clone();
        if let (Some(a), Some(b)) = (self.closure_callable(left), self.closure_callable(right)) {
            return Ok(if a.is_same(&b) { 0 } else { UNCOMPARABLE });
        }
        if class.id != self.class_of(right).id || class.is_enum() {
            return Ok(UNCOMPARABLE);
        }
        let (left, right) = (&self.initialized(left)?, &self.initialized(right)?);
        self.descend(left.addr(), path, |vm, path| {
            if left.dynamic_props().is_some() || right.dynamic_props().is_some() {
                let (left, right) = (vm.object_to_array(left)?, vm.object_to_array(right)?);
                return vm.compare_arrays(&left, &right, path);
            }
            for slot in 0..class.slots.len() as u32 {
                let (a, b) = (left.slot_value(slot), right.slot_value(slot));
                let order =
                    if a.is_uninit() == b.is_uninit() { vm.compare_within(&a, &b, path)? } else { UNCOMPARABLE };
                if order != 0 {
                    return Ok(order);
                }
            }
            Ok(0)
        })
    }

    /// Compares the insides of a container, unless it contains itself.
    fn descend<T>(
        &mut self,
        container: Addr,
        path: &mut Ancestors,
        compare: impl FnOnce(&mut Self, &mut Ancestors) -> Result<T>,
    ) -> Result<T> {
        path.within(self, container, compare)?
            .ok_or_else(|| self.error("Nesting level too deep - recursive dependency?"))
    }
}

/// A number, or a resource or string that is being compared as one.
fn scalar_number(value: &Value) -> Number {
    match value.view() {
        View::Resource(resource) => Number::Int(resource.id().into()),
        View::Str(text) => parse_numeric(text).or_zero(),
        _ => Number::of(value).unwrap_or(Number::Int(0)),
    }
}
