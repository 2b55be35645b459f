//! The browser as a backend: it compiles generated modules, which share this one's memory.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{null, null_mut};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use howdah_compiler::abi::SLOTS;
use howdah_compiler::wasm::Target;
use howdah_engine::{Backend, CompiledModule, HelperFunction, Jit, ModuleCompiler, Operands, Registers, Returned};
use howdah_runtime::Vm;
use howdah_runtime::heap::layout::NATIVE_BYTES_PER_BYTE;
use howdah_runtime::heap::{Alarm, globals};
use js_sys::WebAssembly::{Instance, Module, Table};
use js_sys::{Function, Object, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};

use crate::{adapter, host};

/// Loop iterations and calls between two looks at the clock.
const STEPS_PER_TICK: u32 = 50_000;
/// Code that is sampled counts each tick down in so many parts, and the sampler looks after each.
const SAMPLED_PARTS: u32 = 4;
/// The browser's stack can't be measured, and overflowing it loses the run. So translations with small native
/// frames may take this much of it together, and those with large ones as much again.
const NATIVE_BUDGET: u32 = 160 << 10;
/// The same for small frames, in bytes of the VM's stack.
const FRAME_BUDGET: u32 = NATIVE_BUDGET / NATIVE_BYTES_PER_BYTE;
/// See [`Browser::tick`]. The wait doubles each time.
const TICKS_TO_FIRST_REENTRY: u64 = 16;

/// See [`adapter`].
static TAG: AtomicU32 = AtomicU32::new(0);
static COUNTDOWN: AtomicU32 = AtomicU32::new(STEPS_PER_TICK);

thread_local! {
    /// How a helper finds the engine that called into generated code.
    static ENGINE: Cell<(*const Jit, *mut Vm)> = const { Cell::new((null(), null_mut())) };
}

type Enter = extern "C" fn(u32, u64, u64, u64, f64, f64, u32) -> u64;

pub struct Browser {
    alarm: Rc<RefCell<Alarm>>,
    root: OnceCell<Root>,
    filled_slots: Cell<u32>,
    /// The frame that the innermost compiled code was entered at, and the budget that it got.
    running: Cell<Option<(u32, u32)>>,
    /// Since the last module was installed.
    ticks: Cell<u64>,
    parts: Cell<u32>,
}

struct Root {
    /// What every generated module is instantiated with.
    imports: Object,
    table: Table,
    stub: Function,
    enter: Enter,
}

struct Compiler;

#[inline(always)]
fn with_engine(action: impl FnOnce(&Jit, &mut Vm) -> Returned) -> u64 {
    let (jit, vm) = ENGINE.get();
    // SAFETY: `enter` set both, from references that it holds and doesn't use until generated code returns.
    let returned = unsafe { action(&*jit, &mut *vm) };
    TAG.store(returned.tag, Relaxed);
    returned.payload
}

#[expect(improper_ctypes_definitions, reason = "the adapter only passes the pointer back")]
extern "C" fn helper(word: u64, a: u64, b: u64, c: u64, function: HelperFunction) -> u64 {
    // SAFETY: only generated code calls a helper.
    let operands = unsafe { Operands::new(word, [a, b, c]) };
    with_engine(|jit, vm| {
        let returned = function(jit, vm, &operands);
        vm.charge_for_copying();
        returned
    })
}

extern "C" fn stub(frame: u32, word: u64, a: u64, b: u64, c: f64, d: f64) -> u64 {
    let registers = Registers { frame, word, payloads: [a, b, c.to_bits(), d.to_bits()] };
    // SAFETY: only generated code calls a slot.
    with_engine(|jit, vm| unsafe { jit.stub(vm, registers) })
}

fn object(entries: &[(&str, &JsValue)]) -> Result<Object, JsValue> {
    let object = Object::new();
    entries.iter().try_for_each(|(name, value)| Reflect::set(&object, &JsValue::from(*name), value).map(drop))?;
    Ok(object)
}

fn instantiate(wasm: &[u8], imports: &Object) -> Result<Object, JsValue> {
    Ok(Instance::new(&Module::new(&Uint8Array::from(wasm))?, imports)?.exports())
}

fn export<T: JsCast>(exports: &Object, name: &str) -> Result<T, JsValue> {
    Reflect::get(exports, &name.into())?.dyn_into()
}

impl Root {
    fn new() -> Result<Self, JsValue> {
        // A pointer to a function is its index in Rust's own table.
        let own: Table = wasm_bindgen::function_table().dyn_into()?;
        let (stub, helper) = (own.get(stub as *const () as u32)?, own.get(helper as *const () as u32)?);
        let env = object(&[("stub", &stub), ("helper", &helper), ("memory", &wasm_bindgen::memory())])?;
        let exports = instantiate(&adapter::emit(TAG.as_ptr() as u32), &object(&[("env", &env)])?)?;
        let index = own.grow(1)?;
        own.set(index, &export(&exports, "enter")?)?;
        Ok(Self {
            imports: object(&[("env", &exports)])?,
            table: export(&exports, "table")?,
            stub: export(&exports, "stub")?,
            // SAFETY: that index now holds a function of this type.
            enter: unsafe { std::mem::transmute::<usize, Enter>(index as usize) },
        })
    }
}

