//! `pack` and `unpack`.

use super::encode::to_hex;
use crate::common::*;

/// How a format code stores a number.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    is_big_endian: bool,
    is_signed: bool,
    is_float: bool,
}

impl Layout {
    fn of(code: u8) -> Option<Self> {
        let size = match code {
            b'c' | b'C' => 1,
            b's' | b'S' | b'n' | b'v' => 2,
            b'i' | b'I' | b'l' | b'L' | b'N' | b'V' | b'f' | b'g' | b'G' => 4,
            b'q' | b'Q' | b'J' | b'P' | b'd' | b'e' | b'E' => 8,
            _ => return None,
        };
        let [is_big_endian, is_signed, is_float] =
            ["nNJGE", "csilq", "fgGdeE"].map(|codes| codes.as_bytes().contains(&code));
        Some(Self { size, is_big_endian, is_signed, is_float })
    }

    fn write(self, vm: &mut Vm, out: &mut Vec<u8>, value: &Value) -> Result<()> {
        let bits = match (self.is_float, self.size) {
            (true, 4) => (vm.to_float(value)? as f32).to_bits().into(),
            (true, _) => vm.to_float(value)?.to_bits(),
            (false, _) => vm.to_int(value)? as u64,
        };
        let bytes = bits.to_le_bytes().into_iter().take(self.size);
        if self.is_big_endian {
            out.extend(bytes.rev())
        } else {
            out.extend(bytes)
        }
        Ok(())
    }

    fn read(self, bytes: &[u8]) -> Value {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        let unused = 64 - 8 * self.size;
        match (self.is_float, self.size) {
            (true, 4) => f64::from(f32::from_bits(bits as u32)).into(),
            (true, _) => f64::from_bits(bits).into(),
            (false, _) if self.is_signed => ((bits << unused) as i64 >> unused).into(),
            (false, _) => (bits as i64).into(),
        }
    }
}

/// Takes the count that follows a code. `*` is `None`.
fn take_count(format: &mut &[u8]) -> Option<usize> {
    let digits = format.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_star = format.first() == Some(&b'*');
    let text = format.split_off(..digits + usize::from(is_star))?;
    (!is_star).then(|| if digits == 0 { 1 } else { span::to_size(ops::str_to_int(text)) })
}

fn warn(vm: &mut Vm, code: u8, problem: &str) -> Result<()> {
    vm.warn_here(format!("Type {}: {problem}", char::from(code)))
}

fn refuse(vm: &mut Vm, code: u8, problem: &str) -> Thrown {
    vm.throw("ValueError", format!("Type {}: {problem}", char::from(code)))
}

fn pack_hex(vm: &mut Vm, out: &mut Vec<u8>, code: u8, text: &[u8], count: usize) -> Result<()> {
    if count > text.len() {
        warn(vm, code, "not enough characters in string")?;
    }
    for pair in text[..count.min(text.len())].chunks(2) {
        let mut byte = 0;
        for (&digit, shift) in pair.iter().zip(if code == b'H' { [4, 0] } else { [0, 4] }) {
            match char::from(digit).to_digit(16) {
                Some(nibble) => byte |= (nibble as u8) << shift,
                None => warn(vm, code, &format!("illegal hex digit {}", char::from(digit)))?,
            }
        }
        out.push(byte);
    }
    Ok(())
}

