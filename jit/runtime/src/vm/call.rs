//! Entering and leaving frames.

use std::rc::Rc;

use howdah_bytecode::{Initializer, verify};

use crate::builtin::{BuiltinCall, Passing, UNKNOWN_DEFAULT};
use crate::exec::Flow;
use crate::heap::layout::{FRAME_LOCALS, VALUE};
use crate::heap::{Frame, FrameFlags, Interrupts, ReturnTo};
use crate::step::{Action, Arguments, Continuation, Pending};
use crate::vm::{Completion, Unwind};
use crate::*;

impl Vm {
    /// Calls PHP from Rust. A fiber can't suspend across this: prefer [`Step::call`] where that matters.
    pub fn call(&mut self, callee: &Callable, args: impl IntoIterator<Item = Value>) -> Result<Value> {
        let action = Action::Call { callee: callee.clone(), args: args.into_iter().collect(), named: None };
        self.reenter(Pending { action, then: None }).map(Value::into_read)
    }

    /// [`Self::call`], for a caller that makes many. It is quicker where the callee takes the arguments as they are.
    #[inline]
    pub fn call_with<const N: usize>(&mut self, callee: &Callable, args: [Value; N]) -> Result<Value> {
        let Some(code) = code_taking(&callee.func, &args) else { return self.call(callee, args) };
        self.check_native_stack()?;
        let returned = self.run_from_rust(|vm| {
            let frame = vm.open_call(callee.func.id, code.frame_size, callee.context.clone(), args.into_iter());
            frame.mark(FrameFlags::ENDS_RUN, true);
            vm.enter_bytecode(&callee.func, code, frame)
        });
        returned.map(Value::into_read)
    }

    /// Runs whatever PHP a step still needs, as [`Vm::call`] does.
    #[inline]
    pub fn finish(&mut self, step: Step) -> Result<Value> {
        match step {
            Step::Done(value) => Ok(value),
            Step::Pending(pending) => self.reenter(*pending),
        }
    }

    fn reenter(&mut self, pending: Pending) -> Result<Value> {
        self.check_native_stack()?;
        self.run_from_rust(|vm| vm.start(pending, true))
    }

    /// Runs PHP over a Rust frame, which keeps the compiled frames under it from making way.
    pub(super) fn run_from_rust(&mut self, begin: impl FnOnce(&mut Self) -> Result<Flow>) -> Result<Value> {
        self.stack.reentries += 1;
        let completion = self.run(self.frame, false, begin);
        self.stack.reentries -= 1;
        if self.stack.stale_levels > self.stack.reentries {
            self.leave_compiled_code();
        }
        match completion {
            Completion::Returned(value) => Ok(value),
            Completion::Thrown(thrown) => Err(thrown),
            Completion::Suspended => unreachable!("a run that Rust started serves suspensions itself"),
        }
    }

    /// Computes a constant expression in a class's scope.
    pub fn evaluate(&mut self, initializer: &Initializer, scope: Option<ClassId>) -> Result<Value> {
        match initializer {
            Initializer::Literal(literal) => Ok(literal.into()),
            Initializer::Computed(decl, _) => {
                let func = self.func_of(decl, scope);
                self.call(&Callable { func, context: scope.into() }, [])
            }
        }
    }

