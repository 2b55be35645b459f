//! Bloom filters on large constant tables.
//!
//! A table of keywords, or an autoloader's map of classes, is mostly asked for names that it lacks. Its chains are
//! too large to stay in the processor's caches. So a large hash in lasting data is followed by a **filter**: a byte
//! for each element that it has room for, in which each name has set the bit that its hash picks. Compiled code looks
//! there first. Such an array never changes, and its copies go without.

use std::cell::Cell as Field;

use super::{Array, Key};
use crate::heap::layout::{FILTERED, HASH_ENTRY};
use crate::heap::{view, zero_bytes};

const MIN_NAMES: usize = 8;

impl Array {
    /// The room that a lasting copy of it needs for a filter, which may be none.
    pub(super) fn filter_bytes(&self) -> u32 {
        if self.has_only_had_names() && self.len() >= MIN_NAMES { self.data().capacity.get() } else { 0 }
    }

    /// Fills in the filter of a lasting array that has been given room for one.
    pub(super) fn add_filter(&self) {
        let (data, bytes) = (self.data(), self.filter_bytes());
        let start = data.elements.get() + data.capacity.get() * HASH_ENTRY;
        self.set_flag(FILTERED, bytes > 0);
        if bytes == 0 {
            return;
        }
        zero_bytes(start, bytes);
        for key in self.keys() {
            let Key::Str(name) = key else { continue };
            let bit = name.hash_code() & (bytes * 8 - 1);
            // SAFETY: the mask keeps it within the filter.
            let byte: &Field<u8> = unsafe { view(start + bit / 8) };
            byte.update(|bits| bits | 1 << (bit % 8));
        }
    }
}
