//! The three forms of Appleby's MurmurHash3. A word of zeros scrambles to zero, so a tail is read as a whole block.

use super::blocks::{BlockHash, word32, word64};

fn avalanche32(mut hash: u32) -> u32 {
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

fn avalanche64(mut hash: u64) -> u64 {
    hash = (hash ^ hash >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    hash = (hash ^ hash >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    hash ^ hash >> 33
}

/// 32 bits.
#[derive(Clone)]
pub struct Murmur3A(pub u32);

impl Murmur3A {
    fn scrambled(block: &[u8]) -> u32 {
        word32(block, 0).wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593)
    }
}

impl BlockHash for Murmur3A {
    const BLOCK_SIZE: usize = 4;

    fn absorb(&mut self, block: &[u8]) {
        self.0 = (self.0 ^ Self::scrambled(block)).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
    }

    fn finish(self, tail: &[u8], length: u64) -> Vec<u8> {
        avalanche32(self.0 ^ Self::scrambled(tail) ^ length as u32).to_be_bytes().into()
    }
}

/// 128 bits, in four lanes.
#[derive(Clone)]
pub struct Murmur3C(pub [u32; 4]);

impl Murmur3C {
    fn scrambled(block: &[u8], lane: usize) -> u32 {
        const FACTORS: [u32; 4] = [0x239b_961b, 0xab0e_9789, 0x38b3_4ae5, 0xa1e3_8b93];
        let word = word32(block, lane).wrapping_mul(FACTORS[lane]);
        word.rotate_left(15 + lane as u32).wrapping_mul(FACTORS[(lane + 1) % 4])
    }

    fn combined(lanes: [u32; 4]) -> [u32; 4] {
        let sum = lanes.into_iter().fold(0, u32::wrapping_add);
        [sum, lanes[1].wrapping_add(sum), lanes[2].wrapping_add(sum), lanes[3].wrapping_add(sum)]
    }
}

impl BlockHash for Murmur3C {
    const BLOCK_SIZE: usize = 16;

    fn absorb(&mut self, block: &[u8]) {
        for (lane, addend) in [0x561c_cd1b, 0x0bca_a747, 0x96cd_1c35, 0x32ac_3b17].into_iter().enumerate() {
            let rotated = (self.0[lane] ^ Self::scrambled(block, lane)).rotate_left(19 - 2 * lane as u32);
            self.0[lane] = rotated.wrapping_add(self.0[(lane + 1) % 4]).wrapping_mul(5).wrapping_add(addend);
        }
    }

    fn finish(self, tail: &[u8], length: u64) -> Vec<u8> {
        let lanes = std::array::from_fn(|lane| self.0[lane] ^ Self::scrambled(tail, lane) ^ length as u32);
        Self::combined(Self::combined(lanes).map(avalanche32)).into_iter().flat_map(u32::to_be_bytes).collect()
    }
}

/// 128 bits, in two lanes.
#[derive(Clone)]
pub struct Murmur3F(pub [u64; 2]);

impl Murmur3F {
    fn scrambled(block: &[u8], lane: usize) -> u64 {
        const FACTORS: [u64; 2] = [0x87c3_7b91_1142_53d5, 0x4cf5_ad43_2745_937f];
        let word = word64(block, lane).wrapping_mul(FACTORS[lane]);
        word.rotate_left(31 + 2 * lane as u32).wrapping_mul(FACTORS[1 - lane])
    }

    fn combined([first, second]: [u64; 2]) -> [u64; 2] {
        let sum = first.wrapping_add(second);
        [sum, second.wrapping_add(sum)]
    }
}

impl BlockHash for Murmur3F {
    const BLOCK_SIZE: usize = 16;

    fn absorb(&mut self, block: &[u8]) {
        for (lane, addend) in [0x52dc_e729, 0x3849_5ab5].into_iter().enumerate() {
            let rotated = (self.0[lane] ^ Self::scrambled(block, lane)).rotate_left(27 + 4 * lane as u32);
            self.0[lane] = rotated.wrapping_add(self.0[1 - lane]).wrapping_mul(5).wrapping_add(addend);
        }
    }

    fn finish(self, tail: &[u8], length: u64) -> Vec<u8> {
        let lanes = std::array::from_fn(|lane| self.0[lane] ^ Self::scrambled(tail, lane) ^ length);
        Self::combined(Self::combined(lanes).map(avalanche64)).into_iter().flat_map(u64::to_be_bytes).collect()
    }
}
