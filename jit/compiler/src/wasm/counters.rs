//! What a trace needs of the emitter. Counting and sampling are added here, after the passes, so that they change no
//! decision.

use howdah_runtime::heap::Interrupts;
use rustc_hash::FxHashMap;

use super::values::{Emitter, at};
use crate::ir::Value;

/// The addresses of the 64-bit words that a translation counts in. Without a trace there are none.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// By block. Those that have none have counts that follow from the others'.
    pub blocks: Vec<Option<u32>>,
    /// By the instruction that exits.
    pub exits: FxHashMap<Value, u32>,
    /// If the code is [sampled](howdah_runtime::sampling), the address of the word that it writes its spot to.
    pub spot_address: Option<u32>,
    /// The spots that it writes, by the instruction that each comes before.
    pub spots: FxHashMap<Value, u32>,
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
        let counters = &self.links.counters;
        if let Some(address) = counters.spot_address
            && let Some(&spot) = value.and_then(|value| counters.spots.get(&value))
        {
            self.op().i32_const(address as i32).i32_const(spot as i32).i32_store(at(0));
        }
    }

    /// Takes the request for a sample out of the interrupts that are on the stack. It is no reason to exit.
    pub fn ignore_sampling(&mut self) {
        if self.links.counters.spot_address.is_some() {
            self.op().i32_const(!Interrupts::SAMPLE.bits() as i32).i32_and();
        }
    }
}
