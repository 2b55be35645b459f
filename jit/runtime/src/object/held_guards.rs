//! The guards of the magic methods that compiled code calls.
//!
//! Compiled code takes a guard, calls or inlines the method, and gives the guard back. If it exits in between, the
//! interpreter finishes the instruction, and finds the guard here by the instruction's frame.

use howdah_bytecode::Op;

use super::magic::{Accessor, Guard};
use super::{Lookup, dynamic_cell};
use crate::heap::{Cell, Frame, ReturnTo};
use crate::{Class, ClassId, Key, Object, Result, Step, Str, Value, Vm};

/// Calls that are nested more deeply are left to the interpreter, so that searching these takes no time.
const MAX_HELD: usize = 16;

pub(crate) struct HeldGuard {
    guard: Guard,
    /// The real frame and the site of the instruction.
    holder: (Frame, ReturnTo),
    /// The guard of `__isset`, which `empty` keeps while `__get` runs.
    _outer: Option<Guard>,
}

/// What compiled code finds under a name that its function sees no declared property for.
pub enum Undeclared {
    Dynamic(Cell),
    /// Nothing, and it now holds the guard to call the magic method.
    Guarded,
    /// Nothing, and the interpreter must say what that means.
    Missing,
}

impl Vm {
    /// Whether all that a scope can reach under a name is a dynamic property or, failing that, a magic method.
    pub fn is_undeclared(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> bool {
        let is_plain = class.behavior.intercept.is_none() && !class.is_lazy_twin();
        is_plain && matches!(self.lookup_prop(class, name, scope), Lookup::Dynamic | Lookup::Denied(Some(_)))
    }

    /// Looks for an [undeclared](Self::is_undeclared) property, for the compiled code that the VM stands at.
    #[inline]
    pub fn reach_undeclared(&mut self, object: &Object, name: &Str, kind: Accessor) -> Undeclared {
        let cell = match kind {
            Accessor::Get | Accessor::Isset => object.dynamic_props().and_then(|props| props.find(Key::Str(name))),
            Accessor::Set | Accessor::Unset => dynamic_cell(object, name),
        };
        if let Some(cell) = cell {
            return Undeclared::Dynamic(cell);
        }
        if self.classes.held_guards.len() >= MAX_HELD || self.accessor(object, name, kind).is_none() {
            return Undeclared::Missing;
        }
        let held = HeldGuard { guard: self.guard(object, name, kind), holder: (self.frame, self.at), _outer: None };
        self.classes.held_guards.push(held);
        Undeclared::Guarded
    }

    #[inline]
    fn remove_held(&mut self, object: &Object, name: &Str, kind: Accessor) -> Option<HeldGuard> {
        let is_it =
            |HeldGuard { guard, .. }: &HeldGuard| guard.object == *object && guard.kind == kind && guard.name == *name;
        let position = self.classes.held_guards.iter().rposition(is_it)?;
        Some(self.classes.held_guards.remove(position))
    }

    /// Gives back the guard of a method that has returned to compiled code.
    #[inline]
    pub fn release_guard(&mut self, object: &Object, name: &Str, kind: Accessor) {
        self.remove_held(object, name, kind);
    }

    /// Exchanges the guard of `__isset` for that of `__get`, as `??` and `empty` need. Gives false if that is running
    /// already.
    pub fn exchange_guard(&mut self, object: &Object, name: &Str, keeps_first: bool) -> bool {
        let next = self.accessor(object, name, Accessor::Get).map(|_| self.guard(object, name, Accessor::Get));
        let Some((first, guard)) = self.remove_held(object, name, Accessor::Isset).zip(next) else { return false };
        let held = HeldGuard { guard, holder: first.holder, _outer: keeps_first.then_some(first.guard) };
        self.classes.held_guards.push(held);
        true
    }

    /// Takes the guard that compiled code took for the running instruction, if it did.
    fn take_held_guard(&mut self) -> Option<Guard> {
        let is_ours = |held: &HeldGuard| self.innermost_frame(held.holder.0, held.holder.1).0 == self.frame;
        let position = self.classes.held_guards.iter().rposition(is_ours)?;
        Some(self.classes.held_guards.remove(position).guard)
    }

    /// The running instruction is being unwound.
    #[inline]
    pub(crate) fn abandon_held_guard(&mut self) {
        if !self.classes.held_guards.is_empty() {
            self.take_held_guard();
        }
    }

    /// Does what compiled code would have done with a value, if that is the result of a magic method that it called.
    #[cold]
    pub(crate) fn go_on_after_accessor(&mut self, result: Value) -> Result<Step> {
        let Some(guard) = self.take_held_guard() else { return Ok(result.into()) };
        let (kind, object, name) = (guard.kind, guard.object.clone(), guard.name.clone());
        drop(guard);
        let is_truthy = result.read().to_bool();
        match (kind, &self.func(self.frame.func()).decl.code[self.at.pc() as usize]) {
            (Accessor::Isset, Op::Isset { .. }) => Ok(Step::done(is_truthy)),
            (Accessor::Isset, Op::Empty { .. }) if is_truthy => {
                self.is_truthy_by_magic(&object, &name)?.then(self, |_, truth| Ok(Step::done(!truth.to_bool())))
            }
            (_, Op::Empty { .. }) => Ok(Step::done(!is_truthy)),
            (Accessor::Isset, _) if is_truthy => self.get_by_magic(&object, &name, &Lookup::Dynamic, true),
            (Accessor::Isset, _) => Ok(Step::done(())),
            _ => Ok(result.into()),
        }
    }
}
