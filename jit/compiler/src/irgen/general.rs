//! Code for an instruction that has punted: a helper for operators, and otherwise the interpreter.

use howdah_bytecode::{BinaryOp, CastKind, CompareOp, Flags, Member, Op as Bytecode, Src, Use};

use super::builder::Builder;
use super::loops::writes_member;
use super::state::{Known, Lvalue};
use super::{Punt, Result};
use crate::abi::{BINARY_OPS, CASTS, COMPARE_OPS};
use crate::ir::{ExitKind, Helper, Op, Slot, Value};
use crate::types::Type;

impl Builder<'_> {
    pub(super) fn general(&mut self) {
        let (path, length) = (self.path.clone(), self.graph.blocks[self.path.block].insts.len());
        if self.by_helper().is_ok() {
            return;
        }
        self.graph.blocks[path.block].insts.truncate(length);
        self.path = path;
        let op = self.op();
        let leaves_frame = op.has(Flags::ENDS_REGION) && !op.ends_block()
            || !op.falls_through()
            || matches!(op, Bytecode::Call { .. });
        if leaves_frame { self.leave(ExitKind::Handover) } else { self.interpret() }
    }

    /// Generates `special` where a condition holds, and general code where it doesn't.
    pub(super) fn unless_general(&mut self, condition: Value, special: impl FnOnce(&mut Self) -> Result) -> Result {
        let holds = self.fork(condition);
        let fails = std::mem::replace(&mut self.path, holds);
        special(self)?;
        let done = std::mem::replace(&mut self.path, fails);
        self.branches.push((self.next, done));
        self.interpret();
        Ok(())
    }

    fn invoke<T: PartialEq>(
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
            Bytecode::ModifyLocal { local, op, src, .. } if op != BinaryOp::Concat && !self.frame().is_exposed() => {
                let (operand, old) = (self.read(src)?, self.read(Src::Local(local))?);
                let (place @ Lvalue::Slot(_), _) = self.variable(local)? else { return Err(Punt::Unsupported) };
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
    pub(super) fn interpret(&mut self) {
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
        let next = self.emit_with_exit(Op::Invoke(Helper::Interpret, point), &[], Type::INT, exit);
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
        Bytecode::Get { .. } | Bytecode::Push { .. } | Bytecode::Constant { .. } | Bytecode::ClassConstant { .. } => {
            Type::MIXED
        }
        _ => Type::ANY,
    };
    vec![ty; op.pushes() as usize]
}
