//! Carries out any instruction, in full. The fast path and compiled code both fall back on this.
//!
//! An instruction leaves each cell that it pops either in place or undefined, so the stack is whole
//! wherever it throws. Once it has its value, [`Vm::deliver`] releases those cells and pushes that.

mod arrays;
mod calls;
mod classes;
mod element;
pub mod generator;
mod iterate;
mod member;
mod operands;
mod signature;
mod string_offset;

use howdah_bytecode::{BinaryOp, CallResult, JumpTable, LiteralKey, Local, Op, Pc, Src, StepOp, Target};

pub(crate) use iterate::Traversal;
pub use iterate::next_by_ref;
use operands::Instruction;

use crate::heap::{Cell, Interrupts, ReturnTo};
use crate::vm::{Scope, Unwind};
use crate::*;

/// What the interpreter's driver does next.
pub(crate) enum Flow {
    /// Goes on from the VM's position.
    Moved,
    /// Hands the running frame, which is at its function's entry, to the translation for that.
    Compiled,
    /// Ends the run with this result.
    Finished(Value),
    /// Has compiled frames make way.
    Suspend,
}

/// Whether an instruction that looks something up should leave the interpreter a form with the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Forms {
    Wanted,
    /// It is being run for compiled code.
    Unused,
}

/// What an instruction has come to.
pub(crate) enum Outcome {
    /// It is done, and has dealt with the stack itself.
    Jump(Pc),
    /// It has its value, or will have once some PHP has run.
    Step(Step),
    /// It has entered or left a frame.
    Flow(Flow),
}

impl<T: Into<Value>> From<T> for Outcome {
    #[inline(always)]
    fn from(value: T) -> Self {
        Self::Step(Step::Done(value.into()))
    }
}

impl Vm {
    /// Runs the instruction at the VM's position.
    pub(crate) fn step(&mut self) -> Result<Flow> {
        self.interpreted += 1;
        let outcome = self.execute(Forms::Wanted)?;
        self.conclude(outcome)
    }

    #[inline]
    pub(crate) fn execute(&mut self, forms: Forms) -> Result<Outcome> {
        let func = self.func(self.frame.func()).clone();
        let mut instruction = Instruction { forms, ..Instruction::at(self, &func) };
        instruction.vm.program.trail.note_with(|trail| {
            trail.note(instruction.op);
            trail.note(&func.decl.code);
            trail.note(&instruction.code.depths);
            trail.note(&instruction.code.depths.as_slice()[instruction.pc as usize]);
        });
        instruction.execute()
    }

    /// Gives the instruction at the VM's position the value that it was waiting for.
    pub(crate) fn deliver(&mut self, value: Value) -> Result<Outcome> {
        let func = self.func(self.frame.func()).clone();
        Instruction::at(self, &func).deliver(value)
    }

    /// Checks the types of the running function's first few arguments.
    pub(crate) fn verify_params(&mut self, func: &std::rc::Rc<Func>, count: u32) -> Result<()> {
        let frame = self.frame;
        let mut passed = (0..count).filter(|&param| !frame.local(param).peek().is_uninit());
        passed.try_for_each(|param| Instruction::at(self, func).verify_param(Local(param)))
    }

    pub(crate) fn finish_instruction(&mut self, value: Value) -> Result<Flow> {
        let value = match self.classes.held_guards.is_empty() {
            true => value,
            false => match self.go_on_after_accessor(value)? {
                Step::Done(value) => value,
                pending => return self.complete(pending),
            },
        };
        let outcome = self.deliver(value)?;
        self.conclude(outcome)
    }

    #[inline(always)]
    fn conclude(&mut self, outcome: Outcome) -> Result<Flow> {
        match outcome {
            Outcome::Jump(next) => self.advance(next),
            Outcome::Step(step) => self.complete(step),
            Outcome::Flow(flow) => Ok(flow),
        }
    }

    /// Moves on from a finished instruction. Interrupts are served first, and count as part of it.
    #[inline(always)]
    pub(crate) fn advance(&mut self, next: Pc) -> Result<Flow> {
        if Interrupts::any() {
            return self.serve_after_instruction(next);
        }
        self.at = ReturnTo::interpreted(next);
        Ok(Flow::Moved)
    }

