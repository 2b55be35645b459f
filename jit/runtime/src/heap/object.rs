//! Objects: a header, and then a fixed run of slots.
//!
//! The first slots are the declared properties. Closures and generators keep their state in further,
//! hidden slots, where compiled code and the cycle collector can reach it.

use std::any::{Any, TypeId};
use std::cell::Cell as Field;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use super::layout::{OBJECT_SLOTS, VALUE};
use super::{Addr, Array, Cell, Interrupts, Tag, Value, alloc, counted_handle, globals, state};
use crate::ClassId;

#[repr(C)]
pub(super) struct ObjectData {
    count: Field<u32>,
    pub flags: Field<u32>,
    pub class: Field<u32>,
    pub handle: Field<u32>,
    /// The array of undeclared properties, or 0.
    pub dynamic: Field<Addr>,
    pub native: Field<u32>,
    /// How many slots hold values. It is less than `capacity` only in a generator.
    pub used: Field<u32>,
    pub capacity: Field<u32>,
}

counted_handle! {
    /// A PHP object.
    Object, ObjectData, Tag::Object
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectFlags(pub u32);

impl ObjectFlags {
    pub const NONE: Self = Self(0);
    /// PHP must run before it is freed: its destructor, or a generator's `finally`.
    pub const DESTRUCTIBLE: Self = Self(1);
    /// It is being cloned, so its readonly properties may be written again.
    pub const CLONING: Self = Self(1 << 1);
    /// Its class has hooks or `__set`, so an inherited property may not be a plain slot.
    pub const INTERCEPTS: Self = Self(1 << 8);
    /// It is a closure made from a named function, which it passes that function's own context.
    pub const WRAPS: Self = Self(1 << 9);
    /// Its [`Native::scalar`] says what it is as a boolean or a number. Only a `SimpleXMLElement` has this.
    pub const SCALAR: Self = Self(1 << 10);
    /// Something holds it weakly, and must hear of its death.
    pub const WATCHED: Self = Self(1 << 2);
    /// The cycle collector passes over it. See [`super::inert`].
    pub(super) const INERT: Self = Self(1 << 3);
    /// The flags that make freeing it more than releasing what it holds.
    pub const DIES_NOTICED: Self = Self(Self::DESTRUCTIBLE.0 | Self::WATCHED.0 | Self::INERT.0);
}

/// Rust state attached to an object or a resource.
pub trait Native: Any {
    /// Visits each value that it owns, once, for the cycle collector. Missing one only leaks a cycle.
    fn trace(&self, _visit: &mut dyn FnMut(&Value)) {}

    /// The state for a clone of the object, or `None` if it can't be cloned.
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        None
    }

    /// For an object with [`ObjectFlags::SCALAR`], whether it is truthy, and the text that its number is read from.
    fn scalar(&self) -> (bool, Vec<u8>) {
        (true, Vec::new())
    }

    /// What `get_resource_type` calls it.
    fn resource_kind(&self) -> &'static str {
        "Unknown"
    }

    /// Visits the values that it holds only for as long as an object lives, each with that object's id.
    fn trace_weakly(&self, _visit: &mut dyn FnMut(u32, &Value)) {}

    /// Whether a resource must be [closed](Self::close) before it goes. If not, dropping this is enough.
    fn needs_closing(&self) -> bool {
        false
    }

    /// Ends a resource that has lost its last owner, or is still open when the script ends. It may run PHP.
    fn close(&self, _vm: &mut crate::Vm) -> crate::Result<()> {
        Ok(())
    }
}

/// The natives in a heap. An index is one more than the position, so that 0 means none.
#[derive(Default)]
pub(super) struct Natives {
    /// Each is beside its own type, which saves asking it.
    entries: Vec<Option<(TypeId, Rc<dyn Native>)>>,
    free: Vec<u32>,
}

pub(super) fn add_native(native: Rc<dyn Native>) -> u32 {
    let natives = &mut *state().natives.borrow_mut();
    let index = natives.free.pop().unwrap_or_else(|| {
        natives.entries.push(None);
        natives.entries.len() as u32
    });
    natives.entries[index as usize - 1] = Some(((&*native as &dyn Any).type_id(), native));
    index
}

