//! Conditions, which compile to jumps, and the operators that choose between their operands.

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, NullCoalesceExpr, TernaryExpr, UnaryPrefixOp};

use super::Value;
use crate::{
    compiler::Compiler,
    constant::operators::is_truthy,
    syntax::{bare, deciding_truth, is_variable},
};

impl Compiler<'_> {
    /// Jumps if a condition's truth is `when`, and otherwise falls through.
    pub fn branch(&mut self, mut expr: &Expr, mut when: bool, mut target: Target) {
        // The right operands, met on the way down to the leftmost one.
        let mut waiting = Vec::new();
        loop {
            match &expr.kind {
                ExprKind::Parenthesized(inner) => expr = inner,
                ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::BooleanNot => {
                    (expr, when) = (unary.operand, !when)
                }
                ExprKind::Binary(binary) if let Some(truth) = deciding_truth(binary.op) => {
                    let skip = (truth != when).then(|| self.code.label());
                    waiting.push((binary.right, when, target, skip));
                    (expr, when, target) = (binary.left, truth, skip.unwrap_or(target));
                }
                _ => break,
            }
        }
        self.test(expr, when, target);
        for (right, when, target, skip) in waiting.into_iter().rev() {
            self.branch(right, when, target);
            skip.into_iter().for_each(|skip| self.code.bind(skip));
        }
    }

    fn test(&mut self, expr: &Expr, when: bool, target: Target) {
        match &expr.kind {
            ExprKind::Ternary(ternary) if let Some(then) = ternary.then_expr => self.choose(
                ternary.condition,
                |this| this.branch(then, when, target),
                |this| this.branch(ternary.else_expr, when, target),
            ),
            ExprKind::Isset(operands) if let Some((last, others)) = operands.split_last() => {
                let missing = if when { self.code.label() } else { target };
                for operand in others {
                    self.isset(operand);
                    self.jump_on(Src::Pop, false, missing);
                }
                self.isset(last);
                self.jump_on(Src::Pop, when, target);
                if when {
                    self.code.bind(missing);
                }
            }
            _ => match self.value(expr) {
                Value::Const(literal) if let Some(truth) = is_truthy(&literal) => {
                    if truth == when {
                        self.code.jump(target);
                    }
                }
                value => {
                    let src = self.src(value);
                    self.jump_on(src, when, target);
                }
            },
        }
    }

    pub fn jump_on(&mut self, src: Src, when: bool, target: Target) {
        self.code.emit(if when { Op::JumpIf { src, target } } else { Op::JumpUnless { src, target } });
    }

    /// Compiles the two arms of a choice, which must have the same effect on the stack.
    pub(super) fn choose(&mut self, condition: &Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (second, end, depth) = (self.code.label(), self.code.label(), self.code.depth);
        self.branch(condition, false, second);
        then(self);
        self.code.jump(end);
        self.code.depth = depth;
        self.code.bind(second);
        otherwise(self);
        self.code.bind(end);
    }

    pub(super) fn push_truth(&mut self, condition: &Expr) {
        let push = |truth| move |this: &mut Self| this.code.push_constant(Literal::Bool(truth));
        self.choose(condition, push(true), push(false));
    }

    pub(super) fn ternary(&mut self, ternary: &TernaryExpr) {
        if let Some(then) = ternary.then_expr {
            return self.choose(ternary.condition, |this| this.push(then), |this| this.push(ternary.else_expr));
        }
        self.push(ternary.condition);
        self.keep_or_replace(|target| Op::JumpIf { src: Src::Peek(0), target }, ternary.else_expr);
    }

    pub(super) fn coalesce(&mut self, coalesce: &NullCoalesceExpr) {
        let left = bare(coalesce.left);
        let value = if is_variable(left) { self.read(left, ReadMode::Quiet) } else { self.value(left) };
        self.push_value(value);
        self.keep_or_replace(|target| Op::JumpUnlessNull { src: Src::Peek(0), target }, coalesce.right);
    }

    /// Replaces the top cell, unless a test of it jumps.
    fn keep_or_replace(&mut self, test: impl FnOnce(Target) -> Op, replacement: &Expr) {
        let end = self.code.label();
        self.code.emit(test(end));
        self.code.emit(Op::Drop { count: 1 });
        self.push(replacement);
        self.code.bind(end);
    }
}
