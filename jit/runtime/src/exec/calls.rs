//! Setting up calls, passing arguments, and making the calls.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{ArgKind, ArgSite, ClassRef, Function, GlobalName, HookKind, Lit, Src};

use super::arrays::unpacked_key;
use super::{Flow, Instruction, Outcome};
use crate::heap::Frame;
use crate::program::{GlobalSite, Name};
use crate::{Array, Callable, Func, FuncId, Key, Object, Ref, Result, Step, Str, Value, Vm};

impl Instruction<'_> {
    /// Finishes an instruction that sets up a call.
    pub(super) fn set_up(&self, callee: Callable) -> Outcome {
        let first = self.clear_operands();
        first.init(callee.func.id.into());
        first.nth(1).init(callee.context);
        Outcome::Jump(self.pc + 1)
    }

    /// Finds a function or a constant: under the instruction's name, or else under its fallback.
    pub(super) fn find_global<T>(
        &mut self,
        name: GlobalName,
        site: Option<&GlobalSite>,
        mut find: impl FnMut(&mut Vm, &[u8], Option<&Name>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if !site.is_some_and(GlobalSite::has_fallen_back)
            && let Some(found) = find(self.vm, &self.func.decl.name_at(name.name), site.map(|site| &*site.own))?
        {
            return Ok(Some(found));
        }
        let Some(spelled) = name.fallback else { return Ok(None) };
        let fallback = site.and_then(|site| site.fallback.as_ref());
        let found = find(self.vm, &self.func.decl.name_at(spelled), fallback.map(|(name, _)| &**name))?;
        if let Some((_, mark)) = fallback.filter(|_| found.is_some()) {
            mark.set(());
        }
        Ok(found)
    }

    pub(super) fn init_call(&mut self, name: GlobalName) -> Result<Callable> {
        let site = self.vm.global_site(self.func, self.pc);
        let find = |vm: &mut Vm, spelled: &[u8], name: Option<&Name>| match name {
            Some(name) => vm.function_of(name),
            None => vm.find_function(spelled),
        };
        let Some(func) = self.find_global(name, site.as_deref(), find)? else {
            return Err(self.vm.error(format!("Call to undefined function {}()", self.func.decl.name_at(name.name))));
        };
        self.specialize(|lowering| lowering.function(&*site?, &func));
        Ok(Callable { func, context: Value::NULL })
    }

    fn method_name(&mut self, name: Value) -> Result<Str> {
        name.into_str().map_err(|_| self.vm.error("Method name must be a string"))
    }

    pub(super) fn init_method(&mut self, object: Src, name: Src) -> Result<Callable> {
        let (receiver, method) = self.read_pair(object, name)?;
        let method = self.method_name(method)?;
        let receiver = receiver.into_object().map_err(|other| {
            self.vm.error(format!("Call to a member function {method}() on {}", self.vm.type_name(&other)))
        })?;
        if self.vm.class_of(&receiver).invokes_closure(&method)
            && let Some(invocation) = self.vm.invocation_of(&receiver)
        {
            return Ok(invocation);
        }
        let class = self.vm.class_of(&receiver).clone();
        let func = self.vm.find_method(&class, &method, self.func.scope)?;
        if func.modifiers.is_static {
            return Ok(Callable { func, context: class.id.into() });
        }
        // There are only as many lasting names as code spells.
        if method.is_lasting() && !self.func.is_transient {
            self.vm.pin_trampoline(&func);
        }
        self.specialize(|site| site.method(self.vm, receiver.class_id(), func.id));
        Ok(Callable { func, context: receiver.into() })
    }

    pub(super) fn init_static(&mut self, class_ref: &ClassRef, name: Src) -> Result<Callable> {
        let popped = if name == Src::Pop { Some(self.read(name)?) } else { None };
        if let (ClassRef::Dynamic(Src::Pop), Src::Pop) = (class_ref, name) {
            self.peek(0).set(self.peek(1).take());
        }
        let class = self.resolve_class(class_ref)?;
        let method = popped.map_or_else(|| self.read(name), Ok)?;
        let method = self.method_name(method)?;
        let context = self.context();
        let func = self.vm.find_static_method(&class, &method, self.func.scope, context.as_object())?;
        let is_fixed = match func.body {
            _ if !matches!(name, Src::Lit(_)) || self.func.is_transient => false,
            crate::Body::Trampoline(_) => {
                self.vm.pin_trampoline(&func);
                self.vm.static_trampoline(&class, &method, self.func).is_some()
            }
            crate::Body::Bytecode | crate::Body::Builtin(_) => true,
        };
        if !func.modifiers.is_static {
            if !context.as_object().is_some_and(|this| self.vm.class_of(this).is_a(class.id)) {
                return Err(self
                    .vm
                    .error(format!("Non-static method {}() cannot be called statically", self.vm.func_name(&func))));
            }
            self.specialize(|site| site.static_method(self.vm, class_ref, &class, &func).filter(|_| is_fixed));
            return Ok(Callable { func, context });
        }
        // `self::` and `parent::` pass the called class on.
        let called = context.as_class().or(context.as_object().map(Object::class_id));
        let forwarded = called.filter(|_| matches!(class_ref, ClassRef::SelfClass | ClassRef::Parent));
        self.specialize(|site| {
            site.static_method(self.vm, class_ref, &class, &func).filter(|_| is_fixed && !class.is_trait())
        });
        Ok(Callable { func, context: forwarded.unwrap_or(class.id).into() })
    }

    pub(super) fn init_parent_hook(&mut self, name: Lit, hook: HookKind) -> Result<Callable> {
        let func = self.vm.parent_hook(self.func.scope, &self.func.decl.name_at(name), hook)?;
        Ok(Callable { func, context: self.read(Src::This)? })
    }

    pub(super) fn new_object(&mut self, class_ref: &ClassRef) -> Result<Outcome> {
        let class = self.resolve_class(class_ref)?;
        let object = self.vm.instantiate(&class)?;
        let constructor = self.vm.constructor(&class, self.func.scope).inspect_err(|_| {
            object.mark(crate::heap::ObjectFlags::DESTRUCTIBLE, false);
        })?;
        let func = constructor.map_or(FuncId::NOTHING, |constructor| constructor.id);
        if class.behavior.create.is_none() {
            self.specialize(|site| site.new_object(site.named_class(self.vm, class_ref, &class)?, func));
        }
        let first = self.clear_operands();
        first.init((&object).into());
        first.nth(1).init(func.into());
        first.nth(2).init(object.into());
        Ok(Outcome::Jump(self.pc + 1))
    }

    /// The callee whose cell is this far below the top.
    fn callee(&self, below: u32) -> &Rc<Func> {
        self.vm.func(self.peek(below).peek().as_func().unwrap_or(FuncId::NOTHING))
    }

    pub(super) fn take_callee(&self, below: u32) -> Callable {
        Callable { func: self.callee(below).clone(), context: self.peek(below - 1).take() }
    }

    pub(super) fn is_by_ref(&self, arg: ArgSite) -> bool {
        let callee = self.callee(arg.callee);
        let named = |name| callee.position_of(&self.func.decl.name_at(name));
        callee.by_ref != 0 && callee.takes_by_ref(arg.name.map_or(arg.position, named))
    }

    pub(super) fn pass_result(&mut self, arg: ArgSite) -> Result<Outcome> {
        let result = self.peek(0).take();
        if !self.is_by_ref(arg) {
            return Ok(result.into());
        }
        let callee = self.callee(arg.callee).clone();
        if result.as_reference().is_none() && !crate::vm::prefers_ref(&callee, arg.position) {
            self.vm.notice("Only variables should be passed by reference")?;
        }
        Ok(self.keep(result.into_reference().unwrap_or_else(Ref::new).into()))
    }

    pub(super) fn unpack(&mut self, src: Src, arg: ArgSite) -> Result<Array> {
        let callee = self.callee(arg.callee).clone();
        if callee.by_ref != 0 && matches!(src, Src::Local(_)) {
            self.cell_of(src).target().update(|array| {
                let Some(array) = array.as_array_mut() else { return };
                let is_by_ref = |&(key, position): &(Key<'_>, u32)| match key {
                    Key::Str(name) => callee.takes_by_ref(callee.position_of(name)),
                    Key::Int(_) => callee.takes_by_ref(position),
                };
                let by_ref = array.keys().zip(arg.position..).filter(is_by_ref);
                for key in by_ref.map(|(key, _)| key.to_buf()).collect::<Vec<_>>() {
                    array.make_ref(&key);
                }
            });
        }
        let source = match self.read(src)?.into_array() {
            Ok(array) => return Ok(array),
            Err(source) => source,
        };
        self.check_unpackable(&source, "TypeError")?;
        if callee.by_ref == 0 {
            return self.collect_to_spread(source, true);
        }
        let mut args = Array::new();
        self.vm.iterate(&source, |vm, key, value| {
            let position = match key.as_str() {
                Some(name) => callee.position_of(name),
                None => arg.position + args.len() as u32,
            };
            if callee.takes_by_ref(position) && !crate::vm::prefers_ref(&callee, position) {
                let (number, name) = (position + 1, vm.func_name(&callee));
                vm.warn(format!("Cannot pass by-reference argument {number} of {name}() by unpacking a Traversable, passing by-value instead"))?;
            }
            match unpacked_key(vm, key)? {
                Some(name) if args.contains_key(&name) => return Err(overwrites(vm, (&name).into())),
                Some(name) => args.insert(&name, value),
                None => args.push(value),
            }
            Ok(true)
        })?;
        Ok(args)
    }

    pub(super) fn call(&mut self, args: u32) -> Result<Flow> {
        let (func, frame) = (self.callee(args + 1).clone(), Frame::at(self.peek(args + 1)));
        self.vm.check_call(&func, frame, args)?;
        frame.open(func.id, args, Some(self.frame), self.vm.at);
        self.vm.skip_forwarder(frame);
        self.vm.enter(frame)
    }

    pub(super) fn call_with(&mut self, kinds: &[ArgKind]) -> Result<Step> {
        let count = kinds.len() as u32;
        let callee = self.take_callee(count + 1);
        let (mut args, mut named) = (crate::step::Arguments::new(), Array::new());
        for (kind, below) in kinds.iter().zip((0..count).rev()) {
            let value = self.peek(below).take();
            let arrange = |unpacked| callee.func.arrange(args.len() as u32, unpacked);
            match (*kind, value.as_array()) {
                (ArgKind::Unpacked, Some(unpacked))
                    if below == 0
                        && named.is_empty()
                        && let Some(arranged) = arrange(unpacked) =>
                {
                    args.extend(arranged);
                }
                (ArgKind::Unpacked, Some(unpacked)) => {
                    for (key, value) in unpacked {
                        let position = match key {
                            Key::Str(name) => callee.func.position_of(name),
                            Key::Int(_) => args.len() as u32,
                        };
                        let value = match value.as_reference() {
                            None if callee.func.takes_by_ref(position) => Ref::new(value.clone()).into(),
                            _ => value.clone(),
                        };
                        match key {
                            Key::Str(_) if named.contains_key(key) => return Err(overwrites(self.vm, key)),
                            Key::Str(_) => named.insert(key, value),
                            Key::Int(_) if named.is_empty() => args.push(value),
                            Key::Int(_) => {
                                // PHP binds each name as it comes, so a mistake among those is the first.
                                self.vm.bind_named(&callee.func, &mut args, &named)?;
                                return Err(self
                                    .vm
                                    .error("Cannot use positional argument after named argument during unpacking"));
                            }
                        }
                    }
                }
                (ArgKind::Named(name), _) => {
                    let name = Str::from(&self.func.decl.name_at(name));
                    if named.contains_key(Key::Str(&name)) {
                        return Err(overwrites(self.vm, Key::Str(&name)));
                    }
                    let position = callee.func.position_of(&name);
                    self.vm.check_ref_arg(&callee.func, position, &value)?;
                    named.insert(Key::Str(&name), value);
                }
                _ => {
                    self.vm.check_ref_arg(&callee.func, args.len() as u32, &value)?;
                    args.push(value);
                }
            }
        }
        Ok(Step::call_named(callee, args, named))
    }

    pub(super) fn make_closure(&mut self, body: &Arc<Function>, captures: u32) -> Result<Object> {
        let func = self.vm.func_of(body, self.func.scope);
        self.specialize(|site| site.closure(&func, captures));
        let context = match self.context().into_object() {
            Ok(this) if body.modifiers.is_static => this.class_id().into(),
            Ok(this) => this.into(),
            Err(class) => class,
        };
        let first = self.code.stack_cell(self.frame, self.depth - captures);
        self.vm.new_closure(&func, context, first.run(captures).map(|cell| cell.take()))
    }
}

fn overwrites(vm: &mut crate::Vm, name: Key<'_>) -> crate::Thrown {
    vm.error(format!("Named parameter ${} overwrites previous argument", name.to_str()))
}
