//! Expressions.
//!
//! Compiling one gives a [`Value`], which says where its result is. Constants and variables emit
//! nothing: the instruction that uses them names them, and so reads a variable as late as PHP does.

mod array;
mod assign;
mod call;
mod chain;
mod class_ref;
mod concat;
mod condition;
mod operator;

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, UnaryPostfixOp, UnaryPrefixOp, UseKind, YieldExpr};

pub use assign::compound_op;
pub use chain::Slot;

use crate::{
    compiler::Compiler,
    syntax::{bare, deciding_truth, is_call, is_local_name, is_referenceable, is_variable, variable_name},
};

/// The variable that the `http` wrapper sets.
const RESPONSE_HEADER: &str = "http_response_header";

/// Where the result of an expression is.
#[derive(Clone)]
pub enum Value {
    Const(Literal),
    Local(Local),
    This,
    /// On top of the stack.
    Pushed,
}

impl Compiler<'_> {
    pub fn src(&mut self, value: Value) -> Src {
        match value {
            Value::Const(literal) => self.code.constant(literal),
            Value::Local(local) => Src::Local(local),
            Value::This => Src::This,
            Value::Pushed => Src::Pop,
        }
    }

    pub fn operand(&mut self, expr: &Expr) -> Src {
        let value = self.value(expr);
        self.src(value)
    }

    pub fn push(&mut self, expr: &Expr) {
        let value = self.value(expr);
        self.push_value(value);
    }

    pub fn push_value(&mut self, value: Value) {
        match self.src(value) {
            Src::Pop => {}
            src => self.code.emit(Op::Push { src }),
        }
    }

    /// Emits an instruction that pushes the expression's result.
    fn produce(&mut self, op: Op) -> Value {
        self.code.emit(op);
        Value::Pushed
    }

    /// The slot of an expression that is a plain variable.
    pub fn as_local(&mut self, expr: &Expr) -> Option<Local> {
        variable_name(expr).filter(|name| is_local_name(name)).map(|name| self.local(name))
    }

    /// Compiles an expression whose result is not used.
    pub fn effect(&mut self, expr: &Expr) {
        let (expr, depth) = (bare(expr), self.code.depth);
        self.at(expr.span);
        match &expr.kind {
            ExprKind::Assign(assign) => self.assignment(assign, false),
            ExprKind::ErrorSuppress(inner) => self.silenced(|this| this.effect(inner)),
            ExprKind::Ternary(ternary) if let Some(then) = ternary.then_expr => {
                self.choose(
                    ternary.condition,
                    |this| this.unused_operand(then),
                    |this| this.unused_operand(ternary.else_expr),
                );
            }
            ExprKind::Binary(binary) if let Some(truth) = deciding_truth(binary.op) => {
                let end = self.code.label();
                self.branch(binary.left, truth, end);
                self.unused_operand(binary.right);
                self.code.bind(end);
            }
            // A variable by itself isn't read, so it needn't be defined.
            _ if self.as_local(expr).is_some() => {}
            _ if let Some((op, target)) = as_step(expr) => self.step(op, target, false),
            _ if is_call(expr) => self.call(expr, CallResult::Unused),
            _ => match self.value(expr) {
                Value::Const(_) => {}
                value => self.push_value(value),
            },
        }
        self.code.drop_to(depth);
    }

    /// An operator counts as using a call's result, as `#[NoDiscard]` can tell.
    fn unused_operand(&mut self, expr: &Expr) {
        if is_call(expr) {
            self.push(expr);
            self.code.emit(Op::Drop { count: 1 });
        } else {
            self.effect(expr);
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Value {
        let expr = bare(expr);
        self.at(expr.span);
        match &expr.kind {
            _ if let Some(local) = self.as_local(expr) => {
                self.deprecate_response_header(expr);
                return Value::Local(local);
            }
            _ if is_variable(expr) => return self.read(expr, ReadMode::Read),
            ExprKind::Binary(_) => return self.operators(expr, CallResult::Value),
            _ if is_call(expr) => self.call(expr, CallResult::Value),
            _ if let Some((op, target)) = as_step(expr) => self.step(op, target, true),
            ExprKind::UnaryPrefix(unary) => return self.unary(unary),
            ExprKind::Cast(kind, operand) => return self.cast(*kind, operand, expr.span),
            _ if let Some(literal) = self.fold(expr) => return Value::Const(literal),
            ExprKind::InterpolatedString(parts) | ExprKind::Heredoc { parts, .. } => return self.interpolate(parts),
            ExprKind::Print(operand) => {
                self.echo(operand);
                return Value::Const(Literal::Int(1));
            }
            _ => self.push_computed(expr),
        }
        Value::Pushed
    }

    fn deprecate_response_header(&mut self, variable: &Expr) {
        let is_parameter = || self.body.function.params.iter().any(|param| *param.name == *RESPONSE_HEADER.as_bytes());
        if variable_name(variable) == Some(RESPONSE_HEADER) && !self.body.owns_response_header && !is_parameter() {
            self.deprecate(
                "The predefined locally scoped $http_response_header variable is deprecated, \
                 call http_get_last_response_headers() instead",
            );
        }
    }

    /// Compiles the kinds of expression that always leave their result on the stack.
    fn push_computed(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Assign(assign) => self.assignment(assign, true),
            ExprKind::Ternary(ternary) => self.ternary(ternary),
            ExprKind::NullCoalesce(coalesce) => self.coalesce(coalesce),
            ExprKind::Match(choice) => self.match_expression(choice),
            ExprKind::Array(elements) => self.array(elements),
            ExprKind::Isset(operands) if let [only] = &operands[..] => self.isset(only),
            ExprKind::Isset(_) => self.push_truth(expr),
            ExprKind::Empty(operand) => self.empty(operand),
            ExprKind::ErrorSuppress(inner) => self.silenced(|this| this.push(inner)),
            ExprKind::Name(name) => {
                let name = self.global_name(&self.namespace.global(UseKind::Const, name));
                self.code.emit(Op::Constant { name });
            }
            ExprKind::MagicConst(_) => self.code.emit(Op::ClassName { class: ClassRef::SelfClass }),
            ExprKind::ClassConstAccess(access) => self.class_constant(access.class, access.member),
            ExprKind::ClassConstAccessDynamic { class, member } => self.class_constant(class, member),
            ExprKind::New(new) => self.instantiate(new),
            ExprKind::CallableCreate(callable) if self.scope.is_constant => {
                self.call_builtin("Howdah\\constant_callable", |this| {
                    this.init_callable(&callable.kind, expr.span);
                    this.code.emit(Op::MakeCallable);
                });
            }
            ExprKind::CallableCreate(callable) => {
                self.init_callable(&callable.kind, expr.span);
                self.code.emit(Op::MakeCallable);
            }
            ExprKind::Closure(closure) => self.closure(closure, expr.span),
            ExprKind::ArrowFunction(arrow) => self.arrow_function(arrow, expr.span),
            ExprKind::Clone(object) => {
                let src = self.operand(object);
                self.code.emit(Op::Clone { src });
            }
            ExprKind::CloneWith(object, properties) => self.call_builtin("clone", |this| {
                this.push(object);
                this.push(properties);
            }),
            ExprKind::Exit(status) => {
                self.call_builtin("exit", |this| status.iter().for_each(|status| this.push(status)))
            }
            ExprKind::ShellExec(parts) => {
                self.deprecate("The backtick (`) operator is deprecated, use shell_exec() instead");
                self.call_builtin("shell_exec", |this| {
                    let command = this.interpolate(parts);
                    this.push_value(command);
                });
            }
            ExprKind::Include(kind, path) => self.include(include_kind(*kind), path),
            ExprKind::Eval(code) => self.include(IncludeKind::Eval, code),
            ExprKind::Throw(exception) => {
                self.throw(exception);
                self.code.depth += 1;
            }
            ExprKind::Yield(operands) => self.yield_expression(operands),
            _ => {
                self.unsupported(expr.span);
                self.code.depth += 1;
            }
        }
    }

    pub fn echo(&mut self, expr: &Expr) {
        let src = self.operand(expr);
        self.code.emit(Op::Echo { src });
    }

    pub fn throw(&mut self, exception: &Expr) {
        self.push(exception);
        self.code.emit(Op::Throw { rethrow: false });
    }

    fn include(&mut self, kind: IncludeKind, operand: &Expr) {
        let src = self.operand(operand);
        self.code.emit(Op::Include { kind, src });
    }

    fn silenced(&mut self, emit: impl FnOnce(&mut Self)) {
        let saved = self.body.borrow_temporary();
        self.code.emit(Op::Silence { saved });
        let handler = self.code.open_guard(HandlerKind::Catch);
        emit(self);
        self.code.close_guard();
        self.code.emit(Op::Unsilence { saved });
        self.code.cold(|code| {
            code.bind(handler);
            code.emit(Op::Unsilence { saved });
            code.emit(Op::Throw { rethrow: true });
        });
        self.body.return_temporary(saved);
    }

    fn yield_expression(&mut self, operands: &YieldExpr) {
        if let (true, Some(iterable)) = (operands.is_from, operands.value) {
            self.push(iterable);
            return self.code.emit(Op::YieldFrom);
        }
        let key = operands.key.map(|key| self.operand(key));
        let value = match operands.value {
            Some(value) if self.body.function.returns_ref && (is_referenceable(value) || is_call(value)) => {
                self.push_reference(value);
                Src::Pop
            }
            Some(value) => self.operand(value),
            None => self.code.constant(Literal::Null),
        };
        self.code.emit(Op::Yield { key, value });
    }
}

/// The operator and the operand of `++` or `--`.
fn as_step<'e>(expr: &'e Expr<'e, 'e>) -> Option<(StepOp, &'e Expr<'e, 'e>)> {
    match &expr.kind {
        ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::PreIncrement => {
            Some((StepOp::PreInc, unary.operand))
        }
        ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::PreDecrement => {
            Some((StepOp::PreDec, unary.operand))
        }
        ExprKind::UnaryPostfix(unary) if unary.op == UnaryPostfixOp::PostIncrement => {
            Some((StepOp::PostInc, unary.operand))
        }
        ExprKind::UnaryPostfix(unary) => Some((StepOp::PostDec, unary.operand)),
        _ => None,
    }
}

pub fn include_kind(kind: php_ast::IncludeKind) -> IncludeKind {
    match kind {
        php_ast::IncludeKind::IncludeOnce => IncludeKind::IncludeOnce,
        php_ast::IncludeKind::Require => IncludeKind::Require,
        php_ast::IncludeKind::RequireOnce => IncludeKind::RequireOnce,
        _ => IncludeKind::Include,
    }
}
