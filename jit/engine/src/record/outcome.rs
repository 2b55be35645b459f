//! Reading a translation's counters back: how often each block ran, each guard failed and each exit was taken.

use howdah_compiler::Location;
use howdah_compiler::ir::{Helper, Op, Value};
use howdah_compiler::irgen::{Origin, Provenance, Role};
use howdah_trace::{Fate, Place};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, place};
use super::{Recorded, Recorder};

/// A region's index, a block's id and a location.
pub(super) type GuardKey = (u32, u32, Location);

#[derive(Default)]
pub(super) struct Outcome {
    pub entries: u64,
    /// By region and block.
    pub block_runs: FxHashMap<(u32, u32), u64>,
    pub fates: FxHashMap<GuardKey, Fate>,
    pub failures: FxHashMap<GuardKey, u64>,
    /// The guards that are tested before their blocks are reached.
    pub hoisted: FxHashSet<GuardKey>,
    /// The guard that each instruction tests, if it does.
    pub guards: FxHashMap<Value, GuardKey>,
    /// Each instruction that has exited, and how often.
    pub exits: Vec<(Value, u64)>,
    pub calls: FxHashMap<Place, u64>,
    pub fallbacks: Vec<howdah_trace::Fallback>,
}

fn guard_key(origin: Option<Origin>) -> Option<GuardKey> {
    let Origin { region, block, role: Role::Guard(location), .. } = origin? else { return None };
    Some((region, block.0, location))
}

/// The row of the guard map that a test belongs to. A loop's head tests what the blocks of its body rely on, so the
/// row may be in the nearest of those.
fn row(provenance: &Provenance, origin: Option<Origin>) -> Option<GuardKey> {
    let (index, _, location) = guard_key(origin)?;
    let (region, _) = &provenance.regions[index as usize];
    let mut reached = vec![region.block(origin?.block)?];
    let mut next = 0;
    while let Some(&block) = reached.get(next) {
        if block.guards.iter().any(|guard| guard.location == location) {
            return Some((index, block.id.0, location));
        }
        let followers = region.targets(block.id).flat_map(|target| region.chain(target.start));
        for follower in region.chain(block.start).chain(followers) {
            if reached.iter().all(|known| known.id != follower.id) {
                reached.push(follower);
            }
        }
        next += 1;
    }
    None
}

impl Outcome {
    pub fn of(recorder: &Recorder, recorded: &Recorded, code: &Code) -> Self {
        let Some((graph, counters)) = &code.emitted else { return Self::default() };
        let read = |counter: Option<&u32>| counter.map_or(0, |&counter| recorded.counters.read(counter));
        let counts = code.plan.counts(recorded.counters);
        let provenance = &recorded.provenance;
        let fates = fates(provenance, code);
        let mut outcome = Self { entries: counts[0], fates, ..Self::default() };
        // By region and block: how often its guards were tried where it starts, and how often they failed there.
        let mut tried: FxHashMap<(u32, u32), (Option<u64>, u64)> = FxHashMap::default();
        for block in graph.cfg().order {
            let mut runs = counts[block];
            for &value in &graph.blocks[block].insts {
                let (life, op, exits) = (code.life(value), graph[value].op, read(counters.exits.get(&value)));
                outcome.exits.extend((exits > 0).then_some((value, exits)));
                let passed_on = if let Op::Branch(_, fails) = op { counts[fails] } else { 0 };
                let is_test = matches!(op, Op::Check(_) | Op::Guard(_) | Op::Branch(..));
                let own = row(provenance, life.origin);
                if let Some(key) = own.or_else(|| row(provenance, life.absorbed)) {
                    // A call also exits when its callee throws, which fails no guard.
                    let failures = match (op, &graph[value].exit) {
                        (Op::Call(..), Some(exit)) => recorder.exits[&recorded.exit_ids[exit.state as usize]].unplanned,
                        _ => exits + passed_on,
                    };
                    outcome.guards.insert(value, key);
                    *outcome.failures.entry(key).or_default() += failures;
                    let is_in_place = guard_key(life.origin) == Some(key) && !life.is_displaced;
                    if is_in_place && is_test {
                        let (most, failed) = tried.entry((key.0, key.1)).or_default();
                        *most = Some(runs).max(*most);
                        *failed += failures;
                    }
                    if is_test || own.is_none() {
                        outcome.fates.insert(key, Fate::Kept);
                    }
                    let is_moved = own.is_none() || life.is_hoisted || guard_key(life.origin) != Some(key);
                    if is_moved && (is_test || own.is_none()) {
                        outcome.hoisted.insert(key);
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
        outcome.infer_runs(provenance, &tried);
        outcome
    }

    /// Counts the blocks whose own code is all gone, from how often their guards were `tried` or from their calls.
    fn infer_runs(&mut self, provenance: &Provenance, tried: &FxHashMap<(u32, u32), (Option<u64>, u64)>) {
        for ((region, call), index) in provenance.regions.iter().zip(0..) {
            let entered =
                call.map_or(Some(self.entries), |call| self.block_runs.get(&(call.region, call.block.0)).copied());
            for (nth, block) in region.blocks.iter().enumerate() {
                let key = (index, block.id.0);
                let (tried, failed) = tried.get(&key).copied().unwrap_or_default();
                let is_only_entered = nth == 0 && region.arcs.iter().all(|&(_, to)| to != block.id);
                if let Some(tried) = tried.or(entered.filter(|_| is_only_entered)) {
                    self.block_runs.entry(key).or_insert(tried.saturating_sub(failed));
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
            Op::Invoke(helper, _) if runs > 0 && helper.is_slow_path() => {
                self.fallbacks.push(howdah_trace::Fallback { at, is_interpreted: helper == Helper::Interpret, runs });
            }
            _ => {}
        }
    }
}

/// What became of the guards that tests were generated for. One is removed once all of its tests are.
fn fates(provenance: &Provenance, code: &Code) -> FxHashMap<GuardKey, Fate> {
    let mut removals: FxHashMap<GuardKey, Option<usize>> = FxHashMap::default();
    for life in code.lives.iter().filter(|life| life.was_test) {
        if let Some(key) = row(provenance, life.origin) {
            let removal = removals.entry(key).or_insert(life.removed_at);
            *removal = removal.zip(life.removed_at).map(|(one, other)| one.max(other));
        }
    }
    let fate =
        |stage: Option<usize>| stage.map_or(Fate::Kept, |stage| Fate::Removed(code.ir.stages[stage].pass.clone()));
    removals.into_iter().map(|(key, stage)| (key, fate(stage))).collect()
}
