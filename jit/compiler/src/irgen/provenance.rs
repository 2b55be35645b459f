//! Which bytecode each generated instruction came from. It is kept only for a trace.
//!
//! Values are numbered as they are made, so one mark for each move of the generator covers them all.

use howdah_bytecode::Pc;

use super::builder::Builder;
use crate::context::Location;
use crate::ir::Value;
use crate::region::{BlockId, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// An index into [`Provenance::regions`].
    pub region: u32,
    pub block: BlockId,
    pub pc: Pc,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Getting to the block, before any of its guards.
    Arrival,
    Guard(Location),
    Instruction,
}

#[derive(Default)]
pub struct Provenance {
    /// The translation's region, and then each inlined one with its call.
    pub regions: Vec<(Region, Option<Origin>)>,
    /// Each origin, with the first value that has it.
    marks: Vec<(usize, Origin)>,
}

impl Provenance {
    /// The origin of a value that the generator made, unless that was in the prologue.
    pub fn origin(&self, value: Value) -> Option<Origin> {
        self.marks[..self.marks.partition_point(|&(first, _)| first <= value.0 as usize)].last().map(|mark| mark.1)
    }
}

impl Builder<'_> {
    pub(super) fn origin(&self) -> Option<Origin> {
        self.provenance.as_ref()?.marks.last().map(|mark| mark.1)
    }

    pub(super) fn resume_origin(&mut self, origin: Option<Origin>) {
        if let (Some(provenance), Some(origin)) = (&mut self.provenance, origin) {
            provenance.marks.push((self.graph.value_count(), origin));
        }
    }

    /// Starts on a region. Returns the origin to resume after it.
    pub(super) fn mark_region(&mut self, region: &Region) -> Option<Origin> {
        let call = self.origin();
        let regions = &mut self.provenance.as_mut()?.regions;
        regions.push((region.clone(), call));
        let (index, block) = (regions.len() as u32 - 1, region.blocks[0].id);
        self.resume_origin(Some(Origin { region: index, block, pc: region.key.pc, role: Role::Arrival }));
        call
    }

    pub(super) fn mark(&mut self, block: BlockId, pc: Pc, role: Role) {
        self.resume_origin(self.origin().map(|last| Origin { block, pc, role, ..last }));
    }

    /// Marks a guard that stands for the whole chain at the instruction.
    pub(super) fn mark_chain_guard(&mut self, location: Location) {
        let (region, pc) = (self.provenance.as_ref().zip(self.origin()), self.frame().pc);
        if let Some(head) = region.and_then(|(all, last)| all.regions[last.region as usize].0.chain(pc).next()) {
            self.mark(head.id, pc, Role::Guard(location));
        }
    }
}
