//! Instructions that name classes and constants, or make objects.

use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassRef, Function, Lit, Src};
use howdah_runtime::class::{Sequence, closure};
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::{Class, ClassId, FuncId};

use super::builder::Builder;
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::facts::{InstanceTest, Source};
use crate::ir::{Alias, Field, Helper, IntOp, Op, Value};
use crate::types::{Constraint, Type};

/// An object with more slots than this is made by the interpreter.
const MAX_SLOTS: usize = 32;

impl<'a> Builder<'a> {
    /// The class that an instruction names, with an exit for a request in which it names another or none.
    pub(super) fn class(&mut self, class: &ClassRef) -> Result<&'a Class> {
        let (facts, func) = (self.context.facts, self.func());
        let scope = func.scope.map(|scope| facts.class(scope));
        match *class {
            ClassRef::Named(name) => {
                let fact = facts.named_class(func, &func.decl.name_at(name), self.is_irregular()).or_punt()?;
                Ok(self.rely_on(fact))
            }
            ClassRef::Anonymous(ref decl) => {
                let fact = facts.named_class(func, &decl.name, self.is_irregular()).or_punt()?;
                Ok(self.rely_on(fact))
            }
            ClassRef::SelfClass => scope.or_punt(),
            ClassRef::Parent => scope.and_then(|scope| scope.parent.as_deref()).or_punt(),
            ClassRef::Static => self.bound().and_then(|bound| self.class_of(bound)),
            ClassRef::Dynamic(src @ (Src::This | Src::Local(_))) => self.read(src).and_then(|it| self.class_of(it)),
            ClassRef::Dynamic(_) => Err(Punt::Unsupported),
        }
    }

    /// The class that a value is, or is an object of, as a guard says.
    fn class_of(&mut self, value: Value) -> Result<&'a Class> {
        supported(!self.is_irregular())?;
        let ty = self.need(value, Constraint::Specialized)?;
        let called = ty.constant().filter(|_| ty.is(Type::CLASS)).map(|id| ClassId(id as u32));
        ty.class().or(called).map(|id| self.context.facts.class(id)).or_punt()
    }

    /// The class that an instruction names, as a value, if that is only known as it runs.
    pub(super) fn class_to_ask(&mut self, class: &ClassRef) -> Result<Option<Value>> {
        let subject = match *class {
            ClassRef::Static => self.bound()?,
            ClassRef::Dynamic(src @ (Src::This | Src::Local(_))) => self.read(src)?,
            _ => return Ok(None),
        };
        let knows_class = self.ty(subject).satisfies(Constraint::Specialized);
        if !self.ty(subject).is(Type::STR) && !self.asks_at_run_time(knows_class) {
            return Ok(None);
        }
        self.class_at_run_time(subject).map(Some)
    }

    /// The class that a value is, is an object of, or names.
    fn class_at_run_time(&mut self, subject: Value) -> Result<Value> {
        if !self.ty(subject).may_be(Type::CLASS) {
            let subject = self.expect(subject, Type::OBJECT)?;
            if self.ty(subject).is(Type::STR) {
                let number = self.helper(Helper::FindClass, &[subject], Type::INT);
                self.found_or_general(number);
                let one = self.int(1);
                let id = self.int_op(IntOp::Sub, number, one);
                return Ok(self.with_payload(Type::CLASS, id));
            }
            return self.called_class(subject);
        }
        self.called_class(subject)
    }

    pub(super) fn class_value(&mut self, class: ClassId) -> Value {
        self.constant(Type::CLASS.with_constant(class.0.into()))
    }

    /// The called class, of a context that is an object or a class.
    pub(super) fn called_class(&mut self, bound: Value) -> Result<Value> {
        let bound = self.check(bound, Type::CLASS | Type::OBJECT)?;
        let is_object = self.is(bound, Type::OBJECT);
        let of_object = |this: &mut Self| {
            let object = this.refine(bound, Type::OBJECT);
            let class = this.field(Field::ObjectClass, object);
            this.emit(Op::FromBits(Type::CLASS), &[class], Type::CLASS)
        };
        Ok(self.either(is_object, of_object, |this| this.refine(bound, Type::CLASS)))
    }

    pub(super) fn global_constant(&mut self) -> Result {
        let fact = self.context.facts.global(self.func(), self.frame().pc).or_punt()?;
        let value = self.fetch(fact, Type::MIXED);
        self.finish_keeping(value);
        Ok(())
    }

    pub(super) fn class_constant(&mut self, class: &ClassRef, name: Lit) -> Result {
        let name = self.func().decl.name_at(name);
        let value = match self.class_to_ask(class)? {
            Some(class) => {
                let address = self.lookup(class, Question::Constant(self.func().id, name));
                self.found_or_general(address);
                let address = self.with_payload(Type::POINTER, address);
                let value = self.emit(Op::Load(Alias::World, 0), &[address], Type::MIXED | Type::UNINIT);
                self.check(value, Type::MIXED)?
            }
            None => {
                let class = self.class(class)?;
                let fact = self.context.facts.class_constant(class, &name, self.func().scope).or_punt()?;
                self.fetch(fact, Type::MIXED)
            }
        };
        self.finish_keeping(value);
        Ok(())
    }

    /// The name of a class or of an object's, without a count.
    pub(super) fn name_of_class(&mut self, object: Value) -> Value {
        if let Some(class) = self.ty(object).class() {
            return self.literal(self.context.facts.class(class).lasting_name());
        }
        let name = self.lookup(object, Question::Name);
        self.emit(Op::FromBits(Type::STR), &[name], Type::STR)
    }

    pub(super) fn class_name(&mut self, class: &ClassRef) -> Result {
        let name = match *class {
            ClassRef::Dynamic(src) => {
                let object = self.read(src).and_then(|value| self.check(value, Type::OBJECT))?;
                self.name_of_class(object)
            }
            ClassRef::Static => {
                let class = self.bound().and_then(|bound| self.called_class(bound))?;
                self.name_of_class(class)
            }
            _ => self.class(class).map(|class| self.literal(class.lasting_name()))?,
        };
        self.finish_keeping(name);
        Ok(())
    }

    /// Whether an object is of a class or a subtype of it.
    pub(super) fn is_a(&mut self, object: Value, class: &Class) -> Value {
        match self.ty(object).class() {
            Some(exact) => self.constant(Type::bool(self.context.facts.class(exact).is_a(class.id))),
            None => {
                let answer = self.lookup(object, Question::IsA(class.id));
                self.equals(answer, 1)
            }
        }
    }

    pub(super) fn instance_of(&mut self, src: Src, class: &ClassRef) -> Result {
        let func = self.func();
        let (test, name) = match *class {
            ClassRef::Named(name) => {
                let name = func.decl.name_at(name);
                let fact = self.context.facts.instance_test(func, &name, self.is_irregular()).or_punt()?;
                (self.rely_on(fact), name)
            }
            ClassRef::Dynamic(other) => {
                let (value, other) = self.read_pair(src, other)?;
                return self.instance_of_any(value, other);
            }
            ClassRef::Static if self.is_wary => {
                let (value, bound) = (self.read(src)?, self.bound()?);
                return self.instance_of_any(value, bound);
            }
            _ => (InstanceTest::Class(self.class(class)?), Default::default()),
        };
        let value = self.read(src)?;
        let is_object = self.is(value, Type::OBJECT);
        let test_object = |this: &mut Self| {
            let object = this.refine(value, Type::OBJECT);
            match test {
                InstanceTest::Class(class) => this.is_a(object, class),
                InstanceTest::ByName => this.is_named(object, name),
            }
        };
        let is_instance = self.either(is_object, test_object, |this| this.constant(Type::bool(false)));
        self.finish_with(is_instance);
        Ok(())
    }

    /// An `instanceof` whose class is only known as it runs.
    fn instance_of_any(&mut self, value: Value, class: Value) -> Result {
        let class = self.class_at_run_time(class)?;
        let is_object = self.is(value, Type::OBJECT);
        let test_object = |this: &mut Self| {
            let object = this.refine(value, Type::OBJECT);
            let own = this.field(Field::ObjectClass, object);
            this.helper(Helper::IsA, &[own, class], Type::BOOL)
        };
        let is_instance = self.either(is_object, test_object, |this| this.constant(Type::bool(false)));
        self.finish_with(is_instance);
        Ok(())
    }

    pub(super) fn clone_object(&mut self, src: Src) -> Result {
        let object = self.read(src)?;
        if !self.is_irregular() && self.knows(object, Constraint::Specialized)? {
            let class = self.ty(object).class().map(|class| self.context.facts.class(class));
            if let Some(class) = class.filter(|class| class.has_plain_clone_hook()) {
                return self.call_sequence(class, Sequence::CloneWithHook, &[object]);
            }
        }
        let object = self.check(object, Type::OBJECT)?;
        let copy = self.helper(Helper::Clone, &[object], Type::NULL | Type::OBJECT);
        let is_done = self.is(copy, Type::OBJECT);
        self.or_general(is_done);
        let copy = self.refine(copy, Type::OBJECT);
        self.finish_with(copy);
        Ok(())
    }

    /// Whether an object's class, or one of its supertypes, was declared with a name.
    fn is_named(&mut self, object: Value, name: Bytes) -> Value {
        match self.ty(object).class() {
            Some(exact) => self.constant(Type::bool(self.context.facts.class(exact).is_named(&name))),
            None => {
                let answer = self.lookup(object, Question::IsNamed(name));
                self.equals(answer, 1)
            }
        }
    }

    /// Makes an object of values that it takes over.
    fn allocate(&mut self, class: &Class, flags: u32, values: &[Value], alias: Alias) -> Value {
        let object =
            self.emit(Op::NewObject(class.id, flags, values.len() as u32), &[], Type::OBJECT.with_class(class.id));
        for (&value, slot) in values.iter().zip(0..) {
            self.emit(Op::Store(alias, OBJECT_SLOTS + slot * VALUE), &[object, value], Type::NEVER);
        }
        object
    }

    pub(super) fn new_object(&mut self, class: &ClassRef) -> Result {
        let class = self.class(class)?;
        let defaults =
            self.context.facts.defaults(class).filter(|defaults| defaults.value.len() <= MAX_SLOTS).or_punt()?;
        let constructor = class.magic.construct.as_ref();
        let is_callable =
            constructor.is_none_or(|constructor| self.context.facts.can_call(constructor, self.func().scope));
        supported(is_callable && class.behavior.create.is_none())?;
        let values: Vec<Value> = self.rely_on(defaults).into_iter().map(|source| self.default_value(source)).collect();
        values.iter().for_each(|&value| self.inc_ref(value));
        let object = self.allocate(class, class.object_flags.0, &values, Alias::Prop);
        let func = self.constant(Type::func(constructor.map_or(FuncId::NOTHING, |constructor| constructor.id)));
        self.inc_ref(object);
        [object, func, object].into_iter().for_each(|value| self.push(value));
        Ok(())
    }

    fn default_value(&mut self, source: Source) -> Value {
        match source {
            Source::Lasting(lasting) => self.literal(lasting),
            Source::Slot { address, .. } => self.check_slot(address, Alias::Fixed, Type::MIXED),
        }
    }

    pub(super) fn make_closure(&mut self, body: &Arc<Function>, captures: u32) -> Result {
        let facts = self.context.facts;
        let class = facts.class(facts.closure_class().or_punt()?);
        let func = facts.closure_func(body, self.func().scope).or_punt()?;
        if captures as usize + closure::CAPTURES as usize > MAX_SLOTS {
            return Err(Punt::Unsupported);
        }
        let mut bound = self.bound()?;
        if body.modifiers.is_static && self.ty(bound).may_be(Type::OBJECT) {
            bound = self.called_class(bound)?;
        }
        self.inc_ref(bound);
        let mut values = vec![self.constant(Type::func(func)), bound, self.constant(Type::NULL)];
        for below in (0..captures).rev() {
            values.push(self.take(below));
        }
        let closure = self.allocate(class, 0, &values, Alias::Prop);
        self.finish_with(closure);
        Ok(())
    }
}
