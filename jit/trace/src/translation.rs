//! One translation: its regions, the decisions behind them, its code at each stage, and how it fared.

use crate::{Block, Graph, Guard, Id, Pc, records, total};

records! {
    Translation {
        id: Id,
        function: Id,
        /// Its source key: `entry/N` for a call with N arguments, or else an instruction's index.
        key: String,
        /// `optimized` or `live`.
        tier: String,
        selector: String,
        /// How often its function had been compiled again by then.
        generation: u32,
        /// Whether it was ready before the script ended.
        is_installed: bool,
        entries: u64,
        /// Its own, and then those of inlined callees.
        regions: Vec<Region>,
        calls: Vec<Call>,
        /// Those that were taken.
        exits: Vec<Exit>,
        fallbacks: Vec<Fallback>,
        ir: Ir,
        wasm_bytes: u64,
        /// Without the counters that recording adds.
        wasm: Vec<WasmRun>,
    }

    Region {
        function: Id,
        /// For an inlined callee, the call that it stands for.
        call: Option<Place>,
        graph: Graph,
    }

    /// A decision on inlining.
    Call {
        at: Place,
        callee: Option<String>,
        /// The callee's cost, if it was selected far enough to have one.
        cost: Option<u32>,
        /// The index of the callee's region, if it was inlined.
        region: Option<u32>,
        refusal: Option<String>,
        /// The figure that it was refused for, and the limit, in words.
        rule: Option<String>,
        /// How often it was made as a call.
        runs: u64,
    }

    Exit {
        at: Place,
        kind: String,
        /// The name of the IR instruction that takes it.
        op: String,
        /// The location whose guard failed, if one did.
        location: Option<String>,
        /// The row of the guard map that it fails: a region's index, a block's id, and an index into its guards.
        guard: Option<(u32, u32, u32)>,
        /// The type that a check wanted.
        wanted: Option<String>,
        /// Those that it got instead, as far as the engine saw.
        found: Vec<String>,
        /// The instruction that it leaves for.
        target: Pc,
        count: u64,
        /// How many of those came back to the engine, rather than go straight to another translation.
        unlinked: u64,
    }

    /// An instruction that has no special code.
    Fallback {
        at: Place,
        /// Whether the interpreter runs it, rather than a helper that takes any types.
        is_interpreted: bool,
        runs: u64,
    }

    /// Most lines outlive most passes, so each is given once.
    Ir {
        lines: Vec<IrLine>,
        /// As generated, and then after each pass.
        stages: Vec<Stage>,
    }

    IrLine {
        /// The instruction that it shows, unless it is a block's label.
        value: Option<u32>,
        at: Option<Place>,
        text: String,
    }

    Stage {
        pass: String,
        changes: u32,
        ms: f64,
        /// Its lines, as ranges of indexes with their ends excluded. There are none if nothing changed.
        ranges: Vec<(u32, u32)>,
    }

    /// The lines of WebAssembly that one IR instruction became, or that lie between two.
    WasmRun {
        value: Option<u32>,
        text: String,
    }
}

/// An instruction in a translation: the index of its region, the id of its block, and its own index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub struct Place {
    pub region: u32,
    pub block: u32,
    pub pc: Pc,
}

impl From<[u32; 3]> for Place {
    fn from([region, block, pc]: [u32; 3]) -> Self {
        Self { region, block, pc }
    }
}

impl From<Place> for [u32; 3] {
    fn from(place: Place) -> Self {
        [place.region, place.block, place.pc]
    }
}

impl Translation {
    pub fn region(&self, index: u32) -> Option<&Region> {
        self.regions.get(index as usize)
    }

    pub fn block(&self, place: Place) -> Option<&Block> {
        self.region(place.region)?.graph.block(place.block)
    }

    /// The row of the guard map that an exit fails. Older traces give only its location.
    pub fn guard_of(&self, exit: &Exit) -> Option<&Guard> {
        match exit.guard {
            Some((region, block, index)) => self.region(region)?.graph.block(block)?.guards.get(index as usize),
            None => self.block(exit.at)?.guards.iter().find(|guard| Some(&guard.location) == exit.location.as_ref()),
        }
    }

    /// Every block of every region, with the place of its start.
    pub fn blocks(&self) -> impl Iterator<Item = (Place, &Block)> {
        self.regions.iter().zip(0..).flat_map(|(it, region)| {
            it.graph.blocks.iter().map(move |block| (Place { region, block: block.id, pc: block.start }, block))
        })
    }

    /// A place, and then each call that it is inlined under, innermost first.
    pub fn nest(&self, place: Place) -> impl Iterator<Item = Place> {
        std::iter::successors(Some(place), |inner| {
            self.region(inner.region)?.call.filter(|call| call.region < inner.region)
        })
    }

    /// The bytecode instructions that it has run.
    pub fn heat(&self) -> u64 {
        total(self.blocks().map(|(_, block)| block.runs.unwrap_or(0).saturating_mul(block.length())))
    }

    /// The exits that its own code is the reason for.
    pub fn exit_count(&self) -> u64 {
        total(self.exits.iter().filter(|exit| !exit.is_interrupt()).map(|exit| exit.count))
    }
}

impl Exit {
    /// Whether it only made way for a destructor, the cycle collector or a look at the clock.
    pub fn is_interrupt(&self) -> bool {
        self.kind == "interrupt"
    }
}

impl Ir {
    /// The indexes of a stage's lines.
    pub fn after(&self, stage: usize) -> Vec<u32> {
        let listed = self.stages.iter().take(stage.saturating_add(1)).rfind(|stage| !stage.ranges.is_empty());
        let ranges = listed.into_iter().flat_map(|stage| &stage.ranges);
        // No stage shows a line twice, which bounds what a made-up one can ask for.
        ranges.flat_map(|&(start, end)| start..end.min(self.lines.len() as u32)).take(self.lines.len()).collect()
    }

    pub fn line(&self, index: u32) -> Option<&IrLine> {
        self.lines.get(index as usize)
    }
}

impl IrLine {
    /// The name of its instruction.
    pub fn op(&self) -> &str {
        let right = self.text.split_once(" = ").map_or(&*self.text, |(_, right)| right);
        right.split([' ', '<']).next().unwrap_or_default()
    }
}
