//! Loop headers.
//!
//! The generator makes one pass, so it must know the types at a header before it has seen the loop's
//! body. It assumes those that the profile saw there, and checks them on every edge into the header.
//! On back edges they are nearly always proven already, so the checks run once, before the loop.

use howdah_bytecode::{Flags, Local, Op as Bytecode, Src, Use};

use super::builder::Builder;
use super::state::{HEADER_SLOTS, Known};
use crate::context::Location;
use crate::ir::{BlockRef, ExitKind, Op, Slot, SlotSet};
use crate::region::Block;
use crate::types::{Constraint, Type};

pub(super) struct OpenLoop {
    header: BlockRef,
    /// The type of each slot of the innermost frame, from its context on.
    types: Vec<Type>,
}

impl Builder<'_> {
    /// The slots that a loop's instructions may write.
    fn written_slots(&self, body: &[&Block]) -> SlotSet {
        let (frame, top) = (self.frame(), self.path.slots.len());
        let mut written = SlotSet::with_capacity(top);
        for (op, pc) in body.iter().flat_map(|block| block.ops(frame.func).iter().zip(block.start..)) {
            let mut write = |local: Local| written.insert(self.local_slot(local) as usize);
            op.uses(|used| match (used, op) {
                (
                    _,
                    Bytecode::VerifyParam { .. }
                    | Bytecode::IssetLocal { .. }
                    | Bytecode::PushQuiet { .. }
                    | Bytecode::Capture { .. },
                ) => {}
                (Use::Local(local), _) => write(local),
                _ => {}
            });
            if let (Some(Src::Local(local)), true) = (op.member().and_then(|member| member.base()), writes_member(op)) {
                write(local);
            }
            // An iterator's subject stays as it is.
            let lowest = frame.code.depth(pc) - op.pops() + u32::from(op.has(Flags::ITERATES));
            written.insert_range((frame.stack_slot(lowest) as usize).min(top)..);
        }
        written
    }

    /// Ends the path at a new loop header, and goes on from there.
    pub(super) fn open_loop(&mut self, body: Vec<&Block>) -> OpenLoop {
        let (frame, written) = (self.frame(), self.written_slots(&body));
        let seen = self.context.profiles.get(&frame.func.id).and_then(|profile| profile.loop_types.get(&frame.pc));
        let mut types = Vec::new();
        for slot in frame.base + HEADER_SLOTS - 1..self.path.slots.len() as Slot {
            let (location, entering) = (frame.location_of(slot), self.known(slot).ty);
            let guards = body.iter().flat_map(|block| &block.guards).filter(|guard| guard.location == location);
            let constraint = guards.map(|guard| guard.constraint).max();
            let is_local = matches!(location, Location::Local(_));
            let may_change = written.contains(slot as usize) || is_local && frame.is_exposed();
            let seen = seen.and_then(|seen| seen.iter().find(|(at, _)| *at == location)).map(|&(_, ty)| ty);
            let expected = seen.zip(constraint).map(|(ty, constraint)| match constraint {
                Constraint::Countedness | Constraint::Specialized => ty.relaxed(constraint),
                _ => ty.only_tags(),
            });
            types.push(match expected {
                None if may_change => {
                    if is_local {
                        Type::VARIABLE
                    } else {
                        Type::ANY
                    }
                }
                Some(expected) if may_change && !entering.may_be(expected) => expected | entering.guardable(),
                Some(expected) if may_change => expected,
                Some(expected) if entering.may_be(expected) => entering & expected,
                _ => entering,
            });
        }
        let open = OpenLoop { header: self.graph.add_block(), types };
        self.enter_header(&open, !self.is_irregular());
        self.path.block = open.header;
        self.path.slots.iter_mut().for_each(|known| *known = Known::of_type(known.ty));
        let first = self.context_slot() as usize;
        self.path.slots[first..].iter_mut().zip(&open.types).for_each(|(known, &ty)| known.ty = ty);
        open
    }

    /// Ends the path with a back edge.
    pub(super) fn close_loop(&mut self, open: &OpenLoop) {
        self.enter_header(open, false);
    }

    fn enter_header(&mut self, open: &OpenLoop, hoists_guards: bool) {
        let origin = self.origin();
        for (&ty, slot) in open.types.iter().zip(self.context_slot()..) {
            if !self.known(slot).ty.is(ty) {
                self.mark_chain_guard(self.frame().location_of(slot));
                let value = self.load(slot);
                let checked = self.check(value, ty).inspect_err(|_| self.leave(self.guard_kind));
                self.resume_origin(origin);
                let Ok(checked) = checked else { return };
                self.narrow(slot, checked);
            }
        }
        if hoists_guards {
            let exit = self.exit(ExitKind::Slow);
            self.emit_with_exit(Op::Placeholder, &[], Type::NEVER, exit);
        }
        self.terminate(Op::Jump(open.header), &[], None);
    }
}

pub(super) fn writes_member(op: &Bytecode) -> bool {
    match op {
        Bytecode::Dim { mode, .. } => mode.writes(),
        Bytecode::Get { .. } | Bytecode::Isset { .. } | Bytecode::Empty { .. } => false,
        op => op.has(Flags::MEMBER),
    }
}
