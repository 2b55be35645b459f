//! Call frames, and the segments of stack that hold them.
//!
//! A frame is a run of cells: a header, the context, the locals, and then the evaluation stack. The
//! caller sets a call up on its own stack as callee, context and arguments, and those cells become
//! the start of the new frame where they lie. The callee's cell turns into the header.

use std::cell::Cell as Field;

use howdah_bytecode::Pc;

use super::layout::{FRAME_CONTEXT, FRAME_LOCALS, VALUE};
use super::{Addr, Cell, Tag, Value, alloc, copy_bytes, view};
use crate::{FuncId, SiteId};

/// Two words, so that compiled code writes it with two constant stores.
#[repr(C)]
pub(super) struct FrameHeader {
    pub func: Field<u32>,
    /// The number of arguments, and [`FrameFlags`] in the top byte.
    pub info: Field<u32>,
    /// How far below this frame its caller is, wrapping. 0 if it has none.
    pub caller_distance: Field<u32>,
    pub return_to: Field<u32>,
}

/// Where a frame is, or will go on from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Interpreted(Pc),
    /// The frame is in compiled code, or was when it made the call that it is waiting for.
    Compiled(SiteId),
}

/// A [`Position`] in one word, as a header holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReturnTo(u32);

impl ReturnTo {
    const COMPILED: u32 = 1 << 31;

    /// The frame is in the interpreter, at this instruction.
    #[inline(always)]
    pub const fn interpreted(pc: Pc) -> Self {
        Self(pc)
    }

    /// The frame is in compiled code, which may have inlined further frames.
    #[inline(always)]
    pub const fn compiled(site: SiteId) -> Self {
        Self(site.0 | Self::COMPILED)
    }

    /// The word that compiled code writes.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub const fn position(self) -> Position {
        match self.site() {
            Some(site) => Position::Compiled(site),
            None => Position::Interpreted(self.0),
        }
    }

    /// The instruction, for a frame that the interpreter is known to be running.
    #[inline(always)]
    pub(crate) fn pc(self) -> Pc {
        match self.position() {
            Position::Interpreted(pc) => pc,
            Position::Compiled(_) => unreachable!("a site stands where an instruction was expected"),
        }
    }

    #[inline(always)]
    pub const fn site(self) -> Option<SiteId> {
        if self.0 & Self::COMPILED == 0 { None } else { Some(SiteId(self.0 & !Self::COMPILED)) }
    }
}

/// What makes returning from a frame more than going on with its caller. Most frames have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameFlags(pub u32);

impl FrameFlags {
    pub const ALL: Self = Self(0xff << 24);
    /// A run of the interpreter was started for it, which its return ends unless it has been suspended since.
    pub const ENDS_RUN: Self = Self(1 << 24);
    /// The VM holds [`crate::vm::Extras`] for it.
    pub const HAS_EXTRAS: Self = Self(1 << 25);
    /// It is the first frame of a stack segment.
    pub const OPENS_SEGMENT: Self = Self(1 << 26);
    /// An instruction other than a call pushed it, above its own operands, and is waiting for its result.
    pub const IMPLICIT: Self = Self(1 << 27);
    /// It is a built-in's, whose result is what the generator that is its `$this` has yielded by then.
    pub const GIVES_YIELDED: Self = Self(1 << 28);
    /// It is the empty frame at the bottom of a fiber.
    pub const BEGINS_FIBER: Self = Self(1 << 29);

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The address of a frame on the VM's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame(Addr);

impl Frame {
    /// The frame that starts, or will start, at a callee's cell.
    #[inline(always)]
    pub fn at(callee: Cell) -> Self {
        Self(callee.0)
    }

    #[inline(always)]
    pub fn addr(self) -> Addr {
        self.0
    }

    #[inline(always)]
    fn header<'a>(self) -> &'a FrameHeader {
        // SAFETY: a frame starts with a header.
        unsafe { view(self.0) }
    }

    /// Writes the header.
    #[inline(always)]
    pub(crate) fn open(self, func: FuncId, args: u32, caller: Option<Self>, return_to: ReturnTo) {
        self.header().func.set(func.0);
        self.header().info.set(args);
        self.link(caller, return_to);
    }

    #[inline(always)]
    pub(crate) fn link(self, caller: Option<Self>, return_to: ReturnTo) {
        self.header().caller_distance.set(caller.map_or(0, |caller| self.0.wrapping_sub(caller.0)));
        self.header().return_to.set(return_to.0);
    }

    #[inline(always)]
    pub fn func(self) -> FuncId {
        FuncId(self.header().func.get())
    }

    pub(crate) fn set_func(self, func: FuncId) {
        self.header().func.set(func.0);
    }

    #[inline(always)]
    pub fn arg_count(self) -> u32 {
        self.header().info.get() & !FrameFlags::ALL.0
    }

