//! Patterns as PHP writes them, with delimiters and modifiers: compiling, caching and scanning with them.

use howdah_bytecode::Bytes;
use rustc_hash::FxHashMap;

use super::engine::{self, Failure, Limits, Modifiers, Regex, Search, Spans, UNSET};
use crate::common::*;
use crate::string::byte_set::ByteSet;
use crate::utf8;

constants! {
    Int: PREG_OFFSET_CAPTURE = 256, PREG_UNMATCHED_AS_NULL = 512, PREG_NO_ERROR = 0, PREG_INTERNAL_ERROR = 1,
    PREG_BACKTRACK_LIMIT_ERROR = 2, PREG_RECURSION_LIMIT_ERROR = 3, PREG_BAD_UTF8_ERROR = 4,
    PREG_BAD_UTF8_OFFSET_ERROR = 5, PREG_JIT_STACKLIMIT_ERROR = 6, PCRE_VERSION_MAJOR = 10, PCRE_VERSION_MINOR = 46,
}

constants! { Text: PCRE_VERSION = "10.46 2025-08-27" }

constants! { Bool: PCRE_JIT_SUPPORT = cfg!(not(target_family = "wasm")) }

const CACHE_SIZE: usize = 4096;

#[derive(Default)]
struct State {
    cache: FxHashMap<Str, Rc<Pattern>>,
    last_failure: Option<Failure>,
    utf8: Rc<utf8::Validator>,
}

/// What a pattern is in every request.
struct Compiled {
    regex: Box<dyn Regex>,
    source: Box<[u8]>,
    uses_jit: bool,
    /// It counts the whole match as the first.
    group_count: usize,
    /// One for each group, if any has a name.
    names: Vec<Option<Bytes>>,
    may_mark: bool,
    is_utf: bool,
}

/// The patterns that any request has compiled, by the hashes of their sources.
#[derive(Default)]
struct AllCompiled(FxHashMap<u32, Rc<Compiled>>);

/// A pattern as one request uses it.
pub struct Pattern {
    compiled: Rc<Compiled>,
    /// One for each group, if any has a name.
    names: Vec<Option<Str>>,
    utf8: Rc<utf8::Validator>,
}

/// Splits a pattern into its body and its modifiers.
fn split_delimited(pattern: &[u8]) -> std::result::Result<(&[u8], Modifiers<'_>), String> {
    let start = pattern.iter().position(|&byte| !crate::string::is_space(byte)).ok_or("Empty regular expression")?;
    let (open, rest) = (pattern[start], &pattern[start + 1..]);
    let close = match open {
        b'(' => b')',
        b'[' | b'{' | b'<' => open + 2,
        _ if open.is_ascii_alphanumeric() || matches!(open, b'\\' | 0) => {
            return Err("Delimiter must not be alphanumeric, backslash, or NUL byte".into());
        }
        _ => open,
    };
    let (mut depth, mut end) = (1, 0);
    loop {
        match rest.get(end) {
            None => {
                return Err(format!(
                    "No ending {}delimiter '{}' found",
                    if open == close { "" } else { "matching " },
                    char::from(close)
                ));
            }
            Some(b'\\') => end += 1,
            Some(&byte) if byte == close && depth == 1 => break,
            Some(&byte) if byte == close => depth -= 1,
            Some(&byte) => depth += usize::from(byte == open),
        }
        end += 1;
    }
    match rest[end + 1..].iter().find(|letter| !Modifiers::KNOWN.contains(letter)) {
        Some(0) => Err("NUL byte is not a valid modifier".into()),
        Some(&letter) => Err(format!("Unknown modifier '{}'", char::from(letter))),
        None => Ok((&rest[..end], Modifiers(&rest[end + 1..]))),
    }
}

impl Compiled {
    /// Compiles a pattern, or says what is wrong with it.
    fn new(vm: &mut Vm, source: &[u8], uses_jit: bool) -> Result<std::result::Result<Self, String>> {
        let (body, modifiers) = match split_delimited(source) {
            Ok(parts) => parts,
            Err(reason) => return Ok(Err(reason)),
        };
        let regex = match engine::compile(vm, body, modifiers)? {
            Ok(regex) => regex,
            Err(reason) => return Ok(Err(format!("Compilation failed: {reason}"))),
        };
        let names: Vec<_> = regex.group_names().into_iter().map(|name| name.as_deref().map(Bytes::from)).collect();
        Ok(Ok(Self {
            regex,
            source: source.into(),
            uses_jit,
            group_count: names.len(),
            names: if names.iter().any(Option::is_some) { names } else { Vec::new() },
            may_mark: memchr::memmem::find(source, b"(*").is_some(),
            is_utf: modifiers.has(b'u') || body.starts_with(b"(*UTF"),
        }))
    }

