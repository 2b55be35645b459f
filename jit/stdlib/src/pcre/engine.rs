//! What the `preg_*` functions need of a regular expression engine.

use crate::common::*;

/// The modifiers that follow a pattern.
#[derive(Clone, Copy)]
pub struct Modifiers<'a>(pub &'a [u8]);

impl Modifiers<'_> {
    pub const KNOWN: &'static [u8] = b"imsxnADSXUuJr \n\r";

    pub fn has(self, letter: u8) -> bool {
        self.0.contains(&letter)
    }
}

/// Why a search gave no answer. The numbers are those of `preg_last_error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Internal = 1,
    BacktrackLimit,
    RecursionLimit,
    BadUtf8,
    BadUtf8Offset,
    JitStackLimit,
}

/// The start and end of each group, as far as the last that took part. One that didn't is [`UNSET`].
pub type Spans = smallvec::SmallVec<[[usize; 2]; 12]>;

pub const UNSET: [usize; 2] = [usize::MAX; 2];

#[derive(Clone, Copy)]
pub struct Limits {
    pub backtrack: u32,
    pub recursion: u32,
}

pub trait Regex {
    /// The name of each group, counting the whole match as the first.
    fn group_names(&self) -> Vec<Option<Vec<u8>>>;

    /// Looks for a match from `start` on. If `must_advance`, it has to start there and not be empty.
    /// A long search asks `is_over` now and then, and fails if it says so.
    fn search(
        &self,
        subject: &Str,
        start: usize,
        must_advance: bool,
        limits: Limits,
        is_over: Option<&dyn Fn() -> bool>,
        spans: &mut Spans,
    ) -> std::result::Result<bool, Failure>;

    /// The last `(*MARK)` that the last search passed.
    fn mark(&self) -> Option<Vec<u8>>;
}

/// Compiles a pattern, or gives the engine's words for what is wrong with it.
pub fn compile(
    vm: &mut Vm,
    source: &[u8],
    modifiers: Modifiers,
) -> Result<std::result::Result<Box<dyn Regex>, String>> {
    #[cfg(target_family = "wasm")]
    if !howdah_pcre2_wasm::IS_BUILT {
        return Err(vm.unsupported("regular expressions, in a browser build that was made without clang"));
    }
    let uses_jit = vm.ini.flag("pcre.jit");
    let shared = vm.extension::<Rc<super::native::Shared>>().clone();
    Ok(super::native::Pcre2::compile(source, modifiers, uses_jit, shared).map(|regex| Box::new(regex) as _))
}
