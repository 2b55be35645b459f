//! `bcadd` and its kin.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use super::decimal::{Decimal, power_of_ten};
use crate::common::*;

pub const SETTINGS: &[Setting] = &[Setting::new("bcmath.scale", "0").checked(|_, value| {
    Ok(lossy(value).parse::<i64>().ok().is_none_or(|scale| (0..=i32::MAX.into()).contains(&scale)))
})];

/// No limit can interrupt one operation, so its numbers are kept to a size that takes about a second.
const MAX_DIGITS: u64 = 500_000;

fn check_size(vm: &mut Vm, digits: u64) -> Result<()> {
    if digits > MAX_DIGITS {
        return Err(vm.throw_here("ValueError", &format!("A number cannot have more than {MAX_DIGITS} digits")));
    }
    vm.pace(digits as usize)
}

fn number(vm: &mut Vm, position: usize, text: &[u8]) -> Result<Decimal> {
    check_size(vm, text.len() as u64)?;
    Decimal::parse(text).ok_or_else(|| vm.invalid(position, "is not well-formed"))
}

fn whole_number(vm: &mut Vm, position: usize, text: &[u8]) -> Result<BigInt> {
    let number = number(vm, position, text)?;
    vm.require(number.scale == 0, position, "cannot have a fractional part").map(|()| number.units)
}

fn valid_scale(vm: &mut Vm, position: usize, scale: i64) -> Result<u32> {
    vm.require((0..=i32::MAX.into()).contains(&scale), position, "must be between 0 and 2147483647")?;
    Ok(scale as u32)
}

fn scale_of(vm: &mut Vm, position: usize, given: Option<i64>) -> Result<u32> {
    let scale = valid_scale(vm, position, given.unwrap_or(vm.ini.int("bcmath.scale")))?;
    check_size(vm, scale.into()).map(|()| scale)
}

fn operands(vm: &mut Vm, first: &[u8], second: &[u8], scale: Option<i64>) -> Result<(Decimal, Decimal, u32)> {
    let scale = scale_of(vm, 3, scale)?;
    Ok((number(vm, 1, first)?, number(vm, 2, second)?, scale))
}

fn refuse_zero(vm: &mut Vm, is_zero: bool, message: &str) -> Result<()> {
    if is_zero { Err(vm.throw("DivisionByZeroError", message)) } else { Ok(()) }
}

#[builtin]
fn bcadd(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<String> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    Ok(left.combine(&right, |left, right| left + right).spell(scale))
}

#[builtin]
fn bcsub(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<String> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    Ok(left.combine(&right, |left, right| left - right).spell(scale))
}

#[builtin]
fn bcmul(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<String> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    Ok(Decimal { units: left.units * right.units, scale: left.scale + right.scale }.spell(scale))
}

#[builtin]
fn bcdiv(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<String> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    refuse_zero(vm, right.is_zero(), "Division by zero")?;
    Ok(left.divide(&right, scale).spell(scale))
}

#[builtin]
fn bcmod(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<String> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    refuse_zero(vm, right.is_zero(), "Modulo by zero")?;
    Ok(left.combine(&right, |left, right| left % right).spell(scale))
}

