//! Generators.
//!
//! A suspended generator keeps its frame in hidden slots of its object. Resuming moves the frame back
//! onto the VM's stack, so a running generator is an ordinary frame to calls, unwinding and the JIT.

mod delegation;
mod running;

use std::rc::Rc;

use howdah_bytecode::{HandlerKind, Pc};

use crate::heap::{Frame, FrameFlags, ObjectFlags, ReturnTo};
use crate::step::Action;
use crate::vm::{Activation, Extras};
use crate::{Func, Native, Object, Result, Step, Value, Vm};

/// The hidden slots. After them come the frame's context, locals and stack.
pub const CURRENT: u32 = 0;
pub const KEY: u32 = 1;
/// A [`State`].
pub const STATE: u32 = 2;
/// The instruction that it is suspended at.
pub const PC: u32 = 3;
pub const FUNC: u32 = 4;
pub const ARG_COUNT: u32 = 5;
pub const NEXT_KEY: u32 = 6;
/// Undefined unless it has returned.
pub const RESULT: u32 = 7;
/// While it delegates, the next position in an array, or its [path](delegation) to a generator. Otherwise null.
pub const DELEGATION: u32 = 8;
/// How compiled code last resumed it, so that it can do so again without a helper. The low half is the
/// instruction that it was suspended at, and the high half the slot that went on from there.
pub const RESUMED_AT: u32 = 9;
/// Where in that frame the sent value went and, in the high half, the generator itself.
pub const RESUMED_CELLS: u32 = 10;
pub const FRAME: u32 = 11;

/// How many slots a generator with this code has.
pub fn capacity(code: &crate::Code) -> u32 {
    FRAME + 1 + code.local_count + code.depths.max
}

/// A generator that can be suspended inside a `finally`'s reach has to be closed.
pub fn flags(func: &Func) -> ObjectFlags {
    let has_finally = func.decl.handlers.iter().any(|handler| handler.kind == HandlerKind::Finally);
    if has_finally { ObjectFlags::DESTRUCTIBLE } else { ObjectFlags::NONE }
}

/// The hidden slots of a new generator.
pub fn fresh_fields(func: crate::FuncId, pc: Pc, arg_count: u32) -> [Value; FRAME as usize] {
    [
        Value::NULL,
        Value::NULL,
        (State::Fresh as i64).into(),
        pc.into(),
        func.into(),
        arg_count.into(),
        0.into(),
        Value::UNINIT,
        Value::NULL,
        i64::from(Pc::MAX).into(),
        0.into(),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Fresh,
    /// Suspended at its first `yield`, where rewinding is still harmless.
    AtFirstYield,
    Suspended,
    Starting,
    Running,
    /// Running its `finally` blocks as it is destroyed.
    Closing,
    Finished,
}

/// How a generator is resumed.
pub enum Input {
    Send(Value),
    Throw(Object),
    Close,
}

/// An object of the class `Generator`.
#[derive(Clone)]
pub struct Generator(Object);

/// A suspended frame's [`Extras`].
struct SavedExtras(std::cell::Cell<Extras>);

impl Native for SavedExtras {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        let extras = self.0.take();
        extras.trace(visit);
        self.0.set(extras);
    }
}

impl Generator {
    pub(crate) fn object(&self) -> &Object {
        &self.0
    }

    #[inline]
    pub fn of(vm: &Vm, object: &Object) -> Option<Self> {
        (vm.program.generator_class == Some(object.class_id())).then(|| Self(object.clone()))
    }

    /// The generator whose frame this is, once it has been created.
    pub(crate) fn running_in(func: &Func, frame: Frame) -> Option<Self> {
        func.decl.is_generator.then(|| frame.local(func.decl.local_count).get().into_object().ok().map(Self))?
    }

    pub fn into_object(self) -> Object {
        self.0
    }

    #[inline]
    fn int(&self, slot: u32) -> i64 {
        self.0.slot(slot).peek().payload() as i64
    }

    #[inline]
    pub fn state(&self) -> State {
        use State::*;
        static STATES: [State; 7] = [Fresh, AtFirstYield, Suspended, Starting, Running, Closing, Finished];
        STATES[self.int(STATE) as usize]
    }

    #[inline]
    fn set_state(&self, state: State) {
        self.0.slot(STATE).init((state as i64).into());
    }

    pub fn func(&self, vm: &Vm) -> Rc<Func> {
        vm.func(crate::FuncId(self.int(FUNC) as u32)).clone()
    }

    /// The instruction that it is suspended at.
    #[inline]
    pub fn pc(&self) -> Pc {
        self.int(PC) as Pc
    }

    /// `$this`, the called class or the closure, while it is suspended.
    pub fn context(&self) -> Value {
        self.0.slot_value(FRAME).or_null()
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.int(STATE) == State::Finished as i64
    }

