//! General code, which is right for any operands: a helper for operators and built-ins, and otherwise the interpreter.
//!
//! It is all that an instruction gets if it has punted. It is also the slow path of a **wary** instruction: one
//! that is irregular, or whose operands' types no guard gives. That has special code for its likeliest case, whose
//! guards branch here rather than exit.

use howdah_bytecode::{BinaryOp, CastKind, CompareOp, Flags, Member, Op as Bytecode, Src, Use};
use howdah_runtime::Body;

use super::builder::Builder;
use super::loops::writes_member;
use super::state::{Known, Lvalue};
use super::{OrPunt, Punt, Result, supported};
use crate::abi::{BINARY_OPS, CASTS, COMPARE_OPS, Fallback};
use crate::ir::{Comparison, ExitKind, Helper, Op, Slot, Value};
use crate::settings::Selector;
use crate::types::{Constraint, Type};

impl Builder<'_> {
    pub(super) fn general(&mut self, why: Fallback) {
        (self.is_wary, self.guard_kind) = (false, ExitKind::Slow);
        if self.attempt(Self::by_helper).is_ok() {
            return;
        }
        let op = self.op();
        let leaves_frame = op.has(Flags::ENDS_REGION) && !op.ends_block()
            || !op.falls_through()
            || matches!(op, Bytecode::Call { .. });
        if leaves_frame { self.leave(ExitKind::Handover) } else { self.interpret(why) }
    }

    /// Goes on where a condition holds. Where it doesn't, the instruction gets general code.
    pub(super) fn or_general(&mut self, condition: Value) {
        if self.ty(condition) != Type::bool(true) {
            let holds = self.fork(condition);
            self.slow_paths.push(std::mem::replace(&mut self.path, holds));
        }
    }

    /// Goes on where a helper or a lookup has given an answer other than 0.
    pub(super) fn found_or_general(&mut self, answer: Value) {
        let is_found = self.differs(answer, 0);
        self.or_general(is_found);
    }

    /// Does what a guard instruction would, with a branch in place of its exit. An overflow still exits.
    pub(super) fn guard_by_branch(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let holds = match op {
            Op::Check(ty) => self.is(args[0], ty),
            Op::Guard(true) => args[0],
            Op::Guard(false) => self.not(args[0]),
            Op::InBounds => {
                let is_negative = self.is_negative(args[0]);
                let is_past_start = self.not(is_negative);
                let is_before_end = self.compare_ints(Comparison::Lt, args[0], args[1]);
                self.and(is_past_start, is_before_end)
            }
            Op::Divisor => {
                let [is_not_zero, is_not_minus_one] = [0, -1].map(|trap| self.differs(args[0], trap));
                self.and(is_not_zero, is_not_minus_one)
            }
            _ => return None,
        };
        self.or_general(holds);
        Some(match op {
            Op::Check(ty) => self.refine(args[0], ty),
            Op::Guard(_) => holds,
            _ => self.emit(Op::Pin, &[args[0]], Type::INT),
        })
    }

    /// Gives the paths that have branched off an instruction's special code their general code.
    pub(super) fn finish_slow_paths(&mut self) {
        let slow_paths = std::mem::take(&mut self.slow_paths);
        if slow_paths.is_empty() {
            return;
        }
        if self.is_open {
            self.branches.push((self.next, std::mem::take(&mut self.path)));
        }
        self.join(slow_paths);
        if self.deserves_second_guess() && self.guess_again() {
            self.finish_slow_paths();
            self.is_second_guess = false;
            return;
        }
        (self.next, self.is_open) = (self.frame().pc + 1, true);
        self.general(Fallback::RareCase);
    }

    /// Without a profile, what is indexed may well be a string, what is modified a float, and what is walked a generator.
    fn deserves_second_guess(&self) -> bool {
        let has_other_case = matches!(self.op(), Bytecode::Modify { .. } | Bytecode::IterNext { .. })
            || matches!(self.op().member(), Some(Member::Elem(..)));
        self.is_wary && !self.is_second_guess && has_other_case && self.context.settings.selector == Selector::Method
    }

    /// Generates special code for the instruction's second likeliest case, or changes nothing.
    fn guess_again(&mut self) -> bool {
        let (earlier_ways, must_poll) = (std::mem::take(&mut self.branches), self.must_poll);
        self.is_second_guess = true;
        self.is_second_guess = self.try_special(true).is_ok();
        self.branches.extend(earlier_ways);
        self.must_poll |= must_poll;
        self.is_second_guess
    }

    /// Calls a helper that can see where it is called from. Its last operand is an operator's position in a list.
    pub(super) fn invoke<T: PartialEq>(
        &mut self,
        helper: Helper,
        operands: &[Value],
        (operators, operator): (&[T], T),
        ty: Type,
    ) -> Value {
        let operator = self.int(operators.iter().position(|known| *known == operator).unwrap_or(0) as i64);
        let (point, exit) = (self.safepoint([], []), self.exit(ExitKind::Failed));
        let value = self.emit_with_exit(Op::Invoke(helper, point), &[operands, &[operator]].concat(), ty, exit);
        self.after_safepoint(point);
        self.must_poll = true;
        value
    }

    /// Calls a helper that can see the frame, and that neither throws nor suspends.
    pub(super) fn invoke_infallible(&mut self, helper: Helper, operands: &[Value], ty: Type) -> Value {
        let (point, exit) = (self.safepoint([], []), self.exit(ExitKind::Failed));
        let value = self.emit_with_exit(Op::Invoke(helper, point), operands, ty, exit);
        self.after_safepoint(point);
        value
    }

    /// `.=` on a string, with an operand of any type.
    fn append_converted(&mut self, place: Lvalue, old: Value, operand: Value) -> Result {
        supported(self.ty(old).is(Type::STR))?;
        let more = self.invoke(Helper::Cast, &[operand], (&CASTS, CastKind::Str), Type::STR);
        let new = self.emit(Op::Append, &[old, more], Type::STR);
        self.dec_ref(more);
        self.write(place, Some(old), new);
        self.finish_keeping(new);
        Ok(())
    }

    fn invoke_binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        let arrays = if self.ty(lhs).may_be(Type::ARRAY) { Type::ARRAY } else { Type::NEVER };
        let ty = match op {
            BinaryOp::Concat => Type::STR,
            BinaryOp::Add => Type::NUMBER | arrays,
            BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Pow => Type::NUMBER,
            BinaryOp::Mod | BinaryOp::Shl | BinaryOp::Shr => Type::INT,
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => Type::INT | Type::STR,
        };
        self.invoke(Helper::Binary, &[lhs, rhs], (&BINARY_OPS, op), ty)
    }

    fn by_helper(&mut self) -> Result {
        let result = match *self.op() {
            Bytecode::Binary { op, lhs, rhs } => {
                self.read_pair(lhs, rhs).map(|(lhs, rhs)| self.invoke_binary(op, lhs, rhs))?
            }
            Bytecode::Compare { op, lhs, rhs } => {
                let ((lhs, rhs), ty) =
                    (self.read_pair(lhs, rhs)?, if op == CompareOp::Spaceship { Type::INT } else { Type::BOOL });
                self.invoke(Helper::Compare, &[lhs, rhs], (&COMPARE_OPS, op), ty)
            }
            Bytecode::Cast { to, src } => {
                let types = [Type::BOOL, Type::INT, Type::FLOAT, Type::STR, Type::ARRAY, Type::OBJECT];
                let ty = CASTS.into_iter().zip(types).find(|(kind, _)| *kind == to).map_or(Type::MIXED, |(_, ty)| ty);
                self.read(src).map(|value| self.invoke(Helper::Cast, &[value], (&CASTS, to), ty))?
            }
            Bytecode::RefMember { member: Member::Global(name @ Src::Lit(_)), .. } => {
                let name = self.read(name).and_then(|name| self.check(name, Type::STR))?;
                self.invoke(Helper::Global, &[name], (&[], ()), Type::REF)
            }
            Bytecode::Call { args, result } => {
                let (func, callee) = self.callee(args + 1)?;
                let builtin = callee.filter(|callee| matches!(callee.body, Body::Builtin(_))).or_punt()?;
                return self.call_known(builtin, func, args, result);
            }
            Bytecode::Echo { src } => {
                self.read(src).map(|value| self.invoke(Helper::Echo, &[value], (&[], ()), Type::NULL))?;
                self.finish();
                return Ok(());
            }
            Bytecode::JumpIf { src, target } | Bytecode::JumpUnless { src, target } => {
                let truth = self
                    .read(src)
                    .map(|value| self.invoke(Helper::Cast, &[value], (&CASTS, CastKind::Bool), Type::BOOL))?;
                self.finish_branch(truth, matches!(self.op(), Bytecode::JumpIf { .. }), target);
                return Ok(());
            }
            // What a warning's handler can reach may be another value by the time that the result is stored.
            Bytecode::ModifyLocal { local, op, src, .. } if !self.frame().is_exposed() => {
                let (operand, old) = (self.read(src)?, self.read(Src::Local(local))?);
                let (place @ Lvalue::Slot(_), _) = self.variable(local)? else { return Err(Punt::Unsupported) };
                if op == BinaryOp::Concat {
                    self.demand(old, Constraint::Tag);
                    // The helper for the operator would copy a string that can grow where it is.
                    if self.ty(old).may_be(Type::STR) {
                        return self.append_converted(place, old, operand);
                    }
                }
                // The interpreter adds to an array where it is, and the helper would copy it.
                supported(op != BinaryOp::Add || !self.ty(operand).is(Type::ARRAY) && !self.ty(old).is(Type::ARRAY))?;
                let new = self.invoke_binary(op, old, operand);
                self.assign(place, old, new);
                return Ok(());
            }
            _ => return Err(Punt::Unsupported),
        };
        self.finish_with(result);
        Ok(())
    }

    /// Hands the instruction to the interpreter, and goes on.
    pub(super) fn interpret(&mut self, why: Fallback) {
        let (frame, op, first_popped, top) =
            (self.frame(), self.op(), self.first_popped(), self.path.slots.len() as Slot);
        let mut reads: Vec<Slot> = (first_popped..top).chain([self.context_slot()]).collect();
        let mut writes: Vec<Slot> = (first_popped..top).collect();
        let changes_operands = writes_member(op) || matches!(op, Bytecode::Unpack { .. });
        op.uses(|used| {
            let (slot, is_written) = match used {
                Use::Local(local) => (self.local_slot(local), true),
                Use::Src(src @ Src::Local(local)) => {
                    (self.local_slot(local), changes_operands && op.member().is_none_or(|it| it.base() == Some(src)))
                }
                Use::Src(src @ Src::Peek(below)) => {
                    (self.top_slot(below), op.member().is_some_and(|it| it.base() == Some(src)))
                }
                _ => return,
            };
            reads.push(slot);
            writes.extend(is_written.then_some(slot));
        });
        // The headers of inlined frames are written over the cells that held their callees.
        writes.extend(self.frames[1..].iter().map(|frame| frame.base));
        let (point, exit) = (self.safepoint(reads, writes), self.exit(ExitKind::Failed));
        let why = self.int(why as i64);
        let next = self.emit_with_exit(Op::Invoke(Helper::Interpret, point), &[why], Type::INT, exit);
        self.after_safepoint(point);
        self.must_poll = true;

        self.path.slots.truncate(first_popped as usize);
        for ty in pushed_types(op) {
            self.path.slots.push(Known::of_type(ty));
            self.forget(self.top_slot(0), ty);
        }
        let mut targets = op.successors(frame.pc);
        targets.pop();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let is_taken = self.equals(next, target.into());
            let taken = self.fork(is_taken);
            self.branches.push((target, taken));
        }
    }
}

