//! Rounding, and numbers formatted for people.

use crate::common::*;

constants! { Int: PHP_ROUND_HALF_UP = 1, PHP_ROUND_HALF_DOWN = 2, PHP_ROUND_HALF_EVEN = 3, PHP_ROUND_HALF_ODD = 4 }

#[derive(Clone, Copy)]
enum Mode {
    HalfAwayFromZero,
    HalfTowardsZero,
    HalfEven,
    HalfOdd,
    PositiveInfinity,
    NegativeInfinity,
    TowardsZero,
    AwayFromZero,
}

/// The cases of `RoundingMode`, in the order of the integers that stand for them, from 1.
const MODES: [(&str, Mode); 8] = [
    ("HalfAwayFromZero", Mode::HalfAwayFromZero),
    ("HalfTowardsZero", Mode::HalfTowardsZero),
    ("HalfEven", Mode::HalfEven),
    ("HalfOdd", Mode::HalfOdd),
    ("PositiveInfinity", Mode::PositiveInfinity),
    ("NegativeInfinity", Mode::NegativeInfinity),
    ("TowardsZero", Mode::TowardsZero),
    ("AwayFromZero", Mode::AwayFromZero),
];

impl Mode {
    fn of(value: &Value) -> Option<Self> {
        let found = match value.as_object() {
            Some(case) => {
                let name = case.slot_value(0).into_str().ok()?;
                MODES.iter().find(|(known, _)| known.as_bytes() == &*name)
            }
            None => MODES.get(usize::try_from(value.as_int()?).ok()?.checked_sub(1)?),
        };
        found.map(|(_, mode)| *mode)
    }
}

#[builtin]
#[intrinsic(Floor)]
fn floor(num: Number) -> f64 {
    num.to_float().floor()
}

#[builtin]
#[intrinsic(Ceil)]
fn ceil(num: Number) -> f64 {
    num.to_float().ceil()
}

#[builtin]
fn round(
    vm: &mut Vm,
    num: Number,
    #[default(0)] precision: i64,
    #[typed("RoundingMode|int")]
    #[default(PHP_ROUND_HALF_UP)]
    mode: &Value,
) -> Result<f64> {
    let mode = Mode::of(mode).ok_or_else(|| vm.invalid(3, "must be a valid rounding mode (RoundingMode::*)"))?;
    Ok(match num {
        Number::Int(int) if precision >= 0 => int as f64,
        _ => round_to(num.to_float(), precision, mode),
    })
}

fn power_of_ten(exponent: u64) -> f64 {
    // Up to here, every product is exact.
    if exponent <= 22 { (0..exponent).fold(1.0, |power, _| power * 10.0) } else { 10f64.powf(exponent as f64) }
}

/// Rounds the decimal that a float was written as, rather than its exact value: 0.285 becomes 0.29.
///
/// Scaling the float would add error. So the candidates are scaled back, and compared with the original.
fn round_to(value: f64, places: i64, mode: Mode) -> f64 {
    if !value.is_finite() || value == 0.0 {
        return value;
    }
    let (magnitude, factor) = (value.abs(), power_of_ten(places.unsigned_abs()));
    let unscale = |scaled: f64| if places > 0 { scaled / factor } else { scaled * factor };
    let mut whole = if places > 0 { magnitude * factor } else { magnitude / factor }.floor();
    if unscale(whole + 1.0) == magnitude {
        whole += 1.0;
    }
    if whole >= 1e16 {
        return value;
    }
    let (half, is_inexact) = (unscale(whole + 0.5), magnitude > unscale(whole));
    let goes_up = match mode {
        Mode::HalfAwayFromZero => magnitude >= half,
        Mode::HalfTowardsZero => magnitude > half,
        Mode::HalfEven => magnitude > half || magnitude == half && whole % 2.0 == 1.0,
        Mode::HalfOdd => magnitude > half || magnitude == half && whole % 2.0 == 0.0,
        Mode::PositiveInfinity => is_inexact && value > 0.0,
        Mode::NegativeInfinity => is_inexact && value < 0.0,
        Mode::TowardsZero => false,
        Mode::AwayFromZero => is_inexact,
    };
    let rounded = whole + f64::from(u8::from(goes_up));
    let result = match places.unsigned_abs() {
        ..23 => unscale(rounded),
        _ => format!("{rounded}e{}", places.saturating_neg()).parse().unwrap_or(magnitude),
    };
    if result.is_finite() { result.copysign(value) } else { value }
}

/// The digits of an integer's magnitude, rounded to a multiple of `10^-places` if that is negative.
fn rounded_digits(int: i64, places: i64) -> String {
    let unit = 10u128.pow(places.clamp(-30, 0).unsigned_abs() as u32);
    ((u128::from(int.unsigned_abs()) + unit / 2) / unit * unit).to_string()
}

#[builtin]
fn number_format(
    vm: &mut Vm,
    num: Number,
    #[default(0)] decimals: i64,
    #[default(".")] decimal_separator: Option<&[u8]>,
    #[default(",")] thousands_separator: Option<&[u8]>,
) -> Result<Vec<u8>> {
    let places = span::to_size(decimals.min(i32::MAX.into()));
    vm.reserve(places, 1)?;
    let digits = match num {
        Number::Int(int) => rounded_digits(int, decimals),
        Number::Float(float) if float.is_nan() => return Ok("nan".into()),
        Number::Float(float) if float.is_infinite() => return Ok(if float < 0.0 { "-inf" } else { "inf" }.into()),
        Number::Float(float) => match ops::exact_int(float) {
            Some(int) => rounded_digits(int, decimals),
            None => format!("{:.*}", places.min(500), round_to(float.abs(), decimals, Mode::HalfAwayFromZero)),
        },
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut out = Vec::with_capacity(digits.len() + 8);
    if num.to_float() < 0.0 && digits.bytes().any(|digit| digit > b'0') {
        out.push(b'-');
    }
    for (index, group) in whole.as_bytes().rchunks(3).rev().enumerate() {
        if index > 0 {
            out.extend_from_slice(thousands_separator.unwrap_or(b","));
            vm.pace_output(&out)?;
        }
        out.extend_from_slice(group);
    }
    if places > 0 {
        out.extend_from_slice(decimal_separator.unwrap_or(b"."));
        out.extend(fraction.bytes().chain(std::iter::repeat(b'0')).take(places));
    }
    Ok(out)
}
