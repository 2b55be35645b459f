//! Making or inlining calls, and returning.

use howdah_bytecode::{ArgSite, CallResult, FunctionKind, Src};
use howdah_runtime::heap::layout::VALUE;
use howdah_runtime::heap::{Lasting, ObjectFlags};
use howdah_runtime::intrinsic::Intrinsic;
use howdah_runtime::{Body, Func, FuncId};

use super::builder::{Builder, context_type};
use super::state::{Activation, HEADER_SLOTS, Known};
use super::{Result, supported};
use crate::ir::{Callee, ExitKind, Helper, Op, Slot, VALUE_ARGS, Value};
use crate::select::inline::{Candidate, Decision, Refusal};
use crate::types::{Constraint, Type};

/// A call with more arguments than this for its callee to collect leaves that to the runtime.
const MAX_COLLECTED: u32 = 6;

impl<'a> Builder<'a> {
    /// The callee whose cell is this far below the top, and which function it is, if that is known.
    pub(super) fn callee(&mut self, below: u32) -> Result<(Value, Option<&'a Func>)> {
        let value = self.top(below);
        let value = self.refine(value, Type::FUNC);
        let is_known =
            if self.is_irregular() { self.demands.is_none() } else { self.demand(value, Constraint::Specialized) };
        Ok((value, self.ty(value).func_constant().filter(|_| is_known).map(|id| self.context.func(id))))
    }

    pub(super) fn is_by_ref(&mut self, arg: ArgSite) -> Result<bool> {
        match self.callee(arg.callee)? {
            (_, Some(callee)) => {
                let named = |name| callee.position_of(&self.func().decl.name_at(name));
                Ok(callee.takes_by_ref(arg.name.map_or(arg.position, named)))
            }
            (callee, None) => {
                let takes_refs = self.emit(Op::TakesRefs, &[callee], Type::BOOL);
                self.guard(takes_refs, false);
                Ok(false)
            }
        }
    }

    pub(super) fn call(&mut self, args: u32, result: CallResult) -> Result {
        let (func, callee) = self.callee(args + 1)?;
        let Some(callee) = callee else {
            self.decide(None, None, Err(Refusal::UnknownCallee));
            // A callee that collects arguments has no slot for their number, and an empty slot leads to the interpreter.
            let may_collect = self.profile().is_some_and(|profile| profile.collecting.contains(&self.frame().pc));
            let callee = if may_collect { Callee::Runtime } else { Callee::Unknown };
            return self.emit_call(callee, func, args, Type::MIXED);
        };
        if callee.id == FuncId::NOTHING && !result.is_pushed() {
            self.finish();
            return Ok(());
        }
        if let Some(method) = self.count_method(callee, args) {
            return self.call_count(method, result);
        }
        if self.intrinsic(callee, args)? || self.frameless(callee, args) {
            return Ok(());
        }
        if let Body::Trampoline(magic) = callee.body
            && let Some(name) = self.context.facts.pinned_name(callee)
            && self.context.func(magic).takes_plainly(2)
            && args <= MAX_COLLECTED
        {
            return self.call_magic(self.context.func(magic), name, args, result);
        }
        self.call_known(callee, func, args, result)
    }

