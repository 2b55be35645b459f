//! Closures and arrow functions.

use howdah_bytecode::*;
use php_ast::{ArrowFunctionExpr, ClosureExpr, Span};

use super::function::{Code, Definition};
use crate::compiler::Compiler;

impl Compiler<'_> {
    pub fn closure(&mut self, closure: &ClosureExpr, span: Span) {
        let mut definition = Definition {
            header: self.closure_header(closure.is_static, closure.by_ref, &closure.attributes, span),
            attributes: &closure.attributes,
            params: &closure.params,
            return_type: closure.return_type.as_ref(),
            code: Code::Block(&closure.body.stmts),
        };
        for variable in closure.use_vars.iter() {
            let local = self.local(variable.name.or_error());
            self.at(variable.span);
            self.code.emit(if variable.by_ref { Op::RefLocal { local } } else { Op::Push { src: Src::Local(local) } });
        }
        let body = self.closures.get(&span.start).cloned().unwrap_or_else(|| {
            let names = closure.use_vars.iter().map(|variable| variable.name.or_error());
            let (survey, walk) = definition.survey(names.clone());
            definition.header.captures = names.filter_map(|name| survey.local(name)).collect();
            self.define(definition, (survey, walk))
        });
        if self.scope.keeps_constant_names {
            self.closures.insert(span.start, body.clone());
        }
        self.make_closure(body);
    }

    /// An arrow function captures every variable that it mentions.
    pub fn arrow_function(&mut self, arrow: &ArrowFunctionExpr, span: Span) {
        let mut definition = Definition {
            header: self.closure_header(arrow.is_static, arrow.by_ref, &arrow.attributes, span),
            attributes: &arrow.attributes,
            params: &arrow.params,
            return_type: arrow.return_type.as_ref(),
            code: Code::Result(arrow.body),
        };
        let (survey, walk) = definition.survey([]);
        let argument_locals = arrow.params.len() + usize::from(survey.keeps_arguments());
        for (index, name) in (0..).zip(survey.local_names()).skip(argument_locals) {
            let local = self.local(name);
            self.code.emit(Op::Capture { local });
            definition.header.captures.push(Local(index));
        }
        let body = self.define(definition, (survey, walk));
        self.make_closure(body);
    }

    fn make_closure(&mut self, body: std::sync::Arc<Function>) {
        let (line, captures) = (body.origin.first_line, body.captures.len() as u32);
        self.code.line = body.origin.last_line;
        self.code.emit_at(line, Op::MakeClosure { body, captures });
    }

    fn closure_header(
        &mut self,
        is_static: bool,
        returns_ref: bool,
        attributes: &[php_ast::Attribute],
        span: Span,
    ) -> Function {
        let start = self.start_after(attributes, span);
        let doc_comment = self.expression_doc_comment(start);
        let origin = self.origin(start, span, doc_comment);
        let parent = match &self.scope {
            scope if scope.name.is_empty() => self.path.to_vec(),
            scope if scope.is_closure => scope.name.to_vec(),
            _ => [&self.qualified_function_name(), &b"()"[..]].concat(),
        };
        let name = [b"{closure:", &parent[..], format!(":{}}}", origin.first_line).as_bytes()].concat().into();
        let modifiers = Modifiers { is_static, ..Modifiers::default() };
        Function { name, kind: FunctionKind::Closure, modifiers, origin, returns_ref, ..Function::default() }
    }
}
