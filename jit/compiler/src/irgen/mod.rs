//! Generating IR from a region's bytecode.
//!
//! Each instruction asks for what it [needs](Builder::need) to know of its inputs. Given that, it
//! becomes inline code for its common case, with an exit for the rest. Otherwise it **punts**: its IR
//! is taken back, and it gets [general] code. So the result is right whatever the guards
//! say, and the selectors only have to choose guards that make it fast.
//!
//! An instruction does all that can exit before anything that shows, and leaves its operands on the
//! stack until it [finishes](Builder::finish). An exit then simply runs it again in the interpreter.

mod arithmetic;
mod array_literals;
mod builder;
mod callees;
mod calls;
mod classes;
mod compare;
mod containers;
mod dynamic_props;
mod elements;
mod exits;
mod flow;
mod frameless;
mod general;
mod generators;
mod globals;
mod implicit;
mod intrinsics;
mod iterate;
mod loops;
mod members;
mod operands;
mod premises;
mod probe;
mod props;
mod provenance;
mod references;
mod state;
mod string_offsets;
mod switch;
mod unpacking;
mod verify;

use builder::Builder;
use howdah_bytecode::{BinaryOp, Member, Op as Bytecode, Src, StepOp};
use howdah_runtime::class::closure;
pub use probe::{Probe, Probed};
pub use provenance::{Origin, Provenance, Role};

use crate::context::Context;
use crate::ir::{Alias, ExitKind, Graph, Helper, Op};
use crate::region::Region;
use crate::select::inline::Decision;
use crate::types::{Constraint, Type};

/// Why an instruction gets no special code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Punt {
    /// It would, if an input's type were known.
    UnknownInput,
    Unsupported,
}

type Result<T = ()> = std::result::Result<T, Punt>;

/// Turns a missing fact into a punt.
trait OrPunt<T> {
    fn or_punt(self) -> Result<T>;
}

impl<T> OrPunt<T> for Option<T> {
    fn or_punt(self) -> Result<T> {
        self.ok_or(Punt::Unsupported)
    }
}

fn supported(is_supported: bool) -> Result {
    is_supported.then_some(()).or_punt()
}

pub struct Generated {
    pub graph: Graph,
    /// That of the region, and of all that has been inlined.
    pub cost: u32,
    pub inlining: Vec<Decision>,
    pub provenance: Option<Provenance>,
}

/// Calls are inlined only if `inlines`. Given a `provenance`, it fills that in.
pub fn generate(context: Context<'_>, region: &Region, inlines: bool, provenance: Option<Provenance>) -> Generated {
    let mut builder = Builder::new(context, region.key);
    (builder.inlines, builder.provenance) = (inlines, provenance);
    builder.total_cost = region.cost(builder.func());
    builder.prologue();
    builder.region(region, 1.0);
    builder.finish_safepoints();
    Generated {
        graph: builder.graph,
        cost: builder.total_cost,
        inlining: builder.decisions,
        provenance: builder.provenance,
    }
}

