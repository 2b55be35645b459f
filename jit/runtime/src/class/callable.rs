//! Working out what a string, an array or an object means as something to call.

use std::rc::Rc;

use howdah_bytecode::Bytes;

use super::lowercase;
use crate::program::NameKind;
use crate::{Array, Callable, Class, ClassId, Func, Object, Result, Str, Value, View, Vm};

/// A result, or PHP's words for why a value isn't callable.
type Resolved<T> = std::result::Result<T, String>;

/// Where a callback's method is looked for, and what it is called on.
struct Receiver {
    class: Rc<Class>,
    called: ClassId,
    object: Option<Object>,
    /// The class was named, so an object's own class doesn't override its methods.
    is_named: bool,
}

impl Callable {
    pub fn function(func: Rc<Func>) -> Self {
        Self { func, context: Value::NULL }
    }

    /// A method of an object, which may be static.
    #[inline]
    pub fn method(func: &Rc<Func>, object: &Object) -> Self {
        let context = if func.modifiers.is_static { object.class_id().into() } else { object.into() };
        Self { func: func.clone(), context }
    }

    /// Whether two call the same function on the same object or class.
    pub fn is_same(&self, other: &Self) -> bool {
        let identity = |it: &Self| (it.func.id, it.context.tag(), it.context.payload());
        identity(self) == identity(other)
    }
}

/// Splits `Class::member`.
pub fn split_member_name(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memrchr_iter(b':', name).find(|&colon| name.get(colon + 1) == Some(&b':'))?;
    Some((&name[..at], &name[at + 2..]))
}

fn pair_of(array: &Array) -> Option<(Value, Value)> {
    Some((array.get(0)?.read(), array.get(1)?.read()))
}

impl Vm {
    /// What calling an object does: it is a closure, or has `__invoke`.
    #[inline]
    pub fn object_callable(&self, object: &Object) -> Option<Callable> {
        let invoke = || Some(Callable::method(self.class_of(object).magic.invoke.as_ref()?, object));
        self.closure_callable(object).or_else(invoke)
    }

    /// The function that a string names, if that has been declared or loaded already.
    #[inline]
    pub fn bound_function(&self, name: &Str) -> Option<Rc<Func>> {
        Some(self.func(self.binding_spelled(NameKind::Function, name)?.peek().as_func()?).clone())
    }

    /// Resolves a callback from the calling code's scope.
    pub fn resolve_callable(&mut self, value: &Value) -> Result<Resolved<Callable>> {
        let refuse = |reason: &str| Ok(Err(reason.to_owned()));
        match value.view() {
            View::Ref(reference) => self.resolve_callable(&reference.get()),
            View::Object(object) if let Some(callable) = self.object_callable(object) => Ok(Ok(callable)),
            View::Str(name) if let Some(func) = self.bound_function(name) => Ok(Ok(Callable::function(func))),
            View::Str(name) => match split_member_name(name) {
                Some(([], _)) => refuse("invalid function name"),
                Some((class, method)) => Ok(self
                    .named_receiver(class, self.scope(), None, true)?
                    .and_then(|receiver| self.callback_method(receiver, method))),
                None => match self.find_function(name.strip_prefix(b"\\").unwrap_or(name))? {
                    Some(func) => Ok(Ok(Callable::function(func))),
                    None => Ok(Err(format!("function \"{name}\" not found or invalid function name"))),
                },
            },
            View::Array(array) if array.len() != 2 => refuse("array callback must have exactly two members"),
            View::Array(array) => match pair_of(array) {
                Some((target, method)) => self.resolve_pair(&target, &method),
                None => refuse("array callback has to contain indices 0 and 1"),
            },
            _ => refuse("no array or string given"),
        }
    }

    fn resolve_pair(&mut self, target: &Value, method: &Value) -> Result<Resolved<Callable>> {
        let (receiver, method) = match (target.view(), method.as_str()) {
            (View::Str(class), Some(method)) => (self.named_receiver(class, self.scope(), None, true)?, method),
            (View::Object(object), Some(method)) => {
                let class = self.class_of(object).clone();
                (Ok(Receiver { called: class.id, class, object: Some(object.clone()), is_named: false }), method)
            }
            (View::Str(_) | View::Object(_), None) => {
                return Ok(Err("second array member is not a valid method".to_owned()));
            }
            _ => return Ok(Err("first array member is not a valid class name or object".to_owned())),
        };
        let (Ok(outer), Some((class, name))) = (&receiver, split_member_name(method)) else {
            return Ok(receiver.and_then(|receiver| self.callback_method(receiver, method)));
        };
        let inner = match self.named_receiver(class, Some(outer.class.id), outer.object.clone(), false)? {
            Ok(inner) if outer.class.is_a(inner.class.id) => inner,
            Ok(inner) => return Ok(Err(format!("class {} is not a subclass of {}", outer.class, inner.class))),
            Err(reason) => return Ok(Err(reason)),
        };
        self.deprecated(format!("Callables of the form [\"{}\", \"{method}\"] are deprecated", outer.class))?;
        Ok(self.callback_method(inner, name))
    }

