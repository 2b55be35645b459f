//! The `convert.*` filters: base 64 and quoted-printable.

use super::Filter;
use super::converter::{Converted, Converter, Problem, filter_of};
use crate::common::*;
use crate::string::encode::{hex_byte, to_base64, upper_hex};

const INVALID: Problem = Problem::Invalid("invalid byte sequence");

/// Where an encoder breaks its lines.
#[derive(Default)]
struct Lines {
    /// Empty if none was given.
    separator: Vec<u8>,
    /// `None` for no limit.
    length: Option<usize>,
    column: usize,
}

pub fn create(vm: &mut Vm, name: &[u8], params: Option<&Value>) -> Result<Option<Rc<dyn Filter>>> {
    let Ok(options) = params.map_or(Ok(Array::new()), |params| params.clone().into_array()) else {
        return vm.fail_with(format!("Stream filter ({}): invalid filter parameter", lossy(name)));
    };
    let option = |name: &str| options.get_named(name).map(Value::read);
    let is_set = |name: &str| option(name).is_some_and(|value| value.to_bool());
    let separator = option("line-break-chars").map(|value| vm.to_str(&value)).transpose()?;
    let separator = separator.map(|separator| separator.to_vec());
    let length = option("line-length").map(|value| vm.to_int(&value)).transpose()?.filter(|&length| length >= 4);
    let lines = match length {
        Some(length) => {
            let separator = separator.clone().unwrap_or(b"\r\n".into());
            Lines { separator, length: Some(span::to_size(length)), column: 0 }
        }
        None => Lines::default(),
    };
    Ok(Some(match &name.to_ascii_lowercase()[..] {
        b"convert.base64-encode" => filter_of(name, Base64Encoder { lines, held: Vec::new() }),
        b"convert.base64-decode" => filter_of(name, Base64Decoder::default()),
        b"convert.quoted-printable-encode" => {
            let (is_binary, encodes_first) = (is_set("binary"), is_set("force-encode-first"));
            filter_of(name, QuotedEncoder { lines, is_binary, encodes_first, held: Vec::new() })
        }
        b"convert.quoted-printable-decode" => filter_of(name, QuotedDecoder { separator, held: Vec::new() }),
        _ => return Ok(None),
    }))
}

struct Base64Encoder {
    lines: Lines,
    held: Vec<u8>,
}

impl Base64Encoder {
    fn encode(&mut self, count: usize, output: &mut Vec<u8>) {
        for group in to_base64(&self.held[..count]).chunks(4) {
            if self.lines.length.is_some_and(|length| self.lines.column + 4 > length) {
                output.extend(&self.lines.separator);
                self.lines.column = 0;
            }
            output.extend(group);
            self.lines.column += 4;
        }
        self.held.drain(..count);
    }
}

impl Converter for Base64Encoder {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        self.held.extend(input);
        self.encode(self.held.len() / 3 * 3, output);
        Ok(())
    }

    fn flush(&mut self, output: &mut Vec<u8>, _: bool) -> Converted {
        self.encode(self.held.len(), output);
        Ok(())
    }
}

#[derive(Default)]
struct Base64Decoder {
    bits: u32,
    bit_count: u32,
    is_padded: bool,
}

impl Converter for Base64Decoder {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        for &byte in input {
            let digit = match byte {
                b'A'..=b'Z' => byte - b'A',
                b'a'..=b'z' => byte - b'a' + 26,
                b'0'..=b'9' => byte - b'0' + 52,
                b'+' => 62,
                b'/' => 63,
                b'=' if matches!(self.bit_count, 0 | 6) => return Err(INVALID),
                _ => {
                    self.is_padded |= byte == b'=';
                    continue;
                }
            };
            if self.is_padded {
                return Err(INVALID);
            }
            self.bits = self.bits << 6 | u32::from(digit);
            self.bit_count += 6;
            if self.bit_count >= 8 {
                self.bit_count -= 8;
                output.push((self.bits >> self.bit_count) as u8);
            }
        }
        Ok(())
    }
}

struct QuotedEncoder {
    lines: Lines,
    /// Whether line breaks and blanks are encoded too.
    is_binary: bool,
    encodes_first: bool,
    /// What may turn out to be the start of a line break.
    held: Vec<u8>,
}

impl QuotedEncoder {
    fn encode(&mut self, text: &[u8], is_last: bool, output: &mut Vec<u8>) {
        let Lines { separator, length, column } = &mut self.lines;
        let keeps_breaks = !self.is_binary && !separator.is_empty();
        let mut rest = text;
        while let [byte, after @ ..] = rest {
            if keeps_breaks && let Some(after) = rest.strip_prefix(&separator[..]) {
                output.extend(&*separator);
                *column = 0;
                rest = after;
                continue;
            }
            if keeps_breaks && !is_last && separator.starts_with(rest) {
                self.held = rest.to_vec();
                return;
            }
            let is_plain = match byte {
                // Blanks at the end of a line would be lost on the way.
                b' ' | b'\t' if keeps_breaks => {
                    !rest[rest.iter().take_while(|it| matches!(it, b' ' | b'\t')).count()..].starts_with(separator)
                }
                b' ' | b'\t' => !self.is_binary,
                _ => byte.is_ascii_graphic() && *byte != b'=' && !(self.encodes_first && *column == 0),
            };
            let width = if is_plain { 1 } else { 3 };
            if length.is_some_and(|length| *column + width >= length) {
                output.push(b'=');
                output.extend(&*separator);
                *column = 0;
            }
            if is_plain {
                output.push(*byte);
            } else {
                output.push(b'=');
                output.extend(upper_hex(*byte));
            }
            *column += width;
            rest = after;
        }
    }
}

impl Converter for QuotedEncoder {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        let text = [&std::mem::take(&mut self.held), input].concat();
        self.encode(&text, false, output);
        Ok(())
    }

    fn flush(&mut self, output: &mut Vec<u8>, _: bool) -> Converted {
        let text = std::mem::take(&mut self.held);
        self.encode(&text, true, output);
        Ok(())
    }
}

struct QuotedDecoder {
    /// What follows a `=` that joins two lines. Without one, any kind of line break may.
    separator: Option<Vec<u8>>,
    /// An escape that is not yet whole.
    held: Vec<u8>,
}

impl Converter for QuotedDecoder {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        let text = [&std::mem::take(&mut self.held), input].concat();
        let mut rest = &text[..];
        while let Some(at) = memchr::memchr(b'=', rest) {
            output.extend(&rest[..at]);
            let escape = &rest[at + 1..];
            let blanks = escape.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            let after_blanks = &escape[blanks..];
            let separator = self.separator.as_deref().unwrap_or(b"\r\n");
            rest = match (escape, after_blanks) {
                _ if let Some(after) = after_blanks.strip_prefix(separator) => after,
                _ if separator.starts_with(after_blanks) || matches!(escape, [digit] if digit.is_ascii_hexdigit()) => {
                    self.held = [b"=", &escape[blanks.saturating_sub(1)..]].concat();
                    return Ok(());
                }
                (_, [b'\r' | b'\n', after @ ..]) if self.separator.is_none() => after,
                ([_, _, after @ ..], _) => {
                    output.push(hex_byte(&escape[..2]).ok_or(INVALID)?);
                    after
                }
                _ => return Err(INVALID),
            };
        }
        output.extend(rest);
        Ok(())
    }

    fn flush(&mut self, _: &mut Vec<u8>, is_closing: bool) -> Converted {
        if is_closing && !self.held.is_empty() { Err(Problem::Invalid("unexpected end of stream")) } else { Ok(()) }
    }
}
