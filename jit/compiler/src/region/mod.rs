//! Regions: the type-guarded blocks of one function's bytecode that are compiled together.
//!
//! Blocks that start at the same instruction form a **chain**. An arc enters a chain at a member, and a
//! member whose preconditions fail passes control to the next. The last one's failure leaves the region.

mod chains;
mod check;

use std::fmt::{self, Write};

pub use check::BrokenRule;
use howdah_bytecode::{Op, Pc};
use howdah_runtime::{Func, FuncId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::Cfg;
use crate::context::{Location, SourceKey};
use crate::named_enum;
use crate::types::{Constraint, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "B{}", self.0)
    }
}

named_enum! {
    /// Why a block ends where it does.
    Stop {
        Budget = "out of budget",
        Translated = "a translation already starts here",
        UnknownInput = "an input's type is unknown",
        Branch = "a branch",
        Call = "a call",
        NoFallThrough = "no fall-through",
        Iterator = "before an iterator",
        LoopHead = "before a loop's head",
        Defaults = "after default arguments",
        Unreachable = "unreachable code",
        TooManyGuards = "too many guards",
        Irregular = "before an irregular instruction",
        Jump = "a jump that was followed",
    }
}

named_enum! {
    /// Why a selector left out a block, or an arc to it, that the profile has.
    Omission {
        Cold = "cold",
        Types = "its preconditions can't hold",
        Budget = "out of budget",
        RegionEnder = "past a region ender",
        Translated = "already optimized",
        Lighter = "not the heaviest arc",
        Taken = "its source key is already in the trace",
        BackArc = "a back arc, with loops off",
        OuterLoop = "it heads an outer loop, which gets its own region",
        SideEntry = "it enters a loop from the side",
    }
}

/// A precondition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub location: Location,
    pub ty: Type,
    /// The type that the location had when the block was selected.
    pub live: Type,
    /// How much of `ty` the block relies on.
    pub constraint: Constraint,
    /// The instruction that raised the constraint that far.
    pub demanded_by: Pc,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub id: BlockId,
    pub start: Pc,
    /// One past its last instruction.
    pub end: Pc,
    /// In the order of their locations, which puts a holder before what it holds.
    pub guards: Vec<Guard>,
    /// What is known at its end, given its preconditions.
    pub postconditions: Vec<(Location, Type)>,
    /// The last function that it is known to call.
    pub callee: Option<FuncId>,
    pub stop: Stop,
    /// How often it ran while it was profiled.
    pub count: u64,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub key: SourceKey,
    /// The first is the entry. The members of a chain are in the order that they are tried.
    pub blocks: Vec<Block>,
    pub arcs: Vec<(BlockId, BlockId)>,
    /// The arcs that were considered and not taken.
    pub omitted: Vec<(BlockId, BlockId, Omission)>,
}

impl Block {
    pub fn new(start: Pc, end: Pc, stop: Stop) -> Self {
        Self {
            id: BlockId(0),
            start,
            end,
            guards: Vec::new(),
            postconditions: Vec::new(),
            callee: None,
            stop,
            count: 0,
        }
    }

    pub fn ops<'f>(&self, func: &'f Func) -> &'f [Op] {
        &func.decl.code[self.start as usize..self.end as usize]
    }

    pub fn last_op<'f>(&self, func: &'f Func) -> &'f Op {
        &func.decl.code[self.end as usize - 1]
    }

    /// Where the bytecode can go from its end.
    pub fn successors(&self, func: &Func) -> Vec<Pc> {
        let mut successors = self.last_op(func).successors(self.end - 1);
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    /// What it costs to compile or inline: 1 for an instruction, plus its immediate vector's length.
    pub fn cost(&self, func: &Func) -> u32 {
        self.ops(func).iter().filter(|op| !op.has(howdah_bytecode::Flags::FREE)).map(|op| 1 + op.vector_len()).sum()
    }

    /// Whether its preconditions can hold where these types are known.
    pub fn can_follow(&self, known: &[(Location, Type)]) -> bool {
        self.guards
            .iter()
            .all(|guard| known.iter().all(|(location, ty)| *location != guard.location || ty.may_be(guard.ty)))
    }

    /// Ends it before `end`, and drops what was only true of, or needed by, the rest.
    pub fn truncate(&mut self, end: Pc) {
        for guard in self.guards.iter_mut().filter(|guard| guard.demanded_by >= end) {
            guard.constraint = guard.constraint.min(Constraint::Tag);
            (guard.ty, guard.demanded_by) = (guard.ty.only_tags(), self.start);
        }
        self.guards.retain(|guard| {
            !matches!(guard.location, Location::FuncOfLocal(_) | Location::FuncOfStack(_))
                || guard.constraint == Constraint::Specialized
        });
        self.postconditions.clear();
        (self.end, self.callee, self.stop) = (end, None, Stop::Irregular);
    }
}

impl Region {
    pub fn new(key: SourceKey) -> Self {
        Self { key, blocks: Vec::new(), arcs: Vec::new(), omitted: Vec::new() }
    }

    pub fn block(&self, id: BlockId) -> Option<&Block> {
        self.blocks.iter().find(|block| block.id == id)
    }

