//! A run as a whole: its sources, its functions and their profiles.

use std::collections::BTreeMap;

use crate::{Time, Translation, records};

/// Ids count from 1, and stay the same in an excerpt of a trace.
pub type Id = u32;
/// The index of an instruction in its function's bytecode.
pub type Pc = u32;

records! {
    Trace {
        /// The version of Howdah that made it.
        engine: String,
        /// Each of the JIT's settings, without `jit.`. There are none if it was off.
        settings: BTreeMap<String, String>,
        outcome: Outcome,
        /// The script's is first.
        sources: Vec<Source>,
        functions: Vec<Function>,
        translations: Vec<Translation>,
        timeline: Vec<Event>,
        /// Where the time went. Traces from before there was a sampler have none.
        time: Time,
        /// What each instruction of the bytecode that it holds does.
        opcodes: BTreeMap<String, String>,
        /// Likewise for the IR.
        ir_ops: BTreeMap<String, String>,
        /// What was left out to keep it within its bounds, in sentences.
        left_out: Vec<String>,
        /// Whether it is only the part of a trace that covers one function.
        is_excerpt: bool,
    }

    Outcome {
        status: i32,
        ms: f64,
        compile_ms: f64,
        interpreted_instructions: u64,
        /// The last error or warning that PHP raised.
        error: Option<PhpError>,
        /// Set in a server's trace, whose `ms` is how long its engine has been up.
        served: Option<Served>,
    }

    /// The requests whose time a trace holds.
    Served {
        requests: u64,
        ms: f64,
        /// Their method and URL, unless they are all of the server's.
        url: Option<String>,
    }

    PhpError {
        message: String,
        file: String,
        line: u32,
        /// Whether `@` or `error_reporting` kept it from being reported.
        is_silenced: bool,
    }

    Source {
        id: Id,
        path: String,
        /// Whether it is a part of the standard library that is written in PHP.
        is_built_in: bool,
        /// How many lines of the file come before `text`.
        skipped_lines: u32,
        text: String,
    }

    Function {
        id: Id,
        name: String,
        source: Id,
        first_line: u32,
        last_line: u32,
        bytecode: Vec<Bytecode>,
        profile: Graph,
        /// Whether it ran for long enough for the JIT to hear of it.
        was_warm: bool,
        /// Why it has no translation, as what follows its name in a sentence.
        uncompiled: String,
    }

    Bytecode {
        line: u32,
        text: String,
    }

    /// The blocks of a profile or of a region. The members of a chain are in the order that they are tried.
    Graph {
        blocks: Vec<Block>,
        arcs: Vec<Arc>,
    }

    Block {
        /// A profiling block keeps its id in regions. These count from 0, as dumps do.
        id: u32,
        start: Pc,
        /// One past its last instruction.
        end: Pc,
        /// How often it ran while it was profiled.
        profiled: u64,
        /// How often it ran compiled, unless the passes left nothing of it to count.
        runs: Option<u64>,
        guards: Vec<Guard>,
        /// Locations, and their types at its end.
        postconditions: Vec<(String, String)>,
        /// Why it ends where it does.
        stop: String,
        /// Where control leaves the region from its end.
        leaves_for: Vec<Pc>,
    }

    Arc {
        from: u32,
        to: u32,
        /// How often it was taken while it was profiled.
        weight: u64,
        /// Why the selector left it out. Its target may then be outside the region.
        omitted: Option<String>,
    }

    /// One row of a block's guard map.
    Guard {
        location: String,
        /// The type that the location had when the block was selected.
        live: String,
        constraint: String,
        demanded_by: Pc,
        /// The type that is tested for.
        relaxed: String,
        /// In a region, what became of the test.
        fate: Option<Fate>,
        /// Whether it is tested earlier than at its block: before a loop, or where the value is made.
        is_hoisted: bool,
        /// Whether it is no precondition, but a check that an instruction makes. Only those that failed have rows.
        is_within: bool,
        failures: u64,
    }

    Event {
        ms: f64,
        function: Id,
        translation: Option<Id>,
        /// One of the constants of [`Event`].
        kind: String,
        detail: String,
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Kept,
    /// What was known there decided it, so no test was generated.
    Decided,
    /// The pass with this name removed the test.
    Removed(String),
}

impl Event {
    pub const PROFILING: &str = "profiling";
    pub const PROFILED: &str = "profiled";
    pub const SELECTED: &str = "selected";
    pub const INSTALLED: &str = "installed";
    pub const RECOMPILING: &str = "recompiling";
    pub const FAILED: &str = "failed";
}

impl Trace {
    pub fn source(&self, id: Id) -> Option<&Source> {
        self.sources.iter().find(|source| source.id == id)
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        // Unless the trace has been cut, each is where its id says.
        let expected = self.functions.get((id as usize).wrapping_sub(1)).filter(|function| function.id == id);
        expected.or_else(|| self.functions.iter().find(|function| function.id == id))
    }

    pub fn function_name(&self, id: Id) -> &str {
        self.function(id).map_or("a function that was left out", |function| &function.name)
    }

    pub fn translation(&self, id: Id) -> Option<&Translation> {
        self.translations.iter().find(|translation| translation.id == id)
    }

    pub fn translations_of(&self, function: Id) -> impl Iterator<Item = &Translation> {
        self.translations.iter().filter(move |translation| translation.function == function)
    }

    pub fn is_built_in(&self, function: &Function) -> bool {
        self.source(function.source).is_some_and(|source| source.is_built_in)
    }

    /// The hottest translation that inlines a function.
    pub fn inliner_of(&self, function: Id) -> Option<&Translation> {
        let inlines_it = |it: &&Translation| it.regions.iter().skip(1).any(|region| region.function == function);
        self.translations.iter().filter(inlines_it).max_by_key(|it| it.heat())
    }

    /// Why a function has no translation here, in a sentence.
    pub fn why_uncompiled(&self, function: &Function) -> String {
        let reason = match self.inliner_of(function.id) {
            _ if self.settings.is_empty() => return "The JIT was off, so nothing was compiled.".to_owned(),
            Some(inliner) => inlined_in(inliner.id, self.function_name(inliner.function)),
            None if function.uncompiled.is_empty() => "has no translation in this trace".to_owned(),
            None => function.uncompiled.clone(),
        };
        format!("{} {reason}.", function.name)
    }

    /// Each function with its heat, hottest first: the bytecode instructions that its profile and its
    /// translations have counted.
    pub fn by_heat(&self) -> Vec<(&Function, u64)> {
        let mut compiled: BTreeMap<Id, Vec<u64>> = BTreeMap::new();
        self.translations.iter().for_each(|it| compiled.entry(it.function).or_default().push(it.heat()));
        let heat = |function: &Function| {
            let profiled = function.profile.blocks.iter().map(|block| block.profiled.saturating_mul(block.length()));
            total(profiled.chain(compiled.get(&function.id).into_iter().flatten().copied()))
        };
        let mut ranked: Vec<_> = self.functions.iter().map(|function| (function, heat(function))).collect();
        ranked.sort_by_key(|&(function, heat)| (std::cmp::Reverse(heat), function.id));
        ranked
    }
}

pub(crate) fn inlined_in(translation: Id, function: &str) -> String {
    format!("has no translation of its own. It is inlined in T{translation}, of {function}")
}

/// A sum of counts that no trace can overflow.
pub fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

impl Source {
    /// Its lines, with their numbers in the file.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.text.lines().zip(1u32..).map(|(text, nth)| (nth.saturating_add(self.skipped_lines), text))
    }

    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

impl Function {
    /// Whether it is a file's own code: `{main}` for the script, and `{main:name.php}` for one that is included.
    pub fn is_top_level(&self) -> bool {
        self.name.starts_with("{main")
    }

    pub fn at(&self, pc: Pc) -> Option<&Bytecode> {
        self.bytecode.get(pc as usize)
    }

    pub fn line_of(&self, pc: Pc) -> Option<u32> {
        self.at(pc).map(|bytecode| bytecode.line)
    }

    /// A block's instructions, as far as the function has them.
    pub fn code_of<'a>(&'a self, block: &Block) -> impl Iterator<Item = (Pc, &'a Bytecode)> + use<'a> {
        (block.start..block.end).map_while(|pc| Some((pc, self.at(pc)?)))
    }
}

impl Bytecode {
    pub fn opcode(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

impl Graph {
    pub fn block(&self, id: u32) -> Option<&Block> {
        self.blocks.iter().find(|block| block.id == id)
    }

    pub fn chain(&self, pc: Pc) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.start == pc)
    }
}

impl Block {
    pub fn length(&self) -> u64 {
        self.end.saturating_sub(self.start).into()
    }

    pub fn holds(&self, pc: Pc) -> bool {
        (self.start..self.end).contains(&pc)
    }
}
