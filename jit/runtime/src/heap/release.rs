//! Dropping counts, and freeing what dies, however deeply it is nested.

use super::layout::RELEASE_LEVEL;
use super::{Addr, Object, Tag, array, count_of, globals, object, reference, resource, state, string};

/// Past this many levels, what dies waits on a list instead of the native stack.
const MAX_DEPTH: u32 = 100;

#[inline(always)]
pub(super) fn release(tag: Tag, addr: Addr) {
    let count = count_of(addr);
    count.update(|count| count - 1);
    if count.get() == 0 {
        free(tag, addr);
    }
}

/// Frees a thing whose count compiled code has taken to zero.
///
/// # Safety
/// `addr` must be such a thing, of the type that `tag` says.
#[inline]
pub unsafe fn release_dead(tag: u32, addr: Addr) {
    free(Tag::ALL[tag as usize], addr);
}

/// It can't unwind, which spares every holder of a value the code to clean up after that.
#[inline(never)]
extern "C" fn free(tag: Tag, addr: Addr) {
    if tag == Tag::Str {
        return string::free(addr);
    }
    let depth = &globals().release_depth;
    if depth.get() >= MAX_DEPTH * RELEASE_LEVEL {
        depth.update(|depth| depth | 1);
        return state().postponed.borrow_mut().push((tag, addr));
    }
    depth.update(|depth| depth + RELEASE_LEVEL);
    free_container(tag, addr);
    if depth.get() == RELEASE_LEVEL | 1 {
        free_postponed();
    }
    depth.update(|depth| depth - RELEASE_LEVEL);
}

#[inline(always)]
fn free_container(tag: Tag, addr: Addr) {
    match tag {
        Tag::Array => array::free(addr),
        Tag::Object => object::free(addr),
        Tag::Ref => reference::free(addr),
        _ => resource::free(addr),
    }
}

/// Frees what was nested too deeply. The outermost release does this last.
#[cold]
pub fn free_postponed() {
    let next = || state().postponed.borrow_mut().pop();
    while let Some((tag, addr)) = next() {
        free_container(tag, addr);
    }
    globals().release_depth.set(RELEASE_LEVEL);
}

/// Has every container that dies from now on wait on the list, which nothing then goes through.
pub(super) fn stop_freeing() {
    globals().release_depth.set(MAX_DEPTH * RELEASE_LEVEL);
}

/// Pushes the objects whose destructors are due, so that they pop in the order that they died.
pub(crate) fn take_destructible(due: &mut impl Extend<Object>) {
    due.extend(state().destructible.borrow_mut().drain(..).rev());
}
