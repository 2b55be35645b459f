//! Numbers as text.

use std::io::Write;

use smallvec::SmallVec;

use crate::Str;

type Text = SmallVec<[u8; 32]>;

/// The magnitude of a finite float, as `0.digits × 10^point`.
pub struct Decimal {
    /// ASCII, without zeros at either end. Zero itself is `0` with the point after it.
    pub digits: Text,
    pub point: i32,
}

impl Decimal {
    /// The fewest digits that read back as the same float.
    pub fn shortest(float: f64) -> Self {
        Self::of_few_decimals(float.abs())
            .unwrap_or_else(|| Self::parse(ryu::Buffer::new().format_finite(float.abs()).as_bytes()))
    }

    /// Most floats that get printed are whole numbers of millionths. No two texts of 15 digits read as
    /// one float, so if that one reads back, it is the shortest.
    fn of_few_decimals(magnitude: f64) -> Option<Self> {
        let millionths = (magnitude < 1e9).then_some((magnitude * 1e6 + 0.5) as i64)?;
        let mut buffer = itoa::Buffer::new();
        let text = (millionths as f64 / 1e6 == magnitude).then(|| buffer.format(millionths).as_bytes())?;
        let last = text.iter().rposition(|&digit| digit != b'0')?;
        Some(Self { digits: Text::from_slice(&text[..=last]), point: text.len() as i32 - 6 })
    }

    /// Correctly rounded to at most `count` significant digits.
    pub fn rounded(float: f64, count: usize) -> Self {
        // Any 15 digits survive the trip through a normal float, so short ones are already rounded.
        if count <= 15 && float.is_normal() {
            let shortest = Self::shortest(float);
            if shortest.digits.len() <= count {
                return shortest;
            }
        }
        // No float has more significant digits than this.
        let mut buffer = [0; 800];
        let mut rest = &mut buffer[..];
        write!(rest, "{:.*e}", count.clamp(1, 780) - 1, float.abs()).expect("the buffer fits any float");
        let unused = rest.len();
        Self::parse(&buffer[..buffer.len() - unused])
    }

    /// Reads `12.5` or `1.25e1`.
    fn parse(text: &[u8]) -> Self {
        let (mantissa, exponent) = text.split_at(text.iter().position(|&byte| byte == b'e').unwrap_or(text.len()));
        let exponent = exponent.get(1..).and_then(|text| str::from_utf8(text).ok()?.parse().ok()).unwrap_or(0);
        let point = mantissa.iter().position(|&byte| byte == b'.').unwrap_or(mantissa.len()) as i32;
        let all_digits = mantissa.iter().copied().filter(|&byte| byte != b'.');
        let zeros = all_digits.clone().take_while(|&byte| byte == b'0').count();
        let mut digits: Text = all_digits.skip(zeros).collect();
        match digits.iter().rposition(|&byte| byte != b'0') {
            Some(last) => digits.truncate(last + 1),
            None => return Self { digits: Text::from_slice(b"0"), point: 1 },
        }
        Self { digits, point: point + exponent - zeros as i32 }
    }
}

#[inline]
pub fn int_to_str(int: i64) -> Str {
    itoa::Buffer::new().format(int).into()
}

/// A float as PHP prints it under a `precision` setting, where -1 asks for the shortest form.
pub fn float_to_str(float: f64, precision: i32) -> Str {
    float_text(float, precision)[..].into()
}

/// Appends what [`float_to_str`] gives.
pub fn write_float(out: &mut Vec<u8>, float: f64, precision: i32) {
    out.extend_from_slice(&float_text(float, precision));
}

fn float_text(float: f64, precision: i32) -> Text {
    let mut out = Text::new();
    if float.is_sign_negative() && !float.is_nan() {
        out.push(b'-');
    }
    if !float.is_finite() {
        out.extend_from_slice(if float.is_nan() { b"NAN" } else { b"INF" });
        return out;
    }
    let (Decimal { digits, point }, widest) = match precision {
        ..0 => (Decimal::shortest(float), SHORTEST_WIDTH),
        _ => (Decimal::rounded(float, precision.max(1) as usize), precision.max(1)),
    };
    let zeros = |count: i32| std::iter::repeat_n(b'0', count as usize);
    if point < -3 || point > widest {
        out.extend([digits[0], b'.']);
        out.extend_from_slice(if digits.len() > 1 { &digits[1..] } else { b"0" });
        out.extend_from_slice(if point > 0 { b"E+" } else { b"E" });
        out.extend_from_slice(itoa::Buffer::new().format(point - 1).as_bytes());
    } else if point <= 0 {
        out.extend_from_slice(b"0.");
        out.extend(zeros(-point));
        out.extend_from_slice(&digits);
    } else if let Some((whole, fraction @ [_, ..])) = digits.split_at_checked(point as usize) {
        out.extend_from_slice(whole);
        out.push(b'.');
        out.extend_from_slice(fraction);
    } else {
        out.extend_from_slice(&digits);
        out.extend(zeros(point - digits.len() as i32));
    }
    out
}

/// How many digits the shortest form may have before its point, without using an exponent.
const SHORTEST_WIDTH: i32 = 17;
