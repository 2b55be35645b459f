//! The binding to PCRE2.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use howdah_pcre2::*;
use howdah_runtime::heap;

use super::engine::{Failure, Modifiers, Regex, Search, Spans};
use crate::common::Rc;

mod interruptible;

const OPTIONS: [(u8, u32); 10] = [
    (b'i', PCRE2_CASELESS),
    (b'm', PCRE2_MULTILINE),
    (b's', PCRE2_DOTALL),
    (b'x', PCRE2_EXTENDED),
    (b'n', PCRE2_NO_AUTO_CAPTURE),
    (b'A', PCRE2_ANCHORED),
    (b'D', PCRE2_DOLLAR_ENDONLY),
    (b'U', PCRE2_UNGREEDY),
    (b'J', PCRE2_DUPNAMES),
    // `\C` could split a character, which matching without checks must never see.
    (b'u', PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C),
];

/// The errors whose offset is that of the wrong character. PHP's later PCRE2 gives the one after it.
const POINTS_AT_CULPRIT: [u32; 8] = [
    PCRE2_ERROR_UNKNOWN_ESCAPE,
    PCRE2_ERROR_ESCAPE_INVALID_IN_CLASS,
    PCRE2_ERROR_CLASS_RANGE_ORDER,
    PCRE2_ERROR_QUANTIFIER_INVALID,
    PCRE2_ERROR_INVALID_AFTER_PARENS_QUERY,
    PCRE2_ERROR_BAD_SUBPATTERN_REFERENCE,
    PCRE2_ERROR_UNMATCHED_CLOSING_PARENTHESIS,
    PCRE2_ERROR_INVALID_SUBPATTERN_NAME,
];

/// How many searches a pattern is interpreted for before it is worth compiling to machine code.
const SEARCHES_BEFORE_JIT: u32 = 8;
/// A subject this long is worth it at once. The interpreter would also reach its limits sooner.
const LONG_SUBJECT: usize = 256;
/// How much memory for backtracking a pattern keeps between searches.
const KEPT_FRAME_BYTES: usize = 64 << 10;

/// What all of a program's patterns share.
pub struct Shared {
    context: *mut pcre2_match_context_8,
    stack: *mut pcre2_jit_stack_8,
}

