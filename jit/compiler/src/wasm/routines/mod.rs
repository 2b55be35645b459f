//! Small functions that translations share. They keep common work inside Wasm, where a call costs a fraction of
//! a helper's, and out of each place that needs it, which saves compiling it there.
//!
//! They are compiled once, in a module that all others import. Only [`Routine::Release`] is in each module, as it
//! is so small and so common that a direct call matters.
//!
//! Cranelift saves registers on entry if any path through a function makes a call. So the commonest routines make
//! none. They leave their rare cases to a helper by a tail call of its **bridge**, which has their kind of signature.

mod arrays;
mod blocks;
mod calls;
mod release;
mod strings;
mod values;

use howdah_runtime::Tag;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{Function, ValType};

use super::structured::{Body, Expr, Operand, Var};
use super::{Linkage, RESULTS};
use crate::abi::TAG_BITS;
use crate::ir::Helper;
use crate::named_enum;
use crate::settings::Named;

named_enum! {
    Routine {
        /// Takes a tag and the address of a thing that has no count left.
        Free = "free_dead",
        /// These take only the address, of one kind of thing.
        FreeArray = "free_array",
        FreeObject = "free_object",
        /// Takes an array and a string, and gives the element's address or an undefined cell's.
        FindStr = "find_str",
        /// Takes an unshared array and a string, and gives the element's address. A missing one is added as null.
        FindOrAddStr = "find_or_add_str",
        /// The same for an integer that is known to be missing, if the array is a hash.
        AddIndex = "add_index",
        /// Takes over a shared array, and gives a copy with the `Room` that is asked for.
        CopyArray = "copy_array",
        /// Takes two strings, and gives whether they have the same bytes.
        SameStr = "same_str",
        /// Takes two strings, and gives whether the first starts with the second.
        StartsWith = "starts_with",
        /// Takes over a string, and gives it back with a second appended.
        Append = "append_str",
        /// Takes three strings, and gives a new one of them all.
        Join = "join_strs",
        /// The rest do what the helpers of these names do. A value is passed as its tag and its payload.
        Slice = "slice_str",
        Lower = "lower_str",
        Trim = "trim_str",
        EqualStrs = "loosely_equal_strs",
        Truth = "truth_of",
        NewRef = "make_ref",
        GlobalCell = "find_global",
        GlobalRef = "refer_to_global",
        Call = "call_frame",
        /// Takes a tag and a payload, and drops a count if it has one.
        Release = "release",
        /// The parts of [`Self::Free`] that only it calls. The second takes a tag too, and leaves all to the helper.
        FreeRef = "free_reference",
        FreeSlowly = "free_slowly",
    }
}

impl Routine {
    /// Those that a module imports.
    pub const SHARED: &[Self] = Self::ALL.split_at(Self::Release as usize).0;

    /// Its parameters and its results.
    pub(super) fn signature(self) -> (&'static [ValType], &'static [ValType]) {
        match self {
            Self::Release | Self::Free | Self::FreeSlowly => (&[I32, I32], &[]),
            Self::FreeArray | Self::FreeObject | Self::FreeRef => (&[I32], &[]),
            Self::Join | Self::Slice => (&[I32, I32, I32], &[I32]),
            Self::FindStr | Self::FindOrAddStr | Self::CopyArray => (&[I32, I32], &[I32]),
            Self::SameStr | Self::StartsWith | Self::EqualStrs | Self::Append => (&[I32, I32], &[I32]),
            Self::GlobalCell | Self::GlobalRef => (&[I32, I32], &[I32]),
            Self::Truth | Self::NewRef | Self::AddIndex => (&[I32, I64], &[I32]),
            Self::Lower | Self::Trim => (&[I32], &[I32]),
            Self::Call => (&[I32, I32], &RESULTS),
        }
    }

    pub(super) fn emit(self, linkage: &Linkage<'_>) -> Function {
        let mut body = Body::new(self.signature().0);
        let statements = match self {
            Self::Free => release::free,
            Self::FreeArray => release::free_array,
            Self::FreeObject => release::free_object,
            Self::FreeRef => release::free_reference,
            Self::FreeSlowly => release::free_slowly,
            Self::FindStr => arrays::find_str,
            Self::FindOrAddStr => arrays::find_or_add_str,
            Self::AddIndex => arrays::add_index,
            Self::EqualStrs => strings::loosely_equal,
            Self::CopyArray => arrays::copy,
            Self::SameStr => strings::same_str,
            Self::StartsWith => strings::starts_with,
            Self::Trim => strings::trim,
            Self::Append => strings::append,
            Self::Join => strings::join,
            Self::Slice => strings::slice,
            Self::Lower => strings::lower,
            Self::Truth => values::truth,
            Self::NewRef => values::new_ref,
            Self::GlobalCell => values::global_cell,
            Self::GlobalRef => values::global_ref,
            Self::Call => calls::call_frame,
            Self::Release => release::release,
        };
        statements(&mut body, linkage);
        body.into_function()
    }
}

/// The helpers that have bridges.
pub(super) const BRIDGED: [Helper; 13] = {
    use Helper::*;
    [
        Find,
        FindOrAdd,
        Separate,
        Append,
        Concat,
        Slice,
        Lower,
        Trim,
        EqualStrs,
        GlobalCell,
        GlobalRef,
        NewRef,
        ObjectTruth,
    ]
};

/// A bridge takes the word of tags and the three payloads, and gives its helper's result as an address.
pub(super) const BRIDGE_SIGNATURE: (&[ValType], &[ValType]) = (&[I32, I64, I64, I64], &[I32]);

pub(super) fn emit_bridge(helper: Helper) -> Function {
    let mut body = Body::new(BRIDGE_SIGNATURE.0);
    let operands: [Var; 4] = body.params();
    body.return_value(Expr::call_helper(Linkage::helper_index(helper), operands.map(Expr::from)));
    body.into_function()
}

/// Gives what a helper does for up to three values, whose tags are known.
fn leave_to(body: &mut Body, helper: Helper, operands: &[(Tag, Var)]) {
    let tags = operands.iter().rfold(0, |word, &(tag, _)| word << TAG_BITS | tag as u32);
    let payload = |index: usize| operands.get(index).map_or(Expr::from(0), |&(_, payload)| payload.into()).widen();
    body.tail_call(Linkage::bridge_index(helper), [tags.into(), payload(0), payload(1), payload(2)]);
}

/// Gives what a helper does for one value of any type.
fn leave_any_to(body: &mut Body, helper: Helper, tag: Var, payload: Var) {
    let unused = || Expr::from(0).widen();
    body.tail_call(Linkage::bridge_index(helper), [tag.into(), payload.widen(), unused(), unused()]);
}

fn increment(body: &mut Body, thing: Var, field: u32) {
    body.store(thing, field, thing.load(field) + 1);
}

/// The address of the runtime's globals.
fn globals(linkage: &Linkage<'_>) -> Expr {
    linkage.target.addresses.globals.into()
}
