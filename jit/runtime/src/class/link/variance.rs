//! Whether a member's types let it stand in for an inherited one.
//!
//! A class is loaded only if the answer depends on it. One that is waiting for its own parent to load
//! can't be, so its supertypes are followed by name.

use howdah_bytecode::{Bytes, TypeDecl, TypeMask};

use super::Obligation;
use crate::class::{Prop, Storage};
use crate::{Class, ClassId, Func, Vm};

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Verdict {
    Yes,
    No,
    /// It depends on this class, which isn't declared.
    Unknown(Bytes),
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Verdict {
    fn all(verdicts: impl IntoIterator<Item = Self>) -> Self {
        Self::combine(verdicts, Self::Yes, &Self::No)
    }

    fn any(verdicts: impl IntoIterator<Item = Self>) -> Self {
        Self::combine(verdicts, Self::No, &Self::Yes)
    }

    fn combine(verdicts: impl IntoIterator<Item = Self>, neutral: Self, decisive: &Self) -> Self {
        let mut result = neutral.clone();
        for verdict in verdicts {
            if verdict == *decisive {
                return verdict;
            }
            if result == neutral {
                result = verdict;
            }
        }
        result
    }
}

/// Most of the library's methods had no return type once, so overriding them without is only deprecated.
pub fn has_tentative_return_type(method: &Func, owner: &Class) -> bool {
    method.is_internal()
        && method.return_type.is_some()
        && !(owner.is_final() || method.modifiers.is_final)
        && !super::return_types::is_declared(&owner.name, &method.name)
        && *method.name != *b"__clone"
        && *method.name != *b"__toString"
}

/// A declared type, or none, and the class that it was written in.
type Typed<'a> = (Option<&'a TypeDecl>, ClassId);

/// Compares types on behalf of a class that may not have its name yet.
pub(super) struct Judge<'a> {
    pub vm: &'a Vm,
    pub class: &'a Class,
    /// Where to note the classes that it looks up by name.
    pub consulted: Option<&'a std::cell::RefCell<super::memo::Bindings>>,
}

