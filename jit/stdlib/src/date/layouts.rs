//! The absolute dates and times that `strtotime` knows, and a matcher for them.
//!
//! In a layout, a letter is a field. `<…>` is any run of those bytes, `[…]` is one of them, and
//! `(…)` is at most one.

use super::calendar::*;

const DATES: &[&str] = &[
    "m/d",
    "m/d/y",
    "Y/m/d(/)",
    "X-M-D",
    "Y-m",
    "y-m-d",
    "d< \t.->F< .->y",
    "d[.\t-]m[.-]Y",
    "d[.\t]m.x",
    "F< .\t->Y",
    "Y< .\t->F",
    "F< .\t->d[,.stndrh\t ]<,.stndrh\t >y",
    "F< .\t->d$",
    "d< .\t->F",
    "YMD",
    "Y(.-)j",
    "F-D-y",
    "y-F-D",
    "Y(-)[w]W(-)N",
    "Y(-)[w]W",
];

const TIMES: &[&str] = &[
    "h< \t>A",
    "h[:.]I< \t>A",
    "h[:.]i[:.]S< \t>A",
    "h:I:S[:.]f< \t>A",
    "[t]H",
    "(t)H[:.]i",
    "(t)H[:.]i[:.]s",
    "(t)H[:.]i[:.]s.f",
    "(t)GI",
    "(t)GIS",
];

/// Those that have both, where the parts wouldn't be found one after the other.
const BOTH: &[&str] = &[
    "YMD(t)GIS",
    "YMD[t]H:I:S",
    "Y:M:D G:I:S",
    "d/F/Y:H:I:S",
    "F< .\t->d[,.stndrh\t ]<,.stndrh\t >H[:.]i",
    "F< .\t->d[,.stndrh\t ]<,.stndrh\t >H[:.]i[:.]s",
    "F< .\t->d[,.stndrh\t ]<,.stndrh\t >h[:.]I< \t>A",
];

/// Only what no time is a better reading of.
const LAST_RESORTS: &[&str] = &["Y", "F"];

#[derive(Clone, Copy, Default)]
pub struct Found {
    pub fields: [Option<i128>; 7],
    pub iso_week: Option<(i128, i128)>,
    pub length: usize,
}

pub fn month_named(word: &[u8]) -> Option<i128> {
    let is_named =
        |name: &&str| [name.len(), 3].iter().any(|&length| name.as_bytes()[..length].eq_ignore_ascii_case(word));
    let roman = || "i ii iii iv v vi vii viii ix x xi xii".split(' ').position(|numeral| numeral.as_bytes() == word);
    MONTHS.iter().position(is_named).or((word == b"sept").then_some(8)).or_else(roman).map(|index| index as i128 + 1)
}

pub fn number(digits: &[u8]) -> i128 {
    digits.iter().take(19).fold(0, |number, digit| number * 10 + i128::from(digit - b'0'))
}

pub fn fraction_micros(digits: &[u8]) -> i128 {
    number(&[digits, b"000000"].concat()[..6])
}

/// The lengths and the values that a numeric field may have, and which field it is.
fn numeric_field(letter: u8) -> Option<(std::ops::RangeInclusive<usize>, std::ops::RangeInclusive<i128>, usize)> {
    Some(match letter {
        b'Y' => (4..=4, 0..=9999, YEAR),
        b'y' => (1..=4, 0..=9999, YEAR),
        b'x' => (2..=2, 0..=99, YEAR),
        b'm' => (1..=2, 0..=12, MONTH),
        b'M' => (2..=2, 0..=12, MONTH),
        b'd' => (1..=2, 0..=31, DATE),
        b'D' => (2..=2, 0..=31, DATE),
        b'j' => (3..=3, 1..=366, DATE),
        b'W' => (2..=2, 1..=53, DATE),
        b'N' => (1..=1, 0..=7, DATE),
        b'H' => (1..=2, 0..=24, HOUR),
        b'G' => (2..=2, 0..=24, HOUR),
        b'h' => (1..=2, 1..=12, HOUR),
        b'i' => (1..=2, 0..=59, MINUTE),
        b'I' => (2..=2, 0..=59, MINUTE),
        b's' => (1..=2, 0..=60, SECOND),
        b'S' => (2..=2, 0..=60, SECOND),
        _ => return None,
    })
}

