//! Functions and methods, and what closures and hooks share with them.

use std::sync::Arc;

use howdah_bytecode::*;
use php_ast::{Expr, FunctionDecl, MethodDecl, Span, Stmt, TypeHint, UseKind, visitor::Visitor};

use super::origin::modifiers;
use crate::{
    compiler::{Compiler, FunctionScope},
    survey::{KEPT_ARGUMENTS, Survey, Walk},
};

/// Magic methods that PHP calls from outside their class.
const PUBLIC_MAGIC: [&str; 14] = [
    "__get",
    "__set",
    "__isset",
    "__unset",
    "__call",
    "__callStatic",
    "__toString",
    "__debugInfo",
    "__serialize",
    "__unserialize",
    "__set_state",
    "__invoke",
    "__sleep",
    "__wakeup",
];

#[derive(Clone, Copy)]
pub(super) enum Code<'e> {
    Abstract,
    Block(&'e [Stmt<'e, 'e>]),
    /// What an arrow function or a short `get` hook returns.
    Result(&'e Expr<'e, 'e>),
    /// What a short `set` hook stores.
    Stored(&'e Expr<'e, 'e>),
}

/// The source of anything that has parameters and code.
pub(super) struct Definition<'e> {
    /// All that is known without the rest. It may hold an implied parameter or return type.
    pub header: Function,
    pub attributes: &'e [php_ast::Attribute<'e, 'e>],
    pub params: &'e [php_ast::Param<'e, 'e>],
    pub return_type: Option<&'e TypeHint<'e, 'e>>,
    pub code: Code<'e>,
}

impl Definition<'_> {
    /// Surveys the code, with slots given first to the parameters and then to `captures`.
    pub fn survey<'n>(&self, captures: impl IntoIterator<Item = &'n str> + Clone) -> (Survey, Walk) {
        let is_variadic = self.params.last().is_some_and(|param| param.variadic);
        let is_callback = self.header.kind == FunctionKind::Closure && !is_variadic;
        let survey_if = |keeps_arguments: bool| {
            self.survey_once(keeps_arguments.then_some(KEPT_ARGUMENTS).into_iter().chain(captures.clone()))
        };
        let (survey, walk) = survey_if(is_callback);
        // A lookup by name would find the further local.
        let keeps_arguments = (is_callback || survey.reads_arguments) && !survey.needs_frame;
        if keeps_arguments == is_callback { (survey, walk) } else { survey_if(keeps_arguments) }
    }

    fn survey_once<'n>(&self, after_params: impl IntoIterator<Item = &'n str>) -> (Survey, Walk) {
        let mut survey = Survey::default();
        if let FunctionKind::Hook(property, _) = &self.header.kind {
            survey.hooked_property = Some(property.to_string().into());
        }
        for implied in &self.header.params {
            survey.declare(&implied.name.to_string());
        }
        for param in self.params {
            survey.declare(param.name.or_error());
        }
        for name in after_params {
            survey.declare(name);
        }
        let walk = match self.code {
            Code::Abstract => Walk::Continue(()),
            Code::Block(statements) => survey.statements(statements),
            Code::Result(expr) | Code::Stored(expr) => survey.visit_expr(expr),
        };
        (survey, walk)
    }
}

