//! Dropping counts and freeing small things, in the order that `runtime/src/heap/release.rs` does.

use howdah_runtime::Tag;
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::heap::layout::*;

use super::blocks::{free_handle, give_back};
use super::strings::MAX_SHORT;
use super::{Body, Expr, Linkage, Operand, Routine, Var, globals};
use crate::ir::Helper;
use crate::wasm::structured::Label;

/// What is nested more deeply is left to the runtime, which needs no more native stack for any depth.
const MAX_LEVELS: u32 = 8;

pub fn release(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, thing] = body.params();
    body.when(tag.less_than(Tag::FIRST_COUNTED as u32), Body::return_nothing);
    let count = body.var(thing.load(COUNT) - 1);
    body.store(thing, COUNT, count);
    body.when(count, Body::return_nothing);
    body.tail_call(linkage.routine_index(Routine::Free), [tag.into(), thing.into()]);
}

pub fn free(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, thing] = body.params();
    body.block(|body, to_others| {
        body.jump_if(tag.differs(Tag::Str as u32), to_others);
        let capacity = body.var(thing.load(STR_CAPACITY));
        body.jump_if(capacity.greater_than(MAX_SHORT), to_others);
        give_back(body, linkage, thing, capacity + STR_BYTES);
        body.return_nothing();
    });
    body.tail_call(linkage.routine_index(Routine::FreeOther), [tag.into(), thing.into()]);
}

pub fn free_other(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, thing] = body.params();
    let call_helper = |body: &mut Body, helper| {
        let operands = [tag.into(), thing.into(), 0.into(), 0.into()];
        body.discard(Expr::call_helper(Linkage::helper_index(helper), operands));
    };
    body.block(|body, to_helper| {
        body.jump_if(depth(linkage).greater_than(MAX_LEVELS * RELEASE_LEVEL), to_helper);
        body.jump_if(tag.equals(Tag::Str as u32) | tag.equals(Tag::Resource as u32), to_helper);
        body.when(tag.equals(Tag::Array as u32), |body| free_array(body, linkage, thing, to_helper));
        body.when(tag.equals(Tag::Object as u32), |body| free_object(body, linkage, thing, to_helper));
        body.when(tag.equals(Tag::Ref as u32), |body| free_reference(body, linkage, thing));

        let has_postponed = depth(linkage).equals(RELEASE_LEVEL | 1);
        body.when(has_postponed, |body| call_helper(body, Helper::FreePostponed));
        body.store(globals(linkage), GLOBAL_RELEASE_DEPTH, depth(linkage) - RELEASE_LEVEL);
        body.return_nothing();
    });
    call_helper(body, Helper::Free);
}

fn depth(linkage: &Linkage<'_>) -> Expr {
    globals(linkage).load(GLOBAL_RELEASE_DEPTH)
}

fn enter_level(body: &mut Body, linkage: &Linkage<'_>) {
    body.store(globals(linkage), GLOBAL_RELEASE_DEPTH, depth(linkage) + RELEASE_LEVEL);
}

fn drop_count(body: &mut Body, linkage: &Linkage<'_>, tag: Expr, thing: Var) {
    let count = body.var(thing.load(COUNT) - 1);
    body.store(thing, COUNT, count);
    body.when(count.equals_zero(), |body| body.call(linkage.routine_index(Routine::Free), [tag, thing.into()]));
}

fn release_cell(body: &mut Body, linkage: &Linkage<'_>, cell: Var) {
    let tag = body.var(cell.load(VALUE_TAG));
    body.when(tag.greater_than(Tag::FIRST_COUNTED as u32 - 1), |body| {
        let thing = body.var(cell.load(VALUE_PAYLOAD));
        drop_count(body, linkage, tag.into(), thing);
    });
}

fn free_array(body: &mut Body, linkage: &Linkage<'_>, array: Var, to_helper: Label) {
    let capacity = body.var(array.load(ARRAY_CAPACITY));
    body.jump_if(array.load_byte(ARRAY_FLAGS) | capacity.greater_than(FINE_BYTES / VALUE), to_helper);
    let is_hash = body.var(array.load_byte(ARRAY_IS_HASH));
    let bytes = body.var(capacity * (is_hash * (HASH_ENTRY - VALUE) + VALUE));
    body.jump_if(bytes.greater_than(FINE_BYTES), to_helper);

    enter_level(body, linkage);
    let elements = body.var(array.load(ARRAY_ELEMENTS));
    let stride = body.var(is_hash * (BUCKET - VALUE) + VALUE);
    let end = body.var(elements + array.load(ARRAY_USED) * stride);
    let cell = body.var(elements);
    body.repeat_while(cell.less_than(end), |body| {
        release_cell(body, linkage, cell);
        body.when(is_hash, |body| {
            let key = body.var(cell.load(BUCKET_KEY));
            body.when(key, |body| drop_count(body, linkage, (Tag::Str as u32).into(), key));
        });
        body.set(cell, cell + stride);
    });
    let inline_bytes = body.var(array.load(ARRAY_INLINE_BYTES) & u32::from(u16::MAX));
    body.when(bytes.greater_than(inline_bytes), |body| give_back(body, linkage, elements, bytes));
    give_back(body, linkage, array, inline_bytes + ARRAY_HEADER);
}

fn free_object(body: &mut Body, linkage: &Linkage<'_>, object: Var, to_helper: Label) {
    let is_noticed = object.load(OBJECT_FLAGS) & ObjectFlags::DIES_NOTICED.0;
    body.jump_if(is_noticed | object.load(OBJECT_NATIVE) | object.load(OBJECT_DYNAMIC), to_helper);
    let capacity = body.var(object.load(OBJECT_CAPACITY));
    body.jump_if(capacity.greater_than((FINE_BYTES - OBJECT_SLOTS) / VALUE), to_helper);

    enter_level(body, linkage);
    let cell = body.var(object + OBJECT_SLOTS);
    let end = body.var(cell + object.load(OBJECT_USED) * VALUE);
    body.repeat_while(cell.less_than(end), |body| {
        release_cell(body, linkage, cell);
        body.set(cell, cell + VALUE);
    });
    free_handle(body, linkage, GLOBAL_OBJECTS, object.load(OBJECT_HANDLE));
    give_back(body, linkage, object, capacity * VALUE + OBJECT_SLOTS);
}

fn free_reference(body: &mut Body, linkage: &Linkage<'_>, reference: Var) {
    enter_level(body, linkage);
    free_handle(body, linkage, GLOBAL_REFERENCES, reference.load(REF_HANDLE));
    let cell = body.var(reference + REF_VALUE);
    release_cell(body, linkage, cell);
    give_back(body, linkage, reference, REF_VALUE + VALUE);
}
