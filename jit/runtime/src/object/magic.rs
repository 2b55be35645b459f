//! Calling `__get` and its kin. While one runs for a property of an object, it is not called again for that.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::{Callable, Class, Func, Object, Result, Step, Str, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Accessor {
    Get,
    Set,
    Isset,
    Unset,
}

impl Accessor {
    pub(super) fn of(self, class: &Class) -> Option<&Rc<Func>> {
        match self {
            Self::Get => class.magic.get.as_ref(),
            Self::Set => class.magic.set.as_ref(),
            Self::Isset => class.magic.isset.as_ref(),
            Self::Unset => class.magic.unset.as_ref(),
        }
    }
}

/// An object's id, a property's name, and the method that is running for them.
type Running = (u32, Str, Accessor);

#[derive(Clone, Default)]
pub(crate) struct Guards(Rc<RefCell<FxHashSet<Running>>>);

/// Marks a magic method as running, until it returns or throws.
pub(super) struct Guard {
    guards: Guards,
    running: Running,
    /// Keeps the id from passing to another object.
    _object: Object,
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.guards.0.borrow_mut().remove(&self.running);
    }
}

impl Vm {
    /// The magic method that would handle an access: one that exists and isn't running for it already.
    pub(super) fn accessor(&self, object: &Object, name: &Str, kind: Accessor) -> Option<Rc<Func>> {
        let method = kind.of(self.class_of(object))?;
        // A proxy's method that uses the property goes on to the real instance, and isn't run there again.
        let running = self.classes.guards.0.borrow();
        let is_running = |id| running.contains(&(id, name.clone(), kind));
        (!is_running(object.id())
            && !self
                .classes
                .proxy_of
                .get(&object.id())
                .is_some_and(|&proxy| is_running(proxy) && self.forwards(proxy, object)))
        .then(|| method.clone())
    }

    pub(super) fn guard(&self, object: &Object, name: &Str, kind: Accessor) -> Guard {
        let (guards, running) = (self.classes.guards.clone(), (object.id(), name.clone(), kind));
        guards.0.borrow_mut().insert(running.clone());
        Guard { guards, running, _object: object.clone() }
    }

    /// Calls a method that [`Vm::accessor`] gave. Only `__set` takes a `value`.
    pub(super) fn call_accessor(
        &mut self,
        method: &Rc<Func>,
        kind: Accessor,
        object: &Object,
        name: &Str,
        value: Option<Value>,
    ) -> Result<Step> {
        let guard = self.guard(object, name, kind);
        let args = std::iter::once(name.into()).chain(value);
        Step::call(Callable::method(method, object), args).then(self, move |_, result| {
            drop(guard);
            Ok(result.into())
        })
    }
}
