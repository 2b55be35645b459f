//! Closures: objects of the class `Closure`, whose state is in the hidden slots named here.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::Function;

use crate::builtin::{BuiltinType, UNKNOWN_DEFAULT};
use crate::heap::{ObjectFlags, RequestSlot};
use crate::{Array, Body, Callable, ClassId, Func, Object, Ref, Result, Value, Vm};
use crate::{Builtin, BuiltinParam, Step};
use howdah_bytecode::{Initializer, Param, ParamDefault};

/// The id of the function.
pub const FUNC: u32 = 0;
/// `$this`, the called class, or null.
pub const CONTEXT: u32 = 1;
/// Null until first used, and then the static variables as references, by index.
pub const STATICS: u32 = 2;
/// The first of the captured values and references.
pub const CAPTURES: u32 = 3;

/// A closure with the same captures as another, and its own copy of the static variables.
pub(crate) fn copy(closure: &Object, func: Value, context: Value) -> Object {
    let statics = closure
        .slot_value(STATICS)
        .as_array()
        .map(|statics| statics.iter().map(|(index, value)| (index, Ref::new(value.read()).into())).collect::<Array>());
    let count = closure.slot_count();
    let captures = (CAPTURES..count).map(|slot| closure.slot_value(slot));
    Object::new(
        closure.class_id(),
        if closure.has(ObjectFlags::WRAPS) { ObjectFlags::WRAPS } else { ObjectFlags::NONE },
        count,
        [func, context, statics.into()].into_iter().chain(captures),
    )
}

/// What a closure has captured, by name.
pub fn captured_variables(func: &Func, closure: &Object) -> Array {
    let mut variables = Array::new();
    for (local, slot) in func.decl.captures.iter().zip(CAPTURES..) {
        let value = closure.slot_value(slot);
        if !value.is_uninit() {
            variables.insert_named(&*func.decl.local_names[local.0 as usize], value.copy_element());
        }
    }
    variables
}

/// The variables that outlast a call, by name: a closure's captures, and the static ones.
pub fn lasting_variables(func: &Func, closure: Option<&Object>) -> Array {
    let closure = closure.filter(|_| func.is_closure());
    let mut variables = closure.map(|closure| captured_variables(func, closure)).unwrap_or_default();
    let own = closure.and_then(|closure| closure.slot_value(STATICS).into_array().ok()).unwrap_or_default();
    for (name, index) in func.decl.statics.iter().zip(0..) {
        let reference = func.static_slot(index).map_or_else(|| own.get(i64::from(index)).cloned(), RequestSlot::get);
        let value = reference.map(Value::into_read);
        variables.insert_named(&**name, value.or_else(|| func.decl.static_default(index).map(Value::from)));
    }
    variables
}

static INVOKE: Builtin = Builtin {
    name: "__invoke",
    params: &[BuiltinParam { is_forwarded: true, ..BuiltinParam::variadic("args") }],
    returns: BuiltinType::NONE,
    is_static: false,
    attributes: &[],
    intrinsic: None,
    frameless: None,
    call: |vm, args| {
        let callee = vm.dynamic_callee(args.context())?;
        Ok(Step::call_named(callee, args.as_slice().iter().cloned(), vm.named_args().cloned().unwrap_or_default()))
    },
};

fn is_invocation(func: &Func) -> bool {
    matches!(func.body, Body::Builtin(builtin) if std::ptr::eq(builtin, &INVOKE))
}

/// Makes a parameter optional, with a default that nobody is shown.
fn hide_default(param: &mut Param) {
    let value = Initializer::Computed(Default::default(), UNKNOWN_DEFAULT.into());
    param.default = Some(ParamDefault { entry: 0, value });
}

impl Vm {
    /// `Closure::__invoke` as Reflection shows it for one closure, whose signature it has.
    pub fn invoker_of(&mut self, func: &Func, closure_class: ClassId) -> Rc<Func> {
        if let Some(known) = self.program.derived.invokers.get(&func.id) {
            return known.clone();
        }
        let Function { mut params, return_type, returns_ref, .. } = Function::clone(&func.decl);
        params.iter_mut().filter(|param| param.default.is_some()).for_each(hide_default);
        let (name, kind) = ("__invoke".into(), howdah_bytecode::FunctionKind::Method);
        let decl = Function { name, kind, params, return_type, returns_ref, is_prelude: true, ..Function::default() };
        let invoker = self.add_func(Func::new(Arc::new(decl), Some(closure_class), Body::Bytecode));
        self.program.derived.invokers.insert(func.id, invoker.clone());
        invoker
    }

