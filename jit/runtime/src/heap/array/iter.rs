//! Going through an array's elements in order.

use std::ops::Range;

use super::{Array, Key};
use crate::heap::layout::{BUCKET, VALUE};
use crate::heap::{Addr, Cell, Value};

/// It holds what it needs of the array's header, which a loop would otherwise read again after each store.
#[derive(Clone)]
pub struct ArrayIter<'a> {
    array: &'a Array,
    elements: Addr,
    /// The size of a value if the array is packed, and otherwise of a bucket.
    stride: u32,
    /// Where the cells that are left lie, from `elements`.
    offsets: Range<u32>,
    /// How many of those are no holes.
    left: u32,
}

impl Array {
    #[inline(always)]
    pub fn iter(&self) -> ArrayIter<'_> {
        let data = self.data();
        let stride = if self.is_packed() { VALUE } else { BUCKET };
        let offsets = data.first.get() * stride..data.used.get() * stride;
        ArrayIter { array: self, elements: data.elements.get(), stride, offsets, left: data.len.get() }
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = Key<'_>> + ExactSizeIterator + Clone {
        self.iter().map(|(key, _)| key)
    }

    /// Copies of the values, looking through references.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        self.iter().map(|(_, value)| value.read())
    }
}

impl<'a> ArrayIter<'a> {
    /// `None` for a hole.
    #[inline(always)]
    fn entry_at(&self, offset: u32) -> Option<(Key<'a>, &'a Value)> {
        let cell = Cell(self.elements + offset);
        let value = Some(self.array.borrow_cell(cell)).filter(|value| !value.is_uninit())?;
        let key = if self.stride == VALUE { Key::Int((offset / VALUE).into()) } else { self.array.key_of_bucket(cell) };
        Some((key, value))
    }
}

impl<'a> Iterator for ArrayIter<'a> {
    type Item = (Key<'a>, &'a Value);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        while !self.offsets.is_empty() {
            let entry = self.entry_at(self.offsets.start);
            self.offsets.start += self.stride;
            if entry.is_some() {
                return entry;
            }
        }
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl DoubleEndedIterator for ArrayIter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        while !self.offsets.is_empty() {
            self.offsets.end -= self.stride;
            let entry = self.entry_at(self.offsets.end);
            if entry.is_some() {
                return entry;
            }
        }
        None
    }
}

impl ExactSizeIterator for ArrayIter<'_> {}

impl<'a> IntoIterator for &'a Array {
    type Item = (Key<'a>, &'a Value);
    type IntoIter = ArrayIter<'a>;

    #[inline(always)]
    fn into_iter(self) -> ArrayIter<'a> {
        self.iter()
    }
}