#[builtin]
fn bcdivmod(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<Array> {
    Ok(list![bcdiv(vm, num1, num2, Some(0))?, bcmod(vm, num1, num2, scale)?])
}

#[builtin]
fn bccomp(vm: &mut Vm, num1: &[u8], num2: &[u8], scale: Option<i64>) -> Result<i64> {
    let (left, right, scale) = operands(vm, num1, num2, scale)?;
    Ok(left.at_scale(scale).cmp(&right.at_scale(scale)) as i64)
}

#[builtin]
fn bcpow(vm: &mut Vm, num: &[u8], exponent: &[u8], scale: Option<i64>) -> Result<String> {
    let scale = scale_of(vm, 3, scale)?;
    let base = number(vm, 1, num)?;
    let exponent = whole_number(vm, 2, exponent)?.to_i64().ok_or_else(|| vm.invalid(2, "is too large"))?;
    refuse_zero(vm, base.is_zero() && exponent < 0, "Negative power of zero")?;
    // For 0, 1 and -1, only whether the exponent is odd matters.
    let is_trivial = base.scale == 0 && base.units.bits() <= 1;
    let times =
        if is_trivial { exponent.unsigned_abs().min(2 + (exponent & 1) as u64) } else { exponent.unsigned_abs() };
    check_size(vm, times.saturating_mul(base.units.bits()) / 4)?;
    check_size(vm, times.saturating_mul(base.scale.into()))?;
    let power = Decimal { units: base.units.pow(times as u32), scale: base.scale * times as u32 };
    Ok(if exponent < 0 { Decimal::whole(1.into()).divide(&power, scale) } else { power }.spell(scale))
}

#[builtin]
fn bcpowmod(vm: &mut Vm, num: &[u8], exponent: &[u8], modulus: &[u8], scale: Option<i64>) -> Result<String> {
    let scale = scale_of(vm, 4, scale)?;
    let (base, exponent) = (whole_number(vm, 1, num)?, whole_number(vm, 2, exponent)?);
    vm.require(!exponent.is_negative(), 2, "must be greater than or equal to 0")?;
    let modulus = whole_number(vm, 3, modulus)?;
    refuse_zero(vm, modulus.is_zero(), "Modulo by zero")?;
    let (base, mut result) = (base % &modulus, BigInt::from(1) % &modulus);
    for bit in (0..exponent.bits()).rev() {
        vm.pace(modulus.bits() as usize)?;
        result = &result * &result % &modulus;
        if exponent.bit(bit) {
            result = result * &base % &modulus;
        }
    }
    Ok(Decimal::whole(result).spell(scale))
}

#[builtin]
fn bcsqrt(vm: &mut Vm, num: &[u8], scale: Option<i64>) -> Result<String> {
    let scale = scale_of(vm, 2, scale)?;
    let square = number(vm, 1, num)?;
    vm.require(!square.units.is_negative(), 1, "must be greater than or equal to 0")?;
    Ok(Decimal { units: square.at_scale(2 * scale).sqrt(), scale }.spell(scale))
}

#[builtin]
fn bcscale(vm: &mut Vm, scale: Option<i64>) -> Result<i64> {
    let old = vm.ini.int("bcmath.scale");
    if let Some(scale) = scale {
        let scale = valid_scale(vm, 1, scale)?;
        vm.change_ini(b"bcmath.scale", scale.to_string().as_bytes())?;
    }
    Ok(old)
}

/// `mode` is the name of a case of `RoundingMode`.
fn round(number: &Decimal, precision: i64, mode: &[u8]) -> String {
    let scale = precision.max(0) as u32;
    let Ok(dropped @ 1..) = u32::try_from(i64::from(number.scale) - precision) else { return number.spell(scale) };
    let unit = power_of_ten(dropped);
    let (kept, rest) = number.units.div_rem(&unit);
    let goes_away_from_zero = match (mode, (rest.abs() * 2u8).cmp(&unit)) {
        _ if rest.is_zero() => false,
        (b"TowardsZero", _) => false,
        (b"AwayFromZero", _) => true,
        (b"NegativeInfinity", _) => rest.is_negative(),
        (b"PositiveInfinity", _) => rest.is_positive(),
        (b"HalfTowardsZero", Ordering::Equal) => false,
        (b"HalfEven", Ordering::Equal) => kept.is_odd(),
        (b"HalfOdd", Ordering::Equal) => kept.is_even(),
        (_, half) => half.is_ge(),
    };
    let rounded = if goes_away_from_zero { kept + rest.signum() } else { kept };
    Decimal { units: rounded * unit, scale: number.scale }.spell(scale)
}

#[builtin]
fn bcfloor(vm: &mut Vm, num: &[u8]) -> Result<String> {
    Ok(round(&number(vm, 1, num)?, 0, b"NegativeInfinity"))
}

#[builtin]
fn bcceil(vm: &mut Vm, num: &[u8]) -> Result<String> {
    Ok(round(&number(vm, 1, num)?, 0, b"PositiveInfinity"))
}

#[builtin]
fn bcround(
    vm: &mut Vm,
    num: &[u8],
    #[default(0)] precision: i64,
    #[typed("RoundingMode")]
    #[optional("RoundingMode::HalfAwayFromZero")]
    mode: Option<&Object>,
) -> Result<String> {
    check_size(vm, precision.unsigned_abs())?;
    let mode = mode.and_then(|mode| mode.slot_value(0).as_str().cloned()).unwrap_or_default();
    Ok(round(&number(vm, 1, num)?, precision, &mode))
}
