//! Copying an array whole. Each element keeps its position.

use super::Array;
use super::storage::{Heads, bucket, element_bytes};
use crate::heap::layout::{ARRAY_HEADER, BUCKET, FILTERED, FIRST_LIST_CAPACITY};
use crate::heap::{Addr, Cell, Tag, Value, beacon, copy_bytes, count_of, lasting, pointer, zero_bytes};

/// The key of a bucket, with a count for another that is to have it too.
#[inline(always)]
fn shared_key(at: Addr) -> Addr {
    let key = bucket(at).key.get();
    if key != 0 {
        count_of(key).update(|count| count + 1);
    }
    key
}

/// What a link to a bucket becomes when the buckets are so far on.
#[inline(always)]
fn moved(link: Addr, distance: u32) -> Addr {
    if link == 0 { 0 } else { link.wrapping_add(distance) }
}

/// Copies the heads of one hash to another, whose buckets are so far on.
#[inline(always)]
fn copy_heads(from: Heads, to: Heads, distance: u32) {
    // There are at least four, and four are one vector.
    for index in 0..from.count as usize / 4 {
        // SAFETY: both hashes have this many heads, and nothing has borrowed them.
        unsafe {
            let heads = pointer::<[Addr; 4]>(from.start).add(index).read();
            pointer::<[Addr; 4]>(to.start).add(index).write(heads.map(|head| moved(head, distance)));
        }
    }
}

impl Array {
    /// An array with the keys of the hash in `template`, and values taken from a run of cells.
    #[inline(never)]
    pub fn from_shape(template: Cell, values: Cell) -> Self {
        let with_values = |shape: &Self| shape.reshaped(|position| values.nth(position).take());
        template.peek().as_array().map_or_else(Self::new, with_values)
    }

    /// A copy of a hash of nulls that has no holes.
    #[inline]
    pub fn with_same_keys(&self) -> Self {
        self.reshaped(|_| Value::NULL)
    }

    /// A hash with the keys of this one, which has no holes, and a value for each position.
    #[inline(always)]
    fn reshaped(&self, value_at: impl Fn(u32) -> Value) -> Self {
        assert!(!self.is_packed());
        let copy = Self::allocate_without_heads(true, self.data().capacity.get());
        copy.copy_buckets(self, |position, _| value_at(position));
        copy.data().used.set(self.data().used.get());
        copy.data().len.set(self.data().len.get());
        copy.data().next_index.set(self.data().next_index.get());
        copy
    }

    /// Gives a hash the keys and the chains of one with the same capacity. Each value is made from its position and
    /// the other's cell.
    #[inline(always)]
    fn copy_buckets(&self, source: &Self, value_of: impl Fn(u32, Cell) -> Value) {
        let first = source.data().elements.get();
        let distance = self.data().elements.get().wrapping_sub(first);
        copy_heads(source.heads(), self.heads(), distance);
        for position in 0..source.data().used.get() {
            let from = first + position * BUCKET;
            let to = from.wrapping_add(distance);
            Cell(to).init(value_of(position, Cell(from)));
            bucket(to).hash.set(bucket(from).hash.get());
            bucket(to).next.set(moved(bucket(from).next.get(), distance));
            bucket(to).key.set(shared_key(from));
        }
    }

    /// Gives a hash the keys of one with another capacity, and links them afresh.
    #[inline(always)]
    fn relink_buckets(&self, source: &Self, value_of: impl Fn(Cell) -> Value) {
        let (first, start, heads) = (source.data().elements.get(), self.data().elements.get(), self.heads());
        heads.clear();
        for offset in (0..source.data().used.get()).map(|position| position * BUCKET) {
            let (from, to) = (first + offset, start + offset);
            if Cell(from).tag() == Tag::Uninit {
                zero_bytes(to, BUCKET);
            } else {
                Cell(to).init(value_of(Cell(from)));
                heads.link(to, bucket(from).hash.get(), shared_key(from));
            }
        }
    }

    #[inline(always)]
    fn copy_list(&self, source: &Self, value_of: impl Fn(Cell) -> Value) {
        let used = source.data().used.get();
        let (cells, copies) =
            (Cell(source.data().elements.get()).run(used), Cell(self.data().elements.get()).run(used));
        cells.zip(copies).for_each(|(from, to)| to.init(value_of(from)));
    }

    /// Copies an array whose keys and elements are lasting into lasting data.
    pub(in crate::heap) fn copy_to_lasting(&self) -> Addr {
        let data = self.data();
        let capacity = if self.is_packed() { data.used.get() } else { data.capacity.get() };
        let size = ARRAY_HEADER + element_bytes(!self.is_packed(), capacity) + self.filter_bytes();
        let copy = Self::adopt(lasting::allocate(size));
        copy_bytes(self.addr(), copy.addr(), ARRAY_HEADER);
        copy.data().capacity.set(capacity);
        copy.data().elements.set(copy.addr() + ARRAY_HEADER);
        if self.is_packed() {
            copy.copy_list(self, Cell::get);
        } else {
            copy.copy_buckets(self, |_, cell| cell.get());
        }
        copy.add_filter();
        lasting::enrol(copy.addr());
        copy.into_addr()
    }

    /// An unshared array with the same entries, that no cursor or loop stands in.
    pub(crate) fn fresh_copy(&self) -> Self {
        // Copying a hash whole spares finding each key a chain.
        if !self.is_packed() && self.merges_as_it_is() {
            return self.duplicate(0);
        }
        self.iter().map(|(key, value)| (key, value.copy_element())).collect()
    }

    /// An unshared copy, with room for `extra` more elements.
    #[inline(never)]
    pub(super) fn duplicate(&self, extra: u32) -> Self {
        let (data, used, addr) = (self.data(), self.data().used.get(), self.addr());
        let capacity = if used == 0 && extra > 0 { extra.max(FIRST_LIST_CAPACITY) } else { used + extra };
        let copy = Self::allocate_without_heads(!self.is_packed(), capacity);
        if used >= beacon::LARGE_ARRAY {
            beacon::note_copy(element_bytes(!self.is_packed(), used));
        }
        let copy_of = |cell: Cell| {
            let value = cell.peek();
            // An array that holds the only reference to itself must keep it one.
            let holds_self =
                value.tag() == Tag::Ref && cell.target().peek().as_array().is_some_and(|inner| inner.addr() == addr);
            if holds_self { cell.get() } else { value.copy_element() }
        };
        let fields = copy.data();
        if self.is_packed() {
            copy.copy_list(self, copy_of);
        } else if fields.capacity.get() == data.capacity.get() {
            copy.copy_buckets(self, |_, cell| copy_of(cell));
        } else {
            copy.relink_buckets(self, copy_of);
        }
        fields.used.set(used);
        fields.len.set(data.len.get());
        fields.flags.set(data.flags.get() & !FILTERED);
        if self.has_bookmarks() {
            copy.copy_bookmarks(self, &|position| position);
        }
        fields.cursor.set(data.cursor.get());
        fields.first.set(data.first.get());
        fields.next_index.set(data.next_index.get());
        copy
    }
}
