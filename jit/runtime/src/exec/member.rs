//! The instructions of a member chain, over every kind of member.

use std::rc::Rc;

use howdah_bytecode::{BinaryOp, ClassRef, DimMode, FunctionKind, Member, Op, ReadMode, Src, StepOp};

use super::element::Container;
use super::{Instruction, append_in_place};
use crate::class::{Prop, Storage};
use crate::heap::Cell;
use crate::object::{Access, Place, Purpose};
use crate::vm::Scope;
use crate::{Object, Result, Step, Str, Tag, Thrown, Value, Vm};

/// A member that only PHP code can reach, so that changing it takes a read and then a write.
#[derive(Clone)]
enum Overloaded {
    Prop(Object, Str, Access),
    Offset(Object, Value),
}

/// Where a read-modify-write happens.
enum Subject {
    Cell(Cell, Option<Rc<Prop>>),
    Overloaded(Overloaded),
    /// What `offsetGet` returns. Changing it lasts only if it is a reference.
    Detached(Step),
    Nothing,
}

impl Instruction<'_> {
    fn access(&self, base: Src) -> Access {
        let is_this = || self.cell_of(base).target().peek().as_object() == self.context().as_object();
        Access::of(self.func, matches!(self.func.decl.kind, FunctionKind::Hook(..)) && is_this())
    }

    /// Lets the fast path do this step by itself for objects of the same class.
    fn cache_prop(&self, object: &Object, name: &Str, writing: bool) {
        self.specialize(|site| site.prop(self.vm, object, name, writing));
    }

    /// The object that a writing step works on, and the property's name.
    fn prop_subject(&mut self, base: Src, name: Src, verb: &str) -> Result<(Object, Str, Access)> {
        let is_quiet = matches!(
            self.op,
            Op::Set { .. } | Op::Dim { mode: DimMode::Write, .. } | Op::RefMember { .. } | Op::BindMember { .. }
        );
        let subject = if is_quiet && base != Src::This { self.read_quietly(base) } else { self.read(base)? };
        let (access, name) = (self.access(base), self.read_str(name)?);
        match subject.into_object() {
            Ok(object) => {
                self.cache_prop(&object, &name, true);
                Ok((object, name, access))
            }
            Err(other) => {
                Err(self.vm.error(format!("Attempt to {verb} property \"{name}\" on {}", self.vm.type_name(&other))))
            }
        }
    }

    fn static_prop(
        &mut self,
        class: &ClassRef,
        name: Src,
        writing: bool,
        quiet: bool,
    ) -> Result<Option<(Rc<Prop>, Cell)>> {
        let (class_ref, is_fixed) = (class, matches!(name, Src::Lit(_)));
        let (class, name, access) = (self.resolve_class(class)?, self.read_str(name)?, Access::of(self.func, false));
        let prop = self.vm.static_prop(&class, &name, &access, writing, quiet)?;
        if is_fixed {
            self.specialize(|site| {
                let prop = self.vm.known_static_prop(&class, &name, &access, writing)?;
                site.static_prop(site.named_class(self.vm, class_ref, &class)?, &prop)
            });
        }
        Ok(prop.and_then(|prop| if let Storage::Static(cell) = prop.storage { Some((prop, cell)) } else { None }))
    }

    fn static_to_write(&mut self, class: &ClassRef, name: Src) -> Result<(Rc<Prop>, Cell)> {
        Ok(self.static_prop(class, name, true, false)?.expect("only a quiet lookup finds nothing"))
    }

    /// The scope and name of `$GLOBALS[name]` or `$$name`.
    fn variable(&mut self, member: &Member, name: Src) -> Result<(Scope, Str)> {
        let scope = if matches!(member, Member::Global(_)) { Scope::Global } else { self.vm.scope_of(self.frame) };
        let spelled = self.read_str(name)?;
        if matches!(member, Member::Global(Src::Lit(_))) && !self.func.is_transient {
            let slot = self.vm.global_slot(&spelled);
            self.vm.locate_global(slot, &spelled);
            self.specialize(|site| site.global(slot));
        }
        Ok((scope, spelled))
    }

    fn warn_undefined_variable(&mut self, member: &Member, name: &Str) -> Result<()> {
        let kind = if matches!(member, Member::Global(_)) { "global " } else { "" };
        self.vm.warn(format!("Undefined {kind}variable ${name}"))
    }

    fn read_base(&mut self, base: Src, quiet: bool) -> Result<Value> {
        if quiet && base != Src::This { Ok(self.read_quietly(base)) } else { self.read(base) }
    }

    pub(super) fn get(&mut self, member: &Member, mode: ReadMode) -> Result<Step> {
        let quiet = mode == ReadMode::Quiet;
        let value = match *member {
            Member::Elem(base, key) => {
                return self.read_base(base, quiet).and_then(|base| self.get_elem(&base, key, mode));
            }
            Member::Append(_) => return Err(self.vm.error("Cannot use [] for reading")),
            Member::Prop(base, name) => {
                let (access, subject, name) = (self.access(base), self.read_base(base, quiet)?, self.read_str(name)?);
                if let Some(object) = subject.as_object() {
                    self.cache_prop(object, &name, false);
                    return self.vm.get_prop(object, &name, &access, quiet);
                }
                if !quiet {
                    self.vm.warn(format!("Attempt to read property \"{name}\" on {}", self.vm.type_name(&subject)))?;
                }
                Value::NULL
            }
            Member::Static(ref class, name) => match self.static_prop(class, name, false, quiet)? {
                Some((prop, cell)) if cell.peek().is_uninit() && !quiet => {
                    return Err(self.vm.uninitialized_prop(&prop));
                }
                found => found.map_or(Value::NULL, |(_, cell)| cell.read().or_null()),
            },
            Member::Global(name) | Member::Var(name) => {
                let (scope, name) = self.variable(member, name)?;
                let this = || self.context().into_object().ok().filter(|_| *name == *b"this" && scope != Scope::Global);
                let value = this().map(Value::from).or_else(|| self.vm.variable(scope, &name));
                if value.is_none() && !quiet {
                    self.warn_undefined_variable(member, &name)?;
                }
                value.unwrap_or_default()
            }
        };
        Ok(value.into())
    }

    /// Whether a member is set and not null, or with `truthy`, set and not empty.
    pub(super) fn isset(&mut self, member: &Member, truthy: bool) -> Result<Step> {
        match *member {
            Member::Elem(base, key) => self.read_base(base, true).and_then(|base| self.isset_elem(&base, key, truthy)),
            Member::Prop(base, name) => match (self.access(base), self.read_base(base, true)?.as_object()) {
                (access, Some(object)) => {
                    let name = self.read_str(name)?;
                    self.cache_prop(object, &name, false);
                    self.vm.isset_prop(object, &name, &access, truthy)
                }
                _ => self.read(name).map(|_| Step::done(false)),
            },
            _ => self
                .get(member, ReadMode::Quiet)?
                .then(self.vm, move |_, value| Ok(Step::done(if truthy { value.to_bool() } else { !value.is_null() }))),
        }
    }

    pub(super) fn dim(&mut self, member: &Member, mode: DimMode) -> Result<Step> {
        if !mode.writes() {
            return self.get(member, if mode == DimMode::Quiet { ReadMode::Quiet } else { ReadMode::Read });
        }
        let purpose = match self.func.decl.code[self.pc as usize + 1].member() {
            Some(Member::Prop(..)) => Purpose::Prop(mode),
            _ => Purpose::Elem(mode),
        };
        match self.place(member, purpose)? {
            Place::Cell(cell, _) => Ok(Step::done(cell)),
            Place::Value(step) => Ok(step),
            Place::Overloaded => Ok(Step::done(())),
        }
    }

    /// Finds the member that a chain goes on to write through.
    fn place(&mut self, member: &Member, purpose: Purpose) -> Result<Place> {
        let mode = match purpose {
            Purpose::Elem(mode) | Purpose::Prop(mode) => mode,
            Purpose::Ref => DimMode::Write,
            Purpose::Modify => DimMode::Modify,
        };
        match *member {
            Member::Elem(base, _) | Member::Append(base) => match self.container(base, key_of(member), mode)? {
                Container::Array(array, key) => self.elem_place(base, array, key.as_ref(), mode),
                Container::Object(object, key) => self.offset_get_for_write(&object, key).map(Place::Value),
                Container::Str(key) => Err(self.misused_offset(&key, purpose)),
                Container::Nothing => Ok(Place::Value(Step::done(()))),
            },
            Member::Prop(base, _) if mode == DimMode::Unset && self.read_base(base, false)?.as_object().is_none() => {
                Ok(Place::Value(Step::done(())))
            }
            Member::Prop(base, name) => {
                let (object, name, access) = self.prop_subject(base, name, "modify")?;
                match self.vm.prop_place(&object, &name, &access, purpose)? {
                    // An object that only this step holds is about to go, and would take the cell along.
                    Place::Cell(cell, _)
                        if object.count() <= 2 && base == Src::Peek(0) && self.peek(0).tag() != Tag::Indirect =>
                    {
                        Ok(Place::Value(Step::done(cell.make_ref())))
                    }
                    Place::Cell(cell, _) if object.count() == 1 => Ok(Place::Value(Step::done(cell.make_ref()))),
                    place => Ok(place),
                }
            }
            Member::Static(ref class, name) => {
                let (prop, cell) = self.static_to_write(class, name)?;
                if cell.peek().is_uninit() && mode == DimMode::Unset {
                    return Ok(Place::Value(Step::done(())));
                }
                // Changing what is inside an object leaves the property as it is.
                if cell.tag() != Tag::Object || !matches!(purpose, Purpose::Elem(_) | Purpose::Prop(_)) {
                    self.vm.check_set_visibility(&prop, self.func.scope, "indirectly modify")?;
                }
                if cell.peek().is_uninit() && mode == DimMode::Modify {
                    return Err(self.vm.uninitialized_prop(&prop));
                }
                if matches!(purpose, Purpose::Elem(DimMode::Write | DimMode::Modify))
                    && (cell.peek().is_null() || cell.peek().as_bool() == Some(false))
                {
                    self.vm.check_auto_array(&prop)?;
                }
                Ok(Place::Cell(cell, Some(prop)))
            }
            Member::Global(name) | Member::Var(name) => {
                let (scope, name) = self.variable(member, name)?;
                if *name == *b"this"
                    && scope != Scope::Global
                    && (purpose == Purpose::Ref || self.context().as_object().is_some())
                {
                    return match purpose {
                        Purpose::Elem(_) | Purpose::Prop(_) => Ok(Place::Value(self.context().into())),
                        Purpose::Ref | Purpose::Modify => Err(self.vm.error("Cannot re-assign $this")),
                    };
                }
                if mode != DimMode::Write && self.vm.variable(scope, &name).is_none() {
                    if mode == DimMode::Unset {
                        return Ok(Place::Value(Step::done(())));
                    }
                    self.warn_undefined_variable(member, &name)?;
                }
                Ok(Place::Cell(self.vm.variable_cell(scope, &name), None))
            }
        }
        .map(|place| self.outlive_base(member, place))
    }

    /// An element of an array that only this step holds is about to go with it, so it becomes a reference.
    fn outlive_base(&self, member: &Member, place: Place) -> Place {
        match (place, member, self.op) {
            (
                Place::Cell(cell, _),
                Member::Elem(Src::Peek(0), _) | Member::Append(Src::Peek(0)),
                Op::Dim { drop: 1.., .. },
            ) if self
                .peek(0)
                .peek()
                .as_reference()
                .map_or(self.peek(0).tag() != Tag::Indirect, |base| base.count() == 1) =>
            {
                Place::Value(Step::done(cell.make_ref()))
            }
            (place, ..) => place,
        }
    }

    fn misused_offset(&mut self, key: &Value, purpose: Purpose) -> Thrown {
        if let Err(thrown) = self.string_offset(key, false) {
            return thrown;
        }
        self.vm.error(match (purpose, self.op) {
            (Purpose::Elem(_), _) => "Cannot use string offset as an array",
            (Purpose::Prop(_), _) => "Cannot use string offset as an object",
            (Purpose::Ref, _) => "Cannot create references to/from string offsets",
            (Purpose::Modify, Op::Step { .. }) => "Cannot increment/decrement string offsets",
            (Purpose::Modify, _) => "Cannot use assign-op operators with string offsets",
        })
    }

    pub(super) fn set(&mut self, member: &Member, value: Value) -> Result<Step> {
        let place = match *member {
            Member::Elem(base, _) | Member::Append(base) => {
                match self.container(base, key_of(member), DimMode::Write)? {
                    Container::Array(array, key) => self.elem_place(base, array, key.as_ref(), DimMode::Write)?,
                    Container::Object(object, key) => return self.vm.offset_set(&object, key, value),
                    Container::Str(key) => return self.set_offset(base, &key, value).map(Step::Done),
                    Container::Nothing => return Ok(Step::done(())),
                }
            }
            Member::Prop(base, name) => {
                let (object, name, access) = self.prop_subject(base, name, "assign")?;
                return self.vm.set_prop(&object, &name, value, &access);
            }
            Member::Static(ref class, name) => {
                let (prop, cell) = self.static_to_write(class, name)?;
                self.vm.check_set_visibility(&prop, self.func.scope, "modify")?;
                Place::Cell(cell, Some(prop))
            }
            Member::Global(_) | Member::Var(_) => self.place(member, Purpose::Ref)?,
        };
        match place {
            Place::Cell(cell, prop) => self.store(cell, prop.as_ref(), value).map(Step::Done),
            Place::Value(_) | Place::Overloaded => Ok(Step::done(())),
        }
    }

    fn store(&mut self, cell: Cell, prop: Option<&Rc<Prop>>, value: Value) -> Result<Value> {
        match prop {
            Some(prop) => self.vm.assign_prop_cell(prop, cell, value, self.func.decl.strict_types),
            None => self.assign(cell, value),
        }
    }

    fn subject(&mut self, member: &Member, verb: &str) -> Result<Subject> {
        let place = match *member {
            Member::Prop(base, name) => {
                let (object, name, access) = self.prop_subject(base, name, verb)?;
                // Finding the place may warn, so the chain holds the object itself from here on.
                if base == Src::Peek(0) && self.peek(0).tag() == Tag::Indirect {
                    self.peek(0).init((&object).into());
                }
                match self.vm.prop_place(&object, &name, &access, Purpose::Modify)? {
                    Place::Cell(cell, prop) if self.cell_of(base).read().as_object() == Some(&object) => {
                        Place::Cell(cell, prop)
                    }
                    _ => return Ok(Subject::Overloaded(Overloaded::Prop(object, name, access))),
                }
            }
            Member::Elem(base, _) | Member::Append(base)
                if self.cell_of(base).target().tag() == Tag::Object && !matches!(self.op, Op::Step { .. }) =>
            {
                let Container::Object(object, key) = self.container(base, key_of(member), DimMode::Modify)? else {
                    return Ok(Subject::Nothing);
                };
                return Ok(Subject::Overloaded(Overloaded::Offset(object, key)));
            }
            _ => self.place(member, Purpose::Modify)?,
        };
        Ok(match place {
            Place::Cell(cell, prop) => Subject::Cell(cell, prop),
            Place::Value(step) => Subject::Detached(step),
            Place::Overloaded => Subject::Nothing,
        })
    }

    /// Runs `change` on a cell, making sure that the cell outlasts any PHP that this runs.
    fn with_stable_cell<T>(
        &mut self,
        member: &Member,
        cell: Cell,
        is_quiet: bool,
        change: impl FnOnce(&mut Self, Cell) -> T,
    ) -> T {
        // A slot stays put for as long as its object is held.
        let object = member.base().and_then(|base| self.cell_of(base).read().into_object().ok());
        let is_slot = object.as_ref().is_some_and(|object| {
            (object.slot(0).addr()..object.slot(object.slot_count()).addr()).contains(&cell.addr())
        });
        if is_quiet || is_slot || matches!(member, Member::Static(..)) {
            return change(self, cell);
        }
        let holder = Cell::allocate_run(1);
        holder.init(cell.make_ref().into());
        let result = change(self, holder);
        holder.free_run(1);
        result
    }

    pub(super) fn modify(&mut self, member: &Member, op: BinaryOp, operand: Src) -> Result<Step> {
        let operand = self.read(operand)?;
        match self.subject(member, "assign")? {
            Subject::Cell(cell, _) if op == BinaryOp::Concat && append_in_place(cell, &operand) => {
                Ok(cell.read().into())
            }
            Subject::Cell(cell, prop) => {
                let old = cell.read().or_null();
                self.with_stable_cell(member, cell, is_quiet(op, &old, &operand), |this, cell| {
                    let new = this.modified(cell, op, old, &operand)?;
                    this.store(cell, prop.as_ref(), new).map(Step::Done)
                })
            }
            Subject::Overloaded(member) => member.get(self.vm)?.then(self.vm, move |vm, old| {
                let new = vm.binary(op, &old, &operand)?;
                member.set(vm, new)
            }),
            Subject::Detached(_) | Subject::Nothing => Ok(Step::done(())),
        }
    }

    pub(super) fn step_member(&mut self, member: &Member, op: StepOp) -> Result<Step> {
        match self.subject(member, "increment/decrement")? {
            Subject::Cell(cell, prop) => {
                let old = cell.read().or_null();
                let is_quiet = matches!(old.tag(), Tag::Int | Tag::Float) || old.is_null() && op.is_increment();
                self.with_stable_cell(member, cell, is_quiet, |this, cell| {
                    this.step_cell(cell, prop.as_ref(), old, op).map(Step::Done)
                })
            }
            Subject::Overloaded(member) => member.get(self.vm)?.then(self.vm, move |vm, old| {
                let (new, old) = (vm.step_value(op, &old)?, old.into_read());
                member
                    .set(vm, new.clone())?
                    .then(vm, move |_, _| Ok(Step::Done(if op.is_postfix() { old } else { new })))
            }),
            Subject::Detached(step) => step.then(self.vm, move |vm, old| {
                let (reference, old) = (old.as_reference().cloned(), old.into_read());
                let new = vm.step_value(op, &old)?;
                if let Some(reference) = reference {
                    vm.check_ref_step(&reference, &old, &new, op)?;
                    vm.assign_ref(&reference, new.clone(), false)?;
                }
                Ok(Step::Done(if op.is_postfix() { old } else { new }))
            }),
            Subject::Nothing => Ok(Step::done(())),
        }
    }

    pub(super) fn unset(&mut self, member: &Member) -> Result<Step> {
        match *member {
            Member::Elem(base, _) | Member::Append(base) => {
                match self.container(base, key_of(member), DimMode::Unset)? {
                    Container::Array(array, key) => drop(array.update(|array| array.as_array_mut()?.remove(&key?))),
                    Container::Object(object, key) => return self.vm.offset_call(&object, "offsetunset", [key]),
                    Container::Str(_) => return Err(self.vm.error("Cannot unset string offsets")),
                    Container::Nothing => {}
                }
            }
            Member::Prop(base, name) => {
                if let (access, Some(object), name) =
                    (self.access(base), self.read(base)?.as_object(), self.read_str(name)?)
                {
                    return self.vm.unset_prop(object, &name, &access);
                }
            }
            Member::Static(ref class, name) => {
                let (class, name) = (self.resolve_class(class)?, self.read_str(name)?);
                return Err(self.vm.error(format!("Attempt to unset static property {}::${name}", class.name)));
            }
            Member::Global(name) | Member::Var(name) => {
                let (scope, name) = self.variable(member, name)?;
                self.vm.take_variable(scope, &name);
            }
        }
        Ok(Step::done(()))
    }

    pub(super) fn ref_member(&mut self, member: &Member) -> Result<Step> {
        // Only destructuring keeps its subject on the stack. That is a plain value if a call gave it.
        if let (&Member::Elem(Src::Peek(below), _), &Op::RefMember { drop, .. }) = (member, self.op)
            && below >= drop
            && self.peek(below).tag() == Tag::Array
        {
            self.vm.notice("Attempting to set reference to non referenceable value")?;
        }
        if let Member::Prop(base, name) = *member {
            let (object, name, access) = self.prop_subject(base, name, "modify")?;
            return self.vm.ref_prop(&object, &name, &access);
        }
        match self.place(member, Purpose::Ref)? {
            Place::Cell(cell, Some(prop)) => self.vm.make_prop_ref(&prop, cell).map(Step::done),
            Place::Cell(cell, None) => Ok(Step::done(cell.make_ref())),
            Place::Value(step) => Ok(step),
            Place::Overloaded => Ok(Step::done(())),
        }
    }

    pub(super) fn bind_member(&mut self, member: &Member, value: Src) -> Result<Step> {
        if let Member::Append(base) = *member
            && self.cell_of(base).target().peek().as_array().is_some_and(|array| array.next_index().is_none())
        {
            return Err(self.vm.error(super::element::NEXT_OCCUPIED));
        }
        let reference = match self.reference_to_bind(self.cell_of(value))? {
            Ok(reference) => reference,
            Err(value) => return self.set(member, value),
        };
        if let Member::Prop(base, name) = *member {
            let (object, name, access) = self.prop_subject(base, name, "modify")?;
            return self.vm.bind_prop(&object, &name, reference, &access);
        }
        match self.place(member, Purpose::Ref)? {
            Place::Cell(cell, Some(prop)) => {
                self.vm.bind_prop_cell(&prop, cell, reference.clone(), self.func.decl.strict_types)?
            }
            Place::Cell(cell, None) => cell.set((&reference).into()),
            Place::Value(step) => {
                return step.then(self.vm, |vm, _| {
                    Err(vm.error("Cannot assign by reference to an array dimension of an object"))
                });
            }
            Place::Overloaded => {}
        }
        Ok(Step::done(reference))
    }
}

