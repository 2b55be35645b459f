//! Turning bytecode into [`Instr`]s, and rewriting those as the program runs.

use std::cell::{Cell as Field, RefCell};

use howdah_bytecode::*;
use rustc_hash::FxHashMap;

use super::instr::{Dst, Instr, Operand, PropSlot};
use crate::class::{Prop, Storage};
use crate::heap::Cell;
use crate::heap::layout::{FRAME_CONTEXT, FRAME_LOCALS, VALUE};
use crate::{Class, ClassId, Code, Func, FuncId, Value};

pub(crate) struct Lowered {
    pub instrs: Box<[Field<Instr>]>,
    /// For each instruction, the depth of the stack once it has popped.
    base_depths: Box<[u32]>,
    /// The forms that an instruction has had for each class, so that a change of class is cheap.
    by_class: RefCell<FxHashMap<(Pc, ClassId), Instr>>,
    /// Constants that instructions have looked up.
    constants: RefCell<Vec<Cell>>,
}

/// One instruction that is being lowered.
pub(crate) struct Lowering<'a> {
    decl: &'a Function,
    lowered: &'a Lowered,
    literals: Cell,
    local_count: u32,
    pc: Pc,
    depth: u32,
}

/// A declared property that an instruction may use directly on objects of a class.
pub(crate) struct PropCache<'a> {
    pub class: &'a Class,
    pub prop: &'a Prop,
}

impl Lowered {
    pub fn new(decl: &Function, depths: &StackDepths, local_count: u32, literals: Cell) -> Self {
        let base_depth = |(op, pc): (&Op, Pc)| depths.before(pc).map_or(0, |depth| depth - op.pops());
        let lowered = Self {
            instrs: vec![Field::new(Instr::General); decl.code.len()].into(),
            base_depths: decl.code.iter().zip(0..).map(base_depth).collect(),
            by_class: RefCell::default(),
            constants: RefCell::default(),
        };
        for (instr, pc) in lowered.instrs.iter().zip(0..) {
            let lowering =
                depths.before(pc).map(|depth| Lowering { decl, lowered: &lowered, literals, local_count, pc, depth });
            instr.set(lowering.and_then(|lowering| lowering.plain()).unwrap_or(Instr::General));
        }
        lowered
    }

    #[inline(always)]
    pub fn base_depth(&self, pc: Pc) -> u32 {
        self.base_depths[pc as usize]
    }

    pub fn specialize(&self, func: &Func, pc: Pc, make: impl FnOnce(&Lowering<'_>) -> Option<Instr>) {
        let Some(code) = func.code().filter(|code| !code.is_watched(pc)) else { return };
        let Some(instr) = make(&code.lowering(&func.decl, pc)) else { return };
        self.instrs[pc as usize].set(instr);
        if let Some(class) = instr.class() {
            self.by_class.borrow_mut().insert((pc, class), instr);
        }
    }

    /// Goes back to the form that an instruction had for a class, if it has had one.
    #[inline(never)]
    pub(super) fn switch_class(&self, pc: Pc, class: ClassId) -> bool {
        self.by_class.borrow().get(&(pc, class)).map(|instr| self.instrs[pc as usize].set(*instr)).is_some()
    }

    pub fn release_constants(&self) {
        self.constants.borrow().iter().for_each(|cell| cell.clear());
    }
}

impl Instr {
    fn class(self) -> Option<ClassId> {
        match self {
            Self::GetProp { prop, .. }
            | Self::DimProp { prop, .. }
            | Self::SetProp { prop, .. }
            | Self::ModifyProp { prop, .. }
            | Self::StepProp { prop, .. } => Some(prop.class),
            Self::InitMethod { class, .. } => Some(class),
            Self::Verify { class, .. } => class,
            _ => None,
        }
    }
}

impl Code {
    fn lowering<'a>(&'a self, decl: &'a Function, pc: Pc) -> Lowering<'a> {
        Lowering {
            decl,
            lowered: &self.lowered,
            literals: self.literals,
            local_count: self.local_count,
            pc,
            depth: self.depth(pc),
        }
    }

