//! Forms that move values between the stack, locals and literals.

use howdah_bytecode::{Op, Src};

use super::operands::{Held, Input, Output, Pushed, Slot, by_kind, forms};
use super::{Instr, Lowering, quick};
use crate::class::closure;
use crate::heap::{Cell, RequestSlot};
use crate::{Array, Key, Tag, Value};

forms! {
    /// Does nothing but go to its next instruction, which may be a jump's target.
    Advance {} |at| {
        at.next()
    }

    Push<O: Output> { src: Held, out: O } |at| {
        let value = Value::clone(&*src.peek(at.frame)?);
        out.put(at, value)
    }

    Assign<I: Input> { local: Slot, src: I } |at| {
        let (cell, _) = (quick::assignable(local.cell(at.frame))?, src.peek(at.frame)?);
        at.set(cell, src.own(at.frame));
        at.next()
    }

    /// An assignment whose value is used.
    AssignAndPush<I: Input> { local: Slot, src: I } |at| {
        let (cell, _) = (quick::assignable(local.cell(at.frame))?, src.peek(at.frame)?);
        let value = src.own(at.frame);
        at.set(cell, value.clone());
        Pushed.put(at, value)
    }

    Discard { count: u8 } |at| {
        at.first().run(count.into()).rev().for_each(|cell| at.release(cell.move_out()));
        at.next()
    }

    DiscardUnder { count: u8 } |at| {
        let top = at.first().nth(count.into()).move_out();
        at.first().run(count.into()).for_each(|cell| at.release(cell.move_out()));
        Pushed.put(at, top)
    }

    TakeLocal { local: Slot } |at| {
        let value = local.cell(at.frame).take();
        Pushed.put(at, value)
    }

    UnsetLocal { local: Slot } |at| {
        at.set(local.cell(at.frame), Value::UNINIT);
        at.next()
    }

    IssetLocal<O: Output> { local: Held, out: O } |at| {
        let is_set = !local.cell(at.frame).peek().is_null();
        out.put(at, is_set.into())
    }

    RefLocal { local: Slot } |at| {
        let reference = local.cell(at.frame).make_ref();
        at.unsettle();
        Pushed.put(at, reference.into())
    }

    BindLocal { local: Slot } |at| {
        (at.first().tag() == Tag::Ref).then_some(())?;
        at.set(local.cell(at.frame), at.first().move_out());
        at.next()
    }

    BindCapture { local: Slot, slot: u32 } |at| {
        let captured = at.frame.context().peek().as_object()?.slot(slot).get();
        at.set(local.cell(at.frame), captured);
        at.next()
    }

    /// All of a `static` statement whose variable has been initialized.
    BindStatic { local: Slot, reference: Held } |at| {
        let (cell, reference) = (local.cell(at.frame), reference.outer(at.frame));
        (cell.tag() == Tag::Uninit && reference.tag() == Tag::Ref).then(|| cell.init(reference.get()))?;
        at.next()
    }

    /// The same in a closure, which keeps its static variables itself.
    BindClosureStatic { local: Slot, index: u32 } |at| {
        let statics = at.frame.context().peek().as_object()?.slot(closure::STATICS).peek();
        let reference = statics.as_array()?.find(Key::Int(index.into()))?;
        let cell = local.cell(at.frame);
        (cell.tag() == Tag::Uninit).then(|| cell.init(reference.get()))?;
        at.next()
    }

    Silence { saved: Slot } |at| {
        let level = at.vm.errors.silence();
        at.set(saved.cell(at.frame), level.into());
        at.next()
    }

    Unsilence { saved: Slot } |at| {
        at.vm.errors.unsilence(&saved.cell(at.frame).peek());
        at.next()
    }

    /// Gives a parameter its default, unless it was passed.
    FillDefault { local: Slot, default: Held } |at| {
        if local.cell(at.frame).tag() == Tag::Uninit {
            local.cell(at.frame).init(default.outer(at.frame).get());
        }
        at.next()
    }

    NewList<O: Output> { count: u32, out: O } |at| {
        let list = Array::from_run(at.first(), count);
        at.unsettle();
        out.put(at, list.into())
    }

    NewShape<O: Output> { template: Cell, out: O } |at| {
        let array = Array::from_shape(template, at.first());
        at.unsettle();
        out.put(at, array.into())
    }
}

