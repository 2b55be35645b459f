//! All of an object's properties at once: for `foreach`, casts and the library.

use std::rc::Rc;

use howdah_bytecode::Visibility;

use super::{Access, Lookup};
use crate::class::{Prop, Storage, is_hidden_member};
use crate::heap::Addr;
use crate::{Array, ClassId, Key, KeyBuf, Object, Result, Str, Tag, Value, Vm};

/// A property as it is stored.
pub struct PropEntry {
    pub name: Str,
    /// `None` for a dynamic property.
    pub prop: Option<Rc<Prop>>,
    /// It may be undefined, or a reference.
    pub value: Value,
}

/// Splits a name that [`Vm::mangled_name`] made into its class, or `*`, and the rest.
pub fn unmangle(name: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let split = name.strip_prefix(b"\0").and_then(|rest| Some((rest, rest.iter().rposition(|&byte| byte == 0)?)));
    split.map_or((None, name), |(rest, end)| (Some(&rest[..end]), &rest[end + 1..]))
}

impl Vm {
    /// Whether a property is a built-in class's own state, which no listing shows.
    pub fn is_hidden_prop(&self, prop: &Prop) -> bool {
        is_hidden_member(&prop.name) && self.class(prop.owner).decl.is_prelude
    }

    /// Stores a value or a reference in a property, whatever its visibility and without its hooks.
    pub fn restore_slot(&mut self, object: &Object, prop: &Rc<Prop>, slot: u32, value: Value) -> Result<()> {
        match value.into_reference() {
            Ok(reference) => self.bind_prop_cell(prop, object.slot(slot), reference, true),
            Err(value) => self.assign_prop_cell(prop, object.slot(slot), value, true).map(drop),
        }
    }

    /// The declared properties that have storage, and then the dynamic ones. No hook runs.
    pub fn object_props(&self, object: &Object) -> Vec<PropEntry> {
        let declared = self.class_of(object).slots.iter().zip(0..).filter(|(prop, _)| !self.is_hidden_prop(prop)).map(
            |(prop, slot)| PropEntry {
                name: prop.name.clone(),
                prop: Some(prop.clone()),
                value: object.slot(slot).peek().copy_element(),
            },
        );
        let dynamic = object.dynamic_props().unwrap_or_default();
        let entry = |(name, value): (Key<'_>, &Value)| PropEntry {
            name: name.to_str(),
            prop: None,
            value: value.copy_element(),
        };
        declared.chain(dynamic.iter().map(entry)).collect()
    }

    /// A property's name with its visibility worked in, as casts and `serialize` show it.
    pub fn mangled_name(&self, prop: &Prop) -> Str {
        match prop.visibility {
            Visibility::Public => prop.name.clone(),
            Visibility::Protected => Str::concat(&[b"\0*\0", &prop.name]),
            Visibility::Private => Str::concat(&[b"\0", &self.class(prop.owner).name, b"\0", &prop.name]),
        }
    }

    /// The `(array)` cast.
    pub fn object_to_array(&mut self, object: &Object) -> Result<Array> {
        if self.class_of(object).is_closure() {
            return Ok(std::iter::once(Value::from(object)).collect());
        }
        match self.class_of(object).behavior.properties {
            Some(properties) => properties(self, object),
            None => Ok(self.mangled_props(object)),
        }
    }

    /// The properties that have values, under their mangled names.
    pub fn mangled_props(&self, object: &Object) -> Array {
        let object = &self.real_instance(object);
        let class = self.class_of(object);
        let slots = class.shown_slots.get_or_init(|| {
            let shown = class.slots.iter().zip(0..).filter(|(prop, _)| !self.is_hidden_prop(prop));
            let slots: Array =
                shown.map(|(prop, slot): (_, u32)| (KeyBuf::Str(self.mangled_name(prop)), slot.into())).collect();
            crate::heap::Lasting::copy_of(&slots.into()).expect("it holds only numbers")
        });
        let slots = slots.get().into_array().unwrap_or_default();
        if slots.is_empty()
            && let Some(props) = object.dynamic_props().filter(Array::is_plain_record)
        {
            return props;
        }
        let value_of = |slot: &Value| object.slot(slot.payload() as u32).peek().copy_element();
        let mut array = match object.dynamic_props() {
            _ if !slots.is_empty() => slots.with_same_keys(),
            Some(props) if !props.is_empty() => Array::hash_with_capacity(props.len()),
            _ => Array::new(),
        };
        for ((name, slot), position) in slots.iter().zip(0..) {
            match value_of(slot) {
                value if value.is_uninit() => drop(array.remove(name)),
                value => array.cell_at(position).init(value),
            }
        }
        for (name, value) in object.dynamic_props().iter().flatten() {
            array.insert(&name.to_str(), value.copy_element());
        }
        array
    }

    pub fn new_std_object(&mut self) -> Result<Object> {
        let class = self.require_builtin_class("stdClass")?;
        self.instantiate(&class)
    }

    /// The `(object)` cast.
    pub fn array_to_object(&mut self, array: Array) -> Result<Object> {
        let object = self.new_std_object()?;
        object.update_dynamic_props(|props| {
            if array.keys().all(|key| matches!(key, Key::Str(_))) {
                *props = array;
            } else {
                array.iter().for_each(|(key, value)| props.insert(Key::Str(&key.to_str()), value.copy_element()));
            }
        });
        Ok(object)
    }

