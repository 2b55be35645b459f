//! Giving back the chunks whose small blocks are all free.
//!
//! Freeing a small block only puts it on a list, so that stays cheap. Finding the empty chunks takes a walk over all
//! the lists. It is done near `memory_limit`, when the script asks, and when a large block dies: that is often the
//! array which held the small ones.

use super::alloc::{self, CHUNK, class_size, link};
use super::{Addr, globals, state};

/// A heap with less than this in chunks is not worth a walk.
const WORTH_A_WALK: u64 = 32 << 20;
/// A list of small things is about this many times smaller than they are.
const CHUNK_BYTES_PER_LARGE_BYTE: u64 = 32;

#[derive(Default)]
pub(super) struct Chunks {
    starts: Vec<Addr>,
    /// The bytes of large blocks that have been freed since the last walk.
    large_freed: u64,
    /// How many walks in a row have found little. Each makes the next wait longer.
    poor_walks: u32,
}

impl Chunks {
    pub fn add(&mut self, start: Addr) {
        self.starts.push(start);
    }

    fn bytes(&self) -> u64 {
        self.starts.len() as u64 * u64::from(CHUNK)
    }
}

pub(super) fn note_large_free(size: u32) {
    let mut allocator = state().allocator.borrow_mut();
    let chunks = &mut allocator.chunks;
    chunks.large_freed += u64::from(size);
    let due_at = (chunks.bytes() / CHUNK_BYTES_PER_LARGE_BYTE) << (2 * chunks.poor_walks.min(12));
    if chunks.bytes() >= WORTH_A_WALK && chunks.large_freed >= due_at {
        drop(allocator);
        reclaim_chunks();
    }
}

/// Frees the chunks that are empty, and gives their size.
pub(super) fn reclaim_chunks() -> u64 {
    alloc::retire_spare();
    state().allocator.borrow_mut().parked.release_all();
    let mut starts = std::mem::take(&mut state().allocator.borrow_mut().chunks.starts);
    starts.sort_unstable();
    let chunk_of = |block: Addr| starts.partition_point(|&start| start <= block) - 1;

    let mut free_bytes = vec![0; starts.len()];
    for (class, head) in globals().free_lists.iter().enumerate() {
        let mut block = head.get();
        while block != 0 {
            free_bytes[chunk_of(block)] += class_size(class);
            block = link(block).get();
        }
    }
    if free_bytes.contains(&CHUNK) {
        unlink_blocks(|block| free_bytes[chunk_of(block)] == CHUNK);
    }

    let mut kept = Vec::new();
    for (&start, &free) in starts.iter().zip(&free_bytes) {
        if free == CHUNK { alloc::give_back(start, CHUNK) } else { kept.push(start) }
    }
    let emptied = starts.len() - kept.len();
    let chunks = &mut state().allocator.borrow_mut().chunks;
    let poor_walks = if emptied < starts.len() / 4 { chunks.poor_walks + 1 } else { 0 };
    *chunks = Chunks { starts: kept, large_freed: 0, poor_walks };
    emptied as u64 * u64::from(CHUNK)
}

fn unlink_blocks(is_leaving: impl Fn(Addr) -> bool) {
    for head in &globals().free_lists {
        let mut incoming = head;
        while incoming.get() != 0 {
            let next = link(incoming.get());
            if is_leaving(incoming.get()) { incoming.set(next.get()) } else { incoming = next }
        }
    }
}

/// Gives all the memory that it can back to the system. Says how many bytes of small blocks that was.
pub fn trim() -> u64 {
    let bytes = reclaim_chunks();
    state().pages.borrow_mut().purge();
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Str;
    use crate::heap::Heap;

    #[test]
    fn only_chunks_that_are_empty_are_given_back() {
        let heap = Heap::new(1).unwrap();
        heap.within(|| {
            let mut strings: Vec<Str> = (0..100_000).map(|number| format!("string {number}").into()).collect();
            let full = alloc::bytes_reserved();
            assert_eq!(trim(), 0);
            strings.truncate(1);
            assert_eq!(trim(), full - u64::from(CHUNK));
            strings.extend((0..100_000).map(|number| Str::from(format!("another {number}"))));
            assert_eq!(strings[0], "string 0".into());
        })
    }
}
