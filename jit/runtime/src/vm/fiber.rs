//! Fibers. Each has stack segments of its own, and while it runs its first frame returns to its resumer.
//!
//! Switching only relinks frames. A fiber runs on the native stack above its resumer's compiled code, as any callee
//! does. When it suspends, its own compiled code first makes way.

use std::cell::{Cell as Field, RefCell};
use std::rc::Rc;

use super::{Level, Unwind};
use crate::exec::Flow;
use crate::heap::{self, Cell, Frame, FrameFlags, ObjectFlags, ReturnTo, StackSegment};
use crate::step::{Action, Continuation};
use crate::{Array, Callable, FuncId, Native, Object, Result, Step, Thrown, Value, Vm};

/// The least `fiber.stack_size` that PHP takes.
const MIN_STACK_BYTES: i64 = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FiberState {
    Fresh,
    Running,
    Suspended,
    Returned,
    Threw,
}

/// The native state of a `Fiber` object.
pub struct Fiber {
    state: Field<FiberState>,
    callee: RefCell<Option<Callable>>,
    result: RefCell<Value>,
    is_closing: Field<bool>,
    /// Whether a fatal error has ended it.
    pub has_bailed_out: Field<bool>,
    /// Its own segments while it is suspended, and its resumer's while it runs.
    segments: RefCell<Vec<StackSegment>>,
    /// While it is suspended, its first frame and the frame of `Fiber::suspend`.
    frames: Field<Option<(Frame, Frame)>>,
    /// Its own `error_reporting` while it is suspended, and its resumer's while it runs.
    reporting: Field<i64>,
    /// What its frames hold, during a collection that finds it suspended.
    cells: RefCell<Vec<Cell>>,
    suspensions: Field<u32>,
}

#[derive(Default)]
pub(super) struct Fibers {
    /// Innermost last.
    running: Vec<Running>,
    any_started: bool,
}

struct Running {
    object: Object,
    fiber: Rc<Fiber>,
    /// [`super::stack::Stack::reentries`] at its resumption.
    reentries: u32,
    /// The base of the run that it was resumed in.
    base: Frame,
}

pub(crate) enum FiberSwitch {
    Start(Object, Vec<Value>, Option<Array>),
    Resume(Object, std::result::Result<Value, Unwind>),
    Suspend(Value),
}

impl Native for Fiber {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.callee.borrow().iter().for_each(|callee| visit(&callee.context));
        visit(&self.result.borrow());
        self.cells.borrow().iter().for_each(|cell| visit(&cell.peek()));
    }
}

impl Fiber {
    /// Makes `object` a fiber that will run `callee`.
    pub fn construct(object: &Object, callee: Callable) {
        object.set_native(Rc::new(Self {
            state: Field::new(FiberState::Fresh),
            callee: RefCell::new(Some(callee)),
            result: RefCell::default(),
            is_closing: Field::new(false),
            has_bailed_out: Field::new(false),
            segments: RefCell::default(),
            frames: Field::new(None),
            reporting: Field::new(0),
            cells: RefCell::default(),
            suspensions: Field::new(0),
        }));
    }

    pub fn state(&self) -> FiberState {
        self.state.get()
    }

    /// What it returned, or null.
    pub fn result(&self) -> Value {
        self.result.borrow().clone()
    }

    /// The calls that it is in, unless it hasn't started or has ended.
    pub fn backtrace(&self, vm: &mut Vm, options: super::TraceOptions) -> Option<Array> {
        let (first, last) = self.frames.get()?;
        let start = match self.state() {
            FiberState::Suspended => last,
            // If it has started another fiber, its own frames begin under that one's.
            FiberState::Running => {
                let running = vm.fibers.running.iter().filter_map(|running| running.fiber.frames.get());
                running
                    .skip_while(|frames| frames.0 != first)
                    .nth(1)
                    .and_then(|inner| inner.0.caller())
                    .unwrap_or(vm.frame)
            }
            FiberState::Fresh | FiberState::Returned | FiberState::Threw => return None,
        };
        Some(vm.backtrace_between(start, first, options))
    }

    /// What it runs, until it has ended.
    pub fn callee(&self) -> Option<Callable> {
        self.callee.borrow().clone()
    }

    pub fn current(vm: &Vm) -> Option<Object> {
        vm.fibers.running.last().map(|running| running.object.clone())
    }

    /// The steps below must be the result of a built-in. Each gives what the other side passes.
    pub fn start(object: &Object, args: Vec<Value>, named: Option<Array>) -> Step {
        Step::pending(Action::Fiber(FiberSwitch::Start(object.clone(), args, named)))
    }

    pub fn resume(object: &Object, value: Value) -> Step {
        Step::pending(Action::Fiber(FiberSwitch::Resume(object.clone(), Ok(value))))
    }

