//! Converting what a script prints, and the variables that it is sent.

use super::catalog::{self, UTF_8};
use super::detect::{choose, parse_list};
use super::encoding::{BAD, Encoding};
use super::settings::{charset_setting, internal_encoding, names_of, state};
use crate::common::*;
use crate::pcre::pattern::{Pattern, Scanner};
use crate::url::query::urldecode;
use crate::url::variables::{Variables, split_pair};
use crate::web::headers;

const HANDLER_START: i64 = 1;
const HANDLER_FINAL: i64 = 8;
const LONGEST_CHARACTER: usize = 4;

#[derive(Clone, Copy)]
pub enum Output {
    Unchanged,
    In(&'static Encoding),
}

impl Output {
    pub fn named(name: &[u8]) -> Option<Self> {
        if name == b"pass" { Some(Self::Unchanged) } else { catalog::find(name).map(Self::In) }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Unchanged => "pass",
            Self::In(encoding) => encoding.name,
        }
    }
}

pub fn output_encoding(vm: &mut Vm) -> Output {
    let chosen = state(vm).http_output;
    let configured = || Output::named(charset_setting(&vm.ini, "mbstring.http_output", "output_encoding"));
    chosen.or_else(configured).unwrap_or(Output::In(&UTF_8))
}

fn input_encodings(vm: &Vm) -> Vec<&'static Encoding> {
    parse_list(vm, charset_setting(&vm.ini, "mbstring.http_input", "input_encoding")).unwrap_or_default()
}

#[builtin(returns = "string|bool")]
fn mb_http_output(vm: &mut Vm, encoding: Option<Path>) -> Result<Value> {
    let Some(name) = encoding else { return Ok(output_encoding(vm).name().into()) };
    state(vm).http_output = match Output::named(&name) {
        None => Some(Output::In(Encoding::named(vm, &name, 1)?)),
        output => output,
    };
    Ok(Value::TRUE)
}

/// The variables of a request are never converted, so none of them has an encoding to report.
#[builtin(returns = "array|string|false")]
fn mb_http_input(vm: &mut Vm, r#type: Option<&[u8]>) -> Result<Option<Value>> {
    let encodings = input_encodings(vm);
    Ok(match r#type.map(<[u8]>::to_ascii_uppercase).as_deref() {
        None => state(vm).http_input.map(|encoding| encoding.name.into()),
        Some(b"G" | b"P" | b"C" | b"S") => None,
        Some(b"I") => Some(names_of(&encodings).into()),
        Some(b"L") if encodings.is_empty() => None,
        Some(b"L") => Some(encodings.iter().map(|encoding| encoding.name).collect::<Vec<_>>().join(",").into()),
        Some(_) => return Err(vm.invalid(1, "must be one of \"G\", \"P\", \"C\", \"S\", \"I\", or \"L\"")),
    })
}

#[derive(Default)]
struct Conversion {
    is_on: bool,
    /// The start of a character whose rest is in the next piece of output.
    unfinished: Vec<u8>,
}

/// The type of the response without its parameters, if it is one to convert.
fn convertible_type(vm: &mut Vm) -> Result<Option<Vec<u8>>> {
    let Some(chosen) = vm.output.response.content_type.clone() else {
        return Ok(Some(vm.ini.text("default_mimetype").unwrap_or(b"text/html").to_vec()));
    };
    let wanted = vm.ini.get("mbstring.http_output_conv_mimetypes").unwrap_or_default().trim_ascii();
    let source = Str::concat(&[b"\x01", wanted, b"\x01i"]);
    let vm = &mut vm.leaf();
    let Some(pattern) = Pattern::get(vm, &source)? else { return Ok(None) };
    let found = Scanner::new(vm, &pattern, &chosen[..].into(), 0).next(vm)?;
    Ok(found.and(chosen.split(|&byte| byte == b';').next()).map(<[u8]>::to_vec))
}

#[builtin]
fn mb_output_handler(vm: &mut Vm, string: &[u8], status: i64) -> Result<Vec<u8>> {
    let Output::In(to) = output_encoding(vm) else { return Ok(string.to_vec()) };
    if status & HANDLER_START != 0
        && let Some(media_type) = convertible_type(vm)?
    {
        if !to.mime_name.is_empty() && !vm.output.response.is_head_sent {
            headers::add(
                vm,
                &[b"Content-Type: ", &media_type[..], b"; charset=", to.mime_name.as_bytes()].concat(),
                true,
            )?;
        }
        vm.extension::<Conversion>().is_on = true;
    }
    let Conversion { is_on, unfinished } = std::mem::take(vm.extension::<Conversion>());
    if !is_on {
        return Ok(string.to_vec());
    }
    let from = internal_encoding(vm);
    let mut text = [&unfinished, string].concat();
    if status & HANDLER_FINAL == 0 {
        let mut end = text.len();
        for cut in (text.len().saturating_sub(LONGEST_CHARACTER - 1)..=text.len()).rev() {
            if from.decode(vm, &text[..cut])?.last() != Some(&BAD) {
                end = cut;
                break;
            }
        }
        *vm.extension::<Conversion>() = Conversion { is_on, unfinished: text.split_off(end) };
    }
    from.convert(vm, &text, to)
}

#[builtin]
fn mb_parse_str(vm: &mut Vm, string: &[u8], result: &Ref) -> Result<bool> {
    let separators = vm.ini.get("arg_separator.input").unwrap_or(b"&");
    let pairs = string.split(|byte| separators.contains(byte)).filter(|pair| !pair.is_empty()).map(split_pair);
    let mut texts: Vec<Vec<u8>> = pairs.flat_map(|(name, value)| [name, value].map(urldecode)).collect();
    let candidates = input_encodings(vm);
    let from = choose(vm, &texts.iter().map(Vec::as_slice).collect::<Vec<_>>(), &candidates)?;
    state(vm).http_input = from;
    if let Some(from) = from {
        let to = internal_encoding(vm);
        texts = texts.iter().map(|text| from.convert(vm, text, to)).collect::<Result<_>>()?;
    } else if !candidates.is_empty() {
        vm.warn_here("Unable to detect encoding")?;
    }
    let mut variables = Variables::new(vm);
    for [name, value] in texts.as_chunks().0 {
        if variables.admit() {
            variables.set(name, value[..].into());
        }
    }
    for complaint in variables.complaints(vm) {
        vm.warn_here(complaint)?;
    }
    vm.give_back(Some(result), variables.array)?;
    Ok(!string.is_empty())
}
