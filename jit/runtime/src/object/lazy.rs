//! Lazy objects: ghosts, which an initializer fills in when first used, and proxies, which then
//! forward to a real instance.
//!
//! While an object is lazy its header names a twin of its class, for which no property is known to be
//! a plain slot. So neither inline caches nor compiled code ever test for laziness.

use std::cell::{Cell as Field, RefCell};
use std::rc::Rc;

use super::magic::Accessor;
use super::{Access, Lookup};
use crate::class::{Prop, Storage};
use crate::heap::ObjectFlags;
use crate::{Callable, Class, Key, Native, Object, Result, Str, Tag, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LazyKind {
    Ghost,
    Proxy,
}

/// How an object is to be lazy.
pub struct LazyRecipe {
    pub kind: LazyKind,
    /// As it was given, and as resolved.
    pub initializer: (Value, Callable),
    pub initializes_on_serialize: bool,
}

/// The state of a lazy object, which keeps it as its native.
pub struct Lazy {
    pub kind: LazyKind,
    pub initializes_on_serialize: bool,
    /// It is let go of once it has succeeded.
    initializer: RefCell<Option<(Value, Callable)>>,
    /// For each slot, whether using it initializes the object.
    is_lazy_slot: RefCell<Vec<bool>>,
    /// A proxy's real instance, once it has one.
    instance: RefCell<Option<Value>>,
    is_initializing: Field<bool>,
}

impl Native for Lazy {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        if let Some((given, resolved)) = &*self.initializer.borrow() {
            visit(given);
            visit(&resolved.context);
        }
        self.instance.borrow().iter().for_each(visit);
    }
}

impl Lazy {
    pub fn initializer(&self) -> Option<Value> {
        self.initializer.borrow().as_ref().map(|(given, _)| given.clone())
    }

    fn call_initializer(&self, vm: &mut Vm, object: &Object) -> Result<Value> {
        let callee = self.initializer.borrow().as_ref().map(|(_, resolved)| resolved.clone());
        callee.map_or(Ok(Value::NULL), |callee| vm.call(&callee, [object.into()]))
    }

    pub fn instance(&self) -> Option<Object> {
        self.instance.borrow().as_ref()?.as_object().cloned()
    }
}

impl Vm {
    /// The state of an uninitialized lazy object, or of any proxy.
    #[inline]
    pub fn lazy_state(&self, object: &Object) -> Option<Rc<Lazy>> {
        self.class_of(object).is_lazy_twin().then(|| object.native())?
    }

    /// Looks through proxies, as far as they are initialized.
    pub fn real_instance(&self, object: &Object) -> Object {
        let chain = std::iter::successors(Some(object.clone()), |proxy| self.lazy_state(proxy)?.instance());
        chain.last().unwrap_or_else(|| object.clone())
    }

    pub(super) fn forwards(&self, proxy: u32, instance: &Object) -> bool {
        Object::with_id(proxy).is_some_and(|proxy| self.real_instance(&proxy) == *instance)
    }

    pub fn new_lazy_object(&mut self, class: &Rc<Class>, recipe: LazyRecipe) -> Result<Object> {
        self.check_can_be_lazy(class)?;
        let object = self.instantiate(class)?;
        object.slot(0).run(object.slot_count()).for_each(|cell| cell.clear());
        self.install_lazy(&object, recipe, vec![true; class.slots.len()]);
        Ok(object)
    }

    /// Makes an object lazy again, as far as the properties of `class` go.
    pub fn reset_as_lazy(&mut self, object: &Object, class: &Class, recipe: LazyRecipe, destruct: bool) -> Result<()> {
        self.check_can_be_lazy(class)?;
        self.check_can_be_lazy(&self.class_of(object).clone())?;
        if object.native::<Lazy>().is_some_and(|lazy| lazy.is_initializing.get()) {
            return Err(self.error("Can not reset an object while it is being initialized"));
        }
        if destruct && object.has(ObjectFlags::DESTRUCTIBLE) {
            object.mark(ObjectFlags::DESTRUCTIBLE, false);
            self.destruct(object)?;
        }
        self.end_laziness(object);
        object.replace_dynamic_props(None);
        let own_class = self.class_of(object).clone();
        let reset = |(prop, slot): (&Rc<Prop>, u32)| {
            let is_sealed = prop.owner != own_class.id || own_class.is_final();
            let is_kept = slot as usize >= class.slots.len()
                || prop.is_readonly && is_sealed && object.slot(slot).tag() != Tag::Uninit;
            if !is_kept {
                object.slot(slot).clear();
            }
            !is_kept
        };
        let is_lazy_slot = own_class.slots.iter().zip(0..).map(reset).collect();
        self.install_lazy(object, recipe, is_lazy_slot);
        Ok(())
    }

