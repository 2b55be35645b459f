//! Objects' properties: which one a name means, and what reading and writing it does.
//!
//! Each operation tries a declared property, a dynamic one and a magic method, in that order. Hooks
//! and magic methods are returned as [`crate::Step`]s, so that they run in frames of the VM.

mod clone;
mod held_guards;
mod intercept;
mod lazy;
mod listing;
mod magic;
mod place;
mod read;
mod statics;
mod write;

use std::rc::Rc;

use howdah_bytecode::{Bytes, FunctionKind, Visibility};

pub(crate) use held_guards::HeldGuard;
pub use held_guards::Undeclared;
pub use intercept::PropRequest;
pub use lazy::{Lazy, LazyKind, LazyRecipe};
pub use listing::{PropEntry, unmangle};
pub use magic::Accessor;
pub(crate) use magic::Guards;
pub use place::{Place, Purpose};

use crate::class::{Prop, Storage};
use crate::heap::Cell;
use crate::{Class, ClassId, Func, FuncId, Key, Object, Result, Str, Tag, Thrown, Value, Vm};

/// The code that is reaching for a property.
#[derive(Clone, Default)]
pub struct Access {
    pub scope: Option<ClassId>,
    pub is_strict: bool,
    /// The property whose hook is running on this very object, and so sees its storage.
    pub hook: Option<Bytes>,
}

impl Access {
    /// An access by `func`, to its own `$this` or to something else.
    pub fn of(func: &Func, is_this: bool) -> Self {
        let hook = match &func.decl.kind {
            FunctionKind::Hook(name, _) if is_this => Some(name.clone()),
            _ => None,
        };
        Self { scope: func.scope, is_strict: func.decl.strict_types, hook }
    }

    /// An access with a class's rights, and weak types.
    pub fn from_scope(scope: Option<ClassId>) -> Self {
        Self { scope, ..Self::default() }
    }

    /// An access to a property's storage, past its hooks and whatever its visibility.
    pub fn raw(prop: &Prop) -> Self {
        Self { hook: Some(prop.decl.name.clone()), ..Self::from_scope(Some(prop.owner)) }
    }

    fn meets_hooks_of(&self, prop: &Prop) -> bool {
        prop.has_hooks() && self.hook.as_deref() != Some(&*prop.name)
    }
}

/// What a property's name means to some scope.
#[derive(Clone)]
pub enum Lookup {
    Declared(Rc<Prop>),
    Dynamic,
    /// A static property, which through an object acts as a dynamic one.
    Static,
    /// A property that the scope can't see, or with `None` a name that no property may have.
    Denied(Option<Rc<Prop>>),
}

/// Whether a slot is that of a typed property which has never had a value. Until it is unset, such a
/// property keeps magic methods away.
fn awaits_first_value(prop: &Prop, cell: Cell) -> bool {
    cell.tag() == Tag::Uninit && prop.type_check.is_some() && cell.peek().payload() != Value::UNSET.payload()
}

/// The cell of a dynamic property that exists, to write.
fn dynamic_cell(object: &Object, name: &Str) -> Option<Cell> {
    object.dynamic_props()?.find(Key::Str(name))?;
    object.update_dynamic_props(|props| props.find_mut(Key::Str(name)))
}

/// A property that an access finds in the same slot of every object of a class, with no PHP to run.
pub struct PlainSlot {
    pub prop: Rc<Prop>,
    pub index: u32,
    /// Whether assigning to it while it is undefined only fills it. Otherwise that may call `__set`.
    pub can_initialize: bool,
}

