//! What an empty slot does: it takes exits from compiled code, and calls to functions that have none.

use howdah_compiler::abi::{COLLECTED, EXITED, HIGH_HALF, HOISTED, RETURNING, RETURNING_SAMPLED, Status, tag_in};
use howdah_compiler::ir::{ExitKind, VALUE_ARGS};
use howdah_runtime::heap::{Cell, Frame, Interrupts};
use howdah_runtime::vm::{Completion, Reentry};
use howdah_runtime::{FuncId, SiteId, Value, Vm};
use howdah_trace::Event;

use crate::jit::State;
use crate::{Jit, Registers, Returned};

impl Jit {
    /// # Safety
    /// The registers must be those that compiled code passed to a slot.
    pub unsafe fn stub(&self, vm: &mut Vm, registers: Registers) -> Returned {
        let Registers { word, payloads, .. } = registers;
        // SAFETY: a translation's first parameter is its frame.
        let frame = Frame::at(unsafe { Cell::at(registers.frame) });
        let returned = Returned { payload: payloads[0], tag: payloads[1] as u32 };
        match (word >> HIGH_HALF) as u32 {
            context if word & EXITED == 0 => {
                let is_collected = word & COLLECTED != 0;
                let args = frame.arg_count();
                let filled = if is_collected { vm.func(frame.func()).filled_locals(args) } else { args };
                let passed = std::iter::once(context.into()).chain(payloads).zip(0..=filled.min(VALUE_ARGS));
                // SAFETY: the caller has given up these values, and the word has their tags.
                frame.receive(passed.map(|(payload, index)| unsafe { Value::from_raw(tag_in(word, index), payload) }));
                if is_collected {
                    vm.spread_collected(frame);
                }
                vm.call_for_compiled(frame).into()
            }
            RETURNING => {
                vm.take_samples_in(frame);
                match returned.into_completion(vm) {
                    Completion::Returned(value) => vm.return_with_interrupts(frame, value).into(),
                    _ => returned,
                }
            }
            RETURNING_SAMPLED => {
                vm.take_samples_in(frame);
                returned
            }
            id => self.exit(vm, frame, id as usize, word & HOISTED != 0, returned),
        }
    }

    fn exit(&self, vm: &mut Vm, frame: Frame, id: usize, is_hoisted: bool, returned: Returned) -> Returned {
        let mut state = self.state.borrow_mut();
        let (record, is_called_by_compiled) = (&state.cache.exits[id], Vm::is_called_by_compiled(frame));
        vm.rebuild_frames(frame, record.site);
        vm.take_samples_if_due();
        let reentry = match record.kind {
            ExitKind::Interrupt => Reentry::Interrupted(record.next),
            ExitKind::Call => Reentry::Called(returned.into_completion(vm)),
            ExitKind::Failed => Reentry::Executed(returned.into_completion(vm)),
            ExitKind::Resumed => Reentry::Executed(Completion::Returned(Value::NULL)),
            ExitKind::Overflow if is_called_by_compiled => Reentry::Overflowed,
            _ => Reentry::Execute,
        };
        let is_unplanned = match record.kind {
            ExitKind::Branch | ExitKind::Guard | ExitKind::Miss | ExitKind::Slow => true,
            ExitKind::Resumed => false,
            ExitKind::Interrupt => Interrupts::DESTRUCTORS.is_raised(),
            _ => {
                matches!(reentry, Reentry::Called(Completion::Returned(_)) | Reentry::Executed(Completion::Returned(_)))
            }
        };
        state.stats.side_exits += 1;
        state.cache.exits[id].taken += 1;
        state.record(|recorder| recorder.exit(vm, id as u32, is_unplanned));
        if is_unplanned {
            state.count_exit(vm, id, is_hoisted);
        }
        if state.stats.side_exits.is_multiple_of(8) || state.settings.sync {
            state.pump(vm);
        }
        // The interpreter runs this instruction without showing it.
        if matches!(reentry, Reentry::Execute) {
            state.profile(vm, vm.func(vm.position().0.func()));
        }
        drop(state);
        if is_called_by_compiled {
            return vm.finish_frame(frame, reentry).into();
        }
        self.reentry.set(Some(reentry));
        Status::Resume.into()
    }
}

impl State {
    /// A function that keeps leaving its regions has what happens next profiled, and is then compiled
    /// again. Its old code stays in use meanwhile, so the profile gains just the paths that were missing.
    /// Once it may not be compiled again, an exit that is hot gets a live translation.
    fn count_exit(&mut self, vm: &mut Vm, id: usize, is_hoisted: bool) {
        if self.is_leaving_it_to_leader(vm) {
            return;
        }
        let record = &mut self.cache.exits[id];
        // Each request takes some exits once, such as where it first needs a class. No new code would spare it those.
        let request = Some(vm.program.counts.requests);
        if std::mem::replace(&mut record.request, request) != request && request != Some(0) {
            return;
        }
        record.count = record.count.saturating_add(1);
        let (kind, site, target, owner, generation, count) =
            (record.kind, record.site, record.target, record.owner, record.generation, record.count);
        let can_recompile = self.is_optimized(owner)
            && self.is_within_budget()
            && generation < self.settings.recompilations
            && !(self.has_straight_regions() && target.is_some());
        let profiled_exits = self.settings.exits.div_ceil(2);
        let patience = self.patience(owner, generation);
        if !can_recompile {
            match target {
                _ if count % self.settings.live_exits.max(1) != 0 => {}
                Some(target) => self.translate_live(vm, target),
                None if kind == ExitKind::Slow && count >= patience => self.retranslate_warily(vm, owner, site),
                None => {}
            }
            return;
        }
        let tiering = self.tiering(owner);
        if tiering.pending > 0 || generation != tiering.recompilations {
            return;
        }
        let exits = self.add_exit(vm, owner);
        if exits >= patience {
            return self.recompile(vm, owner);
        }
        let frames = &vm.program.sites[site.0 as usize].frames;
        // A hoisted guard is given one round to be explained by a new type.
        let is_irregular = kind == ExitKind::Slow && (!is_hoisted || generation > 1);
        if let Some(innermost) = frames.last().filter(|_| count >= (patience / 16).max(2)) {
            if is_irregular {
                self.profiles.entry(innermost.func).or_default().mark_irregular(innermost.pc);
            } else if kind == ExitKind::Interrupt {
                self.profiles.entry(innermost.func).or_default().destructing.insert(innermost.pc);
            }
        }
        // An exit may be common only in one phase of the program, which is over by the end.
        let is_sampled = count >= profiled_exits / 8 && count.is_power_of_two();
        for frame in frames.iter().filter(|_| is_sampled || patience - exits <= profiled_exits) {
            self.tiering(owner).exited_in.insert(frame.func);
            self.start_profiling(vm.func(frame.func), true);
        }
    }

    /// Without profiles, only its exits show that an instruction is irregular. Its function then starts over.
    fn retranslate_warily(&mut self, vm: &Vm, func: FuncId, site: SiteId) {
        let (may_start_over, limit) = (!self.has_profiles() && self.is_within_budget(), self.settings.recompilations);
        let tiering = self.tiering(func);
        if !may_start_over || tiering.pending > 0 || tiering.recompilations >= limit {
            return;
        }
        let pc = vm.program.sites[site.0 as usize].frames[0].pc;
        if self.profiles.entry(func).or_default().mark_irregular(pc) {
            self.record(|recorder| recorder.event(func, Event::RECOMPILING));
            self.stats.recompilations += 1;
            self.tiering(func).recompilations += 1;
            self.retire(vm, func);
        }
    }
}
