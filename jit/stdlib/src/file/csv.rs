//! Comma-separated values.

use super::stream::Stream;
use crate::common::*;

struct Dialect {
    separator: u8,
    enclosure: u8,
    escape: Option<u8>,
}

fn without_line_end(line: &[u8]) -> &[u8] {
    // PHP looks at the last two characters, and doesn't count a stray byte as one.
    let stray = line.iter().rev().take_while(|byte| !byte.is_ascii()).count();
    let is_stray = stray > 0 && line[line.len() - stray..].utf8_chunks().all(|chunk| chunk.valid().is_empty());
    let dropped = match if is_stray { &line[..line.len() - stray] } else { line } {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n' | b'\r'] => 1,
        _ => 0,
    };
    &line[..line.len() - dropped]
}

impl Dialect {
    /// Reads three arguments, of which the first has this number.
    fn given(vm: &mut Vm, number: usize, separator: &[u8], enclosure: &[u8], escape: Option<&[u8]>) -> Result<Self> {
        vm.require(separator.len() == 1, number, "must be a single character")?;
        vm.require(enclosure.len() == 1, number + 1, "must be a single character")?;
        match escape {
            Some(escape) => vm.require(escape.len() <= 1, number + 2, "must be empty or a single character")?,
            None => vm.deprecate_here("the $escape parameter must be provided as its default value will change")?,
        }
        Ok(Self { separator: separator[0], enclosure: enclosure[0], escape: escape.unwrap_or(b"\\").first().copied() })
    }

    /// Reads a field from after its opening quote to its closing one, taking further lines as needed.
    fn read_enclosed(&self, vm: &mut Vm, text: &mut Vec<u8>, at: &mut usize, more: Option<&Stream>) -> Result<Vec<u8>> {
        let mut field = Vec::new();
        loop {
            vm.pace_output(&field)?;
            let (kept, taken) = match text[*at..] {
                [] => match more.map_or(Ok(None), |stream| stream.read_line(vm))? {
                    Some(line) => {
                        text.extend(line);
                        continue;
                    }
                    None => return Ok(field),
                },
                [first, second, ..] if first == self.enclosure && second == first => (1, 2),
                [first, ..] if first == self.enclosure => (0, 1),
                [first, _, ..] if Some(first) == self.escape => (2, 2),
                _ => (1, 1),
            };
            field.extend_from_slice(&text[*at..*at + kept]);
            *at += taken;
            if kept == 0 {
                return Ok(field);
            }
        }
    }

    fn parse(&self, vm: &mut Vm, mut text: Vec<u8>, more: Option<&Stream>) -> Result<Array> {
        if without_line_end(&text).is_empty() {
            return Ok(list![()]);
        }
        let (mut fields, mut at) = (Array::new(), 0);
        loop {
            let spaces =
                text[at..].iter().take_while(|&&byte| byte != self.separator && crate::string::is_space(byte)).count();
            let (is_enclosed, mut field) = (text.get(at + spaces) == Some(&self.enclosure), Vec::new());
            if is_enclosed {
                at += spaces + 1;
                field = self.read_enclosed(vm, &mut text, &mut at, more)?;
            }
            let rest = without_line_end(&text[at..]);
            let end = memchr::memchr(self.separator, rest);
            let bare = &rest[..end.unwrap_or(rest.len())];
            field.extend_from_slice(if is_enclosed { bare } else { without_line_end(bare) });
            vm.pace_bytes(field.len())?;
            fields.push(field);
            let Some(end) = end else { return Ok(fields) };
            at += end + 1;
        }
    }

    fn quote(&self, field: &[u8]) -> Vec<u8> {
        let is_special = |byte: &u8| {
            [self.separator, self.enclosure].contains(byte) || Some(*byte) == self.escape || b"\n\r\t ".contains(byte)
        };
        if !field.iter().any(is_special) {
            return field.to_vec();
        }
        let (mut out, mut is_escaped) = (vec![self.enclosure], false);
        for &byte in field {
            out.extend((byte == self.enclosure && !is_escaped && Some(byte) != self.escape).then_some(byte));
            is_escaped = Some(byte) == self.escape;
            out.push(byte);
        }
        out.push(self.enclosure);
        out
    }
}

#[builtin]
fn str_getcsv(
    vm: &mut Vm,
    string: &[u8],
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[optional] escape: Option<&[u8]>,
) -> Result<Array> {
    Dialect::given(vm, 2, separator, enclosure, escape)?.parse(vm, string.to_vec(), None)
}

#[builtin]
fn fgetcsv(
    vm: &mut Vm,
    stream: Rc<Stream>,
    length: Option<i64>,
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[optional] escape: Option<&[u8]>,
) -> Result<Option<Array>> {
    let dialect = Dialect::given(vm, 3, separator, enclosure, escape)?;
    vm.require((0..i64::MAX).contains(&length.unwrap_or(0)), 2, "must be between 0 and 9223372036854775806")?;
    let limit = length.filter(|&length| length > 0).map_or(usize::MAX, span::to_size);
    stream.read_line_within(vm, limit)?.map(|line| dialect.parse(vm, line, Some(&stream))).transpose()
}

#[builtin]
fn fputcsv(
    vm: &mut Vm,
    stream: Rc<Stream>,
    fields: &Array,
    #[default(",")] separator: &[u8],
    #[default("\"")] enclosure: &[u8],
    #[optional] escape: Option<&[u8]>,
    #[default("\n")] eol: &[u8],
) -> Result<Option<usize>> {
    let dialect = Dialect::given(vm, 3, separator, enclosure, escape)?;
    let mut line = Vec::new();
    for (field, position) in fields.values().zip(0..) {
        line.extend((position > 0).then_some(dialect.separator));
        line.extend(dialect.quote(&vm.to_str(&field)?));
        vm.pace_output(&line)?;
    }
    stream.write(vm, &[&line, eol].concat())
}
