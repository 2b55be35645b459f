//! Places that hold a value: variables, stack cells, elements and properties.

use std::mem::ManuallyDrop;

use super::layout::{REF_VALUE, VALUE};
use super::{Addr, Ref, Tag, Value, alloc, pointer};

/// The address of a value in the heap.
///
/// A cell doesn't keep its container alive or in place, so it must not be held while PHP runs or
/// while its array changes. Only the VM handles cells; built-ins see owned and borrowed values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(pub(super) Addr);

impl Cell {
    /// Where it is in the process, rather than in the heap.
    pub(crate) fn native_address(self) -> usize {
        super::pointer::<u8>(self.0).addr()
    }

    /// A run of undefined cells that stay put until [`Cell::free_run`].
    pub(crate) fn allocate_run(length: u32) -> Self {
        let first = Self(alloc::allocate(length.max(1) * VALUE));
        first.run(length).for_each(|cell| cell.init(Value::UNINIT));
        first
    }

    pub(crate) fn free_run(self, length: u32) {
        self.run(length).for_each(Self::clear);
        alloc::free(self.0, length.max(1) * VALUE);
    }

    /// The cell at an address that the VM or compiled code has worked out.
    ///
    /// # Safety
    /// `addr` must be that of a value in the entered heap.
    #[inline(always)]
    pub unsafe fn at(addr: Addr) -> Self {
        Self(addr)
    }

    #[inline(always)]
    pub fn addr(self) -> Addr {
        self.0
    }

    /// The cell `index` places on, in the same run.
    #[inline(always)]
    pub(crate) fn nth(self, index: u32) -> Self {
        Self(self.0 + index * VALUE)
    }

    #[inline(always)]
    pub(crate) fn run(self, length: u32) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<> {
        (0..length).map(move |index| self.nth(index))
    }

    /// The value, without a count of its own. It is good until the cell is next written.
    #[inline(always)]
    pub fn peek(self) -> ManuallyDrop<Value> {
        let value = pointer::<Value>(self.0);
        // SAFETY: a cell holds a value. The fields are read apart, as they were written: one wide
        // load would stall on the two stores.
        ManuallyDrop::new(unsafe { Value::from_parts((*value).tag, (*value).payload) })
    }

    #[inline(always)]
    pub fn tag(self) -> Tag {
        self.peek().tag()
    }

    /// A copy of what is here, even if that is a reference.
    #[inline(always)]
    pub fn get(self) -> Value {
        Value::clone(&self.peek())
    }

    /// A copy of the value, looking through a reference.
    #[inline(always)]
    pub fn read(self) -> Value {
        self.target().get()
    }

    /// The cell inside the reference that is here, or else this one.
    #[inline(always)]
    pub fn target(self) -> Self {
        let value = self.peek();
        if value.tag() != Tag::Ref {
            return self;
        }
        std::hint::cold_path();
        Self(value.payload() as Addr + REF_VALUE)
    }

    /// Fills a cell that owns nothing.
    #[inline(always)]
    pub(crate) fn init(self, value: Value) {
        let (tag, payload) = value.into_parts();
        let place = pointer::<Value>(self.0);
        // SAFETY: a cell has room for a value.
        unsafe { ((*place).payload, (*place).tag) = (payload, tag) };
    }

    /// Moves the value out of a cell that will be treated as owning nothing.
    #[inline(always)]
    pub(crate) fn move_out(self) -> Value {
        ManuallyDrop::into_inner(self.peek())
    }

    /// Makes a run of cells that own nothing undefined. Only a property's payload matters then.
    #[inline(always)]
    pub(crate) fn undefine_run(self, length: u32) {
        let first = pointer::<Value>(self.0);
        for index in 0..length as usize {
            // SAFETY: the run has that many cells. A volatile store keeps this short loop from being unrolled.
            unsafe { (&raw mut (*first.add(index)).tag).write_volatile(Tag::Uninit) };
        }
    }

    #[inline(always)]
    pub(crate) fn replace(self, value: Value) -> Value {
        let old = self.move_out();
        self.init(value);
        old
    }

    #[inline(always)]
    pub(crate) fn set(self, value: Value) {
        drop(self.replace(value));
    }

    #[inline(always)]
    pub(crate) fn take(self) -> Value {
        self.replace(Value::UNINIT)
    }

    #[inline(always)]
    pub(crate) fn clear(self) {
        self.set(Value::UNINIT);
    }

    /// Changes the value in place. `change` must not run PHP, or reach this cell another way.
    #[inline(always)]
    pub(crate) fn update<T>(self, change: impl FnOnce(&mut Value) -> T) -> T {
        // SAFETY: a cell holds a value, and `change` has the only access to it.
        change(unsafe { &mut *pointer(self.0) })
    }

    /// Makes the cell a reference if it isn't one, and returns that. Undefined becomes null.
    pub(crate) fn make_ref(self) -> Ref {
        let reference = self.move_out().into_reference().unwrap_or_else(|value| Ref::new(value.or_null()));
        self.init(reference.clone().into());
        reference
    }

    /// # Safety
    /// The cell must stay alive and unwritten for `'a`.
    #[inline(always)]
    pub(super) unsafe fn borrow<'a>(self) -> &'a Value {
        // SAFETY: the caller's promise.
        unsafe { &*pointer(self.0) }
    }
}
