//! Reading a property, and asking whether it is set.

use std::rc::Rc;

use super::magic::Accessor;
use super::{Access, Lookup, PropRequest, awaits_first_value};
use crate::class::{Prop, Storage};
use crate::heap::Cell;
use crate::{Callable, ClassId, Func, FuncId, Key, Object, Result, Step, Str, Tag, Thrown, Value, Vm};

/// What an object has under a name, before any magic method is asked.
enum Stored {
    Value(Value),
    Hook(Rc<Func>),
    /// A typed property that has never had a value.
    Uninitialized,
    Missing,
}

impl Vm {
    fn stored(&mut self, object: &Object, name: &Str, found: &Lookup, access: &Access) -> Result<Stored> {
        let prop = match found {
            Lookup::Declared(prop) => prop,
            Lookup::Denied(_) => return Ok(Stored::Missing),
            Lookup::Dynamic | Lookup::Static => {
                let value = object.dynamic_props().and_then(|props| props.get(Key::Str(name)).map(Value::read));
                return Ok(value.map_or(Stored::Missing, Stored::Value));
            }
        };
        if access.meets_hooks_of(prop) {
            if let Some(hook) = &prop.get_hook {
                return Ok(Stored::Hook(hook.clone()));
            }
            if prop.storage == Storage::Virtual {
                return Err(self.error(format!("Property {}::${name} is write-only", self.class_of(object))));
            }
        }
        let cell = self.backing_cell(object, prop, "read from")?;
        Ok(match cell.tag() {
            Tag::Uninit if prop.has_hooks() || awaits_first_value(prop, cell) => Stored::Uninitialized,
            Tag::Uninit => Stored::Missing,
            _ => Stored::Value(cell.read()),
        })
    }

    /// An object's cell for a property, if it has that very one, defined, with no hook or laziness in the way.
    pub fn defined_slot(&self, object: &Object, prop: &Rc<Prop>) -> Option<Cell> {
        let Storage::Slot(index) = prop.storage else { return None };
        let class = self.class_of(object);
        let has_it = class.slots.get(index as usize).is_some_and(|own| Rc::ptr_eq(own, prop));
        let has_hooks = prop.get_hook.is_some() || prop.set_hook.is_some();
        if !has_it || has_hooks || class.is_lazy_twin() || class.behavior.intercept.is_some() {
            return None;
        }
        Some(object.slot(index)).filter(|cell| cell.tag() != Tag::Uninit)
    }

    /// The cell that a function reads for a property, or `Some(None)` if it plainly finds none. `None` where
    /// reading it may take more: a hook, a magic method, laziness or an error.
    pub fn plain_prop_cell(&self, object: &Object, name: &Str, reader: FuncId) -> Option<Option<Cell>> {
        if self.is_dynamic_name(reader, object.class_id(), name) {
            let cell = object.dynamic_props().and_then(|props| props.find(Key::Str(name)));
            return (cell.is_some() || !self.class_of(object).answers_for_undefined()).then_some(cell);
        }
        let has_slots = object.slot_count() > 0;
        if let Some(slot) = has_slots.then(|| self.slot_named(reader, object.class_id(), name, false)).flatten()
            && object.slot(slot).tag() != Tag::Uninit
        {
            return Some(Some(object.slot(slot)));
        }
        self.plain_prop_cell_from(self.func(reader).scope, object, name)
    }

    /// The same for code in `scope`, with no cache.
    pub fn plain_prop_cell_from(&self, scope: Option<ClassId>, object: &Object, name: &Str) -> Option<Option<Cell>> {
        let class =
            Some(self.class_of(object)).filter(|class| !class.is_lazy_twin() && class.behavior.intercept.is_none())?;
        let cell = match self.lookup_prop(class, name, scope) {
            Lookup::Declared(prop) => match prop.storage {
                Storage::Slot(slot) if !prop.has_hooks() => Some(object.slot(slot)),
                _ => return None,
            },
            Lookup::Dynamic => object.dynamic_props().and_then(|props| props.find(Key::Str(name))),
            Lookup::Denied(_) => None,
            Lookup::Static => return None,
        };
        let cell = cell.filter(|cell| cell.tag() != Tag::Uninit);
        (cell.is_some() || !class.answers_for_undefined()).then_some(cell)
    }

    /// Reads a property. If `quiet`, as for `??`, one that isn't there is null without a word.
    pub fn get_prop(&mut self, object: &Object, name: &Str, access: &Access, quiet: bool) -> Result<Step> {
        if let Some(step) = self.intercept(object, name, PropRequest::Get { quiet })? {
            return Ok(step);
        }
        let first_asked = if quiet && self.accessor(object, name, Accessor::Isset).is_some() {
            Accessor::Isset
        } else {
            Accessor::Get
        };
        if let Some(target) = self.lazy_target(object, name, access, first_asked)? {
            return self.get_prop(&target, name, access, quiet);
        }
        let class = self.class_of(object).clone();
        let found = self.resolve_prop(&class, name, access, quiet || class.magic.get.is_some())?;
        let step = match self.stored(object, name, &found, access)? {
            Stored::Value(value) => return Ok(value.into()),
            Stored::Hook(hook) => Step::call(Callable::method(&hook, object), []),
            Stored::Uninitialized => self.missing_prop(object, name, &found, quiet)?,
            Stored::Missing => match self.accessor(object, name, Accessor::Isset).filter(|_| quiet) {
                None => self.get_by_magic(object, name, &found, quiet)?,
                Some(isset) => {
                    let asked = self.call_accessor(&isset, Accessor::Isset, object, name, None)?;
                    let (object, name) = (object.clone(), name.clone());
                    asked.then(self, move |vm, is_set| match is_set.into_read().to_bool() {
                        true => vm.get_by_magic(&object, &name, &found, true),
                        false => Ok(Value::NULL.into()),
                    })?
                }
            },
        };
        step.read_through(self)
    }

