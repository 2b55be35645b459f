//! The common cases of operators and members. Each gives `None`, having changed nothing, for any other.

use std::mem::ManuallyDrop;

use howdah_bytecode::{BinaryOp, CompareOp, TypeMask};

use super::instr::{Dst, Operand};
use crate::heap::{Cell, Frame};
use crate::{Key, Str, Tag, Value, View};

/// An operand's value, without a count of its own.
#[inline(always)]
pub(super) fn peek(frame: Frame, operand: Operand) -> ManuallyDrop<Value> {
    operand.cell(frame).target().peek()
}

/// The cell that holds a member's container.
#[inline(always)]
pub(super) fn base_cell(frame: Frame, base: Operand) -> Cell {
    let cell = base.cell(frame);
    cell.peek().as_indirect().unwrap_or(cell).target()
}

/// A defined operand, moved out of its cell if it is popped.
#[inline(always)]
pub(super) fn own(frame: Frame, operand: Operand) -> Option<Value> {
    let cell = operand.cell(frame);
    match cell.tag() {
        Tag::Uninit => None,
        Tag::Ref => (!operand.is_popped()).then(|| cell.read()),
        _ if operand.is_popped() => Some(cell.move_out()),
        _ => Some(cell.get()),
    }
}

#[inline(always)]
pub(super) fn release(frame: Frame, operand: Operand) {
    if operand.is_popped() {
        drop(operand.cell(frame).move_out());
    }
}

#[inline(always)]
pub(super) fn release_run(frame: Frame, first: Dst, count: u8) {
    first.cell(frame).run(count.into()).for_each(|cell| drop(cell.move_out()));
}

/// The cell that an assignment to `cell` writes, unless a type constrains it.
#[inline(always)]
pub(super) fn assignable(cell: Cell) -> Option<Cell> {
    match cell.peek().as_reference() {
        Some(reference) => (reference.constraints().get() == 0).then(|| reference.cell()),
        None => Some(cell),
    }
}

#[inline(always)]
fn as_floats(lhs: &Value, rhs: &Value) -> Option<(f64, f64)> {
    let widen = |value: &Value| value.as_float().or_else(|| Some(value.as_int()? as f64));
    Some((widen(lhs)?, widen(rhs)?))
}

#[inline(always)]
pub(super) fn arithmetic(op: BinaryOp, lhs: &Value, rhs: &Value) -> Option<Value> {
    if let (Some(a), Some(b)) = (lhs.as_int(), rhs.as_int()) {
        let shift = || u32::try_from(b).ok();
        return match op {
            BinaryOp::Add => a.checked_add(b),
            BinaryOp::Sub => a.checked_sub(b),
            BinaryOp::Mul => a.checked_mul(b),
            BinaryOp::Div if a.checked_rem(b)? != 0 => return Some((a as f64 / b as f64).into()),
            BinaryOp::Div => a.checked_div(b),
            BinaryOp::Mod => a.checked_rem(b),
            BinaryOp::BitAnd => Some(a & b),
            BinaryOp::BitOr => Some(a | b),
            BinaryOp::BitXor => Some(a ^ b),
            BinaryOp::Shl => a.checked_shl(shift()?),
            BinaryOp::Shr => a.checked_shr(shift()?),
            BinaryOp::Pow | BinaryOp::Concat => None,
        }
        .map(Value::from);
    }
    let (a, b) = as_floats(lhs, rhs)?;
    match op {
        BinaryOp::Add => Some((a + b).into()),
        BinaryOp::Sub => Some((a - b).into()),
        BinaryOp::Mul => Some((a * b).into()),
        BinaryOp::Div if b != 0.0 => Some((a / b).into()),
        _ => None,
    }
}

