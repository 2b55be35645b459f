//! The JIT's state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use howdah_compiler::profile::Profile;
use howdah_compiler::settings::{PgoSelector, Selector, Settings};
use howdah_compiler::{Context, Facts, SourceKey};
use howdah_runtime::heap::layout::FixedAddresses;
use howdah_runtime::vm::Reentry;
use howdah_runtime::{FuncId, Result, Vm};
use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::compile::Queue;
use crate::economy::Following;
use crate::invalidate::Dependents;
use crate::record::Recorder;
use crate::tiering::Tiering;
use crate::{Backend, Dump, Stats};

pub struct Jit {
    pub(crate) backend: Rc<dyn Backend>,
    /// It is never borrowed while PHP runs.
    pub(crate) state: RefCell<State>,
    /// How the interpreter goes on, once the code that it entered has returned `Resume`.
    pub(crate) reentry: Cell<Option<Reentry>>,
}

pub(crate) struct State {
    pub backend: Rc<dyn Backend>,
    pub settings: Settings,
    pub dumps: Vec<Dump>,
    pub addresses: FixedAddresses,
    pub profiles: FxHashMap<FuncId, Profile>,
    /// By function id, as far as the JIT has heard of them.
    pub funcs: Vec<Tiering>,
    pub cache: Cache,
    pub dependents: Dependents,
    pub queue: Queue,
    pub stats: Stats,
    /// The cost of all that has been compiled.
    pub compiled_cost: u64,
    /// How often compiled code has handed the instruction at each site to the interpreter.
    pub fallbacks: crate::fallbacks::Fallbacks,
    /// Set while another engine compiles for this one.
    pub following: Option<Following>,
    /// A failure of the compiler that must end the script.
    pub failure: Option<String>,
    /// Set while a trace is being recorded.
    pub recorder: Option<Recorder>,
}

impl Jit {
    /// Makes a JIT for the entered heap.
    pub(crate) fn new(backend: Box<dyn Backend>, mut settings: Settings, dumps: Vec<Dump>) -> Self {
        if settings.selector != Selector::Tracelet {
            settings.pgo_selector = PgoSelector::Off;
        }
        if settings.asserts {
            howdah_runtime::heap::poison_freed_blocks();
        }
        let backend: Rc<dyn Backend> = backend.into();
        let state = State {
            backend: backend.clone(),
            settings,
            dumps,
            addresses: FixedAddresses::of_entered_heap(),
            profiles: FxHashMap::default(),
            funcs: Vec::new(),
            cache: Cache::default(),
            dependents: Dependents::default(),
            queue: Queue::default(),
            stats: Stats::default(),
            compiled_cost: 0,
            fallbacks: Default::default(),
            following: None,
            failure: None,
            recorder: None,
        };
        Self { backend, state: RefCell::new(state), reentry: Cell::new(None) }
    }

    pub(crate) fn initial_heat(&self) -> i32 {
        let settings = &self.state.borrow().settings;
        if settings.selector == Selector::None { i32::MAX } else { settings.warm as i32 }
    }

    pub(crate) fn stats(&self, vm: &Vm) -> Stats {
        let state = self.state.borrow();
        Stats { fallbacks: state.rank_fallbacks(vm), ..state.stats.clone() }
    }

    /// Ends the script if the compiler has failed under `jit.verify`.
    pub(crate) fn raise_failure(&self, vm: &mut Vm) -> Result<()> {
        let failure = self.state.borrow_mut().failure.take();
        failure.map_or(Ok(()), |failure| Err(vm.fatal(format!("The JIT failed: {failure}"))))
    }

    pub(crate) fn has_asserts(&self) -> bool {
        self.state.borrow().settings.asserts
    }

    /// Whether it can compile no more, for as long as it lives.
    pub(crate) fn is_full(&self, vm: &Vm) -> bool {
        let state = self.state.borrow();
        !state.has_budget_left() || !state.cache.has_room(vm)
    }
}

impl State {
    /// Lends the compiler its view of the program.
    pub fn with_context<T>(&self, vm: &Vm, action: impl FnOnce(Context<'_>) -> T) -> T {
        let is_translated = |key: SourceKey| self.cache.slot_to_enter(key).is_some();
        action(Context {
            facts: Facts::of(vm),
            settings: &self.settings,
            profiles: &self.profiles,
            addresses: self.addresses,
            sparing_factor: self.sparing_factor(),
            is_translated: &is_translated,
        })
    }

    pub fn tiering(&mut self, func: FuncId) -> &mut Tiering {
        let index = func.0 as usize;
        if self.funcs.len() <= index {
            self.funcs.resize_with(index + 1, Tiering::default);
        }
        &mut self.funcs[index]
    }

    pub fn has_profiles(&self) -> bool {
        self.settings.pgo_selector != PgoSelector::Off
    }

    /// Whether each optimized region is one path, which would be left as often if it were compiled again.
    pub fn has_straight_regions(&self) -> bool {
        matches!(self.settings.pgo_selector, PgoSelector::HotTrace | PgoSelector::HotBlock)
    }

    /// Notes a failure of the compiler. Unless `jit.verify` is on, the code is simply left to the interpreter.
    pub fn fail(&mut self, problem: String) {
        self.stats.compiler_failures += 1;
        self.record(|recorder| recorder.failed(&problem));
        if self.settings.verify {
            self.failure.get_or_insert(problem);
        }
    }

    /// Runs a part of the compiler, and treats a panic in it as a failure.
    pub fn attempt<T>(&mut self, vm: &Vm, action: impl FnOnce(Context<'_>) -> T) -> Option<T> {
        self.record(|recorder| recorder.attempting(vm.running().id));
        let attempt = std::panic::AssertUnwindSafe(|| self.with_context(vm, action));
        std::panic::catch_unwind(attempt).map_err(|_| self.fail("the compiler panicked".to_owned())).ok()
    }
}
