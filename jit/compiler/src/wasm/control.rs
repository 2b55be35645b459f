//! Structuring control flow. Wasm has only nested blocks and loops, and branches out of them.
//!
//! The nesting follows the dominator tree. A node that several edges lead to is emitted right after a
//! `block` that holds all of its dominator's other code, so each of those edges is a branch out of that
//! block. A loop's header opens a `loop`. Any other node is emitted in place, at its one edge.

use wasm_encoder::{BlockType, Function, ValType};

use super::exits::ExitTree;
use super::native_stack::NativeFrame;
use super::values::{Emitter, Home};
use super::{Linkage, Marks, Translation};
use crate::cfg::Cfg;
use crate::ir::{BlockRef, Op, Value};

/// What branching out of an open block leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Before(BlockRef),
    LoopAt(BlockRef),
    ExitNode(usize),
    /// The slow path of the instruction that is being emitted.
    Slow,
    /// A block within one instruction's code.
    Local,
}

struct Shape {
    cfg: Cfg,
    children: Vec<Vec<BlockRef>>,
    /// For each load, the kind of payload that its uses want.
    kinds: Vec<Option<ValType>>,
}

impl Shape {
    fn is_join(&self, block: BlockRef) -> bool {
        self.cfg.predecessors[block].iter().filter(|&&from| !self.cfg.retreats(from, block)).count() > 1
    }
}

/// A translation's body, the offsets in it of the branches that are seldom taken, and its marks.
pub(super) fn emit_function(translation: &Translation, linkage: &Linkage<'_>) -> (Function, Vec<u32>, Marks) {
    let (graph, cfg) = (&translation.graph, translation.graph.cfg());
    let mut emitter = Emitter {
        graph,
        links: &translation.links,
        linkage,
        is_compact: translation.is_compact,
        native_frame: NativeFrame::of(graph, &cfg),
        code: Vec::new(),
        locals: Vec::new(),
        homes: vec![None; graph.value_count()],
        labels: Vec::new(),
        unlikely: Vec::new(),
        marks: Vec::new(),
        returned: Home { payload: 0, kind: ValType::I64, tag: None },
        scratch: [0; 3],
        exits: ExitTree::new(translation, &cfg, linkage),
    };
    emitter.returned = Home {
        payload: emitter.new_local(ValType::I64),
        kind: ValType::I64,
        tag: Some(emitter.new_local(ValType::I32)),
    };
    emitter.scratch = [(); 3].map(|()| emitter.new_local(ValType::I32));
    let shape = Shape { children: cfg.dominator_tree(), kinds: super::instructions::wanted_kinds(graph, &cfg), cfg };

    emitter.forward_if_replaced();
    emitter.charge_native_stack();
    emitter.open_exits();
    emitter.tree(0, &shape);
    emitter.close_exits();
    emitter.op().end();

    let mut function = Function::new_with_locals_types(emitter.locals);
    let start = function.byte_len() as u32;
    function.raw(emitter.code);
    emitter.marks.iter_mut().for_each(|(offset, _)| *offset += start);
    (function, emitter.unlikely.into_iter().map(|offset| start + offset).collect(), emitter.marks)
}

impl Emitter<'_> {
    pub fn open(&mut self, label: Label) {
        match label {
            Label::LoopAt(_) => self.op().loop_(BlockType::Empty),
            _ => self.op().block(BlockType::Empty),
        };
        self.labels.push(label);
    }

    /// Opens an `if`, on the condition that is on the stack.
    pub fn open_if(&mut self, is_unlikely: bool) {
        self.unlikely.extend(is_unlikely.then_some(self.code.len() as u32));
        self.op().if_(BlockType::Empty);
        self.labels.push(Label::Local);
    }

    pub fn close(&mut self) {
        self.op().end();
        self.labels.pop();
    }

    pub fn depth_of(&self, label: Label) -> u32 {
        self.labels.iter().rev().position(|&open| open == label).expect("a branch's target encloses it") as u32
    }

    /// Emits a block and all that it dominates.
    fn tree(&mut self, mut block: BlockRef, shape: &Shape) {
        let outer = self.labels.len();
        // The last thing that a node emits is another's tree, which this loops to rather than recurse.
        'trees: loop {
            self.mark(None);
            if shape.cfg.is_loop_header(block) {
                self.open(Label::LoopAt(block));
            }
            let joins: Vec<BlockRef> =
                shape.children[block].iter().copied().filter(|&child| shape.is_join(child)).collect();
            joins.iter().rev().for_each(|&join| self.open(Label::Before(join)));
            let mut next = self.block(block, shape);
            for join in joins {
                next.into_iter().for_each(|next| self.tree(next, shape));
                self.mark(None);
                self.close();
                next = Some(join);
            }
            match next {
                Some(next) => block = next,
                None => break 'trees,
            }
        }
        self.mark(None);
        while self.labels.len() > outer {
            self.close();
            self.op().unreachable();
        }
    }

    /// Emits a block's instructions. Returns the block that must be emitted next, in place, if any.
    fn block(&mut self, block: BlockRef, shape: &Shape) -> Option<BlockRef> {
        let (graph, terminator) = (self.graph, self.graph.terminator(block));
        self.count(self.links.counters.blocks.get(block).copied().flatten());
        for &value in graph.blocks[block].insts.iter().filter(|&&value| value != terminator) {
            self.mark(Some(value));
            self.instruction(value, shape.kinds[value.0 as usize]);
        }
        self.mark(Some(terminator));
        match graph[terminator].op {
            Op::Jump(target) => {
                self.pass_arguments(&graph[terminator].args, &graph.blocks[target].params);
                if !shape.cfg.retreats(block, target) && !shape.is_join(target) {
                    return Some(target);
                }
                let depth = self.depth_of(if shape.cfg.retreats(block, target) {
                    Label::LoopAt(target)
                } else {
                    Label::Before(target)
                });
                self.op().br(depth);
            }
            Op::Branch(taken, not_taken) => {
                self.push_i32(graph[terminator].args[0]);
                self.open_if(false);
                self.tree(taken, shape);
                self.close();
                return Some(not_taken);
            }
            Op::Exit => self.exit(terminator),
            Op::Return(polls) => self.return_value(graph[terminator].args[0], polls),
            _ => _ = self.op().unreachable(),
        }
        None
    }

    /// All arguments go on the stack before any parameter is set, as some may be parameters themselves.
    fn pass_arguments(&mut self, args: &[Value], params: &[Value]) {
        let mut locals = Vec::new();
        for (&arg, &param) in
            args.iter().zip(params).filter(|(_, param)| self.graph.ty(**param).constant().is_none()).collect::<Vec<_>>()
        {
            let home = self.house(param);
            self.push(arg, home.kind);
            locals.push(home.payload);
            if let Some(tag) = home.tag {
                self.push_tag(arg);
                locals.push(tag);
            }
        }
        locals.into_iter().rev().for_each(|local| _ = self.op().local_set(local));
    }
}