    #[cold]
    fn serve_after_instruction(&mut self, next: Pc) -> Result<Flow> {
        let (frame, pc) = self.position();
        let func = self.func(frame.func()).clone();
        // PHP must not run while a chain's base is on the stack.
        let code = func.code().filter(|_| !matches!(func.decl.code[pc as usize], Op::Dim { .. }));
        if let Some(code) = code {
            self.serve_interrupts().inspect_err(|_| {
                // Unwinding expects the stack to be as deep as it was before the instruction.
                let (before, after) = (code.depth(pc), code.depth(next));
                (before..after).for_each(|depth| code.stack_cell(frame, depth).clear());
                (after..before).for_each(|depth| code.stack_cell(frame, depth).init(Value::UNINIT));
            })?;
        }
        self.at = ReturnTo::interpreted(next);
        if code.is_some() && self.take_stale() {
            return self.suspend_compiled(|_| Ok(Flow::Moved));
        }
        Ok(Flow::Moved)
    }
}

impl Instruction<'_> {
    fn execute(&mut self) -> Result<Outcome> {
        let outcome = match *self.op {
            Op::Push { src } => self.read(src)?.into(),
            Op::Drop { count } => {
                (0..count).for_each(|below| self.peek(below).clear());
                ().into()
            }
            Op::DropUnder { .. } => return Ok(self.keep(self.peek(0).take())),
            Op::Pull { depth } => {
                let pulled = (0..=depth).fold(Value::UNINIT, |above, below| self.peek(below).replace(above));
                self.peek(0).init(pulled);
                Outcome::Jump(self.pc + 1)
            }

            Op::PushQuiet { local } => self.local(local).read().or_null().into(),
            Op::Capture { local } => self.local(local).read().into(),
            Op::TakeLocal { local } => return Ok(self.keep(self.local(local).take())),
            Op::SetLocal { local, src, .. } => {
                let value = self.read(src)?;
                self.assign(self.local(local), value)?.into()
            }
            Op::ModifyLocal { local, op, src, .. } => self.modify_local(local, op, src)?.into(),
            Op::StepLocal { local, op, .. } => {
                let old = self.read(Src::Local(local))?;
                self.step_cell(self.local(local), None, old, op)?.into()
            }
            Op::UnsetLocal { local } => self.replace_local(local, Value::UNINIT),
            Op::IssetLocal { local } => (!self.local(local).target().peek().is_null()).into(),
            Op::RefLocal { local } => return Ok(self.keep(self.local(local).make_ref().into())),
            Op::BindLocal { local, .. } => match self.reference_to_bind(self.peek(0))? {
                Ok(reference) => {
                    self.local(local).set((&reference).into());
                    reference.into()
                }
                Err(value) => self.assign(self.local(local), value)?.into(),
            },
            Op::AssertLocal { .. } => ().into(),
            Op::JumpIfStatic { index, target } => {
                self.specialize(|site| site.static_variable(self.func.static_slot(index)?));
                self.branch(self.static_variable(index).is_some(), target)
            }
            Op::DefineStatic { index } => self.define_static(index),
            Op::BindStatic { local, index } => {
                self.replace_local(local, self.static_variable(index).unwrap_or_default())
            }
            Op::BindCapture { local, index } => {
                self.replace_local(local, self.closure_slot(class::closure::CAPTURES + index))
            }
            Op::HasThis => self.context().as_object().is_some().into(),
            Op::Globals => self.vm.defined_variables(Scope::Global).into(),

            Op::Binary { op, lhs, rhs } => match self.read_pair(lhs, rhs)? {
                (mut lhs, rhs) if op == BinaryOp::Concat && lhs.as_str().is_some() => {
                    let rhs = self.vm.to_str(&rhs)?;
                    lhs.as_str_mut().into_iter().for_each(|lhs| lhs.push(&rhs));
                    lhs.into()
                }
                (lhs, rhs) => self.vm.binary(op, &lhs, &rhs)?.into(),
            },
            Op::Compare { op, lhs, rhs } => {
                let (lhs, rhs) = self.read_pair(lhs, rhs)?;
                self.vm.compare_op(op, &lhs, &rhs)?.into()
            }
            Op::Not { src } => (!self.truth(src)?).into(),
            Op::BitNot { src } => self.read(src).and_then(|value| self.vm.bit_not(&value))?.into(),
            Op::Cast { to, src } => self.read(src).and_then(|value| self.vm.cast(to, &value))?.into(),
            Op::Concat { count } => self.concat(count)?.into(),

            Op::Jump { target } => Outcome::Jump(target.0),
            Op::JumpIf { src, target } => self.truth(src).map(|truth| self.branch(truth, target))?,
            Op::JumpUnless { src, target } => self.truth(src).map(|truth| self.branch(!truth, target))?,
            Op::JumpIfNull { src, target } => self.read(src).map(|value| self.branch(value.is_null(), target))?,
            Op::JumpUnlessNull { src, target } => self.read(src).map(|value| self.branch(!value.is_null(), target))?,
            Op::Switch { src, ref table } => {
                self.specialize(|site| site.switch(src, table));
                Outcome::Jump(switch_target(table, &self.read_quietly(src)).unwrap_or(self.pc + 1))
            }
            Op::LoopHead => {
                self.vm.warm(self.func, Heat::Loop)?;
                Outcome::Jump(self.pc + 1)
            }
            Op::Throw { rethrow } => return Err(self.throw(rethrow)),
            Op::ChainException { pending } => {
                if let (Some(exception), Ok(pending)) =
                    (self.peek(0).peek().as_object(), self.local(pending).take().into_object())
                    && self.vm.class_of(&pending).is_throwable()
                {
                    self.vm.chain_exception(exception, pending);
                }
                Outcome::Jump(self.pc + 1)
            }
            Op::NoMatch { src } => return Err(self.no_match(src)),
            Op::Raise { message } => return Err(self.vm.error(&*self.func.decl.name_at(message))),

            Op::NewList { count } => self.new_list(count).into(),
            Op::NewShape { ref keys } => self.new_shape(keys).into(),
            Op::AddElem { key, value } => self.add_elem(key, value)?,
            Op::AddSpread { src } => self.add_spread(src)?,

            Op::Dim { ref member, mode, .. } => Outcome::Step(self.dim(member, mode)?),
            Op::Get { ref member, mode, .. } => Outcome::Step(self.get(member, mode)?),
            Op::Isset { ref member, .. } => Outcome::Step(self.isset(member, false)?),
            Op::Empty { ref member, .. } => {
                Outcome::Step(self.isset(member, true)?.then(self.vm, |_, set| Ok(Step::done(!set.to_bool())))?)
            }
            Op::Set { ref member, value, .. } => {
                Outcome::Step(self.read(value).and_then(|value| self.set(member, value))?)
            }
            Op::Modify { ref member, op, value, .. } => Outcome::Step(self.modify(member, op, value)?),
            Op::Step { ref member, op, .. } => Outcome::Step(self.step_member(member, op)?),
            Op::Unset { ref member, .. } => Outcome::Step(self.unset(member)?),
            Op::RefMember { ref member, .. } => Outcome::Step(self.ref_member(member)?),
            Op::BindMember { ref member, value, .. } => Outcome::Step(self.bind_member(member, value)?),

            Op::IterInit { by_ref, keyed } => self.iter_init(by_ref, keyed)?,
            Op::IterNext { .. } | Op::IterNextRef { .. } => self.iter_next()?,

            Op::InitCall { name } => self.init_call(name).map(|callee| self.set_up(callee))?,
            Op::InitMethod { object, name } => self.init_method(object, name).map(|callee| self.set_up(callee))?,
            Op::InitStatic { ref class, name } => self.init_static(class, name).map(|callee| self.set_up(callee))?,
            Op::InitDynamic { callee } => {
                let callee = self.read(callee)?;
                self.vm.dynamic_callee(&callee).map(|callee| self.set_up(callee))?
            }
            Op::InitParentHook { name, hook } => self.init_parent_hook(name, hook).map(|callee| self.set_up(callee))?,
            Op::New { ref class } => self.new_object(class)?,
            Op::PassLocal { local, arg } if self.is_by_ref(arg) => self.keep(self.local(local).make_ref().into()),
            Op::PassLocal { local, .. } => self.read(Src::Local(local))?.into(),
            Op::PassThis { this, arg } if self.is_by_ref(arg) => {
                let this = self.read(this)?;
                self.keep(crate::Ref::new(this).into())
            }
            Op::PassThis { this, .. } => self.read(this)?.into(),
            Op::JumpIfByRef { arg, target } => self.branch(self.is_by_ref(arg), target),
            Op::PassResult { arg } => self.pass_result(arg)?,
            Op::Unpack { src, arg } => self.unpack(src, arg)?.into(),
            Op::Call { args, .. } => Outcome::Flow(self.call(args)?),
            Op::CallWith { ref args, .. } => Outcome::Step(self.call_with(args)?),
            Op::MakeCallable => self.vm.closure_of(self.take_callee(1))?.into(),
            Op::MakeClosure { ref body, captures } => self.make_closure(body, captures)?.into(),

            Op::JumpIfPassed { param, target } => self.branch(!self.local(param).peek().is_uninit(), target),
            Op::VerifyParam { param } => self.verify_param(param)?.into(),
            Op::VerifyReturn => self.verify_return().map(|()| Outcome::Jump(self.pc + 1))?,
            Op::NoReturn => return Err(self.no_return()),
            Op::Return { src } => Outcome::Flow(self.read(src).and_then(|value| self.return_value(value))?),
            Op::ReturnRef => Outcome::Flow(self.return_ref()?),

            Op::CreateGenerator => Outcome::Flow(self.create_generator()?),
            Op::Yield { key, value } => Outcome::Flow(self.yield_value(key, value)?),
            Op::YieldFrom => self.yield_from()?,

            Op::Constant { name } => self.constant(name)?.into(),
            Op::ClassConstant { ref class, name } => self.class_constant(class, name)?.into(),
            Op::ClassName { ref class } => self.class_name(class)?.into(),
            Op::InstanceOf { src, ref class } => self.instance_of(src, class)?.into(),
            Op::Clone { src } => Outcome::Step(self.clone_object(src)?),
            Op::DeclareFunction { ref body } => self.vm.declare_function(body)?.into(),
            Op::DeclareClass { ref class, hoisted } => self.declare_class(class, hoisted)?.into(),
            Op::DeclareConstant { name, ref origin } => {
                self.vm.declare_constant(&self.func.decl.name_at(name), self.peek(0).read(), origin)?.into()
            }

            Op::Echo { src } => self.read_str(src).and_then(|text| self.vm.echo(&text))?.into(),
            Op::Include { kind, src } => {
                let operand = self.read_str(src)?;
                match self.vm.load(kind, &operand)? {
                    Ok(unit) => {
                        let (scope, context) = (self.vm.scope_of(self.frame), self.context());
                        Outcome::Flow(self.vm.enter_unit(&unit, scope, self.func.scope, context, false)?)
                    }
                    Err(result) => Outcome::Step(result),
                }
            }
            Op::Silence { saved } => {
                self.local(saved).set(self.vm.errors.silence().into());
                ().into()
            }
            Op::Unsilence { saved } => {
                self.vm.errors.unsilence(&self.local(saved).peek());
                ().into()
            }
        };
        match outcome {
            Outcome::Step(Step::Done(value)) => self.deliver(value),
            outcome => Ok(outcome),
        }
    }

    #[inline(always)]
    fn deliver(&mut self, value: Value) -> Result<Outcome> {
        match *self.op {
            Op::IterNext { .. } | Op::IterNextRef { .. } => self.iter_fetch_yielded(),
            Op::IterInit { .. } => Ok(self.begin_iterating(value)),
            Op::YieldFrom => self.continue_delegating(),
            Op::Call { result: CallResult::Ref, .. } | Op::CallWith { result: CallResult::Ref, .. } => {
                Ok(self.keep(value))
            }
            Op::Dim { .. } => Ok(self.keep(value)),
            Op::RefMember { .. } => Ok(self.keep(value.into_reference().unwrap_or_else(Ref::new).into())),
            _ => Ok(self.keep(value.into_read())),
        }
    }

    #[inline(always)]
    fn branch(&self, is_taken: bool, target: Target) -> Outcome {
        Outcome::Jump(if is_taken { target.0 } else { self.pc + 1 })
    }

    fn replace_local(&self, local: Local, value: Value) -> Outcome {
        self.local(local).set(value);
        Outcome::Jump(self.pc + 1)
    }

    fn modify_local(&mut self, local: Local, op: BinaryOp, src: Src) -> Result<Value> {
        let operand = self.read(src)?;
        let cell = self.local(local);
        if op == BinaryOp::Concat && append_in_place(cell, &operand) {
            return Ok(cell.read());
        }
        let old = self.read(Src::Local(local))?;
        let new = self.modified(cell, op, old, &operand)?;
        self.assign(cell, new)
    }

    /// The result of an operator, which the caller is about to store in the cell that `old` came from. A string or
    /// an array that only the cell holds grows where it is.
    fn modified(&mut self, cell: Cell, op: BinaryOp, mut old: Value, operand: &Value) -> Result<Value> {
        let let_go_of = |old: &Value| {
            let held = cell.target().peek();
            // Converting the operand may have run PHP that has stored something else.
            if (held.tag(), held.payload()) == (old.tag(), old.payload()) {
                cell.target().set(Value::NULL);
            }
        };
        match (op, old.tag(), operand.as_array()) {
            (BinaryOp::Concat, Tag::Str, _) => {
                let more = self.vm.to_str(operand)?;
                self.vm.reserve(more.len(), 1)?;
                let_go_of(&old);
                old.as_str_mut().into_iter().for_each(|string| string.push(&more));
            }
            (BinaryOp::Add, Tag::Array, Some(more)) => {
                let_go_of(&old);
                old.as_array_mut().into_iter().for_each(|array| array.unite(more));
            }
            _ => return self.vm.binary(op, &old, operand),
        }
        Ok(old)
    }

    /// Stores `old` plus or minus one in a cell that stays put, and returns the expression's value.
    fn step_cell(
        &mut self,
        cell: Cell,
        prop: Option<&std::rc::Rc<class::Prop>>,
        old: Value,
        op: StepOp,
    ) -> Result<Value> {
        let new = self.vm.step_value(op, &old)?;
        if let Ok(reference) = cell.get().into_reference() {
            self.vm.check_ref_step(&reference, &old, &new, op)?;
        }
        let new = match prop {
            Some(prop) => {
                self.vm.check_prop_step(prop, &old, &new, op)?;
                self.vm.assign_prop_cell(prop, cell, new, self.func.decl.strict_types)?
            }
            None => self.assign(cell, new)?,
        };
        Ok(if op.is_postfix() { old } else { new })
    }

    fn concat(&mut self, count: u32) -> Result<Str> {
        let parts = (0..count).rev().map(|below| self.peek(below).take()).collect::<smallvec::SmallVec<[Value; 8]>>();
        self.vm.concat(&parts)
    }

    fn throw(&mut self, rethrow: bool) -> Thrown {
        match self.peek(0).read().into_object() {
            Ok(exception) if self.vm.class_of(&exception).is_throwable() => self.vm.throw_object(exception),
            Ok(_) => self.vm.error("Cannot throw objects that do not implement Throwable"),
            Err(_) if rethrow => self.vm.start_unwinding(Unwind::Close),
            Err(_) => self.vm.error("Can only throw objects"),
        }
    }

    fn no_match(&mut self, src: Src) -> Thrown {
        let value = self.read_quietly(src);
        let is_shown = match value.view() {
            View::Array(_) | View::Resource(_) => false,
            View::Object(object) => self.vm.class_of(object).is_enum(),
            View::Str(_) if self.vm.ini.get("zend.exception_string_param_max_len") == Some(b"0") => false,
            _ => !self.vm.ini.flag("zend.exception_ignore_args"),
        };
        let shown =
            if is_shown { self.vm.describe_value(&value) } else { format!("of type {}", self.vm.debug_type(&value)) };
        self.vm.throw("UnhandledMatchError", format!("Unhandled match case {shown}"))
    }
}

