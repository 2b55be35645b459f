//! Measuring where time goes, by sampling the stack.
//!
//! Time reaches the sampler as **ticks**. Natively a thread sends one every few milliseconds, through a [`Ticker`]. A
//! browser has no such thread, so there the VM makes its own: see [`steps`]. A tick raises [`Interrupts::SAMPLE`],
//! and waits until the VM next looks at that and walks its stack.
//!
//! The VM looks whenever its [`Activity`] changes, so a tick is charged to the activity that it fell in. The
//! interpreter also looks wherever it serves interrupts. Compiled code looks only as it returns or exits, which keeps calls
//! out of its loops. Instead it now and then writes its [`Spot`] to a word, which each tick reads.

mod builtins;
mod queries;
mod stacks;
mod steps;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use builtins::wrap_builtin;
use howdah_bytecode::Pc;
pub use queries::{Queries, QueryKey};
use rustc_hash::FxHashMap;
pub use stacks::{Callee, Node, NodeId, Stacks};

use crate::heap::{self, Beacon, Frame, FrameFlags, Interrupts, ReturnTo, Traffic};
use crate::{FuncId, Vm};

/// What the VM is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    Interpreting,
    /// Running compiled code, or a helper that it has called.
    Compiled,
    Builtin,
    Collecting,
    /// Finding, reading or parsing source.
    Loading,
    /// Running the JIT on the script's own thread.
    Compiling,
    Waiting,
}

/// A line of compiled code. Its id is its index plus 1.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub func: FuncId,
    pub pc: Pc,
    /// The id of the call that it is inlined under, or 0.
    pub caller: u32,
}

/// What a sample is counted under. The topic is the host's: a server has one for each URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SampleKey {
    pub topic: u32,
    pub node: Option<NodeId>,
    pub activity: Activity,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub nanos: u64,
    /// How many separate calls of a built-in the time was seen in.
    pub calls: u64,
    pub traffic: Traffic,
}

pub struct Sampler {
    pub stacks: Stacks,
    pub samples: FxHashMap<SampleKey, Totals>,
    pub queries: Queries,
    /// How often the runtime has called each function for an instruction at each spot, as it does `__get`.
    pub implicit_calls: FxHashMap<(u32, FuncId), u64>,
    pub spots: Vec<Spot>,
    topic: u32,
    activity: Activity,
    ticker: Ticker,
    /// By function id: each built-in's copy, and what that stands for.
    builtins: Vec<Option<(&'static crate::Builtin, builtins::Original)>>,
    steps: steps::Steps,
}

/// Sends a sampler its ticks, from any thread.
#[derive(Clone)]
pub struct Ticker {
    beacon: Beacon,
    /// The nanoseconds that have yet to be charged, by spot.
    waiting: Arc<Mutex<FxHashMap<u32, u64>>>,
}

impl Ticker {
    /// Charges some time to whatever is running. Says whether there is still an engine to sample.
    pub fn tick(&self, nanos: u64) -> bool {
        self.beacon.flash(|spot| {
            *self.waiting.lock().unwrap_or_else(PoisonError::into_inner).entry(spot).or_default() += nanos;
        })
    }