impl Builder<'_> {
    /// Special code for the instruction.
    fn special(&mut self, op: &Bytecode) -> Result {
        match *op {
            Bytecode::Push { src } => self.read(src).map(|value| self.finish_copy(src, value))?,
            Bytecode::PushQuiet { local } | Bytecode::Capture { local } => {
                let (_, value) = self.variable(local)?;
                let value = if matches!(op, Bytecode::Capture { .. }) { value } else { self.or_null(value) };
                self.finish_copy(Src::Local(local), value);
            }
            Bytecode::TakeLocal { local } => {
                let (slot, uninit) = (self.local_slot(local), self.constant(Type::UNINIT));
                let value = self.load(slot);
                self.store(slot, uninit);
                self.finish_with(value);
            }
            Bytecode::Drop { count } => (0..count).for_each(|_| self.drop_top()),
            Bytecode::DropUnder { .. } => {
                let top = self.take(0);
                self.finish_with(top);
            }
            Bytecode::Pull { depth } => self.pull(depth),

            Bytecode::SetLocal { local, src, .. } => {
                let value = self.read(src)?;
                let (place, old) = self.assignable(local, self.ty(value))?;
                let value = self.own(src, value);
                self.assign(place, old, value);
            }
            Bytecode::ModifyLocal { local, op, src, .. } => {
                let operand = self.read(src)?;
                let new = if op == BinaryOp::Concat { Type::STR } else { Type::MIXED };
                let (place, old) = self.assignable(local, new)?;
                self.modify(place, old, op, operand, false)?;
            }
            Bytecode::StepLocal { local, op, .. } => {
                // The type stays, so no typed property that shares the variable can object.
                self.variable(local).and_then(|(place, old)| self.step(place, old, op))?
            }
            Bytecode::UnsetLocal { local } => {
                let uninit = self.constant(Type::UNINIT);
                self.rebind(local, uninit);
            }
            Bytecode::IssetLocal { local } => self.variable(local).map(|(_, value)| self.finish_isset(value))?,
            Bytecode::RefLocal { local } => self.make_ref(local).map(|reference| self.finish_with(reference))?,
            Bytecode::BindLocal { local, keep: false } => {
                let top = self.top(0);
                let top = self.expect_only(top, Type::REF)?;
                self.narrow(self.top_slot(0), top);
                let reference = self.take(0);
                self.rebind(local, reference);
            }
            Bytecode::AssertLocal { local, mask } => self.assert_local(local, mask),
            Bytecode::JumpIfStatic { index, target } => self.static_variable(index).map(|_| self.next = target.0)?,
            Bytecode::BindStatic { local, index } => {
                let reference = self.static_variable(index)?;
                self.inc_ref(reference);
                self.rebind(local, reference);
            }
            Bytecode::BindCapture { local, index } => {
                let closure = self.load(self.context_slot());
                let value = self.load_slot_of(closure, closure::CAPTURES + index, Alias::Fixed, Type::VARIABLE);
                self.inc_ref(value);
                self.rebind(local, value);
            }
            Bytecode::HasThis => {
                let has_this = self.bound().map(|bound| self.is(bound, Type::OBJECT))?;
                self.finish_with(has_this);
            }

            Bytecode::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs)?,
            Bytecode::Compare { op, lhs, rhs } => self
                .read_pair(lhs, rhs)
                .and_then(|(lhs, rhs)| self.compare(op, lhs, rhs))
                .map(|it| self.finish_with(it))?,
            Bytecode::Not { src } => {
                let truth = self.read(src).and_then(|value| self.truth(value))?;
                let negated = self.not(truth);
                self.finish_with(negated);
            }
            Bytecode::BitNot { src } => self.bit_not(src)?,
            Bytecode::Cast { to, src } => self.cast(to, src)?,
            Bytecode::Concat { count } => self.concat(count)?,

            Bytecode::Jump { target } => self.next = target.0,
            Bytecode::JumpIf { src, target } | Bytecode::JumpUnless { src, target } => {
                let truth = self.read(src).and_then(|value| self.truth(value))?;
                self.finish_branch(truth, matches!(op, Bytecode::JumpIf { .. }), target);
            }
            Bytecode::JumpIfNull { src, target } | Bytecode::JumpUnlessNull { src, target } => {
                let is_null = self.read(src).map(|value| self.is(value, Type::NULL))?;
                self.finish_branch(is_null, matches!(op, Bytecode::JumpIfNull { .. }), target);
            }
            Bytecode::Switch { src, ref table } => self.switch(src, table)?,
            Bytecode::LoopHead => {
                let exit = self.exit(ExitKind::Interrupt);
                self.emit_with_exit(Op::Poll(true), &[], Type::NEVER, exit);
            }

            Bytecode::NewList { count } => self.new_list(count)?,
            Bytecode::NewShape { ref keys } => self.new_shape(keys)?,
            Bytecode::AddElem { key, value } => self.add_elem(key, value)?,
            Bytecode::AddSpread { src } => self.add_spread(src)?,
            Bytecode::IterInit { by_ref: false, .. } => self.iter_init()?,
            Bytecode::IterNext { value, key, done } => self.iter_next(value, key, done)?,
            Bytecode::IterNextRef { value, key, done } => self.iter_next_ref(value, key, done)?,
            Bytecode::CreateGenerator => self.create_generator()?,
            Bytecode::Yield { key, value } => self.yield_value(key, value)?,
            Bytecode::YieldFrom => self.yield_from()?,

            Bytecode::InitCall { .. } => self.init_call()?,
            Bytecode::InitMethod { object, name: Src::Lit(name) } => self.init_method(object, name)?,
            Bytecode::InitMethod { object, name } => self.init_named_method(object, name)?,
            Bytecode::InitStatic { ref class, name: Src::Lit(name) } => self.init_static(class, name)?,
            Bytecode::InitDynamic { callee } => self.init_dynamic(callee)?,
            Bytecode::New { ref class } => self.new_object(class)?,
            Bytecode::PassLocal { local, arg } if self.is_by_ref(arg)? => {
                self.make_ref(local).map(|reference| self.finish_with(reference))?
            }
            Bytecode::PassLocal { local, .. } => {
                self.read(Src::Local(local)).map(|value| self.finish_copy(Src::Local(local), value))?
            }
            Bytecode::PassThis { this, arg } => {
                supported(!self.is_by_ref(arg)?)?;
                self.read(this).map(|value| self.finish_copy(this, value))?
            }
            Bytecode::JumpIfByRef { arg, target } => {
                self.next = if self.is_by_ref(arg)? { target.0 } else { self.next }
            }
            Bytecode::PassResult { arg } => {
                supported(!self.is_by_ref(arg)?)?;
                self.read(Src::Pop)?;
            }
            Bytecode::Call { args, result } => self.call(args, result)?,
            Bytecode::Unpack { src, arg } => self.unpack(src, arg)?,
            Bytecode::CallWith { ref args, result } => self.call_unpacking(args, result)?,
            Bytecode::MakeClosure { ref body, captures } => self.make_closure(body, captures)?,

            Bytecode::JumpIfPassed { param, target } => {
                let value = self.load(self.local_slot(param));
                self.demand(value, Constraint::CountednessAndInit);
                let is_missing = self.is(value, Type::UNINIT);
                self.finish_branch(is_missing, false, target);
            }
            Bytecode::VerifyParam { param } => self.verify_param(param)?,
            Bytecode::VerifyReturn => self.verify_return()?,
            Bytecode::Return { src } => self.return_value(src)?,

            Bytecode::Constant { .. } => self.global_constant()?,
            Bytecode::ClassConstant { ref class, name: Src::Lit(name) } => self.class_constant(class, name)?,
            Bytecode::ClassName { ref class } => self.class_name(class)?,
            Bytecode::InstanceOf { src, ref class } => self.instance_of(src, class)?,
            Bytecode::Clone { src } => self.clone_object(src)?,

            Bytecode::Include { kind, src } if kind.is_once() && self.is_irregular() => {
                let path = self.read(src).and_then(|path| self.check(path, Type::STR))?;
                let has_included = self.helper(Helper::HasIncluded, &[path], Type::BOOL);
                self.or_general(has_included);
                let result = self.constant(Type::bool(true));
                self.finish_with(result);
            }
            Bytecode::Silence { saved } => {
                let level = self.emit(Op::Silence, &[], Type::INT);
                self.rebind(saved, level);
            }
            Bytecode::Unsilence { saved } => {
                let level = self.load(self.local_slot(saved));
                let level = self.refine(level, Type::INT);
                self.emit(Op::Unsilence, &[level], Type::NEVER);
            }

            _ => match *op.member().or_punt()? {
                Member::Elem(base, key) => self.element(op, base, Some(key))?,
                Member::Append(base) => self.element(op, base, None)?,
                Member::Prop(base, Src::Lit(name)) => self.instance_prop(op, base, name)?,
                Member::Prop(base, name) => self.prop_by_name(op, base, name)?,
                Member::Static(ref class, Src::Lit(name)) => self.static_prop(op, class, name)?,
                Member::Global(Src::Lit(name)) => self.global(op, name)?,
                Member::Global(name) => self.variable_by_name(op, name, true)?,
                Member::Var(name) => self.variable_by_name(op, name, false)?,
                _ => return Err(Punt::Unsupported),
            },
        }
        Ok(())
    }
}

fn step_size(op: StepOp) -> i64 {
    if op.is_increment() { 1 } else { -1 }
}
