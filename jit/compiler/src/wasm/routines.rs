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
        /// Takes over a string, and gives it back with a second appended.
        Append = "append_str",
        /// Takes three strings, and gives a new one of them all.
        Join = "join_strs",
    }
}

/// Four `i32`s and an `i64`.
type Locals = [u32; 5];

/// For more bytes than this, the runtime's way of copying repays a helper's call.
const MAX_APPENDED: i32 = 96;

impl Routine {
    /// How many `i32`s it takes and gives.
    pub(super) fn arity(self) -> (usize, usize) {
        match self {
            Self::Release | Self::Free => (2, 0),
            Self::FindStr | Self::Join => (3, 1),
            Self::SameStr | Self::Append => (2, 1),
        }
    }

    pub(super) fn emit(self, linkage: &Linkage<'_>) -> Function {
        let mut function = Function::new([(4, ValType::I32), (1, ValType::I64)]);
        let first_local = self.arity().0 as u32;
        let locals = [0, 1, 2, 3, 4].map(|index| first_local + index);
        let emit = match self {
            Self::Release => release,
            Self::Free => free,
            Self::FindStr => find_str,
            Self::SameStr => same_str,
            Self::Append => append,
            Self::Join => join,
        };
        emit(&mut function.instructions(), linkage, locals);
        function.instructions().end();
        function
    }
}

fn release(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [count, ..]: Locals) {
    let (tag, thing) = (0, 1);
    code.local_get(tag).i32_const(Tag::FIRST_COUNTED as i32).i32_lt_u().br_if(0);
    code.local_get(thing).local_get(thing).i32_load(at(COUNT)).i32_const(1).i32_sub();
    code.local_tee(count).i32_store(at(COUNT)).local_get(count).br_if(0);
    code.local_get(tag).local_get(thing).return_call(linkage.routine_index(Routine::Free));
}

/// Add half of a short string's capacity, for the address of its free list.
fn string_lists(linkage: &Linkage<'_>) -> u32 {
    linkage.target.addresses.globals + free_list(STR_BYTES).expect("a header is small")
}

/// Returns the address that a helper gives for some of the routine's parameters, which have these tags.
fn leave_to(code: &mut InstructionSink<'_>, helper: Helper, tags: &[Tag]) {
    code.i64_const(tags.iter().rfold(0, |word, &tag| word << TAG_BITS | tag as i64));
    (0..tags.len() as u32).for_each(|param| _ = code.local_get(param).i64_extend_i32_u());
    (tags.len()..3).for_each(|_| _ = code.i64_const(0));
    code.call(Linkage::helper_index(helper)).drop().i32_wrap_i64().return_();
}

/// Adds one to a word of a header.
fn step_field(code: &mut InstructionSink<'_>, thing: u32, field: u32) {
    code.local_get(thing).local_get(thing).i32_load(at(field)).i32_const(1).i32_add().i32_store(at(field));
}

/// A short string goes straight back on its free list.
fn free(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [capacity, list, ..]: Locals) {
    let (tag, thing) = (0, 1);
    let lists = string_lists(linkage);
    // Only the runtime poisons what it frees.
    code.block(BlockType::Empty).i32_const(linkage.asserts.into()).br_if(0);
    code.local_get(tag).i32_const(Tag::Str as i32).i32_ne().br_if(0);
    code.local_get(thing).i32_load(at(STR_CAPACITY)).local_tee(capacity);
    code.i32_const((FINE_BYTES - STR_BYTES) as i32).i32_gt_u().br_if(0);
    code.local_get(thing).local_get(capacity).i32_const(1).i32_shr_u().local_tee(list).i32_load(at(lists));
    code.i32_store(at(0)).local_get(list).local_get(thing).i32_store(at(lists)).return_().end();

    code.local_get(tag).i64_extend_i32_u().local_get(thing).i64_extend_i32_u().i64_const(0).i64_const(0);
    code.call(Linkage::helper_index(Helper::Free)).drop().drop();
}