impl Browser {
    pub fn new(alarm: Rc<RefCell<Alarm>>) -> Self {
        Self {
            alarm,
            root: OnceCell::new(),
            filled_slots: Cell::new(0),
            running: Cell::new(None),
            ticks: Cell::new(0),
            parts: Cell::new(0),
        }
    }

    fn start(&self, routines: &[u8]) -> Result<(), JsValue> {
        let root = Root::new()?;
        let exports = instantiate(routines, &root.imports)?;
        Reflect::set(&root.imports, &"routines".into(), &exports)?;
        self.root.get_or_init(|| root);
        Ok(())
    }

    fn link(&self, wasm: &[u8], slots: &[u32], slots_in_use: u32) -> Result<(), JsValue> {
        let root = self.root.get().ok_or("the routines are not installed")?;
        (self.filled_slots.replace(slots_in_use)..slots_in_use)
            .try_for_each(|slot| root.table.set(slot, &root.stub))?;
        let exports = instantiate(wasm, &root.imports)?;
        slots.iter().zip(0u32..).try_for_each(|(&slot, nth)| root.table.set(slot, &export(&exports, &nth.to_string())?))
    }
}

impl ModuleCompiler for Compiler {
    /// A browser compiles each function at its first call, so there is nothing to do before installing.
    fn compile(&self, wasm: &[u8]) -> Result<CompiledModule, String> {
        Ok(Box::new(wasm.to_vec()))
    }

    fn nanos(&self) -> u64 {
        host::nanos()
    }
}

impl Backend for Browser {
    fn target(&self) -> Target {
        Target { countdown: Some(COUNTDOWN.as_ptr() as u32), ..Target::default() }
    }

    fn compiler(&self) -> Arc<dyn ModuleCompiler> {
        Arc::new(Compiler)
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        job();
    }

    fn install_routines(&self, module: CompiledModule) -> Result<(), String> {
        let wasm = module.downcast::<Vec<u8>>().map_err(|_| "the module is another backend's")?;
        self.start(&wasm).map_err(|error| format!("{error:?}"))
    }

    fn install(&self, module: CompiledModule, slots: &[u32], slots_in_use: u32) -> Result<(), String> {
        let wasm = module.downcast::<Vec<u8>>().map_err(|_| "the module is another backend's")?;
        self.ticks.set(0);
        self.link(&wasm, slots, slots_in_use.min(SLOTS)).map_err(|error| format!("{error:?}"))
    }

    fn empty(&self, slots: &[u32]) -> Result<(), String> {
        let Some(root) = self.root.get() else { return Ok(()) };
        slots.iter().try_for_each(|&slot| root.table.set(slot, &root.stub)).map_err(|error| format!("{error:?}"))
    }

    /// A browser first runs a function as quickly made code, and its optimized code serves only later
    /// calls. A long loop would never get that, so a false alarm now and then has it leave and come back.
    /// That goes by steps rather than by time, so that a link gives the same translations wherever it runs.
    fn tick(&self, vm: &Vm) {
        let parts = if vm.program.sampler.is_some() { SAMPLED_PARTS } else { 1 };
        COUNTDOWN.store(STEPS_PER_TICK / parts, Relaxed);
        if self.parts.replace((self.parts.get() + 1) % parts) != 0 {
            return;
        }
        self.ticks.update(|ticks| ticks + 1);
        let is_reentry_due = self.ticks.get() >= TICKS_TO_FIRST_REENTRY && self.ticks.get().is_power_of_two();
        if vm.is_out_of_time() || is_reentry_due {
            self.alarm.borrow().ring();
        }
    }

    fn enter(&self, jit: &Jit, vm: &mut Vm, slot: u32, registers: Registers) -> Result<Returned, String> {
        let (root, Registers { frame, word, payloads: [a, b, c, d] }) =
            (self.root.get().ok_or("no code is installed")?, registers);
        // A frame in another segment of the stack is taken to have half of the budget under it.
        let left = |(outer, budget): (u32, u32)| budget.checked_sub(frame.wrapping_sub(outer)).unwrap_or(budget / 2);
        let budget = self.running.get().map_or(FRAME_BUDGET, left);
        globals().stack_limit.set(globals().stack_limit.get().min(frame.saturating_add(budget)));
        globals().native_room.update(|room| room.min(NATIVE_BUDGET as i32));

        let outer = (ENGINE.replace((jit, vm)), self.running.replace(Some((frame, budget))));
        let payload = (root.enter)(frame, word, a, b, f64::from_bits(c), f64::from_bits(d), slot);
        ENGINE.set(outer.0);
        self.running.set(outer.1);
        Ok(Returned { payload, tag: TAG.load(Relaxed) })
    }
}
