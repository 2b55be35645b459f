//! How another thread gets the VM's attention.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Interrupts, globals, state};

/// A word in the heap that an [`Alarm`] may write while the VM reads it.
#[repr(transparent)]
pub struct SharedWord(AtomicU32);

impl SharedWord {
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u32) {
        self.0.store(value, Ordering::Relaxed);
    }

    /// A locked exchange would slow every entry to compiled code, so this can lose a ring.
    #[inline(always)]
    pub fn replace(&self, value: u32) -> u32 {
        let old = self.get();
        self.set(value);
        old
    }
}

/// Makes the VM look at its limits, from any thread. It may outlive the heap, and then does nothing.
#[derive(Clone, Default)]
pub struct Alarm(Arc<Mutex<Option<Words>>>);

/// The heap's interrupts, which loops poll, and its stack limit, which compiled calls test.
struct Words(*const AtomicU32, *const SharedWord);

// SAFETY: both point at atomics.
unsafe impl Send for Words {}

impl Alarm {
    pub(crate) fn of_entered_heap() -> Self {
        let alarm = state().alarm.clone();
        alarm.connect(Some(Words(&raw const globals().interrupts, &raw const globals().stack_limit)));
        alarm
    }

    /// Compiled code that only recurses can miss one ring, so ring until the VM answers.
    pub fn ring(&self) {
        Self::raise(&self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Rings without waiting for another thread that is ringing, as a signal's handler must.
    pub fn ring_unless_busy(&self) {
        if let Ok(words) = self.0.try_lock() {
            Self::raise(&words);
        }
    }

    fn raise(words: &MutexGuard<'_, Option<Words>>) {
        if let Some(Words(interrupts, stack_limit)) = **words {
            // SAFETY: the heap disconnects before it goes, which waits for the lock that is held here.
            let (interrupts, stack_limit) = unsafe { (&*interrupts, &*stack_limit) };
            interrupts.fetch_or(Interrupts::CLOCK.0, Ordering::Relaxed);
            stack_limit.set(0);
        }
    }

    pub(super) fn disconnect(&self) {
        self.connect(None);
    }

    fn connect(&self, words: Option<Words>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = words;
    }
}
