//! The steps of member chains that index an array, and what all steps share.

use howdah_bytecode::{BinaryOp, DimMode, Op as Bytecode, Pc, ReadMode, Src};
use howdah_runtime::heap::layout::{REF_VALUE, VALUE};

use super::builder::Builder;
use super::loops::writes_member;
use super::references::rebinds;
use super::state::Lvalue;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Room;
use crate::context::Location;
use crate::ir::{Alias, Comparison, Exit, Field, Helper, Op, Value};
use crate::types::{Constraint, Layout, Type};

/// A cell that a step has reached, and what is in it.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub base: Value,
    pub offset: u32,
    pub alias: Alias,
    pub value: Value,
    /// If the cell may be inside a reference, the address of the member itself.
    pub member: Option<Value>,
}

impl Reached {
    pub fn place(self) -> Lvalue {
        Lvalue::Cell { base: self.base, offset: self.offset, alias: self.alias, holder: None }
    }
}

impl Builder<'_> {
    /// The container that a step works on, and its place if it has one that may be written.
    pub(super) fn base(&mut self, base: Src) -> Result<(Option<Lvalue>, Value)> {
        let top = self.top_slot(0);
        match base {
            Src::Local(local) => self.variable(local).map(|(place, value)| (Some(place), value)),
            Src::Peek(0) if self.known(top).ty.may_be(Type::POINTER) && self.follows_dim() => {
                if !self.known(top).ty.is(Type::POINTER) {
                    self.recover_base()?;
                }
                let (value, pointer) = (self.value_at(Location::Base).or_punt()?, self.load(top));
                let pointer = self.known(top).target.unwrap_or(pointer);
                Ok((
                    Some(Lvalue::Cell {
                        base: pointer,
                        offset: 0,
                        alias: self.known(top).points_to,
                        holder: Some(top),
                    }),
                    value,
                ))
            }
            _ => self.read(base).map(|value| (None, value)),
        }
    }

    /// Takes up a chain whose last step the interpreter may have run. That may have left a value in place of an
    /// address, or the address of a reference.
    fn recover_base(&mut self) -> Result {
        let (top, pointer) = (self.top_slot(0), self.top(0));
        let pointer = self.expect_only(pointer, Type::POINTER)?;
        let cell = self.reach_through(pointer, 0, Alias::Any, Type::MIXED);
        let value = self.check(cell.value, Type::MIXED)?;
        self.narrow(top, pointer);
        let known = self.known(top);
        (known.inner, known.target, known.points_to) = (Some(value), Some(cell.base), Alias::Any);
        Ok(())
    }

    pub(super) fn follows_dim(&self) -> bool {
        self.frame()
            .pc
            .checked_sub(1)
            .is_some_and(|before| matches!(self.func().decl.code[before as usize], Bytecode::Dim { .. }))
    }

    /// Loads a member's cell. It looks through a reference only if it has met one, or is irregular.
    pub(super) fn reach(&mut self, base: Value, offset: u32, alias: Alias, declared: Type) -> Reached {
        if (self.is_irregular() || self.has_found(Type::REF)) && !rebinds(self.op()) {
            return self.reach_through(base, offset, alias, declared);
        }
        self.reach_member(base, offset, alias, declared)
    }

    fn reach_member(&mut self, base: Value, offset: u32, alias: Alias, declared: Type) -> Reached {
        let value = self.emit(Op::Load(alias, offset), &[base], declared | Type::UNINIT | Type::REF);
        Reached { base, offset, alias, value, member: None }
    }

    /// Loads the value in a member's cell, or in the reference that is there.
    pub(super) fn reach_through(&mut self, base: Value, offset: u32, alias: Alias, declared: Type) -> Reached {
        let member = self.reach_member(base, offset, alias, declared).value;
        let is_ref = self.is(member, Type::REF);
        let inner = self.emit(Op::Offset(REF_VALUE), &[member], Type::POINTER);
        let direct = self.emit(Op::Offset(offset), &[base], Type::POINTER);
        let base = self.select(is_ref, inner, direct);
        let value = self.emit(Op::Load(Alias::Any, 0), &[base], declared | Type::UNINIT);
        Reached { base, offset: 0, alias: Alias::Any, value, member: Some(direct) }
    }

    /// [`Self::guard_constraints`], for a cell that may be inside a reference.
    pub(super) fn guard_assignable(&mut self, cell: Reached, old: Value, new: Type) {
        let Some(member) = cell.member else { return };
        self.guard_constraints(old, new, |this| {
            let member = this.emit(Op::Load(Alias::Any, 0), &[member], Type::VARIABLE);
            let is_ref = this.is(member, Type::REF);
            let constraints = |this: &mut Self| {
                let reference = this.refine(member, Type::REF);
                this.field(Field::RefConstraints, reference)
            };
            this.either(is_ref, constraints, |this| this.int(0))
        });
    }

    /// Finishes any step but `Unset` on a member that takes any value. A write needs it to be defined.
    pub(super) fn access_untyped(&mut self, op: &Bytecode, cell: Reached, can_be_missing: bool) -> Result {
        match *op {
            Bytecode::Set { value: src, .. } => {
                let (value, old) = (self.read(src)?, self.check(cell.value, Type::MIXED)?);
                self.guard_assignable(cell, old, self.ty(value));
                let value = self.own(src, value);
                self.assign(cell.place(), old, value);
                Ok(())
            }
            Bytecode::Modify { value, .. } => self.read(value).and_then(|it| self.change(op, cell, Some(it), false)),
            Bytecode::Step { .. } => self.change(op, cell, None, false),
            Bytecode::Dim { mode, .. } if mode.writes() => {
                let value = self.check(cell.value, Type::ARRAY | Type::OBJECT | Type::STR)?;
                self.finish_reading(op, Reached { value, ..cell }, false)
            }
            _ if writes_member(op) => Err(Punt::Unsupported),
            _ => self.finish_reading(op, cell, can_be_missing && is_quiet(op)),
        }
    }

    /// The tags of the values that the profile has seen the instruction find, be they in references or not.
    fn found_type(&self) -> Option<Type> {
        self.profile()?.found_types.get(&self.frame().pc).map(|&found| found - Type::REF)
    }

    /// Whether the profile has seen the instruction find something of a type.
    pub(super) fn has_found(&self, ty: Type) -> bool {
        self.has_found_at(self.frame().pc, ty)
    }

    pub(super) fn has_found_at(&self, pc: Pc, ty: Type) -> bool {
        self.profile().and_then(|profile| profile.found_types.get(&pc)).is_some_and(|found| found.may_be(ty))
    }

    /// Whether the profile has seen the instruction add to a packed array.
    fn extends(&self) -> bool {
        self.profile().is_some_and(|profile| profile.extending.contains(&self.frame().pc))
    }

    /// Checks what the instruction has found against a type, and more narrowly where the profile allows,
    /// which mostly saves counting it. A tracelet doesn't, as its blocks must outlast a new type here.
    pub(super) fn check_found(&mut self, value: Value, ty: Type) -> Result<Value> {
        let is_telling =
            |found: &Type| (*found & Type::COUNTED).tags().count_ones() < 2 && found.may_be(self.ty(value) & ty);
        match self.found_type().filter(is_telling).filter(|_| self.demands.is_none() && !self.is_wary) {
            Some(found) if !self.ty(value).is(found & ty) => {
                let exit = Exit { is_hoisted: true, ..self.exit(self.guard_kind) };
                Ok(self.emit_with_exit(Op::Check(found & ty), &[value], self.ty(value) & found & ty, exit))
            }
            _ => self.check(value, ty),
        }
    }

    /// Likewise for a value that is about to be overwritten, of which only the count matters.
    pub(super) fn check_overwritten(&mut self, value: Value, ty: Type) -> Result<Value> {
        match self.found_type() {
            Some(found)
                if found.is(Type::UNCOUNTED) && !self.is_wary && (self.ty(value) & ty).may_be(Type::UNCOUNTED) =>
            {
                self.check(value, ty & Type::UNCOUNTED)
            }
            _ => self.check(value, ty),
        }
    }

    /// Finishes any step that only reads, or that passes a cell on to the next.
    pub(super) fn finish_reading(&mut self, op: &Bytecode, cell: Reached, may_be_missing: bool) -> Result {
        let ty = if may_be_missing { Type::MIXED | Type::UNINIT } else { Type::MIXED };
        let value = if matches!(op, Bytecode::Get { .. }) {
            self.check_found(cell.value, ty)?
        } else {
            self.check(cell.value, ty)?
        };
        match op {
            Bytecode::Isset { .. } => self.finish_isset(value),
            Bytecode::Empty { .. } => {
                let value = self.or_null(value);
                let value = self.check(value, Type::MIXED - Type::FLOAT)?;
                let truth = self.truth_by_helper(value);
                let is_empty = self.not(truth);
                self.finish_with(is_empty);
            }
            Bytecode::Dim { drop, .. } => {
                // Popping a base that the stack owns could free the cell.
                supported(*drop == 0 || self.known(self.top_slot(0)).ty.is(Type::POINTER))?;
                let mut pointer = self.emit(Op::Offset(cell.offset), &[cell.base], Type::POINTER);
                if self.ty(value).may_be(Type::UNINIT) {
                    let (is_missing, null) =
                        (self.is(value, Type::UNINIT), self.address(self.context.addresses.null_cell));
                    pointer = self.select(is_missing, null, pointer);
                }
                let inner = self.or_null(value);
                // The interpreter may take over and make the base a reference, which one can't be made inside of.
                let member = cell.member.filter(|_| writes_member(op));
                self.finish_with(member.unwrap_or(pointer));
                let known = self.known(self.top_slot(0));
                (known.inner, known.target, known.points_to) = (Some(inner), member.and(Some(pointer)), cell.alias);
            }
            _ => {
                let value = self.or_null(value);
                self.finish_keeping(value);
            }
        }
        Ok(())
    }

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
        self.branches.push((self.next, std::mem::replace(&mut self.path, found)));
        self.refine(element, Type::MIXED | Type::REF)
    }

    /// Finishes a step that finds nothing, and says nothing of it.
    pub(super) fn finish_missing(&mut self, op: &Bytecode) -> Result {
        let (base, value) = (self.address(self.context.addresses.null_cell), self.constant(Type::NULL));
        self.finish_reading(op, Reached { base, offset: 0, alias: Alias::Fixed, value, member: None }, true)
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

    /// Finishes a `Modify` or a `Step`.
    ///
    /// No guard can give the old value's type, as it is loaded in mid-instruction. So this goes by what the
    /// declaration or the profile says, and failing those, by the operator. With `keeps_type`, the result must
    /// have the old value's tag.
    pub(super) fn change(&mut self, op: &Bytecode, cell: Reached, operand: Option<Value>, keeps_type: bool) -> Result {
        let declared = self.ty(cell.value) & Type::MIXED;
        let seen = self.found_type().map(|found| found & declared).filter(|_| !self.is_irregular());
        let expected = match (op, seen) {
            _ if declared.tag().is_some() => declared,
            (Bytecode::Modify { op: BinaryOp::Concat, .. }, _) => Type::STR,
            _ if self.is_second_guess => Type::FLOAT,
            (_, Some(seen)) if seen.tag().is_some() => seen,
            (Bytecode::Modify { .. }, _) if !keeps_type => Type::NUMBER,
            _ => Type::INT,
        };
        let old = self.check(cell.value, expected)?;
        let is_same_type =
            keeps_type || matches!(op, Bytecode::Step { .. } | Bytecode::Modify { op: BinaryOp::Concat, .. });
        self.guard_assignable(cell, old, if is_same_type { self.ty(old) } else { Type::MIXED });
        match (op, operand) {
            (&Bytecode::Modify { op, .. }, Some(operand)) => self.modify(cell.place(), old, op, operand, keeps_type),
            (&Bytecode::Step { op, .. }, _) => self.step(cell.place(), old, op),
            _ => Err(Punt::Unsupported),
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

pub(super) fn is_quiet(op: &Bytecode) -> bool {
    matches!(
        op,
        Bytecode::Isset { .. }
            | Bytecode::Empty { .. }
            | Bytecode::Get { mode: ReadMode::Quiet, .. }
            | Bytecode::Dim { mode: DimMode::Quiet, .. }
    )
}
