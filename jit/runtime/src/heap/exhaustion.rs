//! The last defence against one operation that takes the heap far past its limit.
//!
//! Allocation can't fail, and the VM acts on `memory_limit` only between instructions or where a built-in
//! counts its work. If neither comes soon enough, the allocator unwinds to the host, which must not run
//! PHP on that heap again.

use std::fmt;

/// An array that doubles, and becomes a hash as it does, takes five times what it took.
const OVERSHOOT: u64 = 6;
const SLACK: u64 = 64 << 20;

/// What the allocator unwinds with.
#[derive(Debug)]
pub struct Exhausted {
    limit: u64,
    requested: u64,
}

impl Exhausted {
    #[cold]
    pub(super) fn unwind(limit: u64, requested: u64) -> ! {
        std::panic::resume_unwind(Box::new(Self { limit, requested }))
    }

    /// A browser can't unwind, so there the operation goes on for as long as there is memory.
    pub(super) fn check(reserved: u64, limit: u64, requested: u64) {
        if cfg!(panic = "unwind") && reserved > limit * OVERSHOOT + SLACK && !std::thread::panicking() {
            Self::unwind(limit, requested);
        }
    }

    pub(crate) fn describe(limit: u64, requested: u64) -> String {
        format!("Allowed memory size of {limit} bytes exhausted (tried to allocate {requested} bytes)")
    }
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::describe(self.limit, self.requested))
    }
}