    fn check_can_be_lazy(&mut self, class: &Class) -> Result<()> {
        let problem = match class.lineage().find(|it| it.decl.is_prelude && *it.name != *b"stdClass") {
            None => return Ok(()),
            Some(internal) if internal.id == class.id => format!("{class} is internal"),
            Some(internal) => format!("{class} inherits internal class {internal}"),
        };
        Err(self.error(format!("Cannot make instance of internal class lazy: {problem}")))
    }

    fn install_lazy(&mut self, object: &Object, recipe: LazyRecipe, is_lazy_slot: Vec<bool>) {
        if is_lazy_slot.contains(&true) {
            let is_lazy_slot = RefCell::new(is_lazy_slot);
            object.set_native(Rc::new(Lazy {
                kind: recipe.kind,
                initializes_on_serialize: recipe.initializes_on_serialize,
                initializer: RefCell::new(Some(recipe.initializer)),
                is_lazy_slot,
                instance: RefCell::default(),
                is_initializing: Field::new(false),
            }));
            self.set_laziness(object, true);
        }
    }

    /// A lazy object's destructor doesn't run: there is nothing to destroy, or the real instance has it.
    fn set_laziness(&mut self, object: &Object, is_lazy: bool) {
        let class = self.class(self.class_of(object).id).clone();
        // Compiled code takes an inherited slot of `$this` for a plain one unless this says otherwise.
        object.mark(ObjectFlags::INTERCEPTS, is_lazy || class.intercepts());
        object.set_class(if is_lazy { self.lazy_twin(&class) } else { class.id });
        // Compiled code remembers the classes that it has checked. A new object has no holder but this call.
        if object.count() > 1 || !is_lazy {
            self.leave_compiled_code();
        }
        object.mark(ObjectFlags::DESTRUCTIBLE, !is_lazy && class.magic.destruct.is_some());
    }

    fn end_laziness(&mut self, object: &Object) {
        self.set_laziness(object, false);
        object.clear_native();
    }

    /// Initializes an object if it is lazy, and returns the object that has its properties.
    #[inline]
    pub fn initialized(&mut self, object: &Object) -> Result<Object> {
        let mut object = object.clone();
        while let Some(lazy) = self.lazy_state(&object) {
            match lazy.instance() {
                Some(instance) => object = instance,
                None => self.run_initializer(&object, &lazy)?,
            }
        }
        Ok(object)
    }

    /// If the initializer fails, a ghost goes back to how it was.
    fn run_initializer(&mut self, object: &Object, lazy: &Lazy) -> Result<()> {
        let slots: Vec<Value> = (0..object.slot_count()).map(|slot| object.slot_value(slot)).collect();
        let dynamic = object.dynamic_props();
        self.set_laziness(object, false);
        lazy.is_initializing.set(true);
        let result = match lazy.kind {
            LazyKind::Ghost => self.initialize_ghost(object, lazy),
            LazyKind::Proxy => self.initialize_proxy(object, lazy),
        };
        lazy.is_initializing.set(false);
        if result.is_err() && lazy.kind == LazyKind::Ghost {
            slots.into_iter().zip(0..).for_each(|(value, slot)| object.slot(slot).set(value));
            object.replace_dynamic_props(dynamic);
        }
        if result.is_err() {
            self.set_laziness(object, true);
        }
        result
    }

    fn initialize_ghost(&mut self, object: &Object, lazy: &Lazy) -> Result<()> {
        self.fill_lazy_slots(object, lazy)?;
        if !lazy.call_initializer(self, object)?.is_null() {
            return Err(self.type_error("Lazy object initializer must return NULL or no value"));
        }
        object.clear_native();
        Ok(())
    }

    fn fill_lazy_slots(&mut self, object: &Object, lazy: &Lazy) -> Result<()> {
        let (class, is_lazy_slot) = (self.class_of(object).clone(), lazy.is_lazy_slot.borrow().clone());
        for ((prop, slot), _) in class.slots.iter().zip(0..).zip(is_lazy_slot).filter(|(_, is_lazy)| *is_lazy) {
            object.slot(slot).set(self.default_value(prop)?);
        }
        Ok(())
    }

    fn initialize_proxy(&mut self, proxy: &Object, lazy: &Lazy) -> Result<()> {
        let made = lazy.call_initializer(self, proxy)?;
        let class = self.class_of(proxy).clone();
        let Some(instance) = made.as_object() else {
            let given = self.type_name(&made);
            return Err(self.type_error(format!(
                "Lazy proxy factory must return an instance of a class compatible with {class}, {given} returned"
            )));
        };
        let real = self.class_of(instance);
        let shape = |it: &Class| {
            (it.slots.len(), [&it.magic.destruct, &it.magic.clone].map(|method| method.as_ref().map(|it| it.id)))
        };
        if !class.is_a(real.id) || shape(&class) != shape(real) {
            return Err(self.type_error(format!(
                "The real instance class {real} is not compatible with the proxy class {class}. The proxy must be a \
                 instance of the same class as the real instance, or a sub-class with no additional properties, and \
                 no overrides of the __destructor or __clone methods."
            )));
        }
        if instance == proxy || real.is_lazy_twin() {
            return Err(self.error("Lazy proxy factory must return a non-lazy object"));
        }
        self.classes.proxy_of.insert(instance.id(), proxy.id());
        self.forward_to(proxy, lazy, made);
        Ok(())
    }

