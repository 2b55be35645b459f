//! The steps of member chains that index an array.

use howdah_bytecode::{DimMode, Op as Bytecode, ReadMode, Src};
use howdah_runtime::heap::layout::VALUE;

use super::builder::Builder;
use super::loops::writes_member;
use super::members::{Reached, is_quiet};
use super::references::rebinds;
use super::state::Lvalue;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Room;
use crate::ir::{Alias, Comparison, Field, Helper, Op, Value};
use crate::types::{Constraint, Layout, Type};

impl Builder<'_> {
    pub(super) fn element(&mut self, op: &Bytecode, base: Src, key: Option<Src>) -> Result {
        let (place, container) = self.base(base)?;
        let is_string_likely =
            !self.ty(container).may_be(Type::ARRAY) || self.is_second_guess && !matches!(op, Bytecode::Modify { .. });
        let container = self.expect(container, if is_string_likely { Type::STR } else { Type::ARRAY })?;
        let ty = self.ty(container);
        if ty.is(Type::OBJECT) {
            return self.object_offset(op, container, key);
        }
        let is_listing = matches!(op, Bytecode::Get { mode: ReadMode::List, .. });
        match (ty.only_tags(), key) {
            (Type::STR, Some(key)) => self.read(key).and_then(|key| self.string_offset(op, place, container, key)),
            (Type::ARRAY, _) if writes_member(op) => {
                let key = key.map(|key| self.key(key)).transpose()?;
                self.write_element(op, place.or_punt()?, container, key, false)
            }
            (Type::NULL | Type::UNINIT, _) if may_add(op) && !rebinds(op) => {
                let key = key.map(|key| self.key(key)).transpose()?;
                self.write_new_array(op, base, place.or_punt()?, key)
            }
            (Type::ARRAY, Some(key)) => {
                let (key, is_quiet) = (self.key(key)?, is_quiet(op));
                // A warning's handler is PHP, which must not run while a chain's base is on the stack.
                let is_whole_chain = matches!(op, Bytecode::Get { .. }) && !self.follows_dim();
                let warns = !is_quiet && is_whole_chain && self.has_found(Type::UNINIT);
                let cell = self.find(container, key, !is_quiet && !warns)?;
                let mut cell = self.reach(cell, 0, Alias::Elem, Type::MIXED);
                if warns {
                    cell.value = self.warn_if_missing(cell.value, key);
                }
                self.finish_reading(op, cell, is_quiet)
            }
            (Type::NULL | Type::UNINIT | Type::BOOL | Type::INT | Type::FLOAT, Some(key)) if is_quiet(op) => {
                self.read(key).and_then(|_| self.finish_missing(op))
            }
            (Type::NULL, Some(key)) if is_listing => self.read(key).and_then(|_| self.finish_missing(op)),
            _ => Err(Punt::Unsupported),
        }
    }

    /// Branches off to finish a read with a warning, where its element is missing. Gives the element where it is not.
    fn warn_if_missing(&mut self, element: Value, key: Value) -> Value {
        let is_missing = self.is(element, Type::UNINIT);
        let missing = self.fork(is_missing);
        let found = std::mem::replace(&mut self.path, missing);
        let null = self.invoke(Helper::UndefinedKey, &[key], (&[], ()), Type::NULL);
        self.finish_with(null);
        self.go_along(found);
        self.refine(element, Type::MIXED | Type::REF)
    }

    /// Whether the profile has seen the instruction add to a packed array.
    fn extends(&self) -> bool {
        self.profile().is_some_and(|profile| profile.extending.contains(&self.frame().pc))
    }

    pub(super) fn key(&mut self, key: Src) -> Result<Value> {
        let key = self.read(key)?;
        self.array_key(key)
    }

    /// An integer or a string.
    pub(super) fn array_key(&mut self, key: Value) -> Result<Value> {
        if !self.is_irregular() {
            self.knows(key, Constraint::Tag)?;
            if self.ty(key).is(Type::BOOL) {
                return Ok(self.bits(key));
            }
            // One with a fraction is deprecated.
            if self.ty(key).is(Type::FLOAT) {
                let index = self.truncate(key);
                let whole = self.widen(index);
                let is_whole = self.compare_floats(Comparison::Eq, whole, key);
                self.guard(is_whole, true);
                return Ok(index);
            }
        }
        self.check(key, Type::INT | Type::STR)
    }

    /// Whether an index can go straight into a packed array.
    fn is_direct(&mut self, array: Value, key: Value) -> Result<bool> {
        Ok(self.ty(key).is(Type::INT) && self.is_packed(array)?)
    }

    fn is_packed(&mut self, array: Value) -> Result<bool> {
        Ok(!self.is_irregular() && self.knows(array, Constraint::Specialized)? && self.ty(array).is(Type::PACKED))
    }

    /// The address of an element, or of an undefined cell. If it `must_exist`, that may be an exit instead.
    pub(super) fn find(&mut self, array: Value, key: Value, must_exist: bool) -> Result<Value> {
        if !(self.is_direct(array, key)? && must_exist) {
            return Ok(self.emit(Op::Find, &[array, key], Type::POINTER));
        }
        let (used, elements) = (self.field(Field::ArrayUsed, array), self.field(Field::ArrayElements, array));
        let index = self.emit_guard(Op::InBounds, &[key, used], self.ty(key));
        Ok(self.emit(Op::Index(VALUE), &[elements, index], Type::POINTER))
    }

    /// Makes the array or string in a place unshared. That doesn't show, so the instruction may still exit.
    pub(super) fn separate(&mut self, place: Lvalue, old: Value, ty: Type, room: Room) -> Value {
        let room = self.int(room as i64);
        let unshared = self.emit(Op::Separate, &[old, room], ty);
        self.write(place, Some(old), unshared);
        unshared
    }

    /// What an array is known to be after it has been written, which may have added a key.
    pub(super) fn written_type(&self, array: Value, keeps_layout: bool) -> Type {
        let layout = self.ty(array).layout().filter(|&layout| keeps_layout || layout == Layout::Hash);
        layout.map_or(Type::ARRAY, |layout| Type::ARRAY.with_layout(layout))
    }

    /// Writes to what is null, which first becomes an array. Only a reference can have a type that objects to that.
    fn write_new_array(&mut self, op: &Bytecode, base: Src, place: Lvalue, key: Option<Value>) -> Result {
        if let Lvalue::Cell { .. } = place {
            supported(base == Src::Peek(0))?;
            let member = self.top(0);
            let member = self.emit(Op::Load(Alias::Any, 0), &[member], Type::VARIABLE);
            self.check(member, Type::NULL | Type::UNINIT)?;
        }
        // If reading the value exits, the interpreter must find things as they were.
        if let Bytecode::Set { value, .. } = *op {
            supported(value != base)?;
            self.read(value)?;
        }
        let array = self.emit(Op::NewList(0), &[], Type::PACKED);
        self.write(place, None, array);
        self.write_element(op, place, array, key, true)
    }

    fn write_element(
        &mut self,
        op: &Bytecode,
        place: Lvalue,
        array: Value,
        key: Option<Value>,
        is_new: bool,
    ) -> Result {
        let assigned = match *op {
            Bytecode::Set { value, .. } | Bytecode::Modify { value, .. } => Some((value, self.read(value)?)),
            _ => None,
        };
        // Through a reference, the value may be this very array, which would then need its count first.
        if let (Bytecode::Set { .. }, Some((Src::Local(local), value))) = (op, assigned)
            && self.ty(value).may_be(Type::ARRAY)
            && self.known(self.local_slot(local)).ty.is(Type::REF)
        {
            let (assigned, target) = (self.bits(value), self.bits(array));
            let is_same = self.compare_ints(Comparison::Eq, assigned, target);
            self.guard(is_same, false);
        }
        let bound = self.reference_to_bind(op)?;
        let Some(key) = key else { return self.push_element(op, place, array, assigned.or(bound)) };
        let is_direct = !is_new && !rebinds(op) && !self.extends() && self.is_direct(array, key)?;
        let may_add = may_add(op) && !is_direct;
        let room = if may_add { self.room_for(key) } else { Room::None };
        let array = self.separate(place, array, self.written_type(array, !may_add), room);
        if let Bytecode::Unset { .. } = op {
            let removed = self.helper(Helper::Remove, &[array, key], Type::VARIABLE);
            self.forget_cells(Alias::Elem);
            self.dec_ref(removed);
            self.finish();
            return Ok(());
        }
        let cell =
            if may_add { self.emit(Op::FindOrAdd, &[array, key], Type::POINTER) } else { self.find(array, key, true)? };
        let cell = self.reach(cell, 0, Alias::Elem, Type::MIXED);
        match (op, assigned) {
            (Bytecode::Dim { .. }, _) => return self.finish_reading(op, cell, false),
            (Bytecode::Set { .. }, Some((src, value))) => {
                let old = self.check_overwritten(cell.value, Type::MIXED)?;
                self.guard_assignable(cell, old, self.ty(value));
                let value = self.own(src, value);
                self.assign(cell.place(), old, value);
            }
            _ if rebinds(op) => self.rebind_member(cell, bound),
            _ => return self.change(op, cell, assigned.map(|(_, operand)| operand), false),
        }
        Ok(())
    }

    /// The room that storing under a key may take.
    pub(super) fn room_for(&self, key: Value) -> Room {
        match self.ty(key).is(Type::STR) {
            true => Room::Name,
            false if self.extends() => Room::Index,
            false => Room::None,
        }
    }

    /// Appends the value of a `Set`, the reference of a `BindMember`, or null for a `Dim`.
    fn push_element(&mut self, op: &Bytecode, place: Lvalue, array: Value, pushed: Option<(Src, Value)>) -> Result {
        supported(may_add(op) && !matches!(op, Bytecode::RefMember { .. }))?;
        let base = self.new_last_cell(place, array)?;
        let cell = Reached { base, offset: 0, alias: Alias::Elem, value: self.constant(Type::NULL), member: None };
        let Some((src, value)) = pushed else {
            self.write(cell.place(), None, cell.value);
            return self.finish_reading(op, cell, false);
        };
        let (value, nothing) = (self.own(src, value), self.constant(Type::UNINIT));
        self.assign(cell.place(), nothing, value);
        Ok(())
    }

    pub(super) fn new_last_cell(&mut self, place: Lvalue, array: Value) -> Result<Value> {
        let is_packed = self.is_packed(array)?;
        let array = self.separate(place, array, self.written_type(array, is_packed), Room::Index);
        if is_packed {
            return Ok(self.emit_guard(Op::Push, &[array], Type::POINTER));
        }
        let (cell, missing) =
            (self.helper(Helper::PushAny, &[array], Type::POINTER), self.context.addresses.missing_cell);
        let bits = self.bits(cell);
        let has_failed = self.equals(bits, missing.into());
        self.guard(has_failed, false);
        Ok(cell)
    }
}

/// Whether a step makes what it finds missing without a word.
fn may_add(op: &Bytecode) -> bool {
    matches!(op, Bytecode::Set { .. } | Bytecode::Dim { mode: DimMode::Write, .. }) || rebinds(op)
}
