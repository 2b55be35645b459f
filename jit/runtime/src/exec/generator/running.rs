//! Resuming a generator in the VM, and the instructions that run inside one.

use howdah_bytecode::Src;

use super::{DELEGATION, Generator, Input, State, capacity, flags, fresh_fields};
use crate::exec::{Flow, Instruction, Outcome};
use crate::step::Continuation;
use crate::vm::Unwind;
use crate::{Object, Result, Thrown, Value, View, Vm};

impl Vm {
    pub(crate) fn resume_generator(
        &mut self,
        generator: Generator,
        input: Input,
        then: Option<Continuation>,
        ends_run: bool,
    ) -> Result<Flow> {
        // Closing a generator leaves its delegate alone, which others may hold too.
        let delegate = generator.active_delegate().filter(|_| !matches!(input, Input::Close));
        self.resume_chain(generator, delegate, input, then, ends_run)
    }

    /// Resumes a generator, or the delegate that goes on in its place.
    #[inline]
    pub(crate) fn resume_chain(
        &mut self,
        generator: Generator,
        delegate: Option<Generator>,
        input: Input,
        then: Option<Continuation>,
        ends_run: bool,
    ) -> Result<Flow> {
        let active = delegate.as_ref().unwrap_or(&generator);
        if generator.is_running() || active.is_running() {
            return Err(self.error("Cannot resume an already running generator"));
        }
        if let (true, Input::Throw(exception)) = (generator.is_finished(), &input) {
            return Err(self.throw_object(exception.clone()));
        }
        let frame = generator.restore(self);
        self.set_return(frame, then, ends_run);
        if let Some(delegate) = &delegate {
            delegate.restore(self);
        }
        match input {
            Input::Send(value) => {
                let func = active.func(self);
                drop((generator, delegate));
                self.warm(&func, crate::Heat::Resume)?;
                let outcome = Instruction::at(self, &func).deliver(value)?;
                self.conclude(outcome)
            }
            Input::Throw(exception) => Err(self.throw_object(exception)),
            Input::Close => {
                generator.set_state(State::Closing);
                Err(self.start_unwinding(Unwind::Close))
            }
        }
    }
}

impl Instruction<'_> {
    fn generator(&self) -> Generator {
        Generator::running_in(self.func, self.frame).expect("a generator's code starts by creating it")
    }

    pub(in crate::exec) fn create_generator(&mut self) -> Result<Flow> {
        let class = match self.vm.program.generator_class {
            Some(class) => class,
            None => self.vm.require_class(b"Generator")?.id,
        };
        self.vm.program.generator_class = Some(class);
        let (flags, fields) = (flags(self.func), fresh_fields(self.func.id, self.pc, self.frame.arg_count()));
        let generator = Generator(Object::new(class, flags, capacity(self.code), fields));
        generator.save(self.vm, self.func, 0);
        self.vm.leave(generator.0.into())
    }

    pub(in crate::exec) fn yield_value(&mut self, key: Option<Src>, value: Src) -> Result<Flow> {
        let (key, value) = self.read_entry(key, value)?;
        if self.func.decl.returns_ref && value.as_reference().is_none() && !value.is_null() {
            self.vm.notice("Only variable references should be yielded by reference")?;
        }
        Generator::yield_from_frame(self.vm, key, value)?;
        self.vm.leave(Value::NULL)
    }

    pub(in crate::exec) fn yield_from(&mut self) -> Result<Outcome> {
        let (generator, source) = (self.generator(), self.peek(0).read());
        generator.check_open(self.vm, "Cannot use \"yield from\" in a force-closed generator")?;
        match source.view() {
            View::Array(_) => {
                self.peek(0).set(source);
                generator.0.slot(DELEGATION).set(0.into());
                self.continue_delegating()
            }
            View::Object(object) if self.vm.class_of(object).is_traversable() => {
                let delegate = self.vm.as_generator(object, true)?;
                if delegate.leaf().0 == generator.0 || delegate.0 == generator.0 {
                    return Err(self.vm.error("Impossible to yield from the Generator being currently run"));
                }
                if delegate.is_finished() && delegate.result().is_none() {
                    return Err(self.aborted_delegate());
                }
                self.peek(0).set((&delegate.0).into());
                generator.delegate_to(&delegate);
                Ok(Outcome::Step(delegate.start()))
            }
            _ => Err(self.vm.error("Can use \"yield from\" only with arrays and Traversables")),
        }
    }

    fn aborted_delegate(&mut self) -> Thrown {
        self.vm.error("Generator passed to yield from was aborted without proper return and is unable to continue")
    }

    /// What a `YieldFrom` gives, where no generator is left to run for it. `None` if an array has yielded once more.
    #[inline]
    fn result_of_delegate(&mut self, generator: &Generator) -> Result<Option<Value>> {
        let source = self.peek(0).get();
        if let Some(array) = source.as_array() {
            return Ok(generator.publish_next_of(array).is_none().then_some(Value::NULL));
        }
        let result = source.into_object().ok().and_then(|delegate| Generator(delegate).result());
        result.map(Some).ok_or_else(|| {
            self.vm.throw("ClosedGeneratorException", "Generator yielded from aborted, no return value available")
        })
    }

    /// Yields the delegate's next element, or finishes the `YieldFrom` if there is none.
    pub(in crate::exec) fn continue_delegating(&mut self) -> Result<Outcome> {
        let generator = self.generator();
        let result = match generator.last_unfinished() {
            Some(last) if last.is_stalled() => {
                drop(generator);
                return self.vm.resume_generator(last, Input::Send(Value::NULL), None, false).map(Outcome::Flow);
            }
            Some(_) => None,
            None => self.result_of_delegate(&generator)?,
        };
        match result {
            Some(result) => {
                generator.0.slot(DELEGATION).set(Value::NULL);
                Ok(self.keep(result))
            }
            None => {
                generator.suspend(self.vm, self.func, self.depth);
                drop(generator);
                // Each link of a chain leaves the next from within this, so a long one must start afresh now and then.
                match self.vm.stack.native_room() {
                    0 => self.vm.suspend_compiled(|vm| vm.leave(Value::NULL)).map(Outcome::Flow),
                    _ => self.vm.leave(Value::NULL).map(Outcome::Flow),
                }
            }
        }
    }
}
