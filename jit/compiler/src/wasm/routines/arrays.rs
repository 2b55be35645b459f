//! Finding and adding keys, and copying short lists.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;

use super::strings::jump_unless_same;
use super::{Body, Expr, Linkage, Operand, Var, blocks, globals, increment, leave_to};
use crate::abi::Room;
use crate::ir::Helper;
use crate::wasm::structured::Label;

pub fn find_str(body: &mut Body, linkage: &Linkage<'_>) {
    let [array, key] = body.params();
    body.block(|body, to_helper| {
        body.block(|body, if_missing| {
            body.jump_if(array.load_byte(ARRAY_IS_HASH).equals_zero(), if_missing);
            let hash = hash_of(body, key, to_helper);
            let is_filtered = array.load_byte(ARRAY_FLAGS) & u32::from(FILTERED);
            body.when(is_filtered, |body| jump_if_filtered_out(body, array, hash, if_missing));
            return_if_found(body, array, key, hash);
        });
        jump_if_like_integer(body, key, to_helper);
        body.return_value(linkage.target.addresses.missing_cell);
    });
    leave_to(body, Helper::Find, &[(Tag::Array, array), (Tag::Str, key)]);
}

pub fn find_or_add_str(body: &mut Body, _: &Linkage<'_>) {
    let [array, key] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(array.load_byte(ARRAY_IS_HASH).equals_zero(), to_helper);
        let hash = hash_of(body, key, to_helper);
        return_if_found(body, array, key, hash);
        jump_if_like_integer(body, key, to_helper);
        let bucket = add_bucket(body, array, key.load(STR_HASH), to_helper);
        body.store(bucket, BUCKET_HASH, key.load(STR_HASH).widen());
        body.store(bucket, BUCKET_KEY, key);
        increment(body, key, COUNT);
        body.return_value(bucket);
    });
    leave_to(body, Helper::FindOrAdd, &[(Tag::Array, array), (Tag::Str, key)]);
}

pub fn add_index(body: &mut Body, linkage: &Linkage<'_>) {
    let [array, index] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(array.load_byte(ARRAY_IS_HASH).equals_zero(), to_helper);
        // Nothing comes after the largest integer.
        let after = body.var(index + 1);
        body.jump_if(after.precedes(index), to_helper);
        // See `hash_index` in `runtime/src/heap/hashing.rs`.
        let start =
            ((index >> INDEX_RUN_BITS) * globals(linkage).load_wide(GLOBAL_INDEX_MULTIPLIER)) >> INDEX_MIX_SHIFT;
        let bucket = add_bucket(body, array, start.narrow() + index.narrow(), to_helper);
        body.store(bucket, BUCKET_HASH, index);
        body.store(bucket, BUCKET_KEY, 0);
        let is_highest = array.load_wide(ARRAY_NEXT_INDEX).precedes(after);
        body.when(is_highest, |body| body.store(array, ARRAY_NEXT_INDEX, after));
        body.return_value(bucket);
    });
    leave_to(body, Helper::FindOrAdd, &[(Tag::Array, array), (Tag::Int, index)]);
}

/// The address of the head of a hash's chain. The heads follow the buckets, two for each.
fn chain_of(body: &mut Body, array: Var, hash: Expr) -> Var {
    let capacity = body.var(array.load(ARRAY_CAPACITY));
    body.var(array.load(ARRAY_ELEMENTS) + capacity * BUCKET + (hash & (capacity * 2 - 1)) * 4)
}

/// Only the runtime can hash a string.
fn hash_of(body: &mut Body, key: Var, if_unhashed: Label) -> Var {
    let hash = body.var(key.load(STR_HASH));
    body.jump_if(hash.equals_zero(), if_unhashed);
    hash
}

/// See `runtime/src/heap/array/filter.rs`.
fn jump_if_filtered_out(body: &mut Body, array: Var, hash: Var, label: Label) {
    let capacity = body.var(array.load(ARRAY_CAPACITY));
    let filter = array.load(ARRAY_ELEMENTS) + capacity * HASH_ENTRY;
    let byte = (filter + ((hash >> 3) & (capacity - 1))).load_byte(0);
    body.jump_if(((byte >> (hash & 7)) & 1).equals_zero(), label);
}

/// Looks for a string in a hash.
fn return_if_found(body: &mut Body, array: Var, key: Var, hash: Var) {
    let chain = chain_of(body, array, hash.into());
    let bucket = body.var(chain.load(0));
    body.repeat_while(bucket.into(), |body| {
        let other = body.var(bucket.load(BUCKET_KEY));
        body.when(other.equals(key), |body| body.return_value(bucket));
        body.block(|body, to_next| {
            body.jump_if(bucket.load(BUCKET_HASH).differs(hash), to_next);
            body.jump_if(other.equals_zero(), to_next);
            jump_unless_same(body, other, key, to_next);
            body.return_value(bucket);
        });
        body.set(bucket, bucket.load(BUCKET_NEXT));
    });
}

/// A string that starts like an integer may stand for an integer key.
fn jump_if_like_integer(body: &mut Body, key: Var, label: Label) {
    let first = key.load_byte(STR_BYTES);
    body.jump_if((first - u32::from(b'-')).less_than(u32::from(b'9' - b'-') + 1), label);
}

