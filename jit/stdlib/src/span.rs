//! PHP's offsets and lengths, which count from the end when they are negative.

use std::ops::Range;

/// The nearest size to an integer.
#[inline]
pub fn to_size(int: i64) -> usize {
    int.max(0).try_into().unwrap_or(usize::MAX)
}

/// The position that an offset names, if it is within `0..=len`.
#[inline]
pub fn position(len: usize, offset: i64) -> Option<usize> {
    usize::try_from(if offset < 0 { offset + len as i64 } else { offset }).ok().filter(|&at| at <= len)
}

/// The part of `0..len` that `substr` and `array_slice` would take.
#[inline]
pub fn clamped(len: usize, offset: i64, length: Option<i64>) -> Range<usize> {
    let len = len as i64;
    let start = if offset < 0 { (len + offset).max(0) } else { offset.min(len) };
    let end = match length {
        None => len,
        Some(length @ ..0) => (len + length).max(start),
        Some(length) => start + length.min(len - start),
    };
    start as usize..end as usize
}
