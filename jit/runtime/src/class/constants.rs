//! Class constants and enum cases, which are computed when first used.

use std::cell::Cell as Field;
use std::rc::Rc;

use howdah_bytecode::{Attribute, Bytes, ConstantDecl, Initializer};

use super::{Constant, find_attribute};
use crate::heap::{Cell, Lasting, RequestSlot};
use crate::types::TypeCheck;
use crate::{Class, ClassId, Result, Value, Vm};

fn is_literal(decl: &ConstantDecl) -> bool {
    !decl.is_case && matches!(decl.value, Some(Initializer::Literal(_)))
}

impl Constant {
    pub(super) fn new(decl: ConstantDecl, owner: ClassId) -> Rc<Self> {
        let cell = match is_literal(&decl) {
            true => Cell::lasting_run([Lasting::UNINIT].into_iter()),
            false => RequestSlot::new().cell(),
        };
        Rc::new(Self { decl, owner, cell, is_being_computed: Field::new(false) })
    }

    pub fn deprecation(&self) -> Option<&Attribute> {
        find_attribute(&self.decl.origin.attributes, "Deprecated")
    }

    fn computed(&self) -> Option<Value> {
        Some(self.cell.get()).filter(|value| !value.is_uninit())
    }

    /// Where its value is, once that has been computed.
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// Whether its value is the same in every request.
    pub fn is_literal(&self) -> bool {
        is_literal(&self.decl)
    }
}

impl Class {
    /// Whether using any of its constants first has all of them computed, to check the values of its cases.
    pub fn checks_cases(&self) -> bool {
        self.decl.backing_type.is_some() && !self.decl.is_prelude
    }
}

impl Vm {
    pub fn can_see_constant(&self, constant: &Constant, scope: Option<ClassId>) -> bool {
        self.can_see(constant.decl.modifiers.visibility, constant.owner, constant.owner, scope)
    }

    /// The constant, if fetching it has no effect once it is computed and any [cases are checked](Class::checks_cases).
    pub fn plain_class_constant<'c>(
        &self,
        class: &'c Class,
        name: &[u8],
        scope: Option<ClassId>,
    ) -> Option<&'c Constant> {
        let constant = class.constants.get(name)?;
        let is_plain = self.can_see_constant(constant, scope) && constant.deprecation().is_none() && !class.is_trait();
        is_plain.then_some(constant)
    }

    pub fn class_constant(&mut self, class: &Rc<Class>, name: &[u8], scope: Option<ClassId>) -> Result<Value> {
        let shown = || format!("{class}::{}", Bytes::from(name));
        let Some(constant) = class.constants.get(name) else {
            return Err(self.error(format!("Undefined constant {}", shown())));
        };
        if !self.can_see_constant(constant, scope) {
            return Err(self.error(format!(
                "Cannot access {} constant {}",
                constant.decl.modifiers.visibility,
                shown()
            )));
        }
        if class.is_trait() {
            return Err(self.error(format!("Cannot access trait constant {} directly", shown())));
        }
        if let Some(attribute) = constant.deprecation()
            && !constant.is_being_computed.replace(true)
        {
            let owner = self.class(constant.owner).clone();
            let kind = if constant.decl.is_case { "Enum case" } else { "Constant" };
            let subject = format!("{kind} {owner}::{}", constant.decl.name);
            let raised = self.raise_deprecation(&subject, attribute, Some(owner.id), owner.decl.is_prelude);
            constant.is_being_computed.set(false);
            raised?;
        }
        if class.checks_cases() && self.classes.constant_depth == 0 {
            self.initialize_class(class)?;
        }
        if let Some(value) = constant.computed() {
            return Ok(value);
        }
        // As in PHP, a cycle is noticed only among constants that other constants need.
        let is_nested = self.classes.constant_depth > 0;
        if is_nested && constant.is_being_computed.replace(true) {
            let holder = if scope == Some(class.id) { "self".to_owned() } else { class.to_string() };
            return Err(
                self.error(format!("Cannot declare self-referencing constant {holder}::{}", constant.decl.name))
            );
        }
        let value = self.constant_value(constant);
        constant.is_being_computed.set(false);
        value
    }

    /// A constant's value, whoever may see it.
    pub fn constant_value(&mut self, constant: &Constant) -> Result<Value> {
        if let Some(value) = constant.computed() {
            return Ok(value);
        }
        self.classes.constant_depth += 1;
        let value = self.compute_constant(constant);
        self.classes.constant_depth -= 1;
        // Computing it may have run code that computed it too. An enum case must stay one object.
        let value = constant.computed().unwrap_or(value?);
        let lasting = constant.is_literal().then(|| Lasting::copy_of(&value)).flatten();
        let value = lasting.map_or(value, Lasting::get);
        constant.cell.set(value.clone());
        Ok(value)
    }

    fn compute_constant(&mut self, constant: &Constant) -> Result<Value> {
        let (decl, scope) = (&constant.decl, Some(constant.owner));
        let value = decl.value.as_ref().map(|initializer| self.evaluate(initializer, scope)).transpose()?;
        if decl.is_case {
            return Ok(self.new_enum_case(constant, value).into());
        }
        let value = value.unwrap_or_default();
        let Some(type_decl) = &decl.type_decl else { return Ok(value) };
        self.coerce(&TypeCheck::new(type_decl), &value, scope, scope, true)?.ok_or_else(|| {
            let (given, owner) = (self.type_name(&value), self.class(constant.owner));
            let given = if value.as_bool().is_some() { "bool" } else { &given };
            self.type_error(format!(
                "Cannot assign {given} to class constant {owner}::{} of type {type_decl}",
                decl.name
            ))
        })
    }
}
