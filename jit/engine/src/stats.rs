//! What the engine reports of its own work.

use std::collections::BTreeMap;

use howdah_compiler::named_enum;
use howdah_compiler::settings::{Named, Pass};
use serde::Serialize;

named_enum! {
    /// What `--dump` can show.
    Dump {
        Bytecode = "bytecode",
        Region = "region",
        Profile = "profile",
        Ir = "ir",
        Passes = "passes",
        Wat = "wat",
    }
}

/// The contents of a `--stats` file. Programs read its keys, so none may be renamed or removed.
#[derive(Clone, Debug, Serialize)]
pub struct Stats {
    pub interpreted_instructions: u64,
    pub translations: Translations,
    pub side_exits: u64,
    pub inlined_calls: u64,
    pub wasm_bytes: u64,
    pub compile_ms: f64,
    pub passes: BTreeMap<&'static str, PassStats>,
    pub modules: u32,
    pub compiler_failures: u32,
    pub recompilations: u64,
    pub invalidations: u64,
    pub files_compiled: u64,
    pub classes_linked: u64,
    pub fallbacks: Vec<FallbackStats>,
}

/// How often compiled code has needed the interpreter for one kind of instruction, for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct FallbackStats {
    pub instruction: String,
    pub reason: String,
    pub count: u64,
    pub mostly_at: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Translations {
    pub live: u64,
    pub profile: u64,
    pub optimized: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PassStats {
    pub changes: u64,
    pub ms: f64,
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            interpreted_instructions: 0,
            translations: Translations::default(),
            side_exits: 0,
            inlined_calls: 0,
            wasm_bytes: 0,
            compile_ms: 0.0,
            passes: Pass::ALL.iter().map(|pass| (pass.name(), PassStats::default())).collect(),
            modules: 0,
            compiler_failures: 0,
            recompilations: 0,
            invalidations: 0,
            files_compiled: 0,
            classes_linked: 0,
            fallbacks: Vec::new(),
        }
    }
}

impl Stats {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("numbers under names always serialize") + "\n"
    }

    pub(crate) fn count_pass(&mut self, pass: Pass, changes: u32, nanos: u64) {
        let stats = self.passes.entry(pass.name()).or_default();
        stats.changes += u64::from(changes);
        stats.ms += milliseconds(nanos);
    }
}

pub(crate) fn milliseconds(nanos: u64) -> f64 {
    nanos as f64 / 1e6
}
