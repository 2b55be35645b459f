//! The optimizer: a file for each pass, and the order that they run in.

mod dce;
mod escape;
mod fold;
mod gvn;
mod hoist_checks;
mod infer;
mod jumps;
mod licm;
mod loads;
mod polls;
mod predict;
mod refcounts;
mod simplify;
mod stores;
#[cfg(test)]
mod tests;

pub(crate) use fold::{Folded, fold};

use crate::ir::Graph;
use crate::settings::{Pass, Settings};

/// `relax` is missing, as it works on the region that the IR is generated from.
const PIPELINE: [Pass; 21] = {
    use Pass::*;
    [
        Simplify,
        Jumps,
        Loads,
        Simplify,
        Dce,
        Jumps,
        HoistChecks,
        Predict,
        Gvn,
        Simplify,
        Jumps,
        Dce,
        Refcounts,
        Licm,
        Gvn,
        Simplify,
        Dce,
        Stores,
        Dce,
        Escape,
        Dce,
    ]
};

/// Runs one pass, and returns how many changes it made.
pub fn run_pass(graph: &mut Graph, pass: Pass) -> u32 {
    let changes = match pass {
        Pass::Relax => 0,
        Pass::Dce => dce::run(graph),
        Pass::HoistChecks => hoist_checks::run(graph),
        Pass::Predict => predict::run(graph),
        Pass::Simplify => simplify::run(graph),
        Pass::Jumps => jumps::run(graph),
        Pass::Gvn => gvn::run(graph),
        Pass::Loads => loads::run(graph),
        Pass::Stores => stores::run(graph),
        Pass::Refcounts => refcounts::run(graph) + polls::run(graph),
        Pass::Licm => licm::run(graph),
        Pass::Escape => escape::run(graph),
    };
    graph.resolve_all();
    if changes > 0 && !matches!(pass, Pass::Dce | Pass::Refcounts | Pass::Licm | Pass::Predict) {
        infer::run(graph);
    }
    changes
}

/// Runs the passes that are enabled. After each, `observe` gets the graph and the number of changes.
pub fn optimize(
    graph: &mut Graph,
    settings: &Settings,
    mut observe: impl FnMut(Pass, &Graph, u32),
) -> Result<(), String> {
    let verify = |graph: &Graph, stage: &dyn std::fmt::Display| match settings.verify.then(|| graph.verify()) {
        Some(Err(problem)) => Err(format!("invalid IR after {stage}, {problem}\n{graph}")),
        _ => Ok(()),
    };
    verify(graph, &"generating it")?;
    for pass in PIPELINE.into_iter().filter(|pass| !settings.disable.contains(pass)) {
        let changes = run_pass(graph, pass);
        verify(graph, &pass)?;
        observe(pass, graph, changes);
    }
    Ok(())
}
