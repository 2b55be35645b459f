//! Comparing, joining, slicing, trimming and folding short strings.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;

use super::{Body, Expr, Linkage, Operand, Var, blocks, globals, increment, leave_to};
use crate::ir::Helper;
use crate::wasm::structured::Label;

/// For more bytes than this, the runtime's way of copying repays a helper's call.
const MAX_APPENDED: u32 = 96;
/// The capacity of the longest string that has a free list to itself.
pub const MAX_SHORT: u32 = FINE_BYTES - STR_BYTES;
/// A string's capacity is a whole number of these.
const WORD: u32 = 8;

fn whole_words(bytes: Expr) -> Expr {
    (bytes + (WORD - 1)) & !(WORD - 1)
}

pub fn jump_unless_same(body: &mut Body, a: Var, b: Var, if_different: Label) {
    let length = body.var(a.load(STR_LEN));
    body.jump_if(length.differs(b.load(STR_LEN)), if_different);
    jump_unless_same_start(body, [a, b], length, if_different);
}

/// Compares so many bytes, which both strings have. It goes by whole words from the last, which takes few registers.
fn jump_unless_same_start(body: &mut Body, [a, b]: [Var; 2], length: Var, if_different: Label) {
    body.when(length, |body| {
        let offset = body.var((length - 1) & !(WORD - 1));
        let difference = || (a + offset).load_wide(STR_BYTES) ^ (b + offset).load_wide(STR_BYTES);
        // A shift counts modulo 64.
        let bits_past_end = length * 8u32.wrapping_neg();
        body.jump_if((difference() << bits_past_end).equals_zero().equals_zero(), if_different);
        body.repeat_while(offset.into(), |body| {
            body.set(offset, offset - WORD);
            body.jump_if(difference().equals_zero().equals_zero(), if_different);
        });
    });
}

fn return_whether_same(body: &mut Body, a: Var, b: Var) {
    body.block(|body, if_different| {
        body.when(a.differs(b), |body| jump_unless_same(body, a, b, if_different));
        body.return_value(1);
    });
    body.return_value(0);
}

pub fn same_str(body: &mut Body, _: &Linkage<'_>) {
    let [a, b] = body.params();
    return_whether_same(body, a, b);
}

pub fn starts_with(body: &mut Body, _: &Linkage<'_>) {
    let strings @ [string, start] = body.params();
    body.block(|body, if_not| {
        let length = body.var(start.load(STR_LEN));
        body.jump_if(length.greater_than(string.load(STR_LEN)), if_not);
        jump_unless_same_start(body, strings, length, if_not);
        body.return_value(1);
    });
    body.return_value(0);
}

/// Only two numbers can be equal without being the same.
pub fn loosely_equal(body: &mut Body, _: &Linkage<'_>) {
    let [a, b] = body.params();
    // Whatever can start a number comes no later than the digits.
    let is_text = |string: Var| string.load_byte(STR_BYTES).greater_than(u32::from(b'9'));
    body.when(is_text(a) | is_text(b) | a.equals(b), |body| return_whether_same(body, a, b));
    leave_to(body, Helper::EqualStrs, &[(Tag::Str, a), (Tag::Str, b)]);
}

/// Copies bytes to where `end` is past a header from where `from` is, and moves `end` on. It writes whole words.
fn copy_words(body: &mut Body, from: Var, length: impl Into<Expr>, end: Var) {
    let done = body.var(0);
    let length = body.var(length);
    body.repeat_while(done.less_than(length), |body| {
        body.store(end + done, STR_BYTES, (from + done).load_wide(STR_BYTES));
        body.set(done, done + WORD);
    });
    body.set(end, end + length);
}

