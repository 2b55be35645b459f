//! Turns "take a count of anything, then check its type" into "check, then take a count of that type".
//!
//! For an integer or a float, no count is left to take. The exits on the way take the original one.

use crate::ir::{Action, Graph, Memory, Motion, Op, Value};

pub(super) fn run(graph: &mut Graph) -> u32 {
    let mut changes = 0;
    for block in graph.cfg().order {
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        for start in (0..insts.len()).rev() {
            let Some(distance) = distance_to_check(graph, &insts[start..]) else { continue };
            let (count, check) = (insts[start], insts[start + distance]);
            let action = Action::IncRef(graph[count].args[0]);
            for &passed in &insts[start + 1..=start + distance] {
                graph[passed].exit.iter_mut().for_each(|exit| exit.actions.push(action));
            }
            graph[count].args[0] = check;
            insts[start..=start + distance].rotate_left(1);
            changes += 1;
        }
        graph.blocks[block].insts = insts;
    }
    changes
}

/// If the first instruction takes a count of a value of unknown tag, how far on that tag is checked,
/// with nothing between that could see the count.
fn distance_to_check(graph: &Graph, insts: &[Value]) -> Option<usize> {
    let counted = *graph[insts[0]]
        .args
        .first()
        .filter(|&&arg| graph[insts[0]].op == Op::IncRef && graph.ty(arg).tag().is_none())?;
    let is_blind = |value: &&Value| {
        let effects = graph[**value].op.effects();
        !effects.reads.overlaps(Memory::COUNTS)
            && effects.motion != Motion::Terminator
            && !matches!(graph[**value].op, Op::Placeholder | Op::Frameless(..))
    };
    insts
        .iter()
        .take_while(is_blind)
        .position(|&value| matches!(graph[value].op, Op::Check(_)) && graph[value].args[0] == counted)
}
