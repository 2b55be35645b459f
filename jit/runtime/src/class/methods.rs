//! Which method a call means, and who may make it.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{
    Bytes, Function, FunctionKind, HookKind, Lit, Literal, Local, Member, Op, Param, ReadMode, Src, Visibility,
};

use super::{Prop, lowercase};
use crate::{Body, Callable, Class, ClassId, Func, FuncId, Object, Result, Thrown, Value, Vm};

impl Class {
    /// Whether calling the method with this name on one of its objects means calling that object.
    pub(crate) fn invokes_closure(&self, name: &[u8]) -> bool {
        self.is_closure() && name.eq_ignore_ascii_case(b"__invoke")
    }
}

impl Vm {
    /// Whether a scope may use a member that `owner` declares, and that `root` first declared.
    #[inline]
    pub fn can_see(&self, visibility: Visibility, owner: ClassId, root: ClassId, scope: Option<ClassId>) -> bool {
        match (visibility, scope) {
            (Visibility::Public, _) => true,
            (_, None) => false,
            (Visibility::Private, Some(scope)) => scope == owner,
            (Visibility::Protected, Some(scope)) => self.class(scope).is_a(root) || self.class(root).is_a(scope),
        }
    }

    pub fn can_call(&self, method: &Func, scope: Option<ClassId>) -> bool {
        let Some(owner) = method.scope else { return true };
        let visibility = method.modifiers.visibility;
        self.can_see(visibility, owner, owner, scope)
            || visibility == Visibility::Protected
                && self
                    .prototype(method)
                    .and_then(|first| first.scope)
                    .is_some_and(|root| self.can_see(visibility, owner, root, scope))
    }

    /// The first declaration of a method that overrides or implements another.
    pub fn prototype(&self, method: &Func) -> Option<Rc<Func>> {
        let (class, key) = (self.class(method.scope?), lowercase(&method.name));
        let mut supertypes = class.interfaces.iter().rev().chain(&class.parent);
        let binds = |other: &&Rc<Func>| other.modifiers.visibility != Visibility::Private;
        let inherited = supertypes.find_map(|supertype| supertype.method(&key).filter(binds))?;
        let first = self.prototype(inherited).unwrap_or_else(|| inherited.clone());
        (*key != *b"__construct" || first.modifiers.is_abstract).then_some(first)
    }

    /// As in "from global scope".
    pub fn scope_text(&self, scope: Option<ClassId>) -> String {
        scope.map_or_else(|| "global scope".to_owned(), |scope| format!("scope {}", self.class(scope)))
    }

