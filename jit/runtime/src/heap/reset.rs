//! Ending a request: its heap is dropped whole, without visiting what is in it.

use std::fmt;

use super::{ObjectFlags, Resource, alloc, collect, globals, lasting, lowering, release, state};

/// Has the values that are released from now until the [`reset`] left as they are, which saves freeing each.
pub(crate) fn abandon_values() {
    release::stop_freeing();
}

/// Empties the request's heap and slots. Nothing outside the heap may still hold one of the request's values.
pub(crate) fn reset() {
    abandon_values();
    let state = state();
    // Dropping the natives closes their files.
    drop(state.natives.take());
    state.resources.take();
    state.watchers.take();
    state.bookmarks.take();
    state.postponed.take();
    state.destructible.take().into_iter().for_each(std::mem::forget);
    state.collector.restart();
    state.tallies.take();
    state.candidates.take();
    lasting::reset(alloc::peak_of_request());
    state.allocator.replace(alloc::Allocator::new(state.pages.borrow().size()));
    state.pages.borrow_mut().reset(globals().poisons.get().then_some(alloc::POISON));
    globals().reset();
}

/// What is left of a request's heap when all that should hold it has let go. Each has lost a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaks {
    objects: usize,
    references: usize,
    /// Of everything, strings and arrays included.
    bytes: u64,
}

/// Has no more destructors run, so that what is released is freed at once.
pub(crate) fn cancel_destructors() {
    collect::live_objects().for_each(|object| object.mark(ObjectFlags::DESTRUCTIBLE, false));
    release::take_destructible(&mut Vec::new());
    Resource::all().iter().for_each(Resource::close);
    while Resource::take_released().is_some() {}
}

/// Releases the request slots and frees the cycles, and then counts what is left.
pub(crate) fn find_leaks() -> Option<Leaks> {
    lasting::release_slots();
    lowering::forget_last_name();
    collect::collect_cycles(|_| false);
    let (objects, references) = (&globals().objects, &globals().references);
    let bytes = alloc::bytes_in_use() - u64::from(objects.bytes() + references.bytes());
    (bytes > 0).then(|| Leaks { objects: objects.count(), references: references.count(), bytes })
}

impl fmt::Display for Leaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { objects, references, bytes } = self;
        write!(
            f,
            "{objects} objects and {references} references have leaked, and {bytes} bytes with strings and arrays"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::{Heap, Lasting, RequestSlot};
    use crate::{Array, Ref, Str, Value};

    fn leaks_of(make: impl FnOnce() -> Value) -> Option<Leaks> {
        let heap = Heap::new(1).unwrap();
        heap.within(|| {
            std::mem::forget(make());
            find_leaks()
        })
    }

    #[test]
    fn each_kind_of_value_counts_as_a_leak() {
        assert_eq!(leaks_of(|| 7.into()), None);
        assert_eq!(leaks_of(|| "a string".into()), Some(Leaks { objects: 0, references: 0, bytes: 24 }));
        assert_eq!(leaks_of(|| Array::with_capacity(1).into()), Some(Leaks { objects: 0, references: 0, bytes: 56 }));
        assert_eq!(leaks_of(|| Ref::new(Value::NULL).into()), Some(Leaks { objects: 0, references: 1, bytes: 32 }));
    }

    #[test]
    fn a_reset_keeps_lasting_data_and_empties_the_rest() {
        let heap = Heap::new(1).unwrap();
        heap.within(|| {
            alloc::poison_freed_blocks();
            let mut array = Array::new();
            array.insert_named("key", "value");
            let lasting = Lasting::copy_of(&array.into()).unwrap();
            let slot = RequestSlot::new();
            slot.set("of the request");
            reset();
            assert!(!slot.is_set());
            assert_eq!(alloc::bytes_in_use(), 0);
            assert_eq!(lasting.get().as_array().unwrap().get_named("key").unwrap().as_str(), Some(&Str::from("value")));
        })
    }

    #[test]
    fn lasting_counts_are_set_again_before_they_can_wrap() {
        let heap = Heap::new(1).unwrap();
        heap.within(|| {
            let first = Str::empty().count();
            std::mem::forget(Str::empty());
            lasting::reset(1 << 20);
            assert_eq!(Str::empty().count(), first + 1);
            lasting::reset(16 << 30);
            assert_eq!(Str::empty().count(), first);
        })
    }
}
