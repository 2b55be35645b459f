//! Everything that writes to a variable: assignments, destructuring, `++`, `unset` and `global`.

use howdah_bytecode::*;
use php_ast::{ArrayElement, AssignExpr, AssignOp, Expr, ExprKind};

use super::{Slot, Value, chain::Chain};
use crate::{
    compiler::Compiler,
    syntax::{binds_references, element_binds_references, is_call, is_variable, receivers, variable_name},
};

/// The operator of a compound assignment.
pub fn compound_op(op: AssignOp) -> Option<BinaryOp> {
    Some(match op {
        AssignOp::Plus => BinaryOp::Add,
        AssignOp::Minus => BinaryOp::Sub,
        AssignOp::Mul => BinaryOp::Mul,
        AssignOp::Div => BinaryOp::Div,
        AssignOp::Mod => BinaryOp::Mod,
        AssignOp::Pow => BinaryOp::Pow,
        AssignOp::Concat => BinaryOp::Concat,
        AssignOp::BitwiseAnd => BinaryOp::BitAnd,
        AssignOp::BitwiseOr => BinaryOp::BitOr,
        AssignOp::BitwiseXor => BinaryOp::BitXor,
        AssignOp::ShiftLeft => BinaryOp::Shl,
        AssignOp::ShiftRight => BinaryOp::Shr,
        _ => return None,
    })
}

