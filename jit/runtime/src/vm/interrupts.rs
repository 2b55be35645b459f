//! What happens between two instructions: destructors, cycle collection and the limits.

use howdah_bytecode::{TypeDecl, TypeMask, Visibility};

use super::Unwind;
use crate::heap::{self, Interrupts};
use crate::sampling::Activity;
use crate::vm::Fiber;
use crate::{Callable, Generator, Object, Resource, Result, Vm};

impl Vm {
    #[cold]
    pub fn serve_interrupts(&mut self) -> Result<()> {
        self.charge_for_copying();
        self.take_samples_if_due();
        if Interrupts::CLOCK.take() {
            self.charge_owed_time(|_| None);
            self.take_samples_if_due();
            self.check_clock()?;
            self.signal_hooks.map_or(Ok(()), |hooks| (hooks.serve)(self))?;
        }
        self.run_destructors()?;
        if Interrupts::COLLECT.take() && self.ini.flag("zend.enable_gc") {
            self.collect_garbage(false)?;
        }
        if Interrupts::MEMORY.take() {
            let requested = heap::globals().refused_bytes.get();
            if self.ini.flag("zend.enable_gc") {
                self.collect_garbage(false)?;
            }
            // Stopping only if little is left keeps a program near its limit from collecting for ever.
            if std::mem::take(&mut self.limits.is_overdrawn) || !heap::fits(heap::limit() / 32) {
                return Err(self.out_of_memory(requested.into()));
            }
        }
        Ok(())
    }

    /// Frees unreachable cycles, and returns how many containers were in them.
    ///
    /// An inert object is slower to free, so only a collection that `is_asked_for` makes any: more may follow soon.
    pub fn collect_garbage(&mut self, is_asked_for: bool) -> Result<usize> {
        let pass = |vm: &mut Self| vm.collect_cycles(|object| is_asked_for && vm.takes_only_scalars(object));
        let collect = |vm: &mut Self| vm.sampled_as(Activity::Collecting, pass);
        let mut collected = collect(self);
        if collected.queued_destructors {
            self.run_destructors()?;
            collected = collect(self);
        }
        Interrupts::COLLECT.take();
        self.run_destructors()?;
        Ok(collected.freed)
    }

    /// Whether each of an object's slots is a property that is declared with a scalar type.
    fn takes_only_scalars(&self, object: &Object) -> bool {
        const SCALARS: TypeMask = TypeMask::MIXED.without(TypeMask::ARRAY.or(TypeMask::OBJECT));
        let is_scalar = |decl: &TypeDecl| decl.classes.is_empty() && SCALARS.contains(decl.mask);
        let slots = &self.class_of(object).slots;
        slots.len() == object.slot_count() as usize
            && slots.iter().all(|prop| prop.decl.type_decl.as_ref().is_some_and(is_scalar))
    }

    /// Runs the destructors that are due, each followed by those of what its object held. Closes released streams too.
    pub(super) fn run_destructors(&mut self) -> Result<()> {
        let mut result = self.postponed_unwinding.take().map_or(Ok(()), |reason| Err(self.start_unwinding(reason)));
        let mut due = smallvec::SmallVec::<[Object; 4]>::new();
        loop {
            if Interrupts::DESTRUCTORS.take() {
                heap::take_destructible(&mut due);
            }
            let released = Resource::take_released();
            if released.is_none() && due.is_empty() {
                return result;
            }
            let object = if released.is_some() { None } else { due.pop() };
            if self.errors.has_failed || matches!(self.unwinding, Some(Unwind::Fatal)) {
                released.iter().for_each(Resource::close);
                continue;
            }
            let earlier = self.unwinding.take();
            let outcome = match (&released, &object) {
                (Some(resource), _) => self.close_resource(resource),
                (_, Some(object)) => self.destruct(object),
                (None, None) => Ok(()),
            };
            match (outcome, earlier, &self.unwinding) {
                (Ok(()), earlier, _) => self.unwinding = earlier,
                (Err(thrown), Some(Unwind::Exception(first)), Some(Unwind::Exception(second))) => {
                    self.chain_exception(second, first);
                    result = Err(thrown);
                }
                (Err(thrown), ..) => result = Err(thrown),
            }
        }
    }

    pub(super) fn close_resource(&mut self, resource: &Resource) -> Result<()> {
        let closed = resource.any_native().map_or(Ok(()), |native| native.close(self));
        resource.close();
        closed
    }

    pub(crate) fn destruct(&mut self, object: &Object) -> Result<()> {
        if let Some(generator) = Generator::of(self, object) {
            return generator.close(self);
        }
        if let Some(fiber) = object.native::<Fiber>() {
            return fiber.close(self, object);
        }
        let class = self.class_of(object).clone();
        let Some(destructor) = &class.magic.destruct else { return Ok(()) };
        let is_public = destructor.modifiers.visibility == Visibility::Public;
        if !is_public && self.known_method(&class, b"__destruct", self.scope()).is_none() {
            let call = format!("Call to {} {}::__destruct() from ", destructor.modifiers.visibility, class.name);
            return match self.scope() {
                _ if self.frame.caller().is_none() => self.warn(call + "global scope during shutdown ignored"),
                Some(scope) => Err(self.error(format!("{call}scope {}", self.class(scope).name))),
                None => Err(self.error(call + "global scope")),
            };
        }
        self.call_with(&Callable::method(destructor, object), []).map(drop)
    }
}
