//! The VM's side of its protocol with compiled code: calls out of it, exits from it, and making way.
//!
//! Compiled code keeps much of its frames' state in Wasm locals. Where it calls out, only the contexts
//! and parameters are sure to be in memory, and a [`Site`](crate::Site) says the rest. At an exit it
//! has written all that is live, and [`Vm::rebuild_frames`] adds the headers of inlined frames.

use std::rc::Rc;

use howdah_bytecode::Pc;

use crate::exec::{Flow, Forms, Outcome};
use crate::generator::Input;
use crate::heap::layout::NATIVE_BYTES_PER_BYTE;
use crate::heap::{Addr, Frame, FrameFlags, Interrupts, Position, ReturnTo, globals};
use crate::{Body, Func, FuncId, Generator, Result, SiteId, Step, Tag, Thrown, Value, Vm};

/// With less native stack than this, compiled frames make way rather than nest another run.
const MIN_NATIVE_ROOM: usize = 128 << 10;

/// The native stack that a backend takes to enter compiled code, and to call a helper from it.
const BACKEND_FRAMES: usize = 8 << 10;

#[derive(Clone, Copy, Default)]
pub(super) struct CompiledEntry {
    frame: Addr,
    native_room: usize,
    /// What [`crate::heap::Globals::native_room`] was set to.
    large_room: i32,
}

/// How PHP that was run on behalf of compiled code has ended.
#[must_use]
pub enum Completion {
    Returned(Value),
    Thrown(Thrown),
    /// It has not ended. The compiled caller must write out its frames and pass this on.
    Suspended,
}

/// Where the interpreter picks up after compiled code. After an exit, the frames have been rebuilt, and the VM
/// is at the innermost.
pub enum Reentry {
    /// In the caller, as the frame has released its locals and its context, and returned this.
    Returned(Frame, Value),
    /// At the exit's instruction.
    Execute,
    /// After it, at this instruction, once interrupts have been served.
    Interrupted(Pc),
    /// The exit's instruction is a call, which ended so.
    Called(Completion),
    /// It was handed to [`Vm::execute_for_compiled`], which didn't return.
    Executed(Completion),
    /// The frame holds only its arguments, and has no room to go on in compiled code.
    Overflowed,
}

/// What became of a call that compiled code has left to the runtime.
pub enum Dispatch {
    Done(Completion),
    /// The frame is ready for the translation in a table slot, with so many locals filled.
    Ready {
        slot: u32,
        filled_locals: u32,
    },
}

pub(super) type AfterSuspending = Box<dyn FnOnce(&mut Vm) -> Result<Flow>>;

impl Vm {
    /// The running frame, and the instruction that the interpreter is at.
    pub fn position(&self) -> (Frame, Pc) {
        (self.frame, self.at.pc())
    }

    /// Has all compiled frames down to the nearest call from Rust write themselves out and return.
    /// Then runs `action`, at the VM's present position.
    pub(crate) fn suspend_compiled(
        &mut self,
        action: impl FnOnce(&mut Self) -> Result<Flow> + 'static,
    ) -> Result<Flow> {
        let position = (self.frame, self.at);
        self.after_suspending = Some(Box::new(move |vm| {
            (vm.frame, vm.at) = position;
            action(vm)
        }));
        Ok(Flow::Suspend)
    }

    /// The same, for only those above the run with this base, if that is still there.
    pub(super) fn suspend_compiled_above(
        &mut self,
        base: Frame,
        action: impl FnOnce(&mut Self) -> Result<Flow> + 'static,
    ) -> Result<Flow> {
        self.stack.suspends_above = Some(base);
        self.suspend_compiled(action)
    }

    pub(super) fn after_suspending(&mut self) -> Result<Flow> {
        self.stack.suspends_above = None;
        self.after_suspending.take().expect("whatever suspends leaves an action")(self)
    }

    /// Says that something has changed which running compiled code takes as settled, such as an object's class.
    /// Before the next instruction, its frames write themselves out and go on in the interpreter. Those under a
    /// Rust frame do so when that has returned.
    pub fn leave_compiled_code(&mut self) {
        self.stack.stale_levels = self.stack.reentries + 1;
        Interrupts::STALE.raise();
    }

