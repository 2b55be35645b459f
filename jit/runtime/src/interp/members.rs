//! Forms for the steps of member chains, over every kind of [`Accessor`].

use howdah_bytecode::{BinaryOp, DimMode, FunctionKind, Member, Op, ReadMode, Src, StepOp};

use super::instr::{Next, Running};
use super::names::NamedClass;
use super::operands::{Bound, Held, Input, Output, Pops, Pushed, Slot, by_kind, forms};
use super::places::{Accessor, Base, ClassProp, Container, Element, Found, Global, Layout, OwnProp, StaticProp};
use super::{Instr, Lowering, quick};
use crate::class::{Prop, Storage};
use crate::heap::{ObjectFlags, RequestSlot};
use crate::object::{Access, PlainSlot};
use crate::{Object, Str, Tag, Value, Vm};

forms! {
    Get<M: Accessor, P: Pops, O: Output> { member: M, mode: ReadMode, pops: P, out: O } |at| {
        let value = match member.find(at, mode == ReadMode::Quiet)? {
            Found::Cell(cell) => cell.read(),
            Found::Byte(byte) if mode != ReadMode::List => Str::from_byte(byte).into(),
            Found::Missing if mode == ReadMode::Quiet => Value::NULL,
            _ => return None,
        };
        pops.release(at);
        out.put(at, value)
    }

    /// `isset`, or `empty`.
    Test<M: Accessor, O: Output> { member: M, is_empty: bool, pops: u8, out: O } |at| {
        let holds = match member.find(at, true)? {
            Found::Cell(cell) if is_empty => !quick::truth(&cell.target().peek())?,
            Found::Cell(cell) => cell.target().tag() != Tag::Null,
            Found::Byte(byte) => !is_empty || byte == b'0',
            Found::Missing => is_empty,
        };
        pops.release(at);
        out.put(at, holds.into())
    }

    DimToRead<M: Accessor> { member: M, is_quiet: bool, pops: u8 } |at| {
        can_pop_base(at, pops)?;
        match member.find(at, is_quiet)? {
            Found::Cell(cell) => Pushed.put(at, cell.into()),
            Found::Missing if is_quiet => Pushed.put(at, Value::NULL),
            _ => return None,
        }
    }

    DimToWrite<M: Accessor> { member: M, mode: DimMode, pops: u8 } |at| {
        can_pop_base(at, pops)?;
        let cell = member.find_mut(at, mode)?;
        Pushed.put(at, cell.into())
    }

    /// A step to an object, which a chain may write through even if it can't write what holds it.
    DimToObject<M: Accessor> { member: M, pops: u8 } |at| {
        can_pop_base(at, pops)?;
        let Found::Cell(cell) = member.find(at, false)? else { return None };
        (cell.target().tag() == Tag::Object).then(|| Pushed.put(at, cell.into()))?
    }

    Set<M: Accessor> { member: M, value: Held, pops: u8, keep: bool } |at| {
        // The value may be the very array that is about to be made unshared, so it gets its count first.
        let (source, value) = (value.cell(at.frame), Value::clone(&*value.peek(at.frame)?));
        let Some(cell) = member.assignable(at, source) else {
            std::hint::cold_path();
            member.assign_byte(at, source)?;
            return Some(finish(at, pops, keep.then_some(value)));
        };
        let kept = keep.then(|| value.clone());
        at.set(cell, value);
        finish(at, pops, kept)
    }

    Append<C: Container> { to: C, value: Held, pops: u8 } |at| {
        let value = Value::clone(&*value.peek(at.frame)?);
        to.container(at)?.update(|array| array.as_array_mut()?.try_push(value))?;
        at.unsettle();
        finish(at, pops, None)
    }

    Modify<M: Accessor> { member: M, op: BinaryOp, value: Held, pops: u8, keep: bool } |at| {
        let cell = member.find_mut(at, DimMode::Modify)?.target();
        quick::modify(op, cell, value.cell(at.frame))?;
        at.unsettle();
        finish(at, pops, keep.then(|| cell.get()))
    }

    Step<M: Accessor> { member: M, op: StepOp, pops: u8, keep: bool } |at| {
        let result = quick::step_by(member.find_mut(at, DimMode::Modify)?.target(), op)?;
        finish(at, pops, keep.then_some(result))
    }

    /// A property that is a reference already has told that of its type.
    ReferToProp<M: Accessor> { member: M, pops: u8 } |at| {
        let cell = member.find_mut(at, DimMode::Write)?;
        let reference = cell.peek().as_reference().filter(|it| it.count() > 1 || it.constraints().get() != 0)?.clone();
        finish(at, pops, Some(reference.into()))
    }

    /// All of a `global` statement for one variable that is a reference already.
    BindGlobal { global: RequestSlot, local: Slot } |at| {
        let cell = global.cell().peek().as_indirect().filter(|cell| cell.tag() == Tag::Ref)?;
        at.set(local.cell(at.frame), cell.get());
        at.next()
    }

    ReferToElement<C: Container> { element: Element<C>, pops: u8 } |at| {
        let reference = element.find_mut(at, DimMode::Write)?.make_ref();
        finish(at, pops, Some(reference.into()))
    }

    Remove<C: Container> { element: Element<C>, pops: u8 } |at| {
        let (array, key) = element.to_change(at)?;
        drop(array.update(|array| Some(array.as_array_mut()?.remove(quick::key(&key.peek())?)))?);
        finish(at, pops, None)
    }

    AddElem { key: Option<Held>, value: Held, pops: u8 } |at| {
        let value = Value::clone(&*Some(value.outer(at.frame).peek()).filter(|it| !matches!(it.tag(), Tag::Uninit | Tag::Ref))?);
        match key.map(|key| key.cell(at.frame).peek()) {
            Some(key) => at.first().update(|array| Some(array.as_array_mut()?.find_or_add(quick::key(&key)?)))?.set(value),
            None => at.first().update(|array| array.as_array_mut()?.try_push(value))?,
        }
        let array = at.first().take();
        finish(at, pops, Some(array))
    }
}

