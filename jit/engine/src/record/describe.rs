//! Putting what was recorded into a trace's words.

use std::collections::BTreeMap;
use std::sync::Arc;

use howdah_bytecode::{Function, FunctionKind};
use howdah_compiler::ir::{Op, Value};
use howdah_compiler::irgen::Role;
use howdah_compiler::profile::Profile;
use howdah_compiler::region::{Block, BlockId, Region};
use howdah_runtime::{Func, FuncId, Vm};
use howdah_trace::words::counted;
use howdah_trace::{self as trace, Fate, Id, Trace};
use rustc_hash::FxHashMap;

use super::code::{Code, place};
use super::outcome::Outcome;
use super::{Recorded, Recorder, Sources};
use crate::cache::Tier;
use crate::jit::State;
use crate::stats::milliseconds;

struct Describer<'a> {
    vm: &'a Vm,
    sources: &'a Sources,
    classes: FxHashMap<u32, String>,
    ids: FxHashMap<FuncId, Id>,
    trace: Trace,
}

pub(super) fn trace(vm: &Vm, sources: &Sources, state: Option<&State>, status: i32) -> Trace {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let outcome = trace::Outcome {
        status,
        ms: milliseconds(vm.host.monotonic_nanos() - sources.started),
        compile_ms: state.map_or(0.0, |state| state.stats.compile_ms),
        interpreted_instructions: vm.interpreted,
        error: vm.errors.last.as_ref().map(|last| trace::PhpError {
            message: text(&last.message),
            file: text(&last.file),
            line: last.line,
        }),
    };
    // An anonymous class's name goes on past a NUL, with its file's path.
    let shown = |name: &[u8]| text(name.split(|&byte| byte == 0).next().unwrap_or_default());
    let classes = vm.program.classes().iter().map(|class| (class.id.0, shown(&class.name))).collect();
    let trace = Trace { engine: env!("CARGO_PKG_VERSION").to_owned(), outcome, ..Trace::default() };
    let mut describer = Describer { vm, sources, classes, ids: FxHashMap::default(), trace };
    if let Some((state, recorder)) = state.and_then(|state| Some((state, state.recorder.as_ref()?))) {
        describer.jit(state, recorder);
    }
    describer.finish()
}

/// A region's arcs, with the weights that its profile has now.
pub(super) fn arcs(region: &Region, profile: Option<&Profile>) -> Vec<trace::Arc> {
    // An arc enters a chain at its head, and carries all that the profile saw go to any member.
    let weight = |from: BlockId, to: BlockId| {
        let (profile, from) = (profile?, region.block(from).filter(|from| from.count > 0)?.id);
        Some(profile.chain(region.block(to)?.start).map(|member| profile.arc(from, member.id)).sum())
    };
    let arc = |from: BlockId, to: BlockId, weight: Option<u64>, omitted| trace::Arc {
        from: from.0,
        to: to.0,
        weight: weight.unwrap_or(0),
        omitted,
    };
    let taken = region.arcs.iter().map(|&(from, to)| arc(from, to, weight(from, to), None));
    let omitted = region
        .omitted
        .iter()
        .map(|&(from, to, why)| arc(from, to, profile.map(|profile| profile.arc(from, to)), Some(why.to_string())));
    taken.chain(omitted).collect()
}

/// A name that has no path in it, as PHP's for a closure does.
fn name(prefix: &str, decl: &Function, name: &str) -> String {
    match decl.kind {
        FunctionKind::Script => "{main}".to_owned(),
        FunctionKind::Closure => format!("{{closure:{}}}", decl.origin.first_line),
        _ => format!("{prefix}{name}"),
    }
}

