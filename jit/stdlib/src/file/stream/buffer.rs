//! The bytes that a stream has read ahead.

use super::CHUNK;

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// Those before this have been taken.
    start: usize,
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl Buffer {
    pub fn append(&mut self, more: Vec<u8>) {
        if self.is_empty() {
            *self = Self { bytes: more, start: 0 };
            return;
        }
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend(more);
    }

    /// Takes up to `count` bytes from the front.
    pub fn take(&mut self, count: usize) -> Vec<u8> {
        if self.start == 0 && count >= self.len() {
            return std::mem::take(&mut self.bytes);
        }
        let taken = self[..count.min(self.len())].to_vec();
        self.start += taken.len();
        // It is outside the heap, so it must not stay large.
        if self.bytes.capacity() > 4 * CHUNK && self.len() <= CHUNK {
            *self = Self { bytes: self.to_vec(), start: 0 };
        }
        taken
    }
}
