//! Compiling a pattern, and searching a subject in the request's encoding with it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::options::{Options, regex_encoding};
use crate::common::*;
use crate::mbstring::encoding::Encoding;
use crate::pcre::engine::{self, Limits, Modifiers, Patience, Regex, Search, Spans, UNSET};

const CACHE_SIZE: usize = 1024;

/// Oniguruma's words for what PCRE2 complains of.
const COMPLAINTS: [(&str, &str); 7] = [
    ("missing closing parenthesis", "end pattern with unmatched parenthesis"),
    ("unmatched closing parenthesis", "unmatched close parenthesis"),
    ("missing terminating ]", "premature end of char-class"),
    ("quantifier does not follow", "target of repeat operator is not specified"),
    ("\\ at end of pattern", "end pattern at escape"),
    ("range out of order", "empty range in char class"),
    ("reference to non-existent", "invalid backref number/name"),
];

#[derive(Default)]
struct Cache(FxHashMap<(Vec<u8>, Options), Rc<Pattern>>);

pub struct Pattern {
    regex: Box<dyn Regex>,
    /// One for each group, counting the whole match.
    names: Vec<Option<Vec<u8>>>,
    utf8: crate::utf8::Validator,
}

/// A text to search, which is known to be valid.
pub struct Subject {
    pub text: Str,
    utf8: Str,
    /// Where each character starts in `text` and in `utf8`, and where they end. It is empty if those are the same.
    starts: Vec<[usize; 2]>,
}

/// Where in its subject's `text` each group is.
pub struct Match {
    pub pattern: Rc<Pattern>,
    pub whole: Range<usize>,
    groups: Vec<Option<Range<usize>>>,
}

impl Subject {
    pub fn new(vm: &mut Vm, text: &Str) -> Result<Option<Self>> {
        let encoding = regex_encoding(vm);
        if !encoding.is_valid(vm, text)? {
            return Ok(None);
        }
        if encoding.is_utf8() {
            return Ok(Some(Self { text: text.clone(), utf8: text.clone(), starts: Vec::new() }));
        }
        vm.reserve(text.len(), size_of::<[usize; 2]>())?;
        let mut utf8 = Vec::new();
        let mut starts = vec![[0, 0]];
        let mut at = 0;
        for code in encoding.decode(vm, text)? {
            // Only UTF-16 can't tell a character's length.
            let rest = text.get(at..).unwrap_or_default();
            at += encoding.char_length(rest).unwrap_or(if code > 0xffff { 4 } else { 2 });
            crate::utf8::push(&mut utf8, char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
            starts.push([at.min(text.len()), utf8.len()]);
        }
        Ok(Some(Self { text: text.clone(), utf8: utf8.into(), starts }))
    }

    /// Where in `utf8` the first character starts that is at or after an offset in `text`.
    fn to_utf8(&self, offset: usize) -> usize {
        if self.starts.is_empty() {
            return offset + self.utf8[offset..].iter().take_while(|&&byte| crate::utf8::is_continuation(byte)).count();
        }
        self.starts
            .get(self.starts.partition_point(|start| start[0] < offset))
            .map_or(self.utf8.len(), |start| start[1])
    }

    fn to_text(&self, offset: usize) -> usize {
        self.starts.get(self.starts.partition_point(|start| start[1] < offset)).map_or(offset, |start| start[0])
    }
}

/// Spells for PCRE2 what Ruby's syntax spells otherwise. Also says whether any group has a name.
fn translate(mut source: &[u8]) -> (Vec<u8>, bool) {
    let mut pattern = Vec::with_capacity(source.len());
    let mut is_in_class = false;
    let mut has_names = false;
    while !source.is_empty() {
        let (spelling, length): (Option<Vec<u8>>, usize) = match source {
            [b'\\', b'h', ..] => (Some(if is_in_class { "0-9a-fA-F" } else { "[0-9a-fA-F]" }.into()), 2),
            [b'\\', b'H', ..] if !is_in_class => (Some("[^0-9a-fA-F]".into()), 2),
            [b'\\', b'v', ..] => (Some(r"\x0b".into()), 2),
            [b'\\', b'u', rest @ ..] if rest.len() >= 4 => (Some([br"\x{", &rest[..4], b"}"].concat()), 6),
            [b'\\', _, ..] => (None, 2),
            [b'[', b':', ..] if is_in_class => (None, memchr::memchr(b']', source).map_or(1, |end| end + 1)),
            [b'[', b']', ..] | [b'[', b'^', b']', ..] if !is_in_class => {
                is_in_class = true;
                (None, if source[1] == b']' { 2 } else { 3 })
            }
            [bracket @ (b'[' | b']'), ..] => {
                is_in_class = *bracket == b'[';
                (None, 1)
            }
            [b'(', b'?', rest @ ..] if !is_in_class => {
                has_names |= matches!(rest, [b'<', first, ..] if !b"=!".contains(first)) || rest.starts_with(b"'");
                // Ruby's `m` is PCRE2's `s`.
                let letters = rest.iter().take_while(|letter| b"imx-".contains(letter));
                let spelling: Vec<u8> =
                    b"(?".iter().chain(letters).map(|&it| if it == b'm' { b's' } else { it }).collect();
                let length = spelling.len();
                (Some(spelling), length)
            }
            _ => (None, 1),
        };
        pattern.extend_from_slice(spelling.as_deref().unwrap_or(&source[..length]));
        source = &source[length..];
    }
    (pattern, has_names)
}

fn is_unicode(encoding: &Encoding) -> bool {
    encoding.name.starts_with('U')
}

impl Pattern {
    /// The compiled form of a pattern, or `None` after a warning.
    pub fn get(vm: &mut Vm, source: &Str, options: Options) -> Result<Option<Rc<Self>>> {
        let encoding = regex_encoding(vm);
        let Some(source) = Subject::new(vm, source)? else {
            return vm.fail_with(format!("Pattern is not valid under {} encoding", encoding.name));
        };
        let key = (source.utf8.to_vec(), options);
        // In other encodings a byte's escape names a character of that encoding, which has no match in PCRE2.
        if !is_unicode(encoding) && key.0.windows(3).any(|it| it.starts_with(br"\x") && it[2] > b'7' && it[2] != b'{') {
            return Err(vm.unsupported(format!("escapes of bytes above 7F in a pattern in {}", encoding.name)));
        }
        if let Some(pattern) = vm.extension::<Cache>().0.get(&key) {
            return Ok(Some(pattern.clone()));
        }
        let Some(pattern) = Self::compile(vm, &key.0, options)? else { return Ok(None) };
        let cache = &mut vm.extension::<Cache>().0;
        if cache.len() >= CACHE_SIZE {
            cache.clear();
        }
        Ok(Some(cache.entry(key).or_insert(Rc::new(pattern)).clone()))
    }

