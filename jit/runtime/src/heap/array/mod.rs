//! PHP's arrays: ordered maps from integers and strings, copied on write.

mod addresses;
mod bookmarks;
mod bulk;
mod copy;
mod filter;
mod iter;
mod key;
mod storage;

use std::mem::ManuallyDrop;

pub(super) use bookmarks::Bookmarks;
pub use bookmarks::LoopStep;
pub use iter::ArrayIter;
pub use key::{Key, KeyBuf};
pub(super) use storage::{ArrayData, Bucket, MAX_INLINE_BYTES, free};

use super::layout::{FIRST_HASH_CAPACITY, SPARE_ELEMENTS};
use super::{Cell, Ref, Str, Tag, Value, counted_handle, globals};

counted_handle! {
    /// A PHP array. Changing one that is shared changes a copy.
    ///
    /// An element may be a reference. Methods that borrow give it as it is; [`Array::values`] and
    /// [`Value::read`] look through it.
    Array, ArrayData, Tag::Array
}

pub(super) fn make_shared_empty() {
    globals().empty_array.set(Array::allocate(false, 0).copy_to_lasting());
}

impl Array {
    /// A `foreach` over an object is holding a position among its properties, so holes must stay where they are.
    const PINNED: u8 = 1;
    /// See [`bookmarks`].
    const BOOKMARKED: u8 = 1 << 1;

    /// The empty array, which allocates nothing.
    #[inline]
    pub fn new() -> Self {
        Self::clone(&ManuallyDrop::new(Self::adopt(globals().empty_array.get())))
    }

