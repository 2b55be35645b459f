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
    for (kind, routine) in
        [(Tag::Array, Routine::FreeArray), (Tag::Object, Routine::FreeObject), (Tag::Ref, Routine::FreeRef)]
    {
        body.when(tag.equals(kind as u32), |body| body.tail_call(linkage.routine_index(routine), [thing.into()]));
    }
    body.tail_call(linkage.routine_index(Routine::FreeSlowly), [tag.into(), thing.into()]);
}

pub fn free_slowly(body: &mut Body, _: &Linkage<'_>) {
    let [tag, thing] = body.params();
    let operands = [tag.into(), thing.into(), 0.into(), 0.into()];
    body.discard(Expr::call_helper(Linkage::helper_index(Helper::Free), operands));
}

fn depth(linkage: &Linkage<'_>) -> Expr {
    globals(linkage).load(GLOBAL_RELEASE_DEPTH)
}

/// Frees a container by `statements`, one level deeper, unless `refuse` jumps to its label.
fn free_container(
    body: &mut Body,
    linkage: &Linkage<'_>,
    tag: Tag,
    refuse: impl FnOnce(&mut Body, Var, Label),
    statements: impl FnOnce(&mut Body, Var),
) {
    let [thing] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(depth(linkage).greater_than(MAX_LEVELS * RELEASE_LEVEL), to_helper);
        refuse(body, thing, to_helper);
        body.store(globals(linkage), GLOBAL_RELEASE_DEPTH, depth(linkage) + RELEASE_LEVEL);
        statements(body, thing);
        let has_postponed = depth(linkage).equals(RELEASE_LEVEL | 1);
        body.when(has_postponed, |body| {
            body.discard(Expr::call_helper(Linkage::helper_index(Helper::FreePostponed), [0; 4].map(Expr::from)));
        });
        body.store(globals(linkage), GLOBAL_RELEASE_DEPTH, depth(linkage) - RELEASE_LEVEL);
        body.return_nothing();
    });
    body.tail_call(linkage.routine_index(Routine::FreeSlowly), [(tag as u32).into(), thing.into()]);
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

/// The size of an array's elements, which must not be so many that this overflows.
fn element_bytes(array: Var) -> Expr {
    array.load(ARRAY_CAPACITY) * (array.load_byte(ARRAY_IS_HASH) * (HASH_ENTRY - VALUE) + VALUE)
}

pub fn free_array(body: &mut Body, linkage: &Linkage<'_>) {
    let refuse = |body: &mut Body, array: Var, to_helper| {
        body.jump_if(array.load_byte(ARRAY_FLAGS), to_helper);
        body.jump_if(array.load(ARRAY_CAPACITY).greater_than(FINE_BYTES / VALUE), to_helper);
        body.jump_if(element_bytes(array).greater_than(FINE_BYTES), to_helper);
    };
    free_container(body, linkage, Tag::Array, refuse, |body, array| {
        let (elements, used) = (|| array.load(ARRAY_ELEMENTS), || array.load(ARRAY_USED));
        body.either(
            array.load_byte(ARRAY_IS_HASH),
            |body| body.for_each(elements(), used(), BUCKET, |body, bucket| release_bucket(body, linkage, bucket)),
            |body| body.for_each(elements(), used(), VALUE, |body, cell| release_cell(body, linkage, cell)),
        );
        let bytes = body.var(element_bytes(array));
        let inline_bytes = body.var(array.load(ARRAY_INLINE_BYTES) & u32::from(u16::MAX));
        body.when(bytes.greater_than(inline_bytes), |body| {
            let elements = body.var(elements());
            give_back(body, linkage, elements, bytes);
        });
        give_back(body, linkage, array, inline_bytes + ARRAY_HEADER);
    });
}

fn release_bucket(body: &mut Body, linkage: &Linkage<'_>, bucket: Var) {
    release_cell(body, linkage, bucket);
    let key = body.var(bucket.load(BUCKET_KEY));
    body.when(key, |body| drop_count(body, linkage, (Tag::Str as u32).into(), key));
}

pub fn free_object(body: &mut Body, linkage: &Linkage<'_>) {
    let refuse = |body: &mut Body, object: Var, to_helper| {
        let is_noticed = object.load(OBJECT_FLAGS) & ObjectFlags::DIES_NOTICED.0;
        body.jump_if(is_noticed | object.load(OBJECT_NATIVE) | object.load(OBJECT_DYNAMIC), to_helper);
        body.jump_if(object.load(OBJECT_CAPACITY).greater_than((FINE_BYTES - OBJECT_SLOTS) / VALUE), to_helper);
    };
    free_container(body, linkage, Tag::Object, refuse, |body, object| {
        let (slots, used) = (object + OBJECT_SLOTS, object.load(OBJECT_USED));
        body.for_each(slots, used, VALUE, |body, cell| release_cell(body, linkage, cell));
        free_handle(body, linkage, GLOBAL_OBJECTS, object.load(OBJECT_HANDLE));
        give_back(body, linkage, object, object.load(OBJECT_CAPACITY) * VALUE + OBJECT_SLOTS);
    });
}

pub fn free_reference(body: &mut Body, linkage: &Linkage<'_>) {
    let refuse = |_: &mut Body, _, _| {};
    free_container(body, linkage, Tag::Ref, refuse, |body, reference| {
        free_handle(body, linkage, GLOBAL_REFERENCES, reference.load(REF_HANDLE));
        let cell = body.var(reference + REF_VALUE);
        release_cell(body, linkage, cell);
        give_back(body, linkage, reference, REF_VALUE + VALUE);
    });
}
