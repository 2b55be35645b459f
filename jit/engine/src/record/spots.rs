//! Giving each line of a translation a [spot](Spot), and choosing where its code writes them.

use howdah_bytecode::Pc;
use howdah_compiler::ir::{BlockRef, Callee, FloatOp, Graph, IntOp, Op, Value};
use howdah_compiler::irgen::{Origin, Provenance};
use howdah_compiler::wasm::Counters;
use howdah_runtime::Vm;
use howdah_runtime::heap::spot_address;
use howdah_runtime::sampling::Spot;
use rustc_hash::FxHashMap;

use super::code::Life;

/// The weight of the instructions in a row whose time may go to an earlier line.
const MAX_MISPLACED: u64 = 12;
/// The weight of a line that may go without a write of its own.
const MAX_LIGHT: u64 = 5;

pub(super) struct Spots {
    /// The word that the code writes them to.
    address: Option<u32>,
    /// The id of the first, which is the entry's. The rest follow it.
    pub first: u32,
    /// By region and instruction.
    ids: FxHashMap<(u32, Pc), u32>,
    stretches: Vec<Stretch>,
}

/// The instructions of one block that are at one spot.
struct Stretch {
    spot: u32,
    /// Their weight.
    length: u64,
    block: BlockRef,
    /// How often the block had run when a spot was last chosen.
    last_count: u64,
}

/// What a path through the code has last written, and the weight of what it has run at other spots since.
#[derive(Clone, Copy)]
struct Trail {
    written: Option<u32>,
    misplaced: u64,
}

impl Trail {
    /// What was written may be another function's, which is worse than another line's.
    const UNKNOWN: Self = Self { written: None, misplaced: MAX_MISPLACED / 2 };

    fn join(self, other: Self) -> Self {
        let written = self.written.filter(|_| self.written == other.written);
        Self { written, misplaced: self.misplaced.max(other.misplaced) }
    }

    fn needs_write(&mut self, spot: u32, weight: u64) -> bool {
        if self.written == Some(spot) {
            return false;
        }
        self.misplaced += weight;
        let needs_write = weight > MAX_LIGHT || self.misplaced >= MAX_MISPLACED;
        if needs_write {
            *self = Self { written: Some(spot), misplaced: 0 };
        }
        needs_write
    }
}

/// About how long an instruction takes. Whatever may take very long always has its own spot written.
fn weight(op: Op) -> u64 {
    match op {
        Op::Jump(_) | Op::Refine(_) | Op::Pin | Op::Placeholder | Op::Arg(_) | Op::Offset(_) | Op::Exit => 0,
        Op::Call(Callee::Builtin | Callee::Runtime | Callee::Spreading, ..) | Op::Helper(_) | Op::Invoke(..) => {
            MAX_MISPLACED
        }
        Op::Separate | Op::Append | Op::Find | Op::FindOrAdd => MAX_MISPLACED,
        Op::Push | Op::Pop | Op::NewList(_) | Op::NewObject(..) | Op::SameStr | Op::StartsWith | Op::FloatFn(_) => 4,
        Op::Int(IntOp::Div | IntOp::Rem) | Op::Float(FloatOp::Div) => 4,
        Op::DecRef | Op::Call(..) | Op::Resume(_) => 2,
        _ => 1,
    }
}

/// Adds a translation's spots to the sampler's.
struct Maker<'a> {
    vm: &'a mut Vm,
    provenance: &'a Provenance,
    /// By region and line.
    by_line: FxHashMap<(u32, u32), u32>,
}

impl Maker<'_> {
    fn spot(&mut self, index: u32, pc: Pc) -> u32 {
        let (region, call) = &self.provenance.regions[index as usize];
        let func = region.key.func;
        let line = self.vm.func(func).decl.lines[pc as usize];
        if let Some(&id) = self.by_line.get(&(index, line)) {
            return id;
        }
        let caller = call.map_or(0, |call| self.spot(call.region, call.pc));
        let Some(sampler) = &mut self.vm.program.sampler else { return 0 };
        sampler.spots.push(Spot { func, pc, caller });
        let id = sampler.spots.len() as u32;
        self.by_line.insert((index, line), id);
        id
    }
}