impl Default for Shared {
    fn default() -> Self {
        // SAFETY: null asks for the default allocator. Without a stack, PCRE2 uses a small one of its own.
        unsafe {
            let (context, stack) =
                (pcre2_match_context_create_8(null_mut()), pcre2_jit_stack_create_8(32 << 10, 192 << 10, null_mut()));
            assert!(!context.is_null(), "out of memory");
            pcre2_jit_stack_assign_8(context, None, stack.cast());
            Self { context, stack }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: both are owned here, and no pattern is left to use them.
        unsafe {
            pcre2_match_context_free_8(self.context);
            pcre2_jit_stack_free_8(self.stack);
        }
    }
}

pub struct Pcre2 {
    code: *mut pcre2_code_8,
    data: Cell<*mut pcre2_match_data_8>,
    shared: Rc<Shared>,
    /// In UTF mode, how many characters the pattern may look behind.
    utf_lookbehind: Option<usize>,
    /// How many more searches until it is compiled, if it ever will be.
    searches_left: Cell<Option<u32>>,
    is_compiled: Cell<bool>,
    /// Whether a match can only start where the search does.
    is_anchored: bool,
    /// The options and the extra options that it was compiled with.
    options: [u32; 2],
    interruptible: interruptible::Interruptible,
}

fn error_message(code: i32) -> String {
    if code as u32 == PCRE2_ERROR_BACKSLASH_C_CALLER_DISABLED {
        return "using \\C is incompatible with the 'u' modifier".to_owned();
    }
    let mut buffer = [0; 256];
    // SAFETY: the length is the buffer's.
    let length = unsafe { pcre2_get_error_message_8(code, buffer.as_mut_ptr(), buffer.len()) };
    String::from_utf8_lossy(&buffer[..length.max(0) as usize]).into_owned()
}

fn compile_code(source: &[u8], [options, extra_options]: [u32; 2]) -> Result<*mut pcre2_code_8, String> {
    let (mut error, mut offset) = (0, 0);
    // SAFETY: the pattern's length is given, and the context lives until compiling is done.
    let code = unsafe {
        let context = pcre2_compile_context_create_8(null_mut());
        assert!(!context.is_null(), "out of memory");
        pcre2_set_compile_extra_options_8(context, extra_options);
        let code = pcre2_compile_8(source.as_ptr(), source.len(), options, &raw mut error, &raw mut offset, context);
        pcre2_compile_context_free_8(context);
        code
    };
    if code.is_null() {
        let offset = (offset + usize::from(POINTS_AT_CULPRIT.contains(&(error as u32)))).min(source.len());
        return Err(format!("{} at offset {offset}", error_message(error)));
    }
    Ok(code)
}

fn new_match_data(code: *mut pcre2_code_8) -> *mut pcre2_match_data_8 {
    // SAFETY: callers pass a compiled pattern.
    let data = unsafe { pcre2_match_data_create_from_pattern_8(code, null_mut()) };
    assert!(!data.is_null(), "out of memory");
    data
}

/// How many KiB PCRE2's interpreter may use for backtracking. That is outside the heap, but counts as if it weren't.
fn room_for_backtracking() -> u32 {
    let room = heap::limit().saturating_sub(heap::bytes_reserved());
    (room.max(heap::limit() / 8) >> 10) as u32
}

impl Pcre2 {
    pub fn compile(source: &[u8], modifiers: Modifiers, uses_jit: bool, shared: Rc<Shared>) -> Result<Self, String> {
        let chosen = OPTIONS.iter().filter(|(letter, _)| modifiers.has(*letter));
        let options = chosen.fold(PCRE2_USE_OFFSET_LIMIT, |all, (_, option)| all | option);
        let options = [options, if modifiers.has(b'r') { PCRE2_EXTRA_CASELESS_RESTRICT } else { 0 }];
        let code = compile_code(source, options)?;
        let mut regex = Self {
            code,
            data: Cell::new(new_match_data(code)),
            shared,
            utf_lookbehind: None,
            searches_left: Cell::new(uses_jit.then_some(SEARCHES_BEFORE_JIT)),
            is_compiled: Cell::new(false),
            is_anchored: false,
            options,
            interruptible: interruptible::Interruptible::new(source),
        };
        // The pattern itself can ask for UTF mode, or anchor itself.
        let all_options = regex.number(PCRE2_INFO_ALLOPTIONS);
        regex.is_anchored = all_options & PCRE2_ANCHORED != 0;
        if all_options & PCRE2_UTF != 0 {
            regex.utf_lookbehind = Some(regex.number(PCRE2_INFO_MAXLOOKBEHIND) as usize);
        }
        Ok(regex)
    }

    /// Asks for one of the facts that PCRE2 gives as a `uint32_t`.
    fn number(&self, what: u32) -> u32 {
        let mut number = 0u32;
        // SAFETY: every caller names a fact of that type.
        unsafe { pcre2_pattern_info_8(self.code, what, (&raw mut number).cast()) };
        number
    }

    /// Lets go of the memory that a deep search has left with the pattern, unless its mark is still wanted.
    fn trim_match_data(&self) {
        // SAFETY: no search is running, and the data is owned here.
        unsafe {
            let data = self.data.get();
            if pcre2_get_match_data_heapframes_size_8(data) > KEPT_FRAME_BYTES && pcre2_get_mark_8(data).is_null() {
                pcre2_match_data_free_8(self.data.replace(new_match_data(self.code)));
            }
        }
    }

    /// Searches once with this pattern's code or a copy of it, from a starting point and under a limit on backtracking.
    #[inline]
    fn run(&self, code: *mut pcre2_code_8, is_compiled: bool, search: &Search<'_>, from: usize, limit: u32) -> c_int {
        let (subject, context, data) = (search.subject, self.shared.context, self.data.get());
        let advancing = if search.must_advance { PCRE2_NOTEMPTY_ATSTART | PCRE2_ANCHORED } else { 0 };
        let options = PCRE2_NO_UTF_CHECK | advancing;
        // SAFETY: `from` is within the subject, which is valid UTF-8 wherever a UTF pattern can reach.
        // Searching never runs PHP, so nothing else is using the match data or the context.
        unsafe {
            pcre2_set_match_limit_8(context, limit);
            if is_compiled && !search.must_advance {
                return pcre2_jit_match_8(code, subject.as_ptr(), subject.len(), from, options, data, context);
            }
            pcre2_set_depth_limit_8(context, search.limits.recursion);
            pcre2_set_heap_limit_8(context, room_for_backtracking());
            pcre2_match_8(code, subject.as_ptr(), subject.len(), from, options, data, context)
        }
    }

