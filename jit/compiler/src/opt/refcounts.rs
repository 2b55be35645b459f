//! Cancels increments against the decrements that follow them.
//!
//! Tracking who owns what would take an alias analysis. This instead puts each increment off, for as
//! long as nothing can look at that count: no other release, which might free the value through its
//! container; no test for sharing; and no call with a frame. If its own decrement comes first, both go. As nothing
//! was freed or copied in between, no destructor moves. Exits on the way make the increments they owe.
//! An increment is put off past a whole loop, if nothing in that can look at its count.

use rustc_hash::FxHashSet;

use crate::cfg::Cfg;
use crate::ir::{Action, BlockRef, Graph, Helper, Inst, Memory, Op, Value};
use crate::types::Type;

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    let insts = cfg.order.iter().flat_map(|&block| &graph.blocks[block].insts);
    let released: FxHashSet<Value> =
        insts.filter(|&&value| graph[value].op == Op::DecRef).map(|&value| graph.root(graph[value].args[0])).collect();
    let mut at_end: Vec<Vec<Value>> = vec![Vec::new(); graph.blocks.len()];
    // What is owed all the way round each loop, by its header.
    let mut carried = at_end.clone();
    let mut cancelled = 0;
    for &block in &cfg.order {
        let predecessors = &cfg.predecessors[block];
        let mut owed = match predecessors[..] {
            [only] => at_end[only].clone(),
            _ if let Some(entry) = cfg.only_entry(block) => at_end[entry].clone(),
            _ => join(graph, predecessors, &at_end),
        };
        carried[block].clone_from(&owed);
        let header = graph.successors(block).into_iter().find(|&next| cfg.is_loop_header(next));
        let is_latch = header.is_some_and(|header| cfg.retreats(block, header));
        let seen_by_loop = header.filter(|_| !is_latch).map(|header| counts_visible_in_loop(graph, &cfg, header));
        let mut kept = Vec::new();
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        for index in 0..insts.len() {
            bring_cancelling_forward(graph, &mut insts[index..], &owed);
            let value = insts[index];
            let subject = graph[value].args.first().map(|&arg| graph.root(arg));
            match (graph[value].op, owed.iter().position(|&debt| Some(graph.root(debt)) == subject)) {
                (Op::IncRef, _) if subject.is_some_and(|subject| released.contains(&subject)) => {
                    owed.push(graph[value].args[0])
                }
                (Op::DecRef, Some(debt)) => {
                    owed.remove(debt);
                    cancelled += 1;
                }
                (op, _) => {
                    let seen = match op {
                        // Guards that are hoisted out of the loop come after its placeholder, and take that one's exit.
                        Op::Jump(_) | Op::Placeholder if let Some(seen) = seen_by_loop => seen,
                        _ => visible_counts(graph, value),
                    };
                    let due: Vec<Value> = match (op, header) {
                        // What the loop was entered with is first in the list, as nothing in it pays that.
                        (Op::Jump(_), Some(header)) if is_latch => owed.split_off(carried[header].len()),
                        _ => owed.extract_if(.., |debt| graph.ty(*debt).may_be(seen)).collect(),
                    };
                    kept.extend(due.into_iter().map(|debt| increment(graph, debt)));
                    graph[value]
                        .exit
                        .iter_mut()
                        .for_each(|exit| exit.actions.extend(owed.iter().copied().map(Action::IncRef)));
                    kept.push(value);
                }
            }
        }
        graph.blocks[block].insts = kept;
        at_end[block] = owed;
    }
    cancelled
}

/// Of several decrements in a row, puts one that cancels first, or another would have its increment made. Only the
/// order in which containers die can show.
fn bring_cancelling_forward(graph: &Graph, insts: &mut [Value], owed: &[Value]) {
    let mut has_passed_container = false;
    for (index, &value) in insts.iter().enumerate().take_while(|&(_, &value)| graph[value].op == Op::DecRef) {
        let subject = graph[value].args[0];
        let may_be_container = graph.ty(subject).may_be(Type::CONTAINER);
        let cancels = owed.iter().any(|&debt| graph.root(debt) == graph.root(subject));
        if cancels && !(may_be_container && has_passed_container) {
            return insts[..=index].rotate_right(1);
        }
        has_passed_container |= may_be_container;
    }
}

fn increment(graph: &mut Graph, value: Value) -> Value {
    graph.add(Inst::new(Op::IncRef, &[value], Type::NEVER))
}

/// The type of the values whose counts an instruction may act on.
fn visible_counts(graph: &Graph, value: Value) -> Type {
    let subject = graph[value].args.first().map_or(Type::NEVER, |&arg| graph.ty(arg));
    match graph[value].op {
        Op::Append | Op::Helper(Helper::Append) => Type::STR,
        Op::DecRef | Op::Separate if !subject.may_be(Type::CONTAINER) => Type::STR,
        // Copying an array looks at whether its references are shared.
        Op::Separate => Type::ARRAY | Type::REF,
        Op::Frameless(Helper::CallFrameless, _) => Type::REF,
        Op::Return(_) => Type::ANY,
        op if op.effects().reads.overlaps(Memory::COUNTS) => Type::ANY,
        _ => Type::NEVER,
    }
}

fn counts_visible_in_loop(graph: &Graph, cfg: &Cfg, header: BlockRef) -> Type {
    let Some(found) = cfg.loop_at(header).filter(|_| cfg.only_entry(header).is_some()) else { return Type::ANY };
    let insts = found.body.iter().flat_map(|&block| &graph.blocks[block].insts);
    // A decrement in the loop runs many times, so it must never cancel an increment from outside.
    let released =
        |value: Value| if graph[value].op == Op::DecRef { graph.ty(graph[value].args[0]) } else { Type::NEVER };
    insts.fold(Type::NEVER, |seen, &value| seen | visible_counts(graph, value) | released(value).only_tags())
}

/// Keeps what every predecessor owes. Each pays the rest before it jumps.
fn join(graph: &mut Graph, predecessors: &[BlockRef], at_end: &[Vec<Value>]) -> Vec<Value> {
    let mut debts: Vec<Vec<Value>> = predecessors.iter().map(|&from| at_end[from].clone()).collect();
    let mut shared = Vec::new();
    for debt in debts.first().cloned().unwrap_or_default() {
        if debts.iter().all(|theirs| theirs.contains(&debt)) {
            for theirs in &mut debts {
                theirs.iter().position(|&it| it == debt).map(|at| theirs.remove(at));
            }
            shared.push(debt);
        }
    }
    for (&from, rest) in predecessors.iter().zip(debts) {
        for debt in rest {
            let increment = increment(graph, debt);
            graph.append(from, increment);
        }
    }
    shared
}
