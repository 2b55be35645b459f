//! The rules that apply to a linked class as a whole.

use std::rc::Rc;

use howdah_bytecode::{Attribute, Visibility};

use crate::class::{find_attribute, lowercase};
use crate::{Class, Func, Level, Result, Vm};

/// How many missing methods an error names.
const NAMED_ABSTRACT_METHODS: usize = 3;

/// The magic methods that would give an enum's cases state, or make more of them.
const NOT_FOR_ENUMS: [&str; 14] = [
    "__construct",
    "__destruct",
    "__clone",
    "__get",
    "__set",
    "__unset",
    "__isset",
    "__toString",
    "__debugInfo",
    "__serialize",
    "__unserialize",
    "__sleep",
    "__wakeup",
    "__set_state",
];

fn implements(class: &Class, name: &str) -> bool {
    class.interfaces.iter().any(|interface| *interface.name == *name.as_bytes())
}

impl Vm {
    pub(super) fn check_abstract_methods<'a>(
        &mut self,
        class: &'a Class,
        more: impl Iterator<Item = &'a Rc<Func>>,
    ) -> Result<()> {
        if class.is_interface() || class.is_trait() {
            return Ok(());
        }
        let is_abstract = class.decl.modifiers.is_abstract;
        let methods = class.methods.values().chain(class.props.values().flat_map(|prop| prop.hooks())).chain(more);
        // No subclass could implement a private one.
        let is_due = |it: &&Rc<Func>| {
            it.modifiers.is_abstract && (!is_abstract || it.modifiers.visibility == Visibility::Private)
        };
        let mut names: Vec<_> = methods.filter(is_due).map(|method| self.func_name(method)).collect();
        let (count, s) = (names.len(), if names.len() == 1 { "" } else { "s" });
        if count == 0 {
            return Ok(());
        }
        if count > NAMED_ABSTRACT_METHODS {
            names.splice(NAMED_ABSTRACT_METHODS.., ["...".to_owned()]);
        }
        let demand = if is_abstract || class.is_enum() || class.decl.is_anonymous {
            format!("must implement {count} abstract method{s}")
        } else {
            format!(
                "contains {count} abstract method{s} and must therefore be declared abstract or implement the remaining method{s}"
            )
        };
        Err(self
            .link_error(&class.decl.origin, format!("{} {class} {demand} ({})", class.kind_title(), names.join(", "))))
    }

    pub(super) fn check_interfaces(&mut self, class: &Class) -> Result<()> {
        interface_problem(class).map_or(Ok(()), |problem| Err(self.link_error(&class.decl.origin, problem)))
    }

    pub(super) fn check_class_rules(&mut self, class: &Class) -> Result<()> {
        let origin = &class.decl.origin;
        if let Some(problem) = enum_problem(class) {
            return Err(self.link_error(origin, problem));
        }
        let has_new_hooks = class.method(b"__serialize").is_some() && class.method(b"__unserialize").is_some();
        if implements(class, "Serializable")
            && !has_new_hooks
            && !class.is_interface()
            && !class.decl.modifiers.is_abstract
        {
            let message = format!(
                "{class} implements the Serializable interface, which is deprecated. Implement __serialize() and \
                 __unserialize() instead (or in addition, if support for old PHP versions is necessary)"
            );
            self.raise_at(Level::DEPRECATED, message.as_bytes(), &origin.file, origin.first_line)?;
        }
        if class.is_enum() && implements(class, "Serializable") {
            return Err(self.link_error(origin, format!("Enum {class} cannot implement the Serializable interface")));
        }
        if class.is_trait() { Ok(()) } else { self.check_override_attributes(class) }
    }

    fn check_override_attributes(&mut self, class: &Class) -> Result<()> {
        let claims = |attributes: &[Attribute]| find_attribute(attributes, "Override").is_some();
        let supertypes = || class.parent.iter().chain(&class.interfaces);
        let complaint =
            |name: String, kind| format!("{name} has #[\\Override] attribute, but no matching parent {kind} exists");
        for method in
            class.methods.values().filter(|it| it.scope == Some(class.id) && claims(&it.decl.origin.attributes))
        {
            let key = lowercase(&method.name);
            let is_required =
                class.traits.iter().any(|used| used.method(&key).is_some_and(|it| it.modifiers.is_abstract));
            if self.prototype(method).is_none() && !is_required {
                return Err(
                    self.link_error(&method.decl.origin, complaint(format!("{class}::{}()", method.name), "method"))
                );
            }
        }
        for (name, prop) in class.props.iter().filter(|(_, prop)| prop.owner == class.id) {
            let inherited =
                || supertypes().filter_map(|it| it.props.get(name)).filter(|it| it.visibility != Visibility::Private);
            if claims(&prop.decl.origin.attributes) && inherited().next().is_none() {
                return Err(self.link_error(&class.decl.origin, complaint(self.prop_name(prop), "property")));
            }
            for kind in [howdah_bytecode::HookKind::Get, howdah_bytecode::HookKind::Set] {
                let overrides =
                    inherited().any(|it| it.hook(kind).is_some() || it.storage != crate::class::Storage::Virtual);
                if let Some(hook) = prop.hook(kind).filter(|hook| !overrides && claims(&hook.decl.origin.attributes)) {
                    return Err(
                        self.link_error(&hook.decl.origin, complaint(format!("{class}::{}()", hook.name), "method"))
                    );
                }
            }
        }
        Ok(())
    }
}

/// What is wrong with the class's use of the interfaces that the engine gives meaning to.
fn interface_problem(class: &Class) -> Option<String> {
    let extends_builtin =
        |names: [&str; 2]| class.lineage().any(|it| names.iter().any(|name| *it.name == *name.as_bytes()));
    Some(if class.is_interface() {
        return None;
    } else if class.is_iterator() && class.is_aggregate() {
        format!("Class {class} cannot implement both Iterator and IteratorAggregate at the same time")
    } else if class.is_traversable()
        && !class.is_iterator()
        && !class.is_aggregate()
        && !class.decl.modifiers.is_abstract
    {
        let kind = class.kind_title();
        format!("{kind} {class} must implement interface Traversable as part of either Iterator or IteratorAggregate")
    } else if class.is_throwable() && !extends_builtin(["Exception", "Error"]) {
        let advice = if class.is_enum() { "" } else { ", extend Exception or Error instead" };
        format!("{} {class} cannot implement interface Throwable{advice}", class.kind_title())
    } else if implements(class, "DateTimeInterface") && !extends_builtin(["DateTime", "DateTimeImmutable"]) {
        "DateTimeInterface can't be implemented by user classes".to_owned()
    } else if !class.is_enum() {
        let interface = ["BackedEnum", "UnitEnum"].into_iter().find(|name| implements(class, name))?;
        format!("Non-enum class {class} cannot implement interface {interface}")
    } else if class.decl.backing_type.is_none() && implements(class, "BackedEnum") {
        format!("Non-backed enum {class} cannot implement interface BackedEnum")
    } else {
        return None;
    })
}

fn enum_problem(class: &Class) -> Option<String> {
    if !class.is_enum() {
        return None;
    }
    if class.props.len() > 1 + usize::from(class.decl.backing_type.is_some()) {
        return Some(format!("Enum {class} cannot include properties"));
    }
    let magic = NOT_FOR_ENUMS.into_iter().find(|name| class.method(&lowercase(name.as_bytes())).is_some())?;
    Some(format!("Enum {class} cannot include magic method {magic}"))
}