    fn compile(vm: &mut Vm, source: &[u8], options: Options) -> Result<Option<Self>> {
        if options.finds_longest || !b"rzj".contains(&options.syntax) {
            let letter = if options.finds_longest { 'l' } else { options.syntax.into() };
            return Err(vm.unsupported(format!("the option \"{letter}\" of mbstring's regular expressions")));
        }
        let (mut body, has_names) = if options.syntax == b'r' { translate(source) } else { (source.to_vec(), false) };
        if options.skips_empty {
            body.splice(..0, *b"(*NOTEMPTY)");
        }
        let letters = [
            (options.ignores_case, b'i'),
            (options.is_extended, b'x'),
            (options.dot_matches_all, b's'),
            (!options.is_one_line, b'm'),
            // Beside groups with names, the others capture nothing.
            (has_names, b'n'),
        ];
        let modifiers: Vec<u8> =
            letters.into_iter().filter(|(is_on, _)| *is_on).map(|(_, it)| it).chain(*b"uJ").collect();
        match engine::compile(vm, &body, Modifiers(&modifiers))? {
            Ok(regex) => Ok(Some(Self { names: regex.group_names(), regex, utf8: crate::utf8::Validator::default() })),
            Err(reason) => {
                let known = COMPLAINTS.iter().find(|(start, _)| reason.starts_with(start));
                vm.fail_with(format!("mbregex compile err: {}", known.map_or(&*reason, |(_, words)| words)))
            }
        }
    }

    pub fn has_names(&self) -> bool {
        self.names.iter().any(Option::is_some)
    }

    /// The first match from an offset on. The outer `None` means that the search passed a limit.
    pub fn search(self: &Rc<Self>, vm: &mut Vm, subject: &Subject, start: usize) -> Result<Option<Option<Match>>> {
        if start > subject.text.len() {
            return Ok(Some(None));
        }
        vm.pace(400)?;
        let limit = |name| u32::try_from(vm.ini.int(name)).ok().filter(|&limit| limit > 0).unwrap_or(u32::MAX);
        let limits =
            Limits { backtrack: limit("mbstring.regex_retry_limit"), recursion: limit("mbstring.regex_stack_limit") };
        let patience = || vm.patience();
        let patience: Option<Patience<'_>> = if vm.has_deadline() { Some(&patience) } else { None };
        let mut spans = Spans::new();
        let start = subject.to_utf8(start);
        let search = Search { subject: &subject.utf8, start, must_advance: false, limits, patience, utf8: &self.utf8 };
        match self.regex.search(&search, &mut spans) {
            Ok(true) => {}
            Ok(false) => return Ok(Some(None)),
            Err(_) => return vm.check_clock().map(|()| None),
        }
        spans.resize(self.names.len(), UNSET);
        let range = |&[start, end]: &[usize; 2]| subject.to_text(start.min(end))..subject.to_text(end);
        let groups = spans.iter().map(|span| (*span != UNSET).then(|| range(span))).collect();
        Ok(Some(Some(Match { pattern: self.clone(), whole: range(&spans[0]), groups })))
    }
}

impl Match {
    /// `None` if the pattern has no such group, and an empty range if that took no part.
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        self.groups.get(number).map(|group| group.clone().unwrap_or_default())
    }

    /// The last of the groups with a name that took part.
    pub fn named(&self, name: &[u8]) -> Option<Range<usize>> {
        let groups = self.pattern.names.iter().zip(&self.groups).filter(|(known, _)| known.as_deref() == Some(name));
        groups.map(|(_, group)| group.clone()).reduce(|earlier, later| later.or(earlier)).map(Option::unwrap_or_default)
    }

    /// The groups by their numbers, as `numbered` gives them, and then by their names, with false for an empty one.
    pub fn to_array(&self, text: &Str, numbered: impl Fn(Option<Str>) -> Value) -> Array {
        let mut array: Array =
            self.groups.iter().map(|group| numbered(group.clone().map(|it| text.slice(it)))).collect();
        for name in self.pattern.names.iter().flatten() {
            let group = self.named(name).filter(|group| !group.is_empty());
            array.insert(&Str::from(&name[..]), group.map_or(Value::FALSE, |group| text.slice(group).into()));
        }
        array
    }
}
