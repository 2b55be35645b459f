//! The common cases of operators. Each gives nothing, having changed nothing, for any other.
//!
//! Those that are kept out of line take cells and give values, so that a handler lends them nothing from
//! its own native frame, which would keep it from ending in a jump. For nothing, they give an undefined value.

use howdah_bytecode::{BinaryOp, CastKind, CompareOp, StepOp};

use crate::heap::{self, Cell};
use crate::ops::{self, Number};
use crate::{Array, Key, Str, Tag, Value, View};

#[inline(always)]
pub(super) fn defined(value: Value) -> Option<Value> {
    (!value.is_uninit()).then_some(value)
}

/// The cell that an assignment to `cell` writes, unless a type constrains it.
#[inline(always)]
pub(super) fn assignable(cell: Cell) -> Option<Cell> {
    match cell.peek().as_reference() {
        Some(reference) => {
            std::hint::cold_path();
            (reference.constraints().get() == 0).then(|| reference.cell())
        }
        None => Some(cell),
    }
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
    let (a, b) = (Number::of(lhs)?.to_float(), Number::of(rhs)?.to_float());
    match op {
        BinaryOp::Add => Some((a + b).into()),
        BinaryOp::Sub => Some((a - b).into()),
        BinaryOp::Mul => Some((a * b).into()),
        BinaryOp::Div if b != 0.0 => Some((a / b).into()),
        _ => None,
    }
}

/// Arithmetic that overflows, or whose operands become numbers without a warning.
#[inline(never)]
pub(super) fn coercing_arithmetic(op: BinaryOp, lhs: Cell, rhs: Cell) -> Value {
    let (lhs, rhs) = (&lhs.peek(), &rhs.peek());
    arithmetic(op, lhs, rhs).or_else(|| Some(ops::quiet_arithmetic(op, lhs, rhs)?.into())).unwrap_or(Value::UNINIT)
}

/// Applies an assigning operator to a value's own cell, where the result has the type that was there.
#[inline(always)]
pub(super) fn modify(op: BinaryOp, cell: Cell, operand: Cell) -> Option<()> {
    if op == BinaryOp::Concat {
        return append(cell, operand).then_some(());
    }
    arithmetic(op, &cell.peek(), &operand.peek()).filter(|new| new.tag() == cell.tag()).map(|new| cell.init(new))
}

#[inline(always)]
pub(super) fn step_size(op: StepOp) -> i8 {
    if op.is_increment() { 1 } else { -1 }
}

/// Gives the integer that was there.
#[inline(always)]
pub(super) fn step(cell: Cell, by: i8) -> Option<i64> {
    let old = cell.peek().as_int()?;
    cell.init(old.checked_add(by.into())?.into());
    Some(old)
}

/// Gives the expression's value.
#[inline(always)]
pub(super) fn step_by(cell: Cell, op: StepOp) -> Option<Value> {
    step(cell, step_size(op)).map(|old| if op.is_postfix() { old.into() } else { cell.get() })
}

#[inline(never)]
pub(super) fn append(cell: Cell, more: Cell) -> bool {
    crate::exec::append_in_place(cell, &more.get())
}

#[inline(never)]
pub(super) fn concat(lhs: Cell, rhs: Cell) -> Value {
    match (lhs.peek().as_str(), rhs.peek().as_str()) {
        (Some(lhs), Some(rhs)) => Str::concat(&[lhs, rhs]).into(),
        _ => join_cells([lhs, rhs].into_iter()),
    }
}

#[inline(never)]
pub(super) fn join(first: Cell, count: u32) -> Value {
    join_cells(first.run(count))
}

#[inline(always)]
fn join_cells(cells: impl Iterator<Item = Cell> + Clone) -> Value {
    let length = cells.clone().try_fold(0, |length, cell| match cell.peek().view() {
        View::Str(part) => Some(length + part.len()),
        View::Int(_) => Some(length + 8),
        _ => None,
    });
    // One doubling past the limit still fits in the heap, but many parts at once might not.
    let Some(length) = length.filter(|&length| length < 1 << 20 || heap::fits(length as u64)) else {
        return Value::UNINIT;
    };
    let mut joined = Str::with_capacity(length);
    for part in cells.map(Cell::peek) {
        match part.as_str() {
            Some(part) => joined.push(part),
            None => joined.push_int(part.payload() as i64),
        }
    }
    joined.into()
}

#[inline(never)]
pub(super) fn cast(to: CastKind, cell: Cell) -> Value {
    let value = cell.peek();
    match (to, value.view()) {
        _ if value.is_uninit() => Value::UNINIT,
        (CastKind::Str, View::Str(_)) | (CastKind::Array, View::Array(_)) | (CastKind::Int, View::Int(_)) => cell.get(),
        (CastKind::Str, View::Int(int)) => ops::int_to_str(int).into(),
        (CastKind::Int, View::Str(text)) => ops::str_to_int(text).into(),
        (CastKind::Int, View::Float(float)) if float.abs() < i64::MAX as f64 => (float as i64).into(),
        (CastKind::Int, View::Bool(bool)) => i64::from(bool).into(),
        (CastKind::Float, View::Int(int)) => (int as f64).into(),
        (CastKind::Array, View::Null) => Array::new().into(),
        (CastKind::Bool, _) => truth(&value).map_or(Value::UNINIT, Value::from),
        _ => Value::UNINIT,
    }
}

#[inline(always)]
pub(super) fn identical(lhs: &Value, rhs: &Value) -> Option<bool> {
    if lhs.tag() != rhs.tag() {
        return Some(false);
    }
    if let (Some(a), Some(b)) = (lhs.as_str(), rhs.as_str()) {
        return Some(a == b);
    }
    match (lhs.as_array(), rhs.as_array()) {
        (Some(a), Some(b)) => (a.len() != b.len() || a.is_empty()).then(|| a.len() == b.len()),
        _ if lhs.tag() == Tag::Float => Some(lhs.as_float() == rhs.as_float()),
        _ => Some(lhs.payload() == rhs.payload() || lhs.tag() == Tag::Null),
    }
}

/// Any comparison but for identity.
#[inline(never)]
pub(super) fn compare(op: CompareOp, lhs: Cell, rhs: Cell) -> Value {
    ops::quiet_compare(op, &lhs.peek(), &rhs.peek()).unwrap_or(Value::UNINIT)
}

/// A float is left out, as one that is not a number warns.
#[inline(always)]
pub(super) fn truth(value: &Value) -> Option<bool> {
    if matches!(value.tag(), Tag::Bool | Tag::Int) {
        return Some(value.payload() != 0);
    }
    match (value.as_str(), value.as_array()) {
        (Some(string), _) => Some(!matches!(**string, [] | [b'0'])),
        (_, Some(array)) => Some(!array.is_empty()),
        _ if let Some(object) = value.as_object() => (!object.has(crate::heap::ObjectFlags::SCALAR)).then_some(true),
        _ => (value.tag() == Tag::Null).then_some(false),
    }
}

#[inline(always)]
pub(super) fn key(value: &Value) -> Option<Key<'_>> {
    match value.as_str() {
        Some(string) => Some(string.into()),
        None => value.as_int().map(Key::Int),
    }
}