    /// Asks `__get`, which may give a reference.
    pub(super) fn get_by_magic(&mut self, object: &Object, name: &Str, found: &Lookup, quiet: bool) -> Result<Step> {
        let Some(get) = self.accessor(object, name, Accessor::Get) else {
            return self.missing_prop(object, name, found, quiet);
        };
        let step = self.call_accessor(&get, Accessor::Get, object, name, None)?;
        let Lookup::Declared(prop) = found.clone() else { return Ok(step) };
        step.then(self, move |vm, value| {
            let is_strict = get.decl.strict_types;
            if let Some(reference) = value.as_reference()
                && vm.try_coerce_for_prop(&prop, &reference.get(), is_strict)?.is_some()
            {
                return vm.fit_ref_to_prop(&prop, reference, is_strict).map(|()| value.into());
            }
            vm.try_coerce_for_prop(&prop, &value.read(), is_strict)?.map(Step::Done).ok_or_else(|| {
                let (given, method, unset) = (vm.type_name(&value), vm.func_name(&get), vm.typed_prop_text(&prop));
                vm.type_error(format!(
                    "Value of type {given} returned from {method}() must be compatible with unset {unset}"
                ))
            })
        })
    }

    pub(super) fn missing_prop(&mut self, object: &Object, name: &Str, found: &Lookup, quiet: bool) -> Result<Step> {
        let class = self.class_of(object).clone();
        match found {
            _ if quiet => {}
            Lookup::Denied(prop) => return Err(self.denied_prop(&class, prop.as_deref())),
            Lookup::Declared(prop) if prop.type_check.is_some() || prop.has_hooks() => {
                return Err(self.uninitialized_prop(prop));
            }
            _ => self.warn(format!("Undefined property: {class}::${name}"))?,
        }
        Ok(Value::NULL.into())
    }

    /// Throws the error for reading a typed property that has no value.
    pub fn uninitialized_prop(&mut self, prop: &Prop) -> Thrown {
        let kind = if prop.is_static() { "static property" } else { "property" };
        self.error(format!("Typed {kind} {} must not be accessed before initialization", self.prop_name(prop)))
    }

    /// Whether a property has a value, even null. No magic method or hook is asked.
    pub fn has_prop(&mut self, object: &Object, name: &Str, access: &Access) -> Result<bool> {
        if let Some(step) = self.intercept(object, name, PropRequest::Exists)? {
            return Ok(self.finish(step)?.to_bool());
        }
        let object = self.lazy_target(object, name, access, Accessor::Isset)?.unwrap_or_else(|| object.clone());
        let found = self.lookup_prop(self.class_of(&object), name, access.scope);
        Ok(match found {
            Lookup::Declared(prop) => {
                !matches!(prop.storage, Storage::Slot(slot) if object.slot(slot).tag() == Tag::Uninit)
            }
            found => matches!(self.stored(&object, name, &found, access)?, Stored::Value(_)),
        })
    }

    /// Whether a property is there and not null or, with `check_empty`, truthy.
    pub fn isset_prop(&mut self, object: &Object, name: &Str, access: &Access, check_empty: bool) -> Result<Step> {
        if let Some(step) = self.intercept(object, name, PropRequest::Isset { check_empty })? {
            return Ok(step);
        }
        if let Some(target) = self.lazy_target(object, name, access, Accessor::Isset)? {
            return self.isset_prop(&target, name, access, check_empty);
        }
        let judge = move |_: &mut Self, value: Value| {
            let value = value.into_read();
            Ok(Step::done(if check_empty { value.to_bool() } else { !value.is_null() }))
        };
        let found = self.lookup_prop(self.class_of(object), name, access.scope);
        let isset = match self.stored(object, name, &found, access)? {
            Stored::Value(value) => return judge(self, value),
            Stored::Hook(hook) => return Step::call(Callable::method(&hook, object), []).then(self, judge),
            Stored::Uninitialized => None,
            Stored::Missing => self.accessor(object, name, Accessor::Isset),
        };
        let Some(isset) = isset else { return Ok(Step::done(false)) };
        let asked = self.call_accessor(&isset, Accessor::Isset, object, name, None)?;
        let (object, name) = (object.clone(), name.clone());
        asked.then(self, move |vm, is_set| {
            let is_set = is_set.into_read().to_bool();
            if is_set && check_empty { vm.is_truthy_by_magic(&object, &name) } else { Ok(Step::done(is_set)) }
        })
    }

    /// Whether `__get` gives something truthy, for a property that `__isset` has said is there.
    pub(super) fn is_truthy_by_magic(&mut self, object: &Object, name: &Str) -> Result<Step> {
        let Some(get) = self.accessor(object, name, Accessor::Get) else { return Ok(Step::done(false)) };
        let still_asking = self.guard(object, name, Accessor::Isset);
        self.call_accessor(&get, Accessor::Get, object, name, None)?.then(self, move |_, value| {
            drop(still_asking);
            Ok(Step::done(value.into_read().to_bool()))
        })
    }
}