#[inline]
pub(super) fn get_native(index: u32) -> Option<Rc<dyn Native>> {
    let position = index.checked_sub(1)?;
    Some(state().natives.borrow().entries.get(position as usize)?.as_ref()?.1.clone())
}

pub(super) fn remove_native(index: &Field<u32>) {
    let Some(position) = index.take().checked_sub(1) else { return };
    let mut natives = state().natives.borrow_mut();
    let native = natives.entries.get_mut(position as usize).and_then(Option::take);
    natives.free.push(position + 1);
    // Dropping it may release values that have natives of their own.
    drop(natives);
    drop(native);
}

#[inline]
pub(super) fn free(addr: Addr) {
    let object = ManuallyDrop::new(Object::adopt(addr));
    let data = object.data();
    if object.has(ObjectFlags::DIES_NOTICED) {
        if object.has(ObjectFlags::DESTRUCTIBLE) {
            data.count.set(1);
            return ManuallyDrop::into_inner(object).queue_destructor();
        }
        object.stop_being_inert();
        if object.has(ObjectFlags::WATCHED) {
            object.notify_watchers();
        }
    }
    object.release_contents();
    globals().objects.remove(data.handle.get());
    alloc::free(addr, OBJECT_SLOTS + data.capacity.get() * VALUE);
}

impl Object {
    /// Makes an object whose first slots are `values`, with room for `capacity` in all.
    #[inline]
    pub fn new(class: ClassId, flags: ObjectFlags, capacity: u32, values: impl IntoIterator<Item = Value>) -> Self {
        let object = Self::adopt(alloc::allocate(OBJECT_SLOTS + capacity * VALUE));
        let data = object.data();
        data.count.set(1);
        data.flags.set(flags.0);
        data.class.set(class.0);
        data.handle.set(globals().objects.add(object.addr()));
        data.dynamic.set(0);
        data.native.set(0);
        data.capacity.set(capacity);
        let cells = object.first_slot().run(capacity);
        data.used.set(cells.zip(values).map(|(cell, value)| cell.init(value)).count() as u32);
        object
    }

    /// The live object with this id.
    pub fn with_id(id: u32) -> Option<Self> {
        let object = ManuallyDrop::new(Self::adopt(globals().objects.get(id)?));
        (object.count() > 0).then(|| Self::clone(&object))
    }

    #[inline(always)]
    pub fn class_id(&self) -> ClassId {
        ClassId(self.data().class.get())
    }

    /// Changes the class to one with the same slots.
    pub(crate) fn set_class(&self, class: ClassId) {
        self.stop_being_inert();
        self.data().class.set(class.0);
    }

    /// The object whose slot `index` is `cell`.
    pub(crate) fn around(cell: Cell, index: u32) -> Self {
        Self::clone(&ManuallyDrop::new(Self::adopt(cell.0 - index * VALUE - OBJECT_SLOTS)))
    }