    /// The blocks that start at an instruction, in the order that they are tried.
    pub fn chain(&self, pc: Pc) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.start == pc)
    }

    /// The block that is tried when this one's preconditions fail.
    pub fn next_in_chain(&self, block: &Block) -> Option<&Block> {
        self.chain(block.start).skip_while(|member| member.id != block.id).nth(1)
    }

    /// The blocks that its arcs lead to.
    pub fn targets(&self, from: BlockId) -> impl Iterator<Item = &Block> {
        self.arcs.iter().filter(move |arc| arc.0 == from).filter_map(|arc| self.block(arc.1))
    }

    /// Where control can leave the region from the end of a block.
    pub fn exits(&self, block: &Block, func: &Func) -> Vec<Pc> {
        let mut exits = block.successors(func);
        let reached: FxHashSet<Pc> = self.targets(block.id).map(|target| target.start).collect();
        exits.retain(|pc| !reached.contains(pc));
        exits
    }

    /// The graph that has a node for each chain, and the node of the chain at each instruction.
    pub fn cfg(&self) -> (Cfg, FxHashMap<Pc, usize>) {
        let mut nodes: FxHashMap<Pc, usize> = FxHashMap::default();
        let mut node_of: FxHashMap<BlockId, usize> = FxHashMap::default();
        for block in &self.blocks {
            let next = nodes.len();
            node_of.insert(block.id, *nodes.entry(block.start).or_insert(next));
        }
        let mut successors = vec![Vec::new(); nodes.len()];
        self.arcs.iter().for_each(|(from, to)| successors[node_of[from]].push(node_of[to]));
        (Cfg::new(nodes.len(), |from| successors[from].iter().copied()), nodes)
    }

    pub fn cost(&self, func: &Func) -> u32 {
        self.blocks.iter().map(|block| block.cost(func)).sum()
    }

    /// Adds another region after this one's last block, which leads to its entry. Its blocks get new ids.
    pub fn append(&mut self, mut other: Self) {
        other.renumber(self.blocks.iter().map(|block| block.id.0 + 1).max().unwrap_or(0));
        self.arcs.extend(self.blocks.last().zip(other.blocks.first()).map(|(last, entry)| (last.id, entry.id)));
        self.blocks.extend(other.blocks);
        self.arcs.extend(other.arcs);
    }

    /// Puts another region before this one, which then starts where that does.
    pub fn prepend(&mut self, other: Self) {
        let rest = std::mem::replace(self, other);
        self.append(rest);
    }

    /// Numbers the blocks in order from `first`. Omissions are dropped, as they name the profile's blocks.
    pub fn renumber(&mut self, first: u32) {
        let ids: FxHashMap<_, _> = self.blocks.iter().map(|block| block.id).zip((first..).map(BlockId)).collect();
        self.blocks.iter_mut().for_each(|block| block.id = ids[&block.id]);
        self.arcs.iter_mut().for_each(|arc| *arc = (ids[&arc.0], ids[&arc.1]));
        self.omitted.clear();
    }

    /// Drops the arcs that there is a reason to, and records it.
    pub fn omit_arcs(&mut self, reason: impl Fn(BlockId, BlockId) -> Option<Omission>) {
        self.arcs.retain(|&(from, to)| reason(from, to).map(|why| self.omitted.push((from, to, why))).is_none());
    }

    /// Removes a block. Arcs into it go to `heir` instead, and so do arcs out of it.
    pub fn replace_block(&mut self, id: BlockId, heir: BlockId) {
        self.blocks.retain(|block| block.id != id);
        let renamed = |end: BlockId| if end == id { heir } else { end };
        self.arcs = self.arcs.iter().map(|&(from, to)| (renamed(from), renamed(to))).collect();
        self.arcs.sort_unstable();
        self.arcs.dedup();
    }

    /// The region as `--dump region` shows it.
    pub fn show(&self, func: &Func) -> String {
        let mut text = String::new();
        for block in &self.blocks {
            let _ = writeln!(text, "{} x{}", block.id, block.count);
            for guard in &block.guards {
                let location = guard.location.show(func);
                let _ = writeln!(
                    text,
                    "  guard {location}: {} ({}, for {})",
                    guard.ty, guard.constraint, guard.demanded_by
                );
            }
            for (op, pc) in block.ops(func).iter().zip(block.start..) {
                let _ = writeln!(text, "  {pc:5}  {}", op.show(&func.decl));
            }
            let mut ends: Vec<String> = self.targets(block.id).map(|target| format!("-> {}", target.id)).collect();
            ends.extend(self.exits(block, func).iter().map(|pc| format!("exit to {pc}")));
            let omitted = self.omitted.iter().filter(|(from, ..)| *from == block.id);
            ends.extend(omitted.map(|(_, to, why)| format!("not {to}: {why}")));
            ends.extend(self.next_in_chain(block).map(|next| format!("else {}", next.id)));
            let _ = writeln!(
                text,
                "  stop: {}{}",
                block.stop,
                ends.iter().map(|end| format!("; {end}")).collect::<String>()
            );
        }
        text
    }
}
