//! The checksums that take only a few lines each.

use super::algorithms::{Hasher, hasher};

pub fn adler32() -> Box<dyn Hasher> {
    let update = |(low, high): &mut (u32, u32), bytes: &[u8]| {
        for &byte in bytes {
            *low = (*low + u32::from(byte)) % 65521;
            *high = (*high + *low) % 65521;
        }
    };
    hasher((1, 0), update, |(low, high)| (high << 16 | low).to_be_bytes().into())
}

pub fn crc32_bzip2() -> Box<dyn Hasher> {
    let update = |crc: &mut u32, bytes: &[u8]| {
        for &byte in bytes {
            *crc = (0..8).fold(*crc ^ u32::from(byte) << 24, |crc, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7));
        }
    };
    hasher(u32::MAX, update, |crc| (!crc).to_le_bytes().into())
}

pub fn crc32_castagnoli() -> Box<dyn Hasher> {
    let update = |crc: &mut u32, bytes: &[u8]| {
        for &byte in bytes {
            *crc = (0..8).fold(*crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78));
        }
    };
    hasher(u32::MAX, update, |crc| (!crc).to_be_bytes().into())
}

/// FNV-1 or FNV-1a. The 32-bit forms are the low half of the same arithmetic.
pub fn fnv<const BYTES: usize, const XORS_FIRST: bool>() -> Box<dyn Hasher> {
    let update = |hash: &mut u64, bytes: &[u8]| {
        let prime = if BYTES == 4 { 0x0100_0193 } else { 0x0100_0000_01b3 };
        for byte in bytes.iter().copied().map(u64::from) {
            *hash = if XORS_FIRST { (*hash ^ byte).wrapping_mul(prime) } else { hash.wrapping_mul(prime) ^ byte };
        }
    };
    hasher(if BYTES == 4 { 0x811c_9dc5 } else { 0xcbf2_9ce4_8422_2325 }, update, |hash| {
        hash.to_be_bytes()[8 - BYTES..].into()
    })
}

/// Jenkins's one-at-a-time hash.
pub fn joaat() -> Box<dyn Hasher> {
    let update = |hash: &mut u32, bytes: &[u8]| {
        for &byte in bytes {
            *hash = hash.wrapping_add(byte.into()).wrapping_mul(1 + (1 << 10));
            *hash ^= *hash >> 6;
        }
    };
    hasher(0, update, |hash| {
        let hash = hash.wrapping_mul(1 + (1 << 3));
        (hash ^ hash >> 11).wrapping_mul(1 + (1 << 15)).to_be_bytes().into()
    })
}
