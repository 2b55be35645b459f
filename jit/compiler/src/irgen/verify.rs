//! Declared types: what they prove of a value, and checking values against them.

use howdah_bytecode::{Local, Src, TypeMask};
use howdah_runtime::ClassId;
use howdah_runtime::heap::layout::VALUE;
use howdah_runtime::types::TypeCheck;

use super::builder::Builder;
use super::state::Lvalue;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Field, Helper, Op, Value};
use crate::types::{Constraint, Type};

impl Builder<'_> {
    /// The type of any value that has passed a check. Not even a final class is exact, as a lazy object
    /// has another class's id.
    pub(super) fn declared_type(check: &TypeCheck) -> Type {
        let mask = check.decl.mask;
        let implied = [
            (TypeMask::BOOL, Type::BOOL),
            (TypeMask::VOID, Type::NULL),
            (TypeMask::CALLABLE, Type::STR | Type::ARRAY | Type::OBJECT),
            (TypeMask::ITERABLE.or(TypeMask::STATIC), Type::OBJECT),
        ];
        let ty = implied
            .into_iter()
            .filter(|(part, _)| mask.intersects(*part))
            .fold(Type::accepted_by(mask), |all, (_, part)| all | part);
        if check.decl.classes.is_empty() { ty } else { ty | Type::OBJECT }
    }

    /// A value as a declared type takes it: as it is, or an integer as a float. Other coercions exit.
    pub(super) fn fit(&mut self, value: Value, check: &TypeCheck, scope: Option<ClassId>) -> Result<Value> {
        let (facts, mask) = (self.context.facts, check.decl.mask);
        let plain = Type::accepted_by(mask);
        let widens = mask.contains(TypeMask::FLOAT) && !mask.contains(TypeMask::INT);
        if widens && self.ty(value).is(Type::INT) {
            self.demand(value, Constraint::Tag);
            return Ok(self.widen(value));
        }
        // A quotient, say, is sometimes one and sometimes the other.
        if widens && self.ty(value).only_tags() == Type::NUMBER {
            let is_int = self.is(value, Type::INT);
            let as_float = |ty| {
                move |this: &mut Self| {
                    let number = this.refine(value, ty);
                    this.widen(number)
                }
            };
            return Ok(self.either(is_int, as_float(Type::INT), as_float(Type::FLOAT)));
        }
        if mask.contains(TypeMask::CALLABLE) && self.ty(value).is((Type::STR | Type::ARRAY) - plain) {
            self.demand(value, Constraint::Tag);
            self.find_callback(value);
            return Ok(value);
        }
        let mut classes = facts.type_classes(check, scope);
        classes.extend(facts.closure_class().filter(|_| mask.contains(TypeMask::CALLABLE)));
        classes.extend(facts.traversable().filter(|_| mask.contains(TypeMask::ITERABLE)));
        let objects = match classes[..] {
            [] => Type::NEVER,
            [class] if facts.class(class).is_final() => Type::OBJECT.with_class(class),
            _ => Type::OBJECT,
        };
        let value =
            self.check(value, plain | objects).inspect_err(|_| _ = self.demand(value, Constraint::Specialized))?;
        if plain.may_be(Type::OBJECT) || objects.class().is_some() || !self.ty(value).may_be(Type::OBJECT) {
            return Ok(value);
        }
        let fits = self.is_instance_or(value, &classes, |this| this.constant(Type::bool(true)));
        supported(self.ty(fits) != Type::bool(false))?;
        self.guard(fits, true);
        Ok(value)
    }

    /// Whether a declared type takes a value only by converting it between a string and a number.
    pub(super) fn needs_conversion(&mut self, value: Value, check: &TypeCheck) -> bool {
        let (mask, ty) = (check.decl.mask, self.ty(value));
        let takes_text = mask.intersects(TypeMask::STRING.or(TypeMask::CALLABLE));
        let takes_number = mask.intersects(TypeMask::INT.or(TypeMask::FLOAT));
        let to_text = ty.is(Type::INT) && mask.contains(TypeMask::STRING) && !takes_number;
        let to_number = ty.is(Type::STR) && takes_number && !takes_text;
        (to_text || to_number) && self.demand(value, Constraint::Tag)
    }

    /// Makes that conversion, as code without `strict_types` does. The instruction owns the result.
    pub(super) fn convert(&mut self, value: Value, check: &TypeCheck) -> Result<Value> {
        if self.ty(value).is(Type::INT) {
            return Ok(self.helper(Helper::Concat, &[value], Type::STR));
        }
        let number = self.helper(Helper::ParseNumber, &[value], Type::NUMBER | Type::NULL);
        let wanted = if check.decl.mask.contains(TypeMask::FLOAT) { Type::NUMBER } else { Type::INT };
        let is_wanted = self.is(number, wanted);
        self.or_general(is_wanted);
        let number = self.refine(number, wanted);
        self.fit(number, check, None)
    }

    /// Goes on where the running function's caller has no `strict_types`.
    fn expect_lenient_caller(&mut self) -> Result {
        let inlining = self.frames.iter().nth_back(1).map(|caller| caller.func);
        if let Some(caller) = inlining.filter(|caller| !caller.is_internal()) {
            return supported(!caller.decl.strict_types);
        }
        let is_strict = self.invoke_infallible(Helper::IsCallerStrict, &[], Type::BOOL);
        let is_lenient = self.not(is_strict);
        self.or_general(is_lenient);
        Ok(())
    }

    /// Whether a value has one of a declared type's plain types or classes.
    pub(super) fn passes(&mut self, value: Value, check: &TypeCheck, scope: Option<ClassId>) -> Value {
        let classes = self.context.facts.type_classes(check, scope);
        self.is_instance_or(value, &classes, |this| this.is(value, Type::accepted_by(check.decl.mask)))
    }

    /// For an object, whether it is of one of these classes. For anything else, what `otherwise` says.
    fn is_instance_or(
        &mut self,
        value: Value,
        classes: &[ClassId],
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (facts, is_object) = (self.context.facts, self.is(value, Type::OBJECT));
        let is_instance = |this: &mut Self| {
            let object = this.refine(value, Type::OBJECT);
            let tests = classes.iter().map(|&class| this.is_a(object, facts.class(class))).collect::<Vec<_>>();
            let (yes, no) = (this.constant(Type::bool(true)), this.constant(Type::bool(false)));
            tests.into_iter().fold(no, |any, test| this.select(test, yes, any))
        };
        self.either(is_object, is_instance, otherwise)
    }

    pub(super) fn verify_param(&mut self, param: Local) -> Result {
        let func = self.func();
        let check = func.param_types[param.0 as usize].as_ref().or_punt()?;
        let (place, value) = self.variable(param)?;
        if param.0 == func.fixed_params {
            return self.verify_collected(value, check);
        }
        if matches!(place, Lvalue::Slot(_)) && self.needs_conversion(value, check) {
            self.expect_lenient_caller()?;
            let converted = self.convert(value, check)?;
            self.write(place, Some(value), converted);
            self.dec_ref(value);
            return Ok(());
        }
        let fitted = self.fit(value, check, func.scope)?;
        match place {
            _ if self.graph.root(fitted) != self.graph.root(value) => {
                supported(matches!(place, Lvalue::Slot(_)))?;
                self.write(place, Some(value), fitted);
            }
            Lvalue::Slot(slot) => self.narrow(slot, fitted),
            Lvalue::Cell { .. } => self.learn(crate::context::Location::Referent(param), fitted),
        }
        Ok(())
    }

    /// Checks the list of a variadic parameter: element by element, if an inlined call has just made it.
    fn verify_collected(&mut self, list: Value, check: &TypeCheck) -> Result {
        let frame = self.frame();
        if self.frames.len() == 1 || !self.ty(list).is(Type::PACKED) {
            let list = self.check(list, Type::ARRAY)?;
            let length = self.field(Field::ArrayLen, list);
            let is_empty = self.equals(length, 0);
            let func = self.int(frame.func.id.0.into());
            let by_helper = |this: &mut Self| this.helper(Helper::AcceptsAll, &[list, func], Type::BOOL);
            let fits = self.either(is_empty, |_| is_empty, by_helper);
            self.or_general(fits);
            return Ok(());
        }
        let elements = self.field(Field::ArrayElements, list);
        (0..frame.args.saturating_sub(frame.func.fixed_params)).try_for_each(|index| {
            let value = self.emit(Op::Load(Alias::Elem, index * VALUE), &[elements], Type::MIXED);
            self.fit(value, check, frame.func.scope).map(drop)
        })
    }

    pub(super) fn verify_return(&mut self) -> Result {
        let (func, value) = (self.func(), self.read(Src::Pop)?);
        let check = func.return_type.as_ref().or_punt()?;
        let this = (func.scope.is_some() && !func.is_closure()).then(|| self.load(self.context_slot()));
        if check.decl.mask.contains(TypeMask::STATIC)
            && this.is_some_and(|this| self.graph.root(this) == self.graph.root(value))
        {
            return Ok(());
        }
        if !func.decl.strict_types && self.needs_conversion(value, check) {
            let converted = self.convert(value, check)?;
            self.store(self.top_slot(0), converted);
            self.dec_ref(value);
            return Ok(());
        }
        let fitted = self.fit(value, check, func.scope)?;
        self.store(self.top_slot(0), fitted);
        Ok(())
    }
}
