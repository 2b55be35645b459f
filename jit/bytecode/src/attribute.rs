//! Attributes, and the kinds of declaration that one may be applied to.

use std::fmt;

use crate::{Bytes, Initializer};

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Bytes,
    /// Each with its name, if it has one.
    pub args: Vec<(Option<Bytes>, Initializer)>,
    pub file: Bytes,
    pub line: u32,
    pub strict_types: bool,
    /// A misuse that `#[DelayedTargetValidation]` has put off until the attribute is instantiated.
    pub delayed_error: Option<Bytes>,
}

pub fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name.as_bytes()))
}

/// The flags of `#[Attribute]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeTargets(pub i64);

impl AttributeTargets {
    pub const CLASS: Self = Self(1);
    pub const FUNCTION: Self = Self(1 << 1);
    pub const METHOD: Self = Self(1 << 2);
    pub const PROPERTY: Self = Self(1 << 3);
    pub const CLASS_CONSTANT: Self = Self(1 << 4);
    pub const PARAMETER: Self = Self(1 << 5);
    pub const CONSTANT: Self = Self(1 << 6);
    pub const ALL: Self = Self((1 << 7) - 1);
    const REPEATABLE: Self = Self(1 << 7);

    const NAMES: [&str; 7] = ["class", "function", "method", "property", "class constant", "parameter", "constant"];

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_valid(self) -> bool {
        self.0 & !Self::ALL.or(Self::REPEATABLE).0 == 0
    }

    /// Why an attribute with these flags may not be used on a target.
    pub fn refusal(self, name: &Bytes, target: Self, is_repeated: bool) -> Option<String> {
        if !self.intersects(target) {
            return Some(format!("Attribute \"{name}\" cannot target {target} (allowed targets: {self})"));
        }
        (is_repeated && !self.intersects(Self::REPEATABLE))
            .then(|| format!("Attribute \"{name}\" must not be repeated"))
    }
}

impl fmt::Display for AttributeTargets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> =
            Self::NAMES.into_iter().zip(0..).filter(|(_, bit)| self.0 >> bit & 1 != 0).map(|(name, _)| name).collect();
        f.write_str(&names.join(", "))
    }
}
