//! Taking small blocks from the allocator's free lists, and giving them back. A size is a multiple of 8, and at
//! most [`FINE_BYTES`].

use howdah_runtime::heap::POISON;
use howdah_runtime::heap::layout::*;

use super::{Body, Expr, Linkage, Operand, Var, globals};
use crate::wasm::structured::Label;

/// The address of the list for a size. There is a 4-byte head for each 8 bytes of size.
fn list_for(body: &mut Body, linkage: &Linkage<'_>, size: Expr) -> Var {
    let first = free_list(0).expect("no size is smaller");
    body.var(globals(linkage) + first + (size >> 1))
}

/// Takes a block, or jumps if the list is empty.
pub fn take(body: &mut Body, linkage: &Linkage<'_>, size: impl Into<Expr>, otherwise: Label) -> Var {
    let list = list_for(body, linkage, size.into());
    let block = body.var(list.load(0));
    body.jump_if(block.equals_zero(), otherwise);
    body.store(list, 0, block.load(0));
    block
}

pub fn give_back(body: &mut Body, linkage: &Linkage<'_>, block: Var, size: impl Into<Expr>) {
    let size = body.var(size);
    if linkage.asserts {
        body.after([block.into(), u32::from(POISON).into(), size.into()]).memory_fill(0);
    }
    let list = list_for(body, linkage, size.into());
    body.store(block, 0, list.load(0));
    body.store(list, 0, block);
}

/// The address of a number's entry in the table of objects or of references, which is at an offset in the globals.
pub fn handle_entry(linkage: &Linkage<'_>, table: u32, handle: Var) -> Expr {
    globals(linkage).load(table + HANDLES_ENTRIES) + handle * 4
}

/// Puts a number on its table's free list.
pub fn free_handle(body: &mut Body, linkage: &Linkage<'_>, table: u32, handle: Expr) {
    let handle = body.var(handle);
    let next = globals(linkage).load(table + HANDLES_FIRST_FREE);
    body.store(handle_entry(linkage, table, handle), 0, (next << 1) | 1);
    body.store(globals(linkage), table + HANDLES_FIRST_FREE, handle);
}
