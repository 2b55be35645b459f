//! Throwing compiled code away when something that it took as settled stops holding.
//!
//! The translations' slots are emptied, so nothing enters them again. The VM has the frames that are running
//! leave. The functions keep their profiles, and are compiled again if they stay hot.

use howdah_compiler::ir::Graph;
use howdah_runtime::program::Assumption;
use howdah_runtime::{FuncId, Vm};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::jit::State;

/// The functions whose translations rely on each assumption, for themselves or for what they have inlined.
#[derive(Default)]
pub(crate) struct Dependents(FxHashMap<Assumption, FxHashSet<FuncId>>);

impl Dependents {
    pub fn add(&mut self, graph: &Graph) {
        for &assumption in &graph.assumptions {
            self.0.entry(assumption).or_default().insert(graph.key.func);
        }
    }
}

impl State {
    /// Says whether any code relied on the assumption.
    pub fn invalidate(&mut self, vm: &Vm, assumption: Assumption) -> bool {
        let Some(dependents) = self.dependents.0.remove(&assumption) else { return false };
        for func in dependents {
            self.stats.invalidations += 1;
            let tiering = self.tiering(func);
            tiering.is_stale = tiering.pending > 0;
            self.retire(vm, func);
        }
        true
    }

    /// Throws away all of a function's translations that are installed.
    pub fn retire(&mut self, vm: &Vm, id: FuncId) {
        let slots = self.cache.retire(id);
        if let Err(problem) = self.backend.empty(&slots) {
            self.fail(problem);
        }
        let (func, hot) = (vm.func(id), self.settings.hot);
        let tiering = self.tiering(id);
        tiering.heads.clear();
        for (pc, _) in tiering.entry_points.drain(..) {
            func.set_breakpoint(pc, tiering.window.is_some());
        }
        func.forget_translations();
        func.heat.set(hot as i32);
    }
}
