//! The selectors that work from a profile: `hotblock`, `hottrace`, `wholecfg` and `hotcfg`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use howdah_bytecode::{Flags, Op, Pc};
use howdah_runtime::Func;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, Location, SourceKey};
use crate::profile::Profile;
use crate::region::{Block, BlockId, Omission, Region};
use crate::settings::PgoSelector;
use crate::types::Type;

/// Forms regions from `heads`, and then from wherever those leave for warm code, until all of it is covered.
pub fn cover(context: Context<'_>, heads: &[SourceKey]) -> Vec<Region> {
    let mut keys = heads.to_vec();
    let mut regions: Vec<Region> = Vec::new();
    let mut next = 0;
    while let Some(&key) = keys.get(next).filter(|_| regions.len() < context.settings.max_regions as usize) {
        next += 1;
        let Some(region) = select_profiled(context, key, context.settings.pgo_selector) else { continue };
        let (func, profile) = (context.func(key.func), &context.profiles[&key.func]);
        let cold = cold_count(context, profile, key.pc);
        for block in &region.blocks {
            let hands_over = match block.last_op(func) {
                // An irregular one has been seen to have nothing to include.
                Op::Include { .. } => !context.is_irregular(key.func, block.end - 1),
                op => matches!(op, Op::CreateGenerator),
            };
            // The block never goes to code that is only warm with types that it rules out.
            let is_warm = |&pc: &Pc| {
                let is_ruled_out = |next: &&Block| region.omitted.contains(&(block.id, next.id, Omission::Types));
                profile.chain(pc).filter(|next| !is_ruled_out(next)).map(|next| next.count).sum::<u64>() > cold
            };
            // A trace also leaves where it has taken only one member of a chain.
            let lighter = region.omitted.iter().filter(|&&(from, _, why)| from == block.id && why == Omission::Lighter);
            let lighter = lighter.map(|&(_, to, _)| profile.block(to)).filter(|next| next.count > cold);
            let exits = region.exits(block, func).into_iter().filter(is_warm).chain(lighter.map(|next| next.start));
            for pc in exits.filter(|_| !hands_over) {
                let key = SourceKey::within(key.func, pc);
                keys.extend((!keys.contains(&key)).then_some(key));
            }
        }
        regions.push(region);
    }
    regions
}

/// The count up to which a block is too cold for a region with this head.
fn cold_count(context: Context<'_>, profile: &Profile, head: Pc) -> u64 {
    let runs = profile.count_at(head);
    let cold = runs * u64::from(context.settings.cold_per_100000) / 100_000;
    // Each of a long `switch`'s cases is rare, but leaving them all out would have the region left most of the time.
    let cold_runs: u64 = profile.blocks.iter().map(|block| block.count).filter(|&count| count <= cold).sum();
    if cold_runs > runs / 4 { 0 } else { cold }
}

pub fn select_profiled(context: Context<'_>, key: SourceKey, selector: PgoSelector) -> Option<Region> {
    let profile = context.profiles.get(&key.func)?;
    let mut selection = Selection {
        context,
        profile,
        func: context.func(key.func),
        region: Region::new(key),
        cost: 0,
        follows_switches: selector == PgoSelector::HotCfg,
    };
    let heads: Vec<&Block> = profile.chain(key.pc).collect();
    match selector {
        PgoSelector::Off => return None,
        PgoSelector::HotBlock => heads.iter().for_each(|head| _ = selection.take(head)),
        PgoSelector::HotTrace => selection.hot_trace(&heads),
        PgoSelector::WholeCfg => selection.whole_cfg(&heads),
        PgoSelector::HotCfg => selection.hot_cfg(&heads),
    }
    selection.region.blocks.first()?;
    Some(arrange(context, selection.region))
}

struct Selection<'a> {
    context: Context<'a>,
    profile: &'a Profile,
    func: &'a Func,
    region: Region,
    cost: u32,
    follows_switches: bool,
}

impl<'a> Selection<'a> {
    /// Adds a block, unless it is there already or the budget is spent.
    fn take(&mut self, block: &Block) -> bool {
        let cost = self.cost + block.cost(self.func);
        let is_taken =
            self.region.block(block.id).is_none() && (cost <= self.context.settings.region_budget || self.cost == 0);
        if is_taken {
            self.cost = cost;
            self.region.blocks.push(block.clone());
        }
        is_taken
    }

