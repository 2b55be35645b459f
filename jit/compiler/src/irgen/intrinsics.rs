//! Built-ins that run no PHP, expanded into IR for the arguments that they take without coercion.

use howdah_bytecode::{BinaryOp, CompareOp, Src};
use howdah_runtime::builtin::{byte_class, type_test};
use howdah_runtime::{Body, Func};

use super::builder::Builder;
use super::{Punt, Result, supported};
use crate::abi::FLOAT_FUNCTIONS;
use crate::ir::{Alias, Comparison, Field, FloatFn, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// Expands a call and finishes it, if it can. Otherwise it leaves no more than some guards.
    pub(super) fn intrinsic(&mut self, callee: &Func, args: u32) -> Result<bool> {
        let Body::Builtin(builtin) = callee.body else { return Ok(false) };
        let is_known = callee.scope.is_none() || callee.scope == self.context.facts.generator_class();
        if !is_known || args > 4 || self.is_irregular() {
            return Ok(false);
        }
        let args = (0..args).rev().map(|below| self.top(below)).collect::<Vec<_>>();
        let expanded = match (builtin.name, &args[..]) {
            (name, []) if callee.scope.is_some() => self.generator_method(name),
            ("array_push", &[reference, _]) => self.array_push(reference),
            ("array_pop", &[reference]) => self.array_pop(reference),
            _ if callee.scope.is_some() || callee.by_ref != 0 => return Ok(false),
            (name, args) => self.expand(name, args).map(|value| self.finish_keeping(value)),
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

    fn expand(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        Ok(match (name, args) {
            ("strlen", &[string]) => {
                self.argument(string, Type::STR).map(|string| self.field(Field::StrLen, string))?
            }
            ("count" | "sizeof", &[array]) => {
                self.argument(array, Type::ARRAY).map(|array| self.field(Field::ArrayLen, array))?
            }
            ("ord", &[string]) => {
                let length = self.argument(string, Type::STR).map(|string| self.field(Field::StrLen, string))?;
                let is_char = self.equals(length, 1);
                self.guard(is_char, true);
                self.first_byte(string)
            }
            ("chr", &[code]) => {
                let (code, limit) = (self.argument(code, Type::INT)?, self.int(256));
                let byte = self.emit_guard(Op::InBounds, &[code, limit], self.ty(code));
                self.emit(Op::Char, &[byte], Type::STR)
            }
            ("sqrt", &[number]) => self.float_fn(FloatFn::Sqrt, number)?,
            ("floor", &[number]) => self.float_fn(FloatFn::Floor, number)?,
            ("ceil", &[number]) => self.float_fn(FloatFn::Ceil, number)?,
            ("abs", &[number]) if self.need(number, Constraint::Tag)?.is(Type::INT) => {
                let zero = self.int(0);
                let negated = self.emit_guard(Op::Checked(IntOp::Sub), &[zero, number], Type::INT);
                let is_negative = self.compare_ints(Comparison::Lt, number, zero);
                self.select(is_negative, negated, number)
            }
            ("abs", &[number]) => self.float_fn(FloatFn::Abs, number)?,
            ("intdiv", &[dividend, divisor]) => {
                let (dividend, divisor) = (self.argument(dividend, Type::INT)?, self.argument(divisor, Type::INT)?);
                self.divisor(divisor).map(|divisor| self.int_op(IntOp::Div, dividend, divisor))?
            }
            ("min" | "max", &[a, b]) => self.extreme(a, b, name == "min")?,
            // Which of several equal floats wins is for the built-in to say.
            ("min" | "max", &[first, ref rest @ ..]) if !rest.is_empty() => {
                let first = self.argument(first, Type::INT)?;
                rest.iter().try_fold(first, |best, &other| self.extreme(best, other, name == "min"))?
            }
            ("pow", &[base, exponent]) => {
                let (base, exponent) = (self.argument(base, Type::NUMBER)?, self.argument(exponent, Type::NUMBER)?);
                self.arithmetic(BinaryOp::Pow, base, exponent)?
            }
            _ if FLOAT_FUNCTIONS.iter().any(|function| (function.0, function.1) == (name, args.len())) => {
                let numbers = args.iter().map(|&arg| self.argument(arg, Type::NUMBER)).collect::<Result<Vec<_>>>()?;
                self.float_function(name, [numbers[0], numbers[numbers.len() - 1]])?
            }
            ("substr", &[string, index, count]) if self.ty(count) == Type::int(1) => {
                let (string, index) = (self.argument(string, Type::STR)?, self.argument(index, Type::INT)?);
                self.char_at(string, index)
            }
            ("get_class", &[object]) => self.argument(object, Type::OBJECT).map(|object| self.name_of_class(object))?,
            ("spl_object_id", &[object]) => {
                self.argument(object, Type::OBJECT).map(|object| self.field(Field::ObjectHandle, object))?
            }
            ("in_array", &[needle, haystack]) => self.in_array(needle, haystack, CompareOp::Equal)?,
            ("in_array", &[needle, haystack, strict]) if self.ty(strict) == Type::bool(true) => {
                self.in_array(needle, haystack, CompareOp::Identical)?
            }
            (_, &[text]) if let Some(wanted) = byte_class(name) => {
                self.argument(text, Type::STR).map(|text| self.has_only(text, wanted))?
            }
            ("assert", &[holds, message]) => {
                let (holds, _) = (self.argument(holds, Type::BOOL)?, self.argument(message, Type::STR)?);
                self.guard(holds, true);
                self.constant(Type::bool(true))
            }
            ("array_key_exists", &[key, array]) => {
                let (array, key) = (self.argument(array, Type::ARRAY)?, self.array_key(key)?);
                let cell = self.find(array, key, false)?;
                let value = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE);
                self.is(value, Type::VARIABLE - Type::UNINIT)
            }
            (_, &[_]) => {
                let ty = Type::accepted_by(type_test(name).ok_or(Punt::Unsupported)?);
                self.read(Src::Pop).map(|value| self.is(value, ty))?
            }
            _ => return Err(Punt::Unsupported),
        })
    }

    /// Whether a string has bytes, and all are of a [`byte_class`].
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

    /// Calls one of [`FLOAT_FUNCTIONS`].
    pub(super) fn float_function(&mut self, name: &str, numbers: [Value; 2]) -> Result<Value> {
        let index = FLOAT_FUNCTIONS.iter().position(|function| function.0 == name).ok_or(Punt::Unsupported)?;
        let operands = [self.widen(numbers[0]), self.widen(numbers[1]), self.int(index as i64)];
        Ok(self.helper(Helper::Math, &operands, Type::FLOAT))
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