    /// The method with a name, visible or not. An ancestor's code sees its own private one first.
    pub(super) fn method_for_scope<'a>(
        &'a self,
        class: &'a Class,
        name: &[u8],
        scope: Option<ClassId>,
    ) -> Option<&'a Rc<Func>> {
        let key = lowercase(name);
        let method = class.method(&key)?;
        let ancestor = scope.filter(|&id| scope != method.scope && class.is_a(id));
        let own = ancestor.and_then(|id| self.class(id).method(&key));
        own.filter(|own| own.scope == scope && own.modifiers.visibility == Visibility::Private).or(Some(method))
    }

    /// What `$object->name()` calls, if that is an ordinary method that the scope may call.
    pub fn known_method(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<Rc<Func>> {
        self.method_for_scope(class, name, scope).filter(|method| self.can_call(method, scope)).cloned()
    }

    /// The same, if all that setting the call up takes is to pass the object. Every fast path goes by this.
    pub fn plain_method(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<FuncId> {
        let method = self.known_method(class, name, scope)?;
        (!method.modifiers.is_static && !class.invokes_closure(name)).then_some(method.id)
    }

    /// What `Class::name()` calls, static or not, if finding that raises nothing.
    pub fn plain_static_method(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<Rc<Func>> {
        let method = self.known_method(class, name, scope)?;
        // Unlike `->`, `::` doesn't prefer the scope's own private method.
        let is_own = method.modifiers.visibility != Visibility::Private || method.scope == Some(class.id);
        (is_own && !method.modifiers.is_abstract && !class.is_trait()).then_some(method)
    }

    /// The iterator to which a built-in one passes on the calls that it has no method for. That may pass them on too.
    pub fn forwarding_target(&self, outer: &Object) -> Option<Object> {
        /// Iterators can be made to wrap each other in a circle.
        const MAX_DEPTH: usize = 64;
        let inner_of = |outer: &Object| {
            self.class_of(outer).magic.call.as_ref().filter(|call| call.is_hidden())?;
            self.declared_cell(outer, "__·inner")?.get().into_object().ok()
        };
        let is_finite = std::iter::successors(inner_of(outer), inner_of).nth(MAX_DEPTH).is_none();
        inner_of(outer).filter(|_| is_finite)
    }

    /// The pinned trampoline that `$object->name()` calls, where only `__call` answers.
    pub fn method_trampoline(&self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Option<FuncId> {
        let magic = class.magic.call.as_ref().filter(|_| self.known_method(class, name, scope).is_none())?;
        Some(self.pinned_trampoline(magic, name)?.id)
    }

    /// The pinned trampoline that a function's `Class::name()` calls whatever its `$this` is, where only
    /// `__callStatic` answers.
    pub fn static_trampoline(&self, class: &Class, name: &[u8], user: &Func) -> Option<Rc<Func>> {
        let has_no_this = user.modifiers.is_static || user.decl.kind == howdah_bytecode::FunctionKind::Function;
        let is_declared = class.method(&lowercase(name)).is_some() || name.eq_ignore_ascii_case(b"__construct");
        if is_declared || class.is_trait() || class.magic.call.is_some() && !has_no_this {
            return None;
        }
        let magic = class.magic.call_static.as_ref().filter(|magic| !magic.modifiers.is_abstract)?;
        self.pinned_trampoline(magic, name).cloned()
    }

    /// What `$object->name()` calls.
    pub fn find_method(&mut self, class: &Rc<Class>, name: &[u8], scope: Option<ClassId>) -> Result<Rc<Func>> {
        match (self.known_method(class, name, scope), &class.magic.call) {
            (Some(method), _) => Ok(method),
            (None, Some(call)) => Ok(self.trampoline(call, name)),
            (None, None) => Err(self.bad_method_call(class, name, scope)),
        }
    }

    /// What `Class::name()` calls, from code whose `$this` is `this`.
    pub fn find_static_method(
        &mut self,
        class: &Rc<Class>,
        name: &[u8],
        scope: Option<ClassId>,
        this: Option<&Object>,
    ) -> Result<Rc<Func>> {
        let key = lowercase(name);
        if *key == *b"__construct" {
            return self.parent_constructor(class, this);
        }
        let visible = class.method(&key).filter(|method| self.can_call(method, scope)).cloned();
        let Some(method) = visible.or_else(|| self.static_fallback(class, name, this)) else {
            return Err(self.bad_method_call(class, name, scope));
        };
        if method.modifiers.is_abstract {
            return Err(self.error(format!("Cannot call abstract method {}()", self.func_name(&method))));
        }
        if class.is_trait() {
            self.deprecated(format!(
                "Calling static trait method {class}::{} is deprecated, it should only be called on a class using the trait",
                method.name
            ))?;
        }
        Ok(method)
    }

    fn parent_constructor(&mut self, class: &Class, this: Option<&Object>) -> Result<Rc<Func>> {
        let Some(method) = &class.magic.construct else { return Err(self.error("Cannot call constructor")) };
        if method.modifiers.visibility == Visibility::Private
            && this.is_some_and(|this| Some(this.class_id()) != method.scope)
        {
            return Err(self.error(format!("Cannot call private {class}::__construct()")));
        }
        if method.modifiers.is_abstract {
            return Err(self.error(format!("Cannot call abstract method {}()", self.func_name(method))));
        }
        Ok(method.clone())
    }

    /// `__call` if there is a fitting `$this`, and otherwise `__callStatic`.
    pub(super) fn static_fallback(&mut self, class: &Class, name: &[u8], this: Option<&Object>) -> Option<Rc<Func>> {
        let own_class =
            this.map(|this| self.class_of(this)).filter(|own| class.magic.call.is_some() && own.is_a(class.id));
        let magic = own_class.map_or(&class.magic.call_static, |own| &own.magic.call).clone()?;
        Some(self.trampoline(&magic, name))
    }

    fn bad_method_call(&mut self, class: &Class, name: &[u8], scope: Option<ClassId>) -> Thrown {
        let shown = Bytes::from(name.split(|&byte| byte == 0).next().unwrap_or_default());
        let Some(method) = class.method(&lowercase(name)) else {
            return self.error(format!("Call to undefined method {class}::{shown}()"));
        };
        let (visibility, owner) = (method.modifiers.visibility, self.class(method.scope.unwrap_or(class.id)));
        self.error(format!("Call to {visibility} method {owner}::{shown}() from {}", self.scope_text(scope)))
    }

    /// Calls a method from Rust, whatever its visibility.
    pub fn call_method(
        &mut self,
        object: &Object,
        lowercase: &str,
        args: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        let class = self.class_of(object).clone();
        let method = match class.method(lowercase.as_bytes()) {
            Some(method) => method.clone(),
            None => self.find_method(&class, lowercase.as_bytes(), None)?,
        };
        self.call(&Callable::method(&method, object), args)
    }

    /// What `parent::$name::get()` or `parent::$name::set()` calls.
    pub fn parent_hook(&mut self, scope: Option<ClassId>, name: &[u8], kind: HookKind) -> Result<Rc<Func>> {
        let Some(parent) = scope.and_then(|scope| self.class(scope).parent.clone()) else {
            return Err(self.error("Cannot use \"parent\" when current class scope has no parent"));
        };
        let Some(prop) = parent.props.get(name) else {
            return Err(self.error(format!("Undefined property {parent}::${}", Bytes::from(name))));
        };
        if prop.visibility == Visibility::Private {
            return Err(self.error(format!("Cannot access private property {parent}::${}", prop.name)));
        }
        match prop.hook(kind) {
            Some(hook) if hook.modifiers.is_abstract => {
                Err(self.error(format!("Cannot call abstract method {}()", self.func_name(hook))))
            }
            Some(hook) => Ok(hook.clone()),
            None => Ok(self.plain_hook(prop, kind)),
        }
    }

    /// The hook that a property without one stands for.
    fn plain_hook(&mut self, prop: &Prop, kind: HookKind) -> Rc<Func> {
        let key = (prop.owner, prop.decl.name.clone(), kind);
        if let Some(known) = self.program.derived.plain_hooks.get(&key) {
            return known.clone();
        }
        let func =
            self.add_func(Func::new(Arc::new(storage_hook(&prop.decl.name, kind)), Some(prop.owner), Body::Bytecode));
        self.program.derived.plain_hooks.insert(key, func.clone());
        func
    }
}

/// A hook that only reads or writes its property's storage.
fn storage_hook(name: &Bytes, kind: HookKind) -> Function {
    let member = Member::Prop(Src::This, Src::Lit(Lit(0)));
    let (params, access) = match kind {
        HookKind::Get => (vec![], Op::Get { member, mode: ReadMode::Read, drop: 0 }),
        HookKind::Set => (
            vec![Param { name: "value".into(), ..Param::default() }],
            Op::Set { member, value: Src::Local(Local(0)), drop: 0, keep: true },
        ),
    };
    Function {
        name: format!("${name}::{kind}").as_str().into(),
        kind: FunctionKind::Hook(name.clone(), kind),
        is_prelude: true,
        local_names: params.iter().map(|param| param.name.clone()).collect(),
        local_count: params.len() as u32,
        params,
        literals: vec![Literal::Str(name.clone())],
        code: vec![access, Op::Return { src: Src::Pop }],
        lines: vec![0; 2],
        ..Function::default()
    }
}