/// A base that the stack owns may be all that keeps the next one alive.
#[inline(always)]
fn can_pop_base(at: &Running<'_>, pops: u8) -> Option<()> {
    (pops == 0 || !at.first().tag().is_counted()).then_some(())
}

#[inline(always)]
fn finish(at: &mut Running<'_>, pops: u8, result: Option<Value>) -> Next {
    pops.release(at);
    result.into_iter().for_each(|result| at.first().init(result));
    at.next()
}

impl Lowering<'_> {
    /// The form of this step for a member, which pops so many cells that hold values.
    fn step(&self, member: impl Accessor, pops: u8) -> Option<Instr> {
        let (out, fused) = self.output();
        match *self.op() {
            Op::Get { mode, .. } => by_kind!(pops: Pops, out: Output => fused.emit(Get { member, mode, pops, out })),
            Op::Isset { .. } | Op::Empty { .. } => {
                let is_empty = matches!(self.op(), Op::Empty { .. });
                by_kind!(out: Output => fused.emit(Test { member, is_empty, pops, out }))
            }
            Op::Dim { mode, .. } if mode.writes() => self.emit(DimToWrite { member, mode, pops }),
            Op::Dim { mode, .. } => self.emit(DimToRead { member, is_quiet: mode == DimMode::Quiet, pops }),
            Op::Set { value, keep, .. } => self.emit(Set { member, value: self.held(value)?, pops, keep }),
            Op::Modify { op, value, keep, .. } => {
                self.emit(Modify { member, op, value: self.held(value)?, pops, keep })
            }
            Op::Step { op, keep, .. } => self.emit(Step { member, op, pops, keep }),
            _ => None,
        }
    }

    pub(super) fn element(&self) -> Option<Instr> {
        if let Op::AddElem { key, value } = *self.op() {
            let key = key.map_or(Some(None), |key| Some(Some(self.pair(key, value)?.0)))?;
            return self.emit(AddElem { key, value: self.held(value)?, pops: self.pops()? });
        }
        self.element_of(Base(self.held(self.op().member()?.base()?)?), self.pops()?)
    }

    fn element_of(&self, of: impl Container, pops: u8) -> Option<Instr> {
        match (self.op().member()?, self.op()) {
            (&Member::Elem(_, key), Op::Unset { .. }) => {
                self.emit(Remove { element: Element { of, key: self.held(key)? }, pops })
            }
            // Destructuring keeps its subject on the stack, and may have a notice to raise about that.
            (&Member::Elem(base, key), Op::RefMember { drop, .. }) if !matches!(base, Src::Peek(below) if below >= *drop) => {
                self.emit(ReferToElement { element: Element { of, key: self.held(key)? }, pops })
            }
            (&Member::Elem(_, key), _) => self.step(Element { of, key: self.held(key)? }, pops),
            (Member::Append(_), &Op::Set { value, keep: false, .. }) => {
                self.emit(Append { to: of, value: self.held(value)?, pops })
            }
            _ => None,
        }
    }

    /// Whether this is a step that writes only to the object that it finds.
    fn passes_through(&self) -> bool {
        let goes_to_prop = || matches!(self.next_op().and_then(Op::member), Some(Member::Prop(..)));
        matches!(self.op(), Op::Dim { mode, .. } if mode.writes()) && goes_to_prop()
    }

    fn declared_step(&self, member: impl Accessor) -> Option<Instr> {
        match self.op() {
            _ if self.passes_through() => self.emit(DimToObject { member, pops: self.pops()? }),
            Op::RefMember { .. } => self.emit(ReferToProp { member, pops: self.pops()? }),
            _ => self.step(member, self.pops()?),
        }
    }

    /// For a step that has found a property in an object, if it is a plain slot in all of that class's.
    pub(crate) fn prop(&self, vm: &Vm, object: &Object, name: &[u8], writes: bool) -> Option<Instr> {
        let (&Member::Prop(base, Src::Lit(_)), func) = (self.op().member()?, self.func) else { return None };
        let (class, access, writes) = (vm.class_of(object), Access::of(func, false), writes && !self.passes_through());
        let PlainSlot { prop, index, can_initialize } = vm.plain_slot(class, name, &access, writes)?;
        let is_refused = if matches!(self.op(), Op::Set { .. }) { !can_initialize } else { writes && prop.is_readonly };
        let layout = Layout::new(index, prop.type_check.as_ref(), prop.is_readonly)
            .filter(|_| !is_refused && !matches!(self.decl.kind, FunctionKind::Hook(..)))?;

        let is_own =
            base == Src::This && self.has_this() && !object.has(ObjectFlags::INTERCEPTS) && self.is_first_try();
        let has_it =
            |scope: &_| vm.plain_slot(vm.class(*scope), name, &access, writes).is_some_and(|slot| slot.index == index);
        if let Some(scope) = func.scope.filter(|_| is_own).filter(has_it) {
            return self.own_prop(OwnProp { scope, layout });
        }
        let class = object.class_id();
        let instr = match base {
            Src::This if func.is_closure() => self.declared_step(ClassProp { object: Bound, class, layout }),
            _ => self.declared_step(ClassProp { object: Base(self.held(base)?), class, layout }),
        };
        instr.inspect(|_| vm.program.site_cache.insert(self.site(), class, layout.as_answer()))
    }

    /// A step to an element of the property is taken along. The base that is never pushed needs no release.
    fn own_prop(&self, prop: OwnProp) -> Option<Instr> {
        let next = self.following().filter(|_| matches!(self.op(), Op::Dim { .. }));
        let fused = next.and_then(|next| next.element_of(prop, next.pops()?.checked_sub(1)?));
        fused.or_else(|| self.declared_step(prop))
    }

    /// For a step to the global whose address a slot holds.
    pub(crate) fn global(&self, global: RequestSlot) -> Option<Instr> {
        match (self.op(), self.following().map(|next| (next, next.op()))) {
            _ if !self.is_first_try() => None,
            (Op::RefMember { drop: 0, .. }, Some((next, &Op::BindLocal { local, keep: false }))) => {
                next.emit(BindGlobal { global, local: self.local(local) })
            }
            _ => self.declared_step(Global(global)),
        }
    }

    /// For a step that has found a static property, of a class that it names.
    pub(crate) fn static_prop(&self, class: NamedClass, prop: &Prop) -> Option<Instr> {
        let Storage::Static(cell) = prop.storage else { return None };
        self.declared_step(StaticProp {
            class,
            cell,
            layout: Layout::new(0, prop.type_check.as_ref(), prop.is_readonly)?,
        })
    }
}