impl Lowering<'_> {
    pub(super) fn moving(&self) -> Option<Instr> {
        let (out, fused) = self.output();
        match *self.op() {
            Op::AssertLocal { .. } => self.emit(Advance {}),
            Op::Jump { target } => self.emit_before(target.0, Advance {}).or_else(|| self.far_jump(target)),
            Op::Push { src } => self.push(self.held(src).filter(|_| src != Src::Pop)?),
            Op::PushQuiet { local } | Op::Capture { local } => self.push(self.held(Src::Local(local))?),
            Op::SetLocal { local, src, keep } => {
                let (local, src) = (self.local(local), self.input(src)?);
                by_kind!(src: Input => if keep {
                    self.emit(AssignAndPush { local, src })
                } else {
                    self.emit(Assign { local, src })
                })
            }
            Op::Drop { count } => self.emit(Discard { count: count.try_into().ok()? }),
            Op::DropUnder { count } => self.emit(DiscardUnder { count: count.try_into().ok()? }),
            Op::TakeLocal { local } => self.emit(TakeLocal { local: self.local(local) }),
            Op::UnsetLocal { local } => self.emit(UnsetLocal { local: self.local(local) }),
            Op::IssetLocal { local } => {
                let local = self.held(Src::Local(local))?;
                by_kind!(out: Output => fused.emit(IssetLocal { local, out }))
            }
            Op::RefLocal { local } => self.emit(RefLocal { local: self.local(local) }),
            Op::BindLocal { local, keep: false } => self.emit(BindLocal { local: self.local(local) }),
            Op::BindCapture { local, index } => {
                self.emit(BindCapture { local: self.local(local), slot: closure::CAPTURES + index })
            }
            Op::JumpIfStatic { index, target } if self.func.is_closure() => {
                let Op::BindStatic { local, .. } = self.decl.code[target.0 as usize] else { return None };
                self.emit_before(target.0 + 1, BindClosureStatic { local: self.local(local), index })
            }
            Op::Silence { saved } => self.emit(Silence { saved: self.local(saved) }),
            Op::Unsilence { saved } => self.emit(Unsilence { saved: self.local(saved) }),
            Op::JumpIfPassed { param, target } => {
                let next = self.following().filter(|next| target.0 == next.pc + 1)?;
                let Op::SetLocal { local, src: src @ Src::Lit(_), keep: false } = *next.op() else { return None };
                next.emit(FillDefault { local: self.local(local), default: self.held(src).filter(|_| local == param)? })
            }
            Op::NewList { count } => by_kind!(out: Output => fused.emit(NewList { count, out })),
            _ => None,
        }
    }

    pub(super) fn push(&self, src: Held) -> Option<Instr> {
        let (out, fused) = self.output();
        by_kind!(out: Output => fused.emit(Push { src, out }))
    }

    pub(crate) fn shape(&self, template: Cell) -> Option<Instr> {
        let (out, fused) = self.output();
        by_kind!(out: Output => fused.emit(NewShape { template, out }))
    }

    /// For a `JumpIfStatic` whose variable is in a slot.
    pub(crate) fn static_variable(&self, slot: RequestSlot) -> Option<Instr> {
        let Op::JumpIfStatic { target, .. } = *self.op() else { return None };
        let Op::BindStatic { local, .. } = self.decl.code[target.0 as usize] else { return None };
        let reference = Held::fixed(slot.cell());
        self.emit_before(target.0 + 1, BindStatic { local: self.local(local), reference })
    }
}