/// What the interpreter leaves on the stack for an instruction.
fn pushed_types(op: &Bytecode) -> Vec<Type> {
    let context = Type::NULL | Type::CLASS | Type::OBJECT;
    let ty = match op {
        Bytecode::New { .. } => return vec![Type::OBJECT, Type::FUNC, Type::OBJECT],
        Bytecode::IterInit { .. } | Bytecode::IterNext { .. } | Bytecode::IterNextRef { .. } => {
            return vec![Type::ARRAY | Type::OBJECT | Type::REF, Type::INT];
        }
        Bytecode::InitCall { .. }
        | Bytecode::InitMethod { .. }
        | Bytecode::InitStatic { .. }
        | Bytecode::InitDynamic { .. }
        | Bytecode::InitParentHook { .. } => return vec![Type::FUNC, context],
        Bytecode::Isset { .. } | Bytecode::Empty { .. } | Bytecode::IssetLocal { .. } | Bytecode::InstanceOf { .. } => {
            Type::BOOL
        }
        Bytecode::Not { .. } | Bytecode::HasThis => Type::BOOL,
        Bytecode::Concat { .. } | Bytecode::ClassName { .. } => Type::STR,
        Bytecode::NewList { .. }
        | Bytecode::NewShape { .. }
        | Bytecode::AddElem { .. }
        | Bytecode::AddSpread { .. } => Type::ARRAY,
        Bytecode::MakeClosure { .. } | Bytecode::MakeCallable | Bytecode::Clone { .. } => Type::OBJECT,
        Bytecode::RefLocal { .. } | Bytecode::RefMember { .. } => Type::REF,
        Bytecode::PassLocal { .. } | Bytecode::PassResult { .. } => Type::MIXED | Type::REF,
        Bytecode::Unpack { .. } => Type::ARRAY,
        Bytecode::Get { .. } | Bytecode::Push { .. } | Bytecode::Constant { .. } | Bytecode::ClassConstant { .. } => {
            Type::MIXED
        }
        _ => Type::ANY,
    };
    vec![ty; op.pushes() as usize]
}
