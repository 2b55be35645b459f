//! Entering compiled code from the interpreter.

use std::rc::Rc;

use howdah_bytecode::{FunctionKind, Pc};
use howdah_compiler::abi::{EXITED, HIGH_HALF, NO_EXIT, Status, TAG_BITS};
use howdah_compiler::{LiveFrame, SourceKey};
use howdah_runtime::heap::Frame;
use howdah_runtime::sampling::Activity;
use howdah_runtime::vm::{Completion, Reentry};
use howdah_runtime::{Func, Tag, Vm};

use crate::{Jit, Registers};

/// The function's entry that a frame is at, if it is at one: it has its arguments, and nothing else.
pub(crate) fn entry_key(func: &Func, frame: Frame, pc: Pc) -> Option<SourceKey> {
    let fillable = func.filled_locals(u32::MAX);
    let args = (0..fillable).take_while(|&index| frame.local(index).tag() != Tag::Uninit).count() as u32;
    let is_entry = func.decl.entry_for(args) == pc && args >= func.required && func.decl.kind != FunctionKind::Script;
    (is_entry && has_only_args(func, frame, args)).then(|| SourceKey::entry(func, args))
}

fn has_only_args(func: &Func, frame: Frame, args: u32) -> bool {
    (0..func.code().map_or(0, |code| code.local_count)).all(|index| match frame.local(index).tag() {
        Tag::Uninit => index >= args,
        Tag::Ref => index < args && func.takes_by_ref(index),
        _ => index < args,
    })
}

/// The registers that a caller would have passed for a frame.
#[inline]
pub(crate) fn call_registers(frame: Frame, args: u32) -> Registers {
    let context = frame.context().peek();
    let mut registers = Registers {
        frame: frame.addr(),
        word: context.payload() << HIGH_HALF | context.tag() as u64,
        payloads: [0; 4],
    };
    for (payload, index) in registers.payloads.iter_mut().zip(0..args) {
        let arg = frame.local(index).peek();
        *payload = arg.payload();
        registers.word |= (arg.tag() as u64) << ((index + 1) * TAG_BITS);
    }
    registers
}

impl Jit {
    /// Enters the translation that starts at a breakpoint, if there is one. Otherwise profiles the instruction.
    pub(crate) fn reached(&self, vm: &mut Vm, func: &Rc<Func>, pc: Pc) -> Option<Reentry> {
        let (frame, mut state) = (vm.position().0, self.state.borrow_mut());
        if state.tiering(func.id).growing.is_some() {
            state.grow(vm, func, pc);
        }
        let tiering = state.tiering(func.id);
        let is_profiling = tiering.window.is_some();
        let Some(slot) = tiering.slot_at(pc) else {
            if is_profiling {
                vm.sampled_as(Activity::Compiling, |vm| state.profile(vm, func));
            }
            return None;
        };
        if let Some(code) = func.code().filter(|_| is_profiling) {
            state.record_loop_types(&LiveFrame { vm, code, frame, pc }, func);
        }
        drop(state);
        let word = u64::from(NO_EXIT) << HIGH_HALF | EXITED;
        self.run(vm, slot, Registers { frame: frame.addr(), word, payloads: [0; 4] })
    }

    pub(crate) fn enter(&self, vm: &mut Vm, slot: u32, filled_locals: u32) -> Option<Reentry> {
        self.run(vm, slot, call_registers(vm.position().0, filled_locals))
    }

    #[inline(always)]
    fn run(&self, vm: &mut Vm, slot: u32, registers: Registers) -> Option<Reentry> {
        let (frame, pc) = vm.position();
        let activity = vm.begin_activity(Activity::Compiled);
        let entered = vm.with_stack_limit(|vm| self.backend.enter(self, vm, slot, registers));
        vm.resume_activity(activity);
        Some(match entered? {
            Ok(returned) if returned.tag == Status::Resume as u32 => self.reentry.take().unwrap_or(Reentry::Execute),
            Ok(returned) => match returned.into_completion(vm) {
                Completion::Returned(value) => Reentry::Returned(frame, value),
                _ => unreachable!("a frame that the interpreter entered leaves by an exit or returns a value"),
            },
            Err(trap) => Reentry::Executed(Completion::Thrown(vm.abandon(frame, pc, &trap))),
        })
    }
}
