//! Which locals may still be read. Compiled code need not keep the value of one that won't be.

use crate::{Flags, Function, FunctionKind, Local, Op, Pc, Src, Use};

/// For each instruction, the locals whose values some path from it reads.
///
/// A dead local still matters if it holds a count, which must be released, or a reference, which an
/// assignment writes through. This analysis speaks only for plain, uncounted values.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// One bit for each of the first [`Self::TRACKED`] locals. The rest count as live.
    live_before: Vec<u128>,
}

impl Liveness {
    const TRACKED: u32 = u128::BITS;

    pub fn of(function: &Function) -> Self {
        let length = function.code.len();
        if function.needs_frame || function.kind == FunctionKind::Script {
            return Self { live_before: vec![u128::MAX; length] };
        }
        // A backtrace shows the parameters.
        let params = (0..function.argument_locals()).fold(0, |set, index| set | bit(Local(index)));
        let mut live_before = vec![params; length];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pc, op) in function.code.iter().enumerate().rev() {
                let at = |pc: Pc| live_before.get(pc as usize).copied().unwrap_or(0);
                let (reads, overwrites) = reads_and_overwrites(op);
                let mut live = reads;
                for next in op.successors(pc as Pc) {
                    // An iterator assigns only when it falls through.
                    live |= at(next) & if next == pc as Pc + 1 { !overwrites } else { u128::MAX };
                }
                live |= function.handlers_at(pc as Pc).fold(params, |set, handler| set | at(handler.target));
                changed |= std::mem::replace(&mut live_before[pc], live) != live;
            }
        }
        Self { live_before }
    }

    pub fn is_live(&self, local: Local, before: Pc) -> bool {
        local.0 >= Self::TRACKED || self.live_before.get(before as usize).is_none_or(|live| live & bit(local) != 0)
    }
}

fn bit(local: Local) -> u128 {
    1u128.checked_shl(local.0).unwrap_or(0)
}

fn reads_and_overwrites(op: &Op) -> (u128, u128) {
    let (mut reads, mut overwrites) = (0, 0);
    op.uses(|used| match used {
        Use::Local(local) if op.has(Flags::OVERWRITES) => overwrites |= bit(local),
        Use::Local(local) | Use::Src(Src::Local(local)) => reads |= bit(local),
        _ => {}
    });
    (reads, overwrites)
}
