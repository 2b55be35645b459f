//! Recording a trace. The rest of the engine calls in at each decision, and does nothing more while this is off.
//!
//! The recorder keeps the compiler's own structures, and puts them into words only when the trace is asked for.

mod code;
mod counting;
mod describe;
mod outcome;
mod sources;
mod spots;
mod time;
mod translation;
mod uncompiled;

use std::sync::Arc;

pub(crate) use code::Batch;
use code::Code;
use howdah_compiler::ir::{ExitKind, Op};
use howdah_compiler::irgen::{Origin, Provenance, Role};
use howdah_compiler::select::inline::Decision;
use howdah_compiler::settings::Named;
use howdah_compiler::types::Type;
use howdah_compiler::wasm::Translation;
use howdah_compiler::{LiveFrame, LiveTypes, Location, SourceKey};
use howdah_runtime::heap::Words;
use howdah_runtime::sampling::Ticker;
use howdah_runtime::{FuncId, Vm};
use howdah_trace::{Event, Id, Trace};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use sources::Sources;
use spots::Spots;

use crate::cache::Tier;
use crate::jit::State;
use crate::observe::{Observation, observe};
use crate::{Engine, Jit, ModuleCompiler};

/// These bound the recorder's memory. The trace itself is bounded more tightly, by what is hottest.
const MAX_TRANSLATIONS: usize = 4000;
const MAX_EVENTS: usize = 40_000;
const MAX_CODE_BYTES: usize = 2 * howdah_trace::MAX_WRITTEN_BYTES;
/// Counters for the blocks and exits that passes may add.
const SPARE_COUNTERS: usize = 16;
/// An exit's types are looked at the first few times, and then at this interval. It is prime so as not to
/// fall in step with a loop.
const SAMPLING_INTERVAL: u64 = 61;

/// How much of what has been recorded a trace is to hold.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The topic whose time it holds, or `None` for all.
    pub topic: Option<u32>,
    /// How much text of IR and WebAssembly. With `None` it has no profiles or translations at all.
    pub max_code_bytes: Option<usize>,
}

pub(crate) struct Recorder {
    clock: Arc<dyn ModuleCompiler>,
    started: u64,
    translations: Vec<Recorded>,
    /// For each translation in the queue.
    waiting: Vec<Option<Code>>,
    code_bytes: usize,
    events: Vec<Happening>,
    /// By the cache's id.
    exits: FxHashMap<u32, SeenExit>,
    /// The functions that have used up their heat.
    warm: FxHashSet<FuncId>,
    /// The function that was running when the compiler was last called on, and so is blamed if that fails.
    attempted: FuncId,
    /// The state of a generator of random numbers.
    random: u64,
    /// The functions of the translations that there was no room for.
    missed: FxHashSet<FuncId>,
    missed_translations: u64,
    missed_events: u64,
}

struct Recorded {
    key: SourceKey,
    tier: Tier,
    generation: u32,
    provenance: Provenance,
    /// For each region.
    arcs: Vec<Vec<howdah_trace::Arc>>,
    decisions: Vec<Decision>,
    /// The cache's id for each of its exit states.
    exit_ids: Vec<u32>,
    /// The words that its code counts in.
    counters: Words,
    first_spot: u32,
    /// Set once its batch has come back.
    code: Option<Code>,
    is_installed: bool,
}

struct Happening {
    nanos: u64,
    func: FuncId,
    translation: Option<Id>,
    kind: &'static str,
    detail: String,
}

/// What the engine has seen of an exit state.
struct SeenExit {
    kind: ExitKind,
    count: u64,
    /// How many of those were for a value or a path that the code had no case for, rather than for an exception, say.
    unplanned: u64,
    /// The guards that leave by it.
    guards: Vec<(Location, Type)>,
    /// The types that failed them, or that the instruction found.
    found: Vec<(Option<Location>, Type)>,
}

