//! Choosing, checking and changing encodings.

use super::encoding::{BAD, ENCODINGS, Encoding, Settings, Substitute};
use crate::array::Ancestors;
use crate::common::*;

#[builtin]
fn mb_internal_encoding(vm: &mut Vm, encoding: Option<&[u8]>) -> Result<Value> {
    let chosen = Encoding::given(vm, encoding, 1)?;
    if encoding.is_none() {
        return Ok(chosen.name().into());
    }
    vm.extension::<Settings>().internal = Some(chosen);
    Ok(Value::TRUE)
}

#[builtin]
fn mb_list_encodings() -> Array {
    ENCODINGS.iter().map(|encoding| Value::from(encoding.name())).collect()
}

#[builtin]
fn mb_encoding_aliases(vm: &mut Vm, encoding: &[u8]) -> Result<Array> {
    Ok(Encoding::given(vm, Some(encoding), 1)?.names().skip(1).map(Value::from).collect())
}

#[builtin]
fn mb_substitute_character(
    vm: &mut Vm,
    #[typed("string|int|null")]
    #[default(null)]
    substitute_character: &Value,
) -> Result<Value> {
    vm.extension::<Settings>().substitute = match substitute_character.view() {
        View::Int(code) => match u32::try_from(code).ok().and_then(char::from_u32) {
            Some(char) => Substitute::Char(char.into()),
            None => return Err(vm.invalid(1, "is not a valid codepoint")),
        },
        View::Str(name) => match &name.to_ascii_lowercase()[..] {
            b"none" => Substitute::Nothing,
            b"long" => Substitute::Long,
            b"entity" => Substitute::Entity,
            _ => return Err(vm.invalid(1, "must be \"none\", \"long\", \"entity\" or a valid codepoint")),
        },
        _ => {
            return Ok(match vm.extension::<Settings>().substitute {
                Substitute::Char(code) => code.into(),
                Substitute::Nothing => "none".into(),
                Substitute::Long => "long".into(),
                Substitute::Entity => "entity".into(),
            });
        }
    };
    Ok(Value::TRUE)
}

/// The encodings in an array, or in a string with commas between.
fn encoding_list(vm: &mut Vm, list: &Value, number: usize) -> Result<Vec<&'static Encoding>> {
    let names: Vec<Str> = match list.view() {
        View::Array(names) => names.values().map(|name| vm.to_str(&name)).collect::<Result<_>>()?,
        View::Str(names) => names
            .split(|&byte| byte == b',')
            .filter(|_| !names.is_empty())
            .map(|name| name.trim_ascii().into())
            .collect(),
        _ => return Ok(vm.extension::<Settings>().detect_order.clone()),
    };
    vm.require(!names.is_empty(), number, "must specify at least one encoding")?;
    let mut encodings = Vec::new();
    for name in names {
        match Encoding::find(vm, &name)? {
            Some(encoding) => encodings.push(encoding),
            None if name.eq_ignore_ascii_case(b"auto") => encodings.extend(Settings::default().detect_order),
            None => return Err(vm.invalid(number, format!("contains invalid encoding \"{name}\""))),
        }
    }
    Ok(encodings)
}

#[builtin]
fn mb_detect_order(
    vm: &mut Vm,
    #[typed("array|string|null")]
    #[default(null)]
    encoding: &Value,
) -> Result<Value> {
    let order = encoding_list(vm, encoding, 1)?;
    let names: Array = order.iter().map(|encoding| Value::from(encoding.name())).collect();
    vm.extension::<Settings>().detect_order = order;
    Ok(if encoding.is_null() { names.into() } else { Value::TRUE })
}

/// The candidate under which the text has the fewest errors, and then the fewest unlikely characters.
fn detect(
    vm: &mut Vm,
    text: &[u8],
    candidates: &[&'static Encoding],
    is_strict: bool,
) -> Result<Option<&'static Encoding>> {
    let penalty = |&code: &u32| match code {
        BAD => 1000,
        0x21..=0x2f => 6,
        0x09..=0x0d | 0x20..0x7f | 0xc0..0x100 | 0x400..0x460 | 0x3000..0x3100 | 0x4e00..0xa000 | 0xac00..0xd7a4 => 1,
        _ => 30,
    };
    let mut scored = Vec::new();
    for &encoding in candidates {
        let codes = encoding.decode(vm, text)?;
        if !is_strict && candidates.len() > 1 || !codes.contains(&BAD) {
            scored.push((encoding, codes.iter().map(penalty).sum::<u64>()));
        }
    }
    Ok(scored.into_iter().min_by_key(|&(_, score)| score).map(|(encoding, _)| encoding))
}

#[builtin]
fn mb_detect_encoding(
    vm: &mut Vm,
    string: &[u8],
    #[typed("array|string|null")]
    #[default(null)]
    encodings: &Value,
    #[default(false)] strict: bool,
) -> Result<Option<&'static str>> {
    let candidates = encoding_list(vm, encodings, 2)?;
    Ok(detect(vm, string, &candidates, strict)?.map(Encoding::name))
}

/// Applies a change to a string, or to every string among an array's keys and values.
fn map_strings(
    vm: &mut Vm,
    value: &Value,
    path: &mut Ancestors,
    change: &mut dyn FnMut(&mut Vm, &Str) -> Result<Value>,
) -> Result<Value> {
    match value.view() {
        View::Str(text) => vm.pace_bytes(text.len()).and_then(|()| change(vm, text)),
        View::Array(array) => {
            let mapped: Option<Array> = path.within(vm, array.addr(), |vm, path| {
                let mut entry = |key: Key, value: &Value| {
                    let key = map_strings(vm, &key.into(), path, change)?;
                    Ok((crate::array::key_of(vm, &key)?, map_strings(vm, &value.read(), path, change)?))
                };
                array.iter().map(|(key, value)| entry(key, value)).collect()
            })?;
            mapped
                .map_or_else(|| vm.fail_with("Cannot convert recursively referenced values"), |array| Ok(array.into()))
        }
        _ => Ok(value.clone()),
    }
}