fn match_layout(layout: &[u8], text: &[u8], mut found: Found) -> Option<Found> {
    let Some((&letter, mut layout)) = layout.split_first() else { return Some(found) };
    let rest = &text[found.length..];
    let run = |from: usize, wanted: &dyn Fn(&u8) -> bool| rest[from..].iter().take_while(|byte| wanted(byte)).count();
    let digits = run(0, &u8::is_ascii_digit);
    if let Some((lengths, values, field)) = numeric_field(letter) {
        return lengths.rev().filter(|&length| length <= digits && values.contains(&number(&rest[..length]))).find_map(
            |length| {
                let (value, mut found) = (number(&rest[..length]), found);
                match letter {
                    b'W' => found.iso_week = Some((value, 1)),
                    b'N' => found.iso_week = found.iso_week.map(|(week, _)| (week, value)),
                    _ => found.fields[field] = Some(if field == YEAR && length < 4 { full_year(value) } else { value }),
                }
                let has_suffix =
                    letter == b'd' && matches!(rest.get(length..length + 2), Some(b"st" | b"nd" | b"rd" | b"th"));
                found.length += length + if has_suffix { 2 } else { 0 };
                match_layout(layout, text, found)
            },
        );
    }
    found.length += match letter {
        b'<' | b'[' | b'(' => {
            let set = layout.split_off(..=layout.iter().position(|byte| b">])".contains(byte))?)?;
            let count = run(0, &|byte| set[..set.len() - 1].contains(byte));
            if letter == b'<' { count } else { Some(count.min(1)).filter(|&count| count == 1 || letter == b'(')? }
        }
        b'$' => Some(run(0, &|byte| b",.\t ".contains(byte))).filter(|&count| count > 0 || rest.is_empty())?,
        b'F' => {
            let length = run(0, &u8::is_ascii_alphabetic);
            found.fields[MONTH] =
                Some(month_named(&rest[..length]).filter(|_| length >= 3 || found.length > 0 || !layout.is_empty())?);
            length
        }
        b'X' => {
            let sign = usize::from(matches!(rest, [b'+' | b'-', ..]));
            let length =
                Some(run(sign, &u8::is_ascii_digit)).filter(|&length| length == 4 || length > 4 && sign == 1)?;
            found.fields[YEAR] = Some(number(&rest[sign..sign + length]) * if rest[0] == b'-' { -1 } else { 1 });
            sign + length
        }
        b'f' if digits > 0 => {
            found.fields[MICRO] = Some(fraction_micros(&rest[..digits]));
            digits
        }
        b'A' => {
            let is_pm = *rest.first().filter(|first| b"ap".contains(first))? == b'p';
            let length = 1 + [".m.", ".m", "m.", "m"].iter().find(|end| rest[1..].starts_with(end.as_bytes()))?.len();
            found.fields[HOUR] = Some(found.fields[HOUR]? % 12 + if is_pm { 12 } else { 0 });
            Some(length).filter(|&length| !rest.get(length).is_some_and(u8::is_ascii_alphabetic))?
        }
        _ => (rest.first() == Some(&letter) && letter != b'f').then_some(1)?,
    };
    match_layout(layout, text, found)
}

/// The longest date or time at the start of some lower-case text. Of equals, it is the first listed.
pub fn longest(text: &[u8], has_time: bool) -> Option<Found> {
    let years_first = if has_time { LAST_RESORTS } else { &[] };
    let layouts = [years_first, TIMES, DATES, BOTH, LAST_RESORTS].into_iter().flatten();
    layouts
        .rev()
        .filter_map(|layout| match_layout(layout.as_bytes(), text, Found::default()))
        .max_by_key(|found| found.length)
}