fn find_str(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [bucket, hash, other, head, _]: Locals) {
    let (array, key, adds) = (0, 1, 2);
    let (absent, unknown) = (0, 1);
    code.block(BlockType::Empty).block(BlockType::Empty);
    code.local_get(array).i32_load8_u(at(ARRAY_IS_HASH)).i32_eqz().br_if(absent);
    code.local_get(key).i32_load(at(STR_HASH)).local_tee(hash).i32_eqz().br_if(unknown);
    code.local_get(array).i32_load(at(ARRAY_CAPACITY)).local_tee(other).i32_const(BUCKET as i32).i32_mul();
    code.local_get(array).i32_load(at(ARRAY_ELEMENTS)).i32_add();
    code.local_get(other).i32_const(2).i32_mul().i32_const(1).i32_sub().local_get(hash).i32_and();
    code.i32_const(4).i32_mul().i32_add().local_tee(head).i32_load(at(0)).local_set(bucket);

    code.loop_(BlockType::Empty).local_get(bucket).i32_eqz().br_if(absent + 1);
    code.local_get(bucket).i32_load(at(BUCKET_KEY)).local_tee(other).local_get(key).i32_eq();
    code.if_(BlockType::Empty).local_get(bucket).return_().end();
    code.local_get(bucket).i32_load(at(BUCKET_HASH)).local_get(hash).i32_eq();
    code.local_get(other).i32_const(0).i32_ne().i32_and().if_(BlockType::Empty);
    code.local_get(other).local_get(key).call(linkage.routine_index(Routine::SameStr));
    code.if_(BlockType::Empty).local_get(bucket).return_().end().end();
    code.local_get(bucket).i32_load(at(BUCKET_NEXT)).local_set(bucket).br(0).end().end();

    // A string that starts like a number may stand for an integer key.
    code.local_get(key).i32_load8_u(at(STR_BYTES)).i32_const(b'9'.into()).i32_le_u().br_if(0);
    code.local_get(adds).i32_eqz().if_(BlockType::Empty);
    code.i32_const(linkage.target.addresses.missing_cell as i32).return_().end();

    // A hash with room takes the key in its next bucket.
    code.local_get(head).i32_eqz().br_if(0).local_get(array).i32_load(at(ARRAY_USED)).local_tee(other);
    code.local_get(array).i32_load(at(ARRAY_CAPACITY)).i32_ge_u().br_if(0);
    code.local_get(array).i32_load(at(ARRAY_ELEMENTS)).local_get(other).i32_const(BUCKET as i32).i32_mul().i32_add();
    code.local_tee(bucket).i32_const(Tag::Null as i32).i32_store(at(VALUE_TAG));
    code.local_get(bucket).local_get(hash).i64_extend_i32_u().i64_store(at(BUCKET_HASH));
    code.local_get(bucket).local_get(key).i32_store(at(BUCKET_KEY));
    code.local_get(bucket).local_get(head).i32_load(at(0)).i32_store(at(BUCKET_NEXT));
    code.local_get(head).local_get(bucket).i32_store(at(0));
    [(array, ARRAY_USED), (array, ARRAY_LEN), (key, COUNT)]
        .into_iter()
        .for_each(|(of, field)| step_field(code, of, field));
    code.local_get(bucket).return_().end();

    leave_to(code.local_get(adds).if_(BlockType::Empty), Helper::FindOrAdd, &[Tag::Array, Tag::Str]);
    leave_to(code.end(), Helper::Find, &[Tag::Array, Tag::Str]);
}

/// A string has room for a whole number of words, so this compares those, less what lies past the end.
fn same_str(code: &mut InstructionSink<'_>, _: &Linkage<'_>, [left, .., difference]: Locals) {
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

/// Copies a string's bytes to where `end` is past a header, and moves that on. It writes whole words.
fn copy_words(code: &mut InstructionSink<'_>, from: u32, end: u32, [done, length]: [u32; 2]) {
    code.i32_const(0).local_set(done).local_get(from).i32_load(at(STR_LEN)).local_tee(length);
    code.if_(BlockType::Empty).loop_(BlockType::Empty).local_get(end).local_get(done).i32_add();
    code.local_get(from).local_get(done).i32_add().i64_load(at(STR_BYTES)).i64_store(at(STR_BYTES));
    code.local_get(done).i32_const(8).i32_add().local_tee(done).local_get(length).i32_lt_u().br_if(0).end().end();
    code.local_get(end).local_get(length).i32_add().local_set(end);
}

fn append(code: &mut InstructionSink<'_>, _: &Linkage<'_>, [end, done, length, ..]: Locals) {
    let (string, more) = (0, 1);
    code.block(BlockType::Empty).local_get(string).i32_load(at(COUNT)).i32_const(1).i32_ne().br_if(0);
    code.local_get(more).i32_load(at(STR_LEN)).local_tee(length).i32_const(MAX_APPENDED).i32_gt_u().br_if(0);
    code.local_get(string).i32_load(at(STR_LEN)).local_tee(end);
    code.local_get(length).i32_const(7).i32_add().i32_const(-8).i32_and().i32_add();
    code.local_get(string).i32_load(at(STR_CAPACITY)).i32_gt_u().br_if(0);
    code.local_get(string).local_get(end).i32_add().local_set(end);
    copy_words(code, more, end, [done, length]);
    code.local_get(string).local_get(end).local_get(string).i32_sub().i32_store(at(STR_LEN));
    code.local_get(string).i32_const(0).i32_store(at(STR_HASH)).local_get(string).return_().end();
    leave_to(code, Helper::Append, &[Tag::Str; 2]);
}

fn join(code: &mut InstructionSink<'_>, linkage: &Linkage<'_>, [joined, end, length, capacity, _]: Locals) {
    let (parts, lists, list) = (0..3, string_lists(linkage), end);
    code.block(BlockType::Empty).i32_const(0);
    parts.clone().for_each(|part| _ = code.local_get(part).i32_load(at(STR_LEN)).i32_add());
    // The last word that is copied may end seven bytes late.
    code.local_tee(length).i32_const(7 + 7).i32_add().i32_const(-8).i32_and().local_tee(capacity);
    code.i32_const((FINE_BYTES - STR_BYTES) as i32).i32_gt_u().br_if(0);
    code.local_get(capacity).i32_const(1).i32_shr_u().local_tee(list).i32_load(at(lists));
    code.local_tee(joined).i32_eqz().br_if(0).local_get(list).local_get(joined).i32_load(at(0)).i32_store(at(lists));
    code.local_get(joined).i32_const(1).i32_store(at(COUNT)).local_get(joined).i32_const(0).i32_store(at(STR_HASH));
    code.local_get(joined).local_get(length).i32_store(at(STR_LEN));
    code.local_get(joined).local_get(capacity).i32_store(at(STR_CAPACITY)).local_get(joined).local_set(end);
    parts.for_each(|part| copy_words(code, part, end, [capacity, length]));
    code.local_get(joined).return_().end();
    leave_to(code, Helper::Concat, &[Tag::Str; 3]);
}
