//! Putting what was recorded into a trace's words.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use howdah_bytecode::{Function, FunctionKind};
use howdah_compiler::ir::Op;
use howdah_compiler::profile::Profile;
use howdah_compiler::region::{Block, BlockId, Region};
use howdah_runtime::{Func, FuncId, Vm};
use howdah_trace::words::counted;
use howdah_trace::{self as trace, Id, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::{Extent, Recorder, Sources, uncompiled};
use crate::jit::State;
use crate::stats::milliseconds;

pub(super) struct Describer<'a> {
    pub vm: &'a Vm,
    sources: &'a Sources,
    classes: FxHashMap<u32, String>,
    ids: FxHashMap<FuncId, Id>,
    /// For each of the trace's functions, how many variables it has.
    local_counts: Vec<u32>,
    /// By spot, the functions that the runtime has called there, and how often.
    pub implicit_calls: FxHashMap<u32, Vec<(FuncId, u64)>>,
    pub trace: Trace,
}

pub(super) fn trace(vm: &Vm, sources: &Sources, state: Option<&State>, status: i32, extent: Extent) -> Trace {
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
            is_silenced: vm.errors.was_last_silenced,
        }),
        served: None,
    };
    // An anonymous class's name goes on past a NUL, with its file's path.
    let shown = |name: &[u8]| text(name.split(|&byte| byte == 0).next().unwrap_or_default());
    let classes = vm.program.classes().iter().map(|class| (class.id.0, shown(&class.name))).collect();
    let trace = Trace { engine: env!("CARGO_PKG_VERSION").to_owned(), outcome, ..Trace::default() };
    let mut describer = Describer {
        vm,
        sources,
        classes,
        ids: FxHashMap::default(),
        local_counts: Vec::new(),
        implicit_calls: implicit_calls(vm),
        trace,
    };
    let jit = state.and_then(|state| Some((state, state.recorder.as_ref()?)));
    if let Some((state, recorder)) = jit.filter(|_| extent.max_code_bytes.is_some()) {
        describer.jit(state, recorder, extent.max_code_bytes.unwrap_or(0));
    }
    if let Some(sampler) = &vm.program.sampler {
        describer.time(sampler, extent.topic);
    }
    describer.add_script();
    if let Some((state, recorder)) = jit {
        describer.explain_uncompiled(state, recorder);
    }
    describer.finish()
}

