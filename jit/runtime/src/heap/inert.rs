//! The objects that the cycle collector passes over.
//!
//! An object can be in no cycle while its slots take only scalars and it has nothing beside them. The collector marks
//! such an object **inert**, and looks at it again only if that stops holding. So a program that asks for many
//! collections doesn't pay for its plain data in each.

use fixedbitset::FixedBitSet;

use super::{Object, ObjectFlags, state};

/// The ids of the objects that have [`ObjectFlags::INERT`].
pub(super) type InertObjects = FixedBitSet;

impl Object {
    pub(super) fn make_inert(&self) {
        self.mark(ObjectFlags::INERT, true);
        state().inert.borrow_mut().grow_and_insert(self.id() as usize);
    }

    /// Must be called when it dies, changes its class, or gains anything beside its slots.
    #[inline]
    pub(super) fn stop_being_inert(&self) {
        if self.has(ObjectFlags::INERT) {
            self.mark(ObjectFlags::INERT, false);
            state().inert.borrow_mut().remove(self.id() as usize);
        }
    }
}

/// The ids below `bound` that no inert object has, and how many objects are inert.
pub(super) fn other_ids(bound: u32) -> (impl Iterator<Item = u32>, u32) {
    let inert = state().inert.borrow();
    let gaps: Vec<u32> = inert.zeroes().map(|id| id as u32).collect();
    let (end, count) = (inert.len() as u32, (inert.len() - gaps.len()) as u32);
    (gaps.into_iter().chain(end..bound), count)
}
