//! The Wasmtime backend. It starts only when the first batch is compiled, and off the main thread.

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Instant;

use howdah_compiler::abi::SLOTS;
use howdah_compiler::ir::Helper;
use howdah_compiler::settings::{Named, Settings};
use howdah_compiler::wasm::{Target, emit_root_module};
use howdah_engine::{
    Backend, CompiledModule, Jit, ModuleCompiler, Operands, Registers, Returned, call_builtin, call_frameless,
    helper_function,
};
use howdah_runtime::Vm;
use howdah_runtime::heap::Heap;
use howdah_runtime::heap::layout::GUARD_BYTES;
use wasmtime::{
    AsContextMut, Caller, Config, Engine, Extern, Func, Instance, Module, Ref, Store, StoreContextMut, Table, TypedFunc,
};

type Job = Box<dyn FnOnce() + Send>;
type Enter = TypedFunc<(u32, u64, u64, u64, f64, f64, u32), (u64, u32)>;

/// The passes and the emitter recurse over a region's blocks.
const COMPILER_STACK: usize = 64 << 20;

pub struct Wasmtime {
    compiler: Arc<Compiler>,
    worker: RefCell<Option<CompilerThread>>,
    /// It is borrowed for as long as Wasm runs. What runs meanwhile goes through `caller`.
    store: RefCell<Option<Store<Links>>>,
    root: OnceLock<Root>,
    /// The innermost helper that may run PHP, or null outside Wasm.
    caller: Box<Cell<*mut Caller<'static, Links>>>,
    filled_slots: Cell<u32>,
}

struct CompilerThread {
    jobs: Sender<Job>,
    /// `None` if it couldn't start. The channel has then closed, and jobs run where they are spawned.
    thread: Option<JoinHandle<()>>,
}

struct Compiler {
    memory: Reservation,
    native_stack: usize,
    perf_map: bool,
    started: Instant,
    root: OnceLock<Result<Module, String>>,
}

/// The instance that owns the table.
struct Root {
    table: Table,
    stub: Func,
    enter: Enter,
    /// What every module imports, in order.
    imports: RefCell<Vec<Extern>>,
}

/// How a helper finds the engine that called into Wasm.
struct Links {
    jit: *const Jit,
    vm: *mut Vm,
    caller: *const Cell<*mut Caller<'static, Links>>,
}

/// Hands Wasmtime the heap's reservation as each module's memory. If that is under 4 GiB, code checks its bounds.
#[derive(Clone, Copy)]
struct Reservation {
    base: usize,
    size: u64,
}

// SAFETY: the whole reservation is mapped and stays put, with a guard after it, for as long as the
// heap lives. The engine drops its backend first.
unsafe impl wasmtime::LinearMemory for Reservation {
    fn byte_size(&self) -> usize {
        self.size as usize
    }

    fn byte_capacity(&self) -> usize {
        self.size as usize
    }

    fn grow_to(&mut self, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base)
    }
}

// SAFETY: the configuration asks for this size and guard. The memory isn't zeroed, but no module has data, and each
// wants the heap as it is. That they all share it is unknown to Cranelift, which takes any call to change any memory.
unsafe impl wasmtime::MemoryCreator for Reservation {
    fn new_memory(
        &self,
        _: wasmtime::MemoryType,
        _: usize,
        _: Option<usize>,
        _: Option<usize>,
        _: usize,
    ) -> Result<Box<dyn wasmtime::LinearMemory>, String> {
        Ok(Box::new(*self))
    }
}

fn describe(error: wasmtime::Error) -> String {
    format!("{error:#}")
}

impl Compiler {
    fn root(&self) -> Result<&Module, String> {
        let start = || {
            let mut config = Config::new();
            config
                .with_host_memory(Arc::new(self.memory))
                .memory_reservation(self.memory.size)
                .memory_guard_size(GUARD_BYTES);
            config
                .guard_before_linear_memory(false)
                .memory_may_move(false)
                .memory_init_cow(false)
                .table_lazy_init(false);
            config
                // Mach ports would not survive a fork.
                .macos_use_mach_ports(false)
                .wasm_branch_hinting(true)
                .wasm_backtrace_max_frames(None)
                .native_unwind_info(false)
                .generate_address_map(false);
            config.async_stack_size(self.native_stack * 2).max_wasm_stack(self.native_stack * 2);
            if self.perf_map {
                config.profiler(wasmtime::ProfilingStrategy::PerfMap);
            }
            Module::new(&Engine::new(&config)?, emit_root_module())
        };
        self.root.get_or_init(|| start().map_err(describe)).as_ref().map_err(String::clone)
    }
}