    /// The blocks that can follow `block`, where `known` holds, and that `objection` lets pass.
    fn successors(
        &mut self,
        block: &Block,
        known: &[(Location, Type)],
        objection: impl Fn(&Self, &Block) -> Option<Omission>,
    ) -> Vec<&'a Block> {
        let (op, profile) = (block.last_op(self.func), self.profile);
        let ends_region = op.has(Flags::ENDS_REGION) && !(self.follows_switches && matches!(op, Op::Switch { .. }));
        let mut successors: Vec<&Block> =
            block.successors(self.func).into_iter().flat_map(|pc| profile.chain(pc)).collect();
        successors.retain(|next| {
            let omission = match next.can_follow(known) {
                _ if ends_region => Some(Omission::RegionEnder),
                false => Some(Omission::Types),
                true => objection(self, next),
            };
            self.region.omitted.extend(omission.map(|why| (block.id, next.id, why)));
            omission.is_none()
        });
        successors
    }

    fn is_optimized(&self, pc: Pc) -> bool {
        pc != self.region.key.pc && (self.context.is_translated)(SourceKey::within(self.func.id, pc))
    }

    /// Whether a loop that starts at an instruction encloses the region's head. Going round it would copy all
    /// of it, and then enter it from the side. Only a generator is worth that, as it is resumed there each time.
    fn is_outer_loop(&self, pc: Pc) -> bool {
        let (key, decl) = (self.region.key, &self.func.decl);
        key.args.is_none() && pc < key.pc && matches!(decl.code[pc as usize], Op::LoopHead) && !decl.is_generator
    }

    fn hot_trace(&mut self, heads: &[&'a Block]) {
        heads.iter().for_each(|head| _ = self.take(head));
        let Some(mut block) = heads.iter().copied().max_by_key(|head| head.count) else { return };
        let mut known: Vec<(Location, Type)> = Vec::new();
        loop {
            // What a block doesn't mention, it hasn't written. Cells that it has popped are forgotten.
            let depth = self.context.code(self.func.id).depth(block.end);
            known.retain(|(location, _)| {
                matches!(*location, Location::Local(_) | Location::Context)
                    || matches!(*location, Location::Stack(cell) if cell < depth)
            });
            known.retain(|(location, _)| block.postconditions.iter().all(|(written, _)| written != location));
            known.extend(&block.postconditions);
            let mut successors = self.successors(block, &known, |_, _| None);
            successors.sort_by_key(|next| (self.profile.arc(block.id, next.id), next.count));
            let Some(next) = successors.pop() else { return };
            self.region.omitted.extend(successors.iter().map(|lighter| (block.id, lighter.id, Omission::Lighter)));
            let omission = match next.start {
                start if start == 0 || self.region.chain(start).next().is_some() => Some(Omission::Taken),
                start if self.is_optimized(start) => Some(Omission::Translated),
                _ => (!self.take(next)).then_some(Omission::Budget),
            };
            if let Some(why) = omission {
                return self.region.omitted.push((block.id, next.id, why));
            }
            self.region.arcs.push((block.id, next.id));
            block = next;
        }
    }

    fn whole_cfg(&mut self, heads: &[&'a Block]) {
        let mut work: Vec<&Block> = heads.iter().rev().copied().collect();
        while let Some(block) = work.pop() {
            if self.take(block) {
                for next in self
                    .successors(block, &[], |this, next| this.is_optimized(next.start).then_some(Omission::Translated))
                {
                    self.region.arcs.push((block.id, next.id));
                    work.push(next);
                }
            }
        }
    }

    fn hot_cfg(&mut self, heads: &[&'a Block]) {
        let cold = cold_count(self.context, self.profile, self.region.key.pc);
        let mut work: BinaryHeap<(u64, Reverse<BlockId>)> =
            heads.iter().map(|head| (head.count, Reverse(head.id))).collect();
        while let Some((_, Reverse(id))) = work.pop() {
            let block = self.profile.block(id);
            if self.take(block) {
                let objection = |this: &Self, next: &Block| match next.count > cold {
                    true => this.is_outer_loop(next.start).then_some(Omission::OuterLoop),
                    false => Some(Omission::Cold),
                };
                for next in self.successors(block, &block.postconditions, objection) {
                    self.region.arcs.push((id, next.id));
                    work.push((next.count, Reverse(next.id)));
                }
            }
        }
    }
}

/// Makes a well-formed region of chosen blocks: chained, in reverse postorder, and reducible.
///
/// An arc that enters a loop from the side is dropped. Control then leaves by an exit, and [`cover`]
/// gives its target a region of its own, which splits the node as structured Wasm needs.
pub(super) fn arrange(context: Context<'_>, mut region: Region) -> Region {
    let starts: FxHashMap<BlockId, Pc> = region.blocks.iter().map(|block| (block.id, block.start)).collect();
    region.omit_arcs(|_, to| (!starts.contains_key(&to)).then_some(Omission::Budget));
    region.order_chains();

    let (cfg, nodes) = region.cfg();
    let node = |id: &BlockId| nodes[&starts[id]];

    region.omit_arcs(|from, to| match (node(&from), node(&to)) {
        (from, to) if !cfg.retreats(from, to) => None,
        (from, to) if !cfg.dominates(to, from) => Some(Omission::SideEntry),
        _ => (!context.settings.loops).then_some(Omission::BackArc),
    });
    let ranks: FxHashMap<usize, usize> = cfg.order.iter().copied().zip(0..).collect();
    region.blocks.retain(|block| cfg.is_reachable(node(&block.id)));
    region.blocks.sort_by_key(|block| ranks[&node(&block.id)]);
    let kept: FxHashSet<BlockId> = region.blocks.iter().map(|block| block.id).collect();
    region.arcs.retain(|(from, _)| kept.contains(from));
    region
}
