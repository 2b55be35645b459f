//! Turning bytecode into [`Instr`]s, and rewriting those as the program runs.

use std::cell::{Cell as Field, RefCell};

use howdah_bytecode::*;

use super::instr::{Distance, Form, General, Handler, Header, Instr, Ip};
use super::operands::{AnyInput, AnyOutput, Assigned, Held, Popped, Slot, Tested};
use crate::heap::layout::{FRAME_CONTEXT, FRAME_LOCALS, VALUE};
use crate::{Code, Func};

/// How many plain jumps and assertions in a row a form leaps over.
const MAX_LEAPS: usize = 4;

#[derive(Default)]
pub(crate) struct Lowered {
    instrs: Box<[Field<Instr>]>,
    /// For each instruction, the depth of the stack once it has popped.
    base_depths: Box<[u32]>,
    /// The own handler of each instruction that has a breakpoint.
    intercepted: RefCell<Vec<Option<Handler>>>,
}

/// An instruction that is being lowered, perhaps as a later part of a form.
#[derive(Clone, Copy)]
pub(crate) struct Lowering<'a> {
    pub(super) func: &'a Func,
    pub(super) decl: &'a Function,
    pub(super) code: &'a Code,
    /// The form's own instruction.
    start: Pc,
    pub(super) pc: Pc,
    /// An instruction with a breakpoint has a form to itself, and leaps over none.
    has_breakpoint: bool,
}

impl Lowered {
    pub fn start(&self) -> Ip {
        Ip::start_of(&self.instrs)
    }

    #[inline(always)]
    pub fn base_depth(&self, pc: Pc) -> u32 {
        self.base_depths[pc as usize]
    }

    /// Whether an instruction has been given a form that relies on a lookup.
    pub fn is_specialized(&self, pc: Pc) -> bool {
        self.has_mark(pc, Header::SPECIALIZED)
    }

    pub(super) fn intercepted(&self, pc: Pc) -> Option<Handler> {
        self.intercepted.borrow().get(pc as usize).copied().flatten().filter(|_| self.has_mark(pc, Header::BREAKPOINT))
    }

    fn install(&self, site: &Lowering<'_>, mut instr: Instr) {
        if site.has_breakpoint {
            let intercepted = &mut *self.intercepted.borrow_mut();
            intercepted.resize(self.instrs.len(), None);
            intercepted[site.start as usize] = Some(instr.intercept());
        }
        self.instrs[site.start as usize].set(instr);
    }

    fn has_mark(&self, pc: Pc, mark: u8) -> bool {
        self.instrs[pc as usize].get().header.marks & mark != 0
    }
}

impl Code {
    /// Gives each instruction the form that relies on nothing but the bytecode, which is `func`'s.
    pub(crate) fn lower(&mut self, func: &Func) {
        let decl = &func.decl;
        let base_depth = |(op, pc): (&Op, Pc)| self.depths.before(pc).map_or(0, |depth| depth - op.pops());
        self.lowered.base_depths = decl.code.iter().zip(0..).map(base_depth).collect();
        self.lowered.instrs =
            (0..decl.code.len() as Pc).map(|pc| self.lowering(func, pc, false).plain().into()).collect();
    }

    fn lowering<'a>(&'a self, func: &'a Func, pc: Pc, has_breakpoint: bool) -> Lowering<'a> {
        Lowering { func, decl: &func.decl, code: self, start: pc, pc, has_breakpoint }
    }

    /// Gives an instruction a form that relies on what has just been looked up.
    pub(crate) fn specialize(&self, func: &Func, pc: Pc, make: impl FnOnce(&Lowering<'_>) -> Option<Instr>) {
        let site = self.lowering(func, pc, self.lowered.has_mark(pc, Header::BREAKPOINT));
        if let Some(mut instr) = make(&site) {
            instr.header.marks |= Header::SPECIALIZED;
            self.lowered.install(&site, instr);
        }
    }
}

impl Func {
    /// Starts or stops calling [`crate::Hooks::reached`] before an instruction, if it has been called.
    pub fn set_breakpoint(&self, pc: Pc, has_breakpoint: bool) {
        if let Some(code) = self.code().filter(|code| has_breakpoint != code.lowered.has_mark(pc, Header::BREAKPOINT)) {
            let site = code.lowering(self, pc, has_breakpoint);
            code.lowered.install(&site, site.plain());
        }
    }
}

impl<'a> Lowering<'a> {
    fn plain(&self) -> Instr {
        let is_reachable = self.code.depths.before(self.pc).is_some();
        let form = || self.moving().or_else(|| self.operator()).or_else(|| self.control());
        let form = || form().or_else(|| self.element()).or_else(|| self.calling()).or_else(|| self.verifying());
        is_reachable
            .then(|| self.returning().or_else(form))
            .flatten()
            .unwrap_or_else(|| Instr::new(self.header(), General))
    }