impl Engine {
    /// Has all that runs from now on recorded and sampled. A host with threads must keep the ticker ticking.
    pub fn start_recording(&mut self) -> Ticker {
        self.with_parts(|vm, tiers| {
            tiers.sources.replace(Some(Sources::new(vm.host.monotonic_nanos())));
            if let Some(jit) = &tiers.jit {
                jit.state.borrow_mut().recorder = Some(Recorder::new(jit.backend.compiler()));
            }
            vm.start_sampling()
        })
    }

    /// The trace of a run that has ended with this status, if it was recorded.
    pub fn trace(&mut self, status: i32) -> Option<Trace> {
        let trace = self.trace_so_far(status, Extent { topic: None, max_code_bytes: Some(usize::MAX) });
        self.with_parts(|_, tiers| tiers.sources.take());
        trace
    }

    /// A trace of what has been recorded so far. Recording goes on.
    pub fn trace_so_far(&mut self, status: i32, extent: Extent) -> Option<Trace> {
        self.with_parts(|vm, tiers| {
            let state = tiers.jit.as_ref().map(|jit| jit.state.borrow());
            Some(describe::trace(vm, tiers.sources.borrow().as_ref()?, state.as_deref(), status, extent))
        })
    }
}

impl Jit {
    /// Makes a tick for the compiled code that has run its countdown down, if the VM is sampled.
    pub(crate) fn charge_compiled_time(&self, vm: &mut Vm) {
        vm.charge_owed_time(|written| self.state.borrow_mut().recorder.as_mut()?.choose_spot(written));
    }
}

impl State {
    #[inline]
    pub fn record(&mut self, action: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.recorder {
            action(recorder);
        }
    }

    /// Notes a translation that is about to be queued.
    pub fn record_translation(
        &mut self,
        vm: &mut Vm,
        Translation { graph, links, .. }: &Translation,
        provenance: Option<Provenance>,
        decisions: Vec<Decision>,
        tier: Tier,
    ) {
        let generation = self.tiering(graph.key.func).recompilations;
        let (Some(recorder), Some(provenance)) = (&mut self.recorder, provenance) else { return };
        if recorder.translations.len() == MAX_TRANSLATIONS {
            recorder.missed_translations += 1;
            recorder.missed.insert(graph.key.func);
            return recorder.waiting.push(None);
        }
        let exit_ids: Vec<u32> = links.exits.iter().map(|&(id, _)| id).collect();
        let mut counted = graph.blocks.len() + SPARE_COUNTERS;
        for &value in graph.blocks.iter().flat_map(|block| &block.insts) {
            let (Some(exit), Some(state)) = (&graph[value].exit, graph.exit_state(value)) else { continue };
            let unseen =
                || SeenExit { kind: state.kind, count: 0, unplanned: 0, guards: Vec::new(), found: Vec::new() };
            let seen = recorder.exits.entry(exit_ids[exit.state as usize]).or_insert_with(unseen);
            if let Some(Origin { role: Role::Guard(location), .. }) = provenance.origin(value) {
                seen.guards.push((location, if let Op::Check(ty) = graph[value].op { ty } else { Type::NEVER }));
            }
            counted += 1;
        }
        let counters = Words::new(counted);
        let index = recorder.translations.len();
        let spots = Spots::new(vm, graph, &provenance);
        let first_spot = spots.first;
        let keeps_text = recorder.code_bytes < MAX_CODE_BYTES;
        let code = Code::new(index, graph, &provenance, counters, spots, keeps_text);
        recorder.waiting.push(Some(code));
        let regions = provenance.regions.iter().map(|(region, _)| region);
        let arcs = regions.map(|region| describe::arcs(region, self.profiles.get(&region.key.func))).collect();
        let key = graph.key;
        recorder.translations.push(Recorded {
            key,
            tier,
            generation,
            provenance,
            arcs,
            decisions,
            exit_ids,
            counters,
            first_spot,
            code: None,
            is_installed: false,
        });
        recorder.note(key.func, Some(index), Event::SELECTED, "");
    }
}

