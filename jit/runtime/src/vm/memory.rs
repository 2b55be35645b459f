//! Holding a script to `memory_limit` where the allocator can't: before a large request, and outside the heap.

use super::{Limits, Stop};
use crate::heap::{self, Interrupts};
use crate::{Result, Thrown, Vm};

/// A request smaller than this can't take the heap far past its limit.
const SMALL_REQUEST: u64 = 1 << 20;
/// What is about to be made may take a while, but this may also be one of many small additions to it.
const STEPS_PER_LARGE_REQUEST: usize = 100;
/// These three are rough sizes in bytes, of what is kept outside the heap.
const CODE_PER_UNIT: usize = 1 << 10;
const CODE_PER_SOURCE_BYTE: usize = 16;
const LASTING_ENTRY: u64 = 512;
/// What lasts may take this many times the ceiling on `memory_limit`.
const LASTING_PER_CEILING: u64 = 4;
/// Without a ceiling, it is only kept from taking the machine's memory.
const MAX_LASTING: u64 = 8 << 30;

impl Limits {
    fn lasting_allowance(&self) -> u64 {
        self.memory_ceiling.map_or(MAX_LASTING, |ceiling| ceiling * LASTING_PER_CEILING)
    }
}

impl Vm {
    /// Checks that `count` things of `size` bytes fit within `memory_limit`, before making them.
    #[inline]
    pub fn reserve(&mut self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64);
        if bytes < SMALL_REQUEST { Ok(()) } else { self.reserve_much(bytes) }
    }

    fn reserve_much(&mut self, bytes: u64) -> Result<()> {
        if heap::fits(bytes) { self.pace(STEPS_PER_LARGE_REQUEST) } else { Err(self.out_of_memory(bytes)) }
    }

    /// Counts one step of a built-in that is making a string outside the heap, and checks that it will fit.
    #[inline]
    pub fn pace_output(&mut self, out: &[u8]) -> Result<()> {
        if out.len().abs_diff(self.limits.checked_output) > SMALL_REQUEST as usize {
            self.limits.checked_output = out.len();
            self.check_clock()?;
            self.reserve(out.len(), 1)?;
        }
        self.pace(1)
    }

    /// Counts source that a script is about to compile.
    pub(super) fn reserve_code(&mut self, source: &[u8]) -> Result<()> {
        self.reserve_lasting(CODE_PER_UNIT.saturating_add(source.len().saturating_mul(CODE_PER_SOURCE_BYTE)))
    }

    /// Counts something outside the heap that is never freed, such as a constant's name, before it is made.
    pub fn reserve_lasting(&mut self, bytes: usize) -> Result<()> {
        let total = self.limits.lasting_bytes + bytes as u64 + LASTING_ENTRY;
        if total > self.limits.lasting_allowance() {
            return Err(self.out_of_memory(bytes as u64));
        }
        self.limits.lasting_bytes = total;
        Ok(())
    }

    /// Likewise where failing isn't possible. The script then ends before its next instruction.
    pub(crate) fn note_lasting(&mut self, bytes: usize) {
        self.limits.lasting_bytes += bytes as u64 + LASTING_ENTRY;
        if self.limits.lasting_bytes > self.limits.lasting_allowance() {
            self.limits.is_overdrawn = true;
            Interrupts::MEMORY.raise();
        }
    }

    pub(super) fn out_of_memory(&mut self, requested: u64) -> Thrown {
        let limit = heap::limit();
        let is_first = self.limits.reached.is_none();
        self.limits.reached.get_or_insert(Stop::Memory);
        heap::set_limit(None);
        Interrupts::MEMORY.take();
        let thrown = self.fatal(heap::Exhausted::describe(limit, requested));
        // Shutdown functions get as much room again as the script had, once.
        heap::set_limit(Some(if is_first { heap::bytes_in_use() + limit } else { limit }));
        Interrupts::MEMORY.take();
        thrown
    }
}
