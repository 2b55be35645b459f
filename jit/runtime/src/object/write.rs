//! Assigning to a property, and unsetting it.

use super::magic::Accessor;
use super::{Access, Lookup, PropRequest, awaits_first_value, dynamic_cell};
use crate::class::{DynamicProps, Prop, Storage};
use crate::heap::Cell;
use crate::{Callable, FuncId, Key, Object, Result, Step, Str, Tag, Value, Vm};

impl Vm {
    /// Assigns to a property, and gives the value of the assignment.
    pub fn set_prop(&mut self, object: &Object, name: &Str, value: Value, access: &Access) -> Result<Step> {
        if let Some(step) = self.intercept(object, name, PropRequest::Set(&value))? {
            return Ok(step);
        }
        if let Some(target) = self.lazy_target(object, name, access, Accessor::Set)? {
            return self.set_prop(&target, name, value, access);
        }
        let class = self.class_of(object).clone();
        let found = self.resolve_prop(&class, name, access, class.magic.set.is_some())?;
        let magic = self.accessor(object, name, Accessor::Set);
        match &found {
            Lookup::Declared(prop) => {
                if access.meets_hooks_of(prop) {
                    if let Some(hook) = &prop.set_hook {
                        self.check_set_visibility(prop, access.scope, "modify")?;
                        let call = Step::call(Callable::method(hook, object), [value.clone()]);
                        return call.then(self, |_, _| Ok(value.into()));
                    }
                    if prop.storage == Storage::Virtual {
                        return Err(self.error(format!("Property {class}::${name} is read-only")));
                    }
                }
                let cell = self.backing_cell(object, prop, "write to")?;
                if magic.is_none() || !is_unset(prop, cell) {
                    self.check_writable(object, prop, cell, access, "modify")?;
                    let stored = self.assign_prop_cell(prop, cell, value, access.is_strict)?;
                    self.lock_readonly(object, prop);
                    return Ok(stored.into());
                }
            }
            Lookup::Dynamic | Lookup::Static => {
                if let Some(cell) = dynamic_cell(object, name) {
                    return self.assign_through(cell, value, access.is_strict).map(Step::Done);
                }
            }
            Lookup::Denied(prop) if magic.is_none() => return Err(self.denied_prop(&class, prop.as_deref())),
            Lookup::Denied(_) => {}
        }
        if let Some(set) = magic {
            let call = self.call_accessor(&set, Accessor::Set, object, name, Some(value.clone()))?;
            return call.then(self, |_, _| Ok(value.into()));
        }
        self.check_new_dynamic(object, name)?;
        object.update_dynamic_props(|props| props.insert(Key::Str(name), value.clone()));
        Ok(value.into())
    }

    /// The cell of a dynamic or an untyped property, where nothing stands between that and a function's write.
    /// If it `adds`, a missing dynamic one becomes null.
    pub fn plain_writable_cell(&self, object: &Object, name: &Str, writer: FuncId, adds: bool) -> Option<Cell> {
        let has_slots = object.slot_count() > 0;
        if let Some(slot) = has_slots.then(|| self.slot_named(writer, object.class_id(), name, true)).flatten() {
            return Some(object.slot(slot)).filter(|cell| cell.tag() != Tag::Uninit);
        }
        let class = self.class_of(object);
        let is_special = class.behavior.intercept.is_some() || class.is_lazy_twin() || name.first() == Some(&0);
        if is_special || class.props.contains_key(&**name) {
            return None;
        }
        if adds && class.dynamic_props == DynamicProps::Allowed && class.magic.set.is_none() {
            return Some(object.update_dynamic_props(|props| props.find_or_add(Key::Str(name))));
        }
        dynamic_cell(object, name)
    }

    fn check_writable(&mut self, object: &Object, prop: &Prop, cell: Cell, access: &Access, verb: &str) -> Result<()> {
        if prop.is_readonly && cell.tag() != Tag::Uninit && !self.is_unlocked(object, prop) {
            return Err(self.error(format!("Cannot {verb} readonly property {}", self.prop_name(prop))));
        }
        self.check_set_visibility(prop, access.scope, verb)
    }

    /// Raises what the object's class has to say about gaining a dynamic property.
    pub fn check_new_dynamic(&mut self, object: &Object, name: &Str) -> Result<()> {
        let class = self.class_of(object);
        match class.dynamic_props {
            DynamicProps::Allowed => Ok(()),
            DynamicProps::Deprecated => {
                self.deprecated(format!("Creation of dynamic property {class}::${name} is deprecated"))
            }
            DynamicProps::Forbidden => Err(self.error(format!("Cannot create dynamic property {class}::${name}"))),
        }
    }

    pub fn unset_prop(&mut self, object: &Object, name: &Str, access: &Access) -> Result<Step> {
        if let Some(step) = self.intercept(object, name, PropRequest::Unset)? {
            return Ok(step);
        }
        if let Some(target) = self.lazy_target(object, name, access, Accessor::Unset)? {
            return self.unset_prop(&target, name, access);
        }
        let class = self.class_of(object).clone();
        let found = self.resolve_prop(&class, name, access, class.magic.unset.is_some())?;
        let mut magic = self.accessor(object, name, Accessor::Unset);
        match &found {
            Lookup::Declared(prop) if prop.has_hooks() => {
                return Err(self.error(format!("Cannot unset hooked property {class}::${name}")));
            }
            Lookup::Declared(prop) => {
                let cell = self.backing_cell(object, prop, "write to")?;
                if magic.is_none() || !is_unset(prop, cell) {
                    self.check_writable(object, prop, cell, access, "unset")?;
                    cell.set(Value::UNSET);
                    self.lock_readonly(object, prop);
                    magic = None;
                }
            }
            Lookup::Dynamic | Lookup::Static => {
                if dynamic_cell(object, name).is_some() {
                    object.update_dynamic_props(|props| props.remove(Key::Str(name)));
                    magic = None;
                }
            }
            Lookup::Denied(prop) if magic.is_none() => return Err(self.denied_prop(&class, prop.as_deref())),
            Lookup::Denied(_) => {}
        }
        match magic {
            Some(unset) => self.call_accessor(&unset, Accessor::Unset, object, name, None),
            None => Ok(Value::NULL.into()),
        }
    }
}

/// Whether a declared property has been unset, which hands it over to the magic methods.
pub(super) fn is_unset(prop: &Prop, cell: Cell) -> bool {
    cell.tag() == Tag::Uninit && !prop.has_hooks() && !awaits_first_value(prop, cell)
}
