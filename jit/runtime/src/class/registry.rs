//! The table of classes: finding one by name, and loading it from the library or an autoloader.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassDecl, Function, TypeMask};
use rustc_hash::FxHashMap;

use super::{NameMap, Storage, lowercase};
use crate::object::Guards;
use crate::types::TypedRefs;
use crate::{BuiltinClass, Class, ClassId, Func, FuncId, Object, Result, Value, Vm};

/// The classes of a run, and what the object model remembers about them.
#[derive(Default)]
pub struct Classes {
    pub(super) by_id: Vec<Rc<Class>>,
    /// By lower-case name, aliases included.
    pub(super) by_name: NameMap<Rc<Class>>,
    /// Declarations that are waiting for their supertypes to load.
    pub(super) waiting: Vec<Arc<ClassDecl>>,
    autoloading: Vec<Bytes>,
    /// How many constants are being computed, one for the next.
    pub(super) constant_depth: u32,
    lazy_twins: FxHashMap<ClassId, ClassId>,
    pub(super) closure_class: Option<ClassId>,
    /// The function keeps its declaration alive, and so its address unique.
    pub(super) closure_funcs: FxHashMap<(*const Function, Option<ClassId>), Rc<Func>>,
    pub(super) trampolines: FxHashMap<FuncId, NameMap<Rc<Func>>>,
    pub(super) plain_hooks: FxHashMap<(ClassId, Bytes, howdah_bytecode::HookKind), Rc<Func>>,
    pub(super) attribute_sites: FxHashMap<(Bytes, u32), Rc<Func>>,
    pub(crate) guards: Guards,
    /// The lazy proxy that was last given each real instance, by their ids. It may have died since.
    pub(crate) proxy_of: FxHashMap<u32, u32>,
    pub(crate) typed_refs: TypedRefs,
    /// The readonly properties, by object id, that a clone in the making has written again.
    pub(crate) relocked: Vec<(u32, Storage)>,
}

impl Classes {
    /// Lets go of the values that classes own, so that objects among them are destroyed.
    pub fn release_values(&self) {
        for class in self.by_id.iter().rev() {
            class.is_initialized.set(false);
            for prop in class.props.values() {
                if let Storage::Static(cell) = prop.storage {
                    cell.clear();
                }
            }
            class.constants.values().for_each(|constant| drop(constant.value.replace(Value::UNINIT)));
        }
    }

    /// How many names of classes there are. It only grows.
    #[inline(always)]
    pub(crate) fn name_count(&self) -> u32 {
        self.by_name.len() as u32
    }

    /// Each class under its lower-case name, in the order of declaration. An alias is a further entry.
    pub fn declared(&self) -> impl Iterator<Item = (&Bytes, &Rc<Class>)> {
        self.by_name.iter()
    }
}

fn without_leading_backslash(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\\").unwrap_or(name)
}

impl Vm {
    #[inline(always)]
    pub fn class(&self, id: ClassId) -> &Rc<Class> {
        &self.classes.by_id[id.0 as usize]
    }

    #[inline(always)]
    pub fn class_of(&self, object: &Object) -> &Rc<Class> {
        self.class(object.class_id())
    }

    /// The id that a class's lazy objects have in their headers.
    pub(crate) fn lazy_twin(&mut self, class: &Class) -> ClassId {
        let Classes { by_id, lazy_twins, .. } = &mut self.classes;
        *lazy_twins.entry(class.id).or_insert_with(|| {
            by_id.push(Rc::new(Class { is_lazy_twin: true, ..class.clone() }));
            ClassId(by_id.len() as u32 - 1)
        })
    }

    /// A class that has been declared or loaded already.
    pub fn declared_class(&self, name: &[u8]) -> Option<&Rc<Class>> {
        self.classes.by_name.get(&*lowercase(without_leading_backslash(name)))
    }

    pub fn is_instance(&self, object: &Object, class_name: &str) -> bool {
        self.declared_class(class_name.as_bytes()).is_some_and(|class| self.class_of(object).is_a(class.id))
    }

    pub fn find_class(&mut self, name: &[u8], autoload: bool) -> Result<Option<Rc<Class>>> {
        let name = without_leading_backslash(name);
        let key = lowercase(name);
        if let Some(class) = self.classes.by_name.get(&*key) {
            return Ok(Some(class.clone()));
        }
        if let Some(builtin) = self.library.class(&key) {
            return self.load_builtin_class(builtin).map(Some);
        }
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..);
        let is_valid = !name.is_empty() && name.iter().all(is_name_byte);
        if !autoload || !is_valid || self.classes.autoloading.iter().any(|loading| **loading == *key) {
            return Ok(None);
        }
        self.classes.autoloading.push((*key).into());
        let found = self.run_autoloaders(name);
        self.classes.autoloading.retain(|loading| **loading != *key);
        found
    }

    /// Calls the autoloaders until one has declared a class. They may add and remove autoloaders.
    pub fn run_autoloaders(&mut self, name: &[u8]) -> Result<Option<Rc<Class>>> {
        let mut position = 0;
        while let Some((_, loader)) = self.callbacks.autoloaders.get(position).cloned() {
            self.call(&loader, [name.into()])?;
            if let Some(class) = self.declared_class(name) {
                return Ok(Some(class.clone()));
            }
            let moved_to = self.callbacks.autoloaders.iter().position(|(_, other)| other.is_same(&loader));
            position = moved_to.map_or(position, |at| at + 1);
        }
        Ok(None)
    }

    pub fn require_class(&mut self, name: &[u8]) -> Result<Rc<Class>> {
        let found = self.find_class(name, true)?;
        found.ok_or_else(|| self.error([b"Class \"", without_leading_backslash(name), b"\" not found"].concat()))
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
        self.classes.by_name.insert((*key).into(), class.clone());
        // Objects that exist may be instances of what this names.
        crate::heap::globals().forget_answers();
        Ok(true)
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
