//! The steps of member chains that index a string.

use howdah_bytecode::{Op as Bytecode, ReadMode};

use super::builder::Builder;
use super::members::is_quiet;
use super::state::Lvalue;
use super::{OrPunt, Punt, Result};
use crate::abi::Room;
use crate::ir::{Comparison, Field, IntOp, Op, Value};
use crate::types::Type;

impl Builder<'_> {
    /// A string's character, without a count. Exits unless the index is within it.
    pub(super) fn char_at(&mut self, string: Value, index: Value) -> Value {
        let length = self.field(Field::StrLen, string);
        let index = self.emit_guard(Op::InBounds, &[index, length], self.ty(index));
        self.char_within(string, index)
    }

    fn char_within(&mut self, string: Value, index: Value) -> Value {
        let byte = self.emit(Op::Byte, &[string, index], Type::INT);
        self.emit(Op::Char, &[byte], Type::STR)
    }

    pub(super) fn string_offset(&mut self, op: &Bytecode, place: Option<Lvalue>, string: Value, key: Value) -> Result {
        let key = self.expect(key, Type::INT)?;
        if self.ty(key).is(Type::STR) && is_quiet(op) {
            // A key that doesn't start like a number is no offset.
            let (initial, last_digit) = (self.first_byte(key), self.int(b'9'.into()));
            let is_name = self.compare_ints(Comparison::Lt, last_digit, initial);
            self.guard(is_name, true);
            return self.finish_missing(op);
        }
        let key = self.check(key, Type::INT)?;
        let length = self.field(Field::StrLen, string);
        match *op {
            Bytecode::Get { mode, .. } if mode == ReadMode::Read || mode == ReadMode::Quiet && !self.is_wary => {
                let is_from_end = self.ty(key).int_constant().is_some_and(|index| index < 0);
                let key = if is_from_end { self.int_op(IntOp::Add, length, key) } else { key };
                // Past the end is as rare as the end of a text, so it is an exit until it proves common.
                let char = self.char_at(string, key);
                self.finish_keeping(char);
            }
            Bytecode::Get { mode: ReadMode::Quiet, .. } | Bytecode::Isset { .. } => {
                let is_negative = self.is_negative(key);
                self.guard(is_negative, false);
                let is_inside = self.compare_ints(Comparison::Lt, key, length);
                let read = |this: &mut Self| {
                    let index = this.emit(Op::Pin, &[key], Type::INT);
                    this.char_within(string, index)
                };
                let result = if matches!(op, Bytecode::Isset { .. }) {
                    is_inside
                } else {
                    self.either(is_inside, read, |this| this.constant(Type::NULL))
                };
                self.finish_keeping(result);
            }
            Bytecode::Set { value, keep: false, .. } => {
                let value = self.read(value)?;
                let value = self.expect_only(value, Type::STR)?;
                let byte = match self.constant_str(value).as_deref() {
                    Some(&[byte]) => self.int(byte.into()),
                    _ => {
                        let value_length = self.field(Field::StrLen, value);
                        let is_char = self.equals(value_length, 1);
                        self.guard(is_char, true);
                        self.first_byte(value)
                    }
                };
                let index = self.emit_guard(Op::InBounds, &[key, length], self.ty(key));
                let string = self.separate(place.or_punt()?, string, Type::STR, Room::None);
                self.emit(Op::SetByte, &[string, index, byte], Type::NEVER);
                self.finish();
            }
            _ => return Err(Punt::Unsupported),
        }
        Ok(())
    }
}
