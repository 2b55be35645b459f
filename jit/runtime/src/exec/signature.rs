//! Checking arguments and results against a function's declared types, and returning.

use howdah_bytecode::{CallResult, Local, Op, TypeMask};

use super::{Flow, Instruction};
use crate::heap::{Cell, FrameFlags};
use crate::types::TypeCheck;
use crate::{Generator, Object, Ref, Result, Thrown, Value};

impl Instruction<'_> {
    /// The value that a type makes of `value`, or `None` if it doesn't fit.
    fn fit(&mut self, check: &TypeCheck, value: &Value, is_strict: impl Fn(&Self) -> bool) -> Result<Option<Value>> {
        let context = self.context();
        let called = context.as_class().or(context.as_object().map(Object::class_id));
        // A typed property must not see its reference change type.
        let is_bound = value.as_reference().is_some_and(|reference| reference.constraints().get() != 0);
        let value = value.read();
        if self.vm.accepts(check, &value, self.func.scope, called) {
            return Ok(Some(value));
        }
        let is_strict = is_strict(self);
        let fitted = self.vm.coerce(check, &value, self.func.scope, called, is_strict)?;
        Ok(fitted.filter(|fitted| !is_bound || fitted.tag() == value.tag()))
    }

    pub(super) fn verify_param(&mut self, param: Local) -> Result<()> {
        let (Some(check), cell) = (&self.func.param_types[param.0 as usize], self.local(param)) else { return Ok(()) };
        if !self.func.decl.params[param.0 as usize].is_variadic {
            return self.verify_argument(check, param.0, cell);
        }
        let Ok(mut rest) = cell.get().into_array() else { return Ok(()) };
        if self.vm.accepts_collected(self.func, &rest) {
            return Ok(());
        }
        let holder = Cell::allocate_run(1);
        let verified = rest.clone().iter().zip(param.0..).try_for_each(|((key, value), position)| {
            holder.set(value.clone());
            self.verify_argument(check, position, holder)?;
            if holder.tag() != value.tag() {
                rest.insert(key, holder.take());
            }
            Ok(())
        });
        holder.free_run(1);
        cell.set(rest.into());
        verified
    }

    fn verify_argument(&mut self, check: &TypeCheck, position: u32, cell: Cell) -> Result<()> {
        let (value, is_strict) = (cell.get(), |this: &Self| this.vm.caller_is_strict());
        let fitted = match self.fit(check, &value, is_strict)? {
            None if self.func.is_internal() && value.is_null() && !is_strict(self) => {
                self.null_for_builtin(check, position)?
            }
            fitted => fitted,
        };
        let fitted = fitted.ok_or_else(|| self.bad_argument(check, position, &value.read()))?;
        cell.target().set(fitted);
        Ok(())
    }

    /// Built-ins still take null for a scalar, with a deprecation.
    fn null_for_builtin(&mut self, check: &TypeCheck, position: u32) -> Result<Option<Value>> {
        let zeros = [
            (TypeMask::INT, 0.into()),
            (TypeMask::FLOAT, 0.0.into()),
            (TypeMask::STRING, "".into()),
            (TypeMask::BOOL, Value::FALSE),
        ];
        let Some((_, zero)) = zeros.into_iter().find(|(mask, _)| check.decl.mask.contains(*mask)) else {
            return Ok(None);
        };
        let argument = self.vm.describe_argument(self.func, position).replace("Argument", "Passing null to parameter");
        self.vm.deprecated(format!("{argument} of type {} is deprecated", check.decl))?;
        Ok(Some(zero))
    }

    fn bad_argument(&mut self, check: &TypeCheck, position: u32, value: &Value) -> Thrown {
        let argument = self.vm.describe_argument(self.func, position);
        if self.func.is_internal() && check.decl.mask.contains(TypeMask::CALLABLE) {
            let or_null = if check.decl.mask.contains(TypeMask::NULL) { " or null" } else { "" };
            return match self.vm.resolve_callable(value) {
                Ok(reason) => self.vm.type_error(format!(
                    "{argument} must be a valid callback{or_null}, {}",
                    reason.err().unwrap_or_default()
                )),
                Err(thrown) => thrown,
            };
        }
        let place = self.vm.call_place().filter(|_| !self.func.is_internal());
        let place = place.map_or_else(String::new, |(file, line)| format!(", called in {file} on line {line}"));
        let expected = self.vm.type_text(check, self.func.scope);
        self.vm.type_error(format!("{argument} must be of type {expected}, {} given{place}", self.vm.type_name(value)))
    }

    pub(super) fn verify_return(&mut self) -> Result<()> {
        let (Some(check), value) = (&self.func.return_type, self.peek(0).get()) else { return Ok(()) };
        let fitted = self.fit(check, &value, |this| this.func.decl.strict_types)?;
        let fitted = fitted.ok_or_else(|| self.bad_result(check, &self.vm.type_name(&value)))?;
        self.peek(0).target().set(fitted);
        Ok(())
    }

    fn bad_result(&mut self, check: &TypeCheck, returned: &str) -> Thrown {
        let mut expected = self.vm.type_text(check, self.func.scope);
        if let Some(called) = self.vm.called_class().filter(|_| check.decl.mask.contains(TypeMask::STATIC)) {
            expected = expected.replace("static", &self.vm.class(called).name.to_string());
        }
        let name = self.vm.func_name(self.func);
        self.vm.type_error(format!("{name}(): Return value must be of type {expected}, {returned} returned"))
    }

    pub(super) fn no_return(&mut self) -> Thrown {
        match &self.func.return_type {
            Some(check) if !check.decl.mask.contains(TypeMask::NEVER) => self.bad_result(check, "none"),
            _ => {
                let kind = if self.func.scope.is_some() { "method" } else { "function" };
                self.vm.type_error(format!(
                    "{}(): never-returning {kind} must not implicitly return",
                    self.vm.func_name(self.func)
                ))
            }
        }
    }

    fn is_result_unused(&self) -> bool {
        let caller = self.vm.activations().nth(1).filter(|_| !self.frame.has(FrameFlags::IMPLICIT));
        let call = caller.and_then(|caller| caller.func.decl.code.get(caller.pc as usize));
        matches!(call, Some(Op::Call { result: CallResult::Unused, .. }))
    }

    pub(super) fn return_value(&mut self, value: Value) -> Result<Flow> {
        let value = match Generator::running_in(self.func, self.frame) {
            Some(generator) => {
                generator.finish(value.into_read());
                Value::NULL
            }
            None if self.func.decl.returns_new_object(self.pc) && self.is_result_unused() => {
                drop(value);
                Value::NULL
            }
            None => value,
        };
        self.vm.detach_variables(self.func, self.frame);
        self.vm.release_locals(self.frame, self.code.local_count);
        self.vm.leave(value)
    }

    pub(super) fn return_ref(&mut self) -> Result<Flow> {
        if self.peek(0).peek().as_reference().is_none() {
            self.vm.notice("Only variable references should be returned by reference")?;
        }
        self.return_value(self.peek(0).take().into_reference().unwrap_or_else(Ref::new).into())
    }
}
