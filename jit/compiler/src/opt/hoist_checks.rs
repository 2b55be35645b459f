//! Moves a type check up to where its value was made, if that can exit already.
//!
//! A load checks that it didn't find a reference, and a call that it didn't throw. The guard of the
//! block that uses the value then checks its tag again. One test does for both, and everything between
//! them works on a known type. But a guard whose exit may be linked to other code must keep that exit.

use fixedbitset::FixedBitSet;

use crate::cfg::Cfg;
use crate::ir::{BlockRef, ExitKind, Graph, Op, Value};

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    let mut homes: Vec<Option<BlockRef>> = vec![None; graph.value_count()];
    let mut changes = 0;
    for &block in &cfg.order {
        let mut kept = graph.blocks[block].insts.clone();
        kept.retain(|&value| {
            graph.resolve_uses(value);
            homes[value.0 as usize] = Some(block);
            let (Op::Check(ty), Some(&source)) = (graph[value].op, graph[value].args.first()) else { return true };
            let can_move = matches!(graph[source].op, Op::Check(_) | Op::Call(..))
                && graph.ty(source).may_be(ty)
                && !may_be_linked(graph, value)
                && homes[source.0 as usize].is_some_and(|home| always_leads_to(graph, &cfg, home, block));
            if can_move {
                graph[source].ty = graph.ty(source) & ty;
                if let Op::Check(earlier) = graph[source].op {
                    graph[source].op = Op::Check(earlier & ty);
                    graph[source].exit.iter_mut().for_each(|exit| exit.is_hoisted = true);
                }
                graph.replace(value, source);
                changes += 1;
            }
            !can_move
        });
        graph.blocks[block].insts = kept;
    }
    changes
}

fn may_be_linked(graph: &Graph, check: Value) -> bool {
    let exit = graph[check].exit.as_ref().map(|exit| &graph.exits[exit.state as usize]);
    graph.links_guards && exit.is_some_and(|exit| exit.kind == ExitKind::Guard && exit.target().is_some())
}

/// Whether whatever runs the block `from` goes on to `to` without entering or going round a loop, unless a guard fails.
fn always_leads_to(graph: &Graph, cfg: &Cfg, from: BlockRef, to: BlockRef) -> bool {
    let (mut seen, mut work) = (FixedBitSet::new(), vec![from]);
    while let Some(block) = work.pop() {
        if block == to || seen.contains(block) {
            continue;
        }
        seen.grow_and_insert(block);
        let successors = graph.successors(block);
        if successors.is_empty() || successors.iter().any(|&next| cfg.is_loop_header(next)) {
            return false;
        }
        work.extend(successors);
    }
    true
}
