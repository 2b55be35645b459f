//! The `method` selector: all of a function's control-flow graph that a source key reaches.

use std::collections::BTreeSet;

use howdah_bytecode::{Flags, Pc, Use};

use super::profiled::arrange;
use crate::context::{Context, SourceKey};
use crate::region::{Block, BlockId, Region, Stop};

/// Its blocks have no preconditions. The types are those that the code itself proves.
pub fn select_method(context: Context<'_>, key: SourceKey) -> Option<Region> {
    let func = context.func(key.func);
    let code = &func.decl.code;
    let mut leaders = BTreeSet::from([key.pc]);
    for op in code {
        op.uses(|used| leaders.extend(if let Use::Target(target) = used { Some(target) } else { None }));
    }

    let mut region = Region::new(key);
    let (mut work, mut cost) = (vec![key.pc], 0);
    while let Some(start) = work.pop() {
        if region.chain(start).next().is_some() {
            continue;
        }
        let is_last = |pc: &Pc| code[*pc as usize].ends_profiling_block() || leaders.contains(&(pc + 1));
        let last = (start..code.len() as Pc).find(is_last)?;
        let block = Block { id: BlockId(start), ..Block::new(start, last + 1, Stop::Branch) };
        cost += block.cost(func);
        if cost > context.settings.region_budget {
            break;
        }
        if !block.last_op(func).has(Flags::ENDS_REGION) || block.last_op(func).ends_block() {
            let successors = block.successors(func);
            region.arcs.extend(successors.iter().map(|&next| (block.id, BlockId(next))));
            work.extend(successors);
        }
        region.blocks.push(block);
    }
    region.blocks.first()?;
    Some(arrange(context, region))
}
