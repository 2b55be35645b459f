//! Forms that set calls up, pass their arguments and make them.
//!
//! A call whose arguments are only variables and literals is one form, from its set-up to the use of a
//! built-in's result. In any other, the last few such arguments still go with the call itself.

use std::mem::ManuallyDrop;

use howdah_bytecode::{ArgSite, ClassRef, FunctionKind, Op, Pc, Src};
use smallvec::SmallVec;

use super::callees::{Callee, Closure, Declared, Forwarded, Method, NamedMethod, Plain, SetUp, Static};
use super::instr::{Form, Header, Ip, Next, Pause, Running, Thorough};
use super::names::{MeansBuiltin, NamedClass};
use super::operands::{AnyOutput, Bound, Held, Input, Output, Pops, Pushed, Slot, by_kind, forms};
use super::signature::resume_after;
use super::{Instr, Lowering, quick};
use crate::class::closure;
use crate::heap::{Cell, Frame, ObjectFlags, ReturnTo};
use crate::intrinsic::Intrinsic;
use crate::program::GlobalSite;
use crate::types::Tags;
use crate::{Array, Body, Class, ClassId, Func, FuncId, Object, Tag, Value, View, Vm};

/// How many arguments a form passes.
const MAX_ARGS: usize = 3;

forms! {
    Init<C: Callee> { callee: C, tests_by_ref: bool } |at| {
        let (func, first) = (callee.func(at)?, at.first());
        callee.pass_context(at, first.nth(1));
        first.init(func.into());
        at.go(at.ip.skip(1 + u32::from(tests_by_ref && at.vm.func(func).by_ref == 0)), 0)
    }

    New { class: NamedClass, constructor: FuncId } |at| {
        if !class.holds(at.frame) || !instantiate(at.vm, class.id, constructor, at.first()) {
            return None;
        }
        at.unsettle();
        at.next()
    }

    MakeClosure { func: FuncId, captures: u32, is_static: bool } |at| {
        make_closure(at.vm, at.frame, func, is_static, at.first(), captures).then(|| at.unsettle())?;
        at.next()
    }

    PassLocal { local: Held, arg: Argument } |at| {
        if arg.is_by_ref(at) {
            at.unsettle();
            Pushed.put(at, local.outer(at.frame).make_ref().into())
        } else {
            Pushed.put(at, Value::clone(&*local.peek(at.frame)?))
        }
    }

    PassThis { this: Held, arg: Argument } |at| {
        if arg.is_by_ref(at) {
            return None;
        }
        Pushed.put(at, Value::clone(&*this.peek(at.frame)?))
    }

    JumpIfByRef { arg: Argument, target: super::instr::Distance } |at| {
        at.branch(arg.is_by_ref(at), target)
    }

    PassResult { arg: Argument } |at| {
        (!arg.is_by_ref(at) && at.first().tag() != Tag::Ref).then(|| at.next())?
    }

    /// All of a call to `is_array` or one of its kin.
    TypeTest<N: MeansBuiltin, O: Output> { name: N, tags: Tags, src: Held, out: O } |at| {
        if !name.holds() {
            return None;
        }
        let holds = tags.contains(src.peek(at.frame)?.tag());
        out.put(at, holds.into())
    }

    /// All of a call to `strlen` or `count`, if the argument has the tag.
    Length<N: MeansBuiltin, O: Output> { name: N, tag: Tag, src: Held, out: O } |at| {
        let value = src.peek(at.frame).filter(|value| value.tag() == tag && name.holds())?;
        out.put(at, value.as_str().map(|string| string.len()).or(value.as_array().map(|array| array.len()))?.into())
    }
}

/// A positional argument of a call that is being set up.
#[derive(Clone, Copy)]
struct Argument {
    callee: Slot,
    bit: u32,
}

impl Argument {
    #[inline(always)]
    fn is_by_ref(self, at: &Running<'_>) -> bool {
        at.vm.func(FuncId(self.callee.cell(at.frame).peek().payload() as u32)).by_ref & self.bit != 0
    }
}