pub fn append(body: &mut Body, _: &Linkage<'_>) {
    let [string, more] = body.params();
    body.block(|body, to_helper| {
        body.jump_if(string.load(COUNT).differs(1), to_helper);
        body.jump_if(more.load(STR_LEN).greater_than(MAX_APPENDED), to_helper);
        let length = body.var(string.load(STR_LEN));
        let needed = length + whole_words(more.load(STR_LEN));
        body.jump_if(needed.greater_than(string.load(STR_CAPACITY)), to_helper);
        let end = body.var(string + length);
        copy_words(body, more, more.load(STR_LEN), end);
        body.store(string, STR_LEN, end - string);
        body.store(string, STR_HASH, 0);
        body.return_value(string);
    });
    leave_to(body, Helper::Append, &[(Tag::Str, string), (Tag::Str, more)]);
}

/// A string of a length, with room for at least so many bytes, which are for the caller to fill.
fn new_string(body: &mut Body, linkage: &Linkage<'_>, length: Var, room: Expr, otherwise: Label) -> Var {
    let capacity = body.var(whole_words(room));
    body.jump_if(capacity.greater_than(MAX_SHORT), otherwise);
    let string = blocks::take(body, linkage, capacity + STR_BYTES, otherwise);
    body.store(string, COUNT, 1);
    body.store(string, STR_HASH, 0);
    body.store(string, STR_LEN, length);
    body.store(string, STR_CAPACITY, capacity);
    string
}

pub fn join(body: &mut Body, linkage: &Linkage<'_>) {
    let parts @ [a, b, c] = body.params();
    body.block(|body, to_helper| {
        // Three lengths can add up to more than 32 bits hold.
        body.jump_if((a.load(STR_LEN) | b.load(STR_LEN) | c.load(STR_LEN)).greater_than(FINE_BYTES), to_helper);
        let length = body.var(a.load(STR_LEN) + b.load(STR_LEN) + c.load(STR_LEN));
        // The last word that is copied may end seven bytes late.
        let joined = new_string(body, linkage, length, length + (WORD - 1), to_helper);
        let end = body.var(joined);
        for part in parts {
            copy_words(body, part, part.load(STR_LEN), end);
        }
        body.return_value(joined);
    });
    leave_to(body, Helper::Concat, &parts.map(|part| (Tag::Str, part)));
}

pub fn slice(body: &mut Body, linkage: &Linkage<'_>) {
    let [string, start, length] = body.params();
    let from = body.var(string + start);
    let share = |body: &mut Body, shared: Expr| {
        let shared = body.var(shared);
        increment(body, shared, COUNT);
        body.return_value(shared);
    };
    body.when(length.equals(string.load(STR_LEN)), |body| share(body, string.into()));
    body.when(length.less_than(2), |body| {
        let index = length * (from.load_byte(STR_BYTES) + 1);
        share(body, index * SHARED_STRING + linkage.target.addresses.shared_strings);
    });
    body.block(|body, to_helper| {
        body.jump_if(length.greater_than(MAX_APPENDED), to_helper);
        let part = new_string(body, linkage, length, length.into(), to_helper);
        let end = body.var(part);
        copy_words(body, from, length, end);
        body.return_value(part);
    });
    leave_to(body, Helper::Slice, &[(Tag::Str, string), (Tag::Int, start), (Tag::Int, length)]);
}

/// Only the name that was folded last has its result at hand.
pub fn lower(body: &mut Body, linkage: &Linkage<'_>) {
    let [string] = body.params();
    body.when(string.equals(globals(linkage).load(GLOBAL_LAST_NAME)), |body| {
        let lowered = body.var(globals(linkage).load(GLOBAL_LAST_LOWERED));
        increment(body, lowered, COUNT);
        body.return_value(lowered);
    });
    leave_to(body, Helper::Lower, &[(Tag::Str, string)]);
}

/// Most strings have nothing to take off.
pub fn trim(body: &mut Body, _: &Linkage<'_>) {
    let [string] = body.params();
    body.block(|body, to_helper| {
        let length = body.var(string.load(STR_LEN));
        body.when(length, |body| {
            for end in [string.into(), string + length - 1] {
                // No blank comes after the space.
                body.jump_if(Expr::load_byte(end, STR_BYTES).less_than(u32::from(b' ') + 1), to_helper);
            }
        });
        increment(body, string, COUNT);
        body.return_value(string);
    });
    leave_to(body, Helper::Trim, &[(Tag::Str, string)]);
}
