//! Reaching a property in order to change what is inside it, or to make it a reference.

use std::rc::Rc;

use howdah_bytecode::DimMode;

use super::magic::Accessor;
use super::write::is_unset;
use super::{Access, Lookup, PropRequest, dynamic_cell};
use crate::class::Prop;
use crate::heap::Cell;
use crate::{Callable, Key, Object, Ref, Result, Step, Str, Tag, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It will be indexed, and so may become an array.
    Elem(DimMode),
    /// One of its own properties comes next.
    Prop(DimMode),
    Ref,
    /// For `+=` and `++` on the property itself.
    Modify,
}

pub enum Place {
    /// With the property, if that is typed.
    Cell(Cell, Option<Rc<Prop>>),
    /// There is no cell to change, only a value or a reference.
    Value(Step),
    /// For [`Purpose::Modify`]: the property must be read and then written.
    Overloaded,
}

impl Purpose {
    fn mode(self) -> DimMode {
        match self {
            Self::Elem(mode) | Self::Prop(mode) => mode,
            Self::Ref => DimMode::Write,
            Self::Modify => DimMode::Modify,
        }
    }
}

impl Vm {
    pub fn prop_place(&mut self, object: &Object, name: &Str, access: &Access, purpose: Purpose) -> Result<Place> {
        let request = if purpose == Purpose::Modify { PropRequest::Modify } else { PropRequest::Reach };
        if let Some(step) = self.intercept(object, name, request)? {
            return Ok(if purpose == Purpose::Modify { Place::Overloaded } else { Place::Value(step) });
        }
        if let Some(target) = self.lazy_target(object, name, access, Accessor::Get)? {
            return self.prop_place(&target, name, access, purpose);
        }
        let class = self.class_of(object).clone();
        let found = self.resolve_prop(&class, name, access, class.magic.get.is_some())?;
        let has_magic = self.accessor(object, name, Accessor::Get).is_some();
        match &found {
            Lookup::Declared(prop) if access.meets_hooks_of(prop) => {
                return self.hooked_place(object, prop, access, purpose);
            }
            Lookup::Declared(prop) => {
                let cell = self.backing_cell(object, prop, "read from")?;
                if !has_magic || !is_unset(prop, cell) {
                    return self.declared_place(object, prop, cell, access, purpose);
                }
            }
            Lookup::Dynamic | Lookup::Static => match dynamic_cell(object, name) {
                Some(cell) => return Ok(Place::Cell(cell, None)),
                None if !has_magic => return self.new_dynamic_place(object, name, purpose),
                None => {}
            },
            Lookup::Denied(_) => {}
        }
        if purpose == Purpose::Modify {
            return Ok(Place::Overloaded);
        }
        let name = name.clone();
        let step = self.get_by_magic(object, &name, &found, false)?.then(self, move |vm, value| {
            if !matches!(value.tag(), Tag::Object | Tag::Ref) {
                vm.notice(format!("Indirect modification of overloaded property {class}::${name} has no effect"))?;
            }
            Ok(value.into())
        });
        step.map(Place::Value)
    }

    fn declared_place(
        &mut self,
        object: &Object,
        prop: &Rc<Prop>,
        cell: Cell,
        access: &Access,
        purpose: Purpose,
    ) -> Result<Place> {
        if cell.tag() == Tag::Uninit {
            match purpose.mode() {
                DimMode::Unset => return Ok(Place::Value(Value::NULL.into())),
                DimMode::Modify => {
                    drop(self.missing_prop(object, &prop.name, &Lookup::Declared(prop.clone()), false)?)
                }
                DimMode::Read | DimMode::Quiet | DimMode::Write => {}
            }
        }
        if prop.is_readonly || !self.can_set(prop, access.scope) {
            if purpose == Purpose::Modify {
                return Ok(Place::Overloaded);
            }
            // Changing what is inside an object leaves the property as it is.
            if cell.tag() == Tag::Object {
                return Ok(Place::Value(cell.get().into()));
            }
            if prop.is_readonly {
                return Err(self.error(format!("Cannot indirectly modify readonly property {}", self.prop_name(prop))));
            }
            self.check_set_visibility(prop, access.scope, "indirectly modify")?;
        }
        if prop.type_check.is_none() {
            if cell.tag() == Tag::Uninit {
                cell.set(Value::NULL);
            }
            return Ok(Place::Cell(cell, None));
        }
        let becomes_array = cell.peek().is_null() || cell.peek().as_bool() == Some(false);
        if becomes_array && matches!(purpose, Purpose::Elem(DimMode::Write | DimMode::Modify)) {
            self.check_auto_array(prop)?;
        }
        Ok(Place::Cell(cell, Some(prop.clone())))
    }

    fn hooked_place(&mut self, object: &Object, prop: &Prop, access: &Access, purpose: Purpose) -> Result<Place> {
        if purpose == Purpose::Modify {
            return Ok(Place::Overloaded);
        }
        let read = match &prop.get_hook {
            Some(hook) => Step::call(Callable::method(hook, object), []),
            None => self.get_prop(object, &prop.name, access, false)?,
        };
        let (class, name) = (self.class_of(object).clone(), prop.name.clone());
        let step = read.then(self, move |vm, value| match value.tag() {
            Tag::Object | Tag::Ref => Ok(value.into()),
            _ => Err(vm.error(format!("Indirect modification of {class}::${name} is not allowed"))),
        });
        step.map(Place::Value)
    }

    fn new_dynamic_place(&mut self, object: &Object, name: &Str, purpose: Purpose) -> Result<Place> {
        self.check_new_dynamic(object, name)?;
        if purpose.mode() == DimMode::Modify {
            drop(self.missing_prop(object, name, &Lookup::Dynamic, false)?);
        }
        Ok(Place::Cell(object.update_dynamic_props(|props| props.find_or_add(Key::Str(name))), None))
    }

    /// Makes a property a reference, and gives the reference.
    pub fn ref_prop(&mut self, object: &Object, name: &Str, access: &Access) -> Result<Step> {
        let step = match self.prop_place(object, name, access, Purpose::Ref)? {
            Place::Cell(cell, Some(prop)) => return self.make_prop_ref(&prop, cell).map(Step::done),
            Place::Cell(cell, None) => return Ok(Step::done(cell.make_ref())),
            Place::Value(step) => step,
            Place::Overloaded => self.get_prop(object, name, access, false)?,
        };
        step.then(self, |_, value| Ok(Step::done(value.into_reference().unwrap_or_else(Ref::new))))
    }

    /// Binds a property to a reference, and gives the reference's value.
    pub fn bind_prop(&mut self, object: &Object, name: &Str, reference: Ref, access: &Access) -> Result<Step> {
        if let Lookup::Declared(prop) = self.lookup_prop(self.class_of(object), name, access.scope)
            && access.meets_hooks_of(&prop)
        {
            return refuse_binding(self, Value::NULL);
        }
        match self.prop_place(object, name, access, Purpose::Ref)? {
            Place::Cell(cell, Some(prop)) => self.bind_prop_cell(&prop, cell, reference.clone(), access.is_strict)?,
            Place::Cell(cell, None) => cell.set((&reference).into()),
            Place::Value(step) => return step.then(self, refuse_binding),
            Place::Overloaded => return refuse_binding(self, Value::NULL),
        }
        Ok(reference.get().into())
    }
}

fn refuse_binding(vm: &mut Vm, _: Value) -> Result<Step> {
    Err(vm.error("Cannot assign by reference to overloaded object"))
}
