//! Value numbering over the dominator tree: repeated work and repeated guards go.
//!
//! What a dominating check or branch has proved counts too. Instructions that read memory are for `loads`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{BlockRef, Graph, Memory, Motion, Op, Value};
use crate::types::Type;

/// A computation, by the roots of its operands.
type Key = (Op, SmallVec<[Value; 3]>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Fact {
    Computed(Key),
    /// The narrowest version of a value, by its root.
    Narrowest(Value),
}

#[derive(Default)]
struct Scope {
    facts: FxHashMap<Fact, Value>,
    /// What each fact was before, to undo on leaving a block.
    history: Vec<(Fact, Option<Value>)>,
    changes: u32,
}

pub(super) fn run(graph: &mut Graph) -> u32 {
    enum Visit {
        Enter(BlockRef),
        Leave(usize),
    }
    let cfg = graph.cfg();
    let (children, mut scope, mut work) = (cfg.dominator_tree(), Scope::default(), vec![Visit::Enter(0)]);
    while let Some(visit) = work.pop() {
        match visit {
            Visit::Enter(block) => {
                work.push(Visit::Leave(scope.history.len()));
                let way_in = graph.terminator(cfg.dominator(block));
                if let (Op::Branch(taken, _), [_]) = (graph[way_in].op, &cfg.predecessors[block][..]) {
                    scope.assume(graph, graph[way_in].args[0], taken == block);
                }
                let mut insts = std::mem::take(&mut graph.blocks[block].insts);
                insts.retain(|&value| scope.is_new(graph, value));
                graph.blocks[block].insts = insts;
                work.extend(children[block].iter().rev().copied().map(Visit::Enter));
            }
            Visit::Leave(length) => {
                for (fact, before) in scope.history.drain(length..).rev() {
                    match before {
                        Some(value) => scope.facts.insert(fact, value),
                        None => scope.facts.remove(&fact),
                    };
                }
            }
        }
    }
    scope.changes
}

impl Scope {
    fn learn(&mut self, fact: Fact, value: Value) {
        let before = self.facts.insert(fact.clone(), value);
        self.history.push((fact, before));
    }

    fn assume(&mut self, graph: &mut Graph, condition: Value, holds: bool) {
        let known = graph.constant(Type::bool(holds));
        self.learn(Fact::Narrowest(graph.root(condition)), known);
    }

    /// Brings an instruction up to date, and says whether it still has to run.
    fn is_new(&mut self, graph: &mut Graph, value: Value) -> bool {
        graph.resolve_uses(value);
        let op = graph[value].op;
        // Other operands are as narrow as they need be. Narrowing those would only tie them to a place.
        let gains = matches!(op.effects().motion, Motion::Effect | Motion::Terminator)
            || matches!(op, Op::Check(_) | Op::Is(_) | Op::Guard(_) | Op::Refine(_));
        for index in 0..if gains { graph[value].args.len() } else { 0 } {
            let arg = graph[value].args[index];
            if let Some(&narrower) = self.facts.get(&Fact::Narrowest(graph.root(arg)))
                && graph.ty(narrower) != graph.ty(arg)
                && graph.ty(narrower).is(graph.ty(arg))
            {
                graph[value].args[index] = narrower;
                self.changes += 1;
            }
        }
        match op {
            Op::Check(_) | Op::Refine(_) => self.learn(Fact::Narrowest(graph.root(value)), value),
            Op::Guard(expected) => self.assume(graph, graph[value].args[0], expected),
            _ if matches!(op.effects().motion, Motion::Pure | Motion::Guard) && op.effects().reads == Memory::NONE => {
                let fact = Fact::Computed((op, graph[value].args.iter().map(|&arg| graph.root(arg)).collect()));
                match self.facts.get(&fact) {
                    Some(&earlier) if graph.ty(earlier).is(graph.ty(value)) => {
                        graph.replace(value, earlier);
                        self.changes += 1;
                        return false;
                    }
                    _ => self.learn(fact, value),
                }
            }
            _ => {}
        }
        true
    }
}