impl Recorder {
    fn new(clock: Arc<dyn ModuleCompiler>) -> Self {
        Self {
            started: clock.nanos(),
            clock,
            translations: Vec::new(),
            waiting: Vec::new(),
            code_bytes: 0,
            events: Vec::new(),
            exits: FxHashMap::default(),
            warm: FxHashSet::default(),
            attempted: FuncId::NOTHING,
            random: 1,
            missed: FxHashSet::default(),
            missed_translations: 0,
            missed_events: 0,
        }
    }

    fn note(&mut self, func: FuncId, translation: Option<usize>, kind: &'static str, detail: &str) {
        if self.events.len() == MAX_EVENTS {
            self.missed_events += 1;
            return;
        }
        let (nanos, translation) = (self.clock.nanos() - self.started, translation.map(|index| index as Id + 1));
        self.events.push(Happening { nanos, func, translation, kind, detail: detail.to_owned() });
    }

    pub fn event(&mut self, func: FuncId, kind: &'static str) {
        self.note(func, None, kind, "");
    }

    pub fn warmed(&mut self, func: FuncId) {
        self.warm.insert(func);
    }

    pub fn attempting(&mut self, func: FuncId) {
        self.attempted = func;
    }

    pub fn failed(&mut self, problem: &str) {
        self.note(self.attempted, None, Event::FAILED, problem.lines().next().unwrap_or_default());
    }

    /// A spot of the translation that has written one, chosen by what has run there.
    fn choose_spot(&mut self, written: u32) -> Option<u32> {
        // Knuth's linear congruential generator, whose high bits are the random ones.
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let index = self.translations.partition_point(|recorded| recorded.first_spot <= written).checked_sub(1)?;
        let recorded = &mut self.translations[index];
        let code = recorded.code.as_mut()?;
        code.spots.choose(&code.plan.counts(recorded.counters), self.random >> 16)
    }

    /// What goes to the background with all the translations that are waiting.
    pub fn take_batch(&mut self) -> Batch {
        Batch(std::mem::take(&mut self.waiting))
    }

    pub fn finish_batch(&mut self, batch: Batch, is_installed: bool) {
        for code in batch.0.into_iter().flatten() {
            self.code_bytes += code.text_bytes();
            let (index, func) = (code.index, self.translations[code.index].key.func);
            (self.translations[index].code, self.translations[index].is_installed) = (Some(code), is_installed);
            self.attempted = func;
            self.note(func, Some(index), if is_installed { Event::INSTALLED } else { Event::FAILED }, "");
        }
    }

    /// Notes an exit that has come back to the engine, whose frames have been rebuilt.
    pub fn exit(&mut self, vm: &Vm, id: u32, is_unplanned: bool) {
        let Some(seen) = self.exits.get_mut(&id) else { return };
        seen.count += 1;
        seen.unplanned += u64::from(is_unplanned);
        let (frame, pc) = vm.position();
        let func = vm.func(frame.func());
        let Some(code) = func.code().filter(|_| seen.count < 8 || seen.count % SAMPLING_INTERVAL == 0) else { return };
        let live = LiveFrame { vm, code, frame, pc };
        let found = match seen.kind {
            ExitKind::Guard | ExitKind::Miss => {
                let types = seen.guards.iter().map(|&(location, wanted)| (location, live.type_of(location), wanted));
                types.filter(|(_, ty, wanted)| !ty.is(*wanted)).map(|(location, ty, _)| (Some(location), ty)).collect()
            }
            ExitKind::Slow => match observe(&live, func, &func.decl.code[pc as usize], &mut Default::default()) {
                Some(Observation::Finds(ty)) => vec![(None, ty)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        for found in found {
            if !seen.found.contains(&found) && seen.found.len() < 32 {
                seen.found.push(found);
            }
        }
    }
}

impl Recorded {
    fn selector(&self, state: &State) -> &'static str {
        if self.tier == Tier::Live { state.settings.selector.name() } else { state.settings.pgo_selector.name() }
    }
}
