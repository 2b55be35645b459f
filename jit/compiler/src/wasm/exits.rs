//! Exits, and the code that they share.
//!
//! Compile time follows the amount of code, and most of a translation's would be its exits' stores.
//! But nearby exits mostly write the same things. So their actions, the commonest first, are laid out as
//! a tree: an exit starts at its own node, and runs the actions from there to the root, which leaves.
//!
//! Most exits share a root that jumps through the table. Those that lead to a translation in the same module have a
//! root that jumps straight to it, which the processor can predict.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use howdah_runtime::heap::layout::{GLOBAL_STAGING, VALUE, VALUE_PAYLOAD, VALUE_TAG};
use rustc_hash::FxHashMap;
use wasm_encoder::ValType;

use super::control::Label;
use super::values::{Emitter, FRAME, at};
use super::{Linkage, TRANSLATION_TYPE, Translation};
use crate::abi::{EXITED, HIGH_HALF, HOISTED, SLOTS};
use crate::cfg::Cfg;
use crate::ir::{Action, ExitKind, Helper, Slot, Staged, Value};
use crate::types::Type;

/// An exit's state, whether it is hoisted, and its counter.
type Start = (u32, bool, Option<u32>);

/// An exit's actions, the last to run first, with how it starts and its instruction.
type Path = (Vec<Action>, Start, Value);

/// Where control goes after a node's actions.
#[derive(Clone, Copy)]
enum Next {
    Parent(usize),
    /// Through the slot that is in the exit's word.
    Table,
    /// To a function of the module, by its index.
    Function(u32),
}

struct Node {
    next: Next,
    actions: Vec<Action>,
    /// The exit state that starts here, for a leaf.
    state: Option<Start>,
}

#[derive(Default)]
pub(super) struct ExitTree {
    /// Each node comes after its parent.
    nodes: Vec<Node>,
    leaves: FxHashMap<Value, usize>,
    /// The locals that a root passes on: the word, and a failed call's payload and tag.
    locals: [u32; 3],
}

impl ExitTree {
    pub fn new(translation: &Translation, cfg: &Cfg, linkage: &Linkage<'_>) -> Self {
        let Translation { graph, links, .. } = translation;
        let insts = cfg
            .order
            .iter()
            .flat_map(|&block| &graph.blocks[block].insts)
            .filter(|&&value| graph[value].op != crate::ir::Op::Placeholder);
        let exits: Vec<_> = insts.filter_map(|&value| Some((value, graph[value].exit.as_deref()?))).collect();
        let mut frequency: FxHashMap<Action, u32> = FxHashMap::default();
        exits.iter().flat_map(|(_, exit)| &exit.actions).for_each(|&action| *frequency.entry(action).or_default() += 1);

        let mut paths_by_function: BTreeMap<Option<u32>, Vec<Path>> = BTreeMap::new();
        for (value, exit) in exits {
            let mut actions = exit.actions.clone();
            let runs_last = |action: &Action| matches!(action, Action::Make(..));
            actions.sort_unstable_by_key(|action| (Reverse(runs_last(action)), Reverse(frequency[action]), *action));
            let start = (exit.state, exit.is_hoisted, links.counters.exits.get(&value).copied());
            let (_, slot) = links.exits[exit.state as usize];
            paths_by_function.entry(linkage.function_in_slot(slot)).or_default().push((actions, start, value));
        }
        let mut tree = Self::default();
        for (function, mut paths) in paths_by_function {
            paths.sort_unstable();
            let next = function.map_or(Next::Table, Next::Function);
            tree.nodes.push(Node { next, actions: Vec::new(), state: None });
            tree.grow(tree.nodes.len() - 1, &paths, 0);
        }
        tree
    }

    /// Adds nodes under `parent` for sorted paths, whose first `done` actions it has run.
    fn grow(&mut self, parent: usize, paths: &[Path], done: usize) {
        for group in paths.chunk_by(|a, b| a.0.get(done) == b.0.get(done) && (a.0.len() > done || a.1 == b.1)) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let shared = first.0.iter().zip(&last.0).take_while(|(a, b)| a == b).count();
            let is_leaf = first.0 == last.0 && first.1 == last.1;
            self.nodes.push(Node {
                next: Next::Parent(parent),
                actions: first.0[done..shared].to_vec(),
                state: is_leaf.then_some(first.1),
            });
            let node = self.nodes.len() - 1;
            if is_leaf {
                self.leaves.extend(group.iter().map(|path| (path.2, node)))
            } else {
                self.grow(node, group, shared)
            }
        }
    }
}

