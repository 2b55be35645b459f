//! Works out the types that follow from others', after a pass has changed what flows where.
//!
//! Parameters start with no type and grow, so a loop's counter is found to be an integer even though
//! it depends on itself. No type ever gets wider than it was.

use crate::ir::{Graph, Op, Value};
use crate::types::Type;

pub(super) fn run(graph: &mut Graph) {
    let cfg = graph.cfg();
    let before: Vec<Type> = (0..graph.value_count() as u32).map(|value| graph.ty(Value(value))).collect();
    let follows = |graph: &Graph, value: Value| {
        matches!(graph[value].op, Op::Param | Op::Check(_) | Op::Refine(_) | Op::Select | Op::Jump(_))
    };
    let blocks = cfg.order.iter().map(|&block| &graph.blocks[block]);
    let values: Vec<Value> = blocks
        .flat_map(|block| block.params.iter().chain(&block.insts))
        .copied()
        .filter(|&value| follows(graph, value))
        .collect();
    values.iter().for_each(|&value| graph[value].ty = Type::NEVER);

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in &values {
            let arg = |graph: &Graph, index: usize| graph.ty(graph[value].args[index]);
            match graph[value].op {
                Op::Check(ty) | Op::Refine(ty) => graph[value].ty = arg(graph, 0) & ty & before[value.0 as usize],
                Op::Select => graph[value].ty = (arg(graph, 1) | arg(graph, 2)) & before[value.0 as usize],
                Op::Jump(target) => {
                    for index in 0..graph[value].args.len() {
                        let param = graph.blocks[target].params[index];
                        let grown = graph.ty(param) | arg(graph, index);
                        changed |= std::mem::replace(&mut graph[param].ty, grown) != grown;
                    }
                }
                _ => {}
            }
        }
    }
}
