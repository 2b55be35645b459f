//! Hashing keys. A server takes keys from strangers, so each heap has a seed that they can't know.

use std::hash::Hasher;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

use super::layout::{INDEX_MIX_SHIFT, INDEX_RUN_BITS};
use super::{globals, state};

/// The hash of a string key. It is never 0.
#[inline]
pub(super) fn hash_bytes(bytes: &[u8]) -> u32 {
    let mut hasher = FoldHasher::with_seed(globals().index_multiplier.get(), &state().seed);
    hasher.write(bytes);
    hasher.finish() as u32 | 1 << 31
}

/// The hash of an integer key, which compiled code works out too. Keys that are close stay close, as that keeps
/// the common case in the cache. But each run of them starts at a place that depends on the seed.
#[inline(always)]
pub(super) fn hash_index(index: i64) -> u32 {
    let run = index as u64 >> INDEX_RUN_BITS;
    let start = run.wrapping_mul(globals().index_multiplier.get()) >> INDEX_MIX_SHIFT;
    (index as u32).wrapping_add(start as u32)
}

/// An odd number whose bits are well mixed, even if the seed's are not.
pub(super) fn index_multiplier(seed: &SharedSeed) -> u64 {
    let mut hasher = foldhash::quality::FoldHasher::with_seed(0, seed);
    hasher.write(b"integer keys");
    hasher.finish() | 1
}

/// A hash that is long enough to stand for the bytes themselves.
pub(crate) fn fingerprint(bytes: &[u8]) -> [u64; 2] {
    [1, 2].map(|lane| {
        let mut hasher = foldhash::quality::FoldHasher::with_seed(lane, &state().seed);
        hasher.write(bytes);
        hasher.finish()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::heap::Heap;

    #[test]
    fn keys_that_differ_only_in_high_bits_get_many_chains() {
        let heap = Heap::new(7).unwrap();
        heap.within(|| {
            for shift in [16, 32, 44] {
                let chains: BTreeSet<u32> = (0..1000).map(|key| hash_index(key << shift) % 2048).collect();
                assert!(chains.len() > 200, "{} chains at {shift}", chains.len());
            }
        })
    }

    #[test]
    fn hashes_depend_on_the_seed() {
        let hashes = |seed| {
            let heap = Heap::new(seed).unwrap();
            heap.within(|| (hash_bytes(b"key"), hash_index(1 << 20)))
        };
        assert_ne!(hashes(1).0, hashes(2).0);
        assert_ne!(hashes(1).1, hashes(2).1);
    }
}
