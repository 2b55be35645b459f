//! The rules that every region keeps.

use howdah_runtime::Func;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, BlockId, Region};
use crate::context::Location;
use crate::named_enum;

named_enum! {
    BrokenRule {
        Empty = "a region has at least one block",
        DuplicateId = "block ids are distinct",
        StrayArc = "arcs stay inside the region",
        ImpossibleArc = "an arc's target can follow its source in the bytecode",
        AmbiguousArc = "a block has at most one successor for each source key",
        Cycle = "there is no cycle unless jit.loops is on",
        Unreachable = "the entry reaches every block",
        Misplaced = "each block but the entry follows one of its predecessors",
        NotTopological = "without loops, the order is topological",
        BadRange = "a block is a run of instructions of which only the last may branch",
        BadGuard = "a block's guards name real locations, and instructions within it",
    }
}

impl Region {
    pub fn check(&self, func: &Func, allows_loops: bool) -> Result<(), BrokenRule> {
        let require = |holds: bool, rule| if holds { Ok(()) } else { Err(rule) };
        let places: FxHashMap<BlockId, usize> = self.blocks.iter().map(|block| block.id).zip(0..).collect();
        require(!self.blocks.is_empty(), BrokenRule::Empty)?;
        require(places.len() == self.blocks.len(), BrokenRule::DuplicateId)?;
        self.blocks.iter().try_for_each(|block| check_block(block, func))?;
        require(
            self.arcs.iter().all(|(from, to)| places.contains_key(from) && places.contains_key(to)),
            BrokenRule::StrayArc,
        )?;

        let mut edges: Vec<(usize, usize)> = self.arcs.iter().map(|(from, to)| (places[from], places[to])).collect();
        let is_possible =
            |&(from, to): &(usize, usize)| self.blocks[from].successors(func).contains(&self.blocks[to].start);
        require(edges.iter().all(is_possible), BrokenRule::ImpossibleArc)?;
        let keys: FxHashSet<_> = edges.iter().map(|&(from, to)| (from, self.blocks[to].start)).collect();
        require(keys.len() == edges.len(), BrokenRule::AmbiguousArc)?;

        edges.extend(
            self.blocks.iter().filter_map(|block| Some((places[&block.id], places[&self.next_in_chain(block)?.id]))),
        );
        require(allows_loops || is_acyclic(self.blocks.len(), &edges), BrokenRule::Cycle)?;
        require(reached(self.blocks.len(), &edges) == self.blocks.len(), BrokenRule::Unreachable)?;
        let led_to: FxHashSet<usize> = edges.iter().filter(|(from, to)| from < to).map(|edge| edge.1).collect();
        require(led_to.len() == self.blocks.len() - 1, BrokenRule::Misplaced)?;
        require(allows_loops || edges.iter().all(|(from, to)| from < to), BrokenRule::NotTopological)
    }
}

fn check_block(block: &Block, func: &Func) -> Result<(), BrokenRule> {
    let ops = func.decl.code.get(block.start as usize..block.end as usize).and_then(|ops| ops.split_last());
    if ops.is_none_or(|(_, body)| body.iter().any(|op| op.ends_block())) {
        return Err(BrokenRule::BadRange);
    }
    let depth = func.code().map_or(0, |code| code.depth(block.start));
    let is_real = |location: Location| match location.holder().unwrap_or(location) {
        Location::Local(local) => local.0 < func.decl.local_count,
        Location::Stack(cell) => cell < depth,
        _ => true,
    };
    let is_sound = block.guards.iter().all(|guard| is_real(guard.location) && guard.demanded_by >= block.start);
    if is_sound { Ok(()) } else { Err(BrokenRule::BadGuard) }
}

/// How many nodes the first reaches.
fn reached(nodes: usize, edges: &[(usize, usize)]) -> usize {
    let mut is_reached = vec![false; nodes];
    let mut work = vec![0];
    while let Some(node) = work.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            work.extend(edges.iter().filter(|edge| edge.0 == node).map(|edge| edge.1));
        }
    }
    is_reached.into_iter().filter(|&is_reached| is_reached).count()
}

fn is_acyclic(nodes: usize, edges: &[(usize, usize)]) -> bool {
    let mut waiting = vec![0; nodes];
    edges.iter().for_each(|edge| waiting[edge.1] += 1);
    let mut ready: Vec<usize> = (0..nodes).filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop() {
        for &(_, to) in edges.iter().filter(|edge| edge.0 == node) {
            waiting[to] -= 1;
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    waiting.iter().all(|&count| count == 0)
}
