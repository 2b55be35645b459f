//! An engine, and each way into it.

mod serving;
mod settings;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use howdah_engine::{Engine as Core, Options};
use howdah_runtime::heap::Exhausted;
use howdah_runtime::{Step, Value, Vm};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::Wasmtime;
use crate::data::Data;
use crate::host::Streams;
use crate::ticker::Ticking;
use crate::{Builder, Error, ErrorKind, Interrupter, Source, function};

/// PHP recurses on the VM's stack, but compiled code, destructors and error handlers use a native one.
/// Each engine has its own, so that the calling thread's doesn't matter. Only touched pages cost anything.
const STACK: usize = 256 << 20;
/// The stack takes at most this share of a limit on address space. PHP may use a quarter of the stack, and the rest is
/// for the compilers and for registered functions.
const STACK_SHARE: u64 = 8;
/// About how much address space the smallest engine and the process around it take, in MiB.
const LEAST_ADDRESS_SPACE: u32 = 400;
const DEFAULT_MEMORY_LIMIT: usize = 128 << 20;

/// A PHP engine: its functions, classes and variables, and the machine code compiled for them.
///
/// Engines share nothing, and each stays on the thread that made it. Dropping one runs no PHP.
///
/// After an error the engine can go on, with PHP's variables as the error left them, unless its next
/// answer is [`ErrorKind::Ended`].
pub struct Engine {
    /// `None` only while it is dropped.
    core: Option<Core>,
    stack: DefaultStack,
    streams: Rc<RefCell<Streams>>,
    interrupter: Interrupter,
    /// Set while it records.
    ticking: Option<Ticking>,
    args: Vec<Vec<u8>>,
    time_limit: Option<Duration>,
    is_trusted: bool,
    /// Set once it can run no more PHP.
    exit_status: Option<i32>,
    /// Whether a run was abandoned half way, after which not even a reset can be trusted.
    is_abandoned: bool,
}

const FAILURE: i32 = 255;

