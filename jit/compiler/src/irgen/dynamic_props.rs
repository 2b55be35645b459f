//! Properties whose names are computed, or that no class declares. A helper finds each, unless it takes more.

use howdah_bytecode::{FunctionKind, Op as Bytecode, Src};

use super::builder::Builder;
use super::elements::{Reached, is_quiet};
use super::loops::writes_member;
use super::{Punt, Result, supported};
use crate::ir::{Alias, Comparison, Helper, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn prop_by_name(&mut self, op: &Bytecode, base: Src, name: Src) -> Result {
        supported(!matches!(self.func().decl.kind, FunctionKind::Hook(..)))?;
        let ((_, object), name) = (self.base(base)?, self.read(name)?);
        supported(self.need(object, Constraint::Tag)?.is(Type::OBJECT))?;
        supported(self.need(name, Constraint::Tag)?.is(Type::STR))?;
        if writes_member(op) {
            return self.write_dynamic_prop(op, object, name);
        }
        let func = self.int(self.func().id.0.into());
        let address = self.helper(Helper::FindProp, &[object, name, func], Type::INT);
        // Only the interpreter can warn of a missing one.
        let refused = if is_quiet(op) { 0 } else { self.context.addresses.missing_cell };
        self.at_found_cell(address, refused, |this, cell| this.finish_reading(op, cell, is_quiet(op)))
    }

    fn write_dynamic_prop(&mut self, op: &Bytecode, object: Value, name: Value) -> Result {
        let operand = match *op {
            _ if self.is_irregular() => return Err(Punt::Unsupported),
            Bytecode::Set { value, .. } | Bytecode::Modify { value, .. } => Some((value, self.read(value)?)),
            Bytecode::Step { .. } | Bytecode::Dim { .. } => None,
            _ => return Err(Punt::Unsupported),
        };
        let adds = self.int(matches!(op, Bytecode::Set { .. }).into());
        let address = self.helper(Helper::FindDynamicProp, &[object, name, adds], Type::INT);
        self.at_found_cell(address, 0, |this, cell| match (op, operand) {
            (Bytecode::Set { .. }, Some((src, value))) => {
                let (old, value) = (this.check(cell.value, Type::MIXED)?, this.own(src, value));
                this.assign(cell.place(), old, value);
                Ok(())
            }
            (Bytecode::Dim { .. }, _) => {
                let value = this.check(cell.value, Type::ARRAY | Type::OBJECT | Type::STR)?;
                this.finish_reading(op, Reached { value, ..cell }, false)
            }
            _ => this.change(op, cell, operand.map(|(_, operand)| operand), false),
        })
    }

    /// Goes on with the cell at an address. For 0, or the one that is `refused`, the interpreter does instead.
    fn at_found_cell(
        &mut self,
        address: Value,
        refused: u32,
        then: impl FnOnce(&mut Self, Reached) -> Result,
    ) -> Result {
        let [is_found, is_taken] = [0, refused].map(|other| {
            let other = self.int(other.into());
            self.compare_ints(Comparison::Ne, address, other)
        });
        let is_plain = self.and(is_found, is_taken);
        self.unless_general(is_plain, |this| {
            let address = this.emit(Op::Pin, &[address], Type::INT);
            let address = this.emit(Op::FromBits(Type::POINTER), &[address], Type::POINTER);
            let cell = this.reach(address, 0, Alias::Any, Type::MIXED, true)?;
            then(this, cell)
        })
    }
}
