//! References: the shared cells that `&` makes.

use std::cell::Cell as Field;

use super::layout::REF_VALUE;
use super::{Addr, Cell, Tag, Value, alloc, counted_handle, globals, view};

#[repr(C)]
pub(super) struct RefData {
    count: Field<u32>,
    pub handle: Field<u32>,
    /// The first of the typed properties bound to it, as an index into the VM's table, or 0.
    pub constraints: Field<u32>,
    padding: u32,
}

const SIZE: u32 = REF_VALUE + super::layout::VALUE;

counted_handle! {
    /// A PHP reference. What it holds is never undefined, and never another reference.
    Ref, RefData, Tag::Ref
}

pub(super) fn free(addr: Addr) {
    // SAFETY: the reference is dead, but its memory is not yet freed.
    globals().references.remove(unsafe { view::<RefData>(addr) }.handle.get());
    let value = Cell(addr + REF_VALUE).move_out();
    alloc::free(addr, SIZE);
    drop(value);
}

impl Ref {
    pub fn new(value: Value) -> Self {
        let reference = Self::adopt(alloc::allocate(SIZE));
        let data = reference.data();
        data.count.set(1);
        data.constraints.set(0);
        data.handle.set(globals().references.add(reference.addr()));
        reference.cell().init(value);
        reference
    }

    #[inline(always)]
    pub(crate) fn cell(&self) -> Cell {
        Cell(self.addr() + REF_VALUE)
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        self.cell().get()
    }

    /// Stores a value without regard to typed properties: see [`crate::Vm::assign_ref`].
    #[inline(always)]
    pub fn set_unchecked(&self, value: Value) {
        self.cell().set(value);
    }

    /// Changes the value without copying it. Meanwhile, others see the reference as null.
    #[inline]
    pub fn update<T>(&self, change: impl FnOnce(&mut Value) -> T) -> T {
        let mut value = self.cell().replace(Value::NULL);
        let result = change(&mut value);
        self.cell().set(value);
        result
    }

    #[inline(always)]
    pub(crate) fn constraints(&self) -> &Field<u32> {
        &self.data().constraints
    }
}
