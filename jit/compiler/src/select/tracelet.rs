//! The `tracelet` selector: a straight run of bytecode, specialized for the live types.
//!
//! It runs the real IR generator over the bytecode to learn what each instruction needs of its inputs,
//! and then throws the IR away. What was needed of the locations at the start is the **guard map**.

use howdah_bytecode::{Flags, Op, Pc, Src};

use crate::context::{Context, LiveTypes, SourceKey};
use crate::irgen::{Probe, Probed};
use crate::region::{Block, Region, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// One block for the interpreter to count.
    Profiling,
    Live,
    /// A callee that has no profile.
    Inlining,
}

pub fn select_tracelet(context: Context<'_>, key: SourceKey, live: &dyn LiveTypes, purpose: Purpose) -> Option<Region> {
    let (func, code, settings) = (context.func(key.func), context.code(key.func), context.settings);
    if code.local_count + code.depths.before(key.pc)? > settings.max_live_locations {
        return None;
    }
    let mut probe = Probe::new(context, key, live);
    let mut blocks: Vec<Block> = Vec::new();
    let (mut start, mut pc, mut cost) = (key.pc, key.pc, 0);

    let stop = loop {
        let op = &func.decl.code[pc as usize];
        let is_first = pc == key.pc && blocks.is_empty();
        // A chain's base is a bare address, so its steps stay together where they can.
        let is_mid_chain = pc > start && matches!(func.decl.code[pc as usize - 1], Op::Dim { .. });
        let stop = match op {
            _ if is_first => None,
            Op::LoopHead => Some(Stop::LoopHead),
            _ if op.has(Flags::ITERATES) && (purpose != Purpose::Profiling || cost > 1) => Some(Stop::Iterator),
            _ if context.is_irregular(key.func, pc) && purpose == Purpose::Profiling => Some(Stop::Irregular),
            _ if is_mid_chain => None,
            _ if cost >= settings.live_budget => Some(Stop::Budget),
            _ if purpose == Purpose::Live && (context.is_translated)(SourceKey::within(key.func, pc)) => {
                Some(Stop::Translated)
            }
            _ if purpose != Purpose::Inlining && probe.guard_count() >= settings.max_guards => {
                Some(Stop::TooManyGuards)
            }
            _ => None,
        };
        if let Some(stop) = stop {
            break stop;
        }

        let taken = match probe.step(pc, is_first) {
            Probed::UnknownInput => break Stop::UnknownInput,
            Probed::Done { only_successor } => only_successor,
        };
        cost += u32::from(!op.has(Flags::FREE));
        pc += 1;
        match (op, taken) {
            (_, Some(target)) if op.ends_block() && follows(context, purpose, op, &blocks, pc - 1, target) => {
                blocks.push(Block::new(start, pc, Stop::Jump));
                (start, pc) = (target, target);
            }
            (Op::Jump { target }, _) if target.0 == 0 && key.args.is_some() => break Stop::Defaults,
            _ if !op.falls_through() || op.has(Flags::ENDS_REGION) => break Stop::NoFallThrough,
            _ if op.ends_block() => break Stop::Branch,
            _ if op.has(Flags::CALLS) => break Stop::Call,
            (_, None) => break Stop::Unreachable,
            _ => {}
        }
    };

    let end = if matches!(stop, Stop::UnknownInput | Stop::Budget | Stop::TooManyGuards) {
        trimmed(&func.decl.code, start, pc)
    } else {
        pc
    };
    if end > start {
        let mut last = Block { callee: probe.callee(), ..Block::new(start, end, stop) };
        if end == pc {
            last.postconditions = probe.postconditions();
        }
        blocks.push(last);
    }
    blocks.first_mut()?.guards = probe.guards();
    let mut region = Region::new(key);
    blocks.into_iter().for_each(|block| region.append(Region { blocks: vec![block], ..Region::new(key) }));
    Some(region)
}

/// Whether the tracelet goes on at the only place that a jump at `pc` can lead.
fn follows(context: Context<'_>, purpose: Purpose, op: &Op, blocks: &[Block], pc: Pc, target: Pc) -> bool {
    match purpose {
        Purpose::Profiling => false,
        Purpose::Live => {
            matches!(op, Op::Jump { .. }) && target > pc && blocks.len() < context.settings.max_jumps as usize
        }
        Purpose::Inlining => {
            (target > pc || target == 0) && blocks.iter().all(|block| block.start != target) && !op.has(Flags::ITERATES)
        }
    }
}

/// The end of a block without its trailing literals and assertions, whose knowledge would be lost at
/// the boundary. Its first instruction stays, or the next tracelet would do the same for ever.
fn trimmed(code: &[Op], start: Pc, end: Pc) -> Pc {
    let is_knowledge = |pc: &Pc| {
        matches!(
            code[*pc as usize],
            Op::Push { src: Src::Lit(_) | Src::This } | Op::PassThis { .. } | Op::AssertLocal { .. }
        )
    };
    (start + 1..end).rev().take_while(is_knowledge).last().unwrap_or(end)
}