    /// An empty list with room for `capacity` elements.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::allocate(false, capacity.try_into().unwrap_or(u32::MAX))
    }

    /// An empty array with room for `capacity` elements under any keys.
    #[inline]
    pub fn hash_with_capacity(capacity: usize) -> Self {
        Self::allocate(true, capacity.min(1 << 30) as u32)
    }

    /// A list of the values that a run of cells gives up.
    #[inline(never)]
    pub(crate) fn from_run(first: Cell, count: u32) -> Self {
        Self::list_of(count, |index| first.nth(index).move_out())
    }

    /// A list of so many elements, each made from its index.
    #[inline(always)]
    pub(crate) fn list_of(count: u32, element: impl Fn(u32) -> Value) -> Self {
        if count == 0 {
            return Self::new();
        }
        let list = Self::allocate(false, count);
        list.cell_at(0).run(count).zip(0..).for_each(|(cell, index)| cell.init(element(index)));
        list.data().len.set(count);
        list.data().used.set(count);
        list
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.data().len.get() as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_packed(&self) -> bool {
        !self.data().is_hash.get()
    }

    /// Whether the keys are 0, 1, 2… in order.
    pub fn is_list(&self) -> bool {
        self.as_slice().is_some() || self.iter().zip(0..).all(|((key, _), index)| key == Key::Int(index))
    }

    /// Whether `[...$array]` is the same as the array, down to its cursor and the key that appending takes.
    pub fn spreads_as_it_is(&self) -> bool {
        self.cursor_position() == 0 && self.next_index() == Some(0) && self.keys().all(|key| matches!(key, Key::Str(_)))
    }

    /// The elements, if the array is packed and has no holes.
    #[inline]
    pub fn as_slice(&self) -> Option<&[Value]> {
        let data = self.data();
        (self.is_packed() && data.len.get() == data.used.get()).then(|| {
            // SAFETY: that many values are there, and they change only through `&mut` on the sole owner.
            unsafe { std::slice::from_raw_parts(super::pointer(data.elements.get()), self.len()) }
        })
    }

    /// The elements to change, if the array is packed and has no holes. They must stay defined.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [Value]> {
        let length = self.as_slice()?.len();
        self.separate(0);
        // SAFETY: that many values are there, and this is their sole owner.
        Some(unsafe { std::slice::from_raw_parts_mut(super::pointer(self.data().elements.get()), length) })
    }

    #[inline(always)]
    fn borrow_cell(&self, cell: Cell) -> &Value {
        // SAFETY: the cell is this array's, which changes only through `&mut` on the sole owner.
        unsafe { cell.borrow() }
    }

    #[inline(always)]
    pub fn get<'k>(&self, key: impl Into<Key<'k>>) -> Option<&Value> {
        self.find(key.into()).map(|cell| self.borrow_cell(cell))
    }

    /// The element under a string key that is not normalized.
    pub fn get_named(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.find_bytes(name.as_ref()).map(|cell| self.borrow_cell(cell))
    }

    #[inline(always)]
    pub fn contains_key<'k>(&self, key: impl Into<Key<'k>>) -> bool {
        self.find(key.into()).is_some()
    }

    /// Makes the array unshared, expecting to add `extra` elements.
    #[inline(always)]
    pub fn separate(&mut self, extra: u32) {
        if self.count() > 1 {
            *self = self.duplicate(extra);
        }
    }

    /// Makes the array unshared, expecting to add under an integer key.
    #[inline(always)]
    pub fn separate_for_index(&mut self) {
        if self.count() > 1 {
            *self = self.duplicate(if self.is_packed() { SPARE_ELEMENTS } else { 1 });
        }
    }

    /// Makes the array unshared, expecting to store under a string key.
    #[inline]
    pub fn separate_for_name(&mut self) {
        if self.addr() == globals().empty_array.get() {
            *self = Self::hash_with_capacity(FIRST_HASH_CAPACITY as usize);
        }
        self.separate(0);
    }

    /// The element with a key, to write.
    #[inline(always)]
    pub(crate) fn find_mut(&mut self, key: Key<'_>) -> Option<Cell> {
        self.separate(0);
        self.find(key)
    }

    /// The element with a key, to write. A missing one is added as null.
    #[inline(always)]
    pub(crate) fn find_or_add(&mut self, key: Key<'_>) -> Cell {
        match self.find(key) {
            Some(cell) if self.count() == 1 => cell,
            found => self.copy_or_add(key, found),
        }
    }

    #[inline(never)]
    fn copy_or_add(&mut self, key: Key<'_>, found: Option<Cell>) -> Cell {
        if let (None, Key::Str(name)) = (found, key)
            && let Some(cell) = self.try_add_name(name)
        {
            return cell;
        }
        let position = found.map(|cell| self.position_of(cell));
        match (position, key) {
            (Some(_), _) => self.separate(0),
            (None, Key::Int(_)) => self.separate_for_index(),
            (None, Key::Str(_)) => self.separate_for_name(),
        }
        match position {
            Some(position) => self.cell_at(position),
            None => self.add(key, Value::NULL),
        }
    }

    /// Changes the element with a key in place. A missing one is added as null.
    #[inline]
    pub fn update<'k, T>(&mut self, key: impl Into<Key<'k>>, change: impl FnOnce(&mut Value) -> T) -> T {
        self.find_or_add(key.into()).update(change)
    }

    /// Sets an element. If it was a reference, that is replaced, not assigned through.
    #[inline]
    pub fn insert<'k>(&mut self, key: impl Into<Key<'k>>, value: impl Into<Value>) {
        self.find_or_add(key.into()).set(value.into());
    }

    /// Adds an element under a key that the caller knows it to lack.
    #[inline]
    pub fn insert_new(&mut self, key: Key<'_>, value: Value) {
        debug_assert!(!self.contains_key(key));
        match key {
            Key::Int(_) => self.separate_for_index(),
            Key::Str(_) => self.separate_for_name(),
        }
        self.add(key, value);
    }

    /// Sets an element under a string key that is not normalized.
    pub fn insert_named(&mut self, name: impl AsRef<[u8]>, value: impl Into<Value>) {
        self.insert(Key::Str(&Str::from(name.as_ref())), value);
    }

    /// Sets an element under a name that is a literal of ours.
    #[inline(never)]
    pub fn insert_field(&mut self, name: &'static str, value: Value) {
        let name = Str::of_static(name);
        match self.find(Key::Str(&name)) {
            None if let Some(cell) = self.try_add_name(&name) => cell.init(value),
            _ => self.insert(Key::Str(&name), value),
        }
    }

    /// Makes an element a reference, and returns that. A missing one is added as null.
    pub fn make_ref<'k>(&mut self, key: impl Into<Key<'k>>) -> Ref {
        self.find_or_add(key.into()).make_ref()
    }

    /// Appends and gives the new element's cell, unless the largest integer key is taken.
    #[inline(always)]
    pub(crate) fn push_cell(&mut self, value: Value) -> Option<Cell> {
        let index = self.next_index()?;
        self.separate_for_index();
        Some(self.add(Key::Int(index), value))
    }

    /// Appends, or gives `None` if the largest integer key is taken.
    #[inline(always)]
    pub fn try_push(&mut self, value: Value) -> Option<()> {
        self.push_cell(value).map(drop)
    }

    /// Appends to an array whose keys the caller knows to leave room.
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) {
        self.try_push(value.into());
    }

    pub fn remove<'k>(&mut self, key: impl Into<Key<'k>>) -> Option<Value> {
        let position = self.position_of(self.find(key.into())?);
        self.separate(0);
        Some(self.remove_cell(self.cell_at(position)))
    }

    /// Removes the last element, and lets the next append reuse its key, as `array_pop` does.
    pub fn pop(&mut self) -> Option<Value> {
        let position = self.last_position()?;
        self.separate(0);
        if let (Key::Int(index), false) = (self.key_at(position), self.is_packed()) {
            self.data().next_index.update(|next| if next == index.saturating_add(1) { index } else { next });
        }
        let value = self.remove_cell(self.cell_at(position));
        let data = self.data();
        if self.is_packed() && position + 1 == data.used.get() {
            data.used.set(position);
            self.forget_last_position();
            data.first.update(|first| first.min(position));
            self.move_bookmarks(|bookmark| bookmark.min(position));
        }
        data.cursor.set(0);
        Some(value)
    }

    /// One past the last position. Positions order the elements, and may have gaps.
    #[inline(always)]
    pub fn end_position(&self) -> u32 {
        self.data().used.get()
    }

    /// The position of the first element at or after `from`.
    #[inline(always)]
    pub fn position_from(&self, from: u32) -> Option<u32> {
        (from.max(self.data().first.get())..self.end_position()).find(|&at| self.cell_at(at).tag() != Tag::Uninit)
    }

    /// The position of the last element before `end`.
    #[inline]
    pub fn position_before(&self, end: u32) -> Option<u32> {
        (self.data().first.get()..end.min(self.end_position())).rfind(|&at| self.cell_at(at).tag() != Tag::Uninit)
    }

    #[inline(always)]
    pub fn entry_at(&self, position: u32) -> Option<(Key<'_>, &Value)> {
        let value = (position < self.end_position()).then(|| self.borrow_cell(self.cell_at(position)))?;
        (!value.is_uninit()).then(|| (self.key_at(position), value))
    }

    /// The position of the element that `current` gives.
    pub fn cursor(&self) -> Option<u32> {
        self.position_from(self.data().cursor.get())
    }

    /// Moves the cursor to a position, or past the end.
    pub fn set_cursor(&mut self, position: Option<u32>) {
        if self.count() == 1 || position != self.cursor() {
            self.separate(0);
            self.data().cursor.set(position.unwrap_or(self.end_position()));
        }
    }

    /// The position that the cursor is at, be it an element's or not.
    pub(crate) fn cursor_position(&self) -> u32 {
        self.data().cursor.get()
    }

    fn is_pinned(&self) -> bool {
        self.data().flags.get() & Self::PINNED != 0
    }

    /// Whether a table of dynamic properties is also the array that casting its object gives.
    pub(crate) fn is_plain_record(&self) -> bool {
        let is_name = |key| matches!(key, Key::Str(name) if matches!(Key::from(name), Key::Str(_)));
        let is_unmarked = self.data().flags.get() == 0 && self.cursor_position() == 0;
        is_unmarked && self.iter().all(|(key, value)| is_name(key) && value.as_reference().is_none())
    }

    /// Asks that holes stay where they are, here and in copies, as something is holding a position.
    pub fn keep_positions(&self) {
        if !self.is_empty() {
            self.set_flag(Self::PINNED, true);
        }
    }

    pub(crate) fn set_pinned(&mut self, is_pinned: bool) {
        self.separate(0);
        self.set_flag(Self::PINNED, is_pinned);
    }

    fn set_flag(&self, flag: u8, on: bool) {
        self.data().flags.update(|flags| if on { flags | flag } else { flags & !flag });
    }
}

