//! Calls that other instructions make: the methods of `ArrayAccess`, the hooks of properties, and magic methods.

use howdah_bytecode::{CallResult, Lit, Op as Bytecode, ReadMode, Src};
use howdah_runtime::class::{Sequence, Storage};
use howdah_runtime::object::Accessor;
use howdah_runtime::{Class, Func};

use super::builder::Builder;
use super::state::HEADER_SLOTS;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::GUARDED;
use crate::ir::{Alias, Field, Helper, IntOp, Value};
use crate::types::{Constraint, Type};

fn can_be_called(method: &Func, args: u32) -> bool {
    method.takes_as_they_lie(args, |_| false)
        && method.by_ref == 0
        && !method.decl.returns_ref
        && !method.modifiers.is_static
}

impl<'a> Builder<'a> {
    /// Calls a method above the instruction's operands, and finishes with its result.
    fn call_implicitly(&mut self, method: &'a Func, object: Value, args: &[Value]) -> Result {
        let count = args.len() as u32;
        supported(can_be_called(method, count))?;
        let func = self.constant(Type::func(method.id));
        self.reserve_slots(self.path.slots.len() as u32 + HEADER_SLOTS + count);
        for &value in [func, object].iter().chain(args) {
            self.inc_ref(value);
            self.push(value);
        }
        self.call_known(
            method,
            func,
            count,
            if self.op().pushes() == 0 { CallResult::Unused } else { CallResult::Value },
        )
    }

    /// Calls a method above the instruction's operands, and gives its result, which the instruction owns. `None` if it
    /// never returns here. The instruction can't exit after this, as that would have it run again.
    fn call_and_go_on(&mut self, method: &'a Func, object: Value, args: &[Value]) -> Result<Option<Value>> {
        let (next, innermost) = (self.next, self.frames.len() - 1);
        let earlier_ways = std::mem::take(&mut self.branches);
        self.frames[innermost].goes_on = true;
        let called = self.call_implicitly(method, object, args);
        self.frames[innermost].goes_on = false;
        called?;
        let ways = std::mem::replace(&mut self.branches, earlier_ways);
        let mut returns: Vec<_> = ways.into_iter().map(|(_, path)| path).collect();
        if self.is_open {
            returns.push(std::mem::take(&mut self.path));
        }
        (self.next, self.is_open, self.must_poll) = (next, !returns.is_empty(), true);
        if returns.is_empty() {
            return Ok(None);
        }
        self.join(returns);
        let result = self.top(0);
        self.path.slots.pop();
        Ok(Some(result))
    }

    /// Finishes the instruction with what a class's function for it gives.
    pub(super) fn call_sequence(&mut self, class: &Class, sequence: Sequence, args: &[Value]) -> Result {
        let func = self.context.facts.sequence(class, sequence).or_punt()?;
        let null = self.constant(Type::NULL);
        self.call_implicitly(func, null, args)
    }

    /// The magic method that a step calls first for a property that is missing, if compiled code can call it.
    pub(super) fn first_accessor(&self, op: &Bytecode, class: &Class) -> Option<Accessor> {
        let can_call = |kind: Accessor, args| kind.of(class).is_some_and(|method| can_be_called(method, args));
        match *op {
            Bytecode::Get { mode: ReadMode::Quiet, .. } | Bytecode::Empty { .. } if class.magic.isset.is_some() => {
                (can_call(Accessor::Isset, 1) && can_call(Accessor::Get, 1)).then_some(Accessor::Isset)
            }
            Bytecode::Get { .. } => can_call(Accessor::Get, 1).then_some(Accessor::Get),
            Bytecode::Isset { .. } => can_call(Accessor::Isset, 1).then_some(Accessor::Isset),
            Bytecode::Set { keep: false, .. } => can_call(Accessor::Set, 2).then_some(Accessor::Set),
            _ => None,
        }
    }

    /// A step on a name that is no declared property: it is a dynamic one, or else the magic method is called.
    pub(super) fn undeclared_prop(
        &mut self,
        op: &Bytecode,
        class: &'a Class,
        [object, name]: [Value; 2],
        kind: Accessor,
    ) -> Result {
        let assigned = match *op {
            Bytecode::Set { value, .. } => Some(self.read(value)?),
            _ => None,
        };
        let found = self.invoke(Helper::ReachUndeclared, &[object, name], (&Accessor::ALL, kind), Type::INT);
        self.found_or_general(found);
        let is_guarded = self.equals(found, GUARDED.into());
        let guarded = self.fork(is_guarded);
        let address = self.with_payload(Type::POINTER, found);
        let cell = self.reach_through(address, 0, Alias::Any, Type::MIXED);
        self.access_untyped(op, cell, true)?;

        self.go_along(guarded);
        let args: Vec<Value> = std::iter::once(name).chain(assigned).collect();
        let Some(result) = self.call_and_go_on(kind.of(class).or_punt()?, object, &args)? else { return Ok(()) };
        if kind != Accessor::Isset {
            self.finish_accessor([object, name], kind, result);
            return Ok(());
        }
        let is_set = self.quiet_truth(result);
        self.dec_ref(result);
        match op {
            Bytecode::Isset { .. } => self.finish_accessor([object, name], kind, is_set),
            _ => self.get_if_set(class, [object, name], is_set, matches!(op, Bytecode::Empty { .. }))?,
        }
        Ok(())
    }

