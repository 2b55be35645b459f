//! Declared types: checking values against them, coercing scalars, and references held by typed properties.

mod props;
mod references;
mod scalars;
mod tags;

use std::cell::Cell as Field;

use howdah_bytecode::{Bytes, TypeDecl, TypeMask};

pub(crate) use references::TypedRefs;
pub use tags::Tags;

use crate::heap::Cell;
use crate::program::NameKind;
use crate::{Class, ClassId, Result, Tag, Value, Vm};

/// The cell that has the binding of a class's name, once that has been needed.
type Binding = Field<Option<Cell>>;

/// A declared type, ready to check values against. It belongs to one class scope.
pub struct TypeCheck {
    pub decl: TypeDecl,
    /// The built-in types that need no closer look.
    exact: TypeMask,
    /// One for each of `decl.classes`.
    bindings: Box<[Box<[Binding]>]>,
}

/// The built-in types of which a declared type takes every value.
fn exact_mask(decl: &TypeDecl) -> TypeMask {
    let implied = |when, also| if decl.mask.contains(when) { also } else { TypeMask::NONE };
    decl.mask.or(implied(TypeMask::ITERABLE, TypeMask::ARRAY)).or(implied(TypeMask::VOID, TypeMask::NULL))
}

impl TypeCheck {
    pub fn new(decl: &TypeDecl) -> Self {
        Self {
            exact: exact_mask(decl),
            bindings: decl.classes.iter().map(|names| names.iter().map(|_| Field::new(None)).collect()).collect(),
            decl: decl.clone(),
        }
    }

    /// Whether every value of a built-in type is accepted.
    #[inline]
    pub fn allows(&self, mask: TypeMask) -> bool {
        self.exact.contains(mask)
    }

    /// The tags of the values that pass whatever else they are.
    pub fn tags(&self) -> Tags {
        Tags::of(self.exact)
    }

    /// Whether no other values pass as they are.
    pub fn is_decided_by_tags(&self) -> bool {
        let mask = self.decl.mask;
        let is_partial = mask.intersects(TypeMask::CALLABLE.or(TypeMask::ITERABLE).or(TypeMask::STATIC));
        self.decl.classes.is_empty() && !is_partial && mask.intersects(TypeMask::BOOL) == mask.contains(TypeMask::BOOL)
    }

    /// Each alternative, as the classes of its intersection.
    fn alternatives(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = (&Bytes, &Binding)>> {
        self.decl.classes.iter().zip(&self.bindings).map(|(names, ids)| names.iter().zip(ids))
    }
}

/// The built-in type of a value, looking through a reference.
#[inline]
pub fn mask_of(value: &Value) -> TypeMask {
    match value.tag() {
        Tag::Bool if value.payload() == 0 => TypeMask::FALSE,
        Tag::Bool => TypeMask::TRUE,
        Tag::Int => TypeMask::INT,
        Tag::Float => TypeMask::FLOAT,
        Tag::Str => TypeMask::STRING,
        Tag::Array => TypeMask::ARRAY,
        Tag::Object => TypeMask::OBJECT,
        Tag::Resource => TypeMask::RESOURCE,
        Tag::Ref => mask_of(&value.read()),
        Tag::Uninit | Tag::Null | Tag::Func | Tag::Class | Tag::Indirect => TypeMask::NULL,
    }
}

/// Spells `iterable` as the union that it stands for.
pub fn expand_iterable(decl: &TypeDecl) -> TypeDecl {
    let mut decl = decl.clone();
    if decl.mask.contains(TypeMask::ITERABLE) {
        decl.mask = decl.mask.without(TypeMask::ITERABLE).or(TypeMask::ARRAY);
        decl.classes.push(vec!["Traversable".into()]);
    }
    decl
}

impl Vm {
    /// Whether a value fits a type as it is. It runs no PHP, so of callables it knows only objects.
    #[inline]
    pub fn accepts(&self, check: &TypeCheck, value: &Value, scope: Option<ClassId>, called: Option<ClassId>) -> bool {
        check.allows(mask_of(value))
            || match value.as_object() {
                Some(object) => self.accepts_instances(check, self.class_of(object), scope, called),
                None => value.as_reference().is_some_and(|target| self.accepts(check, &target.get(), scope, called)),
            }
    }