    /// Whether the compiled frames above the nearest Rust frame must now make way.
    pub(crate) fn take_stale(&mut self) -> bool {
        let is_stale = Interrupts::STALE.take() && self.stack.stale_levels > self.stack.reentries;
        self.stack.stale_levels = self.stack.stale_levels.min(self.stack.reentries);
        is_stale
    }

    /// Runs `code` with the stack's limits set for compiled code that starts at the running frame, if there is
    /// room for any. Half of the native stack is for small frames, and half for those that charge for their own.
    #[inline]
    pub fn with_stack_limit<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let native_room = self.stack.native_room();
        let half = i32::try_from(native_room.checked_sub(MIN_NATIVE_ROOM)? / 2).unwrap_or(i32::MAX);
        let limit = self.frame.addr().saturating_add(half as u32 / NATIVE_BYTES_PER_BYTE).min(self.stack.end);
        let outer_limit = globals().stack_limit.replace(limit);
        let outer_room = globals().native_room.get();
        let large_room = half.min(outer_room);
        globals().native_room.set(large_room);
        let entry = CompiledEntry { frame: self.frame.addr(), native_room, large_room };
        let outer_entry = std::mem::replace(&mut self.stack.entry, entry);
        let result = code(self);
        self.stack.entry = outer_entry;
        globals().native_room.set(outer_room);
        globals().stack_limit.set(outer_limit);
        Some(result)
    }

    /// Whether the native stack that compiled code has used since it was entered is within what it has charged
    /// for. Its innermost frame is at `frame`, and may itself use `own_bytes`.
    pub fn has_charged_for_native_stack(&self, frame: Addr, own_bytes: u32) -> bool {
        let entry = self.stack.entry;
        let used = entry.native_room.saturating_sub(self.stack.native_room());
        let small = frame.wrapping_sub(entry.frame) as usize * NATIVE_BYTES_PER_BYTE as usize;
        let large = entry.large_room.abs_diff(globals().native_room.get()) as usize;
        used <= small + large + own_bytes as usize + BACKEND_FRAMES
    }

    /// Tells the VM where compiled code is, for a helper that may raise an error or call PHP.
    #[inline(always)]
    pub fn stand_at(&mut self, frame: Frame, site: SiteId) {
        (self.frame, self.at) = (frame, ReturnTo::compiled(site));
    }

    pub(super) fn move_to_site(&mut self, frame: Frame, site: SiteId) {
        let (innermost, pc) = self.innermost_frame(frame, ReturnTo::compiled(site));
        (self.frame, self.at) = (innermost, ReturnTo::interpreted(pc));
    }

    /// The frame and the instruction that a position in a real frame stands for. At a site, that may be a
    /// frame which was inlined.
    pub(crate) fn innermost_frame(&self, frame: Frame, at: ReturnTo) -> (Frame, Pc) {
        match at.position() {
            Position::Interpreted(pc) => (frame, pc),
            Position::Compiled(site) => {
                let innermost = self.program.sites[site.0 as usize].frames.last().expect("a site has a frame");
                (Frame::at(frame.cell(innermost.offset)), innermost.pc)
            }
        }
    }

    /// Writes the headers of a site's inlined frames, and moves the VM to the innermost.
    #[inline]
    pub fn rebuild_frames(&mut self, frame: Frame, site: SiteId) {
        for pair in self.program.sites[site.0 as usize].frames.windows(2) {
            let [caller, callee] = [pair[0], pair[1]].map(|inlined| Frame::at(frame.cell(inlined.offset)));
            callee.open(pair[1].func, pair[1].args, Some(caller), ReturnTo::interpreted(pair[0].pc));
            callee.mark(FrameFlags::IMPLICIT, pair[1].is_implicit);
        }
        self.move_to_site(frame, site);
    }

    /// Whether compiled code called this frame, and no run of the interpreter has taken it over.
    pub fn is_called_by_compiled(frame: Frame) -> bool {
        frame.return_to().site().is_some() && !frame.has(FrameFlags::ENDS_RUN)
    }

    /// Runs the translation for the call that has just opened the running frame.
    #[inline]
    pub(crate) fn enter_compiled(&mut self) -> Result<Flow> {
        let func = self.func(self.frame.func());
        let filled_locals = func.filled_locals(self.frame.arg_count());
        let reentry = func.translation(filled_locals).zip(Some(self.hooks.clone()));
        match reentry.and_then(|(slot, hooks)| hooks.enter(self, slot, filled_locals)) {
            Some(reentry) => self.pick_up(reentry),
            None => Ok(Flow::Moved),
        }
    }

    /// Puts the arguments that were collected for a translation back where the call had them.
    pub fn spread_collected(&self, frame: Frame) {
        let func = self.func(frame.func());
        if func.collects(frame.arg_count()) {
            let first = frame.local(func.fixed_params);
            let list = first.move_out().into_array().unwrap_or_default();
            for ((_, arg), index) in list.iter().zip(0..) {
                first.nth(index).init(arg.clone());
            }
        }
    }

    /// Goes on from an exit, whose frames have been rebuilt, as far as the next instruction.
    pub(crate) fn pick_up(&mut self, reentry: Reentry) -> Result<Flow> {
        match reentry {
            Reentry::Returned(frame, value) => self.return_from(frame, value),
            Reentry::Execute => self.step(),
            Reentry::Interrupted(next) => self.advance(next),
            Reentry::Overflowed => {
                let frame = self.frame;
                self.spread_collected(frame);
                self.suspend_compiled(move |vm| vm.enter(frame))
            }
            Reentry::Called(Completion::Suspended) | Reentry::Executed(Completion::Suspended) => Ok(Flow::Suspend),
            Reentry::Called(completion) => {
                self.forget_call_cells();
                self.pick_up(Reentry::Executed(completion))
            }
            Reentry::Executed(Completion::Returned(value)) => self.complete(Step::Done(value)),
            Reentry::Executed(Completion::Thrown(thrown)) => Err(thrown),
        }
    }

    /// Has the interpreter finish a frame that compiled code called, after an exit from it.
    pub fn finish_frame(&mut self, frame: Frame, reentry: Reentry) -> Completion {
        let (caller, return_to) = (frame.caller().expect("compiled code called it"), frame.return_to());
        if let Reentry::Called(Completion::Thrown(_)) = reentry
            && self.unwind_plain_frame(frame)
        {
            return Completion::Thrown(Thrown(()));
        }
        let is_generator = self.func(frame.func()).decl.is_generator;
        let completion = self.run_under_compiled(frame, |vm| vm.pick_up(reentry));
        if is_generator { completion } else { self.settle_call(caller, return_to, completion) }
    }

    /// Serves the interrupts that a callee has left due. Compiled code polls after it resumes a generator, but
    /// not after a call.
    #[inline]
    fn settle_call(&mut self, caller: Frame, return_to: ReturnTo, completion: Completion) -> Completion {
        match completion {
            Completion::Returned(value) if Interrupts::any() => self.serve_after_call(caller, return_to, value),
            completion => completion,
        }
    }

    #[cold]
    fn serve_after_call(&mut self, caller: Frame, return_to: ReturnTo, result: Value) -> Completion {
        (self.frame, self.at) = (caller, return_to);
        if let Err(thrown) = self.serve_interrupts() {
            return Completion::Thrown(thrown);
        }
        let (Position::Compiled(site), true) = (return_to.position(), self.take_stale()) else {
            return Completion::Returned(result);
        };
        let _ = self.suspend_compiled(move |vm| {
            vm.move_to_site(caller, site);
            // A call that another instruction makes has no cells among that instruction's operands.
            if vm.func(vm.frame.func()).decl.code[vm.at.pc() as usize].is_call() {
                vm.forget_call_cells();
            }
            vm.complete(Step::Done(result))
        });
        Completion::Suspended
    }

    fn run_under_compiled(
        &mut self,
        frame: Frame,
        begin: impl FnOnce(&mut Self) -> Result<Flow> + 'static,
    ) -> Completion {
        frame.mark(FrameFlags::ENDS_RUN, true);
        let caller = frame.caller().expect("compiled code called it");
        if self.stack.native_room() < MIN_NATIVE_ROOM && self.after_suspending.is_none() {
            let _ = self.suspend_compiled(begin);
            return Completion::Suspended;
        }
        self.run(caller, true, begin)
    }

    /// Runs the destructors that are due, so that compiled code needn't exit for them. If one throws, that is put off
    /// until the next poll, which exits.
    pub fn destruct_for_compiled(&mut self) {
        if Interrupts::DESTRUCTORS.is_raised() && self.run_destructors().is_err() {
            self.postponed_unwinding = self.unwinding.take();
            Interrupts::DESTRUCTORS.raise();
        }
    }

    /// Lets go of what the VM holds for a frame that compiled code is returning from, unless the interpreter is about to.
    pub fn drop_extras_for_compiled(&mut self, frame: Frame) {
        if Self::is_called_by_compiled(frame) {
            self.stack.take_extras(frame);
        }
    }

    /// Says that a `Throw` status stands for the unwinding that is in progress.
    pub fn still_unwinding(&self) -> Thrown {
        debug_assert!(self.unwinding.is_some());
        Thrown(())
    }

    /// Serves the interrupts that a compiled frame has left due as it returned, unless the interpreter is about to.
    pub fn return_with_interrupts(&mut self, frame: Frame, value: Value) -> Completion {
        match frame.caller().filter(|_| Self::is_called_by_compiled(frame)) {
            Some(caller) => self.settle_call(caller, frame.return_to(), Completion::Returned(value)),
            None => Completion::Returned(value),
        }
    }

    /// Ends the script after a trap in the code that a frame entered at `pc`. What the frame held is lost.
    pub fn abandon(&mut self, frame: Frame, pc: Pc, trap: &str) -> Thrown {
        let cells = self.func(frame.func()).code().map_or(0, |code| 1 + code.local_count + code.depths.max);
        frame.context().run(cells).for_each(|cell| cell.init(Value::UNINIT));
        (self.frame, self.at) = (frame, ReturnTo::interpreted(pc));
        self.fatal(format!("Internal error: compiled code trapped: {trap}"))
    }

    /// Runs a generator to its first or next `yield` for compiled code.
    pub fn advance_for_compiled(&mut self, generator: &Generator, is_first: bool, sent: Value) -> Completion {
        if is_first && !generator.must_start() {
            return Completion::Returned(Value::NULL);
        }
        let delegate = generator.active_delegate();
        if generator.advances_in_place(delegate.as_ref()) {
            return Completion::Returned(Value::NULL);
        }
        self.run(self.frame, true, |vm| vm.resume_chain(generator.clone(), delegate, Input::Send(sent), None, true))
    }

    /// Makes a call that compiled code has opened a frame for, to a function that it has no code for.
    #[inline]
    pub fn call_for_compiled(&mut self, frame: Frame) -> Completion {
        let (caller, return_to) = (frame.caller().expect("compiled code called it"), frame.return_to());
        (self.frame, self.at) = (caller, return_to);
        self.skip_forwarder(frame);
        let func = self.func(frame.func());
        let is_plain = func.takes_as_they_lie(frame.arg_count(), |position| frame.local(position).tag() == Tag::Ref);
        if is_plain && matches!(func.body, Body::Builtin(_)) {
            return self.call_builtin_for_compiled(frame, func.id);
        }
        let completion = self.enter_for_compiled(frame);
        self.settle_call(caller, return_to, completion)
    }

    /// Does the same, but leaves the call itself to compiled code if the callee has a translation. If it `spreads`,
    /// the last argument is a list of further ones, for which the caller has made room.
    pub fn dispatch_for_compiled(&mut self, frame: Frame, spreads: bool) -> Dispatch {
        if spreads {
            let first = frame.arg_count() - 1;
            let list = frame.local(first).move_out().into_array().unwrap_or_default();
            list.values().zip(first..).for_each(|(arg, index)| frame.local(index).init(arg));
            frame.set_arg_count(first + list.len() as u32);
        }
        (self.frame, self.at) = (frame.caller().expect("compiled code called it"), frame.return_to());
        self.skip_forwarder(frame);
        self.skip_trampoline(frame);
        let (func, args) = (self.func(frame.func()), frame.arg_count());
        let filled_locals = func.filled_locals(args);
        // Only the interpreter lets go of what the VM holds for a frame.
        let puts_aside = args > func.fixed_params && (func.decl.needs_frame || !func.collects(args));
        let is_as_taken = |position| func.takes_by_ref(position) == (frame.local(position).tag() == Tag::Ref);
        let references_match = func.by_ref == 0 || !func.is_variadic() && (0..args).all(is_as_taken);
        match func.translation(filled_locals).filter(|_| references_match && !puts_aside) {
            Some(slot) => {
                if args > func.fixed_params {
                    self.take_further_arguments(&func.clone(), frame);
                }
                Dispatch::Ready { slot, filled_locals }
            }
            None => Dispatch::Done(self.call_for_compiled(frame)),
        }
    }

    /// Calls a built-in that is known to take the arguments in an opened frame as they lie.
    #[inline(always)]
    pub fn call_builtin_for_compiled(&mut self, frame: Frame, func: FuncId) -> Completion {
        let (caller, return_to) = (frame.caller().expect("compiled code called it"), frame.return_to());
        let builtin = self.program.builtins[func.0 as usize].call.expect("the callee is a built-in");
        let completion = match self.run_builtin(builtin, frame) {
            value if value.is_uninit() => self.finish_builtin(frame),
            value => Completion::Returned(value),
        };
        self.settle_call(caller, return_to, completion)
    }

    #[cold]
    fn finish_builtin(&mut self, frame: Frame) -> Completion {
        let step = self.take_unfinished();
        self.run_under_compiled(frame, |vm| vm.complete(step?))
    }

    #[inline(never)]
    fn enter_for_compiled(&mut self, frame: Frame) -> Completion {
        let func = self.func(frame.func()).clone();
        if let Err(thrown) = self.check_call(&func, frame, frame.arg_count()) {
            self.release_locals(frame, frame.arg_count());
            return Completion::Thrown(thrown);
        }
        self.run_under_compiled(frame, move |vm| vm.enter(frame))
    }

    /// What must hold before a call that is set up on the stack can open its frame.
    #[inline(always)]
    pub(crate) fn check_call(&mut self, func: &Rc<Func>, frame: Frame, args: u32) -> Result<()> {
        if func.by_ref != 0 {
            self.check_ref_args(func, frame, args)?;
        }
        if matches!(func.body, Body::Bytecode) {
            self.prepare(func)?;
        }
        Ok(())
    }

    /// Runs the one instruction at a site, which doesn't itself call or leave its frame. Its result is
    /// the next instruction's index. Interrupts are left for the compiled code to notice.
    pub fn execute_for_compiled(&mut self, frame: Frame, site: SiteId) -> Completion {
        self.rebuild_frames(frame, site);
        self.interpreted += 1;
        let mut outcome = self.execute(Forms::Unused);
        loop {
            outcome = match outcome {
                Ok(Outcome::Jump(next)) => return Completion::Returned(next.into()),
                Ok(Outcome::Step(Step::Done(value))) => self.deliver(value),
                Ok(Outcome::Step(Step::Pending(pending))) => {
                    match self.run(self.frame, true, |vm| vm.start(*pending, true)) {
                        Completion::Returned(value) => self.deliver(value),
                        unfinished => return unfinished,
                    }
                }
                Ok(Outcome::Flow(_)) => {
                    Err(self.fatal("Internal error: compiled code handed over an instruction that leaves its frame"))
                }
                Err(thrown) => return Completion::Thrown(thrown),
            };
        }
    }
}
