//! Straightens control flow: a branch to an exit becomes a guard, a jump to a jump goes straight on,
//! and a block merges into its only predecessor. Other passes do most within a block, so this feeds them.

use crate::ir::{BlockRef, Graph, Inst, Op};
use crate::types::Type;

pub(super) fn run(graph: &mut Graph) -> u32 {
    let order = graph.cfg().order;
    let guards: u32 = order.iter().map(|&block| u32::from(branch_to_guard(graph, block))).sum();
    guards + thread_jumps(graph) + merge_blocks(graph)
}

fn branch_to_guard(graph: &mut Graph, block: BlockRef) -> bool {
    let branch = graph.terminator(block);
    let Op::Branch(taken, not_taken) = graph[branch].op else { return false };
    let only_exits = |target: BlockRef| matches!(graph.blocks[target].insts[..], [only] if graph[only].op == Op::Exit);
    let (expected, stays, leaves) = match (only_exits(taken), only_exits(not_taken)) {
        (_, true) => (true, taken, not_taken),
        (true, _) => (false, not_taken, taken),
        _ => return false,
    };
    let exit = graph[graph.terminator(leaves)].exit.clone();
    let guard = graph.add(Inst { exit, ..Inst::new(Op::Guard(expected), &graph[branch].args, Type::NEVER) });
    graph[branch] = Inst::new(Op::Jump(stays), &[], Type::NEVER);
    graph.append(block, guard);
    true
}

/// A loop's header is left alone, so that it keeps a single way in.
fn thread_jumps(graph: &mut Graph) -> u32 {
    let (cfg, mut threaded) = (graph.cfg(), 0);
    for &block in cfg.order.iter().rev() {
        let jump = graph.terminator(block);
        if let Op::Jump(target) = graph[jump].op
            && let ([], &[onward]) = (&graph.blocks[target].params[..], &graph.blocks[target].insts[..])
            && matches!(graph[onward].op, Op::Jump(next) if !cfg.is_loop_header(next))
        {
            graph[jump] = graph[onward].clone();
            threaded += 1;
        }
    }
    threaded
}

fn merge_blocks(graph: &mut Graph) -> u32 {
    let (cfg, mut merged) = (graph.cfg(), 0);
    for &block in &cfg.order {
        while let Some(&jump) = graph.blocks[block].insts.last()
            && let Op::Jump(target) = graph[jump].op
            && cfg.predecessors[target].len() == 1
        {
            let next = std::mem::take(&mut graph.blocks[target]);
            next.params.into_iter().zip(graph[jump].args.clone()).for_each(|(param, arg)| graph.replace(param, arg));
            graph.blocks[block].insts.pop();
            graph.blocks[block].insts.extend(next.insts);
            merged += 1;
        }
    }
    merged
}