impl Vm {
    /// Joins values as strings.
    pub fn concat(&mut self, parts: &[Value]) -> Result<Str> {
        let guess = parts.iter().map(|part| part.as_str().map_or(12, |part| part.len())).sum();
        self.reserve(guess, 1)?;
        let mut joined = Str::with_capacity(guess);
        for part in parts {
            match part.as_str() {
                Some(part) => joined.push(part),
                None => joined.push(&self.to_str(part)?),
            }
        }
        Ok(joined)
    }
}

/// Appends to the string in a cell, where that can neither fail nor run PHP.
#[inline]
pub(crate) fn append_in_place(cell: Cell, operand: &Value) -> bool {
    cell.target().update(|value| {
        match (value.as_str_mut(), operand.view()) {
            (Some(string), View::Str(more)) => string.push(more),
            (Some(string), View::Int(more)) => string.push_int(more),
            _ => return false,
        }
        true
    })
}

/// Where a `Switch` goes, unless it falls through.
pub fn switch_target(table: &JumpTable, value: &Value) -> Option<Pc> {
    let is_case = |key: &LiteralKey| match (key, value.view()) {
        (LiteralKey::Int(case), View::Int(int)) => Some(*case == int),
        (LiteralKey::Str(case), View::Str(string)) => Some(**case == **string),
        _ => None,
    };
    is_case(&table.cases.first()?.0)?;
    Some(table.cases.iter().find(|(key, _)| is_case(key) == Some(true)).map_or(table.default.0, |(_, target)| target.0))
}