    fn take(&self) -> FxHashMap<u32, u64> {
        std::mem::take(&mut self.waiting.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Sampler {
    /// A spot and the calls that it is inlined under, innermost first.
    fn nest(&self, id: u32) -> impl Iterator<Item = (FuncId, Pc)> {
        let spot = |id: u32| self.spots.get((id as usize).checked_sub(1)?);
        std::iter::successors(spot(id), move |inner| spot(inner.caller)).map(|spot| (spot.func, spot.pc))
    }

    /// The stack as it was when compiled code wrote a spot, if that code's frame is still there.
    fn stack_at(&self, spot: u32, stack: &[(FuncId, Pc)]) -> Option<Vec<(FuncId, Pc)>> {
        let (outermost, _) = self.nest(spot).last()?;
        let depth = stack.iter().position(|&(func, _)| func == outermost)?;
        Some(self.nest(spot).chain(stack[depth + 1..].iter().copied()).collect())
    }
}

impl Vm {
    /// Has all that runs from now on sampled. A host with threads must keep the ticker ticking.
    pub fn start_sampling(&mut self) -> Ticker {
        let ticker = Ticker { beacon: Beacon::light(), waiting: Arc::default() };
        self.program.sampler = Some(Box::new(Sampler {
            stacks: Stacks::default(),
            samples: FxHashMap::default(),
            queries: Queries::default(),
            implicit_calls: FxHashMap::default(),
            spots: Vec::new(),
            topic: 0,
            activity: Activity::Interpreting,
            ticker: ticker.clone(),
            builtins: Vec::new(),
            steps: steps::Steps::new(&*self.host),
        }));
        ticker
    }

    /// Counts what follows under a topic, and forgets the time for which the VM has been idle.
    pub fn sample_under(&mut self, topic: u32) {
        if let Some(sampler) = &mut self.program.sampler {
            sampler.topic = topic;
            sampler.activity = Activity::Interpreting;
            sampler.ticker.take();
            sampler.queries.forget_statements();
        }
    }

    /// Does something that takes long enough for two looks at the clock not to matter. The VM must be at a
    /// position whose stack can be walked, before and after.
    #[inline]
    pub fn sampled_as<T>(&mut self, activity: Activity, action: impl FnOnce(&mut Self) -> T) -> T {
        if self.program.sampler.is_some() {
            self.start_timing();
        }
        let outer = self.begin_activity(activity);
        let result = action(self);
        if outer.is_some() {
            self.stop_timing();
        }
        self.end_activity(outer);
        result
    }

    /// Changes the activity, and gives the one to go back to, if the VM is sampled.
    #[inline(always)]
    pub fn begin_activity(&mut self, activity: Activity) -> Option<Activity> {
        if self.program.sampler.is_some() { self.enter_activity(activity) } else { None }
    }

    #[inline(always)]
    pub fn end_activity(&mut self, outer: Option<Activity>) {
        if let Some(outer) = outer {
            self.switch_activity(outer);
        }
    }

    /// Goes back to an activity after compiled code, which has taken its own samples and left the VM nowhere.
    #[inline(always)]
    pub fn resume_activity(&mut self, outer: Option<Activity>) {
        if let Some(outer) = outer
            && let Some(sampler) = &mut self.program.sampler
        {
            sampler.activity = outer;
        }
    }

    #[cold]
    fn enter_activity(&mut self, activity: Activity) -> Option<Activity> {
        // Until the code writes a spot, the last one is that of other code.
        if activity == Activity::Compiled {
            heap::set_spot(0);
        }
        self.switch_activity(activity)
    }

    #[cold]
    fn switch_activity(&mut self, activity: Activity) -> Option<Activity> {
        self.take_samples_if_due();
        Some(std::mem::replace(&mut self.program.sampler.as_mut()?.activity, activity))
    }

    /// Notes the function that a run has begun with, if compiled code has had the runtime call it.
    #[cold]
    pub(crate) fn note_implicit_call(&mut self, caller: Frame) {
        let is_implicit = self.frame.caller() == Some(caller) && self.frame.has(FrameFlags::IMPLICIT);
        if is_implicit && let Some(sampler) = &mut self.program.sampler {
            *sampler.implicit_calls.entry((heap::spot(), self.frame.func())).or_default() += 1;
        }
    }

    #[inline]
    pub fn take_samples_if_due(&mut self) {
        if Interrupts::SAMPLE.is_raised() {
            self.take_samples(self.frame, self.at, 0);
        }
    }

    /// Takes any samples that are due, for compiled code that is about to return from a frame.
    #[inline]
    pub fn take_samples_in(&mut self, frame: Frame) {
        if Interrupts::SAMPLE.is_raised() {
            self.take_samples(frame, ReturnTo::interpreted(0), 0);
        }
    }

    /// Charges the ticks that are waiting to the stack at a position, as part of so many calls of a built-in.
    #[cold]
    fn take_samples(&mut self, frame: Frame, at: ReturnTo, calls: u64) {
        Interrupts::SAMPLE.take();
        let Some(mut sampler) = self.program.sampler.take() else { return };
        let position = (std::mem::replace(&mut self.frame, frame), std::mem::replace(&mut self.at, at));
        let stack: Vec<_> = self.activations().take(stacks::MAX_DEPTH + 1).map(|it| (it.func.id, it.pc)).collect();
        (self.frame, self.at) = position;

        let ticks = sampler.ticker.take().into_iter().map(|(spot, nanos)| (spot, nanos, Traffic::default()));
        let traffic = heap::take_traffic().into_iter().map(|(spot, traffic)| (spot, 0, traffic));
        let mut uncounted_calls = calls;
        for (spot, nanos, traffic) in ticks.chain(traffic) {
            let compiled = match sampler.activity {
                Activity::Compiled => sampler.stack_at(spot, &stack).or_else(|| sampler.stack_at(heap::spot(), &stack)),
                _ => None,
            };
            let node = sampler.stacks.intern(self, compiled.as_deref().unwrap_or(&stack));
            let key = SampleKey { topic: sampler.topic, node, activity: sampler.activity };
            let totals = sampler.samples.entry(key).or_default();
            totals.nanos += nanos;
            totals.traffic += traffic;
            totals.calls += std::mem::take(&mut uncounted_calls);
        }
        self.program.sampler = Some(sampler);
    }
}
