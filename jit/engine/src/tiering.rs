//! Deciding when a function is profiled, and which of its source keys are compiled.

use std::collections::BTreeSet;
use std::rc::Rc;

use howdah_bytecode::{Op, Pc};
use howdah_compiler::SourceKey;
use howdah_compiler::select::cover;
use howdah_runtime::sampling::Activity;
use howdah_runtime::{Func, FuncId, Heat, Result, Vm};
use howdah_trace::Event;

use crate::Dump;
use crate::cache::Tier;
use crate::entry::entry_key;
use crate::jit::{Jit, State};
use crate::live::Growing;
use crate::profiler::Window;

/// How many calls and iterations pass between looks at whether a batch has finished.
const POLL_INTERVAL: i32 = 200;
/// The most functions that one request brings along, as its callees, to be called directly.
const MAX_CALLEES: usize = 12;
/// A callee with a longer wait than this is brought along only once it has run for a part of that.
const MAX_WAIT_SKIPPED: i32 = 20_000;

/// Where one function stands.
#[derive(Default)]
pub(crate) struct Tiering {
    /// Set while it is being profiled.
    pub window: Option<Window>,
    /// Set while a live region is being selected in it.
    pub growing: Option<Box<Growing>>,
    /// Whether its profile has had a whole window, rather than only a look while a caller's was open.
    pub is_profiled: bool,
    /// The calls and iterations that it has been told to wait for, since it was profiled.
    pub wait: i32,
    /// How much of that wait it did before it was profiled.
    pub waited_early: i32,
    /// In a server, the request since which it has been gathering the heat to be profiled.
    pub heating_since: u64,
    /// How many windows its heat has opened.
    windows: u32,
    /// The keys that its optimized regions were asked for at.
    pub heads: Vec<SourceKey>,
    /// The instructions at which a running frame can enter a translation, with its slot. The function itself has
    /// the slots for calls.
    pub entry_points: Vec<(Pc, u32)>,
    /// The cost of what has been compiled for it since it was last compiled again.
    pub cost: u32,
    /// How many of its translations are being compiled.
    pub pending: u32,
    /// Whether those rely on something that has stopped holding since.
    pub is_stale: bool,
    pub recompilations: u32,
    /// Unplanned exits from its translations since it was last compiled.
    pub exits: u32,
    /// In a server, the request from which those have been counted.
    pub exits_since: u64,
    /// The functions whose profiles those exits have had extended.
    pub exited_in: BTreeSet<FuncId>,
}

impl Tiering {
    #[inline]
    pub fn slot_at(&self, pc: Pc) -> Option<u32> {
        self.entry_points.iter().find(|&&(known, _)| known == pc).map(|&(_, slot)| slot)
    }

    pub fn add_entry_point(&mut self, pc: Pc, slot: u32) {
        self.entry_points.retain(|&(other, _)| other != pc);
        self.entry_points.push((pc, slot));
    }
}

impl Jit {
    pub(crate) fn heat(&self, vm: &mut Vm, func: &Rc<Func>, heat: Heat) -> Result<()> {
        self.state.borrow_mut().heat(vm, func, heat);
        self.raise_failure(vm)
    }
}

impl State {
    fn heat(&mut self, vm: &mut Vm, func: &Rc<Func>, heat: Heat) {
        if self.is_leaving_it_to_leader(vm) {
            return func.heat.set(vm.program.initial_heat);
        }
        self.pump(vm);
        self.record(|recorder| recorder.warmed(func.id));
        // A frame this large is never compiled, and would be slow to profile.
        if func.decl.local_count > self.settings.max_live_locations {
            return;
        }
        let (frame, pc) = vm.position();
        let key = match heat {
            Heat::Call => entry_key(func, frame, pc),
            Heat::Loop | Heat::Catch => Some(SourceKey::within(func.id, pc)),
            Heat::Resume => {
                (!matches!(func.decl.code[pc as usize], Op::YieldFrom)).then(|| SourceKey::within(func.id, pc + 1))
            }
        };
        let tiering = self.tiering(func.id);
        let is_busy = tiering.window.is_some() || tiering.pending > 0;
        let is_new = !is_busy && tiering.heads.is_empty();
        let must_wait = match tiering.is_profiled {
            true => is_new && self.wait_longer(vm, func),
            false => is_new && (self.cool_if_rare(vm, func) || self.wait_to_profile(vm, func)),
        };
        if must_wait {
            return;
        }
        if let Some(key) = key.filter(|&key| !is_busy && !self.cache.is_taken(key) && self.is_within_budget()) {
            self.request(vm, func, key, heat);
            self.pump(vm);
        }
        func.heat.set(if self.is_compiling() { POLL_INTERVAL } else { self.settings.hot as i32 });
    }

