//! Paths as text, and shell patterns.

use howdah_runtime::intrinsic::{ByteClass, has_only};

use crate::common::*;
use crate::engine::constants::PHP_MAXPATHLEN;

constants! {
    Int: PATHINFO_DIRNAME = 1, PATHINFO_BASENAME = 2, PATHINFO_EXTENSION = 4, PATHINFO_FILENAME = 8, PATHINFO_ALL = 15,
    FNM_PATHNAME = 1, FNM_NOESCAPE = 2, FNM_PERIOD = 4, FNM_CASEFOLD = 16,
}

constants! { Text: DIRECTORY_SEPARATOR = "/", PATH_SEPARATOR = ":" }

fn without_trailing_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

#[builtin]
pub fn basename(path: &[u8], #[default("")] suffix: &[u8]) -> Str {
    let name = without_trailing_slashes(path).rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    name.strip_suffix(suffix).filter(|stem| !stem.is_empty()).unwrap_or(name).into()
}

pub fn parent(path: &[u8]) -> &[u8] {
    let trimmed = without_trailing_slashes(path);
    match memchr::memrchr(b'/', trimmed).map(|slash| without_trailing_slashes(&trimmed[..slash])) {
        None if trimmed.is_empty() => &path[..path.len().min(1)],
        None => b".",
        Some([]) => b"/",
        Some(parent) => parent,
    }
}

/// A path from the root, if the working directory is known.
pub fn absolute(vm: &mut Vm, path: &[u8]) -> Option<Vec<u8>> {
    if path.starts_with(b"/") {
        Some(path.to_vec())
    } else {
        Some([&vm.host.real_path(b".").ok()?, &b"/"[..], path].concat())
    }
}

#[builtin]
fn dirname(vm: &mut Vm, path: &[u8], #[default(1)] levels: i64) -> Result<Str> {
    vm.require(levels >= 1, 2, "must be greater than or equal to 1")?;
    Ok((0..levels.min(path.len() as i64)).fold(path, |path, _| parent(path)).into())
}

#[builtin]
fn pathinfo(path: &[u8], #[default(PATHINFO_ALL)] flags: i64) -> Value {
    let name = basename(path, b"");
    let dot = memchr::memrchr(b'.', &name);
    let parts = [
        (PATHINFO_DIRNAME, "dirname", Some(parent(path)).filter(|parent| !parent.is_empty())),
        (PATHINFO_BASENAME, "basename", Some(&name[..])),
        (PATHINFO_EXTENSION, "extension", dot.map(|dot| &name[dot + 1..])),
        (PATHINFO_FILENAME, "filename", Some(&name[..dot.unwrap_or(name.len())])),
    ];
    let mut wanted = parts
        .into_iter()
        .filter(|(flag, ..)| flags & flag != 0)
        .filter_map(|(_, key, part)| Some((KeyBuf::Str(key.into()), Value::from(part?))));
    if flags == PATHINFO_ALL {
        wanted.collect::<Array>().into()
    } else {
        wanted.next().map_or("".into(), |(_, part)| part)
    }
}

/// Matches a byte against a class such as `[:alpha:]`, if the pattern starts with one, and gives the rest.
fn match_named_class(pattern: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let inner = pattern.strip_prefix(b"[:")?;
    let end = memchr::memmem::find(inner, b":]")?;
    let members = match &inner[..end] {
        b"alnum" => ByteClass::Alphanumeric.bits(),
        b"alpha" => ByteClass::Alphabetic.bits(),
        b"blank" => 1 << b' ' | 1 << b'\t',
        b"cntrl" => ByteClass::Control.bits(),
        b"digit" => ByteClass::Digit.bits(),
        b"graph" => ByteClass::Graphic.bits(),
        b"lower" => ByteClass::Lower.bits(),
        b"print" => ByteClass::Printable.bits(),
        b"punct" => ByteClass::Punctuation.bits(),
        b"space" => ByteClass::Space.bits(),
        b"upper" => ByteClass::Upper.bits(),
        b"xdigit" => ByteClass::HexDigit.bits(),
        _ => return None,
    };
    Some((has_only(&[byte], members), &inner[end + 2..]))
}

