//! Following a translation's code through the passes and the emitter. This runs in the background.

use howdah_compiler::ir::{BlockRef, Graph, Inst, Op, Value};
use howdah_compiler::irgen::{Origin, Provenance, Role};
use howdah_compiler::settings::{Named, Pass};
use howdah_compiler::wasm::{Counters, Marks, Target, Translation, emit_marked_module, emit_module};
use howdah_runtime::heap::Words;
use howdah_trace::{Ir, IrLine, Place, Stage, WasmRun};
use rustc_hash::FxHashMap;

use super::counting::Plan;
use super::spots::Spots;
use crate::stats::milliseconds;

/// The record of each translation in a batch. It is empty without a trace.
#[derive(Default)]
pub(crate) struct Batch(pub(super) Vec<Option<Code>>);

pub(super) struct Code {
    /// Which of the recorder's translations it is.
    pub index: usize,
    keeps_text: bool,
    /// The words that there are for its counters.
    room: Words,
    pub plan: Plan,
    pub spots: Spots,
    /// By value.
    pub lives: Vec<Life>,
    /// The instructions of the last stage, with their blocks.
    last: FxHashMap<Value, (BlockRef, Inst)>,
    line_indexes: FxHashMap<(Option<Value>, String), u32>,
    pub ir: Ir,
    pub wasm: Vec<WasmRun>,
    pub wasm_bytes: u64,
    /// The graph that was emitted, and its counters.
    pub emitted: Option<(Graph, Counters)>,
}

/// What has happened to one IR instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Life {
    pub origin: Option<Origin>,
    /// Whether a pass added or moved it, so that how often it runs says nothing of its origin.
    pub is_displaced: bool,
    /// Whether it has been moved out of a loop.
    pub is_hoisted: bool,
    /// Whether it was generated as a test of a type.
    pub was_test: bool,
    /// The guard whose test has been merged into it.
    pub absorbed: Option<Origin>,
    /// The stage at which it stopped being one.
    pub removed_at: Option<usize>,
}

pub(super) fn place(origin: Origin) -> Place {
    Place { region: origin.region, block: origin.block.0, pc: origin.pc }
}

fn is_test(op: Op) -> bool {
    matches!(op, Op::Check(_) | Op::Is(_))
}

impl Batch {
    /// Notes a translation's graph as it was generated, or after a pass with its changes and nanoseconds.
    pub fn stage(&mut self, index: usize, graph: &Graph, pass: Option<(Pass, u32, u64)>) {
        let Some(Some(code)) = self.0.get_mut(index) else { return };
        let (name, changes, nanos) =
            pass.map_or(("generated", 0, 0), |(pass, changes, nanos)| (pass.name(), changes, nanos));
        let mut stage = Stage { pass: name.to_owned(), changes, ms: milliseconds(nanos), ranges: Vec::new() };
        if pass.is_none() || changes > 0 {
            code.follow(graph, pass.map(|(pass, ..)| pass));
            stage.ranges = code.list(graph);
        }
        code.ir.stages.push(stage);
    }

    /// Notes the module as it would be without a trace, and returns one that also counts.
    pub fn instrument(&mut self, translations: &mut [Translation], target: Target, asserts: bool) -> Option<Vec<u8>> {
        self.0.first()?;
        // The listing names translations as the trace does. Their own names may have paths in them.
        let name =
            |code: &Option<Code>| code.as_ref().map_or("unrecorded".to_owned(), |it| format!("T{}", it.index + 1));
        let mut names: Vec<String> = self.0.iter().map(name).collect();
        let mut swap_names = |all: &mut [Translation]| {
            all.iter_mut().zip(&mut names).for_each(|(translation, name)| std::mem::swap(&mut translation.name, name));
        };
        swap_names(translations);
        let (plain, marks) = emit_marked_module(translations, target, asserts);
        swap_names(translations);
        let listings = list_functions(&plain, &marks);
        for ((code, translation), listing) in self.0.iter_mut().zip(&mut *translations).zip(listings) {
            let Some(code) = code else { continue };
            translation.links.counters = code.counters(&translation.graph);
            code.emitted = Some((translation.graph.clone(), translation.links.counters.clone()));
            (code.wasm_bytes, code.wasm) = (listing.0, if code.keeps_text { listing.1 } else { Vec::new() });
            (code.last, code.line_indexes) = Default::default();
        }
        Some(emit_module(translations, target, asserts))
    }
}

impl Code {
    pub fn new(
        index: usize,
        graph: &Graph,
        provenance: &Provenance,
        room: Words,
        spots: Spots,
        keeps_text: bool,
    ) -> Self {
        let life = |value| Life { origin: provenance.origin(Value(value)), ..Life::default() };
        Self {
            index,
            keeps_text,
            room,
            plan: Plan::default(),
            spots,
            lives: (0..graph.value_count() as u32).map(life).collect(),
            last: FxHashMap::default(),
            line_indexes: FxHashMap::default(),
            ir: Ir::default(),
            wasm: Vec::new(),
            wasm_bytes: 0,
            emitted: None,
        }
    }

    pub fn life(&self, value: Value) -> Life {
        self.lives[value.0 as usize]
    }

    pub fn lacks_text(&self) -> bool {
        !self.keeps_text
    }

    pub fn text_bytes(&self) -> usize {
        self.ir.lines.iter().map(|line| &line.text).chain(self.wasm.iter().map(|run| &run.text)).map(String::len).sum()
    }