    /// Does the next thing for a key that has no optimized translation.
    fn request(&mut self, vm: &mut Vm, func: &Rc<Func>, key: SourceKey, heat: Heat) {
        let is_seen = self.profiles.get(&func.id).is_some_and(|profile| profile.count_at(key.pc) > 0);
        if is_seen && self.tiering(func.id).is_profiled {
            let heads = self.heads_for(func, key, heat);
            self.tiering(func.id).heads.extend(&heads);
            self.optimize(vm, func.id, &heads);
        } else if self.has_profiles() && self.tiering(func.id).windows <= self.settings.recompilations {
            self.tiering(func.id).windows += 1;
            self.start_profiling(func, true);
        } else if self.cache.slot_to_enter(key).is_none() {
            // A generator that is being resumed has yet to get what is sent to it, so its types are not live yet.
            match heat {
                Heat::Resume => self.translate_selected(vm, key, false),
                Heat::Call | Heat::Loop | Heat::Catch => self.translate_live(vm, key),
            }
        }
    }

    /// The keys to compile when `key` is hot.
    fn heads_for(&self, func: &Func, key: SourceKey, heat: Heat) -> Vec<SourceKey> {
        let profile = &self.profiles[&func.id];
        let entries =
            profile.entries.iter().filter(|(_, count)| **count > 1).map(|(&args, _)| SourceKey::entry(func, args));
        let entries: Vec<SourceKey> = entries.filter(|&entry| !self.cache.is_taken(entry)).collect();
        match heat {
            // A function that is called often will soon come to its loops by its entry.
            Heat::Loop if !entries.is_empty() && !func.decl.is_generator => entries,
            // The interpreter will soon be at the head of the outermost loop that it has gone round.
            Heat::Loop => {
                let back_jumps =
                    func.decl.code.iter().zip(0..).skip(key.pc as usize).flat_map(|(op, pc)| op.successors(pc));
                let outer = back_jumps.filter(|&head| {
                    head < key.pc && matches!(func.decl.code[head as usize], Op::LoopHead) && profile.count_at(head) > 1
                });
                vec![
                    outer
                        .min()
                        .map(|head| SourceKey::within(func.id, head))
                        .filter(|&outer| !self.cache.is_taken(outer))
                        .unwrap_or(key),
                ]
            }
            Heat::Call | Heat::Catch | Heat::Resume => vec![key],
        }
    }

    /// Queues optimized regions for a function from these keys, and for the profiled functions that they call.
    fn optimize(&mut self, vm: &mut Vm, func: FuncId, heads: &[SourceKey]) {
        let mut callees = vm.sampled_as(Activity::Compiling, |vm| self.optimize_alone(vm, func, heads));
        let mut brought = 0;
        while let Some(key) = callees.pop().filter(|_| brought < MAX_CALLEES) {
            let count = self.profiles.get(&key.func).map_or(0, |profile| profile.count_at(key.pc));
            // One that has most of a long wait still ahead of it is too large for how seldom it runs.
            let (left, wait) = (vm.func(key.func).heat.get(), self.tiering(key.func).wait);
            let is_far_off = wait > MAX_WAIT_SKIPPED && (wait / 4 * 3..=wait).contains(&left);
            if count > u64::from(self.settings.window / 20) && !is_far_off && !self.cache.is_taken(key) {
                self.tiering(key.func).heads.push(key);
                callees.extend(vm.sampled_as(Activity::Compiling, |vm| self.optimize_alone(vm, key.func, &[key])));
                brought += 1;
            }
        }
    }

    fn optimize_alone(&mut self, vm: &mut Vm, id: FuncId, heads: &[SourceKey]) -> Vec<SourceKey> {
        let func = vm.func(id).clone();
        self.stop_profiling(vm, &func);
        let mut regions = self.attempt(vm, |context| cover(context, heads)).unwrap_or_default();
        regions.retain(|region| heads.contains(&region.key) || !self.cache.is_taken(region.key));
        if self.dumps.contains(&Dump::Profile) {
            let selected: Vec<_> = regions.iter().flat_map(|region| &region.blocks).map(|block| block.id).collect();
            vm.host.write_error(self.profiles[&id].to_dot(&func, &selected).as_bytes());
        }
        let covering = regions.iter().map(|region| region.key).filter(|key| !heads.contains(key));
        self.tiering(id).heads.extend(covering);
        regions.into_iter().flat_map(|region| self.translate(vm, region, Tier::Optimized)).collect()
    }

    /// Compiles all of a function's regions again, from what its exits have added to the profiles.
    pub fn recompile(&mut self, vm: &mut Vm, id: FuncId) {
        self.record(|recorder| recorder.event(id, Event::RECOMPILING));
        self.stats.recompilations += 1;
        let tiering = self.tiering(id);
        tiering.recompilations += 1;
        (tiering.exits, tiering.cost) = (0, 0);
        let (heads, exited_in) = (tiering.heads.clone(), std::mem::take(&mut tiering.exited_in));
        exited_in.into_iter().for_each(|func| self.stop_profiling(vm, vm.func(func)));
        self.optimize(vm, id, &heads);
    }

    pub fn is_optimized(&mut self, func: FuncId) -> bool {
        !self.tiering(func).heads.is_empty()
    }
}
