//! Howdah's engine: the runtime, the front end, the library and the JIT, put together.
//!
//! This crate is internal to Howdah and has no stable API. A host gives it a [`Backend`] that can run
//! WebAssembly. [`Jit`] decides what to profile and compile, and serves the code that results.

mod backend;
mod cache;
mod compile;
mod economy;
mod entry;
mod exits;
mod fallbacks;
mod helpers;
mod invalidate;
mod jit;
mod live;
mod observe;
mod profiler;
mod questions;
mod record;
mod stats;
mod tiering;

use std::cell::RefCell;
use std::rc::Rc;

pub use backend::{Backend, CompiledModule, ModuleCompiler, Registers, Returned};
pub use helpers::{HelperFunction, Operands, call_builtin, call_frameless, helper_function};
use howdah_bytecode::{Pc, Rejection, SourceKind, Unit};
use howdah_compiler::settings::Settings;
use howdah_runtime::heap::Heap;
use howdah_runtime::program::Assumption;
use howdah_runtime::vm::Reentry;
use howdah_runtime::{Func, Heat, Hooks, Host, Vm};
pub use howdah_stdlib::LIBRARY;
pub use jit::Jit;
pub use record::Extent;
pub use stats::{Dump, Stats};

/// A program, with its JIT, and the request that is running it.
pub struct Engine {
    /// These two hold values, so they go before the heap does.
    parts: Option<(Vm, Rc<Tiers>)>,
    heap: Heap,
}

pub struct Options {
    /// `None` turns the JIT off.
    pub jit: Option<Settings>,
    pub dumps: Vec<Dump>,
    pub library: &'static howdah_stdlib::StandardLibrary,
    /// How many bytes of the thread's stack PHP may use. There must be as many again for the front end.
    pub native_stack: usize,
}

struct Tiers {
    frontend: howdah_frontend::Options,
    dumps_bytecode: bool,
    jit: Option<Jit>,
    /// Set while a trace is being recorded.
    sources: RefCell<Option<record::Sources>>,
}

impl Hooks for Tiers {
    fn compile(&self, vm: &mut Vm, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Unit, Rejection> {
        let options = howdah_frontend::Options {
            assertions: vm.ini.int("zend.assertions") >= 0,
            short_open_tags: vm.ini.flag("short_open_tag"),
            is_encoding: vm.ini.flag("zend.multibyte").then_some(howdah_stdlib::mbstring::is_encoding),
            ..self.frontend.clone()
        };
        let unit = match vm.has_deadline() {
            true => howdah_frontend::compile_until(source, path, kind, &options, || vm.is_out_of_time()),
            false => howdah_frontend::compile(source, path, kind, &options),
        };
        self.sources.borrow_mut().iter_mut().for_each(|sources| sources.add(source, path, kind, unit.as_ref().ok()));
        let unit = unit?;
        if self.dumps_bytecode && kind != SourceKind::Prelude {
            vm.host.write_error(unit.to_string().as_bytes());
        }
        Ok(unit)
    }

    fn heat(&self, vm: &mut Vm, func: &Rc<Func>, heat: Heat) -> howdah_runtime::Result<()> {
        self.jit.as_ref().map_or(Ok(()), |jit| jit.heat(vm, func, heat))
    }

    fn reached(&self, vm: &mut Vm, func: &Rc<Func>, pc: Pc) -> Option<Reentry> {
        self.jit.as_ref()?.reached(vm, func, pc)
    }

    fn enter(&self, vm: &mut Vm, slot: u32, filled_locals: u32) -> Option<Reentry> {
        self.jit.as_ref()?.enter(vm, slot, filled_locals)
    }

    fn invalidate(&self, vm: &mut Vm, assumption: Assumption) -> bool {
        self.jit.as_ref().is_some_and(|jit| jit.state.borrow_mut().invalidate(vm, assumption))
    }
}

/// A host that has no randomness, such as a sandbox that denies it, still has a clock.
fn hash_seed(host: &mut dyn Host) -> u64 {
    let mut seed = (host.now().as_nanos() as u64).to_le_bytes();
    let _ = host.fill_random(&mut seed);
    u64::from_le_bytes(seed)
}

impl Engine {
    /// `backend` is only called with the JIT on. It fails only if the heap can't be reserved.
    pub fn new(
        mut host: Box<dyn Host>,
        options: Options,
        backend: impl FnOnce(&Heap, &Settings) -> Box<dyn Backend>,
    ) -> std::io::Result<Self> {
        let heap = Heap::new(hash_seed(&mut *host))?;
        let parts = heap.within(|| {
            let dumps_bytecode = options.dumps.contains(&Dump::Bytecode);
            let jit = options.jit.map(|settings| Jit::new(backend(&heap, &settings), settings, options.dumps));
            let frontend = howdah_frontend::Options { spare_stack: options.native_stack, ..Default::default() };
            let tiers = Rc::new(Tiers { frontend, dumps_bytecode, jit, sources: RefCell::default() });
            let mut vm = Vm::new(host, tiers.clone(), options.library, options.native_stack);
            vm.program.initial_heat = tiers.jit.as_ref().map_or(i32::MAX, Jit::initial_heat);
            vm.set_ini(b"memory_limit", b"128M");
            (vm, tiers)
        });
        Ok(Self { parts: Some(parts), heap })
    }

