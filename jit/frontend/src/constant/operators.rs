//! Operators on literals. Each gives up where the result is not plain: the runtime knows the rest.

use std::{borrow::Cow, cmp::Ordering};

use howdah_bytecode::{BinaryOp, CastKind, CompareOp, Literal, TypeMask};
use php_ast::{BinaryOp as Operator, UnaryPrefixOp};

/// The instruction's operator for one in the source, if it is arithmetic or bitwise.
pub fn arithmetic_op(op: Operator) -> Option<BinaryOp> {
    Some(match op {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Sub,
        Operator::Mul => BinaryOp::Mul,
        Operator::Div => BinaryOp::Div,
        Operator::Mod => BinaryOp::Mod,
        Operator::Pow => BinaryOp::Pow,
        Operator::BitwiseAnd => BinaryOp::BitAnd,
        Operator::BitwiseOr => BinaryOp::BitOr,
        Operator::BitwiseXor => BinaryOp::BitXor,
        Operator::ShiftLeft => BinaryOp::Shl,
        Operator::ShiftRight => BinaryOp::Shr,
        _ => return None,
    })
}

pub fn compare_op(op: Operator) -> Option<CompareOp> {
    Some(match op {
        Operator::Equal => CompareOp::Equal,
        Operator::NotEqual => CompareOp::NotEqual,
        Operator::Identical => CompareOp::Identical,
        Operator::NotIdentical => CompareOp::NotIdentical,
        Operator::Less => CompareOp::Less,
        Operator::LessOrEqual => CompareOp::LessOrEqual,
        Operator::Greater => CompareOp::Greater,
        Operator::GreaterOrEqual => CompareOp::GreaterOrEqual,
        Operator::Spaceship => CompareOp::Spaceship,
        _ => return None,
    })
}

pub fn type_of(value: &Literal) -> TypeMask {
    match value {
        Literal::Null => TypeMask::NULL,
        Literal::Bool(false) => TypeMask::FALSE,
        Literal::Bool(true) => TypeMask::TRUE,
        Literal::Int(_) => TypeMask::INT,
        Literal::Float(_) => TypeMask::FLOAT,
        Literal::Str(_) => TypeMask::STRING,
        Literal::Array(_) => TypeMask::ARRAY,
    }
}

/// Converting NAN warns, so it has no answer here.
pub fn is_truthy(value: &Literal) -> Option<bool> {
    Some(match value {
        Literal::Null => false,
        Literal::Bool(bool) => *bool,
        Literal::Int(int) => *int != 0,
        Literal::Float(float) => float.partial_cmp(&0.0)?.is_ne(),
        Literal::Str(bytes) => !matches!(&bytes[..], b"" | b"0"),
        Literal::Array(entries) => !entries.is_empty(),
    })
}

/// A value as a string. A float's depends on the `precision` setting.
pub fn text(value: &Literal) -> Option<Cow<'_, [u8]>> {
    Some(match value {
        Literal::Null | Literal::Bool(false) => Cow::Borrowed(b""),
        Literal::Bool(true) => Cow::Borrowed(b"1"),
        Literal::Int(int) => int.to_string().into_bytes().into(),
        Literal::Str(bytes) => Cow::Borrowed(bytes),
        Literal::Float(_) | Literal::Array(_) => return None,
    })
}

fn number(value: &Literal) -> Option<f64> {
    match *value {
        Literal::Int(int) => Some(int as f64),
        Literal::Float(float) => Some(float),
        _ => None,
    }
}

pub fn cast(to: CastKind, value: &Literal) -> Option<Literal> {
    match (to, value) {
        (CastKind::Bool, _) => is_truthy(value).map(Literal::Bool),
        (CastKind::Float, _) => number(value).map(Literal::Float),
        (CastKind::Str, _) => Some(Literal::Str((*text(value)?).into())),
        (CastKind::Int, Literal::Int(_)) | (CastKind::Array, Literal::Array(_)) => Some(value.clone()),
        _ => None,
    }
}

