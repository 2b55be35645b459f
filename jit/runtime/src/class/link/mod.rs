//! Linking: turning a declaration into a class, by adding what it takes from traits and supertypes.
//!
//! Whether one member may stand in for another can depend on classes that need this one to exist
//! first. So the [`Linker`] only notes such [`Obligation`]s, and they are checked once it is declared.

mod inherit;
mod memo;
mod obligations;
mod properties;
mod return_types;
mod rules;
mod signature;
mod traits;
mod variance;

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassDecl, ClassKind, Function, FunctionKind, Origin};

pub(crate) use memo::LinkedClasses;
use memo::{Declaration, Linked, SupertypeIds};
use obligations::Obligation;
pub use variance::has_tentative_return_type;

use super::registry::redeclaration_message;
use super::{Constant, DynamicProps, Magic, enums, find_attribute, lowercase};
use crate::heap::ObjectFlags;
use crate::program::{Name, NameKind};
use crate::{Body, BuiltinClass, Class, ClassId, Func, Level, Result, Thrown, Vm};

/// A class in the making. The VM holds a bare stand-in under its id meanwhile.
struct Linker<'a> {
    vm: &'a mut Vm,
    class: Class,
    obligations: Vec<Obligation>,
    warnings: Vec<&'static str>,
}

impl Vm {
    /// The class that has a declaration's name, if there is one yet.
    pub(crate) fn class_named_by(&mut self, decl: &Arc<ClassDecl>) -> Option<&Rc<Class>> {
        let class = self.declaration(decl).name.class()?;
        Some(self.class(class))
    }

    /// Declares a class, unless this very declaration has been hoisted or, being anonymous, reached before.
    pub fn declare_class(&mut self, decl: &Arc<ClassDecl>) -> Result<ClassId> {
        let declaration = self.declaration(decl);
        if let Some(class) = self.follow_precedent(&declaration) {
            return Ok(class);
        }
        if let Some(class) = declaration.name.class()
            && (Arc::ptr_eq(&self.class(class).decl, decl) || decl.is_anonymous)
        {
            return Ok(class);
        }
        self.refuse_if_taken(Some(&declaration.name), decl)?;
        let supertypes = self.load_supertypes(&declaration)?;
        if let Some(class) = self.follow_precedent(&declaration) {
            return Ok(class);
        }
        let diagnostics = self.errors.count;
        let linked = self.link(&declaration, supertypes, None)?;
        self.refuse_if_taken(Some(&declaration.name), decl)?;
        self.publish(&linked)?;
        if self.errors.count == diagnostics {
            self.note_precedent(&declaration, &linked);
        }
        Ok(linked.class.id)
    }

    /// Declares a top-level class before its file runs, if that needs no other class to be loaded.
    pub fn hoist_class(&mut self, decl: &Arc<ClassDecl>) -> Result<()> {
        let declaration = self.declaration(decl);
        if !declaration.may_be_hoisted || self.follow_precedent(&declaration).is_some() {
            return Ok(());
        }
        if declaration.name.is_bound() || declaration.name.is_permanent {
            return Ok(());
        }
        if let Some(parent) = &decl.parent
            && self.find_class_known_as(declaration.supertypes.first(), parent, false)?.is_none()
        {
            return Ok(());
        }
        let diagnostics = self.errors.count;
        let supertypes = self.load_supertypes(&declaration)?;
        let linked = self.link(&declaration, supertypes, None)?;
        if linked.is_sure_to_pass() || self.can_decide(&linked.class, &linked.obligations)? {
            self.publish(&linked)?;
            if self.errors.count == diagnostics {
                self.note_precedent(&declaration, &linked);
            }
        }
        Ok(())
    }

    pub(super) fn declare_builtin_class(
        &mut self,
        decl: &Arc<ClassDecl>,
        builtin: &'static BuiltinClass,
    ) -> Result<Rc<Class>> {
        let declaration = self.declaration(decl);
        let supertypes = self.load_supertypes(&declaration)?;
        let Linked { class, name, .. } = &*self.link(&declaration, supertypes, Some(builtin))?;
        self.bind(name, class.id.into());
        if class.is_closure() {
            self.program.closure_class = Some(class.id);
        }
        Ok(class.clone())
    }

    pub(crate) fn check_name_is_free(&mut self, decl: &ClassDecl) -> Result<()> {
        self.refuse_if_taken(self.known_name(NameKind::Class, &decl.name).as_ref(), decl)
    }

    fn refuse_if_taken(&mut self, name: Option<&Rc<Name>>, decl: &ClassDecl) -> Result<()> {
        match self.find_class_known_as(name, &decl.name, false)? {
            Some(existing) => {
                Err(self
                    .link_error(&decl.origin, redeclaration_message(existing.kind_name(), &existing.name, &existing)))
            }
            None => Ok(()),
        }
    }

