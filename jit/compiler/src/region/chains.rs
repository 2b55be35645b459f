//! Ordering and merging the blocks that start at one instruction.

use std::cmp::Reverse;

use super::{Block, Guard, Region};
use crate::types::Constraint;

impl Region {
    /// Puts each chain hottest first, with every arc entering at its head.
    pub fn order_chains(&mut self) {
        let first_seen = |start| self.blocks.iter().position(|block| block.start == start);
        let mut ordered = self.blocks.clone();
        ordered.sort_by_cached_key(|block| (first_seen(block.start), Reverse(block.count)));
        self.blocks = ordered;
        let head = |id| self.block(id).and_then(|block| self.chain(block.start).next()).map_or(id, |head| head.id);
        self.arcs = self.arcs.iter().map(|&(from, to)| (from, head(to))).collect();
        self.arcs.sort_unstable();
        self.arcs.dedup();
    }

    /// Merges the members of a chain that would compile to the same code. Returns how many went.
    pub fn merge_chains(&mut self) -> u32 {
        let mut merged = 0;
        let mut index = 0;
        while index < self.blocks.len() {
            let twin = self.blocks[..index].iter().position(|earlier| are_alike(earlier, &self.blocks[index]));
            let Some(twin) = twin else {
                index += 1;
                continue;
            };
            let gone = self.blocks[index].clone();
            let heir = &mut self.blocks[twin];
            heir.count += gone.count;
            heir.postconditions.retain(|known| gone.postconditions.contains(known));
            for (guard, other) in heir.guards.iter_mut().zip(&gone.guards).filter(|(guard, other)| guard.ty != other.ty)
            {
                guard.ty = guard.ty.relaxed(guard.constraint) | other.ty.relaxed(other.constraint);
            }
            let heir = heir.id;
            self.replace_block(gone.id, heir);
            merged += 1;
        }
        merged
    }

    /// Widens every guard to its constraint. Returns how many changed.
    ///
    /// The IR is generated from the guards, so the wider types flow onward by themselves.
    pub fn relax_guards(&mut self) -> u32 {
        let guards = self.blocks.iter_mut().flat_map(|block| &mut block.guards);
        let too_narrow =
            guards.filter(|guard| guard.ty != guard.ty.relaxed(guard.constraint) && guard.ty.tag().is_some());
        too_narrow.map(|guard| guard.ty = guard.ty.relaxed(guard.constraint)).count() as u32
    }
}

/// Whether two blocks differ only in types that neither relies on.
fn are_alike(a: &Block, b: &Block) -> bool {
    let agree = |(a, b): (&Guard, &Guard)| {
        let only_moved = a.constraint < Constraint::Tag;
        a.location == b.location
            && a.constraint == b.constraint
            && (only_moved || a.ty.relaxed(a.constraint) == b.ty.relaxed(b.constraint))
    };
    (a.start, a.end, a.guards.len()) == (b.start, b.end, b.guards.len()) && a.guards.iter().zip(&b.guards).all(agree)
}
