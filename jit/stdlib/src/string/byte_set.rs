//! Sets of bytes, as arguments spell them.

use crate::common::*;

#[derive(Clone, Copy)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    #[inline]
    pub const fn of(bytes: &[u8]) -> Self {
        let (mut set, mut index) = (Self([0; 4]), 0);
        while index < bytes.len() {
            set.insert(bytes[index]);
            index += 1;
        }
        set
    }

    pub fn matching(is_member: impl Fn(u8) -> bool) -> Self {
        let mut set = Self::of(b"");
        (0..=255).filter(|&byte| is_member(byte)).for_each(|byte| set.insert(byte));
        set
    }

    pub const fn complement(self) -> Self {
        let [a, b, c, d] = self.0;
        Self([!a, !b, !c, !d])
    }

    /// Reads a list in which `a..z` is a range.
    #[inline]
    pub fn with_ranges(vm: &mut impl Blame, list: &[u8]) -> Result<Self> {
        let (mut set, mut at) = (Self::of(b""), 0);
        while at < list.len() {
            match list[at..] {
                [first, b'.', b'.', last, ..] if first <= last => {
                    (first..=last).for_each(|byte| set.insert(byte));
                    at += 3;
                }
                [b'.', b'.', ..] => vm.warn_here(range_fault(list, at))?,
                _ => set.insert(list[at]),
            }
            at += 1;
        }
        Ok(set)
    }

    #[inline]
    pub const fn insert(&mut self, byte: u8) {
        self.0[byte as usize / 64] |= 1 << (byte % 64);
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte) / 64] >> (byte % 64) & 1 != 0
    }
}

#[cold]
fn range_fault(list: &[u8], dots: usize) -> &'static str {
    match (list[..dots].last(), list.get(dots + 2)) {
        (None, _) => "Invalid '..'-range, no character to the left of '..'",
        (_, None) => "Invalid '..'-range, no character to the right of '..'",
        (first, last) if first > last => "Invalid '..'-range, '..'-range needs to be incrementing",
        _ => "Invalid '..'-range",
    }
}
