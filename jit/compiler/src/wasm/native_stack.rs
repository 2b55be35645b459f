//! Charging for the native stack, whose overflow would be a trap that loses the run.
//!
//! A prologue tests only the VM's stack, and that limit leaves [`NATIVE_BYTES_PER_BYTE`] of native stack for
//! each byte of it. That covers most translations. One with many Wasm locals and a small frame may need more,
//! so for as long as it runs it takes its bytes from a budget of their own, which its prologue also tests.

use howdah_runtime::heap::layout::{FRAME_LOCALS, GLOBAL_NATIVE_ROOM, NATIVE_BYTES_PER_BYTE, VALUE};

use super::values::{Emitter, at};
use crate::cfg::Cfg;
use crate::ir::{Graph, Op, Value};
use crate::types::Type;

/// The return address, saved registers, parameters and the emitter's own locals.
const FIXED_BYTES: u32 = 256;

#[derive(Clone, Copy)]
pub(super) struct NativeFrame {
    /// The most that it can take, which is a place for each Wasm local. A browser's first compiler gives it that.
    pub bytes: u32,
    /// Whether that is more than its share of the VM's stack pays for.
    pub is_large: bool,
}

impl NativeFrame {
    pub fn of(graph: &Graph, cfg: &Cfg) -> Self {
        let blocks = || cfg.order.iter().map(|&block| &graph.blocks[block]);
        let values = || blocks().flat_map(|block| block.params.iter().chain(&block.insts)).copied();
        let bytes = FIXED_BYTES + values().map(|value| spilled_bytes(graph, value)).sum::<u32>();
        let nearest_callee = values().filter_map(|value| distance_to_callee(graph, value)).min();
        Self { bytes, is_large: bytes > nearest_callee.unwrap_or(graph.frame_size) * NATIVE_BYTES_PER_BYTE }
    }
}

/// A float is spilled as a whole vector register, and a value of an unknown type has a tag too.
fn spilled_bytes(graph: &Graph, value: Value) -> u32 {
    match graph.ty(value) {
        _ if matches!(graph[value].op, Op::Check(_) | Op::Refine(_) | Op::Pin | Op::InBounds | Op::Divisor) => 0,
        Type::NEVER => 0,
        ty if ty.tag().is_none() || ty.is(Type::FLOAT) => 16,
        _ => 8,
    }
}

/// The fewest bytes of the VM's stack between this frame and that of PHP code which an instruction runs.
fn distance_to_callee(graph: &Graph, value: Value) -> Option<u32> {
    match graph[value].op {
        Op::Call(_, frame, ..) => Some(frame * VALUE),
        _ => Some(graph.safepoint(value)?.site.frames.last()?.offset + FRAME_LOCALS),
    }
}

impl Emitter<'_> {
    pub fn charge_native_stack(&mut self) {
        self.add_to_native_room(-(self.native_frame.bytes as i32));
    }

    /// Every way out of the translation does this.
    pub fn refund_native_stack(&mut self) {
        self.add_to_native_room(self.native_frame.bytes as i32);
    }

    fn add_to_native_room(&mut self, bytes: i32) {
        if self.native_frame.is_large {
            self.push_globals();
            self.push_globals().i32_load(at(GLOBAL_NATIVE_ROOM)).i32_const(bytes).i32_add();
            self.op().i32_store(at(GLOBAL_NATIVE_ROOM));
        }
    }

    pub fn exit_if_overdrawn(&mut self, check: Value) {
        if self.native_frame.is_large {
            self.push_globals().i32_load(at(GLOBAL_NATIVE_ROOM)).i32_const(0).i32_lt_s();
            self.exit_if(check);
        }
    }
}