    /// Whether all that a variadic parameter has collected fits its type as it is.
    pub fn accepts_collected(&self, func: &crate::Func, rest: &crate::Array) -> bool {
        let check = func.param_types.last().and_then(Option::as_ref);
        check.is_none_or(|check| rest.iter().all(|(_, value)| self.accepts(check, value, func.scope, None)))
    }

    /// Whether the objects of a class fit a type.
    pub fn accepts_instances(
        &self,
        check: &TypeCheck,
        class: &Class,
        scope: Option<ClassId>,
        called: Option<ClassId>,
    ) -> bool {
        let is_a = |(name, cached): (&Bytes, _)| self.named_class(name, cached, scope).is_some_and(|id| class.is_a(id));
        check.alternatives().any(|mut classes| classes.all(is_a))
            || check.allows(TypeMask::OBJECT)
            || check.allows(TypeMask::ITERABLE) && class.is_traversable()
            || check.allows(TypeMask::STATIC) && called.is_some_and(|called| class.is_a(self.class(called).id))
            || check.allows(TypeMask::CALLABLE) && (class.is_closure() || class.magic.invoke.is_some())
    }

    /// A class that isn't declared has no instances, so a type never needs to load one.
    #[inline]
    fn named_class(&self, name: &[u8], binding: &Binding, scope: Option<ClassId>) -> Option<ClassId> {
        if binding.get().is_none() {
            binding.set(Some(match self.relative_class(name, scope) {
                Some(class) => self.class(class).own_binding,
                None => self.name(NameKind::Class, name).cell(),
            }));
        }
        binding.get()?.peek().as_class()
    }

    /// What `self` or `parent` means.
    fn relative_class(&self, name: &[u8], scope: Option<ClassId>) -> Option<ClassId> {
        if name.eq_ignore_ascii_case(b"parent") {
            return self.class(scope?).parent.as_ref().map(|parent| parent.id);
        }
        scope.filter(|_| name.eq_ignore_ascii_case(b"self"))
    }

    /// The value as the type takes it, or `None` if it doesn't.
    pub fn coerce(
        &mut self,
        check: &TypeCheck,
        value: &Value,
        scope: Option<ClassId>,
        called: Option<ClassId>,
        is_strict: bool,
    ) -> Result<Option<Value>> {
        let value = value.read();
        if self.accepts(check, &value, scope, called)
            || check.allows(TypeMask::CALLABLE) && self.resolve_callable(&value)?.is_ok()
        {
            return Ok(Some(value));
        }
        self.coerce_scalar(check.decl.mask, &value, is_strict)
    }

    /// The classes that are alternatives of a type by themselves, and whose instances fit it in any request. That
    /// holds for a class that is named by its own name, as an instance shows that it is declared.
    pub fn type_classes(&self, check: &TypeCheck, scope: Option<ClassId>) -> Vec<ClassId> {
        let by_own_name = |name: &Bytes| {
            let class = self.known_name(NameKind::Class, name)?.latest()?.get().as_class()?;
            self.class(class).name.eq_ignore_ascii_case(name).then_some(class)
        };
        let plain = check.decl.classes.iter().filter(|classes| classes.len() == 1).flatten();
        plain.filter_map(|name| self.relative_class(name, scope).or_else(|| by_own_name(name))).collect()
    }

    /// Whether a class that fits a type now is sure to fit it in every request.
    pub fn is_free_of_aliases(&self, check: &TypeCheck) -> bool {
        let is_alias = |name: &Bytes| self.known_name(NameKind::Class, name).is_some_and(|name| name.has_been_alias());
        !check.decl.classes.iter().flatten().any(is_alias)
    }

    /// A type as error messages show it.
    pub fn type_text(&self, check: &TypeCheck, scope: Option<ClassId>) -> String {
        let mut decl = self.resolved_type(&check.decl, scope);
        decl.classes
            .iter_mut()
            .flatten()
            .for_each(|name| *name = name.split(|&byte| byte == 0).next().unwrap_or_default().into());
        decl.to_string()
    }

    /// A type without `self`, `parent` or `iterable`.
    pub fn resolved_type(&self, decl: &TypeDecl, scope: Option<ClassId>) -> TypeDecl {
        let mut decl = expand_iterable(decl);
        for name in decl.classes.iter_mut().flatten() {
            if let Some(id) = self.relative_class(name, scope) {
                *name = self.class(id).decl.name.clone();
            }
        }
        decl
    }
}
