//! Cloning objects. A clone's readonly properties may each be written once more while it is being made.

use std::rc::Rc;

use howdah_bytecode::Visibility;

use super::{Access, Lazy};
use crate::class::{Prop, Sequence, closure};
use crate::heap::ObjectFlags;
use crate::{Array, Callable, Class, ClassId, Native, Object, Result, Step, Thrown, Value, Vm};

/// Keeps an object's readonly properties unlocked, until its `__clone` returns or throws.
struct Unlocked(Object);

impl Drop for Unlocked {
    fn drop(&mut self) {
        self.0.mark(ObjectFlags::CLONING, false);
    }
}

impl Class {
    /// Whether all code may call its `__clone`, and that has no readonly property to be given leave to write.
    pub fn has_plain_clone_hook(&self) -> bool {
        let is_public = self.magic.clone.as_ref().is_some_and(|hook| hook.modifiers.visibility == Visibility::Public);
        is_public && self.is_cloneable() && !self.is_lazy_twin() && self.slots.iter().all(|prop| !prop.is_readonly)
    }
}

impl Vm {
    /// A clone of an object, if making one takes nothing but copying its properties.
    pub fn plain_clone(&mut self, object: &Object) -> Option<Object> {
        let class = self.class_of(object);
        let has_hook = class.magic.clone.is_some() || class.behavior.finish_clone.is_some();
        let has_state = class.is_closure() || class.is_lazy_twin() || object.any_native().is_some();
        (class.is_cloneable() && !has_hook && !has_state).then(|| self.copy_object(object))
    }

    pub fn clone_object(&mut self, object: &Object, scope: Option<ClassId>) -> Result<Step> {
        if let Some(copy) = self.plain_clone(object) {
            return Ok(Step::done(copy));
        }
        let class = self.class_of(object).clone();
        if class.has_plain_clone_hook() {
            return self.call_sequence(class.id, Sequence::CloneWithHook, [object.into()]);
        }
        if !class.is_cloneable() {
            return Err(self.uncloneable(object));
        }
        if let Some(method) = &class.magic.clone
            && method.modifiers.visibility != Visibility::Public
            && !self.can_call(method, scope)
        {
            // An object that can't be copied at all says that first.
            self.copy_of_native(object)?;
            let (visibility, name) = (method.modifiers.visibility, self.func_name(method));
            return Err(self.error(format!("Call to {visibility} method {name}() from {}", self.scope_text(scope))));
        }
        if class.is_closure() {
            return Ok(Step::done(closure::copy(
                object,
                object.slot_value(closure::FUNC),
                object.slot_value(closure::CONTEXT),
            )));
        }
        let real = self.initialized(object)?;
        if let Some(lazy) = self.lazy_state(object) {
            let proxy = object.clone();
            return self
                .clone_object(&real, scope)?
                .then(self, move |vm, copy| Ok(Step::done(vm.proxy_like(&proxy, &lazy, copy))));
        }
        let copy = self.copy_with_state(object)?;
        let Some(method) = &class.magic.clone else { return Ok(Step::done(copy)) };
        let unlocked = self.unlock_readonly(&copy);
        Step::call(Callable::method(method, &copy), []).then(self, move |_, _| {
            drop(unlocked);
            Ok(Step::done(copy))
        })
    }

    /// A clone of an object that is neither lazy nor a closure, before its `__clone` is called.
    pub fn copy_with_state(&mut self, object: &Object) -> Result<Object> {
        let native = self.copy_of_native(object)?;
        let copy = self.copy_object(object);
        if let Some(native) = native {
            copy.set_native(native);
        }
        if let Some(finish) = self.class_of(object).behavior.finish_clone {
            finish(self, &copy, object)?;
        }
        Ok(copy)
    }

    fn copy_of_native(&mut self, object: &Object) -> Result<Option<Rc<dyn Native>>> {
        let native = object.any_native().filter(|_| object.native::<Lazy>().is_none());
        native.map(|native| native.duplicate().ok_or_else(|| self.uncloneable(object))).transpose()
    }

    fn uncloneable(&mut self, object: &Object) -> Thrown {
        self.error(format!("Trying to clone an uncloneable object of class {}", self.class_of(object)))
    }

    /// A shallow copy, without native state and without calling `__clone`.
    pub fn copy_object(&mut self, object: &Object) -> Object {
        let class = self.class_of(object).clone();
        let count = class.slots.len() as u32;
        let values = (0..count).map(|slot| object.slot(slot).peek().copy_element());
        let copy = Object::new(class.id, class.object_flags, count, values);

        for (cell, prop) in copy.slot(0).run(count).zip(&class.slots) {
            if let Some(reference) = cell.peek().as_reference() {
                self.constrain_ref(reference, prop, cell);
            }
        }
        if let Some(props) = object.dynamic_props() {
            copy.replace_dynamic_props(Some(props.fresh_copy()));
        }
        copy
    }

    /// Sets properties of a new clone, as `clone($object, $changes)` does.
    pub fn update_clone(&mut self, copy: &Object, changes: &Array, access: &Access) -> Result<()> {
        let _unlocked = self.unlock_readonly(copy);
        for (name, value) in changes {
            if value.as_reference().is_some_and(|reference| reference.count() > 1) {
                return Err(self.error("Cannot assign by reference when cloning with updated properties"));
            }
            let step = self.set_prop(copy, &name.to_str(), Value::read(value), access)?;
            self.finish(step)?;
        }
        Ok(())
    }

    fn unlock_readonly(&mut self, object: &Object) -> Unlocked {
        let is_cloning = |id| Object::with_id(id).is_some_and(|it| it.has(ObjectFlags::CLONING));
        self.classes.relocked.retain(|&(id, _)| is_cloning(id));
        object.mark(ObjectFlags::CLONING, true);
        // One that has no value gets the one write that it always gets, which no fast path reports.
        let class = self.class_of(object).clone();
        for (prop, slot) in class.slots.iter().zip(0..) {
            if object.slot(slot).peek().is_uninit() {
                self.lock_readonly(object, prop);
            }
        }
        Unlocked(object.clone())
    }

    pub(super) fn is_unlocked(&self, object: &Object, prop: &Prop) -> bool {
        object.has(ObjectFlags::CLONING) && !self.classes.relocked.contains(&(object.id(), prop.storage))
    }

    pub(super) fn lock_readonly(&mut self, object: &Object, prop: &Prop) {
        if prop.is_readonly && object.has(ObjectFlags::CLONING) {
            self.classes.relocked.push((object.id(), prop.storage));
        }
    }
}
