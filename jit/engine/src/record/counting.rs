//! Counting how often each block runs, with few counters.
//!
//! What enters a block either exits or goes on. So of a branch's two targets only one needs a counter, and a join needs
//! none. That leaves a tight loop with one, at its head.

use howdah_compiler::ir::{BlockRef, Graph, Op, Value};
use howdah_compiler::wasm::Counters;
use howdah_runtime::heap::Words;

/// How a block's count is known.
enum Source {
    Counter(u32),
    /// It is all that these blocks pass on.
    Jumps(Vec<BlockRef>),
    /// It is what a block passes on, less what this counter of its other target has.
    Branch(BlockRef, u32),
}

struct Step {
    block: BlockRef,
    source: Source,
    /// The counters of its exits.
    exits: Vec<u32>,
}

/// How to work each block's count out. Each step needs only those before it.
#[derive(Default)]
pub(super) struct Plan {
    steps: Vec<Step>,
    block_count: usize,
}

impl Plan {
    /// Gives counters to each exit and to enough of the blocks, as far as there is room.
    pub fn new(graph: &Graph, room: Words) -> (Self, Counters) {
        let cfg = graph.cfg();
        let mut addresses = room.addresses();
        let mut counters = Counters { blocks: vec![None; graph.blocks.len()], ..Counters::default() };
        let mut steps = Vec::new();
        for &block in &cfg.order {
            let from = &cfg.predecessors[block];
            let jumps = |&from: &BlockRef| matches!(graph[graph.terminator(from)].op, Op::Jump(_));
            let is_join = !from.is_empty() && from.iter().all(jumps) && !cfg.is_loop_header(block);
            let sibling = match from[..] {
                [from] => other_target(graph, from, block).filter(|&other| cfg.predecessors[other].len() == 1),
                _ => None,
            };
            // The later of two targets is more often the one that leaves a loop, so that one is counted.
            let sibling = sibling.filter(|&other| counters.blocks[block].is_none() && counters.blocks[other].is_none());
            let source = match sibling {
                _ if is_join => Some(Source::Jumps(from.to_vec())),
                Some(other) => {
                    counters.blocks[other] = addresses.next();
                    counters.blocks[other].map(|counter| Source::Branch(from[0], counter))
                }
                None => {
                    counters.blocks[block] = counters.blocks[block].or_else(|| addresses.next());
                    counters.blocks[block].map(Source::Counter)
                }
            };
            let exiting = graph.blocks[block].insts.iter().copied().filter(|&value| graph[value].exit.is_some());
            let exits: Vec<(Value, u32)> = exiting.zip(addresses.by_ref()).collect();
            counters.exits.extend(exits.iter().copied());
            steps.extend(source.map(|source| Step { block, source, exits: exits.iter().map(|exit| exit.1).collect() }));
        }
        (Self { steps, block_count: graph.blocks.len() }, counters)
    }

    /// How often each block has been entered. Code that is running now may put a count off by one for each frame.
    pub fn counts(&self, counters: Words) -> Vec<u64> {
        let mut entered = vec![0; self.block_count];
        let mut passed_on = vec![0u64; self.block_count];
        for Step { block, source, exits } in &self.steps {
            entered[*block] = match source {
                Source::Counter(counter) => counters.read(*counter),
                Source::Jumps(from) => from.iter().map(|&from| passed_on[from]).sum(),
                Source::Branch(from, other) => passed_on[*from].saturating_sub(counters.read(*other)),
            };
            passed_on[*block] = entered[*block].saturating_sub(exits.iter().map(|&exit| counters.read(exit)).sum());
        }
        entered
    }
}

fn other_target(graph: &Graph, from: BlockRef, block: BlockRef) -> Option<BlockRef> {
    let Op::Branch(taken, not_taken) = graph[graph.terminator(from)].op else { return None };
    [taken, not_taken].into_iter().find(|&target| target != block)
}
