//! Merkle's Snefru, with 256 bits and eight passes.

use super::blocks::{BlockHash, word32};

/// Merkle's sixteen standard S-boxes of 256 little-endian words, as RHash (0BSD) has them.
const BOXES: &[u8; 16 << 10] = include_bytes!("snefru_boxes.bin");

#[derive(Clone, Default)]
pub struct Snefru([u32; 8]);

impl BlockHash for Snefru {
    const BLOCK_SIZE: usize = 32;

    fn absorb(&mut self, block: &[u8]) {
        let mut words: [u32; 16] =
            std::array::from_fn(|at| if at < 8 { self.0[at] } else { word32(block, at - 8).swap_bytes() });
        for pass in 0..8 {
            for rotation in [16, 8, 16, 24] {
                for at in 0..16 {
                    let table = 2 * pass + at / 2 % 2;
                    let entry = word32(BOXES, table * 256 + (words[at] & 0xff) as usize);
                    words[(at + 1) % 16] ^= entry;
                    words[(at + 15) % 16] ^= entry;
                }
                words = words.map(|word| word.rotate_right(rotation));
            }
        }
        self.0 = std::array::from_fn(|at| self.0[at] ^ words[15 - at]);
    }

    fn finish(mut self, tail: &[u8], length: u64) -> Vec<u8> {
        if !tail.is_empty() {
            self.absorb(tail);
        }
        self.absorb(&[&[0; 24][..], &(length << 3).to_be_bytes()].concat());
        self.0.into_iter().flat_map(u32::to_be_bytes).collect()
    }
}