impl Describer<'_> {
    fn func_name(&self, func: &Func) -> String {
        name("", &func.decl, &self.vm.func_name(func))
    }

    /// Gives the names of the classes and functions that the compiler's text has ids for.
    fn named(&self, text: &impl ToString) -> String {
        let mut text = text.to_string();
        for prefix in ["object#", "class=", "func=", "known#"] {
            let mut from = 0;
            while let Some(start) = text[from..].find(prefix).map(|at| from + at + prefix.len()) {
                let end = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
                let name = text[start..end].parse().ok().and_then(|id| match prefix {
                    "func=" | "known#" => Some(self.func_name(self.vm.func(FuncId(id)))),
                    _ => self.classes.get(&id).cloned(),
                });
                name.into_iter().for_each(|name| text.replace_range(start..end, &name));
                from = start;
            }
        }
        text
    }

    fn add_function(&mut self, name: String, decl: &Arc<Function>) -> Id {
        let id = self.trace.functions.len() as Id + 1;
        for op in &decl.code {
            if !self.trace.opcodes.contains_key(op.name()) {
                self.trace.opcodes.insert(op.name().to_owned(), op.description().to_owned());
            }
        }
        let code = decl.code.iter().zip(&decl.lines);
        let lines = || decl.lines.iter().copied().chain([decl.origin.first_line, decl.origin.last_line]);
        self.trace.functions.push(trace::Function {
            id,
            name,
            source: self.sources.id_of(decl),
            first_line: lines().filter(|&line| line > 0).min().unwrap_or(1),
            last_line: lines().max().unwrap_or(1),
            bytecode: code.map(|(op, &line)| trace::Bytecode { line, text: op.show(decl) }).collect(),
            profile: trace::Graph::default(),
        });
        id
    }

    fn id(&mut self, func: FuncId) -> Id {
        if func != FuncId::NOTHING && !self.ids.contains_key(&func) {
            let id = self.add_function(self.func_name(self.vm.func(func)), &self.vm.func(func).decl);
            self.ids.insert(func, id);
        }
        self.ids.get(&func).copied().unwrap_or(0)
    }

    fn jit(&mut self, state: &State, recorder: &Recorder) {
        self.trace.settings = state.settings.describe().into_iter().map(|it| (it.name.to_owned(), it.value)).collect();
        self.trace.ir_ops = Op::DESCRIPTIONS.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        for (&func, profile) in state.profiles.iter().collect::<BTreeMap<_, _>>() {
            let id = self.id(func);
            self.trace.functions[id as usize - 1].profile = self.profile(self.vm.func(func), profile);
        }
        for (recorded, id) in recorder.translations.iter().zip(1..) {
            let translation = self.translation(state, recorder, recorded);
            self.trace.translations.push(trace::Translation { id, ..translation });
        }
        for event in &recorder.events {
            let function = self.id(event.func);
            self.trace.timeline.push(trace::Event {
                ms: milliseconds(event.nanos),
                function,
                translation: event.translation,
                kind: event.kind.to_owned(),
                detail: event.detail.clone(),
            });
        }
        let unlisted = recorder.translations.iter().filter(|it| it.code.as_ref().is_some_and(Code::lacks_text));
        self.missed(unlisted.count() as u64, "the IR and WebAssembly of the last", "translation");
        self.missed(recorder.missed_translations, "the last", "translation");
        self.missed(recorder.missed_events, "the timeline's last", "event");
    }

    fn missed(&mut self, count: u64, which: &str, noun: &str) {
        let sentence = || format!("The recorder ran out of room for {which} {}.", counted(count, noun));
        self.trace.left_out.extend((count > 0).then(sentence));
    }

    fn finish(mut self) -> Trace {
        for (prefix, decl) in &self.sources.of_script {
            if !self.ids.keys().any(|&func| Arc::ptr_eq(&self.vm.func(func).decl, decl)) {
                self.add_function(name(prefix, decl, &decl.name.to_string()), decl);
            }
        }
        let script = self.sources.all.iter().find(|source| !source.is_built_in).map(|script| script.id);
        let is_used = |id: Id| Some(id) == script || self.trace.functions.iter().any(|function| function.source == id);
        self.trace.sources = self.sources.all.iter().filter(|source| is_used(source.id)).cloned().collect();
        self.trace.sources.sort_by_key(|source| Some(source.id) != script);
        self.missed(self.sources.missed, "the text of", "source");
        self.trace.shrink_to(trace::MAX_WRITTEN_BYTES);
        self.trace
    }

    fn block(&self, func: &Func, block: &Block) -> trace::Block {
        let guards = block.guards.iter().map(|guard| trace::Guard {
            location: guard.location.show(func),
            live: self.named(&guard.live),
            constraint: guard.constraint.to_string(),
            demanded_by: guard.demanded_by,
            relaxed: self.named(&guard.ty),
            ..Default::default()
        });
        trace::Block {
            id: block.id.0,
            start: block.start,
            end: block.end,
            profiled: block.count,
            guards: guards.collect(),
            postconditions: block.postconditions.iter().map(|(at, ty)| (at.show(func), self.named(ty))).collect(),
            stop: block.stop.to_string(),
            ..Default::default()
        }
    }

    fn profile(&self, func: &Func, profile: &Profile) -> trace::Graph {
        let is_live = |block: &&Block| profile.chain(block.start).any(|live| live.id == block.id);
        let arcs = profile.arcs.iter().collect::<BTreeMap<_, _>>().into_iter();
        let arcs = arcs.filter(|((from, to), _)| is_live(&profile.block(*from)) && is_live(&profile.block(*to)));
        trace::Graph {
            blocks: profile.blocks.iter().filter(is_live).map(|block| self.block(func, block)).collect(),
            arcs: arcs
                .map(|((from, to), &weight)| trace::Arc { from: from.0, to: to.0, weight, omitted: None })
                .collect(),
        }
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
                described.failures = outcome.failures.get(&key).copied().unwrap_or(0);
            }
            described
        });
        trace::Graph { blocks: blocks.collect(), arcs: recorded.arcs[index as usize].clone() }
    }

    fn translation(&mut self, state: &State, recorder: &Recorder, recorded: &Recorded) -> trace::Translation {
        let outcome = recorded.code.as_ref().filter(|_| recorded.is_installed).map(|code| Outcome::of(recorded, code));
        let mut regions = Vec::new();
        for ((region, call), index) in recorded.provenance.regions.iter().zip(0..) {
            let graph = self.region(recorded, index, outcome.as_ref());
            regions.push(trace::Region { function: self.id(region.key.func), call: call.map(place), graph });
        }
        let outcome = outcome.unwrap_or_default();
        let mut inlined = 1..;
        let calls = recorded.decisions.iter().map(|decision| {
            let at = decision.origin.map(place).unwrap_or_default();
            trace::Call {
                at,
                callee: decision.callee.map(|callee| self.func_name(self.vm.func(callee))),
                cost: decision.cost,
                region: decision.outcome.ok().and_then(|_| inlined.next()),
                refusal: decision.outcome.err().map(|refusal| refusal.to_string()),
                runs: outcome.calls.get(&at).copied().unwrap_or(0),
            }
        });
        let mut translation = trace::Translation {
            calls: calls.collect(),
            function: self.id(recorded.key.func),
            key: recorded.key.to_string(),
            tier: if recorded.tier == Tier::Live { "live" } else { "optimized" }.to_owned(),
            selector: recorded.selector(state).to_owned(),
            generation: recorded.generation,
            is_installed: recorded.is_installed,
            entries: outcome.entries,
            regions,
            fallbacks: outcome.fallbacks,
            ..Default::default()
        };
        if let Some(code) = &recorded.code {
            translation.exits = self.exits(recorder, recorded, code, &outcome.exits);
            (translation.ir, translation.wasm, translation.wasm_bytes) =
                (code.ir.clone(), code.wasm.clone(), code.wasm_bytes);
            translation.ir.lines.iter_mut().for_each(|line| line.text = self.named(&line.text));
        }
        translation
    }

    fn exits(&self, recorder: &Recorder, recorded: &Recorded, code: &Code, taken: &[(Value, u64)]) -> Vec<trace::Exit> {
        let Some((graph, _)) = &code.emitted else { return Vec::new() };
        // The engine counts by exit state, which several instructions may share.
        let mut unclaimed: FxHashMap<u32, u64> = FxHashMap::default();
        let describe = |&(value, count): &(Value, u64)| {
            let (state, origin) = (graph.exit_state(value)?, code.life(value).origin);
            let id = *recorded.exit_ids.get(graph[value].exit.as_ref()?.state as usize)?;
            let seen = recorder.exits.get(&id)?;
            let unclaimed = unclaimed.entry(id).or_insert(seen.count);
            let unlinked = count.min(*unclaimed);
            *unclaimed -= unlinked;
            let location = origin.and_then(|origin| if let Role::Guard(at) = origin.role { Some(at) } else { None });
            let (region, _) = &recorded.provenance.regions[origin.map_or(0, |origin| origin.region as usize)];
            let entry = trace::Place { region: 0, block: region.blocks[0].id.0, pc: region.key.pc };
            Some(trace::Exit {
                at: origin.map_or(entry, place),
                kind: state.kind.to_string(),
                op: graph[value].op.words().swap_remove(0),
                location: location.map(|location| location.show(self.vm.func(region.key.func))),
                wanted: if let Op::Check(ty) = graph[value].op { Some(self.named(&ty)) } else { None },
                found: seen.found.iter().filter(|(at, _)| *at == location).map(|(_, ty)| self.named(ty)).collect(),
                target: state.place().1,
                count,
                unlinked,
            })
        };
        taken.iter().filter_map(describe).collect()
    }
}
