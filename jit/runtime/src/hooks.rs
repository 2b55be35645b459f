//! What the runtime needs from the crates above it: a front end, and a JIT.

use std::rc::Rc;

use howdah_bytecode::{Pc, Rejection, SourceKind, Unit};

use crate::program::Assumption;
use crate::vm::Reentry;
use crate::{Func, FuncId, Vm};

pub trait Hooks {
    fn compile(&self, vm: &mut Vm, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Unit, Rejection>;

    /// The running function has used up its [`Func::heat`], at a place where a translation could start.
    fn heat(&self, vm: &mut Vm, func: &Rc<Func>, heat: Heat) -> crate::Result<()>;

    /// The interpreter is at an instruction that has a [breakpoint](Func::set_breakpoint). If the JIT has code for
    /// it, this runs that, and says where the interpreter picks up. Otherwise the interpreter runs the instruction.
    fn reached(&self, vm: &mut Vm, func: &Rc<Func>, pc: Pc) -> Option<Reentry>;

    /// Runs the translation in a table slot on the running frame, in which a call has filled so many locals. Says
    /// where the interpreter picks up, unless there is no room to run it.
    fn enter(&self, vm: &mut Vm, slot: u32, filled_locals: u32) -> Option<Reentry>;

    /// Throws away the compiled code that relies on something which has stopped holding. Says whether there was any.
    fn invalidate(&self, _vm: &mut Vm, _assumption: Assumption) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Call,
    Loop,
    /// An exception has reached its handler.
    Catch,
    /// A generator is about to go on from the instruction after the VM's.
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

/// A point in compiled code, in the interpreter's terms. Wasm can't read its own return address, so
/// it passes one of these to whatever may need a line, a backtrace or the frames rebuilt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The real frame, and then those inlined into it. Each is at its call to the next.
    pub frames: Vec<InlinedFrame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlinedFrame {
    /// See [`crate::heap::FrameFlags::IMPLICIT`].
    pub is_implicit: bool,
    pub func: FuncId,
    pub pc: Pc,
    /// How many bytes past the real frame it starts. Its cells are there, but its header is not.
    pub offset: u32,
    /// How many arguments an inlined frame was passed.
    pub args: u32,
}
