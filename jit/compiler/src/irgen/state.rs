//! What the generator knows of the frame at one point in the code.

use howdah_bytecode::Pc;
use howdah_runtime::heap::layout::{FRAME_LOCALS, VALUE};
use howdah_runtime::{Code, Func};

use crate::ir::{Alias, BlockRef, Slot, Value};
use crate::types::Type;

/// The slots of a frame before its locals: its header and its context.
pub(super) const HEADER_SLOTS: u32 = FRAME_LOCALS / VALUE;

#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub ty: Type,
    /// Its contents, if they have been loaded or stored on every path to here.
    pub value: Option<Value>,
    /// Likewise, what it leads to: a reference's value, a chain's base, or a closure's function or context.
    pub inner: Option<Value>,
    /// For a chain's base that may be a reference, the address of the value inside that.
    pub target: Option<Value>,
    /// For a chain's base, the kind of cell that it is.
    pub points_to: Alias,
}

impl Known {
    pub fn of_type(ty: Type) -> Self {
        Self { ty, value: None, inner: None, target: None, points_to: Alias::Any }
    }

    pub fn merge(&mut self, other: &Self) {
        self.ty = self.ty | other.ty;
        self.value = self.value.filter(|_| self.value == other.value);
        self.inner = self.inner.filter(|_| self.inner == other.inner && self.target == other.target);
        self.target = self.target.filter(|_| self.target == other.target);
        if self.points_to != other.points_to {
            self.points_to = Alias::Any;
        }
    }
}

/// An unfinished block of IR, and the slots as they are at its end. The last slot is the top of the stack.
#[derive(Clone, Debug, Default)]
pub(super) struct Path {
    pub block: BlockRef,
    pub slots: Vec<Known>,
}

/// The real frame, or one that is inlined into it.
#[derive(Clone, Copy)]
pub(super) struct Activation<'a> {
    pub func: &'a Func,
    pub code: &'a Code,
    /// Its header's slot.
    pub base: Slot,
    pub args: u32,
    /// Whether an instruction other than a call has called it.
    pub is_implicit: bool,
    /// Whether its instruction has more to do after the call that it is making.
    pub goes_on: bool,
    pub pc: Pc,
    /// The cost of its region, if it is inlined.
    pub cost: u32,
}

impl Activation<'_> {
    pub fn local_slots(&self) -> std::ops::Range<Slot> {
        self.base + HEADER_SLOTS..self.base + HEADER_SLOTS + self.code.local_count
    }

    pub fn stack_slot(&self, depth: u32) -> Slot {
        self.local_slots().end + depth
    }

    /// Whether other code can reach its locals by name.
    pub fn is_exposed(&self) -> bool {
        self.func.decl.needs_frame || self.func.decl.kind == howdah_bytecode::FunctionKind::Script
    }
}

/// Somewhere that a value is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lvalue {
    Slot(Slot),
    Cell {
        base: Value,
        offset: u32,
        alias: Alias,
        /// The slot whose reference or chain base this is.
        holder: Option<Slot>,
    },
}
