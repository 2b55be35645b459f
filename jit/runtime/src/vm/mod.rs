//! The state of a run, and the operations on it that every tier shares.

mod backtrace;
mod call;
mod compiled;
mod errors;
mod fiber;
mod include;
mod interrupts;
mod lifecycle;
mod limits;
mod memory;
mod names;
mod stack;
mod unwind;
mod variables;

use std::any::{Any, TypeId};
use std::rc::Rc;

pub use backtrace::{Activation, TraceOptions};
pub(crate) use call::prefers_ref;
pub use compiled::{Completion, Reentry};
pub use errors::{ErrorState, LastError, Level};
pub(crate) use fiber::FiberSwitch;
pub use fiber::{Fiber, FiberState};
pub use lifecycle::{Callbacks, Ending};
pub use limits::{Limits, Stop, WAIT_SLICE};
pub(crate) use stack::Extras;
pub(crate) use unwind::Unwind;
pub use variables::Scope;

use crate::builtin::BuiltinCall;
use crate::heap::{Frame, ReturnTo, globals};
use crate::{Body, Func, FuncId, Hooks, Host, Library, Native, Resource, Site};

pub struct Vm {
    pub program: Program,
    pub host: Box<dyn Host>,
    pub output: crate::output::Output,
    pub ini: crate::ini::Settings,
    pub errors: ErrorState,
    pub limits: Limits,
    pub callbacks: Callbacks,
    pub classes: crate::class::Classes,
    /// How many instructions the interpreter has run.
    pub interpreted: u64,
    /// The running frame, and where it is. The fast loop writes them back before anything can look.
    pub(crate) frame: Frame,
    pub(crate) at: ReturnTo,
    pub(crate) stack: stack::Stack,
    pub(crate) answers: crate::interp::Answers,
    /// The prelude's generators over an iterator, without keys and with them, once they are needed.
    pub(crate) iterator_wrappers: [Option<Rc<Func>>; 2],
    pub(crate) unwinding: Option<Unwind>,
    pub(crate) hooks: Rc<dyn Hooks>,
    pub(crate) library: &'static dyn Library,
    /// Known once a generator has been made.
    pub generator_class: Option<crate::ClassId>,
    after_suspending: Option<compiled::AfterSuspending>,
    names: names::Names,
    globals: variables::Variables,
    included: indexmap::IndexSet<crate::Str>,
    fibers: fiber::Fibers,
    last_resource: u32,
    extensions: Vec<(TypeId, Box<dyn Any>)>,
}

/// What doesn't depend on one run: code, and what the JIT has recorded about it.
pub struct Program {
    funcs: Vec<Rc<Func>>,
    /// The code of those that are built-ins, by the same ids. A call through here waits for one load, not four.
    builtins: Vec<Option<BuiltinCall>>,
    pub sites: Vec<Site>,
    /// The [`Func::heat`] that a function starts with.
    pub initial_heat: i32,
}

impl Vm {
    /// Makes a VM on the entered heap. It may use `native_stack` bytes of this thread's stack.
    pub fn new(host: Box<dyn Host>, hooks: Rc<dyn Hooks>, library: &'static dyn Library, native_stack: usize) -> Self {
        let stack = stack::Stack::new(native_stack);
        let mut vm = Self {
            program: Program { funcs: Vec::new(), builtins: Vec::new(), sites: Vec::new(), initial_heat: i32::MAX },
            host,
            output: Default::default(),
            ini: crate::ini::Settings::new(library),
            errors: ErrorState::default(),
            limits: Limits::default(),
            callbacks: Callbacks::default(),
            classes: Default::default(),
            interpreted: 0,
            frame: stack.root(),
            at: ReturnTo::interpreted(0),
            stack,
            answers: Default::default(),
            iterator_wrappers: Default::default(),
            unwinding: None,
            hooks,
            library,
            generator_class: None,
            after_suspending: None,
            names: names::Names::default(),
            globals: variables::Variables::default(),
            included: Default::default(),
            fibers: fiber::Fibers::default(),
            last_resource: 0,
            extensions: Vec::new(),
        };
        vm.open_root_frame();
        vm
    }

    pub fn add_func(&mut self, mut func: Func) -> Rc<Func> {
        func.id = FuncId(self.program.funcs.len() as u32);
        if matches!(func.body, Body::Bytecode) {
            func.heat.set(self.program.initial_heat);
        }
        globals().add_function(func.id, func.by_ref);
        self.program.builtins.push(if let Body::Builtin(builtin) = func.body { Some(builtin.call) } else { None });
        let func = Rc::new(func);
        self.program.funcs.push(func.clone());
        func
    }

    #[inline(always)]
    pub fn func(&self, id: FuncId) -> &Rc<Func> {
        &self.program.funcs[id.0 as usize]
    }

    /// The state that a part of the standard library keeps for this run.
    #[inline]
    pub fn extension<T: Default + 'static>(&mut self) -> &mut T {
        // There are only a few, so searching beats hashing.
        let index = self.extensions.iter().position(|(id, _)| *id == TypeId::of::<T>()).unwrap_or_else(|| {
            self.extensions.push((TypeId::of::<T>(), Box::new(T::default())));
            self.extensions.len() - 1
        });
        self.extensions[index].1.downcast_mut().expect("each entry has the type of its key")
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
