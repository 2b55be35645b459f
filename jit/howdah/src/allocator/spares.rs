//! Handing out the block that was freed last.
//!
//! mimalloc goes through all the free blocks of a page before it comes back to one that has just been freed. So each
//! short-lived buffer of a built-in would be in memory that has left the processor's caches. Here each thread keeps a
//! few **spares** of each small size in front of it.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;

use mimalloc::MiMalloc;

/// Small sizes are rounded up to a multiple of this, which is also their blocks' alignment.
const STEP: usize = 16;
const CLASSES: usize = 64;
const SPARES_PER_CLASS: usize = 3;

/// A small size. Any block of a class can stand in for another.
#[derive(Clone, Copy)]
struct Class(usize);

impl Class {
    #[inline(always)]
    fn of(layout: Layout) -> Option<Self> {
        let index = layout.size().wrapping_sub(1) / STEP;
        (index < CLASSES && layout.align() <= STEP).then_some(Self(index))
    }

    #[inline(always)]
    fn layout(self) -> Layout {
        // SAFETY: the alignment is a power of two, and the size is small.
        unsafe { Layout::from_size_align_unchecked((self.0 + 1) * STEP, STEP) }
    }
}

struct Stack {
    height: Cell<usize>,
    blocks: [Cell<*mut u8>; SPARES_PER_CLASS],
}

struct Spares([Stack; CLASSES]);

thread_local! {
    static SPARES: Spares = const { Spares([const { Stack::new() }; CLASSES]) };
}

impl Stack {
    const fn new() -> Self {
        Self { height: Cell::new(0), blocks: [const { Cell::new(null_mut()) }; SPARES_PER_CLASS] }
    }

    #[inline(always)]
    fn pop(&self) -> Option<*mut u8> {
        let block = self.blocks.get(self.height.get().wrapping_sub(1))?.get();
        self.height.update(|height| height - 1);
        Some(block)
    }

    /// Gives false if it is full.
    #[inline(always)]
    fn push(&self, block: *mut u8) -> bool {
        let Some(place) = self.blocks.get(self.height.get()) else { return false };
        place.set(block);
        self.height.update(|height| height + 1);
        true
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for (index, stack) in self.0.iter().enumerate() {
            while let Some(block) = stack.pop() {
                // SAFETY: a spare is a block of mimalloc's that nothing uses.
                unsafe { MiMalloc.dealloc(block, Class(index).layout()) };
            }
        }
    }
}

pub struct WithSpares;

/// The layout that mimalloc knows a block by.
#[inline(always)]
fn rounded(layout: Layout) -> Layout {
    Class::of(layout).map_or(layout, Class::layout)
}

// SAFETY: every block is mimalloc's, under its rounded layout, and is either in use or a spare of one thread.
unsafe impl GlobalAlloc for WithSpares {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let take = |class: Class| SPARES.try_with(|spares| spares.0[class.0].pop()).ok()?;
        // SAFETY: the caller asks for at least one byte.
        Class::of(layout).and_then(take).unwrap_or_else(|| unsafe { MiMalloc.alloc(rounded(layout)) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: likewise.
        unsafe { MiMalloc.alloc_zeroed(rounded(layout)) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let keep = |class: Class| SPARES.try_with(|spares| spares.0[class.0].push(block)) == Ok(true);
        if !Class::of(layout).is_some_and(keep) {
            // SAFETY: the caller is done with the block, and gives the layout that it asked for.
            unsafe { MiMalloc.dealloc(block, rounded(layout)) };
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller gives up a block of this layout, and promises that the new size makes a valid one.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(new_size, layout.align());
            if Class::of(layout).is_none() && Class::of(new_layout).is_none() {
                return MiMalloc.realloc(block, layout, new_size);
            }
            let moved = self.alloc(new_layout);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_block_that_was_freed_last_is_handed_out_next() {
        let first = Vec::<u8>::with_capacity(200);
        let address = first.as_ptr().addr();
        drop(first);
        let second = Vec::<u8>::with_capacity(205);
        assert_eq!(second.as_ptr().addr(), address);
    }

    #[test]
    fn a_block_keeps_its_bytes_as_it_grows_past_the_small_sizes_and_shrinks_again() {
        let mut numbers = Vec::new();
        for number in 0..1000u32 {
            numbers.reserve_exact(1);
            numbers.push(number);
        }
        while numbers.pop().is_some() {
            numbers.shrink_to_fit();
            assert!(numbers.iter().copied().eq(0..numbers.len() as u32));
        }
    }
}
