//! Values known when compiling. They hold no counts, so bytecode can cross threads and runs.

use std::{borrow::Borrow, fmt, ops::Deref, sync::Arc};

/// An immutable byte string. PHP's names and strings need not be UTF-8.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bytes(Arc<[u8]>);

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for Bytes {
    #[inline]
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self))
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}

/// A constant value.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Bytes),
    /// Entries in order, with distinct keys.
    Array(Arc<[(LiteralKey, Literal)]>),
}

/// An array key, already normalized: `"7"` is `Int(7)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LiteralKey {
    Int(i64),
    Str(Bytes),
}

impl LiteralKey {
    /// The key that a string stands for.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        canonical_int(bytes).map_or_else(|| Self::Str(bytes.into()), Self::Int)
    }
}

/// The integer that prints as exactly `bytes`, if any. Arrays treat such strings as integer keys.
pub fn canonical_int(bytes: &[u8]) -> Option<i64> {
    match bytes {
        [b'0'] => Some(0),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]
            if bytes.len() <= 20 && bytes[1..].iter().all(u8::is_ascii_digit) =>
        {
            std::str::from_utf8(bytes).ok()?.parse().ok()
        }
        _ => None,
    }
}

impl fmt::Display for LiteralKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Str(bytes) => write!(f, "{bytes:?}"),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(bool) => write!(f, "{bool}"),
            Self::Int(int) => write!(f, "{int}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Str(bytes) if bytes.len() > 40 => write!(f, "\"{}\"…", bytes[..40].escape_ascii()),
            Self::Str(bytes) => write!(f, "{bytes:?}"),
            Self::Array(entries) => write!(f, "array({})", entries.len()),
        }
    }
}
