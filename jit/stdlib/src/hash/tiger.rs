//! Anderson and Biham's Tiger, with three or four passes.

use std::num::Wrapping;
use std::sync::LazyLock;

use super::blocks::{BlockHash, absorb_padded, word64};

type Word = Wrapping<u64>;
type Boxes = [[[u8; 8]; 256]; 4];

const INITIAL: [Word; 3] =
    [Wrapping(0x0123_4567_89ab_cdef), Wrapping(0xfedc_ba98_7654_3210), Wrapping(0xf096_a5b4_c3b2_e187)];

/// Tiger defines its S-boxes as the result of shuffling them by hashes of its own title.
static BOXES: LazyLock<Box<Boxes>> = LazyLock::new(|| {
    let mut boxes = Box::new([std::array::from_fn(|row| [row as u8; 8]); 4]);
    let mut state = INITIAL;
    for step in 0..5 * 256 * 4 {
        if step % 3 == 0 {
            compress(&boxes, &mut state, b"Tiger - A Fast New Hash Function, by Ross Anderson and Eli Biham", 3);
        }
        let rows = &mut boxes[step % 4];
        let row = step / 4 % 256;
        for (column, other) in state[step % 3].0.to_le_bytes().map(usize::from).into_iter().enumerate() {
            (rows[row][column], rows[other][column]) = (rows[other][column], rows[row][column]);
        }
    }
    boxes
});

/// Leaves the registers rotated into place for the next pass.
fn pass(boxes: &Boxes, registers: &mut [Word; 3], words: &[Word; 8], multiplier: u64) {
    for word in words {
        let [a, b, c] = registers;
        *c ^= word;
        let bytes = c.0.to_le_bytes();
        let entry = |table: usize, byte: usize| u64::from_le_bytes(boxes[table][usize::from(bytes[byte])]);
        *a -= entry(0, 0) ^ entry(1, 2) ^ entry(2, 4) ^ entry(3, 6);
        *b += entry(3, 1) ^ entry(2, 3) ^ entry(1, 5) ^ entry(0, 7);
        *b *= multiplier;
        registers.rotate_left(1);
    }
}

fn schedule(x: &mut [Word; 8]) {
    x[0] -= x[7].0 ^ 0xa5a5_a5a5_a5a5_a5a5;
    x[1] ^= x[0].0;
    x[2] += x[1].0;
    x[3] -= x[2].0 ^ (!x[1].0 << 19);
    x[4] ^= x[3].0;
    x[5] += x[4].0;
    x[6] -= x[5].0 ^ (!x[4].0 >> 23);
    x[7] ^= x[6].0;
    x[0] += x[7].0;
    x[1] -= x[0].0 ^ (!x[7].0 << 19);
    x[2] ^= x[1].0;
    x[3] += x[2].0;
    x[4] -= x[3].0 ^ (!x[2].0 >> 23);
    x[5] ^= x[4].0;
    x[6] += x[5].0;
    x[7] -= x[6].0 ^ 0x0123_4567_89ab_cdef;
}

fn compress(boxes: &Boxes, state: &mut [Word; 3], block: &[u8], passes: usize) {
    let mut words = std::array::from_fn(|index| Wrapping(word64(block, index)));
    let mut registers = *state;
    for &multiplier in &[5, 7, 9, 9][..passes] {
        pass(boxes, &mut registers, &words, multiplier);
        schedule(&mut words);
    }
    *state = [registers[0] ^ state[0], registers[1] - state[1], registers[2] + state[2]];
}

#[derive(Clone)]
pub struct Tiger {
    state: [Word; 3],
    bits: usize,
    passes: usize,
}

impl Tiger {
    pub fn new(bits: usize, passes: usize) -> Self {
        Self { state: INITIAL, bits, passes }
    }
}

impl BlockHash for Tiger {
    const BLOCK_SIZE: usize = 64;

    fn absorb(&mut self, block: &[u8]) {
        compress(&BOXES, &mut self.state, block, self.passes);
    }

    fn finish(mut self, tail: &[u8], length: u64) -> Vec<u8> {
        absorb_padded(&mut self, tail, &(length << 3).to_le_bytes());
        self.state.iter().flat_map(|word| word.0.to_le_bytes()).take(self.bits / 8).collect()
    }
}
