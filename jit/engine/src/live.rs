//! Live translations, which are selected from the types in a running frame rather than from a profile.
//!
//! A tracelet is only a few instructions long, and going from one translation to the next costs about as much as
//! interpreting those. So a live region **grows** before it is compiled: the interpreter runs the tracelet, and
//! wherever it comes out, the next is selected from the types that it has there.

use howdah_bytecode::{Flags, Op, Pc};
use howdah_compiler::region::{Region, Stop};
use howdah_compiler::select::{Purpose, select_method, select_tracelet};
use howdah_compiler::settings::Selector;
use howdah_compiler::{LiveFrame, LiveTypes, SourceKey};
use howdah_runtime::sampling::Activity;
use howdah_runtime::{Func, Vm};

use crate::cache::Tier;
use crate::jit::State;

/// A region whose last tracelet the interpreter is running.
pub(crate) struct Growing {
    region: Region,
    /// Where that tracelet can come out.
    ends: Vec<Pc>,
    /// Those and its own instructions. They have breakpoints, so that no form leaps over an end.
    watched: Vec<Pc>,
}

impl State {
    /// Starts a translation from the types in the running frame, which is at `key`. The last that a chain has room
    /// for has no guards, so that no type is left without code. A whole method is too large to have more than two.
    pub fn translate_live(&mut self, vm: &mut Vm, key: SourceKey) {
        let limit = self.settings.live_chain.min(if self.settings.selector == Selector::Method { 2 } else { u32::MAX });
        let is_guarded = limit == 1 || self.cache.can_extend(key, limit.saturating_sub(1));
        self.translate_selected(vm, key, is_guarded);
    }

    pub fn translate_selected(&mut self, vm: &mut Vm, key: SourceKey, is_guarded: bool) {
        let func = vm.func(key.func).clone();
        // The frame that an earlier region was waiting for may have thrown, or may be deep in calls.
        if let Some(region) = self.stop_growing(&func) {
            self.finish_live(vm, region);
        }
        if !self.cache.can_extend(key, self.settings.live_chain) || !self.is_within_budget() {
            return;
        }
        match self.select_live(vm, key, is_guarded) {
            Some(region) if self.settings.selector == Selector::Method => self.finish_live(vm, region),
            Some(region) => self.await_end(vm, &func, region, 0),
            None => {}
        }
    }

    fn select_live(&mut self, vm: &Vm, key: SourceKey, is_guarded: bool) -> Option<Region> {
        self.attempt(vm, |context| {
            let frame = LiveFrame { vm, code: context.code(key.func), frame: vm.position().0, pc: key.pc };
            let live: &dyn LiveTypes = if is_guarded { &frame } else { &Vec::new() };
            match context.settings.selector {
                Selector::Method => select_method(context, key, live),
                _ => select_tracelet(context, key, live, Purpose::Live),
            }
        })?
    }

    /// Waits for the interpreter to run the blocks from `first_new` on, unless nothing could follow them.
    fn await_end(&mut self, vm: &mut Vm, func: &Func, region: Region, first_new: usize) {
        let Some(last) = region.blocks.last() else { return };
        let ends = last.successors(func);
        let is_over = last.last_op(func).has(Flags::ENDS_REGION)
            || matches!(last.stop, Stop::Budget | Stop::Translated | Stop::Defaults | Stop::Unreachable);
        if is_over || ends.is_empty() {
            return self.finish_live(vm, region);
        }
        let instructions = region.blocks[first_new..].iter().flat_map(|block| block.start..block.end);
        let watched: Vec<Pc> = instructions.chain(ends.iter().copied()).collect();
        watched.iter().for_each(|&pc| func.set_breakpoint(pc, true));
        self.tiering(func.id).growing = Some(Box::new(Growing { region, ends, watched }));
    }

    /// The interpreter is at a breakpoint in a function that has a growing region.
    pub fn grow(&mut self, vm: &mut Vm, func: &Func, pc: Pc) {
        let has_come_out = self.tiering(func.id).growing.as_ref().is_some_and(|growing| growing.ends.contains(&pc));
        let Some(mut region) = has_come_out.then(|| self.stop_growing(func)).flatten() else { return };
        let (key, first_new) = (SourceKey::within(func.id, pc), region.blocks.len());
        let (entry, last) = (&region.blocks[0], &region.blocks[first_new - 1]);
        let is_loop_head = matches!(func.decl.code[pc as usize], Op::LoopHead);
        if is_loop_head && key == region.key && self.settings.loops {
            region.arcs.push((last.id, entry.id));
        }
        // A loop gets a translation of its own.
        let may_go_on = !is_loop_head && pc >= last.end && self.cache.slot_to_enter(key).is_none();
        let room = self.settings.live_budget.saturating_sub(region.cost(func));
        match may_go_on.then(|| self.select_live(vm, key, true)).flatten() {
            Some(next) if next.cost(func) <= room => {
                region.append(next);
                self.await_end(vm, func, region, first_new);
            }
            _ => self.finish_live(vm, region),
        }
        self.pump(vm);
    }

    fn stop_growing(&mut self, func: &Func) -> Option<Region> {
        let tiering = self.tiering(func.id);
        let Growing { region, watched, .. } = *tiering.growing.take()?;
        for pc in watched {
            func.set_breakpoint(pc, tiering.window.is_some() || tiering.slot_at(pc).is_some());
        }
        Some(region)
    }

    fn finish_live(&mut self, vm: &mut Vm, region: Region) {
        if self.cache.can_extend(region.key, self.settings.live_chain) && self.is_within_budget() {
            vm.sampled_as(Activity::Compiling, |vm| self.translate(vm, region, Tier::Live));
        }
    }
}