    /// Works out what a pass has done to each instruction. The passes themselves know nothing of origins.
    fn follow(&mut self, graph: &Graph, pass: Option<Pass>) {
        let order = graph.cfg().order;
        let placed = order.iter().flat_map(|&block| graph.blocks[block].insts.iter().map(move |&value| (value, block)));
        let now: FxHashMap<_, _> = placed.map(|(value, block)| (value, (block, graph[value].clone()))).collect();
        let mut gone: Vec<(Value, &Inst)> = Vec::new();
        for (&value, (block, inst)) in &self.last {
            let (life, now) = (&mut self.lives[value.0 as usize], now.get(&value));
            if now.is_none_or(|(_, now)| now.op != inst.op) {
                gone.push((value, inst));
            }
            if is_test(inst.op) && now.is_none_or(|(_, now)| !is_test(now.op)) {
                life.removed_at = Some(self.ir.stages.len());
            }
            // Merging blocks moves instructions without changing how often they run.
            let has_moved = now.is_some_and(|(now, _)| now != block);
            life.is_displaced |= has_moved && pass != Some(Pass::Jumps);
            life.is_hoisted |= has_moved && pass == Some(Pass::Licm);
        }

        if pass == Some(Pass::HoistChecks) {
            for (value, _) in gone.iter().filter(|(value, _)| !now.contains_key(value)) {
                let sources = std::iter::successors(Some(*value), |it| self.last.get(it)?.1.args.first().copied());
                let guard = self.life(*value).origin.filter(|origin| matches!(origin.role, Role::Guard(_)));
                if let Some(source) = sources.into_iter().find(|source| now.contains_key(source)) {
                    let absorbed = &mut self.lives[source.0 as usize].absorbed;
                    // Of several, the first is the one that a failure would have met.
                    *absorbed = absorbed.iter().copied().chain(guard).min_by_key(|origin| (origin.region, origin.pc));
                }
            }
        }

        let known = self.lives.len();
        self.lives.resize(graph.value_count(), Life { is_displaced: true, ..Life::default() });
        for &block in &order {
            let mut following = None;
            for &value in graph.blocks[block].insts.iter().rev() {
                let inst = &graph[value];
                self.lives[value.0 as usize].was_test |= pass.is_none() && is_test(inst.op);
                if value.0 as usize >= known {
                    let state = |inst: &Inst| inst.exit.as_ref().map(|exit| exit.state);
                    let like = |(_, old): &&(Value, &Inst)| !inst.args.is_empty() && old.args == inst.args;
                    let exits_alike = |(_, old): &&(Value, &Inst)| state(inst).is_some() && state(old) == state(inst);
                    let replaced = gone.iter().find(like).or_else(|| gone.iter().find(exits_alike));
                    self.lives[value.0 as usize].origin = replaced.map_or(following, |(old, _)| self.life(*old).origin);
                }
                following = self.life(value).origin;
            }
        }
        self.last = now;
    }

    /// A stage's lines, as ranges of those seen so far.
    fn list(&mut self, graph: &Graph) -> Vec<(u32, u32)> {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for line in if self.keeps_text { graph.lines() } else { Vec::new() } {
            let index = *self.line_indexes.entry(line).or_insert_with_key(|(value, text)| {
                let at = value.and_then(|value| self.lives[value.0 as usize].origin).map(place);
                self.ir.lines.push(IrLine { value: value.map(|value| value.0), at, text: text.clone() });
                self.ir.lines.len() as u32 - 1
            });
            match ranges.last_mut() {
                Some((_, end)) if *end == index => *end += 1,
                _ => ranges.push((index, index + 1)),
            }
        }
        ranges
    }

    /// What its code is to count, and the spots that it is to write.
    fn counters(&mut self, graph: &Graph) -> Counters {
        let (plan, mut counters) = Plan::new(graph, self.room);
        self.plan = plan;
        self.spots.place(graph, &self.lives, &mut counters);
        counters
    }
}

/// Each function of a module: its size, and its text cut at its marks.
fn list_functions(module: &[u8], marks: &[Marks]) -> Vec<(u64, Vec<WasmRun>)> {
    let (mut printer, mut text) = (wasmprinter::Config::new(), String::new());
    let lines = printer.indent_text("").offsets_and_lines(module, &mut text).into_iter().flatten();
    let mut functions = vec![(0, Vec::<WasmRun>::new()); marks.len()];
    let mut unlisted = functions.iter_mut().zip(marks);
    let mut current = None;
    let lines = lines.filter_map(|(offset, line)| Some((offset?, line.trim())));
    for (offset, line) in lines.filter(|(_, line)| !line.starts_with("(@metadata")) {
        if line.starts_with("(func ") {
            current = unlisted.next().map(|(function, marks)| (offset, function, marks));
        }
        let Some((start, (size, runs), marks)) = &mut current else { continue };
        let passed = marks.partition_point(|&(mark, _)| *start + mark as usize <= offset);
        let value = marks[..passed].last().and_then(|(_, value)| value.map(|value| value.0));
        match runs.last_mut() {
            Some(run) if run.value == value => run.text.extend(["\n", line]),
            _ => runs.push(WasmRun { value, text: line.to_owned() }),
        }
        if line == ")" {
            (*size, current) = (offset.saturating_sub(*start) as u64, None);
        }
    }
    functions
}
