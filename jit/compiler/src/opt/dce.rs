//! Removes unreachable blocks, and instructions and parameters that nothing needs.
//!
//! It marks from what acts or can exit, rather than count uses, so a dead cycle through a loop's
//! parameters goes too.

use crate::ir::{Graph, Motion, Op, Value};

pub(super) fn run(graph: &mut Graph) -> u32 {
    let (cfg, before) = (graph.cfg(), graph.size());
    let mut homes = vec![None; graph.value_count()];
    let mut work: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        graph.blocks[block]
            .params
            .iter()
            .enumerate()
            .for_each(|(index, param)| homes[param.0 as usize] = Some((block, index)));
        let is_needed = |value: &&Value| {
            !matches!(graph[**value].op.effects().motion, Motion::Pure | Motion::Pinned)
                || graph[**value].exit.is_some()
        };
        work.extend(graph.blocks[block].insts.iter().filter(is_needed));
    }

    let mut is_live = vec![false; graph.value_count()];
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut is_live[value.0 as usize], true) {
            continue;
        }
        match homes[value.0 as usize] {
            Some((block, index)) => {
                work.extend(cfg.predecessors[block].iter().map(|&from| graph[graph.terminator(from)].args[index]))
            }
            None if matches!(graph[value].op, Op::Jump(_)) => {}
            None => work.extend(graph[value].uses()),
        }
    }

    let mut dead_params = 0;
    for block in 0..graph.blocks.len() {
        dead_params += graph.blocks[block].params.iter().filter(|param| !is_live[param.0 as usize]).count();
        graph.retain_params(block, &cfg.predecessors[block], |param| is_live[param.0 as usize]);
        graph.blocks[block].insts.retain(|value| is_live[value.0 as usize]);
    }
    (before - graph.size() + dead_params) as u32
}
