//! The objects that the cycle collector passes over.
//!
//! An object can be in no cycle while its slots take only scalars and it has nothing beside them. The collector marks
//! such an object **inert**, and looks at it again only if that stops holding. So a program that asks for many
//! collections doesn't pay for its plain data in each.

use super::{Object, ObjectFlags, state};

/// The ids that no object with [`ObjectFlags::INERT`] has.
#[derive(Default)]
pub(super) struct Candidates {
    /// Those below `bound`, in any order. All from there on are candidates too.
    ids: Vec<u32>,
    bound: u32,
}

impl Object {
    /// Must be called when it dies, changes its class, or gains anything beside its slots.
    #[inline]
    pub(super) fn stop_being_inert(&self) {
        if self.has(ObjectFlags::INERT) {
            self.mark(ObjectFlags::INERT, false);
            state().candidates.borrow_mut().ids.push(self.id());
        }
    }
}

/// Shows `look` each id below `bound` that no inert object has. It gives the object, if that is to become inert.
/// The result is how many objects were passed over.
pub(super) fn sift(bound: u32, mut look: impl FnMut(u32) -> Option<Object>) -> u32 {
    let mut candidates = state().candidates.take();
    let passed_over = candidates.bound - candidates.ids.len() as u32;
    candidates.ids.extend(candidates.bound..bound);
    candidates.bound = candidates.bound.max(bound);
    candidates.ids.retain(|&id| look(id).inspect(|object| object.mark(ObjectFlags::INERT, true)).is_none());
    state().candidates.replace(candidates);
    passed_over
}