    /// The compiled form of a pattern, or `None` after a warning.
    fn get(vm: &mut Leaf, source: &Str) -> Result<Option<Rc<Self>>> {
        let uses_jit = vm.ini().flag("pcre.jit");
        let known = vm.lasting_extension::<AllCompiled>().0.get(&source.hash_code());
        if let Some(known) = known.filter(|known| *known.source == **source && known.uses_jit == uses_jit) {
            return Ok(Some(known.clone()));
        }
        let compiled = match Self::new(vm.framed()?, source, uses_jit)? {
            Ok(compiled) => Rc::new(compiled),
            Err(reason) => {
                vm.extension::<State>().last_failure = Some(Failure::Internal);
                return vm.fail_with(reason);
            }
        };
        let all = &mut vm.lasting_extension::<AllCompiled>().0;
        if all.len() >= CACHE_SIZE {
            all.clear();
        }
        all.insert(source.hash_code(), compiled.clone());
        Ok(Some(compiled))
    }
}

impl Pattern {
    /// The compiled form of a pattern, or `None` after a warning. It also clears the last error.
    #[inline]
    pub fn get(vm: &mut Leaf, source: &Str) -> Result<Option<Rc<Self>>> {
        let state = vm.extension::<State>();
        state.last_failure = None;
        match state.cache.get(source) {
            Some(pattern) => Ok(Some(pattern.clone())),
            None => Self::first_in_request(vm, source),
        }
    }

    #[cold]
    fn first_in_request(vm: &mut Leaf, source: &Str) -> Result<Option<Rc<Self>>> {
        let Some(compiled) = Compiled::get(vm, source)? else { return Ok(None) };
        let state = vm.extension::<State>();
        let names = compiled.names.iter().map(|name| name.as_ref().map(Str::from)).collect();
        let pattern = Rc::new(Self { compiled, names, utf8: state.utf8.clone() });
        if state.cache.len() >= CACHE_SIZE {
            state.cache.clear();
        }
        state.cache.insert(source.clone(), pattern.clone());
        Ok(Some(pattern))
    }

    pub fn group_count(&self) -> usize {
        self.compiled.group_count
    }
}

