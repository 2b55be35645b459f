//! Deciding which calls to inline, and selecting the callee's region.

use howdah_bytecode::{Op, Pc};
use howdah_runtime::{Func, FuncId};

use super::{Purpose, select_profiled, select_tracelet};
use crate::context::{Context, Location, SourceKey};
use crate::irgen::Origin;
use crate::named_enum;
use crate::region::Region;
use crate::settings::PgoSelector;
use crate::types::Type;

named_enum! {
    /// Why a call stays a call.
    Refusal {
        Disabled = "inlining is off",
        UnknownCallee = "unknown callee",
        TooDeep = "too deep",
        TooMuchStack = "too much stack",
        TooExpensive = "too expensive",
        Cold = "a sizeable callee on a cold path",
        OverBudget = "region over budget",
        NoRegion = "no callee region",
        NoReturn = "no return",
        UnpackedArguments = "named, unpacked or surplus arguments",
        NeedsFrame = "needs a real frame",
    }
}

/// The figure that a call was refused for, and the limit that it was held against.
#[derive(Clone, Copy, Debug)]
pub struct Excess {
    pub measure: &'static str,
    pub value: f64,
    /// What sets the limit.
    pub rule: &'static str,
    pub limit: f64,
}

/// What became of one call.
#[derive(Clone, Debug)]
pub struct Decision {
    pub caller: FuncId,
    pub pc: Pc,
    pub callee: Option<FuncId>,
    /// How many inlined frames the caller is under.
    pub depth: u32,
    /// See [`Candidate::cost`].
    pub cost: Option<u32>,
    /// The callee's cost, or why it stayed out.
    pub outcome: Result<u32, Refusal>,
    pub excess: Option<Excess>,
    pub origin: Option<Origin>,
}

/// A call that might be inlined, and the nest of inlined calls that it is in.
pub struct Candidate<'a> {
    pub callee: &'a Func,
    /// The callee's context and locals, as they would be on entry.
    pub types: Vec<(Location, Type)>,
    pub args: u32,
    /// The functions of the nest, the real frame's first.
    pub nest: Vec<FuncId>,
    /// The cost of the nest's inlined regions. Calls beside it don't count.
    pub nest_cost: u32,
    /// How many cells into the real frame the callee's would start.
    pub stack_cells: u32,
    /// The cost of all that has gone into the translation so far.
    pub total_cost: u32,
    /// How often the call runs, for each time that the translation's hottest block does.
    pub frequency: f64,
    /// The callee's cost, once its region has been selected.
    pub cost: Option<u32>,
    pub excess: Option<Excess>,
}

/// A callee this small costs less than a call to it.
const TINY: u32 = 12;
const COLD: f64 = 0.05;

impl Candidate<'_> {
    /// The callee's region, with its cost.
    pub fn decide(&mut self, context: Context<'_>) -> Result<(Region, u32), Refusal> {
        let (settings, callee) = (context.settings, self.callee);
        let refuse_if = |applies: bool, refusal| if applies { Err(refusal) } else { Ok(()) };
        let recursion = self.nest.iter().filter(|&&func| func == callee.id).count() as u32;
        refuse_if(!settings.inline, Refusal::Disabled)?;
        refuse_if(callee.decl.needs_frame || callee.decl.is_generator || callee.decl.returns_ref, Refusal::NeedsFrame)?;
        let depth = ("the number of frames above it", self.nest.len() as u32);
        self.hold(depth, ("jit.inline_depth", settings.inline_depth), Refusal::TooDeep)?;
        let recursion = ("the number of its own frames above it", recursion);
        self.hold(recursion, ("jit.inline_recursion", settings.inline_recursion), Refusal::TooDeep)?;
        let cells = ("the number of stack cells under it", self.stack_cells);
        self.hold(cells, ("jit.inline_stack", settings.inline_stack), Refusal::TooMuchStack)?;

        let region = self.select(context).ok_or(Refusal::NoRegion)?;
        let cost = *self.cost.insert(region.cost(callee));
        refuse_if(
            !region.blocks.iter().any(|block| matches!(block.last_op(callee), Op::Return { .. })),
            Refusal::NoReturn,
        )?;
        if settings.pgo_selector == PgoSelector::HotBlock {
            // A callee that leaves its region has all of the caller's blocks compiled again.
            self.hold(("its cost", cost), ("the most that hotblock inlines", TINY), Refusal::TooExpensive)?;
        }
        if cost > TINY {
            self.hold(("its cost", cost), ("jit.inline_cost", settings.inline_cost), Refusal::TooExpensive)?;
            let nest = ("its cost with the inlined calls that it is under", self.nest_cost + cost);
            self.hold(nest, ("twice jit.inline_cost", settings.inline_cost * 2), Refusal::TooExpensive)?;
            if self.frequency < COLD {
                let measure = "its runs for each run of the hottest block";
                self.excess =
                    Some(Excess { measure, value: self.frequency, rule: "the least that is warm", limit: COLD });
                return Err(Refusal::Cold);
            }
        }
        let budget = match cost {
            ..=TINY => ("jit.region_budget", settings.region_budget),
            _ if context.sparing_factor == 1 => ("jit.inline_budget", settings.inline_budget),
            _ => ("a sparing JIT's part of jit.inline_budget", settings.inline_budget / context.sparing_factor),
        };
        self.hold(("the translation's cost with it", self.total_cost + cost), budget, Refusal::OverBudget)?;
        Ok((region, cost))
    }

    /// Refuses the call if a figure is over its limit, and notes both.
    fn hold(
        &mut self,
        (measure, value): (&'static str, u32),
        (rule, limit): (&'static str, u32),
        refusal: Refusal,
    ) -> Result<(), Refusal> {
        if value <= limit {
            return Ok(());
        }
        self.excess = Some(Excess { measure, value: value.into(), rule, limit: limit.into() });
        Err(refusal)
    }

    /// From the callee's profile if it has one. The IR generator prunes what the arguments rule out.
    fn select(&self, context: Context<'_>) -> Option<Region> {
        let key = SourceKey::entry(self.callee, self.args);
        let profiled = select_profiled(context, key, PgoSelector::HotCfg)
            .filter(|region| region.chain(key.pc).any(|head| head.can_follow(&self.types)));
        let mut region = profiled.or_else(|| select_tracelet(context, key, &self.types, Purpose::Inlining))?;
        region.merge_chains();
        Some(region)
    }
}
