//! Resources: numbered handles to things outside PHP, such as streams.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::object::{add_native, get_native, remove_native};
use super::{Addr, Interrupts, Native, Tag, alloc, count_of, counted_handle, state};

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

/// The resources in a heap.
#[derive(Default)]
pub(super) struct Resources {
    by_id: BTreeMap<u32, Addr>,
    /// Those that have lost their last owner, and wait to be closed. The queue holds one count of each.
    released: VecDeque<Addr>,
}

pub(super) fn free(addr: Addr) {
    let resource = std::mem::ManuallyDrop::new(Resource::adopt(addr));
    if resource.any_native().is_some_and(|native| native.needs_closing()) {
        resource.data().count.set(1);
        state().resources.borrow_mut().released.push_back(addr);
        return Interrupts::DESTRUCTORS.raise();
    }
    state().resources.borrow_mut().by_id.remove(&resource.id());
    resource.close();
    alloc::free(addr, SIZE);
}

impl Resource {
    pub(crate) fn new(id: u32, native: Rc<dyn Native>) -> Self {
        let resource = Self::adopt(alloc::allocate(SIZE));
        resource.data().count.set(1);
        resource.data().id.set(id);
        resource.data().native.set(add_native(native));
        state().resources.borrow_mut().by_id.insert(id, resource.addr());
        resource
    }

    fn share(addr: Addr) -> Self {
        count_of(addr).update(|count| count + 1);
        Self::adopt(addr)
    }

    /// The resource with this number, for as long as anything holds it.
    pub fn with_id(id: u32) -> Option<Self> {
        state().resources.borrow().by_id.get(&id).copied().map(Self::share)
    }

    /// Oldest first.
    pub fn all() -> Vec<Self> {
        state().resources.borrow().by_id.values().copied().map(Self::share).collect()
    }

    /// The next one that has lost its last owner, and is due to be closed.
    pub(crate) fn take_released() -> Option<Self> {
        state().resources.borrow_mut().released.pop_front().map(Self::adopt)
    }

    pub(crate) fn any_native(&self) -> Option<Rc<dyn Native>> {
        get_native(self.data().native.get())
    }

    pub fn id(&self) -> u32 {
        self.data().id.get()
    }

    /// What it stands for, if it is open and of that type.
    pub fn native<T: Native>(&self) -> Option<Rc<T>> {
        (self.any_native()? as Rc<dyn std::any::Any>).downcast().ok()
    }

    /// The name of its type, or `None` once closed.
    pub fn kind(&self) -> Option<&'static str> {
        Some(self.any_native()?.resource_kind())
    }

    pub fn close(&self) {
        remove_native(&self.data().native);
    }
}
