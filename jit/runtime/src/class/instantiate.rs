//! Making objects, and computing the initial values that a class's first use needs.

use std::rc::Rc;

use howdah_bytecode::{ClassKind, Initializer, Visibility};

use super::{Prop, Storage};
use crate::heap::{Cell, Lasting, RequestSlot};
use crate::{Class, ClassId, Func, Object, Result, Tag, Value, Vm};

/// Where the value of each slot in a new object of a class is.
#[derive(Clone, Copy)]
pub struct Defaults {
    first: Cell,
    /// If each request must compute them or initialize the class, a slot that is set once it has. They are then
    /// in request slots, and otherwise in lasting data.
    pub ready: Option<RequestSlot>,
}

impl Defaults {
    pub fn cell(self, slot: u32) -> Cell {
        self.first.nth(slot)
    }
}

impl Prop {
    /// What it starts as, if that is known to be the same in every request.
    pub fn lasting_default(&self) -> Option<Lasting> {
        match self.decl.default {
            Some(_) => self.lasting_default.get().copied(),
            None if self.type_check.is_some() => Some(Lasting::UNINIT),
            None => Some(Lasting::NULL),
        }
    }
}

impl Class {
    /// A new object, unless the request has yet to make its first.
    #[inline]
    pub(crate) fn new_object(&self) -> Option<Object> {
        let defaults = self.defaults.get().filter(|defaults| defaults.ready.is_none_or(RequestSlot::is_set))?;
        let count = self.slots.len() as u32;
        Some(Object::new(self.id, self.object_flags, count, defaults.first.run(count).map(Cell::get)))
    }

    /// Whether initializing it can neither fail nor run PHP, now that it has been done once.
    fn initializes_quietly(&self) -> bool {
        let is_quiet = |class: &Self| {
            let has_literal_constants = class.decl.is_prelude || class.constants.values().all(|it| it.is_literal());
            has_literal_constants && class.props.values().all(|prop| prop.lasting_default().is_some())
        };
        self.lineage().all(is_quiet)
    }

    fn keep_defaults(&self, values: Vec<Value>) {
        let count = values.len() as u32;
        let defaults = self.defaults.get_or_init(|| {
            let lasting: Option<Vec<Lasting>> = self.slots.iter().map(|prop| prop.lasting_default()).collect();
            match lasting.filter(|_| self.initializes_quietly()) {
                Some(values) => Defaults { first: Cell::lasting_run(values.into_iter()), ready: None },
                None => Defaults { first: RequestSlot::run(count).cell(), ready: Some(RequestSlot::new()) },
            }
        });
        if let Some(ready) = defaults.ready.filter(|ready| !ready.is_set()) {
            defaults.first.run(count).zip(values).for_each(|(cell, value)| cell.set(value));
            ready.set(true);
        }
    }
}

impl Vm {
    /// Makes an object, without calling its constructor.
    #[inline]
    pub fn instantiate(&mut self, class: &Rc<Class>) -> Result<Object> {
        let object = match class.new_object() {
            Some(object) => object,
            None => self.first_instance(class)?,
        };
        if let Some(create) = class.behavior.create {
            create(self, &object)?;
        }
        Ok(object)
    }

    #[cold]
    fn first_instance(&mut self, class: &Rc<Class>) -> Result<Object> {
        let refusal = match class.decl.kind {
            _ if class.is_closure() => "Instantiation of class Closure is not allowed".to_owned(),
            _ if class.is_generator() => {
                "The \"Generator\" class is reserved for internal use and cannot be manually instantiated".to_owned()
            }
            ClassKind::Class if class.decl.modifiers.is_abstract => {
                format!("Cannot instantiate abstract class {class}")
            }
            ClassKind::Class => {
                self.initialize_class(class)?;
                let defaults = class.slots.iter().map(|prop| self.default_value(prop)).collect::<Result<_>>()?;
                class.keep_defaults(defaults);
                return Ok(class.new_object().expect("it has just got its defaults"));
            }
            _ => format!("Cannot instantiate {} {class}", class.kind_name()),
        };
        Err(self.error(refusal))
    }

    /// What a property starts as. A typed one without a default is undefined.
    pub fn default_value(&mut self, prop: &Prop) -> Result<Value> {
        let (None, Some(initializer)) = (prop.lasting_default(), &prop.decl.default) else {
            return Ok(prop.lasting_default().unwrap_or(Lasting::NULL).get());
        };
        let value = self.evaluate(initializer, Some(prop.owner))?;
        let value = self.coerce_for_prop(prop, value, true)?;
        match matches!(initializer, Initializer::Literal(_)).then(|| Lasting::copy_of(&value)).flatten() {
            Some(lasting) => Ok(prop.lasting_default.get_or_init(|| lasting).get()),
            None => Ok(value),
        }
    }

    /// Computes a class's constants and static properties, and its ancestors'.
    pub fn initialize_class(&mut self, class: &Class) -> Result<()> {
        if class.is_initialized() {
            return Ok(());
        }
        let pending: Vec<&Class> = class.lineage().take_while(|class| !class.is_initialized()).collect();
        for class in pending.into_iter().rev() {
            // The library's constants can't fail, so they can wait.
            for constant in class.constants.values().filter(|_| !class.decl.is_prelude) {
                self.constant_value(constant)?;
            }
            for prop in class.props.values().filter(|prop| prop.owner == class.id) {
                if let Storage::Static(cell) = prop.storage
                    && cell.tag() == Tag::Uninit
                {
                    cell.set(self.default_value(prop)?);
                }
            }
            let case_names = self.index_cases(class)?;
            class.initialized.set(case_names);
        }
        Ok(())
    }

    /// The constructor that `new` calls from a scope.
    #[inline]
    pub fn constructor(&mut self, class: &Rc<Class>, scope: Option<ClassId>) -> Result<Option<Rc<Func>>> {
        match &class.magic.construct {
            Some(method) if method.modifiers.visibility != Visibility::Public && !self.can_call(method, scope) => {
                let (visibility, name) = (method.modifiers.visibility, self.func_name(method));
                Err(self.error(format!("Call to {visibility} {name}() from {}", self.scope_text(scope))))
            }
            constructor => Ok(constructor.clone()),
        }
    }
}
