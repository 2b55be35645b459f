//! A function's profile graph: type-specialized blocks with their counts, and the arcs between them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use howdah_bytecode::Pc;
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
    /// For each step of a member chain and each `IterNext`, the union of the tags that it has found.
    pub found_types: FxHashMap<Pc, Type>,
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

    pub fn arc(&self, from: BlockId, to: BlockId) -> u64 {
        self.arcs.get(&(from, to)).copied().unwrap_or(0)
    }

    pub fn add(&mut self, mut block: Block) -> BlockId {
        block.id = BlockId(self.blocks.len() as u32);
        self.chains.entry(block.start).or_default().push(block.id);
        self.blocks.push(block);
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Gives an instruction general code from now on. What was learnt from its special code is void,
    /// so blocks end before it. Returns whether that is news.
    pub fn mark_irregular(&mut self, pc: Pc) -> bool {
        if !self.irregular.insert(pc) {
            return false;
        }
        self.chains.remove(&pc);
        for block in self.blocks.iter_mut().filter(|block| block.start < pc && pc < block.end) {
            block.truncate(pc);
        }
        true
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
