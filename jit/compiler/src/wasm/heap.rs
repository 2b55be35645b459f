//! The inline fast paths on counts, allocation, strings and objects, and how a fast path falls back on a helper.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;
use wasm_encoder::ValType;

use super::control::Label;
use super::routines::Routine;
use super::values::{Emitter, at};
use crate::ir::{Helper, Op, Value};
use crate::types::Type;

const FIRST_FREE_HANDLE: u32 = GLOBAL_OBJECTS + HANDLES_FIRST_FREE;

impl Emitter<'_> {
    /// Emits `code` for when a value is counted.
    pub fn if_counted(&mut self, value: Value, code: impl FnOnce(&mut Self)) {
        let ty = self.graph.ty(value);
        if ty.is(Type::COUNTED) {
            code(self);
        } else if ty.may_be(Type::COUNTED) {
            self.test(value, Type::COUNTED);
            self.open_if(false);
            code(self);
            self.close();
        }
    }

    pub fn call_routine(&mut self, routine: Routine) {
        let index = self.linkage.routine_index(routine);
        self.op().call(index);
    }

    /// Calls a routine that takes a value as its tag and its address.
    fn call_routine_on(&mut self, routine: Routine, value: Value) {
        self.push_tag(value);
        self.push_i32(value);
        self.call_routine(routine);
    }

    pub fn inc_ref(&mut self, value: Value) {
        let ty = self.graph.ty(value);
        if self.is_compact && ty.may_be(Type::COUNTED) && !ty.is(Type::COUNTED) {
            // A branch would cost more to compile than counting something else does to run.
            let (counted, idle) = (self.scratch[0], self.linkage.target.addresses.idle_count);
            self.push_i32(value);
            self.op().i32_const(idle as i32);
            self.test(value, Type::COUNTED);
            self.op().select().local_tee(counted).local_get(counted).i32_load(at(COUNT));
            self.op().i32_const(1).i32_add().i32_store(at(COUNT));
            return;
        }
        self.if_counted(value, |this| {
            this.push_i32(value);
            this.push_field(value, COUNT);
            this.op().i32_const(1).i32_add().i32_store(at(COUNT));
        });
    }

    pub fn dec_ref(&mut self, value: Value) {
        let (count, inst) = (self.scratch[0], &self.graph[self.graph.root(value)]);
        // A literal or a shared string has an owner that outlives the code.
        let is_immortal = matches!(inst.op, Op::Const | Op::Char);
        if self.is_compact && !is_immortal && self.graph.ty(value).may_be(Type::COUNTED) {
            return self.call_routine_on(Routine::Release, value);
        }
        self.if_counted(value, |this| {
            this.push_i32(value);
            this.push_field(value, COUNT);
            this.op().i32_const(1).i32_sub().local_tee(count).i32_store(at(COUNT));
            if !is_immortal {
                this.op().local_get(count).i32_eqz();
                this.open_if(true);
                this.free(value);
                this.close();
            }
        });
    }

    fn free(&mut self, value: Value) {
        let routine = match self.graph.ty(value) & Type::COUNTED {
            ty if ty.is(Type::ARRAY) => Routine::FreeArray,
            ty if ty.is(Type::OBJECT) => Routine::FreeObject,
            _ => return self.call_routine_on(Routine::Free, value),
        };
        self.push_i32(value);
        self.call_routine(routine);
    }

    /// Emits an instruction as a fast path, which defines its value unless it branches to the label
    /// that it is given, and a helper that defines it otherwise.
    pub fn with_slow_path(&mut self, slow: impl FnOnce(&mut Self), fast: impl FnOnce(&mut Self)) {
        self.open(Label::Local);
        self.open(Label::Slow);
        fast(self);
        self.op().br(1);
        self.close();
        slow(self);
        self.close();
    }

    pub fn with_helper(&mut self, value: Value, helper: Helper, args: &[Value], fast: impl FnOnce(&mut Self)) {
        self.with_call(value, |this| this.call_helper(helper, args, None), fast);
    }

    pub fn with_call(&mut self, value: Value, call: impl FnOnce(&mut Self), fast: impl FnOnce(&mut Self)) {
        let slow = |this: &mut Self| {
            call(this);
            this.define_returned(value);
        };
        self.with_slow_path(slow, fast);
    }

    /// Defines a value by a routine on these values and numbers. A fast path comes first, if that is wanted.
    pub fn with_routine(
        &mut self,
        value: Value,
        (routine, args, numbers): (Routine, &[Value], &[i32]),
        fast: Option<impl FnOnce(&mut Self)>,
    ) {
        let slow = |this: &mut Self| {
            args.iter().for_each(|&arg| this.push_i32(arg));
            numbers.iter().for_each(|&number| _ = this.op().i32_const(number));
            this.call_routine(routine);
            this.define(value, ValType::I32);
        };
        match fast.filter(|_| !self.is_compact) {
            Some(fast) => self.with_slow_path(slow, fast),
            None => slow(self),
        }
    }

    /// Defines a value by a routine that takes these as `i32`s.
    pub fn by_routine(&mut self, value: Value, routine: Routine, args: &[Value]) {
        self.with_routine(value, (routine, args, &[]), None::<fn(&mut Self)>);
    }

    /// Defines a value by a routine that takes another, of any type.
    fn by_routine_on_any(&mut self, value: Value, routine: Routine, arg: Value) {
        self.push_tag(arg);
        self.push_i64(arg);
        self.call_routine(routine);
        self.define(value, ValType::I32);
    }

    /// Takes the slow path if the condition on the stack holds.
    pub fn slow_if(&mut self) {
        let depth = self.depth_of(Label::Slow);
        self.unlikely.push(self.code.len() as u32);
        self.op().br_if(depth);
    }

    fn slow_if_shared(&mut self, value: Value) {
        self.push_field(value, COUNT);
        self.op().i32_const(1).i32_ne();
        self.slow_if();
    }

    pub fn separate(&mut self, value: Value, args: &[Value]) {
        let keep = |this: &mut Self| {
            this.slow_if_shared(args[0]);
            this.push_i32(args[0]);
            this.define(value, ValType::I32);
        };
        if self.graph.ty(args[0]).is(Type::ARRAY) {
            self.with_slow_path(|this| this.by_routine(value, Routine::CopyArray, args), keep);
        } else {
            self.with_helper(value, Helper::Separate, args, keep);
        }
    }

    /// Addresses, lengths and first bytes settle most comparisons.
    pub fn same_str(&mut self, value: Value, args: &[Value]) {
        let fast = |this: &mut Self| {
            args.iter().for_each(|&string| this.push_i32(string));
            this.op().i32_eq();
            this.define(value, ValType::I32);
            this.push_i32(value);
            this.op().br_if(1);
            args.iter().for_each(|&string| this.push_field(string, STR_LEN));
            this.op().i32_ne().br_if(1);
            this.push_field(args[0], STR_LEN);
            this.op().i32_eqz();
            this.slow_if();
            for &string in args {
                this.push_i32(string);
                this.op().i32_load8_u(at(STR_BYTES));
            }
            this.op().i32_eq().br_if(0);
        };
        self.with_routine(value, (Routine::SameStr, args, &[]), Some(fast));
    }

    /// One byte is appended in place.
    pub fn append(&mut self, value: Value, args: &[Value]) {
        let (string, more, length) = (args[0], args[1], self.scratch[0]);
        let fast = |this: &mut Self| {
            this.push_field(more, STR_LEN);
            this.op().i32_const(1).i32_ne().br_if(0);
            this.slow_if_shared(string);
            this.push_field(string, STR_LEN);
            this.op().local_tee(length);
            this.push_field(string, STR_CAPACITY);
            this.op().i32_ge_u();
            this.slow_if();
            this.push_i32(string);
            this.op().local_get(length).i32_add();
            this.push_i32(more);
            this.op().i32_load8_u(at(STR_BYTES)).i32_store8(at(STR_BYTES));
            this.push_i32(string);
            this.op().local_get(length).i32_const(1).i32_add().i32_store(at(STR_LEN));
            this.push_i32(string);
            this.op().i32_const(0).i32_store(at(STR_HASH));
            this.push_i32(string);
            this.define(value, ValType::I32);
        };
        self.with_routine(value, (Routine::Append, args, &[]), Some(fast));
    }

    /// Calls a helper that can't run PHP, unless its common case needs none.
    pub fn helper(&mut self, value: Value, helper: Helper, args: &[Value]) {
        match helper {
            Helper::Concat if args.iter().all(|&part| self.graph.ty(part).is(Type::STR)) => {
                let empty = [self.linkage.target.addresses.shared_strings as i32; 3];
                self.with_routine(value, (Routine::Join, args, &empty[args.len()..]), None::<fn(&mut Self)>);
            }
            Helper::NextPosition => self.next_position(value, args),
            Helper::Slice => self.by_routine(value, Routine::Slice, args),
            Helper::Lower => self.by_routine(value, Routine::Lower, args),
            Helper::Trim => self.by_routine(value, Routine::Trim, args),
            Helper::EqualStrs => self.by_routine(value, Routine::EqualStrs, args),
            Helper::GlobalCell => self.by_routine(value, Routine::GlobalCell, args),
            Helper::GlobalRef => self.global_ref(value, args),
            Helper::TakeHandle => self.take_handle(value),
            Helper::Truth | Helper::ObjectTruth => self.by_routine_on_any(value, Routine::Truth, args[0]),
            Helper::NewRef => self.by_routine_on_any(value, Routine::NewRef, args[0]),
            _ => {
                self.call_helper(helper, args, None);
                self.define_returned(value);
            }
        }
    }

    /// Nearly always, the request has found the global before and has made it a reference.
    fn global_ref(&mut self, value: Value, args: &[Value]) {
        let cell = self.scratch[0];
        let fast = |this: &mut Self| {
            this.push_field(args[0], VALUE_TAG);
            this.op().i32_const(Tag::Indirect as i32).i32_ne();
            this.slow_if();
            this.push_field(args[0], VALUE_PAYLOAD);
            this.op().local_tee(cell).i32_load(at(VALUE_TAG)).i32_const(Tag::Ref as i32).i32_ne();
            this.slow_if();
            this.op().local_get(cell).i32_load(at(VALUE_PAYLOAD));
            this.define(value, ValType::I32);
            this.inc_ref(value);
        };
        self.with_routine(value, (Routine::GlobalRef, args, &[]), Some(fast));
    }

    /// Pops a block off its free list, as `value`.
    pub fn allocate(&mut self, value: Value, size: u32) {
        let (list, block) = (free_list(size).expect("only small blocks are allocated inline"), self.scratch[0]);
        self.push_globals().i32_load(at(list)).local_tee(block).i32_eqz();
        self.slow_if();
        self.push_globals().local_get(block).i32_load(at(0)).i32_store(at(list));
        self.op().local_get(block);
        self.define(value, ValType::I32);
    }

    /// Writes a new header from the constants among its fields. The rest are zero.
    pub fn write_header(&mut self, value: Value, size: u32, fields: &[(u32, u64)]) {
        for offset in (0..size).step_by(8) {
            let within = fields.iter().filter(|(field, _)| (offset..offset + 8).contains(field));
            self.push_i32(value);
            self.op()
                .i64_const(within.fold(0, |word, (field, bits)| word | bits << ((field - offset) * 8)) as i64)
                .i64_store(at(offset));
        }
    }

    /// Pushes the address of an object's entry in the table of handles, by the local with its number.
    fn push_handle_entry(&mut self, handle: u32) {
        self.push_globals().i32_load(at(GLOBAL_OBJECTS + HANDLES_ENTRIES));
        self.op().local_get(handle).i32_const(4).i32_mul().i32_add();
    }

    /// Puts the first free number for an object in a local. If there is none, it takes the slow path.
    fn find_free_handle(&mut self, handle: u32) {
        self.push_globals().i32_load(at(FIRST_FREE_HANDLE)).local_tee(handle).i32_eqz();
        self.slow_if();
    }

    /// Takes that number off its free list, and leaves the address of its entry in another local.
    fn unlink_handle(&mut self, handle: u32, entry: u32) {
        self.push_globals();
        self.push_handle_entry(handle);
        self.op().local_tee(entry).i32_load(at(0)).i32_const(1).i32_shr_u().i32_store(at(FIRST_FREE_HANDLE));
    }

    fn take_handle(&mut self, value: Value) {
        let [_, handle, entry] = self.scratch;
        self.with_helper(value, Helper::TakeHandle, &[], |this| {
            this.find_free_handle(handle);
            this.unlink_handle(handle, entry);
            this.op().local_get(handle);
            this.define(value, ValType::I32);
        });
    }

    pub fn free_handle(&mut self, number: Value) {
        let handle = self.scratch[0];
        self.push_i32(number);
        self.op().local_set(handle);
        self.push_handle_entry(handle);
        self.push_globals().i32_load(at(FIRST_FREE_HANDLE)).i32_const(1).i32_shl().i32_const(1).i32_or();
        self.op().i32_store(at(0));
        self.push_globals().local_get(handle).i32_store(at(FIRST_FREE_HANDLE));
    }

    pub fn new_object(&mut self, value: Value, class: u32, flags: u32, slots: u32) {
        let [_, handle, entry] = self.scratch;
        let fast = |this: &mut Self| {
            this.find_free_handle(handle);
            this.allocate(value, OBJECT_SLOTS + slots * VALUE);
            let fields = [
                (COUNT, 1),
                (OBJECT_FLAGS, flags),
                (OBJECT_CLASS, class),
                (OBJECT_USED, slots),
                (OBJECT_CAPACITY, slots),
            ];
            this.write_header(value, OBJECT_SLOTS, &fields.map(|(field, word)| (field, word.into())));
            this.push_i32(value);
            this.op().local_get(handle).i32_store(at(OBJECT_HANDLE));
            this.unlink_handle(handle, entry);
            this.op().local_get(entry);
            this.push_i32(value);
            this.op().i32_store(at(0));
        };
        self.with_call(value, |this| this.call_helper_on_ints(Helper::NewObject, &[class, flags, slots]), fast);
    }

    pub fn lookup(&mut self, value: Value, class: Value, question: u32) {
        let (question, entry) = (self.links.questions[question as usize], self.scratch[0]);
        let lookups = self.linkage.target.addresses.globals + GLOBAL_LOOKUPS;
        let slow = |this: &mut Self| {
            this.op().i64_const(0);
            this.push_i64(class);
            this.op().i64_const(question.into()).i64_const(0);
            this.finish_helper_call(Helper::Lookup);
        };
        self.with_call(value, slow, |this| {
            this.push_i32(class);
            this.op()
                .i32_const(lookup_salt(question) as i32)
                .i32_add()
                .i32_const(LOOKUP_CACHE_ENTRIES as i32 - 1)
                .i32_and();
            // The class and the question are adjacent, so one comparison checks both.
            const { assert!(LOOKUP_QUESTION == LOOKUP_CLASS + 4) };
            this.op()
                .i32_const(LOOKUP as i32)
                .i32_mul()
                .i32_const(lookups as i32)
                .i32_add()
                .local_tee(entry)
                .i64_load(at(LOOKUP_CLASS));
            this.push_i64(class);
            this.op().i64_const(i64::from(question) << 32).i64_or().i64_ne();
            this.slow_if();
            this.op().local_get(entry).i64_load(at(LOOKUP_ANSWER));
            this.define(value, ValType::I64);
        });
    }
}
