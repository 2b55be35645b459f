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
        let (mut generator, mut input, mut outermost) = (generator, input, Some((then, ends_run)));
        loop {
            match (generator.state(), input) {
                (State::Starting | State::Running | State::Closing, _) => {
                    return Err(self.error("Cannot resume an already running generator"));
                }
                (State::Finished, Input::Throw(exception)) => return Err(self.throw_object(exception)),
                (_, rest) => {
                    let delegate = generator
                        .delegate()
                        .filter(|delegate| !delegate.is_finished() && !matches!(rest, Input::Close));
                    let frame = generator.restore(self);
                    if let Some((then, ends_run)) = outermost.take() {
                        self.set_return(frame, then, ends_run);
                    }
                    match (delegate, rest) {
                        (Some(delegate), rest) => (generator, input) = (delegate, rest),
                        (None, Input::Send(value)) => {
                            self.warm(&generator.func(self), crate::Heat::Resume)?;
                            return self.finish_instruction(value);
                        }
                        (None, Input::Throw(exception)) => return Err(self.throw_object(exception)),
                        (None, Input::Close) => {
                            generator.set_state(State::Closing);
                            return Err(self.start_unwinding(Unwind::Close));
                        }
                    }
                }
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
                generator.0.slot(DELEGATION).set(true.into());
                Ok(Outcome::Step(delegate.start()))
            }
            _ => Err(self.vm.error("Can use \"yield from\" only with arrays and Traversables")),
        }
    }

    fn aborted_delegate(&mut self) -> Thrown {
        self.vm.error("Generator passed to yield from was aborted without proper return and is unable to continue")
    }

    /// Yields the delegate's next element, or finishes the `YieldFrom` if there is none.
    pub(in crate::exec) fn continue_delegating(&mut self) -> Result<Outcome> {
        let (generator, source) = (self.generator(), self.peek(0).get());
        let result = match (source.view(), source.as_object().cloned().map(Generator)) {
            (View::Array(array), _) => match array
                .position_from(generator.int(DELEGATION) as u32)
                .and_then(|at| Some((at, array.entry_at(at)?)))
            {
                Some((at, (key, value))) => {
                    generator.0.slot(DELEGATION).set((at + 1).into());
                    generator.publish(key.into(), value.read());
                    None
                }
                None => Some(Value::NULL),
            },
            (_, Some(delegate)) if !delegate.is_finished() => None,
            (_, delegate) => Some(delegate.and_then(|delegate| delegate.result()).ok_or_else(|| {
                self.vm.throw("ClosedGeneratorException", "Generator yielded from aborted, no return value available")
            })?),
        };
        drop(source);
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
