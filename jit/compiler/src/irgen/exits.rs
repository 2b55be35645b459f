//! Describing the VM's state at exits, and at the points where the runtime can look at it.

use std::rc::Rc;

use howdah_bytecode::{Liveness, Local, Pc};
use howdah_runtime::heap::layout::VALUE;
use howdah_runtime::{InlinedFrame, Site};

use super::builder::Builder;
use super::state::HEADER_SLOTS;
use crate::ir::{Alias, Exit, ExitKind, ExitState, Op, Safepoint, SafepointRef, Slot, SlotSet};
use crate::types::Type;

impl Builder<'_> {
    fn site(&self) -> Site {
        let frames = self.frames.iter().map(|it| InlinedFrame {
            func: it.func.id,
            pc: it.pc,
            offset: it.base * VALUE,
            args: it.args,
            is_implicit: it.is_implicit,
        });
        Site { frames: frames.collect() }
    }

    /// An exit at the instruction, with the stack as it is.
    pub(super) fn exit(&mut self, kind: ExitKind) -> Exit {
        let next = if kind == ExitKind::Interrupt { self.next } else { self.frame().pc };
        self.exit_with(kind, next, self.path.slots.len() as Slot)
    }

    /// An exit that needs the slots below `top`.
    pub(super) fn exit_with(&mut self, kind: ExitKind, next: Pc, top: Slot) -> Exit {
        if self.demands.is_some() {
            return Exit::new(0);
        }
        let (mut live, mut dead) = (SlotSet::with_capacity(top as usize), SlotSet::with_capacity(top as usize));
        live.insert_range(..);
        for (index, frame) in self.frames.iter().enumerate() {
            let liveness =
                self.liveness.entry(frame.func.id).or_insert_with(|| Rc::new(Liveness::of(&frame.func.decl)));
            let also_at = if index + 1 == self.frames.len() { next } else { frame.pc };
            live.remove(frame.base as usize);
            for (slot, local) in frame.local_slots().take(frame.func.decl.local_count as usize).zip((0..).map(Local)) {
                let is_needed = liveness.is_live(local, frame.pc) || liveness.is_live(local, also_at);
                if slot < top && !is_needed && self.path.slots[slot as usize].ty.is(Type::UNCOUNTED) {
                    live.remove(slot as usize);
                    dead.insert(slot as usize);
                }
            }
        }
        let state = ExitState { kind, site: self.site(), next, live, dead };
        let exits = &mut self.graph.exits;
        let state = *self.exit_ids.entry(state).or_insert_with_key(|state| {
            exits.push(state.clone());
            exits.len() as u32 - 1
        });
        Exit::new(state)
    }

    /// Ends the path with an exit at the instruction.
    pub(super) fn leave(&mut self, kind: ExitKind) {
        let exit = self.exit(kind);
        self.terminate(Op::Exit, &[], Some(exit));
        self.is_open = false;
    }

    /// A point that can see what a backtrace shows and what is reachable by name, and also these slots.
    pub(super) fn safepoint(
        &mut self,
        reads: impl IntoIterator<Item = Slot>,
        writes: impl IntoIterator<Item = Slot>,
    ) -> SafepointRef {
        let (mut reads, mut writes): (Vec<Slot>, Vec<Slot>) =
            (reads.into_iter().collect(), writes.into_iter().collect());
        for frame in &self.frames {
            let locals = frame.local_slots();
            let shown = if frame.is_exposed() { locals.len() } else { frame.func.decl.argument_locals() as usize };
            // A plain function's context is null, which a backtrace knows without looking.
            reads.extend(
                (frame.func.scope.is_some() || frame.func.is_closure() || frame.is_exposed())
                    .then_some(frame.base + HEADER_SLOTS - 1),
            );
            reads.extend(locals.clone().take(shown));
            writes.extend(locals.chain([frame.base]).filter(|_| frame.is_exposed()));
        }
        let set = |slots: Vec<Slot>| slots.into_iter().map(|slot| slot as usize).collect();
        self.graph.safepoints.push(Safepoint { site: self.site(), reads: set(reads), writes: set(writes) });
        self.safepoint_tops.push(self.path.slots.len());
        self.graph.safepoints.len() as SafepointRef - 1
    }

    /// Whatever runs at a point pushes its frames over the slots above the stack's top. How many of those
    /// there are is known only once everything has been inlined.
    pub(super) fn finish_safepoints(&mut self) {
        let slot_count = self.graph.slot_count as usize;
        for (point, &top) in self.graph.safepoints.iter_mut().zip(&self.safepoint_tops) {
            point.writes.grow(slot_count);
            point.writes.insert_range(top.min(slot_count)..slot_count);
        }
    }

    /// Notes that any PHP may have run at a point.
    pub(super) fn after_safepoint(&mut self, point: SafepointRef) {
        let written: Vec<usize> = self.graph.safepoints[point as usize]
            .writes
            .ones()
            .take_while(|&slot| slot < self.path.slots.len())
            .collect();
        for slot in written {
            let is_local = self.frames.iter().any(|frame| frame.local_slots().contains(&(slot as Slot)));
            self.forget(slot as Slot, if is_local { Type::VARIABLE } else { Type::ANY });
        }
        self.forget_cells(Alias::Any);
    }
}
