//! Folding one instruction, given its operands' types and definitions. The generator does this as it
//! emits, and `simplify` again once other passes have learnt more. It never adds an instruction.

use crate::ir::{Comparison, Field, FloatFn, FloatOp, Graph, Helper, IntOp, Op, Value};
use crate::types::Type;

pub(crate) enum Folded {
    Kept,
    /// It has been changed where it is.
    Rewritten,
    /// Its result is this other value.
    Is(Value),
    /// It has no result, and does nothing.
    Removed,
    AlwaysExits,
}

pub(crate) fn fold(graph: &mut Graph, value: Value) -> Folded {
    let (op, args) = (graph[value].op, graph[value].args.clone());
    let ty = |index: usize| args.get(index).map_or(Type::NEVER, |&arg| graph.ty(arg));
    let (a, b) = (ty(0), ty(1));
    let definition = args.first().map(|&arg| (graph[graph.root(arg)].op, graph[graph.root(arg)].args.first().copied()));

    let constant = match (op, definition) {
        (Op::Check(wanted) | Op::Refine(wanted), _) if a.is(wanted) => return Folded::Is(args[0]),
        (Op::Check(wanted), _) if !a.may_be(wanted) => return Folded::AlwaysExits,
        (Op::Is(wanted), _) if a.is(wanted) || !a.may_be(wanted) => Some(Type::bool(a.is(wanted))),
        (Op::Guard(expected), _) if a.constant().is_some() => {
            return if a == Type::bool(expected) { Folded::Removed } else { Folded::AlwaysExits };
        }
        (Op::Guard(expected), Some((Op::Not, Some(negated)))) => {
            return rewrite(graph, value, Op::Guard(!expected), negated);
        }
        (Op::InBounds, _) => match (upper_bound(graph, args[0]), b.int_constant()) {
            (Some(bound), Some(limit)) if bound < limit => return Folded::Is(args[0]),
            _ => None,
        },
        (Op::Divisor, _) if a.int_constant().is_some_and(|divisor| divisor != 0 && divisor != -1) => {
            return Folded::Is(args[0]);
        }
        (Op::IncRef | Op::DecRef, _) if !a.may_be(Type::COUNTED) => return Folded::Removed,

        (Op::Bits, _) if a.is(Type::INT) => return Folded::Is(args[0]),
        (Op::Bits, _) => a.constant().map(|payload| Type::int(payload as i64)),
        (Op::FromBits(ty), _) => a.constant().map(|payload| ty.with_constant(payload)),
        (Op::Int(op) | Op::Checked(op), _) => return fold_int(graph, value, op),
        (Op::Float(op), _) => {
            a.float_constant().zip(b.float_constant()).map(|(a, b)| Type::float(apply_float(op, a, b)))
        }
        (Op::FloatFn(FloatFn::Abs), _) => a.float_constant().map(|float| Type::float(float.abs())),
        (Op::IntToFloat, _) => a.int_constant().map(|int| Type::float(int as f64)),
        (Op::CompareInts(Comparison::Eq), Some((Op::Bits, Some(bool))))
            if graph.ty(bool).is(Type::BOOL) && b == Type::int(1) =>
        {
            return Folded::Is(bool);
        }
        (Op::CompareInts(comparison), _) => {
            a.int_constant().zip(b.int_constant()).map(|(a, b)| Type::bool(compare(comparison, a, b)))
        }
        (Op::CompareFloats(comparison), _) => {
            a.float_constant().zip(b.float_constant()).map(|(a, b)| Type::bool(compare(comparison, a, b)))
        }
        (Op::Not, Some((Op::Not, Some(negated)))) => return Folded::Is(negated),
        (Op::Not, _) => a.bool_constant().map(|holds| Type::bool(!holds)),
        (Op::And, _) if a == Type::bool(true) || b == Type::bool(false) => return Folded::Is(args[1]),
        (Op::And, _) if b == Type::bool(true) || a == Type::bool(false) => return Folded::Is(args[0]),
        (Op::Select, _) => {
            let chosen = a
                .bool_constant()
                .map(|holds| args[if holds { 1 } else { 2 }])
                .or((args[1] == args[2]).then_some(args[1]));
            return chosen.filter(|&chosen| graph.ty(chosen).is(graph.ty(value))).map_or(Folded::Kept, Folded::Is);
        }

        (Op::Field(Field::ObjectClass), _) => {
            a.class().filter(|_| a.is(Type::OBJECT)).map(|class| Type::int(class.0.into()))
        }
        (Op::Field(Field::StrLen), Some((Op::Char, _))) => Some(Type::int(1)),
        (Op::Byte, Some((Op::Char, Some(byte)))) if b == Type::int(0) => return Folded::Is(byte),
        (Op::Helper(Helper::Truth), _) if a.is(Type::BOOL) => return Folded::Is(args[0]),
        (Op::Offset(0), _) if a.is(Type::POINTER) => return Folded::Is(args[0]),
        (Op::Load(alias, 0), Some((Op::Offset(offset), Some(base)))) => {
            return rewrite(graph, value, Op::Load(alias, offset), base);
        }
        (Op::Store(alias, 0), Some((Op::Offset(offset), Some(base)))) => {
            return rewrite(graph, value, Op::Store(alias, offset), base);
        }
        (Op::StorePayload(alias, 0), Some((Op::Offset(offset), Some(base)))) => {
            return rewrite(graph, value, Op::StorePayload(alias, offset), base);
        }
        _ => None,
    };
    constant.map_or(Folded::Kept, |ty| Folded::Is(graph.constant(ty)))
}

