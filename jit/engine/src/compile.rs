//! From regions to installed code.
//!
//! Generating IR needs the VM, so it happens at once. The graphs then wait in a queue, and go to the background
//! as one batch, which becomes one module. Each module has a cost of its own, and calls within one are direct, so
//! the longer that a program has run, the longer a batch waits for company.

use std::fmt::Write;
use std::sync::mpsc::{Receiver, channel};

use howdah_compiler::SourceKey;
use howdah_compiler::ir::{Callee, Op};
use howdah_compiler::irgen::generate;
use howdah_compiler::opt::optimize;
use howdah_compiler::region::Region;
use howdah_compiler::settings::{Pass, PgoSelector, Settings};
use howdah_compiler::wasm::{Target, Translation, emit_module, emit_routines_module};
use howdah_runtime::Vm;
use howdah_runtime::heap::globals;
use howdah_runtime::sampling::Activity;

use crate::cache::{Placement, Tier, callees};
use crate::jit::State;
use crate::record::Batch;
use crate::stats::milliseconds;
use crate::{CompiledModule, Dump, ModuleCompiler};

/// Translations that may wait for the compiler. Their IR takes memory, and the budget counts none of it yet.
const MAX_WAITING: usize = 500;
/// A batch waits for this part of the time that the program has run, up to a limit.
const WAIT_DIVISOR: u64 = 50;
const MAX_WAIT_NANOS: u64 = 250_000_000;

#[derive(Default)]
pub(crate) struct Queue {
    waiting: Vec<(Placement, Translation)>,
    /// When those may go, by the compiler's clock.
    due: u64,
    has_routines: bool,
    running: Option<(Vec<Placement>, Receiver<Report>)>,
}

/// What became of a batch.
#[derive(Default)]
struct Report {
    /// The first batch brings the shared routines along.
    routines: Option<CompiledModule>,
    module: Option<CompiledModule>,
    problem: String,
    wasm_bytes: usize,
    nanos: u64,
    passes: Vec<(Pass, u32, u64)>,
    dump: String,
    recorded: Batch,
}

impl State {
    pub fn is_within_budget(&self) -> bool {
        self.has_budget_left() && self.queue.waiting.len() < MAX_WAITING
    }

    pub fn has_budget_left(&self) -> bool {
        self.stats.modules < self.settings.max_modules && self.stats.wasm_bytes < self.settings.max_bytes.into()
    }

