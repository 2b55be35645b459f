//! The words at a fixed address that the runtime and compiled code share.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use super::alloc::CLASS_COUNT;
use super::handles::HandleTable;
use super::layout::{FUNCTION_FACTS, LOOKUP_CACHE_ENTRIES, STAGING_CELLS};
use super::{Addr, SharedWord, copy_bytes, globals_addr, lasting, view};
use crate::{ClassId, FuncId};

/// Few enough steps that even slow ones soon pass, and enough that asking the time costs little.
const STEPS_PER_LOOK: u32 = 2000;

#[repr(C)]
pub struct Globals {
    pub(super) interrupts: AtomicU32,
    /// Compiled code suspends rather than push a frame that ends past this.
    pub stack_limit: SharedWord,
    /// The bytes of native stack that are left for translations with large native frames.
    pub native_room: Cell<i32>,
    /// Whether freed blocks are overwritten, so that any use of one shows.
    pub(super) poisons: Cell<bool>,
    /// See [`super::hashing::hash_index`].
    pub(super) index_multiplier: Cell<u64>,
    /// See [`crate::vm::ErrorState::reporting`].
    pub(crate) error_reporting: Cell<i64>,
    /// How many more steps may pass before the VM looks at the clock.
    countdown: Cell<u32>,
    /// Where each function's [`FunctionFacts`] are, by id.
    pub(super) functions: Cell<Addr>,
    function_capacity: Cell<u32>,
    /// The empty string, and after it the 256 strings of one byte.
    pub(super) shared_strings: Cell<Addr>,
    pub(super) empty_array: Cell<Addr>,
    /// Two counted strings, or zeros. See [`super::lowering`].
    pub(super) last_name: Cell<Addr>,
    pub(super) last_lowered: Cell<Addr>,
    pub(super) idle_count: Cell<u32>,
    pub(super) release_depth: Cell<u32>,
    /// The size of the request that passed `memory_limit`.
    pub refused_bytes: Cell<u32>,
    /// What compiled code points at in place of a missing element: an undefined cell, and a null one.
    pub(super) stand_ins: [Cell<u64>; 4],
    pub(super) objects: HandleTable,
    pub(super) references: HandleTable,
    pub(super) free_lists: [Cell<Addr>; CLASS_COUNT],
    /// See [`super::staging`].
    pub(super) staging: [[Cell<u64>; 2]; STAGING_CELLS as usize],
    pub(super) lookups: [Lookup; LOOKUP_CACHE_ENTRIES as usize],
}

/// What compiled code needs to call a function that it doesn't know.
#[repr(C)]
pub struct FunctionFacts {
    /// A bit for each position taken by reference. The last bit stands for all the rest too.
    pub by_ref: Cell<u32>,
    /// The table slot to call, by the number of arguments. Slot 0 has the interpreter make the call.
    pub slots: [Cell<u32>; 7],
}

/// An entry of the cache that serves sites which see too many classes to guard.
#[repr(C)]
pub(super) struct Lookup {
    pub class: Cell<u32>,
    pub question: Cell<u32>,
    pub answer: Cell<u64>,
}

/// The entered heap's globals.
#[inline(always)]
pub fn globals<'a>() -> &'a Globals {
    // SAFETY: `Heap::new` zeroed them, and they last as long as the heap.
    unsafe { view(globals_addr()) }
}

impl Globals {
    /// Forgets the request's heap.
    pub(super) fn reset(&self) {
        self.interrupts.store(0, Ordering::Relaxed);
        self.native_room.set(i32::MAX);
        self.release_depth.set(0);
        self.last_name.set(0);
        self.last_lowered.set(0);
        self.objects.reset();
        self.references.reset();
        self.free_lists.iter().for_each(|list| list.set(0));
    }

    /// Counts steps, and says whether it is time to look at the clock.
    #[inline(always)]
    pub(crate) fn count_down(&self, steps: usize) -> bool {
        self.countdown.update(|left| (left as usize).saturating_sub(steps) as u32);
        self.countdown.get() == 0
    }

