//! Classes, interfaces, traits and enums as declared, before inheritance.

use std::sync::Arc;

use crate::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassKind {
    #[default]
    Class,
    Interface,
    Trait,
    Enum,
}

/// The keywords on a class or member, including the implied ones: an interface's methods are abstract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modifiers {
    pub visibility: Visibility,
    /// As in `private(set)`, if written.
    pub set_visibility: Option<Visibility>,
    pub is_static: bool,
    pub is_abstract: bool,
    pub is_final: bool,
    pub is_readonly: bool,
}

impl Default for Modifiers {
    fn default() -> Self {
        Self {
            visibility: Visibility::Public,
            set_visibility: None,
            is_static: false,
            is_abstract: false,
            is_final: false,
            is_readonly: false,
        }
    }
}

/// All class names here are fully qualified, without a leading backslash.
#[derive(Clone, Debug, Default)]
pub struct ClassDecl {
    /// An anonymous class has PHP's generated name, with its NUL byte.
    pub name: Bytes,
    pub kind: ClassKind,
    pub modifiers: Modifiers,
    pub origin: Origin,
    pub is_anonymous: bool,
    pub is_prelude: bool,
    pub parent: Option<Bytes>,
    /// What a class implements or an interface extends, as written.
    pub interfaces: Vec<Bytes>,
    pub traits: Vec<Bytes>,
    pub trait_rules: Vec<TraitRule>,
    /// `int` or `string`, for a backed enum.
    pub backing_type: Option<TypeMask>,
    /// Constants and enum cases, in order.
    pub constants: Vec<ConstantDecl>,
    /// Static and instance properties in order, promoted ones included.
    pub properties: Vec<PropertyDecl>,
    pub methods: Vec<Arc<Function>>,
}

#[derive(Clone, Debug)]
pub enum TraitRule {
    /// `Trait::method insteadof Others`
    Prefer { from: Bytes, method: Bytes, instead_of: Vec<Bytes> },
    /// `Trait::method as protected alias`
    Alias { from: Option<Bytes>, method: Bytes, alias: Option<Bytes>, visibility: Option<Visibility>, is_final: bool },
}

#[derive(Clone, Debug)]
pub struct ConstantDecl {
    pub name: Bytes,
    pub modifiers: Modifiers,
    pub origin: Origin,
    pub type_decl: Option<TypeDecl>,
    pub is_case: bool,
    /// For an enum case, its backing value, if it has one.
    pub value: Option<Initializer>,
}

#[derive(Clone, Debug, Default)]
pub struct PropertyDecl {
    pub name: Bytes,
    pub modifiers: Modifiers,
    pub origin: Origin,
    pub type_decl: Option<TypeDecl>,
    pub default: Option<Initializer>,
    pub is_promoted: bool,
    /// It has hooks, and none of them uses the property's own storage.
    pub is_virtual: bool,
    pub get_hook: Option<Arc<Function>>,
    pub set_hook: Option<Arc<Function>>,
}
