//! A size-class allocator. Its fast path pops a free list in [`Globals`], which compiled code inlines.
//!
//! Allocation can't fail. Going past `memory_limit` raises [`Interrupts::MEMORY`], and the VM ends
//! the script before the next instruction. What could ask for far too much at once checks [`fits`].

use std::cell::Cell;

use super::census::Parked;
use super::pages::PAGE;
use super::reclaim::{self, Chunks};
use super::{Addr, Interrupts, copy_bytes, fill_bytes, globals, pointer, prefetch, state, view};

/// Up to here, classes are 8 bytes apart. After it there are four to each doubling.
pub(super) const FINE_LIMIT: u32 = 512;
const SMALL_LIMIT: u32 = 8192;
pub(super) const CLASS_COUNT: usize = size_class(SMALL_LIMIT) + 1;
pub(super) const CHUNK: u32 = 256 << 10;
/// No limit allows a larger one, and its size can be rounded up without overflowing.
pub(super) const MAX_BLOCK: u32 = 3 << 30;
/// No tag, class or length is made of this byte.
pub const POISON: u8 = 0xdb;

pub(super) struct Allocator {
    /// The part of the newest chunk that no class has yet.
    spare: std::ops::Range<Addr>,
    pub chunks: Chunks,
    pub parked: Parked,
    /// The bytes in chunks and large blocks.
    reserved: u64,
    peak: u64,
    /// The peak since the script last reset that.
    reported_peak: u64,
    limit: u64,
    /// When `reserved` passes this, the free lists are counted to see if the limit is really passed.
    next_audit: u64,
}

impl Allocator {
    pub fn new(heap_size: u64) -> Self {
        let limit = max_limit_of(heap_size);
        Self {
            spare: 0..0,
            chunks: Chunks::default(),
            parked: Parked::default(),
            reserved: 0,
            peak: 0,
            reported_peak: 0,
            limit,
            next_audit: limit,
        }
    }
}

/// The rest is for lasting data, and for the step that passes the limit.
fn max_limit_of(heap_size: u64) -> u64 {
    heap_size / 4 * 3
}

#[inline(always)]
pub(super) const fn size_class(size: u32) -> usize {
    if size <= FINE_LIMIT {
        return size.div_ceil(8) as usize;
    }
    let doubling = (size - 1).ilog2();
    let quarter = ((size - 1) >> (doubling - 2)) & 3;
    (FINE_LIMIT / 8 + 1 + (doubling - FINE_LIMIT.ilog2()) * 4 + quarter) as usize
}

#[inline(always)]
pub(super) const fn class_size(class: usize) -> u32 {
    match (class as u32).checked_sub(FINE_LIMIT / 8 + 1) {
        None => class as u32 * 8,
        Some(coarse) => ((FINE_LIMIT / 4) << (coarse / 4)) * (5 + coarse % 4),
    }
}

pub(super) const fn is_small(size: u32) -> bool {
    size <= SMALL_LIMIT
}

/// How many bytes a request for `size` really gets.
#[inline]
pub(super) const fn usable_size(size: u32) -> u32 {
    if size <= FINE_LIMIT {
        return size.next_multiple_of(8);
    }
    if is_small(size) { class_size(size_class(size)) } else { size.next_multiple_of(PAGE) }
}

/// A free block's first word leads to the next.
#[inline(always)]
pub(super) fn link<'a>(block: Addr) -> &'a Cell<Addr> {
    // SAFETY: every block is at least 8 bytes.
    unsafe { view(block) }
}

#[inline(always)]
pub(super) fn allocate(size: u32) -> Addr {
    if !is_small(size) {
        return take_pages(usable_size(size));
    }
    let list = &globals().free_lists[size_class(size)];
    let block = if list.get() == 0 { refill(size_class(size)) } else { list.get() };
    let next = link(block).get();
    list.set(next);
    // It may have been free for long enough to have left the caches.
    prefetch(pointer::<u8>(next).addr());
    block
}

#[inline(always)]
pub(super) fn free(block: Addr, size: u32) {
    if globals().poisons.get() {
        poison(block, usable_size(size));
    }
    if is_small(size) {
        link(block).set(globals().free_lists[size_class(size)].replace(block));
    } else {
        free_large(block, usable_size(size));
    }
}

#[cold]
#[inline(never)]
fn poison(block: Addr, size: u32) {
    fill_bytes(block, size, POISON);
}

/// Has each block overwritten from now on when it is freed.
pub fn poison_freed_blocks() {
    globals().poisons.set(true);
}

/// Grows a block, of which the first `used` bytes matter.
pub(super) fn grow(block: Addr, size: u32, new_size: u32, used: u32) -> Addr {
    let (old, new) = (usable_size(size), usable_size(new_size));
    if old == new {
        return block;
    }
    if !is_small(size) && state().pages.borrow_mut().take_at(block + old, new - old) {
        note_growth(new - old);
        return block;
    }
    let moved = allocate(new_size);
    copy_bytes(block, moved, used);
    free(block, size);
    moved
}