    /// Generates a region's IR and queues it. Returns the entries of the known functions that it calls.
    pub fn translate(&mut self, vm: &mut Vm, mut region: Region, tier: Tier) -> Vec<SourceKey> {
        let (func, started) = (vm.func(region.key.func).clone(), self.backend.compiler().nanos());
        let worked = self.backend.compiler().thread_nanos();
        let name = format!("{}@{}", vm.func_name(&func), region.key);
        if !self.settings.disable.contains(&Pass::Relax) {
            let is_straight = tier == Tier::Live || self.settings.pgo_selector == PgoSelector::HotTrace;
            let changes = region.merge_chains() + if is_straight { region.relax_guards() } else { 0 };
            self.stats.count_pass(Pass::Relax, changes, self.backend.compiler().nanos() - started);
        }
        if let Some(Err(rule)) = self.settings.verify.then(|| region.check(&func, self.settings.loops)) {
            self.fail(format!("the region {name} breaks the rule that {rule}\n{}", region.show(&func)));
            return Vec::new();
        }
        let (inlines, provenance) = (tier == Tier::Optimized, self.recorder.as_ref().map(|_| Default::default()));
        let Some(generated) = self.attempt(vm, |context| generate(context, &region, inlines, provenance)) else {
            return Vec::new();
        };

        if self.dumps.contains(&Dump::Region) {
            let mut text = format!(
                "region {name}, {}\n{}",
                if tier == Tier::Live { "live" } else { "optimized" },
                region.show(&func)
            );
            for decision in &generated.inlining {
                let callee = decision.callee.map_or("?".to_owned(), |callee| vm.func_name(vm.func(callee)));
                let outcome = decision
                    .outcome
                    .map_or_else(|refusal| format!("called: {refusal}"), |cost| format!("inlined: cost {cost}"));
                let _ = writeln!(
                    text,
                    "{}call at {} to {callee} {outcome}",
                    "  ".repeat(decision.depth as usize),
                    decision.pc
                );
            }
            vm.host.write_error((text + "\n").as_bytes());
        }
        self.stats.inlined_calls +=
            generated.inlining.iter().filter(|decision| decision.outcome.is_ok()).count() as u64;
        self.stats.compile_ms += milliseconds(self.backend.compiler().thread_nanos() - worked);
        let (mut graph, generation) = (generated.graph, self.tiering(func.id).recompilations);
        graph.links_guards = tier == Tier::Live || self.has_straight_regions();
        let Some((mut placement, links)) = self.cache.link(vm, &graph, tier, generation) else { return Vec::new() };
        let callees = callees(vm, &graph);
        self.dependents.add(&graph);
        self.tiering(func.id).pending += 1;
        self.tiering(func.id).cost += generated.cost;
        self.compiled_cost += u64::from(generated.cost);
        let ops = || graph.blocks.iter().flat_map(|block| &block.insts).map(|&value| &graph[value].op);
        let is_leaf = !ops().any(|op| matches!(op, Op::Call(..) | Op::Resume(_) | Op::Poll(true)));
        // A built-in is no quicker to call from compiled code, so it doesn't help to repay entering that.
        let goes_on = ops().any(|op| match op {
            Op::Call(callee, ..) => *callee != Callee::Builtin,
            _ => matches!(op, Op::Resume(_) | Op::Poll(true)),
        });
        // A live translation is only the first of the many that its exits lead to.
        let is_part_of_more = graph.key.args.is_none() || tier == Tier::Live;
        let repays_entry = goes_on || is_part_of_more || generated.cost >= self.settings.entry_cost;
        placement.is_worth_entering = repays_entry && !self.catches_too_often(&func, graph.key);
        let is_compact = generated.cost > self.settings.compact_cost && !is_leaf;
        let translation = Translation { name, graph, links, is_compact };
        self.record_translation(vm, &translation, generated.provenance, generated.inlining, tier);
        if self.queue.waiting.is_empty() {
            self.queue.due = started + (started / WAIT_DIVISOR).min(MAX_WAIT_NANOS);
        }
        self.queue.waiting.push((placement, translation));
        callees
    }

    pub fn install_finished_batch(&mut self, vm: &mut Vm) {
        if let Some((_, receiver)) = &self.queue.running
            && let Ok(report) = receiver.try_recv()
            && let Some((placements, _)) = self.queue.running.take()
        {
            vm.sampled_as(Activity::Compiling, |vm| self.finish_batch(vm, &placements, report));
        }
    }

    /// Installs the batch that has finished, if any, and starts the next.
    pub fn pump(&mut self, vm: &mut Vm) {
        self.install_finished_batch(vm);
        if self.queue.running.is_some() || self.queue.waiting.is_empty() || self.is_leaving_it_to_leader(vm) {
            return;
        }
        if !self.settings.sync && self.backend.compiler().nanos() < self.queue.due {
            return;
        }
        let needs_routines = !self.queue.has_routines;
        let (placements, translations): (Vec<_>, Vec<_>) = std::mem::take(&mut self.queue.waiting).into_iter().unzip();
        let (compiler, settings, dumps) = (self.backend.compiler(), self.settings.clone(), self.dumps.clone());
        let target = Target { addresses: self.addresses, ..self.backend.target() };
        let recorded = self.recorder.as_mut().map(|recorder| recorder.take_batch()).unwrap_or_default();
        let job = move || {
            let attempt = std::panic::AssertUnwindSafe(|| {
                let report = compile_batch(translations, recorded, &*compiler, target, &settings, &dumps);
                let routines =
                    needs_routines.then(|| compiler.compile(&emit_routines_module(target, settings.asserts)));
                match routines.transpose() {
                    Ok(routines) => Report { routines, ..report },
                    Err(problem) => Report { module: None, problem, ..report },
                }
            });
            std::panic::catch_unwind(attempt)
                .unwrap_or_else(|_| Report { problem: "the compiler panicked".to_owned(), ..Report::default() })
        };
        if self.settings.sync {
            return vm.sampled_as(Activity::Compiling, |vm| self.finish_batch(vm, &placements, job()));
        }
        let (sender, receiver) = channel();
        self.queue.running = Some((placements, receiver));
        self.backend.spawn(Box::new(move || _ = sender.send(job())));
    }

    pub fn is_compiling(&self) -> bool {
        self.queue.running.is_some() || !self.queue.waiting.is_empty()
    }

