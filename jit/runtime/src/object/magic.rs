//! Calling `__get` and its kin. While one runs for a property of an object, it is not called again for that.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::{Callable, Class, Func, Object, Result, Step, Str, Value, Vm};

/// This many guards are searched one by one, which is quicker than hashing.
const OUTERMOST: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Accessor {
    Get,
    Set,
    Isset,
    Unset,
}

impl Accessor {
    pub const ALL: [Self; 4] = [Self::Get, Self::Set, Self::Isset, Self::Unset];

    pub fn of(self, class: &Class) -> Option<&Rc<Func>> {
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
pub(crate) struct Guards(Rc<RefCell<RunningSet>>);

#[derive(Default)]
struct RunningSet {
    outermost: Vec<Running>,
    deeper: FxHashSet<Running>,
}

impl RunningSet {
    #[inline]
    fn position(&self, id: u32, name: &Str, kind: Accessor) -> Option<usize> {
        self.outermost.iter().rposition(|running| running.0 == id && running.2 == kind && running.1 == *name)
    }

    #[inline]
    fn contains(&self, id: u32, name: &Str, kind: Accessor) -> bool {
        self.position(id, name, kind).is_some()
            || !self.deeper.is_empty() && self.deeper.contains(&(id, name.clone(), kind))
    }
}

/// Marks a magic method as running, until it returns or throws.
pub(super) struct Guard {
    guards: Guards,
    /// It also keeps the id from passing to another object.
    pub object: Object,
    pub name: Str,
    pub kind: Accessor,
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        let running = &mut *self.guards.0.borrow_mut();
        match running.position(self.object.id(), &self.name, self.kind) {
            Some(position) => drop(running.outermost.swap_remove(position)),
            None => drop(running.deeper.remove(&(self.object.id(), self.name.clone(), self.kind))),
        }
    }
}

impl Vm {
    /// The magic method that would handle an access: one that exists and isn't running for it already.
    #[inline]
    pub(super) fn accessor(&self, object: &Object, name: &Str, kind: Accessor) -> Option<Rc<Func>> {
        let method = kind.of(self.class_of(object))?;
        let running = self.classes.guards.0.borrow();
        let is_running = |id| running.contains(id, name, kind);
        // A proxy's method that uses the property goes on to the real instance, and isn't run there again.
        let proxy = self.classes.proxy_of.get(&object.id());
        let is_running_for_proxy = proxy.is_some_and(|&proxy| is_running(proxy) && self.forwards(proxy, object));
        (!is_running(object.id()) && !is_running_for_proxy).then(|| method.clone())
    }

    #[inline]
    pub(super) fn guard(&self, object: &Object, name: &Str, kind: Accessor) -> Guard {
        let running = &mut *self.classes.guards.0.borrow_mut();
        let entry = (object.id(), name.clone(), kind);
        if running.outermost.len() < OUTERMOST {
            running.outermost.push(entry);
        } else {
            running.deeper.insert(entry);
        }
        Guard { guards: self.classes.guards.clone(), object: object.clone(), name: name.clone(), kind }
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
        // Compiled code makes this call for `??` and `empty` only if it could go on to call `__get`.
        let get =
            self.class_of(object).magic.get.as_ref().filter(|get| kind == Accessor::Isset && get.code().is_none());
        if let Some(get) = get.filter(|get| matches!(get.body, crate::Body::Bytecode)).cloned() {
            self.prepare(&get)?;
        }
        let guard = self.guard(object, name, kind);
        let args = std::iter::once(name.into()).chain(value);
        Step::call(Callable::method(method, object), args).then(self, move |_, result| {
            drop(guard);
            Ok(result.into())
        })
    }
}
