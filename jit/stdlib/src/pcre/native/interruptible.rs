//! Searching in a way that a time limit can end.
//!
//! PCRE2's own limit counts backtracking from one starting point, and not the text that is scanned, so a
//! single search can take hours. Only a callout can stop it, and callouts slow it down. So a search is tried with
//! ever more of them, each time under a limit on backtracking that keeps the work between two callouts short.

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};

use super::*;

type Callout = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

unsafe extern "C" {
    /// PCRE2 has it, but `pcre2-sys` doesn't declare it.
    fn pcre2_set_callout_8(context: *mut pcre2_match_context_8, callout: Option<Callout>, data: *mut c_void) -> c_int;
}

/// How many bytes a search may scan, at worst, without a look at the clock.
const WORK_BETWEEN_LOOKS: usize = 100_000_000;
const MAX_CALLOUTS_PER_LOOK: usize = 4096;
const STARTS_PER_LOOK: usize = 8;

/// The limit on backtracking under which a search of this much text, from so many starting points, is sure to be
/// short. It may be 0.
fn safe_limit(length: usize, starts: usize) -> u32 {
    (WORK_BETWEEN_LOOKS / starts / (length + 1)) as u32
}

#[derive(Clone, Copy)]
enum Callouts {
    /// One for each starting point that is tried. This copy only finds where the match starts. It captures nothing if
    /// it can do without, as a callout takes time for each group.
    AtStart,
    /// One before each item, which makes a search several times slower.
    Everywhere,
}

/// The copies of a pattern that have callouts. Each is compiled when first needed.
pub struct WithCallouts {
    source: Box<[u8]>,
    /// By [`Callouts`]. `None` if PCRE2 refuses the copy, as it does one that is too large.
    copies: [OnceCell<Option<*mut pcre2_code_8>>; 2],
}

struct Watch<'a> {
    is_over: &'a dyn Fn() -> bool,
    /// How many callouts pass between two looks at the clock.
    interval: usize,
    left: Cell<usize>,
}

extern "C" fn look(_: *mut c_void, watch: *mut c_void) -> c_int {
    // SAFETY: `watched` passes its `Watch`, and takes the callout away before that goes.
    let watch = unsafe { &*watch.cast::<Watch<'_>>() };
    watch.left.update(|left| left.checked_sub(1).unwrap_or(watch.interval));
    if watch.left.get() == 0 && (watch.is_over)() { PCRE2_ERROR_CALLOUT } else { 0 }
}

impl WithCallouts {
    pub fn new(source: &[u8]) -> Self {
        Self { source: source.into(), copies: Default::default() }
    }

    fn has(&self, text: &[u8]) -> bool {
        memchr::memmem::find(&self.source, text).is_some()
    }

    fn code(&self, callouts: Callouts, regex: &Pcre2) -> Option<*mut pcre2_code_8> {
        let [options, extra_options] = regex.options;
        *self.copies[callouts as usize].get_or_init(|| match callouts {
            // With these, it matters where the search began.
            Callouts::AtStart if self.has(b"\\G") || self.has(b"(*") => None,
            Callouts::AtStart => {
                // The first alternative is tried at every starting point.
                let source = [b"(?C)", &*self.source].concat();
                let compile = |options| compile_code(&source, [options, extra_options]).ok();
                // That would renumber named groups. Otherwise it fails for a pattern that refers to a group.
                let has_names = regex.number(PCRE2_INFO_NAMECOUNT) > 0;
                let without_groups = (!has_names).then(|| compile(options | PCRE2_NO_AUTO_CAPTURE)).flatten();
                without_groups.or_else(|| compile(options))
            }
            Callouts::Everywhere => compile_code(&self.source, [options | PCRE2_AUTO_CALLOUT, extra_options]).ok(),
        })
    }
}

impl Pcre2 {
    /// Searches by `run`, which takes the code, whether that is machine code, where to start, and a limit.
    pub(super) fn search_interruptibly(
        &self,
        &Search { subject, start, must_advance, limits, .. }: &Search<'_>,
        is_over: &dyn Fn() -> bool,
        run: impl Fn(*mut pcre2_code_8, bool, usize, u32) -> c_int,
    ) -> c_int {
        let length = subject.len() - start;
        let is_anchored = must_advance || self.is_anchored;
        let is_final = |result: c_int, limit: u32| result != PCRE2_ERROR_MATCHLIMIT || limit == limits.backtrack;
        let watched = |code: *mut pcre2_code_8, limit: u32, interval: usize| {
            let mut watch = Watch { is_over, interval, left: Cell::new(interval) };
            // SAFETY: no search is running, and the watch outlives its place in the context. Compiling code
            // that is compiled already does nothing.
            unsafe {
                let is_compiled = self.is_compiled.get() && pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE) == 0;
                pcre2_set_callout_8(self.shared.context, Some(look), (&raw mut watch).cast());
                let result = run(code, is_compiled, start, limit);
                pcre2_set_callout_8(self.shared.context, None, null_mut());
                result
            }
        };

        let limit = safe_limit(length, if is_anchored { 1 } else { length + 1 }).min(limits.backtrack);
        if limit > 0 {
            let result = run(self.code, self.is_compiled.get(), start, limit);
            if is_final(result, limit) {
                return result;
            }
        }
        let limit = safe_limit(length, STARTS_PER_LOOK).min(limits.backtrack);
        if limit > 0
            && !is_anchored
            && let Some(code) = self.with_callouts.code(Callouts::AtStart, self)
        {
            let mut result = watched(code, limit, STARTS_PER_LOOK);
            if result >= 0 {
                // SAFETY: a search has just matched.
                let found_at = unsafe { pcre2_get_startchar_8(self.data.get()) };
                result = run(self.code, self.is_compiled.get(), found_at, limit);
            }
            if is_final(result, limit) {
                return result;
            }
        }
        match self.with_callouts.code(Callouts::Everywhere, self) {
            Some(code) => watched(code, limits.backtrack, (safe_limit(length, 4) as usize).min(MAX_CALLOUTS_PER_LOOK)),
            None => run(self.code, self.is_compiled.get(), start, limits.backtrack),
        }
    }
}

impl Drop for WithCallouts {
    fn drop(&mut self) {
        for copy in &mut self.copies {
            // SAFETY: it is owned here, and freeing null does nothing.
            unsafe { pcre2_code_free_8(copy.take().flatten().unwrap_or(null_mut())) }
        }
    }
}
