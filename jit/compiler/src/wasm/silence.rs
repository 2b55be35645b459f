//! The `@` operator. It does what `ErrorState::silence` and `unsilence` in `runtime/src/vm/errors.rs` do.

use howdah_runtime::Level;
use howdah_runtime::heap::layout::GLOBAL_ERROR_REPORTING;
use wasm_encoder::ValType;

use super::values::{Emitter, at};
use crate::ir::Value;

impl Emitter<'_> {
    pub fn silence(&mut self, saved: Value) {
        self.push_globals().i64_load(at(GLOBAL_ERROR_REPORTING));
        self.define(saved, ValType::I64);
        self.push_globals();
        self.push_i64(saved);
        self.op().i64_const(Level::FATAL).i64_and().i64_store(at(GLOBAL_ERROR_REPORTING));
    }

    pub fn unsilence(&mut self, saved: Value) {
        self.push_globals().i64_load(at(GLOBAL_ERROR_REPORTING)).i64_const(!Level::FATAL).i64_and().i64_eqz();
        self.push_i64(saved);
        self.op().i64_const(!Level::FATAL).i64_and().i64_const(0).i64_ne().i32_and();
        self.open_if(false);
        self.push_globals();
        self.push_i64(saved);
        self.op().i64_store(at(GLOBAL_ERROR_REPORTING));
        self.close();
    }
}
