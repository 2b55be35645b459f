//! `return`, `break`, `continue` and `goto`: the jumps that leave enclosing statements.
//!
//! On the way out, a jump drops the cells that those statements hold. At a `try` with a `finally`
//! it stops: it notes where it was going and runs that block, whose end sends it on again.

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, Span};

use super::exceptions::Finally;
use crate::{
    compiler::Compiler,
    constant::operators::type_of,
    emitter::GuardId,
    expr::Value,
    syntax::{bare, is_call, is_nullsafe, is_variable},
};

/// A statement that a jump must do something to leave.
pub struct Enclosure {
    pub(super) span: Span,
    /// The stack's depth and the handler outside it.
    pub(super) depth: u32,
    pub(super) guard: Option<GuardId>,
    pub(super) kind: EnclosureKind,
}

pub(super) enum EnclosureKind {
    Breakable(Breakable),
    /// The `try` and `catch` blocks that a `finally` follows.
    Protected(Finally),
    /// A `finally` block, with the temporaries that hold what it has interrupted.
    Finally(Vec<Local>),
}

/// A loop or a `switch`. Its cells are still on the stack at both labels.
#[derive(Clone, Copy)]
pub(super) struct Breakable {
    pub done: Target,
    /// A `switch` has no next round.
    pub next: Option<Target>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    /// Returns the top cell, which may be a reference if `is_ref`.
    Return { is_ref: bool },
    /// Goes to a label that this many enclosures surround.
    Jump { target: Target, enclosures: usize },
}

impl Compiler<'_> {
    pub(super) fn enclose(&mut self, span: Span, depth: u32, guard: Option<GuardId>, kind: EnclosureKind) {
        self.body.enclosures.push(Enclosure { span, depth, guard, kind });
    }

    pub(super) fn enclose_breakable(&mut self, span: Span, cells: u32, labels: Breakable) {
        self.enclose(span, self.code.depth.saturating_sub(cells), self.code.guard, EnclosureKind::Breakable(labels));
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        let (guard, depth) = (self.code.guard, self.code.depth);
        let (staying, carried) = match exit {
            Exit::Return { .. } => (0, 1),
            Exit::Jump { enclosures, .. } => (enclosures, 0),
        };
        let code = &mut self.code;
        let mut is_intercepted = false;
        for index in (staying..self.body.enclosures.len()).rev() {
            let enclosure = &mut self.body.enclosures[index];
            // What a destructor throws from here on is not for the handlers that have been left.
            code.guard = enclosure.guard;
            match &mut enclosure.kind {
                EnclosureKind::Breakable(_) if carried == 1 => code.drop_under_to(enclosure.depth),
                EnclosureKind::Breakable(_) => code.drop_to(enclosure.depth),
                EnclosureKind::Finally(pending) => {
                    pending.iter().for_each(|&local| code.emit(Op::UnsetLocal { local }))
                }
                EnclosureKind::Protected(finally) => {
                    finally.intercept(code, exit);
                    is_intercepted = true;
                    break;
                }
            }
        }
        match exit {
            _ if is_intercepted => {}
            Exit::Jump { target, .. } => code.jump(target),
            Exit::Return { .. } => {
                code.guard = None;
                let function = &self.body.function;
                code.emit(if returns_by_ref(function) { Op::ReturnRef } else { Op::Return { src: Src::Pop } });
            }
        }
        (self.code.guard, self.code.depth) = (guard, depth.saturating_sub(carried));
    }

    pub fn return_statement(&mut self, expr: Option<&Expr>) {
        let by_ref = returns_by_ref(&self.body.function);
        if by_ref && expr.is_some_and(|expr| is_variable(expr) && is_nullsafe(expr)) {
            self.fail("Cannot take reference of a nullsafe chain");
        }
        let is_ref = by_ref && expr.is_some_and(|expr| is_variable(expr) || is_call(expr));
        let value = match expr {
            Some(expr) if is_ref => {
                self.push_reference(expr);
                Value::Pushed
            }
            Some(expr) => self.value(expr),
            None => Value::Const(Literal::Null),
        };
        let is_checked = self.checks_result(&value);
        if !is_checked
            && !by_ref
            && self.code.guard.is_none()
            && self.code.depth == u32::from(matches!(value, Value::Pushed))
        {
            let src = self.src(value);
            return self.code.emit(Op::Return { src });
        }
        self.push_value(value);
        if is_checked {
            self.code.emit(Op::VerifyReturn);
        }
        self.leave(Exit::Return { is_ref });
    }

    pub(super) fn checks_result(&self, value: &Value) -> bool {
        let function = &self.body.function;
        let Some(declared) = function.return_type.as_ref().filter(|_| !function.is_generator) else { return false };
        let possible = if let Value::Const(literal) = value { type_of(literal) } else { TypeMask::MIXED };
        declared.mask != TypeMask::VOID && !declared.mask.contains(possible)
    }

    pub(super) fn break_or_continue(&mut self, levels: Option<&Expr>, is_continue: bool) {
        let levels = match levels.map(|levels| &bare(levels).kind) {
            Some(&ExprKind::Int(levels)) => usize::try_from(levels).unwrap_or(usize::MAX).max(1),
            _ => 1,
        };
        let breakables =
            self.body.enclosures.iter().enumerate().rev().filter_map(|(index, enclosure)| match enclosure.kind {
                EnclosureKind::Breakable(labels) => Some((index, labels)),
                _ => None,
            });
        let mut reached = breakables.skip(levels - 1);
        let Some((index, labels)) = reached.next() else {
            let keyword = if is_continue { "continue" } else { "break" };
            return self.fail(format!("Cannot '{keyword}' {levels} level{}", if levels == 1 { "" } else { "s" }));
        };
        if is_continue && labels.next.is_none() {
            let count = if levels == 1 { String::new() } else { format!(" {levels}") };
            let hint = reached.next().map(|_| format!(". Did you mean to use \"continue {}\"?", levels + 1));
            self.warn(format!(
                "\"continue{count}\" targeting switch is equivalent to \"break{count}\"{}",
                hint.unwrap_or_default()
            ));
        }
        let target = labels.next.filter(|_| is_continue).unwrap_or(labels.done);
        self.leave(Exit::Jump { target, enclosures: index + 1 });
    }

    fn goto_target(&mut self, name: &str) -> Target {
        *self.body.goto_labels.entry(name.into()).or_insert_with(|| self.code.label())
    }

    pub(super) fn goto(&mut self, name: &str) {
        let Some(&offset) = self.body.survey.labels.get(name) else {
            return self.fail(format!("'goto' to undefined label '{name}'"));
        };
        let surrounds_label = |enclosure: &&Enclosure| (enclosure.span.start..enclosure.span.end).contains(&offset);
        let enclosures = self.body.enclosures.iter().take_while(surrounds_label).count();
        let target = self.goto_target(name);
        self.leave(Exit::Jump { target, enclosures });
    }

    pub(super) fn goto_label(&mut self, name: &str, span: Span) {
        let target = self.goto_target(name);
        self.code.bind(target);
        if self.body.survey.last_gotos.get(name).is_some_and(|&goto| goto > span.start) {
            self.code.emit(Op::LoopHead);
        }
    }
}

/// For a generator, `&` speaks of what it yields.
fn returns_by_ref(function: &Function) -> bool {
    function.returns_ref && !function.is_generator
}
