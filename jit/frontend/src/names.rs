//! Resolves names against the current namespace and its imports.

use std::borrow::Cow;

use php_ast::{Name, NameKind, UseKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Namespace {
    pub name: String,
    /// Full names by alias. Only constants' aliases keep their case.
    classes: FxHashMap<String, String>,
    functions: FxHashMap<String, String>,
    constants: FxHashMap<String, String>,
    /// What has been declared so far. Imports nearly always come first, when this is empty.
    declared: Vec<(UseKind, String)>,
}

/// A function's or a constant's name, and the global one to try if there is no such thing.
pub struct Resolved<'n> {
    pub name: Cow<'n, str>,
    pub fallback: Option<&'n str>,
}

impl Resolved<'_> {
    /// The name that it has, or may turn out to have, outside any namespace.
    pub fn global(&self) -> &str {
        self.fallback.unwrap_or(&self.name)
    }
}

/// The class names that depend on where they are used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RelativeClass {
    SelfClass,
    Parent,
    Static,
}

impl RelativeClass {
    pub fn spelled(text: &[u8]) -> Option<Self> {
        [("self", Self::SelfClass), ("parent", Self::Parent), ("static", Self::Static)]
            .into_iter()
            .find_map(|(keyword, class)| text.eq_ignore_ascii_case(keyword.as_bytes()).then_some(class))
    }

    pub fn named(name: &Name) -> Option<Self> {
        match (name.kind(), name.parts_slice()) {
            (NameKind::Unqualified, [only]) => Self::spelled(only.as_bytes()),
            _ => None,
        }
    }
}

impl Namespace {
    /// Starts a namespace, which has no imports and no declarations yet.
    pub fn enter(&mut self, name: String) {
        *self = Self { name, ..Self::default() };
    }

    /// Notes a declaration, and returns its full name.
    pub fn declare<'n>(&mut self, kind: UseKind, name: &'n str) -> Cow<'n, str> {
        self.declared.push((kind, name.to_owned()));
        self.qualify(name)
    }

    pub fn is_declared(&self, kind: UseKind, name: &str) -> bool {
        let is_same =
            |known: &str| if kind == UseKind::Const { known == name } else { known.eq_ignore_ascii_case(name) };
        self.declared.iter().any(|(known_kind, known)| *known_kind == kind && is_same(known))
    }

    pub fn import(&mut self, kind: UseKind, alias: &str, name: String) {
        match kind {
            UseKind::Function => self.functions.insert(alias.to_ascii_lowercase(), name),
            UseKind::Const => self.constants.insert(alias.to_owned(), name),
            _ => self.classes.insert(alias.to_ascii_lowercase(), name),
        };
    }

    /// What an alias stands for.
    pub fn imported(&self, kind: UseKind, alias: &str) -> Option<&str> {
        let ignoring_case = |imports: &FxHashMap<_, _>| (!imports.is_empty()).then(|| alias.to_ascii_lowercase());
        match kind {
            UseKind::Function => self.functions.get(&ignoring_case(&self.functions)?),
            UseKind::Const => self.constants.get(alias),
            _ => self.classes.get(&ignoring_case(&self.classes)?),
        }
        .map(String::as_str)
    }

    /// A name as a member of this namespace.
    pub fn qualify<'n>(&self, name: impl Into<Cow<'n, str>>) -> Cow<'n, str> {
        if self.name.is_empty() { name.into() } else { [&self.name, "\\", &name.into()].concat().into() }
    }

    pub fn class<'n>(&self, name: &Name<'n, 'n>) -> Cow<'n, str> {
        match (name.kind(), name.parts_slice()) {
            (NameKind::FullyQualified, _) => name.join_parts(),
            (NameKind::Relative, _) | (_, []) => self.qualify(name.join_parts()),
            (_, [first, rest @ ..]) => match self.imported(UseKind::Normal, first) {
                Some(imported) => rest.iter().fold(imported.to_owned(), |name, part| name + "\\" + part).into(),
                None => self.qualify(name.join_parts()),
            },
        }
    }

    /// Resolves the name of a function or a constant.
    pub fn global<'n>(&self, kind: UseKind, name: &Name<'n, 'n>) -> Resolved<'n> {
        let (NameKind::Unqualified, &[alone]) = (name.kind(), name.parts_slice()) else {
            return Resolved { name: self.class(name), fallback: None };
        };
        match self.imported(kind, alone) {
            Some(imported) => Resolved { name: imported.to_owned().into(), fallback: None },
            None => Resolved { name: self.qualify(alone), fallback: (!self.name.is_empty()).then_some(alone) },
        }
    }
}