    fn finish_batch(&mut self, vm: &mut Vm, placements: &[Placement], report: Report) {
        let started = self.backend.compiler().thread_nanos();
        if !report.dump.is_empty() {
            vm.host.write_error(report.dump.as_bytes());
        }
        report.passes.iter().for_each(|&(pass, changes, nanos)| self.stats.count_pass(pass, changes, nanos));
        self.stats.modules += 1;
        self.stats.wasm_bytes += report.wasm_bytes as u64;
        placements.iter().for_each(|placement| self.tiering(placement.key.func).pending -= 1);
        let slots: Vec<u32> = placements.iter().map(|placement| placement.slot).collect();
        // The keys of a batch that fails stay pending, so they aren't tried again.
        let installed = report.module.ok_or(report.problem).and_then(|module| {
            if let Some(routines) = report.routines {
                self.backend.install_routines(routines)?;
                self.queue.has_routines = true;
            }
            self.backend.install(module, &slots, self.cache.last_slot + 1)
        });
        self.record(|recorder| recorder.finish_batch(report.recorded, installed.is_ok()));
        match installed {
            Ok(()) => placements.iter().for_each(|&placement| self.publish(vm, placement)),
            Err(problem) => self.fail(problem),
        }
        for func in placements.iter().map(|placement| placement.key.func) {
            let tiering = self.tiering(func);
            if tiering.is_stale {
                tiering.is_stale = tiering.pending > 0;
                self.retire(vm, func);
            }
        }
        self.stats.compile_ms += milliseconds(report.nanos + self.backend.compiler().thread_nanos() - started);
    }

    /// Lets the interpreter, and calls to unknown callees, find a translation.
    fn publish(&mut self, vm: &Vm, placement: Placement) {
        let (key, func) = (placement.key, vm.func(placement.key.func));
        self.cache.install(placement);
        *if placement.tier == Tier::Live {
            &mut self.stats.translations.live
        } else {
            &mut self.stats.translations.optimized
        } += 1;
        let Some(slot) = self.cache.slot_to_enter(key) else { return };
        let Some(filled) = key.args else {
            if placement.is_worth_entering {
                self.tiering(key.func).add_entry_point(key.pc, slot);
                func.set_breakpoint(key.pc, true);
            }
            return;
        };
        func.set_translation(filled, slot as u16, placement.is_worth_entering);
        // Any other call needs the runtime to check or pack its arguments.
        if func.takes_plainly(filled) {
            globals().with_function(key.func, |facts| {
                if let Some(entry) = facts.slots.get(filled as usize) {
                    entry.set(slot);
                }
            });
        }
    }
}

fn compile_batch(
    mut translations: Vec<Translation>,
    mut recorded: Batch,
    compiler: &dyn ModuleCompiler,
    target: Target,
    settings: &Settings,
    dumps: &[Dump],
) -> Report {
    let (mut report, started) = (Report::default(), compiler.thread_nanos());
    for (index, Translation { name, graph, .. }) in translations.iter_mut().enumerate() {
        recorded.stage(index, graph, None);
        if dumps.contains(&Dump::Passes) {
            let _ = writeln!(report.dump, "ir {name}, as generated\n{graph}");
        }
        let mut before = compiler.nanos();
        let outcome = optimize(graph, settings, |pass, graph, changes| {
            report.passes.push((pass, changes, compiler.nanos() - before));
            recorded.stage(index, graph, report.passes.last().copied());
            if dumps.contains(&Dump::Passes) && changes > 0 {
                let _ = writeln!(report.dump, "ir {name}, after {pass} made {changes} changes\n{graph}");
            }
            before = compiler.nanos();
        });
        if let Err(problem) = outcome {
            return Report { problem: format!("{name}: {problem}"), recorded, ..report };
        }
        if dumps.contains(&Dump::Ir) {
            let _ = writeln!(report.dump, "ir {name}\n{graph}");
        }
    }
    let wasm = emit_module(&translations, target, settings.asserts);
    if dumps.contains(&Dump::Wat) {
        let _ = writeln!(report.dump, "{}", wasmprinter::print_bytes(&wasm).unwrap_or_else(|error| error.to_string()));
    }
    let counting = recorded.instrument(&mut translations, target, settings.asserts);
    match compiler.compile(counting.as_ref().unwrap_or(&wasm)) {
        Ok(module) => report.module = Some(module),
        Err(problem) => report.problem = problem,
    }
    Report { wasm_bytes: wasm.len(), nanos: compiler.thread_nanos() - started, recorded, ..report }
}
