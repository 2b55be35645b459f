//! `foreach`.
//!
//! An iterator is its subject and an integer position. The VM walks arrays, objects' properties and
//! generators. Any other Traversable is wrapped in a generator from the prelude, so that its methods
//! run in VM frames, as ordinary calls.

use std::rc::Rc;

use howdah_bytecode::Op;

use super::{Instruction, Outcome};
use crate::generator::Input;
use crate::heap::LoopStep;
use crate::{Array, Callable, Class, Func, Generator, Object, Ref, Result, Step, Value, View, Vm};

/// How a `foreach` by value walks a Traversable that is no generator.
#[derive(Clone)]
pub(crate) enum Traversal {
    /// By a generator that its built-in class has for that.
    Own(Rc<Func>),
    /// By whatever this `getIterator` gives.
    Aggregate(Rc<Func>),
    /// By the methods of `Iterator`.
    Methods,
}

impl Traversal {
    fn of(class: &Class) -> Self {
        let get_iterator = class.method(b"getiterator").filter(|_| class.is_aggregate());
        let stands_for: &[&str] = match get_iterator {
            Some(_) => &["getiterator"],
            None => &["rewind", "valid", "current", "key", "next"],
        };
        match class.method("__·traverse".as_bytes()) {
            Some(own) if stands_for.iter().all(|name| class.has_builtin_method(name)) => Self::Own(own.clone()),
            _ => get_iterator.cloned().map_or(Self::Methods, Self::Aggregate),
        }
    }
}

impl Vm {
    /// A generator over a Traversable: itself if it is one.
    pub(super) fn as_generator(&mut self, traversable: &Object, keyed: bool) -> Result<Generator> {
        if let Some(generator) = Generator::of(self, traversable) {
            return Ok(generator);
        }
        let wrapper = self.wrap_iterator(traversable.clone(), keyed).and_then(|step| self.finish(step))?;
        wrapper
            .as_object()
            .and_then(|wrapper| Generator::of(self, wrapper))
            .ok_or_else(|| self.fatal("The library's iterator is no generator"))
    }

    /// Gives the prelude's generator over a Traversable that is not one.
    fn wrap_iterator(&mut self, iterator: Object, keyed: bool) -> Result<Step> {
        let func = match self.program.derived.iterator_wrappers[usize::from(keyed)].clone() {
            Some(func) => func,
            None => self.prelude_function(if keyed { "Howdah\\iterate_pairs" } else { "Howdah\\iterate_values" })?,
        };
        self.program.derived.iterator_wrappers[usize::from(keyed)] = Some(func.clone());
        let is_unshared = iterator.count() == 1;
        Ok(Step::call(Callable { func, context: Value::NULL }, [iterator.into(), is_unshared.into()]))
    }

    /// Gives the generator that a `foreach` by value walks for a Traversable.
    fn traverse(&mut self, traversable: Object, keyed: bool) -> Result<Step> {
        if let Some(generator) = Generator::of(self, &traversable) {
            return generator.check_traversable(self).map(|()| Step::done(traversable));
        }
        let class = self.class_of(&traversable);
        let method = match class.traversal.get_or_init(|| Traversal::of(class)) {
            Traversal::Own(method) => return Ok(Step::call(Callable::method(method, &traversable), [])),
            Traversal::Aggregate(method) => method,
            Traversal::Methods => return self.wrap_iterator(traversable, keyed),
        };
        Step::call(Callable::method(method, &traversable), []).then(self, move |vm, inner| {
            match inner.into_read().into_object() {
                Ok(inner) if inner != traversable && vm.class_of(&inner).is_traversable() => vm.traverse(inner, keyed),
                _ => {
                    let (class, wanted) = (vm.class_of(&traversable), "traversable or implement interface Iterator");
                    Err(vm.throw("Exception", format!("Objects returned by {class}::getIterator() must be {wanted}")))
                }
            }
        })
    }

    /// Visits the keys and values of an array or a Traversable, for as long as `visit` returns true.
    pub fn iterate(
        &mut self,
        iterable: &Value,
        mut visit: impl FnMut(&mut Self, Value, Value) -> Result<bool>,
    ) -> Result<()> {
        match iterable.read().view() {
            View::Array(array) => {
                for (key, value) in array {
                    if !visit(self, key.into(), value.read())? {
                        break;
                    }
                }
            }
            View::Object(object) if self.class_of(object).is_traversable() => {
                let generator = self.as_generator(object, true)?;
                generator.check_traversable(self)?;
                self.finish(generator.start())?;
                while !generator.is_finished() && visit(self, generator.key(), generator.current())? {
                    self.finish(generator.resume(Input::Send(Value::NULL)))?;
                }
            }
            _ => return Err(self.type_error(format!("Cannot iterate over {}", self.type_name(iterable)))),
        }
        Ok(())
    }
}

