//! `yield`, which moves the frame into its generator. `runtime/src/exec/generator.rs` has the layout.

use howdah_bytecode::Src;
use howdah_runtime::generator::{self, State};
use howdah_runtime::heap::layout::{OBJECT_CAPACITY, OBJECT_SLOTS, OBJECT_USED, VALUE};

use super::builder::Builder;
use super::operands::left_of;
use super::{Result, supported};
use crate::ir::{Alias, Comparison, ExitKind, Helper, IntOp, Op, Value};
use crate::types::Type;

impl Builder<'_> {
    pub(super) fn yield_value(&mut self, key: Option<Src>, src: Src) -> Result {
        supported(!self.func().decl.returns_ref)?;
        let value = self.read(src)?;
        let key = key.map(|key| left_of(key, src)).map(|src| Ok((src, self.read(src)?))).transpose()?;
        let open = (!self.is_irregular()).then(|| self.open_generator());
        let (key, value) = (key.map(|(src, key)| self.own(src, key)), self.own(src, value));
        match open {
            Some((generator, state)) => self.suspend(generator, state, key, value),
            None => self.suspend_by_helper(key, value),
        }
        let null = self.constant(Type::NULL);
        self.terminate(Op::Return(true), &[null], None);
        self.is_open = false;
        Ok(())
    }

    /// The running generator and its state, once it is sure that suspending takes nothing but stores.
    fn open_generator(&mut self) -> (Value, Value) {
        self.guard_no_extras();
        let generator = self.load(self.frame().local_slots().end - 1);
        let generator = self.refine(generator, Type::OBJECT);
        let (state, closing) =
            (self.load_slot_of(generator, generator::STATE, Alias::Prop, Type::INT), self.int(State::Closing as i64));
        (generator, self.emit_guard(Op::InBounds, &[state, closing], Type::INT))
    }

    fn suspend(&mut self, generator: Value, state: Value, key: Option<Value>, value: Value) {
        let (frame, first_popped) = (self.frame(), self.first_popped());
        let load = |this: &mut Self, slot, ty| this.load_slot_of(generator, slot, Alias::Prop, ty);
        let store = |this: &mut Self, slot: u32, value| {
            this.emit(Op::Store(Alias::Prop, OBJECT_SLOTS + slot * VALUE), &[generator, value], Type::NEVER);
        };
        let old = [generator::CURRENT, generator::KEY].map(|slot| load(self, slot, Type::MIXED));
        let (next_key, one) = (load(self, generator::NEXT_KEY, Type::INT), self.int(1));
        let key = key.unwrap_or(next_key);
        let (is_int, index) = (self.is(key, Type::INT), self.bits(key));
        let (is_largest, after) =
            (self.compare_ints(Comparison::Le, next_key, index), self.int_op(IntOp::Add, index, one));
        let is_largest = self.and(is_int, is_largest);

        const {
            assert!(
                State::Starting as i64 - State::AtFirstYield as i64 == State::Running as i64 - State::Suspended as i64
            )
        };
        let to_suspended = self.int(State::Running as i64 - State::Suspended as i64);
        let fields = [
            (generator::CURRENT, value),
            (generator::KEY, key),
            (generator::STATE, self.int_op(IntOp::Sub, state, to_suspended)),
            (generator::PC, self.int(frame.pc.into())),
            (generator::NEXT_KEY, self.select(is_largest, after, next_key)),
            (generator::DELEGATION, self.constant(Type::NULL)),
        ];
        fields.into_iter().for_each(|(slot, value)| store(self, slot, value));

        let saved = self.context_slot()..self.path.slots.len() as u32;
        for (slot, to) in saved.clone().zip(generator::FRAME..) {
            let is_kept = slot < first_popped && slot != frame.local_slots().end - 1;
            let value = if is_kept { self.load(slot) } else { self.constant(Type::UNINIT) };
            store(self, to, value);
        }
        // How many slots are in use shares a word with how many there are.
        const { assert!(OBJECT_CAPACITY == OBJECT_USED + 4) };
        let used = i64::from(generator::FRAME) + saved.len() as i64;
        let counts = self.int((i64::from(generator::capacity(frame.code)) << 32) | used);
        self.emit(Op::StorePayload(Alias::Prop, OBJECT_USED), &[generator, counts], Type::NEVER);
        old.into_iter().chain([generator]).for_each(|value| self.dec_ref(value));
    }

    fn suspend_by_helper(&mut self, key: Option<Value>, value: Value) {
        let (key, first_popped) = (key.unwrap_or_else(|| self.constant(Type::UNINIT)), self.first_popped());
        let point = self.point(self.context_slot()..first_popped, self.context_slot()..self.path.slots.len() as u32);
        let exit = self.exit_with(ExitKind::Failed, self.frame().pc, first_popped);
        self.emit_with_exit(Op::Invoke(Helper::Yield, point), &[key, value], Type::NEVER, exit);
    }
}