    pub fn is_watched(&self, pc: Pc) -> bool {
        matches!(self.lowered.instrs[pc as usize].get(), Instr::Watched)
    }

    /// Starts or stops calling [`crate::Hooks::reached`] before an instruction of this code, which is `decl`'s.
    pub fn watch(&self, decl: &Function, pc: Pc, is_watched: bool) {
        if is_watched != self.is_watched(pc) && self.depths.before(pc).is_some() {
            let instr = if is_watched { Some(Instr::Watched) } else { self.lowering(decl, pc).plain() };
            self.lowered.instrs[pc as usize].set(instr.unwrap_or(Instr::General));
        }
    }
}

impl Lowering<'_> {
    fn op(&self) -> &Op {
        &self.decl.code[self.pc as usize]
    }

    fn next_op(&self) -> Option<&Op> {
        self.decl.code.get(self.pc as usize + 1)
    }

    fn stack_offset(&self, depth: u32) -> u32 {
        local_offset(Local(self.local_count + depth))
    }

    /// The lowest cell that the instruction pops or pushes.
    pub fn result(&self) -> Dst {
        Dst::stack(self.stack_offset(self.lowered.base_depth(self.pc)))
    }

    /// Likewise, but the local itself if the next instruction only moves the result there.
    fn fused_result(&self) -> Dst {
        match self.next_op() {
            Some(&Op::SetLocal { local, src: Src::Pop, keep: false }) => Dst::local(local_offset(local), true),
            _ => self.result(),
        }
    }

    fn peek(&self, below: u32) -> Operand {
        Operand::in_frame(self.stack_offset(self.depth - 1 - below), false)
    }

    pub fn operand(&self, src: Src) -> Option<Operand> {
        Some(match src {
            Src::Pop => Operand::in_frame(self.stack_offset(self.depth - 1), true),
            Src::Peek(below) => self.peek(below),
            Src::Local(local) => Operand::in_frame(local_offset(local), false),
            Src::Lit(lit) => Operand::fixed(self.literals.nth(lit.0)),
            Src::This if self.has_this() => Operand::in_frame(FRAME_CONTEXT, false),
            Src::This => return None,
        })
    }

    fn has_this(&self) -> bool {
        matches!(self.decl.kind, FunctionKind::Method | FunctionKind::Hook(..)) && !self.decl.modifiers.is_static
    }

    fn pair(&self, lhs: Src, rhs: Src) -> Option<(Operand, Operand)> {
        let both_popped = (lhs, rhs) == (Src::Pop, Src::Pop);
        let lhs =
            if both_popped { Operand::in_frame(self.stack_offset(self.depth - 2), true) } else { self.operand(lhs)? };
        Some((lhs, self.operand(rhs)?))
    }

    fn binary(op: BinaryOp, dst: Dst, (lhs, rhs): (Operand, Operand)) -> Instr {
        match op {
            BinaryOp::Add => Instr::Add { dst, lhs, rhs },
            BinaryOp::Sub => Instr::Sub { dst, lhs, rhs },
            BinaryOp::Mul => Instr::Mul { dst, lhs, rhs },
            BinaryOp::Concat => Instr::Concat { dst, lhs, rhs },
            op => Instr::Binary { op, dst, lhs, rhs },
        }
    }

    fn compare(&self, op: CompareOp, (lhs, rhs): (Operand, Operand)) -> Instr {
        let orderings = match op {
            CompareOp::Less => 0b001,
            CompareOp::Equal | CompareOp::Identical => 0b010,
            CompareOp::LessOrEqual => 0b011,
            CompareOp::Greater => 0b100,
            CompareOp::NotEqual | CompareOp::NotIdentical | CompareOp::Spaceship => 0b101,
            CompareOp::GreaterOrEqual => 0b110,
        };
        match self.next_op() {
            Some(&Op::JumpIf { src: Src::Pop, target }) => {
                Instr::CompareAndJump { op, when: true, orderings, lhs, rhs, target: target.0 }
            }
            Some(&Op::JumpUnless { src: Src::Pop, target }) => {
                Instr::CompareAndJump { op, when: false, orderings: orderings ^ 0b111, lhs, rhs, target: target.0 }
            }
            _ => Instr::Compare { op, dst: self.fused_result(), lhs, rhs },
        }
    }

