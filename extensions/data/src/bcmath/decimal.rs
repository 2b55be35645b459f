//! A decimal number, as an integer and a count of the digits that follow its point.

use num_bigint::{BigInt, Sign};
use num_traits::{ToPrimitive, Zero};

#[derive(Clone)]
pub struct Decimal {
    pub units: BigInt,
    pub scale: u32,
}

pub fn power_of_ten(exponent: u32) -> BigInt {
    10u128.checked_pow(exponent).map_or_else(|| BigInt::from(10).pow(exponent), BigInt::from)
}

impl Decimal {
    /// Zeros at the end of the fraction are left out.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let mut parts = digits.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
        if !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
            return None;
        }
        let fraction = &fraction[..fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)];
        let append = |units: u128, digit: &u8| units.checked_mul(10)?.checked_add((digit - b'0').into());
        let units = match whole.iter().chain(fraction).try_fold(0, append) {
            Some(small) => BigInt::from(small),
            None => BigInt::parse_bytes(&[whole, fraction].concat(), 10)?,
        };
        Some(Self { units: if text.starts_with(b"-") { -units } else { units }, scale: fraction.len() as u32 })
    }

    pub fn whole(units: BigInt) -> Self {
        Self { units, scale: 0 }
    }

    pub fn is_zero(&self) -> bool {
        self.units.is_zero()
    }

    /// Its units at another scale. Digits that don't fit are cut off.
    pub fn at_scale(&self, scale: u32) -> BigInt {
        match scale.checked_sub(self.scale) {
            Some(0) => self.units.clone(),
            Some(more) => &self.units * power_of_ten(more),
            None => &self.units / power_of_ten(self.scale - scale),
        }
    }

    /// Applies an operation to two numbers' units, at a scale that holds both.
    pub fn combine(&self, other: &Self, operation: impl FnOnce(BigInt, BigInt) -> BigInt) -> Self {
        let scale = self.scale.max(other.scale);
        Self { units: operation(self.at_scale(scale), other.at_scale(scale)), scale }
    }

    /// The divisor must not be zero.
    pub fn divide(&self, divisor: &Self, scale: u32) -> Self {
        Self { units: self.at_scale(scale + divisor.scale) / &divisor.units, scale }
    }

    pub fn spell(&self, scale: u32) -> String {
        let shown = scale.min(self.scale);
        let units = self.at_scale(shown);
        let magnitude = units.magnitude();
        let digits = magnitude.to_u128().map_or_else(|| magnitude.to_string(), |small| small.to_string());
        let digits = "0".repeat((shown as usize + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = digits.split_at(digits.len() - shown as usize);
        let sign = if units.sign() == Sign::Minus { "-" } else { "" };
        let point = if scale > 0 { "." } else { "" };
        [sign, whole, point, fraction, &"0".repeat((scale - shown) as usize)].concat()
    }
}
