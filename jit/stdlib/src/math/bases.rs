//! Numbers in bases other than ten.

use crate::common::*;

const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// The text after the prefix that PHP's literals have in this base.
pub fn without_base_prefix(text: &[u8], base: u32) -> &[u8] {
    match (text, base) {
        ([b'0', b'x' | b'X', rest @ ..], 16)
        | ([b'0', b'o' | b'O', rest @ ..], 8)
        | ([b'0', b'b' | b'B', rest @ ..], 2) => rest,
        _ => text,
    }
}

fn parse(vm: &mut Vm, text: &[u8], base: u32) -> Result<Number> {
    let (mut number, mut is_clean) = (Number::Int(0), true);
    for &byte in without_base_prefix(text.trim_ascii(), base) {
        match char::from(byte).to_digit(base) {
            Some(digit) => {
                number = ops::add_numbers(
                    ops::multiply_numbers(number, Number::Int(base.into())),
                    Number::Int(digit.into()),
                );
            }
            None => is_clean = false,
        }
    }
    if !is_clean {
        vm.deprecated("Invalid characters passed for attempted conversion, these have been ignored")?;
    }
    Ok(number)
}

fn digits(number: u64, base: u64) -> Vec<u8> {
    let quotients = std::iter::successors(Some(number), |rest| Some(rest / base).filter(|&rest| rest > 0));
    let mut digits: Vec<u8> = quotients.map(|rest| DIGITS[(rest % base) as usize]).collect();
    digits.reverse();
    digits
}

#[builtin]
fn base_convert(vm: &mut Vm, num: &[u8], from_base: i64, to_base: i64) -> Result<Vec<u8>> {
    vm.require((2..=36).contains(&from_base), 2, "must be between 2 and 36 (inclusive)")?;
    vm.require((2..=36).contains(&to_base), 3, "must be between 2 and 36 (inclusive)")?;
    match parse(vm, num, from_base as u32)? {
        Number::Int(int) => Ok(digits(int as u64, to_base as u64)),
        Number::Float(f64::INFINITY) => {
            Err(vm.throw("ValueError", format!("An infinite value cannot be converted to base {to_base}")))
        }
        Number::Float(float) => {
            let base = to_base as f64;
            let quotients =
                std::iter::successors(Some(float), |rest| Some((rest / base).floor()).filter(|&rest| rest >= 1.0));
            let mut digits: Vec<u8> = quotients.take(64).map(|rest| DIGITS[(rest % base) as usize]).collect();
            digits.reverse();
            Ok(digits)
        }
    }
}

#[builtin]
fn bindec(vm: &mut Vm, binary_string: &[u8]) -> Result<Number> {
    parse(vm, binary_string, 2)
}

#[builtin]
fn octdec(vm: &mut Vm, octal_string: &[u8]) -> Result<Number> {
    parse(vm, octal_string, 8)
}

#[builtin]
fn hexdec(vm: &mut Vm, hex_string: &[u8]) -> Result<Number> {
    parse(vm, hex_string, 16)
}

#[builtin]
fn decbin(num: i64) -> Vec<u8> {
    digits(num as u64, 2)
}

#[builtin]
fn decoct(num: i64) -> Vec<u8> {
    digits(num as u64, 8)
}

#[builtin]
fn dechex(num: i64) -> Vec<u8> {
    digits(num as u64, 16)
}