    /// The method that a call of `count` comes to, if it is given a `Countable` whose count needs no converting. As in
    /// PHP, the call has no frame of its own only where its name can mean no other function.
    fn count_method(&mut self, callee: &Func, args: u32) -> Option<&'a Func> {
        let is_count = matches!(callee.body, Body::Builtin(builtin) if builtin.intrinsic == Some(Intrinsic::Count));
        if !is_count || args != 1 || self.is_irregular() || !self.func().calls_by_sure_name(self.frame().pc) {
            return None;
        }
        let subject = Some(self.top(0)).filter(|&subject| self.ty(subject).is(Type::OBJECT))?;
        let class = self.context.facts.class(self.need(subject, Constraint::Specialized).ok()?.class()?);
        let method = class.method(b"count").filter(|_| class.is_countable())?;
        let gives_int = Self::declared_type(method.return_type.as_ref()?).is(Type::INT);
        (gives_int && method.takes_plainly(0) && !method.decl.returns_ref).then_some(method)
    }

    /// Makes the argument the context, and calls its method in place of the built-in.
    fn call_count(&mut self, method: &'a Func, result: CallResult) -> Result {
        let (subject, func) = (self.top(0), self.constant(Type::func(method.id)));
        self.path.slots.truncate(self.top_slot(2) as usize);
        self.push(func);
        self.push(subject);
        self.call_known(method, func, 0, result)
    }

    /// Calls `__call` or `__callStatic` in place of its trampoline, with a name and a list of the arguments.
    fn call_magic(&mut self, magic: &'a Func, name: Lasting, args: u32, result: CallResult) -> Result {
        let list = self.list_of_top(args);
        self.path.slots.truncate(self.path.slots.len() - args as usize);
        self.reserve_slots(self.path.slots.len() as u32 + 2);
        let name = self.literal(name);
        self.inc_ref(name);
        self.push(name);
        self.push(list);
        let func = self.constant(Type::func(magic.id));
        self.call_known(magic, func, 2, result)
    }

    /// Calls or inlines a function whose callee, context and arguments are on top of the stack.
    pub(super) fn call_known(&mut self, callee: &'a Func, func: Value, args: u32, result: CallResult) -> Result {
        let base = self.top_slot(args + 1);
        self.callee = Some(callee.id);
        let is_ref = |this: &mut Self, position: u32| {
            let arg = this.load(base + HEADER_SLOTS + position);
            this.demand(arg, Constraint::Tag) && this.ty(arg).is(Type::REF)
        };
        let is_builtin = matches!(callee.body, Body::Builtin(_));
        let takes_args = callee.takes_as_they_lie(args, |position| is_ref(self, position));
        let is_plain = takes_args && !is_builtin;
        let collects = callee.collects(args)
            && args <= callee.fixed_params + MAX_COLLECTED
            && callee.code().is_some()
            && callee.by_ref == 0
            && !callee.decl.needs_frame;
        if (is_plain || collects) && self.inline(callee, base, args, result) {
            return Ok(());
        }
        if !is_plain && !collects && matches!(callee.body, Body::Bytecode) {
            self.decide(Some(callee.id), None, Err(Refusal::UnpackedArguments));
        }
        let declared = callee.return_type.as_ref().map(Self::declared_type);
        let ty = declared.filter(|&ty| ty != Type::NEVER && !callee.decl.is_generator).unwrap_or(Type::MIXED);
        let ty = if callee.decl.returns_ref && result != CallResult::Value { Type::MIXED | Type::REF } else { ty };
        let kind = match (takes_args, is_builtin) {
            (true, true) => Callee::Builtin,
            (true, false) => Callee::Known(callee.id),
            (false, _) if collects => {
                self.collect_arguments(args - callee.fixed_params);
                Callee::Collecting(callee.id, callee.fixed_params + 1)
            }
            (false, _) => Callee::Runtime,
        };
        self.emit_call(kind, func, args, ty)
    }

    /// Replaces the last few arguments by a list of them.
    fn collect_arguments(&mut self, count: u32) {
        let list = self.list_of_top(count);
        self.path.slots.truncate(self.path.slots.len() - count as usize);
        self.push(list);
    }

    pub(super) fn emit_call(&mut self, callee: Callee, func: Value, args: u32, ty: Type) -> Result {
        let pushed = callee.entry(args).map_or(args, |(_, filled)| filled);
        let (base, top) = (self.top_slot(pushed + 1), self.path.slots.len() as Slot);
        let first_in_frame =
            if callee.takes_args_in_frame() { base + 1 } else { (base + HEADER_SLOTS + VALUE_ARGS).min(top) };
        let mut operands = vec![func];
        operands.extend((base + 1..first_in_frame.max(base + HEADER_SLOTS)).map(|slot| self.load(slot)));
        let point = self.safepoint(first_in_frame..top, base..top);
        let exit = self.exit_with(
            if self.calls_implicitly() { ExitKind::Failed } else { ExitKind::Call },
            self.frame().pc,
            base,
        );
        let value = self.emit_with_exit(Op::Call(callee, base, args, point), &operands, ty, exit);
        self.path.slots.truncate(base as usize);
        self.after_safepoint(point);
        self.finish_call(value);
        Ok(())
    }

    fn calls_implicitly(&self) -> bool {
        !self.op().is_call()
    }

    /// Finishes with a callee's result. Only an implicit call has operands left.
    pub(super) fn finish_call(&mut self, value: Value) {
        if self.frame().goes_on {
            return self.push(value);
        }
        self.finish();
        if self.op().pushes() != 0 { self.push(value) } else { self.dec_ref(value) }
    }

    fn decide(&mut self, callee: Option<FuncId>, cost: Option<u32>, outcome: std::result::Result<u32, Refusal>) {
        let (frame, depth, origin) = (self.frame(), self.frames.len() as u32 - 1, self.origin());
        self.decisions.extend(self.inlines.then_some(Decision {
            caller: frame.func.id,
            pc: frame.pc,
            callee,
            depth,
            cost,
            outcome,
            excess: None,
            origin,
        }));
    }

    /// Generates the callee's region in place of the call, if it is worth it.
    fn inline(&mut self, callee: &'a Func, base: Slot, args: u32, result: CallResult) -> bool {
        if !self.inlines {
            return false;
        }
        let (code, is_implicit) = (self.context.code(callee.id), self.calls_implicitly());
        let frame = Activation { func: callee, code, base, args, is_implicit, goes_on: false, pc: 0, cost: 0 };
        let rest = callee.collects(args).then(|| frame.local_slots().start + callee.fixed_params);
        let type_at = |slot: Slot| match rest {
            Some(rest) if slot == rest => Type::PACKED,
            Some(rest) if slot > rest => Type::UNINIT,
            _ => self.path.slots.get(slot as usize).map_or(Type::UNINIT, |known| known.ty),
        };
        let bound_params = callee.filled_locals(args);
        let mut candidate = Candidate {
            callee,
            types: (base + 1..frame.local_slots().end).map(|slot| (frame.location_of(slot), type_at(slot))).collect(),
            args: bound_params,
            nest: self.frames.iter().map(|frame| frame.func.id).collect(),
            nest_cost: self.frames.iter().map(|frame| frame.cost).sum(),
            stack_cells: base,
            total_cost: self.total_cost,
            frequency: self.frequency,
            cost: None,
            excess: None,
        };
        let decision = candidate.decide(self.context);
        self.decide(
            Some(callee.id),
            candidate.cost,
            decision.as_ref().map(|(_, cost)| *cost).map_err(|refusal| *refusal),
        );
        if let Some(decided) = self.decisions.last_mut() {
            decided.excess = candidate.excess;
        }
        let Ok((region, cost)) = decision else { return false };

        self.total_cost += cost;
        self.reserve_slots(base + frame.code.frame_size / VALUE);
        let (context, known) = (self.load(base + 1), context_type(self.context, callee));
        let context = self.refine(context, known);
        self.narrow(base + 1, context);
        *self.known(base + 1) = Known { inner: None, ..*self.known(base + 1) };
        if rest.is_some() {
            self.collect_arguments(args - callee.fixed_params);
        }
        let uninit = self.constant(Type::UNINIT);
        (bound_params..frame.code.local_count).for_each(|_| self.push(uninit));

        let (outer_returns, frequency, next) = (std::mem::take(&mut self.returns), self.frequency, self.next);
        let slow_paths = std::mem::take(&mut self.slow_paths);
        self.is_wary = false;
        self.frames.push(Activation { cost, ..frame });
        self.region(&region, frequency);
        self.frames.pop();
        self.slow_paths = slow_paths;
        for path in std::mem::replace(&mut self.returns, outer_returns) {
            self.path = path;
            if is_implicit || !result.is_pushed() {
                let value = self.top(0);
                self.path.slots.pop();
                self.finish_call(value);
            }
            self.branches.push((next, std::mem::take(&mut self.path)));
        }
        (self.frequency, self.is_open, self.must_poll) = (frequency, false, true);
        true
    }

    pub(super) fn return_value(&mut self, src: Src) -> Result {
        let frame = self.frame();
        supported(frame.func.decl.kind != FunctionKind::Script)?;
        let may_have_extras = frame.is_exposed() && self.is_irregular();
        if frame.is_exposed() && !may_have_extras {
            self.guard_no_extras();
        }
        let returns_new_object = frame.func.decl.returns_new_object(frame.pc);
        let mut value = self.read(src)?;
        // When one with a destructor dies is for the interpreter to work out.
        if returns_new_object {
            let class = self.ty(value).class().map(|class| self.context.facts.class(class));
            if class.is_none_or(|class| class.object_flags.0 & ObjectFlags::DESTRUCTIBLE.0 != 0) {
                let is_object = self.is(value, Type::OBJECT);
                let has_destructor = |this: &mut Self| {
                    let object = this.refine(value, Type::OBJECT);
                    this.has_flag(object, ObjectFlags::DESTRUCTIBLE)
                };
                let is_destructible = self.either(is_object, has_destructor, |this| this.constant(Type::bool(false)));
                self.guard(is_destructible, false);
            }
        }
        // A local that is returned keeps its count.
        let moved = match src {
            Src::Local(local) if !self.known(self.local_slot(local)).ty.is(Type::REF) => Some(self.local_slot(local)),
            _ => None,
        };
        if moved.is_none() {
            self.own(src, value);
        }
        if frame.func.decl.is_generator {
            self.finish_generator(value);
            value = self.constant(Type::NULL);
        }
        for slot in frame.local_slots().chain([self.context_slot()]).filter(|&slot| Some(slot) != moved) {
            if self.known(slot).ty.may_be(Type::COUNTED) {
                let released = self.load(slot);
                self.dec_ref(released);
            }
        }
        if may_have_extras {
            self.invoke_infallible(Helper::DropExtras, &[], Type::NEVER);
        }
        if self.frames.len() == 1 {
            self.terminate(Op::Return(true), &[value], None);
        } else {
            self.path.slots.truncate(frame.base as usize);
            self.push(value);
            self.returns.push(std::mem::take(&mut self.path));
        }
        self.is_open = false;
        Ok(())
    }
}
