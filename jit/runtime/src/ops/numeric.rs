//! Numeric strings.

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

/// How much of a string is a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeric {
    /// All of it, apart from white space on either side.
    Whole(Number),
    /// Its start, as in `"5 apples"`.
    Leading(Number),
    No,
}

impl Number {
    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        value.as_int().map(Self::Int).or_else(|| value.as_float().map(Self::Float))
    }

    #[inline(always)]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(int) => int.into(),
            Number::Float(float) => float.into(),
        }
    }
}

impl Numeric {
    #[inline]
    pub fn whole(self) -> Option<Number> {
        if let Self::Whole(number) = self { Some(number) } else { None }
    }

    /// The number that a cast gives.
    #[inline]
    pub fn or_zero(self) -> Number {
        match self {
            Self::Whole(number) | Self::Leading(number) => number,
            Self::No => Number::Int(0),
        }
    }
}

/// Whether a byte may surround a number.
#[inline]
pub fn is_numeric_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Reads a decimal number. An integer that doesn't fit becomes a float.
#[inline]
pub fn parse_numeric(text: &[u8]) -> Numeric {
    // Most strings are ruled out by their first byte.
    if text.first().is_none_or(|&first| first > b'9') {
        return Numeric::No;
    }
    plain_decimal(text).map_or_else(|| scan(text), Numeric::Whole)
}

/// A short run of digits, with perhaps a point among them.
#[inline]
fn plain_decimal(text: &[u8]) -> Option<Number> {
    /// So many digits fit in an integer, and so many in a float exactly.
    const INT_DIGITS: usize = 18;
    const FLOAT_DIGITS: usize = 15;
    let (mut digits, mut point) = (0i64, None);
    for (at, &byte) in (text.len() <= INT_DIGITS).then_some(text)?.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() && at > 0 && text.len() <= FLOAT_DIGITS => point = Some(at),
            _ => return None,
        }
    }
    // Both numbers are exact, so their quotient is correctly rounded.
    let scale = |point: usize| 10i64.pow((text.len() - point - 1) as u32) as f64;
    Some(point.map_or(Number::Int(digits), |point| Number::Float(digits as f64 / scale(point))))
}

#[inline(never)]
fn scan(text: &[u8]) -> Numeric {
    let digits_end = |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let after_sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));

    let start = text.iter().take_while(|&&byte| is_numeric_space(byte)).count();
    let int_start = after_sign(start);
    let int_end = digits_end(int_start);
    let mut end = if text.get(int_end) == Some(&b'.') { digits_end(int_end + 1) } else { int_end };
    if int_end == int_start && end <= int_end + 1 {
        return Numeric::No;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && text.get(after_sign(end + 1)).is_some_and(u8::is_ascii_digit) {
        end = digits_end(after_sign(end + 1));
    }

    let int = if end == int_end { parse_int(&text[int_start..end], text[start] == b'-') } else { None };
    let float = || str::from_utf8(&text[start..end]).ok().and_then(|text| text.parse().ok()).unwrap_or(0.0);
    let number = int.map_or_else(|| Number::Float(float()), Number::Int);
    if text[end..].iter().all(|&byte| is_numeric_space(byte)) {
        Numeric::Whole(number)
    } else {
        Numeric::Leading(number)
    }
}

fn parse_int(digits: &[u8], is_negative: bool) -> Option<i64> {
    // Counting down reaches the least integer, which has no positive counterpart.
    let negated =
        digits.iter().try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_sub(i64::from(digit - b'0')))?;
    if is_negative { Some(negated) } else { negated.checked_neg() }
}
