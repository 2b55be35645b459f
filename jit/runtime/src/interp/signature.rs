//! Forms that check parameters and results against their declared types, and that return.

use howdah_bytecode::{FunctionKind, Op, Src};

use super::instr::{Form, Header, Ip, Next, Pause, Running};
use super::operands::{Held, Input, by_kind, forms};
use super::{Instr, Lowering};
use crate::heap::{Cell, Frame, FrameFlags, ObjectFlags};
use crate::types::Tags;
use crate::{ClassId, Object, Value, Vm};

/// A declared type: that of a parameter, by its position, or that of the result.
#[derive(Clone, Copy)]
struct Check {
    tags: Tags,
    position: u16,
    /// The first class that has passed. Others are in the cache that all sites share, which is seldom as near.
    usual_class: ClassId,
}

impl Check {
    const RESULT: u16 = u16::MAX;

    const NO_CLASS: ClassId = ClassId(u32::MAX);

    fn new(tags: Tags, position: u16) -> Self {
        Self { tags, position, usual_class: Self::NO_CLASS }
    }

    /// `with_check` gives the running form with another check.
    #[inline(always)]
    fn passes<F: Form>(self, at: &Running<'_>, cell: Cell, with_check: impl FnOnce(Self) -> F) -> Option<()> {
        let value = cell.peek();
        if self.tags.contains(value.tag()) {
            return Some(());
        }
        if let Some(class) = value.as_object().map(Object::class_id) {
            if class == self.usual_class {
                return Some(());
            }
            if at.vm.program.site_cache.get(at.ip.site(), class).is_some() {
                if self.usual_class == Self::NO_CLASS {
                    at.ip.update(with_check(Self { usual_class: class, ..self }));
                }
                return Some(());
            }
        }
        passes_in_full(at.vm, at.frame, at.ip, self.position, cell).then_some(())
    }
}

#[inline(never)]
fn passes_in_full(vm: &Vm, frame: Frame, ip: Ip, position: u16, cell: Cell) -> bool {
    let (func, value): (_, &Value) = (vm.func(frame.func()), &cell.peek());
    let check = func.param_types.get(usize::from(position)).unwrap_or(&func.return_type);
    let Some(check) = check.as_ref().filter(|_| !value.is_uninit()) else { return false };
    if vm.accepts(check, value, func.scope, None) {
        if let Some(object) = value.as_object().filter(|_| vm.is_free_of_aliases(check)) {
            vm.program.site_cache.insert(ip.site(), object.class_id(), 1);
        }
        return true;
    }
    // What `static` takes depends on the call.
    let context = frame.context().peek();
    let called = context.as_class().or(context.as_object().map(Object::class_id)).filter(|_| !func.is_closure());
    called.is_some() && vm.accepts(check, value, func.scope, called)
}

forms! {
    Verify { value: Held, check: Check } |at| {
        check.passes(at, value.cell(at.frame), |check| Self { value, check })?;
        at.next()
    }

    /// Checks two parameters, the second of which needs no more than its tag.
    VerifyPair { value: Held, check: Check, second: Held, tags: Tags } |at| {
        check.passes(at, value.cell(at.frame), |check| Self { value, check, second, tags })?;
        tags.contains(second.cell(at.frame).tag()).then(|| at.next())?
    }

    Return<I: Input> { src: I, locals: u32 } |at| {
        src.peek(at.frame)?;
        leave(at, src.own(at.frame), locals)
    }

    /// See [`howdah_bytecode::Function::returns_new_object`].
    ReturnNew { locals: u32 } |at| {
        if at.first().peek().as_object().is_some_and(|object| object.has(ObjectFlags::DESTRUCTIBLE)) {
            return None;
        }
        leave(at, at.first().take(), locals)
    }

    VerifyAndReturn<I: Input> { src: I, check: Check, locals: u32 } |at| {
        src.peek(at.frame)?;
        check.passes(at, src.cell(at.frame), |check| Self { src, check, locals })?;
        leave(at, src.own(at.frame), locals)
    }
}

#[inline(always)]
fn leave(at: &mut Running<'_>, result: Value, locals: u32) -> Next {
    let frame = at.frame;
    at.vm.release_locals(frame, locals);
    let Some(caller) = frame.caller().filter(|_| !frame.has(FrameFlags::ALL)) else {
        frame.context().init(result);
        return Next::Pause(at.ip, Pause::Returned);
    };
    at.frame = caller;
    resume_after(at.vm.func(caller.func()).instruction(frame.return_to().pc()), frame, result)
}

/// Gives a call the result of the frame that it opened.
#[inline(always)]
pub(super) fn resume_after(call: Ip, callee: Frame, result: Value) -> Next {
    if call.header().marks & Header::DISCARDS == 0 {
        callee.cell(0).init(result);
    } else {
        drop(result);
    }
    Next::Settling { last: call.header().pc, next: call.skip(1) }
}

impl Lowering<'_> {
    fn result_check(&self) -> Option<Check> {
        Some(Check::new(self.func.return_type.as_ref()?.tags(), Check::RESULT))
    }

    /// The parameter that a `VerifyParam` checks, and whether its tag is all that matters.
    fn verified_param(&self) -> Option<(Held, Check, bool)> {
        let Op::VerifyParam { param } = *self.op() else { return None };
        let declared = self.func.param_types[param.0 as usize].as_ref().filter(|_| param.0 < self.func.fixed_params)?;
        let position = u16::try_from(param.0).ok().filter(|&position| position != Check::RESULT)?;
        Some((self.held(Src::Local(param))?, Check::new(declared.tags(), position), declared.is_decided_by_tags()))
    }

    pub(super) fn verifying(&self) -> Option<Instr> {
        if let Op::VerifyReturn = self.op() {
            let check = self.result_check()?;
            return self.emit(Verify { value: self.held(Src::Peek(0))?, check });
        }
        let (value, check, _) = self.verified_param()?;
        let past_assertion =
            |next: Self| if let Op::AssertLocal { .. } = next.op() { next.following() } else { Some(next) };
        match self.following().and_then(past_assertion).and_then(|next| Some((next, next.verified_param()?))) {
            Some((next, (second, Check { tags, .. }, true))) => next.emit(VerifyPair { value, check, second, tags }),
            _ => self.emit(Verify { value, check }),
        }
    }

    /// The form for a return, which may begin with pushing its value and checking that.
    pub(super) fn returning(&self) -> Option<Instr> {
        let locals = Some(self.code.local_count)
            .filter(|_| !self.decl.is_generator && self.decl.kind != FunctionKind::Script)?;
        let (src, verify) = match *self.op() {
            Op::Return { .. } if self.decl.returns_new_object(self.pc) => return self.emit(ReturnNew { locals }),
            Op::Return { src } => {
                let src = self.input(src)?;
                return by_kind!(src: Input => self.emit(Return { src, locals }));
            }
            Op::Push { src: src @ (Src::Local(_) | Src::Lit(_) | Src::This) } => (src, self.following()?),
            _ => (Src::Pop, *self),
        };
        let last = verify.following().filter(|_| matches!(verify.op(), Op::VerifyReturn))?;
        let check = self.result_check().filter(|_| !self.decl.returns_new_object(last.pc))?;
        let src = self.input(src).filter(|_| matches!(last.op(), Op::Return { src: Src::Pop }))?;
        by_kind!(src: Input => last.emit(VerifyAndReturn { src, check, locals }))
    }
}
