//! Making ticks where no thread can send them. Natively, all of this does nothing.
//!
//! Looking at the clock costs as much as dozens of instructions, so it is done in two ways:
//!
//! - What is slow is **timed**, by a look before it and one after. A built-in is slow at a call site if it has been
//!   slow there before.
//! - All other time is **owed**, and is charged to whatever is running after every so much work. The interpreter
//!   and compiled code count that work in steps, and copying counts it in bytes.

use super::Activity;
use crate::heap::{self, Frame};
use crate::{Host, Vm};

const MAKES_OWN_TICKS: bool = cfg!(target_family = "wasm");

/// The clock is read as if it moved in steps of this size, which bounds how often the stack is walked.
const QUANTUM_NANOS: u64 = 250_000;
/// A built-in that takes this long at a site is timed at each call.
const SLOW_NANOS: u64 = 4000;
/// So are a site's first calls, and then one in a number that is prime, so as not to fall in step with a loop.
const FIRST_CALLS: u64 = 64;
const TIMING_INTERVAL: u32 = 127;
/// A site's past counts half as much each time that it has been timed for this long.
const MEMORY_NANOS: u64 = 4_000_000;
/// About as long as the interpreter and compiled code run between their own looks.
const WORK_NANOS: u64 = 25_000;
/// The least that a call is taken to cost.
const LEAST_NANOS: u64 = 20;
/// How many looks at the clock it takes to tell what one costs.
const TRIAL_LOOKS: u64 = if MAKES_OWN_TICKS { 4000 } else { 1 };
/// A gap this long between two looks means that something slow was missed. So many calls are then all timed.
const GAP_NANOS: u64 = 5_000_000;
const CAREFUL_CALLS: u32 = 10_000;
const SITES: usize = if MAKES_OWN_TICKS { 1024 } else { 0 };

pub(super) struct Steps {
    last_look: u64,
    /// What a look at the clock adds to a call that is timed.
    look_nanos: u64,
    owed_nanos: u64,
    /// The estimated time of the calls that have gone untimed since the owed time was last charged.
    untimed_nanos: u64,
    careful_calls: u32,
    sites: Vec<Site>,
}

/// What calls of one built-in from one place have taken.
#[derive(Clone, Copy, Default)]
struct Site {
    key: u64,
    timed_calls: u64,
    timed_nanos: u64,
    mean_nanos: u64,
    calls_to_skip: u32,
}

/// How one call of a built-in is measured.
#[derive(Clone, Copy)]
pub(super) enum Timing {
    Estimated(u64),
    Timed { site: usize, started: u64 },
}

impl Steps {
    pub fn new(host: &dyn Host) -> Self {
        let start = host.monotonic_nanos();
        let now = (0..TRIAL_LOOKS).fold(start, |_, _| host.monotonic_nanos());
        let look_nanos = now.saturating_sub(start) / TRIAL_LOOKS;
        let sites = vec![Site::default(); SITES];
        Self { last_look: now, look_nanos, owed_nanos: 0, untimed_nanos: 0, careful_calls: 0, sites }
    }

    /// The time since the last look, in whole quanta.
    fn look(&mut self, now: u64) -> u64 {
        let elapsed = now.saturating_sub(self.last_look) / QUANTUM_NANOS * QUANTUM_NANOS;
        self.last_look += elapsed;
        elapsed
    }

    /// Looks at the clock at the end of a stretch that wasn't timed.
    fn owe(&mut self, now: u64) {
        let elapsed = self.look(now);
        self.owed_nanos += elapsed;
        if elapsed >= GAP_NANOS {
            self.careful_calls = CAREFUL_CALLS;
        }
    }
}

impl Site {
    fn add(&mut self, nanos: u64) {
        self.timed_calls += 1;
        self.timed_nanos += nanos;
        self.mean_nanos = self.timed_nanos / self.timed_calls;
        let is_quick = self.timed_calls >= FIRST_CALLS && self.mean_nanos < SLOW_NANOS;
        self.calls_to_skip = if is_quick { TIMING_INTERVAL - 1 } else { 0 };
        if self.timed_nanos > MEMORY_NANOS && self.timed_calls > 2 * FIRST_CALLS {
            self.timed_calls /= 2;
            self.timed_nanos /= 2;
        }
    }
}

