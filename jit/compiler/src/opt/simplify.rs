//! Folds instructions, settles branches whose conditions are known, and removes parameters that only
//! ever get one value.

use super::{Folded, fold, infer};
use crate::ir::{BlockRef, Graph, Inst, Op, Value};
use crate::types::Type;

/// Each round can uncover more, but seldom past the third.
const MAX_ROUNDS: u32 = 4;

pub(super) fn run(graph: &mut Graph) -> u32 {
    let mut total = 0;
    for _ in 0..MAX_ROUNDS {
        let changes = graph.cfg().order.into_iter().map(|block| simplify_block(graph, block)).sum::<u32>();
        graph.resolve_all();
        let reshaped = remove_trivial_params(graph);
        total += changes + reshaped;
        if reshaped == 0 {
            break;
        }
        graph.resolve_all();
        infer::run(graph);
    }
    total
}

fn simplify_block(graph: &mut Graph, block: BlockRef) -> u32 {
    let (mut kept, mut changes) = (Vec::new(), 0);
    for value in std::mem::take(&mut graph.blocks[block].insts) {
        graph.resolve_uses(value);
        changes += 1;
        match fold(graph, value) {
            Folded::Is(other) => graph.replace(value, other),
            Folded::Removed => {}
            Folded::Rewritten => kept.push(value),
            Folded::AlwaysExits => {
                let exit = graph[value].exit.take();
                kept.push(graph.add(Inst { exit, ..Inst::new(Op::Exit, &[], Type::NEVER) }));
                break;
            }
            Folded::Kept => {
                changes -= u32::from(!settle_branch(graph, value));
                kept.push(value);
            }
        }
    }
    graph.blocks[block].insts = kept;
    changes
}

fn settle_branch(graph: &mut Graph, value: Value) -> bool {
    let Op::Branch(taken, not_taken) = graph[value].op else { return false };
    let condition = &graph[graph[value].args[0]];
    graph[value] = match (condition.ty.bool_constant(), condition.op) {
        (Some(holds), _) => Inst::new(Op::Jump(if holds { taken } else { not_taken }), &[], Type::NEVER),
        (None, Op::Not) => Inst::new(Op::Branch(not_taken, taken), &condition.args, Type::NEVER),
        _ => return false,
    };
    true
}

fn remove_trivial_params(graph: &mut Graph) -> u32 {
    let (cfg, mut removed) = (graph.cfg(), 0);
    for &block in &cfg.order {
        let mut gone = Vec::new();
        for (index, param) in graph.blocks[block].params.clone().into_iter().enumerate() {
            let args =
                cfg.predecessors[block].iter().map(|&from| graph.resolve(graph[graph.terminator(from)].args[index]));
            let mut others = args.filter(|&arg| graph.root(arg) != param);
            let first = others.next();
            if let Some(only) = first.filter(|&first| others.all(|other| other == first)) {
                graph.replace(param, only);
                gone.push(param);
            }
        }
        removed += gone.len() as u32;
        graph.retain_params(block, &cfg.predecessors[block], |param| !gone.contains(&param));
    }
    removed
}
