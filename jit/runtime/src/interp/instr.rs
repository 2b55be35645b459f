//! Threaded code, and how it runs.
//!
//! There is one [`Instr`] for each bytecode instruction, at the same index. It holds a [`Form`] and the
//! function that runs that form, which ends by calling the next instruction's. The stack's depth is known
//! at each, so stack cells are addressed like locals and there is no stack pointer.
//!
//! A form may stand for several instructions in a row. The others keep forms of their own, so a jump can
//! land on any, and a form that gives up has only its first instruction run by `exec`.
//!
//! Rust doesn't promise that those last calls are jumps. So a thread of them has a budget, and returns to
//! the driver once that is spent. That bounds the native stack, and counts the instructions too.

use std::cell::Cell as Field;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use howdah_bytecode::Pc;

use super::operands::AnyOutput;
use crate::heap::{Cell, Frame, Interrupts, ReturnTo};
use crate::{Value, Vm};

/// In a browser the calls are never jumps, and native frames are scarce.
const BUDGET: i32 = if cfg!(target_family = "wasm") { 8 } else { 256 };

/// The common case of an instruction, with its operands.
pub(super) trait Form: Copy {
    /// Gives `None`, having changed nothing that shows, for any other case.
    fn run(self, at: &mut Running<'_>) -> Option<Next>;
}

const FORM_WORDS: usize = 7;

pub(super) type Handler = fn(&mut Vm, Ip, Frame, i32) -> Pause;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Instr {
    handler: Handler,
    pub(super) header: Header,
    form: [MaybeUninit<u32>; FORM_WORDS],
}

/// What every form has.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Where the lowest cell is that it pops or pushes.
    pub first: u32,
    pub pc: Pc,
    /// How many words further on control goes next, past any plain jumps and assertions.
    pub advance: i16,
    /// How many instructions it stands for.
    pub len: u8,
    pub marks: u8,
    /// For a call, where a built-in's result goes. Any other function returns to after the call itself.
    pub out: Option<AnyOutput>,
}

impl Header {
    /// The instruction is a call that pushes no result.
    pub const DISCARDS: u8 = 1;
    pub const BREAKPOINT: u8 = 1 << 1;
    /// The form relies on something that was looked up.
    pub const SPECIALIZED: u8 = 1 << 2;
}

impl Instr {
    pub(super) fn new<F: Form>(header: Header, form: F) -> Self {
        let mut instr = Self { handler: handler::<F>, header, form: [MaybeUninit::uninit(); FORM_WORDS] };
        const { assert!(size_of::<F>() <= FORM_WORDS * size_of::<u32>() && align_of::<F>() <= align_of::<u32>()) };
        // SAFETY: the form fits, as has just been asserted.
        unsafe { instr.form.as_mut_ptr().cast::<F>().write(form) };
        instr
    }

    /// Has it stop for the JIT in place of running, and gives what would have run it.
    pub(super) fn intercept(&mut self) -> Handler {
        self.header.marks |= Header::BREAKPOINT;
        std::mem::replace(&mut self.handler, |vm, ip, frame, budget| {
            stop(vm, ip.header().pc, frame, budget, Pause::Breakpoint)
        })
    }
}

/// How far one instruction is from another in the same function.
#[derive(Clone, Copy)]
pub(super) struct Distance(i32);

impl Distance {
    pub fn between(from: Pc, to: Pc) -> Option<Self> {
        let words = (i64::from(to) - i64::from(from)) * (size_of::<Instr>() / size_of::<u32>()) as i64;
        words.try_into().ok().map(Self)
    }

    #[inline(always)]
    pub fn from_word(word: i32) -> Self {
        Self(word)
    }

    pub fn word(self) -> i32 {
        self.0
    }

    pub fn short(self) -> Option<i16> {
        self.0.try_into().ok()
    }
}

/// The address of an instruction. Code lasts as long as its VM.
#[derive(Clone, Copy)]
pub(crate) struct Ip(NonNull<Field<Instr>>);