impl Default for Array {
    fn default() -> Self {
        Self::new()
    }
}

/// Makes a list.
impl FromIterator<Value> for Array {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let values = values.into_iter();
        let mut array = Self::with_capacity(values.size_hint().0);
        array.extend(values);
        array
    }
}

impl<'k> FromIterator<(Key<'k>, Value)> for Array {
    fn from_iter<I: IntoIterator<Item = (Key<'k>, Value)>>(entries: I) -> Self {
        let mut entries = entries.into_iter().peekable();
        let size = entries.size_hint().0;
        let mut array = Self::sized_for(entries.peek().map(|(key, _)| *key), size);
        entries.for_each(|(key, value)| array.insert(key, value));
        array
    }
}

impl FromIterator<(KeyBuf, Value)> for Array {
    fn from_iter<I: IntoIterator<Item = (KeyBuf, Value)>>(entries: I) -> Self {
        let mut entries = entries.into_iter().peekable();
        let size = entries.size_hint().0;
        let mut array = Self::sized_for(entries.peek().map(|(key, _)| key.into()), size);
        entries.for_each(|(key, value)| array.insert(&key, value));
        array
    }
}

impl Array {
    /// An empty array with the layout that its first key suggests.
    pub fn sized_for(first_key: Option<Key<'_>>, capacity: usize) -> Self {
        match first_key {
            None => Self::new(),
            Some(Key::Int(0..8)) => Self::with_capacity(capacity),
            Some(_) => Self::hash_with_capacity(capacity),
        }
    }
}
