//! Making a call that the runtime must look at first.

use howdah_runtime::heap::layout::{FRAME_LOCALS, VALUE, VALUE_PAYLOAD};

use super::{Body, Linkage, Operand};
use crate::abi::SLOT_SHIFT;
use crate::ir::Helper;
use crate::wasm::TRANSLATION_TYPE;

/// If the runtime finds that the callee has a translation, that is called from here. Calling it from Rust would
/// cost a second crossing.
pub fn call_frame(body: &mut Body, _: &Linkage<'_>) {
    let [frame, spreads] = body.params();
    let operands = [0.into(), frame.into(), spreads.into(), 0.into()];
    let (payload, tag) = body.call_helper(Linkage::helper_index(Helper::Call), operands);
    let slot = body.var(tag >> SLOT_SHIFT);
    body.when(slot.equals_zero(), |body| _ = body.after([payload.into(), tag.into()]).return_());

    let argument = |index: u32| frame.load_wide(FRAME_LOCALS + index * VALUE + VALUE_PAYLOAD);
    body.after([frame.into(), payload.into(), argument(0), argument(1)]);
    for index in [2, 3] {
        body.after([argument(index)]).f64_reinterpret_i64();
    }
    body.after([slot.into()]).return_call_indirect(0, TRANSLATION_TYPE);
}