impl Vm {
    /// Makes a tick of the time that is owed, for what is running now. In compiled code, `choose_spot` may give a
    /// likelier spot than the last one written.
    #[inline]
    pub fn charge_owed_time(&mut self, choose_spot: impl FnOnce(u32) -> Option<u32>) {
        let Some(sampler) = self.program.sampler.as_mut().filter(|_| MAKES_OWN_TICKS) else { return };
        sampler.steps.owe(self.host.monotonic_nanos());
        let owed = std::mem::take(&mut sampler.steps.owed_nanos);
        if owed > 0 {
            let written = heap::spot();
            heap::set_spot(choose_spot(written).unwrap_or(written));
            sampler.ticker.tick(owed);
            heap::set_spot(written);
        }
    }

    /// Charges what is owed to the code that has just copied or freed much, if any has.
    #[inline]
    pub fn charge_for_copying(&mut self) {
        if MAKES_OWN_TICKS && self.program.sampler.is_some() && heap::take_news_of_traffic() {
            self.charge_owed_time(|_| None);
        }
    }

    /// Looks at the clock before something that is timed, and gives the time.
    pub(super) fn start_timing(&mut self) -> u64 {
        let Some(sampler) = self.program.sampler.as_mut().filter(|_| MAKES_OWN_TICKS) else { return 0 };
        if !matches!(sampler.activity, Activity::Interpreting | Activity::Compiled) {
            return self.stop_timing();
        }
        let now = self.host.monotonic_nanos();
        sampler.steps.owe(now);
        // Code that does little between slow calls may never do enough work to be charged otherwise.
        let has_copied_much = heap::take_news_of_traffic();
        if has_copied_much || sampler.steps.owed_nanos >= GAP_NANOS {
            sampler.ticker.tick(std::mem::take(&mut sampler.steps.owed_nanos));
        }
        now
    }

    /// Makes a tick of the time since the last look, and gives the time.
    pub(super) fn stop_timing(&mut self) -> u64 {
        let Some(sampler) = self.program.sampler.as_mut().filter(|_| MAKES_OWN_TICKS) else { return 0 };
        let now = self.host.monotonic_nanos();
        let elapsed = sampler.steps.look(now);
        if elapsed > 0 {
            sampler.ticker.tick(elapsed);
        }
        // What it has copied has been timed with it.
        heap::take_news_of_traffic();
        now
    }

    #[inline]
    pub(super) fn before_builtin(&mut self, frame: Frame, caller: Frame) -> Option<Timing> {
        let steps = &mut self.program.sampler.as_mut().filter(|_| MAKES_OWN_TICKS)?.steps;
        let funcs = frame.func().0 ^ caller.func().0.rotate_left(16);
        let key = u64::from(funcs) << 32 | u64::from(frame.return_to().to_bits());
        let index = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (steps.sites.len() - 1);
        let site = &mut steps.sites[index];
        if site.key != key {
            *site = Site { key, ..Site::default() };
        }
        if site.calls_to_skip > 0 && steps.careful_calls == 0 {
            site.calls_to_skip -= 1;
            return Some(Timing::Estimated(site.mean_nanos.saturating_sub(steps.look_nanos).max(LEAST_NANOS)));
        }
        steps.careful_calls = steps.careful_calls.saturating_sub(1);
        Some(Timing::Timed { site: index, started: self.start_timing() })
    }

    #[inline]
    pub(super) fn after_builtin(&mut self, timing: Option<Timing>) -> Option<()> {
        match timing? {
            Timing::Timed { site, started } => {
                let nanos = self.stop_timing().saturating_sub(started);
                self.program.sampler.as_mut()?.steps.sites[site].add(nanos);
            }
            Timing::Estimated(nanos) => {
                let steps = &mut self.program.sampler.as_mut()?.steps;
                steps.untimed_nanos += nanos;
                if steps.untimed_nanos >= WORK_NANOS {
                    steps.untimed_nanos -= WORK_NANOS;
                    self.charge_owed_time(|_| None);
                }
            }
        }
        Some(())
    }
}