    fn forward_to(&mut self, proxy: &Object, lazy: &Lazy, instance: Value) {
        proxy.slot(0).run(proxy.slot_count()).for_each(|cell| cell.clear());
        proxy.replace_dynamic_props(None);
        lazy.is_lazy_slot.borrow_mut().fill(true);
        lazy.instance.replace(Some(instance));
        lazy.initializer.take();
        self.set_laziness(proxy, true);
    }

    /// A new proxy like an initialized one, for the clone of its real instance.
    pub(super) fn proxy_like(&mut self, proxy: &Object, lazy: &Lazy, instance: Value) -> Object {
        let count = proxy.slot_count();
        let copy = Object::new(proxy.class_id(), ObjectFlags::NONE, count, (0..count).map(|_| Value::UNINIT));
        copy.set_native(Rc::new(Lazy {
            initializer: RefCell::default(),
            is_lazy_slot: lazy.is_lazy_slot.clone(),
            instance: RefCell::new(Some(instance)),
            is_initializing: Field::new(false),
            ..*lazy
        }));
        copy
    }

    /// Makes an uninitialized object an ordinary one, with default values, without its initializer.
    pub fn mark_initialized(&mut self, object: &Object) -> Result<()> {
        if let Some(lazy) = self.lazy_state(object).filter(|lazy| lazy.instance().is_none()) {
            self.fill_lazy_slots(object, &lazy)?;
            self.end_laziness(object);
        }
        Ok(())
    }

    pub fn is_lazy_prop(&self, object: &Object, prop: &Prop) -> bool {
        let Storage::Slot(slot) = prop.storage else { return false };
        self.lazy_state(object).is_some_and(|lazy| lazy.is_lazy_slot.borrow().get(slot as usize) == Some(&true))
    }

    /// Gives a property a value, or else its default, without initializing the object. An object
    /// whose last lazy property this was is lazy no more.
    pub fn preset_prop(&mut self, object: &Object, prop: &Prop, value: Option<Value>) -> Result<()> {
        let object = self.real_instance(object);
        let lazy = self.lazy_state(&object).filter(|_| self.is_lazy_prop(&object, prop));
        let Storage::Slot(slot) = prop.storage else { return Ok(()) };
        let mark = |is_lazy| lazy.iter().for_each(|lazy| lazy.is_lazy_slot.borrow_mut()[slot as usize] = is_lazy);
        mark(false);
        let _past_magic = self.guard(&object, &prop.name, Accessor::Set);
        let result = match value {
            Some(value) => self
                .set_prop(&object, &prop.name, value, &Access::raw(prop))
                .and_then(|step| self.finish(step))
                .map(drop),
            None if lazy.is_some() => self.default_value(prop).map(|default| object.slot(slot).set(default)),
            None => Ok(()),
        };
        if result.is_err() && object.slot(slot).tag() == Tag::Uninit {
            mark(true);
        }
        if self.lazy_state(&object).is_some_and(|lazy| !lazy.is_lazy_slot.borrow().contains(&true)) {
            self.end_laziness(&object);
        }
        result
    }

    /// The object to carry out an access instead, if it is one that initializes a lazy object.
    /// Hooks and magic methods run on the lazy object itself.
    #[inline]
    pub(super) fn lazy_target(
        &mut self,
        object: &Object,
        name: &Str,
        access: &Access,
        kind: Accessor,
    ) -> Result<Option<Object>> {
        if !self.class_of(object).is_lazy_twin() {
            return Ok(None);
        }
        let needs_state = match self.lookup_prop(self.class_of(object), name, access.scope) {
            Lookup::Declared(prop) => {
                let hook = if kind == Accessor::Set { &prop.set_hook } else { &prop.get_hook };
                let is_empty = matches!(prop.storage, Storage::Slot(slot) if object.slot(slot).tag() == Tag::Uninit);
                is_empty && !(hook.is_some() && access.meets_hooks_of(&prop)) && self.is_lazy_prop(object, &prop)
            }
            Lookup::Dynamic | Lookup::Static => {
                let exists = object.dynamic_props().is_some_and(|props| props.contains_key(Key::Str(name)));
                !exists && self.accessor(object, name, kind).is_none()
            }
            Lookup::Denied(_) => false,
        };
        needs_state.then(|| self.initialized(object)).transpose()
    }
}