#[inline(never)]
fn instantiate(vm: &Vm, class: ClassId, constructor: FuncId, first: Cell) -> bool {
    let Some(object) = vm.class(class).new_object() else { return false };
    first.init((&object).into());
    first.nth(1).init(constructor.into());
    first.nth(2).init(object.into());
    true
}

/// Makes a closure of the captures from `first`, and leaves it there.
#[inline(never)]
fn make_closure(vm: &Vm, frame: Frame, func: FuncId, is_static: bool, first: Cell, captures: u32) -> bool {
    let Some(class) = vm.closure_class() else { return false };
    let context = if vm.func(frame.func()).is_closure() { Bound.cell(frame) } else { frame.context() }.peek();
    let context = match context.as_object() {
        Some(this) if is_static => this.class_id().into(),
        _ => Value::clone(&context),
    };
    let slots = [func.into(), context, Value::NULL].into_iter().chain(first.run(captures).map(Cell::move_out));
    first.init(Object::new(class, ObjectFlags::NONE, closure::CAPTURES + captures, slots).into());
    true
}

/// Passes the last `N` arguments, and calls.
#[derive(Clone, Copy)]
struct Call<C, const N: usize> {
    callee: C,
    args: [Held; N],
}

impl<C: Callee, const N: usize> Form for Call<C, N> {
    #[inline(always)]
    fn run(self, at: &mut Running<'_>) -> Option<Next> {
        let id = self.callee.func(at)?;
        if at.vm.func(id).by_ref != 0 {
            return Some(Next::thorough(self));
        }
        self.pass_and_call(at, id, 0)
    }
}

impl<C: Callee, const N: usize> Form for Thorough<Call<C, N>> {
    #[inline(always)]
    fn run(self, at: &mut Running<'_>) -> Option<Next> {
        let (id, frame) = (self.0.callee.func(at)?, Frame::at(at.first()));
        let by_ref = at.vm.func(id).by_ref;
        let is_passed = |position: u32| by_ref >> position & 1 == 0 || frame.local(position).tag() == Tag::Ref;
        (0..self.0.callee.pushed_args()).all(is_passed).then_some(())?;
        self.0.pass_and_call(at, id, by_ref)
    }
}

impl<C: Callee, const N: usize> Call<C, N> {
    #[inline(always)]
    fn pass_and_call(self, at: &mut Running<'_>, id: FuncId, by_ref: u32) -> Option<Next> {
        let (pushed, frame, caller) = (self.callee.pushed_args(), Frame::at(at.first()), at.frame);
        // These cells are above the stack's top, so until the last is filled, giving up leaves no trace.
        for (arg, position) in self.args.into_iter().zip(pushed..) {
            if by_ref >> position & 1 == 0 {
                frame.local(position).init(ManuallyDrop::into_inner(arg.peek(caller)?));
            } else {
                (arg.is_in_frame() && arg.outer(caller) != caller.context()).then_some(())?;
            }
        }
        for (arg, position) in self.args.into_iter().zip(pushed..) {
            if by_ref >> position & 1 == 0 {
                std::mem::forget(frame.local(position).get());
            } else {
                frame.local(position).init(arg.outer(caller).make_ref().into());
            }
        }
        self.callee.pass_context(at, frame.context());

        let (func, count, call) = (at.vm.func(id), pushed + N as u32, call_of(at.ip.header()));
        let entry = func.entry.get();
        let has_room = frame.addr().saturating_add(entry.frame_size) <= at.vm.stack.end;
        if !entry.admits(count) || !has_room || func.heat.get() <= 0 {
            std::hint::cold_path();
            if has_room && func.heat.get() > 0 && func.collects_plainly(count) {
                frame.open(id, count, Some(caller), ReturnTo::interpreted(call));
                return Some(Next::rest(Collect {}));
            }
            frame.cell(0).init(id.into());
            return Some(Next::Pause(at.ip.skip(call - at.ip.header().pc), Pause::General));
        }
        frame.open(id, count, Some(caller), ReturnTo::interpreted(call));
        if let Body::Builtin(_) = func.body {
            return Some(Next::rest(Builtin {}));
        }
        frame.local(count).undefine_run(entry.local_count - count);
        at.frame = frame;
        let start = if count == entry.max_args { entry.start } else { entry.start.skip(func.default_entry(count)) };
        Some(begin(at.vm, func, start, count))
    }
}