    /// The form that relies on nothing but the bytecode.
    fn plain(&self) -> Option<Instr> {
        let first = self.result();
        let local_operand = |local| Operand::in_frame(local_offset(local), false);
        let to_local = |local| Dst::local(local_offset(local), false);
        Some(match *self.op() {
            Op::AssertLocal { .. } => Instr::Nop,
            Op::Push { src } => Instr::Move { dst: self.fused_result(), src: self.operand(src)? },
            Op::PushQuiet { local } | Op::Capture { local } => Instr::Move { dst: first, src: local_operand(local) },
            Op::Drop { count } => Instr::Drop { first, drop: count.try_into().ok()? },
            Op::SetLocal { local, src, keep: false } => Instr::Move { dst: to_local(local), src: self.operand(src)? },
            Op::SetLocal { local, src: Src::Pop, keep: true } => {
                Instr::Move { dst: to_local(local), src: self.peek(0) }
            }
            Op::ModifyLocal { local, op: BinaryOp::Concat, src, keep: false } => {
                Instr::Append { local: local_operand(local), src: self.operand(src)? }
            }
            Op::ModifyLocal { local, op, src, keep: false } => {
                Self::binary(op, to_local(local), self.pair(Src::Local(local), src)?)
            }
            Op::StepLocal { local, op, keep: false } => {
                Instr::StepLocal { local: local_operand(local), by: step_size(op) }
            }
            Op::Binary { op, lhs, rhs } => Self::binary(op, self.fused_result(), self.pair(lhs, rhs)?),
            Op::Compare { op, lhs, rhs } => self.compare(op, self.pair(lhs, rhs)?),
            Op::Not { src } => Instr::Not { dst: self.fused_result(), src: self.operand(src)? },
            Op::Jump { target } => Instr::Jump { target: target.0 },
            Op::JumpIf { src, target } => Instr::JumpIf { when: true, src: self.operand(src)?, target: target.0 },
            Op::JumpUnless { src, target } => Instr::JumpIf { when: false, src: self.operand(src)?, target: target.0 },
            Op::JumpIfNull { src, target } => {
                Instr::JumpIfNull { when: true, src: self.operand(src)?, target: target.0 }
            }
            Op::JumpUnlessNull { src, target } => {
                Instr::JumpIfNull { when: false, src: self.operand(src)?, target: target.0 }
            }
            Op::LoopHead => Instr::LoopHead,
            Op::NewList { count } => Instr::NewList { first, count },
            Op::IterNext { value, key, done } => {
                Instr::IterNext { iterator: first, value: to_local(value), key: key.map(to_local), done: done.0 }
            }
            Op::InitDynamic { callee } => Instr::InitClosure { first, callee: self.operand(callee)? },
            Op::PassLocal { local, arg } => {
                Instr::PassLocal { dst: first, local: local_operand(local), callee: self.peek(arg.callee) }
            }
            Op::JumpIfByRef { arg, .. } => Instr::ByValue { callee: self.peek(arg.callee) },
            Op::PassResult { arg } => Instr::PassResult { result: self.peek(0), callee: self.peek(arg.callee) },
            Op::Call { args, result } => Instr::Call { first, args, is_used: result.is_pushed() },
            Op::VerifyParam { .. } | Op::VerifyReturn => self.verify(None)?,
            Op::Return { src } if !self.decl.is_generator && self.decl.kind != FunctionKind::Script => {
                Instr::Return { src: self.operand(src)? }
            }
            _ => self.element()?,
        })
    }

