//! Operators on the operands for which they can neither warn nor throw, and so need no VM.

use howdah_bytecode::{BinaryOp, CompareOp};

use super::arithmetic::{divide_numbers, subtract_numbers};
use super::compare::compare_numbers;
use super::{Number, add_numbers, compare_strs, loose_equal_strs, multiply_numbers, parse_numeric, power};
use crate::{Tag, Value};

/// The number that a value is to arithmetic.
#[inline]
pub fn quiet_number(value: &Value) -> Option<Number> {
    match value.as_str() {
        Some(text) => parse_numeric(text).whole(),
        None if value.tag() == Tag::Null => Some(Number::Int(0)),
        None => Number::of(value).or_else(|| value.as_bool().map(|bool| Number::Int(bool.into()))),
    }
}

#[inline]
pub fn quiet_arithmetic(op: BinaryOp, lhs: &Value, rhs: &Value) -> Option<Number> {
    if !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Pow) {
        return None;
    }
    let (a, b) = (quiet_number(lhs)?, quiet_number(rhs)?);
    match op {
        BinaryOp::Add => Some(add_numbers(a, b)),
        BinaryOp::Sub => Some(subtract_numbers(a, b)),
        BinaryOp::Mul => Some(multiply_numbers(a, b)),
        BinaryOp::Div => (b.to_float() != 0.0).then(|| divide_numbers(a, b)),
        _ => (a.to_float() != 0.0).then(|| power(a, b)),
    }
}

/// What `<=>` gives for two scalars, or for two short lists of them, such as the tuples that heaps and sorts are given.
#[inline]
pub fn quiet_order_of_tuples(lhs: &Value, rhs: &Value) -> Option<i32> {
    const MAX_LENGTH: usize = 8;
    if let (Some(a), Some(b)) = (lhs.as_int(), rhs.as_int()) {
        return Some(a.cmp(&b) as i32);
    }
    let (Some(left), Some(right)) = (lhs.as_array(), rhs.as_array()) else { return quiet_order(lhs, rhs) };
    if left.addr() == right.addr() || left.len() != right.len() {
        return Some(left.len().cmp(&right.len()) as i32);
    }
    let pairs = left.as_slice().filter(|left| left.len() <= MAX_LENGTH)?.iter().zip(right.as_slice()?);
    pairs.map(|(left, right)| quiet_order(left, right)).find(|&order| order != Some(0)).unwrap_or(Some(0))
}

/// What `<=>` gives for two scalars.
#[inline]
pub fn quiet_order(lhs: &Value, rhs: &Value) -> Option<i32> {
    let is_number = |value: &Value| matches!(value.tag(), Tag::Int | Tag::Float | Tag::Str);
    let truth = |value: &Value| (Tag::Null..=Tag::Str).contains(&value.tag()).then(|| i32::from(value.to_bool()));
    match (lhs.as_str(), rhs.as_str()) {
        (Some(a), Some(b)) => Some(compare_strs(a, b)),
        _ if is_number(lhs) && is_number(rhs) => Some(compare_numbers(quiet_number(lhs)?, quiet_number(rhs)?)),
        (Some(text), _) if rhs.tag() == Tag::Null => Some((!text.is_empty()).into()),
        (_, Some(text)) if lhs.tag() == Tag::Null => Some(-i32::from(!text.is_empty())),
        _ => Some(truth(lhs)? - truth(rhs)?),
    }
}

/// Any comparison but for identity.
#[inline]
pub fn quiet_compare(op: CompareOp, lhs: &Value, rhs: &Value) -> Option<Value> {
    let is_equal = || match (lhs.as_str(), rhs.as_str()) {
        (Some(a), Some(b)) => Some(loose_equal_strs(a, b)),
        _ => Some(quiet_order(lhs, rhs)? == 0),
    };
    Some(Value::from(match op {
        CompareOp::Equal => is_equal()?,
        CompareOp::NotEqual => !is_equal()?,
        CompareOp::Less => quiet_order(lhs, rhs)? < 0,
        CompareOp::LessOrEqual => quiet_order(lhs, rhs)? <= 0,
        CompareOp::Greater => quiet_order(rhs, lhs)? < 0,
        CompareOp::GreaterOrEqual => quiet_order(rhs, lhs)? <= 0,
        CompareOp::Spaceship => return quiet_order(lhs, rhs).map(Value::from),
        CompareOp::Identical | CompareOp::NotIdentical => return None,
    }))
}
