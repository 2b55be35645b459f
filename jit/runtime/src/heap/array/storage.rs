//! The two layouts of an array's elements.
//!
//! A **packed** array is a run of values whose keys are their positions. A **hash** is a run of
//! buckets in insertion order, followed by an index of chain heads. In both, a removed element leaves
//! an undefined hole, so positions are stable until a hash is compacted.
//!
//! Everything here that changes an array expects it to be unshared.

use std::cell::Cell as Field;
use std::mem::ManuallyDrop;

use super::{Array, Key};
use crate::heap::hashing::{hash_bytes, hash_index};
use crate::heap::layout::{ARRAY_HEADER, BUCKET, HASH_ENTRY, VALUE};
use crate::heap::{Addr, Cell, Exhausted, Str, Tag, Value, alloc, copy_bytes, view, zero_bytes};

#[repr(C)]
pub(in crate::heap) struct ArrayData {
    pub count: Field<u32>,
    pub is_hash: Field<bool>,
    /// [`Array::PINNED`], [`Array::BOOKMARKED`] and [`FILTERED`](crate::heap::layout::FILTERED). Compiled code leaves
    /// the end of such an array to a helper.
    pub flags: Field<u8>,
    /// How many bytes for elements were allocated along with this header.
    pub inline_bytes: Field<u16>,
    pub len: Field<u32>,
    /// One past the last position.
    pub used: Field<u32>,
    pub capacity: Field<u32>,
    pub elements: Field<Addr>,
    /// The position that `current` and `next` use.
    pub cursor: Field<u32>,
    /// No element lies before this position.
    pub first: Field<u32>,
    /// For a hash, the key that appending takes, or `NO_INDEX`. For a packed array that is `used`, so this is free
    /// for [`Array::last_position`] to keep a note in.
    pub next_index: Field<i64>,
}

#[repr(C)]
pub(in crate::heap) struct Bucket {
    value: [Field<u64>; 2],
    /// The integer key, or the string key's hash.
    pub hash: Field<i64>,
    /// The string key, or 0.
    pub key: Field<Addr>,
    /// The next bucket in the chain, or 0.
    pub next: Field<Addr>,
}

/// The hash that picks a bucket's chain, from its [`Bucket::hash`] and its [`Bucket::key`].
#[inline(always)]
fn chain_hash(hash: i64, key: Addr) -> u32 {
    if key == 0 { hash_index(hash) } else { hash as u32 }
}

/// Where a hash's chains start. A loop holds this, as it would otherwise read the array's header again after each store.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    pub start: Addr,
    /// A power of two.
    pub count: u32,
}

impl Heads {
    #[inline(always)]
    fn of<'a>(self, hash: u32) -> &'a Field<Addr> {
        // SAFETY: the mask keeps the index among the heads.
        unsafe { view(self.start + (hash & (self.count - 1)) * 4) }
    }

    #[inline(always)]
    pub fn clear(self) {
        zero_bytes(self.start, self.count * 4);
    }

    /// Gives a bucket its key, and puts it first in its chain.
    #[inline(always)]
    pub fn link(self, at: Addr, hash: i64, key: Addr) {
        let next = self.of(chain_hash(hash, key)).replace(at);
        bucket(at).hash.set(hash);
        bucket(at).key.set(key);
        bucket(at).next.set(next);
    }
}

const NO_INDEX: i64 = i64::MIN;
pub(super) const MIN_CAPACITY: u32 = 8;
/// Elements up to this size share their header's block.
pub(in crate::heap) const MAX_INLINE_BYTES: u32 = 320;

#[inline(always)]
pub(super) fn bucket<'a>(addr: Addr) -> &'a Bucket {
    // SAFETY: callers pass the address of a bucket of a live array.
    unsafe { view(addr) }
}

#[inline(always)]
pub(super) fn element_bytes(is_hash: bool, capacity: u32) -> u32 {
    let size = u64::from(capacity) * u64::from(if is_hash { HASH_ENTRY } else { VALUE });
    if size > u64::from(alloc::MAX_BLOCK) {
        Exhausted::unwind(alloc::limit(), size);
    }
    size as u32
}

#[inline]
pub(in crate::heap) fn free(addr: Addr) {
    let array = ManuallyDrop::new(Array::adopt(addr));
    let data = array.data();
    let elements = data.elements.get();
    if array.has_bookmarks() {
        array.forget_bookmarks();
    }
    if data.is_hash.get() {
        for at in (0..data.used.get()).map(|position| elements + position * BUCKET) {
            drop(Cell(at).move_out());
            if bucket(at).key.get() != 0 {
                drop(Str::adopt(bucket(at).key.get()));
            }
        }
    } else {
        Cell(elements).run(data.used.get()).for_each(|cell| drop(cell.move_out()));
    }
    array.free_elements();
    alloc::free(addr, ARRAY_HEADER + u32::from(data.inline_bytes.get()));
}

