//! Resuming a generator, which moves its frame onto the stack. `runtime/src/exec/generator/mod.rs` has the layout.

use howdah_runtime::Tag;
use howdah_runtime::generator::{self, State};
use howdah_runtime::heap::FrameFlags;
use howdah_runtime::heap::layout::*;
use wasm_encoder::BlockType;

use super::TRANSLATION_TYPE;
use super::values::{Emitter, FRAME, at};
use crate::abi::{EXITED, HIGH_HALF, NO_EXIT};
use crate::ir::{Helper, SafepointRef, Value};
use crate::types::Type;

/// Where the low half of a hidden slot's integer is.
const fn low(slot: u32) -> u32 {
    OBJECT_SLOTS + slot * VALUE + VALUE_PAYLOAD
}

const fn high(slot: u32) -> u32 {
    low(slot) + 4
}

impl Emitter<'_> {
    pub fn resume(&mut self, value: Value, point: SafepointRef) {
        let (args, payload) = (&self.graph[value].args, self.returned.payload);
        let by_helper = |this: &mut Self| this.call_helper(Helper::Resume, args, Some(point));
        self.with_slow_path(by_helper, |this| {
            this.slow_unless_as_before(args[0], args[1]);
            this.restore_frame(args[0], point);
            this.deliver(args[0], args[2]);
        });

        // Either way, an integer has a slot to call and a frame for it.
        self.push_returned_tag().i32_const(Tag::Int as i32).i32_eq();
        self.open_if(false);
        self.op().local_get(payload).i32_wrap_i64().i64_const((u64::from(NO_EXIT) << HIGH_HALF | EXITED) as i64);
        self.op().i64_const(0).i64_const(0).f64_const(0.0.into()).f64_const(0.0.into());
        self.op().local_get(payload).i64_const(HIGH_HALF.into()).i64_shr_u().i32_wrap_i64();
        self.op().call_indirect(0, TRANSLATION_TYPE);
        self.keep_returned();
        self.close();
        self.exit_on_status(value);
    }

    /// Leaves it to the helper, unless the generator is at the plain `yield` that it last went on from.
    fn slow_unless_as_before(&mut self, generator: Value, position: Value) {
        const { assert!(State::AtFirstYield as i32 + 1 == State::Suspended as i32) };
        self.push_field(generator, low(generator::STATE));
        self.op().i32_const(State::AtFirstYield as i32).i32_sub().i32_const(1).i32_gt_u();
        self.push_field(generator, OBJECT_SLOTS + generator::DELEGATION * VALUE + VALUE_TAG);
        self.op().i32_const(Tag::Null as i32).i32_xor().i32_or();
        [generator::PC, generator::RESUMED_AT].into_iter().for_each(|slot| self.push_field(generator, low(slot)));
        self.op().i32_xor().i32_or();
        self.push_field(generator, OBJECT_NATIVE);
        self.push_i32(position);
        self.op().i32_eqz().i32_or().i32_or();
        self.slow_if();

        // Its frame is its saved cells and a header.
        let past_frame = self.graph.frame_size as i32 + FRAME_CONTEXT as i32 - (generator::FRAME * VALUE) as i32;
        self.push_field(generator, OBJECT_CAPACITY);
        self.op().i32_const(VALUE as i32).i32_mul().local_get(FRAME).i32_add().i32_const(past_frame).i32_add();
        self.push_globals().i32_load(at(GLOBAL_STACK_LIMIT)).i32_gt_u();
        self.slow_if();
    }

    /// Does what the helper would, with the frame above all of this translation's.
    fn restore_frame(&mut self, generator: Value, point: SafepointRef) {
        let (offset, [object, done, length]) = (self.graph.frame_size, self.scratch);
        self.link_frame(offset, point);
        self.push_i32(generator);
        let mut code = self.op();
        code.local_set(object);
        code.local_get(FRAME).local_get(object).i32_load(at(low(generator::FUNC))).i32_store(at(offset + FRAME_FUNC));
        code.local_get(FRAME).local_get(object).i32_load(at(low(generator::ARG_COUNT)));
        code.i32_const(FrameFlags::IMPLICIT.0 as i32).i32_or().i32_store(at(offset + FRAME_INFO));

        let (from, to) = (OBJECT_SLOTS + generator::FRAME * VALUE, offset + FRAME_CONTEXT);
        code.local_get(object).i32_load(at(OBJECT_USED)).i32_const(generator::FRAME as i32).i32_sub();
        code.i32_const(VALUE as i32).i32_mul().local_set(length).i32_const(0).local_set(done).loop_(BlockType::Empty);
        code.local_get(FRAME).local_get(done).i32_add().local_get(object).local_get(done).i32_add();
        code.i64_load(at(from + VALUE_PAYLOAD)).i64_store(at(to + VALUE_PAYLOAD));
        code.local_get(FRAME).local_get(done).i32_add().local_get(object).local_get(done).i32_add();
        code.i32_load(at(from + VALUE_TAG)).i32_store(at(to + VALUE_TAG));
        code.local_get(done).i32_const(VALUE as i32).i32_add().local_tee(done).local_get(length).i32_lt_u();
        code.br_if(0).end();
        code.local_get(object).i32_const(generator::FRAME as i32).i32_store(at(OBJECT_USED));
        code.local_get(object).i64_const(State::Running as i64).i64_store(at(low(generator::STATE)));

        let own_local = done;
        code.local_get(FRAME).local_get(object).i32_load(at(high(generator::RESUMED_CELLS))).i32_add();
        code.local_tee(own_local).i32_const(Tag::Object as i32).i32_store(at(offset + VALUE_TAG));
        code.local_get(own_local).local_get(object).i64_extend_i32_u().i64_store(at(offset + VALUE_PAYLOAD));

        code.local_get(object).i64_load32_u(at(high(generator::RESUMED_AT))).i64_const(HIGH_HALF.into()).i64_shl();
        code.local_get(FRAME).i32_const(offset as i32).i32_add().i64_extend_i32_u().i64_or().i32_const(Tag::Int as i32);
        self.keep_returned();
        self.inc_ref(generator);
    }

    /// Makes a value the result of the `yield` in a frame that has just been restored.
    fn deliver(&mut self, generator: Value, sent: Value) {
        let cell = |this: &mut Self| {
            this.push_field(generator, low(generator::RESUMED_CELLS));
            this.op().local_get(FRAME).i32_add();
        };
        self.store(sent, cell, self.graph.frame_size, true, Type::NULL);
        self.inc_ref(sent);
    }
}