    fn link_error(&mut self, at: &Origin, message: String) -> Thrown {
        self.fatal_at(Level::COMPILE_ERROR, message.as_bytes(), &at.file, at.first_line)
    }

    /// Gives a linked class its name, and makes the checks that were left until then.
    fn publish(&mut self, linked: &Linked) -> Result<()> {
        let Linked { class, name, obligations, .. } = linked;
        self.bind(name, class.id.into());
        self.note_declared(name.clone());
        if class.decl.is_prelude || linked.is_sure_to_pass() {
            return Ok(());
        }
        let diagnostics = self.errors.count;
        let checked = match linked.open_checks.get() {
            Some(open) => open.iter().try_for_each(|check| match &check.deprecation {
                _ if !check.holds() => self.check_obligation(class, &obligations[check.position]),
                Some(deprecation) => deprecation.raise(self),
                None => Ok(()),
            }),
            None => self.check_in_full(linked),
        };
        // An exception from the handler of a deprecation doesn't undo the declaration.
        if checked.is_err() && (self.errors.has_failed || self.errors.count == diagnostics) {
            name.unbind();
            self.classes.declared.retain(|other| !Rc::ptr_eq(other, name));
        }
        checked
    }

    fn check_in_full(&mut self, linked: &Linked) -> Result<()> {
        let Linked { class, obligations, .. } = linked;
        let before_interfaces = self.errors.count;
        self.check_interfaces(class)?;
        let mut is_quiet = self.errors.count == before_interfaces;
        self.check_obligations(class, obligations)?;
        let before_rules = self.errors.count;
        self.check_class_rules(class)?;
        is_quiet &= self.errors.count == before_rules;
        // A program that has only one request is spared this.
        if is_quiet && self.program.counts.requests > 0 {
            self.note_passed(linked);
        }
        Ok(())
    }

    /// The class that a declaration makes with these supertypes.
    fn link(
        &mut self,
        declaration: &Declaration,
        ids: SupertypeIds,
        builtin: Option<&'static BuiltinClass>,
    ) -> Result<Rc<Linked>> {
        let decl = &declaration.decl;
        let traits: Vec<_> = ids[..decl.traits.len()].iter().map(|&id| self.class(id).clone()).collect();
        self.check_used_traits(decl, &traits)?;

        let known = declaration.linked.borrow().get(&ids).cloned();
        let linked = match known {
            Some(linked) => linked,
            None => {
                let mut others = ids[traits.len()..].iter().map(|&id| self.class(id).clone());
                let parent = decl.parent.as_ref().and_then(|_| others.next());
                let supertypes = Supertypes { traits, parent, interfaces: others.collect() };
                let linked = Rc::new(self.link_anew(decl, supertypes, builtin)?);
                declaration.linked.borrow_mut().insert(ids, linked.clone());
                linked
            }
        };
        for warning in &linked.warnings {
            self.raise_at(Level::COMPILE_WARNING, warning.as_bytes(), &decl.origin.file, decl.origin.first_line)?;
        }
        Ok(linked)
    }

    fn link_anew(
        &mut self,
        decl: &Arc<ClassDecl>,
        Supertypes { traits, parent, interfaces }: Supertypes,
        builtin: Option<&'static BuiltinClass>,
    ) -> Result<Linked> {
        self.program.counts.classes_linked += 1;
        let id = ClassId(self.program.classes.len() as u32);
        let bare = Class::bare(id, decl, parent);
        self.program.classes.push(Rc::new(bare.clone()));
        let mut linker =
            Linker { class: Class { traits, ..bare }, vm: self, obligations: Vec::new(), warnings: Vec::new() };
        // A link that fails is not kept, so each try makes the program larger.
        if let Err(thrown) = linker.add_all_members(interfaces, builtin) {
            self.note_code(decl.methods.len() * size_of::<Func>());
            return Err(thrown);
        }
        let Linker { class, obligations, warnings, .. } = linker;
        let class = Rc::new(class);
        self.program.classes[id.0 as usize] = class.clone();
        let name = self.name(NameKind::Class, &decl.name);
        Ok(Linked { class, name, obligations, warnings, open_checks: Default::default() })
    }

    fn load_supertypes(&mut self, declaration: &Declaration) -> Result<SupertypeIds> {
        self.classes.waiting.push(declaration.decl.clone());
        let loaded = self.find_supertypes(declaration);
        self.classes.waiting.retain(|waiting| !Arc::ptr_eq(waiting, &declaration.decl));
        loaded
    }