    /// What it returned. `None` if it hasn't, or has thrown.
    pub fn result(&self) -> Option<Value> {
        Some(self.0.slot(RESULT).get()).filter(|result| !result.is_uninit())
    }

    fn is_running(&self) -> bool {
        matches!(self.state(), State::Starting | State::Running | State::Closing)
    }

    fn has_saved_frame(&self) -> bool {
        self.0.slot_count() > FRAME
    }

    fn saved_activation<'a>(&self, vm: &'a Vm) -> Activation<'a> {
        Activation {
            func: vm.func(crate::FuncId(self.int(FUNC) as u32)),
            pc: self.pc(),
            // Like an inlined frame, it has no header.
            frame: Frame::at(self.0.slot(FRAME - 1)),
            arg_count: self.int(ARG_COUNT) as u32,
        }
    }

    /// The last value yielded, which is a reference if the generator yields those.
    pub fn yielded(&self) -> Value {
        self.leaf().0.slot(CURRENT).get()
    }

    pub fn current(&self) -> Value {
        self.yielded().into_read()
    }

    pub fn key(&self) -> Value {
        self.leaf().0.slot(KEY).get()
    }

    /// Runs it to its first `yield` if it is fresh, or onward if its delegate has been finished by others.
    pub fn start(&self) -> Step {
        if self.must_start() { self.resume(Input::Send(Value::NULL)) } else { Step::done(()) }
    }

    pub(crate) fn must_start(&self) -> bool {
        self.state() == State::Fresh || self.has_saved_frame() && self.leaf().is_finished()
    }

    /// Does what sending to it does if that takes no frame, and otherwise gives false. `delegate` is its
    /// [active one](Self::active_delegate).
    #[inline]
    pub(crate) fn advances_in_place(&self, delegate: Option<&Self>) -> bool {
        self.is_finished() || self.advance_in_array(delegate)
    }

    /// Runs it to its next `yield` or its end. The step's value is null.
    pub fn resume(&self, input: Input) -> Step {
        match input {
            Input::Close if self.is_finished() => Step::done(()),
            Input::Send(_) if self.advances_in_place(self.active_delegate().as_ref()) => Step::done(()),
            input => Step::pending(Action::Resume(self.clone(), input)),
        }
    }

    /// [`Self::resume`], for a method of the generator that returns what is yielded next. That needs no continuation,
    /// which would keep compiled code from yielding by itself.
    pub fn resume_for_value(&self, vm: &mut Vm, input: Input) -> Step {
        vm.frame.mark(FrameFlags::GIVES_YIELDED, true);
        self.resume(input)
    }

    pub(crate) fn yielded_to_builtin(vm: &Vm) -> Value {
        vm.frame.context().get().into_object().map_or(Value::NULL, |this| Self(this).current())
    }

    /// Checks that `rewind` is allowed.
    pub fn check_rewindable(&self, vm: &mut Vm) -> Result<()> {
        match self.state() {
            State::Suspended | State::Running => {
                Err(vm.throw("Exception", "Cannot rewind a generator that was already run"))
            }
            State::Finished if self.int(NEXT_KEY) >= 0 => {
                Err(vm.throw("Exception", "Cannot rewind a generator that was already run"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_traversable(&self, vm: &mut Vm) -> Result<()> {
        if self.is_finished() {
            return Err(vm.throw("Exception", "Cannot traverse an already closed generator"));
        }
        self.check_rewindable(vm)
    }

    /// Ends it. An undefined result means that it didn't return.
    pub(crate) fn finish(&self, result: Value) {
        // A generator that ends before its first yield may still be rewound.
        self.0.slot(NEXT_KEY).init(if self.state() == State::Starting { -1 } else { 0 }.into());
        self.set_state(State::Finished);
        self.0.slot(RESULT).set(result);
        [CURRENT, KEY, DELEGATION].into_iter().for_each(|slot| self.0.slot(slot).set(Value::NULL));
    }

    /// Runs the `finally` blocks that it is suspended in, as it is destroyed.
    pub(crate) fn close(&self, vm: &mut Vm) -> Result<()> {
        let is_in_finally =
            self.func(vm).decl.handlers_at(self.pc()).any(|handler| handler.kind == HandlerKind::Finally);
        if is_in_finally && matches!(self.state(), State::AtFirstYield | State::Suspended) {
            return vm.finish_closing(self.resume(Input::Close));
        }
        Ok(())
    }

    /// Moves the running frame, with `depth` cells of its stack, into the generator.
    fn save(&self, vm: &mut Vm, func: &Func, depth: u32) {
        let (frame, pc) = vm.position();
        let cells = 1 + func.decl.local_count + 1 + depth;
        frame.local(func.decl.local_count).clear();
        frame.context().move_each(self.0.slot(FRAME), cells);
        self.0.set_slot_count(FRAME + cells);
        self.0.slot(PC).init(pc.into());
        if let Some(extras) = vm.stack.take_lasting_extras(frame) {
            self.0.set_native(Rc::new(SavedExtras(extras.into())));
        }
    }

    /// Moves its frame onto the stack, above the running one, and makes that the running frame.
    #[inline]
    pub(crate) fn restore(&self, vm: &mut Vm) -> Frame {
        let code = vm.func(crate::FuncId(self.int(FUNC) as u32)).code().expect("a generator's function has run");
        let (size, own_local) = (code.frame_size, code.local_count - 1);
        let (frame, flags) = vm.place_frame(size);
        self.move_to(vm, frame, flags, own_local);
        if let Some(saved) = self.0.native::<SavedExtras>() {
            *vm.stack.extras(frame) = saved.0.take();
        }
        frame
    }

    /// `own_local` is the one that holds the generator while it runs.
    #[inline(always)]
    fn move_to(&self, vm: &mut Vm, frame: Frame, flags: FrameFlags, own_local: u32) {
        frame.open(crate::FuncId(self.int(FUNC) as u32), self.int(ARG_COUNT) as u32 | flags.0, Some(vm.frame), vm.at);
        self.0.slot(FRAME).move_each(frame.context(), self.0.slot_count() - FRAME);
        self.0.set_slot_count(FRAME);
        frame.local(own_local).init((&self.0).into());
        self.set_state(if self.state() == State::Fresh { State::Starting } else { State::Running });
        (vm.frame, vm.at) = (frame, ReturnTo::interpreted(self.pc()));
    }

    /// Where it goes on for a step of a `foreach`: from its start for the first, and later from a plain `yield`.
    #[inline]
    pub fn resumption(&self, is_first: bool) -> Option<(crate::FuncId, Pc)> {
        let is_plain = match self.state() {
            State::Fresh => is_first,
            State::AtFirstYield | State::Suspended => !is_first && self.0.slot(DELEGATION).peek().is_null(),
            _ => false,
        };
        is_plain.then(|| (crate::FuncId(self.int(FUNC) as u32), self.pc() + 1))
    }

    /// Readies its frame to go on with a value at its [resumption](Self::resumption), if compiled code can just
    /// call the slot for that.
    pub fn restore_for_compiled(&self, vm: &mut Vm, slot: u32, value: &Value) -> Option<Frame> {
        let (frame, code) = (vm.next_frame(), vm.func(crate::FuncId(self.int(FUNC) as u32)).code()?);
        let fits = frame.addr().saturating_add(code.frame_size) <= crate::heap::globals().stack_limit.get();
        let sent = code.stack_cell(frame, code.lowered.base_depth(self.pc()));
        let own_local = (fits && self.0.any_native().is_none()).then_some(code.local_count - 1)?;
        let halves = |low: u32, high: u32| Value::from(i64::from(high) << 32 | i64::from(low));
        let [sent_at, own_at] = [sent, frame.local(own_local)].map(|cell| cell.addr() - frame.addr());
        self.0.slot(RESUMED_AT).init(halves(self.pc(), slot));
        self.0.slot(RESUMED_CELLS).init(halves(sent_at, own_at));
        self.move_to(vm, frame, FrameFlags::IMPLICIT, own_local);
        sent.init(value.clone());
        Some(frame)
    }

    /// Suspends the running frame, which is this generator's.
    fn suspend(&self, vm: &mut Vm, func: &Func, depth: u32) {
        self.set_state(if self.state() == State::Starting { State::AtFirstYield } else { State::Suspended });
        self.save(vm, func, depth);
    }

    fn publish(&self, key: Value, value: Value) {
        self.0.slot(CURRENT).set(value);
        self.0.slot(KEY).set(key);
    }

    /// Does all that `Yield` does but leave the frame. Its operands' cells own nothing.
    pub fn yield_from_frame(vm: &mut Vm, key: Option<Value>, value: Value) -> Result<()> {
        let (frame, pc) = vm.position();
        let func = vm.func(frame.func()).clone();
        let (Some(generator), Some(code)) = (Self::running_in(&func, frame), func.code()) else { return Ok(()) };
        let operands = code.lowered.base_depth(pc)..code.depth(pc);
        operands.for_each(|depth| code.stack_cell(frame, depth).init(Value::UNINIT));
        generator.check_open(vm, "Cannot yield from finally in a force-closed generator")?;
        let next_key = generator.int(NEXT_KEY);
        let key = key.unwrap_or(next_key.into());
        if let Some(index) = key.as_int().filter(|&index| index >= next_key) {
            generator.0.slot(NEXT_KEY).init(index.wrapping_add(1).into());
        }
        generator.publish(key, value);
        generator.0.slot(DELEGATION).init(Value::NULL);
        generator.suspend(vm, &func, code.depth(pc));
        Ok(())
    }

    fn check_open(&self, vm: &mut Vm, message: &str) -> Result<()> {
        if self.state() == State::Closing { Err(vm.error(message)) } else { Ok(()) }
    }
}
