//! Fetching what a request is about to need into the processor's caches.
//!
//! Most of an application's code runs once in a request, and has left the caches since the last. Each function, file and
//! class would then wait for memory several times in turn. But requests do much the same, in much the same order. So
//! the lines of memory that they read for the first time are noted on a **trail**, and each function has its place on
//! that. A function's first call in a request has the processor fetch the stretch that lies ahead of it.
//!
//! This only gives hints, so nothing goes wrong if a request takes another way, or an address is out of date.

use std::cell::{Cell as Field, RefCell};

use crate::heap::prefetch;

const LINE_BYTES: usize = 64;
/// How many lines ahead are fetched. That is a few functions' worth.
const AHEAD: usize = 48;
/// No more is noted of any one thing, nor of what follows any one function's first call.
const MAX_BYTES_NOTED: usize = 16 * LINE_BYTES;
const MAX_LINES_PER_PLACE: usize = 40;
/// Code that is made at run time could otherwise lengthen it without end.
const MAX_LINES: usize = 1 << 18;
/// The trail is laid afresh after so many requests, which drops what has been compiled or is no longer run.
const REQUESTS_PER_TRAIL: u64 = 200;

/// Where a function is on the trail. It counts on from one trail to the next, so one from an old trail is on none.
#[derive(Default)]
pub(crate) struct Place(Field<u32>);

pub(crate) struct Trail {
    lines: RefCell<Vec<usize>>,
    /// The place of the first line.
    start: u32,
    /// How far along it has been fetched.
    fetched: Field<usize>,
    /// How many more lines may be noted. It is 0 unless the last function to be reached was new to the trail.
    room: Field<usize>,
}

impl Default for Trail {
    fn default() -> Self {
        Self { lines: RefCell::default(), start: 1, fetched: Field::new(0), room: Field::new(0) }
    }
}

impl Trail {
    /// Fetches what lies ahead of a place, or gives false if that is not on the trail. It then is from now on.
    pub fn reach(&self, place: &Place) -> bool {
        let lines = self.lines.borrow();
        let index = place.0.get().wrapping_sub(self.start) as usize;
        if index >= lines.len() {
            place.0.set(self.start.wrapping_add(lines.len() as u32));
            self.room.set(MAX_LINES_PER_PLACE.min(MAX_LINES - lines.len()));
            return false;
        }
        let end = lines.len().min(index + AHEAD);
        let first = Some(self.fetched.replace(end)).filter(|fetched| (index..=end).contains(fetched)).unwrap_or(index);
        lines[first..end].iter().copied().for_each(prefetch);
        self.room.set(0);
        true
    }

    /// Has `notes` say what is being read that is likely to have left the caches, if the trail is being laid.
    #[inline(always)]
    pub fn note_with(&self, notes: impl FnOnce(&Self)) {
        if self.room.get() > 0 {
            std::hint::cold_path();
            notes(self);
        }
    }

    pub fn note<T: ?Sized>(&self, thing: &T) {
        self.note_bytes(std::ptr::from_ref(thing).addr(), size_of_val(thing));
    }

    #[cold]
    pub fn note_bytes(&self, address: usize, length: usize) {
        let lines = &mut *self.lines.borrow_mut();
        let end = address + length.clamp(1, MAX_BYTES_NOTED);
        for line in (address / LINE_BYTES * LINE_BYTES..end).step_by(LINE_BYTES) {
            if self.room.get() > 0 && !lines.iter().rev().take(AHEAD).any(|&noted| noted == line) {
                lines.push(line);
                self.room.update(|room| room - 1);
            }
        }
    }

    /// Called between two requests, with how many have ended.
    pub(super) fn age(&mut self, requests: u64) {
        self.room.set(0);
        // The first request does much that no other does.
        if requests % REQUESTS_PER_TRAIL == 2 {
            self.start = self.start.wrapping_add(self.lines.get_mut().len() as u32);
            self.lines.get_mut().clear();
        }
    }
}
