//! Setting up calls: finding the function, and the context that it gets.

use howdah_bytecode::{ClassRef, FunctionKind, Lit, Src, Visibility};
use howdah_runtime::FuncId;
use howdah_runtime::class::closure;
use howdah_runtime::heap::ObjectFlags;

use super::builder::{Builder, context_type};
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::context::Location;
use crate::ir::{Alias, Helper, IntOp, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// Finishes setting up a call, with a context that the instruction owns.
    fn finish_set_up(&mut self, func: Value, context: Value) {
        self.finish_with(func);
        self.push(context);
    }

    fn finish_set_up_known(&mut self, func: FuncId, context: Value) {
        let func = self.constant(Type::func(func));
        self.finish_set_up(func, context);
    }

    pub(super) fn init_call(&mut self) -> Result {
        let fact = self.context.facts.global(self.func(), self.frame().pc).or_punt()?;
        let func = self.fetch(fact, Type::FUNC);
        let null = self.constant(Type::NULL);
        self.finish_set_up(func, null);
        Ok(())
    }

    pub(super) fn init_method(&mut self, src: Src, name: Lit) -> Result {
        let (facts, caller) = (self.context.facts, self.func());
        let name = caller.decl.name_at(name);
        let object = self.read(src)?;
        let method = match self.method_of_any_this(src, &name) {
            Some(method) => method,
            None if self.asks_at_run_time(self.ty(object).class().is_some()) => {
                let object = self.check(object, Type::OBJECT)?;
                let id = self.lookup(object, Question::Method(caller.id, name));
                return self.init_found_method(id, src, object);
            }
            None => {
                let class = self.need(object, Constraint::Specialized)?.class().or_punt()?;
                let class = facts.class(class);
                let magic = || facts.method_trampoline(class, &name, caller.scope);
                facts.plain_method(class, &name, caller.scope).or_else(magic).or_punt()?
            }
        };
        let object = self.own(src, object);
        self.finish_set_up_known(method, object);
        Ok(())
    }

    /// The method that a call on `$this` means whatever its class is: no subclass can replace a private or final one.
    fn method_of_any_this(&self, src: Src, name: &[u8]) -> Option<FuncId> {
        let (facts, caller) = (self.context.facts, self.func());
        let scope = caller.scope.filter(|_| src == Src::This && caller.decl.kind == FunctionKind::Method)?;
        let method = facts.plain_method(facts.class(scope), name, caller.scope)?;
        let modifiers = facts.func(method).modifiers;
        (modifiers.is_final || modifiers.visibility == Visibility::Private).then_some(method)
    }

    pub(super) fn init_named_method(&mut self, src: Src, name: Src) -> Result {
        let ((object, method), caller) = (self.read_pair(src, name)?, self.int(self.func().id.0.into()));
        let (object, method) = (self.check(object, Type::OBJECT)?, self.check(method, Type::STR)?);
        let id = self.helper(Helper::FindMethod, &[object, method, caller], Type::INT);
        self.init_found_method(id, super::operands::left_of(src, name), object)
    }

    /// Sets up a call to the method with an id. For 0, the interpreter does whatever is needed.
    fn init_found_method(&mut self, id: Value, src: Src, object: Value) -> Result {
        self.found_or_general(id);
        let (func, object) = (self.with_payload(Type::FUNC, id), self.own(src, object));
        self.finish_set_up(func, object);
        Ok(())
    }

    pub(super) fn init_static(&mut self, class_ref: &ClassRef, name: Lit) -> Result {
        let (facts, scope, name) = (self.context.facts, self.func().scope, self.func().decl.name_at(name));
        if let Some(class) = self.class_to_ask(class_ref)? {
            let id = self.lookup(class, Question::StaticMethod(self.func().id, name));
            self.found_or_general(id);
            let func = self.with_payload(Type::FUNC, id);
            self.finish_set_up(func, class);
            return Ok(());
        }
        let class = self.class(class_ref)?;
        let magic = || facts.static_trampoline(class, &name, self.func());
        let method = facts.static_method(class, &name, scope).or_else(magic).or_punt()?;
        let context = if !method.modifiers.is_static {
            supported(self.func().decl.kind == FunctionKind::Method && facts.class(scope.or_punt()?).is_a(class.id))?;
            let this = self.this()?;
            self.own(Src::This, this)
        } else if matches!(class_ref, ClassRef::SelfClass | ClassRef::Parent) {
            self.bound().and_then(|bound| self.called_class(bound))?
        } else {
            self.class_value(class.id)
        };
        self.finish_set_up_known(method.id, context);
        Ok(())
    }

    /// See [`Helper::FindCallback`]. What that doesn't find gets general code.
    pub(super) fn find_callback(&mut self, callback: Value) -> Value {
        let caller = self.int(self.func().id.0.into());
        let found = self.helper(Helper::FindCallback, &[callback, caller], Type::INT);
        self.found_or_general(found);
        found
    }

    /// Sets up a call of a string or an array.
    fn init_callback(&mut self, callback: Value) {
        let found = self.find_callback(callback);
        let (id, bits) = self.halves(found);
        let one = self.int(1);
        let (class_bit, class_id) = (self.int_op(IntOp::And, bits, one), self.int_op(IntOp::Shr, bits, one));
        let (is_class, class) = (self.equals(class_bit, 1), self.with_payload(Type::CLASS, class_id));
        let (is_null, null) = (self.equals(bits, 0), self.constant(Type::NULL));
        let object = self.with_payload(Type::OBJECT, bits);
        let context = self.select(is_class, class, object);
        let context = self.select(is_null, null, context);
        self.inc_ref(context);
        let func = self.with_payload(Type::FUNC, id);
        self.finish_set_up(func, context);
    }

    pub(super) fn init_dynamic(&mut self, src: Src) -> Result {
        let mut callee = self.read(src)?;
        if !self.knows(callee, Constraint::Specialized)? {
            if self.has_found(Type::STR | Type::ARRAY) {
                let is_object = self.is(callee, Type::OBJECT);
                let object = self.fork(is_object);
                self.init_callback(callee);
                self.go_along(object);
            }
            let closure = self.context.facts.closure_class().or_punt()?;
            callee = self.check(callee, Type::OBJECT.with_class(closure))?;
        }
        // A function's name is by far the commonest string, and a loop need look it up only once.
        if self.ty(callee).is(Type::STR) {
            let id = self.helper(Helper::FindFunction, &[callee], Type::INT);
            self.found_or_general(id);
            let (func, null) = (self.with_payload(Type::FUNC, id), self.constant(Type::NULL));
            self.finish_set_up(func, null);
            return Ok(());
        }
        if self.ty(callee).is(Type::ARRAY) {
            self.init_callback(callee);
            return Ok(());
        }
        let class = self.context.facts.class(self.ty(callee).class().or_punt()?);
        if !class.is_closure() {
            let invoke = class.magic.invoke.as_ref().filter(|invoke| !invoke.modifiers.is_static).or_punt()?;
            let object = self.own(src, callee);
            self.finish_set_up_known(invoke.id, object);
            return Ok(());
        }
        let location = match src {
            Src::Local(local) if !self.known(self.local_slot(local)).ty.is(Type::REF) => {
                Some(Location::FuncOfLocal(local))
            }
            Src::Pop => Some(Location::FuncOfStack(self.frame().code.depth(self.frame().pc) - 1)),
            _ => None,
        };
        let func = match location.filter(|_| !self.is_wary).and_then(|location| self.value_at(location)) {
            Some(func) if self.demand(func, Constraint::Specialized) || self.demands.is_none() => func,
            Some(_) => return Err(Punt::UnknownInput),
            None => self.load_slot_of(callee, closure::FUNC, Alias::Fixed, Type::FUNC),
        };
        // A closure that was made from a named function passes on that function's own context.
        let wraps = match self.ty(func).func_constant() {
            Some(known) => self.constant(Type::bool(!self.context.func(known).is_closure())),
            None => self.has_flag(callee, ObjectFlags::WRAPS),
        };
        let context = if self.ty(wraps) == Type::bool(false) {
            self.own(src, callee)
        } else {
            let bound = self.ty(func).func_constant().map_or(Type::NULL | Type::CLASS | Type::OBJECT, |known| {
                context_type(self.context, self.context.func(known))
            });
            let bound = self.load_slot_of(callee, closure::CONTEXT, Alias::Fixed, bound);
            let context = self.select(wraps, bound, callee);
            self.inc_ref(context);
            context
        };
        self.finish_set_up(func, context);
        Ok(())
    }
}
