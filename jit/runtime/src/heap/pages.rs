//! Runs of pages, the allocator's source of memory. This is all that differs between the hosts.

use super::Addr;

pub const PAGE: u32 = 4096;
/// Natively, where the first allocation lands.
pub const FIRST_PAGE: Addr = PAGE;

#[cfg(target_family = "wasm")]
pub use browser::Pages;
#[cfg(not(target_family = "wasm"))]
pub use native::Pages;

#[cfg(not(target_family = "wasm"))]
mod native {
    use std::collections::{BTreeMap, BTreeSet};
    use std::io;

    use super::{Addr, FIRST_PAGE, PAGE};
    use crate::heap::layout::{ADDRESS_SPACE, GUARD_BYTES};

    /// How much of the request's heap stays in memory for the next request.
    const KEPT_BYTES: u32 = 16 << 20;

    /// How many bytes may be freed before the free pages go back to the system.
    const FREED_PER_PURGE: u64 = 64 << 20;
    /// A shorter free run is not worth a system call.
    const SHORTEST_PURGED: u32 = 256 << 10;
    const SMALLEST_HEAP: u64 = 32 << 20;
    /// The address space that a smaller heap leaves for threads and for what Rust allocates.
    const HEADROOM: u64 = 160 << 20;

    /// Reserves address space, and gives it no access yet.
    fn map(length: u64) -> io::Result<*mut u8> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping aliases nothing.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), length as usize, libc::PROT_NONE, flags, -1, 0) };
        if base == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(base.cast()) }
    }

    /// Reserves the largest heap, with its guard, that leaves the rest of the process some room.
    fn map_largest() -> io::Result<(*mut u8, u64)> {
        let mut size = ADDRESS_SPACE;
        loop {
            match map(size + GUARD_BYTES + HEADROOM) {
                Ok(base) => {
                    // SAFETY: this is the end of the mapping just made.
                    unsafe { libc::munmap(base.add((size + GUARD_BYTES) as usize).cast(), HEADROOM as usize) };
                    return Ok((base, size));
                }
                Err(error) if size == SMALLEST_HEAP => return Err(error),
                Err(_) => size /= 2,
            }
        }
    }

    /// A reservation of the whole 32-bit space, or of less under `ulimit -v`. The request's heap is handed out from
    /// the bottom, best fit first, and what lasts from the top.
    pub struct Pages {
        base: *mut u8,
        size: u64,
        /// How many bytes have been given back since the last purge, less those taken.
        freed: u64,
        /// Where the request's heap starts.
        floor: Addr,
        /// Everything from here up to `ceiling` is free.
        top: Addr,
        /// Everything from here up to `ceiling` is still zeros.
        high_water: Addr,
        ceiling: Addr,
        by_address: BTreeMap<Addr, u32>,
        by_size: BTreeSet<(u32, Addr)>,
    }

    impl Pages {
        pub fn reserve() -> io::Result<Self> {
            let (base, size) = map_largest()?;
            let pages = Self {
                base,
                size,
                freed: 0,
                floor: FIRST_PAGE,
                top: FIRST_PAGE,
                high_water: FIRST_PAGE,
                ceiling: (size - u64::from(PAGE)) as Addr,
                by_address: BTreeMap::new(),
                by_size: BTreeSet::new(),
            };
            // SAFETY: the range lies inside the mapping just made.
            match unsafe { libc::mprotect(base.cast(), size as usize, libc::PROT_READ | libc::PROT_WRITE) } {
                0 => Ok(pages.with_huge_pages()),
                _ => Err(io::Error::last_os_error()),
            }
        }

        /// Huge pages save faults and misses of the TLB. A heap that stays small never gets to them.
        fn with_huge_pages(self) -> Self {
            #[cfg(target_os = "linux")]
            // SAFETY: this is advice about a part of our own mapping. It is no matter if it is refused.
            unsafe {
                const SMALL: usize = 1 << 20;
                libc::madvise(self.base.add(SMALL).cast(), self.size as usize - 2 * SMALL, libc::MADV_HUGEPAGE);
            }
            self
        }

        pub fn base(&self) -> *mut u8 {
            self.base
        }

        pub fn size(&self) -> u64 {
            self.size
        }

        /// Takes the first pages, which are zeroed.
        pub fn take_globals(&mut self, size: u32) -> Addr {
            self.floor += size.next_multiple_of(PAGE);
            self.raise_top(self.floor);
            FIRST_PAGE
        }

        /// Takes zeroed pages that no [`Self::reset`] gives back.
        pub fn take_lasting(&mut self, size: u32) -> Option<Addr> {
            self.ceiling = self.ceiling.checked_sub(size).filter(|&ceiling| ceiling >= self.high_water)?;
            Some(self.ceiling)
        }

        /// Frees all of the request's pages, and fills them with `poison` if there is one.
        pub fn reset(&mut self, poison: Option<u8>) {
            let kept_end = self.high_water.min(self.floor + KEPT_BYTES);
            if let Some(poison) = poison {
                crate::heap::fill_bytes(self.floor, kept_end - self.floor, poison);
            }
            self.discard(kept_end, self.high_water - kept_end);
            self.freed = 0;
            self.top = self.floor;
            self.high_water = kept_end;
            self.by_address.clear();
            self.by_size.clear();
        }

        /// Gives free pages back to the system. They read as zeros afterwards.
        fn discard(&self, addr: Addr, size: u32) {
            if size > 0 {
                // SAFETY: these are pages of our own mapping, which nothing uses now.
                unsafe { libc::madvise(self.base.add(addr as usize).cast(), size as usize, libc::MADV_DONTNEED) };
            }
        }

        /// Gives all the long runs of free pages back to the system.
        pub fn purge(&mut self) {
            for &(size, addr) in self.by_size.range((SHORTEST_PURGED, 0)..) {
                self.discard(addr, size);
            }
            self.discard(self.top, self.high_water - self.top);
            self.high_water = self.top;
            self.freed = 0;
        }

        fn raise_top(&mut self, top: Addr) {
            self.top = top;
            self.high_water = self.high_water.max(top);
        }

        pub fn take(&mut self, size: u32) -> Option<Addr> {
            self.freed = self.freed.saturating_sub(size.into());
            if let Some(&(found, addr)) = self.by_size.range((size, 0)..).next() {
                self.carve(addr, found, size);
                return Some(addr);
            }
            let addr = self.top;
            self.raise_top(addr.checked_add(size).filter(|&top| top <= self.ceiling)?);
            Some(addr)
        }

        /// Takes the pages that start at `end`, if they are free.
        pub fn take_at(&mut self, end: Addr, size: u32) -> bool {
            match (self.by_address.get(&end), end.checked_add(size)) {
                (Some(&found), _) if found >= size => self.carve(end, found, size),
                (None, Some(top)) if end == self.top && top <= self.ceiling => self.raise_top(top),
                _ => return false,
            }
            true
        }

        pub fn give_back(&mut self, mut addr: Addr, mut size: u32) {
            self.freed += u64::from(size);
            if let Some((&before, &length)) = self.by_address.range(..addr).next_back()
                && before + length == addr
            {
                self.carve(before, length, length);
                (addr, size) = (before, size + length);
            }
            if let Some(&length) = self.by_address.get(&(addr + size)) {
                self.carve(addr + size, length, length);
                size += length;
            }
            if addr + size == self.top {
                self.top = addr;
            } else {
                self.insert(addr, size);
            }
            if self.freed >= FREED_PER_PURGE {
                self.purge();
            }
        }

        /// Removes the first `size` bytes of a free run.
        fn carve(&mut self, addr: Addr, length: u32, size: u32) {
            self.by_address.remove(&addr);
            self.by_size.remove(&(length, addr));
            if length > size {
                self.insert(addr + size, length - size);
            }
        }

        fn insert(&mut self, addr: Addr, size: u32) {
            self.by_address.insert(addr, size);
            self.by_size.insert((size, addr));
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: this is the mapping that `reserve` made, and no entry into the heap is left.
            unsafe { libc::munmap(self.base.cast(), (self.size + GUARD_BYTES) as usize) };
        }
    }
}