/// Applies an assigning operator to a cell, where the result has the type that was there.
#[inline(always)]
pub(super) fn modify(op: BinaryOp, cell: Cell, operand: &Value) -> Option<()> {
    if op == BinaryOp::Concat {
        return crate::exec::append_in_place(cell, &operand.clone()).then_some(());
    }
    let cell = cell.target();
    arithmetic(op, &cell.peek(), operand).filter(|new| new.tag() == cell.tag()).map(|new| cell.init(new))
}

#[inline(always)]
pub(super) fn step(cell: Cell, by: i8) -> Option<()> {
    let cell = cell.target();
    cell.peek().as_int()?.checked_add(by.into()).map(|new| cell.init(new.into()))
}

#[inline]
pub(super) fn compare(op: CompareOp, lhs: &Value, rhs: &Value) -> Option<bool> {
    let ordering = match (op, lhs.view(), rhs.view()) {
        _ if lhs.is_uninit() || rhs.is_uninit() => return None,
        (CompareOp::Identical | CompareOp::NotIdentical, left, right) => {
            let is_identical = match (left, right) {
                _ if lhs.tag() != rhs.tag() => false,
                (View::Str(a), View::Str(b)) => a == b,
                (View::Float(a), View::Float(b)) => a == b,
                (View::Array(a), View::Array(b)) if a.len() == b.len() && !a.is_empty() => return None,
                (View::Array(a), View::Array(b)) => a.len() == b.len(),
                (View::Null, _) => true,
                _ => lhs.payload() == rhs.payload(),
            };
            return Some(is_identical == (op == CompareOp::Identical));
        }
        (_, View::Int(a), View::Int(b)) => a.cmp(&b),
        (_, View::Str(a), View::Str(b)) => crate::ops::compare_strs(a, b).cmp(&0),
        _ => as_floats(lhs, rhs).and_then(|(a, b)| a.partial_cmp(&b))?,
    };
    match op {
        CompareOp::Equal => Some(ordering.is_eq()),
        CompareOp::NotEqual => Some(ordering.is_ne()),
        CompareOp::Less => Some(ordering.is_lt()),
        CompareOp::LessOrEqual => Some(ordering.is_le()),
        CompareOp::Greater => Some(ordering.is_gt()),
        CompareOp::GreaterOrEqual => Some(ordering.is_ge()),
        CompareOp::Identical | CompareOp::NotIdentical | CompareOp::Spaceship => None,
    }
}

#[inline(always)]
pub(super) fn truth(value: &Value) -> Option<bool> {
    match value.tag() {
        Tag::Bool | Tag::Int => Some(value.payload() != 0),
        Tag::Uninit | Tag::Float => None,
        _ => Some(value.to_bool()),
    }
}

#[inline(always)]
pub(super) fn key(value: &Value) -> Option<Key<'_>> {
    value.as_int().map(Key::Int).or_else(|| value.as_str().map(Key::from))
}

/// An element of an array or a byte of a string. One that is missing is undefined.
#[inline(always)]
pub(super) fn element(base: &Value, index: &Value) -> Option<Value> {
    match base.as_array() {
        Some(array) => Some(array.find(key(index)?).map_or(Value::UNINIT, Cell::read)),
        None => {
            let byte = base.as_str()?.get(usize::try_from(index.as_int()?).ok()?);
            Some(byte.map_or(Value::UNINIT, |&byte| Str::from_byte(byte).into()))
        }
    }
}

/// Whether a mask takes a value as it is, without looking at its class.
#[inline(always)]
pub(super) fn accepts(mask: TypeMask, value: &Value) -> bool {
    mask.intersects(match value.tag() {
        Tag::Null => TypeMask::NULL,
        Tag::Bool if value.payload() == 0 => TypeMask::FALSE,
        Tag::Bool => TypeMask::TRUE,
        Tag::Int => TypeMask::INT,
        Tag::Float => TypeMask::FLOAT,
        Tag::Str => TypeMask::STRING,
        Tag::Array => TypeMask::ARRAY,
        Tag::Object => TypeMask::OBJECT,
        _ => TypeMask::NONE,
    })
}