    fn find_supertypes(&mut self, Declaration { decl, supertypes, .. }: &Declaration) -> Result<SupertypeIds> {
        let traits = decl.traits.iter().map(|name| ("Trait", name));
        let parent = decl.parent.iter().map(|name| ("Class", name));
        let interfaces = decl.interfaces.iter().map(|name| ("Interface", name));
        let mut ids = SupertypeIds::new();
        for ((kind, name), known) in traits.chain(parent).chain(interfaces).zip(supertypes) {
            let found = self.find_class_known_as(Some(known), name, true)?;
            ids.push(found.ok_or_else(|| self.error(format!("{kind} \"{name}\" not found")))?.id);
        }
        Ok(ids)
    }
}

struct Supertypes {
    traits: Vec<Rc<Class>>,
    parent: Option<Rc<Class>>,
    interfaces: Vec<Rc<Class>>,
}

impl Linker<'_> {
    /// Ends the script with an error at the class's declaration.
    fn fail<T>(&mut self, message: String) -> Result<T> {
        Err(self.vm.link_error(&self.class.decl.origin, message))
    }

    /// The name of the class that a member belongs to.
    fn owner(&self, id: impl Into<Option<ClassId>>) -> String {
        self.vm.class(id.into().unwrap_or(self.class.id)).to_string()
    }

    fn new_method(&mut self, decl: &Arc<Function>, body: Body) -> Rc<Func> {
        self.vm.add_func(Func::new(decl.clone(), Some(self.class.id), body))
    }

    fn add_all_members(&mut self, interfaces: Vec<Rc<Class>>, builtin: Option<&'static BuiltinClass>) -> Result<()> {
        self.add_own_members(builtin)?;
        let trait_requirements = self.use_traits()?;
        self.extend_parent()?;
        self.require_trait_methods(trait_requirements)?;
        self.implement(interfaces)?;
        self.settle_behavior(builtin);
        Ok(())
    }

    fn add_own_members(&mut self, builtin: Option<&'static BuiltinClass>) -> Result<()> {
        let decl = self.class.decl.clone();
        let mut methods: Vec<_> = decl.methods.iter().map(|method| (method.clone(), Body::Bytecode)).collect();
        let natives = builtin.into_iter().flat_map(|builtin| builtin.methods);
        methods
            .extend(natives.map(|native| (Arc::new(native.declaration(FunctionKind::Method)), Body::Builtin(native))));
        let mut props = Vec::new();
        if decl.kind == ClassKind::Enum {
            methods.extend(enums::implicit_methods(&decl).map(|(method, native)| (method, Body::Builtin(native))));
            props.extend(enums::implicit_props(&decl));
        }
        for (method, body) in methods {
            let (key, func) = (lowercase(&method.name), self.new_method(&method, body));
            if self.class.methods.insert((*key).into(), func).is_some() && builtin.is_none() {
                return self.fail(format!("Cannot redeclare {}::{}()", self.class, Bytes::from(&*key)));
            }
        }
        for constant in &decl.constants {
            self.class.constants.insert(constant.name.clone(), Constant::new(constant.clone(), self.class.id));
        }
        self.inherit_layout();
        props.into_iter().chain(decl.properties.iter().cloned()).try_for_each(|prop| self.declare_prop(prop))
    }

    /// Works out what the VM needs to know about the class's objects.
    fn settle_behavior(&mut self, builtin: Option<&'static BuiltinClass>) {
        let class = &mut self.class;
        let method = |name: &str| class.methods.get(name.as_bytes()).cloned();
        class.magic = Magic {
            construct: method("__construct"),
            destruct: method("__destruct"),
            get: method("__get"),
            set: method("__set"),
            isset: method("__isset"),
            unset: method("__unset"),
            call: method("__call").or_else(|| method("__·forward")),
            call_static: method("__callstatic"),
            to_string: method("__tostring"),
            invoke: method("__invoke"),
            clone: method("__clone"),
        };
        if class.magic.destruct.is_some() {
            class.object_flags = ObjectFlags::DESTRUCTIBLE;
        }
        if class.magic.set.is_some() || class.slots.iter().any(|prop| prop.has_hooks()) {
            class.object_flags.0 |= ObjectFlags::INTERCEPTS.0;
        }
        if let Some(builtin) = builtin {
            class.behavior = builtin.behavior.or(class.behavior);
        }
        let decl = &class.decl;
        let is_sealed_builtin = decl.is_prelude && decl.modifiers.is_final && !class.is_throwable();
        class.dynamic_props = if find_attribute(&decl.origin.attributes, "AllowDynamicProperties").is_some()
            || *decl.name == *b"stdClass"
        {
            DynamicProps::Allowed
        } else if class.is_enum() || decl.modifiers.is_readonly || is_sealed_builtin {
            DynamicProps::Forbidden
        } else {
            class.parent.as_ref().map_or(DynamicProps::Deprecated, |parent| parent.dynamic_props)
        };
    }
}
