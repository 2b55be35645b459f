//! Comparisons and truth.

use howdah_bytecode::CompareOp;
use howdah_runtime::ops::{Numeric, parse_numeric};

use super::builder::Builder;
use super::{Result, supported};
use crate::ir::{Comparison, Field, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn truth(&mut self, value: Value) -> Result<Value> {
        let is_zero = match self.ty(value) {
            ty if ty.is(Type::NULL | Type::OBJECT) && ty.may_be(Type::OBJECT) && !self.objects_are_truthy() => {
                return Ok(self.truth_by_helper(value));
            }
            ty if ty.is(Type::NULL | Type::OBJECT) && ty.tag().is_none() => self.is(value, Type::NULL),
            _ if self.is_wary && !self.demand(value, Constraint::Tag) => {
                let value = self.check(value, Type::MIXED - Type::FLOAT)?;
                return Ok(self.truth_by_helper(value));
            }
            _ => match self.need(value, Constraint::Tag)? {
                ty if ty.is(Type::BOOL) => return Ok(value),
                ty if ty.is(Type::INT) => self.equals(value, 0),
                ty if ty.is(Type::FLOAT) => {
                    self.guard_not_nan(value);
                    let zero = self.constant(Type::float(0.0));
                    self.compare_floats(Comparison::Eq, value, zero)
                }
                ty if ty.is(Type::ARRAY) => {
                    let length = self.field(Field::ArrayLen, value);
                    self.equals(length, 0)
                }
                ty if ty.is(Type::STR) => {
                    let (length, is_digit_zero) = (self.field(Field::StrLen, value), self.is_char(value, b'0'));
                    let (is_empty, yes) = (self.equals(length, 0), self.constant(Type::bool(true)));
                    self.select(is_empty, yes, is_digit_zero)
                }
                ty if ty.is(Type::OBJECT) && !self.objects_are_truthy() => return Ok(self.truth_by_helper(value)),
                ty => self.constant(Type::bool(ty.is(Type::NULL))),
            },
        };
        Ok(self.not(is_zero))
    }

    /// Whether the code may take every object to be truthy, which it then relies on.
    fn objects_are_truthy(&mut self) -> bool {
        self.context.facts.objects_are_truthy().map(|fact| self.rely_on(fact)).is_some()
    }

    /// Whether any value is truthy, with no exit and no word about NAN.
    pub(super) fn quiet_truth(&mut self, value: Value) -> Value {
        if self.ty(value).is(Type::BOOL) {
            return value;
        }
        let of_float = |this: &mut Self| {
            let (float, zero) = (this.refine(value, Type::FLOAT), this.int(0));
            let zero = this.widen(zero);
            this.compare_floats(Comparison::Ne, float, zero)
        };
        let is_float = self.is(value, Type::FLOAT);
        self.either(is_float, of_float, |this| this.truth_by_helper(value))
    }

    /// The value must not be a float.
    pub(super) fn truth_by_helper(&mut self, value: Value) -> Value {
        let is_plain = !self.ty(value).may_be(Type::OBJECT) || self.objects_are_truthy();
        self.helper(if is_plain { Helper::Truth } else { Helper::ObjectTruth }, &[value], Type::BOOL)
    }

    /// Every string has room for a first byte, so that may be read before its length is known.
    pub(super) fn first_byte(&mut self, string: Value) -> Value {
        let zero = self.int(0);
        self.emit(Op::Byte, &[string, zero], Type::INT)
    }

    fn is_char(&mut self, string: Value, byte: u8) -> Value {
        let (length, first) = (self.field(Field::StrLen, string), self.first_byte(string));
        let (is_short, matches) = (self.equals(length, 1), self.equals(first, byte.into()));
        self.and(is_short, matches)
    }

    pub(super) fn same_str(&mut self, a: Value, b: Value) -> Value {
        let (string, constant) = if self.constant_str(a).is_some() { (b, a) } else { (a, b) };
        match self.constant_str(constant).as_deref() {
            Some([]) => {
                let length = self.field(Field::StrLen, string);
                self.equals(length, 0)
            }
            Some(&[byte]) => self.is_char(string, byte),
            _ => self.emit(Op::SameStr, &[string, constant], Type::BOOL),
        }
    }

    fn identical(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        // Against a constant that its bits identify, the other side's type doesn't matter.
        let is_simple = |this: &Self, value: Value| {
            this.graph[value].op == Op::Const && this.ty(value).is(Type::NULL | Type::BOOL | Type::OBJECT)
        };
        let (lhs, rhs) = if is_simple(self, lhs) { (rhs, lhs) } else { (lhs, rhs) };
        if is_simple(self, rhs) {
            let has_tag = self.is(lhs, self.ty(rhs).only_tags());
            if self.ty(rhs).is(Type::NULL) {
                return Ok(has_tag);
            }
            let (left, right) = (self.bits(lhs), self.bits(rhs));
            let has_bits = self.compare_ints(Comparison::Eq, left, right);
            return Ok(self.and(has_tag, has_bits));
        }
        match (self.knows(lhs, Constraint::Tag)?, self.knows(rhs, Constraint::Tag)?) {
            (true, true) => {}
            (false, true) => return self.identical_to_known(lhs, rhs),
            (true, false) => return self.identical_to_known(rhs, lhs),
            (false, false) => {
                let rhs = self.check(rhs, Type::INT)?;
                return self.identical_to_known(lhs, rhs);
            }
        }
        let (left, right) = (self.ty(lhs), self.ty(rhs));
        Ok(match left.only_tags() {
            ty if ty != right.only_tags() || ty == Type::NULL => self.constant(Type::bool(ty == right.only_tags())),
            Type::FLOAT => self.compare_floats(Comparison::Eq, lhs, rhs),
            Type::STR => self.same_str(lhs, rhs),
            Type::ARRAY => {
                // Only comparing with the empty array takes no walk.
                let is_empty = |this: &Self, array| {
                    this.constant_value(array, Type::ARRAY).is_some_and(|constant| !constant.to_bool())
                };
                let other = if is_empty(self, lhs) { rhs } else { supported(is_empty(self, rhs)).map(|()| lhs)? };
                let length = self.field(Field::ArrayLen, other);
                self.equals(length, 0)
            }
            _ => {
                let (left, right) = (self.bits(lhs), self.bits(rhs));
                self.compare_ints(Comparison::Eq, left, right)
            }
        })
    }

    /// Whether a value of any type is identical to one whose tag is known.
    fn identical_to_known(&mut self, value: Value, known: Value) -> Result<Value> {
        let ty = self.ty(known).only_tags();
        let has_tag = self.is(value, ty);
        let compare = |this: &mut Self| {
            let value = this.refine(value, ty);
            this.identical(value, known)
        };
        self.try_either(has_tag, compare, |this| Ok(this.constant(Type::bool(false))))
    }

    pub(super) fn compare(&mut self, op: CompareOp, lhs: Value, rhs: Value) -> Result<Value> {
        if matches!(op, CompareOp::Identical | CompareOp::NotIdentical) {
            let is_identical = self.identical(lhs, rhs)?;
            return Ok(if op == CompareOp::Identical { is_identical } else { self.not(is_identical) });
        }
        let likely = if self.ty(lhs).is(Type::STR) || self.ty(rhs).is(Type::STR) { Type::STR } else { Type::NUMBER };
        let (lhs, rhs) = (self.expect(lhs, likely)?, self.expect(rhs, likely)?);
        let (left, right) = (self.ty(lhs), self.ty(rhs));
        if left.is(Type::STR) && right.is(Type::STR) {
            return Ok(self.compare_strs(op, lhs, rhs));
        }
        if (left | right).is(Type::NUMBER) {
            let as_floats = |this: &mut Self| {
                let operands = (this.widen(lhs), this.widen(rhs));
                Ok(this.order(op, operands))
            };
            return self.by_kind_of_number((lhs, rhs), |this, lhs, rhs| Ok(this.order(op, (lhs, rhs))), as_floats);
        }
        // Against a boolean, or null and anything but a string, both sides are compared as booleans.
        supported(
            (left | right).may_be(Type::BOOL | Type::NULL)
                && !(left | right).may_be(Type::OBJECT)
                && (left | right).only_tags() != Type::NULL | Type::STR,
        )?;
        let (lhs, rhs) = (self.truth(lhs)?, self.truth(rhs)?);
        let operands = (self.bits(lhs), self.bits(rhs));
        Ok(self.order(op, operands))
    }

    /// Compares two integers or two floats.
    fn order(&mut self, op: CompareOp, (lhs, rhs): (Value, Value)) -> Value {
        let is_float = self.ty(lhs).is(Type::FLOAT);
        let mut test = |comparison, a, b| {
            if is_float { self.compare_floats(comparison, a, b) } else { self.compare_ints(comparison, a, b) }
        };
        match op {
            CompareOp::Equal | CompareOp::Identical => test(Comparison::Eq, lhs, rhs),
            CompareOp::NotEqual | CompareOp::NotIdentical => test(Comparison::Ne, lhs, rhs),
            CompareOp::Less => test(Comparison::Lt, lhs, rhs),
            CompareOp::LessOrEqual => test(Comparison::Le, lhs, rhs),
            CompareOp::Greater => test(Comparison::Lt, rhs, lhs),
            CompareOp::GreaterOrEqual => test(Comparison::Le, rhs, lhs),
            CompareOp::Spaceship => {
                // What is neither less nor equal counts as greater, NAN included.
                let (is_less, is_at_most) = (test(Comparison::Lt, lhs, rhs), test(Comparison::Le, lhs, rhs));
                let (less, at_most, one) = (self.bits(is_less), self.bits(is_at_most), self.int(1));
                let below_one = self.int_op(IntOp::Add, less, at_most);
                self.int_op(IntOp::Sub, one, below_one)
            }
        }
    }

    fn compare_strs(&mut self, op: CompareOp, lhs: Value, rhs: Value) -> Value {
        let constant = self.constant_str(lhs).or_else(|| self.constant_str(rhs));
        let is_text = constant.as_ref().is_some_and(|constant| !matches!(parse_numeric(constant), Numeric::Whole(_)));
        let is_one_digit = !is_text && constant.as_ref().is_some_and(|constant| constant.len() == 1);
        if matches!(op, CompareOp::Equal | CompareOp::NotEqual) && !is_one_digit {
            let is_equal =
                if is_text { self.same_str(lhs, rhs) } else { self.helper(Helper::EqualStrs, &[lhs, rhs], Type::BOOL) };
            return if op == CompareOp::Equal { is_equal } else { self.not(is_equal) };
        }
        let by_helper = |this: &mut Self| {
            let operands = (this.helper(Helper::CompareStrs, &[lhs, rhs], Type::INT), this.int(0));
            this.order(op, operands)
        };
        let Some(&[byte]) = constant.as_deref() else { return by_helper(self) };
        // Two single bytes have the same order as numbers and as text.
        let (is_left_constant, byte) = (self.constant_str(lhs).is_some(), self.int(byte.into()));
        let other = if is_left_constant { rhs } else { lhs };
        let length = self.field(Field::StrLen, other);
        let is_short = self.equals(length, 1);
        let by_bytes = |this: &mut Self| {
            let first = this.first_byte(other);
            this.order(op, if is_left_constant { (byte, first) } else { (first, byte) })
        };
        self.either(is_short, by_bytes, by_helper)
    }
}
