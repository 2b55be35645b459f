//! Instructions that name classes and constants.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{ClassDecl, ClassRef, FunctionKind, GlobalName, Src};

use super::{Forms, Instruction};
use crate::{Class, Object, Result, Step, Str, Value, View};

impl Instruction<'_> {
    pub(super) fn resolve_class(&mut self, class: &ClassRef) -> Result<Rc<Class>> {
        let no_scope =
            |this: &mut Self, name| this.vm.error(format!("Cannot access \"{name}\" when no class scope is active"));
        let scope = self.func.scope.map(|scope| self.vm.class(scope).clone());
        match *class {
            ClassRef::Named(name) => self.require_named(&self.code.literal(name).get().into_str().unwrap_or_default()),
            ClassRef::SelfClass => scope.ok_or_else(|| no_scope(self, "self")),
            ClassRef::Parent => {
                let parent = scope.ok_or_else(|| no_scope(self, "parent"))?.parent.clone();
                parent.ok_or_else(|| self.vm.error("Cannot access \"parent\" when current class scope has no parent"))
            }
            ClassRef::Static => {
                let context = self.context();
                let called = context.as_class().or(context.as_object().map(Object::class_id));
                called.map(|called| self.vm.class(called).clone()).ok_or_else(|| no_scope(self, "static"))
            }
            ClassRef::Dynamic(src) => match self.read(src)?.view() {
                View::Object(object) => Ok(self.vm.class_of(object).clone()),
                View::Str(name) => match relative_class(name) {
                    Some(relative) => self.resolve_class(&relative),
                    None => self.require_named(name),
                },
                _ => Err(self.vm.error("Class name must be a valid object or a string")),
            },
            ClassRef::Anonymous(ref decl) => self.vm.declare_class(decl).map(|class| self.vm.class(class).clone()),
        }
    }

    fn require_named(&mut self, name: &Str) -> Result<Rc<Class>> {
        if let Some(class) = self.vm.class_spelled(name) {
            return Ok(class.clone());
        }
        // Each request loads the class once, and the form that an earlier one has made will then do again.
        if self.code.lowered.is_specialized(self.pc) {
            self.forms = Forms::Unused;
        }
        self.vm.find_class_spelled(name, true)?.ok_or_else(|| self.vm.missing_class(name))
    }

    pub(super) fn constant(&mut self, name: GlobalName) -> Result<Value> {
        let site = self.vm.global_site(self.func, self.pc);
        let Some(value) = self.find_global(name, site.as_deref(), |vm, spelled, _| vm.use_constant(spelled))? else {
            return Err(self.vm.error(format!("Undefined constant \"{}\"", self.func.decl.name_at(name.name))));
        };
        self.specialize(|lowering| lowering.constant(&*site?));
        Ok(value)
    }

    pub(super) fn class_constant(&mut self, class_ref: &ClassRef, name_src: Src) -> Result<Value> {
        let name = self.read(name_src)?;
        if let (ClassRef::Dynamic(Src::Pop), Src::Pop) = (class_ref, name_src) {
            self.peek(0).set(self.peek(1).take());
        }
        let class = self.resolve_class(class_ref)?;
        let name = name.into_str().map_err(|other| {
            self.vm
                .type_error(format!("Cannot use value of type {} as class constant name", self.vm.debug_type(&other)))
        })?;
        if name.eq_ignore_ascii_case(b"class") {
            return Ok((&class.name).into());
        }
        if self.func.decl.kind == FunctionKind::Initializer
            && matches!(class_ref, ClassRef::SelfClass)
            && !class.constants.contains_key(&*name)
        {
            return Err(self.vm.error(format!("Undefined constant self::{name}")));
        }
        let value = self.vm.class_constant(&class, &name, self.func.scope)?;
        if matches!(name_src, Src::Lit(_)) {
            self.specialize(|site| {
                let constant = self.vm.plain_class_constant(&class, &name, self.func.scope)?;
                site.class_constant(site.named_class(self.vm, class_ref, &class)?, &class, constant)
            });
        }
        Ok(value)
    }

    pub(super) fn class_name(&mut self, class: &ClassRef) -> Result<Str> {
        match *class {
            ClassRef::Dynamic(src) => match self.read(src)?.into_object() {
                Ok(object) => Ok(self.vm.class_of(&object).name.clone()),
                Err(other) => {
                    Err(self.vm.type_error(format!("Cannot use \"::class\" on {}", self.vm.type_name(&other))))
                }
            },
            ClassRef::SelfClass | ClassRef::Parent | ClassRef::Static if self.func.scope.is_none() => {
                let name = match class {
                    ClassRef::SelfClass => "self",
                    ClassRef::Parent => "parent",
                    _ => "static",
                };
                let is_constant = self.func.decl.kind == howdah_bytecode::FunctionKind::Initializer;
                let place = if is_constant { "when no class scope is active" } else { "in the global scope" };
                Err(self.vm.error(format!("Cannot use \"{name}\" {place}")))
            }
            ClassRef::Parent if self.func.scope.is_some_and(|scope| self.vm.class(scope).parent.is_none()) => {
                Err(self.vm.error("Cannot use \"parent\" when current class scope has no parent"))
            }
            _ => Ok(self.resolve_class(class)?.name.clone()),
        }
    }

    pub(super) fn instance_of(&mut self, src: Src, class_ref: &ClassRef) -> Result<bool> {
        let (value, class) = match *class_ref {
            ClassRef::Named(name) => (self.read(src)?, self.vm.find_class(&self.func.decl.name_at(name), false)?),
            ClassRef::Dynamic(class) => {
                let (value, class) = self.read_pair(src, class)?;
                match class.view() {
                    View::Object(object) => (value, Some(self.vm.class_of(object).clone())),
                    View::Str(name) => match relative_class(name) {
                        Some(relative) => (value, Some(self.resolve_class(&relative)?)),
                        None => (value, self.vm.find_class_spelled(name, false)?),
                    },
                    _ => return Err(self.vm.error("Class name must be a valid object or a string")),
                }
            }
            _ => (self.read(src)?, Some(self.resolve_class(class_ref)?)),
        };
        self.specialize(|site| site.instance_of(src, site.binding_of(self.vm, class_ref, class.as_deref())?));
        let class = class.map(|class| class.id);
        Ok(value.as_object().zip(class).is_some_and(|(object, class)| self.vm.class_of(object).is_a(class)))
    }

    pub(super) fn clone_object(&mut self, src: Src) -> Result<Step> {
        match self.read(src)?.into_object() {
            Ok(object) => self.vm.clone_object(&object, self.func.scope),
            Err(other) => {
                let given = self.vm.type_name(&other);
                Err(self.vm.type_error(format!("clone(): Argument #1 ($object) must be of type object, {given} given")))
            }
        }
    }

    pub(super) fn declare_class(&mut self, decl: &Arc<ClassDecl>, hoisted: bool) -> Result<()> {
        match self.vm.class_named_by(decl) {
            Some(class) if hoisted && Arc::ptr_eq(&class.decl, decl) => Ok(()),
            Some(_) => self.vm.check_name_is_free(decl),
            None => self.vm.declare_class(decl).map(drop),
        }
    }
}

fn relative_class(name: &[u8]) -> Option<ClassRef> {
    let names = [("self", ClassRef::SelfClass), ("parent", ClassRef::Parent), ("static", ClassRef::Static)];
    names.into_iter().find(|(known, _)| name.eq_ignore_ascii_case(known.as_bytes())).map(|(_, class)| class)
}