    /// What `$closure->__invoke()` calls: a built-in that takes any arguments, by reference where the closure does.
    pub(crate) fn invocation_of(&mut self, closure: &Object) -> Option<Callable> {
        let func = self.func_of_closure(closure)?.clone();
        if !self.program.derived.invocations.contains_key(&func.id) {
            let mut decl = INVOKE.declaration(howdah_bytecode::FunctionKind::Method);
            let params = func.decl.params.iter().map(|param| {
                let &Param { by_ref, is_variadic, .. } = param;
                let mut param = Param { name: param.name.clone(), by_ref, is_variadic, ..Param::default() };
                if !is_variadic {
                    hide_default(&mut param);
                }
                param
            });
            decl.params = params.chain(decl.params.pop().filter(|_| !func.is_variadic())).collect();
            let invocation = self.add_func(Func::new(decl.into(), Some(closure.class_id()), Body::Builtin(&INVOKE)));
            self.program.derived.invocations.insert(func.id, invocation);
        }
        Some(Callable::method(&self.program.derived.invocations[&func.id], closure))
    }

    /// `None` until a closure has been made or its class named.
    #[inline]
    pub fn closure_class(&self) -> Option<ClassId> {
        self.program.closure_class
    }

    /// `None` until a generator has been made.
    #[inline]
    pub fn generator_class(&self) -> Option<ClassId> {
        self.program.generator_class
    }

    #[inline]
    pub fn new_closure(
        &mut self,
        func: &Rc<Func>,
        context: Value,
        captures: impl ExactSizeIterator<Item = Value>,
    ) -> Result<Object> {
        let class = match self.closure_class() {
            Some(class) => class,
            None => self.require_class(b"Closure")?.id,
        };
        let capacity = CAPTURES + captures.len() as u32;
        Ok(Object::new(
            class,
            if func.is_closure() { ObjectFlags::NONE } else { ObjectFlags::WRAPS },
            capacity,
            [func.id.into(), context, Value::NULL].into_iter().chain(captures),
        ))
    }

    /// A closure that makes a call, as `f(...)` gives. For a closure's own function, that closure.
    pub fn closure_of(&mut self, callable: Callable) -> Result<Object> {
        match callable.context.as_object() {
            Some(closure) if callable.func.is_closure() || is_invocation(&callable.func) => Ok(closure.clone()),
            _ => self.new_closure(&callable.func, callable.context, std::iter::empty()),
        }
    }

    /// What calling an object does, if it is a closure.
    #[inline]
    pub fn closure_callable(&self, object: &Object) -> Option<Callable> {
        let func = self.func_of_closure(object)?.clone();
        let context = if func.is_closure() { object.into() } else { object.slot_value(CONTEXT) };
        Some(Callable { func, context })
    }

    #[inline]
    pub fn func_of_closure(&self, object: &Object) -> Option<&Rc<Func>> {
        let id = (Some(object.class_id()) == self.closure_class()).then(|| object.slot_value(FUNC).as_func())??;
        Some(self.func(id))
    }

    /// A copy of a closure with another `$this` and scope, or `None`, with a warning, if it can't have them.
    pub fn bind_closure(
        &mut self,
        closure: &Object,
        this: Option<Object>,
        scope: Option<ClassId>,
    ) -> Result<Option<Object>> {
        let Some(mut func) = self.func_of_closure(closure).cloned() else { return Ok(None) };
        if let Some(problem) = self.binding_problem(closure, &func, this.as_ref(), scope) {
            self.warn(format!("{problem}, this will be an error in PHP 9"))?;
            return Ok(None);
        }
        // `$this` can exist only inside a class.
        let scope = scope.or(this.as_ref().map(|_| closure.class_id()));
        if func.is_closure() {
            func = self.func_of(&func.decl, scope);
        }
        let context = this.map_or_else(|| scope.into(), Value::from);
        Ok(Some(copy(closure, func.id.into(), context)))
    }

    fn binding_problem(
        &self,
        closure: &Object,
        func: &Func,
        this: Option<&Object>,
        scope: Option<ClassId>,
    ) -> Option<String> {
        let method_class = func.scope.filter(|_| !func.is_closure());
        let had_this = closure.slot_value(CONTEXT).as_object().is_some();
        let problem = match (this, method_class) {
            (Some(_), _) if func.modifiers.is_static => "Cannot bind an instance to a static closure",
            (Some(this), Some(class)) if !self.class_of(this).is_a(class) => {
                let (method, class) = (self.func_name(func), self.class_of(this));
                return Some(format!("Cannot bind method {method}() to object of class {class}"));
            }
            (None, Some(_)) if !func.modifiers.is_static => "Cannot unbind $this of method",
            (None, None) if had_this && func.is_closure() && uses_this(&func.decl) => {
                "Cannot unbind $this of closure using $this"
            }
            _ if scope == func.scope => return None,
            _ => match scope.map(|scope| self.class(scope)).filter(|class| class.decl.is_prelude) {
                Some(class) => return Some(format!("Cannot bind closure to scope of internal class {class}")),
                None if func.is_closure() => return None,
                None if func.scope.is_none() => "Cannot rebind scope of closure created from function",
                None => "Cannot rebind scope of closure created from method",
            },
        };
        Some(problem.to_owned())
    }
}

fn uses_this(function: &Function) -> bool {
    use howdah_bytecode::{Op, Src, Use};
    function.code.iter().any(|op| {
        let mut found = matches!(op, Op::HasThis);
        op.uses(|used| found |= matches!(used, Use::Src(Src::This)));
        found
    })
}
