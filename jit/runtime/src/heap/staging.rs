//! Making the lists and objects that compiled code has done without, when it takes an exit.
//!
//! The exit **stages** each in a run of cells at a fixed address: a header, and then its elements or slots. The
//! header is null for a list, and for an object it is the number that has been kept for it.

use super::{Addr, Array, Cell, Object, ObjectFlags, Tag, Value, globals};
use crate::ClassId;

/// Keeps the next object's number from all others, so that they get the numbers that they would have got.
pub fn take_handle() -> u32 {
    globals().objects.reserve()
}

/// Makes what has been staged, or gives a further count of it if that has been done.
///
/// # Safety
/// `header` must start such a run, of this length.
pub unsafe fn make(header: Addr, length: u32, class: ClassId, flags: ObjectFlags) -> Value {
    let header = Cell(header);
    let made = match header.tag() {
        Tag::Null => Value::from(Array::from_run(header.nth(1), length)),
        Tag::Int => {
            // The newest free number is the next to be taken.
            globals().objects.remove(header.peek().payload() as u32);
            Object::new(class, flags, length, header.nth(1).run(length).map(Cell::move_out)).into()
        }
        _ => return header.get(),
    };
    // The header has no count of its own.
    header.init(made);
    header.move_out()
}
