//! What the `preg_*` functions need of a regular expression engine.

use crate::common::*;
use crate::utf8;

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
    /// This one ends the script.
    OutOfMemory,
}

/// The start and end of each group, as far as the last that took part. One that didn't is [`UNSET`].
pub type Spans = smallvec::SmallVec<[[usize; 2]; 12]>;

pub const UNSET: [usize; 2] = [usize::MAX; 2];

#[derive(Clone, Copy)]
pub struct Limits {
    pub backtrack: u32,
    pub recursion: u32,
}

/// Gives [`Vm::patience`].
pub type Patience<'a> = &'a dyn Fn() -> Option<std::time::Duration>;

pub struct Search<'a> {
    pub subject: &'a Str,
    pub start: usize,
    /// The match has to begin at `start`, and not be empty.
    pub must_advance: bool,
    pub limits: Limits,
    /// Given if anything could stop the script. A long search then asks it now and then.
    pub patience: Option<Patience<'a>>,
    pub utf8: &'a utf8::Validator,
}

impl Search<'_> {
    /// Checks all that a pattern in UTF mode can reach, if it looks behind by so many characters.
    pub fn check_utf8(&self, lookbehind: usize) -> std::result::Result<(), Failure> {
        let &Self { subject, start, .. } = self;
        let is_inside_char = |at: usize| subject.get(at).copied().is_some_and(utf8::is_continuation);
        if start > 0 && is_inside_char(start) {
            return Err(Failure::BadUtf8Offset);
        }
        if self.utf8.is_valid(subject) {
            return Ok(());
        }
        let reach = (0..lookbehind).fold(start, |at, _| (0..at).rfind(|&at| !is_inside_char(at)).unwrap_or(0));
        utf8::checked(&subject[reach..]).map(drop).ok_or(Failure::BadUtf8)
    }
}

pub trait Regex {
    /// The name of each group, counting the whole match as the first.
    fn group_names(&self) -> Vec<Option<Vec<u8>>>;

    /// Says whether there is a match, and puts its groups in `spans`.
    fn search(&self, search: &Search<'_>, spans: &mut Spans) -> std::result::Result<bool, Failure>;

    /// The last `(*MARK)` that the last search passed.
    fn mark(&self) -> Option<Vec<u8>>;
}

/// Compiles a pattern, or gives the engine's words for what is wrong with it.
pub fn compile(
    vm: &mut Vm,
    source: &[u8],
    modifiers: Modifiers,
) -> Result<std::result::Result<Box<dyn Regex>, String>> {
    if !howdah_pcre2::IS_BUILT {
        return Err(vm.unsupported("regular expressions, in a browser build that was made without clang"));
    }
    let uses_jit = vm.ini.flag("pcre.jit");
    let shared = vm.program.extension::<Rc<super::native::Shared>>().clone();
    Ok(super::native::Pcre2::compile(source, modifiers, uses_jit, shared).map(|regex| Box::new(regex) as _))
}