/// Finds one match after another in a subject.
pub struct Scanner<'a> {
    pattern: &'a Pattern,
    subject: &'a Str,
    limits: Limits,
    has_deadline: bool,
    next_start: usize,
    /// The last match was empty, so the next must not be the same one again.
    pub must_advance: bool,
    pub spans: Spans,
    pub has_failed: bool,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(vm: &Leaf, pattern: &'a Pattern, subject: &'a Str, start: usize) -> Self {
        let limits = Limits { backtrack: vm.ini().backtrack_limit, recursion: vm.ini().recursion_limit };
        Self {
            pattern,
            subject,
            limits,
            has_deadline: vm.has_deadline(),
            next_start: start,
            must_advance: false,
            spans: Spans::new(),
            has_failed: false,
        }
    }

    /// Finds the next match, and gives its extent.
    #[inline]
    pub fn next(&mut self, vm: &mut Leaf) -> Result<Option<std::ops::Range<usize>>> {
        let failure = loop {
            vm.pace_unbounded()?;
            let patience = || vm.patience();
            let search = Search {
                subject: self.subject,
                start: self.next_start,
                must_advance: self.must_advance,
                limits: self.limits,
                patience: self.has_deadline.then_some(&patience),
                utf8: &self.pattern.utf8,
            };
            match self.pattern.compiled.regex.search(&search, &mut self.spans) {
                Ok(true) => {
                    let [start, end] = self.spans[0];
                    // `\K` in an assertion can put the start after the end.
                    if start > end || start < self.next_start {
                        break Failure::Internal;
                    }
                    (self.next_start, self.must_advance) = (end, start == end);
                    return Ok(Some(start..end));
                }
                Ok(false) if self.must_advance && self.next_start < self.subject.len() => {
                    let continuations = self.subject[self.next_start + 1..]
                        .iter()
                        .take_while(|&&byte| self.pattern.compiled.is_utf && utf8::is_continuation(byte));
                    (self.next_start, self.must_advance) = (self.next_start + 1 + continuations.count(), false);
                }
                Ok(false) => return Ok(None),
                Err(Failure::OutOfMemory) => return Err(vm.out_of_memory()),
                Err(failure) => break failure,
            }
        };
        vm.check_clock()?;
        vm.extension::<State>().last_failure = Some(failure);
        self.has_failed = true;
        Ok(None)
    }

    /// Where a group of the last match is, if it took part.
    #[inline]
    pub fn span(&self, group: usize) -> Option<std::ops::Range<usize>> {
        self.spans.get(group).filter(|&&span| span != UNSET && span[0] <= span[1]).map(|&[start, end]| start..end)
    }

    /// A group of the last match, in the form that the flags ask for.
    #[inline]
    pub fn group(&self, group: usize, flags: i64) -> Value {
        let (text, offset) = match self.span(group) {
            Some(span) => (self.subject.slice(span.clone()).into(), span.start as i64),
            None if flags & PREG_UNMATCHED_AS_NULL != 0 => (Value::NULL, -1),
            None => (Str::empty().into(), -1),
        };
        if flags & PREG_OFFSET_CAPTURE != 0 { list![text, offset].into() } else { text }
    }

    pub fn mark(&self) -> Option<Vec<u8>> {
        self.pattern.compiled.may_mark.then(|| self.pattern.compiled.regex.mark())?
    }

    /// Lists something for each group, under its name too if it has one.
    #[inline]
    pub fn by_group(&self, values: impl ExactSizeIterator<Item = Value>) -> Array {
        if self.pattern.names.is_empty() {
            return values.collect();
        }
        let mut array = Array::hash_with_capacity(values.len() * 2);
        for (group, (value, name)) in values.zip(&self.pattern.names).enumerate() {
            // Of groups that share a name, one that didn't take part doesn't hide one that did.
            if let Some(name) = name.as_ref().filter(|name| self.span(group).is_some() || !array.contains_key(*name)) {
                array.insert(name, value.clone());
            }
            array.push(value);
        }
        array
    }

    /// The array that describes the last match.
    #[inline]
    pub fn groups(&self, flags: i64) -> Array {
        let count = if flags & PREG_UNMATCHED_AS_NULL != 0 { self.pattern.group_count() } else { self.spans.len() };
        let mut groups = self.by_group((0..count).map(|group| self.group(group, flags)));
        if let Some(mark) = self.mark() {
            groups.insert_named("MARK", mark);
        }
        groups
    }
}

#[builtin]
fn preg_last_error(vm: &mut Vm) -> i64 {
    vm.extension::<State>().last_failure.map_or(PREG_NO_ERROR, |failure| failure as i64)
}

#[builtin]
fn preg_last_error_msg(vm: &mut Vm) -> &'static str {
    match vm.extension::<State>().last_failure {
        None => "No error",
        Some(Failure::Internal | Failure::OutOfMemory) => "Internal error",
        Some(Failure::BacktrackLimit) => "Backtrack limit exhausted",
        Some(Failure::RecursionLimit) => "Recursion limit exhausted",
        Some(Failure::BadUtf8) => "Malformed UTF-8 characters, possibly incorrectly encoded",
        Some(Failure::BadUtf8Offset) => "The offset did not correspond to the beginning of a valid UTF-8 code point",
        Some(Failure::JitStackLimit) => "JIT stack limit exhausted",
    }
}

#[builtin]
fn preg_quote(vm: &mut Leaf, str: &Str, delimiter: Option<&[u8]>) -> Result<Str> {
    let mut special = const { ByteSet::of(b".\\+*?[^$(){}=!><|:-#]\0") };
    delimiter.and_then(<[u8]>::first).into_iter().for_each(|&delimiter| special.insert(delimiter));
    if !str.iter().any(|&byte| special.contains(byte)) {
        return Ok(str.clone());
    }
    let mut quoted = Str::with_capacity(str.len() + 16);
    for &byte in str.iter() {
        vm.pace_output(&quoted)?;
        match byte {
            0 => quoted.push(b"\\000"),
            _ if special.contains(byte) => quoted.push(&[b'\\', byte]),
            _ => quoted.push(&[byte]),
        }
    }
    Ok(quoted)
}
