//! Arithmetic, powers, logarithms and trigonometry.

use std::f64::consts;

use howdah_bytecode::BinaryOp;

use howdah_runtime::intrinsic::MathFunction;

use crate::common::*;

constants! {
    Float: INF = f64::INFINITY, NAN = f64::NAN, M_E = consts::E, M_LOG2E = consts::LOG2_E, M_LOG10E = consts::LOG10_E,
    M_LN2 = consts::LN_2, M_LN10 = consts::LN_10, M_PI = consts::PI, M_PI_2 = consts::FRAC_PI_2,
    M_PI_4 = consts::FRAC_PI_4, M_1_PI = consts::FRAC_1_PI, M_2_PI = consts::FRAC_2_PI,
    M_SQRTPI = 1.772_453_850_905_516, M_2_SQRTPI = consts::FRAC_2_SQRT_PI, M_SQRT2 = consts::SQRT_2,
    M_SQRT1_2 = consts::FRAC_1_SQRT_2, M_SQRT3 = 1.732_050_807_568_877_2, M_EULER = consts::EULER_GAMMA,
    M_LNPI = 1.144_729_885_849_400_2,
}

#[builtin]
#[intrinsic(Abs)]
fn abs(num: Number) -> Number {
    match num {
        Number::Int(int) => int.checked_abs().map_or(Number::Float(-(int as f64)), Number::Int),
        Number::Float(float) => Number::Float(float.abs()),
    }
}

#[builtin]
#[intrinsic(Intdiv)]
fn intdiv(vm: &mut Vm, num1: i64, num2: i64) -> Result<i64> {
    num1.checked_div(num2).ok_or_else(|| match num2 {
        0 => vm.throw("DivisionByZeroError", "Division by zero"),
        _ => vm.throw("ArithmeticError", "Division of PHP_INT_MIN by -1 is not an integer"),
    })
}

#[builtin]
#[intrinsic(Pow)]
fn pow(vm: &mut Vm, num: &Value, exponent: &Value) -> Result<Value> {
    vm.binary(BinaryOp::Pow, num, exponent)
}

#[builtin]
#[intrinsic(Math(MathFunction::Ln))]
fn log(vm: &mut Vm, num: f64, #[default(M_E)] base: f64) -> Result<f64> {
    Ok(match base {
        M_E => num.ln(),
        2.0 => num.log2(),
        10.0 => num.log10(),
        1.0 => NAN,
        ..=0.0 => return Err(vm.invalid(2, "must be greater than 0")),
        _ => num.ln() / base.ln(),
    })
}

#[builtin]
#[intrinsic(Math(MathFunction::Remainder))]
fn fmod(num1: f64, num2: f64) -> f64 {
    num1 % num2
}

#[builtin]
fn fdiv(num1: f64, num2: f64) -> f64 {
    num1 / num2
}

#[builtin]
#[intrinsic(Math(MathFunction::Power))]
fn fpow(num: f64, exponent: f64) -> f64 {
    num.powf(exponent)
}

#[builtin]
#[intrinsic(Math(MathFunction::Hypot))]
fn hypot(x: f64, y: f64) -> f64 {
    x.hypot(y)
}

#[builtin]
#[intrinsic(Math(MathFunction::Atan2))]
fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

#[builtin]
fn pi() -> f64 {
    M_PI
}

#[builtin]
#[intrinsic(Sqrt)]
fn sqrt(num: f64) -> f64 {
    num.sqrt()
}

#[builtin]
#[intrinsic(Math(MathFunction::Exp))]
fn exp(num: f64) -> f64 {
    num.exp()
}

#[builtin]
#[intrinsic(Math(MathFunction::Log10))]
fn log10(num: f64) -> f64 {
    num.log10()
}

#[builtin]
#[intrinsic(Math(MathFunction::Sin))]
fn sin(num: f64) -> f64 {
    num.sin()
}

#[builtin]
#[intrinsic(Math(MathFunction::Cos))]
fn cos(num: f64) -> f64 {
    num.cos()
}

#[builtin]
#[intrinsic(Math(MathFunction::Tan))]
fn tan(num: f64) -> f64 {
    num.tan()
}

#[builtin]
#[intrinsic(Math(MathFunction::Asin))]
fn asin(num: f64) -> f64 {
    num.asin()
}

#[builtin]
#[intrinsic(Math(MathFunction::Acos))]
fn acos(num: f64) -> f64 {
    num.acos()
}

#[builtin]
#[intrinsic(Math(MathFunction::Atan))]
fn atan(num: f64) -> f64 {
    num.atan()
}

#[builtin]
fn sinh(num: f64) -> f64 {
    num.sinh()
}

#[builtin]
fn cosh(num: f64) -> f64 {
    num.cosh()
}

#[builtin]
fn tanh(num: f64) -> f64 {
    num.tanh()
}

#[builtin]
fn asinh(num: f64) -> f64 {
    libm::asinh(num)
}

#[builtin]
fn acosh(num: f64) -> f64 {
    libm::acosh(num)
}

#[builtin]
fn atanh(num: f64) -> f64 {
    libm::atanh(num)
}

#[builtin]
fn expm1(num: f64) -> f64 {
    num.exp_m1()
}

#[builtin]
fn log1p(num: f64) -> f64 {
    num.ln_1p()
}

#[builtin]
fn deg2rad(num: f64) -> f64 {
    num / 180.0 * M_PI
}

#[builtin]
fn rad2deg(num: f64) -> f64 {
    num / M_PI * 180.0
}

#[builtin]
fn is_nan(num: f64) -> bool {
    num.is_nan()
}

#[builtin]
fn is_finite(num: f64) -> bool {
    num.is_finite()
}

#[builtin]
fn is_infinite(num: f64) -> bool {
    num.is_infinite()
}
