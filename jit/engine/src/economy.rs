//! When compiling is worth what it costs.
//!
//! Compiling an instruction takes as long as interpreting it tens of thousands of times. A program with one hot loop
//! soon repays that, and should get its code at once. An application has thousands of warm functions, and would spend
//! more on compiling them than it could gain. So the more that has been compiled, the more the next must show.

use howdah_bytecode::Op;
use howdah_compiler::SourceKey;
use howdah_runtime::{Func, FuncId, Vm};

use crate::jit::State;

/// Leaving compiled code for an exception, and coming back at its handler, costs as much as so many entries.
const ENTRIES_PER_CATCH: u64 = 8;
/// Compiling a translation takes about as long as its instructions do, and this many more.
const FIXED_COST: u64 = 30;
/// A compiled frame makes way when its fiber suspends, and is entered again later. That takes as long as interpreting
/// so many instructions.
const SUSPENSION_COST: u64 = 50;
/// How many times sooner a server compiles than a script, which is likely to end before much more has run.
const SERVER_EAGERNESS: u64 = 12;
/// `jit.payback` counts once more for each so many instructions that have been compiled, up to a limit.
const COST_PER_CAUTION: u64 = 400;
const MAX_CAUTION: u64 = 12;

/// Once so many instructions have been compiled, the JIT is **sparing**: it profiles for longer, inlines less, and is
/// slower to compile a function again.
const SPARING_COST: u64 = 1600;
const SPARING_FACTOR: u32 = 3;

/// How many times longer than `jit.window` a long function's window can be.
const MAX_STRETCH: u32 = 5;
/// Compiling code of this cost takes about as long as `jit.exits` exits do.
const COST_PER_PATIENCE: u32 = 100;
/// A server counts exits afresh after so many requests. Rarer ones cost less than new code would, however long it runs.
const REQUESTS_PER_COUNT: u64 = 100;

/// A server compiles only what gets warm within so many requests. Code that runs less often is out of the processor's
/// caches each time, and there machine code does no better than the interpreter's, which is smaller.
const REQUESTS_TO_WARM: u64 = 300;

/// How long a request must keep a follower busy before that compiles for itself.
const LONG_REQUEST_NANOS: u64 = 500_000_000;

/// An engine that leaves compiling to a leader. A long request can't wait for that, and may never reach the leader.
#[derive(Default)]
pub(crate) struct Following {
    /// When the running request first had warm code.
    warm_since: Option<u64>,
}

impl State {
    pub fn is_leaving_it_to_leader(&mut self, vm: &Vm) -> bool {
        let Some(following) = &mut self.following else { return false };
        let now = vm.host.monotonic_nanos();
        now - *following.warm_since.get_or_insert(now) < LONG_REQUEST_NANOS
    }

    /// By how much the JIT is holding back: 1, unless it is sparing.
    pub fn sparing_factor(&self) -> u32 {
        if self.compiled_cost >= SPARING_COST { SPARING_FACTOR } else { 1 }
    }

    /// Has a function that has taken too many requests to get warm start over.
    pub fn cool_if_rare(&mut self, vm: &Vm, func: &Func) -> bool {
        let request = vm.program.counts.requests;
        let is_rare = request - std::mem::replace(&mut self.tiering(func.id).heating_since, request) > REQUESTS_TO_WARM;
        if is_rare {
            func.heat.set(vm.program.initial_heat);
        }
        is_rare
    }

    /// How many blocks a function runs while it is profiled. A longer one has more to show.
    pub fn window_length(&self, func: &Func) -> u32 {
        let stretch = 1 + (func.decl.code.len() as u32 / 100).min(MAX_STRETCH);
        self.settings.window.max(1).saturating_mul(stretch * self.sparing_factor())
    }

    /// How many exits it takes to have a function compiled again, if it has been so many times already.
    pub fn patience(&mut self, func: FuncId, recompilations: u32) -> u32 {
        let factor = (1 + self.tiering(func).cost / COST_PER_PATIENCE) * self.sparing_factor();
        self.settings.exits.saturating_mul(1 << recompilations.min(20)).saturating_mul(factor)
    }

