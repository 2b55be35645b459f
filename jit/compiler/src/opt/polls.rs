//! Removes the polls that nothing since the last one has given a reason for. Cancelling decrements
//! takes most of the reasons away, so this is the last step of `refcounts`.

use crate::ir::{Graph, Helper, Op, Value};
use crate::types::Type;

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    // A back edge has nothing due, as every instruction that can make something due is followed by a poll.
    let mut is_due_at_end = vec![false; graph.blocks.len()];
    let mut removed = 0;
    for &block in &cfg.order {
        let mut is_due = cfg.predecessors[block].iter().any(|&from| is_due_at_end[from]);
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        insts.retain(|&value| {
            match graph[value].op {
                Op::Poll(false) if !is_due => {
                    removed += 1;
                    return false;
                }
                Op::Poll(_) => is_due = false,
                Op::Return(polls) => graph[value].op = Op::Return(polls && is_due),
                _ => is_due |= may_interrupt(graph, value),
            }
            true
        });
        graph.blocks[block].insts = insts;
        is_due_at_end[block] = is_due;
    }
    removed
}

fn may_interrupt(graph: &Graph, value: Value) -> bool {
    let grows = |arg: &Value| {
        graph.ty(*arg).constant().is_none()
            && graph[graph.root(*arg)].op != Op::Char
            && graph.ty(*arg).may_be(Type::STR)
    };
    match graph[value].op {
        Op::DecRef => graph.ty(graph[value].args[0]).may_be(Type::CONTAINER),
        Op::Append | Op::Helper(Helper::Append | Helper::Concat) => {
            graph[value].args.iter().filter(|arg| grows(arg)).count() > 1
        }
        Op::Invoke(..) | Op::Resume(_) | Op::Helper(Helper::Spread) | Op::Frameless(Helper::CallChanging, _) => true,
        _ => false,
    }
}
