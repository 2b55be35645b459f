//! Counting the free blocks, in time that follows how many were freed since the last count.
//!
//! Allocating and freeing keep no totals, so that they stay cheap. A count has to walk the free lists instead. It
//! **parks** the blocks that it has walked, on lists whose lengths are known, so that the next count passes over them.
//! The allocator takes them back a few at a time.

use super::alloc::{CLASS_COUNT, class_size, link};
use super::{Addr, globals};

/// How many blocks the first refill after a count takes back. Each further one takes twice as many.
const FIRST_BATCH: u32 = 4;

#[derive(Clone, Copy, Default)]
struct ParkedList {
    first: Addr,
    next_batch: u32,
}

pub(super) struct Parked {
    lists: [ParkedList; CLASS_COUNT],
    bytes: u64,
}

impl Default for Parked {
    fn default() -> Self {
        Self { lists: [ParkedList::default(); CLASS_COUNT], bytes: 0 }
    }
}

/// The last of a list's first few blocks, and how many those are.
fn walk(first: Addr, most: u32) -> (Addr, u32) {
    let (mut last, mut count) = (first, 1);
    while count < most && link(last).get() != 0 {
        last = link(last).get();
        count += 1;
    }
    (last, count)
}

impl Parked {
    /// Parks every free block, and gives the size of them all.
    pub fn count_free_bytes(&mut self) -> u64 {
        for (class, head) in globals().free_lists.iter().enumerate().filter(|(_, head)| head.get() != 0) {
            let (last, count) = walk(head.get(), u32::MAX);
            link(last).set(self.lists[class].first);
            self.lists[class] = ParkedList { first: head.take(), next_batch: FIRST_BATCH };
            self.bytes += u64::from(count) * u64::from(class_size(class));
        }
        self.bytes
    }

    /// A list of some parked blocks of a class, if there are any.
    pub fn take_batch(&mut self, class: usize) -> Option<Addr> {
        let ParkedList { first, next_batch } = self.lists[class];
        if first == 0 {
            return None;
        }
        let (last, count) = walk(first, next_batch);
        self.lists[class] = ParkedList { first: link(last).take(), next_batch: next_batch.saturating_mul(2) };
        self.bytes -= u64::from(count) * u64::from(class_size(class));
        Some(first)
    }

    /// Puts every parked block back on its free list.
    pub fn release_all(&mut self) {
        if self.bytes == 0 {
            return;
        }
        self.count_free_bytes();
        for (head, parked) in globals().free_lists.iter().zip(std::mem::take(self).lists) {
            head.set(parked.first);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Str;
    use crate::heap::{Heap, bytes_in_use, bytes_reserved, trim};

    fn strings(count: usize) -> Vec<Str> {
        (0..count).map(|number| format!("{number:08}").into()).collect()
    }

    #[test]
    fn parked_blocks_are_counted_used_again_and_given_back() {
        Heap::new(1).unwrap().within(|| {
            drop(strings(100_000));
            let reserved = bytes_reserved();
            assert_eq!(bytes_in_use(), 0);

            let few = strings(10);
            let each = bytes_in_use() / 10;
            let many = strings(99_990);
            assert_eq!(bytes_in_use(), each * 100_000);
            assert_eq!(bytes_reserved(), reserved);

            drop((few, many));
            assert_eq!(bytes_in_use(), 0);
            assert_eq!(trim(), reserved);
        })
    }
}