/// Returns a list of parked or fresh blocks of a class.
#[cold]
fn refill(class: usize) -> Addr {
    if let Some(first) = state().allocator.borrow_mut().parked.take_batch(class) {
        return first;
    }
    let size = class_size(class);
    let batch = (PAGE / size).max(1) * size;
    if state().allocator.borrow().spare.len() < batch as usize {
        retire_spare();
        let chunk = take_pages(CHUNK);
        let mut allocator = state().allocator.borrow_mut();
        allocator.spare = chunk..chunk + CHUNK;
        allocator.chunks.add(chunk);
    }
    let spare = &mut state().allocator.borrow_mut().spare;
    let first = spare.start;
    spare.start += batch;
    // Retiring the last chunk may have put blocks on this very list.
    let rest = globals().free_lists[class].get();
    for block in (first..spare.start).step_by(size as usize) {
        link(block).set(if block + size == spare.start { rest } else { block + size });
    }
    first
}

/// Gives the end of a chunk to the small classes, so that every byte stays accounted for.
pub(super) fn retire_spare() {
    let spare = std::mem::take(&mut state().allocator.borrow_mut().spare);
    for block in spare.clone().step_by(FINE_LIMIT as usize) {
        free(block, FINE_LIMIT.min(spare.end - block));
    }
}

#[cold]
fn take_pages(size: u32) -> Addr {
    if bytes_reserved() + u64::from(size) > state().allocator.borrow().next_audit {
        reclaim::reclaim_chunks();
    }
    let block = state().pages.borrow_mut().take(size).unwrap_or_else(|| super::Exhausted::unwind(limit(), size.into()));
    note_growth(size);
    block
}

#[cold]
fn free_large(block: Addr, size: u32) {
    give_back(block, size);
    reclaim::note_large_free(size);
    super::beacon::note_free(size);
}

pub(super) fn give_back(pages: Addr, size: u32) {
    state().pages.borrow_mut().give_back(pages, size);
    state().allocator.borrow_mut().reserved -= u64::from(size);
}

fn note_growth(size: u32) {
    let mut allocator = state().allocator.borrow_mut();
    allocator.reserved += u64::from(size);
    allocator.peak = allocator.peak.max(allocator.reserved);
    allocator.reported_peak = allocator.reported_peak.max(allocator.reserved);
    state().collector.note_bytes(allocator.reserved);
    if allocator.reserved > allocator.next_audit {
        let in_use = allocator.in_use();
        match allocator.limit.checked_sub(in_use) {
            Some(room) => allocator.next_audit = allocator.reserved + room.min(allocator.limit / 16),
            None => {
                super::Exhausted::check(allocator.reserved, allocator.limit, size.into());
                globals().refused_bytes.set(size);
                Interrupts::MEMORY.raise();
            }
        }
    }
}

impl Allocator {
    fn in_use(&mut self) -> u64 {
        self.reserved - self.parked.count_free_bytes() - self.spare.len() as u64
    }
}

/// The bytes that are allocated now. See [`super::census`] for what that costs.
pub fn bytes_in_use() -> u64 {
    state().allocator.borrow_mut().in_use()
}

pub fn bytes_reserved() -> u64 {
    state().allocator.borrow().reserved
}

pub fn peak_bytes() -> u64 {
    state().allocator.borrow().reported_peak
}

pub(super) fn peak_of_request() -> u64 {
    state().allocator.borrow().peak
}

/// Whether `bytes` more would stay within the limit.
pub fn fits(bytes: u64) -> bool {
    let mut allocator = state().allocator.borrow_mut();
    allocator.reserved.saturating_add(bytes) <= allocator.limit
        || allocator.in_use().saturating_add(bytes) <= allocator.limit
}

pub fn limit() -> u64 {
    state().allocator.borrow().limit
}

/// The highest `memory_limit` that this heap can keep to: 3 GiB, unless it had to be smaller.
pub fn max_limit() -> u64 {
    max_limit_of(state().pages.borrow().size())
}

/// Has [`peak_bytes`] count from now.
pub fn reset_peak() {
    let mut allocator = state().allocator.borrow_mut();
    allocator.reported_peak = allocator.reserved;
}

/// Sets `memory_limit`, to [`max_limit`] at most.
pub fn set_limit(bytes: Option<u64>) {
    let mut allocator = state().allocator.borrow_mut();
    allocator.limit = bytes.unwrap_or(u64::MAX).min(max_limit());
    allocator.next_audit = allocator.limit;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_smallest_class_that_holds_it() {
        for size in 1..=SMALL_LIMIT {
            let class = size_class(size);
            assert!(class_size(class - 1) < size && size <= class_size(class), "size {size}");
        }
    }
}
