//! `global`, `$GLOBALS['name']` and the superglobals.

use howdah_bytecode::{FunctionKind, Lit, Op as Bytecode, Src};

use super::builder::Builder;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Helper};
use crate::types::Type;

impl Builder<'_> {
    pub(super) fn global(&mut self, op: &Bytecode, name: Lit) -> Result {
        // Top-level code's own locals are globals, and are only sure to be in memory at a safepoint.
        supported(self.frames[0].func.decl.kind != FunctionKind::Script)?;
        let name = self.read(Src::Lit(name))?;
        let slot = self.context.facts.global_slot(&self.constant_str(name).or_punt()?);
        let operands = [self.address(slot), name];
        if let Bytecode::RefMember { .. } = op {
            let reference = self.helper(Helper::GlobalRef, &operands, Type::REF);
            self.finish_with(reference);
            return Ok(());
        }
        let address = self.helper(Helper::GlobalCell, &operands, Type::POINTER);
        let cell = self.reach_through(address, 0, Alias::Static, Type::MIXED);
        self.access_untyped(op, cell, true)
    }
}
