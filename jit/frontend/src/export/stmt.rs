//! Prints closures, and the statements in them.

use php_ast::{
    ArrowFunctionExpr, Attribute, ClosureExpr, Expr, IfStmt, Param, Span, Stmt, StmtKind, SwitchCase, TryCatchStmt,
    TypeHint,
};

use super::Printer;

impl Printer<'_> {
    pub(super) fn closure(&mut self, closure: &ClosureExpr) -> &mut Self {
        self.attributes(&closure.attributes).put_if(closure.is_static, "static ").put("function ");
        self.put_if(closure.by_ref, "&").params(&closure.params);
        if !closure.use_vars.is_empty() {
            self.put(" use(")
                .separated(&closure.use_vars, ", ", |this, variable| this.verbatim(variable.span))
                .put(")");
        }
        self.return_type(closure.return_type.as_ref()).block(&closure.body.stmts)
    }

    pub(super) fn arrow_function(&mut self, arrow: &ArrowFunctionExpr) -> &mut Self {
        self.attributes(&arrow.attributes).put_if(arrow.is_static, "static ").put("fn").put_if(arrow.by_ref, "&");
        self.params(&arrow.params).return_type(arrow.return_type.as_ref()).put(" => ").expr(arrow.body)
    }

    /// Prints attributes in the line, keeping those together that were written together.
    pub(super) fn attributes(&mut self, attributes: &[Attribute]) -> &mut Self {
        self.attribute_groups(attributes, |this| this.put(" "))
    }

    pub(super) fn attribute_groups(
        &mut self,
        attributes: &[Attribute],
        after: fn(&mut Self) -> &mut Self,
    ) -> &mut Self {
        let source = self.compiler.source;
        let share_brackets =
            |a: &Attribute, b: &Attribute| !source.slice(Span::new(a.span.end, b.span.start)).contains("#[");
        for group in attributes.chunk_by(share_brackets) {
            self.put("#[").separated(group, ", ", |this, attribute| {
                let args = Some(&attribute.args).filter(|args| !args.is_empty());
                this.class_name(&attribute.name).optional(args, |this, args| this.args(args))
            });
            after(self.put("]"));
        }
        self
    }

    pub(super) fn params(&mut self, params: &[Param]) -> &mut Self {
        self.put("(").separated(params, ", ", |this, param| {
            this.attributes(&param.attributes)
                .modifiers(&param.modifiers, false)
                .optional(param.type_hint.as_ref(), |this, hint| this.verbatim(hint.span).put(" "));
            this.put_if(param.by_ref, "&")
                .put_if(param.variadic, "...")
                .variable(param.name.or_error(), param.default.as_ref())
                .hooks(&param.hooks)
        });
        self.put(")")
    }

    pub(super) fn variable(&mut self, name: &str, default: Option<&Expr>) -> &mut Self {
        self.put("$").put(name).optional(default, |this, value| this.put(" = ").expr(value))
    }

    pub(super) fn return_type(&mut self, hint: Option<&TypeHint>) -> &mut Self {
        self.optional(hint, |this, hint| this.put(": ").verbatim(hint.span))
    }

    fn indented<T>(&mut self, items: &[T], print: impl Fn(&mut Self, &T)) -> &mut Self {
        self.indent += 1;
        items.iter().for_each(|item| print(self, item));
        self.indent -= 1;
        self
    }

    pub(super) fn braced<T>(&mut self, items: &[T], print: impl Fn(&mut Self, &T)) -> &mut Self {
        self.put(" {").indented(items, print).new_line().put("}")
    }

    pub(super) fn block(&mut self, statements: &[Stmt]) -> &mut Self {
        self.braced(statements, |this, statement| this.statement(statement))
    }

    fn body(&mut self, statement: &Stmt) -> &mut Self {
        self.block(std::slice::from_ref(statement))
    }

    /// Prints a statement that has a list of operands as one statement for each.
    fn each<T>(&mut self, operands: &[T], print: impl for<'s> Fn(&'s mut Self, &T) -> &'s mut Self) {
        operands.iter().for_each(|operand| _ = print(self.new_line(), operand).put(";"));
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Nop => {}
            StmtKind::Block(block) => block.stmts.iter().for_each(|statement| self.statement(statement)),
            StmtKind::Echo(operands) => self.each(operands, |this, operand| this.put("echo ").expr(operand)),
            StmtKind::Global(variables) => self.each(variables, |this, variable| this.put("global ").expr(variable)),
            StmtKind::Unset(targets) => self.each(targets, |this, target| this.call("unset", Some(target))),
            StmtKind::StaticVar(variables) => {
                self.each(variables, |this, variable| {
                    this.put("static ").variable(variable.name.or_error(), variable.default.as_ref())
                });
            }
            StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_) => {
                self.new_line().declaration(statement).put("\n");
            }
            _ => _ = self.new_line().single_statement(statement),
        }
    }

    fn single_statement(&mut self, statement: &Stmt) -> &mut Self {
        match &statement.kind {
            StmtKind::Expression(expr) => self.expr(expr).put(";"),
            StmtKind::Return(value) => self.jump("return", *value),
            StmtKind::Break(levels) => self.jump("break", *levels),
            StmtKind::Continue(levels) => self.jump("continue", *levels),
            StmtKind::Throw(exception) => self.jump("throw", Some(exception)),
            StmtKind::If(choice) => self.if_statement(choice),
            StmtKind::While(repeat) => self.call("while ", Some(&repeat.condition)).body(repeat.body),
            StmtKind::DoWhile(repeat) => {
                self.put("do").body(repeat.body).call(" while ", Some(&repeat.condition)).put(";")
            }
            StmtKind::For(repeat) => {
                self.put("for (").exprs(&repeat.init);
                for clause in [&repeat.condition, &repeat.update] {
                    self.put(";").put_if(!clause.is_empty(), " ").exprs(clause);
                }
                self.put(")").body(repeat.body)
            }
            StmtKind::Foreach(repeat) => {
                self.put("foreach (")
                    .expr(&repeat.expr)
                    .put(" as ")
                    .optional(repeat.key.as_ref(), |this, key| this.expr(key).put(" => "));
                self.put_if(repeat.by_ref, "&").expr(&repeat.value).put(")").body(repeat.body)
            }
            StmtKind::Switch(switch) => {
                self.call("switch ", Some(&switch.expr)).braced(&switch.body.cases, |this, case| this.case(case))
            }
            StmtKind::TryCatch(attempt) => self.try_statement(attempt),
            StmtKind::Declare(declare) => {
                self.put("declare(")
                    .separated(&declare.directives, ", ", |this, (name, value)| this.put(name).put(" = ").expr(value));
                match declare.body {
                    Some(body) => self.put(")").body(body),
                    None => self.put(");"),
                }
            }
            _ => self.verbatim(statement.span),
        }
    }

    fn jump(&mut self, keyword: &str, operand: Option<&Expr>) -> &mut Self {
        self.put(keyword).optional(operand, |this, operand| this.put(" ").expr(operand)).put(";")
    }

    fn if_statement(&mut self, choice: &IfStmt) -> &mut Self {
        self.call("if ", Some(&choice.condition)).body(choice.then_branch);
        self.separated(&choice.elseif_branches, "", |this, branch| {
            this.call(" elseif ", Some(&branch.condition)).body(&branch.body)
        });
        self.optional(choice.else_branch, |this, otherwise| match otherwise.kind {
            StmtKind::If(next) => this.put(" else ").if_statement(next),
            _ => this.put(" else").body(otherwise),
        })
    }

    fn case(&mut self, case: &SwitchCase) {
        match &case.value {
            Some(value) => self.new_line().put("case ").expr(value),
            None => self.new_line().put("default"),
        };
        self.put(":").indented(&case.body, |this, statement| this.statement(statement));
    }

    fn try_statement(&mut self, attempt: &TryCatchStmt) -> &mut Self {
        self.put("try").block(&attempt.body.stmts);
        for catch in attempt.catches.iter() {
            self.put(" catch (").separated(&catch.types, " | ", |this, class| this.class_name(class));
            self.optional(catch.var.as_ref(), |this, name| this.put(" ").variable(name.or_error(), None))
                .put(")")
                .block(&catch.body.stmts);
        }
        self.optional(attempt.finally, |this, block| this.put(" finally").block(&block.stmts))
    }
}