#[builtin]
fn mb_convert_encoding(
    vm: &mut Vm,
    #[typed("array|string")] string: &Value,
    to_encoding: &[u8],
    #[typed("array|string|null")]
    #[default(null)]
    from_encoding: &Value,
) -> Result<Value> {
    let to = Encoding::given(vm, Some(to_encoding), 2)?;
    let candidates = if from_encoding.is_null() {
        vec![Encoding::given(vm, None, 3)?]
    } else {
        encoding_list(vm, from_encoding, 3)?
    };
    map_strings(vm, string, &mut Ancestors::default(), &mut |vm, text| {
        let from =
            detect(vm, text, if candidates.len() > 1 { &candidates } else { &[] }, false)?.unwrap_or(candidates[0]);
        from.decode(vm, text).and_then(|codes| to.encode(vm, &codes)).map(Value::from)
    })
}

#[builtin]
fn mb_check_encoding(
    vm: &mut Vm,
    #[typed("array|string|null")]
    #[default(null)]
    value: &Value,
    encoding: Option<&[u8]>,
) -> Result<bool> {
    let (encoding, mut is_valid) = (Encoding::given(vm, encoding, 2)?, true);
    if value.is_null() {
        vm.deprecate_here("Calling mb_check_encoding() without argument is deprecated")?;
    }
    map_strings(vm, value, &mut Ancestors::default(), &mut |vm, text| {
        is_valid &= encoding.is_valid(vm, text)?;
        Ok(text.into())
    })?;
    Ok(is_valid)
}

#[builtin]
fn mb_scrub(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    encoding.decode(vm, string).and_then(|codes| encoding.encode(vm, &codes))
}

#[builtin]
fn mb_ord(vm: &mut Vm, string: &[u8], encoding: Option<&[u8]>) -> Result<Option<u32>> {
    vm.not_empty(1, string)?;
    Ok(Encoding::given(vm, encoding, 2)?
        .decode(vm, &string[..string.len().min(8)])?
        .first()
        .copied()
        .filter(|&code| code != BAD))
}

#[builtin]
fn mb_chr(vm: &mut Vm, codepoint: i64, encoding: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let encoding = Encoding::given(vm, encoding, 2)?;
    u32::try_from(codepoint)
        .ok()
        .filter(|&code| code <= char::MAX.into() && encoding.has(code))
        .map(|code| encoding.encode(vm, &[code]))
        .transpose()
}

/// Groups of first code, last code, offset and mask.
fn conversion_map(vm: &mut Vm, map: &Array) -> Result<Vec<[u32; 4]>> {
    vm.require(map.len().is_multiple_of(4), 2, "must have a multiple of 4 elements")?;
    let int = |value: Value| {
        Some(Number::of(&value).or_else(|| ops::parse_numeric(value.as_str()?).whole())?.to_float() as i64 as u32)
    };
    let ints = map
        .values()
        .map(int)
        .collect::<Option<Vec<u32>>>()
        .ok_or_else(|| vm.invalid(2, "must only be composed of values of type int"))?;
    Ok(ints.as_chunks().0.to_vec())
}

#[builtin]
fn mb_encode_numericentity(
    vm: &mut Vm,
    string: &[u8],
    map: &Array,
    encoding: Option<&[u8]>,
    #[default(false)] hex: bool,
) -> Result<Vec<u8>> {
    let (encoding, map, mut codes) = (Encoding::given(vm, encoding, 3)?, conversion_map(vm, map)?, Vec::new());
    for code in encoding.decode(vm, string)? {
        vm.pace(1 + map.len())?;
        match map
            .iter()
            .find(|[first, last, ..]| (*first..=*last).contains(&code))
            .map(|[.., offset, mask]| code.wrapping_add(*offset) & mask)
        {
            Some(number) => codes
                .extend(if hex { format!("&#x{number:X};") } else { format!("&#{number};") }.chars().map(u32::from)),
            None => codes.push(code),
        }
    }
    encoding.encode(vm, &codes)
}

#[builtin]
fn mb_decode_numericentity(vm: &mut Vm, string: &[u8], map: &Array, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let (encoding, map) = (Encoding::given(vm, encoding, 3)?, conversion_map(vm, map)?);
    let entity = |text: &[u32]| {
        let char_at = |at: usize| char::from_u32(*text.get(at)?);
        let (start, base) = if char_at(2) == Some('x') { (3, 16) } else { (2, 10) };
        let digits = (start..).map_while(|at| char_at(at)?.to_digit(base));
        let end = Some(start + digits.clone().count()).filter(|&end| end > start && end <= 12)?;
        let number = digits.into_iter().try_fold(0u32, |number, digit| number.checked_mul(base)?.checked_add(digit))?;
        let code = map.iter().find_map(|&[first, last, offset, _]| {
            Some(number.wrapping_sub(offset)).filter(|code| (first..=last).contains(code))
        })?;
        Some((code, end + usize::from(char_at(end) == Some(';'))))
    };
    let (source, mut codes, mut at) = (encoding.decode(vm, string)?, Vec::new(), 0);
    while let rest @ [first, ..] = &source[at..] {
        let (code, length) =
            rest.starts_with(&['&'.into(), '#'.into()]).then(|| entity(rest)).flatten().unwrap_or((*first, 1));
        vm.pace(1 + map.len())?;
        codes.push(code);
        at += length;
    }
    encoding.encode(vm, &codes)
}
