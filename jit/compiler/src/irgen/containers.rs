//! The built-ins that use an array as a stack or a set, expanded into IR.

use howdah_bytecode::{CompareOp, Src};
use howdah_runtime::heap::layout::REF_VALUE;

use super::builder::Builder;
use super::state::Lvalue;
use super::{OrPunt, Result, supported};
use crate::abi::Room;
use crate::ir::{Alias, Field, Op, Value};
use crate::types::{Constraint, Type};

/// A longer constant array is searched by the built-in.
const MAX_COMPARED: usize = 12;

impl Builder<'_> {
    /// The array in a reference, made unshared. Exits unless it is of this type.
    fn array_to_change(&mut self, reference: Value, ty: Type, room: Room) -> Result<Value> {
        let reference = self.expect_only(reference, Type::REF)?;
        let array = self.emit(Op::Load(Alias::Referent, REF_VALUE), &[reference], Type::MIXED);
        let place = Lvalue::Cell { base: reference, offset: REF_VALUE, alias: Alias::Referent, holder: None };
        self.check(array, ty).map(|array| self.separate(place, array, ty, room))
    }

    pub(super) fn array_push(&mut self, reference: Value) -> Result {
        // A list that has grown too sparse makes this exit, even when it is wary.
        supported(!self.is_irregular())?;
        let value = self.read(Src::Pop)?;
        let list = self.array_to_change(reference, Type::PACKED, Room::Index)?;
        let base = self.emit_guard(Op::Push, &[list], Type::POINTER);
        let value = self.own(Src::Pop, value);
        self.write(Lvalue::Cell { base, offset: 0, alias: Alias::Elem, holder: None }, None, value);
        let length = self.field(Field::ArrayLen, list);
        self.finish_keeping(length);
        Ok(())
    }

    pub(super) fn array_pop(&mut self, reference: Value) -> Result {
        let array = self.array_to_change(reference, Type::ARRAY, Room::None)?;
        let last = self.emit(Op::Pop, &[array], Type::MIXED);
        self.forget_cells(Alias::Elem);
        self.finish_call(last);
        Ok(())
    }

    /// Compares a value with each element of a short constant array.
    pub(super) fn in_array(&mut self, needle: Value, haystack: Value, op: CompareOp) -> Result<Value> {
        let haystack = self.constant_value(haystack, Type::ARRAY).and_then(|it| it.into_array().ok()).or_punt()?;
        let is_key = |this: &Self, value| this.ty(value).is(Type::INT | Type::STR);
        self.need(needle, Constraint::Tag)?;
        supported(haystack.len() <= MAX_COMPARED && is_key(self, needle))?;
        let [no, yes] = [false, true].map(|it| self.constant(Type::bool(it)));
        haystack.iter().try_fold(no, |is_found, (_, element)| {
            let element = self.embed(element)?;
            supported(is_key(self, element))?;
            let is_same = self.compare(op, needle, element)?;
            Ok(self.select(is_same, yes, is_found))
        })
    }
}