/// Links a hash's next bucket, with null in it. Its key is for the caller to fill.
fn add_bucket(body: &mut Body, array: Var, hash: Expr, if_full: Label) -> Var {
    let used = body.var(array.load(ARRAY_USED));
    body.jump_if(used.equals(array.load(ARRAY_CAPACITY)), if_full);
    let chain = chain_of(body, array, hash);
    let bucket = body.var(array.load(ARRAY_ELEMENTS) + used * BUCKET);
    body.store(bucket, VALUE_TAG, Tag::Null as u32);
    body.store(bucket, BUCKET_NEXT, chain.load(0));
    body.store(chain, 0, bucket);
    body.store(array, ARRAY_USED, used + 1);
    increment(body, array, ARRAY_LEN);
    bucket
}

pub fn copy(body: &mut Body, linkage: &Linkage<'_>) {
    let [array, room] = body.params();
    body.block(|body, to_helper| {
        let is_empty = array.equals(globals(linkage).load(GLOBAL_EMPTY_ARRAY));
        let copy = body.var(0);
        body.either(
            is_empty & room.equals(Room::Name as u32),
            |body| {
                let hash = new_hash(body, linkage, to_helper);
                body.set(copy, hash);
            },
            |body| {
                let spare = room.equals(Room::Index as u32) * SPARE_ELEMENTS;
                let list = copy_list(body, linkage, array, spare, to_helper);
                body.set(copy, list);
            },
        );
        body.store(array, COUNT, array.load(COUNT) - 1);
        body.return_value(copy);
    });
    leave_to(body, Helper::Separate, &[(Tag::Array, array), (Tag::Int, room)]);
}

/// An array whose elements share its header's block. Its length and its positions are for the caller to fill.
fn allocate(body: &mut Body, linkage: &Linkage<'_>, is_hash: bool, capacity: Var, otherwise: Label) -> Var {
    let bytes = body.var(capacity * if is_hash { HASH_ENTRY } else { VALUE });
    let array = blocks::take(body, linkage, bytes + ARRAY_HEADER, otherwise);
    const { assert!(ARRAY_INLINE_BYTES == ARRAY_IS_HASH + 2) };
    body.store(array, COUNT, 1);
    body.store(array, ARRAY_IS_HASH, bytes << 16 | u32::from(is_hash));
    body.store(array, ARRAY_CAPACITY, capacity);
    body.store(array, ARRAY_ELEMENTS, array + ARRAY_HEADER);
    array
}

const POSITIONS: [u32; 4] = [ARRAY_LEN, ARRAY_USED, ARRAY_CURSOR, ARRAY_FIRST];

fn new_hash(body: &mut Body, linkage: &Linkage<'_>, otherwise: Label) -> Var {
    let capacity = body.var(FIRST_HASH_CAPACITY);
    let hash = allocate(body, linkage, true, capacity, otherwise);
    for field in POSITIONS {
        body.store(hash, field, 0);
    }
    body.store(hash, ARRAY_NEXT_INDEX, Expr::from(1).widen() << 63);
    for heads in (FIRST_HASH_CAPACITY * BUCKET..FIRST_HASH_CAPACITY * HASH_ENTRY).step_by(8) {
        body.store(hash, ARRAY_HEADER + heads, Expr::from(0).widen());
    }
    hash
}

/// Copies a short list that has no flags and no references, as `Array::duplicate` would.
fn copy_list(body: &mut Body, linkage: &Linkage<'_>, list: Var, spare: Expr, otherwise: Label) -> Var {
    body.jump_if(list.load_byte(ARRAY_IS_HASH) | list.load_byte(ARRAY_FLAGS), otherwise);
    let capacity = body.var(list.load(ARRAY_USED) + spare);
    body.jump_if(capacity.greater_than(MAX_INLINE_ELEMENTS), otherwise);
    let (elements, used) = (|| list.load(ARRAY_ELEMENTS), || list.load(ARRAY_USED));
    body.for_each(elements(), used(), VALUE, |body, cell| {
        body.jump_if(cell.load(VALUE_TAG).equals(Tag::Ref as u32), otherwise);
    });

    let copy = allocate(body, linkage, false, capacity, otherwise);
    for field in POSITIONS {
        body.store(copy, field, list.load(field));
    }
    body.store(copy, ARRAY_NEXT_INDEX, list.load_wide(ARRAY_NEXT_INDEX));
    let distance = body.var(copy + ARRAY_HEADER - elements());
    body.for_each(elements(), used(), VALUE, |body, cell| {
        let (tag, payload) = (body.var(cell.load(VALUE_TAG)), body.var(cell.load_wide(VALUE_PAYLOAD)));
        body.store(cell + distance, VALUE_PAYLOAD, payload);
        body.store(cell + distance, VALUE_TAG, tag);
        body.when(tag.greater_than(Tag::FIRST_COUNTED as u32 - 1), |body| {
            let thing = body.var(payload.narrow());
            increment(body, thing, COUNT);
        });
    });
    copy
}