impl Ip {
    /// Stands for the code of a function that has none yet. Nothing runs it.
    pub const NONE: Self = Self(NonNull::dangling());

    pub(super) fn start_of(code: &[Field<Instr>]) -> Self {
        Self(NonNull::from(code).cast())
    }

    /// The instruction that is `count` further on. Callers take their counts from verified bytecode.
    #[inline(always)]
    pub fn skip(self, count: u32) -> Self {
        // SAFETY: control never leaves a verified function's code.
        Self(unsafe { self.0.add(count as usize) })
    }

    #[inline(always)]
    pub(super) fn jump(self, by: Distance) -> Self {
        // SAFETY: as in `skip`.
        Self(unsafe { self.0.cast::<u32>().offset(by.0 as isize) }.cast())
    }

    #[inline(always)]
    fn instr(self) -> *mut Instr {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub(super) fn header(self) -> Header {
        // SAFETY: it points at an instruction, which no other thread can reach.
        unsafe { (*self.instr()).header }
    }

    /// Changes the operands of the form that is running here, which must be of this type.
    #[inline(always)]
    pub(super) fn update<F: Form>(self, form: F) {
        const { assert!(size_of::<F>() <= FORM_WORDS * size_of::<u32>() && align_of::<F>() <= align_of::<u32>()) };
        // SAFETY: it fits, and nothing borrows an instruction's form.
        unsafe { (&raw mut (*self.instr()).form).cast::<F>().write(form) };
    }

    /// A multiple of 4 that no other instruction has.
    #[inline(always)]
    pub(super) fn site(self) -> u64 {
        self.0.addr().get() as u64
    }

    /// The native address and the size of so many instructions from here on.
    pub fn extent(self, count: u32) -> (usize, usize) {
        (self.0.addr().get(), count as usize * size_of::<Instr>())
    }

    #[inline(always)]
    fn dispatch(self, vm: &mut Vm, frame: Frame, budget: i32) -> Pause {
        // SAFETY: as in `header`.
        (unsafe { (*self.instr()).handler })(vm, self, frame, budget)
    }

    /// Runs the VM's frame from here for a while, and leaves the VM where it has stopped.
    #[inline(always)]
    pub(super) fn run(self, vm: &mut Vm) -> Pause {
        self.dispatch(vm, vm.frame, BUDGET)
    }

    /// Likewise, with the handler that [`Instr::intercept`] gave for the form that is here.
    pub(super) fn run_by(self, vm: &mut Vm, handler: Handler) -> Pause {
        handler(vm, self, vm.frame, BUDGET)
    }
}

/// Why a thread has returned to the driver.
#[derive(Clone, Copy)]
pub(super) enum Pause {
    OutOfBudget,
    /// `exec` must run the instruction.
    General,
    /// The JIT wants to hear of the instruction.
    Breakpoint,
    /// A call has opened a frame that has a translation.
    Compiled,
    /// The instruction is done, and has left an interrupt due. This one is next.
    Interrupted(Pc),
    /// The frame has released its locals, and left its result in place of its context.
    Returned,
    /// The running built-in has thrown, or has more to do.
    Unfinished,
}

/// Where a form leaves control.
pub(super) enum Next {
    To(Ip),
    /// Likewise, once any interrupts are served as a part of the instruction `last`.
    Settling {
        last: Pc,
        next: Ip,
    },
    /// Back to the driver, at an instruction.
    Pause(Ip, Pause),
    /// Back to the driver, in a built-in.
    Unfinished,
    /// To a handler that goes on with the same instruction.
    Rest(Handler),
}

impl Next {
    /// Leaves the rest to a form that has no operands of its own. A handler saves registers on every run
    /// if any of its cases makes a call, so those are better off apart.
    #[inline(always)]
    pub fn rest<F: Form>(_: F) -> Self {
        const { assert!(size_of::<F>() == 0) };
        Self::Rest(handler::<F>)
    }

