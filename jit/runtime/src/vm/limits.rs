//! Ending a script that has run out of time, or that its host has interrupted.
//!
//! [`Interrupts::CLOCK`] only asks the VM to look: the [`Host`](crate::Host) has the last word on the
//! time and on interruption. Natively the host raises it from another thread, by an [`Alarm`]. In a
//! browser there is no such thread, so the interpreter raises it each time that a count runs down.
//! A built-in that can run for long counts its own work on both, through [`Vm::pace`].

use std::time::Duration;

use super::Unwind;
use crate::heap::{self, Alarm, Interrupts, globals};
use crate::host::Watch;
use crate::sampling::Activity;
use crate::{Result, Thrown, Value, Vm};

/// How long shutdown functions and output handlers get, once the host has stopped a script.
const HOST_GRACE: Duration = Duration::from_millis(50);
/// How long an interruption may have to wait, at worst, for work that can't be stopped.
const INTERRUPT_DELAY: Duration = Duration::from_secs(1);
/// How long a wait lasts between two looks at the limits.
pub const WAIT_SLICE: Duration = Duration::from_millis(20);

/// Which limit has ended a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Time,
    Memory,
    Interrupt,
}

/// How the VM learns of signals. Their handler rings the [`Alarm`].
#[derive(Clone, Copy)]
pub struct SignalHooks {
    pub is_pending: fn(&mut Vm) -> bool,
    /// Runs PHP's handlers, if the script wants that done at once.
    pub serve: fn(&mut Vm) -> Result<()>,
}

#[derive(Clone, Copy)]
struct Deadline {
    /// By the host's monotonic clock.
    nanos: u64,
    allowed: Duration,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Running,
    /// The script has been stopped, and what runs at its end has until this time.
    Closing(u64),
    /// No more PHP may run.
    Over,
}

#[derive(Default)]
pub struct Limits {
    /// From `max_execution_time`, which a script may change.
    script: Option<Deadline>,
    /// From the host, which a script can't extend.
    host: Option<Deadline>,
    /// When the request will count as slow, if it has yet to be reported.
    slow_at: Option<u64>,
    /// The most that a script may set `memory_limit` to.
    pub memory_ceiling: Option<u64>,
    /// About how many bytes the names that the request has added take, outside the heap.
    pub(super) lasting_bytes: u64,
    /// Whether they have passed their allowance, and the script has yet to be ended for it.
    pub(super) is_overdrawn: bool,
    /// The length at which [`Vm::pace_output`] last looked.
    pub(super) checked_output: usize,
    stage: Stage,
    /// The first limit that was reached.
    pub reached: Option<Stop>,
}

impl Limits {
    fn deadline(&self) -> Option<Deadline> {
        match (self.script, self.host) {
            (Some(script), Some(host)) if host.nanos < script.nanos => Some(host),
            (script, host) => script.or(host),
        }
    }
}

#[inline]
pub(super) fn steps_to_scan(bytes: usize) -> usize {
    1 + bytes / 32
}

#[inline]
pub(super) fn steps_to_compare(value: &Value) -> usize {
    let length = |value: &Value| value.as_str().map_or(0, |text| text.len());
    steps_to_scan(value.as_reference().map_or_else(|| length(value), |reference| length(&reference.get())))
}

impl Vm {
    /// Starts the clock on a piece of work, for which the host allows this long.
    pub fn start_clock(&mut self, allowed: Option<Duration>) {
        self.limits.host = allowed.map(|allowed| self.deadline_after(allowed));
        (self.limits.stage, self.limits.reached) = (Stage::Running, None);
        self.set_script_deadline(self.ini.time_limit());
    }

    /// Stops the clock, so that the host needn't ring while the VM is idle.
    pub fn stop_clock(&mut self) {
        (self.limits.host, self.limits.script, self.limits.stage) = (None, None, Stage::Running);
        self.limits.slow_at = None;
        self.set_alarm();
    }

    /// Has the request reported to its gateway if it is still running after this long.
    pub fn report_if_slower_than(&mut self, allowed: Duration) {
        self.limits.slow_at = Some(self.deadline_after(allowed).nanos);
        self.set_alarm();
    }

    /// Puts `max_execution_time` into effect. It counts from now.
    pub fn set_script_deadline(&mut self, allowed: Option<Duration>) {
        self.limits.script = allowed.map(|allowed| self.deadline_after(allowed));
        self.set_alarm();
    }

    fn deadline_after(&self, allowed: Duration) -> Deadline {
        let nanos = self.host.monotonic_nanos().saturating_add(allowed.as_nanos().try_into().unwrap_or(u64::MAX));
        Deadline { nanos, allowed }
    }

    pub fn alarm(&self) -> Alarm {
        Alarm::of_entered_heap()
    }

    fn set_alarm(&mut self) {
        let due = match self.limits.stage {
            Stage::Running => self.limits.deadline().map(|deadline| deadline.nanos),
            Stage::Closing(until) => Some(until),
            Stage::Over => None,
        };
        self.host.set_alarm(self.alarm(), due.into_iter().chain(self.limits.slow_at).min());
        if self.has_unkeepable_limit() {
            Interrupts::CLOCK.raise();
        }
    }

    /// Whether there is a time limit that nothing would enforce. The script is then not run at all.
    fn has_unkeepable_limit(&self) -> bool {
        self.limits.deadline().is_some() && self.host.is_alarm_broken()
    }

    /// Whether anything could stop the script before it ends by itself.
    #[inline]
    pub fn has_deadline(&self) -> bool {
        self.limits.deadline().is_some() || self.limits.stage != Stage::Running || self.host.can_interrupt()
    }

    /// Whether [`Vm::check_clock`] would end the script.
    pub fn is_out_of_time(&self) -> bool {
        self.patience().is_none()
    }

