//! Instance and static properties.

use howdah_bytecode::{Bytes, ClassRef, FunctionKind, Lit, Op as Bytecode, Src, Visibility};
use howdah_runtime::class::{Prop, Storage};
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::object::{Access, PlainSlot};

use super::builder::Builder;
use super::loops::writes_member;
use super::members::{Reached, is_quiet};
use super::references::rebinds;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::ir::{Alias, Field, IntOp, Op, Value};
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
            None if class.intercepts() || self.is_irregular() && facts.has_intercepting_subclass(class) => return None,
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
        let (_, mut object) = self.base(base)?;
        let passes_through = matches!(op, Bytecode::Dim { .. });
        let writing = writes_member(op);
        let slot = match (base == Src::This).then(|| self.slot_of_any_this(object, &name, writing)).flatten() {
            Some(found) => found,
            None => {
                if base != Src::This {
                    object = self.expect(object, Type::OBJECT)?;
                    if is_quiet(op) && !self.ty(object).may_be(Type::OBJECT) {
                        return self.finish_missing(op);
                    }
                    object = self.expect_only(object, Type::OBJECT)?;
                }
                if self.asks_at_run_time(self.ty(object).class().is_some()) {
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
                        return self.call_hook(op, class, object, &name);
                    }
                    None if class.behavior.element_switch.is_some() && !class.props.contains_key(&*name) => {
                        return self.prop_as_element(op, class, object, literal);
                    }
                    None => {
                        let is_undeclared = facts.is_undeclared(class, &name, func.scope);
                        let Some(kind) = self.first_accessor(op, class).filter(|_| is_undeclared) else {
                            return self.prop_by_name(op, base, Src::Lit(literal));
                        };
                        let name = self.read(Src::Lit(literal))?;
                        return self.undeclared_prop(op, class, [object, name], kind);
                    }
                }
            }
        };
        let PlainSlot { prop, index, can_initialize } = slot;
        let cell = self.reach(object, OBJECT_SLOTS + index * VALUE, Alias::Prop, Self::prop_type(&prop));
        // The slot may have been found in the scope's class. What an undefined property means is for the object's own to say.
        let exact = self.ty(object).class().map(|exact| facts.class(exact));
        let can_be_missing = exact.is_some_and(|exact| !exact.answers_for_undefined());
        self.access_prop(op, &prop, cell, can_initialize, can_be_missing)
    }

    /// Whether the instruction looks its class up as it runs, rather than have a guard say which it is.
    pub(super) fn asks_at_run_time(&self, knows_class: bool) -> bool {
        self.is_wary && !knows_class || self.is_irregular() && self.demands.is_some()
    }

    fn next_is_prop(&self) -> bool {
        matches!(self.func().decl.code[self.frame().pc as usize + 1].member(), Some(howdah_bytecode::Member::Prop(..)))
    }

    pub(super) fn static_prop(&mut self, op: &Bytecode, class: &ClassRef, name: Lit) -> Result {
        let name = self.func().decl.name_at(name);
        if let Some(class) = self.class_to_ask(class)? {
            return self.static_prop_by_lookup(op, class, name);
        }
        let (class, access) = (self.class(class)?, Access::of(self.func(), false));
        let fact = self.context.facts.static_prop(class, &name, &access, writes_member(op)).or_punt()?;
        let prop = self.rely_on(fact);
        let Storage::Static(cell) = prop.storage else { return Err(Punt::Unsupported) };
        let address = self.address(cell.addr());
        let cell = self.reach(address, 0, Alias::Static, Self::prop_type(&prop));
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
                let is_lenient = !self.func().decl.strict_types;
                let converting =
                    prop.type_check.as_ref().filter(|check| is_lenient && self.needs_conversion(value, check));
                if let (Some(check), None) = (&prop.type_check, converting) {
                    value = self.fit(value, check, Some(prop.owner))?;
                }
                let defined = if prop.is_readonly { Type::NEVER } else { Type::MIXED };
                let old =
                    self.check_overwritten(cell.value, if can_initialize { defined | Type::UNINIT } else { defined })?;
                self.guard_assignable(cell, old, if converting.is_some() { Type::MIXED } else { self.ty(value) });
                let value = match converting {
                    Some(check) => self.convert(value, check)?,
                    None => self.own(src, value),
                };
                self.assign(cell.place(), old, value);
                Ok(())
            }
            Bytecode::Modify { value, .. } if !prop.is_readonly => {
                let operand = self.read(value)?;
                self.change(op, cell, Some(operand), !Type::NUMBER.is(Self::prop_type(prop)))
            }
            Bytecode::Step { .. } if !prop.is_readonly => self.change(op, cell, None, true),
            _ if rebinds(op) && prop.type_check.is_none() => {
                let bound = self.reference_to_bind(op)?;
                let value = self.check(cell.value, Type::MIXED | Type::REF)?;
                self.rebind_member(Reached { value, ..cell }, bound);
                Ok(())
            }
            Bytecode::RefMember { .. } if !prop.is_readonly => {
                // A typed property must have told its reference of its type.
                let is_ref = self.is(cell.value, Type::REF);
                self.or_general(is_ref);
                let reference = self.refine(cell.value, Type::REF);
                let constraints = self.field(Field::RefConstraints, reference);
                self.found_or_general(constraints);
                self.finish_keeping(reference);
                Ok(())
            }
            _ if writes_member(op) => Err(Punt::Unsupported),
            _ => self.finish_reading(op, cell, can_be_missing && is_quiet(op)),
        }
    }

    /// A step at a site that has seen too many classes to guard.
    fn prop_by_lookup(&mut self, op: &Bytecode, object: Value, name: Bytes) -> Result {
        let (object, func) = (self.check(object, Type::OBJECT)?, self.func().id);
        // A subclass keeps a property's type, so the function's own class may say what the value must be.
        let (facts, access) = (self.context.facts, Access::of(self.func(), false));
        let declared = self.func().scope.and_then(|scope| facts.plain_slot(facts.class(scope), &name, &access, true));
        let typed = declared.as_ref().and_then(|slot| Some((slot.prop.type_check.as_ref()?, slot.prop.owner)));
        let question = match (op, typed.filter(|(check, _)| !check.decl.classes.is_empty())) {
            (&Bytecode::Set { value, .. }, Some((check, owner))) => {
                let fits = self.read(value).map(|value| self.passes(value, check, Some(owner)))?;
                self.or_general(fits);
                Question::ScopeProp(func, name)
            }
            _ => match self.assigned_type(op)? {
                Some(ty) => Question::WritableProp(func, name, ty),
                None => Question::Prop(func, name),
            },
        };
        let offset = self.lookup(object, question);
        self.found_or_general(offset);
        let offset = self.emit(Op::Pin, &[offset], Type::INT);
        let address = self.emit(Op::Index(1), &[object, offset], Type::POINTER);
        self.access_looked_up(op, address)
    }

    fn static_prop_by_lookup(&mut self, op: &Bytecode, class: Value, name: Bytes) -> Result {
        let question = match self.assigned_type(op)? {
            Some(ty) => Question::WritableStaticProp(self.func().id, name, ty),
            None => Question::StaticProp(self.func().id, name),
        };
        let address = self.lookup(class, question);
        self.found_or_general(address);
        let address = self.with_payload(Type::POINTER, address);
        self.access_looked_up(op, address)
    }

    /// What a property must take for a step to write it. `None` if the step leaves the property as it is.
    fn assigned_type(&mut self, op: &Bytecode) -> Result<Option<Type>> {
        Ok(match *op {
            Bytecode::Set { value, .. } => Some(self.read(value).map(|value| self.ty(value).only_tags())?),
            Bytecode::Dim { .. } if self.next_is_prop() => None,
            // What is there already keeps its tag.
            _ => writes_member(op).then_some(Type::NEVER),
        })
    }

    fn access_looked_up(&mut self, op: &Bytecode, address: Value) -> Result {
        let mut cell = self.reach(address, 0, Alias::Any, Type::MIXED);
        match *op {
            Bytecode::Modify { value, .. } => self.read(value).and_then(|it| self.change(op, cell, Some(it), true)),
            Bytecode::Dim { mode, .. } if mode.writes() && self.next_is_prop() => {
                cell.value = self.check(cell.value, Type::OBJECT)?;
                self.finish_reading(op, cell, false)
            }
            _ => self.access_untyped(op, cell, false),
        }
    }
}
