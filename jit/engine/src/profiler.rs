//! Profiling: while a function's window is open, the interpreter shows each of its instructions here.
//!
//! At the start of a block, the chain there is searched for one whose preconditions hold. If none does,
//! the tracelet selector makes one. The interpreter then runs its instructions as it would any.

use howdah_bytecode::{Op, Pc};
use howdah_compiler::profile::Profile;
use howdah_compiler::region::BlockId;
use howdah_compiler::select::{Purpose, select_tracelet};
use howdah_compiler::settings::Settings;
use howdah_compiler::types::Constraint;
use howdah_compiler::{LiveFrame, LiveTypes, Location, SourceKey};
use howdah_runtime::heap::Frame;
use howdah_runtime::{Func, FuncId, Vm};
use howdah_trace::Event;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entry::entry_key;
use crate::jit::State;
use crate::observe::{Observation, Slots, observe};

#[derive(Default)]
pub(crate) struct Window {
    blocks_left: u32,
    is_own: bool,
    /// The functions whose windows it has opened.
    callees: Vec<FuncId>,
    /// For each running frame, its block and the last instruction that it was shown at. The latest is last.
    cursors: Vec<Cursor>,
    slots: Slots,
}

#[derive(Clone, Copy)]
struct Cursor {
    frame: Frame,
    block: BlockId,
    end: Pc,
    last: Pc,
    /// What [`Vm::fiber_suspensions`] gave then.
    suspensions: u32,
}

impl State {
    /// Opens a window, which lasts longer for a longer function. One that is not its `own` closes with its caller's.
    pub fn start_profiling(&mut self, func: &Func, is_own: bool) {
        let length = func.decl.code.len() as Pc;
        let blocks_left = self.window_length(func);
        match (func.code(), &mut self.tiering(func.id).window) {
            (_, Some(window)) => window.is_own |= is_own,
            (Some(_), window) => {
                *window = Some(Window { blocks_left, is_own, ..Window::default() });
                (0..length).for_each(|pc| func.set_breakpoint(pc, true));
                self.profiles.entry(func.id).or_default();
                self.record(|recorder| recorder.event(func.id, Event::PROFILING));
            }
            (None, None) => {}
        }
    }

    pub fn stop_profiling(&mut self, vm: &Vm, func: &Func) {
        let mut closing = vec![func];
        while let Some(func) = closing.pop() {
            let tiering = self.tiering(func.id);
            let Some(window) = tiering.window.take() else { continue };
            for pc in 0..func.decl.code.len() as Pc {
                func.set_breakpoint(pc, tiering.slot_at(pc).is_some());
            }
            if window.is_own || window.blocks_left == 0 {
                tiering.is_profiled = true;
                self.start_waiting(vm, func);
            }
            self.record(|recorder| recorder.event(func.id, Event::PROFILED));
            let is_led = |callee: &FuncId| self.tiering(*callee).window.as_ref().is_some_and(|window| !window.is_own);
            closing.extend(window.callees.into_iter().filter(is_led).map(|callee| &**vm.func(callee)));
        }
    }

    /// Records the instruction that the interpreter is about to run, if its function is being profiled.
    pub fn profile(&mut self, vm: &Vm, func: &Func) {
        let ((frame, pc), Some(code)) = (vm.position(), func.code()) else { return };
        let Some(window) = self.funcs.get_mut(func.id.0 as usize).and_then(|tiering| tiering.window.as_mut()) else {
            return;
        };
        let (op, live) = (&func.decl.code[pc as usize], LiveFrame { vm, code, frame, pc });
        if let Some(observation) = observe(&live, func, op, &mut window.slots) {
            let profile = self.profiles.entry(func.id).or_default();
            let has_restarted = match observation {
                Observation::Irregular => profile.mark_irregular(pc),
                Observation::Extends => profile.mark_extending(pc),
                Observation::Collects => {
                    profile.collecting.insert(pc);
                    false
                }
                Observation::Finds(ty) => profile.add_found(pc, ty),
            };
            if has_restarted {
                window.cursors.clear();
            }
        }

        let cursor =
            window.cursors.iter().rposition(|cursor| cursor.frame == frame).map(|at| window.cursors.remove(at));
        let suspensions = vm.fiber_suspensions();
        if cursor.is_some_and(|cursor| cursor.suspensions != suspensions) {
            self.profiles.entry(func.id).or_default().suspensions += 1;
        }
        let block = match cursor {
            Some(cursor) if pc == cursor.last + 1 && pc < cursor.end => Some((cursor.block, cursor.end)),
            _ => {
                let came_from =
                    cursor.filter(|it| it.last + 1 == it.end && func.decl.code[it.last as usize].leads_to(it.last, pc));
                if let Some(args) = came_from.is_none().then(|| entry_key(func, frame, pc)?.args).flatten() {
                    *self.profiles.entry(func.id).or_default().entries.entry(args).or_default() += 1;
                }
                self.enter_block(&live, func, came_from.map(|cursor| cursor.block))
            }
        };
        if let (Some(window), Some((block, end))) = (&mut self.tiering(func.id).window, block)
            && !matches!(op, Op::Return { .. })
        {
            window.cursors.push(Cursor { frame, block, end, last: pc, suspensions });
        }
        if let Op::Call { args, .. } = *op
            && let Some(callee) = code.stack_cell(frame, code.depth(pc) - args - 2).peek().as_func()
        {
            self.follow_call(func, vm.func(callee));
        }
    }

    /// Profiles a callee along with its caller if it is small enough that it may be inlined.
    fn follow_call(&mut self, caller: &Func, callee: &Func) {
        let is_small = (1..=self.settings.inline_cost as usize * 2).contains(&callee.decl.code.len());
        let tiering = self.tiering(callee.id);
        if is_small
            && !tiering.is_profiled
            && tiering.window.is_none()
            && let Some(window) = &mut self.tiering(caller.id).window
        {
            window.callees.push(callee.id);
            self.start_profiling(callee, false);
        }
    }

    /// Gives the block whose preconditions hold, and its end.
    fn enter_block(&mut self, live: &LiveFrame<'_>, func: &Func, came_from: Option<BlockId>) -> Option<(BlockId, Pc)> {
        self.record_loop_types(live, func);
        let holds = |block: &&howdah_compiler::region::Block| {
            block.guards.iter().all(|guard| live.type_of(guard.location).is(guard.ty))
        };
        let known = self.profiles[&func.id].chain(live.pc).find(holds).map(|block| block.id);
        let block = known.or_else(|| self.add_block(live, func));
        // Only the block knows of a call that is made for an instruction such as `$object[$key]`.
        if let Some(callee) = block.and_then(|block| self.profiles[&func.id].block(block).callee) {
            self.follow_call(func, live.vm.func(callee));
        }
        let block = block.zip(self.profiles.get_mut(&func.id)).map(|(block, profile)| {
            profile.blocks[block.0 as usize].count += 1;
            came_from.into_iter().for_each(|from| *profile.arcs.entry((from, block)).or_default() += 1);
            (block, profile.block(block).end)
        });
        let window = self.tiering(func.id).window.as_mut()?;
        // A function that keeps showing new blocks gets longer to show the rest.
        window.blocks_left =
            if known.is_none() && block.is_some() { window.blocks_left + 8 } else { window.blocks_left - 1 };
        if window.blocks_left == 0 {
            self.stop_profiling(live.vm, func);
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
        let is_head = matches!(func.decl.code[live.pc as usize], Op::LoopHead);
        let Some(profile) = is_head.then(|| self.profiles.get_mut(&func.id)).flatten() else { return };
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
