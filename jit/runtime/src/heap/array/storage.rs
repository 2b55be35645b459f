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
use crate::heap::layout::{ARRAY_HEADER, BUCKET, FILTERED, FIRST_LIST_CAPACITY, HASH_ENTRY, VALUE};
use crate::heap::{Addr, Cell, Exhausted, Str, Tag, Value, alloc, copy_bytes, lasting, pointer, view, zero_bytes};

#[repr(C)]
pub(in crate::heap) struct ArrayData {
    pub count: Field<u32>,
    pub is_hash: Field<bool>,
    /// [`Array::PINNED`], [`Array::BOOKMARKED`] and [`FILTERED`]. Compiled code leaves the end of such an array to a helper.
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

impl Bucket {
    /// The hash that picks its chain.
    #[inline(always)]
    fn chain_hash(&self) -> u32 {
        if self.key.get() == 0 { hash_index(self.hash.get()) } else { self.hash.get() as u32 }
    }
}

const NO_INDEX: i64 = i64::MIN;
pub(super) const MIN_CAPACITY: u32 = 8;
/// Elements up to this size share their header's block.
pub(in crate::heap) const MAX_INLINE_BYTES: u32 = 320;

#[inline(always)]
fn bucket<'a>(addr: Addr) -> &'a Bucket {
    // SAFETY: callers pass the address of a bucket of a live array.
    unsafe { view(addr) }
}

#[inline(always)]
fn element_bytes(is_hash: bool, capacity: u32) -> u32 {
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
            array.clear_heads();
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

    #[inline(always)]
    fn clear_heads(&self) {
        zero_bytes(self.heads(), self.data().capacity.get() * 8);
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
    fn heads(&self) -> Addr {
        self.data().elements.get() + self.data().capacity.get() * BUCKET
    }

    #[inline(always)]
    fn head(&self, hash: u32) -> &Field<Addr> {
        // SAFETY: the mask keeps the index among the heads.
        unsafe { view(self.heads() + (hash & (self.data().capacity.get() * 2 - 1)) * 4) }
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
        if self.is_packed() {
            return Key::Int(position.into());
        }
        let bucket = bucket(self.cell_at(position).0);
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
        let mut at = if self.is_packed() { 0 } else { self.head(string.data().hash.get()).get() };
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
        let mut at = self.head(hash).get();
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
        let cell = if self.is_packed() && key == Key::Int(used.into()) && used < data.capacity.get() {
            data.used.set(used + 1);
            self.cell_at(used)
        } else {
            self.make_place(key)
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
        data.len.update(|len| len + 1);
        let cell = self.link_bucket(name.hash_code().into(), name.clone().into_addr());
        cell.init(Value::NULL);
        Some(cell)
    }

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
        let cell = self.cell_at(self.data().used.replace(self.data().used.get() + 1));
        let bucket = bucket(cell.0);
        bucket.hash.set(hash);
        bucket.key.set(key);
        bucket.next.set(self.head(bucket.chain_hash()).replace(cell.0));
        cell
    }

    /// Moves the elements to a new hash, without the holes unless the array is pinned.
    fn rebuild_as_hash(&self, capacity: u32) {
        let data = self.data();
        if !self.is_pinned() {
            self.move_bookmarks(|bookmark| self.elements_before(bookmark));
        }
        let (old, old_size, was_packed) = (data.elements.get(), self.separate_bytes(), self.is_packed());
        let (used, cursor) = (data.used.take(), data.cursor.get());
        // The new elements must be too large to pass for inline ones.
        let capacity = capacity.max(u32::from(data.inline_bytes.get()) / HASH_ENTRY + 1).next_power_of_two();
        data.is_hash.set(true);
        data.capacity.set(capacity);
        data.elements.set(alloc::allocate(element_bytes(true, capacity)));
        data.first.set(0);
        self.clear_heads();
        if was_packed {
            data.next_index.set(if used > 0 { used.into() } else { NO_INDEX });
        }
        for position in 0..used {
            let cell = Cell(old + position * if was_packed { VALUE } else { BUCKET });
            if position == cursor {
                data.cursor.set(data.used.get());
            }
            if cell.tag() != Tag::Uninit {
                let (hash, key) = if was_packed {
                    (position.into(), 0)
                } else {
                    (bucket(cell.0).hash.get(), bucket(cell.0).key.get())
                };
                self.link_bucket(hash, key).init(cell.move_out());
            } else if self.is_pinned() {
                zero_bytes(self.cell_at(data.used.replace(data.used.get() + 1)).0, BUCKET);
            }
        }
        if cursor >= used {
            data.cursor.set(data.used.get());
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
            let mut link = self.head(removed.chain_hash());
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

    /// Gives an empty hash the keys and chains of one with the same capacity. The values are for the caller to fill.
    #[inline(always)]
    pub(super) fn copy_buckets(&self, from: &Self) {
        let (data, used) = (self.data(), from.data().used.get());
        let (start, from_start) = (data.elements.get(), from.data().elements.get());
        let moved = |link: Addr| if link == 0 { 0 } else { link.wrapping_add(start.wrapping_sub(from_start)) };
        for offset in (0..used).map(|position| position * BUCKET) {
            let (old, new) = (bucket(from_start + offset), bucket(start + offset));
            if old.key.get() != 0 {
                crate::heap::count_of(old.key.get()).update(|count| count + 1);
            }
            new.hash.set(old.hash.get());
            new.key.set(old.key.get());
            new.next.set(moved(old.next.get()));
        }
        // SAFETY: a hash has this many heads.
        let heads = |of: &Self| unsafe {
            std::slice::from_raw_parts(pointer::<Field<Addr>>(of.heads()), data.capacity.get() as usize * 2)
        };
        heads(self).iter().zip(heads(from)).for_each(|(new, old)| new.set(moved(old.get())));
        data.used.set(used);
        data.len.set(from.data().len.get());
        data.next_index.set(from.data().next_index.get());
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
        if !self.is_packed() {
            copy.copy_buckets(self);
        }
        (0..data.used.get()).for_each(|position| copy.cell_at(position).init(self.cell_at(position).get()));
        copy.add_filter();
        lasting::enrol(copy.addr());
        copy.into_addr()
    }

    /// An unshared copy with the same positions, and room for `extra` more.
    #[inline(never)]
    pub(super) fn duplicate(&self, extra: u32) -> Self {
        let (data, used) = (self.data(), self.data().used.get());
        let capacity = if used == 0 && extra > 0 { extra.max(FIRST_LIST_CAPACITY) } else { used + extra };
        let copy = Self::allocate_without_heads(!self.is_packed(), capacity);
        if used >= crate::heap::beacon::LARGE_ARRAY {
            crate::heap::beacon::note_copy(element_bytes(!self.is_packed(), used));
        }
        let copy_of = |cell: Cell| {
            let value = cell.peek();
            // An array that holds the only reference to itself must keep it one.
            let holds_self = value.tag() == Tag::Ref
                && cell.target().peek().as_array().is_some_and(|inner| inner.addr() == self.addr());
            if holds_self { cell.get() } else { value.copy_element() }
        };
        let fields = copy.data();
        if self.is_packed() {
            let cells = Cell(data.elements.get()).run(used);
            cells.zip(Cell(fields.elements.get()).run(used)).for_each(|(from, to)| to.init(copy_of(from)));
            fields.used.set(used);
        } else if fields.capacity.get() == data.capacity.get() {
            copy.copy_buckets(self);
            for position in 0..used {
                copy.cell_at(position).init(copy_of(self.cell_at(position)));
            }
        } else {
            copy.clear_heads();
            for cell in (0..used).map(|position| self.cell_at(position)) {
                let from = bucket(cell.0);
                if cell.tag() == Tag::Uninit {
                    zero_bytes(copy.cell_at(fields.used.replace(fields.used.get() + 1)).0, BUCKET);
                    continue;
                }
                if from.key.get() != 0 {
                    crate::heap::count_of(from.key.get()).update(|count| count + 1);
                }
                copy.link_bucket(from.hash.get(), from.key.get()).init(copy_of(cell));
            }
        }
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

#[inline(always)]
fn has_bytes(key: Addr, bytes: &[u8]) -> bool {
    key != 0 && crate::heap::string::same_bytes(&ManuallyDrop::new(Str::adopt(key)), bytes)
}
