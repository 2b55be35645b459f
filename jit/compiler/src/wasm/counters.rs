//! What a trace needs of the emitter. Counting is added here, after the passes, so that it changes no decision.

use rustc_hash::FxHashMap;

use super::values::{Emitter, at};
use crate::ir::Value;

/// The addresses of the 64-bit words that a translation counts in. Without a trace there are none.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// By block.
    pub blocks: Vec<u32>,
    /// By the instruction that exits.
    pub exits: FxHashMap<Value, u32>,
}

/// Offsets in a function's body, in order, each with the instruction whose code starts there, if any.
pub type Marks = Vec<(u32, Option<Value>)>;

impl Emitter<'_> {
    pub fn count(&mut self, counter: Option<u32>) {
        if let Some(address) = counter.map(|address| address as i32) {
            self.op().i32_const(address).i32_const(address).i64_load(at(0)).i64_const(1).i64_add().i64_store(at(0));
        }
    }

    pub fn mark(&mut self, value: Option<Value>) {
        if self.linkage.keeps_marks {
            self.marks.push((self.code.len() as u32, value));
        }
    }
}