    /// How long work that can't be stopped may take from now, or `None` if the script is out of time.
    pub fn patience(&self) -> Option<Duration> {
        if self.has_unkeepable_limit() || self.host.is_interrupted() && self.limits.stage == Stage::Running {
            return None;
        }
        let due = match self.limits.stage {
            Stage::Running => self.limits.deadline().map(|deadline| deadline.nanos),
            Stage::Closing(until) => Some(until),
            Stage::Over => return None,
        };
        let left = match due {
            Some(due) => Duration::from_nanos(due.checked_sub(self.host.monotonic_nanos()).filter(|&left| left > 0)?),
            None => Duration::MAX,
        };
        Some(if self.host.can_interrupt() { left.min(INTERRUPT_DELAY) } else { left })
    }

    /// Ends the script if its time is up or the host has interrupted it. Unless it does, no PHP runs.
    #[cold]
    pub fn check_clock(&mut self) -> Result<()> {
        globals().restart_countdown();
        if self.limits.slow_at.take_if(|slow_at| *slow_at <= self.host.monotonic_nanos()).is_some() {
            self.report_slow_request();
            self.set_alarm();
        }
        if self.is_out_of_time() { Err(self.stop()) } else { Ok(()) }
    }

    fn stop(&mut self) -> Thrown {
        if self.limits.stage != Stage::Running {
            self.limits.stage = Stage::Over;
            Interrupts::CLOCK.raise();
            return self.start_unwinding(Unwind::Fatal);
        }
        let passed = self.limits.deadline().filter(|_| !self.host.is_interrupted());
        let grace = match (passed, self.limits.host) {
            (Some(_), None) => Duration::from_secs(self.ini.int("hard_timeout").max(0) as u64),
            _ => HOST_GRACE,
        };
        self.limits.stage = Stage::Closing(self.deadline_after(grace).nanos);
        self.set_alarm();
        self.limits.reached.get_or_insert(if passed.is_some() { Stop::Time } else { Stop::Interrupt });
        match passed.map(|deadline| deadline.allowed.as_secs_f64()) {
            _ if self.has_unkeepable_limit() => self.fatal("Cannot keep a time limit, as no thread could be started"),
            Some(1.0) => self.fatal("Maximum execution time of 1 second exceeded"),
            Some(seconds) => self.fatal(format!("Maximum execution time of {seconds} seconds exceeded")),
            None => self.fatal("Execution was interrupted by the host"),
        }
    }

    /// Counts a built-in's work, and now and then checks time and memory. A step is about what it
    /// takes to visit one element, or to scan a few dozen bytes.
    #[inline]
    pub fn pace(&mut self, steps: usize) -> Result<()> {
        if globals().count_down(steps) { self.check_limits() } else { Ok(()) }
    }

    /// Counts a piece of work that is nearly always short, but may take a good part of a second.
    #[inline]
    pub fn pace_unbounded(&mut self) -> Result<()> {
        self.pace(self.steps_of_unbounded())
    }

    #[inline]
    pub(super) fn steps_of_unbounded(&self) -> usize {
        // Only a browser has no alarm to say that the time is up.
        let may_be_over = Interrupts::CLOCK.is_raised() || cfg!(target_family = "wasm") && self.has_deadline();
        if may_be_over { 400 } else { 4 }
    }

    /// Counts the work of scanning this many bytes.
    #[inline]
    pub fn pace_bytes(&mut self, bytes: usize) -> Result<()> {
        self.pace(steps_to_scan(bytes))
    }

    /// Counts the work of comparing or converting a value, but not what it contains.
    #[inline]
    pub fn pace_value(&mut self, value: &Value) -> Result<()> {
        self.pace(steps_to_compare(value))
    }

    #[cold]
    pub(super) fn check_limits(&mut self) -> Result<()> {
        self.check_clock()?;
        // Near the limit, collecting cycles may yet make room, but that has to wait for the built-in to return.
        if Interrupts::MEMORY.is_raised() && heap::bytes_reserved() / 2 > heap::limit() {
            return Err(self.out_of_memory(globals().refused_bytes.get().into()));
        }
        Ok(())
    }

    /// Waits until one of the watches is ready, unless `timeout` passes or a limit ends the script first.
    pub fn wait_for(&mut self, watches: &mut [Watch], timeout: Option<Duration>) -> Result<std::io::Result<bool>> {
        let until = self.deadline_after(timeout.unwrap_or(Duration::MAX)).nanos;
        self.flush_body()?;
        loop {
            let left = Duration::from_nanos(until.saturating_sub(self.host.monotonic_nanos()));
            if let Err(error) = self.sampled_as(Activity::Waiting, |vm| vm.host.poll(watches, left.min(WAIT_SLICE))) {
                return Ok(Err(error));
            }
            self.check_clock()?;
            let is_ready = watches.iter().any(|watch| watch.is_ready);
            if is_ready || left <= WAIT_SLICE {
                return Ok(Ok(is_ready));
            }
        }
    }

    /// Sleeps, unless a limit ends the script or a signal comes first.
    pub fn sleep(&mut self, duration: Duration) -> Result<()> {
        let until = self.deadline_after(duration).nanos;
        self.flush_body()?;
        loop {
            let left = Duration::from_nanos(until.saturating_sub(self.host.monotonic_nanos()));
            let slept = self.sampled_as(Activity::Waiting, |vm| vm.host.sleep(left.min(WAIT_SLICE)));
            slept.map_err(|_| self.unsupported("sleeping on this host"))?;
            self.check_clock()?;
            if left <= WAIT_SLICE {
                return Ok(());
            }
            if let Some(hooks) = self.signal_hooks.filter(|hooks| (hooks.is_pending)(self)) {
                return (hooks.serve)(self);
            }
        }
    }
}