impl Spots {
    pub fn new(vm: &mut Vm, graph: &Graph, provenance: &Provenance) -> Self {
        let mut maker = Maker { vm, provenance, by_line: FxHashMap::default() };
        let first = maker.spot(0, graph.key.pc);
        let mut ids = FxHashMap::default();
        for origin in (0..graph.value_count() as u32).filter_map(|value| provenance.origin(Value(value))) {
            ids.entry((origin.region, origin.pc)).or_insert_with(|| maker.spot(origin.region, origin.pc));
        }
        Self { address: spot_address(), first, ids, stretches: Vec::new() }
    }

    pub fn at(&self, origin: Origin) -> Option<u32> {
        self.ids.get(&(origin.region, origin.pc)).copied()
    }

    /// Has the optimized graph write its spots. A write at each change of line would slow tight code by a tenth, so
    /// light lines go without, until they add up.
    pub fn place(&mut self, graph: &Graph, lives: &[Life], counters: &mut Counters) {
        counters.spot_address = self.address;
        let cfg = graph.cfg();
        let mut at_ends = vec![Trail::UNKNOWN; graph.blocks.len()];
        for &block in &cfg.order {
            // A back edge comes from a block that has yet to be visited, so a loop's head knows nothing.
            let incoming = cfg.predecessors[block].iter().map(|&from| at_ends[from]);
            let mut trail = incoming.reduce(Trail::join).unwrap_or(Trail::UNKNOWN);
            let mut spot = None;
            let mut with_spot = |value: Value| {
                let life = lives[value.0 as usize];
                spot = life.origin.filter(|_| !life.is_displaced).and_then(|origin| self.at(origin)).or(spot);
                (value, spot.or((block == 0).then_some(self.first)))
            };
            let insts = graph.blocks[block].insts.iter().copied().filter(|&value| weight(graph[value].op) > 0);
            let insts: Vec<(Value, Option<u32>)> = insts.map(&mut with_spot).collect();
            let calls = |value: Value| graph.safepoint(value).is_some();
            for stretch in insts.chunk_by(|a, b| a.1 == b.1 && !calls(a.0)) {
                let length = stretch.iter().map(|&(value, _)| weight(graph[value].op)).sum();
                if let (first, Some(spot)) = stretch[0] {
                    self.stretches.push(Stretch { spot, length, block, last_count: 0 });
                    if trail.needs_write(spot, length) {
                        counters.spots.insert(first, spot);
                    }
                }
                // Whatever it calls may write spots of its own.
                if stretch.iter().any(|&(value, _)| calls(value)) {
                    trail = Trail::UNKNOWN;
                }
            }
            // A light loop may write nothing, however long it runs.
            let terminator = graph.terminator(block);
            if let Op::Jump(head) = graph[terminator].op
                && cfg.is_loop_header(head)
                && !cfg.retreats(block, head)
            {
                let origin = lives[terminator.0 as usize].origin;
                counters.spots.insert(terminator, origin.and_then(|origin| self.at(origin)).unwrap_or(self.first));
            }
            at_ends[block] = trail;
        }
    }

    /// One of the spots, each as likely as the instructions that it has run since the last choice. A browser needs
    /// this, as it makes ticks only at the heads of loops and functions.
    pub fn choose(&mut self, counts: &[u64], random: u64) -> Option<u32> {
        let mut sums = Vec::with_capacity(self.stretches.len());
        let mut sum = 0;
        for stretch in &mut self.stretches {
            let count = counts[stretch.block];
            sum += count.saturating_sub(std::mem::replace(&mut stretch.last_count, count)) * stretch.length;
            sums.push(sum);
        }
        let chosen = random.checked_rem(sum)?;
        Some(self.stretches[sums.partition_point(|&sum| sum <= chosen)].spot)
    }
}
