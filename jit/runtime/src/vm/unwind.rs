//! Running the interpreter, and unwinding its frames.

use howdah_bytecode::{CallResult, HandlerKind, Op};

use crate::exec::Flow;
use crate::heap::{Cell, Frame, FrameFlags, Interrupts, ObjectFlags, ReturnTo};
use crate::sampling::Activity;
use crate::vm::Completion;
use crate::{Func, FuncId, Generator, Heat, Object, Result, Thrown, Value, Vm};

/// Why the VM is unwinding.
pub(crate) enum Unwind {
    Exception(Object),
    /// A suspended generator or fiber is being destroyed. Only `finally` blocks run.
    Close,
    Exit(i32),
    Fatal,
}

impl Vm {
    pub(crate) fn start_unwinding(&mut self, reason: Unwind) -> Thrown {
        self.unwinding = Some(reason);
        Thrown(())
    }

    pub fn throw_object(&mut self, exception: Object) -> Thrown {
        self.start_unwinding(Unwind::Exception(exception))
    }

    /// Ends the script, as `exit` does.
    pub fn exit(&mut self, status: i32) -> Thrown {
        self.start_unwinding(Unwind::Exit(status))
    }

    /// Stops unwinding and returns the exception. `exit` and fatal errors can't be caught.
    pub fn catch(&mut self, thrown: Thrown) -> Result<Object> {
        match self.unwinding.take_if(|reason| matches!(reason, Unwind::Exception(_))) {
            Some(Unwind::Exception(exception)) => Ok(exception),
            _ => Err(thrown),
        }
    }

    /// Interprets from `begin` until control comes back to `base`.
    ///
    /// A run that is `under_compiled_code` ends when that code must suspend. Any other run has no
    /// compiled frame that it could ask to make way, so it goes on with what was waiting for that.
    pub(crate) fn run(
        &mut self,
        base: Frame,
        under_compiled_code: bool,
        begin: impl FnOnce(&mut Self) -> Result<Flow>,
    ) -> Completion {
        let outer = std::mem::replace(&mut self.stack.base, base);
        let activity = self.begin_activity(Activity::Interpreting);
        let is_for_compiled = activity == Some(Activity::Compiled) && self.frame == base;
        let mut flow = begin(self);
        if is_for_compiled {
            self.note_implicit_call(base);
        }
        let completion = loop {
            flow = match flow {
                Ok(Flow::Moved) => self.interpret(),
                Ok(Flow::Compiled) => self.enter_compiled(),
                Ok(Flow::Finished(value)) => break Completion::Returned(value),
                Ok(Flow::Suspend) if under_compiled_code && self.stack.suspends_above != Some(base) => {
                    break Completion::Suspended;
                }
                Ok(Flow::Suspend) => self.after_suspending(),
                Err(_) if self.unwind() => {
                    self.warm(&self.func(self.frame.func()).clone(), Heat::Catch).map(|()| Flow::Moved)
                }
                Err(thrown) => break Completion::Thrown(thrown),
            };
        };
        self.end_activity(activity);
        self.stack.base = outer;
        completion
    }

    /// Pops frames until one has a handler, and goes there. Returns false at the end of the run.
    fn unwind(&mut self) -> bool {
        while self.frame != self.stack.base {
            let (frame, func) = (self.frame, self.func(self.frame.func()).clone());
            self.abandon_held_guard();
            if Generator::running_in(&func, frame).is_some_and(|generator| generator.restore_skipped(self)) {
                continue;
            }
            match func.code() {
                Some(code) => {
                    if !std::mem::take(&mut self.stack.is_unentered) && self.enter_handler(&func) {
                        return true;
                    }
                    if let Some(generator) = Generator::running_in(&func, frame) {
                        generator.finish(Value::UNINIT);
                    }
                    self.detach_variables(&func, frame);
                    self.release_locals(frame, code.local_count);
                }
                None => self.release_locals(frame, frame.arg_count()),
            }
            let is_implicit = frame.has(FrameFlags::IMPLICIT);
            let begins_fiber = frame.has(FrameFlags::BEGINS_FIBER);
            self.pop_frame();
            if begins_fiber {
                self.end_fiber(None);
            }
            if self.frame != self.stack.base {
                if !is_implicit {
                    self.forget_call_cells();
                }
                self.serve_while_unwinding();
            }
        }
        false
    }