impl Vm {
    pub fn lookup_prop(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Lookup {
        let Some(mut prop) = class.props.get(name) else {
            return if name.first() == Some(&0) { Lookup::Denied(None) } else { Lookup::Dynamic };
        };
        // An ancestor's code sees its own private property, whatever a subclass declares.
        if let Some(scope) = scope.filter(|&scope| scope != prop.owner && class.is_a(scope))
            && let Some(own) = self.class(scope).props.get(name)
            && own.owner == scope
            && own.visibility == Visibility::Private
            && (!own.is_static() || prop.is_static())
        {
            prop = own;
        }
        if !self.can_see(prop.visibility, prop.owner, prop.root, scope) {
            let is_inherited_private = prop.visibility == Visibility::Private && prop.owner != class.id;
            return if is_inherited_private { Lookup::Dynamic } else { Lookup::Denied(Some(prop.clone())) };
        }
        if prop.is_static() { Lookup::Static } else { Lookup::Declared(prop.clone()) }
    }

    /// Looks a property up and, unless `quiet`, raises what is wrong with the name.
    fn resolve_prop(&mut self, class: &Class, name: &Str, access: &Access, quiet: bool) -> Result<Lookup> {
        let found = self.lookup_prop(class, name, access.scope);
        match &found {
            Lookup::Static if !quiet => {
                self.notice(format!("Accessing static property {class}::${name} as non static"))?
            }
            Lookup::Denied(prop) if !quiet => return Err(self.denied_prop(class, prop.as_deref())),
            _ => {}
        }
        Ok(found)
    }

    fn denied_prop(&mut self, class: &Class, prop: Option<&Prop>) -> Thrown {
        match prop {
            Some(prop) => self.error(format!("Cannot access {} property {class}::${}", prop.visibility, prop.name)),
            None => self.error("Cannot access property starting with \"\\0\""),
        }
    }

    /// How to carry an access out, if it is a plain use of a slot. Every tier's fast path for a property goes by
    /// this. A property that may be written can still be readonly.
    pub fn plain_slot(&self, class: &Class, name: &[u8], access: &Access, writing: bool) -> Option<PlainSlot> {
        let Lookup::Declared(prop) = self.lookup_prop(class, name, access.scope) else { return None };
        let Storage::Slot(index) = prop.storage else { return None };
        let is_hooked = access.meets_hooks_of(&prop) && (writing || prop.get_hook.is_some());
        if is_hooked || class.is_lazy_twin() || self.is_intercepted(class, &prop) {
            return None;
        }
        if writing && !self.can_set(&prop, access.scope) {
            return None;
        }
        Some(PlainSlot { prop, index, can_initialize: class.magic.set.is_none() })
    }

    /// The hook that a function calls to read or to write a property, unless that function is a hook itself.
    pub fn known_hook(&self, class: &Class, name: &[u8], user: &Func, writing: bool) -> Option<FuncId> {
        let Lookup::Declared(prop) = self.lookup_prop(class, name, user.scope) else { return None };
        let is_sure = !matches!(user.decl.kind, FunctionKind::Hook(..)) && !class.is_lazy_twin();
        let hook = if writing {
            prop.set_hook.as_ref().filter(|_| self.can_set(&prop, user.scope))
        } else {
            prop.get_hook.as_ref()
        };
        hook.filter(|_| is_sure).map(|hook| hook.id)
    }

    fn can_set(&self, prop: &Prop, scope: Option<ClassId>) -> bool {
        self.can_see(prop.set_visibility, prop.owner, prop.root, scope)
    }

    /// Checks a property's asymmetric visibility. `verb` says what the scope wants to do.
    pub fn check_set_visibility(&mut self, prop: &Prop, scope: Option<ClassId>, verb: &str) -> Result<()> {
        if self.can_set(prop, scope) {
            return Ok(());
        }
        let visibility = prop.set_visibility;
        let readonly = if prop.is_readonly && visibility == Visibility::Protected { " readonly" } else { "" };
        let (name, from) = (self.prop_name(prop), self.scope_text(scope));
        Err(self.error(format!("Cannot {verb} {visibility}(set){readonly} property {name} from {from}")))
    }

    /// The first of an object's slots with a name, which for a built-in class is the one that it declares.
    pub(crate) fn declared_cell(&self, object: &Object, name: &str) -> Option<Cell> {
        let slot = self.class_of(object).slots.iter().position(|prop| *prop.name == *name.as_bytes())?;
        Some(object.slot(slot as u32).target())
    }

    /// Fills in a property of a built-in class, without any check.
    pub fn set_declared_prop(&self, object: &Object, name: &str, value: Value) {
        if let Some(cell) = self.declared_cell(object, name) {
            cell.set(value);
        }
    }

    /// As in `A::$x`, with the class that declared it.
    pub fn prop_name(&self, prop: &Prop) -> String {
        format!("{}::${}", self.class(prop.owner), prop.name)
    }

    /// The slot of a declared property, which a virtual one's own hooks may ask for in vain.
    fn backing_cell(&mut self, object: &Object, prop: &Prop, verb: &str) -> Result<Cell> {
        match prop.storage {
            Storage::Slot(slot) => Ok(object.slot(slot)),
            Storage::Static(cell) => Ok(cell),
            Storage::Virtual => {
                Err(self.error(format!("Must not {verb} virtual property {}::${}", self.class_of(object), prop.name)))
            }
        }
    }
}
