//! Loops. Each starts with the `LoopHead` that its back jump goes to.

use howdah_bytecode::*;
use php_ast::{DoWhileStmt, Expr, ForStmt, ForeachStmt, Span, Stmt, WhileStmt};

use super::exits::Breakable;
use crate::{
    compiler::Compiler,
    syntax::{binds_references, is_call, is_nullsafe, is_referenceable},
};

impl Compiler<'_> {
    fn loop_head(&mut self) -> Target {
        let head = self.code.here();
        self.code.emit(Op::LoopHead);
        head
    }

    /// Compiles the body of a loop that keeps `cells` on the stack.
    fn loop_body(&mut self, body: &Stmt, span: Span, cells: u32, next: Target, done: Target) {
        self.enclose_breakable(span, cells, Breakable { done, next: Some(next) });
        self.statement(body);
        self.body.enclosures.pop();
    }

    pub(super) fn while_loop(&mut self, repeat: &WhileStmt, span: Span) {
        let (head, done) = (self.loop_head(), self.code.label());
        self.branch(&repeat.condition, false, done);
        self.loop_body(repeat.body, span, 0, head, done);
        self.code.jump(head);
        self.code.bind(done);
    }

    pub(super) fn do_while_loop(&mut self, repeat: &DoWhileStmt, span: Span) {
        let (head, next, done) = (self.loop_head(), self.code.label(), self.code.label());
        self.loop_body(repeat.body, span, 0, next, done);
        self.code.bind(next);
        self.branch(&repeat.condition, true, head);
        self.code.bind(done);
    }

    pub(super) fn for_loop(&mut self, repeat: &ForStmt, span: Span) {
        repeat.init.iter().for_each(|expr| self.effect(expr));
        let (head, next, done) = (self.loop_head(), self.code.label(), self.code.label());
        if let Some((condition, before)) = repeat.condition.split_last() {
            before.iter().for_each(|expr| self.effect(expr));
            self.branch(condition, false, done);
        }
        self.loop_body(repeat.body, span, 0, next, done);
        self.code.bind(next);
        repeat.update.iter().for_each(|expr| self.effect(expr));
        self.code.jump(head);
        self.code.bind(done);
    }

    pub(super) fn foreach_loop(&mut self, repeat: &ForeachStmt, span: Span) {
        let (subject, floor) = (&repeat.expr, self.code.depth);
        let by_ref = repeat.by_ref || binds_references(&repeat.value);
        if by_ref && (is_referenceable(subject) || is_call(subject) && !is_nullsafe(subject)) {
            self.push_reference(subject);
        } else {
            self.push(subject);
        }
        self.code.emit(Op::IterInit { by_ref, keyed: repeat.key.is_some() });
        let (head, done) = (self.loop_head(), self.code.label());
        self.next_element(&repeat.value, repeat.key.as_ref(), by_ref, done);
        self.loop_body(repeat.body, span, 2, head, done);
        self.at(subject.span);
        self.code.jump(head);
        self.code.bind(done);
        self.code.drop_to(floor);
    }

    /// The iterator assigns only to locals, so any other target is reached through a temporary.
    fn next_element(&mut self, value_target: &Expr, key_target: Option<&Expr>, by_ref: bool, done: Target) {
        let direct_value = self.as_local(value_target);
        // The key is assigned second, so it has to wait if the value does.
        let direct_key = key_target.and_then(|key| self.as_local(key)).filter(|_| direct_value.is_some());
        let value = direct_value.unwrap_or_else(|| self.body.borrow_temporary());
        let key = key_target.map(|_| direct_key.unwrap_or_else(|| self.body.borrow_temporary()));
        self.code.emit(if by_ref { Op::IterNextRef { value, key, done } } else { Op::IterNext { value, key, done } });

        let waiting_key = key.filter(|_| direct_key.is_none());
        for local in waiting_key.into_iter().chain(direct_value.is_none().then_some(value)) {
            self.code.emit(Op::TakeLocal { local });
            self.body.return_temporary(local);
        }
        if direct_value.is_none() {
            self.assign_popped(value_target, by_ref);
        }
        if let (Some(_), Some(target)) = (waiting_key, key_target) {
            self.assign_popped(target, false);
        }
    }
}
