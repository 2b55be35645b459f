//! Profiling: while a function's window is open, the interpreter shows each of its instructions here.
//!
//! At the start of a block, the chain there is searched for one whose preconditions hold. If none does,
//! the tracelet selector makes one. The interpreter then runs its instructions as it would any.

use howdah_bytecode::{Op, Pc};
use howdah_compiler::profile::Profile;
use howdah_compiler::region::BlockId;
use howdah_compiler::select::{Purpose, select_tracelet};
use howdah_compiler::settings::Settings;
use howdah_compiler::types::{Constraint, Type};
use howdah_compiler::{LiveFrame, LiveTypes, Location, SourceKey};
use howdah_runtime::heap::Frame;
use howdah_runtime::{Func, Vm};
use howdah_trace::Event;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entry::entry_key;
use crate::jit::State;
use crate::observe::{Observation, observe};

pub(crate) struct Window {
    blocks_left: u32,
    /// For each running frame, its block and the last instruction that it was shown at.
    cursors: FxHashMap<Frame, (BlockId, Pc)>,
}

impl State {
    pub fn start_profiling(&mut self, func: &Func) {
        let blocks_left = self.settings.window.max(1);
        if let (Some(code), window @ None) = (func.code(), &mut self.tiering(func.id).window) {
            *window = Some(Window { blocks_left, cursors: FxHashMap::default() });
            (0..func.decl.code.len() as Pc).for_each(|pc| code.watch(&func.decl, pc, true));
            self.profiles.entry(func.id).or_default();
            self.record(|recorder| recorder.event(func.id, Event::PROFILING));
        }
    }

    pub fn stop_profiling(&mut self, func: &Func) {
        let tiering = self.tiering(func.id);
        if let (Some(code), Some(_)) = (func.code(), tiering.window.take()) {
            (0..func.decl.code.len() as Pc)
                .for_each(|pc| code.watch(&func.decl, pc, tiering.entry_points.contains(&pc)));
            func.heat.set(self.settings.hot as i32);
            self.record(|recorder| recorder.event(func.id, Event::PROFILED));
        }
    }

    /// Records the instruction that the interpreter is about to run, if its function is being profiled.
    pub fn profile(&mut self, vm: &Vm, func: &Func) {
        let ((frame, pc), Some(code)) = (vm.position(), func.code()) else { return };
        let Some(window) = &self.tiering(func.id).window else { return };
        let (cursor, live) = (window.cursors.get(&frame).copied(), LiveFrame { vm, code, frame, pc });
        let profile = self.profiles.entry(func.id).or_default();
        let op = &func.decl.code[pc as usize];
        if let Some(observation) = observe(&live, func, op) {
            match observation {
                Observation::Irregular => _ = profile.mark_irregular(pc),
                Observation::Finds(tag) => {
                    let found = profile.found_types.entry(pc).or_insert(Type::NEVER);
                    *found = *found | Type::of_tag(tag);
                }
            }
        }

        let block = match cursor {
            Some((block, last)) if pc == last + 1 && pc < profile.block(block).end => Some(block),
            _ => {
                let came_from = cursor.filter(|&(block, last)| {
                    last + 1 == profile.block(block).end && func.decl.code[last as usize].successors(last).contains(&pc)
                });
                if let (None, Some(args)) = (came_from, entry_key(func, frame, pc).and_then(|key| key.args)) {
                    *profile.entries.entry(args).or_default() += 1;
                }
                self.enter_block(&live, func, came_from.map(|(block, _)| block))
            }
        };
        if let Some(window) = &mut self.tiering(func.id).window {
            match block.filter(|_| !matches!(op, Op::Return { .. })) {
                Some(block) => window.cursors.insert(frame, (block, pc)),
                None => window.cursors.remove(&frame),
            };
        }
        // A callee is profiled along with its caller, so that there is something to inline it by.
        if let Op::Call { args, .. } = *op
            && let Some(callee) = code.stack_cell(frame, code.depth(pc) - args - 2).peek().as_func()
            && !self.profiles.contains_key(&callee)
        {
            self.start_profiling(vm.func(callee));
        }
    }