    /// The receiver that a class's name stands for. The caller's `$this` comes along where it fits.
    fn named_receiver(
        &mut self,
        name: &[u8],
        scope: Option<ClassId>,
        object: Option<Object>,
        deprecate_relative: bool,
    ) -> Result<Resolved<Receiver>> {
        let keyword = Bytes::from(&*lowercase(name));
        let relative = match &*keyword {
            b"self" | b"parent" => scope,
            b"static" => self.called_class(),
            _ => {
                let Some(class) = self.find_class(name, true)? else {
                    return Ok(Err(format!("class \"{}\" not found", Bytes::from(name))));
                };
                let is_inside = self.scope().is_some_and(|scope| self.class(scope).is_a(class.id));
                let object = object.or_else(|| self.this().filter(|_| is_inside));
                let called = object.as_ref().map_or(class.id, Object::class_id);
                return Ok(Ok(Receiver { class, called, object, is_named: true }));
            }
        };
        let class = match relative.map(|id| self.class(id)) {
            None => return Ok(Err(format!("cannot access \"{keyword}\" when no class scope is active"))),
            Some(class) if &*keyword != b"parent" => class.clone(),
            Some(class) => match &class.parent {
                Some(parent) => parent.clone(),
                None => return Ok(Err("cannot access \"parent\" when current class scope has no parent".to_owned())),
            },
        };
        if deprecate_relative {
            self.deprecated(format!("Use of \"{keyword}\" in callables is deprecated"))?;
        }
        let called = self.called_class().filter(|&called| self.class(called).is_a(class.id)).unwrap_or(class.id);
        Ok(Ok(Receiver { class, called, object: object.or_else(|| self.this()), is_named: &*keyword != b"self" }))
    }

    fn callback_method(&mut self, receiver: Receiver, name: &[u8]) -> Resolved<Callable> {
        let Receiver { class, called, object, is_named } = receiver;
        // A closure can be bound to a `$this` that has nothing to do with its scope.
        let mut object = object.filter(|object| self.class_of(object).is_a(class.id));
        if let Some(callable) = object.as_ref().and_then(|object| self.closure_invocation(object, name)) {
            return Ok(callable);
        }
        let scope = self.scope();
        let declared = self.method_for_scope(&class, name, scope.filter(|_| !is_named)).cloned();
        let func = match declared.clone().filter(|method| self.can_call(method, scope)) {
            Some(method) => Some(method),
            None if let Some(inner) = object.as_ref().and_then(|outer| self.forwarding_target(outer)) => {
                let class = self.class_of(&inner).clone();
                return self.callback_method(Receiver { called: class.id, class, object: Some(inner), is_named }, name);
            }
            None if class.magic.call.as_ref().is_some_and(|call| call.is_hidden()) => None,
            None if object.is_some() && !is_named => class.magic.call.as_ref().map(|call| self.trampoline(call, name)),
            None => {
                object = object.or_else(|| self.this().filter(|this| self.class_of(this).is_a(class.id)));
                self.static_fallback(&class, name, object.as_ref())
            }
        };
        let shown = Bytes::from(name);
        match (func, declared, object) {
            (None, None, _) => Err(format!("class {class} does not have a method \"{shown}\"")),
            (None, Some(hidden), _) => {
                Err(format!("cannot access {} method {class}::{shown}()", hidden.modifiers.visibility))
            }
            (Some(func), ..) if func.modifiers.is_abstract => {
                Err(format!("cannot call abstract method {class}::{}()", func.name))
            }
            (Some(func), _, Some(object)) => Ok(Callable::method(&func, &object)),
            (Some(func), _, None) if func.modifiers.is_static => Ok(Callable { func, context: called.into() }),
            (Some(_), _, None) => Err(format!("non-static method {class}::{shown}() cannot be called statically")),
        }
    }

    fn closure_invocation(&mut self, object: &Object, method: &[u8]) -> Option<Callable> {
        if method.eq_ignore_ascii_case(b"__invoke") { self.invocation_of(object) } else { None }
    }

    /// What `$value()` calls. Unlike a callback, it knows no `self` and brings no `$this` along.
    pub fn dynamic_callee(&mut self, value: &Value) -> Result<Callable> {
        let problem = match value.view() {
            View::Ref(reference) => return self.dynamic_callee(&reference.get()),
            View::Object(object) => match self.object_callable(object) {
                Some(callable) => return Ok(callable),
                None => format!("Object of type {} is not callable", self.class_of(object)),
            },
            View::Str(name) if let Some(func) = self.bound_function(name) => return Ok(Callable::function(func)),
            View::Str(name) => match split_member_name(name) {
                Some((class, method)) => return self.static_callee(class, method),
                None => match self.find_function(name.strip_prefix(b"\\").unwrap_or(name))? {
                    Some(func) => return Ok(Callable::function(func)),
                    None => format!("Call to undefined function {name}()"),
                },
            },
            View::Array(array) => return self.pair_callee(array),
            View::Bool(_) => "Value of type bool is not callable".to_owned(),
            _ => format!("Value of type {} is not callable", self.type_name(value)),
        };
        Err(self.error(problem))
    }

    fn pair_callee(&mut self, array: &Array) -> Result<Callable> {
        if array.len() != 2 {
            return Err(self.error("Array callback must have exactly two elements"));
        }
        let Some((target, method)) = pair_of(array) else {
            return Err(self.error("Array callback has to contain indices 0 and 1"));
        };
        match (target.view(), method.as_str()) {
            (View::Str(class), Some(method)) => self.static_callee(class, method),
            (View::Object(object), Some(method)) => match self.closure_invocation(object, method) {
                Some(callable) => Ok(callable),
                None => Ok(Callable::method(
                    &self.find_method(&self.class_of(object).clone(), method, self.scope())?,
                    object,
                )),
            },
            (View::Str(_) | View::Object(_), None) => Err(self.error("Second array member is not a valid method")),
            _ => Err(self.error("First array member is not a valid class name or object")),
        }
    }

    fn static_callee(&mut self, class: &[u8], method: &[u8]) -> Result<Callable> {
        let class = self.require_class(class)?;
        let func = self.find_static_method(&class, method, self.scope(), self.this().as_ref())?;
        if !func.modifiers.is_static {
            return Err(
                self.error(format!("Non-static method {}() cannot be called statically", self.func_name(&func)))
            );
        }
        Ok(Callable { func, context: class.id.into() })
    }
}
