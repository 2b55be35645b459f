//! Calls whose last arguments are unpacked from a short list, as in `$object->$method(...$arguments)`.

use howdah_bytecode::{ArgKind, ArgSite, CallResult, Src};
use howdah_runtime::heap::layout::VALUE;

use super::builder::Builder;
use super::{Result, supported};
use crate::ir::{Alias, Callee, Field, Op};
use crate::types::{Constraint, Type};

/// Each length up to this gets a call of its own.
const MAX_UNPACKED: u32 = 2;

impl Builder<'_> {
    pub(super) fn unpack(&mut self, src: Src, arg: ArgSite) -> Result {
        let array = self.read(src)?;
        supported(self.need(array, Constraint::Tag)?.is(Type::ARRAY) && !self.is_irregular())?;
        self.guard_by_value(arg.callee);
        self.finish_copy(src, array);
        Ok(())
    }

    fn guard_by_value(&mut self, callee_below: u32) -> crate::ir::Value {
        let callee = self.top(callee_below);
        let callee = self.refine(callee, Type::FUNC);
        let takes_refs = self.emit(Op::TakesRefs, &[callee], Type::BOOL);
        self.guard(takes_refs, false);
        callee
    }

    pub(super) fn call_unpacking(&mut self, kinds: &[ArgKind], result: CallResult) -> Result {
        let [positional @ .., ArgKind::Unpacked] = kinds else { return supported(false) };
        supported(positional.iter().all(|&kind| kind == ArgKind::Positional) && !self.is_irregular())?;
        let (func, list) = (self.guard_by_value(kinds.len() as u32 + 1), self.top(0));
        let list = self.check(list, Type::PACKED)?;
        let (length, elements) = (self.field(Field::ArrayUsed, list), self.field(Field::ArrayElements, list));
        self.reserve_slots(self.path.slots.len() as u32 + MAX_UNPACKED);
        for count in 0..=MAX_UNPACKED {
            let has_count = self.equals(length, count.into());
            let fits = self.fork(has_count);
            let longer = std::mem::replace(&mut self.path, fits);
            let length = self.emit(Op::Pin, &[length], Type::INT);
            let end = self.emit(Op::Index(VALUE), &[elements, length], Type::POINTER);
            let mut args = Vec::new();
            for before_end in (1..=count).rev() {
                let back = self.int(-i64::from(before_end));
                let cell = self.emit(Op::Index(VALUE), &[end, back], Type::POINTER);
                let arg = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::VARIABLE);
                args.push(self.check(arg, Type::MIXED)?);
            }
            args.iter().for_each(|&arg| self.inc_ref(arg));
            // Every element has another owner now, so this leaves no destructor due.
            self.drop_top();
            args.into_iter().for_each(|arg| self.push(arg));
            self.emit_call(Callee::Unknown, func, positional.len() as u32 + count, result, Type::MIXED)?;
            let done = std::mem::replace(&mut self.path, longer);
            self.branches.push((self.next, done));
        }
        self.interpret();
        Ok(())
    }
}