impl Compiler<'_> {
    pub fn function_declaration(&mut self, function: &FunctionDecl, span: Span, hoisted: bool) {
        let name = self.declare_name(UseKind::Function, function.name.or_error());
        let origin = self.origin(function.name.span.start, span, function.doc_comment.as_ref().map(|doc| doc.span));
        let line = origin.first_line;
        if name.eq_ignore_ascii_case("__autoload") {
            self.fail_at(line, "__autoload() is no longer supported, use spl_autoload_register() instead");
        }
        let definition = Definition {
            header: Function {
                name: self.source.bytes(&*name),
                origin,
                returns_ref: function.by_ref,
                ..Function::default()
            },
            attributes: &function.attributes,
            params: &function.params,
            return_type: function.return_type.as_ref(),
            code: Code::Block(&function.body.stmts),
        };
        // A function that is declared inside a method is no part of the class.
        let class = self.class.take();
        let surveyed = definition.survey([]);
        let body = self.define(definition, surveyed);
        self.class = class;
        if hoisted {
            self.hoisted_functions.push(body);
        } else {
            self.code.emit_at(line, Op::DeclareFunction { body });
        }
    }

    pub(super) fn method(&mut self, method: &MethodDecl, span: Span) -> Arc<Function> {
        let name = method.name.or_error();
        let modifiers = Modifiers { is_abstract: method.body.is_none(), ..modifiers(&method.modifiers) };
        self.at(method.name.span);
        if modifiers.is_final
            && modifiers.visibility == Visibility::Private
            && !name.eq_ignore_ascii_case("__construct")
        {
            self.warn("Private methods cannot be final as they are never overridden by other classes");
        }
        let header = Function {
            name: self.source.bytes(name),
            kind: FunctionKind::Method,
            modifiers,
            origin: self.origin(method.name.span.start, span, method.doc_comment.as_ref().map(|doc| doc.span)),
            returns_ref: method.by_ref,
            return_type: name.eq_ignore_ascii_case("__toString").then(|| TypeMask::STRING.into()),
            ..Function::default()
        };
        let definition = Definition {
            header,
            attributes: &method.attributes,
            params: &method.params,
            return_type: method.return_type.as_ref(),
            code: method.body.map_or(Code::Abstract, |body| Code::Block(&body.stmts)),
        };
        let surveyed = definition.survey([]);
        let function = self.define(definition, surveyed);
        let class = self.class.as_ref().map(|class| class.shown_name()).unwrap_or_default();
        if modifiers.visibility != Visibility::Public
            && PUBLIC_MAGIC.iter().any(|magic| magic.eq_ignore_ascii_case(name))
        {
            self.warn(format!("The magic method {class}::{name}() must have public visibility"));
        }
        function
    }

    pub(super) fn define(&mut self, definition: Definition, (survey, walk): (Survey, Walk)) -> Arc<Function> {
        let Definition { header, attributes, params, return_type, code } = definition;
        let scope = FunctionScope {
            name: header.name.clone(),
            is_method: matches!(header.kind, FunctionKind::Method | FunctionKind::Hook(..)),
            is_closure: header.kind == FunctionKind::Closure,
            property: if let FunctionKind::Hook(property, _) = &header.kind { Some(property.clone()) } else { None },
            ..FunctionScope::default()
        };
        let outer = std::mem::replace(&mut self.scope, scope);
        let function = self.function_body(header, survey, walk, |this| {
            if let Some(hint) = return_type {
                this.return_type(hint);
            }
            this.body.function.origin.attributes = this.function_attributes(attributes);
            this.declare_params(params);
            if !matches!(code, Code::Abstract) {
                let main_entry = this.code.here();
                this.prologue(params);
                this.main_code(code);
                this.default_entries(params, main_entry);
            }
        });
        self.scope = outer;
        Arc::new(function)
    }

    fn return_type(&mut self, hint: &TypeHint) {
        let declared = self.type_decl(hint);
        if self.body.function.returns_ref && declared.mask == TypeMask::VOID {
            self.deprecate(format!(
                "{}(): Returning by reference from a void function is deprecated",
                self.shown_function_name()
            ));
        }
        self.body.function.return_type = Some(declared);
    }

    /// The current function's name as messages show it.
    pub(super) fn shown_function_name(&self) -> String {
        match &self.class {
            // PHP stops at the null byte in an anonymous class's name.
            Some(class) if self.scope.is_method && class.name.contains(&0) => class.shown_name().to_string(),
            Some(class) if self.scope.is_method => format!("{}::{}", class.shown_name(), self.scope.name),
            _ => self.scope.name.to_string(),
        }
    }

    fn prologue(&mut self, params: &[php_ast::Param]) {
        self.settle_variadic();
        self.act_on_attributes();
        self.verify_params(params);
        self.promote_params();
        for (index, local) in (0..).zip(self.body.function.captures.clone()) {
            self.code.emit(Op::BindCapture { local, index });
        }
        if self.body.function.is_generator {
            self.code.emit(Op::CreateGenerator);
        }
    }

    fn main_code(&mut self, code: Code) {
        let function = &self.body.function;
        let declared = function.return_type.as_ref().filter(|_| !function.is_generator).map(|declared| declared.mask);
        match code {
            Code::Abstract => {}
            Code::Block(statements) => self.statements(statements),
            Code::Result(expr) if declared == Some(TypeMask::NEVER) => self.effect(expr),
            Code::Result(expr) => self.return_statement(Some(expr)),
            Code::Stored(expr) => {
                let value = self.slot(expr).src(&self.code);
                let name = self.code.constant(Literal::Str(self.scope.property.clone().unwrap_or_default()));
                self.code.emit(Op::Set {
                    member: Member::Prop(Src::This, name),
                    value,
                    drop: self.code.depth,
                    keep: false,
                });
            }
        }
        if self.code.is_reachable() {
            self.code.line = self.body.function.origin.last_line;
            match declared {
                None | Some(TypeMask::VOID) => self.return_statement(None),
                Some(_) => self.code.emit(Op::NoReturn),
            }
        }
    }
}