impl Judge<'_> {
    fn declared(&self, name: &[u8]) -> Option<&Class> {
        if name.eq_ignore_ascii_case(&self.class.name) {
            return Some(self.class);
        }
        let name = self.vm.known_name(crate::program::NameKind::Class, name)?;
        let class = name.class()?;
        if let Some(consulted) = self.consulted {
            consulted.borrow_mut().push((name, class));
        }
        Some(self.vm.class(class))
    }

    fn exists(&self, name: &Bytes) -> Verdict {
        let is_waiting = self.vm.classes.waiting.iter().any(|decl| decl.name.eq_ignore_ascii_case(name));
        if is_waiting || self.declared(name).is_some() { Verdict::Yes } else { Verdict::Unknown(name.clone()) }
    }

    /// `budget` bounds a walk through waiting classes, which may extend each other in a circle.
    fn is_subclass(&self, name: &Bytes, wanted: &Bytes, budget: usize) -> Verdict {
        if name.eq_ignore_ascii_case(wanted) {
            return Verdict::Yes;
        }
        if let Some(class) = self.declared(name) {
            return match self.declared(wanted) {
                Some(wanted) => class.is_a(wanted.id).into(),
                None if self.exists(wanted) == Verdict::Yes => Verdict::No,
                None => Verdict::Unknown(wanted.clone()),
            };
        }
        match self.vm.classes.waiting.iter().find(|decl| decl.name.eq_ignore_ascii_case(name)) {
            Some(_) if budget == 0 => Verdict::No,
            Some(decl) => Verdict::any(
                decl.parent.iter().chain(&decl.interfaces).map(|it| self.is_subclass(it, wanted, budget - 1)),
            ),
            None => Verdict::Unknown(name.clone()),
        }
    }

    /// Whether an intersection of classes is a subtype of a type.
    fn classes_fit(&self, names: &[Bytes], wanted: &TypeDecl) -> Verdict {
        let budget = self.vm.classes.waiting.len();
        let has = |one: &Bytes| Verdict::any(names.iter().map(|name| self.is_subclass(name, one, budget)));
        let as_object = names.iter().filter(|_| wanted.mask.contains(TypeMask::OBJECT)).map(|name| self.exists(name));
        let as_callable =
            wanted.mask.contains(TypeMask::CALLABLE) && names.iter().any(|name| name.eq_ignore_ascii_case(b"Closure"));
        Verdict::any(
            as_object
                .chain([as_callable.into()])
                .chain(wanted.classes.iter().map(|all| Verdict::all(all.iter().map(has)))),
        )
    }

    /// No type at all is as wide as `mixed`.
    fn is_subtype(&self, (own, scope): Typed<'_>, (wanted, wanted_scope): Typed<'_>) -> Verdict {
        if own == wanted && own.is_none_or(|own| own.classes.is_empty()) {
            return Verdict::Yes;
        }
        let resolve = |decl: Option<&TypeDecl>, scope| {
            decl.map_or(TypeMask::MIXED.into(), |decl| self.vm.resolved_type(decl, Some(scope)))
        };
        let (mut own, wanted) = (resolve(own, scope), resolve(wanted, wanted_scope));
        if wanted.mask.contains(TypeMask::MIXED) {
            return (!own.mask.contains(TypeMask::VOID)).into();
        }
        let added = own.mask.without(wanted.mask);
        let own_class = self.vm.class(scope);
        if added.contains(TypeMask::STATIC) {
            own.classes.push(vec![own_class.decl.name.clone()]);
        }
        if added.without(TypeMask::STATIC.or(TypeMask::NEVER)) != TypeMask::NONE {
            return Verdict::No;
        }
        // A final class is its own `static`.
        let is_static = |names: &[Bytes]| {
            wanted.mask.contains(TypeMask::STATIC)
                && own_class.is_final()
                && matches!(names, [name] if name.eq_ignore_ascii_case(&own_class.name))
        };
        Verdict::all(own.classes.iter().filter(|names| !is_static(names)).map(|names| self.classes_fit(names, &wanted)))
    }

    /// What `self` means in a method: in a trait's, the class that uses it.
    pub fn scope_of(&self, method: &Func) -> ClassId {
        method.scope.filter(|&id| !self.vm.class(id).is_trait()).unwrap_or(self.class.id)
    }

    pub fn params_fit(&self, own: &Func, inherited: &Func) -> Verdict {
        let (ours, theirs) = (&own.decl, &inherited.decl);
        if own.required > inherited.required
            || theirs.returns_ref && !ours.returns_ref
            || theirs.is_variadic() && !ours.is_variadic()
        {
            return Verdict::No;
        }
        Verdict::all((0..ours.params.len().max(theirs.params.len())).map(|position| {
            let [ours, theirs] = [ours, theirs]
                .map(|decl| decl.params.get(position).or(decl.params.last().filter(|last| last.is_variadic)));
            match (ours, theirs) {
                (_, None) => Verdict::Yes,
                (Some(ours), Some(theirs)) if ours.by_ref == theirs.by_ref => self.is_subtype(
                    (theirs.type_decl.as_ref(), self.scope_of(inherited)),
                    (ours.type_decl.as_ref(), self.scope_of(own)),
                ),
                _ => Verdict::No,
            }
        }))
    }

    fn result_fits(&self, own: &Func, inherited: &Func) -> Verdict {
        match (own.decl.return_type.as_ref(), inherited.decl.return_type.as_ref()) {
            (_, None) => Verdict::Yes,
            (None, _) => Verdict::No,
            (ours, theirs) => self.is_subtype((ours, self.scope_of(own)), (theirs, self.scope_of(inherited))),
        }
    }

    /// A property's type may narrow only if it can't be written, and widen only if it can't be read.
    fn prop_fits(&self, own: &Prop, inherited: &Prop) -> Verdict {
        let [ours, theirs] = [own, inherited].map(|prop| (prop.decl.type_decl.as_ref(), prop.owner));
        if ours.0.is_some() != theirs.0.is_some() {
            return Verdict::No;
        }
        if ours.0 == theirs.0 {
            return Verdict::Yes;
        }
        let is_stored = inherited.storage != Storage::Virtual;
        let read = (is_stored || inherited.get_hook.is_some()).then(|| self.is_subtype(ours, theirs));
        let written = (is_stored || inherited.set_hook.is_some()).then(|| self.is_subtype(theirs, ours));
        Verdict::all(read.into_iter().chain(written))
    }

    pub fn judge(&self, obligation: &Obligation) -> Verdict {
        match obligation {
            Obligation::Method { own, inherited } => {
                Verdict::all([self.params_fit(own, inherited), self.result_fits(own, inherited)])
            }
            Obligation::Hook { own, inherited } => self.params_fit(own, inherited),
            Obligation::Prop { own, inherited } => self.prop_fits(own, inherited),
            Obligation::Constant { own, .. } if own.decl.type_decl.is_none() => Verdict::No,
            Obligation::Constant { own, inherited } => self.is_subtype(
                (own.decl.type_decl.as_ref(), own.owner),
                (inherited.decl.type_decl.as_ref(), inherited.owner),
            ),
            Obligation::SetHook(prop) => {
                let accepted = prop.decl.set_hook.as_ref().and_then(|hook| hook.params.first()?.type_decl.as_ref());
                self.is_subtype((prop.decl.type_decl.as_ref(), prop.owner), (accepted, prop.owner))
            }
            Obligation::SetType { own, inherited } => self.is_subtype(
                (inherited.decl.params.first().and_then(|it| it.type_decl.as_ref()), self.scope_of(inherited)),
                (own.decl.type_decl.as_ref(), own.owner),
            ),
            Obligation::MissingHook(_) => Verdict::Yes,
        }
    }
}
