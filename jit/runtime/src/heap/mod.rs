//! The heap: the linear memory that holds every PHP value and frame, and that compiled code imports.
//!
//! Everything in it refers to the rest by 32-bit [`Addr`], so it is laid out alike on both hosts.
//! Rust-side things are reached by index. The types here are the safe face of that memory: [`Value`],
//! [`Str`], [`Array`], [`Object`] and [`Ref`] each own one count, and work on the heap that the
//! thread has [entered](Heap::within). They are `!Send`, and must not outlive the entry.
//!
//! The memory has three zones. Lasting data and request slots are in [`lasting`]. All the rest is the request's
//! heap, which is [dropped whole](reset) when the request ends.
//!
//! Releasing a value never runs PHP. An object that needs its destructor is queued, and
//! [`Interrupts::DESTRUCTORS`] asks the VM to run it before the next instruction.

mod alarm;
mod alloc;
mod array;
mod beacon;
mod cell;
mod census;
mod collect;
mod current;
mod exhaustion;
mod frame;
mod globals;
mod handles;
mod hashing;
mod inert;
mod lasting;
pub mod layout;
mod lowering;
mod object;
mod pages;
mod reclaim;
mod reference;
mod release;
mod reset;
mod resource;
pub mod staging;
mod string;
mod value;
mod watch;

use std::cell::{self as std_cell, RefCell};

pub use alarm::{Alarm, SharedWord};
pub use alloc::{
    POISON, bytes_in_use, bytes_reserved, fits, limit, max_limit, peak_bytes, poison_freed_blocks, reset_peak,
    set_limit,
};
pub use array::{Array, ArrayIter, Key, KeyBuf, LoopStep};
pub use beacon::{Beacon, Traffic, Words, spot_address};
pub(crate) use beacon::{set_spot, spot, take_news_of_traffic, take_traffic};
pub use cell::Cell;
pub(crate) use collect::{Collected, collect_cycles, live_objects};
use current::{Current, current, with_current};
pub use exhaustion::Exhausted;
pub use frame::{Args, Frame, FrameFlags, Position, ReturnTo, StackSegment};
pub use globals::{Flag, Globals, Interrupts, globals};
pub(crate) use hashing::fingerprint;
pub use lasting::{Lasting, RequestSlot, lasting_bytes};
pub use lowering::lower_name;
pub use object::{Native, Object, ObjectFlags};
pub use reclaim::trim;
pub use reference::Ref;
pub(crate) use release::take_destructible;
pub use release::{free_postponed, release_dead};
pub use reset::Leaks;
pub(crate) use reset::{abandon_values, cancel_destructors, find_leaks, reset};
pub use resource::Resource;
pub use string::Str;
pub use value::{Tag, Value, View};
pub use watch::Watcher;

/// An offset into the heap. 0 is never a valid one.
pub type Addr = u32;

/// One engine's memory.
pub struct Heap {
    state: Box<State>,
}

/// The part of a heap that only Rust sees.
struct State {
    pages: RefCell<pages::Pages>,
    globals: Addr,
    allocator: RefCell<alloc::Allocator>,
    natives: RefCell<object::Natives>,
    resources: RefCell<resource::Resources>,
    watchers: RefCell<watch::Watchers>,
    bookmarks: RefCell<array::Bookmarks>,
    /// Objects whose destructors are due, each holding one count.
    destructible: RefCell<Vec<Object>>,
    /// Dead values too deeply nested to free by recursion.
    postponed: RefCell<Vec<(Tag, Addr)>>,
    zones: RefCell<lasting::Zones>,
    seed: foldhash::SharedSeed,
    /// The short strings in lasting data, by their hashes.
    interned: RefCell<rustc_hash::FxHashMap<u32, Addr>>,
    /// See [`Str::of_static`].
    statics: string::Statics,
    collector: collect::Schedule,
    /// The collector keeps these between passes, so that one needn't clear a count for every object.
    tallies: RefCell<collect::Tallies>,
    candidates: RefCell<inert::Candidates>,
    alarm: Alarm,
    sampled: beacon::Sampled,
}

impl Heap {
    /// Reserves a heap, whose keys are hashed with `seed`. It fails only if the system refuses the address space.
    pub fn new(seed: u64) -> std::io::Result<Self> {
        let mut pages = pages::Pages::reserve()?;
        let globals = pages.take_globals(size_of::<Globals>() as u32);
        let heap = Self {
            state: Box::new(State {
                allocator: RefCell::new(alloc::Allocator::new(pages.size())),
                pages: RefCell::new(pages),
                globals,
                natives: RefCell::default(),
                resources: RefCell::default(),
                watchers: RefCell::default(),
                bookmarks: RefCell::default(),
                destructible: RefCell::default(),
                postponed: RefCell::default(),
                zones: RefCell::default(),
                seed: foldhash::SharedSeed::from_u64(seed),
                interned: RefCell::default(),
                statics: string::Statics::default(),
                collector: collect::Schedule::default(),
                tallies: RefCell::default(),
                candidates: RefCell::default(),
                alarm: Alarm::default(),
                sampled: beacon::Sampled::default(),
            }),
        };
        heap.within(|| {
            globals::globals().index_multiplier.set(hashing::index_multiplier(&heap.state.seed));
            globals::globals().reset();
            string::make_shared_strings();
            array::make_shared_empty();
            Cell(layout::FixedAddresses::of_entered_heap().null_cell).init(Value::NULL);
        });
        Ok(heap)
    }

