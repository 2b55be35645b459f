//! Laying out a class's properties. One that overrides a parent's takes over its slot and its hooks.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Function, HookKind, PropertyDecl, Visibility};

use super::inherit::narrowing;
use super::{Linker, Obligation};
use crate::class::{Prop, Storage};
use crate::heap::RequestSlot;
use crate::types::TypeCheck;
use crate::{Body, Func, Result};

impl Linker<'_> {
    pub(super) fn inherit_layout(&mut self) {
        if let Some(parent) = &self.class.parent {
            self.class.slots.clone_from(&parent.slots);
            self.class.instance_props.clone_from(&parent.instance_props);
        }
    }

    /// Adds a property that the class declares, or takes from a trait.
    pub(super) fn declare_prop(&mut self, decl: PropertyDecl) -> Result<()> {
        let inherited = self.class.parent.as_ref().and_then(|parent| parent.props.get(&decl.name));
        let is_overridden =
            |prop: &&Rc<Prop>| prop.visibility != Visibility::Private && prop.is_static() == decl.modifiers.is_static;
        let overridden = inherited.filter(is_overridden).cloned();
        let storage = match overridden.as_ref().map(|prop| prop.storage) {
            _ if decl.modifiers.is_static => Storage::Static(RequestSlot::new().cell()),
            Some(slot @ Storage::Slot(_)) => slot,
            _ if decl.is_virtual => Storage::Virtual,
            _ => Storage::Slot(self.class.slots.len() as u32),
        };
        let (visibility, is_readonly) =
            (decl.modifiers.visibility, decl.modifiers.is_readonly || self.class.decl.modifiers.is_readonly);
        let implied = if is_readonly && visibility == Visibility::Public { Visibility::Protected } else { visibility };
        let mut hook = |own: &Option<Arc<Function>>, kind| -> Option<Rc<Func>> {
            let is_stored = storage != Storage::Virtual && (kind == HookKind::Get || !is_readonly);
            let inherited = overridden.as_ref().and_then(|prop| prop.hook(kind));
            let inherited = inherited.filter(|hook| !(hook.modifiers.is_abstract && is_stored));
            own.as_ref().map(|own| self.new_method(own, Body::Bytecode)).or_else(|| inherited.cloned())
        };
        let (get_hook, set_hook) = (hook(&decl.get_hook, HookKind::Get), hook(&decl.set_hook, HookKind::Set));
        let prop = Rc::new(Prop {
            name: crate::Str::lasting(&decl.name),
            owner: self.class.id,
            root: overridden.as_ref().map_or(self.class.id, |prop| prop.root),
            storage,
            visibility,
            set_visibility: decl.modifiers.set_visibility.unwrap_or(implied),
            type_check: decl.type_decl.as_ref().map(TypeCheck::new),
            is_readonly,
            get_hook,
            set_hook,
            lasting_default: Default::default(),
            decl,
        });
        self.place_prop(&prop, overridden.as_ref());
        self.check_own_hooks(&prop)
    }

    fn place_prop(&mut self, prop: &Rc<Prop>, overridden: Option<&Rc<Prop>>) {
        let class = &mut self.class;
        class.props.insert(prop.decl.name.clone(), prop.clone());
        let put = |list: &mut Vec<Rc<Prop>>| match overridden
            .and_then(|old| list.iter().position(|it| Rc::ptr_eq(it, old)))
        {
            Some(position) => list[position] = prop.clone(),
            None => list.push(prop.clone()),
        };
        if !prop.is_static() {
            put(&mut class.instance_props);
        }
        if let Storage::Slot(_) = prop.storage {
            put(&mut class.slots);
        }
    }

    /// The rules for hooks that depend on whether inheritance leaves the property virtual.
    fn check_own_hooks(&mut self, prop: &Rc<Prop>) -> Result<()> {
        if !prop.has_hooks() {
            return Ok(());
        }
        let name = self.vm.prop_name(prop);
        let gets_by_ref = prop.get_hook.as_ref().is_some_and(|hook| hook.decl.returns_ref);
        if prop.storage != Storage::Virtual {
            if gets_by_ref && prop.set_hook.is_some() {
                return self.fail(format!(
                    "Get hook of backed property {}::{} with set hook may not return by reference",
                    self.class, prop.name
                ));
            }
        } else if prop.decl.default.is_some() {
            return self.fail(format!("Cannot specify default value for virtual hooked property {name}"));
        } else if prop.decl.modifiers.set_visibility.is_some() && prop.hooks().count() < 2 {
            let kind = if prop.get_hook.is_some() { "Read" } else { "Write" };
            return self.fail(format!("{kind}-only virtual property {name} must not specify asymmetric visibility"));
        }
        if prop.decl.set_hook.is_some() {
            self.obligations.push(Obligation::SetHook(prop.clone()));
        }
        Ok(())
    }

    pub(super) fn inherit_prop(&mut self, inherited: &Rc<Prop>) -> Result<()> {
        match self.class.props.get(&inherited.decl.name).cloned() {
            None => drop(self.class.props.insert(inherited.decl.name.clone(), inherited.clone())),
            Some(own) if Rc::ptr_eq(&own, inherited) || inherited.visibility == Visibility::Private => {}
            Some(own) => {
                if let Some(problem) = self.prop_override_problem(&own, inherited) {
                    return self.fail(problem);
                }
                self.check_inherited_hooks(&own, inherited)?;
                self.obligations.push(Obligation::Prop { own, inherited: inherited.clone() });
            }
        }
        Ok(())
    }

    fn prop_override_problem(&self, own: &Prop, inherited: &Prop) -> Option<String> {
        let (first, name) = (self.vm.prop_name(inherited), format!("{}::${}", self.class, own.name));
        let owner = self.owner(inherited.owner);
        if inherited.is_final() {
            return Some(format!("Cannot override final property {first}"));
        }
        if own.is_static() != inherited.is_static() {
            let kind = |prop: &Prop| if prop.is_static() { "static" } else { "non static" };
            return Some(format!("Cannot redeclare {} {first} as {} {name}", kind(inherited), kind(own)));
        }
        if own.is_readonly != inherited.is_readonly && !inherited.hooks().any(|hook| hook.modifiers.is_abstract) {
            let kind = |prop: &Prop| if prop.is_readonly { "readonly" } else { "non-readonly" };
            return Some(format!("Cannot redeclare {} property {first} as {} {name}", kind(inherited), kind(own)));
        }
        let can_be_set = inherited.storage != Storage::Virtual || inherited.set_hook.is_some();
        if can_be_set
            && own.set_visibility != own.visibility
            && own.set_visibility as u8 > inherited.set_visibility as u8
        {
            return Some(match inherited.set_visibility {
                wanted if wanted == inherited.visibility => {
                    format!("Set access level of {name} must be omitted (as in class {owner})")
                }
                wanted => format!("Set access level of {name} must be {wanted}(set) (as in class {owner}) or weaker"),
            });
        }
        narrowing(own.visibility, inherited.visibility, &owner).map(|rule| format!("Access level to {name} {rule}"))
    }

    fn check_inherited_hooks(&mut self, own: &Rc<Prop>, inherited: &Prop) -> Result<()> {
        for kind in [HookKind::Get, HookKind::Set] {
            let Some(first) = inherited.hook(kind) else { continue };
            match own.hook(kind) {
                Some(hook) if hook.id == first.id => {}
                Some(_) if first.modifiers.is_final => {
                    return self.fail(format!("Cannot override final property hook {}()", self.vm.func_name(first)));
                }
                Some(hook) => self.obligations.push(Obligation::Hook { own: hook.clone(), inherited: first.clone() }),
                None if own.storage != Storage::Virtual && kind == HookKind::Get => {}
                None if own.storage != Storage::Virtual && !own.is_readonly => {
                    self.obligations.push(Obligation::SetType { own: own.clone(), inherited: first.clone() })
                }
                None => self.obligations.push(Obligation::MissingHook(first.clone())),
            }
        }
        Ok(())
    }
}