    pub(crate) fn restart_countdown(&self) {
        self.countdown.set(STEPS_PER_LOOK);
    }

    /// Makes room for the facts of the next function.
    pub(crate) fn add_function(&self, id: FuncId, by_ref: u32) {
        let size = self.function_capacity.get() * FUNCTION_FACTS;
        if id.0 == self.function_capacity.get() {
            let new_size = (size * 2).max(64 * FUNCTION_FACTS);
            let table = lasting::allocate(new_size);
            if size > 0 {
                copy_bytes(self.functions.get(), table, size);
            }
            self.functions.set(table);
            self.function_capacity.set(new_size / FUNCTION_FACTS);
        }
        self.with_function(id, |facts| facts.by_ref.set(by_ref));
    }

    pub fn with_function<T>(&self, id: FuncId, action: impl FnOnce(&FunctionFacts) -> T) -> T {
        assert!(id.0 < self.function_capacity.get());
        // SAFETY: the index is inside the table.
        action(unsafe { view(self.functions.get() + id.0 * FUNCTION_FACTS) })
    }

    /// Records the answer to a non-zero `question` about a class, where compiled code looks for it.
    pub fn remember(&self, class: ClassId, question: u32, answer: u64) {
        let entry =
            &self.lookups[(class.0.wrapping_add(super::layout::lookup_salt(question)) % LOOKUP_CACHE_ENTRIES) as usize];
        entry.class.set(class.0);
        entry.question.set(question);
        entry.answer.set(answer);
    }
}

/// A word in the heap that compiled code can test. It lasts as long as the heap.
#[derive(Clone, Copy, Debug)]
pub struct Flag(Addr);

impl Flag {
    #[expect(clippy::new_without_default, reason = "it allocates")]
    pub fn new() -> Self {
        Self(lasting::allocate(8))
    }

    pub fn addr(self) -> Addr {
        self.0
    }

    pub fn set(self) {
        // SAFETY: the word is never freed.
        unsafe { view::<Cell<u32>>(self.0) }.set(1);
    }
}

/// Reasons for the VM to stop between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupts(pub(super) u32);

impl Interrupts {
    pub const DESTRUCTORS: Self = Self(1);
    pub const MEMORY: Self = Self(1 << 1);
    pub const COLLECT: Self = Self(1 << 2);
    /// The script may be out of time, or interrupted.
    pub const CLOCK: Self = Self(1 << 3);
    /// Compiled frames that are on the native stack rely on something that has changed.
    pub const STALE: Self = Self(1 << 4);
    /// Time is waiting to be [charged](crate::sampling) to the stack. Compiled code doesn't exit for this.
    pub const SAMPLE: Self = Self(1 << 5);

    pub const fn bits(self) -> u32 {
        self.0
    }

    pub(crate) fn raise(self) {
        globals().interrupts.fetch_or(self.0, Ordering::Relaxed);
        // Recursion can allocate without passing a loop's head, so its next compiled call makes way.
        if self != Self::DESTRUCTORS {
            globals().stack_limit.set(0);
        }
    }

    #[inline(always)]
    pub fn any() -> bool {
        // A browser has no other thread to ring an alarm.
        if cfg!(target_family = "wasm") && globals().count_down(1) {
            globals().interrupts.fetch_or(Self::CLOCK.0, Ordering::Relaxed);
        }
        globals().interrupts.load(Ordering::Relaxed) != 0
    }

    pub fn is_raised(self) -> bool {
        globals().interrupts.load(Ordering::Relaxed) & self.0 != 0
    }

    /// Lowers this interrupt, and says whether it was raised.
    pub(crate) fn take(self) -> bool {
        self.is_raised() && globals().interrupts.fetch_and(!self.0, Ordering::Relaxed) & self.0 != 0
    }
}
