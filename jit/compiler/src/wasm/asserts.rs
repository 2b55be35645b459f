//! `jit.asserts`: code that traps where the heap is not as the IR says.
//!
//! A value's tag never changes, so that is checked where the value is made. An array's layout and an object's
//! class can change in place. They are checked there too, after each instruction that may change an array's
//! shape, and again before each instruction that relies on them. Freed blocks are poisoned, so a value that
//! has lost its count fails the same checks.

use howdah_runtime::heap::layout::{COUNT, VALUE, VALUE_TAG};
use howdah_runtime::{Tag, heap};

use super::values::{Emitter, FRAME, at};
use crate::ir::{Helper, Memory, Op, Value};
use crate::types::Type;

impl Emitter<'_> {
    pub fn assert_before(&mut self, value: Value) {
        let inst = &self.graph[value];
        match inst.op {
            // These are all that runs between a helper that has changed a class and the poll that follows it.
            Op::IncRef | Op::DecRef => self.assert_alive(inst.args[0]),
            Op::StoreSlot(_) | Op::StoreSlotPayload(_) => {}
            op if op.effects().reads != Memory::NONE => {
                for &arg in &inst.args {
                    self.assert_alive(arg);
                    self.assert_details(arg);
                }
            }
            _ => {}
        }
    }

    pub fn assert_after(&mut self, value: Value) {
        let inst = &self.graph[value];
        match inst.op {
            Op::LoadSlot(slot) => self.assert_loaded(value, |this| _ = this.op().local_get(FRAME), slot * VALUE),
            Op::Load(_, offset) => self.assert_loaded(value, |this| this.push_i32(inst.args[0]), offset),
            Op::Refine(wanted) => {
                self.test(inst.args[0], wanted);
                self.trap_unless();
            }
            Op::Separate | Op::NewList(_) | Op::NewObject(..) => self.assert_details(value),
            Op::Helper(Helper::CopyShape) => self.assert_details(value),
            Op::Invoke(..) | Op::Frameless(..) if inst.ty != Type::NEVER => {
                self.push_returned_tag();
                self.assert_tag(inst.ty);
            }
            // Whoever it was copied from still has a count too.
            Op::IncRef if self.graph.ty(inst.args[0]).is(Type::COUNTED) => {
                self.push_field(inst.args[0], COUNT);
                self.op().i32_const(2).i32_ge_u();
                self.trap_unless();
            }
            Op::CheckStack => self.assert_native_stack(),
            // `Spread` takes over its array, and gives another value for it.
            Op::Helper(Helper::Spread) => {}
            op if op.safepoint().is_none() && op.effects().writes.overlaps(Memory::SHAPES) => {
                self.assert_details(inst.args[0]);
            }
            _ => {}
        }
    }

    fn assert_loaded(&mut self, value: Value, base: impl Fn(&mut Self), offset: u32) {
        let ty = self.graph.ty(value);
        if ty != Type::ANY {
            base(self);
            self.op().i32_load(at(offset + VALUE_TAG));
            self.assert_tag(ty);
            self.assert_details(value);
        }
    }

    /// Checks the tag that is on the stack.
    fn assert_tag(&mut self, ty: Type) {
        let tag = self.scratch[0];
        self.op().local_tee(tag);
        self.test_tag(u16::MAX, ty.tags());
        self.op().local_get(tag).i32_const(Tag::Ref as i32).i32_le_u().i32_and();
        self.trap_unless();
    }

    /// Checks a value's layout or class, if its type has one.
    fn assert_details(&mut self, value: Value) {
        let ty = self.graph.ty(value).guardable();
        if ty.constant().is_none() && self.test_details(value, ty.only_tags(), ty) {
            self.trap_unless();
        }
    }

    /// A free list's link overwrites a dead thing's count, so this looks at the word after that.
    fn assert_alive(&mut self, value: Value) {
        if self.graph.ty(value).may_be(Type::COUNTED) && self.graph[self.graph.root(value)].op != Op::Const {
            self.if_counted(value, |this| {
                this.push_field(value, COUNT + 4);
                this.op().i32_const(i32::from_le_bytes([heap::POISON; 4])).i32_ne();
                this.trap_unless();
            });
        }
    }

    fn assert_native_stack(&mut self) {
        let bytes = self.native_frame.bytes;
        self.op().i64_const(0).local_get(FRAME).i64_extend_i32_u().i64_const(bytes.into()).i64_const(0);
        self.finish_helper_call(Helper::CheckNativeStack);
        let payload = self.returned.payload;
        self.op().local_get(payload).i32_wrap_i64();
        self.trap_unless();
    }

    fn trap_unless(&mut self) {
        self.op().i32_eqz();
        self.open_if(true);
        self.op().unreachable();
        self.close();
    }
}
