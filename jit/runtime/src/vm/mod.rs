//! The state of one request, and the operations on it that every tier shares.
//!
//! A [`Vm`] lasts for one request. The next gets a new one, with only what [`Inheritance`] lists.

mod backtrace;
mod call;
mod compiled;
mod declarations;
mod errors;
mod fiber;
mod forwarding;
mod frame_side_table;
mod include;
mod interrupts;
mod leaf;
mod lifecycle;
mod limits;
mod memory;
mod stack;
mod unwind;
mod variables;

use std::rc::Rc;

pub use backtrace::{Activation, TraceOptions};
pub(crate) use call::prefers_ref;
pub use compiled::{Completion, Dispatch, Reentry};
pub use errors::{ErrorState, LastError, Level};
pub(crate) use fiber::FiberSwitch;
pub use fiber::{Fiber, FiberState};
pub(crate) use frame_side_table::Extras;
pub use leaf::Leaf;
pub use lifecycle::{Callbacks, Ending};
pub use limits::{Limits, SignalHooks, Stop, WAIT_SLICE};
pub(crate) use unwind::Unwind;
pub use variables::Scope;

use crate::extensions::Extensions;
use crate::heap::{self, Frame, Leaks, ReturnTo};
use crate::program::Program;
use crate::{Hooks, Host, Library, Native, Resource};

pub struct Vm {
    pub program: Program,
    pub host: Box<dyn Host>,
    pub output: crate::output::Output,
    pub ini: crate::ini::Settings,
    pub errors: ErrorState,
    pub limits: Limits,
    pub callbacks: Callbacks,
    /// Set once the script handles signals.
    pub signal_hooks: Option<SignalHooks>,
    pub classes: crate::class::Classes,
    /// How many instructions the interpreter has run.
    pub interpreted: u64,
    /// The running frame, and where it is. The fast loop writes them back before anything can look.
    pub(crate) frame: Frame,
    pub(crate) at: ReturnTo,
    pub(crate) stack: stack::Stack,
    pub(crate) unwinding: Option<Unwind>,
    /// See [`Vm::destruct_for_compiled`].
    postponed_unwinding: Option<Unwind>,
    pub(crate) hooks: Rc<dyn Hooks>,
    pub(crate) library: &'static dyn Library,
    after_suspending: Option<compiled::AfterSuspending>,
    declared: declarations::Declared,
    globals: variables::Variables,
    pub(crate) included: indexmap::IndexSet<crate::Str, rustc_hash::FxBuildHasher>,
    including: Option<howdah_bytecode::IncludeKind>,
    fibers: fiber::Fibers,
    last_resource: u32,
    extensions: Extensions,
}

/// What a VM hands on to the one for the next request.
struct Inheritance {
    program: Program,
    host: Box<dyn Host>,
    ini: crate::ini::Settings,
    hooks: Rc<dyn Hooks>,
    library: &'static dyn Library,
    memory_ceiling: Option<u64>,
    native_floor: usize,
    interpreted: u64,
}

impl Vm {
    /// Makes a VM on the entered heap. It may use `native_stack` bytes of this thread's stack.
    pub fn new(host: Box<dyn Host>, hooks: Rc<dyn Hooks>, library: &'static dyn Library, native_stack: usize) -> Self {
        let mut program = Program::new();
        program.add_func(stack::root_function());
        Self::inheriting(Inheritance {
            program,
            host,
            ini: crate::ini::Settings::new(library),
            hooks,
            library,
            memory_ceiling: None,
            native_floor: stack::native_floor(native_stack),
            interpreted: 0,
        })
    }

    fn inheriting(inheritance: Inheritance) -> Self {
        let Inheritance { program, host, ini, hooks, library, memory_ceiling, native_floor, interpreted } = inheritance;
        let stack = stack::Stack::new(native_floor);
        let mut vm = Self {
            program,
            host,
            output: Default::default(),
            ini,
            errors: ErrorState::start(),
            limits: Limits::default(),
            callbacks: Callbacks::default(),
            classes: Default::default(),
            interpreted,
            frame: stack.root(),
            at: ReturnTo::interpreted(0),
            stack,
            unwinding: None,
            postponed_unwinding: None,
            hooks,
            library,
            after_suspending: None,
            declared: Default::default(),
            globals: variables::Variables::default(),
            included: Default::default(),
            including: None,
            signal_hooks: None,
            fibers: fiber::Fibers::default(),
            last_resource: 0,
            extensions: Extensions::default(),
        };
        vm.limits.memory_ceiling = memory_ceiling;
        vm.declare_host_functions();
        vm
    }

    /// Drops everything that isn't handed on.
    fn into_inheritance(mut self) -> Inheritance {
        self.program.end_request();
        self.host.end_request();
        let Self { program, host, ini, hooks, library, limits, stack, interpreted, .. } = self;
        let memory_ceiling = limits.memory_ceiling;
        Inheritance {
            program,
            host,
            ini,
            hooks,
            library,
            memory_ceiling,
            native_floor: stack.native_floor,
            interpreted,
        }
    }

    fn after_reset(inheritance: Inheritance) -> Self {
        heap::reset();
        let mut vm = Self::inheriting(inheritance);
        vm.restore_settings();
        vm.start_period_if_due();
        vm
    }

    /// Ends the request, in whatever state it is, and gives the VM for the next. It runs no PHP.
    pub fn next_request(self) -> Self {
        heap::abandon_values();
        Self::after_reset(self.into_inheritance())
    }

    /// Does the same the slow way, by releasing each value, and so finds any that have lost a count. A fatal
    /// error loses some, so after one it doesn't look.
    pub fn next_request_finding_leaks(self) -> (Self, Option<Leaks>) {
        if self.errors.has_failed {
            return (self.next_request(), None);
        }
        heap::cancel_destructors();
        let inheritance = self.into_inheritance();
        let leaks = heap::find_leaks();
        (Self::after_reset(inheritance), leaks)
    }

    pub fn library(&self) -> &'static dyn Library {
        self.library
    }

    /// The state that a part of the standard library keeps for this request.
    #[inline(always)]
    pub fn extension<T: Default + 'static>(&mut self) -> &mut T {
        self.extensions.get()
    }

    pub fn new_resource(&mut self, native: Rc<dyn Native>) -> Resource {
        self.last_resource += 1;
        Resource::new(self.last_resource, native)
    }

    /// Uses up a resource's number, where PHP would for one that a script never sees.
    pub fn skip_resource_id(&mut self) {
        self.last_resource += 1;
    }
}
