//! Where an element is, for compiled code. Outside this crate, safe Rust gets only a number, which it can't follow.

use super::{Array, Key};
use crate::heap::{Addr, Cell, Value};

impl Array {
    #[inline(always)]
    pub fn address_of(&self, key: Key<'_>) -> Option<Addr> {
        self.find(key).map(Cell::addr)
    }

    /// A missing element is added as null.
    #[inline(always)]
    pub fn address_to_write(&mut self, key: Key<'_>) -> Addr {
        self.find_or_add(key).addr()
    }

    /// Appends null, unless the largest integer key is taken.
    #[inline(always)]
    pub fn address_of_new_last(&mut self) -> Option<Addr> {
        self.push_cell(Value::NULL).map(Cell::addr)
    }
}