impl Engine {
    /// Starts describing an engine.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn start(mut builder: Builder) -> Result<Self, Error> {
        let address_space = rustix::process::getrlimit(rustix::process::Resource::As).current;
        let stack_bytes = address_space.map_or(STACK, |bytes| STACK.min((bytes / STACK_SHARE) as usize));
        let native_stack = stack_bytes / 4;
        let options = Options {
            jit: builder.tuning()?,
            dumps: builder.stages()?,
            library: &crate::library::LIBRARY,
            native_stack,
        };
        let ini = builder.ini_sources()?;
        let host = builder.take_host()?;
        let (streams, interrupter) = (host.streams.clone(), host.watchdog.interrupter());
        let refused = |error| {
            let need = format!("it needs {LEAST_ADDRESS_SPACE} MiB of address space, so see `ulimit -v`");
            Error::new(ErrorKind::Setup, format!("can't reserve an engine's memory: {error}; {need}"))
        };
        let mut stack = DefaultStack::new(stack_bytes).map_err(refused)?;
        let make =
            || Core::new(Box::new(host), options, |heap, tuning| Box::new(Wasmtime::new(heap, tuning, native_stack)));
        let mut core = corosensei::on_stack(&mut stack, make).map_err(refused)?;
        let ticking = builder.records_trace.then(|| Ticking::start(core.start_recording())).transpose();
        let ticking =
            ticking.map_err(|error| Error::new(ErrorKind::Setup, format!("can't start sampling: {error}")))?;
        let Builder { args, time_limit, is_trusted, memory_limit, .. } = builder;
        let mut engine = Self {
            core: Some(core),
            stack,
            streams,
            interrupter,
            ticking,
            args,
            time_limit,
            is_trusted,
            exit_status: None,
            is_abandoned: false,
        };
        if memory_limit.is_some() || !is_trusted {
            engine.limit_memory(memory_limit.unwrap_or(DEFAULT_MEMORY_LIMIT))?;
        }
        engine.read_configuration(&ini)?;
        Ok(engine)
    }

    /// Runs a source's top-level code, and keeps what it declares.
    pub fn load(&mut self, source: &Source) -> Result<(), Error> {
        self.attempt(|vm| vm.run_source(&source.text, &source.name, source.kind).map(drop))
    }

    /// Runs code that has no opening tag, and gives what it `return`s. Each new piece of code is compiled,
    /// so [`Engine::call`] is the way to run something often.
    pub fn eval<T: DeserializeOwned>(&mut self, code: &str) -> Result<T, Error> {
        let source = Source::code("eval()'d code", code);
        self.compute(|vm| vm.run_source(&source.text, &source.name, source.kind))
    }

    /// Calls a function or a `Class::method`. The arguments are a tuple such as `(1,)` or `()`, or a
    /// struct whose fields name them.
    pub fn call<T: DeserializeOwned>(&mut self, function: &str, args: impl Serialize) -> Result<T, Error> {
        let args = match Data::of(&args)? {
            Data::Null => Data::List(Vec::new()),
            args @ (Data::List(_) | Data::Map(_)) => args,
            _ => return Err(Error::new(ErrorKind::Conversion, "arguments are a tuple, even if there is one: (x,)")),
        };
        self.compute(|vm| {
            let callee = vm.dynamic_callee(&function.into())?;
            let args = args.to_php(vm)?.into_array().unwrap_or_default();
            let step = Step::call_with_array(vm, callee, &args)?;
            vm.finish(step)
        })
    }

    /// Declares a PHP function that runs `function`, whose parameter is a tuple of the arguments.
    ///
    /// Arguments that don't fit it throw a `TypeError`, and an `Err` throws an `Exception` with its
    /// message. A panic passes through PHP to Rust's caller. No limit can stop `function` itself.
    pub fn register<A: DeserializeOwned, R: Serialize>(
        &mut self,
        name: &str,
        function: impl FnMut(A) -> Result<R, Box<dyn std::error::Error>> + 'static,
    ) -> Result<(), Error> {
        self.attempt(|vm| function::register(vm, name, function))?
    }

    /// Runs a script as the `php` command does, and gives its exit status. Errors are printed, and
    /// shutdown functions and destructors run. The engine then runs no more PHP until it is [reset](Self::reset).
    pub fn run(&mut self, source: &Source) -> Result<i32, Error> {
        let args = self.args.clone();
        let status = self.enter(|core| core.run(&source.text, &source.name, source.kind, &args));
        let status = match status {
            // The script's own report of this could not be made.
            Err(error) if error.kind() == ErrorKind::MemoryLimit => {
                let report = format!("\nFatal error: {} in Unknown on line 0\n", error.message());
                self.streams.borrow_mut().write_last(report.as_bytes()).map(|()| FAILURE)
            }
            status => status,
        };
        self.exit_status.get_or_insert(*status.as_ref().unwrap_or(&FAILURE));
        status
    }

    /// Starts afresh, as a server does for its next request. Variables, declared names, open files and changes to
    /// settings go, without running any PHP. Compiled code and registered functions stay, so the same sources
    /// run warm.
    ///
    /// It fails with [`ErrorKind::Ended`] if the engine had to be abandoned, or has no room for more code. Then
    /// make another.
    pub fn reset(&mut self) -> Result<(), Error> {
        if !self.is_abandoned {
            self.exit_status = None;
        }
        let reset = |core: &mut Core| {
            core.reset();
            core.is_worn()
        };
        if self.enter(reset)? {
            self.exit_status = Some(0);
            return Err(Error::new(ErrorKind::Ended, "the engine has no room for more code"));
        }
        Ok(())
    }

    /// Compiles a script without running it, as `php -l` does: an error is printed. Gives the exit status.
    pub fn lint(&mut self, source: &Source) -> Result<i32, Error> {
        self.enter(|core| core.with_vm(|vm| vm.check_script(&source.text, &source.name)))
    }

    /// Takes the output that has been captured so far. It may grow as large as the memory limit.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.streams.borrow_mut().take_captured()
    }

    /// Gives a handle by which another thread can stop this engine's PHP.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.hand_out()
    }

    /// What the engine has done so far, as the JSON that `--stats` writes.
    pub fn stats_json(&mut self) -> String {
        self.with_core(|core| core.stats().to_json())
    }

    /// The JSON that `--trace` writes and the explorer opens, if the engine is [recording](Builder::record_trace).
    pub fn trace_json(&mut self) -> Option<String> {
        let status = self.exit_status.unwrap_or(0);
        self.ticking = None;
        self.with_core(|core| core.trace(status).map(|trace| trace.to_json()))
    }

    /// Copies a result out of the heap before any of the caller's code sees it.
    fn compute<T: DeserializeOwned>(
        &mut self,
        action: impl FnOnce(&mut Vm) -> howdah_runtime::Result<Value>,
    ) -> Result<T, Error> {
        let data = self.attempt(|vm| action(vm).and_then(|value| Data::from_php(vm, &value)))?;
        Ok(T::deserialize(data?)?)
    }

    /// Runs PHP, and makes a value of whatever ends it early.
    fn attempt<T>(&mut self, action: impl FnOnce(&mut Vm) -> howdah_runtime::Result<T>) -> Result<T, Error> {
        let args = self.args.clone();
        self.enter(|core| {
            core.with_vm(|vm| {
                howdah_stdlib::start(vm, &args);
                vm.attempt(action).map_err(|ending| Error::of_ending(vm, ending))
            })
        })?
    }

    /// Goes into the engine with the clock running. Only a registered function's panic comes out.
    fn enter<T>(&mut self, action: impl FnOnce(&mut Core) -> T) -> Result<T, Error> {
        if self.exit_status.is_some() {
            return Err(Error::new(ErrorKind::Ended, "the engine can run no more PHP"));
        }
        let (time_limit, interrupter) = (self.time_limit, self.interrupter.clone());
        interrupter.set_running(true);
        let outcome = self.with_core(|core| {
            core.with_vm(|vm| vm.start_clock(time_limit));
            let outcome = catch_unwind(AssertUnwindSafe(|| action(core)));
            core.with_vm(|vm| {
                vm.stop_clock();
                outcome.map(|result| (result, function::take_panic(vm))).inspect_err(|_| vm.salvage_output())
            })
        });
        interrupter.set_running(false);
        let flushed = self.streams.borrow_mut().finish();
        match outcome {
            Ok((_, Some(panic))) => resume_unwind(panic),
            Ok((result, None)) => flushed.map(|()| result),
            Err(panic) => {
                self.exit_status = Some(FAILURE);
                self.is_abandoned = true;
                Err(match panic.downcast::<Exhausted>() {
                    Ok(exhausted) => Error::new(ErrorKind::MemoryLimit, exhausted),
                    Err(_) => Error::new(ErrorKind::Internal, "the engine panicked, which is a bug in Howdah"),
                })
            }
        }
    }

    fn with_core<T>(&mut self, action: impl FnOnce(&mut Core) -> T) -> T {
        let core = self.core.as_mut().expect("the core lasts until the engine is dropped");
        corosensei::on_stack(&mut self.stack, || action(core))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Freeing nested declarations recurses, so it needs the stack that made them.
        let core = self.core.take();
        corosensei::on_stack(&mut self.stack, || drop(core));
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
