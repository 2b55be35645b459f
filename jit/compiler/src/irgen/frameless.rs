//! Calls of built-ins that need no frame. See [`howdah_runtime::vm::Leaf`].
//!
//! Such a call is no safepoint. Nothing is stored for it, its arguments need no counts, and what was known of the
//! heap before it still holds after it.

use howdah_runtime::builtin::MAX_FRAMELESS_ARGS;
use howdah_runtime::{Body, Func};

use super::builder::Builder;
use crate::ir::{Alias, Helper, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// Makes a call without a frame and finishes it, if it can. One that has often needed a frame after all gets one.
    pub(super) fn frameless(&mut self, callee: &Func, count: u32) -> bool {
        let Body::Builtin(builtin) = callee.body else { return false };
        if builtin.frameless.is_none() || count as usize > MAX_FRAMELESS_ARGS || self.is_irregular() {
            return false;
        }
        let args: Vec<Value> = (0..count).rev().map(|below| self.top(below)).collect();
        let is_ref = |position: u32| {
            let arg = args[position as usize];
            self.demand(arg, Constraint::Tag) && self.ty(arg).is(Type::REF)
        };
        if !callee.takes_as_they_lie(count, is_ref) {
            return false;
        }

        let may_change = builtin.params.iter().take(args.len()).any(|param| param.may_be_changed());
        let helper = if may_change { Helper::CallChanging } else { Helper::CallFrameless };
        let ty = callee.return_type.as_ref().map_or(Type::MIXED, Self::declared_type);
        let result = self.emit(Op::Frameless(helper, callee.id.0), &args, ty | Type::UNINIT);
        // A `Check` could have others hoisted into it, and its exit would then repeat a call that has been made.
        let has_declined = self.is(result, Type::UNINIT);
        self.guard(has_declined, false);
        let result = self.refine(result, ty);
        if may_change {
            self.forget_cells(Alias::Any);
            self.must_poll = true;
        }
        self.finish_call(result);
        true
    }
}
