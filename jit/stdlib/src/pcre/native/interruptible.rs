//! Searching in a way that a time limit can end.
//!
//! PCRE2's own limit counts backtracking from one starting point, and not the text that is scanned, so a
//! single search can take hours. Only a callout can stop it, and callouts make it several times slower. So
//! a second copy of the pattern has them, and is used just for searches that could be long.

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

/// The limit on backtracking under which a search of this much text is sure to be short. It may be 0.
fn safe_limit(length: usize, is_anchored: bool) -> u32 {
    let starts = if is_anchored { 1 } else { length + 1 };
    (WORK_BETWEEN_LOOKS / starts / (length + 1)) as u32
}

/// The copy of a pattern that has callouts. It is compiled when first needed.
pub struct WithCallouts {
    source: Box<[u8]>,
    /// `None` if the callouts make it too large for PCRE2.
    code: OnceCell<Option<*mut pcre2_code_8>>,
}

struct Watch<'a> {
    is_over: &'a dyn Fn() -> bool,
    interval: usize,
    left: Cell<usize>,
}

extern "C" fn look(_: *mut c_void, watch: *mut c_void) -> c_int {
    // SAFETY: `search_interruptibly` passes its `Watch`, and takes the callout away before that goes.
    let watch = unsafe { &*watch.cast::<Watch<'_>>() };
    watch.left.update(|left| left.checked_sub(1).unwrap_or(watch.interval));
    if watch.left.get() == 0 && (watch.is_over)() { PCRE2_ERROR_CALLOUT } else { 0 }
}

impl WithCallouts {
    pub fn new(source: &[u8]) -> Self {
        Self { source: source.into(), code: OnceCell::new() }
    }
}

impl Pcre2 {
    /// Searches `length` bytes by `run`, which takes the code, whether that is machine code, and a limit.
    pub(super) fn search_interruptibly(
        &self,
        length: usize,
        is_anchored: bool,
        limits: Limits,
        is_over: &dyn Fn() -> bool,
        run: impl Fn(*mut pcre2_code_8, bool, u32) -> c_int,
    ) -> c_int {
        let is_anchored = is_anchored || self.number(PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED != 0;
        let safe = safe_limit(length, is_anchored).min(limits.backtrack);
        if safe > 0 {
            let result = run(self.code, self.is_compiled.get(), safe);
            if result != PCRE2_ERROR_MATCHLIMIT || safe == limits.backtrack {
                return result;
            }
        }
        let [options, extra_options] = self.options;
        let compile = || compile_code(&self.with_callouts.source, [options | PCRE2_AUTO_CALLOUT, extra_options]).ok();
        let Some(code) = *self.with_callouts.code.get_or_init(compile) else {
            return run(self.code, self.is_compiled.get(), limits.backtrack);
        };
        let interval = (safe_limit(length, true) as usize / 4).min(MAX_CALLOUTS_PER_LOOK);
        let mut watch = Watch { is_over, interval, left: Cell::new(interval) };
        // SAFETY: no search is running, and the watch outlives its place in the context. Compiling code
        // that is compiled already does nothing.
        unsafe {
            let is_compiled = self.is_compiled.get() && pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE) == 0;
            pcre2_set_callout_8(self.shared.context, Some(look), (&raw mut watch).cast());
            let result = run(code, is_compiled, limits.backtrack);
            pcre2_set_callout_8(self.shared.context, None, null_mut());
            result
        }
    }
}

impl Drop for WithCallouts {
    fn drop(&mut self) {
        // SAFETY: it is owned here, and freeing null does nothing.
        unsafe { pcre2_code_free_8(self.code.take().flatten().unwrap_or(null_mut())) }
    }
}