    pub fn throw(object: &Object, exception: Object) -> Step {
        Step::pending(Action::Fiber(FiberSwitch::Resume(object.clone(), Err(Unwind::Exception(exception)))))
    }

    pub fn suspend(value: Value) -> Step {
        Step::pending(Action::Fiber(FiberSwitch::Suspend(value)))
    }

    /// Unwinds a suspended fiber that is being destroyed, through its `finally` blocks.
    pub(super) fn close(&self, vm: &mut Vm, object: &Object) -> Result<()> {
        if self.state() != FiberState::Suspended {
            return Ok(());
        }
        self.is_closing.set(true);
        vm.finish_closing(Step::pending(Action::Fiber(FiberSwitch::Resume(object.clone(), Err(Unwind::Close)))))
    }
}

impl Vm {
    /// Runs a step that unwinds with [`Unwind::Close`], and stops that unwinding once it is back.
    pub(crate) fn finish_closing(&mut self, step: Step) -> Result<()> {
        self.finish(step)
            .map(drop)
            .or_else(|thrown| self.unwinding.take_if(|reason| matches!(reason, Unwind::Close)).map(drop).ok_or(thrown))
    }

    /// Visits the segments of the running stack, and those that fibers are keeping.
    pub(crate) fn visit_stacks(&self, mut visit: impl FnMut(&StackSegment)) {
        self.stack.segments.iter().for_each(&mut visit);
        for fiber in self.all_fibers() {
            fiber.segments.borrow().iter().for_each(&mut visit);
        }
    }

    fn all_fibers(&self) -> impl Iterator<Item = Rc<Fiber>> {
        heap::live_objects().take_while(|_| self.fibers.any_started).filter_map(|object| object.native::<Fiber>())
    }

    /// Collects cycles, those through the frames of suspended fibers included.
    pub(super) fn collect_cycles(&self, takes_only_scalars: impl Fn(&Object) -> bool) -> heap::Collected {
        let suspended: Vec<_> = self.all_fibers().filter(|fiber| fiber.state() == FiberState::Suspended).collect();
        suspended.iter().for_each(|fiber| *fiber.cells.borrow_mut() = self.cells_of(fiber));
        let collected = heap::collect_cycles(takes_only_scalars);
        suspended.iter().for_each(|fiber| drop(fiber.cells.take()));
        collected
    }

    /// The cells that own values in a suspended fiber's frames. Those that were compiled have been written out,
    /// but their callees' headers still name the sites that they were called from.
    fn cells_of(&self, fiber: &Fiber) -> Vec<Cell> {
        let Some((first, last)) = fiber.frames.get() else { return Vec::new() };
        let mut cells = Vec::new();
        let (mut frame, mut pc) = (last, 0);
        while let Some(caller) = frame.caller().filter(|_| frame != first) {
            let count = match self.func(frame.func()).code() {
                // Whatever an instruction is working on may have moved into its callee's frame.
                Some(code) => code.local_count + code.lowered.base_depth(pc),
                None => frame.arg_count(),
            };
            cells.extend(frame.local(0).run(count).chain([frame.context()]));
            (frame, pc) = self.innermost_frame(caller, frame.return_to());
        }
        cells
    }

    fn fiber_error(&mut self, message: &str) -> Thrown {
        self.throw("FiberError", message)
    }

    pub(super) fn switch_fiber(&mut self, switch: FiberSwitch, then: Option<Continuation>) -> Result<Flow> {
        if then.is_some() {
            return Err(self.unsupported("continuing a built-in after it switches fibers"));
        }
        match switch {
            FiberSwitch::Start(object, args, named) => self.start_fiber(object, args, named),
            FiberSwitch::Resume(object, input) => self.resume_fiber(object, input),
            FiberSwitch::Suspend(value) => match self.resumers_base()? {
                base if base == self.stack.base => self.suspend_fiber(value),
                base => self.suspend_compiled_above(base, |vm| vm.suspend_fiber(value)),
            },
        }
    }

