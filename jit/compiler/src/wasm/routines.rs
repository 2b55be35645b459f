//! Small functions that a module's translations share. They keep common work inside Wasm, where a call
//! costs a third of a helper's, and out of each place that needs it, which saves compiling it there.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;
use wasm_encoder::Function;

use super::Linkage;
use super::structured::{Body, Expr, Operand, Var};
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

/// For more bytes than this, the runtime's way of copying repays a helper's call.
const MAX_APPENDED: u32 = 96;
/// The capacity of the longest string that has a free list to itself.
const MAX_SHORT: u32 = FINE_BYTES - STR_BYTES;
/// A string's capacity is a whole number of these.
const WORD: u32 = 8;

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
        let mut body = Body::new(self.arity().0 as u32);
        match self {
            Self::Release => release(&mut body, linkage),
            Self::Free => free(&mut body, linkage),
            Self::FindStr => find_str(&mut body, linkage),
            Self::SameStr => same_str(&mut body),
            Self::Append => append(&mut body),
            Self::Join => join(&mut body, linkage),
        }
        body.into_function()
    }
}

/// Calls a helper on up to three values, whose tags are known.
fn helper(helper: Helper, operands: &[(Tag, Var)]) -> Expr {
    let tags = operands.iter().rfold(0, |word, &(tag, _)| word << TAG_BITS | tag as u32);
    let payload = |index: usize| operands.get(index).map_or(Expr::from(0), |&(_, payload)| payload.into());
    Expr::call_helper(Linkage::helper_index(helper), [tags.into(), payload(0), payload(1), payload(2)])
}

fn increment(body: &mut Body, thing: Var, field: u32) {
    body.store(thing, field, thing.load(field) + 1);
}

fn whole_words(bytes: Expr) -> Expr {
    (bytes + (WORD - 1)) & !(WORD - 1)
}

/// The address of the free list for short strings of a capacity. There is a 4-byte head for each word of size.
fn string_list(linkage: &Linkage<'_>, capacity: Var) -> Expr {
    let first = linkage.target.addresses.globals + free_list(STR_BYTES).expect("a header is small");
    (capacity >> 1) + first
}

fn release(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, thing] = body.params();
    body.when(tag.less_than(Tag::FIRST_COUNTED as u32), Body::return_nothing);
    let count = body.var(thing.load(COUNT) - 1);
    body.store(thing, COUNT, count);
    body.when(count, Body::return_nothing);
    body.tail_call(linkage.routine_index(Routine::Free), [tag.into(), thing.into()]);
}

/// A short string goes straight back on its free list.
fn free(body: &mut Body, linkage: &Linkage<'_>) {
    let [tag, thing] = body.params();
    // Only the runtime poisons what it frees.
    if !linkage.asserts {
        body.block(|body, to_helper| {
            body.jump_if(tag.differs(Tag::Str as u32), to_helper);
            let capacity = body.var(thing.load(STR_CAPACITY));
            body.jump_if(capacity.greater_than(MAX_SHORT), to_helper);
            let list = body.var(string_list(linkage, capacity));
            body.store(thing, 0, list.load(0));
            body.store(list, 0, thing);
            body.return_nothing();
        });
    }
    let args = [tag.into(), thing.into(), 0.into(), 0.into()];
    body.discard(Expr::call_helper(Linkage::helper_index(Helper::Free), args));
}

fn find_str(body: &mut Body, linkage: &Linkage<'_>) {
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

/// It compares whole words, less what lies past the end.
fn same_str(body: &mut Body) {
    let [a, b] = body.params();
    let left = body.var(a.load(STR_LEN));
    body.when(left.differs(b.load(STR_LEN)), |body| body.return_value(0));
    body.when(left.equals_zero() | a.equals(b), |body| body.return_value(1));
    let difference = || a.load_wide(STR_BYTES) ^ b.load_wide(STR_BYTES);
    body.repeat_while(left.greater_than(WORD), |body| {
        body.when(difference().equals_zero().equals_zero(), |body| body.return_value(0));
        body.set(a, a + WORD);
        body.set(b, b + WORD);
        body.set(left, left - WORD);
    });
    let bits_past_end = (Expr::from(WORD) - left) * 8;
    body.return_value((difference() << bits_past_end).equals_zero());
}

/// Copies a string's bytes to where `end` is past a header, and moves that on. It writes whole words.
fn copy_words(body: &mut Body, from: Var, end: Var) {
    let done = body.var(0);
    let length = body.var(from.load(STR_LEN));
    body.repeat_while(done.less_than(length), |body| {
        body.store(end + done, STR_BYTES, (from + done).load_wide(STR_BYTES));
        body.set(done, done + WORD);
    });
    body.set(end, end + length);
}

fn append(body: &mut Body) {
    let [string, more] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(string.load(COUNT).differs(1), to_helper);
        body.jump_if(more.load(STR_LEN).greater_than(MAX_APPENDED), to_helper);
        let length = body.var(string.load(STR_LEN));
        let needed = length + whole_words(more.load(STR_LEN));
        body.jump_if(needed.greater_than(string.load(STR_CAPACITY)), to_helper);
        let end = body.var(string + length);
        copy_words(body, more, end);
        body.store(string, STR_LEN, end - string);
        body.store(string, STR_HASH, 0);
        body.return_value(string);
    });
    body.return_value(helper(Helper::Append, &[(Tag::Str, string), (Tag::Str, more)]));
}

fn join(body: &mut Body, linkage: &Linkage<'_>) {
    let parts @ [a, b, c] = body.params();
    body.block(|body, to_helper| {
        let length = body.var(a.load(STR_LEN) + b.load(STR_LEN) + c.load(STR_LEN));
        // The last word that is copied may end seven bytes late.
        let capacity = body.var(whole_words(length + (WORD - 1)));
        body.jump_if(capacity.greater_than(MAX_SHORT), to_helper);
        let list = body.var(string_list(linkage, capacity));
        let joined = body.var(list.load(0));
        body.jump_if(joined.equals_zero(), to_helper);
        body.store(list, 0, joined.load(0));

        body.store(joined, COUNT, 1);
        body.store(joined, STR_HASH, 0);
        body.store(joined, STR_LEN, length);
        body.store(joined, STR_CAPACITY, capacity);
        let end = body.var(joined);
        for part in parts {
            copy_words(body, part, end);
        }
        body.return_value(joined);
    });
    body.return_value(helper(Helper::Concat, &parts.map(|part| (Tag::Str, part))));
}
