//! The interpreter's fast path: threaded code that covers the common case of each instruction.
//!
//! [`instr`] says how it runs, and [`lower`] how bytecode becomes it. Each other file holds a family of
//! **forms**, with the rules that choose among them. What no form covers is left to `exec`.

mod callees;
mod calls;
mod control;
mod instr;
mod lower;
mod megamorphic;
mod members;
mod moves;
mod names;
mod operands;
mod operators;
mod places;
mod quick;
mod signature;

pub(crate) use instr::{Instr, Ip};
pub(crate) use lower::{Lowered, Lowering};
pub(crate) use megamorphic::MegamorphicCache;

use crate::exec::Flow;
use crate::heap::{Frame, FrameFlags};
use crate::{Result, Value, Vm};
use instr::Pause;

impl Vm {
    /// Runs from the VM's position until something other than moving on is called for.
    pub(crate) fn interpret(&mut self) -> Result<Flow> {
        let mut stop = Pause::OutOfBudget;
        loop {
            let flow = match stop {
                Pause::OutOfBudget => Flow::Moved,
                Pause::General => self.step()?,
                Pause::Breakpoint => {
                    let pc = self.at.pc();
                    let func = self.func(self.frame.func()).clone();
                    if let Some(reentry) = self.hooks.clone().reached(self, &func, pc) {
                        self.pick_up(reentry)?
                    } else if let Some(handler) = func.code().and_then(|code| code.lowered.intercepted(pc)) {
                        stop = func.instruction(pc).run_by(self, handler);
                        continue;
                    } else {
                        Flow::Moved
                    }
                }
                Pause::Compiled => self.enter_compiled()?,
                Pause::Interrupted(next) => self.advance(next)?,
                Pause::Returned => self.leave(self.frame.context().move_out())?,
                Pause::Unfinished => self.take_unfinished().and_then(|step| self.complete(step))?,
            };
            if !matches!(flow, Flow::Moved) {
                return Ok(flow);
            }
            stop = self.func(self.frame.func()).instruction(self.at.pc()).run(self);
        }
    }

    /// Goes on from a frame that has released its locals and its context.
    #[inline(always)]
    pub(crate) fn return_from(&mut self, frame: Frame, result: Value) -> Result<Flow> {
        let Some(caller) = frame.caller().filter(|_| !frame.has(FrameFlags::ALL)) else {
            self.frame = frame;
            return self.leave(result);
        };
        (self.frame, self.at) = (caller, frame.return_to());
        signature::resume_after(self.func(caller.func()).instruction(self.at.pc()), frame, result);
        self.advance(self.at.pc() + 1)
    }
}
