//! Declared types, as written on parameters, results, properties and constants.

use std::fmt;

use crate::Bytes;

/// A union of PHP's built-in types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeMask(u16);

impl TypeMask {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const FALSE: Self = Self(1 << 1);
    pub const TRUE: Self = Self(1 << 2);
    pub const INT: Self = Self(1 << 3);
    pub const FLOAT: Self = Self(1 << 4);
    pub const STRING: Self = Self(1 << 5);
    pub const ARRAY: Self = Self(1 << 6);
    pub const OBJECT: Self = Self(1 << 7);
    /// Only `mixed` includes resources.
    pub const RESOURCE: Self = Self(1 << 8);
    pub const CALLABLE: Self = Self(1 << 9);
    pub const ITERABLE: Self = Self(1 << 10);
    pub const STATIC: Self = Self(1 << 11);
    pub const VOID: Self = Self(1 << 12);
    pub const NEVER: Self = Self(1 << 13);
    pub const BOOL: Self = Self::FALSE.or(Self::TRUE);
    pub const MIXED: Self = Self((1 << 9) - 1);

    /// In the order that PHP prints them, with each union before its parts.
    const NAMES: [(Self, &str); 15] = [
        (Self::MIXED, "mixed"),
        (Self::STATIC, "static"),
        (Self::CALLABLE, "callable"),
        (Self::ITERABLE, "iterable"),
        (Self::OBJECT, "object"),
        (Self::ARRAY, "array"),
        (Self::STRING, "string"),
        (Self::INT, "int"),
        (Self::FLOAT, "float"),
        (Self::BOOL, "bool"),
        (Self::FALSE, "false"),
        (Self::TRUE, "true"),
        (Self::VOID, "void"),
        (Self::NEVER, "never"),
        (Self::NULL, "null"),
    ];

    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The built-in type with this lower-case name.
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| known.as_bytes() == name).map(|(mask, _)| *mask)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let mut left = self;
        Self::NAMES.into_iter().filter_map(move |(mask, name)| {
            let is_named = left.contains(mask);
            if is_named {
                left = left.without(mask);
            }
            is_named.then_some(name)
        })
    }
}

impl fmt::Display for TypeMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().collect::<Vec<_>>().join("|"))
    }
}

/// A declared type, in disjunctive normal form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeDecl {
    pub mask: TypeMask,
    /// Alternatives, each an intersection of one or more classes. Names are fully qualified, except
    /// that `self` and `parent` remain where the front end can't know them: in traits and closures.
    pub classes: Vec<Vec<Bytes>>,
}

impl From<TypeMask> for TypeDecl {
    fn from(mask: TypeMask) -> Self {
        Self { mask, classes: Vec::new() }
    }
}

impl fmt::Display for TypeDecl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alone = self.classes.len() == 1 && self.mask == TypeMask::NONE;
        let intersection = |classes: &Vec<Bytes>| {
            let joined = classes.iter().map(Bytes::to_string).collect::<Vec<_>>().join("&");
            if classes.len() > 1 && !alone { format!("({joined})") } else { joined }
        };
        let parts: Vec<String> =
            self.classes.iter().map(intersection).chain(self.mask.names().map(str::to_owned)).collect();
        match &parts[..] {
            [single, null] if null == "null" && !single.starts_with('(') => write!(f, "?{single}"),
            _ => f.write_str(&parts.join("|")),
        }
    }
}
