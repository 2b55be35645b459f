//! The fast loop's own form of the bytecode.
//!
//! There is one [`Instr`] for each instruction, at the same index. The stack's depth is known at each,
//! so stack cells are addressed like locals and there is no stack pointer. An `Instr` covers only the
//! common case. It checks for that before changing anything, and otherwise leaves the work to `exec`.

use howdah_bytecode::{BinaryOp, CompareOp, Pc, ReadMode, TypeMask};

use crate::heap::{Cell, Frame};
use crate::{ClassId, FuncId};

/// A cell to read: an offset into the frame, or a literal's address. Flags fill the unused low bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand(u32);

impl Operand {
    const IN_FRAME: u32 = 1;
    const POPPED: u32 = 2;

    pub(super) fn in_frame(offset: u32, is_popped: bool) -> Self {
        Self(offset | Self::IN_FRAME | if is_popped { Self::POPPED } else { 0 })
    }

    pub(super) fn fixed(cell: Cell) -> Self {
        Self(cell.addr())
    }

    #[inline(always)]
    pub(super) fn cell(self, frame: Frame) -> Cell {
        frame.masked_cell((self.0 & Self::IN_FRAME).wrapping_neg(), self.0 & !3)
    }

    /// Whether the instruction must release what is in the cell.
    #[inline(always)]
    pub(super) fn is_popped(self) -> bool {
        self.0 & Self::POPPED != 0
    }
}

/// Where a result goes: a stack cell, or straight to a local.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dst(u32);

impl Dst {
    const LOCAL: u32 = 1;
    const SKIPS: u32 = 2;

    pub(super) fn stack(offset: u32) -> Self {
        Self(offset)
    }

    /// If it `skips`, this stands for the `SetLocal` that follows.
    pub(super) fn local(offset: u32, skips: bool) -> Self {
        Self(offset | Self::LOCAL | if skips { Self::SKIPS } else { 0 })
    }

    #[inline(always)]
    pub(super) fn cell(self, frame: Frame) -> Cell {
        frame.cell(self.0 & !3)
    }

    #[inline(always)]
    pub(super) fn is_local(self) -> bool {
        self.0 & Self::LOCAL != 0
    }

    /// How many further instructions it stands for.
    #[inline(always)]
    pub(super) fn skipped(self) -> u32 {
        self.0 >> 1 & 1
    }
}

/// A declared property's slot in one class.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PropSlot {
    pub class: ClassId,
    pub slot: u32,
}

/// `first` is the lowest cell that an instruction pops or pushes, and `drop` is how many it pops.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Instr {
    General,
    /// The JIT wants to hear of this instruction.
    Watched,
    Nop,
    Move {
        dst: Dst,
        src: Operand,
    },
    Drop {
        first: Dst,
        drop: u8,
    },
    Add {
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    Sub {
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    Mul {
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    Binary {
        op: BinaryOp,
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    Append {
        local: Operand,
        src: Operand,
    },
    Concat {
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    StepLocal {
        local: Operand,
        by: i8,
    },
    Compare {
        op: CompareOp,
        dst: Dst,
        lhs: Operand,
        rhs: Operand,
    },
    Not {
        dst: Dst,
        src: Operand,
    },
    /// A comparison and the jump after it. `orderings` has a bit for each of less, equal and greater that jumps.
    CompareAndJump {
        op: CompareOp,
        when: bool,
        orderings: u8,
        lhs: Operand,
        rhs: Operand,
        target: Pc,
    },
    Jump {
        target: Pc,
    },
    JumpIf {
        when: bool,
        src: Operand,
        target: Pc,
    },
    JumpIfNull {
        when: bool,
        src: Operand,
        target: Pc,
    },
    LoopHead,
    NewList {
        first: Dst,
        count: u32,
    },
    NewShape {
        first: Dst,
        template: Cell,
    },
    GetElem {
        dst: Dst,
        first: Dst,
        drop: u8,
        mode: ReadMode,
        base: Operand,
        key: Operand,
    },
    IssetElem {
        first: Dst,
        drop: u8,
        base: Operand,
        key: Operand,
    },
    DimElem {
        first: Dst,
        drop: u8,
        writes: bool,
        base: Operand,
        key: Operand,
    },
    SetElem {
        first: Dst,
        drop: u8,
        base: Operand,
        key: Operand,
        value: Operand,
    },
    PushElem {
        first: Dst,
        drop: u8,
        base: Operand,
        value: Operand,
    },
    ModifyElem {
        op: BinaryOp,
        first: Dst,
        drop: u8,
        base: Operand,
        key: Operand,
        value: Operand,
    },
    GetProp {
        dst: Dst,
        first: Dst,
        drop: u8,
        base: Operand,
        prop: PropSlot,
    },
    DimProp {
        first: Dst,
        drop: u8,
        writes: bool,
        base: Operand,
        prop: PropSlot,
    },
    SetProp {
        first: Dst,
        drop: u8,
        accepts: TypeMask,
        base: Operand,
        value: Operand,
        prop: PropSlot,
    },
    ModifyProp {
        op: BinaryOp,
        first: Dst,
        drop: u8,
        base: Operand,
        value: Operand,
        prop: PropSlot,
    },
    StepProp {
        by: i8,
        first: Dst,
        drop: u8,
        base: Operand,
        prop: PropSlot,
    },
    IterNext {
        iterator: Dst,
        value: Dst,
        key: Option<Dst>,
        done: Pc,
    },
    InitKnown {
        first: Dst,
        func: FuncId,
        class: Option<ClassId>,
    },
    /// Passes on the running frame's own context.
    InitForwarded {
        first: Dst,
        func: FuncId,
    },
    InitMethod {
        first: Dst,
        object: Operand,
        class: ClassId,
        func: FuncId,
    },
    InitClosure {
        first: Dst,
        callee: Operand,
    },
    New {
        first: Dst,
        class: ClassId,
        func: FuncId,
    },
    InstanceOf {
        dst: Dst,
        src: Operand,
        class: ClassId,
    },
    PassLocal {
        dst: Dst,
        local: Operand,
        callee: Operand,
    },
    /// Falls through if the callee takes nothing by reference.
    ByValue {
        callee: Operand,
    },
    PassResult {
        result: Operand,
        callee: Operand,
    },
    Call {
        first: Dst,
        args: u32,
        is_used: bool,
    },
    /// Passes values of the mask's types, and objects of the class that has passed before.
    Verify {
        value: Operand,
        accepts: TypeMask,
        class: Option<ClassId>,
    },
    Return {
        src: Operand,
    },
}