    fn start_fiber(&mut self, object: Object, args: Vec<Value>, named: Option<Array>) -> Result<Flow> {
        let fiber = object.native::<Fiber>().filter(|fiber| fiber.state() == FiberState::Fresh);
        let Some((callee, fiber)) = fiber.and_then(|fiber| Some((fiber.callee()?, fiber))) else {
            return Err(self.fiber_error("Cannot start a fiber that has already been started"));
        };
        // A fiber's stack grows as it needs to, but a size that PHP refuses is refused.
        if let Some(size) = self.ini.text("fiber.stack_size").map(<[u8]>::to_vec)
            && self.checked_quantity("fiber.stack_size", &size)? < MIN_STACK_BYTES
        {
            let message = format!("Fiber stack size is too small, it needs to be at least {MIN_STACK_BYTES} bytes");
            return Err(self.throw("Exception", message));
        }
        // The fiber begins with an empty frame of its own, so that what it calls is an ordinary call.
        self.stack.swap_segments(&mut fiber.segments.borrow_mut());
        let frame = self.stack.open_segment(0);
        frame.open(FuncId::NOTHING, 0, Some(self.frame), self.at);
        frame.mark(FrameFlags(FrameFlags::IMPLICIT.0 | FrameFlags::OPENS_SEGMENT.0), true);
        frame.mark(FrameFlags::BEGINS_FIBER, true);
        frame.context().init(Value::NULL);
        fiber.frames.set(Some((frame, frame)));
        // An `@` around the start doesn't reach into the fiber.
        let setting = self.ini.get("error_reporting").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let is_silenced = self.errors.reporting() & !Level::FATAL == 0;
        fiber.reporting.set(if is_silenced { setting.unwrap_or(Level::ALL) } else { self.errors.reporting() });
        self.fibers.any_started = true;
        object.mark(ObjectFlags::DESTRUCTIBLE, true);
        self.run_fiber(object, fiber);
        self.complete(Step::call_named(callee, args, named.unwrap_or_default()))
    }

    fn resume_fiber(&mut self, object: Object, input: std::result::Result<Value, Unwind>) -> Result<Flow> {
        let Some(fiber) = object.native::<Fiber>().filter(|fiber| fiber.state() == FiberState::Suspended) else {
            return Err(self.fiber_error("Cannot resume a fiber that is not suspended"));
        };
        self.stack.swap_segments(&mut fiber.segments.borrow_mut());
        self.run_fiber(object, fiber);
        match input {
            Ok(value) => self.complete(Step::Done(value)),
            Err(reason) => Err(self.start_unwinding(reason)),
        }
    }

    fn run_fiber(&mut self, object: Object, fiber: Rc<Fiber>) {
        let Some((first, last)) = fiber.frames.get() else { return };
        first.link(Some(self.frame), self.at);
        (self.frame, self.at) = (last, ReturnTo::interpreted(0));
        fiber.state.set(FiberState::Running);
        self.errors.set_reporting(fiber.reporting.replace(self.errors.reporting()));
        self.fibers.running.push(Running { object, fiber, reentries: self.stack.reentries, base: self.stack.base });
    }

    /// The base of the run that the running fiber goes back to. It throws unless there is a fiber that can suspend.
    fn resumers_base(&mut self) -> Result<Frame> {
        let problem = match self.fibers.running.last() {
            None => "Cannot suspend outside of a fiber",
            Some(running) if running.fiber.is_closing.get() => "Cannot suspend in a force-closed fiber",
            Some(running) if running.reentries != self.stack.reentries => {
                "Cannot switch fibers in current execution context"
            }
            Some(running) => return Ok(running.base),
        };
        Err(self.fiber_error(problem))
    }

    fn suspend_fiber(&mut self, value: Value) -> Result<Flow> {
        let Running { object, fiber, .. } = self.fibers.running.pop().expect("a fiber is running");
        let (first, _) = fiber.frames.get().expect("a running fiber has frames");
        fiber.frames.set(Some((first, self.frame)));
        fiber.state.set(FiberState::Suspended);
        fiber.suspensions.update(|count| count.wrapping_add(1));
        self.errors.set_reporting(fiber.reporting.replace(self.errors.reporting()));
        self.stack.swap_segments(&mut fiber.segments.borrow_mut());
        (self.frame, self.at) = (first.caller().expect("a running fiber has a resumer"), first.return_to());
        drop((object, fiber));
        self.complete(Step::Done(value))
    }

    /// Goes back to the resumer's stack once the running fiber's first frame is gone. Returns what the resumer gets.
    pub(super) fn end_fiber(&mut self, result: Option<Value>) -> Value {
        let Running { object, fiber, .. } = self.fibers.running.pop().expect("a fiber is running");
        fiber.state.set(if result.is_some() { FiberState::Returned } else { FiberState::Threw });
        fiber.has_bailed_out.set(matches!(self.unwinding, Some(Unwind::Fatal)));
        fiber.callee.take();
        fiber.result.replace(result.unwrap_or_default().into_read());
        self.stack.swap_segments(&mut fiber.segments.take());
        self.errors.set_reporting(fiber.reporting.get());
        drop((object, fiber));
        Value::NULL
    }

    /// How often the running fiber has suspended, or 0 outside any.
    pub fn fiber_suspensions(&self) -> u32 {
        self.fibers.running.last().map_or(0, |running| running.fiber.suspensions.get())
    }
}