/// Matches a byte against what follows a `[`, and gives the rest of the pattern. `None` if there is no `]`.
fn match_class(pattern: &[u8], byte: u8, has_escapes: bool) -> Option<(bool, &[u8])> {
    let is_negated = matches!(pattern, [b'!' | b'^', ..]);
    let (mut rest, mut is_member, mut is_first) = (&pattern[usize::from(is_negated)..], false, true);
    let take = |rest: &mut &[u8]| match *rest.split_off_first()? {
        b'\\' if has_escapes => rest.split_off_first().copied(),
        member => Some(member),
    };
    while std::mem::take(&mut is_first) || *rest.first()? != b']' {
        if let Some((is_in_class, after)) = match_named_class(rest, byte) {
            is_member |= is_in_class;
            rest = after;
            continue;
        }
        let low = take(&mut rest)?;
        let is_range = matches!(rest, [b'-', next, ..] if *next != b']');
        rest = &rest[usize::from(is_range)..];
        is_member |= (low..=if is_range { take(&mut rest)? } else { low }).contains(&byte);
    }
    Some((is_member != is_negated, &rest[1..]))
}

pub fn matches_pattern(mut pattern: &[u8], name: &[u8], flags: i64) -> bool {
    let (has_escapes, is_path) = (flags & FNM_NOESCAPE == 0, flags & FNM_PATHNAME != 0);
    let is_wild_at = |at: usize| match name.get(at) {
        Some(b'/') => !is_path,
        Some(b'.') => flags & FNM_PERIOD == 0 || at > 0 && !(is_path && name[at - 1] == b'/'),
        byte => byte.is_some(),
    };
    // Only the last star ever needs to take more.
    let (mut at, mut star) = (0, None);
    while at < name.len() || !pattern.is_empty() {
        let byte = name.get(at).copied();
        let (is_match, rest) = match pattern {
            [b'*', rest @ ..] => {
                (star, pattern) = (Some((rest, at)), rest);
                continue;
            }
            [b'?', rest @ ..] => (is_wild_at(at), rest),
            [b'[', class @ ..] if let Some((is_member, rest)) = match_class(class, byte.unwrap_or(0), has_escapes) => {
                (is_member && is_wild_at(at), rest)
            }
            [b'\\', literal, rest @ ..] if has_escapes => (byte == Some(*literal), rest),
            [literal, rest @ ..] => (byte == Some(*literal) && !(has_escapes && *literal == b'\\'), rest),
            [] => (false, pattern),
        };
        (pattern, at) = match &mut star {
            _ if is_match => (rest, at + 1),
            Some((after, taken)) if is_wild_at(*taken) => {
                *taken += 1;
                (*after, *taken)
            }
            _ => return false,
        };
    }
    true
}

/// Warns if a pattern or a name is too long to be a path. Matching takes the product of their lengths.
pub fn is_too_long(vm: &mut Vm, what: &str, text: &[u8]) -> Result<bool> {
    let is_too_long = text.len() as i64 >= PHP_MAXPATHLEN;
    if is_too_long {
        vm.warn_here(format!("{what} exceeds the maximum allowed length of {PHP_MAXPATHLEN} characters"))?;
    }
    Ok(is_too_long)
}

#[builtin]
fn fnmatch(vm: &mut Vm, pattern: Path, filename: Path, #[default(0)] flags: i64) -> Result<bool> {
    if is_too_long(vm, "Filename", &filename)? || is_too_long(vm, "Pattern", &pattern)? {
        return Ok(false);
    }
    let [pattern, name] = [pattern, filename]
        .map(|text| if flags & FNM_CASEFOLD != 0 { text.to_ascii_lowercase() } else { text.to_vec() });
    Ok(matches_pattern(&pattern, &name, flags))
}
