//! Arithmetic, concatenation and casts.

use howdah_bytecode::{BinaryOp, CastKind, Src, StepOp};
use howdah_runtime::intrinsic::MathFunction;

use super::builder::Builder;
use super::operands::left_of;
use super::state::Lvalue;
use super::{Punt, Result, step_size, supported};
use crate::abi::BINARY_OPS;
use crate::ir::{Alias, Comparison, FloatFn, FloatOp, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

/// The floats from here up, in magnitude, have no integer.
const INT_RANGE: f64 = 9_223_372_036_854_775_808.0;

impl Builder<'_> {
    /// An operand of arithmetic as a number. It may be either kind.
    pub(super) fn number(&mut self, value: Value) -> Result<Value> {
        // Testing which kind it is costs little, but a guard's answer lets all that follows know too.
        if self.ty(value).is(Type::NUMBER) && self.demands.is_none() {
            return Ok(value);
        }
        let value = self.expect(value, Type::NUMBER)?;
        match self.ty(value) {
            ty if ty.is(Type::NUMBER) => Ok(value),
            ty if ty.is(Type::NULL) => Ok(self.int(0)),
            ty if ty.is(Type::BOOL) => Ok(self.bits(value)),
            _ => Err(Punt::Unsupported),
        }
    }

    /// Both operands' types are asked for before either is refused, so that each pair gets its own block.
    pub(super) fn numbers(&mut self, lhs: Value, rhs: Value) -> Result<(Value, Value)> {
        self.demand(lhs, Constraint::Tag);
        self.demand(rhs, Constraint::Tag);
        match (self.number(lhs), self.number(rhs)) {
            (_, Err(Punt::UnknownInput)) => Err(Punt::UnknownInput),
            (lhs, rhs) => Ok((lhs?, rhs?)),
        }
    }

    /// A number as a float.
    pub(super) fn widen(&mut self, number: Value) -> Value {
        match self.ty(number) {
            ty if ty.is(Type::FLOAT) => number,
            ty if ty.is(Type::INT) => self.emit(Op::IntToFloat, &[number], Type::FLOAT),
            _ => {
                let (is_int, bits) = (self.is(number, Type::INT), self.bits(number));
                let of_int = self.widen(bits);
                let of_float = self.emit(Op::FromBits(Type::FLOAT), &[bits], Type::FLOAT);
                self.select(is_int, of_int, of_float)
            }
        }
    }

    /// A float's whole part. Exits if no integer is that large.
    pub(super) fn truncate(&mut self, float: Value) -> Value {
        let magnitude = self.emit(Op::FloatFn(FloatFn::Abs), &[float], Type::FLOAT);
        let range = self.constant(Type::float(INT_RANGE));
        let fits = self.compare_floats(Comparison::Lt, magnitude, range);
        self.guard(fits, true);
        self.emit(Op::FloatToInt, &[float], Type::INT)
    }

    /// Computes one thing from two numbers that are both integers, and another from any other two.
    pub(super) fn by_kind_of_number(
        &mut self,
        (lhs, rhs): (Value, Value),
        of_ints: impl FnOnce(&mut Self, Value, Value) -> Result<Value>,
        of_others: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if self.ty(lhs).is(Type::INT) && self.ty(rhs).is(Type::INT) {
            return of_ints(self, lhs, rhs);
        }
        if self.ty(lhs).is(Type::FLOAT) || self.ty(rhs).is(Type::FLOAT) {
            return of_others(self);
        }
        let [left, right] = [lhs, rhs].map(|number| self.is(number, Type::INT));
        let are_ints = self.and(left, right);
        let of_ints = |this: &mut Self| {
            let [lhs, rhs] = [lhs, rhs].map(|number| this.refine(number, Type::INT));
            of_ints(this, lhs, rhs)
        };
        self.try_either(are_ints, of_ints, of_others)
    }

    pub(super) fn compare_floats(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.emit(Op::CompareFloats(comparison), &[a, b], Type::BOOL)
    }

    pub(super) fn guard_not_nan(&mut self, float: Value) {
        let is_number = self.compare_floats(Comparison::Eq, float, float);
        self.guard(is_number, true);
    }

    /// Applies an operator other than `.`.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Value> {
        let (lhs, rhs) = self.numbers(lhs, rhs)?;
        match op {
            BinaryOp::Pow if self.ty(rhs) == Type::int(2) => self.arithmetic(BinaryOp::Mul, lhs, lhs),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Pow => self.by_kind_of_number(
                (lhs, rhs),
                |this, lhs, rhs| this.int_arithmetic(op, lhs, rhs),
                |this| this.float_arithmetic(op, lhs, rhs),
            ),
            _ => {
                let (lhs, rhs) = (self.check(lhs, Type::INT)?, self.check(rhs, Type::INT)?);
                self.int_arithmetic(op, lhs, rhs)
            }
        }
    }

    fn float_arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Value> {
        match op {
            BinaryOp::Add => Ok(self.float_op(FloatOp::Add, lhs, rhs)),
            BinaryOp::Sub => Ok(self.float_op(FloatOp::Sub, lhs, rhs)),
            BinaryOp::Mul => Ok(self.float_op(FloatOp::Mul, lhs, rhs)),
            BinaryOp::Div => {
                let (divisor, zero) = (self.widen(rhs), self.constant(Type::float(0.0)));
                let is_zero = self.compare_floats(Comparison::Eq, divisor, zero);
                self.guard(is_zero, false);
                Ok(self.float_op(FloatOp::Div, lhs, divisor))
            }
            // A negative power of zero is deprecated.
            BinaryOp::Pow => {
                let ([base, exponent], zero) = ([lhs, rhs].map(|it| self.widen(it)), self.constant(Type::float(0.0)));
                let is_zero = self.compare_floats(Comparison::Eq, base, zero);
                let is_negative = self.compare_floats(Comparison::Lt, exponent, zero);
                let is_deprecated = self.and(is_zero, is_negative);
                self.guard(is_deprecated, false);
                Ok(self.math(MathFunction::Power, base, exponent))
            }
            _ => Err(Punt::Unsupported),
        }
    }

    fn float_op(&mut self, op: FloatOp, lhs: Value, rhs: Value) -> Value {
        let operands = [self.widen(lhs), self.widen(rhs)];
        self.emit(Op::Float(op), &operands, Type::FLOAT)
    }

    pub(super) fn divisor(&mut self, int: Value) -> Result<Value> {
        supported(!matches!(self.ty(int).int_constant(), Some(0 | -1)))?;
        Ok(self.emit_guard(Op::Divisor, &[int], self.ty(int)))
    }

    fn int_arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<Value> {
        let int_op = match op {
            BinaryOp::Add => IntOp::Add,
            BinaryOp::Sub => IntOp::Sub,
            BinaryOp::Mul => IntOp::Mul,
            BinaryOp::Div => IntOp::Div,
            BinaryOp::Mod => IntOp::Rem,
            BinaryOp::BitAnd => IntOp::And,
            BinaryOp::BitOr => IntOp::Or,
            BinaryOp::BitXor => IntOp::Xor,
            BinaryOp::Shl => IntOp::Shl,
            BinaryOp::Shr => IntOp::Shr,
            BinaryOp::Pow | BinaryOp::Concat => return Err(Punt::Unsupported),
        };
        Ok(match int_op {
            IntOp::Add | IntOp::Sub | IntOp::Mul if self.is_irregular() => self.overflowing(op, int_op, lhs, rhs),
            IntOp::Add | IntOp::Sub | IntOp::Mul => self.emit_guard(Op::Checked(int_op), &[lhs, rhs], Type::INT),
            IntOp::Div => {
                let rhs = self.divisor(rhs)?;
                let (whole, fraction) = (self.int_op(IntOp::Div, lhs, rhs), self.float_op(FloatOp::Div, lhs, rhs));
                let product = self.int_op(IntOp::Mul, whole, rhs);
                let is_exact = self.compare_ints(Comparison::Eq, product, lhs);
                self.select(is_exact, whole, fraction)
            }
            IntOp::Rem => self.divisor(rhs).map(|rhs| self.int_op(int_op, lhs, rhs))?,
            IntOp::Shl | IntOp::Shr => {
                let width = self.int(64);
                let count = self.emit_guard(Op::InBounds, &[rhs, width], self.ty(rhs));
                self.int_op(int_op, lhs, count)
            }
            IntOp::And | IntOp::Or | IntOp::Xor => self.int_op(int_op, lhs, rhs),
        })
    }

    /// Adds, subtracts or multiplies integers whose result may need a float. The helper sees to any that might.
    fn overflowing(&mut self, op: BinaryOp, int_op: IntOp, lhs: Value, rhs: Value) -> Value {
        let bits = if int_op == IntOp::Mul { 31 } else { 62 };
        let [offset, width] = [1 << bits, bits + 1].map(|it| self.int(it));
        let [left, right] = [lhs, rhs].map(|operand| self.int_op(IntOp::Add, operand, offset));
        let both = self.int_op(IntOp::Or, left, right);
        let excess = self.int_op(IntOp::Shr, both, width);
        let are_small = self.equals(excess, 0);
        let by_helper = |this: &mut Self| {
            let op = this.int(BINARY_OPS.iter().position(|&known| known == op).unwrap_or(0) as i64);
            this.helper(Helper::Overflowing, &[lhs, rhs, op], Type::NUMBER)
        };
        self.either(are_small, |this| this.int_op(int_op, lhs, rhs), by_helper)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: Src, rhs: Src) -> Result {
        let (left, right) = self.read_pair(lhs, rhs)?;
        let result = match op {
            BinaryOp::Concat => self.join_strings(&[(left_of(lhs, rhs), left), (rhs, right)])?,
            _ => self.arithmetic(op, left, right)?,
        };
        self.finish_with(result);
        Ok(())
    }

    pub(super) fn concat(&mut self, count: u32) -> Result {
        let parts = (0..count)
            .rev()
            .map(|below| Ok((Src::Peek(below), self.read(Src::Peek(below))?)))
            .collect::<Result<Vec<_>>>()?;
        self.join_strings(&parts).map(|joined| self.finish_with(joined))
    }

    /// Makes sure that a value becomes a string without a warning or a call.
    fn printable(&mut self, value: Value) -> Result<Value> {
        let quiet = Type::STR | Type::INT | Type::BOOL | Type::NULL;
        if self.ty(value).is(Type::FLOAT) {
            self.demand(value, Constraint::Tag);
            self.guard_not_nan(value);
            return Ok(value);
        }
        self.check(value, quiet).inspect_err(|_| _ = self.demand(value, Constraint::Tag))
    }

    fn join_strings(&mut self, parts: &[(Src, Value)]) -> Result<Value> {
        let values = parts.iter().map(|&(_, value)| self.printable(value)).collect::<Result<Vec<_>>>()?;
        // A string that is already a temporary is likely to be unshared, and so to have room to append.
        let (mut joined, taken) = match parts[0].0 {
            src @ (Src::Pop | Src::Peek(_))
                if self.ty(values[0]).is(Type::STR) && self.ty(values[0]).constant().is_none() && parts.len() == 2 =>
            {
                (self.own(src, values[0]), 1)
            }
            _ => (self.helper(Helper::Concat, &values[..values.len().min(3)], Type::STR), values.len().min(3)),
        };
        values[taken..].iter().for_each(|&more| joined = self.append(joined, more));
        self.must_poll |= values
            .iter()
            .filter(|&&value| self.ty(value).may_be(Type::STR) && self.ty(value).constant().is_none())
            .count()
            > 1;
        Ok(joined)
    }

    fn append(&mut self, string: Value, more: Value) -> Value {
        self.emit(
            if self.ty(more).is(Type::STR) { Op::Append } else { Op::Helper(Helper::Append) },
            &[string, more],
            Type::STR,
        )
    }

    /// Applies an assigning operator, and finishes. With `keeps_type`, the result must have the old value's type.
    pub(super) fn modify(
        &mut self,
        place: Lvalue,
        old: Value,
        op: BinaryOp,
        operand: Value,
        keeps_type: bool,
    ) -> Result {
        let is_plain_scalar = matches!(place, Lvalue::Slot(_)) && self.ty(old).is(Type::UNCOUNTED - Type::UNINIT);
        let new = if op == BinaryOp::Concat && is_plain_scalar {
            self.demand(old, Constraint::Tag);
            let parts = [self.printable(old)?, self.printable(operand)?];
            self.helper(Helper::Concat, &parts, Type::STR)
        } else if op == BinaryOp::Concat {
            self.demand(old, Constraint::Tag);
            let (string, more) = (self.check(old, Type::STR)?, self.printable(operand)?);
            // Only appending a string to itself, or to a copy, can outgrow the heap between two loop heads.
            self.must_poll |= self.ty(more).may_be(Type::STR)
                && self.ty(more).constant().is_none()
                && self.graph[self.graph.root(more)].op != Op::Char;
            self.append(string, more)
        } else if op == BinaryOp::Add && self.ty(old).is(Type::ARRAY) && self.ty(operand).is(Type::ARRAY) {
            self.demand(old, Constraint::Tag);
            self.demand(operand, Constraint::Tag);
            self.must_poll = true;
            let united = self.helper(Helper::Unite, &[old, operand], Type::ARRAY);
            self.forget_cells(Alias::Elem);
            united
        } else {
            let new = self.arithmetic(op, old, operand)?;
            if keeps_type { self.check(new, self.ty(old).only_tags())? } else { new }
        };
        self.write(place, Some(old), new);
        self.finish_keeping(new);
        Ok(())
    }

    /// Increments or decrements, and finishes. The type stays, as an overflow exits.
    pub(super) fn step(&mut self, place: Lvalue, old: Value, op: StepOp) -> Result {
        let old = self.expect(old, Type::INT)?;
        supported(self.ty(old).is(Type::NUMBER))?;
        let by = self.int(step_size(op));
        let new = match self.ty(old).is(Type::INT) {
            true => self.emit_guard(Op::Checked(IntOp::Add), &[old, by], Type::INT),
            false => self.float_op(FloatOp::Add, old, by),
        };
        self.write(place, Some(old), new);
        self.finish_keeping(if op.is_postfix() { old } else { new });
        Ok(())
    }

    pub(super) fn bit_not(&mut self, src: Src) -> Result {
        let (value, ones) = (self.read(src)?, self.int(-1));
        let value = self.expect_only(value, Type::INT)?;
        let result = self.int_op(IntOp::Xor, value, ones);
        self.finish_with(result);
        Ok(())
    }

    pub(super) fn cast(&mut self, to: CastKind, src: Src) -> Result {
        let value = self.read(src)?;
        let likely = match to {
            CastKind::Bool => Type::MIXED,
            CastKind::Int => Type::INT,
            CastKind::Float => Type::NUMBER,
            CastKind::Str => Type::STR | Type::INT,
            CastKind::Array => Type::ARRAY,
            CastKind::Object => Type::OBJECT,
        };
        let value = self.expect(value, likely)?;
        let ty = self.ty(value);
        let result = match to {
            CastKind::Bool => self.truth(value)?,
            CastKind::Int if ty.is(Type::FLOAT) => self.truncate(value),
            CastKind::Int => self.number(value)?,
            CastKind::Float => self.number(value).map(|number| self.widen(number))?,
            CastKind::Str if ty.is(Type::STR) => self.own(src, value),
            CastKind::Str => self.join_strings(&[(src, value)])?,
            CastKind::Array if ty.is(Type::ARRAY) => self.own(src, value),
            CastKind::Array if ty.is(Type::NULL) => self.emit(Op::NewList(0), &[], Type::PACKED),
            CastKind::Object if ty.is(Type::OBJECT) => self.own(src, value),
            CastKind::Array | CastKind::Object => return Err(Punt::Unsupported),
        };
        self.finish_with(result);
        Ok(())
    }
}
