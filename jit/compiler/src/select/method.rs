//! The `method` selector: all of a function's control-flow graph that a source key reaches.

use std::collections::BTreeSet;

use howdah_bytecode::{Flags, Liveness, Local, Pc, Use};

use super::profiled::arrange;
use crate::context::{Context, LiveTypes, Location, SourceKey};
use crate::region::{Block, BlockId, Guard, Region, Stop};
use crate::types::{Constraint, Type};

/// Only the first block has preconditions, which are the live types. Other types are what the code itself proves.
pub fn select_method(context: Context<'_>, key: SourceKey, live: &dyn LiveTypes) -> Option<Region> {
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
    region.blocks.first_mut()?.guards = guards_at(context, key, live);
    Some(arrange(context, region))
}

/// A guard for the context, and for each local that is still to be read, if its type is known.
fn guards_at(context: Context<'_>, key: SourceKey, live: &dyn LiveTypes) -> Vec<Guard> {
    let decl = &context.func(key.func).decl;
    let liveness = Liveness::of(decl);
    let locals = (0..decl.local_count).map(Local).filter(|&local| liveness.is_live(local, key.pc));
    let stack = (0..context.code(key.func).depth(key.pc)).map(Location::Stack);
    let guard = |location| {
        let (live, constraint) = (live.type_of(location), Constraint::Specialized);
        let ty = live.relaxed(constraint);
        live.is(Type::VARIABLE).then_some(Guard { location, ty, live, constraint, demanded_by: key.pc })
    };
    [Location::Context].into_iter().chain(locals.map(Location::Local)).chain(stack).filter_map(guard).collect()
}