    pub(crate) fn set_arg_count(self, args: u32) {
        self.header().info.update(|info| info & FrameFlags::ALL.0 | args);
    }

    #[inline(always)]
    pub fn has(self, flags: FrameFlags) -> bool {
        self.header().info.get() & flags.0 != 0
    }

    #[inline(always)]
    pub(crate) fn mark(self, flags: FrameFlags, on: bool) {
        self.header().info.update(|info| if on { info | flags.0 } else { info & !flags.0 });
    }

    #[inline(always)]
    pub fn caller(self) -> Option<Self> {
        let distance = self.header().caller_distance.get();
        (distance != 0).then_some(Self(self.0.wrapping_sub(distance)))
    }

    /// Where the caller is.
    #[inline(always)]
    pub fn return_to(self) -> ReturnTo {
        ReturnTo(self.header().return_to.get())
    }

    /// The cell `offset` bytes into the frame.
    #[inline(always)]
    pub(crate) fn cell(self, offset: u32) -> Cell {
        Cell(self.0.wrapping_add(offset))
    }

    /// The cell at `address`, plus the frame's own address where `mask` is all ones.
    #[inline(always)]
    pub(crate) fn masked_cell(self, mask: u32, address: u32) -> Cell {
        Cell((self.0 & mask).wrapping_add(address))
    }

    /// `$this`, the called class, the closure being run, or null.
    #[inline(always)]
    pub fn context(self) -> Cell {
        self.cell(FRAME_CONTEXT)
    }

    /// A local. Past the locals, a cell of the evaluation stack.
    #[inline(always)]
    pub fn local(self, index: u32) -> Cell {
        self.cell(FRAME_LOCALS + index * VALUE)
    }

    /// Fills in the context and the first arguments, which compiled code passed as Wasm values.
    pub fn receive(self, values: impl Iterator<Item = Value>) {
        values.zip(0..).for_each(|(value, index)| self.context().nth(index).init(value));
    }

    /// Moves the header, the context and the first `locals` cells to another place.
    pub(crate) fn move_to(self, to: Self, locals: u32) {
        let caller = self.caller();
        copy_bytes(self.0, to.0, FRAME_LOCALS + locals * VALUE);
        to.link(caller, to.return_to());
    }
}

impl Cell {
    /// Moves a run of values to cells that own nothing.
    #[inline(always)]
    pub(crate) fn move_run(self, to: Self, length: u32) {
        copy_bytes(self.0, to.0, length * VALUE);
    }

    /// Likewise, for a few that have just been written, which wider loads would have to wait for.
    #[inline(always)]
    pub(crate) fn move_each(self, to: Self, length: u32) {
        self.run(length).zip(to.run(length)).for_each(|(from, to)| to.init(from.move_out()));
    }
}

/// A built-in's arguments, where they lie in its frame.
pub struct Args {
    frame: Frame,
    len: u32,
}

impl Args {
    #[inline(always)]
    pub(crate) fn of(frame: Frame) -> Self {
        Self { frame, len: frame.arg_count() }
    }

    /// Optional parameters that named arguments skipped are undefined.
    #[inline(always)]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: the frame holds that many values, and only `set` changes them while the built-in runs.
        unsafe { std::slice::from_raw_parts(super::pointer(self.frame.local(0).0), self.len as usize) }
    }

    /// Replaces an argument, as coercing it does.
    #[inline]
    pub fn set(&mut self, index: usize, value: Value) {
        assert!(index < self.len as usize);
        self.frame.local(index as u32).set(value);
    }

    /// The object whose method was called, or the called class.
    #[inline(always)]
    pub fn context(&self) -> &Value {
        // SAFETY: nothing changes a frame's context while it runs.
        unsafe { self.frame.context().borrow() }
    }
}

/// A block of the VM's stack.
pub struct StackSegment {
    start: Addr,
    size: u32,
}

impl StackSegment {
    pub(crate) fn new(size: u32) -> Self {
        Self { start: alloc::allocate(size), size }
    }

    pub(crate) fn first_frame(&self) -> Frame {
        Frame(self.start)
    }

    pub(crate) fn size(&self) -> u32 {
        self.size
    }

    pub(crate) fn end(&self) -> Addr {
        self.start + self.size
    }

    /// Visits what may be the id of a callee in any cell, live or not. Returns how many cells there are.
    pub(crate) fn visit_funcs(&self, mut visit: impl FnMut(FuncId)) -> usize {
        let cells = (self.start..self.end()).step_by(VALUE as usize);
        for cell in cells.clone() {
            // SAFETY: these are the segment's own bytes, and they are read as plain numbers.
            let [payload, _, tag, _] = unsafe { view::<[Field<u32>; 4]>(cell) }.each_ref().map(Field::get);
            if tag == Tag::Func as u32 {
                visit(FuncId(payload));
            }
        }
        cells.len()
    }
}

impl Drop for StackSegment {
    fn drop(&mut self) {
        alloc::free(self.start, self.size);
    }
}
