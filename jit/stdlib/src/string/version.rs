//! `version_compare`.

use std::cmp::Ordering;

use crate::common::*;

/// The rank of a number among the words.
const NUMBER: i32 = 4;
const WORDS: [(&str, i32); 7] = [("dev", 0), ("a", 1), ("b", 2), ("RC", 3), ("rc", 3), ("#", NUMBER), ("p", 5)];

/// Each run of digits or letters, as its rank and its value.
fn parts(version: &[u8]) -> impl Iterator<Item = (i32, i64)> {
    let words = version.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#');
    words.flat_map(|word| word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())).map(|part| match part {
        [b'0'..=b'9', ..] => (NUMBER, ops::str_to_int(part)),
        _ => (WORDS.iter().find(|(word, _)| part.starts_with(word.as_bytes())).map_or(-1, |(_, rank)| *rank), 0),
    })
}

fn compare(a: &[u8], b: &[u8]) -> Ordering {
    if a.is_empty() || b.is_empty() {
        return b.is_empty().cmp(&a.is_empty());
    }
    // The end of a version comes after a pre-release word, and before any number.
    let end = [(NUMBER, -1)];
    parts(a).chain(end).cmp(parts(b).chain(end))
}

#[builtin]
fn version_compare(vm: &mut Vm, version1: &[u8], version2: &[u8], operator: Option<&[u8]>) -> Result<Value> {
    let order = compare(version1, version2);
    Ok(Value::from(match operator {
        None => return Ok((order as i32).into()),
        Some(b"<" | b"lt") => order.is_lt(),
        Some(b"<=" | b"le") => order.is_le(),
        Some(b">" | b"gt") => order.is_gt(),
        Some(b">=" | b"ge") => order.is_ge(),
        Some(b"==" | b"=" | b"eq") => order.is_eq(),
        Some(b"!=" | b"<>" | b"ne") => order.is_ne(),
        Some(_) => return Err(vm.invalid(3, "must be a valid comparison operator")),
    }))
}
