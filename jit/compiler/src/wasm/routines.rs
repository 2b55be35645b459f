//! Small functions that a module's translations share. They keep common work inside Wasm, where a call
//! costs a third of a helper's, and out of each place that needs it, which saves compiling it there.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;
use wasm_encoder::{BlockType, Function, InstructionSink, ValType};

use super::Linkage;
use super::values::at;
use crate::abi::TAG_BITS;
use crate::ir::Helper;
use crate::named_enum;

named_enum! {
    Routine {
        /// Takes a tag and a payload, and drops a count if it has one.
        Release = "release",
        /// Takes a tag and the address of a thing that has no count left.
        Free = "free_dead",
        /// Takes an array, a string and whether to add it, and gives the element's address or an undefined cell's.
        FindStr = "find_str",
        /// Takes two strings, and gives whether they have the same bytes.
        SameStr = "same_str",
    }
}

impl Routine {
    /// How many `i32`s it takes and gives.
    pub(super) fn arity(self) -> (usize, usize) {
        match self {
            Self::Release | Self::Free => (2, 0),
            Self::FindStr => (3, 1),
            Self::SameStr => (2, 1),
        }
    }

    pub(super) fn emit(self, linkage: &Linkage<'_>) -> Function {
        let mut function = Function::new([(3, ValType::I32), (1, ValType::I64)]);
        let first_local = self.arity().0 as u32;
        let locals = [0, 1, 2, 3].map(|index| first_local + index);
        let emit = match self {
            Self::Release => release,
            Self::Free => free,
            Self::FindStr => find_str,
            Self::SameStr => same_str,
        };
        emit(&mut function.instructions(), linkage, locals);
        function.instructions().end();
        function
    }
}

fn release(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [count, ..]: [u32; 4]) {
    let (tag, thing) = (0, 1);
    code.local_get(tag).i32_const(Tag::FIRST_COUNTED as i32).i32_lt_u().br_if(0);
    code.local_get(thing).local_get(thing).i32_load(at(COUNT)).i32_const(1).i32_sub();
    code.local_tee(count).i32_store(at(COUNT)).local_get(count).br_if(0);
    code.local_get(tag).local_get(thing).return_call(linkage.routine_index(Routine::Free));
}

/// A short string goes straight back on its free list.
fn free(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [capacity, list, ..]: [u32; 4]) {
    let (tag, thing) = (0, 1);
    let lists = linkage.target.addresses.globals + free_list(STR_BYTES).expect("a header is small");
    code.block(BlockType::Empty).local_get(tag).i32_const(Tag::Str as i32).i32_ne().br_if(0);
    code.local_get(thing).i32_load(at(STR_CAPACITY)).local_tee(capacity);
    code.i32_const((FINE_BYTES - STR_BYTES) as i32).i32_gt_u().br_if(0);
    // There is a list of four bytes for every eight.
    code.local_get(thing).local_get(capacity).i32_const(1).i32_shr_u().local_tee(list).i32_load(at(lists));
    code.i32_store(at(0)).local_get(list).local_get(thing).i32_store(at(lists)).return_().end();

    code.local_get(tag).i64_extend_i32_u().local_get(thing).i64_extend_i32_u().i64_const(0).i64_const(0);
    code.call(Linkage::helper_index(Helper::Free)).drop().drop();
}

fn find_str(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [bucket, hash, other, _]: [u32; 4]) {
    let (array, key, adds) = (0, 1, 2);
    let (missing, unknown) = (0, 1);
    code.block(BlockType::Empty).block(BlockType::Empty);
    code.local_get(array).i32_load8_u(at(ARRAY_IS_HASH)).i32_eqz().br_if(missing);
    code.local_get(key).i32_load(at(STR_HASH)).local_tee(hash).i32_eqz().br_if(unknown);
    code.local_get(array).i32_load(at(ARRAY_CAPACITY)).local_tee(other).i32_const(BUCKET as i32).i32_mul();
    code.local_get(array).i32_load(at(ARRAY_ELEMENTS)).i32_add();
    code.local_get(other).i32_const(2).i32_mul().i32_const(1).i32_sub().local_get(hash).i32_and();
    code.i32_const(4).i32_mul().i32_add().i32_load(at(0)).local_set(bucket);

    code.loop_(BlockType::Empty).local_get(bucket).i32_eqz().br_if(missing + 1);
    code.local_get(bucket).i32_load(at(BUCKET_KEY)).local_tee(other).local_get(key).i32_eq();
    code.if_(BlockType::Empty).local_get(bucket).return_().end();
    code.local_get(bucket).i32_load(at(BUCKET_HASH)).local_get(hash).i32_eq();
    code.local_get(other).i32_const(0).i32_ne().i32_and().if_(BlockType::Empty);
    code.local_get(other).local_get(key).call(linkage.routine_index(Routine::SameStr));
    code.if_(BlockType::Empty).local_get(bucket).return_().end().end();
    code.local_get(bucket).i32_load(at(BUCKET_NEXT)).local_set(bucket).br(0).end().end();

    // A string that starts like a number may stand for an integer key.
    code.local_get(key).i32_load8_u(at(STR_BYTES)).i32_const(b'9'.into()).i32_le_u().local_get(adds).i32_or().br_if(0);
    code.i32_const(linkage.target.addresses.missing_cell as i32).return_().end();

    let call = |code: &mut InstructionSink<'_>, helper| {
        code.i64_const((Tag::Str as i64) << TAG_BITS | Tag::Array as i64);
        code.local_get(array).i64_extend_i32_u().local_get(key).i64_extend_i32_u().i64_const(0);
        code.call(Linkage::helper_index(helper)).drop().i32_wrap_i64().return_();
    };
    call(code.local_get(adds).if_(BlockType::Empty), Helper::FindOrAdd);
    call(code.end(), Helper::Find);
}

/// A string has room for a whole number of words, so this compares those, less what lies past the end.
fn same_str(code: &mut InstructionSink<'_>, _: &Linkage<'_>, [left, _, _, difference]: [u32; 4]) {
    let (a, b) = (0, 1);
    code.i32_const(0).local_get(a).i32_load(at(STR_LEN)).local_tee(left);
    code.local_get(b).i32_load(at(STR_LEN)).i32_ne().br_if(0).drop();
    code.i32_const(1).local_get(left).i32_eqz().local_get(a).local_get(b).i32_eq().i32_or().br_if(0).drop();
    code.loop_(BlockType::Empty);
    code.local_get(a).i64_load(at(STR_BYTES)).local_get(b).i64_load(at(STR_BYTES)).i64_xor().local_set(difference);
    code.local_get(left).i32_const(8).i32_le_u().if_(BlockType::Empty);
    code.local_get(difference).local_get(left).i32_const(-8).i32_mul().i64_extend_i32_u().i64_shl().i64_eqz();
    code.return_().end();
    for (local, step) in [(a, 8), (b, 8), (left, -8)] {
        code.local_get(local).i32_const(step).i32_add().local_set(local);
    }
    code.local_get(difference).i64_eqz().br_if(0).end().i32_const(0);
}