#[builtin]
fn pack(vm: &mut Vm, format: &[u8], values: &[Value]) -> Result<Vec<u8>> {
    let (mut out, mut format, mut values) = (Vec::new(), format, values);
    while let Some(&code) = format.split_off_first() {
        let count = take_count(&mut format);
        if count.is_some_and(|count| count > i32::MAX as usize) {
            return Err(refuse(vm, code, "integer overflow in format string"));
        }
        if let Some(layout) = Layout::of(code) {
            let taken = values
                .split_off(..count.unwrap_or(values.len()))
                .ok_or_else(|| refuse(vm, code, "too few arguments"))?;
            taken.iter().try_for_each(|value| layout.write(vm, &mut out, value))?;
            continue;
        }
        vm.reserve(count.unwrap_or(0), 1)?;
        vm.pace_output(&out)?;
        if b"aAZhH".contains(&code) {
            let value = values.split_off_first().ok_or_else(|| refuse(vm, code, "not enough arguments"))?;
            let (text, terminator) = (vm.to_str(value)?, usize::from(code == b'Z'));
            let (count, start) = (count.unwrap_or(text.len() + terminator), out.len());
            if code.eq_ignore_ascii_case(&b'h') {
                pack_hex(vm, &mut out, code, &text, count)?;
            } else {
                out.extend(text.iter().take(count.saturating_sub(terminator)));
                out.resize(start + count, if code == b'A' { b' ' } else { 0 });
            }
            continue;
        }
        if !b"xX@".contains(&code) {
            return Err(refuse(vm, code, "unknown format code"));
        }
        let count = count.map_or_else(|| warn(vm, code, "'*' ignored").map(|()| 1), Ok)?;
        let length = match code {
            b'x' => out.len() + count,
            b'X' => out.len().checked_sub(count).map_or_else(|| warn(vm, code, "outside of string").map(|()| 0), Ok)?,
            _ => count,
        };
        out.resize(length, 0);
    }
    if !values.is_empty() {
        vm.warn_here(format!("{} arguments unused", values.len()))?;
    }
    Ok(out)
}

fn unpack_text(code: u8, bytes: &[u8], count: Option<usize>) -> Value {
    match code {
        b'A' => bytes[..bytes.iter().rposition(|byte| !b"\0 \t\r\n".contains(byte)).map_or(0, |last| last + 1)].into(),
        b'Z' => crate::var::dump::until_nul(bytes).into(),
        b'h' | b'H' => {
            let bytes: Vec<u8> =
                bytes.iter().map(|byte| if code == b'h' { byte.rotate_left(4) } else { *byte }).collect();
            to_hex(&bytes)[..count.unwrap_or(bytes.len() * 2)].into()
        }
        _ => bytes.into(),
    }
}

#[builtin]
fn unpack(vm: &mut Vm, format: &[u8], string: &[u8], #[default(0)] offset: i64) -> Result<Option<Array>> {
    let data = usize::try_from(offset).ok().and_then(|offset| string.get(offset..));
    let data = data.ok_or_else(|| vm.invalid(3, "must be contained in argument #2 ($data)"))?;
    let (mut fields, mut at) = (Array::new(), 0);
    for mut name in format.split(|&byte| byte == b'/') {
        vm.pace_bytes(data.len())?;
        let Some(&code) = name.split_off_first() else { continue };
        let (count, layout) = (take_count(&mut name), Layout::of(code));
        if count.is_some_and(|count| count > i32::MAX as usize) {
            return warn(vm, code, "integer overflow").map(|()| None);
        }
        let (size, repeats) = match (code, layout) {
            (_, Some(layout)) => (layout.size, count),
            (b'x', _) => (1, count),
            (b'a' | b'A' | b'Z', _) => (count.unwrap_or(data.len() - at), Some(1)),
            (b'h' | b'H', _) => (count.map_or(data.len() - at, |count| count.div_ceil(2)), Some(1)),
            (b'X' | b'@', _) => {
                let count = count.map_or_else(|| warn(vm, code, "'*' ignored").map(|()| 1), Ok)?;
                match if code == b'X' { at.checked_sub(count) } else { Some(count).filter(|&to| to <= data.len()) } {
                    Some(to) => at = to,
                    None => at = warn(vm, code, "outside of string").map(|()| if code == b'X' { 0 } else { at })?,
                }
                continue;
            }
            _ => return Err(vm.throw("ValueError", format!("Invalid format type {}", char::from(code)))),
        };
        for index in 0..repeats.unwrap_or_else(|| (data.len() - at) / size) {
            let Some(bytes) = data[at..].get(..size) else {
                let left = data.len() - at;
                let verb = if left == 1 { "was" } else { "were" };
                return warn(
                    vm,
                    code,
                    &format!("not enough input values, need {size} values but only {left} {verb} provided"),
                )
                .map(|()| None);
            };
            at += size;
            if code == b'x' {
                continue;
            }
            let value = layout.map_or_else(|| unpack_text(code, bytes, count), |layout| layout.read(bytes));
            match (name, repeats) {
                ([], _) => fields.insert(index as i64 + 1, value),
                (_, Some(1)) => fields.insert(&Str::from(name), value),
                _ => fields.insert(&Str::concat(&[name, &ops::int_to_str(index as i64 + 1)]), value),
            }
        }
    }
    Ok(Some(fields))
}
