//! Hashes that take their input a block at a time, and leave it to this file to cut it up.

use super::algorithms::{Hasher, hasher};

pub trait BlockHash: Clone + 'static {
    const BLOCK_SIZE: usize;

    fn absorb(&mut self, block: &[u8]);

    /// `tail` is what is left after the last whole block. `length` counts all the input's bytes.
    fn finish(self, tail: &[u8], length: u64) -> Vec<u8>;
}

#[derive(Clone)]
struct Buffered<H> {
    hash: H,
    tail: Vec<u8>,
    length: u64,
}

impl<H: BlockHash> Buffered<H> {
    fn update(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.tail.extend_from_slice(bytes);
        let whole = self.tail.len() - self.tail.len() % H::BLOCK_SIZE;
        for block in self.tail[..whole].chunks(H::BLOCK_SIZE) {
            self.hash.absorb(block);
        }
        self.tail.drain(..whole);
    }

    fn finish(&self) -> Vec<u8> {
        self.hash.clone().finish(&self.tail, self.length)
    }
}

pub fn by_blocks<H: BlockHash>(hash: H) -> Box<dyn Hasher> {
    hasher(Buffered { hash, tail: Vec::new(), length: 0 }, Buffered::update, Buffered::finish)
}

/// Absorbs the tail, then a 1, and then as many zeros as make the trailer end a block.
pub fn absorb_padded<H: BlockHash>(hash: &mut H, tail: &[u8], trailer: &[u8]) {
    let mut padded = [tail, &[1]].concat();
    padded.resize((padded.len() + trailer.len()).next_multiple_of(H::BLOCK_SIZE) - trailer.len(), 0);
    padded.extend_from_slice(trailer);
    padded.chunks(H::BLOCK_SIZE).for_each(|block| hash.absorb(block));
}

/// The word at an index, little-endian. Bytes past the end count as zeros.
pub fn word32(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|at| bytes.get(index * 4 + at).copied().unwrap_or(0)))
}

/// Two of [`word32`]'s words as one.
pub fn word64(bytes: &[u8], index: usize) -> u64 {
    u64::from(word32(bytes, 2 * index)) | u64::from(word32(bytes, 2 * index + 1)) << 32
}
