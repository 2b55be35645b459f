//! Resources: numbered handles to things outside PHP, such as streams.

use std::cell::Cell;
use std::rc::Rc;

use super::object::{add_native, get_native, remove_native};
use super::{Addr, Native, Tag, alloc, counted_handle, view};

#[repr(C)]
pub(super) struct ResourceData {
    count: Cell<u32>,
    id: Cell<u32>,
    /// 0 once closed.
    native: Cell<u32>,
}

const SIZE: u32 = size_of::<ResourceData>() as u32;

counted_handle! {
    /// A PHP resource.
    Resource, ResourceData, Tag::Resource
}

pub(super) fn free(addr: Addr) {
    // SAFETY: the resource is dead, but its memory is not yet freed.
    remove_native(&unsafe { view::<ResourceData>(addr) }.native);
    alloc::free(addr, SIZE);
}

impl Resource {
    pub(crate) fn new(id: u32, native: Rc<dyn Native>) -> Self {
        let resource = Self::adopt(alloc::allocate(SIZE));
        resource.data().count.set(1);
        resource.data().id.set(id);
        resource.data().native.set(add_native(native));
        resource
    }

    pub fn id(&self) -> u32 {
        self.data().id.get()
    }

    /// What it stands for, if it is open and of that type.
    pub fn native<T: Native>(&self) -> Option<Rc<T>> {
        (get_native(self.data().native.get())? as Rc<dyn std::any::Any>).downcast().ok()
    }

    /// The name of its type, or `None` once closed.
    pub fn kind(&self) -> Option<&'static str> {
        Some(get_native(self.data().native.get())?.resource_kind())
    }

    pub fn close(&self) {
        remove_native(&self.data().native);
    }
}
