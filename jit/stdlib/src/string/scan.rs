//! `sscanf` and `fscanf`.

use super::byte_set::ByteSet;
use super::is_space;
use crate::common::*;
use crate::file::stream::Stream;
use crate::var::dump::until_nul;

enum Directive {
    Space,
    Literal(u8),
    Field {
        conversion: u8,
        width: usize,
        /// For a `%[…]`, or a `%s` or `%c`, the bytes that it takes.
        set: ByteSet,
        /// Which result it is, unless it is skipped.
        target: Option<usize>,
    },
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    text.split_off(..text.iter().take_while(|&&byte| wanted(byte)).count()).unwrap_or_default()
}

fn take_number(text: &mut &[u8]) -> usize {
    span::to_size(ops::str_to_int(take_while(text, |byte| byte.is_ascii_digit())))
}

/// Takes the rest of a `%[…]`.
fn take_set(format: &mut &[u8]) -> Option<ByteSet> {
    let is_negated = format.strip_prefix(b"^").map(|rest| *format = rest).is_some();
    let mut members = format.split_off(..1 + memchr::memchr(b']', format.get(1..)?)?)?;
    *format = &format[1..];
    let mut listed = Vec::new();
    loop {
        let (range, rest) = match *members {
            [a, b'-', b, ref rest @ ..] => (a.min(b)..=a.max(b), rest),
            [byte, ref rest @ ..] => (byte..=byte, rest),
            [] => return Some(ByteSet::matching(|byte| listed.contains(&byte) != is_negated)),
        };
        listed.extend(range);
        members = rest;
    }
}

/// The directives, and how many results they have.
fn parse_format(mut format: &[u8], variables: usize) -> std::result::Result<(Vec<Directive>, usize), String> {
    let (mut directives, mut targets, mut is_positional) = (Vec::new(), Vec::new(), None);
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || format.strip_prefix(b"%").map(|rest| format = rest).is_some() {
            directives.push(if is_space(byte) { Directive::Space } else { Directive::Literal(byte) });
            continue;
        }
        let mut after_position = format;
        let position = Some(take_number(&mut after_position))
            .filter(|_| after_position.len() < format.len() && after_position.starts_with(b"$"));
        let target;
        (target, format) = match (format.strip_prefix(b"*"), position) {
            (Some(rest), _) => (None, rest),
            _ if *is_positional.get_or_insert(position.is_some()) != position.is_some() => {
                return Err("cannot mix \"%\" and \"%n$\" conversion specifiers".into());
            }
            (_, Some(position)) if !(1..=if variables > 0 { variables } else { 255 }).contains(&position) => {
                return Err("\"%n$\" argument index out of range".into());
            }
            (_, Some(position)) => (Some(position - 1), &after_position[1..]),
            _ if variables > 0 && targets.len() >= variables => {
                return Err("Different numbers of variable names and field specifiers".into());
            }
            _ => (Some(targets.len()), format),
        };
        targets.extend(target);
        let width = take_number(&mut format);
        if let [b'l' | b'L' | b'h', rest @ ..] = format {
            format = rest;
        }
        let conversion = format.split_off_first().copied().unwrap_or(0);
        let set = match conversion {
            b'[' => take_set(&mut format).ok_or("Unmatched [ in format string")?,
            _ if b"ndDioxXufeEgsc".contains(&conversion) => const { ByteSet::of(b" \t\n\x0b\x0c\r").complement() },
            _ => {
                return Err(format!("Bad scan conversion character \"{}\"", lossy(&[conversion]).replace('\0', "\\0")));
            }
        };
        let width = if width > 0 {
            width
        } else if conversion == b'c' {
            1
        } else {
            usize::MAX
        };
        directives.push(Directive::Field { conversion, width, set, target });
    }
    let count = targets.iter().max().map_or(0, |last| last + 1).max(variables);
    let mut uses = vec![0; count];
    targets.iter().for_each(|&target| uses[target] += 1);
    for used in uses {
        match used {
            0 if variables > 0 => return Err("Variable is not assigned by any conversion specifiers".into()),
            2.. => return Err("Variable is assigned by multiple \"%n$\" conversion specifiers".into()),
            _ => {}
        }
    }
    Ok((directives, count))
}

