//! The inline fast paths on arrays. Each has a routine or a helper for the rest.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::*;
use wasm_encoder::{BlockType, ValType};

use super::control::Label;
use super::routines::Routine;
use super::values::{Emitter, at};
use crate::ir::{Helper, Value};
use crate::types::{Layout, Type};

impl Emitter<'_> {
    /// Only a hole takes a search.
    pub fn next_position(&mut self, value: Value, args: &[Value]) {
        let (array, position) = (args[0], args[1]);
        self.with_helper(value, Helper::NextPosition, args, |this| {
            this.push_i64(position);
            this.define(value, ValType::I64);
            this.push_i32(position);
            this.push_field(array, ARRAY_USED);
            this.op().i32_ge_u().br_if(1);
            this.push_field(array, ARRAY_ELEMENTS);
            this.push_i32(position);
            this.op().i32_const(BUCKET as i32).i32_const(VALUE as i32);
            this.push_i32(array);
            this.op().i32_load8_u(at(ARRAY_IS_HASH)).select().i32_mul().i32_add().i32_load(at(VALUE_TAG)).i32_eqz();
            this.slow_if();
        });
    }

    pub fn find(&mut self, value: Value, args: &[Value], adds: bool) {
        let key_type = self.graph.ty(args[1]);
        if key_type.is(Type::STR) {
            return self.find_name(value, args, adds);
        }
        if key_type.is(Type::INT) {
            return self.find_index(value, args, adds);
        }
        self.push_tag(args[1]);
        self.op().i32_const(Tag::Int as i32).i32_eq();
        self.open_if(false);
        self.find_index(value, args, adds);
        self.op().else_();
        self.find_name(value, args, adds);
        self.close();
    }

    fn find_name(&mut self, value: Value, args: &[Value], adds: bool) {
        let (array, key) = (args[0], args[1]);
        let fast = |this: &mut Self| {
            if this.graph.ty(array).layout() != Some(Layout::Hash) {
                this.push_i32(array);
                this.op().i32_load8_u(at(ARRAY_IS_HASH)).i32_eqz();
                this.slow_if();
            }
            this.find_hashed(value, array, key, adds);
        };
        // Only a literal is likely to be the very string that was stored.
        let is_literal = self.graph.ty(key).constant().is_some();
        let routine = if adds { Routine::FindOrAddStr } else { Routine::FindStr };
        self.with_routine(value, (routine, args, &[]), is_literal.then_some(fast));
    }

    fn find_index(&mut self, value: Value, args: &[Value], adds: bool) {
        let (array, key) = (args[0], args[1]);
        let fast = |this: &mut Self| {
            if this.graph.ty(array).layout() != Some(Layout::Hash) {
                this.push_i32(array);
                this.op().i32_load8_u(at(ARRAY_IS_HASH)).i32_eqz();
                this.open_if(false);
                this.find_packed(value, array, key, adds);
                this.op().br(2);
                this.close();
            }
            this.find_hashed(value, array, key, adds);
        };
        let add = |this: &mut Self| {
            this.push_i32(array);
            this.push_i64(key);
            this.call_routine(Routine::AddIndex);
            this.define(value, ValType::I32);
        };
        if adds { self.with_slow_path(add, fast) } else { self.with_helper(value, Helper::Find, args, fast) }
    }

    /// Gives a list with room a null at an index, if that is its end.
    fn add_if_next(&mut self, array: Value, index: Value) {
        let used = self.scratch[0];
        self.push_i64(index);
        self.push_field(array, ARRAY_USED);
        self.op().local_tee(used).i64_extend_i32_u().i64_eq().local_get(used);
        self.push_field(array, ARRAY_CAPACITY);
        self.op().i32_lt_u().i32_and();
        self.open_if(false);
        self.take_next_cell(array, used);
        self.op().i32_const(Tag::Null as i32).i32_store(at(VALUE_TAG));
        self.close();
    }

    /// Lengthens a list that has room, and pushes the new cell's address. `used` is a local with its old end.
    fn take_next_cell(&mut self, array: Value, used: u32) {
        for field in [ARRAY_USED, ARRAY_LEN] {
            self.push_i32(array);
            self.push_field(array, field);
            self.op().i32_const(1).i32_add().i32_store(at(field));
        }
        self.push_field(array, ARRAY_ELEMENTS);
        self.op().local_get(used).i32_const(VALUE as i32).i32_mul().i32_add();
    }

    fn find_packed(&mut self, value: Value, array: Value, index: Value, adds: bool) {
        let missing = self.linkage.target.addresses.missing_cell;
        if adds {
            self.add_if_next(array, index);
        }
        self.push_field(array, ARRAY_ELEMENTS);
        self.push_i32(index);
        self.op().i32_const(VALUE as i32).i32_mul().i32_add().i32_const(missing as i32);
        self.push_i64(index);
        self.push_field(array, ARRAY_USED);
        self.op().i64_extend_i32_u().i64_lt_u().select();
        self.define(value, ValType::I32);
        if adds {
            self.push_field(value, VALUE_TAG);
            self.op().i32_eqz();
            self.slow_if();
        }
    }

    /// Works out what `hash_index` in `runtime/src/heap/hashing.rs` does.
    fn push_index_hash(&mut self, key: Value) {
        self.push_i64(key);
        self.op().i64_const(INDEX_RUN_BITS.into()).i64_shr_u();
        self.push_globals().i64_load(at(GLOBAL_INDEX_MULTIPLIER)).i64_mul();
        self.op().i64_const(INDEX_MIX_SHIFT.into()).i64_shr_u().i32_wrap_i64();
        self.push_i32(key);
        self.op().i32_add();
    }

    /// Walks the chain of a key, which is an integer if it may be one. A string must be the very same one, so a copy
    /// of it takes the slow path.
    fn find_hashed(&mut self, value: Value, array: Value, key: Value, adds: bool) {
        let [bucket, capacity, _] = self.scratch;
        let is_int = self.graph.ty(key).may_be(Type::INT);
        self.push_field(array, ARRAY_CAPACITY);
        self.op().local_tee(capacity).i32_const(BUCKET as i32).i32_mul();
        self.push_field(array, ARRAY_ELEMENTS);
        self.op().i32_add();
        if is_int {
            self.push_index_hash(key)
        } else {
            self.push_field(key, STR_HASH)
        }
        self.op().local_get(capacity).i32_const(2).i32_mul().i32_const(1).i32_sub().i32_and();
        self.op().i32_const(4).i32_mul().i32_add().i32_load(at(0)).local_set(bucket);

        self.op().loop_(BlockType::Empty);
        self.labels.push(Label::Local);
        self.op().local_get(bucket).i32_eqz();
        if is_int && !adds {
            let missing = self.linkage.target.addresses.missing_cell;
            self.open_if(false);
            self.op().i32_const(missing as i32);
            self.define(value, ValType::I32);
            self.op().br(3);
            self.close();
        } else {
            self.op().br_if(1);
        }
        self.op().local_get(bucket);
        self.define(value, ValType::I32);
        self.op().local_get(bucket).i32_load(at(BUCKET_KEY));
        if is_int {
            self.op().local_get(bucket).i64_load(at(BUCKET_HASH));
            self.push_i64(key);
            self.op().i64_ne().i32_or();
        } else {
            self.push_i32(key);
            self.op().i32_ne();
        }
        self.open_if(false);
        self.op().local_get(bucket).i32_load(at(BUCKET_NEXT)).local_set(bucket).br(1);
        self.close();
        self.close();
    }

    pub fn push_element(&mut self, value: Value, args: &[Value]) {
        let (array, used) = (args[0], self.scratch[0]);
        let slow = |this: &mut Self| {
            this.call_helper(Helper::Push, args, None);
            this.define_returned(value);
            this.push_i32(value);
            this.exit_unless(value);
        };
        self.with_slow_path(slow, |this| {
            this.push_field(array, ARRAY_USED);
            this.op().local_tee(used);
            this.push_field(array, ARRAY_CAPACITY);
            this.op().i32_ge_u();
            this.slow_if();
            this.take_next_cell(array, used);
            this.define(value, ValType::I32);
        });
    }

    pub fn pop_element(&mut self, value: Value, args: &[Value]) {
        let (array, [left, cell, _]) = (args[0], self.scratch);
        self.with_helper(value, Helper::Pop, args, |this| {
            // It must be a list without holes or bookmarks, whose last element is no reference.
            const { assert!(ARRAY_FLAGS == ARRAY_IS_HASH + 1) };
            this.push_field(array, ARRAY_LEN);
            this.op().local_tee(left);
            this.push_field(array, ARRAY_USED);
            this.op().i32_ne().local_get(left).i32_eqz().i32_or();
            this.push_i32(array);
            this.op().i32_load16_u(at(ARRAY_IS_HASH)).i32_or();
            this.slow_if();
            this.push_field(array, ARRAY_ELEMENTS);
            this.op().local_get(left).i32_const(1).i32_sub().local_tee(left).i32_const(VALUE as i32).i32_mul();
            this.op().i32_add().local_tee(cell).i32_load(at(VALUE_TAG)).i32_const(Tag::Ref as i32).i32_eq();
            this.slow_if();
            for field in [ARRAY_USED, ARRAY_LEN] {
                this.push_i32(array);
                this.op().local_get(left).i32_store(at(field));
            }
            this.push_i32(array);
            this.op().i32_const(0).i32_store(at(ARRAY_CURSOR));
            this.load(value, ValType::I64, |this| _ = this.op().local_get(cell), 0);
        });
    }

    pub fn new_list(&mut self, value: Value, length: u32) {
        let (count, bytes) = (u64::from(length), u64::from(length * VALUE));
        let fast = |this: &mut Self| {
            this.allocate(value, ARRAY_HEADER + length * VALUE);
            let fields =
                [(ARRAY_LEN, count), (ARRAY_USED, count), (ARRAY_CAPACITY, count), (ARRAY_NEXT_INDEX, i64::MIN as u64)];
            this.write_header(value, ARRAY_HEADER, &[&fields[..], &[(COUNT, 1), (ARRAY_INLINE_BYTES, bytes)]].concat());
            this.push_i32(value);
            this.push_i32(value);
            this.op().i32_const(ARRAY_HEADER as i32).i32_add().i32_store(at(ARRAY_ELEMENTS));
        };
        self.with_call(value, |this| this.call_helper_on_ints(Helper::NewList, &[length]), fast);
    }
}
