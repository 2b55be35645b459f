//! Making objects, and computing the initial values that a class's first use needs.

use std::rc::Rc;

use howdah_bytecode::{ClassKind, Visibility};

use super::{Prop, Storage};
use crate::{Class, ClassId, Func, Object, Result, Tag, Value, Vm};

impl Vm {
    /// Makes an object, without calling its constructor.
    #[inline]
    pub fn instantiate(&mut self, class: &Rc<Class>) -> Result<Object> {
        let defaults = match class.defaults.get() {
            Some(defaults) => defaults,
            None => self.prepare_instances(class)?,
        };
        let object = Object::new(class.id, class.object_flags, defaults.len() as u32, defaults.iter().cloned());
        if let Some(create) = class.behavior.create {
            create(self, &object)?;
        }
        Ok(object)
    }

    #[cold]
    fn prepare_instances<'a>(&mut self, class: &'a Rc<Class>) -> Result<&'a [Value]> {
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
                return Ok(class.defaults.get_or_init(|| defaults));
            }
            _ => format!("Cannot instantiate {} {class}", class.kind_name()),
        };
        Err(self.error(refusal))
    }

    /// What a property starts as. A typed one without a default is undefined.
    pub fn default_value(&mut self, prop: &Prop) -> Result<Value> {
        match &prop.decl.default {
            Some(initializer) => {
                let value = self.evaluate(initializer, Some(prop.owner))?;
                self.coerce_for_prop(prop, value, true)
            }
            None if prop.type_check.is_some() => Ok(Value::UNINIT),
            None => Ok(Value::NULL),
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
            self.index_cases(class)?;
            class.is_initialized.set(true);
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
