//! Reading a translation's counters back: how often each block ran, each guard failed and each exit was taken.

use howdah_compiler::Location;
use howdah_compiler::ir::{Helper, Op, Value};
use howdah_compiler::irgen::{Origin, Provenance, Role};
use howdah_trace::{Fate, Place};
use rustc_hash::FxHashMap;

use super::Recorded;
use super::code::{Code, place};

/// A region's index, a block's id and a location.
pub(super) type GuardKey = (u32, u32, Location);

#[derive(Default)]
pub(super) struct Outcome {
    pub entries: u64,
    /// By region and block.
    pub block_runs: FxHashMap<(u32, u32), u64>,
    pub fates: FxHashMap<GuardKey, Fate>,
    pub failures: FxHashMap<GuardKey, u64>,
    /// Each instruction that has exited, and how often.
    pub exits: Vec<(Value, u64)>,
    pub calls: FxHashMap<Place, u64>,
    pub fallbacks: Vec<howdah_trace::Fallback>,
}

fn guard_key(origin: Option<Origin>) -> Option<GuardKey> {
    let Origin { region, block, role: Role::Guard(location), .. } = origin? else { return None };
    Some((region, block.0, location))
}

impl Outcome {
    pub fn of(recorded: &Recorded, code: &Code) -> Self {
        let Some((graph, counters)) = &code.emitted else { return Self::default() };
        let read = |counter: Option<&u32>| {
            let bytes = counter.and_then(|&counter| recorded.counters[code.offset_of(counter)..].first_chunk());
            bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
        };
        let mut outcome = Self { entries: read(counters.blocks.first()), fates: fates(code), ..Self::default() };
        let mut tried = FxHashMap::default();
        for block in graph.cfg().order {
            let mut runs = read(counters.blocks.get(block));
            for &value in &graph.blocks[block].insts {
                let (life, op, exits) = (code.life(value), graph[value].op, read(counters.exits.get(&value)));
                outcome.exits.extend((exits > 0).then_some((value, exits)));
                if let Some(key) = guard_key(life.origin) {
                    let passed_on = if let Op::Branch(_, fails) = op { read(counters.blocks.get(fails)) } else { 0 };
                    *outcome.failures.entry(key).or_default() += exits + passed_on;
                    if !life.is_displaced && matches!(op, Op::Check(_) | Op::Branch(..)) {
                        let most = tried.entry((key.0, key.1)).or_default();
                        *most = runs.max(*most);
                    }
                }
                if let Some(origin) =
                    life.origin.filter(|origin| origin.role == Role::Instruction && !life.is_displaced)
                {
                    outcome.count(place(origin), op, runs);
                }
                runs = runs.saturating_sub(exits);
            }
        }
        outcome.infer_runs(&recorded.provenance, &tried);
        outcome
    }

    /// Counts the blocks whose own code is all gone, from how often their guards were `tried` or from their calls.
    fn infer_runs(&mut self, provenance: &Provenance, tried: &FxHashMap<(u32, u32), u64>) {
        for ((region, call), index) in provenance.regions.iter().zip(0..) {
            let entered =
                call.map_or(Some(self.entries), |call| self.block_runs.get(&(call.region, call.block.0)).copied());
            for (nth, block) in region.blocks.iter().enumerate() {
                let key = (index, block.id.0);
                let failed = block.guards.iter().filter_map(|guard| self.failures.get(&(index, key.1, guard.location)));
                let is_only_entered = nth == 0 && region.arcs.iter().all(|&(_, to)| to != block.id);
                if let Some(tried) = tried.get(&key).copied().or(entered.filter(|_| is_only_entered)) {
                    self.block_runs.entry(key).or_insert(tried.saturating_sub(failed.sum()));
                }
            }
        }
        for (index, (region, call)) in provenance.regions.iter().enumerate().rev() {
            let heads = region.chain(region.key.pc).filter_map(|head| self.block_runs.get(&(index as u32, head.id.0)));
            if let (Some(call), Some(runs)) = (call, heads.copied().reduce(|a, b| a + b)) {
                self.block_runs.entry((call.region, call.block.0)).or_insert(runs);
            }
        }
    }

    fn count(&mut self, at: Place, op: Op, runs: u64) {
        // A jump may be one of several into a block, so it says too little.
        if !matches!(op, Op::Jump(_)) {
            let most = self.block_runs.entry((at.region, at.block)).or_default();
            *most = runs.max(*most);
        }
        match op {
            Op::Call(..) => *self.calls.entry(at).or_default() += runs,
            Op::Invoke(helper, _) if runs > 0 && helper != Helper::Yield => {
                self.fallbacks.push(howdah_trace::Fallback { at, is_interpreted: helper == Helper::Interpret, runs });
            }
            _ => {}
        }
    }
}

/// What became of the guards that tests were generated for. One is removed once all of its tests are.
fn fates(code: &Code) -> FxHashMap<GuardKey, Fate> {
    let mut removals: FxHashMap<GuardKey, Option<usize>> = FxHashMap::default();
    for life in code.lives.iter().filter(|life| life.was_test) {
        if let Some(key) = guard_key(life.origin) {
            let removal = removals.entry(key).or_insert(life.removed_at);
            *removal = removal.zip(life.removed_at).map(|(one, other)| one.max(other));
        }
    }
    let fate =
        |stage: Option<usize>| stage.map_or(Fate::Kept, |stage| Fate::Removed(code.ir.stages[stage].pass.clone()));
    removals.into_iter().map(|(key, stage)| (key, fate(stage))).collect()
}
