//! Putting one translation into a trace's words: its regions, its exits and its calls.

use howdah_compiler::ir::{Callee, Op, Value};
use howdah_compiler::irgen::Role;
use howdah_compiler::select::inline::{Decision, Excess};
use howdah_trace::words::number;
use howdah_trace::{self as trace, Fate, Place};
use rustc_hash::FxHashMap;

use super::code::{Code, place};
use super::describe::Describer;
use super::outcome::Outcome;
use super::{Recorded, Recorder};
use crate::cache::Tier;
use crate::jit::State;

fn rule(Excess { measure, value, rule, limit }: Excess) -> String {
    let shown = |figure: f64| if figure.fract() == 0.0 { number(figure as u64) } else { format!("{figure:.3}") };
    format!("{measure} is {}, and {rule} is {}", shown(value), shown(limit))
}

impl Describer<'_> {
    pub(super) fn translation(
        &mut self,
        state: &State,
        recorder: &Recorder,
        recorded: &Recorded,
    ) -> trace::Translation {
        let code = recorded.code.as_ref();
        let outcome = code.filter(|_| recorded.is_installed).map(|code| Outcome::of(recorder, recorded, code));
        let mut regions = Vec::new();
        for ((region, call), index) in recorded.provenance.regions.iter().zip(0..) {
            let graph = self.region(recorded, index, outcome.as_ref());
            regions.push(trace::Region { function: self.id(region.key.func), call: call.map(place), graph });
        }
        let outcome = outcome.unwrap_or_default();
        let mut translation = trace::Translation {
            calls: self.decisions(&recorded.decisions, &outcome),
            function: self.id(recorded.key.func),
            key: recorded.key.to_string(),
            tier: if recorded.tier == Tier::Live { "live" } else { "optimized" }.to_owned(),
            selector: recorded.selector(state).to_owned(),
            generation: recorded.generation,
            is_installed: recorded.is_installed,
            entries: outcome.entries,
            regions,
            ..Default::default()
        };
        if let Some(code) = code {
            self.add_exits(&mut translation, recorder, recorded, code, &outcome);
            if recorded.tier == Tier::Optimized {
                self.add_undecided_calls(&mut translation, recorded, code, &outcome);
            }
            translation.wasm_bytes = code.wasm_bytes;
        }
        translation.fallbacks = outcome.fallbacks;
        translation
    }

    pub(super) fn listings(&self, code: &Code) -> (trace::Ir, Vec<trace::WasmRun>) {
        let mut ir = code.ir.clone();
        ir.lines.iter_mut().for_each(|line| line.text = self.named(&line.text));
        (ir, code.wasm.clone())
    }

    fn region(&self, recorded: &Recorded, index: u32, outcome: Option<&Outcome>) -> trace::Graph {
        let (region, _) = &recorded.provenance.regions[index as usize];
        let func = self.vm.func(region.key.func);
        let blocks = region.blocks.iter().map(|block| {
            let mut described = trace::Block { leaves_for: region.exits(block, func), ..self.block(func, block) };
            let Some(outcome) = outcome else { return described };
            described.runs = outcome.block_runs.get(&(index, block.id.0)).copied();
            for (described, guard) in described.guards.iter_mut().zip(&block.guards) {
                let key = (index, block.id.0, guard.location);
                described.fate = Some(outcome.fates.get(&key).cloned().unwrap_or(Fate::Decided));
                described.is_hoisted = outcome.hoisted.contains(&key);
                described.failures = outcome.failures.get(&key).copied().unwrap_or(0);
            }
            described
        });
        trace::Graph { blocks: blocks.collect(), arcs: recorded.arcs[index as usize].clone() }
    }

    fn decisions(&self, decisions: &[Decision], outcome: &Outcome) -> Vec<trace::Call> {
        let mut inlined = 1..;
        let describe = |decision: &Decision| {
            let at = decision.origin.map(place).unwrap_or_default();
            trace::Call {
                at,
                callee: decision.callee.map(|callee| self.func_name(self.vm.func(callee))),
                cost: decision.cost,
                region: decision.outcome.ok().and_then(|_| inlined.next()),
                refusal: decision.outcome.err().map(|refusal| refusal.to_string()),
                rule: decision.excess.map(rule),
                runs: outcome.calls.get(&at).copied().unwrap_or(0),
            }
        };
        decisions.iter().map(describe).collect()
    }

    /// Adds the calls that the inliner was never asked about.
    fn add_undecided_calls(&self, into: &mut trace::Translation, recorded: &Recorded, code: &Code, outcome: &Outcome) {
        let Some((graph, _)) = &code.emitted else { return };
        let mut implicit = FxHashMap::default();
        for value in graph.cfg().order.into_iter().flat_map(|block| &graph.blocks[block].insts).copied() {
            let Some(origin) = code.life(value).origin else { continue };
            let at = place(origin);
            let func = self.vm.func(recorded.provenance.regions[origin.region as usize].0.key.func);
            let is_unpacking = matches!(func.decl.code[origin.pc as usize], howdah_bytecode::Op::CallWith { .. });
            match graph[value].op {
                Op::Call(Callee::Unknown, ..) if is_unpacking && into.calls.iter().all(|call| call.at != at) => {
                    let runs = outcome.calls.get(&at).copied().unwrap_or(0);
                    let refusal = Some("its arguments are unpacked".to_owned());
                    into.calls.push(trace::Call { at, refusal, runs, ..Default::default() });
                }
                Op::Invoke(..) if outcome.fallbacks.iter().any(|fallback| fallback.at == at) => {
                    implicit.extend(code.spots.at(origin).filter(|spot| !implicit.contains_key(spot)).zip(Some(at)));
                }
                _ => {}
            }
        }
        let mut implicit: Vec<(u32, Place)> = implicit.into_iter().collect();
        implicit.sort();
        for (spot, at) in implicit {
            for &(callee, runs) in self.implicit_calls.get(&spot).into_iter().flatten() {
                let callee = Some(self.func_name(self.vm.func(callee)));
                let refusal = Some("the runtime makes this call, for an instruction that has no special code".into());
                into.calls.push(trace::Call { at, callee, refusal, runs, ..Default::default() });
            }
        }
    }

    fn add_exits(
        &self,
        into: &mut trace::Translation,
        recorder: &Recorder,
        recorded: &Recorded,
        code: &Code,
        outcome: &Outcome,
    ) {
        // The engine counts by exit state, which several instructions may share.
        let mut unclaimed: FxHashMap<u32, u64> = FxHashMap::default();
        for &(value, count) in &outcome.exits {
            let Some(mut exit) = self.exit(recorder, recorded, code, value, count, &mut unclaimed) else { continue };
            exit.guard = match outcome.guards.get(&value) {
                Some(&(region, block, location)) => {
                    let guards = recorded.provenance.regions[region as usize].0.blocks.iter();
                    let guards = guards.filter(|it| it.id.0 == block).flat_map(|it| &it.guards);
                    let index = guards.into_iter().position(|guard| guard.location == location);
                    index.map(|index| (region, block, index as u32))
                }
                None => add_check(into, &exit),
            };
            into.exits.push(exit);
        }
    }

    fn exit(
        &self,
        recorder: &Recorder,
        recorded: &Recorded,
        code: &Code,
        value: Value,
        count: u64,
        unclaimed: &mut FxHashMap<u32, u64>,
    ) -> Option<trace::Exit> {
        let (graph, _) = code.emitted.as_ref()?;
        let (state, origin) = (graph.exit_state(value)?, code.life(value).origin);
        let id = *recorded.exit_ids.get(graph[value].exit.as_ref()?.state as usize)?;
        let seen = recorder.exits.get(&id)?;
        let unclaimed = unclaimed.entry(id).or_insert(seen.count);
        let unlinked = count.min(*unclaimed);
        *unclaimed -= unlinked;
        let location = origin.and_then(|origin| if let Role::Guard(at) = origin.role { Some(at) } else { None });
        let (region, _) = &recorded.provenance.regions[origin.map_or(0, |origin| origin.region as usize)];
        let entry = Place { region: 0, block: region.blocks[0].id.0, pc: region.key.pc };
        Some(trace::Exit {
            at: origin.map_or(entry, place),
            kind: state.kind.to_string(),
            op: graph[value].op.words().swap_remove(0),
            location: location.map(|location| location.show(self.vm.func(region.key.func))),
            guard: None,
            wanted: if let Op::Check(ty) = graph[value].op { Some(self.named(&ty)) } else { None },
            found: seen.found.iter().filter(|(at, _)| *at == location).map(|(_, ty)| self.named(ty)).collect(),
            target: state.place().1,
            count,
            unlinked,
        })
    }
}

/// Gives a check of a type that has failed, and that stands for no precondition, a row of its block's guard map.
fn add_check(translation: &mut trace::Translation, exit: &trace::Exit) -> Option<(u32, u32, u32)> {
    let wanted = exit.wanted.clone()?;
    let blocks = &mut translation.regions.get_mut(exit.at.region as usize)?.graph.blocks;
    let guards = &mut blocks.iter_mut().find(|block| block.id == exit.at.block)?.guards;
    guards.push(trace::Guard {
        location: exit.location.clone().unwrap_or_else(|| format!("value at {}", exit.at.pc)),
        demanded_by: exit.at.pc,
        relaxed: wanted,
        fate: Some(Fate::Kept),
        is_within: true,
        failures: exit.count,
        ..Default::default()
    });
    Some((exit.at.region, exit.at.block, guards.len() as u32 - 1))
}