    fn header(&self) -> Header {
        let discards = matches!(self.decl.code[self.start as usize], Op::Call { result, .. } | Op::CallWith { result, .. } if !result.is_pushed());
        Header {
            first: self.stack_slot(self.code.lowered.base_depth(self.pc)).0,
            pc: self.start,
            advance: 0,
            out: None,
            len: (self.pc - self.start + 1) as u8,
            marks: if discards { Header::DISCARDS } else { 0 },
        }
    }

    /// Makes a form that stands for the instructions as far as this one.
    pub(super) fn emit(&self, form: impl Form) -> Option<Instr> {
        self.emit_before(self.pc + 1, form)
    }

    /// Likewise, where it goes on at `next`. At a breakpoint no form skips anything, so that a profile sees it all.
    pub(super) fn emit_before(&self, next: Pc, form: impl Form) -> Option<Instr> {
        if self.has_breakpoint && next != self.pc + 1 {
            return None;
        }
        let advance = self.distance(Target(next))?.short().or_else(|| Distance::between(self.start, next)?.short())?;
        Some(Instr::new(Header { advance, ..self.header() }, form))
    }

    /// The way to where control comes to rest after going to a target.
    pub(super) fn distance(&self, target: Target) -> Option<Distance> {
        let leap = |&pc: &Pc| match self.decl.code.get(pc as usize)? {
            Op::AssertLocal { .. } => Some(pc + 1),
            Op::Jump { target } => Some(target.0),
            _ => None,
        };
        Distance::between(
            self.start,
            std::iter::successors(Some(target.0), leap).take(if self.has_breakpoint { 1 } else { MAX_LEAPS }).last()?,
        )
    }

    pub(super) fn op(&self) -> &'a Op {
        &self.decl.code[self.pc as usize]
    }

    /// The next instruction, as a further part of the same form.
    pub(super) fn following(&self) -> Option<Self> {
        (self.op().falls_through() && !self.has_breakpoint).then_some(Self { pc: self.pc + 1, ..*self })
    }

    /// What the next instruction is, be it a part of this form or not.
    pub(super) fn next_op(&self) -> Option<&'a Op> {
        self.decl.code.get(self.pc as usize + 1)
    }

    /// Whether the instruction has yet to be given a form that relies on a lookup. A form that covers fewer cases is
    /// only tried first: if the instruction is specialized again, that form has failed.
    pub(super) fn is_first_try(&self) -> bool {
        !self.code.lowered.is_specialized(self.start)
    }

    /// The form's key for [`super::MegamorphicCache`].
    pub(super) fn site(&self) -> u64 {
        self.code.lowered.start().skip(self.start).site()
    }

    pub(super) fn local(&self, local: Local) -> Slot {
        Slot(FRAME_LOCALS + local.0 * VALUE)
    }

    fn stack_slot(&self, depth: u32) -> Slot {
        self.local(Local(self.code.local_count + depth))
    }

    /// The stack cell this far below the top.
    pub(super) fn peek(&self, below: u32) -> Slot {
        self.stack_slot(self.code.depth(self.pc) - 1 - below)
    }

    /// An operand to read where it lies.
    pub(super) fn held(&self, src: Src) -> Option<Held> {
        Some(match src {
            Src::Pop => Held::in_frame(self.peek(0).0),
            Src::Peek(below) => Held::in_frame(self.peek(below).0),
            Src::Local(local) => Held::in_frame(self.local(local).0),
            Src::Lit(lit) => Held::fixed(self.code.literal(lit)),
            Src::This => self.has_this().then_some(Held::in_frame(FRAME_CONTEXT))?,
        })
    }

    pub(super) fn has_this(&self) -> bool {
        matches!(self.decl.kind, FunctionKind::Method | FunctionKind::Hook(..)) && !self.decl.modifiers.is_static
    }

    pub(super) fn pair(&self, lhs: Src, rhs: Src) -> Option<(Held, Held)> {
        Some((self.held(if (lhs, rhs) == (Src::Pop, Src::Pop) { Src::Peek(1) } else { lhs })?, self.held(rhs)?))
    }

    pub(super) fn input(&self, src: Src) -> Option<AnyInput> {
        Some(if src == Src::Pop { AnyInput::Popped(Popped(self.peek(0))) } else { AnyInput::Held(self.held(src)?) })
    }

    /// How many cells the instruction pops.
    pub(super) fn pops(&self) -> Option<u8> {
        (self.code.depth(self.pc) - self.code.lowered.base_depth(self.pc)).try_into().ok()
    }

    /// Where the instruction's result goes, and the last instruction that the form then stands for.
    pub(super) fn output(&self) -> (AnyOutput, Self) {
        let fused = self.following().and_then(|next| {
            let tested = |when, target| Some(AnyOutput::Tested(Tested { when, target: self.distance(target)? }));
            let output = match *next.op() {
                Op::SetLocal { local, src: Src::Pop, keep: false } => AnyOutput::Assigned(Assigned(self.local(local))),
                Op::JumpIf { src: Src::Pop, target } => tested(true, target)?,
                Op::JumpUnless { src: Src::Pop, target } => tested(false, target)?,
                _ => return None,
            };
            Some((output, next))
        });
        fused.unwrap_or((AnyOutput::Pushed, *self))
    }
}