    /// Likewise, to the [`Thorough`] version of the running form, which is of this type.
    #[inline(always)]
    pub fn thorough<F>(_: F) -> Self
    where
        Thorough<F>: Form,
    {
        Self::Rest(handler::<Thorough<F>>)
    }
}

/// A form, with its rarer cases too.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Thorough<F>(pub F);

/// What a form works with.
pub(super) struct Running<'a> {
    pub vm: &'a mut Vm,
    pub frame: Frame,
    pub ip: Ip,
    /// Whether it has done anything that can raise an interrupt.
    is_unsettled: bool,
}

impl Running<'_> {
    /// The lowest cell that the form pops or pushes.
    #[inline(always)]
    pub fn first(&self) -> Cell {
        self.frame.cell(self.ip.header().first)
    }

    /// Notes that something may have been allocated or freed.
    #[inline(always)]
    pub fn unsettle(&mut self) {
        self.is_unsettled = true;
    }

    #[inline(always)]
    pub fn release(&mut self, value: Value) {
        self.is_unsettled |= value.release();
    }

    /// Stores a value in place of another.
    #[inline(always)]
    pub fn set(&mut self, cell: Cell, value: Value) {
        self.release(cell.replace(value));
    }

    /// Finishes all that the form stands for but its last `left` instructions, and goes to `next`.
    #[inline(always)]
    pub fn go(&self, next: Ip, left: u32) -> Next {
        let Header { pc, len, .. } = self.ip.header();
        if self.is_unsettled { Next::Settling { last: pc + u32::from(len) - 1 - left, next } } else { Next::To(next) }
    }

    #[inline(always)]
    pub fn next(&self) -> Next {
        self.go(self.ip.jump(Distance(self.ip.header().advance.into())), 0)
    }

    #[inline(always)]
    pub fn branch(&self, is_taken: bool, target: Distance) -> Next {
        if is_taken { self.go(self.ip.jump(target), 0) } else { self.next() }
    }

    /// The last instruction that the form stands for.
    #[inline(always)]
    pub fn last(&self) -> Ip {
        self.ip.skip(u32::from(self.ip.header().len) - 1)
    }
}

fn handler<F: Form>(vm: &mut Vm, ip: Ip, frame: Frame, budget: i32) -> Pause {
    // SAFETY: `Instr::new` and `Next` pair this handler only with a form that is laid out as this type.
    let form = unsafe { (&raw const (*ip.instr()).form).cast::<F>().read() };
    let left = budget - i32::from(ip.header().len);
    let mut at = Running { vm, frame, ip, is_unsettled: false };
    let next = form.run(&mut at);
    let Running { vm, frame, .. } = at;
    match next {
        None => stop(vm, ip.header().pc, frame, budget, Pause::General),
        Some(Next::Settling { last, next }) if Interrupts::any() => {
            stop(vm, last, frame, left, Pause::Interrupted(next.header().pc))
        }
        Some(Next::To(next) | Next::Settling { next, .. }) if left > 0 => next.dispatch(vm, frame, left),
        Some(Next::To(next) | Next::Settling { next, .. }) => {
            stop(vm, next.header().pc, frame, left, Pause::OutOfBudget)
        }
        Some(Next::Pause(ip, why)) => stop(vm, ip.header().pc, frame, left, why),
        Some(Next::Rest(handler)) => handler(vm, ip, frame, budget),
        Some(Next::Unfinished) => stop(vm, 0, vm.frame, left, Pause::Unfinished),
    }
}

#[cold]
#[inline(never)]
fn stop(vm: &mut Vm, pc: Pc, frame: Frame, budget: i32, why: Pause) -> Pause {
    (vm.frame, vm.at) = (frame, ReturnTo::interpreted(pc));
    vm.interpreted += (BUDGET - budget) as u64;
    why
}

/// The form of an instruction that is always for `exec`.
#[derive(Clone, Copy)]
pub(super) struct General;

impl Form for General {
    #[inline(always)]
    fn run(self, _: &mut Running<'_>) -> Option<Next> {
        None
    }
}