impl Instruction<'_> {
    pub(super) fn iter_init(&mut self, by_ref: bool, keyed: bool) -> Result<Outcome> {
        let subject = self.peek(0).read();
        let subject = match subject.view() {
            View::Array(_) if by_ref => {
                let reference = self.peek(0).make_ref();
                drop(subject);
                return Ok(self.begin_by_ref(reference));
            }
            View::Object(object) if self.vm.class_of(object).is_traversable() => {
                if !by_ref {
                    // The loop is all that holds a new iterator, and is quicker for knowing that.
                    let traversable = object.clone();
                    drop(subject);
                    self.peek(0).clear();
                    return self.vm.traverse(traversable, keyed).map(Outcome::Step);
                }
                self.generator_of_refs(object)?.into()
            }
            View::Array(_) | View::Object(_) => subject,
            _ => {
                self.vm.warn(format!(
                    "foreach() argument must be of type array|object, {} given",
                    self.vm.type_name(&subject)
                ))?;
                Array::new().into()
            }
        };
        Ok(self.begin_iterating(subject))
    }

    fn begin_by_ref(&self, subject: Ref) -> Outcome {
        // A generator's frame moves, and another's may then lie where it was.
        let owner = match Generator::running_in(self.func, self.frame) {
            Some(generator) => generator.object().addr() + self.depth,
            None => self.peek(0).addr(),
        };
        let step = LoopStep::first(owner);
        subject.update(|array| {
            if let Some(array) = array.as_array_mut() {
                array.place_bookmark(step, 0);
            }
        });
        self.push_iterator(subject.into(), step.0)
    }

    fn generator_of_refs(&mut self, traversable: &Object) -> Result<Object> {
        let mut traversable = traversable.clone();
        while self.vm.class_of(&traversable).is_aggregate() {
            match self.vm.call_method(&traversable, "getiterator", [])?.into_object() {
                Ok(inner) if inner != traversable && self.vm.class_of(&inner).is_traversable() => traversable = inner,
                _ => break,
            }
        }
        let class = self.vm.class_of(&traversable);
        if class.has_builtin_method("__·references") && class.has_builtin_method("current") {
            traversable = self.vm.call_method(&traversable, "__·references", [])?.into_object().unwrap_or(traversable);
        }
        match Generator::of(self.vm, &traversable) {
            None => Err(self.vm.error("An iterator cannot be used with foreach by reference")),
            Some(generator) if !generator.func(self.vm).decl.returns_ref => {
                let message =
                    "You can only iterate a generator by-reference if it declared that it yields by-reference";
                Err(self.vm.throw("Exception", message))
            }
            Some(generator) => generator.check_traversable(self.vm).map(|()| traversable),
        }
    }

    pub(super) fn begin_iterating(&self, subject: Value) -> Outcome {
        self.push_iterator(subject, 0)
    }

    fn push_iterator(&self, subject: Value, position: u64) -> Outcome {
        let first = self.clear_operands();
        first.init(subject);
        first.nth(1).init((position as i64).into());
        Outcome::Jump(self.pc + 1)
    }

    pub(super) fn iter_next(&mut self) -> Result<Outcome> {
        let (subject, position) = (self.peek(1).get(), self.peek(0).peek().payload());
        let by_ref = matches!(self.op, Op::IterNextRef { .. });
        let next = match subject.view() {
            View::Array(array) => array.position_from(position as u32).and_then(|at| {
                let (key, value) = array.entry_at(at)?;
                Some((u64::from(at + 1), key.into(), value.read()))
            }),
            View::Ref(reference) => {
                let step = LoopStep(position);
                next_by_ref(reference, step).map(|(_, key, element)| (step.next().0, key, element.into()))
            }
            View::Object(object) => match Generator::of(self.vm, object) {
                Some(generator) => {
                    self.peek(0).set(1.into());
                    return Ok(Outcome::Step(if position == 0 {
                        generator.start()
                    } else {
                        generator.resume(Input::Send(Value::NULL))
                    }));
                }
                None => {
                    let next = self.vm.next_visible_prop(object, position as u32, self.func.scope, by_ref)?;
                    next.map(|(position, key, value)| (position.into(), key, value))
                }
            },
            _ => None,
        };
        drop(subject);
        let entry = next.map(|(position, key, value)| {
            self.peek(0).set((position as i64).into());
            (key, value)
        });
        self.assign_entry(entry)
    }

    /// Takes what the generator that is being iterated has just yielded.
    pub(super) fn iter_fetch_yielded(&mut self) -> Result<Outcome> {
        let generator = self.peek(1).peek().as_object().and_then(|object| Generator::of(self.vm, object));
        let entry = generator
            .filter(|generator| !generator.is_finished())
            .map(|generator| (generator.key(), generator.yielded()));
        self.assign_entry(entry)
    }

    fn assign_entry(&mut self, entry: Option<(Value, Value)>) -> Result<Outcome> {
        let (Op::IterNext { value, key, done } | Op::IterNextRef { value, key, done }) = *self.op else {
            unreachable!("only iterator instructions assign entries");
        };
        let Some(entry) = entry else { return Ok(Outcome::Jump(done.0)) };
        if matches!(self.op, Op::IterNextRef { .. }) {
            self.local(value).set(entry.1.into_reference().unwrap_or_else(Ref::new).into());
        } else {
            self.assign(self.local(value), entry.1.into_read())?;
        }
        if let Some(key) = key {
            self.assign(self.local(key), entry.0)?;
        }
        Ok(Outcome::Jump(self.pc + 1))
    }
}

/// Steps through the array in a reference, which the loop's body may have changed in any way. Gives the
/// element's position, its key and a reference to it. The loop's next step is [`LoopStep::next`].
pub fn next_by_ref(subject: &Ref, step: LoopStep) -> Option<(u32, Value, Ref)> {
    subject.update(|array| {
        let array = array.as_array_mut()?;
        let position = array.advance_bookmark(step).or_else(|| {
            // As in PHP, an array that has replaced the loop's own is walked from its cursor.
            let from = array.take_bookmark(step).unwrap_or(array.cursor_position());
            let position = array.position_from(from)?;
            array.place_bookmark(step.next(), position + 1);
            Some(position)
        })?;
        let element = array.cell_at(position).make_ref();
        Some((position, array.key_at(position).into(), element))
    })
}
