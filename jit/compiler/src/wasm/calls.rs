//! Calls to translations and helpers, and returns. [`crate::abi`] describes the protocol.

use howdah_runtime::SiteId;
use howdah_runtime::heap::layout::*;
use howdah_runtime::heap::{FrameFlags, Interrupts, ReturnTo};
use wasm_encoder::ValType;

use super::routines::Routine;
use super::values::{Emitter, FIRST_PAYLOAD, FRAME, WORD, at, kind_of};
use super::{Linkage, Links, TRANSLATION_PARAMS, TRANSLATION_TYPE};
use crate::abi::{COLLECTED, EXITED, HIGH_HALF, RETURNING, RETURNING_SAMPLED, SITE_SHIFT, STUB_SLOT, Status, TAG_BITS};
use crate::ir::{Callee, ExitKind, Graph, Helper, Op, SafepointRef, VALUE_ARGS, Value};
use crate::types::Type;

/// How many numbers of arguments a function's facts have a slot for.
const KNOWN_ARITIES: u32 = (FUNCTION_FACTS - FUNCTION_SLOTS) / 4;

impl Emitter<'_> {
    fn push_slot(&mut self, slot: u32) -> wasm_encoder::InstructionSink<'_> {
        let mut sink = self.op();
        sink.i32_const(slot as i32);
        sink
    }

    /// Whether another translation of the module, or this one, calls it or jumps to it without the table.
    fn is_reached_directly(&self) -> bool {
        let key = self.graph.key;
        let entry = key.args.map(|filled| (key.func, filled));
        let is_its_call = |op: Op| matches!(op, Op::Call(callee, _, args, _) if callee.entry(args) == entry);
        let calls_it = |graph: &Graph| {
            let mut values = graph.blocks.iter().flat_map(|block| &block.insts);
            entry.is_some() && values.any(|&value| is_its_call(graph[value].op))
        };
        let jumps_to_it = |links: &Links| links.exits.iter().any(|&(_, slot)| slot == self.links.slot);
        self.linkage.translations.iter().any(|other| calls_it(&other.graph) || jumps_to_it(&other.links))
    }

    /// A direct call or jump can't be relinked, so its target passes it on once it is replaced.
    pub fn forward_if_replaced(&mut self) {
        if self.is_reached_directly() {
            let (flag, slot) = (self.links.replaced_flag, self.links.slot);
            self.op().i32_const(flag as i32).i32_load(at(0));
            self.open_if(true);
            (0..TRANSLATION_PARAMS.len() as u32).for_each(|param| _ = self.op().local_get(param));
            self.push_slot(slot).return_call_indirect(0, TRANSLATION_TYPE);
            self.close();
        }
    }

    pub fn argument(&mut self, value: Value, index: u32) {
        let home = self.house(value);
        if let Some(tag) = home.tag {
            self.op().local_get(WORD).i32_wrap_i64().i32_const((index * TAG_BITS) as i32).i32_shr_u();
            self.op().i32_const((1 << TAG_BITS) - 1).i32_and().local_set(tag);
        }
        match index.checked_sub(1).map(|index| FIRST_PAYLOAD + index) {
            None => {
                self.op().local_get(WORD).i64_const(HIGH_HALF.into()).i64_shr_u();
                self.define(value, ValType::I64);
            }
            Some(param) => {
                self.op().local_get(param);
                self.define(value, TRANSLATION_PARAMS[param as usize]);
            }
        }
    }

    /// Pushes a word with the values' tags, and these further bits.
    fn push_tags(&mut self, values: &[Value], bits: u64) {
        let shifted =
            |(&value, index): (&Value, u32)| self.graph.ty(value).tag().map(|tag| (tag as u64) << (index * TAG_BITS));
        let known = values.iter().zip(0..).filter_map(shifted).fold(bits, |word, tag| word | tag);
        self.op().i64_const(known as i64);
        for (&value, index) in values.iter().zip(0..) {
            if self.graph.ty(value).tag().is_none() {
                self.push_tag(value);
                self.op().i64_extend_i32_u().i64_const((index * TAG_BITS).into()).i64_shl().i64_or();
            }
        }
    }

    fn or_into_high_half(&mut self) {
        self.op().i64_extend_i32_u().i64_const(HIGH_HALF.into()).i64_shl().i64_or();
    }

    pub fn keep_returned(&mut self) {
        let returned = self.returned;
        returned.tag.into_iter().chain([returned.payload]).for_each(|local| _ = self.op().local_set(local));
    }

    pub fn push_returned_tag(&mut self) -> wasm_encoder::InstructionSink<'_> {
        let (tag, mut sink) = (self.returned.tag, self.op());
        tag.into_iter().for_each(|tag| _ = sink.local_get(tag));
        sink
    }

    pub fn finish_helper_call(&mut self, helper: Helper) {
        self.op().call(Linkage::helper_index(helper));
        self.keep_returned();
    }

    pub fn call_helper(&mut self, helper: Helper, args: &[Value], point: Option<SafepointRef>) {
        self.push_tags(args, point.map_or(0, |point| u64::from(self.links.sites[point as usize]) << SITE_SHIFT));
        if point.is_some() {
            self.op().local_get(FRAME);
            self.or_into_high_half();
        }
        self.push_payloads(args);
        self.finish_helper_call(helper);
    }

    fn push_payloads(&mut self, args: &[Value]) {
        args.iter().for_each(|&arg| self.push_i64(arg));
        (args.len()..3).for_each(|_| _ = self.op().i64_const(0));
    }

    pub fn call_frameless(&mut self, value: Value, helper: Helper, builtin: u32) {
        let args = &self.graph[value].args;
        self.push_tags(args, u64::from(builtin) << HIGH_HALF | (args.len() as u64) << SITE_SHIFT);
        self.push_payloads(args);
        self.finish_helper_call(helper);
        self.define_returned(value);
    }

    pub fn call_helper_on_ints(&mut self, helper: Helper, ints: &[u32]) {
        self.op().i64_const(0);
        (0..3).for_each(|index| _ = self.op().i64_const(ints.get(index).copied().unwrap_or(0).into()));
        self.finish_helper_call(helper);
    }

    /// Gives a host without threads a turn now and then. What it raises, the test that follows finds.
    pub fn count_down(&mut self) {
        let Some(address) = self.linkage.target.countdown.map(|address| address as i32) else { return };
        let left = self.scratch[0];
        self.op().i32_const(address).i32_const(address).i32_load(at(0)).i32_const(1).i32_sub();
        self.op().local_tee(left).i32_store(at(0)).local_get(left).i32_eqz();
        self.open_if(true);
        self.call_helper_on_ints(Helper::Tick, &[]);
        self.close();
    }

    pub fn exit_on_status(&mut self, value: Value) {
        self.push_returned_tag().i32_const(Status::Throw as i32).i32_ge_u();
        self.exit_if(value);
    }

    /// Replaces a function's id on the stack by one of its facts.
    pub fn load_function_fact(&mut self, offset: u32) {
        self.op().i32_const(FUNCTION_FACTS as i32).i32_mul();
        self.push_globals().i32_load(at(GLOBAL_FUNCTIONS)).i32_add().i32_load(at(offset));
    }

    /// Writes the half of a header that leads back here, for a frame that starts `offset` bytes into this one.
    pub fn link_frame(&mut self, offset: u32, point: SafepointRef) {
        const { assert!(FRAME_RETURN_TO == FRAME_CALLER_DISTANCE + 4) };
        let return_to = ReturnTo::compiled(SiteId(self.links.sites[point as usize]));
        self.op().local_get(FRAME).i64_const((u64::from(return_to.to_bits()) << 32 | u64::from(offset)) as i64);
        self.op().i64_store(at(offset + FRAME_CALLER_DISTANCE));
    }

    /// Calls a function whose frame starts `offset` bytes into this one.
    pub fn call(&mut self, value: Value, callee: Callee, offset: u32, count: u32, point: SafepointRef) {
        let (func, passed) = (self.graph[value].args[0], &self.graph[value].args[1..]);
        const { assert!(FRAME_INFO == FRAME_FUNC + 4) };
        self.op().local_get(FRAME);
        self.push_i64(func);
        let exit = self.graph[value].exit.as_ref().map(|exit| self.graph.exits[exit.state as usize].kind);
        let flags = if exit == Some(ExitKind::Failed) { FrameFlags::IMPLICIT.0 } else { 0 };
        self.op().i64_const(i64::from(count | flags) << 32).i64_or().i64_store(at(offset + FRAME_FUNC));
        self.link_frame(offset, point);
        self.op().local_get(FRAME).i32_const(offset as i32).i32_add();
        if callee == Callee::Builtin {
            self.op().i64_extend_i32_u();
            self.push_i64(func);
            self.finish_helper_call(Helper::CallBuiltin);
            return self.check_result(value);
        }
        if matches!(callee, Callee::Runtime | Callee::Spreading) {
            self.op().i32_const((callee == Callee::Spreading).into());
            self.call_routine(Routine::Call);
            self.keep_returned();
            return self.check_result(value);
        }
        self.push_tags(passed, if matches!(callee, Callee::Collecting(..)) { COLLECTED } else { 0 });
        self.push_i32(passed[0]);
        self.or_into_high_half();
        for (index, &kind) in TRANSLATION_PARAMS[FIRST_PAYLOAD as usize..].iter().enumerate().take(VALUE_ARGS as usize)
        {
            match (passed.get(index + 1), kind) {
                (Some(&arg), _) => self.push(arg, kind),
                (None, ValType::I64) => _ = self.op().i64_const(0),
                (None, _) => _ = self.op().f64_const(0.0.into()),
            }
        }
        match callee.entry(count) {
            Some(entry) => match self.linkage.function_index(|key| (key.func, key.args) == (entry.0, Some(entry.1))) {
                Some(index) => _ = self.op().call(index),
                None => _ = self.push_slot(self.links.callees[&entry]).call_indirect(0, TRANSLATION_TYPE),
            },
            _ if count >= KNOWN_ARITIES => _ = self.push_slot(STUB_SLOT).call_indirect(0, TRANSLATION_TYPE),
            _ => {
                self.push_i32(func);
                self.load_function_fact(FUNCTION_SLOTS + count * 4);
                self.op().call_indirect(0, TRANSLATION_TYPE);
            }
        }
        self.keep_returned();
        self.check_result(value);
    }

    /// One test of the tag catches both a status and a result of the wrong type.
    fn check_result(&mut self, value: Value) {
        let ty = self.graph.ty(value);
        self.push_returned_tag();
        self.test_tag(!(Type::ANY - Type::MIXED - Type::REF).tags(), !ty.tags());
        self.exit_if(value);
        self.house_as(value, kind_of(ty));
        self.define_returned(value);
        if ty.constant().is_some() && !ty.is(Type::NULL) {
            let (payload, constant) = (self.returned.payload, ty.constant().unwrap_or(0));
            self.op().local_get(payload).i64_const(constant as i64).i64_ne();
            self.exit_if(value);
        } else if self.test_details(value, ty.only_tags(), ty) {
            self.exit_unless(value);
        }
    }

    pub fn return_value(&mut self, value: Value, polls: bool) {
        self.refund_native_stack();
        if polls || self.links.counters.spot_address.is_some() {
            self.push_globals().i32_load(at(GLOBAL_INTERRUPTS));
            if !polls {
                self.op().i32_const(Interrupts::SAMPLE.bits() as i32).i32_and();
            }
            let id = if polls { RETURNING } else { RETURNING_SAMPLED };
            self.open_if(true);
            self.op().local_get(FRAME).i64_const((u64::from(id) << HIGH_HALF | EXITED) as i64);
            self.push_i64(value);
            self.push_tag(value);
            self.op().i64_extend_i32_u().f64_const(0.0.into()).f64_const(0.0.into());
            self.push_slot(STUB_SLOT).return_call_indirect(0, TRANSLATION_TYPE);
            self.close();
        }
        self.push_i64(value);
        self.push_tag(value);
        self.op().return_();
    }
}
