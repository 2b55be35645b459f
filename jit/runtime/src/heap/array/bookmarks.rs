//! Where each `foreach` by reference stands in its array.
//!
//! The body of such a loop may change the array in any way, so the loop can't keep a position itself. It
//! leaves a **bookmark** in the array, which moves when the elements do, and which a copy inherits. If the
//! loop doesn't find its bookmark, its variable has been given another array.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Array;
use crate::heap::{Addr, state};

/// One step of one loop. A bookmark is good for a single step, so those that old copies have are ignored.
///
/// The low half is the loop's owner: an address that no other running loop has. The high half counts steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopStep(pub u64);

impl LoopStep {
    /// What each step adds to the one before.
    pub const STRIDE: u64 = 1 << 32;

    /// The first step of a new loop.
    pub(crate) fn first(owner: Addr) -> Self {
        Self(u64::from(state().bookmarks.borrow().placed) * Self::STRIDE + u64::from(owner))
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.wrapping_add(Self::STRIDE))
    }

    fn owner(self) -> Addr {
        self.0 as Addr
    }
}

#[derive(Clone, Copy)]
struct Bookmark {
    step: LoopStep,
    /// The loop goes on with the first element at or after this position.
    position: u32,
}

#[derive(Default)]
pub(in crate::heap) struct Bookmarks {
    by_array: FxHashMap<Addr, SmallVec<[Bookmark; 1]>>,
    /// How many have been placed, so that a new loop can start at a step that no old one has reached.
    placed: u32,
}

impl Array {
    #[inline(always)]
    pub(super) fn has_bookmarks(&self) -> bool {
        self.data().flags.get() & Self::BOOKMARKED != 0
    }

    /// Moves a loop's bookmark past the next element, and gives that element's position. It does nothing where there
    /// is more to do: the array is shared, the bookmark is gone, or the loop is at its end.
    pub(crate) fn advance_bookmark(&self, step: LoopStep) -> Option<u32> {
        if self.count() > 1 {
            return None;
        }
        let table = &mut *state().bookmarks.borrow_mut();
        let bookmark = table.by_array.get_mut(&self.addr())?.iter_mut().find(|bookmark| bookmark.step == step)?;
        let position = self.position_from(bookmark.position)?;
        *bookmark = Bookmark { step: step.next(), position: position + 1 };
        table.placed = table.placed.wrapping_add(1);
        Some(position)
    }

    /// Removes a loop's bookmark, and gives its position.
    pub(crate) fn take_bookmark(&self, step: LoopStep) -> Option<u32> {
        let by_array = &mut state().bookmarks.borrow_mut().by_array;
        let bookmarks = by_array.get_mut(&self.addr())?;
        let index = bookmarks.iter().position(|bookmark| bookmark.step == step)?;
        let position = bookmarks.swap_remove(index).position;
        if bookmarks.is_empty() {
            by_array.remove(&self.addr());
            self.set_flag(Self::BOOKMARKED, false);
        }
        Some(position)
    }

    /// Makes the array unshared, and says where a loop goes on.
    pub(crate) fn place_bookmark(&mut self, step: LoopStep, position: u32) {
        self.separate(0);
        self.set_flag(Self::BOOKMARKED, true);
        let table = &mut *state().bookmarks.borrow_mut();
        table.placed = table.placed.wrapping_add(1);
        let bookmarks = table.by_array.entry(self.addr()).or_default();
        // A loop that ends early leaves its bookmark behind, until its owner starts another.
        bookmarks.retain(|bookmark| bookmark.step.owner() != step.owner());
        bookmarks.push(Bookmark { step, position });
    }

    #[inline(always)]
    pub(super) fn move_bookmarks(&self, new_position: impl Fn(u32) -> u32) {
        if self.has_bookmarks() {
            self.copy_bookmarks(self, &new_position);
        }
    }

    #[cold]
    pub(super) fn copy_bookmarks(&self, from: &Self, new_position: &dyn Fn(u32) -> u32) {
        let by_array = &mut state().bookmarks.borrow_mut().by_array;
        let mut bookmarks = by_array.get(&from.addr()).cloned().unwrap_or_default();
        for bookmark in &mut bookmarks {
            bookmark.position = new_position(bookmark.position);
        }
        by_array.insert(self.addr(), bookmarks);
        self.set_flag(Self::BOOKMARKED, true);
    }

    #[cold]
    pub(super) fn forget_bookmarks(&self) {
        state().bookmarks.borrow_mut().by_array.remove(&self.addr());
    }

    /// How many elements lie before a position.
    pub(super) fn elements_before(&self, position: u32) -> u32 {
        (0..position.min(self.end_position())).filter(|&at| self.entry_at(at).is_some()).count() as u32
    }

    /// Has the loops over `old` go on in this array, which a built-in has made to replace it and which has no
    /// holes. Given how many elements a loop had passed, `passed` says how many it has passed here.
    pub fn take_over_loops(&mut self, old: &Self, passed: impl Fn(usize) -> usize) {
        if old.has_bookmarks() {
            self.separate(0);
            self.copy_bookmarks(old, &|position| passed(old.elements_before(position) as usize) as u32);
        }
    }
}
