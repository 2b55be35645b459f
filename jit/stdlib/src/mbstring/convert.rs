//! Choosing, checking and changing encodings.

use super::catalog::ENCODINGS;
use super::detect::{choose, listed};
use super::encoding::{BAD, Encoding, Form};
use super::settings::{internal_encoding, names_of, state};
use crate::array::Ancestors;
use crate::common::*;

#[builtin]
fn mb_list_encodings() -> Array {
    names_of(ENCODINGS)
}

#[builtin]
fn mb_encoding_aliases(vm: &mut Vm, encoding: &[u8]) -> Result<Array> {
    Ok(Encoding::given(vm, Some(encoding), 1)?.aliases.split_whitespace().map(Value::from).collect())
}

#[builtin]
fn mb_preferred_mime_name(vm: &mut Vm, encoding: &Str) -> Result<Option<&'static str>> {
    match Encoding::named(vm, encoding, 1)?.mime_name {
        "" => vm.fail_with(format!("No MIME preferred name corresponding to \"{encoding}\"")),
        name => Ok(Some(name)),
    }
}

/// Converts a string, or every key and value of an array. What can't be converted is left out, after a warning.
fn convert(
    vm: &mut Vm,
    value: &Value,
    candidates: &[&'static Encoding],
    to: &Encoding,
    path: &mut Ancestors,
) -> Result<Option<Value>> {
    match value.view() {
        View::Str(text) => match choose(vm, &[text], candidates)? {
            Some(from) => Ok(Some(from.convert(vm, text, to)?.into())),
            None => vm.fail_with("Unable to detect character encoding"),
        },
        View::Array(array) => {
            let converted = path.within(vm, array.addr(), |vm, path| {
                let mut converted = Array::new();
                for (key, value) in array {
                    let Some(key) = convert(vm, &key.into(), candidates, to, path)? else { continue };
                    let Some(value) = convert(vm, &value.read(), candidates, to, path)? else { continue };
                    converted.insert(&crate::array::key_of(vm, &key)?, value);
                }
                Ok(converted)
            })?;
            if converted.is_none() {
                vm.warn_here("Cannot convert recursively referenced values")?;
            }
            Ok(Some(converted.unwrap_or_default().into()))
        }
        View::Object(_) | View::Resource(_) => vm.fail_with("Object is not supported"),
        _ => Ok(Some(value.clone())),
    }
}

#[builtin(returns = "array|string|false")]
fn mb_convert_encoding(
    vm: &mut Vm,
    #[typed("array|string")] string: &Value,
    to_encoding: &[u8],
    #[typed("array|string|null")]
    #[default(null)]
    from_encoding: &Value,
) -> Result<Option<Value>> {
    let to = Encoding::given(vm, Some(to_encoding), 2)?;
    let candidates = if from_encoding.is_null() { vec![internal_encoding(vm)] } else { listed(vm, from_encoding, 3)? };
    convert(vm, string, &candidates, to, &mut Ancestors::default())
}

/// The encoding that `mb_convert_variables` converts some strings from. It checks that function's arguments.
#[builtin("Howdah\\source_encoding")]
fn source_encoding(
    vm: &mut Vm,
    to_encoding: &[u8],
    from_encoding: &Value,
    strings: &Array,
) -> Result<Option<&'static str>> {
    Encoding::given(vm, Some(to_encoding), 1)?;
    let candidates = listed(vm, from_encoding, 2)?;
    let texts: Vec<&[u8]> = strings.iter().filter_map(|(_, text)| Some(text.as_str()?.as_bytes())).collect();
    match choose(vm, &texts, &candidates)? {
        Some(encoding) => Ok(Some(encoding.name)),
        None => vm.fail_with("Unable to detect encoding"),
    }
}

fn is_valid(vm: &mut Vm, value: &Value, encoding: &Encoding, path: &mut Ancestors) -> Result<bool> {
    match value.view() {
        View::Str(text) if encoding.is_utf8() => Ok(vm.extension::<crate::utf8::Validator>().is_valid(text)),
        View::Str(text) => vm.pace_bytes(text.len()).and_then(|()| encoding.is_valid(vm, text)),
        View::Array(array) => {
            let verdict = path.within(vm, array.addr(), |vm, path| {
                let mut verdict = true;
                for (key, value) in array {
                    verdict &=
                        is_valid(vm, &key.into(), encoding, path)? && is_valid(vm, &value.read(), encoding, path)?;
                }
                Ok(verdict)
            })?;
            verdict.map_or_else(|| vm.fail_with("Cannot not check circular references"), Ok)
        }
        View::Object(_) | View::Resource(_) => Ok(false),
        _ => Ok(true),
    }
}

#[builtin]
fn mb_check_encoding(
    vm: &mut Vm,
    #[typed("array|string|null")]
    #[default(null)]
    value: &Value,
    encoding: Option<&[u8]>,
) -> Result<bool> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    if value.is_null() {
        vm.deprecate_here("Calling mb_check_encoding() without argument is deprecated")?;
        return Ok(state(vm).illegal_chars == 0);
    }
    is_valid(vm, value, encoding, &mut Ancestors::default())
}

#[builtin]
fn mb_scrub(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    encoding.convert(vm, string, encoding)
}

/// The encoding for a function that works on one character, which must stand by itself.
fn stateless(vm: &mut Vm, name: Option<&[u8]>) -> Result<&'static Encoding> {
    let encoding = Encoding::given(vm, name, 2)?;
    if matches!(encoding.form, Form::Transfer(_) | Form::Utf7(_) | Form::Shifted(..)) {
        let message = format!("{}() does not support the \"{}\" encoding", vm.builtin_name(), encoding.name);
        return Err(vm.throw("ValueError", message));
    }
    Ok(encoding)
}

#[builtin]
fn mb_ord(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Option<u32>> {
    vm.not_empty(1, string)?;
    let codes = stateless(vm, encoding)?.decode(vm, &string[..string.len().min(8)])?;
    Ok(codes.first().copied().filter(|&code| code != BAD))
}

#[builtin]
fn mb_chr(vm: &mut Vm, codepoint: i64, encoding: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let encoding = stateless(vm, encoding)?;
    let is_character =
        |code: u32| if encoding.is_utf8() { char::from_u32(code).is_some() } else { code <= char::MAX.into() };
    let code = u32::try_from(codepoint).ok().filter(|&code| is_character(code) && encoding.has(code));
    code.map(|code| encoding.encode(vm, &[code])).transpose()
}
