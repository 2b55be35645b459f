//! Taking methods and constants from a parent and from interfaces.

use std::rc::Rc;

use howdah_bytecode::{Bytes, ClassKind, Visibility};

use super::{Linker, Obligation};
use crate::class::Constant;
use crate::{Class, Func, Result};

/// How an error about a member's visibility ends, if `own` is narrower than `inherited`.
pub(super) fn narrowing(own: Visibility, inherited: Visibility, owner: &str) -> Option<String> {
    let weaker = if inherited == Visibility::Public { "" } else { " or weaker" };
    (own as u8 > inherited as u8).then(|| format!("must be {inherited} (as in class {owner}){weaker}"))
}

impl Linker<'_> {
    pub(super) fn extend_parent(&mut self) -> Result<()> {
        let Some(parent) = self.class.parent.clone() else { return Ok(()) };
        let class = &self.class;
        match parent.decl.kind {
            ClassKind::Class if parent.is_final() => {
                return self.fail(format!("Class {class} cannot extend final class {parent}"));
            }
            ClassKind::Class => {}
            _ => return self.fail(format!("Class {class} cannot extend {} {parent}", parent.kind_name())),
        }
        match (class.decl.modifiers.is_readonly, parent.decl.modifiers.is_readonly) {
            (true, false) => {
                return self.fail(format!("Readonly class {class} cannot extend non-readonly class {parent}"));
            }
            (false, true) => {
                return self.fail(format!("Non-readonly class {class} cannot extend readonly class {parent}"));
            }
            _ => {}
        }
        self.class.interfaces.clone_from(&parent.interfaces);
        self.inherit_from(&parent)
    }

    /// Adds the declared interfaces and the implied ones.
    pub(super) fn implement(&mut self, mut interfaces: Vec<Rc<Class>>) -> Result<()> {
        for (position, interface) in interfaces.iter().enumerate() {
            let class = &self.class;
            if !interface.is_interface() {
                return self.fail(format!("{class} cannot implement {interface} - it is not an interface"));
            }
            if interfaces[..position].iter().any(|earlier| earlier.id == interface.id) {
                let kind = class.kind_title();
                return self
                    .fail(format!("{kind} {class} cannot implement previously implemented interface {interface}"));
            }
        }
        let class = &self.class;
        let is_stringable = class.method(b"__tostring").is_some() && !class.is_trait() && *class.name != *b"Stringable";
        let implied = [
            ("Stringable", is_stringable),
            ("UnitEnum", class.is_enum()),
            ("BackedEnum", class.decl.backing_type.is_some()),
        ];
        for (name, _) in implied.into_iter().filter(|(_, applies)| *applies) {
            let interface = self.vm.require_class(name.as_bytes())?;
            if self.class.is_enum() && interfaces.iter().any(|declared| declared.id == interface.id) {
                return self
                    .fail(format!("Enum {} cannot implement previously implemented interface {name}", self.class));
            }
            interfaces.push(interface);
        }
        // The order shows in Reflection. PHP reverses a parent's interfaces for a class that adds none.
        if self.class.decl.interfaces.is_empty()
            && !self.class.is_enum()
            && !self.class.decl.methods.iter().any(|it| it.name.eq_ignore_ascii_case(b"__toString"))
        {
            self.class.interfaces.reverse();
        }
        // It lists `Stringable` first for its own classes, and last for a program's.
        if is_stringable && self.class.decl.is_prelude {
            interfaces.rotate_right(1);
        }
        // What one interface brings along comes in reverse order.
        let inherited = interfaces.iter().flat_map(|interface| interface.interfaces.iter().rev());
        for interface in interfaces.iter().chain(inherited) {
            if !self.class.interfaces.iter().any(|known| known.id == interface.id) {
                self.class.interfaces.push(interface.clone());
            }
        }
        interfaces.iter().try_for_each(|interface| self.inherit_from(interface))
    }

    fn inherit_from(&mut self, supertype: &Class) -> Result<()> {
        self.class.roles.0 |= supertype.roles.0;
        // A supertype may have been loaded after the class got its id.
        let words = self.class.supertypes.len().max(supertype.supertypes.len());
        self.class.supertypes.resize(words, 0);
        self.class.supertypes.iter_mut().zip(&supertype.supertypes).for_each(|(own, inherited)| *own |= inherited);

        supertype.props.values().try_for_each(|prop| self.inherit_prop(prop))?;
        supertype.constants.values().try_for_each(|constant| self.inherit_constant(constant, supertype))?;
        self.class.methods.reserve(supertype.methods.len());
        supertype.methods.iter().try_for_each(|(key, method)| self.inherit_method(key, method))
    }

    fn inherit_constant(&mut self, inherited: &Rc<Constant>, from: &Class) -> Result<()> {
        let (name, modifiers) = (&inherited.decl.name, inherited.decl.modifiers);
        let own = match self.class.constants.get(name) {
            _ if modifiers.visibility == Visibility::Private => return Ok(()),
            Some(own) if own.owner == inherited.owner => return Ok(()),
            Some(own) => own.clone(),
            None => {
                self.class.constants.insert(name.clone(), inherited.clone());
                return Ok(());
            }
        };
        let (class, owner, first) = (&self.class, self.owner(own.owner), self.owner(inherited.owner));
        if modifiers.is_final {
            return self.fail(format!("{owner}::{name} cannot override final constant {first}::{name}"));
        }
        if own.owner != class.id {
            let kind = class.kind_title();
            return self
                .fail(format!("{kind} {class} inherits both {owner}::{name} and {first}::{name}, which is ambiguous"));
        }
        if let Some(rule) = narrowing(own.decl.modifiers.visibility, modifiers.visibility, &first) {
            return self.fail(format!("Access level to {class}::{name} {}", rule.replace("class", from.kind_name())));
        }
        if inherited.decl.type_decl.is_some() {
            self.obligations.push(Obligation::Constant { own, inherited: inherited.clone() });
        }
        Ok(())
    }

    fn inherit_method(&mut self, key: &Bytes, inherited: &Rc<Func>) -> Result<()> {
        match self.class.methods.get(key).cloned() {
            Some(own) if own.id == inherited.id || self.class.decl.is_prelude => Ok(()),
            Some(own) => self.check_override(&own, inherited, true),
            None => {
                self.class.methods.insert(key.clone(), inherited.clone());
                Ok(())
            }
        }
    }

    /// Checks that one method or hook may stand in for another.
    pub(super) fn check_override(
        &mut self,
        own: &Rc<Func>,
        inherited: &Rc<Func>,
        check_visibility: bool,
    ) -> Result<()> {
        let (ours, theirs) = (own.modifiers, inherited.modifiers);
        let is_constructor = inherited.name.eq_ignore_ascii_case(b"__construct");
        if theirs.visibility == Visibility::Private && !theirs.is_abstract && !is_constructor {
            return Ok(());
        }
        let refuse = |linker: &mut Self, message| {
            let at = if own.is_internal() { &linker.class.decl.origin } else { &own.decl.origin };
            Err(linker.vm.link_error(at, message))
        };
        let change = match (ours.is_static, theirs.is_static) {
            _ if theirs.is_final => {
                return refuse(
                    self,
                    format!("Cannot override final method {}::{}()", self.owner(inherited.scope), own.name),
                );
            }
            (true, false) => Some(("non static", "static")),
            (false, true) => Some(("static", "non static")),
            _ => (ours.is_abstract && !theirs.is_abstract).then_some(("non abstract", "abstract")),
        };
        if let Some((from, to)) = change {
            let (first, owner) = (self.owner(inherited.scope), self.owner(own.scope));
            return refuse(self, format!("Cannot make {from} method {first}::{}() {to} in class {owner}", own.name));
        }
        // A constructor is bound only by an abstract one.
        let inherited = match (is_constructor && !theirs.is_abstract).then(|| self.vm.prototype(inherited)).flatten() {
            Some(prototype) => prototype,
            None if is_constructor && !theirs.is_abstract => return Ok(()),
            None => inherited.clone(),
        };
        if check_visibility
            && ours.visibility != theirs.visibility
            && let Some(rule) = narrowing(ours.visibility, theirs.visibility, &self.owner(inherited.scope))
        {
            return refuse(self, format!("Access level to {}::{}() {rule}", self.owner(own.scope), own.name));
        }
        self.obligations.push(Obligation::Method { own: own.clone(), inherited });
        Ok(())
    }
}
