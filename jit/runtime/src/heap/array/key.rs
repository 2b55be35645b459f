//! Array keys, borrowed and owned.

use howdah_bytecode::{LiteralKey, canonical_int};

use crate::heap::{Str, Value};

/// A borrowed key. `Key::from` a string normalizes it (`"7"` is 7); naming `Key::Str` doesn't.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Int(i64),
    Str(&'a Str),
}

/// An owned [`Key`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KeyBuf {
    Int(i64),
    Str(Str),
}

impl Key<'_> {
    pub fn to_buf(self) -> KeyBuf {
        match self {
            Self::Int(int) => KeyBuf::Int(int),
            Self::Str(string) => KeyBuf::Str(string.clone()),
        }
    }

    /// The key as a string, which is how a property is named.
    pub fn to_str(self) -> Str {
        match self {
            Self::Int(int) => int.to_string().into(),
            Self::Str(string) => string.clone(),
        }
    }
}

impl From<i64> for Key<'_> {
    #[inline(always)]
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl<'a> From<&'a Str> for Key<'a> {
    #[inline(always)]
    fn from(string: &'a Str) -> Self {
        match string.first() {
            Some(b'-' | b'0'..=b'9') => canonical_int(string).map_or(Self::Str(string), Self::Int),
            _ => Self::Str(string),
        }
    }
}

impl<'a> From<&'a KeyBuf> for Key<'a> {
    #[inline(always)]
    fn from(key: &'a KeyBuf) -> Self {
        match key {
            KeyBuf::Int(int) => Self::Int(*int),
            KeyBuf::Str(string) => Self::Str(string),
        }
    }
}

impl From<Str> for KeyBuf {
    fn from(string: Str) -> Self {
        canonical_int(&string).map_or(Self::Str(string), Self::Int)
    }
}

impl From<&LiteralKey> for KeyBuf {
    fn from(key: &LiteralKey) -> Self {
        match key {
            LiteralKey::Int(int) => Self::Int(*int),
            LiteralKey::Str(bytes) => Self::Str(bytes.into()),
        }
    }
}

impl From<Key<'_>> for Value {
    #[inline(always)]
    fn from(key: Key<'_>) -> Self {
        match key {
            Key::Int(int) => int.into(),
            Key::Str(string) => string.into(),
        }
    }
}

impl From<KeyBuf> for Value {
    fn from(key: KeyBuf) -> Self {
        Key::from(&key).into()
    }
}

/// As messages show a key: `7` or `"name"`.
impl std::fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Str(string) => write!(f, "\"{string}\""),
        }
    }
}
