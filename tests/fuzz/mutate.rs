//! Damaging good input, mostly in ways that get past the first check.

use fastrand::Rng;
use serde_json::Value;

const NUMBERS: [&str; 10] =
    ["0", "1", "-1", "64", "255", "65536", "2147483647", "4294967295", "9223372036854775807", "99999999999999999999"];
const BYTES: &[u8] = b"\0\n\r\"'\\$%&*,.:;<>?@()[]{}-+=!# \x80\xc3\xff";

/// Runs of letters and digits, and each other byte by itself.
fn words(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect()
}

fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

/// One of the samples, with a few of its words or lines changed.
pub fn mutate(random: &mut Rng, samples: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let (sample, donor) = (pick(random, samples).as_ref(), pick(random, samples).as_ref());
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').collect();
    let (mut parts, spare): (Vec<_>, Vec<_>) =
        if random.u8(..4) == 0 { (lines(sample), lines(donor)) } else { (words(sample), words(donor)) };
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..=parts.len()), random.usize(..spare.len()));
        let end = parts.len().min(at + 1);
        let replacement = match random.u8(..12) {
            0 => Vec::new(),
            1 => vec![std::slice::from_ref(pick(random, BYTES))],
            2 => parts[at..parts.len().min(at + random.usize(1..6))].repeat(random.usize(2..40)),
            3 => spare[from..spare.len().min(from + random.usize(1..12))].to_vec(),
            4 | 5 if parts.get(at).is_some_and(|part| part[0].is_ascii_digit()) => {
                vec![pick(random, &NUMBERS).as_bytes()]
            }
            6 if random.bool() => {
                parts.truncate(at);
                continue;
            }
            // A word in place of a word, or a mark in place of a mark, often still parses.
            _ => {
                let is_word = |part: &[u8]| part[0].is_ascii_alphanumeric();
                let is_alike = |part: &&[u8]| parts.get(at).is_none_or(|old| is_word(old) == is_word(part));
                spare[from..].iter().copied().find(is_alike).into_iter().collect()
            }
        };
        parts.splice(at..end, replacement);
    }
    parts.concat()
}

/// A document that keeps its shape, but whose numbers and lists no longer agree with each other.
pub fn mutate_json(random: &mut Rng, document: &Value) -> Vec<u8> {
    fn damage(random: &mut Rng, value: &mut Value, rarity: u32) {
        match value {
            Value::Number(_) if random.u32(..rarity) == 0 => {
                *value = (*pick(random, &[0, 1, 2, 7, 1000, u32::MAX.into(), u64::from(u32::MAX) - 1])).into();
            }
            Value::String(text) if random.u32(..rarity * 4) == 0 => *text = (*pick(random, &["", "é", "\n"])).into(),
            Value::Array(items) if random.u32(..rarity) == 0 => items.truncate(random.usize(..=items.len())),
            Value::Array(items) => items.iter_mut().for_each(|item| damage(random, item, rarity)),
            Value::Object(fields) => {
                fields.iter_mut().filter(|(name, _)| *name != "version").for_each(|(_, it)| damage(random, it, rarity));
            }
            _ => {}
        }
    }
    let (mut document, rarity) = (document.clone(), *pick(random, &[10, 100, 1000]));
    damage(random, &mut document, rarity);
    document.to_string().into_bytes()
}
