//! Instructions that name classes and constants, or make objects.

use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassRef, Function, Lit, Src};
use howdah_runtime::class::closure;
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::{Class, ClassId, FuncId};

use super::builder::{Builder, context_type};
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::facts::{InstanceTest, Source};
use crate::ir::{Alias, Field, Op, Value};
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
            ClassRef::SelfClass => scope.or_punt(),
            ClassRef::Parent => scope.and_then(|scope| scope.parent.as_deref()).or_punt(),
            ClassRef::Static if !self.is_irregular() => {
                let bound = self.bound()?;
                let ty = self.need(bound, Constraint::Specialized)?;
                let called = ty.constant().filter(|_| ty.is(Type::CLASS)).map(|id| ClassId(id as u32));
                ty.class().or(called).map(|id| facts.class(id)).or_punt()
            }
            ClassRef::Static | ClassRef::Dynamic(_) | ClassRef::Anonymous(_) => Err(Punt::Unsupported),
        }
    }

    pub(super) fn class_value(&mut self, class: ClassId) -> Value {
        self.constant(Type::CLASS.with_constant(class.0.into()))
    }

    /// The called class, of a context that is an object or a class.
    pub(super) fn called_class(&mut self, bound: Value) -> Result<Value> {
        if self.ty(bound).may_be(Type::OBJECT) {
            self.need(bound, Constraint::Tag)?;
        }
        if !self.ty(bound).is(Type::OBJECT) {
            return self.check(bound, Type::CLASS);
        }
        let class = self.field(Field::ObjectClass, bound);
        Ok(self.emit(Op::FromBits(Type::CLASS), &[class], Type::CLASS))
    }

    pub(super) fn global_constant(&mut self) -> Result {
        let fact = self.context.facts.global(self.func(), self.frame().pc).or_punt()?;
        let value = self.fetch(fact, Type::MIXED);
        self.finish_keeping(value);
        Ok(())
    }

    pub(super) fn class_constant(&mut self, class: &ClassRef, name: Lit) -> Result {
        let (class, name) = (self.class(class)?, self.func().decl.name_at(name));
        let fact = self.context.facts.class_constant(class, &name, self.func().scope).or_punt()?;
        let value = self.fetch(fact, Type::MIXED);
        self.finish_keeping(value);
        Ok(())
    }

    /// The name of an object's class, without a count.
    pub(super) fn name_of_class(&mut self, object: Value) -> Value {
        if let Some(class) = self.ty(object).class() {
            return self.literal(self.context.facts.class(class).lasting_name());
        }
        let name = self.lookup(object, Question::Name);
        self.emit(Op::FromBits(Type::STR), &[name], Type::STR)
    }

    pub(super) fn class_name(&mut self, class: &ClassRef) -> Result {
        let object = match *class {
            ClassRef::Dynamic(src) if !self.is_irregular() => Some(self.read(src)?),
            ClassRef::Static
                if context_type(self.context, self.func()) == Type::OBJECT && !self.func().is_closure() =>
            {
                Some(self.bound()?)
            }
            _ => None,
        };
        let name = match object {
            Some(object) => self.check(object, Type::OBJECT).map(|object| self.name_of_class(object))?,
            None => self.class(class).map(|class| self.literal(class.lasting_name()))?,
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