pub fn unary(op: UnaryPrefixOp, value: &Literal) -> Option<Literal> {
    match (op, value) {
        (UnaryPrefixOp::Negate, _) => arithmetic(BinaryOp::Mul, value, &Literal::Int(-1)),
        (UnaryPrefixOp::Plus, _) => arithmetic(BinaryOp::Mul, value, &Literal::Int(1)),
        (UnaryPrefixOp::BooleanNot, _) => Some(Literal::Bool(!is_truthy(value)?)),
        (UnaryPrefixOp::BitwiseNot, Literal::Int(int)) => Some(Literal::Int(!int)),
        _ => None,
    }
}

pub fn binary(op: Operator, lhs: &Literal, rhs: &Literal) -> Option<Literal> {
    match arithmetic_op(op) {
        Some(op) => arithmetic(op, lhs, rhs),
        None if op == Operator::LogicalXor => Some(Literal::Bool(is_truthy(lhs)? != is_truthy(rhs)?)),
        None => compare(compare_op(op)?, lhs, rhs),
    }
}

fn arithmetic(op: BinaryOp, lhs: &Literal, rhs: &Literal) -> Option<Literal> {
    if let (&Literal::Int(lhs), &Literal::Int(rhs)) = (lhs, rhs)
        && let Some(int) = integer_arithmetic(op, lhs, rhs)
    {
        return Some(Literal::Int(int));
    }
    let (lhs, rhs) = (number(lhs)?, number(rhs)?);
    Some(Literal::Float(match op {
        BinaryOp::Add => lhs + rhs,
        BinaryOp::Sub => lhs - rhs,
        BinaryOp::Mul => lhs * rhs,
        BinaryOp::Div if rhs != 0.0 => lhs / rhs,
        _ => return None,
    }))
}

fn integer_arithmetic(op: BinaryOp, lhs: i64, rhs: i64) -> Option<i64> {
    match op {
        BinaryOp::Add => lhs.checked_add(rhs),
        BinaryOp::Sub => lhs.checked_sub(rhs),
        BinaryOp::Mul => lhs.checked_mul(rhs),
        BinaryOp::Div => (lhs.checked_rem(rhs)? == 0).then(|| lhs / rhs),
        BinaryOp::Mod => lhs.checked_rem(rhs),
        BinaryOp::Pow => lhs.checked_pow(rhs.try_into().ok()?),
        BinaryOp::BitAnd => Some(lhs & rhs),
        BinaryOp::BitOr => Some(lhs | rhs),
        BinaryOp::BitXor => Some(lhs ^ rhs),
        BinaryOp::Shl => lhs.checked_shl(rhs.try_into().ok()?),
        BinaryOp::Shr => lhs.checked_shr(rhs.try_into().ok()?),
        BinaryOp::Concat => None,
    }
}

fn compare(op: CompareOp, lhs: &Literal, rhs: &Literal) -> Option<Literal> {
    let order = || match (lhs, rhs) {
        (Literal::Int(lhs), Literal::Int(rhs)) => Some(lhs.cmp(rhs)),
        _ => number(lhs)?.partial_cmp(&number(rhs)?),
    };
    Some(Literal::Bool(match op {
        CompareOp::Identical => lhs == rhs,
        CompareOp::NotIdentical => lhs != rhs,
        CompareOp::Equal => order()?.is_eq(),
        CompareOp::NotEqual => order()?.is_ne(),
        CompareOp::Less => order()?.is_lt(),
        CompareOp::LessOrEqual => order()?.is_le(),
        CompareOp::Greater => order()?.is_gt(),
        CompareOp::GreaterOrEqual => order()?.is_ge(),
        CompareOp::Spaceship => return order().map(|order: Ordering| Literal::Int(order as i64)),
    }))
}