    /// Compiles the pattern to machine code, unless that has been tried or is turned off.
    fn start_jit(&self) -> bool {
        // SAFETY: no search is running.
        let has_started =
            self.searches_left.take().is_some() && unsafe { pcre2_jit_compile_8(self.code, PCRE2_JIT_COMPLETE) } == 0;
        if has_started {
            let mut size = 0usize;
            // SAFETY: this fact is a `size_t`. It is 0 if the pattern itself refuses the JIT.
            unsafe { pcre2_pattern_info_8(self.code, PCRE2_INFO_JITSIZE, (&raw mut size).cast()) };
            self.is_compiled.set(size > 0);
        }
        has_started
    }
}

impl Drop for Pcre2 {
    fn drop(&mut self) {
        // SAFETY: both are owned here.
        unsafe {
            pcre2_match_data_free_8(self.data.get());
            pcre2_code_free_8(self.code);
        }
    }
}

impl Regex for Pcre2 {
    fn group_names(&self) -> Vec<Option<Vec<u8>>> {
        let mut names = vec![None; self.number(PCRE2_INFO_CAPTURECOUNT) as usize + 1];
        let (count, size) =
            (self.number(PCRE2_INFO_NAMECOUNT) as usize, self.number(PCRE2_INFO_NAMEENTRYSIZE) as usize);
        if count > 0 {
            let mut table: *const u8 = std::ptr::null();
            // SAFETY: this fact is a pointer to `count` entries of `size` bytes, which the pattern owns.
            let table = unsafe {
                pcre2_pattern_info_8(self.code, PCRE2_INFO_NAMETABLE, (&raw mut table).cast());
                std::slice::from_raw_parts(table, count * size)
            };
            for entry in table.chunks(size) {
                let name = entry[2..].iter().copied().take_while(|&byte| byte != 0);
                names[usize::from(u16::from_be_bytes([entry[0], entry[1]]))] = Some(name.collect());
            }
        }
        names
    }

    fn search(&self, search: &Search<'_>, spans: &mut Spans) -> Result<bool, Failure> {
        let &Search { subject, start, must_advance, limits, patience, .. } = search;
        if start > subject.len() {
            return Err(Failure::Internal);
        }
        if let Some(lookbehind) = self.utf_lookbehind {
            search.check_utf8(lookbehind)?;
        }
        match self.searches_left.get() {
            Some(left @ 1..) if subject.len() < LONG_SUBJECT => self.searches_left.set(Some(left - 1)),
            Some(_) => drop(self.start_jit()),
            None => {}
        }
        let result = match patience {
            Some(patience) => self.search_interruptibly(search, patience),
            None => self.run(self.code, self.is_compiled.get(), search, start, limits.backtrack),
        };
        let outcome = match result {
            1.. => {
                spans.clear();
                // SAFETY: a match leaves that many pairs of offsets.
                spans.extend_from_slice(unsafe {
                    std::slice::from_raw_parts(pcre2_get_ovector_pointer_8(self.data.get()).cast(), result as usize)
                });
                Ok(true)
            }
            PCRE2_ERROR_NOMATCH => Ok(false),
            // Machine code counts differently, and has the last word on whether a limit is reached.
            PCRE2_ERROR_MATCHLIMIT | PCRE2_ERROR_DEPTHLIMIT | PCRE2_ERROR_HEAPLIMIT if self.start_jit() => {
                self.search(search, spans)
            }
            PCRE2_ERROR_MATCHLIMIT => Err(Failure::BacktrackLimit),
            PCRE2_ERROR_DEPTHLIMIT => Err(Failure::RecursionLimit),
            PCRE2_ERROR_JIT_STACKLIMIT => Err(Failure::JitStackLimit),
            PCRE2_ERROR_HEAPLIMIT => Err(Failure::OutOfMemory),
            _ => Err(Failure::Internal),
        };
        if !self.is_compiled.get() || must_advance {
            self.trim_match_data();
        }
        outcome
    }

    fn mark(&self) -> Option<Vec<u8>> {
        // SAFETY: it is asked for after a search, which leaves null or a C string that the pattern owns.
        unsafe {
            let mark = pcre2_get_mark_8(self.data.get());
            (!mark.is_null()).then(|| CStr::from_ptr(mark.cast()).to_bytes().to_vec())
        }
    }
}
