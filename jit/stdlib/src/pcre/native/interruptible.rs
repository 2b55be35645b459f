//! Searching in a way that a time limit can end.
//!
//! PCRE2's own limit counts backtracking from one starting point, and not the text that is scanned, so a single
//! search can take hours. At worst, each step that it counts scans all the text. So a search goes by **stretches** of
//! starting points, each under a limit on backtracking, such that even the worst case ends in the time that is left.
//! Where no stretch is short enough, callouts look at the clock. They make a search several times slower.

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::*;
use crate::pcre::engine::Patience;
use crate::utf8;

type Callout = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

unsafe extern "C" {
    /// PCRE2 has it, but `pcre2-sys` doesn't declare it.
    fn pcre2_set_callout_8(context: *mut pcre2_match_context_8, callout: Option<Callout>, data: *mut c_void) -> c_int;
}

/// How long a search may take without a look at the clock, however little time is left.
const LEAST_PATIENCE: Duration = Duration::from_nanos(LEAST_PATIENCE_NANOS as u64);
const LEAST_PATIENCE_NANOS: u32 = 100_000_000;
/// The least limit on backtracking that is tried, and the factor by which it grows when it is reached.
const FIRST_LIMIT: u64 = 32;
const LIMIT_GROWTH: u64 = 8;
const MAX_CALLOUTS_PER_LOOK: u64 = 4096;
/// PCRE2's word for no limit on where a match starts.
const ANYWHERE: usize = usize::MAX;

/// How many times a search can scan this much text in a given time, at a byte a nanosecond.
fn scans(length: usize, time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX) / (length as u64 + 1)
}

/// What a pattern needs for this way of searching.
pub struct Interruptible {
    source: Box<[u8]>,
    /// Whether it finds the same when a search is taken up again further on. `\G` and verbs such as `(*SKIP)` don't.
    can_resume: bool,
    /// A copy with a callout before each item, compiled when first needed. `None` if that is too large for PCRE2.
    with_callouts: OnceCell<Option<*mut pcre2_code_8>>,
}

struct Watch<'a> {
    patience: Patience<'a>,
    /// How many callouts pass between two looks at the clock.
    interval: u64,
    left: Cell<u64>,
}

extern "C" fn look(_: *mut c_void, watch: *mut c_void) -> c_int {
    // SAFETY: `search_with_callouts` passes its `Watch`, and takes the callout away before that goes.
    let watch = unsafe { &*watch.cast::<Watch<'_>>() };
    watch.left.update(|left| left.checked_sub(1).unwrap_or(watch.interval));
    if watch.left.get() == 0 && (watch.patience)().is_none() { PCRE2_ERROR_CALLOUT } else { 0 }
}

impl Interruptible {
    pub fn new(source: &[u8]) -> Self {
        let has = |text: &[u8]| memchr::memmem::find(source, text).is_some();
        Self { source: source.into(), can_resume: !has(b"\\G") && !has(b"(*"), with_callouts: OnceCell::new() }
    }
}

impl Pcre2 {
    pub(super) fn search_interruptibly(&self, search: &Search<'_>, patience: Patience<'_>) -> c_int {
        let subject = &**search.subject;
        let full_limit = u64::from(search.limits.backtrack);
        let starts_from = |from: usize| match search.must_advance || self.is_anchored {
            true => 1,
            false => (subject.len() - from) as u64 + 1,
        };

        // A short subject is one stretch, under a limit that few searches reach.
        let mut from = search.start;
        let bytes_per_step = starts_from(from).saturating_mul((subject.len() - from) as u64 + 1);
        if bytes_per_step <= u64::from(LEAST_PATIENCE_NANOS) / FIRST_LIMIT {
            // Rounding the divisor up to a power of two spares a division.
            let limit = search.limits.backtrack.min(LEAST_PATIENCE_NANOS >> (bytes_per_step.ilog2() + 1));
            let result = self.run_stretch(search, from..ANYWHERE, limit);
            if result != PCRE2_ERROR_MATCHLIMIT || limit == search.limits.backtrack {
                return result;
            }
        }

        // The first stretch needs no look at the clock.
        let mut allowed_scans = scans(subject.len() - from, LEAST_PATIENCE);
        let mut limit = (allowed_scans / starts_from(from)).max(FIRST_LIMIT).min(full_limit);
        let mut has_looked = false;
        loop {
            let stretch = allowed_scans / limit.max(1);
            let is_last = stretch >= starts_from(from);
            if is_last || stretch > 0 && self.interruptible.can_resume {
                let next = if is_last { ANYWHERE } else { self.start_at_or_after(subject, from + stretch as usize) };
                match self.run_stretch(search, from..next, limit as u32) {
                    PCRE2_ERROR_MATCHLIMIT if limit < full_limit => limit = (limit * LIMIT_GROWTH).min(full_limit),
                    PCRE2_ERROR_NOMATCH if !is_last => from = next,
                    result => return result,
                }
            } else if has_looked {
                return self.search_with_callouts(search, from, patience);
            }
            let Some(time) = patience() else { return PCRE2_ERROR_CALLOUT };
            allowed_scans = scans(subject.len() - from, time.max(LEAST_PATIENCE));
            has_looked = true;
        }
    }

    /// In UTF mode, no match starts inside a character.
    fn start_at_or_after(&self, subject: &[u8], at: usize) -> usize {
        match self.utf_lookbehind {
            Some(_) => at + subject[at..].iter().take_while(|&&byte| utf8::is_continuation(byte)).count(),
            None => at,
        }
    }

    /// Looks for a match that starts within a range.
    #[inline]
    fn run_stretch(&self, search: &Search<'_>, starts: std::ops::Range<usize>, limit: u32) -> c_int {
        let run = || self.run(self.code, self.is_compiled.get(), search, starts.start, limit);
        if starts.end == ANYWHERE {
            return run();
        }
        // SAFETY: no search is running, and every pattern is compiled to allow this limit.
        unsafe {
            pcre2_set_offset_limit_8(self.shared.context, starts.end - 1);
            let result = run();
            pcre2_set_offset_limit_8(self.shared.context, ANYWHERE);
            result
        }
    }

    #[cold]
    fn search_with_callouts(&self, search: &Search<'_>, from: usize, patience: Patience<'_>) -> c_int {
        let [options, extra_options] = self.options;
        let compile = || compile_code(&self.interruptible.source, [options | PCRE2_AUTO_CALLOUT, extra_options]).ok();
        let Some(code) = *self.interruptible.with_callouts.get_or_init(compile) else {
            return self.run_stretch(search, from..ANYWHERE, search.limits.backtrack);
        };
        let interval = scans(search.subject.len() - from, LEAST_PATIENCE / 4).min(MAX_CALLOUTS_PER_LOOK);
        let mut watch = Watch { patience, interval, left: Cell::new(interval) };
        // SAFETY: no search is running, and the watch outlives its place in the context. Compiling code
        // that is compiled already does nothing.
        unsafe {
            let is_compiled = self.is_compiled.get() && pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE) == 0;
            pcre2_set_callout_8(self.shared.context, Some(look), (&raw mut watch).cast());
            let result = self.run(code, is_compiled, search, from, search.limits.backtrack);
            pcre2_set_callout_8(self.shared.context, None, null_mut());
            result
        }
    }
}

impl Drop for Interruptible {
    fn drop(&mut self) {
        // SAFETY: it is owned here, and freeing null does nothing.
        unsafe { pcre2_code_free_8(self.with_callouts.take().flatten().unwrap_or(null_mut())) }
    }
}
