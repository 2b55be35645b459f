//! Characters to entities, and back.

use super::charset::Charset;
use super::dialect::*;
use crate::common::*;
use crate::string::byte_set::ByteSet;

constants! { Int: HTML_SPECIALCHARS = 0, HTML_ENTITIES = 1 }

enum Reference<'a> {
    Named(&'a [u8]),
    Numeric(u32),
}

/// Reads what follows an `&`, and gives its length with the `;`.
fn parse_reference(text: &[u8]) -> Option<(Reference<'_>, usize)> {
    let (start, base) = match text {
        [b'#', b'x' | b'X', ..] => (2, 16),
        [b'#', ..] => (1, 10),
        _ => (0, 36),
    };
    let digits = text[start..].iter().map_while(|&byte| char::from(byte).to_digit(base));
    let end = start + digits.clone().count();
    if end == start || text.get(end) != Some(&b';') {
        return None;
    }
    let code = || {
        digits.into_iter().try_fold(0, |code, digit| Some(code * base + digit).filter(|&code| code <= char::MAX.into()))
    };
    Some((if start == 0 { Reference::Named(&text[..end]) } else { Reference::Numeric(code()?) }, end + 1))
}

/// The length of the valid reference that follows an `&`.
fn existing_reference(dialect: Dialect, text: &[u8]) -> Option<usize> {
    let (reference, length) = parse_reference(text)?;
    let is_valid = match reference {
        Reference::Named(name) => dialect.resolve(name, true).is_some(),
        Reference::Numeric(_) if !dialect.has(ENT_DISALLOWED) || dialect.doctype() == ENT_HTML401 => true,
        Reference::Numeric(code) if dialect.doctype() == ENT_HTML5 => {
            code != 0x0d && dialect.allows(code) || (0xd800..0xe000).contains(&code)
        }
        Reference::Numeric(code) => dialect.allows(code),
    };
    is_valid.then_some(length)
}

fn basic_name(dialect: Dialect, char: char, all: bool) -> Option<&'static str> {
    match char {
        _ if dialect.spares(char) => None,
        '&' => Some("amp"),
        '<' => Some("lt"),
        '>' => Some("gt"),
        '"' => Some("quot"),
        '\'' if dialect.doctype() == ENT_HTML401 || all && dialect.doctype() == ENT_XHTML => Some("#039"),
        '\'' => Some("apos"),
        _ => None,
    }
}

/// The name for a character, or for it and the next, which is then taken from `rest`.
fn any_name(dialect: Dialect, char: char, rest: &mut &[u8]) -> Option<&'static str> {
    let (names, mut after) = (&dialect.entities(true).names, *rest);
    if dialect.doctype() == ENT_HTML5
        && let Some(Some(next)) = dialect.charset.take_char(&mut after)
        && let Some(name) = names.get(&*String::from_iter([char, next]))
    {
        *rest = after;
        return Some(name);
    }
    basic_name(dialect, char, true)
        .or_else(|| names.get(&*char.encode_utf8(&mut [0; 4])).copied().filter(|_| !dialect.spares(char)))
}

fn escape(vm: &mut Leaf, string: &Str, dialect: Dialect, all: bool, double_encode: bool) -> Result<Str> {
    const SPECIAL: ByteSet = ByteSet::of(b"&<>\"'");
    let examines_ascii = dialect.has(ENT_DISALLOWED) || all && dialect.doctype() == ENT_HTML5;
    let plain_length = |text: &[u8]| {
        text.iter().take_while(|&&byte| !examines_ascii && byte < 0x80 && !SPECIAL.contains(byte)).count()
    };
    if plain_length(string) == string.len() {
        return Ok(string.clone());
    }
    let substitute: &[u8] = if matches!(dialect.charset, Charset::Utf8) { "\u{fffd}".as_bytes() } else { b"&#xFFFD;" };
    let (mut out, mut rest) = (Str::with_capacity(string.len() + 32), string.as_bytes());
    loop {
        out.push(rest.split_off(..plain_length(rest)).unwrap_or_default());
        vm.pace_output(&out)?;
        let start = rest;
        let char = match dialect.charset.take_char(&mut rest) {
            None => return Ok(out),
            Some(Some(char)) => char,
            Some(None) if dialect.has(ENT_IGNORE) => continue,
            Some(None) if dialect.has(ENT_SUBSTITUTE) => {
                out.push(substitute);
                continue;
            }
            Some(None) => return Ok(Str::empty()),
        };
        if let Some(length) = (char == '&' && !double_encode).then(|| existing_reference(dialect, rest)).flatten() {
            out.push(&start[..=length]);
            rest = &rest[length..];
        } else if let Some(name) =
            if all { any_name(dialect, char, &mut rest) } else { basic_name(dialect, char, false) }
        {
            [b"&", name.as_bytes(), b";"].into_iter().for_each(|part| out.push(part));
        } else if dialect.has(ENT_DISALLOWED) && !dialect.allows(char.into()) {
            out.push(substitute);
        } else {
            out.push(&start[..start.len() - rest.len()]);
        }
    }
}

