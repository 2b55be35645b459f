//! Statements.

mod exceptions;
mod exits;
mod loops;
mod switch;

use howdah_bytecode::*;
use php_ast::{IfStmt, StaticVar, Stmt, StmtKind};

pub use exits::Enclosure;

use crate::compiler::Compiler;

impl Compiler<'_> {
    /// Compiles a file's outermost statements, whose functions and classes are hoisted.
    pub fn top_statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match &statement.kind {
                StmtKind::Block(block) => self.top_statements(&block.stmts),
                _ => self.statement_in(statement, true),
            }
        }
    }

    pub fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub fn statement(&mut self, statement: &Stmt) {
        self.statement_in(statement, false);
    }

    fn statement_in(&mut self, statement: &Stmt, hoisted: bool) {
        let span = statement.span;
        self.at(span);
        (self.statement_start, self.statement_doc) = (span.start, statement.doc_comment.map(|doc| doc.span));
        match &statement.kind {
            StmtKind::Expression(expr) => self.effect(expr),
            StmtKind::Echo(operands) => operands.iter().for_each(|operand| self.echo(operand)),
            StmtKind::InlineHtml("") | StmtKind::Nop | StmtKind::HaltCompiler(_) => {}
            StmtKind::InlineHtml(text) => {
                let src = self.code.constant(self.string(text));
                self.code.emit(Op::Echo { src });
            }
            StmtKind::Block(block) => self.statements(&block.stmts),
            StmtKind::If(choice) => self.if_statement(choice),
            StmtKind::While(repeat) => self.while_loop(repeat, span),
            StmtKind::DoWhile(repeat) => self.do_while_loop(repeat, span),
            StmtKind::For(repeat) => self.for_loop(repeat, span),
            StmtKind::Foreach(repeat) => self.foreach_loop(repeat, span),
            StmtKind::Switch(switch) => self.switch(switch, span),
            StmtKind::Break(levels) => self.break_or_continue(*levels, false),
            StmtKind::Continue(levels) => self.break_or_continue(*levels, true),
            StmtKind::Goto(label) => self.goto(label.or_error()),
            StmtKind::Label(label) => self.goto_label(label.or_error(), span),
            StmtKind::Return(value) => self.return_statement(*value),
            StmtKind::Throw(exception) => self.throw(exception),
            StmtKind::TryCatch(attempt) => self.try_statement(attempt, span),
            StmtKind::Unset(targets) => targets.iter().for_each(|target| self.unset(target)),
            StmtKind::Global(variables) => variables.iter().for_each(|variable| self.global(variable)),
            StmtKind::StaticVar(variables) => variables.iter().for_each(|variable| self.static_variable(variable)),
            StmtKind::Function(function) => self.function_declaration(function, span, hoisted),
            StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_) => {
                self.class_declaration(statement, hoisted);
            }
            StmtKind::Const(constants) => constants.iter().for_each(|constant| self.constant_declaration(constant)),
            StmtKind::Namespace(namespace) => self.namespace_declaration(namespace),
            StmtKind::Use(imports) => self.imports(imports),
            StmtKind::Declare(declare) => self.declare(declare),
            _ => self.unsupported(span),
        }
        let is_ticked = !matches!(statement.kind, StmtKind::Block(_) | StmtKind::Label(_) | StmtKind::Nop);
        if self.ticks > 0 && is_ticked && self.code.is_reachable() {
            let period = Literal::Int(self.ticks);
            self.call_builtin("Howdah\\tick", |this| this.code.push_constant(period));
            self.code.emit(Op::Drop { count: 1 });
        }
    }

    fn if_statement(&mut self, choice: &IfStmt) {
        let end = self.code.label();
        let others = choice.elseif_branches.iter().map(|branch| (&branch.condition, &branch.body));
        for (condition, body) in std::iter::once((&choice.condition, choice.then_branch)).chain(others) {
            let next = self.code.label();
            self.branch(condition, false, next);
            self.statement(body);
            let is_last = choice.else_branch.is_none()
                && choice.elseif_branches.last().is_none_or(|last| std::ptr::eq(&last.body, body));
            if !is_last {
                self.code.jump(end);
            }
            self.code.bind(next);
        }
        choice.else_branch.into_iter().for_each(|body| self.statement(body));
        self.code.bind(end);
    }

    fn static_variable(&mut self, variable: &StaticVar) {
        self.at(variable.span);
        let (local, index) = (self.local(variable.name.or_error()), self.body.function.statics.len() as u32);
        self.body.function.statics.push(self.source.bytes(variable.name.or_error()));
        let defined = self.code.label();
        self.code.emit(Op::JumpIfStatic { index, target: defined });
        match &variable.default {
            Some(value) => self.push(value),
            None => self.code.push_constant(Literal::Null),
        }
        self.code.emit(Op::DefineStatic { index });
        self.code.bind(defined);
        self.code.emit(Op::BindStatic { local, index });
    }
}
