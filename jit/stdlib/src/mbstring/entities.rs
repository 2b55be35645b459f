//! Numeric character references, for the code points that a map selects.

use super::encoding::Encoding;
use crate::common::*;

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
