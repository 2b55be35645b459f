//! Tables that number the live objects and references.
//!
//! An object's number is its PHP id, and freed numbers are reused newest first, as in PHP. The tables
//! also let the cycle collector find every candidate, so that releasing a value records nothing.

use std::cell::Cell;

use super::alloc::{allocate, grow};
use super::{Addr, state, view};

/// Each entry is an address, or if odd, twice the next free number plus one. Number 0 is never used.
#[repr(C)]
pub(super) struct HandleTable {
    pub entries: Cell<Addr>,
    pub first_free: Cell<u32>,
    used: Cell<u32>,
    capacity: Cell<u32>,
}

/// How many numbers join the free list at once.
const BATCH: u32 = 256;

impl HandleTable {
    #[inline(always)]
    fn entry(&self, handle: u32) -> &Cell<u32> {
        // SAFETY: handles are below `used`, and the reference is dropped before the table can move.
        unsafe { view(self.entries.get() + handle * 4) }
    }

    #[inline(always)]
    pub fn add(&self, addr: Addr) -> u32 {
        if self.first_free.get() == 0 {
            self.extend();
        }
        let handle = self.first_free.get();
        self.first_free.set(self.entry(handle).replace(addr) >> 1);
        handle
    }

    /// Takes a number for nothing. Its entry looks like a free one's, but is on no list.
    pub fn reserve(&self) -> u32 {
        self.add(1)
    }

    #[inline(always)]
    pub fn remove(&self, handle: u32) {
        self.entry(handle).set(self.first_free.replace(handle) << 1 | 1);
    }

    #[cold]
    fn extend(&self) {
        let (used, size) = (self.used.get(), self.bytes());
        if used == self.capacity.get() {
            self.capacity.set((used * 2).max(BATCH));
            self.entries.set(if used == 0 {
                allocate(self.bytes())
            } else {
                grow(self.entries.get(), size, size * 2, size)
            });
        }
        self.used.set(used + BATCH);
        self.entry(0).set(1);
        (used.max(1)..used + BATCH).rev().for_each(|handle| self.remove(handle));
        state().collector.note_handles(used);
    }

    /// One more than the highest number so far.
    pub fn bound(&self) -> u32 {
        self.used.get()
    }

    pub fn get(&self, handle: u32) -> Option<Addr> {
        (handle < self.bound()).then(|| self.entry(handle).get()).filter(|entry| entry & 1 == 0)
    }

    /// How many numbers are in use.
    pub fn count(&self) -> usize {
        (1..self.bound()).filter_map(|handle| self.get(handle)).count()
    }

    pub fn reset(&self) {
        [&self.entries, &self.first_free, &self.used, &self.capacity].iter().for_each(|field| field.set(0));
    }

    pub fn bytes(&self) -> u32 {
        self.capacity.get() * 4
    }
}