impl Overloaded {
    fn get(&self, vm: &mut Vm) -> Result<Step> {
        match self {
            Self::Prop(object, name, access) => vm.get_prop(object, name, access, false),
            Self::Offset(object, key) => vm.offset_call(object, "offsetget", [key.clone()]),
        }
    }

    fn set(self, vm: &mut Vm, value: Value) -> Result<Step> {
        match self {
            Self::Prop(object, name, access) => vm.set_prop(&object, &name, value, &access),
            Self::Offset(object, key) => vm.offset_set(&object, key, value),
        }
    }
}

fn key_of(member: &Member) -> Option<Src> {
    if let Member::Elem(_, key) = *member { Some(key) } else { None }
}

/// Whether an operator can't raise a diagnostic or call PHP for these operands. It may still throw.
fn is_quiet(op: BinaryOp, lhs: &Value, rhs: &Value) -> bool {
    let both = |tags: &[Tag]| tags.contains(&lhs.tag()) && tags.contains(&rhs.tag());
    match op {
        BinaryOp::Add if both(&[Tag::Array]) => true,
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => {
            both(&[Tag::Null, Tag::Bool, Tag::Int, Tag::Float])
        }
        BinaryOp::Concat => both(&[Tag::Null, Tag::Bool, Tag::Int, Tag::Str]),
        BinaryOp::Pow => false,
        _ => both(&[Tag::Null, Tag::Bool, Tag::Int]),
    }
}
