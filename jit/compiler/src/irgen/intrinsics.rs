//! Built-ins that run no PHP, expanded into IR for the arguments that they take without coercion.

use howdah_bytecode::{BinaryOp, CompareOp, Src};
use howdah_runtime::generator;
use howdah_runtime::heap::FrameFlags;
use howdah_runtime::intrinsic::{Intrinsic, MathFunction};
use howdah_runtime::{Body, Func};

use super::builder::Builder;
use super::{OrPunt, Punt, Result, supported};
use crate::ir::{Alias, Comparison, Field, FloatFn, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

/// A call with more arguments is not expanded.
const MAX_ARGS: u32 = 4;

impl Builder<'_> {
    /// Expands a call and finishes it, if it can. Otherwise it changes nothing.
    pub(super) fn intrinsic(&mut self, callee: &Func, args: u32) -> Result<bool> {
        let Body::Builtin(builtin) = callee.body else { return Ok(false) };
        let Some(intrinsic) = builtin.intrinsic.filter(|_| args <= MAX_ARGS) else {
            return Ok(false);
        };
        let args = (0..args).rev().map(|below| self.top(below)).collect::<Vec<_>>();
        match self.attempt(|this| this.expand_and_finish(intrinsic, &args)) {
            Ok(()) => Ok(true),
            Err(Punt::UnknownInput) if !self.is_wary => Err(Punt::UnknownInput),
            Err(_) => Ok(false),
        }
    }

    fn expand_and_finish(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result {
        match (intrinsic, args) {
            (Intrinsic::GeneratorValid, &[object]) => self.look_at_generator(object, generator::STATE),
            (Intrinsic::GeneratorCurrent, &[object]) => self.look_at_generator(object, generator::CURRENT),
            (Intrinsic::GeneratorKey, &[object]) => self.look_at_generator(object, generator::KEY),
            (Intrinsic::GeneratorStart, &[generator]) => self.start_generator(generator),
            (Intrinsic::GeneratorResume, &[generator, sent]) => self.send(generator, sent),
            (Intrinsic::ArrayPush, &[reference, _]) => self.array_push(reference),
            (Intrinsic::ArrayPop, &[reference]) => self.array_pop(reference),
            (_, args) => self.expand(intrinsic, args).map(|value| match self.graph[value].op {
                Op::Helper(Helper::Slice | Helper::Lower | Helper::Trim) => self.finish_call(value),
                _ => self.finish_keeping(value),
            }),
        }
    }

    fn expand(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result<Value> {
        use Intrinsic::*;
        Ok(match (intrinsic, args) {
            (Strlen, &[string]) => {
                self.expect_only(string, Type::STR).map(|string| self.field(Field::StrLen, string))?
            }
            (Count, &[array]) => {
                self.expect_only(array, Type::ARRAY).map(|array| self.field(Field::ArrayLen, array))?
            }
            (Ord, &[string]) => {
                let string = self.expect_only(string, Type::STR)?;
                let length = self.field(Field::StrLen, string);
                let is_char = self.equals(length, 1);
                self.guard(is_char, true);
                self.first_byte(string)
            }
            (Chr, &[code]) => {
                let (code, limit) = (self.expect_only(code, Type::INT)?, self.int(256));
                let byte = self.emit_guard(Op::InBounds, &[code, limit], self.ty(code));
                self.emit(Op::Char, &[byte], Type::STR)
            }
            (Sqrt, &[number]) => self.float_fn(FloatFn::Sqrt, number)?,
            (Floor, &[number]) => self.float_fn(FloatFn::Floor, number)?,
            (Ceil, &[number]) => self.float_fn(FloatFn::Ceil, number)?,
            // Negating the least integer exits, even when it is wary.
            (Abs, _) if self.is_irregular() => return Err(Punt::Unsupported),
            (Abs, &[number]) if self.need(number, Constraint::Tag)?.is(Type::INT) => {
                let zero = self.int(0);
                let negated = self.emit_guard(Op::Checked(IntOp::Sub), &[zero, number], Type::INT);
                let is_negative = self.compare_ints(Comparison::Lt, number, zero);
                self.select(is_negative, negated, number)
            }
            (Abs, &[number]) => self.float_fn(FloatFn::Abs, number)?,
            (Intdiv, &[dividend, divisor]) => {
                let (dividend, divisor) =
                    (self.expect_only(dividend, Type::INT)?, self.expect_only(divisor, Type::INT)?);
                self.divisor(divisor).map(|divisor| self.int_op(IntOp::Div, dividend, divisor))?
            }
            (Min | Max, &[a, b]) => self.extreme(a, b, intrinsic == Min)?,
            // Which of several equal floats wins is for the built-in to say.
            (Min | Max, &[first, ref rest @ ..]) if !rest.is_empty() => {
                let first = self.expect_only(first, Type::INT)?;
                rest.iter().try_fold(first, |best, &other| self.extreme(best, other, intrinsic == Min))?
            }
            (Pow, &[base, exponent]) => {
                let (base, exponent) =
                    (self.expect_only(base, Type::NUMBER)?, self.expect_only(exponent, Type::NUMBER)?);
                self.arithmetic(BinaryOp::Pow, base, exponent)?
            }
            (Math(function), _) if function.arity() == args.len() => {
                let numbers =
                    args.iter().map(|&arg| self.expect_only(arg, Type::NUMBER)).collect::<Result<Vec<_>>>()?;
                self.math(function, numbers[0], numbers[numbers.len() - 1])
            }
            (Substr, &[string, index, count]) if self.ty(count) == Type::int(1) && !self.is_irregular() => {
                let (string, index) = (self.expect_only(string, Type::STR)?, self.expect_only(index, Type::INT)?);
                self.char_at(string, index)
            }
            (Substr, &[string, offset]) => self.substring(string, offset, None)?,
            (Substr, &[string, offset, length]) => self.substring(string, offset, Some(length))?,
            (Lower, &[string]) => {
                self.expect_only(string, Type::STR).map(|string| self.helper(Helper::Lower, &[string], Type::STR))?
            }
            (Trim, &[string]) => {
                self.expect_only(string, Type::STR).map(|string| self.helper(Helper::Trim, &[string], Type::STR))?
            }
            (StartsWith, &[string, start]) => {
                let strings = [self.expect_only(string, Type::STR)?, self.expect_only(start, Type::STR)?];
                self.emit(Op::StartsWith, &strings, Type::BOOL)
            }
            (ArgumentCount, []) if self.func().decl.keeps_arguments => match self.frames.len() {
                1 => self.frame_info(!FrameFlags::ALL.0),
                _ => self.int(self.frame().args.into()),
            },
            (Defined, &[name]) => self.is_defined(name)?,
            (GetClass, &[object]) => self.expect_only(object, Type::OBJECT).map(|object| self.name_of_class(object))?,
            (ObjectId, &[object]) => {
                self.expect_only(object, Type::OBJECT).map(|object| self.field(Field::ObjectHandle, object))?
            }
            (InArray, &[needle, haystack]) => self.in_array(needle, haystack, CompareOp::Equal)?,
            (InArray, &[needle, haystack, strict]) if self.ty(strict) == Type::bool(true) => {
                self.in_array(needle, haystack, CompareOp::Identical)?
            }
            (HasOnly(class), &[text]) => {
                self.expect_only(text, Type::STR).map(|text| self.has_only(text, class.bits()))?
            }
            (Assert, &[holds, message]) => {
                let (holds, _) = (self.expect_only(holds, Type::BOOL)?, self.expect_only(message, Type::STR)?);
                self.guard(holds, true);
                self.constant(Type::bool(true))
            }
            (KeyExists, &[key, array]) => {
                let (array, key) = (self.expect_only(array, Type::ARRAY)?, self.array_key(key)?);
                let cell = self.find(array, key, false)?;
                let value = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE);
                self.is(value, Type::VARIABLE - Type::UNINIT)
            }
            (KeyFrom | ValueFrom, &[array, position]) if !self.is_irregular() => {
                let (array, position) = (self.expect_only(array, Type::ARRAY)?, self.expect_only(position, Type::INT)?);
                self.entry_at(array, position, intrinsic == KeyFrom)?
            }
            (TypeTest(mask), &[_]) => {
                let ty = Type::accepted_by(mask);
                self.read(Src::Pop).map(|value| self.is(value, ty))?
            }
            _ => return Err(Punt::Unsupported),
        })
    }

    /// A new string, or a count of the same one, that is what `substr` takes.
    fn substring(&mut self, string: Value, offset: Value, length: Option<Value>) -> Result<Value> {
        let (string, offset) = (self.expect_only(string, Type::STR)?, self.expect_only(offset, Type::INT)?);
        let length = length.map(|length| self.expect_only(length, Type::INT)).transpose()?;
        let whole = self.field(Field::StrLen, string);
        let start = self.clamped(offset, whole);
        let rest = self.int_op(IntOp::Sub, whole, start);
        let length = length.map_or(rest, |length| self.clamped(length, rest));
        Ok(self.helper(Helper::Slice, &[string, start, length], Type::STR))
    }

    /// A position from 0 to `end`. A negative one counts back from there.
    fn clamped(&mut self, position: Value, end: Value) -> Value {
        let is_from_end = self.is_negative(position);
        let from_end = self.int_op(IntOp::Add, end, position);
        let (is_before_start, zero) = (self.is_negative(from_end), self.int(0));
        let from_end = self.select(is_before_start, zero, from_end);
        let is_within = self.compare_ints(Comparison::Lt, position, end);
        let from_start = self.select(is_within, position, end);
        self.select(is_from_end, from_end, from_start)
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

    /// Whether the program has defined the constant that a literal names.
    fn is_defined(&mut self, name: Value) -> Result<Value> {
        let name = self.constant_str(name).or_punt()?;
        let cell = self.address(self.context.facts.own_constant(&name).or_punt()?);
        let binding = self.emit(Op::Load(Alias::World, 0), &[cell], Type::MIXED | Type::UNINIT);
        let has_value = self.is(binding, Type::MIXED);
        // A deprecated one has no value there, but a payload.
        let payload = self.bits(binding);
        let is_deprecated = self.differs(payload, 0);
        Ok(self.select(has_value, has_value, is_deprecated))
    }

    fn float_fn(&mut self, function: FloatFn, number: Value) -> Result<Value> {
        let float = self.expect_only(number, Type::NUMBER).map(|number| self.widen(number))?;
        Ok(self.emit(Op::FloatFn(function), &[float], Type::FLOAT))
    }

    /// The lesser or the greater of two integers or two floats. Of equals, the first is the greater.
    fn extreme(&mut self, a: Value, b: Value, is_min: bool) -> Result<Value> {
        let a = self.expect(a, Type::INT)?;
        let ty = self.ty(a).only_tags();
        supported(ty.is(Type::NUMBER))?;
        let b = self.expect_only(b, ty)?;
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
