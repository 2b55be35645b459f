//! The kinds of operand that forms are generic over, so that a handler doesn't test which it has.

use std::mem::ManuallyDrop;

use super::instr::{Distance, Next, Running};
use super::quick;
use crate::class::closure;
use crate::heap::{Cell, Frame};
use crate::{Tag, Value};

/// Where a value is read from.
pub(super) trait Input: Copy {
    /// The cell with the value itself, unless that is a popped reference.
    fn cell(self, frame: Frame) -> Cell;

    /// The value, with a count that the form has from now on.
    #[inline(always)]
    fn own(self, frame: Frame) -> Value {
        self.cell(frame).get()
    }

    /// The value without a count, unless it is undefined or a popped reference.
    #[inline(always)]
    fn peek(self, frame: Frame) -> Option<ManuallyDrop<Value>> {
        Some(self.cell(frame).peek()).filter(|value| !value.is_uninit())
    }

    /// Lets go of the value, if the form pops it.
    #[inline(always)]
    fn finish(self, _: &mut Running<'_>) {}
}

/// A cell that keeps its value: an offset into the frame, or an address. Flags fill the unused low bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Held(u32);

impl Held {
    const IN_FRAME: u32 = 1;

    pub fn in_frame(offset: u32) -> Self {
        Self(offset | Self::IN_FRAME)
    }

    pub fn fixed(cell: Cell) -> Self {
        Self(cell.addr())
    }

    /// The cell as it is, which may hold a reference.
    #[inline(always)]
    pub fn outer(self, frame: Frame) -> Cell {
        frame.masked_cell((self.0 & Self::IN_FRAME).wrapping_neg(), self.0 & !Self::IN_FRAME)
    }

    pub fn is_in_frame(self) -> bool {
        self.0 & Self::IN_FRAME != 0
    }
}

impl Input for Held {
    #[inline(always)]
    fn cell(self, frame: Frame) -> Cell {
        self.outer(frame).target()
    }
}

/// A cell of the frame, by its offset.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub u32);

impl Slot {
    #[inline(always)]
    pub fn cell(self, frame: Frame) -> Cell {
        frame.cell(self.0)
    }
}

/// A stack cell whose value the form takes over.
#[derive(Clone, Copy)]
pub(super) struct Popped(pub Slot);

impl Input for Popped {
    #[inline(always)]
    fn cell(self, frame: Frame) -> Cell {
        self.0.cell(frame)
    }

    #[inline(always)]
    fn own(self, frame: Frame) -> Value {
        self.cell(frame).move_out()
    }

    #[inline(always)]
    fn peek(self, frame: Frame) -> Option<ManuallyDrop<Value>> {
        Some(self.cell(frame).peek()).filter(|value| !matches!(value.tag(), Tag::Uninit | Tag::Ref))
    }

    #[inline(always)]
    fn finish(self, at: &mut Running<'_>) {
        at.release(self.own(at.frame));
    }
}

/// What the running closure is bound to.
#[derive(Clone, Copy)]
pub(super) struct Bound;

impl Input for Bound {
    #[inline(always)]
    fn cell(self, frame: Frame) -> Cell {
        frame.context().peek().as_object().map_or(frame.context(), |closure| closure.slot(closure::CONTEXT))
    }
}

/// The stack cells that a form reads where they lie, and then releases.
pub(super) trait Pops: Copy {
    fn release(self, at: &mut Running<'_>);
}

impl Pops for () {
    #[inline(always)]
    fn release(self, _: &mut Running<'_>) {}
}

/// So many, from the form's first.
impl Pops for u8 {
    #[inline(always)]
    fn release(self, at: &mut Running<'_>) {
        for cell in at.first().run(self.into()) {
            drop(cell.move_out());
            // An earlier step of a member chain leaves its interrupts to the last.
            at.unsettle();
        }
    }
}

/// Where a result goes. All but [`Pushed`] stand for the next instruction, and if that needs more than
/// its common case, they push the result and go to it after all.
pub(super) trait Output: Copy {
    fn put(self, at: &mut Running<'_>, value: Value) -> Next;
}

#[derive(Clone, Copy)]
pub(super) struct Pushed;

impl Output for Pushed {
    #[inline(always)]
    fn put(self, at: &mut Running<'_>, value: Value) -> Next {
        at.first().init(value);
        at.next()
    }
}

#[inline(always)]
fn push_for_last(at: &mut Running<'_>, value: Value) -> Next {
    at.first().init(value);
    at.go(at.last(), 1)
}

/// To a local.
#[derive(Clone, Copy)]
pub(super) struct Assigned(pub Slot);

impl Output for Assigned {
    #[inline(always)]
    fn put(self, at: &mut Running<'_>, value: Value) -> Next {
        let Some(cell) = quick::assignable(self.0.cell(at.frame)) else { return push_for_last(at, value) };
        at.set(cell, value);
        at.next()
    }
}

/// To a conditional jump.
#[derive(Clone, Copy)]
pub(super) struct Tested {
    pub when: bool,
    pub target: Distance,
}

impl Output for Tested {
    #[inline(always)]
    fn put(self, at: &mut Running<'_>, value: Value) -> Next {
        let Some(truth) = quick::truth(&value) else { return push_for_last(at, value) };
        at.release(value);
        at.branch(truth == self.when, self.target)
    }
}

#[derive(Clone, Copy)]
pub(super) enum AnyInput {
    Held(Held),
    Popped(Popped),
}

#[derive(Clone, Copy)]
pub(super) enum AnyOutput {
    Pushed,
    Assigned(Assigned),
    Tested(Tested),
}

/// Evaluates an expression with each of some variables as the type for its kind, which picks a generic form.
macro_rules! by_kind {
    (=> $body:expr) => { $body };
    ($name:ident: $kind:ident $(, $rest:ident: $rest_kind:ident)* => $body:expr) => {
        by_kind!(@$kind $name by_kind!($($rest: $rest_kind),* => $body))
    };
    (@Input $name:ident $body:expr) => {
        match $name {
            super::operands::AnyInput::Held($name) => $body,
            super::operands::AnyInput::Popped($name) => $body,
        }
    };
    (@Pops $name:ident $body:expr) => {
        if $name == 0 { let $name = (); $body } else { $body }
    };
    (@Output $name:ident $body:expr) => {
        match $name {
            super::operands::AnyOutput::Pushed => { let $name = super::operands::Pushed; $body }
            super::operands::AnyOutput::Assigned($name) => $body,
            super::operands::AnyOutput::Tested($name) => $body,
        }
    };
}

pub(super) use by_kind;

/// Declares forms, each as a struct and what running it does.
macro_rules! forms {
    ($(
        $(#[$doc:meta])*
        $name:ident $(<$($kind:ident: $bound:path),*>)? { $($field:ident: $type:ty),* } |$at:ident| $body:block
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        struct $name $(<$($kind),*>)? { $($field: $type),* }

        impl $(<$($kind: $bound),*>)? super::instr::Form for $name $(<$($kind),*>)? {
            #[inline(always)]
            fn run(self, $at: &mut super::instr::Running<'_>) -> Option<super::instr::Next> {
                let Self { $($field),* } = self;
                Some($body)
            }
        }
    )*};
}

pub(super) use forms;