#[cfg(target_family = "wasm")]
mod browser {
    use std::collections::BTreeMap;

    use super::{Addr, PAGE};

    /// Blocks from the core's own allocator, whose memory generated modules share.
    pub struct Pages {
        blocks: BTreeMap<Addr, Vec<u64>>,
        lasting: Vec<Vec<u64>>,
    }

    impl Pages {
        pub fn reserve() -> std::io::Result<Self> {
            Ok(Self { blocks: BTreeMap::new(), lasting: Vec::new() })
        }

        pub fn base(&self) -> *mut u8 {
            std::ptr::null_mut()
        }

        /// As much as a browser can be expected to give.
        pub fn size(&self) -> u64 {
            (4_u64 << 30).div_ceil(3)
        }

        /// A Wasm memory never shrinks.
        pub fn purge(&mut self) {}

        pub fn take_globals(&mut self, size: u32) -> Addr {
            self.take_lasting(size.next_multiple_of(PAGE)).expect("a new worker has room for the globals")
        }

        pub fn take_lasting(&mut self, size: u32) -> Option<Addr> {
            let mut block = Vec::new();
            block.try_reserve_exact(size as usize / 8).ok()?;
            block.resize(size as usize / 8, 0);
            let addr = block.as_mut_ptr().expose_provenance() as Addr;
            self.lasting.push(block);
            Some(addr)
        }

        pub fn reset(&mut self, _poison: Option<u8>) {
            self.blocks.clear();
        }

        pub fn take(&mut self, size: u32) -> Option<Addr> {
            let mut block = Vec::new();
            block.try_reserve_exact(size as usize / 8).ok()?;
            Some(self.keep(block))
        }

        pub fn take_at(&mut self, _end: Addr, _size: u32) -> bool {
            false
        }

        pub fn give_back(&mut self, addr: Addr, _size: u32) {
            self.blocks.remove(&addr);
        }

        fn keep(&mut self, mut block: Vec<u64>) -> Addr {
            let addr = block.as_mut_ptr().expose_provenance() as Addr;
            self.blocks.insert(addr, block);
            addr
        }
    }
}
