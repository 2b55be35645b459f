//! Properties whose names are computed, or that no class declares. A helper finds each, unless it takes more.

use howdah_bytecode::{FunctionKind, Op as Bytecode, Src};

use super::builder::Builder;
use super::loops::writes_member;
use super::members::is_quiet;
use super::references::rebinds;
use super::{Result, supported};
use crate::ir::{Alias, Helper};
use crate::types::Type;

impl Builder<'_> {
    pub(super) fn prop_by_name(&mut self, op: &Bytecode, base: Src, name: Src) -> Result {
        supported(!matches!(self.func().decl.kind, FunctionKind::Hook(..)))?;
        let ((_, object), name) = (self.base(base)?, self.read(name)?);
        let (object, name) = (self.expect_only(object, Type::OBJECT)?, self.expect_only(name, Type::STR)?);
        let bound = self.reference_to_bind(op)?;
        let helper = match *op {
            // If reading the value exits, the property must not have been added.
            Bytecode::Set { value, .. } => self.read(value).map(|_| Helper::FindOrAddProp)?,
            _ if writes_member(op) => Helper::FindWritableProp,
            _ => Helper::FindProp,
        };
        let func = self.int(self.func().id.0.into());
        let address = self.helper(helper, &[object, name, func], Type::INT);
        self.found_or_general(address);
        if helper == Helper::FindProp && !is_quiet(op) {
            // Only the interpreter can warn of a missing one.
            let is_present = self.differs(address, self.context.addresses.missing_cell.into());
            self.or_general(is_present);
        }
        let address = self.with_payload(Type::POINTER, address);
        if rebinds(op) {
            let cell = self.reach(address, 0, Alias::Any, Type::MIXED);
            self.rebind_member(cell, bound);
            return Ok(());
        }
        // The profile doesn't show whether these are references, and looking costs little beside the helper.
        let cell = self.reach_through(address, 0, Alias::Any, Type::MIXED);
        self.access_untyped(op, cell, true)
    }
}
