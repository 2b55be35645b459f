//! The type lattice, and the ladder of constraints that says how much of a type code relies on.

use std::fmt;

use howdah_bytecode::TypeMask;
use howdah_runtime::{ClassId, FuncId, Tag, Value, View};

use crate::named_enum;

named_enum! {
    /// How an array's elements are stored.
    Layout {
        Packed = "packed",
        Hash = "hash",
    }

    /// How much an instruction needs to know of a value. Each asks for more than the one before.
    Constraint {
        Generic = "generic",
        /// Whether it is counted, or a reference.
        Countedness = "countedness",
        /// That, and whether it is defined.
        CountednessAndInit = "countedness-and-init",
        Tag = "tag",
        /// Its array layout, its class, or which function it is.
        Specialized = "specialized",
    }
}

/// A union of tags, narrowed by what is known of the arrays and objects among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    tags: u16,
    layout: Option<Layout>,
    class: Option<ClassId>,
    /// The payload, if there is one tag and the value is known.
    constant: Option<u64>,
}

/// Declares the named types, each a union of tags. Unions come before their parts, for printing.
macro_rules! named_types {
    ($($(#[$doc:meta])* $name:ident $text:literal = $($tag:ident)|*;)*) => {
        impl Type {
            $($(#[$doc])* pub const $name: Self = Self::of_tags(0 $(| 1 << Tag::$tag as u16)*);)*
            const NAMED: &[(Self, &str)] = &[$((Self::$name, $text)),*];
        }
    };
}

named_types! {
    /// Whatever a frame's cell can hold.
    ANY "any" = Uninit | Null | Bool | Int | Float | Func | Class | Indirect | Str | Array | Object | Resource | Ref;
    /// Whatever a variable, an element or a property can hold.
    VARIABLE "variable" = Uninit | Null | Bool | Int | Float | Str | Array | Object | Resource | Ref;
    /// Whatever an expression can give.
    MIXED "mixed" = Null | Bool | Int | Float | Str | Array | Object | Resource;
    UNCOUNTED "uncounted" = Uninit | Null | Bool | Int | Float | Func | Class | Indirect;
    COUNTED "counted" = Str | Array | Object | Resource | Ref;
    /// What can hold an object, and so make a destructor due when it is freed.
    CONTAINER "container" = Array | Object | Resource | Ref;
    NUMBER "number" = Int | Float;
    UNINIT "uninit" = Uninit;
    NULL "null" = Null;
    BOOL "bool" = Bool;
    INT "int" = Int;
    FLOAT "float" = Float;
    FUNC "func" = Func;
    CLASS "class" = Class;
    /// An address in the heap.
    POINTER "pointer" = Indirect;
    STR "string" = Str;
    ARRAY "array" = Array;
    OBJECT "object" = Object;
    RESOURCE "resource" = Resource;
    REF "ref" = Ref;
    /// No value has it. It is also the type of an instruction without a result.
    NEVER "never" = ;
}

impl Type {
    pub const PACKED: Self = Self::ARRAY.with_layout(Layout::Packed);
    pub const HASH: Self = Self::ARRAY.with_layout(Layout::Hash);

    const fn of_tags(tags: u16) -> Self {
        Self { tags, layout: None, class: None, constant: None }
    }

    pub const fn of_tag(tag: Tag) -> Self {
        Self::of_tags(1 << tag as u16)
    }

    pub const fn with_layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    pub const fn with_class(self, class: ClassId) -> Self {
        Self { class: Some(class), ..self }
    }

    /// One value of a type that has one tag.
    pub const fn with_constant(self, payload: u64) -> Self {
        Self { constant: Some(payload), ..self }
    }

    pub fn int(int: i64) -> Self {
        Self::INT.with_constant(int as u64)
    }

    pub fn bool(bool: bool) -> Self {
        Self::BOOL.with_constant(bool.into())
    }

    pub fn float(float: f64) -> Self {
        Self::FLOAT.with_constant(float.to_bits())
    }

    pub fn func(func: FuncId) -> Self {
        Self::FUNC.with_constant(func.0.into())
    }

    /// The most that a guard can learn of a live value.
    pub fn of(value: &Value) -> Self {
        let tag = Self::of_tag(value.tag());
        match value.view() {
            View::Array(array) => tag.with_layout(if array.is_packed() { Layout::Packed } else { Layout::Hash }),
            View::Object(object) => tag.with_class(object.class_id()),
            _ if matches!(value.tag(), Tag::Func | Tag::Class) => tag.with_constant(value.payload()),
            _ => tag,
        }
    }

    /// The type of this very value. A counted one must outlive any code that uses it.
    pub fn constant_of(value: &Value) -> Self {
        if value.is_null() { Self::of(value) } else { Self::of(value).with_constant(value.payload()) }
    }

    /// The tags of the values that a declared type's mask takes whatever their payload.
    pub fn accepted_by(mask: TypeMask) -> Self {
        let parts = [
            (TypeMask::NULL, Self::NULL),
            (TypeMask::BOOL, Self::BOOL),
            (TypeMask::INT, Self::INT),
            (TypeMask::FLOAT, Self::FLOAT),
            (TypeMask::STRING, Self::STR),
            (TypeMask::ARRAY, Self::ARRAY),
            (TypeMask::ITERABLE, Self::ARRAY),
            (TypeMask::OBJECT, Self::OBJECT),
            (TypeMask::RESOURCE, Self::RESOURCE),
        ];
        parts.into_iter().filter(|(part, _)| mask.contains(*part)).fold(Self::NEVER, |all, (_, part)| all | part)
    }

    /// A bit for each tag.
    pub const fn tags(self) -> u16 {
        self.tags
    }

    /// The tag, if there is only one.
    pub fn tag(self) -> Option<Tag> {
        self.tags.is_power_of_two().then(|| Tag::ALL[self.tags.trailing_zeros() as usize])
    }

    pub const fn layout(self) -> Option<Layout> {
        self.layout
    }

    pub const fn class(self) -> Option<ClassId> {
        self.class
    }

    /// The payload, if the type has one value.
    pub fn constant(self) -> Option<u64> {
        self.constant.or(matches!(self.tag(), Some(Tag::Uninit | Tag::Null)).then_some(0))
    }

    pub fn int_constant(self) -> Option<i64> {
        self.constant.filter(|_| self.is(Self::INT)).map(|payload| payload as i64)
    }

    pub fn bool_constant(self) -> Option<bool> {
        self.constant.filter(|_| self.is(Self::BOOL)).map(|payload| payload != 0)
    }

    pub fn float_constant(self) -> Option<f64> {
        self.constant.filter(|_| self.is(Self::FLOAT)).map(f64::from_bits)
    }

    pub fn func_constant(self) -> Option<FuncId> {
        self.constant.filter(|_| self.is(Self::FUNC)).map(|payload| FuncId(payload as u32))
    }

    /// Whether every value of this type is one of `other`.
    pub fn is(self, other: Self) -> bool {
        self & other == self
    }

    /// Whether some value of this type is one of `other`.
    pub fn may_be(self, other: Self) -> bool {
        self & other != Self::NEVER
    }

    pub const fn only_tags(self) -> Self {
        Self::of_tags(self.tags)
    }

    /// The type without the value, where a guard can't check that.
    pub fn guardable(self) -> Self {
        Self { constant: self.constant.filter(|_| self.is(Self::FUNC | Self::CLASS)), ..self }
    }

    /// Whether the type says as much as a constraint asks.
    pub fn satisfies(self, constraint: Constraint) -> bool {
        let knows_count = !self.may_be(Self::REF) || self.is(Self::REF);
        match (constraint, self.tag()) {
            (Constraint::Generic, _) => true,
            (Constraint::Countedness, _) => knows_count,
            (Constraint::CountednessAndInit, _) => knows_count && (!self.may_be(Self::UNINIT) || self.is(Self::UNINIT)),
            (_, None) => false,
            (Constraint::Specialized, Some(Tag::Array)) => self.layout.is_some(),
            (Constraint::Specialized, Some(Tag::Object)) => self.class.is_some(),
            (Constraint::Specialized, Some(Tag::Func | Tag::Class)) => self.constant.is_some(),
            (Constraint::Tag | Constraint::Specialized, _) => true,
        }
    }

    /// The widest type that still tells code with this constraint what this one does.
    pub fn relaxed(self, constraint: Constraint) -> Self {
        let scalars = Self::UNCOUNTED & Self::VARIABLE;
        match constraint {
            Constraint::Generic => Self::ANY,
            Constraint::Countedness if self.is(scalars) => scalars,
            Constraint::CountednessAndInit if self.is(scalars - Self::UNINIT) => scalars - Self::UNINIT,
            Constraint::Specialized => self.guardable(),
            _ => self.only_tags(),
        }
    }

    fn normalized(self) -> Self {
        Self {
            layout: self.layout.filter(|_| self.tags & Self::ARRAY.tags != 0),
            class: self.class.filter(|_| self.tags & Self::OBJECT.tags != 0),
            constant: self.constant.filter(|_| self.tags.is_power_of_two()),
            ..self
        }
    }
}

impl std::ops::BitOr for Type {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        /// A fact about a tag survives if each side that has the tag agrees on it.
        fn join<T: PartialEq>(ours: Option<T>, we_have: bool, theirs: Option<T>, they_have: bool) -> Option<T> {
            match (we_have, they_have) {
                (true, false) => ours,
                (false, true) => theirs,
                _ => ours.filter(|ours| Some(ours) == theirs.as_ref()),
            }
        }
        let has = |side: Self, part: Self| side.tags & part.tags != 0;
        Self {
            tags: self.tags | other.tags,
            layout: join(self.layout, has(self, Self::ARRAY), other.layout, has(other, Self::ARRAY)),
            class: join(self.class, has(self, Self::OBJECT), other.class, has(other, Self::OBJECT)),
            constant: join(self.constant, self.tags != 0, other.constant, other.tags != 0),
        }
        .normalized()
    }
}

impl std::ops::BitAnd for Type {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        fn clash<T: PartialEq>(ours: Option<T>, theirs: Option<T>, tags: u16) -> u16 {
            if ours.is_some() && theirs.is_some() && ours != theirs { tags } else { 0 }
        }
        let lost = clash(self.layout, other.layout, Self::ARRAY.tags)
            | clash(self.class, other.class, Self::OBJECT.tags)
            | clash(self.constant, other.constant, u16::MAX);
        Self {
            tags: self.tags & other.tags & !lost,
            layout: self.layout.or(other.layout),
            class: self.class.or(other.class),
            constant: self.constant.or(other.constant),
        }
        .normalized()
    }
}

/// What is left once a test for `other` has failed. That may be more than is possible.
impl std::ops::Sub for Type {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let is_covered = |tag: &Tag| (self & Self::of_tag(*tag)).is(other);
        let covered = Tag::ALL.into_iter().filter(is_covered).fold(0, |tags, tag| tags | Self::of_tag(tag).tags);
        Self { tags: self.tags & !covered, ..self }.normalized()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut left = self.tags;
        let mut parts = Vec::new();
        let is_detailed = self.layout.is_some() || self.class.is_some();
        for &(named, name) in Self::NAMED.iter().filter(|(named, _)| !is_detailed || named.tag().is_some()) {
            if left & named.tags == named.tags && (named.tags != 0 || self.tags == 0) {
                left &= !named.tags;
                parts.push(match (named, self.layout, self.class) {
                    (Self::ARRAY, Some(layout), _) => layout.to_string(),
                    (Self::OBJECT, _, Some(class)) => format!("object#{}", class.0),
                    _ => name.to_owned(),
                });
            }
        }
        f.write_str(&parts.join("|"))?;
        match (self.constant, self.tag()) {
            (Some(bits), Some(Tag::Float)) => write!(f, "={:?}", f64::from_bits(bits)),
            (Some(payload), _) => write!(f, "={}", payload as i64),
            (None, _) => Ok(()),
        }
    }
}

/// Reads what [`fmt::Display`] writes.
impl std::str::FromStr for Type {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (union, constant) = text.split_once('=').map_or((text, None), |(union, constant)| (union, Some(constant)));
        let part = |name: &str| match name.strip_prefix("object#") {
            Some(class) => Some(Self::OBJECT.with_class(ClassId(class.parse().ok()?))),
            None => <Layout as crate::settings::Named>::named(name)
                .map(|layout| Self::ARRAY.with_layout(layout))
                .or_else(|| Self::NAMED.iter().find(|(_, known)| *known == name).map(|(named, _)| *named)),
        };
        let union = union.split('|').try_fold(Self::NEVER, |all, name| Some(all | part(name)?)).ok_or(())?;
        match (constant, union.tag()) {
            (None, _) => Ok(union),
            (Some(float), Some(Tag::Float)) => float.parse().map(Self::float).map_err(drop),
            (Some(payload), Some(_)) => {
                payload.parse::<i64>().map(|payload| union.with_constant(payload as u64)).map_err(drop)
            }
            (Some(_), None) => Err(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> Vec<Type> {
        let texts = "never any mixed uncounted int int=1 int=2 float=0.5 bool=1 null packed hash array null|object#1 object#2 func=3";
        texts.split(' ').map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn union_and_intersection_bound_their_operands() {
        for a in samples() {
            for b in samples() {
                assert!(a.is(a | b) && b.is(a | b), "{a} | {b}");
                assert!((a & b).is(a) && (a & b).is(b), "{a} & {b}");
                assert!((a - b).is(a) && a.is((a - b) | b), "{a} - {b}");
            }
        }
    }

    #[test]
    fn types_print_as_they_parse() {
        samples().into_iter().for_each(|ty| assert_eq!(ty.to_string().parse(), Ok(ty)));
    }

    #[test]
    fn relaxing_keeps_what_the_constraint_asks() {
        let ladder = <Constraint as crate::settings::Named>::ALL;
        let relaxed =
            |ty: Type| ladder.iter().map(|&constraint| ty.relaxed(constraint).to_string()).collect::<Vec<_>>();
        assert_eq!(relaxed(Type::int(1)), ["any", "number|uninit|null|bool", "number|null|bool", "int", "int"]);
        assert_eq!(relaxed(Type::PACKED), ["any", "array", "array", "array", "packed"]);
    }
}
