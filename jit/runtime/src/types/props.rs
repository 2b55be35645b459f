//! Keeping a declared property's cell, static or not, true to its type.
//!
//! Such a cell stays in place while its object lives, so these may hold it while PHP runs.

use std::rc::Rc;

use howdah_bytecode::{StepOp, TypeMask};

use super::expand_iterable;
use crate::class::Prop;
use crate::heap::Cell;
use crate::{Ref, Result, Tag, Thrown, Value, Vm};

impl Prop {
    /// Whether the property can hold every value of a built-in type.
    pub fn allows(&self, mask: TypeMask) -> bool {
        self.type_check.as_ref().is_none_or(|check| check.allows(mask))
    }
}

impl Vm {
    /// As in `property A::$x of type int`.
    pub(crate) fn typed_prop_text(&self, prop: &Prop) -> String {
        let decl = prop.decl.type_decl.as_ref().map(expand_iterable).unwrap_or_default();
        format!("property {} of type {decl}", self.prop_name(prop))
    }

    pub(super) fn prop_accepts(&self, prop: &Prop, value: &Value) -> bool {
        prop.type_check.as_ref().is_none_or(|check| self.accepts(check, value, Some(prop.owner), None))
    }

    pub(crate) fn try_coerce_for_prop(&mut self, prop: &Prop, value: &Value, is_strict: bool) -> Result<Option<Value>> {
        match &prop.type_check {
            Some(check) => self.coerce(check, value, Some(prop.owner), None, is_strict),
            None => Ok(Some(value.clone())),
        }
    }

    /// The value as a property's type takes it.
    #[inline]
    pub fn coerce_for_prop(&mut self, prop: &Prop, value: Value, is_strict: bool) -> Result<Value> {
        if self.prop_accepts(prop, &value) {
            return Ok(value);
        }
        self.try_coerce_for_prop(prop, &value, is_strict)?.ok_or_else(|| self.prop_type_error(prop, &value))
    }

    fn prop_type_error(&mut self, prop: &Prop, value: &Value) -> Thrown {
        self.type_error(format!("Cannot assign {} to {}", self.type_name(value), self.typed_prop_text(prop)))
    }

    /// Assigns to a property, and returns the value as stored.
    pub fn assign_prop_cell(&mut self, prop: &Rc<Prop>, cell: Cell, value: Value, is_strict: bool) -> Result<Value> {
        let value = self.coerce_for_prop(prop, value, is_strict)?;
        self.assign_through(cell, value, is_strict)
    }

    /// Assigns to a cell, or to the reference in it, and returns the value as stored.
    pub(crate) fn assign_through(&mut self, cell: Cell, value: Value, is_strict: bool) -> Result<Value> {
        if cell.tag() == Tag::Ref {
            let reference = cell.make_ref();
            self.assign_ref(&reference, value, is_strict)?;
            return Ok(reference.get());
        }
        cell.set(value.clone());
        Ok(value)
    }

    pub fn make_prop_ref(&mut self, prop: &Rc<Prop>, cell: Cell) -> Result<Ref> {
        if cell.tag() == Tag::Uninit && !prop.allows(TypeMask::NULL) {
            let name = self.prop_name(prop);
            return Err(self.error(format!("Cannot access uninitialized non-nullable property {name} by reference")));
        }
        let reference = cell.make_ref();
        // The VM also makes references of its own, to keep a cell in place.
        if reference.constraints().get() == 0 {
            self.constrain_ref(&reference, prop, cell);
        }
        Ok(reference)
    }

    pub fn bind_prop_cell(&mut self, prop: &Rc<Prop>, cell: Cell, reference: Ref, is_strict: bool) -> Result<()> {
        self.fit_ref_to_prop(prop, &reference, is_strict)?;
        cell.set((&reference).into());
        self.constrain_ref(&reference, prop, cell);
        Ok(())
    }

    /// Coerces a reference's value for a property, which is allowed only if no other type has a say.
    pub(crate) fn fit_ref_to_prop(&mut self, prop: &Prop, reference: &Ref, is_strict: bool) -> Result<()> {
        let value = reference.get();
        if self.prop_accepts(prop, &value) {
            return Ok(());
        }
        let coerced = self.coerce_for_prop(prop, value.clone(), is_strict)?;
        if let Some(holder) = self.ref_holders(reference).first() {
            let (held, wanted) = (self.typed_prop_text(holder), self.typed_prop_text(prop));
            let given = self.type_name(&value);
            return Err(self.type_error(format!(
                "Reference with value of type {given} held by {held} is not compatible with {wanted}"
            )));
        }
        reference.set_unchecked(coerced);
        Ok(())
    }

    /// Checks that a property that is null, false or undefined may become an array.
    pub fn check_auto_array(&mut self, prop: &Rc<Prop>) -> Result<()> {
        if prop.allows(TypeMask::ARRAY) {
            return Ok(());
        }
        Err(self.type_error(format!("Cannot auto-initialize an array inside {}", self.typed_prop_text(prop))))
    }

    /// Checks that `++` or `--` hasn't overflowed into a float that the property can't hold.
    pub fn check_prop_step(&mut self, prop: &Rc<Prop>, old: &Value, new: &Value, op: StepOp) -> Result<()> {
        self.check_step_overflow(prop, "", old, new, op)
    }

    pub(super) fn check_step_overflow(
        &mut self,
        prop: &Prop,
        through: &str,
        old: &Value,
        new: &Value,
        op: StepOp,
    ) -> Result<()> {
        if old.tag() != Tag::Int || new.tag() != Tag::Float || prop.allows(TypeMask::FLOAT) {
            return Ok(());
        }
        let (verb, limit) = if op.is_increment() { ("increment", "maximal") } else { ("decrement", "minimal") };
        Err(self.type_error(format!("Cannot {verb} {through}{} past its {limit} value", self.typed_prop_text(prop))))
    }
}