/// Starts a function whose frame is ready, with so many locals filled.
#[inline(always)]
fn begin(vm: &Vm, func: &Func, start: Ip, filled_locals: u32) -> Next {
    if func.enters_translation(filled_locals) {
        return Next::Pause(start, Pause::Compiled);
    }
    func.prefetch_once_in(&vm.program);
    func.heat.update(|left| left - 1);
    Next::To(start)
}

/// All of a call to a built-in that needs no frame, on `N` arguments that stay where they are.
#[derive(Clone, Copy)]
struct Frameless<C, const N: usize> {
    callee: C,
    args: [Held; N],
}

impl<C: Callee, const N: usize> Form for Frameless<C, N> {
    #[inline(always)]
    fn run(self, at: &mut Running<'_>) -> Option<Next> {
        let func = self.callee.func(at)?;
        let args = ManuallyDrop::new(self.args.map(|arg| ManuallyDrop::into_inner(arg.cell(at.frame).peek())));
        if args.iter().any(Value::is_uninit) {
            return None;
        }
        let result = quick::defined(at.vm.call_frameless(func, &*args))?;
        at.unsettle();
        let out = at.ip.header().out.unwrap_or(AnyOutput::Pushed);
        Some(by_kind!(out: Output => out.put(at, result)))
    }
}

/// Which of the instructions that a [`Call`] stands for is the call itself.
#[inline(always)]
fn call_of(header: Header) -> Pc {
    header.pc + u32::from(header.len) - 1 - u32::from(!matches!(header.out, None | Some(AnyOutput::Pushed)))
}

forms! {
    /// The rest of a [`Call`] that has opened a built-in's frame.
    Builtin {} |at| {
        let (frame, header) = (Frame::at(at.first()), at.ip.header());
        let Some(call) = at.vm.program.builtins[frame.func().0 as usize].call else { return Some(Next::Unfinished) };
        let Some(result) = quick::defined(at.vm.call_builtin(call, frame)) else { return Some(Next::Unfinished) };
        at.unsettle();
        match header.out {
            // PHP that the built-in has run may have had the form replaced by one that stands for less.
            Some(out) if at.ip.header().len == header.len => by_kind!(out: Output => out.put(at, result)),
            _ => resume_after(at.ip.skip(call_of(header) - header.pc), frame, result),
        }
    }

    /// The rest of a [`Call`] that has opened the frame of a function which takes its last arguments as a list.
    Collect {} |at| {
        let frame = Frame::at(at.first());
        let func = at.vm.func(frame.func());
        let (entry, list) = (func.entry.get(), frame.local(func.fixed_params));
        list.init(Array::from_run(list, frame.arg_count() - func.fixed_params).into());
        list.nth(1).undefine_run(entry.local_count - func.fixed_params - 1);
        at.frame = frame;
        begin(at.vm, func, entry.start, func.fixed_params + 1)
    }

    /// An `echo` of a string or an integer into a buffer that only grows.
    Echo { src: Held, pops: u8 } |at| {
        echo(at.vm, src.cell(at.frame)).then_some(())?;
        at.unsettle();
        pops.release(at);
        at.next()
    }
}

#[inline(never)]
fn echo(vm: &mut Vm, text: Cell) -> bool {
    match text.peek().view() {
        View::Str(text) => vm.output.try_buffer(text),
        View::Int(int) => vm.output.try_buffer(itoa::Buffer::new().format(int).as_bytes()),
        _ => false,
    }
}