    fn with_parts<T>(&mut self, action: impl FnOnce(&mut Vm, &Tiers) -> T) -> T {
        let (vm, tiers) = self.parts.as_mut().expect("the parts last until the engine is dropped");
        self.heap.within(|| action(vm, tiers))
    }

    /// Enters the engine's heap, and works with its VM.
    pub fn with_vm<T>(&mut self, action: impl FnOnce(&mut Vm) -> T) -> T {
        self.with_parts(|vm, _| action(vm))
    }

    /// Runs a script with its arguments, the first of which is its name. Returns the exit status.
    pub fn run(&mut self, source: &[u8], path: &[u8], kind: SourceKind, args: &[Vec<u8>]) -> i32 {
        let status = self.with_vm(|vm| {
            howdah_stdlib::start(vm, args);
            vm.run_script(source, path, kind)
        });
        if self.with_parts(|_, tiers| tiers.jit.as_ref().is_some_and(Jit::has_asserts)) {
            self.reset();
        }
        let is_sound = self.with_parts(|vm, tiers| tiers.jit.as_ref().is_none_or(|jit| jit.raise_failure(vm).is_ok()));
        if is_sound { status } else { 255 }
    }

    /// Ends the request, and makes ready for the next. The program, the host and the start-up settings stay.
    /// Under `jit.asserts`, a value that the request has leaked counts as a failure of the JIT.
    pub fn reset(&mut self) {
        self.heap.within(|| {
            let (vm, tiers) = self.parts.take().expect("the parts last until the engine is dropped");
            let vm = match tiers.jit.as_ref().filter(|jit| jit.has_asserts()) {
                None => vm.next_request(),
                Some(jit) => {
                    let (vm, leaks) = vm.next_request_finding_leaks();
                    if let Some(leaks) = leaks {
                        jit.state.borrow_mut().failure.get_or_insert(leaks.to_string());
                    }
                    vm
                }
            };
            self.parts = Some((vm, tiers));
        });
    }

    /// Waits for the engine's threads to end, so that the process can fork.
    pub fn end_threads(&mut self) {
        self.with_parts(|vm, tiers| {
            vm.host.end_threads();
            if let Some(jit) = &tiers.jit {
                jit.backend.end_threads();
                jit.state.borrow_mut().install_finished_batch(vm);
            }
        });
    }

    /// Has it leave compiling to another engine, whose forks will replace it.
    pub fn set_following(&mut self, is_following: bool) {
        if let Some(jit) = self.parts.as_ref().and_then(|(_, tiers)| tiers.jit.as_ref()) {
            jit.state.borrow_mut().following = is_following.then(Default::default);
        }
    }

    /// Whether a server should replace it between two requests. That is the only way to free code.
    pub fn is_worn(&mut self) -> bool {
        self.with_parts(|vm, tiers| vm.is_program_worn() || tiers.jit.as_ref().is_some_and(|jit| jit.is_full(vm)))
    }

    pub fn stats(&mut self) -> Stats {
        self.with_parts(|vm, tiers| Stats {
            interpreted_instructions: vm.interpreted,
            files_compiled: vm.program.counts.files_compiled,
            classes_linked: vm.program.counts.classes_linked,
            ..tiers.jit.as_ref().map(|jit| jit.stats(vm)).unwrap_or_default()
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.heap.within(|| self.parts = None);
    }
}