    /// Whether a key is in a loop that does too little between two exceptions to repay leaving compiled code for each.
    pub fn catches_too_often(&self, func: &Func, key: SourceKey) -> bool {
        let profile = self.profiles.get(&func.id).filter(|_| key.args.is_none());
        let between = profile.and_then(|profile| profile.instructions_per_catch(func, key.pc));
        between.is_some_and(|between| between < u64::from(self.settings.entry_cost) * ENTRIES_PER_CATCH)
    }

    /// Counts an exit from a function, and gives how many there have been lately.
    pub fn add_exit(&mut self, vm: &Vm, func: FuncId) -> u32 {
        let (tiering, request) = (self.tiering(func), vm.program.counts.requests);
        if request - tiering.exits_since >= REQUESTS_PER_COUNT {
            (tiering.exits, tiering.exits_since) = (0, request);
        }
        tiering.exits += 1;
        tiering.exits
    }

    /// Puts a function's profile off for as long as any function would wait to be compiled. Most warm functions of an
    /// application never get that far, and profiling an instruction takes as long as interpreting dozens.
    pub fn wait_to_profile(&mut self, vm: &Vm, func: &Func) -> bool {
        let least = self.runs_to_repay(vm, 0).min(i32::MAX as u64) as i32;
        let is_short = least <= self.settings.warm as i32;
        let tiering = self.tiering(func.id);
        if is_short || least / 2 <= tiering.waited_early {
            return false;
        }
        func.heat.set(least - std::mem::replace(&mut tiering.waited_early, least));
        true
    }

    /// Has a function that has just been profiled wait before it is compiled.
    pub fn start_waiting(&mut self, vm: &Vm, func: &Func) {
        let wait = self.heat_to_repay(vm, func);
        let tiering = self.tiering(func.id);
        tiering.wait = wait;
        let left = wait - std::mem::take(&mut tiering.waited_early);
        func.heat.set(left.max(self.settings.hot as i32));
    }

    /// Extends a wait that has run out, if so much has been compiled meanwhile that it was far too short.
    pub fn wait_longer(&mut self, vm: &Vm, func: &Func) -> bool {
        let (needed, waited) = (self.heat_to_repay(vm, func), self.tiering(func.id).wait);
        let is_too_short = self.settings.payback > 0 && needed / 2 > waited;
        if is_too_short {
            self.tiering(func.id).wait = needed;
            func.heat.set(needed - waited);
        }
        is_too_short
    }

    /// How many calls and iterations a function that has been profiled must run before it is compiled.
    ///
    /// Compiling takes time in proportion to the code, and saves time in proportion to how much of it runs. So
    /// this waits until interpreting has cost about as much as compiling would.
    fn heat_to_repay(&self, vm: &Vm, func: &Func) -> i32 {
        let Some(profile) = self.profiles.get(&func.id) else { return self.settings.hot as i32 };
        let (mut size, mut work) = (FIXED_COST, 0);
        let mut heat: u64 = profile.entries.values().sum();
        for block in &profile.blocks {
            size += u64::from(block.cost(func));
            // A `Switch` costs as much to compile as it has cases, but only one of those runs.
            work += u64::from(block.cost(func).min(block.end - block.start)) * block.count;
            if matches!(func.decl.code[block.start as usize], Op::LoopHead) {
                heat += block.count;
            }
        }
        let work = work.saturating_sub(profile.suspensions * SUSPENSION_COST);
        let needed = (self.runs_to_repay(vm, size) * size).saturating_mul(heat) / work.max(1);
        needed.max(self.settings.hot.into()).min(i32::MAX as u64) as i32
    }

    /// How often a function's average instruction must run before it is compiled, if that will add so much code.
    fn runs_to_repay(&self, vm: &Vm, size: u64) -> u64 {
        let eagerness = if vm.program.counts.requests > 0 { SERVER_EAGERNESS } else { 1 };
        let caution = (1 + self.compiled_cost.max(size) / COST_PER_CAUTION).min(MAX_CAUTION);
        u64::from(self.settings.payback) * caution / eagerness
    }
}
