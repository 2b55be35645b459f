//! How an operation ends: with a value, by throwing, or by asking the VM to run PHP first.

use smallvec::SmallVec;

use crate::generator::Input;
use crate::{Array, Callable, Generator, Key, Value, Vm};

/// Says that the VM is unwinding, for an exception, `exit` or a fatal error. The VM holds which.
#[derive(Debug)]
#[must_use = "the VM is unwinding, so the operation must fail"]
pub struct Thrown(pub(crate) ());

pub type Result<T> = std::result::Result<T, Thrown>;

/// The outcome of an operation that may have to call PHP.
///
/// Returning a call, rather than making it with [`Vm::call`], leaves no Rust frame under the callee.
/// So the callee can recurse to the memory limit, or suspend its fiber.
#[must_use]
pub enum Step {
    Done(Value),
    Pending(Box<Pending>),
}

/// What to do with the result of a [`Pending`] action. It is dropped if the action throws.
pub type Continuation = Box<dyn FnOnce(&mut Vm, Value) -> Result<Step>>;

pub(crate) type Arguments = SmallVec<[Value; 4]>;

pub struct Pending {
    pub(crate) action: Action,
    pub(crate) then: Option<Continuation>,
}

pub(crate) enum Action {
    Call { callee: Callable, args: Arguments, named: Option<Array> },
    Resume(Generator, Input),
    Fiber(crate::vm::FiberSwitch),
}

impl Step {
    pub fn done(value: impl Into<Value>) -> Self {
        Self::Done(value.into())
    }

    pub(crate) fn pending(action: Action) -> Self {
        Self::Pending(Box::new(Pending { action, then: None }))
    }

    /// Calls `callee`. Its result is a reference only if it returns by reference.
    pub fn call(callee: Callable, args: impl IntoIterator<Item = Value>) -> Self {
        Self::pending(Action::Call { callee, args: args.into_iter().collect(), named: None })
    }

    /// Likewise, with further arguments under their names.
    pub fn call_named(callee: Callable, args: impl IntoIterator<Item = Value>, named: Array) -> Self {
        let named = (!named.is_empty()).then_some(named);
        Self::pending(Action::Call { callee, args: args.into_iter().collect(), named })
    }

    /// Calls with an array's elements, of which those under strings are named.
    pub fn call_with_array(vm: &mut Vm, callee: Callable, args: &Array) -> Result<Self> {
        let (mut positional, mut named) = (Arguments::new(), Array::new());
        for (key, value) in args {
            match key {
                Key::Str(_) => named.insert(key, value.clone()),
                Key::Int(_) if named.is_empty() => positional.push(value.clone()),
                Key::Int(_) => return Err(vm.error("Cannot use positional argument after named argument")),
            }
        }
        Ok(Self::call_named(callee, positional, named))
    }

    /// Looks through the step's value, if that may be a reference.
    pub fn read_through(self, vm: &mut Vm) -> Result<Self> {
        if let Self::Pending(pending) = &self
            && let (Action::Call { callee, .. }, None) = (&pending.action, &pending.then)
            && callee.func.code().is_some_and(|_| !callee.func.decl.returns_ref)
        {
            return Ok(self);
        }
        self.then(vm, |_, value| Ok(value.into_read().into()))
    }

    /// Goes on with `next` once this step has its value.
    pub fn then(self, vm: &mut Vm, next: impl FnOnce(&mut Vm, Value) -> Result<Self> + 'static) -> Result<Self> {
        match self {
            Self::Done(value) => next(vm, value),
            Self::Pending(mut pending) => {
                pending.then = Some(match pending.then.take() {
                    None => Box::new(next),
                    Some(first) => Box::new(|vm, value| first(vm, value)?.then(vm, next)),
                });
                Ok(Self::Pending(pending))
            }
        }
    }
}

impl From<Value> for Step {
    #[inline(always)]
    fn from(value: Value) -> Self {
        Self::Done(value)
    }
}
