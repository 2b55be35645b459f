//! `foreach` over arrays, generators and dynamic properties.

use howdah_bytecode::{Local, Src, Target};
use howdah_runtime::generator::{self, State};
use howdah_runtime::heap::LoopStep;
use howdah_runtime::heap::layout::{BUCKET, REF_VALUE, VALUE};

use super::builder::Builder;
use super::state::Lvalue;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Comparison, Field, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn iter_init(&mut self) -> Result {
        let subject = self.read(Src::Pop)?;
        let subject = self.expect(subject, Type::ARRAY)?;
        self.narrow(self.top_slot(0), subject);
        if !self.ty(subject).is(Type::ARRAY) {
            let class = self.need(subject, Constraint::Specialized)?.class().or_punt()?;
            if self.context.facts.class(class).is_traversable() {
                supported(Some(class) == self.context.facts.generator_class())?;
                let (state, past_first_yield) = (self.generator_state(subject), self.int(State::Suspended as i64));
                self.emit_guard(Op::InBounds, &[state, past_first_yield], Type::INT);
            }
        }
        let zero = self.int(0);
        self.push(zero);
        Ok(())
    }

    pub(super) fn iter_next(&mut self, value: Local, key: Option<Local>, done: Target) -> Result {
        let (subject, position) = (self.top(1), self.top(0));
        self.demand(position, Constraint::Tag);
        let position = self.refine(position, Type::INT);
        self.narrow(self.top_slot(0), position);
        supported(key != Some(value))?;
        let generators = self.generator_type();
        let subject = self.expect(subject, generators.filter(|_| self.is_second_guess).unwrap_or(Type::ARRAY))?;
        let is_array = self.ty(subject).is(Type::ARRAY);
        let is_generator = |ty: Type| ty.class().is_some() && ty.class() == self.context.facts.generator_class();
        let (entry, next) = match is_generator(self.ty(subject)) {
            _ if is_array => self.next_of_array(subject, position, key.is_some(), done)?,
            true if self.demand(subject, Constraint::Specialized) => self.next_of_generator(subject, position, done)?,
            _ => self.next_of_object(subject, position, done)?,
        };
        let targets = [Some(value), key].into_iter().zip(entry).filter_map(|(local, new)| Some((local?, new)));
        let targets =
            targets.map(|(local, new)| Ok((self.assignable(local, self.ty(new))?, new))).collect::<Result<Vec<_>>>()?;
        // Two references could be one, and the second's old value would then be stale.
        supported(targets.iter().filter(|((place, _), _)| matches!(place, Lvalue::Cell { .. })).count() < 2)?;
        self.store(self.top_slot(0), next);
        for ((place, old), new) in targets {
            self.inc_ref(new);
            self.write(place, Some(old), new);
            self.dec_ref(old);
        }
        Ok(())
    }

    /// Branches off where the array is done. Gives the next value and key, without counts, and the position after them.
    fn next_of_array(
        &mut self,
        array: Value,
        position: Value,
        needs_key: bool,
        done: Target,
    ) -> Result<([Value; 2], Value)> {
        let position = match self.is_wary || self.has_found(Type::UNINIT) {
            true => self.helper(Helper::NextPosition, &[array, position], Type::INT),
            false => self.need(array, Constraint::Specialized).map(|_| position)?,
        };
        let used = self.field(Field::ArrayUsed, array);
        let is_done = self.compare_ints(Comparison::Le, used, position);
        let finished = self.fork(is_done);
        self.branches.push((done.0, finished));

        let position = self.emit(Op::Pin, &[position], Type::INT);
        let cell = self.cell_at(array, position);
        let value = self.reach(cell, 0, Alias::Elem, Type::MIXED).value;
        let value = self.check_found(value, Type::MIXED)?;
        let key = if needs_key { self.key_at(array, position, cell) } else { position };
        let one = self.int(1);
        Ok(([value, key], self.int_op(IntOp::Add, position, one)))
    }

    /// The key or the value at a position, without a count, or null past the end. It exits at a hole.
    pub(super) fn entry_at(&mut self, array: Value, position: Value, wants_key: bool) -> Result<Value> {
        let is_negative = self.is_negative(position);
        self.guard(is_negative, false);
        let used = self.field(Field::ArrayUsed, array);
        let is_within = self.compare_ints(Comparison::Lt, position, used);
        let element = |this: &mut Self| {
            let position = this.emit(Op::Pin, &[position], Type::INT);
            let cell = this.cell_at(array, position);
            let value = this.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE);
            let value = this.check(value, Type::MIXED)?;
            Ok(if wants_key { this.key_at(array, position, cell) } else { value })
        };
        self.try_either(is_within, element, |this| Ok(this.constant(Type::NULL)))
    }

    /// The same as [`Self::next_of_array`], for an object whose class declares no properties.
    fn next_of_object(&mut self, object: Value, position: Value, done: Target) -> Result<([Value; 2], Value)> {
        let class = self.context.facts.class(self.need(object, Constraint::Specialized)?.class().or_punt()?);
        supported(class.props.is_empty() && !class.is_traversable())?;
        let next = self.helper(Helper::NextProp, &[object, position], Type::INT);
        self.forget_cells(Alias::Any);
        self.found_or_general(next);
        let is_done = self.equals(next, 1);
        let finished = self.fork(is_done);
        self.branches.push((done.0, finished));

        let (address, position) = self.halves(next);
        let bucket = self.with_payload(Type::POINTER, address);
        let value = self.reach_through(bucket, 0, Alias::Any, Type::MIXED).value;
        let value = self.check(value, Type::MIXED)?;
        let name = self.field(Field::BucketKey, bucket);
        Ok(([value, self.with_payload(Type::STR, name)], position))
    }

    /// The high and the low 32 bits of a helper's answer.
    pub(super) fn halves(&mut self, answer: Value) -> (Value, Value) {
        let answer = self.emit(Op::Pin, &[answer], Type::INT);
        let (half, low_half) = (self.int(32), self.int(u32::MAX.into()));
        let shifted = self.int_op(IntOp::Shr, answer, half);
        (self.int_op(IntOp::And, shifted, low_half), self.int_op(IntOp::And, answer, low_half))
    }

    fn cell_at(&mut self, array: Value, position: Value) -> Value {
        let (is_packed, elements) = (self.is(array, Type::PACKED), self.field(Field::ArrayElements, array));
        let index = |stride| move |this: &mut Self| this.emit(Op::Index(stride), &[elements, position], Type::POINTER);
        self.either(is_packed, index(VALUE), index(BUCKET))
    }

    fn key_at(&mut self, array: Value, position: Value, cell: Value) -> Value {
        let bucket_key = |this: &mut Self| {
            let (name, index) = (this.field(Field::BucketKey, cell), this.field(Field::BucketHash, cell));
            let (is_index, name) = (this.equals(name, 0), this.emit(Op::FromBits(Type::STR), &[name], Type::STR));
            this.select(is_index, index, name)
        };
        let is_packed = self.is(array, Type::PACKED);
        self.either(is_packed, |_| position, bucket_key)
    }

    /// A step of a `foreach` by reference, where that is over an array.
    pub(super) fn iter_next_ref(&mut self, value: Local, key: Option<Local>, done: Target) -> Result {
        let (subject, position) = (self.top(1), self.top(0));
        supported(self.need(subject, Constraint::Tag)?.is(Type::REF) && key != Some(value))?;
        let key = key.map(|key| self.variable(key)).transpose()?;
        supported(key.is_none_or(|(place, _)| matches!(place, Lvalue::Slot(_))))?;
        let position = self.refine(position, Type::INT);
        let next = self.helper(Helper::NextRef, &[subject, position], Type::INT);
        self.forget_cells(Alias::Any);
        let is_done = self.equals(next, 0);
        let finished = self.fork(is_done);
        self.branches.push((done.0, finished));

        let stride = self.int(LoopStep::STRIDE as i64);
        let next_step = self.int_op(IntOp::Add, position, stride);
        self.store(self.top_slot(0), next_step);
        let (address, position) = self.halves(next);
        if let Some((place, old)) = key {
            let array = self.emit(Op::Load(Alias::Referent, REF_VALUE), &[subject], Type::MIXED);
            let array = self.refine(array, Type::ARRAY);
            let cell = self.cell_at(array, position);
            let new = self.key_at(array, position, cell);
            self.inc_ref(new);
            self.write(place, Some(old), new);
            self.dec_ref(old);
        }
        let (element, old) =
            (self.emit(Op::FromBits(Type::REF), &[address], Type::REF), self.load(self.local_slot(value)));
        self.store(self.local_slot(value), element);
        self.dec_ref(old);
        Ok(())
    }

    fn next_of_generator(&mut self, generator: Value, position: Value, done: Target) -> Result<([Value; 2], Value)> {
        let advanced = self.int(1);
        self.store(self.top_slot(0), advanced);
        let is_done = self.resume(generator, position);
        let finished = self.fork(is_done);
        self.branches.push((done.0, finished));
        let leaf = self.leaf(generator);
        let value = self.yielded(leaf, generator::CURRENT)?;
        let key = self.load_slot_of(leaf, generator::KEY, Alias::Prop, Type::MIXED);
        Ok(([value, key], advanced))
    }
}
