//! Truth, references and globals.

use howdah_runtime::Tag;
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::heap::layout::*;

use super::blocks::{self, handle_entry};
use super::{Body, Linkage, Operand, Var, globals, increment, leave_any_to, leave_to};
use crate::ir::Helper;

/// The value is not a float.
pub fn truth(body: &mut Body, _: &Linkage<'_>) {
    let [tag, payload] = body.params();
    let thing = body.var(payload.narrow());
    body.when(tag.less_than(Tag::Bool as u32), |body| body.return_value(0));
    body.when(tag.less_than(Tag::Float as u32), |body| body.return_value(payload.equals_zero().equals_zero()));
    body.when(tag.equals(Tag::Array as u32), |body| body.return_value(thing.load(ARRAY_LEN).differs(0)));
    body.when(tag.equals(Tag::Str as u32), |body| {
        // It must have one byte more if its first is a zero.
        let starts_with_zero = thing.load_byte(STR_BYTES).equals(u32::from(b'0'));
        body.return_value(thing.load(STR_LEN).greater_than(starts_with_zero));
    });
    body.when(tag.equals(Tag::Object as u32), |body| {
        let is_scalar = thing.load(OBJECT_FLAGS) & ObjectFlags::SCALAR.0;
        body.when(is_scalar, |body| leave_any_to(body, Helper::ObjectTruth, tag, payload));
    });
    body.return_value(1);
}

pub fn new_ref(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, payload] = body.params();
    body.block(|body, to_helper| {
        let handle = body.var(globals(linkage).load(GLOBAL_REFERENCES + HANDLES_FIRST_FREE));
        body.jump_if(handle.equals_zero(), to_helper);
        let reference = blocks::take(body, linkage, REF_VALUE + VALUE, to_helper);
        let entry = body.var(handle_entry(linkage, GLOBAL_REFERENCES, handle));
        body.store(globals(linkage), GLOBAL_REFERENCES + HANDLES_FIRST_FREE, entry.load(0) >> 1);
        body.store(entry, 0, reference);
        body.store(reference, COUNT, 1);
        body.store(reference, REF_HANDLE, handle);
        body.store(reference, REF_CONSTRAINTS, 0);
        body.store(reference, REF_VALUE + VALUE_PAYLOAD, payload);
        body.store(reference, REF_VALUE + VALUE_TAG, tag);
        body.return_value(reference);
    });
    leave_any_to(body, Helper::NewRef, tag, payload);
}

/// Runs statements on a global's cell, if its slot has the address.
fn if_located(body: &mut Body, slot: Var, statements: impl FnOnce(&mut Body, Var)) {
    body.when(slot.load(VALUE_TAG).equals(Tag::Indirect as u32), |body| {
        let cell = body.var(slot.load(VALUE_PAYLOAD));
        statements(body, cell);
    });
}

pub fn global_cell(body: &mut Body, _: &Linkage<'_>) {
    let [slot, name] = body.params();
    if_located(body, slot, |body, cell| body.return_value(cell));
    leave_to(body, Helper::GlobalCell, &[(Tag::Indirect, slot), (Tag::Str, name)]);
}

pub fn global_ref(body: &mut Body, _: &Linkage<'_>) {
    let [slot, name] = body.params();
    if_located(body, slot, |body, cell| {
        body.when(cell.load(VALUE_TAG).equals(Tag::Ref as u32), |body| {
            let reference = body.var(cell.load(VALUE_PAYLOAD));
            increment(body, reference, COUNT);
            body.return_value(reference);
        });
    });
    leave_to(body, Helper::GlobalRef, &[(Tag::Indirect, slot), (Tag::Str, name)]);
}
