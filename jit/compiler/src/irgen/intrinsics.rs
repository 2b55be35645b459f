//! Built-ins that run no PHP, expanded into IR for the arguments that they take without coercion.

use howdah_bytecode::{BinaryOp, CompareOp, Src};
use howdah_runtime::generator;
use howdah_runtime::intrinsic::{Intrinsic, MathFunction};
use howdah_runtime::{Body, Func};

use super::builder::Builder;
use super::{Punt, Result, supported};
use crate::ir::{Alias, Comparison, Field, FloatFn, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

/// A call with more arguments is not expanded.
const MAX_ARGS: u32 = 4;

impl Builder<'_> {
    /// Expands a call and finishes it, if it can. Otherwise it leaves no more than some guards.
    pub(super) fn intrinsic(&mut self, callee: &Func, args: u32) -> Result<bool> {
        let Body::Builtin(builtin) = callee.body else { return Ok(false) };
        let Some(intrinsic) = builtin.intrinsic.filter(|_| args <= MAX_ARGS && !self.is_irregular()) else {
            return Ok(false);
        };
        let args = (0..args).rev().map(|below| self.top(below)).collect::<Vec<_>>();
        let expanded = match (intrinsic, &args[..]) {
            (Intrinsic::GeneratorValid, []) => self.generator_method(generator::STATE),
            (Intrinsic::GeneratorCurrent, []) => self.generator_method(generator::CURRENT),
            (Intrinsic::GeneratorKey, []) => self.generator_method(generator::KEY),
            (Intrinsic::ArrayPush, &[reference, _]) => self.array_push(reference),
            (Intrinsic::ArrayPop, &[reference]) => self.array_pop(reference),
            (_, args) => self.expand(intrinsic, args).map(|value| self.finish_keeping(value)),
        };
        match expanded {
            Ok(()) => {}
            Err(Punt::UnknownInput) if self.demands.is_some() && self.frame().pc != self.graph.key.pc => {
                return Err(Punt::UnknownInput);
            }
            Err(_) => return Ok(false),
        }
        Ok(true)
    }

    fn argument(&mut self, value: Value, ty: Type) -> Result<Value> {
        supported(self.need(value, Constraint::Tag)?.is(ty))?;
        Ok(value)
    }

    fn expand(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result<Value> {
        use Intrinsic::*;
        Ok(match (intrinsic, args) {
            (Strlen, &[string]) => self.argument(string, Type::STR).map(|string| self.field(Field::StrLen, string))?,
            (Count, &[array]) => self.argument(array, Type::ARRAY).map(|array| self.field(Field::ArrayLen, array))?,
            (Ord, &[string]) => {
                let length = self.argument(string, Type::STR).map(|string| self.field(Field::StrLen, string))?;
                let is_char = self.equals(length, 1);
                self.guard(is_char, true);
                self.first_byte(string)
            }
            (Chr, &[code]) => {
                let (code, limit) = (self.argument(code, Type::INT)?, self.int(256));
                let byte = self.emit_guard(Op::InBounds, &[code, limit], self.ty(code));
                self.emit(Op::Char, &[byte], Type::STR)
            }
            (Sqrt, &[number]) => self.float_fn(FloatFn::Sqrt, number)?,
            (Floor, &[number]) => self.float_fn(FloatFn::Floor, number)?,
            (Ceil, &[number]) => self.float_fn(FloatFn::Ceil, number)?,
            (Abs, &[number]) if self.need(number, Constraint::Tag)?.is(Type::INT) => {
                let zero = self.int(0);
                let negated = self.emit_guard(Op::Checked(IntOp::Sub), &[zero, number], Type::INT);
                let is_negative = self.compare_ints(Comparison::Lt, number, zero);
                self.select(is_negative, negated, number)
            }
            (Abs, &[number]) => self.float_fn(FloatFn::Abs, number)?,
            (Intdiv, &[dividend, divisor]) => {
                let (dividend, divisor) = (self.argument(dividend, Type::INT)?, self.argument(divisor, Type::INT)?);
                self.divisor(divisor).map(|divisor| self.int_op(IntOp::Div, dividend, divisor))?
            }
            (Min | Max, &[a, b]) => self.extreme(a, b, intrinsic == Min)?,
            // Which of several equal floats wins is for the built-in to say.
            (Min | Max, &[first, ref rest @ ..]) if !rest.is_empty() => {
                let first = self.argument(first, Type::INT)?;
                rest.iter().try_fold(first, |best, &other| self.extreme(best, other, intrinsic == Min))?
            }
            (Pow, &[base, exponent]) => {
                let (base, exponent) = (self.argument(base, Type::NUMBER)?, self.argument(exponent, Type::NUMBER)?);
                self.arithmetic(BinaryOp::Pow, base, exponent)?
            }
            (Math(function), _) if function.arity() == args.len() => {
                let numbers = args.iter().map(|&arg| self.argument(arg, Type::NUMBER)).collect::<Result<Vec<_>>>()?;
                self.math(function, numbers[0], numbers[numbers.len() - 1])
            }
            (Substr, &[string, index, count]) if self.ty(count) == Type::int(1) => {
                let (string, index) = (self.argument(string, Type::STR)?, self.argument(index, Type::INT)?);
                self.char_at(string, index)
            }
            (GetClass, &[object]) => self.argument(object, Type::OBJECT).map(|object| self.name_of_class(object))?,
            (ObjectId, &[object]) => {
                self.argument(object, Type::OBJECT).map(|object| self.field(Field::ObjectHandle, object))?
            }
            (InArray, &[needle, haystack]) => self.in_array(needle, haystack, CompareOp::Equal)?,
            (InArray, &[needle, haystack, strict]) if self.ty(strict) == Type::bool(true) => {
                self.in_array(needle, haystack, CompareOp::Identical)?
            }
            (HasOnly(class), &[text]) => {
                self.argument(text, Type::STR).map(|text| self.has_only(text, class.bits()))?
            }
            (Assert, &[holds, message]) => {
                let (holds, _) = (self.argument(holds, Type::BOOL)?, self.argument(message, Type::STR)?);
                self.guard(holds, true);
                self.constant(Type::bool(true))
            }
            (KeyExists, &[key, array]) => {
                let (array, key) = (self.argument(array, Type::ARRAY)?, self.array_key(key)?);
                let cell = self.find(array, key, false)?;
                let value = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE);
                self.is(value, Type::VARIABLE - Type::UNINIT)
            }
            (TypeTest(mask), &[_]) => {
                let ty = Type::accepted_by(mask);
                self.read(Src::Pop).map(|value| self.is(value, ty))?
            }
            _ => return Err(Punt::Unsupported),
        })
    }

    /// Whether a string has bytes, and all are among these bits.
    fn has_only(&mut self, text: Value, wanted: u128) -> Value {
        let [low, high] = [wanted, wanted >> 64].map(|half| self.int(half as i64));
        let length = self.field(Field::StrLen, text);
        let is_char = self.equals(length, 1);
        let test_char = |this: &mut Self| {
            let (byte, [one, in_half, half, all]) = (this.first_byte(text), [1, 63, 64, 128].map(|it| this.int(it)));
            let [is_low, is_ascii] = [half, all].map(|end| this.compare_ints(Comparison::Lt, byte, end));
            let (bits, position) = (this.select(is_low, low, high), this.int_op(IntOp::And, byte, in_half));
            let shifted = this.int_op(IntOp::Shr, bits, position);
            let bit = this.int_op(IntOp::And, shifted, one);
            let is_wanted = this.equals(bit, 1);
            this.and(is_ascii, is_wanted)
        };
        self.either(is_char, test_char, |this| this.helper(Helper::HasOnly, &[text, low, high], Type::BOOL))
    }

    pub(super) fn math(&mut self, function: MathFunction, a: Value, b: Value) -> Value {
        let operands = [self.widen(a), self.widen(b), self.int(function as i64)];
        self.helper(Helper::Math, &operands, Type::FLOAT)
    }

    fn float_fn(&mut self, function: FloatFn, number: Value) -> Result<Value> {
        let float = self.argument(number, Type::NUMBER).map(|number| self.widen(number))?;
        Ok(self.emit(Op::FloatFn(function), &[float], Type::FLOAT))
    }

    /// The lesser or the greater of two integers or two floats. Of equals, the first is the greater.
    fn extreme(&mut self, a: Value, b: Value, is_min: bool) -> Result<Value> {
        let ty = self.argument(a, Type::NUMBER).map(|a| self.ty(a).only_tags())?;
        let b = self.argument(b, ty)?;
        let is_less = if ty == Type::INT {
            self.compare_ints(Comparison::Lt, a, b)
        } else {
            self.guard_not_nan(a);
            self.guard_not_nan(b);
            self.compare_floats(Comparison::Lt, a, b)
        };
        Ok(if is_min { self.select(is_less, a, b) } else { self.select(is_less, b, a) })
    }
}