impl Array {
    #[inline(always)]
    pub(super) fn allocate(is_hash: bool, capacity: u32) -> Self {
        let array = Self::allocate_without_heads(is_hash, capacity);
        if is_hash {
            array.heads().clear();
        }
        array
    }

    /// A hash's chain heads are for the caller to clear or to copy.
    #[inline(always)]
    pub(super) fn allocate_without_heads(is_hash: bool, capacity: u32) -> Self {
        let capacity = if is_hash { capacity.max(2).next_power_of_two() } else { capacity };
        let size = element_bytes(is_hash, capacity);
        let inline = if size <= MAX_INLINE_BYTES { size } else { 0 };
        let array = Self::adopt(alloc::allocate(ARRAY_HEADER + inline));
        let data = array.data();
        data.count.set(1);
        data.is_hash.set(is_hash);
        data.flags.set(0);
        data.inline_bytes.set(inline as u16);
        [&data.len, &data.used, &data.cursor, &data.first].iter().for_each(|field| field.set(0));
        data.capacity.set(capacity);
        data.elements.set(if inline == size { array.addr() + ARRAY_HEADER } else { alloc::allocate(size) });
        data.next_index.set(NO_INDEX);
        array
    }

    /// The size of the elements' own block, if they have one.
    #[inline(always)]
    fn separate_bytes(&self) -> Option<u32> {
        let data = self.data();
        let size = element_bytes(data.is_hash.get(), data.capacity.get());
        (size > u32::from(data.inline_bytes.get())).then_some(size)
    }

    #[inline(always)]
    fn free_elements(&self) {
        if let Some(size) = self.separate_bytes() {
            alloc::free(self.data().elements.get(), size);
        }
    }

    #[inline(always)]
    pub(super) fn heads(&self) -> Heads {
        let capacity = self.data().capacity.get();
        Heads { start: self.data().elements.get() + capacity * BUCKET, count: capacity * 2 }
    }

    /// The cell at a position below `used`. It may be a hole.
    #[inline(always)]
    pub(crate) fn cell_at(&self, position: u32) -> Cell {
        Cell(self.data().elements.get() + position * if self.is_packed() { VALUE } else { BUCKET })
    }

    #[inline(always)]
    pub(super) fn position_of(&self, cell: Cell) -> u32 {
        (cell.0 - self.data().elements.get()) >> if self.is_packed() { VALUE.ilog2() } else { BUCKET.ilog2() }
    }

