//! Making a member a reference, and binding one to a reference.

use howdah_bytecode::{Op as Bytecode, Src};

use super::builder::Builder;
use super::members::Reached;
use super::{Result, supported};
use crate::ir::Value;
use crate::types::Type;

/// Whether a step works on a member itself, rather than on the value inside a reference that is there.
pub(super) fn rebinds(op: &Bytecode) -> bool {
    matches!(op, Bytecode::RefMember { .. } | Bytecode::BindMember { .. })
}

impl Builder<'_> {
    /// The reference that a `BindMember` binds to, if the step is one. This comes before the member is found, as
    /// that may add it.
    pub(super) fn reference_to_bind(&mut self, op: &Bytecode) -> Result<Option<(Src, Value)>> {
        match *op {
            Bytecode::BindMember { value: src @ Src::Peek(below), keep: false, .. } => {
                let reference = self.top(below);
                Ok(Some((src, self.expect_only(reference, Type::REF)?)))
            }
            _ => supported(!matches!(op, Bytecode::BindMember { .. })).map(|()| None),
        }
    }

    /// Finishes a `RefMember`, or a `BindMember` to `bound`, on a member that no type constrains.
    pub(super) fn rebind_member(&mut self, cell: Reached, bound: Option<(Src, Value)>) {
        match bound {
            Some((src, reference)) => {
                let reference = self.own(src, reference);
                self.assign(cell.place(), cell.value, reference);
            }
            None => {
                let reference = self.as_reference(cell.value, |this, new| this.write(cell.place(), None, new));
                self.forget_cells(cell.alias);
                self.finish_keeping(reference);
            }
        }
    }
}
