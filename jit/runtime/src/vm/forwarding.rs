//! Calls that only pass their arguments on. Their frames are made into their targets', where they lie.

use crate::class::split_member_name;
use crate::heap::Frame;
use crate::heap::layout::{FRAME_LOCALS, VALUE};
use crate::intrinsic::Intrinsic;
use crate::{Array, Body, Callable, Class, FuncId, Value, View, Vm};

impl Vm {
    /// If a frame that the running one has opened is for `call_user_func` or `call_user_func_array`, makes it
    /// the callback's. PHP's compiler does the same, but only where the name can mean no other function. Anything
    /// but a plain call is left to the built-in.
    #[inline]
    pub(crate) fn skip_forwarder(&mut self, frame: Frame) {
        if let Body::Builtin(builtin) = self.func(frame.func()).body
            && builtin.is_forwarder()
        {
            self.forward(frame, builtin.intrinsic == Some(Intrinsic::ForwardArray));
        }
    }

    fn forward(&mut self, frame: Frame, takes_array: bool) -> Option<()> {
        let caller = self.forwarding_caller()?;
        let passed = frame.arg_count();
        if passed == 0 || takes_array && passed != 2 {
            return None;
        }
        let Callable { func, context } = self.plain_callback(&frame.local(0).peek(), caller)?;
        if func.code().is_none() || func.by_ref != 0 || func.returns_ref {
            return None;
        }
        let count = if takes_array {
            let list = frame.local(1).get().into_array().ok()?;
            let args = list.as_slice().filter(|args| self.has_room_for_args(frame, args.len()))?;
            frame.local(1).clear();
            frame.local(0).clear();
            for (arg, index) in args.iter().zip(0..) {
                frame.local(index).init(arg.read());
            }
            args.len() as u32
        } else {
            frame.local(0).clear();
            frame.local(1).move_each(frame.local(0), passed - 1);
            passed - 1
        };
        frame.context().init(context);
        frame.set_func(func.id);
        frame.set_arg_count(count);
        Some(())
    }

    /// The function that is making the call, if it is a program's own and spells the built-in's name so that it can
    /// mean no other.
    #[inline]
    fn forwarding_caller(&self) -> Option<FuncId> {
        let find = || {
            let caller = self.activations().next()?;
            (!caller.func.is_internal() && caller.func.calls_by_sure_name(caller.pc)).then_some(caller.func.id)
        };
        match self.at.site() {
            Some(site) => self.program.site_cache.about_compiled_site(site, || Some(find()?.0)).map(FuncId),
            None => find(),
        }
    }

    /// What a callback calls from a function, if finding that out loads nothing and raises nothing.
    pub fn plain_callback(&self, callback: &Value, caller: FuncId) -> Option<Callable> {
        match callback.view() {
            View::Object(object) => self.object_callable(object),
            View::Str(name) => self.bound_function(name).map(Callable::function).or_else(|| {
                let (class, method) = split_member_name(name)?;
                self.static_callback(self.declared_class(class)?, method, caller)
            }),
            View::Array(pair) => {
                let [object, name] = pair.as_slice()? else { return None };
                if let Some(class) = object.as_str() {
                    return self.static_callback(self.class_spelled(class)?, name.as_str()?, caller);
                }
                let object = object.read().into_object().ok()?;
                let method = self.method_named(caller, object.class_id(), name.as_str()?)?;
                Some(Callable { func: self.func(method).clone(), context: object.into() })
            }
            _ => None,
        }
    }

    fn static_callback(&self, class: &Class, name: &[u8], caller: FuncId) -> Option<Callable> {
        let scope = self.func(caller).scope;
        // From within the class, the caller's `$this` would come along.
        if scope.is_some_and(|scope| self.class(scope).is_a(class.id)) {
            return None;
        }
        let func = self.plain_static_method(class, name, scope).filter(|method| method.modifiers.is_static)?;
        Some(Callable { func, context: class.id.into() })
    }

    /// If an opened frame is for a method that only `__call` or `__callStatic` answers, makes it that one's.
    #[inline]
    pub(super) fn skip_trampoline(&mut self, frame: Frame) {
        let func = self.func(frame.func());
        let Body::Trampoline(magic) = func.body else { return };
        if self.func(magic).code().is_some() && self.has_room_for_args(frame, 2) {
            let args = Array::from_run(frame.local(0), frame.arg_count());
            frame.local(0).init((&func.name).into());
            frame.local(1).init(args.into());
            frame.set_arg_count(2);
            frame.set_func(magic);
        }
    }

    fn has_room_for_args(&self, frame: Frame, count: usize) -> bool {
        u64::from(frame.addr() + FRAME_LOCALS) + count as u64 * u64::from(VALUE) <= self.stack.end.into()
    }
}