    /// A function's code, which is made ready at its first call.
    #[inline]
    pub fn prepare<'f>(&mut self, func: &'f Func) -> Result<&'f Code> {
        match func.code() {
            Some(code) => Ok(code),
            None if func.decl.code.is_empty() => {
                Err(self.error(format!("Cannot call abstract method {}()", self.func_name(func))))
            }
            None => match verify(&func.decl) {
                Ok(depths) => {
                    // Taking a backtrace can't load a class.
                    if func.has_sensitive_params() {
                        self.require_class(b"SensitiveParameterValue")?;
                    }
                    Ok(func.make_code(depths))
                }
                Err(error) => Err(self.fatal(format!("Internal error in {}: {error}", func.name))),
            },
        }
    }

    /// Starts a pending action above the running frame. If it `ends_run`, so does its result.
    pub(crate) fn start(&mut self, pending: Pending, ends_run: bool) -> Result<Flow> {
        let Pending { action, then } = pending;
        match action {
            Action::Call { callee, args, named } => {
                let frame = self.push_call(callee, args, named)?;
                self.set_return(frame, then, ends_run);
                self.enter(frame)
            }
            Action::Resume(generator, input) => self.resume_generator(generator, input, then, ends_run),
            Action::Fiber(switch) => self.switch_fiber(switch, then),
        }
    }

    pub(crate) fn set_return(&mut self, frame: Frame, then: Option<Continuation>, ends_run: bool) {
        frame.mark(FrameFlags::ENDS_RUN, ends_run);
        if then.is_some() {
            self.stack.extras(frame).then = then;
        }
    }

    /// Opens a frame for a call whose arguments are in Rust's hands.
    pub(super) fn push_call(&mut self, callee: Callable, mut args: Arguments, named: Option<Array>) -> Result<Frame> {
        let Callable { func, context } = callee;
        if let (Some(code), None) = (code_taking(&func, &args), &named) {
            return Ok(self.open_call(func.id, code.frame_size, context, args.into_iter()));
        }
        let collected = named.map(|named| self.bind_named(&func, &mut args, &named)).transpose()?.flatten();
        for (arg, position) in args.iter_mut().zip(0..) {
            if matches!(func.body, Body::Trampoline(_)) {
                // `__call` gets its arguments as they were given.
            } else if !func.takes_by_ref(position) {
                *arg = std::mem::take(arg).into_read();
            } else if arg.as_reference().is_none() && !arg.is_uninit() && !prefers_ref(&func, position) {
                let argument = self.describe_argument(&func, position);
                self.warn(format!("{argument} must be passed by reference, value given"))?;
                *arg = Ref::new(std::mem::take(arg)).into();
            }
        }
        let size = match func.body {
            Body::Bytecode => self.prepare(&func)?.frame_size,
            Body::Builtin(_) | Body::Trampoline(_) => 0,
        };
        // As in PHP, what named arguments skip has its default from the start. The function computes any other.
        for (arg, position) in args.iter_mut().zip(0..).filter(|(arg, _)| arg.is_uninit()) {
            *arg = func.literal_default(position).map_or(Value::UNINIT, |default| default.get());
        }
        let size = size.max(FRAME_LOCALS + args.len() as u32 * VALUE);
        let frame = self.open_call(func.id, size, context, args.into_iter());
        if collected.is_some() {
            self.stack.extras(frame).named = collected;
        }
        Ok(frame)
    }

    /// Opens a frame of `size` bytes above the running one, with arguments that are ready for it.
    #[inline(always)]
    fn open_call(
        &mut self,
        func: FuncId,
        size: u32,
        context: Value,
        args: impl ExactSizeIterator<Item = Value>,
    ) -> Frame {
        let (frame, flags) = self.place_frame(size);
        frame.open(func, args.len() as u32, Some(self.frame), self.at);
        frame.mark(flags, true);
        frame.context().init(context);
        args.zip(0..).for_each(|(arg, index)| frame.local(index).init(arg));
        frame
    }

    /// Puts named arguments in their positions, and returns those that a variadic parameter collects.
    pub(crate) fn bind_named(&mut self, func: &Func, args: &mut Arguments, named: &Array) -> Result<Option<Array>> {
        let mut collected: Option<Array> = None;
        for (key, value) in named {
            let name = key.to_str();
            match func.param_named(&name).map(|position| position as usize) {
                Some(position) if args.get(position).is_some_and(|arg| !arg.is_uninit()) => {
                    return Err(self.error(format!("Named parameter ${name} overwrites previous argument")));
                }
                Some(position) => {
                    args.resize(args.len().max(position + 1), Value::UNINIT);
                    args[position] = value.clone();
                }
                None if func.is_variadic() && !collects_named(func) => {
                    let message = format!("{}() does not accept unknown named parameters", self.func_name(func));
                    return Err(self.throw("ArgumentCountError", message));
                }
                None if func.is_variadic() => {
                    let value = if func.takes_by_ref(func.fixed_params) { value.clone() } else { value.read() };
                    collected.get_or_insert_default().insert(key, value);
                }
                None => return Err(self.error(format!("Unknown named parameter ${name}"))),
            }
        }
        Ok(collected)
    }

    /// Checks that a call that is set up on the stack passes references where its callee takes them.
    pub(crate) fn check_ref_args(&mut self, func: &Func, frame: Frame, args: u32) -> Result<()> {
        (0..args).try_for_each(|position| self.check_ref_arg(func, position, &frame.local(position).peek()))
    }

    pub(crate) fn check_ref_arg(&mut self, func: &Func, position: u32, arg: &Value) -> Result<()> {
        if func.takes_by_ref(position) && arg.as_reference().is_none() && !prefers_ref(func, position) {
            let argument = self.describe_argument(func, position);
            return Err(self.error(format!("{argument} could not be passed by reference")));
        }
        Ok(())
    }

    /// As in `f(): Argument #1 ($x)`.
    pub fn describe_argument(&self, func: &Func, position: u32) -> String {
        let name = func.decl.params.get(position as usize).filter(|param| !param.is_variadic);
        let name = name.map_or_else(String::new, |param| format!(" (${})", param.name));
        // PHP stops at the null byte in an anonymous class's name.
        let function = match func.scope.map(|scope| self.class(scope)) {
            Some(class) if class.decl.is_anonymous && !func.is_closure() => class.to_string(),
            _ => self.func_name(func),
        };
        format!("{function}(): Argument #{}{name}", position + 1)
    }

    /// Starts running a frame that has its header, its context and its arguments. A function with
    /// bytecode must have been [prepared](Self::prepare).
    pub(crate) fn enter(&mut self, frame: Frame) -> Result<Flow> {
        let func = self.func(frame.func()).clone();
        match (func.body, func.code()) {
            (Body::Builtin(builtin), _) => {
                (self.frame, self.at) = (frame, ReturnTo::interpreted(0));
                let step = self.invoke(builtin, &func, frame)?;
                self.complete(step)
            }
            (Body::Trampoline(target), _) => self.enter_trampoline(&func, target, frame),
            (Body::Bytecode, code) => self.enter_bytecode(&func, code.expect("the caller prepared it"), frame),
        }
    }

    /// Calls a built-in whose frame is the running one.
    #[inline(always)]
    pub(crate) fn invoke(&mut self, builtin: &Builtin, func: &Func, frame: Frame) -> Result<Step> {
        let args = frame.arg_count();
        if args < func.required || args > func.fixed_params && !func.is_variadic() {
            return Err(self.wrong_argument_count(func, args));
        }
        if frame.has(FrameFlags::IMPLICIT) {
            self.check_passed(func, frame)?;
        }
        (builtin.call)(self, &mut Args::of(frame))
    }

    /// Calls a built-in that takes as many arguments as its open frame has, and releases them. If it does
    /// anything but return, the result is undefined, and [`Self::take_unfinished`] says what it did.
    #[inline(never)]
    pub(crate) fn call_builtin(&mut self, call: BuiltinCall, frame: Frame) -> Value {
        self.run_builtin(call, frame)
    }

    /// [`Self::call_builtin`], for a caller that has a native frame already.
    #[inline(always)]
    pub(super) fn run_builtin(&mut self, call: BuiltinCall, frame: Frame) -> Value {
        (self.frame, self.at) = (frame, ReturnTo::interpreted(0));
        match call(self, &mut Args::of(frame)) {
            Ok(Step::Done(value))
                if !frame.has(FrameFlags::ALL.without(FrameFlags::IMPLICIT)) && !value.is_uninit() =>
            {
                self.release_locals(frame, frame.arg_count());
                value.into_read()
            }
            outcome => {
                self.stack.unfinished = outcome.ok();
                Value::UNINIT
            }
        }
    }

    pub(crate) fn take_unfinished(&mut self) -> Result<Step> {
        self.stack.unfinished.take().ok_or(Thrown(()))
    }

    fn enter_trampoline(&mut self, func: &Func, target: FuncId, frame: Frame) -> Result<Flow> {
        let mut args = Array::from_run(frame.local(0), frame.arg_count());
        let named = frame.has(FrameFlags::HAS_EXTRAS).then(|| self.stack.extras(frame).named.take()).flatten();
        named.iter().flatten().for_each(|(key, value)| args.insert(key, value.clone()));
        frame.set_arg_count(0);
        let frame = self.make_room(frame, FRAME_LOCALS + 2 * VALUE);
        (self.frame, self.at) = (frame, ReturnTo::interpreted(0));
        let target = self.func(target).clone();
        if matches!(target.body, Body::Bytecode) {
            self.prepare(&target)?;
        }
        frame.local(0).init((&func.name).into());
        frame.local(1).init(args.into());
        frame.set_arg_count(2);
        frame.set_func(target.id);
        self.enter(frame)
    }

    fn enter_bytecode(&mut self, func: &Rc<Func>, code: &Code, frame: Frame) -> Result<Flow> {
        let frame = self.make_room(frame, code.frame_size);
        let (args, fixed) = (frame.arg_count(), func.fixed_params);
        let has_further = args > fixed || func.is_variadic() && frame.has(FrameFlags::HAS_EXTRAS);
        let filled = if has_further { self.take_further_arguments(func, frame) } else { args };
        frame.local(filled).undefine_run(code.local_count - filled);
        (self.frame, self.at) = (frame, ReturnTo::interpreted(0));
        if args < func.required || args > fixed && func.is_internal() && !func.is_variadic() && !func.is_closure() {
            return Err(self.refuse_call(func, args));
        }
        let mut first_missing = args;
        if frame.has(FrameFlags::IMPLICIT) {
            self.check_passed(func, frame).inspect_err(|_| self.stack.is_unentered = true)?;
            first_missing = (0..args.min(fixed)).find(|&index| frame.local(index).peek().is_uninit()).unwrap_or(args);
        }
        if first_missing < fixed {
            self.at = ReturnTo::interpreted(func.default_entry(first_missing));
        }
        if Interrupts::any() {
            self.serve_interrupts()?;
        }
        // Named arguments may have left gaps, or given a variadic parameter what the count doesn't show.
        if first_missing == args && filled == func.filled_locals(args) && func.enters_translation(filled) {
            return Ok(Flow::Compiled);
        }
        func.prefetch_once_in(&self.program);
        self.warm(func, Heat::Call)?;
        Ok(Flow::Moved)
    }

    /// Collects the arguments past the parameters, or puts them aside. Gives how many locals are then filled.
    pub(super) fn take_further_arguments(&mut self, func: &Func, frame: Frame) -> u32 {
        let (args, fixed) = (frame.arg_count(), func.fixed_params);
        let mut rest = Array::from_run(frame.local(fixed), args.saturating_sub(fixed));
        if !rest.is_empty() && (func.decl.needs_frame || !func.collects(args)) {
            self.stack.extras(frame).args = rest.clone();
        }
        if !func.is_variadic() && !func.decl.keeps_arguments {
            return fixed;
        }
        if frame.has(FrameFlags::HAS_EXTRAS) {
            for (name, value) in self.stack.extras(frame).named.iter().flatten() {
                rest.insert(name, value.clone());
            }
        }
        frame.local(args.min(fixed)).undefine_run(fixed.saturating_sub(args));
        frame.local(fixed).init(rest.into());
        fixed + 1
    }

    #[inline(always)]
    pub(crate) fn warm(&mut self, func: &Rc<Func>, heat: Heat) -> Result<()> {
        func.heat.update(|left| left - 1);
        if func.heat.get() < 0 {
            func.heat.set(i32::MAX);
            self.hooks.clone().heat(self, func, heat)?;
        }
        Ok(())
    }

    /// Checks that named arguments have left no parameter out that has no known default.
    fn check_passed(&mut self, func: &Func, frame: Frame) -> Result<()> {
        let is_skipped = |&index: &u32| frame.local(index).peek().is_uninit();
        if let Some(index) = (0..func.required).find(is_skipped) {
            return Err(self.throw("ArgumentCountError", self.describe_argument(func, index) + " not passed"));
        }
        let Body::Builtin(builtin) = func.body else { return Ok(()) };
        let has_no_default =
            |&index: &u32| builtin.params.get(index as usize).is_some_and(|it| it.default == Some(UNKNOWN_DEFAULT));
        match (0..frame.arg_count()).filter(is_skipped).find(has_no_default) {
            Some(index) => {
                let problem = " must be passed explicitly, because the default value is not known";
                Err(self.throw("ArgumentCountError", self.describe_argument(func, index) + problem))
            }
            None => Ok(()),
        }
    }

    /// Throws for a function with bytecode that has the wrong number of arguments. As in PHP, the types of those that
    /// it has are checked first.
    #[cold]
    fn refuse_call(&mut self, func: &Rc<Func>, args: u32) -> Thrown {
        let checked = if func.is_internal() { Ok(()) } else { self.verify_params(func, args) };
        let thrown = checked.err().unwrap_or_else(|| self.wrong_argument_count(func, args));
        self.stack.is_unentered = true;
        thrown
    }

    #[cold]
    fn wrong_argument_count(&mut self, func: &Func, args: u32) -> Thrown {
        let name = self.func_name(func);
        let is_exact = func.required == func.fixed_params;
        let message = if func.is_internal() {
            let (bound, expected) = match args < func.required {
                _ if is_exact && !func.is_variadic() => ("exactly", func.required),
                true => ("at least", func.required),
                false => ("at most", func.fixed_params),
            };
            format!(
                "{name}() expects {bound} {expected} argument{}, {args} given",
                if expected == 1 { "" } else { "s" }
            )
        } else {
            let place = self.call_place().map_or_else(String::new, |(file, line)| format!(" in {file} on line {line}"));
            let bound = if is_exact { "exactly" } else { "at least" };
            format!(
                "Too few arguments to function {name}(), {args} passed{place} and {bound} {} expected",
                func.required
            )
        };
        let thrown = self.throw("ArgumentCountError", message);
        if let (Some(Unwind::Exception(exception)), false) = (&self.unwinding, func.is_internal()) {
            self.set_exception_field(exception, "line", func.decl.origin.first_line.into());
        }
        thrown
    }

    /// Hands a step to the running frame: as a built-in's result, or as its instruction's.
    pub(crate) fn complete(&mut self, step: Step) -> Result<Flow> {
        match step {
            Step::Pending(pending) => self.start(*pending, false),
            Step::Done(value) if self.func(self.frame.func()).code().is_some() => self.finish_instruction(value),
            Step::Done(mut value) => {
                if self.frame.has(FrameFlags::GIVES_YIELDED) {
                    value = Generator::yielded_to_builtin(self);
                }
                self.release_locals(self.frame, self.frame.arg_count());
                self.leave(value)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn release_locals(&mut self, frame: Frame, count: u32) {
        frame.local(0).run(count).for_each(|cell| drop(cell.move_out()));
        drop(frame.context().move_out());
    }

    /// Returns from the running frame, which has released its locals and its context.
    pub(crate) fn leave(&mut self, value: Value) -> Result<Flow> {
        let frame = self.frame;
        // Most runs end so, when compiled code has called the interpreter.
        if frame.caller() == Some(self.stack.base)
            && !frame.has(FrameFlags(FrameFlags::HAS_EXTRAS.0 | FrameFlags::OPENS_SEGMENT.0))
        {
            (self.frame, self.at) = (self.stack.base, frame.return_to());
            return Ok(Flow::Finished(value));
        }
        let is_implicit = frame.has(FrameFlags::IMPLICIT);
        let begins_fiber = frame.has(FrameFlags::BEGINS_FIBER);
        let then = self.pop_frame();
        let value = if begins_fiber { self.end_fiber(Some(value)) } else { value };
        let ends_run = self.frame == self.stack.base;
        if !ends_run && !is_implicit {
            self.forget_call_cells();
        }
        let step = match then {
            Some(then) => then(self, value)?,
            None => Step::Done(value),
        };
        match step {
            Step::Done(value) if ends_run => Ok(Flow::Finished(value)),
            Step::Pending(pending) => self.start(*pending, ends_run),
            done => self.complete(done),
        }
    }

    /// Makes the running frame's caller the running one. Returns its continuation.
    #[inline]
    pub(super) fn pop_frame(&mut self) -> Option<Continuation> {
        let frame = self.frame;
        (self.frame, self.at) = (frame.caller().expect("the root frame never returns"), frame.return_to());
        let then = self.stack.take_extras(frame).and_then(|extras| extras.then);
        if frame.has(FrameFlags::OPENS_SEGMENT) {
            self.stack.close_segment();
        }
        // Compiled code that called it has either started this run, or has since rebuilt its frames.
        if let Some(site) = self.at.site().filter(|_| self.frame != self.stack.base) {
            self.move_to_site(self.frame, site);
        }
        then
    }

    /// The running instruction is a call whose callee took over the cells that were set up for it.
    pub(super) fn forget_call_cells(&mut self) {
        if let Some(code) = self.func(self.frame.func()).code() {
            let cells = code.lowered.base_depth(self.at.pc())..code.depth(self.at.pc());
            cells.for_each(|depth| code.stack_cell(self.frame, depth).init(Value::UNINIT));
        }
    }

    /// The named arguments that the running built-in's variadic parameter has collected.
    pub fn named_args(&self) -> Option<&Array> {
        self.frame.has(FrameFlags::HAS_EXTRAS).then(|| self.stack.extras.get(self.frame)?.named.as_ref())?
    }
}

/// A function's code, if it takes these arguments just as they are.
#[inline(always)]
fn code_taking<'f>(func: &'f Func, args: &[Value]) -> Option<&'f Code> {
    let is_plain = |arg: &Value| !matches!(arg.tag(), Tag::Ref | Tag::Uninit);
    func.code().filter(|_| func.takes_plainly(args.len() as u32) && args.iter().all(is_plain))
}

pub(crate) fn prefers_ref(func: &Func, position: u32) -> bool {
    let Body::Builtin(builtin) = func.body else { return false };
    builtin
        .params
        .get(position.min(func.fixed_params) as usize)
        .is_some_and(|param| param.passing == Passing::PreferRef)
}

/// Whether a variadic function takes named arguments that none of its parameters has.
fn collects_named(func: &Func) -> bool {
    !matches!(func.body, Body::Builtin(builtin) if builtin.params.last().is_some_and(|param| !param.is_forwarded))
}
