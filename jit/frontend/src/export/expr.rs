//! Prints expressions other than operators.

use howdah_bytecode::Literal;
use php_ast::{Arg, ArrayElement, CallableCreateKind, Expr, ExprKind, MatchExpr, Name, StringPart, UseKind};

use super::{
    MAX_DEPTH, Printer,
    operator::{Level, Limit},
};
use crate::{expr::include_kind, names::RelativeClass, syntax::bare};

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> &mut Self {
        self.operand(expr, Level::Loosest.or_tighter())
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> &mut Self {
        self.separated(exprs, ", ", |this, expr| this.expr(expr))
    }

    pub(super) fn operand(&mut self, expr: &Expr, limit: Limit) -> &mut Self {
        if self.depth == MAX_DEPTH {
            return self.verbatim(expr.span);
        }
        let (was_parenthesized, expr) = (!std::ptr::eq(bare(expr), expr), bare(expr));
        self.depth += 1;
        // Reflection shows what is left of an expression after folding.
        let folded = self.resolves_names.then(|| self.compiler.fold(expr)).flatten();
        match folded {
            Some(literal) if !matches!(literal, Literal::Array(_)) => _ = self.scalar(&literal),
            _ if self.operator(expr, limit).is_some() => {}
            // An arrow function's body would swallow whatever follows it.
            _ if matches!(expr.kind, ExprKind::ArrowFunction(_)) && was_parenthesized => {
                _ = self.put("(").term(expr).put(")")
            }
            _ => _ = self.term(expr),
        }
        self.depth -= 1;
        self
    }

    fn scalar(&mut self, literal: &Literal) -> &mut Self {
        match literal {
            Literal::Str(text) => self.quoted(text),
            other => self.put(other.to_string()),
        }
    }

    fn quoted(&mut self, text: &[u8]) -> &mut Self {
        self.put("'");
        for &byte in text {
            self.put_if(matches!(byte, b'\'' | b'\\'), "\\").put([byte]);
        }
        self.put("'")
    }

    fn term(&mut self, expr: &Expr) -> &mut Self {
        let arrow = match expr.kind {
            ExprKind::NullsafePropertyAccess(_) | ExprKind::NullsafeMethodCall(_) => "?->",
            _ => "->",
        };
        match &expr.kind {
            ExprKind::Int(int) => self.scalar(&Literal::Int(*int)),
            ExprKind::Float(float) => self.scalar(&Literal::Float(*float)),
            ExprKind::String(text) => self.quoted(text.as_bytes()),
            ExprKind::Nowdoc { value, .. } => self.quoted(value.as_bytes()),
            ExprKind::InterpolatedString(parts) | ExprKind::Heredoc { parts, .. } => match &parts[..] {
                [StringPart::Literal(text)] => self.quoted(text.as_bytes()),
                _ => self.interpolation(parts, b'"'),
            },
            ExprKind::ShellExec(parts) => self.interpolation(parts, b'`'),
            ExprKind::Variable(name) => self.put("$").put(name.as_str()),
            ExprKind::VariableVariable(name) => self.put("$").member(name),
            ExprKind::Name(name) if self.resolves_names => {
                self.put(&*self.compiler.namespace.global(UseKind::Const, name).name)
            }
            ExprKind::Array(elements) => {
                self.put("[").separated(elements, ", ", |this, element| this.element(element)).put("]")
            }
            ExprKind::Omit => self,
            ExprKind::ArrayAccess(access) => self
                .operand(access.array, Level::Index.or_tighter())
                .put("[")
                .optional(access.index, |this, key| this.expr(key))
                .put("]"),
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                self.expr(access.object).put(arrow).member(access.property)
            }
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                self.expr(call.object).put(arrow).member(call.method).args(&call.args)
            }
            ExprKind::StaticPropertyAccess(access) => self.class(access.class).put("::$").member(access.member),
            ExprKind::StaticPropertyAccessDynamic { class, member } => self.class(class).put("::").expr(member),
            // Only a class outside any namespace goes without its leading backslash.
            ExprKind::ClassConstAccess(access)
                if let (ExprKind::Name(name), true) = (&access.class.kind, self.resolves_names)
                    && RelativeClass::named(name).is_none()
                    && !self.compiler.namespace.class(name).contains('\\') =>
            {
                self.put(&*self.compiler.namespace.class(name)).put("::").member(access.member)
            }
            ExprKind::ClassConstAccess(access) => self.class(access.class).put("::").member(access.member),
            ExprKind::ClassConstAccessDynamic { class, member } => self.class(class).put("::{").expr(member).put("}"),
            ExprKind::StaticMethodCall(call) => self.class(call.class).put("::").member(call.method).args(&call.args),
            ExprKind::StaticMethodCallDynamic(call) => {
                self.class(call.class).put("::").member(call.method).args(&call.args)
            }
            ExprKind::FunctionCall(call)
                if self.compiler.source.slice(call.name.span).eq_ignore_ascii_case("clone") =>
            {
                self.put("\\clone").args(&call.args)
            }
            ExprKind::FunctionCall(call) => {
                let is_closure = matches!(bare(call.name).kind, ExprKind::Closure(_) | ExprKind::ArrowFunction(_));
                self.put_if(is_closure, "(").expr(bare(call.name)).put_if(is_closure, ")").args(&call.args)
            }
            ExprKind::CallableCreate(callable) => match callable.kind {
                CallableCreateKind::Function(name) => match self.compiler.source.slice(name.span) {
                    keyword @ ("clone" | "exit") => self.put(format!("\\{keyword}(...)")),
                    qualified if qualified.starts_with('\\') => self.put(qualified).put("(...)"),
                    _ => self.expr(name).put("(...)"),
                },
                CallableCreateKind::StaticMethod { class, method } => {
                    self.class(class).put("::").member(method).put("(...)")
                }
                _ => self.verbatim(expr.span),
            },
            ExprKind::New(new) => match &new.class.kind {
                ExprKind::AnonymousClass(class) => self.anonymous_class(class, &new.args),
                _ => self.put("new ").class(new.class).args(&new.args),
            },
            ExprKind::Isset(operands) => {
                self.separated(operands, " && ", |this, operand| this.call("isset", Some(operand)))
            }
            ExprKind::Empty(operand) => self.call("empty", Some(operand)),
            ExprKind::Eval(code) => self.call("eval", Some(code)),
            ExprKind::Include(kind, path) => self.call(include_kind(*kind).spelling(), Some(path)),
            ExprKind::Exit(status) => self.call("\\exit", *status),
            ExprKind::Clone(object) => self.call("\\clone", Some(object)),
            ExprKind::CloneWith(object, properties) => {
                self.put("\\clone(").expr(object).put(", ").expr(properties).put(")")
            }
            ExprKind::Match(choice) => self.match_expression(choice),
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::ArrowFunction(arrow) => self.arrow_function(arrow),
            _ => self.verbatim(expr.span),
        }
    }

    pub(super) fn call(&mut self, keyword: &str, operand: Option<&Expr>) -> &mut Self {
        self.put(keyword).put("(").optional(operand, |this, operand| this.expr(operand)).put(")")
    }

    pub(super) fn class(&mut self, class: &Expr) -> &mut Self {
        match &class.kind {
            ExprKind::Name(name) => self.class_name(name),
            _ => self.expr(class),
        }
    }

    pub(super) fn class_name(&mut self, name: &Name) -> &mut Self {
        match RelativeClass::named(name) {
            None if self.resolves_names => self.put(format!("\\{}", self.compiler.namespace.class(name))),
            _ => self.verbatim(name.span()),
        }
    }

    /// Prints the name of a member or a variable, in braces if it is computed.
    fn member(&mut self, name: &Expr) -> &mut Self {
        match &name.kind {
            ExprKind::Identifier(name) => self.put(name.as_str()),
            ExprKind::Variable(_) | ExprKind::VariableVariable(_) => self.expr(name),
            _ => self.put("{").expr(name).put("}"),
        }
    }

    pub(super) fn args(&mut self, args: &[Arg]) -> &mut Self {
        self.put("(").separated(args, ", ", |this, arg| {
            this.optional(arg.name.as_ref(), |this, name| this.verbatim(name.span()).put(": "));
            this.put_if(arg.is_spread(), "...").optional(arg.value(), |this, value| this.expr(value))
        });
        self.put(")")
    }

    fn element(&mut self, element: &ArrayElement) -> &mut Self {
        let limit = Level::YieldFrom.or_tighter();
        self.optional(element.key.as_ref(), |this, key| this.operand(key, limit).put(" => "));
        self.put_if(element.is_by_ref(), "&").put_if(element.is_spread(), "...").operand(element.value(), limit)
    }

    fn interpolation(&mut self, parts: &[StringPart], quote: u8) -> &mut Self {
        let extends_name = |part: &StringPart| match part {
            StringPart::Literal(text) => text
                .as_bytes()
                .first()
                .is_some_and(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'[' | 0x80..)),
            _ => false,
        };
        self.put([quote]);
        for (index, part) in parts.iter().enumerate() {
            match part {
                StringPart::Literal(text) => text.as_bytes().iter().for_each(|&byte| self.escaped(byte, quote)),
                StringPart::Expr(expr) => {
                    let is_braced =
                        !matches!(expr.kind, ExprKind::Variable(_)) || parts.get(index + 1).is_some_and(extends_name);
                    self.put_if(is_braced, "{").expr(expr).put_if(is_braced, "}");
                }
                _ => {}
            }
        }
        self.put([quote])
    }

    fn escaped(&mut self, byte: u8, quote: u8) {
        match b"\n\r\t\x0c\x0b\x1b".iter().position(|&control| control == byte) {
            Some(index) => self.put([b'\\', b"nrtfve"[index]]),
            None if byte < b' ' => self.put(format!("\\{byte:03o}")),
            None => self.put_if([quote, b'$', b'\\'].contains(&byte), "\\").put([byte]),
        };
    }

    fn match_expression(&mut self, choice: &MatchExpr) -> &mut Self {
        self.call("match ", Some(choice.subject)).braced(&choice.arms, |this, arm| {
            match &arm.conditions {
                Some(values) => this.new_line().exprs(values),
                None => this.new_line().put("default"),
            };
            this.put(" => ").expr(&arm.body).put(",");
        })
    }
}
