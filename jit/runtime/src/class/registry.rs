//! The table of classes: finding one by name, and loading it from the library or the autoloaders.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassDecl, TypeMask};
use rustc_hash::FxHashMap;

use super::{Storage, lowercase};
use crate::object::{Guards, HeldGuard};
use crate::program::{Name, NameKind};
use crate::types::TypedRefs;
use crate::{BuiltinClass, Class, ClassId, Object, Result, Str, Thrown, Vm};

/// What the object model remembers during one request.
#[derive(Default)]
pub struct Classes {
    /// The names that the request has bound, in order, aliases included.
    pub(super) declared: Vec<Rc<Name>>,
    /// Declarations that are waiting for their supertypes to load.
    pub(super) waiting: Vec<Arc<ClassDecl>>,
    autoloading: Vec<Str>,
    /// How many constants are being computed, one for the next.
    pub(super) constant_depth: u32,
    pub(crate) guards: Guards,
    pub(crate) held_guards: Vec<HeldGuard>,
    /// The lazy proxy that was last given each real instance, by their ids. It may have died since.
    pub(crate) proxy_of: FxHashMap<u32, u32>,
    pub(crate) typed_refs: TypedRefs,
    /// The readonly properties, by object id, that a clone in the making has written again.
    pub(crate) relocked: Vec<(u32, Storage)>,
}

fn without_leading_backslash(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\\").unwrap_or(name)
}

impl Vm {
    #[inline(always)]
    pub fn class(&self, id: ClassId) -> &Rc<Class> {
        &self.program.classes[id.0 as usize]
    }

    #[inline(always)]
    pub fn class_of(&self, object: &Object) -> &Rc<Class> {
        self.class(object.class_id())
    }

    /// The id that a class's lazy objects have in their headers.
    pub(crate) fn lazy_twin(&mut self, class: &Class) -> ClassId {
        let program = &mut self.program;
        *program.lazy_twins.entry(class.id).or_insert_with(|| {
            program.classes.push(Rc::new(Class { is_lazy_twin: true, ..class.clone() }));
            ClassId(program.classes.len() as u32 - 1)
        })
    }

    /// A class that has been declared or loaded already.
    pub fn declared_class(&self, name: &[u8]) -> Option<&Rc<Class>> {
        Some(self.class(self.known_name(NameKind::Class, name)?.class()?))
    }

    /// [`Self::declared_class`], for a string that is likely to come again.
    #[inline]
    pub fn class_spelled(&self, name: &Str) -> Option<&Rc<Class>> {
        Some(self.class(self.binding_spelled(NameKind::Class, name)?.peek().as_class()?))
    }

    /// The classes that the request has declared, in order, by their lower-case names. An alias is a further entry.
    pub fn declared_classes(&self) -> impl Iterator<Item = (&Bytes, &Rc<Class>)> {
        self.classes.declared.iter().filter_map(|name| Some((&name.key, self.class(name.class()?))))
    }

    pub fn is_instance(&self, object: &Object, class_name: &'static str) -> bool {
        self.class_spelled(&Str::of_static(class_name)).is_some_and(|class| self.class_of(object).is_a(class.id))
    }

    pub fn find_class(&mut self, name: &[u8], autoload: bool) -> Result<Option<Rc<Class>>> {
        let known = self.known_name(NameKind::Class, name);
        self.find_class_known_as(known.as_ref(), name, autoload)
    }

    /// [`Self::find_class`], for a string that is likely to come again.
    #[inline]
    pub fn find_class_spelled(&mut self, name: &Str, autoload: bool) -> Result<Option<Rc<Class>>> {
        match self.class_spelled(name) {
            Some(class) => Ok(Some(class.clone())),
            None => self.find_class_known_as(self.name_spelled(NameKind::Class, name).as_ref(), name, autoload),
        }
    }