fn implicit_calls(vm: &Vm) -> FxHashMap<u32, Vec<(FuncId, u64)>> {
    let all: BTreeMap<_, _> = vm.program.sampler.iter().flat_map(|sampler| &sampler.implicit_calls).collect();
    let mut by_spot: FxHashMap<u32, Vec<_>> = FxHashMap::default();
    for (&(spot, callee), &count) in all {
        if vm.func(callee).code().is_some() && !vm.func(callee).is_hidden() {
            by_spot.entry(spot).or_default().push((callee, count));
        }
    }
    by_spot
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

impl Describer<'_> {
    /// A name that has no path in it, as PHP's for a closure does.
    fn name(&self, decl: &Arc<Function>, name: String) -> String {
        match decl.kind {
            FunctionKind::Script if Some(self.sources.id_of(decl)) == self.sources.script() => "{main}".to_owned(),
            FunctionKind::Script => {
                let file = decl.origin.file.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
                format!("{{main:{}}}", String::from_utf8_lossy(file))
            }
            FunctionKind::Closure => format!("{{closure:{}}}", decl.origin.first_line),
            _ => name,
        }
    }

    pub fn func_name(&self, func: &Func) -> String {
        self.name(&func.decl, self.vm.func_name(func))
    }

    /// Gives the names of the classes and functions that the compiler's text has ids for.
    pub fn named(&self, text: &impl ToString) -> String {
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
            ..Default::default()
        });
        self.local_counts.push(decl.local_count);
        id
    }

    pub fn id(&mut self, func: FuncId) -> Id {
        if func != FuncId::NOTHING && !self.ids.contains_key(&func) {
            let id = self.add_function(self.func_name(self.vm.func(func)), &self.vm.func(func).decl);
            self.ids.insert(func, id);
        }
        self.ids.get(&func).copied().unwrap_or(0)
    }

    fn jit(&mut self, state: &State, recorder: &Recorder, max_code_bytes: usize) {
        self.trace.settings = state.settings.describe().into_iter().map(|it| (it.name.to_owned(), it.value)).collect();
        self.trace.ir_ops = Op::DESCRIPTIONS.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        for (&func, profile) in state.profiles.iter().collect::<BTreeMap<_, _>>() {
            let id = self.id(func);
            self.trace.functions[id as usize - 1].profile = self.profile(self.vm.func(func), profile);
        }
        for &func in recorder.warm.iter().collect::<BTreeSet<_>>() {
            self.id(func);
        }
        for (recorded, id) in recorder.translations.iter().zip(1..) {
            let translation = self.translation(state, recorder, recorded);
            self.trace.translations.push(trace::Translation { id, ..translation });
        }
        self.add_listings(recorder, max_code_bytes);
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

    /// Gives the hottest translations their IR and WebAssembly, up to so much text.
    fn add_listings(&mut self, recorder: &Recorder, max_bytes: usize) {
        let mut indexes: Vec<usize> = (0..recorder.translations.len()).collect();
        indexes.sort_by_cached_key(|&index| std::cmp::Reverse(self.trace.translations[index].heat()));
        let mut bytes = 0;
        let mut left_out = 0;
        for index in indexes {
            let Some(code) = &recorder.translations[index].code else { continue };
            bytes += code.text_bytes();
            if bytes > max_bytes {
                left_out += 1;
                continue;
            }
            let listings = self.listings(code);
            let translation = &mut self.trace.translations[index];
            (translation.ir, translation.wasm) = listings;
        }
        if left_out > 0 {
            let which = counted(left_out, "translation");
            self.trace.left_out.push(format!("The IR and WebAssembly of the coldest {which} are left out."));
        }
    }

    fn missed(&mut self, count: u64, which: &str, noun: &str) {
        let sentence = || format!("The recorder ran out of room for {which} {}.", counted(count, noun));
        self.trace.left_out.extend((count > 0).then(sentence));
    }

    /// Adds the script's functions that nothing else has mentioned.
    fn add_script(&mut self) {
        let known: FxHashSet<_> = self.ids.keys().map(|&func| Arc::as_ptr(&self.vm.func(func).decl)).collect();
        for (prefix, decl) in self.sources.of_script.iter().filter(|(_, decl)| !known.contains(&Arc::as_ptr(decl))) {
            self.add_function(self.name(decl, format!("{prefix}{}", decl.name)), decl);
        }
    }

    fn explain_uncompiled(&mut self, state: &State, recorder: &Recorder) {
        let funcs: FxHashMap<Id, FuncId> = self.ids.iter().map(|(&func, &id)| (id, func)).collect();
        let compiled: FxHashSet<FuncId> = recorder.translations.iter().map(|recorded| recorded.key.func).collect();
        for (function, &local_count) in self.trace.functions.iter_mut().zip(&self.local_counts) {
            let func = funcs.get(&function.id).map(|&func| &**self.vm.func(func));
            function.was_warm = func.is_some_and(|func| recorder.warm.contains(&func.id));
            function.uncompiled = match func {
                Some(func) if compiled.contains(&func.id) => continue,
                Some(func) if recorder.missed.contains(&func.id) => {
                    "was compiled after the recorder had run out of room".to_owned()
                }
                _ => uncompiled::reason(state, recorder, func, local_count),
            };
        }
    }

    fn finish(mut self) -> Trace {
        let script = self.sources.script();
        let used: FxHashSet<Id> = self.trace.functions.iter().map(|function| function.source).chain(script).collect();
        self.trace.sources = self.sources.all.iter().filter(|source| used.contains(&source.id)).cloned().collect();
        self.trace.sources.sort_by_key(|source| Some(source.id) != script);
        self.missed(self.sources.missed, "the text of", "source");
        self.trace.shrink_to(trace::MAX_WRITTEN_BYTES);
        self.trace
    }

    pub fn block(&self, func: &Func, block: &Block) -> trace::Block {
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
}