fn rewrite(graph: &mut Graph, value: Value, op: Op, first: Value) -> Folded {
    (graph[value].op, graph[value].args[0]) = (op, first);
    Folded::Rewritten
}

/// The most that an integer can be, if it can't be negative.
fn upper_bound(graph: &Graph, value: Value) -> Option<i64> {
    let (inst, operand) =
        (&graph[value], |index: usize| graph.ty(graph[value].args[index]).int_constant().filter(|&int| int >= 0));
    match inst.op {
        Op::Byte => Some(255),
        Op::Field(Field::StrLen | Field::ArrayLen | Field::ArrayUsed) => Some(u32::MAX.into()),
        Op::InBounds => upper_bound(graph, inst.args[1]),
        Op::Int(IntOp::And) => operand(0).or(operand(1)),
        _ => inst.ty.int_constant().filter(|&int| int >= 0),
    }
}

fn fold_int(graph: &mut Graph, value: Value, op: IntOp) -> Folded {
    let (a, b, is_checked) = (graph[value].args[0], graph[value].args[1], graph[value].exit.is_some());
    let result = match (op, graph.ty(a).int_constant(), graph.ty(b).int_constant()) {
        (_, Some(a), Some(b)) => match apply_int(op, a, b) {
            Some((_, true)) if is_checked => return Folded::AlwaysExits,
            Some((result, _)) => result,
            None => return Folded::Kept,
        },
        (IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::Shr, _, Some(0))
        | (IntOp::Mul | IntOp::Div, _, Some(1)) => {
            return Folded::Is(a);
        }
        (IntOp::Add | IntOp::Or | IntOp::Xor, Some(0), _) | (IntOp::Mul, Some(1), _) => return Folded::Is(b),
        (IntOp::Mul | IntOp::And, Some(0), _) | (IntOp::Mul | IntOp::And, _, Some(0)) => 0,
        _ if is_checked
            && [a, b].iter().all(|&operand| {
                upper_bound(graph, operand).is_some_and(|bound| bound < 1 << if op == IntOp::Mul { 31 } else { 62 })
            }) =>
        {
            (graph[value].op, graph[value].exit) = (Op::Int(op), None);
            return Folded::Rewritten;
        }
        _ => return Folded::Kept,
    };
    Folded::Is(graph.constant(Type::int(result)))
}

/// The result, and whether it overflowed.
fn apply_int(op: IntOp, a: i64, b: i64) -> Option<(i64, bool)> {
    Some(match op {
        IntOp::Add => a.overflowing_add(b),
        IntOp::Sub => a.overflowing_sub(b),
        IntOp::Mul => a.overflowing_mul(b),
        IntOp::Div => (a.checked_div(b)?, false),
        IntOp::Rem => (a.checked_rem(b)?, false),
        IntOp::And => (a & b, false),
        IntOp::Or => (a | b, false),
        IntOp::Xor => (a ^ b, false),
        IntOp::Shl => (a.wrapping_shl(b as u32), false),
        IntOp::Shr => (a.wrapping_shr(b as u32), false),
    })
}

fn apply_float(op: FloatOp, a: f64, b: f64) -> f64 {
    match op {
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
    }
}

fn compare<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => a < b,
        Comparison::Le => a <= b,
    }
}
