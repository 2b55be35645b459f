//! The ways in which a form finds what it calls, and the context to call it in.

use super::instr::Running;
use super::names::NamedClass;
use super::operands::{Held, Input, Pops};
use crate::class::closure;
use crate::heap::{Cell, ObjectFlags};
use crate::program::Unqualified;
use crate::{ClassId, FuncId, Value, Vm};

pub(super) trait Callee: Copy {
    /// The function, found without changing anything.
    fn func(self, at: &Running<'_>) -> Option<FuncId>;

    /// Takes the context, and puts it in its cell of the call. A function that is no method has none.
    #[inline(always)]
    fn pass_context(self, _: &mut Running<'_>, cell: Cell) {
        cell.init(Value::NULL);
    }

    /// How many arguments earlier instructions have pushed.
    #[inline(always)]
    fn pushed_args(self) -> u32 {
        0
    }
}

/// Earlier instructions have set the call up, and pushed so many arguments.
#[derive(Clone, Copy)]
pub(super) struct SetUp(pub u32);

impl Callee for SetUp {
    #[inline(always)]
    fn func(self, at: &Running<'_>) -> Option<FuncId> {
        Some(FuncId(at.first().peek().payload() as u32))
    }

    #[inline(always)]
    fn pass_context(self, _: &mut Running<'_>, _: Cell) {}

    #[inline(always)]
    fn pushed_args(self) -> u32 {
        self.0
    }
}

/// A function that its name means in every request.
#[derive(Clone, Copy)]
pub(super) struct Plain(pub FuncId);

impl Callee for Plain {
    #[inline(always)]
    fn func(self, _: &Running<'_>) -> Option<FuncId> {
        Some(self.0)
    }
}

/// Whatever function a name is bound to, by the name's cell.
#[derive(Clone, Copy)]
pub(super) struct Declared(pub Cell);

impl Callee for Declared {
    #[inline(always)]
    fn func(self, _: &Running<'_>) -> Option<FuncId> {
        self.0.peek().as_func()
    }
}

impl Callee for Unqualified {
    #[inline(always)]
    fn func(self, _: &Running<'_>) -> Option<FuncId> {
        self.resolve().peek().as_func()
    }
}

/// A static method of a class that is named.
#[derive(Clone, Copy)]
pub(super) struct Static(pub FuncId, pub NamedClass);

impl Callee for Static {
    #[inline(always)]
    fn func(self, at: &Running<'_>) -> Option<FuncId> {
        self.1.holds(at.frame).then_some(self.0)
    }

    #[inline(always)]
    fn pass_context(self, _: &mut Running<'_>, cell: Cell) {
        cell.init(self.1.id.into());
    }
}

/// A method through `self::` or `parent::`, which gets the running method's `$this` or its called class.
#[derive(Clone, Copy)]
pub(super) struct Forwarded {
    pub func: FuncId,
    pub is_static: bool,
}

impl Callee for Forwarded {
    #[inline(always)]
    fn func(self, _: &Running<'_>) -> Option<FuncId> {
        Some(self.func)
    }

    #[inline(always)]
    fn pass_context(self, at: &mut Running<'_>, cell: Cell) {
        let context = at.frame.context().peek();
        cell.init(match context.as_object() {
            // A lazy object's header names a twin of its class.
            Some(this) if self.is_static => at.vm.class_of(this).id.into(),
            _ => Value::clone(&context),
        });
    }
}

/// A method of an object, with the function for the last class that was new here.
#[derive(Clone, Copy)]
pub(super) struct Method<I> {
    pub object: I,
    pub class: ClassId,
    pub func: FuncId,
}

impl<I: Input> Callee for Method<I> {
    #[inline(always)]
    fn func(self, at: &Running<'_>) -> Option<FuncId> {
        let class = self.object.cell(at.frame).peek().as_object()?.class_id();
        if class == self.class {
            Some(self.func)
        } else {
            at.vm.program.site_cache.get(at.ip.site(), class).map(FuncId)
        }
    }

    #[inline(always)]
    fn pass_context(self, at: &mut Running<'_>, cell: Cell) {
        cell.init(self.object.own(at.frame));
    }
}

/// A closure, or the name of a function.
#[derive(Clone, Copy)]
pub(super) struct Closure<I>(pub I);

impl<I: Input> Callee for Closure<I> {
    #[inline(always)]
    fn func(self, at: &Running<'_>) -> Option<FuncId> {
        let cell = self.0.cell(at.frame);
        match cell.peek().as_object() {
            Some(object) if Some(object.class_id()) == at.vm.closure_class() => {
                object.slot(closure::FUNC).peek().as_func()
            }
            _ => find_function(at.vm, cell),
        }
    }

    /// One that was made from a named function passes on that function's own context.
    #[inline(always)]
    fn pass_context(self, at: &mut Running<'_>, cell: Cell) {
        let object = self.0.own(at.frame);
        let context = match object.as_object() {
            Some(closure) if closure.has(ObjectFlags::WRAPS) => closure.slot(closure::CONTEXT).get(),
            Some(_) => return cell.init(object),
            None => Value::NULL,
        };
        cell.init(context);
        at.release(object);
    }
}

/// A method whose name is computed.
#[derive(Clone, Copy)]
pub(super) struct NamedMethod {
    pub object: Held,
    pub name: Held,
    pub pops: u8,
}

impl Callee for NamedMethod {
    #[inline(always)]
    fn func(self, at: &Running<'_>) -> Option<FuncId> {
        find_named(at.vm, at.frame.func(), self.object.cell(at.frame), self.name.cell(at.frame))
    }

    #[inline(always)]
    fn pass_context(self, at: &mut Running<'_>, cell: Cell) {
        let object = self.object.own(at.frame);
        self.pops.release(at);
        cell.init(object);
    }
}

#[inline(never)]
fn find_named(vm: &Vm, caller: FuncId, object: Cell, name: Cell) -> Option<FuncId> {
    vm.method_named(caller, object.peek().as_object()?.class_id(), name.peek().as_str()?)
}

#[inline(never)]
fn find_function(vm: &Vm, name: Cell) -> Option<FuncId> {
    Some(vm.bound_function(name.peek().as_str()?)?.id)
}
