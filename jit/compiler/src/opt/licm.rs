//! Hoists invariant work and guards out of loops, innermost first.
//!
//! A guard can't keep its exit, whose state is that of some iteration. It takes the placeholder's, from
//! before the loop. It may then fail for a loop that would never have reached it; if that keeps
//! happening, the engine marks the loop irregular and it gets no placeholder.

use super::loads::may_disturb;
use crate::cfg::{Cfg, Loop};
use crate::ir::{Graph, Memory, Motion, Op, Value};

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    let hoisted =
        cfg.order.iter().rev().filter_map(|&header| cfg.loop_at(header)).map(|found| hoist(graph, &cfg, &found)).sum();
    for block in 0..graph.blocks.len() {
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        insts.retain(|&value| graph[value].op != Op::Placeholder);
        graph.blocks[block].insts = insts;
    }
    hoisted
}

fn hoist(graph: &mut Graph, cfg: &Cfg, found: &Loop) -> u32 {
    let Some(preheader) = cfg.only_entry(found.header) else { return 0 };
    let before_jump = graph.blocks[preheader].insts.iter().rev().nth(1).copied();
    let placeholder =
        before_jump.filter(|&value| graph[value].op == Op::Placeholder).and_then(|value| graph[value].exit.clone());

    let mut varies = vec![false; graph.value_count()];
    let blocks = || found.body.iter().map(|&block| &graph.blocks[block]);
    blocks()
        .flat_map(|block| block.params.iter().chain(&block.insts))
        .for_each(|value| varies[value.0 as usize] = true);
    let writers: Vec<Value> = blocks()
        .flat_map(|block| &block.insts)
        .copied()
        .filter(|&value| graph[value].op.effects().writes != Memory::NONE)
        .collect();
    // Across a call, a hoisted value is spilled and reloaded, which is no cheaper than most of what it replaces.
    let has_calls = writers.iter().any(|&writer| graph.safepoint(writer).is_some());

    let mut hoisted = 0;
    // Only what every full iteration runs is hoisted, so nothing rare gets to be done always.
    for &block in found.body.iter().filter(|&&block| cfg.latches(found.header).all(|latch| cfg.dominates(block, latch)))
    {
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        insts.retain(|&value| {
            let (op, args) = (graph[value].op, &graph[value].args);
            let can_move = match op.effects().motion {
                Motion::Pure => !has_calls || !matches!(op, Op::Offset(_) | Op::Index(_)),
                Motion::Guard => placeholder.is_some(),
                _ => false,
            };
            let is_disturbed = || {
                op.effects().reads != Memory::NONE
                    && writers.iter().any(|&writer| may_disturb(graph, writer, op, args[0]))
            };
            if !can_move || args.iter().any(|arg| varies[arg.0 as usize]) || is_disturbed() {
                return true;
            }
            if graph[value].exit.is_some() {
                graph[value].exit.clone_from(&placeholder);
            }
            varies[value.0 as usize] = false;
            graph.append(preheader, value);
            hoisted += 1;
            false
        });
        graph.blocks[block].insts = insts;
    }
    hoisted
}