    /// Pops a frame that compiled code called, and whose own callee has thrown, if that takes no more than releasing
    /// its locals. Most frames that an exception passes are such, and need no run of the interpreter.
    pub(super) fn unwind_plain_frame(&mut self, frame: Frame) -> bool {
        let func = self.func(frame.func());
        let (Some(code), Some(caller), true) = (func.code(), frame.caller(), frame == self.frame) else { return false };
        let pc = self.at.pc();
        let is_plain = !frame.has(FrameFlags::ALL)
            && func.decl.handlers.is_empty()
            && !func.decl.is_generator
            && code.lowered.base_depth(pc) == 0
            && self.classes.held_guards.is_empty()
            && !Interrupts::any();
        if is_plain {
            self.release_locals(frame, code.local_count);
            (self.frame, self.at) = (caller, frame.return_to());
        }
        is_plain
    }

    /// Cuts the running frame's stack down to its handler's depth, or to nothing if it has none.
    fn enter_handler(&mut self, func: &Func) -> bool {
        let (Some(code), frame, pc) = (func.code(), self.frame, self.at.pc()) else { return false };
        if let Op::Call { result: CallResult::Constructed, .. } | Op::CallWith { result: CallResult::Constructed, .. } =
            func.decl.code[pc as usize]
            && let Some(object) = code.stack_cell(frame, code.lowered.base_depth(pc) - 1).peek().as_object()
        {
            object.mark(ObjectFlags::DESTRUCTIBLE, false);
        }
        let mut cut = code.depth(pc);
        loop {
            let handler = func.decl.handlers_at(pc).find(|handler| match self.unwinding {
                Some(Unwind::Exception(_)) => true,
                Some(Unwind::Close) => handler.kind == HandlerKind::Finally,
                _ => false,
            });
            let depth = handler.map_or(0, |handler| handler.depth);
            if cut > depth {
                (depth..cut.saturating_sub(2))
                    .for_each(|depth| self.abandon_construction(code.stack_cell(frame, depth)));
                (depth..cut).for_each(|depth| code.stack_cell(frame, depth).clear());
                cut = depth;
                // A destructor may exit, so look for the handler again.
                self.serve_while_unwinding();
                continue;
            }
            let Some(handler) = handler else { return false };
            let exception = self.catch(Thrown(())).map_or(Value::NULL, Value::from);
            self.unwinding = None;
            (cut..depth).for_each(|depth| code.stack_cell(frame, depth).init(Value::UNINIT));
            code.stack_cell(frame, depth).init(exception);
            self.at = ReturnTo::interpreted(handler.target);
            return true;
        }
    }

    /// If `New` filled the three cells from here, its constructor's arguments have thrown. So the object is never destructed.
    fn abandon_construction(&self, first: Cell) {
        let [object, callee, context] = [0, 1, 2].map(|index| first.nth(index).peek());
        if let Some(object) = object.as_object().filter(|&object| context.as_object() == Some(object))
            && callee.as_func()
                == Some(self.class_of(object).magic.construct.as_ref().map_or(FuncId::NOTHING, |it| it.id))
        {
            object.mark(ObjectFlags::DESTRUCTIBLE, false);
        }
    }

    /// Runs the destructors of what unwinding has released. An exception from one replaces the first.
    pub(super) fn serve_while_unwinding(&mut self) {
        if !Interrupts::any() {
            return;
        }
        let first = self.unwinding.take();
        let served = self.serve_interrupts();
        match (first, served, &self.unwinding) {
            (Some(Unwind::Exception(first)), Err(_), Some(Unwind::Exception(second))) => {
                self.chain_exception(second, first)
            }
            (first @ Some(Unwind::Fatal), _, _) | (first, Ok(()), _) => self.unwinding = first,
            (_, Err(_), _) => {}
        }
    }
}