impl Lowering<'_> {
    pub(super) fn calling(&self) -> Option<Instr> {
        if let Op::InitDynamic { callee } = *self.op() {
            let callee = self.input(callee)?;
            return by_kind!(callee: Input => self.init_alone(Closure(callee)));
        }
        self.call(|args, passed| Some(SetUp(args.checked_sub(passed)?))).or_else(|| match *self.op() {
            Op::PassLocal { local, arg } => {
                self.emit(PassLocal { local: self.held(Src::Local(local))?, arg: self.argument(arg)? })
            }
            Op::PassThis { this, arg } => self.emit(PassThis { this: self.held(this)?, arg: self.argument(arg)? }),
            Op::JumpIfByRef { arg, target } => {
                self.emit(JumpIfByRef { arg: self.argument(arg)?, target: self.distance(target)? })
            }
            Op::InitMethod { object, name } if !matches!(name, Src::Lit(_)) => {
                let (object, name) = self.pair(object, name)?;
                self.init_alone(NamedMethod { object, name, pops: self.pops()? })
            }
            Op::Echo { src } => self.emit(Echo { src: self.held(src)?, pops: self.pops()? }),
            Op::PassResult { arg } => self.emit(PassResult { arg: self.argument(arg)? }),
            _ => None,
        })
    }

    fn argument(&self, arg: ArgSite) -> Option<Argument> {
        (arg.name.is_none() && arg.position < 31)
            .then(|| Argument { callee: self.peek(arg.callee), bit: 1 << arg.position })
    }

    /// The operand of an instruction that only passes a variable or a literal.
    fn passed(&self) -> Option<Held> {
        match *self.op() {
            Op::PassLocal { local, .. } => self.held(Src::Local(local)),
            Op::Push { src: src @ Src::Lit(_) } | Op::PassThis { this: src, .. } => self.held(src),
            _ => None,
        }
    }

    /// The operands of a few such instructions from this one, and the instruction after those.
    fn all_passed(&self) -> Option<(SmallVec<[Held; MAX_ARGS]>, Self)> {
        let mut site = *self;
        let mut passed = SmallVec::new();
        while let Some(arg) = site.passed().filter(|_| passed.len() < MAX_ARGS) {
            passed.push(arg);
            site = site.following()?;
        }
        Some((passed, site))
    }

    /// The form for a few such instructions from this one, and the call that follows them. `callee` gets
    /// the number of the call's arguments, and how many those instructions pass.
    fn call<C: Callee>(&self, callee: impl FnOnce(u32, u32) -> Option<C>) -> Option<Instr> {
        let (passed, site) = self.all_passed()?;
        let Op::Call { args: count @ ..31, result } = *site.op() else { return None };
        let callee = callee(count, passed.len() as u32)?;
        let (out, fused) = if result.is_pushed() { (Some(site.output().0), site.output().1) } else { (None, site) };
        let mut instr = match passed[..] {
            [] => fused.emit(Call { callee, args: [] }),
            [a] => fused.emit(Call { callee, args: [a] }),
            [a, b] => fused.emit(Call { callee, args: [a, b] }),
            [a, b, c] => fused.emit(Call { callee, args: [a, b, c] }),
            _ => None,
        }?;
        instr.header.out = out;
        Some(instr)
    }

    fn init_alone(&self, callee: impl Callee) -> Option<Instr> {
        let tests_by_ref =
            self.following().is_some_and(|next| matches!(next.op(), Op::JumpIfByRef { arg, .. } if arg.callee == 1));
        self.emit(Init { callee, tests_by_ref })
    }

    /// Sets a call up, and makes it too if that is simple.
    fn init(&self, callee: impl Callee) -> Option<Instr> {
        let whole = self.following().and_then(|next| next.call(|args, passed| (args == passed).then_some(callee)));
        whole.or_else(|| self.init_alone(callee))
    }

    /// For an `InitCall` that has found its function.
    pub(crate) fn function(&self, site: &GlobalSite, func: &Func) -> Option<Instr> {
        match site.unqualified() {
            None if site.own.is_permanent => {
                let callee = Plain(func.id);
                self.intrinsic((), func).or_else(|| self.frameless(callee, func)).or_else(|| self.init(callee))
            }
            _ if !site.has_fallen_back() && self.func.is_sure_of(func) => self.init(Plain(func.id)),
            None => self.init(Declared(site.own.cell())),
            Some(name) => {
                let is_library = site.fallback.as_ref().is_some_and(|(global, _)| global.is_permanent);
                if !is_library || !site.has_fallen_back() {
                    return self.init(name);
                }
                self.intrinsic(name, func).or_else(|| self.frameless(name, func)).or_else(|| self.init(name))
            }
        }
    }

    fn frameless(&self, callee: impl Callee, func: &Func) -> Option<Instr> {
        let Body::Builtin(builtin) = func.body else { return None };
        let (passed, call) = self.following()?.all_passed()?;
        let Op::Call { args, result } = *call.op() else { return None };
        let is_whole = args as usize == passed.len() && result.is_pushed();
        if builtin.frameless.is_none() || !is_whole || !func.takes_as_they_lie(args, |_| false) || !self.is_first_try()
        {
            return None;
        }
        let (out, fused) = call.output();
        let mut instr = match passed[..] {
            [a] => fused.emit(Frameless { callee, args: [a] }),
            [a, b] => fused.emit(Frameless { callee, args: [a, b] }),
            [a, b, c] => fused.emit(Frameless { callee, args: [a, b, c] }),
            _ => None,
        }?;
        instr.header.out = Some(out);
        Some(instr)
    }

    fn intrinsic(&self, name: impl MeansBuiltin, func: &Func) -> Option<Instr> {
        let (Body::Builtin(builtin), true) = (func.body, self.is_first_try()) else { return None };
        let (src, call) = (self.following()?.passed()?, self.following()?.following()?);
        let (out, fused) =
            matches!(call.op(), Op::Call { args: 1, result } if result.is_pushed()).then(|| call.output())?;
        by_kind!(out: Output => match builtin.intrinsic? {
            Intrinsic::Strlen => fused.emit(Length { name, tag: Tag::Str, src, out }),
            Intrinsic::Count => fused.emit(Length { name, tag: Tag::Array, src, out }),
            Intrinsic::TypeTest(mask) => fused.emit(TypeTest { name, tags: Tags::of(mask), src, out }),
            _ => None,
        })
    }

    /// For an `InitMethod` that has found an instance method for objects whose headers name a class.
    pub(crate) fn method(&self, vm: &Vm, class: ClassId, func: FuncId) -> Option<Instr> {
        let Op::InitMethod { object, name: Src::Lit(_) } = *self.op() else { return None };
        vm.program.site_cache.insert(self.site(), class, func.0);
        if object == Src::This && self.decl.kind == FunctionKind::Closure {
            return self.init_alone(Method { object: Bound, class, func });
        }
        let object = self.input(object)?;
        by_kind!(object: Input => self.init(Method { object, class, func }))
    }

    /// For an `InitStatic` that has found its method in a class.
    pub(crate) fn static_method(&self, vm: &Vm, named: &ClassRef, class: &Class, func: &Func) -> Option<Instr> {
        let is_static = func.modifiers.is_static;
        match named {
            ClassRef::Named(_) | ClassRef::Static if is_static => {
                self.init(Static(func.id, self.named_class(vm, named, class)?))
            }
            ClassRef::SelfClass | ClassRef::Parent if self.decl.kind == FunctionKind::Method => {
                self.init(Forwarded { func: func.id, is_static })
            }
            _ => None,
        }
    }

    /// For a `MakeClosure` that has found its function.
    pub(crate) fn closure(&self, func: &Func, captures: u32) -> Option<Instr> {
        self.emit(MakeClosure { func: func.id, captures, is_static: func.decl.modifiers.is_static })
    }

    pub(crate) fn new_object(&self, class: NamedClass, constructor: FuncId) -> Option<Instr> {
        self.emit(New { class, constructor })
    }
}