impl ModuleCompiler for Compiler {
    fn compile(&self, wasm: &[u8]) -> Result<CompiledModule, String> {
        Ok(Box::new(Module::new(self.root()?.engine(), wasm).map_err(describe)?))
    }

    fn nanos(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    fn thread_nanos(&self) -> u64 {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }
}

/// Runs a helper that may come back into the backend, and so needs to lend it its `Caller`.
#[inline(always)]
fn lending(caller: &mut Caller<'_, Links>, helper: impl FnOnce(&Jit, &mut Vm) -> Returned) -> (u64, u32) {
    let Links { jit, vm, caller: slot } = *caller.data();
    // SAFETY: `enter` set the links, from references that it holds and doesn't use until Wasm returns.
    let (jit, vm, slot) = unsafe { (&*jit, &mut *vm, &*slot) };
    let outer = slot.replace(std::ptr::from_mut(caller).cast());
    let returned = helper(jit, vm);
    slot.set(outer);
    (returned.payload, returned.tag)
}

/// The host function for a helper.
fn bind(store: &mut Store<Links>, helper: Helper) -> Func {
    if helper == Helper::CallBuiltin {
        return Func::wrap(store, |mut caller: Caller<'_, Links>, frame: u64, func: u64| {
            // SAFETY: only compiled code calls a helper.
            lending(&mut caller, |jit, vm| call_builtin(jit, vm, &unsafe { Operands::new(frame, [func, 0, 0]) }))
        });
    }
    if helper == Helper::CallFrameless {
        return Func::wrap(store, |caller: Caller<'_, Links>, word: u64, a: u64, b: u64, c: u64| {
            let Links { jit, vm, .. } = *caller.data();
            // SAFETY: as in `lending`, and only compiled code calls a helper.
            let returned = unsafe { call_frameless(&*jit, &mut *vm, &Operands::new(word, [a, b, c])) };
            (returned.payload, returned.tag)
        });
    }
    let function = helper_function(helper);
    Func::wrap(store, move |mut caller: Caller<'_, Links>, word: u64, a: u64, b: u64, c: u64| {
        // SAFETY: only compiled code calls a helper.
        lending(&mut caller, |jit, vm| function(jit, vm, &unsafe { Operands::new(word, [a, b, c]) }))
    })
}

fn as_module(module: CompiledModule) -> Result<Box<Module>, String> {
    module.downcast().map_err(|_| "the module is another backend's".to_owned())
}

impl Wasmtime {
    pub fn new(heap: &Heap, settings: &Settings, native_stack: usize) -> Self {
        let memory = Reservation { base: heap.base().expose_provenance(), size: heap.size() };
        Self {
            compiler: Arc::new(Compiler {
                memory,
                native_stack,
                perf_map: settings.perf_map,
                started: Instant::now(),
                root: OnceLock::new(),
            }),
            worker: RefCell::default(),
            store: RefCell::default(),
            root: OnceLock::new(),
            caller: Box::new(Cell::new(null_mut())),
            filled_slots: Cell::new(0),
        }
    }

    #[inline(always)]
    fn with_store<T>(&self, action: impl FnOnce(StoreContextMut<'_, Links>) -> T) -> T {
        // SAFETY: if it is set, the helper that set it is below on this stack, and waits for this to return.
        match unsafe { self.caller.get().as_mut() } {
            Some(caller) => action(caller.as_context_mut()),
            None => action(
                self.store
                    .borrow_mut()
                    .as_mut()
                    .expect("the store starts before any code is installed")
                    .as_context_mut(),
            ),
        }
    }

    fn start(&self, module: &Module) -> wasmtime::Result<Root> {
        let mut store = Store::new(
            module.engine(),
            Links { jit: std::ptr::null(), vm: null_mut(), caller: &raw const *self.caller },
        );
        let stub = Func::wrap(
            &mut store,
            |mut caller: Caller<'_, Links>, frame: u32, word: u64, a: u64, b: u64, c: f64, d: f64| {
                let registers = Registers { frame, word, payloads: [a, b, c.to_bits(), d.to_bits()] };
                // SAFETY: only compiled code calls a slot.
                lending(&mut caller, |jit, vm| unsafe { jit.stub(vm, registers) })
            },
        );
        let instance = Instance::new(&mut store, module, &[stub.into()])?;
        let mut imports: Vec<Extern> = Vec::new();
        for &helper in Helper::ALL {
            imports.push(bind(&mut store, helper).into());
        }
        let mut export = |name| {
            instance.get_export(&mut store, name).ok_or_else(|| wasmtime::format_err!("the root module has no {name}"))
        };
        let (table, stub) = (export("table")?, export("stub")?);
        imports.push(table.clone());
        let (table, stub) = table
            .into_table()
            .zip(stub.into_func())
            .ok_or_else(|| wasmtime::format_err!("the root module is malformed"))?;
        let enter = instance.get_typed_func(&mut store, "enter")?;
        self.store.replace(Some(store));
        Ok(Root { table, stub, enter, imports: imports.into() })
    }
}