    #[inline(always)]
    pub(crate) fn key_at(&self, position: u32) -> Key<'_> {
        if self.is_packed() { Key::Int(position.into()) } else { self.key_of_bucket(self.cell_at(position)) }
    }

    #[inline(always)]
    pub(super) fn key_of_bucket(&self, cell: Cell) -> Key<'_> {
        let bucket = bucket(cell.0);
        if bucket.key.get() == 0 {
            Key::Int(bucket.hash.get())
        } else {
            // SAFETY: a `Str` is a transparent address, and the array owns it while it is borrowed.
            Key::Str(unsafe { &*bucket.key.as_ptr().cast() })
        }
    }

    /// The element with a key, to read.
    #[inline(always)]
    pub(crate) fn find(&self, key: Key<'_>) -> Option<Cell> {
        match key {
            Key::Int(index) if self.is_packed() => {
                let cell = ((index as u64) < self.data().used.get().into()).then(|| self.cell_at(index as u32))?;
                (cell.tag() != Tag::Uninit).then_some(cell)
            }
            Key::Int(index) => self.search(hash_index(index), index, |key| key == 0),
            Key::Str(_) if self.is_packed() => None,
            Key::Str(string) => {
                let hash = string.hash_code();
                self.search(hash, hash.into(), |key| key == string.addr() || has_bytes(key, string))
            }
        }
    }

    /// Finds an index of a list, or a string that is the very one that was stored. `None` proves nothing.
    #[inline(always)]
    pub(crate) fn find_quickly(&self, key: &Value) -> Option<Cell> {
        let Some(string) = key.as_str() else {
            return if self.is_packed() { self.find(Key::Int(key.as_int()?)) } else { None };
        };
        let mut at = if self.is_packed() { 0 } else { self.heads().of(string.data().hash.get()).get() };
        while at != 0 && bucket(at).key.get() != string.addr() {
            at = bucket(at).next.get();
        }
        (at != 0).then_some(Cell(at))
    }

    pub(super) fn find_bytes(&self, bytes: &[u8]) -> Option<Cell> {
        let hash = hash_bytes(bytes);
        if self.is_packed() { None } else { self.search(hash, hash.into(), |key| has_bytes(key, bytes)) }
    }

    /// Looks along a hash's chain for a bucket whose [`Bucket::hash`] is `stored`.
    #[inline(always)]
    fn search(&self, hash: u32, stored: i64, is_key: impl Fn(Addr) -> bool) -> Option<Cell> {
        let mut at = self.heads().of(hash).get();
        while at != 0 {
            if bucket(at).hash.get() == stored && is_key(bucket(at).key.get()) {
                return Some(Cell(at));
            }
            at = bucket(at).next.get();
        }
        None
    }

    /// The key that appending takes, unless the largest integer is taken.
    #[inline(always)]
    pub fn next_index(&self) -> Option<i64> {
        match self.data().next_index.get() {
            _ if self.is_packed() => Some(self.data().used.get().into()),
            NO_INDEX => Some(0),
            i64::MAX if self.find(Key::Int(i64::MAX)).is_some() => None,
            index => Some(index),
        }
    }

    /// Whether it is a hash that has never had an integer key.
    pub(super) fn has_only_had_names(&self) -> bool {
        !self.is_packed() && self.data().next_index.get() == NO_INDEX
    }

    /// The position of the last element.
    ///
    /// A packed array keeps the holes at its end, as they say which key appending takes. So that they are passed over
    /// only once, it notes where they start, along with the end for which that holds.
    #[inline]
    pub fn last_position(&self) -> Option<u32> {
        let (note, end) = (&self.data().next_index, self.end_position());
        if !self.is_packed() || self.len() == end as usize {
            return self.position_before(end);
        }
        let is_noted = note.get() >> 32 == i64::from(end);
        let last = self.position_before(if is_noted { note.get() as u32 } else { end });
        note.set(i64::from(end) << 32 | i64::from(last.map_or(0, |last| last + 1)));
        last
    }

    pub(super) fn forget_last_position(&self) {
        self.data().next_index.set(NO_INDEX);
    }

    /// Adds an element whose key is not yet there.
    #[inline(always)]
    pub(super) fn add(&mut self, key: Key<'_>, value: Value) -> Cell {
        let data = self.data();
        let used = data.used.get();
        let has_room = used < data.capacity.get();
        let cell = match key {
            Key::Int(index) if self.is_packed() && index == used.into() && has_room => {
                data.used.set(used + 1);
                self.cell_at(used)
            }
            Key::Str(name) if !self.is_packed() && has_room => {
                self.link_bucket(name.hash_code().into(), name.clone().into_addr())
            }
            _ => self.make_place(key),
        };
        self.data().len.update(|len| len + 1);
        cell.init(value);
        cell
    }

    /// Adds an element under a name that is not yet there, if this is an unshared hash with room for it.
    #[inline(always)]
    pub(super) fn try_add_name(&mut self, name: &Str) -> Option<Cell> {
        let data = self.data();
        if self.is_packed() || self.count() > 1 || data.used.get() == data.capacity.get() {
            return None;
        }
        Some(self.add(Key::Str(name), Value::NULL))
    }

    #[inline(never)]
    fn make_place(&mut self, key: Key<'_>) -> Cell {
        if self.is_packed() {
            if let Key::Int(index) = key
                && let Some(cell) = self.make_packed_place(index)
            {
                return cell;
            }
            self.rebuild_as_hash((self.data().used.get() + 1).max(MIN_CAPACITY));
        }
        let data = self.data();
        if data.used.get() == data.capacity.get() {
            let (len, used) = (data.len.get(), data.used.get());
            self.set_flag(Self::PINNED, self.is_pinned() && len >= used / 4);
            let compacts = !self.is_pinned() && len + len / 2 < used;
            self.rebuild_as_hash(if compacts { used } else { (used * 2).max(MIN_CAPACITY) });
        }
        let (hash, key) = match key {
            Key::Int(index) => {
                self.data().next_index.update(|next| next.max(index.saturating_add(1)));
                (index, 0)
            }
            Key::Str(string) => (string.hash_code().into(), string.clone().into_addr()),
        };
        self.link_bucket(hash, key)
    }

    /// A place for `index`, if that keeps the array in order and at least half full.
    fn make_packed_place(&mut self, index: i64) -> Option<Cell> {
        let data = self.data();
        let (index, used) = (u32::try_from(index).ok()?, data.used.get());
        if index < used {
            let is_last = used - index < 8 && (index..used).all(|later| self.cell_at(later).tag() == Tag::Uninit);
            if !is_last {
                return None;
            }
            self.forget_last_position();
            data.first.update(|first| first.min(index));
            self.move_bookmarks(|bookmark| bookmark.min(index));
            return Some(self.cell_at(index));
        }
        if index >= data.capacity.get() {
            if self.is_too_sparse_for(index) {
                return None;
            }
            self.grow_packed((data.capacity.get() * 2).max(index + 1).max(MIN_CAPACITY));
        }
        (used..index).for_each(|hole| self.cell_at(hole).init(Value::UNINIT));
        self.data().used.set(index + 1);
        Some(self.cell_at(index))
    }

    fn is_too_sparse_for(&self, index: u32) -> bool {
        index >= MIN_CAPACITY && index / 2 > self.data().len.get()
    }

    /// Whether it is packed, and will still be after an append. A full list with many holes becomes a hash.
    pub fn stays_packed_on_push(&self) -> bool {
        let used = self.data().used.get();
        self.is_packed() && (used < self.data().capacity.get() || !self.is_too_sparse_for(used))
    }

    pub(super) fn grow_packed(&self, capacity: u32) {
        let data = self.data();
        let (old, used, size) = (data.elements.get(), data.used.get() * VALUE, element_bytes(false, capacity));
        data.elements.set(match self.separate_bytes() {
            Some(old_size) => alloc::grow(old, old_size, size, used),
            None => {
                let elements = alloc::allocate(size);
                copy_bytes(old, elements, used);
                elements
            }
        });
        data.capacity.set(capacity);
    }

    /// Takes the next bucket. Its value is for the caller to fill.
    #[inline(always)]
    fn link_bucket(&self, hash: i64, key: Addr) -> Cell {
        let (data, heads) = (self.data(), self.heads());
        let at = data.elements.get() + data.used.get() * BUCKET;
        data.used.update(|used| used + 1);
        heads.link(at, hash, key);
        Cell(at)
    }

    /// Moves the elements to a new hash, without the holes unless the array is pinned.
    #[inline(never)]
    fn rebuild_as_hash(&self, capacity: u32) {
        let (data, is_pinned) = (self.data(), self.is_pinned());
        if !is_pinned {
            self.move_bookmarks(|bookmark| self.elements_before(bookmark));
        }
        let (old, old_size, was_packed) = (data.elements.get(), self.separate_bytes(), self.is_packed());
        let (used, cursor) = (data.used.get(), data.cursor.get());
        // The new elements must be too large to pass for inline ones.
        let capacity = capacity.max(u32::from(data.inline_bytes.get()) / HASH_ENTRY + 1).next_power_of_two();
        let start = alloc::allocate(element_bytes(true, capacity));
        data.is_hash.set(true);
        data.capacity.set(capacity);
        data.elements.set(start);
        data.first.set(0);
        if was_packed {
            data.next_index.set(if used > 0 { used.into() } else { NO_INDEX });
        }
        let (heads, mut placed) = (self.heads(), 0);
        heads.clear();
        for position in 0..used {
            let from = old + position * if was_packed { VALUE } else { BUCKET };
            let to = start + placed * BUCKET;
            if position == cursor {
                data.cursor.set(placed);
            }
            if Cell(from).tag() != Tag::Uninit {
                let (hash, key) =
                    if was_packed { (position.into(), 0) } else { (bucket(from).hash.get(), bucket(from).key.get()) };
                Cell(to).init(Cell(from).move_out());
                heads.link(to, hash, key);
                placed += 1;
            } else if is_pinned {
                zero_bytes(to, BUCKET);
                placed += 1;
            }
        }
        data.used.set(placed);
        if cursor >= used {
            data.cursor.set(placed);
        }
        if let Some(size) = old_size {
            alloc::free(old, size);
        }
    }

    /// Takes an element out, which leaves a hole.
    pub(super) fn remove_cell(&mut self, cell: Cell) -> Value {
        let data = self.data();
        let value = cell.take();
        data.len.update(|len| len - 1);
        if !self.is_packed() {
            let removed = bucket(cell.0);
            let mut link = self.heads().of(chain_hash(removed.hash.get(), removed.key.get()));
            while link.get() != cell.0 {
                link = &bucket(link.get()).next;
            }
            link.set(removed.next.get());
            if removed.key.get() != 0 {
                drop(Str::adopt(removed.key.take()));
            }
        }
        if self.position_of(cell) == data.first.get() {
            data.first.set(self.position_from(data.first.get()).unwrap_or(data.used.get()));
        }
        if !self.is_packed() && !self.is_pinned() {
            self.trim_holes();
        }
        value
    }

    /// Gives back the positions after the last element.
    pub(super) fn trim_holes(&self) {
        let data = self.data();
        data.used.set(self.position_before(data.used.get()).map_or(0, |last| last + 1));
        data.first.update(|first| first.min(data.used.get()));
        data.cursor.update(|cursor| cursor.min(data.used.get()));
        self.move_bookmarks(|bookmark| bookmark.min(data.used.get()));
    }
}

#[inline(always)]
fn has_bytes(key: Addr, bytes: &[u8]) -> bool {
    key != 0 && crate::heap::string::same_bytes(&ManuallyDrop::new(Str::adopt(key)), bytes)
}
