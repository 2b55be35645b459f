//! Array literals.

use howdah_bytecode::{LiteralKey, Src};
use howdah_runtime::heap::layout::{BUCKET, MAX_INLINE_ELEMENTS, VALUE};

use super::builder::Builder;
use super::operands::left_of;
use super::state::Lvalue;
use super::{Result, supported};
use crate::ir::{Alias, Field, Helper, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// Moves the top cells into a new array's elements.
    fn fill(&mut self, array: Value, count: u32, stride: u32) {
        let elements = self.field(Field::ArrayElements, array);
        for index in 0..count {
            let value = self.take(count - 1 - index);
            self.emit(Op::Store(Alias::Elem, index * stride), &[elements, value], Type::NEVER);
        }
    }

    /// Moves the top cells into a new list.
    pub(super) fn list_of_top(&mut self, count: u32) -> Value {
        let list = self.emit(Op::NewList(count), &[], Type::PACKED);
        self.fill(list, count, VALUE);
        list
    }

    pub(super) fn new_list(&mut self, count: u32) -> Result {
        supported(count <= MAX_INLINE_ELEMENTS)?;
        let list = self.list_of_top(count);
        self.finish_with(list);
        Ok(())
    }

    pub(super) fn new_shape(&mut self, keys: &[LiteralKey]) -> Result {
        supported(keys.len() <= 64)?;
        let template = self.embed(&self.frame().code.shape(self.frame().pc, keys).peek())?;
        let array = self.helper(Helper::CopyShape, &[template], Type::HASH);
        self.fill(array, keys.len() as u32, BUCKET);
        self.finish_with(array);
        Ok(())
    }

    /// The array literal that the instruction adds to.
    fn literal_in_progress(&mut self) -> Result<(Lvalue, Value)> {
        let slot = self.first_popped();
        let array = self.load(slot);
        self.demand(array, Constraint::Tag);
        Ok((Lvalue::Slot(slot), self.check(array, Type::ARRAY)?))
    }

    fn finish_literal(&mut self) -> Result {
        let array = self.take(self.top_slot(0) - self.first_popped());
        self.finish_with(array);
        Ok(())
    }

    pub(super) fn add_elem(&mut self, key: Option<Src>, src: Src) -> Result {
        let (place, array) = self.literal_in_progress()?;
        let is_reference = src == Src::Pop && self.known(self.top_slot(0)).ty.is(Type::REF);
        let value = if is_reference { self.top(0) } else { self.read(src)? };
        if is_reference {
            self.demand(value, Constraint::Tag);
        }
        let (base, old) = match key {
            None => (self.new_last_cell(place, array)?, self.constant(Type::UNINIT)),
            Some(key) => {
                let key = self.key(left_of(key, src))?;
                let array = self.separate(place, array, self.written_type(array, false), self.room_for(key));
                let cell = self.emit(Op::FindOrAdd, &[array, key], Type::POINTER);
                (cell, self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE))
            }
        };
        let value = self.own(src, value);
        self.write(Lvalue::Cell { base, offset: 0, alias: Alias::Elem, holder: None }, None, value);
        self.dec_ref(old);
        self.finish_literal()
    }

    pub(super) fn add_spread(&mut self, src: Src) -> Result {
        let ((place, array), source) = (self.literal_in_progress()?, self.read(src)?);
        let source = self.expect_only(source, Type::ARRAY)?;
        if !self.ty(array).is(Type::PACKED) {
            // Only a literal with a key near the largest integer can run out of indexes.
            let high_half = self.field(Field::ArrayNextIndexHigh, array);
            let has_room = self.differs(high_half, i32::MAX.into());
            self.guard(has_room, true);
        }
        let spread = self.helper(Helper::Spread, &[array, source], Type::ARRAY);
        self.write(place, None, spread);
        self.must_poll = true;
        self.finish_literal()
    }
}
