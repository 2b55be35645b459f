//! Generators: making one, `yield` and `yield from`, which move the frame into it, and ending it.
//!
//! `runtime/src/exec/generator/mod.rs` has the layout.

use howdah_bytecode::Src;
use howdah_runtime::generator::{self, State};
use howdah_runtime::heap::FrameFlags;
use howdah_runtime::heap::layout::{OBJECT_CAPACITY, OBJECT_SLOTS, OBJECT_USED, VALUE, free_list};

use super::builder::Builder;
use super::operands::left_of;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Comparison, ExitKind, Field, Helper, IntOp, Op, Slot, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn create_generator(&mut self) -> Result {
        let (frame, class) = (self.frame(), self.context.facts.generator_class().or_punt()?);
        let capacity = generator::capacity(frame.code);
        supported(free_list(OBJECT_SLOTS + capacity * VALUE).is_some())?;
        self.guard_no_extras();
        let flags = generator::flags(frame.func).0;
        let generator = self.emit(Op::NewObject(class, flags, capacity), &[], Type::OBJECT.with_class(class));
        for (field, slot) in generator::fresh_fields(frame.func.id, frame.pc, 0).iter().zip(0..) {
            let field =
                if slot == generator::ARG_COUNT { self.frame_info(!FrameFlags::ALL.0) } else { self.embed(field)? };
            self.store_field(generator, slot, field);
        }
        self.save_frame(generator, self.first_popped());
        self.terminate(Op::Return(true), &[generator], None);
        self.is_open = false;
        Ok(())
    }

    /// Ends the running generator with a result, which it takes over.
    pub(super) fn finish_generator(&mut self, result: Value) {
        let (generator, null) = (self.running_generator(), self.constant(Type::NULL));
        let old = [generator::CURRENT, generator::KEY]
            .map(|slot| self.load_slot_of(generator, slot, Alias::Prop, Type::MIXED | Type::REF));
        let state = self.generator_state(generator);
        let (is_starting, [rewindable, spent]) =
            (self.equals(state, State::Starting as i64), [-1, 0].map(|it| self.int(it)));
        let fields = [
            (generator::NEXT_KEY, self.select(is_starting, rewindable, spent)),
            (generator::STATE, self.int(State::Finished as i64)),
            (generator::RESULT, result),
            (generator::CURRENT, null),
            (generator::KEY, null),
            (generator::DELEGATION, null),
        ];
        fields.into_iter().for_each(|(slot, value)| self.store_field(generator, slot, value));
        old.into_iter().for_each(|value| self.dec_ref(value));
    }

    fn check_generator(&mut self, value: Value) -> Result<Value> {
        self.check(value, self.generator_type().or_punt()?)
    }

    /// A call that gives whether a generator is unfinished, or else a slot of what it has yielded.
    pub(super) fn look_at_generator(&mut self, generator: Value, slot: u32) -> Result {
        let generator = self.check_generator(generator)?;
        let result = if slot == generator::STATE {
            let state = self.generator_state(generator);
            self.differs(state, State::Finished as i64)
        } else {
            let leaf = self.leaf(generator);
            self.yielded(leaf, slot)?
        };
        self.finish_keeping(result);
        Ok(())
    }

    /// A call that runs a generator to its first `yield`, or onward if others have finished its delegate.
    pub(super) fn start_generator(&mut self, generator: Value) -> Result {
        let generator = self.check_generator(generator)?;
        let state = self.generator_state(generator);
        let has_started = self.differs(state, State::Fresh as i64);
        let is_delegating = self.is_delegating(generator);
        let runs_alone = self.not(is_delegating);
        let is_ready = self.and(has_started, runs_alone);
        let ready = self.fork(is_ready);

        let (first, null) = (self.int(0), self.constant(Type::NULL));
        self.resume_with(generator, first, null);
        self.finish_call(null);
        self.go_along(ready);
        self.finish_call(null);
        Ok(())
    }

    /// A call that resumes a generator with a value.
    pub(super) fn send(&mut self, generator: Value, sent: Value) -> Result {
        let generator = self.check_generator(generator)?;
        let sent = self.check(sent, Type::MIXED)?;
        let (onward, null) = (self.int(1), self.constant(Type::NULL));
        self.resume_with(generator, onward, sent);
        self.finish_call(null);
        Ok(())
    }

    /// A generator's current value or key, without a count.
    pub(super) fn yielded(&mut self, generator: Value, slot: u32) -> Result<Value> {
        let value = self.load_slot_of(generator, slot, Alias::Prop, Type::MIXED | Type::REF);
        self.check(value, Type::MIXED)
    }

    /// Whether a generator is delegating to another.
    fn is_delegating(&mut self, generator: Value) -> Value {
        let ty = Type::NULL | Type::INT | Type::ARRAY;
        let delegation = self.load_slot_of(generator, generator::DELEGATION, Alias::Prop, ty);
        self.is(delegation, Type::ARRAY)
    }

    /// The generator that has what one has just yielded: itself, or the innermost that it delegates to.
    pub(super) fn leaf(&mut self, generator: Value) -> Value {
        let is_delegating = self.is_delegating(generator);
        let innermost = |this: &mut Self| {
            let address = this.helper(Helper::Leaf, &[generator], Type::INT);
            this.with_payload(Type::OBJECT, address)
        };
        self.either(is_delegating, innermost, |_| generator)
    }

    pub(super) fn generator_state(&mut self, generator: Value) -> Value {
        self.load_slot_of(generator, generator::STATE, Alias::Prop, Type::INT)
    }

    fn running_generator(&mut self) -> Value {
        let generator = self.load(self.frame().local_slots().end - 1);
        self.refine(generator, Type::OBJECT)
    }

    fn store_field(&mut self, generator: Value, slot: u32, value: Value) {
        self.emit(Op::Store(Alias::Prop, OBJECT_SLOTS + slot * VALUE), &[generator, value], Type::NEVER);
    }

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
        let generator = self.running_generator();
        let (state, closing) = (self.generator_state(generator), self.int(State::Closing as i64));
        (generator, self.emit_guard(Op::InBounds, &[state, closing], Type::INT))
    }

    fn suspend(&mut self, generator: Value, state: Value, key: Option<Value>, value: Value) {
        let load = |this: &mut Self, slot, ty| this.load_slot_of(generator, slot, Alias::Prop, ty);
        let old = [generator::CURRENT, generator::KEY].map(|slot| load(self, slot, Type::MIXED));
        let (next_key, one) = (load(self, generator::NEXT_KEY, Type::INT), self.int(1));
        let key = key.unwrap_or(next_key);
        let (is_int, index) = (self.is(key, Type::INT), self.bits(key));
        let (is_largest, after) =
            (self.compare_ints(Comparison::Le, next_key, index), self.int_op(IntOp::Add, index, one));
        let is_largest = self.and(is_int, is_largest);

        let fields = [
            (generator::CURRENT, value),
            (generator::KEY, key),
            (generator::NEXT_KEY, self.select(is_largest, after, next_key)),
            (generator::DELEGATION, self.constant(Type::NULL)),
        ];
        fields.into_iter().for_each(|(slot, value)| self.store_field(generator, slot, value));
        self.mark_suspended(generator, state);
        self.save_frame(generator, self.first_popped());
        old.into_iter().chain([generator]).for_each(|value| self.dec_ref(value));
    }

    fn mark_suspended(&mut self, generator: Value, state: Value) {
        const {
            assert!(
                State::Starting as i64 - State::AtFirstYield as i64 == State::Running as i64 - State::Suspended as i64
            )
        };
        let to_suspended = self.int(State::Running as i64 - State::Suspended as i64);
        let (state, pc) = (self.int_op(IntOp::Sub, state, to_suspended), self.int(self.frame().pc.into()));
        self.store_field(generator, generator::STATE, state);
        self.store_field(generator, generator::PC, pc);
    }

    /// Runs a generator to its first `yield`, or for a position other than 0, to its next. An exit after this has the
    /// interpreter finish the instruction.
    fn resume_with(&mut self, generator: Value, position: Value, sent: Value) {
        let (point, exit) = (self.safepoint([], []), self.exit(ExitKind::Failed));
        self.emit_with_exit(Op::Resume(point), &[generator, position, sent], Type::NEVER, exit);
        self.after_safepoint(point);
        self.must_poll = true;
        self.guard_kind = ExitKind::Resumed;
    }

    /// [`Self::resume_with`] null. Gives whether the generator has ended.
    pub(super) fn resume(&mut self, generator: Value, position: Value) -> Value {
        let null = self.constant(Type::NULL);
        self.resume_with(generator, position, null);
        let state = self.generator_state(generator);
        self.equals(state, State::Finished as i64)
    }

    pub(super) fn generator_type(&self) -> Option<Type> {
        self.context.facts.generator_class().map(|class| Type::OBJECT.with_class(class))
    }

    /// Starts a `yield from` a fresh generator. Once that has yielded, the runtime resumes it for this one.
    pub(super) fn yield_from(&mut self) -> Result {
        let delegate = self.read(Src::Pop)?;
        let delegate = match self.generator_type() {
            Some(ty) if self.knows(delegate, Constraint::Specialized)? => {
                Some(delegate).filter(|&it| self.ty(it).is(ty))
            }
            Some(ty) => self.check(delegate, ty).ok(),
            None => None,
        };
        let (delegate, (generator, state)) = (delegate.or_punt()?, self.open_generator());
        let delegates_state = self.generator_state(delegate);
        let is_fresh = self.equals(delegates_state, State::Fresh as i64);
        self.guard(is_fresh, true);

        let path = self.emit(Op::NewList(1), &[], Type::PACKED);
        let elements = self.field(Field::ArrayElements, path);
        self.inc_ref(delegate);
        self.emit(Op::Store(Alias::Elem, 0), &[elements, delegate], Type::NEVER);
        self.store_field(generator, generator::DELEGATION, path);
        let (start, null) = (self.int(0), self.constant(Type::NULL));
        let has_ended = self.resume(delegate, start);
        let ended = self.fork(has_ended);

        self.mark_suspended(generator, state);
        self.save_frame(generator, self.path.slots.len() as Slot);
        self.dec_ref(generator);
        self.terminate(Op::Return(true), &[null], None);

        self.path = ended;
        let result = self.load_slot_of(delegate, generator::RESULT, Alias::Prop, Type::MIXED | Type::UNINIT);
        let result = self.check(result, Type::MIXED)?;
        let path = self.load_slot_of(generator, generator::DELEGATION, Alias::Prop, Type::ARRAY);
        self.store_field(generator, generator::DELEGATION, null);
        self.dec_ref(path);
        self.finish_keeping(result);
        Ok(())
    }

    /// Moves the frame into a generator, but for the slots from `first_dropped` on and the local that holds the generator.
    fn save_frame(&mut self, generator: Value, first_dropped: Slot) {
        let frame = self.frame();
        let saved = self.context_slot()..self.path.slots.len() as u32;
        for (slot, to) in saved.clone().zip(generator::FRAME..) {
            let is_kept = slot < first_dropped && slot != frame.local_slots().end - 1;
            let value = if is_kept { self.load(slot) } else { self.constant(Type::UNINIT) };
            self.store_field(generator, to, value);
        }
        // How many slots are in use shares a word with how many there are.
        const { assert!(OBJECT_CAPACITY == OBJECT_USED + 4) };
        let used = i64::from(generator::FRAME) + saved.len() as i64;
        let counts = self.int((i64::from(generator::capacity(frame.code)) << 32) | used);
        self.emit(Op::StorePayload(Alias::Prop, OBJECT_USED), &[generator, counts], Type::NEVER);
    }

    fn suspend_by_helper(&mut self, key: Option<Value>, value: Value) {
        let (key, first_popped) = (key.unwrap_or_else(|| self.constant(Type::UNINIT)), self.first_popped());
        let point =
            self.safepoint(self.context_slot()..first_popped, self.context_slot()..self.path.slots.len() as u32);
        let exit = self.exit_with(ExitKind::Failed, self.frame().pc, first_popped);
        self.emit_with_exit(Op::Invoke(Helper::Yield, point), &[key, value], Type::NEVER, exit);
    }
}