    /// The rest of `??` or of `empty`, after `__isset`.
    fn get_if_set(&mut self, class: &'a Class, [object, name]: [Value; 2], is_set: Value, is_empty: bool) -> Result {
        let if_missing = self.constant(if is_empty { Type::bool(true) } else { Type::NULL });
        let set = self.fork(is_set);
        self.finish_accessor([object, name], Accessor::Isset, if_missing);

        self.go_along(set);
        let keeps_guard = self.constant(Type::bool(is_empty));
        let may_get = self.helper(Helper::ExchangeGuard, &[object, name, keeps_guard], Type::BOOL);
        let getting = self.fork(may_get);
        self.finish_with(if_missing);

        self.go_along(getting);
        let Some(mut result) = self.call_and_go_on(Accessor::Get.of(class).or_punt()?, object, &[name])? else {
            return Ok(());
        };
        if is_empty {
            let truth = self.quiet_truth(result);
            self.dec_ref(result);
            result = self.not(truth);
        }
        self.finish_accessor([object, name], Accessor::Get, result);
        Ok(())
    }

    fn finish_accessor(&mut self, [object, name]: [Value; 2], kind: Accessor, result: Value) {
        let kind = self.int(kind as i64);
        self.helper(Helper::ReleaseGuard, &[object, name, kind], Type::NEVER);
        self.finish_call(result);
    }

    /// A step that indexes an object.
    pub(super) fn object_offset(&mut self, op: &Bytecode, object: Value, key: Option<Src>) -> Result {
        supported(!self.is_irregular())?;
        let class = self.context.facts.class(self.need(object, Constraint::Specialized)?.class().or_punt()?);
        let method = |name: &[u8]| class.method(name).filter(|_| class.is_array_access()).or_punt();
        match (op, key) {
            (Bytecode::Get { mode: ReadMode::Read | ReadMode::List, .. }, Some(key)) => {
                let key = self.read(key)?;
                self.call_implicitly(method(b"offsetget")?, object, &[key])
            }
            (Bytecode::Get { mode: ReadMode::Quiet, .. }, Some(key)) => {
                let key = self.read(key)?;
                self.call_sequence(class, Sequence::QuietOffset, &[object, key])
            }
            (Bytecode::Empty { .. }, Some(key)) => {
                let key = self.read(key)?;
                self.call_sequence(class, Sequence::EmptyOffset, &[object, key])
            }
            (&Bytecode::Set { value, keep: false, .. }, _) => {
                let value = self.read(value)?;
                let key = key.map(|key| self.read(key)).unwrap_or_else(|| Ok(self.constant(Type::NULL)))?;
                self.call_implicitly(method(b"offsetset")?, object, &[key, value])
            }
            (Bytecode::Unset { .. }, Some(key)) => {
                let key = self.read(key)?;
                self.call_implicitly(method(b"offsetunset")?, object, &[key])
            }
            (Bytecode::Isset { .. }, Some(key)) => {
                let (exists, key) = (method(class.isset_method().as_bytes())?, self.read(key)?);
                supported(exists.return_type.as_ref().is_some_and(|check| Self::declared_type(check).is(Type::BOOL)))?;
                self.call_implicitly(exists, object, &[key])
            }
            _ => Err(Punt::Unsupported),
        }
    }

    /// A plain read or assignment of an undeclared name, on a container that may take it for an element's key.
    pub(super) fn prop_as_element(&mut self, op: &Bytecode, class: &Class, object: Value, name: Lit) -> Result {
        supported(matches!(op, Bytecode::Get { mode: ReadMode::Read, .. } | Bytecode::Set { .. }))?;
        let (switch, bit) = class.behavior.element_switch.or_punt()?;
        let Storage::Slot(slot) = class.props.get(switch.as_bytes()).or_punt()?.storage else {
            return Err(Punt::Unsupported);
        };
        let flags = self.load_slot_of(object, slot, Alias::Prop, Type::VARIABLE);
        let flags = self.check(flags, Type::INT)?;
        let bit = self.int(bit);
        let masked = self.int_op(IntOp::And, flags, bit);
        let is_on = self.differs(masked, 0);
        self.guard(is_on, true);
        // A dynamic property would come first.
        let dynamic = self.field(Field::ObjectDynamic, object);
        let has_none = self.equals(dynamic, 0);
        self.guard(has_none, true);
        self.object_offset(op, object, Some(Src::Lit(name)))
    }

    /// A plain read of a property that has hooks, or an assignment to one.
    pub(super) fn call_hook(&mut self, op: &Bytecode, class: &'a Class, object: Value, name: &[u8]) -> Result {
        let assigned = match *op {
            Bytecode::Get { mode: ReadMode::Read, .. } => None,
            Bytecode::Set { value, keep: false, .. } => Some(self.read(value)?),
            _ => return Err(Punt::Unsupported),
        };
        let hook = self.context.facts.hook(class, name, self.func(), assigned.is_some()).or_punt()?;
        self.call_implicitly(self.context.func(hook), object, assigned.as_slice())
    }
}
