//! Holding a script to `memory_limit` where the allocator can't: before a large request, and outside the heap.

use super::{Limits, Stop};
use crate::heap::{self, Interrupts};
use crate::{Result, Thrown, Vm};

/// A request smaller than this can't take the heap far past its limit.
pub(super) const SMALL_REQUEST: u64 = 1 << 20;
/// What is about to be made may take a while, but this may also be one of many small additions to it.
const STEPS_PER_LARGE_REQUEST: usize = 100;
/// These three are rough sizes in bytes, of what is kept outside the heap.
const CODE_PER_UNIT: u64 = 1 << 10;
const CODE_PER_SOURCE_BYTE: u64 = 16;
const LASTING_ENTRY: u64 = 512;
/// What lasts may take this many times the ceiling on `memory_limit`.
const LASTING_PER_CEILING: u64 = 4;
/// Without a ceiling, it is only kept from taking the machine's memory.
const MAX_LASTING: u64 = 8 << 30;
/// The sizes of a program past which it is replaced: if it is mostly out of date, and in any case.
const WORTH_REPLACING: u64 = 32 << 20;
const LARGEST_PROGRAM: u64 = 1 << 30;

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

    /// About how much memory the code for some source takes.
    pub(crate) fn code_size(source: &[u8]) -> u64 {
        CODE_PER_UNIT + LASTING_ENTRY + source.len() as u64 * CODE_PER_SOURCE_BYTE
    }

    /// Checks that so many more bytes may be kept outside the heap.
    pub(crate) fn check_room_for_code(&mut self, bytes: u64) -> Result<()> {
        if self.has_lasting_room(bytes) { Ok(()) } else { Err(self.out_of_memory(bytes)) }
    }

    fn has_lasting_room(&self, bytes: u64) -> bool {
        self.program.code_bytes + self.limits.lasting_bytes + bytes <= self.limits.lasting_allowance()
    }

    /// Whether the program has grown so large, or so much of it is out of date, that a new one should replace it.
    pub fn is_program_worn(&self) -> bool {
        let bytes = self.program.bytes();
        let is_mostly_stale = bytes > WORTH_REPLACING && self.program.superseded_bytes() > bytes / 2;
        is_mostly_stale || bytes > (self.limits.lasting_allowance() / 2).min(LARGEST_PROGRAM)
    }

    /// Counts something outside the heap that lasts as long as the request, such as a constant's name, before it is made.
    pub fn reserve_lasting(&mut self, bytes: usize) -> Result<()> {
        self.check_room_for_code(bytes as u64 + LASTING_ENTRY)?;
        self.limits.lasting_bytes += bytes as u64 + LASTING_ENTRY;
        Ok(())
    }

    /// Counts something that the program has gained. If it is too much, the script ends before its next instruction.
    pub(crate) fn note_code(&mut self, bytes: usize) {
        self.program.code_bytes += bytes as u64 + LASTING_ENTRY;
        if !self.has_lasting_room(0) {
            self.limits.is_overdrawn = true;
            Interrupts::MEMORY.raise();
        }
    }

    /// Ends the script, because so many more bytes would pass `memory_limit`.
    pub fn out_of_memory(&mut self, requested: u64) -> Thrown {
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
