//! Instructions that name classes and constants, or make objects.

use std::sync::Arc;

use howdah_bytecode::{ClassRef, Function, GlobalName, Lit, Src};
use howdah_runtime::class::closure;
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::{Class, ClassId, FuncId};

use super::builder::{Builder, context_type};
use super::{OrPunt, Punt, Result, supported};
use crate::abi::Question;
use crate::ir::{Alias, Field, Op, Value};
use crate::types::{Constraint, Type};

/// An object with more slots than this is made by the interpreter.
const MAX_SLOTS: usize = 32;

impl<'a> Builder<'a> {
    /// The class that an instruction names, if it has been declared.
    pub(super) fn class(&mut self, class: &ClassRef) -> Result<&'a Class> {
        let vm = self.context.vm;
        let scope = self.func().scope.map(|scope| vm.class(scope));
        let class = match *class {
            ClassRef::Named(name) => vm.declared_class(&self.func().decl.name_at(name)),
            ClassRef::SelfClass => scope,
            ClassRef::Parent => scope.and_then(|scope| scope.parent.as_ref()),
            ClassRef::Static if !self.is_irregular() => {
                let bound = self.bound()?;
                let ty = self.need(bound, Constraint::Specialized)?;
                ty.class()
                    .or(ty.constant().filter(|_| ty.is(Type::CLASS)).map(|id| ClassId(id as u32)))
                    .map(|id| vm.class(id))
            }
            ClassRef::Static | ClassRef::Dynamic(_) | ClassRef::Anonymous(_) => None,
        };
        class.map(|class| &**class).or_punt()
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

    pub(super) fn global_constant(&mut self, name: GlobalName) -> Result {
        let find = |name| self.context.vm.known_constant(&self.func().decl.name_at(name));
        let value = self.literal(find(name.name).or_else(|| find(name.fallback?)).or_punt()?);
        self.finish_keeping(value);
        Ok(())
    }

    pub(super) fn class_constant(&mut self, class: &ClassRef, name: Lit) -> Result {
        let (class, name) = (self.class(class)?, self.func().decl.name_at(name));
        let value = self.literal(&self.context.vm.known_class_constant(class, &name, self.func().scope).or_punt()?);
        self.finish_keeping(value);
        Ok(())
    }

    /// The name of an object's class, without a count.
    pub(super) fn name_of_class(&mut self, object: Value) -> Value {
        if let Some(class) = self.ty(object).class() {
            return self.literal(&(&self.context.vm.class(class).name).into());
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
            None => self.class(class).map(|class| self.literal(&(&class.name).into()))?,
        };
        self.finish_keeping(name);
        Ok(())
    }

    /// Whether an object is of a class or a subtype of it.
    pub(super) fn is_a(&mut self, object: Value, class: &Class) -> Value {
        match self.ty(object).class() {
            Some(exact) => self.constant(Type::bool(self.context.vm.class(exact).is_a(class.id))),
            None => {
                let answer = self.lookup(object, Question::IsA(class.id));
                self.equals(answer, 1)
            }
        }
    }

    pub(super) fn instance_of(&mut self, src: Src, class: &ClassRef) -> Result {
        let question = match (self.class(class), class) {
            (Err(_), &ClassRef::Named(name)) => Err(Question::IsNamed(self.func().decl.name_at(name))),
            (class, _) => Ok(class?),
        };
        let value = self.read(src)?;
        let is_object = self.is(value, Type::OBJECT);
        let test = |this: &mut Self| {
            let object = this.refine(value, Type::OBJECT);
            question.map(|class| this.is_a(object, class)).unwrap_or_else(|question| {
                let answer = this.lookup(object, question);
                this.equals(answer, 1)
            })
        };
        let is_instance = self.either(is_object, test, |this| this.constant(Type::bool(false)));
        self.finish_with(is_instance);
        Ok(())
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
        let defaults = class.defaults.get().filter(|defaults| defaults.len() <= MAX_SLOTS).or_punt()?;
        let constructor = class.magic.construct.as_ref();
        let is_callable =
            constructor.is_none_or(|constructor| self.context.vm.can_call(constructor, self.func().scope));
        supported(is_callable && class.behavior.create.is_none())?;
        let values: Vec<Value> = defaults.iter().map(|default| self.literal(default)).collect();
        values.iter().for_each(|&value| self.inc_ref(value));
        let object = self.allocate(class, class.object_flags.0, &values, Alias::Prop);
        let func = self.constant(Type::func(constructor.map_or(FuncId::NOTHING, |constructor| constructor.id)));
        self.inc_ref(object);
        [object, func, object].into_iter().for_each(|value| self.push(value));
        Ok(())
    }

    pub(super) fn make_closure(&mut self, body: &Arc<Function>, captures: u32) -> Result {
        let vm = self.context.vm;
        let (class, func) =
            (vm.class(vm.closure_class().or_punt()?), vm.known_closure_func(body, self.func().scope).or_punt()?);
        if captures as usize + closure::CAPTURES as usize > MAX_SLOTS {
            return Err(Punt::Unsupported);
        }
        let mut bound = self.bound()?;
        if body.modifiers.is_static && self.ty(bound).may_be(Type::OBJECT) {
            bound = self.called_class(bound)?;
        }
        self.inc_ref(bound);
        let mut values = vec![self.constant(Type::func(func.id)), bound, self.constant(Type::NULL)];
        for below in (0..captures).rev() {
            values.push(self.take(below));
        }
        let closure = self.allocate(class, 0, &values, Alias::Prop);
        self.finish_with(closure);
        Ok(())
    }
}
