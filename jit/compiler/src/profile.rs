//! A function's profile graph: type-specialized blocks with their counts, and the arcs between them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::RangeInclusive;

use howdah_bytecode::{HandlerKind, Op, Pc};
use howdah_runtime::Func;
use rustc_hash::FxHashMap;

use crate::context::Location;
use crate::region::{Block, BlockId};
use crate::types::Type;

#[derive(Default)]
pub struct Profile {
    /// By id. A block that has been withdrawn keeps its place, but is in no chain.
    pub blocks: Vec<Block>,
    /// The blocks that start at each instruction, oldest first.
    pub chains: FxHashMap<Pc, Vec<BlockId>>,
    pub arcs: FxHashMap<(BlockId, BlockId), u64>,
    /// How often the function has been entered, by the number of its arguments.
    pub entries: BTreeMap<u32, u64>,
    /// The union of the types that each location has had at each loop's head.
    pub loop_types: FxHashMap<Pc, Vec<(Location, Type)>>,
    /// For each step of a member chain, `IterNext` and `InitDynamic`, the union of the tags that it has found. A
    /// reference counts along with its value, and a missing member or a hole as undefined.
    pub found_types: FxHashMap<Pc, Type>,
    /// The writes that have given a packed array an index that it lacked.
    pub extending: BTreeSet<Pc>,
    /// The calls whose callee has made a list of the arguments past its fixed parameters.
    pub collecting: BTreeSet<Pc>,
    /// See [`crate::Context::is_irregular`].
    pub irregular: BTreeSet<Pc>,
    /// The instructions after which compiled code has often had to exit, for a destructor to run.
    pub destructing: BTreeSet<Pc>,
    /// How often a fiber has been suspended with one of the function's frames in it.
    pub suspensions: u64,
}

impl Profile {
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    pub fn chain(&self, pc: Pc) -> impl Iterator<Item = &Block> {
        self.chains.get(&pc).into_iter().flatten().map(|&id| self.block(id))
    }

    /// How often control has reached a block at an instruction.
    pub fn count_at(&self, pc: Pc) -> u64 {
        self.chain(pc).map(|block| block.count).sum()
    }

    /// How many instructions a loop has run for each exception that was caught within it, if any was. `pc` is the
    /// loop's head, or one of its handlers.
    pub fn instructions_per_catch(&self, func: &Func, pc: Pc) -> Option<u64> {
        let catches = || func.decl.handlers.iter().filter(|handler| handler.kind == HandlerKind::Catch);
        let inside = catches().find(|handler| handler.target == pc).map_or(pc, |handler| handler.covers.start);
        let body = innermost_loop(func, inside)?;
        let within = catches().filter(|handler| body.contains(&handler.covers.start));
        let targets: BTreeSet<Pc> = within.map(|handler| handler.target).collect();
        let caught: u64 = targets.into_iter().map(|target| self.count_at(target)).sum();
        let blocks = body.flat_map(|pc| self.chain(pc));
        blocks.map(|block| block.count * u64::from(block.end - block.start)).sum::<u64>().checked_div(caught)
    }

    pub fn arc(&self, from: BlockId, to: BlockId) -> u64 {
        self.arcs.get(&(from, to)).copied().unwrap_or(0)
    }

    pub fn add(&mut self, mut block: Block) -> BlockId {
        block.id = BlockId(self.blocks.len() as u32);
        self.chains.entry(block.start).or_default().push(block.id);
        self.blocks.push(block);
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Gives an instruction general code from now on. Returns whether that is news.
    pub fn mark_irregular(&mut self, pc: Pc) -> bool {
        let is_news = self.irregular.insert(pc);
        self.restart_if(is_news, pc)
    }

    /// Notes that a write adds to a packed array. Returns whether that is news.
    pub fn mark_extending(&mut self, pc: Pc) -> bool {
        let is_news = self.extending.insert(pc);
        self.restart_if(is_news, pc)
    }

    /// Notes what an instruction has found. Returns whether that is its first reference.
    pub fn add_found(&mut self, pc: Pc, ty: Type) -> bool {
        let found = self.found_types.entry(pc).or_insert(Type::NEVER);
        let is_first_reference = ty.may_be(Type::REF) && !found.may_be(Type::REF);
        *found = *found | ty;
        self.restart_if(is_first_reference, pc)
    }

    /// If an instruction's code `has_changed`, what was learnt from the old code is void, so blocks end before it.
    fn restart_if(&mut self, has_changed: bool, pc: Pc) -> bool {
        if has_changed {
            self.chains.remove(&pc);
            for block in self.blocks.iter_mut().filter(|block| block.start < pc && pc < block.end) {
                block.truncate(pc);
            }
        }
        has_changed
    }

    /// The graph for Graphviz, with the `selected` blocks filled.
    pub fn to_dot(&self, func: &Func, selected: &[BlockId]) -> String {
        let mut dot = format!("digraph {:?} {{\n  node [shape=box, fontname=monospace];\n", func.name.to_string());
        for block in self.blocks.iter().filter(|block| self.chain(block.start).any(|live| live.id == block.id)) {
            let guards: String =
                block.guards.iter().map(|it| format!("\n{}: {}", it.location.show(func), it.ty)).collect();
            let label = format!("{} [{}, {}) x{}{guards}", block.id, block.start, block.end, block.count);
            let style = if selected.contains(&block.id) { ", style=filled" } else { "" };
            let _ = writeln!(dot, "  {} [label={label:?}{style}];", block.id);
        }
        for ((from, to), weight) in self.arcs.iter().collect::<BTreeMap<_, _>>() {
            let _ = writeln!(dot, "  {from} -> {to} [label={weight}];");
        }
        dot + "}\n"
    }
}

/// The instructions from the head of the innermost loop around one, to the last that jumps back there.
fn innermost_loop(func: &Func, inside: Pc) -> Option<RangeInclusive<Pc>> {
    let code = &func.decl.code;
    let jumps = code.iter().zip(0..).flat_map(|(op, from)| op.successors(from).into_iter().map(move |to| (to, from)));
    let is_around =
        |&(head, end): &(Pc, Pc)| (head..=end).contains(&inside) && matches!(code[head as usize], Op::LoopHead);
    jumps.filter(is_around).max().map(|(head, end)| head..=end)
}
