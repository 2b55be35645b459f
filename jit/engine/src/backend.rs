//! What the engine needs from a host that can run WebAssembly.

use std::any::Any;
use std::sync::Arc;

use howdah_compiler::abi::Status;
use howdah_compiler::wasm::Target;
use howdah_runtime::vm::Completion;
use howdah_runtime::{Value, Vm};

use crate::Jit;

/// A module in whatever form its backend keeps.
pub type CompiledModule = Box<dyn Any + Send>;

/// The part of a backend that may run on another thread.
pub trait ModuleCompiler: Send + Sync {
    fn compile(&self, wasm: &[u8]) -> Result<CompiledModule, String>;

    /// A clock, for the statistics.
    fn nanos(&self) -> u64;

    /// A clock that stands still while the calling thread waits for a core, where the system has one.
    fn thread_nanos(&self) -> u64 {
        self.nanos()
    }
}

/// A backend keeps a table of slots. It binds each helper to [`crate::helper_function`], and has an
/// empty slot call [`Jit::stub`]. Both may come back into any method here, while `enter` is running.
pub trait Backend {
    /// All but the heap's addresses, which the engine fills in.
    fn target(&self) -> Target;

    fn compiler(&self) -> Arc<dyn ModuleCompiler>;

    /// Runs a job in the background if the host can, and otherwise at once.
    fn spawn(&self, job: Box<dyn FnOnce() + Send>);

    /// Waits for the jobs that have been spawned, and for the thread that ran them to end.
    fn end_threads(&self) {}

    /// Lets later modules import the exports of this one, which is installed once, before any other.
    fn install_routines(&self, module: CompiledModule) -> Result<(), String>;

    /// Makes sure that the first `slots_in_use` slots can be called, and puts a module's exports in these.
    fn install(&self, module: CompiledModule, slots: &[u32], slots_in_use: u32) -> Result<(), String>;

    /// Puts the stub back in slots that have been installed.
    fn empty(&self, slots: &[u32]) -> Result<(), String>;

    /// Compiled code has run [`Target::countdown`] down. This must restart it, and not run PHP.
    fn tick(&self, _vm: &Vm) {}

    /// Calls a slot. The error describes a trap.
    fn enter(&self, jit: &Jit, vm: &mut Vm, slot: u32, registers: Registers) -> Result<Returned, String>;
}

/// A translation's parameters. See [`howdah_compiler::abi`].
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub frame: u32,
    pub word: u64,
    pub payloads: [u64; 4],
}

/// A payload, and a tag or a status.
#[derive(Clone, Copy, Debug)]
pub struct Returned {
    pub payload: u64,
    pub tag: u32,
}

impl From<Value> for Returned {
    #[inline(always)]
    fn from(value: Value) -> Self {
        let (tag, payload) = value.into_parts();
        Self { payload, tag: tag as u32 }
    }
}

impl From<Status> for Returned {
    fn from(status: Status) -> Self {
        Self { payload: 0, tag: status as u32 }
    }
}

impl From<Completion> for Returned {
    #[inline(always)]
    fn from(completion: Completion) -> Self {
        match completion {
            Completion::Returned(value) => value.into(),
            Completion::Thrown(_) => Status::Throw.into(),
            Completion::Suspended => Status::Suspend.into(),
        }
    }
}

impl<T: Into<Value>> From<howdah_runtime::Result<T>> for Returned {
    #[inline(always)]
    fn from(result: howdah_runtime::Result<T>) -> Self {
        result.map_or(Status::Throw.into(), |value| value.into().into())
    }
}

impl Returned {
    /// Takes over what compiled code has returned, other than [`Status::Resume`].
    #[inline(always)]
    pub(crate) fn into_completion(self, vm: &Vm) -> Completion {
        match self.tag {
            tag if tag == Status::Throw as u32 => Completion::Thrown(vm.still_unwinding()),
            tag if tag == Status::Suspend as u32 => Completion::Suspended,
            // SAFETY: what isn't a status is a value, which compiled code has given up.
            tag => Completion::Returned(unsafe { Value::from_raw(tag, self.payload) }),
        }
    }
}
