//! Changing many of an array's elements at once, and where it is if nothing shares it.

use super::{Array, Key};
use crate::heap::Value;

impl Array {
    /// Whether merging it with nothing would make the same array, down to its cursor and the key that appending takes.
    pub fn merges_as_it_is(&self) -> bool {
        self.cursor_position() == 0
            && !self.is_pinned()
            && !self.has_bookmarks()
            && (self.as_slice().is_some() || self.has_only_had_names())
    }

    /// Appends the values of an array under integer keys, and copies those under string keys, as `array_merge` does.
    /// The caller knows that the keys leave room.
    pub fn merge(&mut self, more: &Self) {
        self.separate(more.len() as u32);
        if more.len() >= crate::heap::beacon::LARGE_ARRAY as usize {
            crate::heap::beacon::note_copy((more.len() * size_of::<Value>()) as u32);
        }
        match more.as_slice() {
            Some(values) => self.extend(values.iter().map(Value::copy_element)),
            None => self.extend_renumbered(more),
        }
    }

    /// Copies entries, keeping string keys and numbering the rest afresh.
    #[inline]
    pub fn extend_renumbered<'a>(&mut self, entries: impl IntoIterator<Item = (Key<'a>, &'a Value)>) {
        for (key, value) in entries {
            match key {
                Key::Int(_) => self.push(value.copy_element()),
                Key::Str(_) => self.insert(key, value.copy_element()),
            }
        }
    }

    /// Adds the elements whose keys it lacks, as `+=` does.
    pub fn unite(&mut self, more: &Self) {
        for (key, value) in more {
            if !self.contains_key(key) {
                self.separate(1);
                self.add(key, value.copy_element());
            }
        }
    }

    /// Does what `array_shift` does, unless the array is empty or its keys would need numbering afresh.
    pub fn shift(&mut self) -> Option<Value> {
        if self.has_only_had_names() {
            let position = self.position_from(0)?;
            self.separate(0);
            self.data().cursor.set(0);
            return Some(self.remove_cell(self.cell_at(position)));
        }
        let left = self.as_slice()?.len().checked_sub(1)? as u32;
        self.separate(0);
        let (value, data) = (self.cell_at(0).move_out(), self.data());
        self.cell_at(0).nth(1).move_run(self.cell_at(0), left);
        data.len.set(left);
        data.used.set(left);
        data.cursor.set(0);
        self.move_bookmarks(|bookmark| bookmark.saturating_sub(1));
        Some(value)
    }

    /// Replaces a run of a list's elements by moving the rest, and gives what it took out. `None` if it is no plain
    /// list, or a loop stands in it.
    pub fn splice_list<'v>(
        &mut self,
        range: std::ops::Range<usize>,
        additions: impl ExactSizeIterator<Item = &'v Value>,
    ) -> Option<Self> {
        let after = self.as_slice().filter(|_| !self.has_bookmarks())?.get(range.end..)?.len() as u32;
        let (start, end, added) = (range.start as u32, range.end as u32, additions.len() as u32);
        self.separate(added);
        self.reserve_in_list(additions.len().saturating_sub(range.len()));
        let removed = Self::from_run(self.cell_at(start), end - start);
        self.cell_at(end).move_run(self.cell_at(start + added), after);
        self.cell_at(start).run(added).zip(additions).for_each(|(cell, value)| cell.init(value.copy_element()));
        let data = self.data();
        data.len.set(start + added + after);
        data.used.set(start + added + after);
        data.cursor.set(0);
        data.first.set(0);
        self.forget_last_position();
        Some(removed)
    }

    /// Makes room for so many more elements, if it is a list without holes.
    #[inline]
    fn reserve_in_list(&self, extra: usize) {
        let (data, needed) = (self.data(), self.len().saturating_add(extra));
        if needed > data.capacity.get() as usize && self.as_slice().is_some() {
            self.grow_packed(u32::try_from(needed).unwrap_or(u32::MAX).max(data.capacity.get() * 2));
        }
    }

    /// Appends to a list for as long as it has room.
    #[inline(always)]
    fn fill_spare_room(&mut self, values: &mut impl Iterator<Item = Value>) {
        let data = self.data();
        let (used, len) = (data.used.get(), data.len.get());
        let room = if self.is_packed() { data.capacity.get() - used } else { 0 };
        for ((cell, added), value) in self.cell_at(used).run(room).zip(1..).zip(values) {
            cell.init(value);
            data.used.set(used + added);
            data.len.set(len + added);
        }
    }
}

/// Appends, where the caller knows that the keys leave room.
impl Extend<Value> for Array {
    #[inline]
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        let mut values = values.into_iter().fuse();
        self.separate(values.size_hint().0 as u32);
        self.reserve_in_list(values.size_hint().0);
        self.fill_spare_room(&mut values);
        values.for_each(|value| self.push(value));
    }
}
