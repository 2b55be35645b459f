//! The stacks that have been sampled, as a tree of calls.

use howdah_bytecode::Pc;
use rustc_hash::FxHashMap;

use crate::{FuncId, Vm};

/// Of a deeper stack, only so many of the innermost frames are kept.
pub(super) const MAX_DEPTH: usize = 256;
/// Once the tree is this large, a new stack keeps only its few innermost frames.
const MAX_NODES: usize = 300_000;
const DEPTH_WHEN_FULL: usize = 3;

/// An index into [`Stacks::nodes`].
pub type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Func(FuncId),
    /// Code that was made at run time and freed when it returned, whose id may since have been used again.
    Transient,
    /// The outer frames of a stack that was cut short.
    LeftOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub caller: Option<NodeId>,
    pub callee: Callee,
    /// The line that the callee is at, or 0 if it has none.
    pub line: u32,
}

#[derive(Default)]
pub struct Stacks {
    /// Each comes after its caller.
    pub nodes: Vec<Node>,
    ids: FxHashMap<Node, NodeId>,
}

impl Stacks {
    /// The node for a stack, which is given innermost first.
    pub(super) fn intern(&mut self, vm: &Vm, stack: &[(FuncId, Pc)]) -> Option<NodeId> {
        self.find_or_add(vm, stack, MAX_DEPTH, MAX_NODES)
            .or_else(|| self.find_or_add(vm, stack, DEPTH_WHEN_FULL, usize::MAX))
    }

    fn find_or_add(&mut self, vm: &Vm, stack: &[(FuncId, Pc)], depth: usize, max_nodes: usize) -> Option<NodeId> {
        let left_out = (stack.len() > depth).then_some((Callee::LeftOut, 0));
        let frames = stack.iter().take(depth).rev().map(|&(id, pc)| match vm.func(id) {
            func if func.is_transient => (Callee::Transient, 0),
            func => (Callee::Func(id), func.decl.lines.get(pc as usize).copied().unwrap_or(0)),
        });
        let mut caller = None;
        for (callee, line) in left_out.into_iter().chain(frames) {
            let node = Node { caller, callee, line };
            caller = Some(match self.ids.get(&node) {
                Some(&id) => id,
                None if self.nodes.len() >= max_nodes => return None,
                None => {
                    let id = self.nodes.len() as NodeId;
                    self.nodes.push(node);
                    self.ids.insert(node, id);
                    id
                }
            });
        }
        caller
    }
}
