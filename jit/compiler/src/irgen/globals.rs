//! Variables by name: `global`, `$GLOBALS[$name]`, the superglobals and `$$name`.

use howdah_bytecode::{FunctionKind, Lit, Op as Bytecode, ReadMode, Src};

use super::builder::Builder;
use super::{OrPunt, Punt, Result, supported};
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

    /// Reads, tests or assigns to a variable whose name is computed.
    pub(super) fn variable_by_name(&mut self, op: &Bytecode, name: Src, is_global: bool) -> Result {
        let name = self.read(name).and_then(|name| self.expect_only(name, Type::STR))?;
        let is_global = self.constant(Type::bool(is_global));
        match *op {
            Bytecode::Get { .. } | Bytecode::Isset { .. } => {
                let warns = matches!(op, Bytecode::Get { mode: ReadMode::Read | ReadMode::List, .. });
                let operands = [name, is_global, self.constant(if warns { Type::UNINIT } else { Type::NULL })];
                let found = self.invoke_infallible(Helper::GetVariable, &operands, Type::MIXED | Type::UNINIT);
                let is_defined = self.is(found, Type::MIXED);
                self.or_general(is_defined);
                let value = self.refine(found, Type::MIXED);
                if let Bytecode::Isset { .. } = op {
                    self.finish_isset(value);
                    self.dec_ref(value);
                } else {
                    self.finish_with(value);
                }
            }
            Bytecode::Set { value, keep: false, .. } => {
                let value = self.read(value)?;
                let is_done = self.invoke_infallible(Helper::SetVariable, &[name, is_global, value], Type::BOOL);
                self.or_general(is_done);
                self.finish();
                self.must_poll = true;
            }
            _ => return Err(Punt::Unsupported),
        }
        Ok(())
    }
}
