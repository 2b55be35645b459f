//! What all steps of member chains share: finding the base, reaching a cell, and finishing with it.

use howdah_bytecode::{BinaryOp, DimMode, Op as Bytecode, Pc, ReadMode, Src};
use howdah_runtime::heap::layout::REF_VALUE;

use super::builder::Builder;
use super::loops::writes_member;
use super::references::rebinds;
use super::state::Lvalue;
use super::{OrPunt, Punt, Result, supported};
use crate::context::Location;
use crate::ir::{Alias, Exit, Field, Op, Value};
use crate::types::Type;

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

    /// [`Self::check_found`], for a value that is about to be overwritten, of which only the count matters.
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

    /// Finishes a step that finds nothing, and says nothing of it.
    pub(super) fn finish_missing(&mut self, op: &Bytecode) -> Result {
        let (base, value) = (self.address(self.context.addresses.null_cell), self.constant(Type::NULL));
        self.finish_reading(op, Reached { base, offset: 0, alias: Alias::Fixed, value, member: None }, true)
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