    fn enter_block(&mut self, live: &LiveFrame<'_>, func: &Func, came_from: Option<BlockId>) -> Option<BlockId> {
        self.record_loop_types(live, func);
        let holds = |block: &&howdah_compiler::region::Block| {
            block.guards.iter().all(|guard| live.type_of(guard.location).is(guard.ty))
        };
        let known = self.profiles[&func.id].chain(live.pc).find(holds).map(|block| block.id);
        let block = known.or_else(|| self.add_block(live, func));
        if let (Some(block), Some(profile)) = (block, self.profiles.get_mut(&func.id)) {
            profile.blocks[block.0 as usize].count += 1;
            came_from.into_iter().for_each(|from| *profile.arcs.entry((from, block)).or_default() += 1);
        }
        let window = self.tiering(func.id).window.as_mut()?;
        // A function that keeps showing new blocks gets longer to show the rest.
        window.blocks_left =
            if known.is_none() && block.is_some() { window.blocks_left + 8 } else { window.blocks_left - 1 };
        if window.blocks_left == 0 {
            self.stop_profiling(func);
        }
        block
    }

    fn add_block(&mut self, live: &LiveFrame<'_>, func: &Func) -> Option<BlockId> {
        let profile = self.profiles.get_mut(&func.id)?;
        if let Some(culprit) = too_varied(profile, live, &self.settings)
            && profile.mark_irregular(culprit)
        {
            profile.chains.remove(&live.pc);
        }
        if profile.chain(live.pc).count() >= self.settings.profile_chain as usize {
            return None;
        }
        let key = SourceKey::within(func.id, live.pc);
        let mut region = self.attempt(live.vm, |context| select_tracelet(context, key, live, Purpose::Profiling))??;
        self.stats.translations.profile += 1;
        Some(self.profiles.get_mut(&func.id)?.add(region.blocks.pop()?))
    }

    /// At a loop's head in a function that is being profiled, adds the frame's types to those seen there.
    pub fn record_loop_types(&mut self, live: &LiveFrame<'_>, func: &Func) {
        let (Op::LoopHead, Some(profile)) = (&func.decl.code[live.pc as usize], self.profiles.get_mut(&func.id)) else {
            return;
        };
        let seen = profile.loop_types.entry(live.pc).or_insert_with(|| {
            let locals = (0..func.decl.local_count).map(|index| Location::Local(howdah_bytecode::Local(index)));
            let locations = locals.chain((0..live.code.depth(live.pc)).map(Location::Stack)).chain([Location::Context]);
            locations.map(|location| (location, live.type_of(location))).collect()
        });
        seen.iter_mut().for_each(|(location, ty)| *ty = *ty | live.type_of(*location));
    }
}

/// If a chain that is about to grow has too many members, the instruction whose demand has split it most.
fn too_varied(profile: &Profile, live: &LiveFrame<'_>, settings: &Settings) -> Option<Pc> {
    let mut types: FxHashMap<(Location, Pc, Constraint), FxHashSet<_>> = FxHashMap::default();
    for guard in profile
        .chain(live.pc)
        .flat_map(|block| &block.guards)
        .filter(|guard| !profile.irregular.contains(&guard.demanded_by))
    {
        let seen = types.entry((guard.location, guard.demanded_by, guard.constraint)).or_default();
        seen.extend([guard.ty, live.type_of(guard.location).relaxed(guard.constraint.max(Constraint::Tag))]);
    }
    let is_full = profile.chain(live.pc).count() >= settings.profile_chain as usize;
    let is_too_many =
        |constraint, count| is_full || constraint == Constraint::Specialized && count > settings.polymorphism as usize;
    let varied = types.into_iter().filter(|((.., constraint), seen)| is_too_many(*constraint, seen.len()));
    varied.map(|((_, pc, _), seen)| (seen.len(), pc)).max().map(|(_, pc)| pc)
}