impl Compiler<'_> {
    /// Without `keep`, the caller drops whatever is left on the stack.
    pub(super) fn assignment(&mut self, assign: &AssignExpr, keep: bool) {
        let (target, value, line) = (assign.target, assign.value, self.code.line);
        let op = compound_op(assign.op);
        self.body.owns_response_header |= variable_name(target) == Some(super::RESPONSE_HEADER);
        if assign.by_ref {
            self.bind_reference(target, keep, |this| this.push_reference(value));
        } else if assign.op == AssignOp::Coalesce {
            self.assign_if_null(target, value, keep);
        } else if let ExprKind::Array(elements) = &target.kind {
            self.destructuring_assignment(target, elements, value, keep);
        } else if let Some(local) = self.as_local(target) {
            let src = self.operand(value);
            match op {
                Some(op) => self.code.emit(Op::ModifyLocal { local, op, src, keep }),
                None => {
                    self.code.line = line;
                    self.code.emit(Op::SetLocal { local, src, keep });
                }
            }
        } else if variable_name(target) == Some("this") {
            let rhs = self.operand(value);
            self.code.emit(Op::Binary { op: op.unwrap_or(BinaryOp::Concat), lhs: Src::This, rhs });
        } else {
            let chain = self.written_chain(target);
            let value = self.assigned_value(target, value);
            self.store(&chain, op, value, keep, line);
        }
    }

    /// In `$a[0] = $a`, the value is copied before the write changes it.
    fn assigned_value(&mut self, target: &Expr, value: &Expr) -> Slot {
        let name = variable_name(value);
        if name.is_some_and(|name| name != "this") && receivers(target).last().and_then(variable_name) == name {
            self.push(value);
            return self.hold(Value::Pushed);
        }
        self.slot(value)
    }

    fn store(&mut self, chain: &Chain, op: Option<BinaryOp>, value: Slot, keep: bool, line: u32) {
        let member = chain.approach(&mut self.code, if op.is_some() { DimMode::Modify } else { DimMode::Write });
        let (value, drop) = (value.src(&self.code), self.code.above(chain.floor));
        self.code.line = line;
        self.code.emit(match op {
            Some(op) => Op::Modify { member, op, value, drop, keep },
            None => Op::Set { member, value, drop, keep },
        });
    }

    /// Binds a variable to the reference that `push` leaves on top, after the variable's keys.
    fn bind_reference(&mut self, target: &Expr, keep: bool, push: impl FnOnce(&mut Self)) {
        if let Some(local) = self.as_local(target) {
            push(self);
            return self.code.emit(Op::BindLocal { local, keep });
        }
        let chain = self.written_chain(target);
        push(self);
        let reference = self.hold(Value::Pushed);
        self.bind_member(&chain, reference, keep);
    }

    fn bind_member(&mut self, chain: &Chain, reference: Slot, keep: bool) {
        let member = chain.approach(&mut self.code, DimMode::Write);
        let (value, drop) = (reference.src(&self.code), self.code.above(chain.floor));
        self.code.emit(Op::BindMember { member, value, drop, keep });
    }

    fn assign_if_null(&mut self, target: &Expr, value: &Expr, keep: bool) {
        let (present, end, floor, line) = (self.code.label(), self.code.label(), self.code.depth, self.code.line);
        let skip_if_present = |this: &mut Self| {
            this.code.emit(Op::JumpUnlessNull { src: if keep { Src::Peek(0) } else { Src::Pop }, target: present });
            if keep {
                this.code.emit(Op::Drop { count: 1 });
            }
        };
        if let Some(local) = self.as_local(target) {
            self.code.emit(Op::PushQuiet { local });
            skip_if_present(self);
            let src = self.operand(value);
            self.code.emit(Op::SetLocal { local, src, keep });
        } else {
            let chain = self.written_chain(target);
            let keys = self.code.depth;
            let member = chain.approach(&mut self.code, DimMode::Quiet);
            self.code.emit(Op::Get { member, mode: ReadMode::Quiet, drop: self.code.above(keys) });
            skip_if_present(self);
            let value = self.assigned_value(target, value);
            self.store(&chain, None, value, keep, line);
        }
        self.code.jump(end);
        self.code.bind(present);
        if keep {
            self.code.drop_under_to(floor)
        } else {
            self.code.drop_to(floor)
        }
        self.code.bind(end);
    }

    fn destructuring_assignment(&mut self, pattern: &Expr, elements: &[ArrayElement], value: &Expr, keep: bool) {
        let by_ref = binds_references(pattern);
        if by_ref && !is_variable(value) && !is_call(value) {
            self.fail("Cannot assign reference to non referenceable value");
        }
        if by_ref {
            self.push_reference(value)
        } else {
            self.push(value)
        }
        self.destructure(elements);
        if by_ref && keep {
            self.code.emit(Op::Push { src: Src::Peek(0) });
            self.code.emit(Op::DropUnder { count: 1 });
        }
    }

    /// Assigns the elements of the top cell, which stays.
    fn destructure(&mut self, elements: &[ArrayElement]) {
        let (source, floor) = (self.hold(Value::Pushed), self.code.depth);
        for (index, element) in elements.iter().enumerate() {
            if matches!(element.value().kind, ExprKind::Omit) {
                continue;
            }
            let key = match &element.key {
                Some(key) => self.slot(key),
                None => self.hold(Value::Const(Literal::Int(index as i64))),
            };
            let (member, drop) = (Member::Elem(source.src(&self.code), key.src(&self.code)), self.code.above(floor));
            self.code.emit(match element_binds_references(element) {
                true => Op::RefMember { member, drop },
                false => Op::Get { member, mode: ReadMode::List, drop },
            });
            self.assign_popped(element.value(), element.is_by_ref());
        }
    }

    /// Pops the top cell into a variable or a pattern.
    pub fn assign_popped(&mut self, target: &Expr, by_ref: bool) {
        let (value, floor) = (self.hold(Value::Pushed), self.code.depth.saturating_sub(1));
        if let ExprKind::Array(elements) = &target.kind {
            self.destructure(elements);
            return self.code.drop_to(floor);
        }
        self.at(target.span);
        match self.as_local(target) {
            Some(local) if by_ref => self.code.emit(Op::BindLocal { local, keep: false }),
            Some(local) => self.code.emit(Op::SetLocal { local, src: Src::Pop, keep: false }),
            None => {
                let line = self.code.line;
                let mut chain = self.written_chain(target);
                chain.floor = floor;
                if by_ref {
                    self.bind_member(&chain, value, false)
                } else {
                    self.store(&chain, None, value, false, line)
                }
            }
        }
    }

    pub(super) fn step(&mut self, op: StepOp, target: &Expr, keep: bool) {
        // Nothing sees the old value, so there is no need to copy it.
        let op = match op {
            StepOp::PostInc if !keep => StepOp::PreInc,
            StepOp::PostDec if !keep => StepOp::PreDec,
            op => op,
        };
        if let Some(local) = self.as_local(target) {
            return self.code.emit(Op::StepLocal { local, op, keep });
        }
        if variable_name(target) == Some("this") {
            let local = self.body.fresh_temporary();
            self.code.emit(Op::SetLocal { local, src: Src::This, keep: false });
            return self.code.emit(Op::StepLocal { local, op, keep });
        }
        self.written_chain(target).finish(&mut self.code, DimMode::Modify, |member, drop| Op::Step {
            member,
            op,
            drop,
            keep,
        });
    }

    pub fn unset(&mut self, target: &Expr) {
        self.at(target.span);
        match self.as_local(target) {
            Some(local) => self.code.emit(Op::UnsetLocal { local }),
            None => self
                .written_chain(target)
                .finish(&mut self.code, DimMode::Unset, |member, drop| Op::Unset { member, drop }),
        }
    }

    pub fn global(&mut self, variable: &Expr) {
        let floor = self.code.depth;
        let name = match (variable_name(variable), &variable.kind) {
            (Some(name), _) => self.hold(Value::Const(self.string(name))),
            (None, ExprKind::VariableVariable(name)) => self.slot(name),
            _ => return self.unsupported(variable.span),
        };
        self.code.emit(Op::RefMember { member: Member::Global(name.src(&self.code)), drop: 0 });
        match self.as_local(variable) {
            Some(local) => self.code.emit(Op::BindLocal { local, keep: false }),
            // A superglobal is in every scope already.
            None if variable_name(variable).is_some() => self.code.drop_to(floor),
            None => {
                let (member, drop) = (Member::Var(name.src(&self.code)), self.code.above(floor));
                self.code.emit(Op::BindMember { member, value: Src::Peek(0), drop, keep: false });
            }
        }
    }
}
