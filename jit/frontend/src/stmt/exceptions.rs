//! `try`, `catch` and `finally`.
//!
//! A `finally` block is compiled once. Whatever enters it first stores a number that says what to
//! do afterwards, and the code after the block dispatches on that.

use howdah_bytecode::*;
use php_ast::{Block, CatchClause, Span, TryCatchStmt};

use super::exits::{EnclosureKind, Exit};
use crate::{compiler::Compiler, emitter::Emitter, expr::Value};

const FALL_THROUGH: i64 = 0;
const RETHROW: i64 = 1;
/// The actions from this one on are the intercepted exits, in order.
const FIRST_EXIT: i64 = 2;

pub(super) struct Finally {
    entry: Target,
    action: Local,
    /// The value of a pending `return`.
    result: Local,
    exits: Vec<Exit>,
}

impl Finally {
    /// Runs the block in place of an exit, which is taken up again afterwards.
    pub fn intercept(&mut self, code: &mut Emitter, exit: Exit) {
        match exit {
            Exit::Return { is_ref: true } => code.emit(Op::BindLocal { local: self.result, keep: false }),
            Exit::Return { is_ref: false } => {
                code.emit(Op::SetLocal { local: self.result, src: Src::Pop, keep: false })
            }
            Exit::Jump { .. } => {}
        }
        let index = self.exits.iter().position(|known| *known == exit).unwrap_or_else(|| {
            self.exits.push(exit);
            self.exits.len() - 1
        });
        self.enter(code, FIRST_EXIT + index as i64);
    }

    fn enter(&self, code: &mut Emitter, action: i64) {
        let src = code.constant(Literal::Int(action));
        code.emit(Op::SetLocal { local: self.action, src, keep: false });
        code.jump(self.entry);
    }

    fn jump_on_action(&self, code: &mut Emitter, op: CompareOp, action: i64, target: Target) {
        let rhs = code.constant(Literal::Int(action));
        code.emit(Op::Compare { op, lhs: Src::Local(self.action), rhs });
        code.emit(Op::JumpIf { src: Src::Pop, target });
    }
}

impl Compiler<'_> {
    pub(super) fn try_statement(&mut self, attempt: &TryCatchStmt, span: Span) {
        let Some(block) = attempt.finally else { return self.try_catch(attempt) };
        let (depth, guard) = (self.code.depth, self.code.guard);
        let (action, result) = (self.body.fresh_temporary(), self.body.fresh_temporary());
        let finally = Finally { entry: self.code.label(), action, result, exits: Vec::new() };
        self.enclose(Span::new(span.start, block.span.start), depth, guard, EnclosureKind::Protected(finally));
        let handler = self.code.open_guard(HandlerKind::Finally);
        self.try_catch(attempt);
        self.code.close_guard();
        if let Some(EnclosureKind::Protected(finally)) = self.body.enclosures.pop().map(|enclosure| enclosure.kind) {
            self.finally_block(&finally, handler, block);
        }
    }

    fn try_catch(&mut self, attempt: &TryCatchStmt) {
        if attempt.catches.is_empty() {
            return self.statements(&attempt.body.stmts);
        }
        let end = self.code.label();
        let handler = self.code.open_guard(HandlerKind::Catch);
        self.statements(&attempt.body.stmts);
        self.code.close_guard();
        self.code.jump(end);
        self.code.bind(handler);
        let bodies: Vec<Target> = attempt.catches.iter().map(|catch| self.catch_test(catch)).collect();
        self.code.emit(Op::Throw { rethrow: true });
        for (catch, body) in attempt.catches.iter().zip(bodies) {
            self.code.bind(body);
            catch.types.first().into_iter().for_each(|class| self.at(class.span()));
            let op = match &catch.var {
                Some(variable) => Op::SetLocal { local: self.local(variable.or_error()), src: Src::Pop, keep: false },
                None => Op::Drop { count: 1 },
            };
            self.code.emit(op);
            self.statements(&catch.body.stmts);
            self.code.jump(end);
        }
        self.code.bind(end);
    }

    /// Jumps to the returned label if the clause catches the exception on top.
    fn catch_test(&mut self, catch: &CatchClause) -> Target {
        let body = self.code.label();
        for name in catch.types.iter() {
            self.at(name.span());
            let class = self.named_class(name);
            self.code.emit(Op::InstanceOf { src: Src::Peek(0), class });
            self.jump_on(Src::Pop, true, body);
        }
        body
    }

    fn finally_block(&mut self, finally: &Finally, handler: Target, block: &Block) {
        let exception = self.body.fresh_temporary();
        let may_return = finally.exits.iter().any(|exit| matches!(exit, Exit::Return { .. }));
        let pending: Vec<Local> = std::iter::once(exception).chain(may_return.then_some(finally.result)).collect();
        let falls_through = self.code.is_reachable();
        self.at(block.span);
        if falls_through {
            finally.enter(&mut self.code, FALL_THROUGH);
        }
        self.code.cold(|code| {
            code.bind(handler);
            code.emit(Op::SetLocal { local: exception, src: Src::Pop, keep: false });
            finally.enter(code, RETHROW);
        });
        self.code.bind(finally.entry);

        self.enclose(block.span, self.code.depth, self.code.guard, EnclosureKind::Finally(pending.clone()));
        let overridden = self.code.open_guard(HandlerKind::Catch);
        self.statements(&block.stmts);
        self.code.close_guard();
        self.body.enclosures.pop();
        self.code.line = self.source.last_line(block.span);
        self.code.cold(|code| {
            code.bind(overridden);
            code.emit(Op::ChainException { pending: exception });
            pending.iter().for_each(|&local| code.emit(Op::UnsetLocal { local }));
            code.emit(Op::Throw { rethrow: true });
        });
        if self.code.is_reachable() {
            self.resume_after(finally, exception, falls_through);
        }
    }

    /// Takes up whatever the `finally` block interrupted.
    fn resume_after(&mut self, finally: &Finally, exception: Local, falls_through: bool) {
        let end = self.code.label();
        self.code.emit(Op::AssertLocal { local: finally.action, mask: TypeMask::INT });
        if falls_through {
            finally.jump_on_action(&mut self.code, CompareOp::Identical, FALL_THROUGH, end);
        }
        for (action, &exit) in (FIRST_EXIT..).zip(&finally.exits) {
            let next = self.code.label();
            finally.jump_on_action(&mut self.code, CompareOp::NotIdentical, action, next);
            if let Exit::Return { is_ref } = exit {
                self.code.emit(Op::TakeLocal { local: finally.result });
                // The block may have changed the variable since it was checked.
                if is_ref && self.checks_result(&Value::Pushed) {
                    self.code.emit(Op::VerifyReturn);
                }
            }
            self.leave(exit);
            self.code.bind(next);
        }
        self.code.emit(Op::TakeLocal { local: exception });
        self.code.emit(Op::Throw { rethrow: true });
        self.code.bind(end);
    }
}