impl Backend for Wasmtime {
    fn target(&self) -> Target {
        let own_memory = Some(self.compiler.memory.size);
        Target { has_threads: true, own_memory, has_typed_table: true, ..Target::default() }
    }

    fn compiler(&self) -> Arc<dyn ModuleCompiler> {
        self.compiler.clone()
    }

    fn spawn(&self, job: Job) {
        let mut worker = self.worker.borrow_mut();
        let worker = worker.get_or_insert_with(|| {
            let (sender, jobs) = channel::<Job>();
            let thread = std::thread::Builder::new().name("compiler".to_owned()).stack_size(COMPILER_STACK);
            let thread = thread.spawn(move || jobs.into_iter().for_each(|job| job())).ok();
            CompilerThread { jobs: sender, thread }
        });
        worker.jobs.send(job).unwrap_or_else(|unsent| unsent.0());
    }

    fn end_threads(&self) {
        if let Some(CompilerThread { jobs, thread: Some(thread) }) = self.worker.take() {
            drop(jobs);
            // Each job catches its own panic.
            let _ = thread.join();
        }
    }

    fn install_routines(&self, module: CompiledModule) -> Result<(), String> {
        let module = as_module(module)?;
        let root = self.start(self.compiler.root()?).map_err(describe)?;
        let imports = &mut *self.root.get_or_init(|| root).imports.borrow_mut();
        self.with_store(|mut store| {
            let instance = Instance::new(&mut store, &module, imports).map_err(describe)?;
            imports.extend(module.exports().filter_map(|routine| instance.get_export(&mut store, routine.name())));
            Ok(())
        })
    }

    fn install(&self, module: CompiledModule, slots: &[u32], slots_in_use: u32) -> Result<(), String> {
        let module = as_module(module)?;
        let root = self.root.get().ok_or("the routines are not installed")?;
        let filled = self.filled_slots.replace(slots_in_use.min(SLOTS));
        self.with_store(|mut store| {
            root.table.fill(&mut store, filled.into(), Ref::Func(Some(root.stub)), (slots_in_use - filled).into())?;
            let instance = Instance::new(&mut store, &module, &root.imports.borrow())?;
            slots.iter().zip(0..).try_for_each(|(&slot, export): (_, u32)| {
                let translation = instance.get_func(&mut store, &export.to_string());
                root.table.set(&mut store, slot.into(), Ref::Func(translation))
            })
        })
        .map_err(describe)
    }

    fn empty(&self, slots: &[u32]) -> Result<(), String> {
        let Some(root) = self.root.get() else { return Ok(()) };
        let stub = || Ref::Func(Some(root.stub));
        self.with_store(|mut store| slots.iter().try_for_each(|&slot| root.table.set(&mut store, slot.into(), stub())))
            .map_err(describe)
    }

    fn enter(&self, jit: &Jit, vm: &mut Vm, slot: u32, registers: Registers) -> Result<Returned, String> {
        let (root, Registers { frame, word, payloads: [a, b, c, d] }) =
            (self.root.get().ok_or("no code is installed")?, registers);
        let results = self.with_store(|mut store| {
            let links = store.data_mut();
            let outer = (std::mem::replace(&mut links.jit, jit), std::mem::replace(&mut links.vm, vm));
            let results = root.enter.call(&mut store, (frame, word, a, b, f64::from_bits(c), f64::from_bits(d), slot));
            (store.data_mut().jit, store.data_mut().vm) = outer;
            results
        });
        results.map(|(payload, tag)| Returned { payload, tag }).map_err(describe)
    }
}
