//! The invariants that every pass may rely on, and must keep:
//!
//! 1. Each reachable block ends in its only terminator.
//! 2. A `Jump` passes a value of the right type for each parameter. A `Branch`'s targets are distinct,
//!    and have no parameters and no other predecessor. Nothing goes to the entry.
//! 3. The graph is reducible.
//! 4. Each value is defined once, and its definition dominates its uses, those in exits too.
//! 5. Operands have the types that the instruction's row asks for.
//! 6. Exactly the instructions that can leave have an exit. Exits, points and slots exist.

use std::fmt;

use super::{Action, BlockRef, Graph, Motion, Op, Value};
use crate::cfg::Cfg;

#[derive(Debug)]
pub struct Problem {
    block: BlockRef,
    at: Option<Op>,
    what: &'static str,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in b{}", self.block)?;
        self.at.iter().try_for_each(|op| write!(f, ", at {}", op.words().join(" ")))?;
        write!(f, ": {}", self.what)
    }
}

impl Graph {
    pub fn verify(&self) -> Result<(), Problem> {
        self.verify_terminators()?;
        let cfg = self.cfg();
        let mut places: Vec<Option<(BlockRef, usize)>> = vec![None; self.value_count()];
        for &block in &cfg.order {
            for (index, value) in self.blocks[block].params.iter().chain(&self.blocks[block].insts).enumerate() {
                if places[value.0 as usize].replace((block, index)).is_some() {
                    return Err(Problem { block, at: Some(self[*value].op), what: "a value is defined twice" });
                }
            }
        }
        for &block in &cfg.order {
            for &value in &self.blocks[block].insts {
                let is_available = |used: Value| match (places[used.0 as usize], places[value.0 as usize]) {
                    (Some((home, index)), Some((_, here))) if home == block => index < here,
                    (Some((home, _)), _) => cfg.dominates(home, block),
                    (None, _) => self[used].op == Op::Const,
                };
                let outcome = match self[value].uses().all(is_available) {
                    true => self.verify_inst(value).and_then(|()| self.verify_edges(&cfg, block, value)),
                    false => Err("an operand's definition doesn't dominate it"),
                };
                outcome.map_err(|what| Problem { block, at: Some(self[value].op), what })?;
            }
        }
        Ok(())
    }

    fn verify_terminators(&self) -> Result<(), Problem> {
        let (mut work, mut is_seen) = (vec![0], vec![false; self.blocks.len()]);
        while let Some(block) = work.pop() {
            let ends = |value: &Value| self[*value].op.effects().motion == Motion::Terminator;
            let insts = &self.blocks[block].insts;
            if insts.iter().position(ends).is_none_or(|end| end + 1 != insts.len()) {
                return Err(Problem { block, at: None, what: "a block ends in its only terminator" });
            }
            work.extend(
                self.successors(block).into_iter().filter(|&next| !std::mem::replace(&mut is_seen[next], true)),
            );
        }
        Ok(())
    }

    fn verify_inst(&self, value: Value) -> Result<(), &'static str> {
        let (inst, expected) = (&self[value], self[value].op.operand_types());
        if inst.args.len() < expected.len() || inst.args.iter().zip(expected).any(|(&arg, ty)| !self.ty(arg).is(ty)) {
            return Err("an operand is missing or has the wrong type");
        }
        let can_leave = inst.op.effects().motion == Motion::Guard
            || inst.op.safepoint().is_some()
            || matches!(inst.op, Op::Poll(_) | Op::Push | Op::Exit | Op::Placeholder | Op::CheckStack);
        if can_leave != inst.exit.is_some() {
            return Err("an exit is missing or out of place");
        }
        let slot = match inst.op {
            Op::LoadSlot(slot) | Op::StoreSlot(slot) | Op::StoreSlotPayload(slot) => Some(slot),
            _ => None,
        };
        let stored = inst.exit.iter().flat_map(|exit| &exit.actions).filter_map(|action| match *action {
            Action::Store(slot, _) | Action::StorePayload(slot, _) | Action::Make(slot, _) => Some(slot),
            Action::IncRef(_) | Action::Stage(..) => None,
        });
        let is_known = inst.exit.as_ref().is_none_or(|exit| (exit.state as usize) < self.exits.len())
            && inst.op.safepoint().is_none_or(|point| (point as usize) < self.safepoints.len())
            && stored.chain(slot).all(|slot| slot < self.slot_count);
        if is_known { Ok(()) } else { Err("no such exit, point or slot") }
    }

    fn verify_edges(&self, cfg: &Cfg, block: BlockRef, value: Value) -> Result<(), &'static str> {
        match self[value].op {
            Op::Jump(0) | Op::Branch(0, _) | Op::Branch(_, 0) => Err("an edge goes to the entry"),
            Op::Jump(target) if cfg.retreats(block, target) && !cfg.dominates(target, block) => {
                Err("the graph is irreducible")
            }
            Op::Jump(target) => {
                let (args, params) = (&self[value].args, &self.blocks[target].params);
                let fits = args.len() == params.len()
                    && args.iter().zip(params).all(|(&arg, &param)| self.ty(arg).is(self.ty(param)));
                if fits { Ok(()) } else { Err("the arguments don't fit the parameters") }
            }
            Op::Branch(taken, not_taken) => {
                let is_own =
                    |target: BlockRef| cfg.predecessors[target].len() == 1 && self.blocks[target].params.is_empty();
                if is_own(taken) && is_own(not_taken) { Ok(()) } else { Err("a branch shares a target") }
            }
            _ => Ok(()),
        }
    }
}