    /// The properties that a scope can read, as `get_object_vars` gives them.
    pub fn visible_props(&mut self, object: &Object, scope: Option<ClassId>) -> Result<Array> {
        let object = &self.ready_to_list(object)?;
        let class = self.class_of(object).clone();
        let count = class.instance_props.len() + object.dynamic_props().map_or(0, |props| props.len());
        let mut array = if count == 0 { Array::new() } else { Array::hash_with_capacity(count) };
        for prop in &class.instance_props {
            if let Some(value) = self.visible_value(object, prop, scope)? {
                array.insert(&prop.name, value);
            }
        }
        for (name, value) in &object.dynamic_props().unwrap_or_default() {
            let name = name.to_str();
            if !array.contains_key(&name) {
                array.insert(&name, value.copy_element());
            }
        }
        Ok(array)
    }

    fn is_listed(&self, object: &Object, prop: &Rc<Prop>, scope: Option<ClassId>) -> bool {
        let is_visible = || match scope {
            None => prop.visibility == Visibility::Public,
            Some(_) => {
                let found = self.lookup_prop(self.class_of(object), &prop.name, scope);
                matches!(found, Lookup::Declared(found) if Rc::ptr_eq(&found, prop))
            }
        };
        let has_value = matches!(prop.storage, Storage::Slot(slot) if object.slot(slot).tag() != Tag::Uninit);
        (has_value || prop.get_hook.is_some()) && !self.is_hidden_prop(prop) && is_visible()
    }

    fn visible_value(&mut self, object: &Object, prop: &Rc<Prop>, scope: Option<ClassId>) -> Result<Option<Value>> {
        match prop.storage {
            _ if !self.is_listed(object, prop, scope) => Ok(None),
            Storage::Slot(slot) if prop.get_hook.is_none() => Ok(Some(object.slot(slot).peek().copy_element())),
            _ => {
                let step = self.get_prop(object, &prop.name, &Access::from_scope(scope), false)?;
                self.finish(step).map(Some)
            }
        }
    }

    /// [`Self::next_visible_prop`] by value, for an object that has only dynamic properties: the position after the next
    /// and the address of its bucket, or `Some(None)` at the end. `None` if it may take more than that.
    pub fn next_dynamic_prop(&self, object: &Object, position: u32) -> Option<Option<(u32, Addr)>> {
        let class = self.class_of(object);
        if !class.props.is_empty() || class.is_lazy_twin() || class.behavior.refresh.is_some() {
            return None;
        }
        let Some(props) = object.dynamic_props() else { return Some(None) };
        let next = props.position_from(position);
        if next.is_some_and(|at| !matches!(props.key_at(at), Key::Str(name) if !name.starts_with(b"\0"))) {
            return None;
        }
        drop(props);
        object.update_dynamic_props(|props| {
            props.set_pinned(next.is_some());
            Some(next.map(|at| (at + 1, props.cell_at(at).addr())))
        })
    }

    /// The first property from `position` on that `foreach` visits: the position after it, its name, and its value.
    pub fn next_visible_prop(
        &mut self,
        object: &Object,
        position: u32,
        scope: Option<ClassId>,
        by_ref: bool,
    ) -> Result<Option<(u32, Value, Value)>> {
        let object = &self.ready_to_list(object)?;
        let class = self.class_of(object).clone();
        for (at, prop) in class.instance_props.iter().enumerate().skip(position as usize) {
            let value = match by_ref {
                true if self.is_listed(object, prop, scope) => Some(self.ref_for_iteration(object, prop, scope)?),
                true => None,
                false => self.visible_value(object, prop, scope)?.map(Value::into_read),
            };
            if let Some(value) = value {
                return Ok(Some((at as u32 + 1, (&prop.name).into(), value)));
            }
        }
        let declared = class.instance_props.len() as u32;
        let next = object.dynamic_props().and_then(|props| {
            let mut entries = (position.saturating_sub(declared)..props.end_position())
                .filter_map(|at| Some((at, props.entry_at(at)?)));
            // The scope's own private property hides a dynamic one of the same name.
            let is_hidden =
                |name: Key<'_>| matches!(self.lookup_prop(&class, &name.to_str(), scope), Lookup::Declared(_));
            entries
                .find(|(_, (name, _))| class.props.is_empty() || !is_hidden(*name))
                .map(|(at, (name, value))| (at, name.to_str(), value.read()))
        });
        // Until the loop ends, a new property must not close the gaps that unset ones have left.
        if object.dynamic_props().is_some() {
            object.update_dynamic_props(|props| props.set_pinned(next.is_some()));
        }
        Ok(next.map(|(at, name, mut value)| {
            if by_ref {
                value = object.update_dynamic_props(|props| props.make_ref(Key::Str(&name))).into();
            }
            (declared + at + 1, unmangle(&name).1.into(), value)
        }))
    }

    fn ref_for_iteration(&mut self, object: &Object, prop: &Prop, scope: Option<ClassId>) -> Result<Value> {
        if prop.is_readonly {
            return Err(self.error(format!("Cannot acquire reference to readonly property {}", self.prop_name(prop))));
        }
        if prop.has_hooks() && !prop.get_hook.as_ref().is_some_and(|hook| hook.decl.returns_ref) {
            return Err(self.error(format!(
                "Cannot create reference to property {}::${}",
                self.class_of(object),
                prop.name
            )));
        }
        let step = self.ref_prop(object, &prop.name, &Access::from_scope(scope))?;
        self.finish(step)
    }
}
