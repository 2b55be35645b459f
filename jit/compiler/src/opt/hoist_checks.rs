//! Moves a type check up to where its value was made, if that can exit already.
//!
//! A load checks that it didn't find a reference, and a call that it didn't throw. The guard of the
//! block that uses the value then checks its tag again. One test does for both, and everything between
//! them works on a known type.

use crate::ir::{Graph, Op, Value};

pub(super) fn run(graph: &mut Graph) -> u32 {
    let mut changes = 0;
    for block in graph.cfg().order {
        let mut kept: Vec<Value> = Vec::new();
        for value in std::mem::take(&mut graph.blocks[block].insts) {
            graph.resolve_uses(value);
            // Within a block, whatever runs the source either runs the check or exits first.
            match (graph[value].op, graph[value].args.first()) {
                (Op::Check(ty), Some(&source))
                    if matches!(graph[source].op, Op::Check(_) | Op::Call(..))
                        && graph.ty(source).may_be(ty)
                        && kept.iter().rev().any(|&it| it == source) =>
                {
                    graph[source].ty = graph.ty(source) & ty;
                    if let Op::Check(earlier) = graph[source].op {
                        graph[source].op = Op::Check(earlier & ty);
                        graph[source].exit.iter_mut().for_each(|exit| exit.is_hoisted = true);
                    }
                    graph.replace(value, source);
                    changes += 1;
                }
                _ => kept.push(value),
            }
        }
        graph.blocks[block].insts = kept;
    }
    changes
}
