//! The heap's part in [sampling](crate::sampling): where compiled code says that it is, and what is copied
//! and freed.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Addr, Interrupts, globals, lasting, state, view};

/// Copying and freeing are reported in lots of at least this many bytes, each of which takes tens of microseconds.
const BYTES_PER_REPORT: u64 = 256 << 10;
/// The copying of an array with fewer elements goes unnoted.
pub(super) const LARGE_ARRAY: u32 = 64;

/// Zeroed 64-bit words that compiled code can write. They last as long as the heap.
#[derive(Clone, Copy)]
pub struct Words {
    addr: Addr,
    count: usize,
}

impl Words {
    pub fn new(count: usize) -> Self {
        Self { addr: lasting::allocate((count * size_of::<u64>()) as u32), count }
    }

    pub fn addresses(self) -> impl Iterator<Item = Addr> {
        (self.addr..).step_by(size_of::<u64>()).take(self.count)
    }

    /// The word at one of its [addresses](Self::addresses).
    pub fn read(self, address: Addr) -> u64 {
        let offset = address.wrapping_sub(self.addr) as usize;
        assert!(offset.is_multiple_of(size_of::<u64>()) && offset / size_of::<u64>() < self.count);
        // SAFETY: the word is one of those that were allocated, which are never freed.
        unsafe { view::<Cell<u64>>(address) }.get()
    }
}

/// The bytes of large arrays and strings that have been copied, and that have been freed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub copied: u64,
    pub freed: u64,
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, more: Self) {
        self.copied += more.copied;
        self.freed += more.freed;
    }
}

/// What the heap keeps while it is sampled.
#[derive(Default)]
pub(super) struct Sampled {
    /// The address of the word that holds compiled code's spot, or 0 while nothing is sampled.
    spot: Cell<Addr>,
    unreported: Cell<Traffic>,
    /// What has been reported and not yet taken, by spot.
    reported: RefCell<FxHashMap<u32, Traffic>>,
    has_news: Cell<bool>,
    pub beacon: Beacon,
}

/// Lets another thread read the spot, and ask for a sample. It may outlive the heap, and then does nothing.
#[derive(Clone, Default)]
pub struct Beacon(Arc<Mutex<Option<Pointers>>>);

struct Pointers {
    spot: *const AtomicU32,
    interrupts: *const AtomicU32,
}

// SAFETY: both point at atomics.
unsafe impl Send for Pointers {}

impl Beacon {
    /// Has the entered heap sampled from now on.
    pub(crate) fn light() -> Self {
        let sampled = &state().sampled;
        sampled.spot.set(lasting::allocate(size_of::<u32>() as u32));
        let pointers = Pointers { spot: spot_word(), interrupts: &raw const globals().interrupts };
        sampled.beacon.connect(Some(pointers));
        sampled.beacon.clone()
    }

    /// Shows the spot to `note`, and then raises [`Interrupts::SAMPLE`]. Says whether the heap is still there.
    pub(crate) fn flash(&self, note: impl FnOnce(u32)) -> bool {
        let pointers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(Pointers { spot, interrupts }) = *pointers else { return false };
        // SAFETY: the heap disconnects before it goes, which waits for the lock that is held here.
        let (spot, interrupts) = unsafe { (&*spot, &*interrupts) };
        note(spot.load(Ordering::Relaxed));
        interrupts.fetch_or(Interrupts::SAMPLE.0, Ordering::Relaxed);
        true
    }

    pub(super) fn disconnect(&self) {
        self.connect(None);
    }

    fn connect(&self, pointers: Option<Pointers>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = pointers;
    }
}

/// Where compiled code writes its spot, if the heap is sampled.
pub fn spot_address() -> Option<Addr> {
    Some(state().sampled.spot.get()).filter(|&address| address != 0)
}

fn spot_word<'a>() -> &'a AtomicU32 {
    // SAFETY: the word is never freed.
    unsafe { view(spot_address().expect("the heap is sampled")) }
}

pub(crate) fn spot() -> u32 {
    spot_word().load(Ordering::Relaxed)
}

pub(crate) fn set_spot(spot: u32) {
    spot_word().store(spot, Ordering::Relaxed);
}

/// Notes that a large array or string is being copied or put together.
#[cold]
pub(super) fn note_copy(bytes: u32) {
    note(bytes, |traffic| &mut traffic.copied);
}

pub(super) fn note_free(bytes: u32) {
    note(bytes, |traffic| &mut traffic.freed);
}

#[inline]
fn note(bytes: u32, count: fn(&mut Traffic) -> &mut u64) {
    let sampled = &state().sampled;
    if sampled.spot.get() == 0 {
        return;
    }
    let mut unreported = sampled.unreported.get();
    *count(&mut unreported) += u64::from(bytes);
    if let Some(lot) = Some(count(&mut unreported)).filter(|bytes| **bytes >= BYTES_PER_REPORT) {
        *count(sampled.reported.borrow_mut().entry(spot()).or_default()) += std::mem::take(lot);
        sampled.has_news.set(true);
        globals().interrupts.fetch_or(Interrupts::SAMPLE.0, Ordering::Relaxed);
    }
    sampled.unreported.set(unreported);
}

/// What has been reported since this was last asked, by spot.
pub(crate) fn take_traffic() -> FxHashMap<u32, Traffic> {
    state().sampled.reported.take()
}

/// Whether another lot has been reported since this was last asked.
pub(crate) fn take_news_of_traffic() -> bool {
    state().sampled.has_news.take()
}
