//! Finding string keys, and giving an empty array its first room.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;

use super::{Body, Expr, Linkage, Operand, Routine, Var, blocks, globals, helper, increment};
use crate::abi::Room;
use crate::ir::Helper;
use crate::wasm::structured::Label;

pub fn find_str(body: &mut Body, linkage: &Linkage<'_>) {
    let [array, key, adds] = body.params();
    body.block(|body, to_helper| {
        let is_hash = body.var(array.load_byte(ARRAY_IS_HASH));
        let hash = body.var(key.load(STR_HASH));
        let chain = body.var(0);
        body.when(is_hash, |body| {
            body.jump_if(hash.equals_zero(), to_helper);
            // The chains' heads follow the buckets, two for each.
            let capacity = body.var(array.load(ARRAY_CAPACITY));
            body.set(chain, array.load(ARRAY_ELEMENTS) + capacity * BUCKET + (hash & (capacity * 2 - 1)) * 4);
            return_match_in_chain(body, linkage, chain, key, hash);
        });

        // A string that starts like a number may stand for an integer key.
        body.jump_if(key.load_byte(STR_BYTES).less_than(u32::from(b'9') + 1), to_helper);
        body.when(adds.equals_zero(), |body| body.return_value(linkage.target.addresses.missing_cell));

        // A hash with room takes the key in its next bucket.
        body.jump_if(is_hash.equals_zero(), to_helper);
        let used = body.var(array.load(ARRAY_USED));
        body.jump_if(used.less_than(array.load(ARRAY_CAPACITY)).equals_zero(), to_helper);
        let bucket = body.var(array.load(ARRAY_ELEMENTS) + used * BUCKET);
        body.store(bucket, VALUE_TAG, Tag::Null as u32);
        body.store(bucket, BUCKET_HASH, hash.widen());
        body.store(bucket, BUCKET_KEY, key);
        body.store(bucket, BUCKET_NEXT, chain.load(0));
        body.store(chain, 0, bucket);
        increment(body, array, ARRAY_USED);
        increment(body, array, ARRAY_LEN);
        increment(body, key, COUNT);
        body.return_value(bucket);
    });
    let operands = [(Tag::Array, array), (Tag::Str, key)];
    body.when(adds, |body| body.return_value(helper(Helper::FindOrAdd, &operands)));
    body.return_value(helper(Helper::Find, &operands));
}

fn return_match_in_chain(body: &mut Body, linkage: &Linkage<'_>, chain: Var, key: Var, hash: Var) {
    let bucket = body.var(chain.load(0));
    body.repeat_while(bucket.into(), |body| {
        let other = body.var(bucket.load(BUCKET_KEY));
        body.when(other.equals(key), |body| body.return_value(bucket));
        body.when(bucket.load(BUCKET_HASH).equals(hash) & other.differs(0), |body| {
            let is_same = Expr::call(linkage.routine_index(Routine::SameStr), [other.into(), key.into()]);
            body.when(is_same, |body| body.return_value(bucket));
        });
        body.set(bucket, bucket.load(BUCKET_NEXT));
    });
}

pub fn copy(body: &mut Body, linkage: &Linkage<'_>) {
    let [array, room] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(array.differs(globals(linkage).load(GLOBAL_EMPTY_ARRAY)), to_helper);
        for (wanted, is_hash) in [(Room::Index, false), (Room::Name, true)] {
            body.when(room.equals(wanted as u32), |body| {
                let copy = new_array(body, linkage, is_hash, to_helper);
                body.store(array, COUNT, array.load(COUNT) - 1);
                body.return_value(copy);
            });
        }
    });
    body.return_value(helper(Helper::Separate, &[(Tag::Array, array), (Tag::Int, room)]));
}

/// An empty array whose first elements share its header's block.
fn new_array(body: &mut Body, linkage: &Linkage<'_>, is_hash: bool, otherwise: Label) -> Var {
    let (capacity, entry) = if is_hash { (FIRST_HASH_CAPACITY, HASH_ENTRY) } else { (FIRST_LIST_CAPACITY, VALUE) };
    let size = ARRAY_HEADER + capacity * entry;
    let array = blocks::take(body, linkage, size, otherwise);
    const { assert!(ARRAY_INLINE_BYTES == ARRAY_IS_HASH + 2) };
    body.store(array, COUNT, 1);
    body.store(array, ARRAY_IS_HASH, (capacity * entry) << 16 | u32::from(is_hash));
    body.store(array, ARRAY_CAPACITY, capacity);
    body.store(array, ARRAY_ELEMENTS, array + ARRAY_HEADER);
    for field in [ARRAY_LEN, ARRAY_USED, ARRAY_CURSOR, ARRAY_FIRST] {
        body.store(array, field, 0);
    }
    body.store(array, ARRAY_NEXT_INDEX, Expr::from(1).widen() << 63);
    if is_hash {
        for heads in (ARRAY_HEADER + capacity * BUCKET..size).step_by(8) {
            body.store(array, heads, Expr::from(0).widen());
        }
    }
    array
}
