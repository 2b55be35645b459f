//! Calls whose arguments are named, or unpacked from a short list, as in `$object->$method(...$arguments)`.

use howdah_bytecode::{ArgKind, ArgSite, CallResult, Src};
use howdah_runtime::heap::layout::VALUE;

use super::builder::Builder;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Callee, Comparison, Field, Helper, Op, Value};
use crate::types::Type;

/// Each length up to this gets a call of its own.
const MAX_UNPACKED: u32 = 3;
/// A list that is no longer than this is spread by the runtime, into room that the frame keeps for it.
const MAX_SPREAD: u32 = 16;

impl Builder<'_> {
    pub(super) fn unpack(&mut self, src: Src, arg: ArgSite) -> Result {
        let array = self.read(src)?;
        let array = self.expect_only(array, Type::ARRAY)?;
        self.guard_by_value(arg.callee);
        self.finish_copy(src, array);
        Ok(())
    }

    fn guard_by_value(&mut self, callee_below: u32) -> Value {
        let callee = self.top(callee_below);
        let callee = self.refine(callee, Type::FUNC);
        let takes_refs = self.emit(Op::TakesRefs, &[callee], Type::BOOL);
        self.guard(takes_refs, false);
        callee
    }

    /// Puts named arguments in their positions, with the defaults that they skip, and makes an ordinary call.
    fn call_by_names(&mut self, kinds: &[ArgKind], result: CallResult) -> Result {
        let count = kinds.len() as u32;
        let (func, callee) = self.callee(count + 1)?;
        let (callee, mut args) = (callee.or_punt()?, Vec::new());
        for (kind, index) in kinds.iter().zip(0..) {
            let position = match *kind {
                ArgKind::Positional => index,
                ArgKind::Named(name) => callee.param_named(&self.func().decl.name_at(name)).or_punt()?,
                ArgKind::Unpacked => return supported(false),
            };
            args.resize(args.len().max(position as usize + 1), None);
            supported(args[position as usize].replace(self.top(count - 1 - index)).is_none())?;
        }
        supported(callee.takes_plainly(args.len() as u32))?;
        self.path.slots.truncate(self.path.slots.len() - kinds.len());
        self.reserve_slots((self.path.slots.len() + args.len()) as u32);
        for (&arg, position) in args.iter().zip(0..) {
            let default = || {
                let default = self.embed(&callee.literal_default(position)?.peek()).ok()?;
                self.inc_ref(default);
                Some(default)
            };
            let arg = arg.or_else(default).or_punt()?;
            self.push(arg);
        }
        self.call_known(callee, func, args.len() as u32, result)
    }

    /// Unless the array on top is a list, replaces it by the list that its named arguments stand for.
    fn arrange_if_named(&mut self, func: Value, first: u32) -> Result {
        let array = self.top(0);
        let array = self.check(array, Type::ARRAY)?;
        let is_list = self.is(array, Type::PACKED);
        let as_it_is = self.fork(is_list);
        let operands = [func, array, self.int(first.into())];
        let list = self.helper(Helper::Arrange, &operands, Type::NULL | Type::PACKED);
        let list = self.check(list, Type::PACKED)?;
        self.store(self.top_slot(0), list);
        self.dec_ref(array);
        let arranged = std::mem::take(&mut self.path);
        self.join(vec![arranged, as_it_is]);
        Ok(())
    }

    pub(super) fn call_unpacking(&mut self, kinds: &[ArgKind], result: CallResult) -> Result {
        let [positional @ .., ArgKind::Unpacked] = kinds else { return self.call_by_names(kinds, result) };
        supported(positional.iter().all(|&kind| kind == ArgKind::Positional))?;
        let func = self.guard_by_value(kinds.len() as u32 + 1);
        if self.is_irregular() {
            self.arrange_if_named(func, positional.len() as u32)?;
        }
        let list = self.top(0);
        let list = self.check(list, Type::PACKED)?;
        let (length, elements) = (self.field(Field::ArrayUsed, list), self.field(Field::ArrayElements, list));
        self.reserve_slots(self.path.slots.len() as u32 + MAX_SPREAD);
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
            self.emit_call(Callee::Unknown, func, positional.len() as u32 + count, Type::MIXED)?;
            self.go_along(longer);
        }
        let most = self.int(MAX_SPREAD.into());
        let fits = self.compare_ints(Comparison::Le, length, most);
        self.or_general(fits);
        self.emit_call(Callee::Spreading, func, kinds.len() as u32, Type::MIXED)
    }
}