    fn element(&self) -> Option<Instr> {
        let (first, drop) = (self.result(), self.op().pops().try_into().ok()?);
        let base = self.operand(self.op().member()?.base()?)?;
        let key = match *self.op().member()? {
            Member::Elem(_, key) => self.operand(key)?,
            Member::Append(_) => {
                let Op::Set { value, keep: false, .. } = *self.op() else { return None };
                return Some(Instr::PushElem { first, drop, base, value: self.operand(value)? });
            }
            _ => return None,
        };
        Some(match *self.op() {
            Op::Get { mode, .. } => Instr::GetElem { dst: self.fused_result(), first, drop, mode, base, key },
            Op::Isset { .. } => Instr::IssetElem { first, drop, base, key },
            Op::Dim { mode, .. } => Instr::DimElem { first, drop, writes: mode.writes(), base, key },
            Op::Set { value, keep: false, .. } => {
                Instr::SetElem { first, drop, base, key, value: self.operand(value)? }
            }
            Op::Modify { op, value, keep: false, .. } => {
                Instr::ModifyElem { op, first, drop, base, key, value: self.operand(value)? }
            }
            _ => return None,
        })
    }

    pub fn prop(&self, cache: PropCache<'_>) -> Option<Instr> {
        let (&Member::Prop(base, Src::Lit(_)), Storage::Slot(slot)) = (self.op().member()?, cache.prop.storage) else {
            return None;
        };
        let (first, drop, base) = (self.result(), self.op().pops().try_into().ok()?, self.operand(base)?);
        let prop = PropSlot { class: cache.class.id, slot };
        let is_writable = !cache.prop.is_readonly;
        Some(match *self.op() {
            Op::Get { .. } => Instr::GetProp { dst: self.fused_result(), first, drop, base, prop },
            Op::Dim { mode, .. } if is_writable || !mode.writes() => {
                Instr::DimProp { first, drop, writes: mode.writes(), base, prop }
            }
            Op::Set { value, keep: false, .. } if cache.class.magic.set.is_none() => {
                let accepts = cache.prop.type_check.as_ref().map_or(TypeMask::MIXED, |check| check.decl.mask);
                // `never` is no property's type, so it can mark one that may only be initialized.
                let accepts = if is_writable { accepts } else { accepts.or(TypeMask::NEVER) };
                Instr::SetProp { first, drop, accepts, base, value: self.operand(value)?, prop }
            }
            Op::Modify { op, value, keep: false, .. } if is_writable => {
                Instr::ModifyProp { op, first, drop, base, value: self.operand(value)?, prop }
            }
            Op::Step { op, keep: false, .. } if is_writable => {
                Instr::StepProp { by: step_size(op), first, drop, base, prop }
            }
            _ => return None,
        })
    }

    pub fn method(&self, class: ClassId, func: FuncId) -> Option<Instr> {
        let Op::InitMethod { object, name: Src::Lit(_) } = *self.op() else { return None };
        Some(Instr::InitMethod { first: self.result(), object: self.operand(object)?, class, func })
    }

    /// A call through `self::` or `parent::` that passes the running method's own context.
    pub fn forwarded(&self, func: FuncId, class: &ClassRef) -> Option<Instr> {
        let applies = matches!(class, ClassRef::SelfClass | ClassRef::Parent) && self.decl.kind == FunctionKind::Method;
        applies.then(|| Instr::InitForwarded { first: self.result(), func })
    }

    pub fn constant(&self, value: Value) -> Instr {
        let cell = Cell::allocate_run(1);
        cell.init(value);
        self.lowered.constants.borrow_mut().push(cell);
        Instr::Move { dst: self.result(), src: Operand::fixed(cell) }
    }

    pub fn verified_class(&self, class: ClassId) -> Option<Instr> {
        self.verify(Some(class))
    }

    fn verify(&self, class: Option<ClassId>) -> Option<Instr> {
        let (value, declared) = match *self.op() {
            Op::VerifyParam { param } => {
                let declared = self.decl.params.get(param.0 as usize).filter(|param| !param.is_variadic)?;
                (self.operand(Src::Local(param))?, &declared.type_decl)
            }
            _ => (self.peek(0), &self.decl.return_type),
        };
        let mask = declared.as_ref()?.mask;
        Some(Instr::Verify {
            value,
            accepts: if mask.contains(TypeMask::ITERABLE) { mask.or(TypeMask::ARRAY) } else { mask },
            class,
        })
    }
}

fn local_offset(local: Local) -> u32 {
    FRAME_LOCALS + local.0 * VALUE
}

fn step_size(op: StepOp) -> i8 {
    if op.is_increment() { 1 } else { -1 }
}
