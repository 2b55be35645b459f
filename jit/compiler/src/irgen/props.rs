//! Instance and static properties.

use howdah_bytecode::{ClassRef, FunctionKind, Lit, Op as Bytecode, Src, Visibility};
use howdah_runtime::class::{Prop, Storage};
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::object::{Access, PlainSlot};

use super::builder::Builder;
use super::elements::{Reached, is_quiet};
use super::loops::writes_member;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::ir::{Alias, Comparison, Field, IntOp, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn has_flag(&mut self, object: Value, flag: ObjectFlags) -> Value {
        let (flags, flag) = (self.field(Field::ObjectFlags, object), self.int(flag.0.into()));
        let masked = self.int_op(IntOp::And, flags, flag);
        let lacks = self.equals(masked, 0);
        self.not(lacks)
    }

    /// Where a property of `$this` is, whatever subclass the object has.
    /// Subclasses keep their parents' slots and types, so only hooks or `__set` can get in the way.
    fn slot_of_any_this(&mut self, this: Value, name: &[u8], writing: bool) -> Option<PlainSlot> {
        let (facts, func) = (self.context.facts, self.func());
        let class = facts.class(func.scope.filter(|_| func.decl.kind == FunctionKind::Method)?);
        let slot = facts.plain_slot(class, name, &Access::of(func, true), writing)?;
        match self.ty(this).class() {
            _ if slot.prop.visibility == Visibility::Private && !writing => {}
            Some(exact) if facts.class(exact).intercepts() => return None,
            Some(_) => {}
            None if class.intercepts() || self.is_irregular() => return None,
            None => {
                let is_intercepted = self.has_flag(this, ObjectFlags::INTERCEPTS);
                self.guard(is_intercepted, false);
            }
        }
        Some(slot)
    }

    pub(super) fn instance_prop(&mut self, op: &Bytecode, base: Src, literal: Lit) -> Result {
        let (facts, func, name) = (self.context.facts, self.func(), self.func().decl.name_at(literal));
        supported(base == Src::This || !matches!(func.decl.kind, FunctionKind::Hook(..)))?;
        let (_, object) = self.base(base)?;
        let passes_through = matches!(op, Bytecode::Dim { .. });
        let writing = writes_member(op);
        let slot = match (base == Src::This).then(|| self.slot_of_any_this(object, &name, writing)).flatten() {
            Some(found) => found,
            None => {
                if base != Src::This {
                    supported(self.need(object, Constraint::Tag)?.is(Type::OBJECT))?;
                }
                if self.is_irregular() && (self.demands.is_some() || self.ty(object).class().is_none()) {
                    return self.prop_by_lookup(op, object, name);
                }
                let class = facts.class(self.need(object, Constraint::Specialized)?.class().or_punt()?);
                let access = Access::of(func, base == Src::This);
                // A chain may go on through an object in a property that it couldn't assign.
                let through =
                    || facts.plain_slot(class, &name, &access, false).filter(|_| passes_through && self.next_is_prop());
                match facts.plain_slot(class, &name, &access, writing).or_else(through) {
                    Some(slot) => slot,
                    None if class.props.get(&*name).is_some_and(|prop| prop.has_hooks()) => {
                        return self.hooked_get(class, object, &name);
                    }
                    None if class.magic.get.is_none() => return self.prop_by_name(op, base, Src::Lit(literal)),
                    None => return Err(Punt::Unsupported),
                }
            }
        };
        let PlainSlot { prop, index, can_initialize } = slot;
        let cell = self.reach(
            object,
            OBJECT_SLOTS + index * VALUE,
            Alias::Prop,
            Self::prop_type(&prop),
            !writing || passes_through,
        )?;
        // The slot may have been found in the scope's class. What an undefined property means is for the object's own to say.
        let exact = self.ty(object).class().map(|exact| facts.class(exact));
        let can_be_missing = exact.is_some_and(|exact| !exact.answers_for_undefined());
        self.access_prop(op, &prop, cell, can_initialize, can_be_missing)
    }

    fn next_is_prop(&self) -> bool {
        matches!(self.func().decl.code[self.frame().pc as usize + 1].member(), Some(howdah_bytecode::Member::Prop(..)))
    }

    pub(super) fn static_prop(&mut self, op: &Bytecode, class: &ClassRef, name: Lit) -> Result {
        let (class, access) = (self.class(class)?, Access::of(self.func(), false));
        let name = self.func().decl.name_at(name);
        let fact = self.context.facts.static_prop(class, &name, &access, writes_member(op)).or_punt()?;
        let prop = self.rely_on(fact);
        let Storage::Static(cell) = prop.storage else { return Err(Punt::Unsupported) };
        let address = self.address(cell.addr());
        let cell = self.reach(
            address,
            0,
            Alias::Static,
            Self::prop_type(&prop),
            !writes_member(op) || matches!(op, Bytecode::Dim { .. }),
        )?;
        let may_be_undefined = !prop.has_default();
        self.access_prop(op, &prop, cell, may_be_undefined, may_be_undefined)
    }

    fn prop_type(prop: &Prop) -> Type {
        prop.type_check.as_ref().map_or(Type::MIXED, Self::declared_type)
    }

    /// Finishes a step on a declared property. The flags say whether an undefined one is plainly missing.
    fn access_prop(
        &mut self,
        op: &Bytecode,
        prop: &Prop,
        cell: Reached,
        can_initialize: bool,
        can_be_missing: bool,
    ) -> Result {
        match *op {
            Bytecode::Dim { mode, .. } if mode.writes() => {
                // What isn't a container yet is for the interpreter to make one, if its type allows.
                let containers = if prop.is_readonly || self.next_is_prop() {
                    Type::OBJECT
                } else {
                    Type::ARRAY | Type::OBJECT | Type::STR
                };
                let value = self.check(cell.value, containers)?;
                self.finish_reading(op, Reached { value, ..cell }, false)
            }
            Bytecode::Set { value: src, .. } => {
                let mut value = self.read(src)?;
                if let Some(check) = &prop.type_check {
                    value = self.fit(value, check, Some(prop.owner))?;
                }
                let defined = if prop.is_readonly { Type::NEVER } else { Type::MIXED };
                let old =
                    self.check_overwritten(cell.value, if can_initialize { defined | Type::UNINIT } else { defined })?;
                let value = self.own(src, value);
                self.assign(cell.place(), old, value);
                Ok(())
            }
            Bytecode::Modify { value, .. } if !prop.is_readonly => {
                let operand = self.read(value)?;
                self.change(op, cell, Some(operand), prop.type_check.is_some())
            }
            Bytecode::Step { .. } if !prop.is_readonly => self.change(op, cell, None, true),
            Bytecode::RefMember { .. } if !prop.is_readonly => {
                // A typed property must have told its reference of its type.
                let is_bound = |this: &mut Self| {
                    let reference = this.refine(cell.value, Type::REF);
                    let (constraints, least) =
                        (this.field(Field::RefConstraints, reference), prop.type_check.is_some());
                    let least = this.int(least.into());
                    this.compare_ints(Comparison::Le, least, constraints)
                };
                let is_ref = self.is(cell.value, Type::REF);
                let is_ready = self.either(is_ref, is_bound, |this| this.constant(Type::bool(false)));
                self.unless_general(is_ready, |this| {
                    let reference = this.refine(cell.value, Type::REF);
                    this.finish_keeping(reference);
                    Ok(())
                })
            }
            _ if writes_member(op) => Err(Punt::Unsupported),
            _ => self.finish_reading(op, cell, can_be_missing && is_quiet(op)),
        }
    }

    /// A step at a site that has seen too many classes to guard.
    fn prop_by_lookup(&mut self, op: &Bytecode, object: Value, name: howdah_bytecode::Bytes) -> Result {
        let (object, func) = (self.check(object, Type::OBJECT)?, self.func().id);
        let assigned = match *op {
            Bytecode::Set { value, .. } => Some((value, self.read(value)?)),
            Bytecode::Dim { .. } if self.next_is_prop() => None,
            _ if writes_member(op) => return Err(Punt::Unsupported),
            _ => None,
        };
        // A subclass keeps a property's type, so the function's own class may say what the value must be.
        let (facts, access) = (self.context.facts, Access::of(self.func(), false));
        let declared = self.func().scope.and_then(|scope| facts.plain_slot(facts.class(scope), &name, &access, true));
        let typed = declared.as_ref().and_then(|slot| Some((slot.prop.type_check.as_ref()?, slot.prop.owner)));
        let (question, fits) = match (assigned, typed.filter(|(check, _)| !check.decl.classes.is_empty())) {
            (None, _) => (Question::Prop(func, name), None),
            (Some((_, value)), None) => (Question::WritableProp(func, name, self.ty(value).only_tags()), None),
            (Some((_, value)), Some((check, owner))) => {
                (Question::ScopeProp(func, name), Some(self.passes(value, check, Some(owner))))
            }
        };
        let offset = self.lookup(object, question);
        let is_missing = self.equals(offset, 0);
        let is_found = self.not(is_missing);
        let is_plain = fits.map_or(is_found, |fits| self.and(is_found, fits));
        self.unless_general(is_plain, |this| {
            let offset = this.emit(Op::Pin, &[offset], Type::INT);
            let address = this.emit(Op::Index(1), &[object, offset], Type::POINTER);
            let mut cell = this.reach(address, 0, Alias::Any, Type::MIXED, assigned.is_none())?;
            cell.value = this
                .check(cell.value, if writes_member(op) && assigned.is_none() { Type::OBJECT } else { Type::MIXED })?;
            let Some((src, value)) = assigned else { return this.finish_reading(op, cell, false) };
            let value = this.own(src, value);
            this.assign(cell.place(), cell.value, value);
            Ok(())
        })
    }
}
