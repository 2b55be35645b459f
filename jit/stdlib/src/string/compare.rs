//! Ordering strings, and measuring how alike they are.

use std::cmp::Ordering;

use super::is_space;
use crate::common::*;

/// The difference of the first bytes that differ, or else the order of the lengths.
#[inline]
fn difference(a: &[u8], b: &[u8], fold: impl Fn(&u8) -> u8) -> i32 {
    let mut differences = a.iter().zip(b).map(|(a, b)| i32::from(fold(a)) - i32::from(fold(b)));
    differences.find(|&difference| difference != 0).unwrap_or(a.len().cmp(&b.len()) as i32)
}

fn prefix(text: &[u8], length: usize) -> &[u8] {
    &text[..length.min(text.len())]
}

#[builtin("strcmp", "strcoll")]
fn strcmp(string1: &[u8], string2: &[u8]) -> i32 {
    const WORD: usize = size_of::<u64>();
    let words = string1.as_chunks::<WORD>().0.iter().zip(string2.as_chunks::<WORD>().0);
    let shared = words.take_while(|(a, b)| a == b).count() * WORD;
    difference(&string1[shared..], &string2[shared..], |&byte| byte)
}

#[builtin]
pub fn strcasecmp(string1: &[u8], string2: &[u8]) -> i32 {
    difference(string1, string2, u8::to_ascii_lowercase)
}

#[builtin]
fn strncmp(vm: &mut Leaf, string1: &[u8], string2: &[u8], length: i64) -> Result<i32> {
    vm.non_negative(3, length).map(|length| strcmp(prefix(string1, length), prefix(string2, length)))
}

#[builtin]
fn strncasecmp(vm: &mut Leaf, string1: &[u8], string2: &[u8], length: i64) -> Result<i32> {
    vm.non_negative(3, length).map(|length| strcasecmp(prefix(string1, length), prefix(string2, length)))
}

#[builtin]
fn substr_compare(
    vm: &mut Leaf,
    haystack: &[u8],
    needle: &[u8],
    offset: i64,
    length: Option<i64>,
    #[default(false)] case_insensitive: bool,
) -> Result<i32> {
    let length = length.map_or(Ok(usize::MAX), |length| vm.non_negative(4, length))?;
    vm.require(length == 0 || offset <= haystack.len() as i64, 3, "must be contained in argument #1 ($haystack)")?;
    let (a, b) = (prefix(&haystack[span::clamped(haystack.len(), offset, None)], length), prefix(needle, length));
    Ok(if case_insensitive { strcasecmp(a, b) } else { strcmp(a, b) })
}

#[builtin]
fn strnatcmp(string1: &[u8], string2: &[u8]) -> i32 {
    natural_order(string1, string2, false) as i32
}

#[builtin]
fn strnatcasecmp(string1: &[u8], string2: &[u8]) -> i32 {
    natural_order(string1, string2, true) as i32
}

/// Orders runs of digits by their value, so that `img2` comes before `img10`.
pub fn natural_order<'a>(mut a: &'a [u8], mut b: &'a [u8], ignores_case: bool) -> Ordering {
    fn take_while<'t>(text: &mut &'t [u8], wanted: impl Fn(u8) -> bool) -> &'t [u8] {
        let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count());
        *text = rest;
        taken
    }
    let first =
        |text: &[u8]| text.first().map_or(0, |byte| if ignores_case { byte.to_ascii_uppercase() } else { *byte });
    for text in [&mut a, &mut b] {
        while matches!(text, [b'0', b'0'..=b'9', ..]) {
            *text = &text[1..];
        }
    }
    while !a.is_empty() && !b.is_empty() {
        take_while(&mut a, is_space);
        take_while(&mut b, is_space);
        if first(a).is_ascii_digit() && first(b).is_ascii_digit() {
            let [x, y] = [&mut a, &mut b].map(|text| take_while(text, |byte| byte.is_ascii_digit()));
            // A leading zero makes the run a fraction, which is compared from the left.
            let order = if x[0] == b'0' || y[0] == b'0' { x.cmp(y) } else { (x.len(), x).cmp(&(y.len(), y)) };
            if order.is_ne() {
                return order;
            }
            if a.is_empty() || b.is_empty() {
                break;
            }
        }
        if first(a) != first(b) {
            return first(a).cmp(&first(b));
        }
        (a, b) = (a.get(1..).unwrap_or_default(), b.get(1..).unwrap_or_default());
    }
    b.is_empty().cmp(&a.is_empty())
}

#[builtin]
fn levenshtein(
    vm: &mut Vm,
    string1: &[u8],
    string2: &[u8],
    #[default(1)] insertion_cost: i64,
    #[default(1)] replacement_cost: i64,
    #[default(1)] deletion_cost: i64,
) -> Result<i64> {
    vm.reserve(string2.len(), size_of::<i64>())?;
    let mut row: Vec<i64> = (0..=string2.len() as i64).map(|count| count.wrapping_mul(insertion_cost)).collect();
    for a in string1 {
        vm.pace_bytes(string2.len())?;
        let mut diagonal = row[0];
        row[0] = diagonal.wrapping_add(deletion_cost);
        for (column, b) in string2.iter().enumerate() {
            let replaced = diagonal.wrapping_add(if a == b { 0 } else { replacement_cost });
            diagonal = row[column + 1];
            row[column + 1] =
                replaced.min(diagonal.wrapping_add(deletion_cost)).min(row[column].wrapping_add(insertion_cost));
        }
    }
    Ok(row[string2.len()])
}

#[builtin]
fn similar_text(vm: &mut Vm, string1: &[u8], string2: &[u8], percent: Option<&Ref>) -> Result<usize> {
    let (mut common, mut pending) = (0, vec![(string1, string2)]);
    while let Some((a, b)) = pending.pop() {
        let (mut longest, mut improvements) = ((0, 0, 0), 0);
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            let length = a[i..].iter().zip(&b[j..]).take_while(|(a, b)| a == b).count();
            vm.pace_bytes(length)?;
            if length > longest.2 {
                (longest, improvements) = ((i, j, length), improvements + 1);
            }
        }
        let (i, j, length) = longest;
        common += length;
        // If the first match found was the longest, nothing before it matches.
        pending.extend((improvements > 1).then(|| (&a[..i], &b[..j])));
        pending.extend((length > 0).then(|| (&a[i + length..], &b[j + length..])));
    }
    vm.give_back(percent, common as f64 * 200.0 / (string1.len() + string2.len()).max(1) as f64)?;
    Ok(common)
}

#[builtin]
fn soundex(string: &[u8]) -> Vec<u8> {
    // A vowel separates equal codes; H and W don't.
    const CODES: &[u8; 26] = b"0123012-02245501262301-202";
    let (mut code, mut last) = (Vec::new(), 0);
    for letter in string.iter().filter(|byte| byte.is_ascii_alphabetic()).map(u8::to_ascii_uppercase) {
        let digit = CODES[usize::from(letter - b'A')];
        if code.is_empty() {
            code.push(letter);
        } else if digit == b'-' {
            continue;
        } else if digit != last && digit != b'0' {
            code.push(digit);
        }
        if code.len() == 4 {
            break;
        }
        last = digit;
    }
    if !string.is_empty() {
        code.resize(4, b'0');
    }
    code
}
