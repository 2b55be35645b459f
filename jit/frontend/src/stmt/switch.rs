//! `switch` and `match`.

use howdah_bytecode::*;
use php_ast::{Expr, MatchExpr, Span, SwitchCase, SwitchStmt};
use rustc_hash::FxHashSet;

use super::exits::Breakable;
use crate::{
    compiler::Compiler,
    expr::{Slot, Value},
    syntax::is_boolean,
};

/// With fewer cases than this, comparing is as fast as a table.
const MIN_TABLE_CASES: usize = 3;

/// A value to compare with the subject, and where to go if they are equal.
type Case<'e> = (&'e Expr<'e, 'e>, Target);

impl Compiler<'_> {
    pub(super) fn switch(&mut self, switch: &SwitchStmt, span: Span) {
        let (floor, done) = (self.code.depth, self.code.label());
        let subject = self.slot(&switch.expr);
        let clauses: Vec<_> = switch.body.cases.iter().map(|clause| (clause, self.code.label())).collect();
        let cases: Vec<Case> =
            clauses.iter().filter_map(|(clause, label)| Some((clause.value.as_ref()?, *label))).collect();
        let default = clauses.iter().find(|(clause, _)| clause.value.is_none()).map_or(done, |(_, label)| *label);

        self.jump_by_table(subject, &cases, default, CompareOp::Equal);
        self.compare_cases(&switch.expr, subject, &cases, CompareOp::Equal);
        self.code.jump(default);
        self.enclose_breakable(span, self.code.above(floor), Breakable { done, next: None });
        for (clause, label) in clauses {
            self.deprecate_semicolon(clause);
            self.code.bind(label);
            self.statements(&clause.body);
        }
        self.body.enclosures.pop();
        self.code.bind(done);
        self.code.drop_to(floor);
    }

    fn deprecate_semicolon(&mut self, clause: &SwitchCase) {
        let label_end =
            clause.value.as_ref().map_or(clause.span.start + "default".len() as u32, |value| value.span.end);
        if !self.source.after(label_end).starts_with(':')
            && self.source.tokens(label_end).next().is_some_and(|token| token.kind != php_lexer::TokenKind::Colon)
        {
            self.at(clause.span);
            self.deprecate("Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead");
        }
    }

    pub fn match_expression(&mut self, choice: &MatchExpr) {
        let (floor, end, unmatched) = (self.code.depth, self.code.label(), self.code.label());
        // A variable is read once, so an undefined one warns once.
        let subject = if self.as_local(choice.subject).is_some() {
            self.push(choice.subject);
            self.hold(Value::Pushed)
        } else {
            self.slot(choice.subject)
        };
        let (depth, line) = (self.code.depth, self.code.line);
        let arms: Vec<_> = choice.arms.iter().map(|arm| (arm, self.code.label())).collect();
        let cases: Vec<Case> = arms
            .iter()
            .flat_map(|(arm, label)| {
                arm.conditions.iter().flat_map(|values| values.iter()).map(|value| (value, *label))
            })
            .collect();
        let default = arms.iter().find(|(arm, _)| arm.conditions.is_none()).map(|(_, label)| *label);

        if !self.jump_by_table(subject, &cases, default.unwrap_or(unmatched), CompareOp::Identical) {
            self.compare_cases(choice.subject, subject, &cases, CompareOp::Identical);
        }
        match default {
            Some(default) => self.code.jump(default),
            None => {
                self.code.bind(unmatched);
                self.code.emit_at(line, Op::NoMatch { src: subject.src(&self.code) });
            }
        }
        for (arm, label) in arms {
            self.code.depth = depth;
            self.code.bind(label);
            self.push(&arm.body);
            self.code.jump(end);
        }
        self.code.bind(end);
        self.code.depth = depth + 1;
        self.code.drop_under_to(floor);
    }

    /// Emits a `Switch` if the cases suit one, and says whether they did.
    fn jump_by_table(&mut self, subject: Slot, cases: &[Case], default: Target, op: CompareOp) -> bool {
        let key = |&(value, target): &Case| match self.fold(value)? {
            Literal::Int(int) => Some((LiteralKey::Int(int), target)),
            // Numeric strings can be equal without being the same.
            Literal::Str(text) if op == CompareOp::Identical || !may_be_numeric(&text) => {
                Some((LiteralKey::Str(text), target))
            }
            _ => None,
        };
        let Some(mut keys) = cases.iter().map(key).collect::<Option<Vec<_>>>() else { return false };
        let integers = keys.iter().filter(|(key, _)| matches!(key, LiteralKey::Int(_))).count();
        if keys.len() < MIN_TABLE_CASES || integers != 0 && integers != keys.len() {
            return false;
        }
        let mut seen = FxHashSet::default();
        keys.retain(|(key, _)| seen.insert(key.clone()));
        self.code
            .emit(Op::Switch { src: subject.src(&self.code), table: Box::new(JumpTable { cases: keys, default }) });
        true
    }

    fn compare_cases(&mut self, subject_expr: &Expr, subject: Slot, cases: &[Case], op: CompareOp) {
        let is_true = self.fold(subject_expr) == Some(Literal::Bool(true));
        for &(value, target) in cases {
            if is_true && (op == CompareOp::Equal || is_boolean(value)) {
                self.branch(value, true, target);
            } else {
                let rhs = self.operand(value);
                self.code.emit(Op::Compare { op, lhs: subject.src(&self.code), rhs });
                self.jump_on(Src::Pop, true, target);
            }
        }
    }
}

/// Errs on the side of yes, which only costs a table.
fn may_be_numeric(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit) && text.iter().all(|byte| b"0123456789+-.eE \t\n\r\x0b\x0c".contains(byte))
}