    /// The number that `var_dump` and `spl_object_id` show.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        self.data().handle.get()
    }

    #[inline(always)]
    pub fn has(&self, flags: ObjectFlags) -> bool {
        self.data().flags.get() & flags.0 != 0
    }

    #[inline]
    pub fn mark(&self, flags: ObjectFlags, on: bool) {
        self.data().flags.update(|old| if on { old | flags.0 } else { old & !flags.0 });
    }

    #[inline(always)]
    fn first_slot(&self) -> Cell {
        Cell(self.addr() + OBJECT_SLOTS)
    }

    #[inline(always)]
    pub(crate) fn slot(&self, index: u32) -> Cell {
        debug_assert!(index <= self.data().capacity.get());
        self.first_slot().nth(index)
    }

    #[inline(always)]
    pub fn slot_count(&self) -> u32 {
        self.data().used.get()
    }

    /// Says how many slots own values, after the caller has moved some in or out.
    #[inline(always)]
    pub(crate) fn set_slot_count(&self, used: u32) {
        debug_assert!(used <= self.data().capacity.get());
        self.data().used.set(used);
    }

    /// A copy of what is in a slot, which may be undefined or a reference.
    pub fn slot_value(&self, index: u32) -> Value {
        if index < self.slot_count() { self.slot(index).get() } else { Value::UNINIT }
    }

    /// Sets the first properties that a built-in class declares, without any check.
    pub fn fill_first_slots(&self, values: impl IntoIterator<Item = Value>) {
        self.first_slot().run(self.slot_count()).zip(values).for_each(|(cell, value)| cell.set(value));
    }

    /// The undeclared properties, under string keys that are not normalized.
    pub fn dynamic_props(&self) -> Option<Array> {
        let addr = self.data().dynamic.get();
        (addr != 0).then(|| Array::clone(&ManuallyDrop::new(Array::adopt(addr))))
    }

    /// Changes the undeclared properties in place. `change` must not run PHP.
    pub fn update_dynamic_props<T>(&self, change: impl FnOnce(&mut Array) -> T) -> T {
        self.stop_being_inert();
        let addr = self.data().dynamic.take();
        let mut props = if addr == 0 { Array::new() } else { Array::adopt(addr) };
        let result = change(&mut props);
        self.data().dynamic.set(props.into_addr());
        result
    }

    pub(crate) fn replace_dynamic_props(&self, props: Option<Array>) {
        self.stop_being_inert();
        let old = self.data().dynamic.replace(props.map_or(0, Array::into_addr));
        if old != 0 {
            drop(Array::adopt(old));
        }
    }

    pub(crate) fn clear_native(&self) {
        remove_native(&self.data().native);
    }

    #[inline]
    pub fn any_native(&self) -> Option<Rc<dyn Native>> {
        get_native(self.data().native.get())
    }

    /// See [`Native::scalar`].
    #[inline]
    pub fn scalar(&self) -> Option<(bool, Vec<u8>)> {
        if self.has(ObjectFlags::SCALAR) { Some(self.any_native()?.scalar()) } else { None }
    }

    #[inline]
    pub fn native<T: Native>(&self) -> Option<Rc<T>> {
        let position = self.data().native.get().checked_sub(1)?;
        let natives = state().natives.borrow();
        let (kind, native) = natives.entries.get(position as usize)?.as_ref()?;
        // SAFETY: `add_native` has noted the type that the pointer was made from.
        (*kind == TypeId::of::<T>()).then(|| unsafe { Rc::from_raw(Rc::into_raw(native.clone()).cast()) })
    }

    /// Looks at its native without taking a count. `look` must free no object, and give none a native.
    #[inline]
    pub fn peek_native<T: Native, R>(&self, look: impl FnOnce(&T) -> R) -> Option<R> {
        let position = self.data().native.get().checked_sub(1)?;
        let natives = state().natives.borrow();
        let (kind, native) = natives.entries.get(position as usize)?.as_ref()?;
        // SAFETY: `add_native` has noted the type that the pointer was made from.
        (*kind == TypeId::of::<T>()).then(|| look(unsafe { &*Rc::as_ptr(native).cast() }))
    }

    pub fn set_native(&self, native: Rc<dyn Native>) {
        self.stop_being_inert();
        remove_native(&self.data().native);
        self.data().native.set(add_native(native));
    }

    pub(super) fn queue_destructor(self) {
        self.mark(ObjectFlags::DESTRUCTIBLE, false);
        state().destructible.borrow_mut().push(self);
        Interrupts::DESTRUCTORS.raise();
    }

    /// Releases everything that the object owns, which leaves its slots undefined.
    #[inline]
    pub(crate) fn release_contents(&self) {
        let data = self.data();
        if data.native.get() != 0 {
            remove_native(&data.native);
        }
        if data.dynamic.get() != 0 {
            drop(Array::adopt(data.dynamic.take()));
        }
        self.first_slot().run(data.used.get()).for_each(Cell::clear);
    }
}

/// Identity, as `===` has it.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.addr() == other.addr()
    }
}

impl Eq for Object {}