impl Emitter<'_> {
    /// Opens a block for each node, around the whole body.
    pub fn open_exits(&mut self) {
        self.exits.locals = [(); 3].map(|()| self.new_local(ValType::I64));
        (0..self.exits.nodes.len()).for_each(|node| self.open(Label::ExitNode(node)));
    }

    /// Emits each node's code after its block.
    pub fn close_exits(&mut self) {
        let [word, payload, tag] = self.exits.locals;
        for node in std::mem::take(&mut self.exits.nodes).into_iter().rev() {
            self.close();
            if let Some((state, is_hoisted, counter)) = node.state {
                self.count(counter);
                let ((id, slot), returned) = (self.links.exits[state as usize], self.returned);
                self.op()
                    .i64_const(
                        (u64::from(id) << HIGH_HALF | EXITED | if is_hoisted { HOISTED } else { 0 } | u64::from(slot))
                            as i64,
                    )
                    .local_set(word);
                if let (ExitKind::Call | ExitKind::Failed, Some(returned_tag)) =
                    (self.graph.exits[state as usize].kind, returned.tag)
                {
                    self.op()
                        .local_get(returned.payload)
                        .local_set(payload)
                        .local_get(returned_tag)
                        .i64_extend_i32_u()
                        .local_set(tag);
                }
            }
            node.actions.into_iter().rev().for_each(|action| self.act(action));
            match node.next {
                Next::Parent(parent) => {
                    let depth = self.depth_of(Label::ExitNode(parent));
                    self.op().br(depth);
                }
                Next::Table => {
                    self.push_exit_registers();
                    self.op().local_get(word).i32_wrap_i64().i32_const(SLOTS as i32 - 1).i32_and();
                    self.op().return_call_indirect(0, TRANSLATION_TYPE);
                }
                Next::Function(index) => {
                    self.push_exit_registers();
                    self.op().return_call(index);
                }
            }
        }
        self.op().unreachable();
    }

    /// Gives back the native frame's charge, and pushes the parameters of the translation that an exit leads to.
    fn push_exit_registers(&mut self) {
        let [word, payload, tag] = self.exits.locals;
        self.refund_native_stack();
        self.op().local_get(FRAME).local_get(word).local_get(payload).local_get(tag);
        self.op().f64_const(0.0.into()).f64_const(0.0.into());
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Make(slot, staged) => self.make_staged(slot, staged),
            Action::Stage(cell, value) => {
                self.store(value, |this| _ = this.push_globals(), GLOBAL_STAGING + cell * VALUE, true, Type::NULL);
            }
            Action::IncRef(value) => self.inc_ref(value),
            Action::Store(slot, value) | Action::StorePayload(slot, value) => {
                self.store(
                    value,
                    |this| _ = this.op().local_get(FRAME),
                    slot * VALUE,
                    matches!(action, Action::Store(..)),
                    Type::UNINIT | Type::NULL,
                );
            }
        }
    }

    fn make_staged(&mut self, slot: Slot, staged: Staged) {
        let header = self.linkage.target.addresses.globals + GLOBAL_STAGING + staged.header * VALUE;
        let class_and_flags = u64::from(staged.flags) << HIGH_HALF | u64::from(staged.class);
        self.op().i64_const(0).i64_const(header.into()).i64_const(staged.length.into());
        self.op().i64_const(class_and_flags as i64);
        self.finish_helper_call(Helper::MakeStaged);
        let payload = self.returned.payload;
        self.op().local_get(FRAME).local_get(payload).i64_store(at(slot * VALUE + VALUE_PAYLOAD)).local_get(FRAME);
        self.push_returned_tag().i32_store(at(slot * VALUE + VALUE_TAG));
    }

    /// Takes an instruction's exit.
    pub fn exit(&mut self, value: Value) {
        let depth = self.depth_of(Label::ExitNode(self.exits.leaves[&value]));
        self.op().br(depth);
    }

    /// Takes an instruction's exit if the condition on the stack holds.
    pub fn exit_if(&mut self, value: Value) {
        let depth = self.depth_of(Label::ExitNode(self.exits.leaves[&value]));
        self.unlikely.push(self.code.len() as u32);
        self.op().br_if(depth);
    }

    pub fn exit_unless(&mut self, value: Value) {
        self.op().i32_eqz();
        self.exit_if(value);
    }
}