    /// Enters the heap: while `action` runs, values on this thread belong to it.
    pub fn within<T>(&self, action: impl FnOnce() -> T) -> T {
        let entered = Current { base: self.base(), globals: self.state.globals, state: &raw const *self.state };
        with_current(entered, action)
    }

    pub fn size(&self) -> u64 {
        self.state.pages.borrow().size()
    }

    /// Where offset 0 is. Natively, [`Self::size`] bytes from there are mapped, and a guard follows.
    pub fn base(&self) -> *mut u8 {
        self.state.pages.borrow().base()
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.state.alarm.disconnect();
        self.state.sampled.beacon.disconnect();
        // Natives may own values, which can only be released inside the heap.
        self.within(|| drop(self.state.natives.take()));
        self.state.destructible.take().into_iter().for_each(std::mem::forget);
    }
}

/// Where the entered heap's [`Globals`] are.
#[inline(always)]
pub fn globals_addr() -> Addr {
    if cfg!(target_family = "wasm") { current().get().globals } else { pages::FIRST_PAGE }
}

/// Has the processor start to load the line of memory at any native address.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[inline(always)]
fn pointer<T>(addr: Addr) -> *mut T {
    if cfg!(target_family = "wasm") {
        std::ptr::with_exposed_provenance_mut(addr as usize)
    } else {
        // SAFETY: every address that is handed out is inside the reservation.
        unsafe { current::base().add(addr as usize).cast() }
    }
}

/// Views heap memory as a `T` whose fields are all [`std::cell::Cell`]s.
///
/// # Safety
/// `addr` must hold a `T` for as long as the result is used.
#[inline(always)]
unsafe fn view<'a, T>(addr: Addr) -> &'a T {
    // SAFETY: the caller's promise. Shared references to cells may alias freely.
    unsafe { &*pointer(addr) }
}

/// The reference count that every counted thing starts with.
#[inline(always)]
fn count_of<'a>(addr: Addr) -> &'a std_cell::Cell<u32> {
    // SAFETY: callers pass the address of a live counted thing.
    unsafe { view(addr) }
}

fn copy_bytes(from: Addr, to: Addr, length: u32) {
    // SAFETY: callers pass ranges that they have allocated, which may overlap.
    unsafe { std::ptr::copy(pointer::<u8>(from), pointer(to), length as usize) }
}

fn zero_bytes(at: Addr, length: u32) {
    fill_bytes(at, length, 0);
}

fn fill_bytes(at: Addr, length: u32, byte: u8) {
    // SAFETY: callers pass a range that they have allocated.
    unsafe { pointer::<u8>(at).write_bytes(byte, length as usize) }
}

#[inline]
fn state<'a>() -> &'a State {
    // SAFETY: values are used only within a heap, which outlives that.
    unsafe { current().get().state.as_ref() }.expect("no heap has been entered")
}

/// Declares an owning handle to a counted thing, whose header is a `$data`.
macro_rules! counted_handle {
    ($(#[$doc:meta])* $name:ident, $data:ty, $tag:expr) => {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name(std::num::NonZeroU32, std::marker::PhantomData<*const ()>);

        impl $name {
            /// Takes over one count of the thing at `addr`.
            #[inline(always)]
            pub(super) fn adopt(addr: super::Addr) -> Self {
                // SAFETY: the allocator never hands out address 0.
                Self(unsafe { std::num::NonZeroU32::new_unchecked(addr) }, std::marker::PhantomData)
            }

            /// Where it is. Two handles to one thing have the same address.
            #[inline(always)]
            pub fn addr(&self) -> super::Addr {
                self.0.get()
            }

            /// How many owners it has.
            #[inline(always)]
            pub fn count(&self) -> u32 {
                super::count_of(self.addr()).get()
            }

            /// Gives up the handle without releasing its count.
            #[inline(always)]
            pub(super) fn into_addr(self) -> super::Addr {
                std::mem::ManuallyDrop::new(self).addr()
            }

            #[inline(always)]
            pub(super) fn data(&self) -> &$data {
                // SAFETY: the handle's count keeps the header alive.
                unsafe { super::view(self.addr()) }
            }
        }

        impl Clone for $name {
            #[inline(always)]
            fn clone(&self) -> Self {
                super::count_of(self.addr()).update(|count| count + 1);
                Self(self.0, self.1)
            }
        }

        impl Drop for $name {
            #[inline(always)]
            fn drop(&mut self) {
                super::release::release($tag, self.addr());
            }
        }

        impl From<$name> for super::Value {
            #[inline(always)]
            fn from(handle: $name) -> Self {
                Self::from_parts($tag, handle.into_addr().into())
            }
        }

        impl From<&$name> for super::Value {
            #[inline(always)]
            fn from(handle: &$name) -> Self {
                handle.clone().into()
            }
        }
    };
}

use counted_handle;