#[builtin]
fn htmlspecialchars(
    vm: &mut Leaf,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    encoding: Option<&[u8]>,
    #[default(true)] double_encode: bool,
) -> Result<Str> {
    Dialect::new(vm, flags, encoding).and_then(|dialect| escape(vm, string, dialect, false, double_encode))
}

#[builtin]
pub fn htmlentities(
    vm: &mut Vm,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    encoding: Option<&[u8]>,
    #[default(true)] double_encode: bool,
) -> Result<Str> {
    let vm = &mut vm.leaf();
    let dialect = Dialect::new(vm, flags, encoding)?;
    if dialect.charset.is_multibyte_legacy() {
        vm.notice_here(
            "Only basic entities substitution is supported for multi-byte encodings other than UTF-8; \
             functionality is equivalent to htmlspecialchars",
        )?;
    }
    escape(vm, string, dialect, !dialect.charset.is_multibyte_legacy(), double_encode)
}

/// Appends the bytes that what follows an `&` stands for, and gives its length.
fn decode_reference(dialect: Dialect, text: &[u8], all: bool, out: &mut Str) -> Option<usize> {
    let (reference, length) = parse_reference(text)?;
    let mut buffer = [0; 4];
    let characters = match reference {
        Reference::Named(name) => dialect.resolve(name, all)?,
        Reference::Numeric(code) if !dialect.allows(code) || code == 0x0d && dialect.doctype() == ENT_HTML5 => {
            return None;
        }
        Reference::Numeric(code) => {
            char::from_u32(code).filter(|&char| all || "&<>\"'".contains(char))?.encode_utf8(&mut buffer)
        }
    };
    if characters.starts_with(|char| dialect.spares(char)) {
        return None;
    }
    match dialect.charset {
        Charset::Utf8 => out.push(characters.as_bytes()),
        other => out.push(&other.encode(characters)?),
    }
    Some(length)
}

fn unescape(vm: &mut Leaf, string: &Str, dialect: Dialect, all: bool) -> Result<Str> {
    if !string.contains(&b'&') {
        return Ok(string.clone());
    }
    let mut out = Str::with_capacity(string.len());
    let mut rest = string.as_bytes();
    while let Some(at) = memchr::memchr(b'&', rest) {
        vm.pace_bytes(at)?;
        out.push(&rest[..at]);
        rest = &rest[at + 1..];
        match decode_reference(dialect, rest, all, &mut out) {
            Some(length) => rest = &rest[length..],
            None => out.push(b"&"),
        }
    }
    out.push(rest);
    Ok(out)
}

#[builtin]
fn htmlspecialchars_decode(
    vm: &mut Leaf,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
) -> Result<Str> {
    unescape(vm, string, Dialect { flags, charset: Charset::Latin1 }, false)
}

#[builtin]
fn html_entity_decode(
    vm: &mut Leaf,
    string: &Str,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    encoding: Option<&[u8]>,
) -> Result<Str> {
    Dialect::new(vm, flags, encoding).and_then(|dialect| unescape(vm, string, dialect, true))
}

#[builtin]
fn get_html_translation_table(
    vm: &mut Vm,
    #[default(HTML_SPECIALCHARS)] table: i64,
    #[default(ENT_QUOTES | ENT_SUBSTITUTE | ENT_HTML401)] flags: i64,
    #[default("UTF-8")] encoding: &[u8],
) -> Result<Array> {
    let dialect = Dialect::new(&mut vm.leaf(), flags, Some(encoding))?;
    let all = table == HTML_ENTITIES && !dialect.charset.is_multibyte_legacy();
    let mut names: std::collections::BTreeMap<&str, &str> =
        dialect.entities(all).names.iter().map(|(&text, &name)| (text, name)).collect();
    names.extend(basic_name(dialect, '\'', all).map(|name| ("'", name)));
    names.retain(|text, _| !text.starts_with(|char| dialect.spares(char)));
    let entry = |(text, name): (&str, &str)| {
        Some((KeyBuf::Str(dialect.charset.encode(text)?.into()), format!("&{name};").into()))
    };
    Ok(names.into_iter().filter_map(entry).collect())
}
