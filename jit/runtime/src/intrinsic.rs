//! The built-ins whose meaning the interpreter and the compiler know, so that they can do without the call.
//!
//! A built-in says which it is in its declaration, with `#[intrinsic(..)]`.

use howdah_bytecode::TypeMask;

use crate::Str;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    /// Tests whether its argument has one of these types.
    TypeTest(TypeMask),
    /// Tests whether a string has bytes, and only of this class.
    HasOnly(ByteClass),
    Math(MathFunction),
    Strlen,
    Substr,
    Lower,
    Trim,
    StartsWith,
    Ord,
    Chr,
    Sqrt,
    Floor,
    Ceil,
    Abs,
    Intdiv,
    Pow,
    Min,
    Max,
    Count,
    InArray,
    KeyExists,
    /// The key, and the value, of an array's first element at or after a position.
    KeyFrom,
    ValueFrom,
    ArrayPush,
    ArrayPop,
    Defined,
    GetClass,
    ObjectId,
    Assert,
    /// `call_user_func` and `call_user_func_array`
    Forward,
    ForwardArray,
    ArgumentCount,
    GeneratorValid,
    GeneratorCurrent,
    GeneratorKey,
    GeneratorStart,
    GeneratorResume,
}

/// A set of ASCII bytes, as the C locale defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteClass {
    Alphanumeric,
    Alphabetic,
    Control,
    Digit,
    Graphic,
    Lower,
    Printable,
    Punctuation,
    Space,
    Upper,
    HexDigit,
}

impl ByteClass {
    /// A bit for each byte that it has.
    pub const fn bits(self) -> u128 {
        const fn span(first: u8, last: u8) -> u128 {
            (2 << last) - (1 << first)
        }
        const DIGITS: u128 = span(b'0', b'9');
        const LOWER: u128 = span(b'a', b'z');
        const UPPER: u128 = span(b'A', b'Z');
        match self {
            Self::Alphanumeric => DIGITS | LOWER | UPPER,
            Self::Alphabetic => LOWER | UPPER,
            Self::Control => !span(b' ', b'~'),
            Self::Digit => DIGITS,
            Self::Graphic => span(b'!', b'~'),
            Self::Lower => LOWER,
            Self::Printable => span(b' ', b'~'),
            Self::Punctuation => span(b'!', b'~') & !(DIGITS | LOWER | UPPER),
            Self::Space => span(b'\t', b'\r') | 1 << b' ',
            Self::Upper => UPPER,
            Self::HexDigit => DIGITS | span(b'a', b'f') | span(b'A', b'F'),
        }
    }
}

/// What `trim` takes off, unless it is told otherwise.
pub const BLANKS: &str = " \n\r\t\x0b\0";

/// What `trim` leaves of a string.
pub fn trimmed(string: &Str) -> Str {
    let is_blank = |byte: &&u8| BLANKS.as_bytes().contains(byte);
    let start = string.iter().take_while(is_blank).count();
    let cut = string[start..].iter().rev().take_while(is_blank).count();
    string.slice(start..string.len() - cut)
}

/// Whether a text has bytes, and all are among the [bits](ByteClass::bits) of a class.
#[inline]
pub fn has_only(text: &[u8], wanted: u128) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte.is_ascii() && wanted >> byte & 1 == 1)
}

/// A function from one or two floats to a float, for which WebAssembly has no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathFunction {
    Power,
    Atan2,
    Hypot,
    Remainder,
    Exp,
    Ln,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
}

impl MathFunction {
    /// In the order of their discriminants, by which compiled code passes one.
    pub const ALL: [Self; 13] = {
        use MathFunction::*;
        [Power, Atan2, Hypot, Remainder, Exp, Ln, Log10, Sin, Cos, Tan, Asin, Acos, Atan]
    };

    pub fn arity(self) -> usize {
        if matches!(self, Self::Power | Self::Atan2 | Self::Hypot | Self::Remainder) { 2 } else { 1 }
    }

    /// A function of one float ignores the second.
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Power => a.powf(b),
            Self::Atan2 => a.atan2(b),
            Self::Hypot => a.hypot(b),
            Self::Remainder => a % b,
            Self::Exp => a.exp(),
            Self::Ln => a.ln(),
            Self::Log10 => a.log10(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tan => a.tan(),
            Self::Asin => a.asin(),
            Self::Acos => a.acos(),
            Self::Atan => a.atan(),
        }
    }
}
