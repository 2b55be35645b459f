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
        refuse_if(
            self.nest.len() as u32 > settings.inline_depth || recursion > settings.inline_recursion,
            Refusal::TooDeep,
        )?;
        refuse_if(self.stack_cells > settings.inline_stack, Refusal::TooMuchStack)?;

        let region = self.select(context).ok_or(Refusal::NoRegion)?;
        let cost = *self.cost.insert(region.cost(callee));
        refuse_if(
            !region.blocks.iter().any(|block| matches!(block.last_op(callee), Op::Return { .. })),
            Refusal::NoReturn,
        )?;
        if cost > TINY {
            refuse_if(
                cost > settings.inline_cost || self.nest_cost + cost > settings.inline_cost * 2,
                Refusal::TooExpensive,
            )?;
            refuse_if(self.frequency < COLD, Refusal::Cold)?;
        }
        let budget = match cost {
            ..=TINY => settings.region_budget,
            _ => settings.inline_budget / context.sparing_factor,
        };
        refuse_if(self.total_cost + cost > budget, Refusal::OverBudget)?;
        Ok((region, cost))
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