    /// [`Self::find_class`], where the name has been looked up already.
    pub(super) fn find_class_known_as(
        &mut self,
        known: Option<&Rc<Name>>,
        name: &[u8],
        autoload: bool,
    ) -> Result<Option<Rc<Class>>> {
        if let Some(class) = known.and_then(|known| known.class()) {
            return Ok(Some(self.class(class).clone()));
        }
        let may_be_builtin = known.is_none_or(|known| known.is_permanent);
        if !may_be_builtin && !autoload {
            return Ok(None);
        }
        let name = without_leading_backslash(name);
        if may_be_builtin && let Some(builtin) = self.library.class(&lowercase(name)) {
            return self.load_builtin_class(builtin).map(Some);
        }
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..);
        let is_valid = !name.is_empty() && name.iter().all(is_name_byte);
        if !autoload || !is_valid || self.classes.autoloading.iter().any(|loading| loading.eq_ignore_ascii_case(name)) {
            return Ok(None);
        }
        let name = Str::from(name);
        self.classes.autoloading.push(name.clone());
        let found = self.run_autoloaders_for(known.cloned(), &name);
        self.classes.autoloading.retain(|loading| *loading != name);
        found
    }

    /// [`Self::require_class`], for a name that is a literal of ours.
    pub fn require_builtin_class(&mut self, name: &'static str) -> Result<Rc<Class>> {
        match self.class_spelled(&Str::of_static(name)) {
            Some(class) => Ok(class.clone()),
            None => self.require_class(name.as_bytes()),
        }
    }

    pub fn require_class(&mut self, name: &[u8]) -> Result<Rc<Class>> {
        self.find_class(name, true)?.ok_or_else(|| self.missing_class(name))
    }

    pub(crate) fn missing_class(&mut self, name: &[u8]) -> Thrown {
        self.error([b"Class \"", without_leading_backslash(name), b"\" not found"].concat())
    }

    fn load_builtin_class(&mut self, builtin: &'static BuiltinClass) -> Result<Rc<Class>> {
        let unit = self.compile_prelude(builtin.source)?;
        match unit.classes.iter().find(|decl| *decl.name == *builtin.name.as_bytes()) {
            Some(decl) => self.declare_builtin_class(decl, builtin),
            None => Err(self.unsupported(format_args!("the class {}", builtin.name))),
        }
    }

    /// Gives a class a further name, unless that is taken.
    pub fn alias_class(&mut self, class: &Rc<Class>, alias: &[u8]) -> Result<bool> {
        let alias = without_leading_backslash(alias);
        let key = lowercase(alias);
        if TypeMask::named(&key).is_some() || matches!(&*key, b"self" | b"parent") {
            return Err(self.fatal(format!("Cannot use \"{}\" as a class alias as it is reserved", Bytes::from(alias))));
        }
        if alias == b"_" {
            self.deprecated("Using \"_\" as a class alias is deprecated since 8.4")?;
        }
        if let Some(existing) = self.find_class(alias, false)? {
            self.warn(redeclaration_message(class.kind_name(), alias, &existing))?;
            return Ok(false);
        }
        if self.known_name(NameKind::Class, alias).is_none() {
            self.note_code(alias.len());
        }
        let name = self.name(NameKind::Class, alias);
        self.bind_alias(&name, class.id);
        self.note_declared(name);
        Ok(true)
    }

    /// Adds a name that has just been bound to those that the request has declared.
    #[inline]
    pub(super) fn note_declared(&mut self, name: Rc<Name>) {
        self.classes.declared.push(name);
        self.callbacks.autoloaders.count_event();
    }
}

pub(super) fn redeclaration_message(kind: &str, name: &[u8], existing: &Class) -> String {
    let message = format!("Cannot redeclare {kind} {}", Bytes::from(name));
    let origin = &existing.decl.origin;
    match existing.decl.is_prelude {
        true => message,
        false => format!("{message} (previously declared in {}:{})", origin.file, origin.first_line),
    }
}