/// A field's value, and how long it is.
fn scan_field(text: &[u8], conversion: u8, set: &ByteSet) -> Option<(Value, usize)> {
    let base = match conversion {
        b's' | b'c' | b'[' => {
            let length = text.iter().take_while(|&&byte| set.contains(byte)).count();
            return (length > 0 || conversion == b'c').then(|| (text[..length].into(), length));
        }
        b'f' | b'e' | b'E' | b'g' => {
            let longest = text.iter().take(63).take_while(|byte| b"+-.eE0123456789".contains(byte)).count();
            let length = (1..=longest).rfind(|&length| ops::parse_numeric(&text[..length]).whole().is_some())?;
            return Some((ops::str_to_float(&text[..length]).into(), length));
        }
        b'o' => 8,
        b'x' | b'X' => 16,
        b'i' => 0,
        _ => 10,
    };
    let (int, length) = crate::var::types::parse_int_prefix(&text[..text.len().min(63)], base);
    let digits = text[..length].iter().any(u8::is_ascii_alphanumeric).then(|| &text[..length])?;
    let unsigned = || {
        lossy(digits)
            .parse::<i128>()
            .ok()
            .filter(|wide| wide.unsigned_abs() <= u64::MAX.into())
            .map_or(u64::MAX, |wide| wide as u64)
    };
    Some((
        if conversion == b'u' && unsigned() > i64::MAX as u64 { unsigned().to_string().into() } else { int.into() },
        length,
    ))
}

#[builtin]
fn sscanf(vm: &mut Vm, string: &[u8], format: &[u8], #[by_ref] vars: &[Value]) -> Result<Value> {
    vm.reserve(format.len(), size_of::<Directive>())?;
    let (directives, count) =
        parse_format(until_nul(format), vars.len()).map_err(|message| vm.throw("ValueError", message))?;
    let (input, mut results) = (until_nul(string), vec![Value::NULL; count]);
    let (mut rest, mut converted, mut ran_out) = (input, 0, false);
    for directive in &directives {
        vm.pace(1)?;
        if matches!(directive, Directive::Field { conversion, .. } if !b"[cn".contains(conversion))
            || matches!(directive, Directive::Space)
        {
            take_while(&mut rest, is_space);
        }
        let (scanned, target) = match *directive {
            Directive::Space => continue,
            Directive::Field { conversion: b'n', target, .. } => (Some(((input.len() - rest.len()).into(), 0)), target),
            _ if rest.is_empty() => {
                ran_out = true;
                break;
            }
            Directive::Literal(byte) if rest.split_off_first() == Some(&byte) => continue,
            Directive::Literal(_) => break,
            Directive::Field { conversion, width, ref set, target } => {
                (scan_field(&rest[..width.min(rest.len())], conversion, set), target)
            }
        };
        let Some((value, length)) = scanned else { break };
        (rest, converted) = (&rest[length..], converted + 1);
        if let Some(target) = target {
            vm.give_back(vars.get(target).and_then(Value::as_reference), value.clone())?;
            results[target] = value;
        }
    }
    Ok(match (vars.is_empty(), ran_out && converted == 0) {
        (true, true) => Value::NULL,
        (true, false) => Array::from_iter(results).into(),
        (false, true) => (-1).into(),
        (false, false) => converted.into(),
    })
}

#[builtin]
fn fscanf(vm: &mut Vm, stream: &Resource, format: &[u8], #[by_ref] vars: &[Value]) -> Result<Option<Value>> {
    let stream = stream
        .native::<Stream>()
        .ok_or_else(|| vm.throw_here("TypeError", "supplied resource is not a valid File-Handle resource"))?;
    stream.read_line(vm)?.map(|line| sscanf(vm, &line, format, vars)).transpose()
}
