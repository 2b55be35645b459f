//! Reading operands and variables, assigning, and finishing an instruction.

use howdah_bytecode::{Local, Src, Target, TypeMask};
use howdah_runtime::class::closure;

use super::builder::Builder;
use super::state::Lvalue;
use super::{OrPunt, Result, supported};
use crate::context::Location;
use crate::ir::{Alias, Field, Helper, Op, Slot, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// The lowest slot that the instruction pops.
    pub(super) fn first_popped(&self) -> Slot {
        let frame = self.frame();
        frame.stack_slot(frame.code.depth(frame.pc) - self.op().pops())
    }

    /// An operand's value, without a count of its own.
    pub(super) fn read(&mut self, src: Src) -> Result<Value> {
        let location = match src {
            Src::Lit(lit) => return self.embed(&self.frame().code.literal(lit).peek()),
            Src::This => return self.this(),
            Src::Local(local) => self.variable_location(local),
            Src::Pop => self.frame().location_of(self.top_slot(0)),
            Src::Peek(below) => self.frame().location_of(self.top_slot(below)),
        };
        let value = self.value_at(location).or_punt()?;
        if !matches!(location, Location::Referent(_)) {
            let is_sure = self.demand(value, Constraint::CountednessAndInit);
            supported(is_sure || self.may_guard() || !matches!(src, Src::Local(_)))?;
        }
        let value = self.check(value, Type::MIXED)?;
        self.learn(location, value);
        Ok(value)
    }

    /// An irregular instruction must not exit, which in its general code a guard would.
    fn may_guard(&self) -> bool {
        self.is_wary || !self.is_irregular()
    }

    /// Two operands, of which both may be popped.
    pub(super) fn read_pair(&mut self, lhs: Src, rhs: Src) -> Result<(Value, Value)> {
        Ok((self.read(left_of(lhs, rhs))?, self.read(rhs)?))
    }

    /// `$this` or the called class, or null.
    pub(super) fn bound(&mut self) -> Result<Value> {
        self.value_at(if self.func().is_closure() { Location::Bound } else { Location::Context }).or_punt()
    }

    pub(super) fn this(&mut self) -> Result<Value> {
        let bound = self.bound()?;
        self.check(bound, Type::OBJECT)
    }

    /// Where a variable's value is: in the local, or in the reference that is known to be there.
    fn variable_location(&mut self, local: Local) -> Location {
        let mut value = self.load(self.local_slot(local));
        let is_passed_by_ref = self.func().decl.params.get(local.0 as usize).is_some_and(|param| param.by_ref);
        // Only `unset` can have made such a parameter anything else.
        if is_passed_by_ref
            && self.is_wary
            && self.demands.is_none()
            && let Ok(reference) = self.check(value, Type::REF)
        {
            self.narrow(self.local_slot(local), reference);
            value = reference;
        }
        if !self.ty(value).is(Type::REF) {
            return Location::Local(local);
        }
        self.demand(value, Constraint::Tag);
        Location::Referent(local)
    }

    /// A variable's place and its value, which may be undefined.
    pub(super) fn variable(&mut self, local: Local) -> Result<(Lvalue, Value)> {
        let (location, slot) = (self.variable_location(local), self.local_slot(local));
        let value = self.value_at(location).or_punt()?;
        if location == Location::Referent(local) {
            let (base, offset) = (self.load(slot), howdah_runtime::heap::layout::REF_VALUE);
            return Ok((Lvalue::Cell { base, offset, alias: Alias::Referent, holder: Some(slot) }, value));
        }
        let is_sure = self.demand(value, Constraint::Countedness);
        supported(is_sure || self.may_guard())?;
        let value = self.check(value, Type::VARIABLE - Type::REF)?;
        self.narrow(slot, value);
        Ok((Lvalue::Slot(slot), value))
    }

    /// [`Self::variable`], where no typed property objects to its being given a value of the type `new`.
    pub(super) fn assignable(&mut self, local: Local, new: Type) -> Result<(Lvalue, Value)> {
        let (place, old) = self.variable(local)?;
        if let Lvalue::Cell { base, .. } = place {
            self.guard_constraints(old, new, |this| this.field(Field::RefConstraints, base));
        }
        Ok((place, old))
    }

    /// Makes sure that the typed properties which share a reference, if any, take a value of the type `new`. They do if
    /// it has the old value's tag, and no declaration can tell two values with that tag apart.
    pub(super) fn guard_constraints(&mut self, old: Value, new: Type, constraints: impl FnOnce(&mut Self) -> Value) {
        let is_telling = new.tag().is_some() && new.is(Type::NULL | Type::NUMBER | Type::STR | Type::ARRAY);
        let is_alike = if is_telling { self.is(old, new.only_tags()) } else { self.constant(Type::bool(false)) };
        if self.ty(is_alike) == Type::bool(true) {
            return;
        }
        let constraints = constraints(self);
        let is_free = self.equals(constraints, 0);
        let is_taken = self.select(is_alike, is_alike, is_free);
        self.guard(is_taken, true);
    }

    /// Moves the value out of a cell that the instruction pops. It can't exit after this.
    pub(super) fn take(&mut self, below: u32) -> Value {
        let value = self.top(below);
        self.forget(self.top_slot(below), Type::UNINIT);
        value
    }

    /// Takes a count of an operand's value: the stack's own, if its cell is about to be popped.
    pub(super) fn own(&mut self, src: Src, value: Value) -> Value {
        match src {
            Src::Pop => self.forget(self.top_slot(0), Type::UNINIT),
            Src::Peek(below) if self.top_slot(below) >= self.first_popped() => {
                self.forget(self.top_slot(below), Type::UNINIT)
            }
            _ => self.inc_ref(value),
        }
        value
    }

    pub(super) fn drop_top(&mut self) {
        let top = self.top(0);
        self.dec_ref(top);
        self.path.slots.pop();
    }

    /// Releases and pops the instruction's operands.
    pub(super) fn finish(&mut self) {
        let first = self.first_popped();
        for slot in first..self.path.slots.len() as Slot {
            if self.known(slot).ty.may_be(Type::COUNTED) {
                let value = self.load(slot);
                self.dec_ref(value);
            }
        }
        self.path.slots.truncate(first as usize);
    }

    /// Likewise, and pushes a value that the instruction owns.
    pub(super) fn finish_with(&mut self, value: Value) {
        self.finish();
        self.push(value);
    }

    pub(super) fn finish_copy(&mut self, src: Src, value: Value) {
        let value = self.own(src, value);
        self.finish_with(value);
    }

    /// Finishes with a copy of a value, if the instruction pushes one.
    pub(super) fn finish_keeping(&mut self, value: Value) {
        if self.op().pushes() == 0 {
            return self.finish();
        }
        self.inc_ref(value);
        self.finish_with(value);
    }

    pub(super) fn finish_isset(&mut self, value: Value) {
        let is_set = self.is(value, Type::MIXED - Type::NULL);
        self.finish_with(is_set);
    }

    /// Finishes, and goes to `target` if the condition is `when`.
    pub(super) fn finish_branch(&mut self, condition: Value, when: bool, target: Target) {
        self.finish();
        match self.ty(condition).bool_constant() {
            Some(holds) => self.next = if holds == when { target.0 } else { self.next },
            None => {
                let mut other = self.fork(condition);
                if !when {
                    std::mem::swap(&mut self.path, &mut other);
                }
                self.branches.push((target.0, other));
            }
        }
    }

    /// Stores a value that the instruction owns in place of `old`, and finishes.
    pub(super) fn assign(&mut self, place: Lvalue, old: Value, new: Value) {
        self.write(place, Some(old), new);
        if self.op().pushes() != 0 {
            self.inc_ref(new);
        }
        self.dec_ref(old);
        if self.op().pushes() != 0 { self.finish_with(new) } else { self.finish() }
    }

    /// Replaces what is in a local, even if that is a reference, and finishes.
    pub(super) fn rebind(&mut self, local: Local, new: Value) {
        let old = self.load(self.local_slot(local));
        self.demand(old, Constraint::Countedness);
        self.assign(Lvalue::Slot(self.local_slot(local)), old, new);
    }

    /// Makes a local a reference, and gives a count of that.
    pub(super) fn make_ref(&mut self, local: Local) -> Result<Value> {
        let slot = self.local_slot(local);
        let old = self.load(slot);
        if self.knows(old, Constraint::Countedness)? && self.ty(old).is(Type::REF) {
            self.demand(old, Constraint::Tag);
        }
        let reference = self.as_reference(old, |_, _| {});
        if !self.ty(old).is(Type::REF) {
            self.store(slot, reference);
        }
        self.inc_ref(reference);
        Ok(reference)
    }

    /// What a variable or a member holds, if that is a reference. Otherwise a new one to it, for `keep` to store.
    pub(super) fn as_reference(&mut self, old: Value, keep: impl FnOnce(&mut Self, Value)) -> Value {
        let is_reference = self.is(old, Type::REF);
        let make = |this: &mut Self| {
            let value = this.refine(old, Type::VARIABLE - Type::REF);
            let value = this.or_null(value);
            let reference = this.helper(Helper::NewRef, &[value], Type::REF);
            keep(this, reference);
            reference
        };
        self.either(is_reference, |this| this.refine(old, Type::REF), make)
    }

    pub(super) fn pull(&mut self, depth: u32) {
        let mut values: Vec<Value> = (0..=depth).rev().map(|below| self.top(below)).collect();
        values.rotate_left(1);
        values.into_iter().zip(self.top_slot(depth)..).for_each(|(value, slot)| self.store(slot, value));
    }

    pub(super) fn assert_local(&mut self, local: Local, mask: TypeMask) {
        let (slot, asserted) = (
            self.local_slot(local),
            Type::accepted_by(mask) | if mask.intersects(TypeMask::BOOL) { Type::BOOL } else { Type::NEVER },
        );
        let value = self.load(slot);
        if self.ty(value).may_be(asserted) {
            let refined = self.refine(value, asserted);
            self.narrow(slot, refined);
        }
    }

    /// The reference that is a static variable. Exits if it has yet to be initialized.
    pub(super) fn static_variable(&mut self, index: u32) -> Result<Value> {
        if let Some(slot) = self.func().static_slot(index) {
            return Ok(self.check_slot(slot.cell().addr(), Alias::World, Type::REF));
        }
        let closure = self.load(self.context_slot());
        let statics = self.load_slot_of(closure, closure::STATICS, Alias::World, Type::NULL | Type::ARRAY);
        let operands = [self.check(statics, Type::ARRAY)?, self.int(index.into())];
        let cell = self.emit(Op::Find, &operands, Type::POINTER);
        let reference = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::UNINIT | Type::REF);
        self.check(reference, Type::REF)
    }
}

/// The left of two operands, named so that it doesn't depend on the right.
pub(super) fn left_of(lhs: Src, rhs: Src) -> Src {
    if (lhs, rhs) == (Src::Pop, Src::Pop) { Src::Peek(1) } else { lhs }
}
