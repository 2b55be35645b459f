//! Namespaces, imports, global constants and `declare`.

use howdah_bytecode::*;
use php_ast::{ConstItem, DeclareStmt, Expr, ExprKind, NamespaceBody, NamespaceDecl, UseDecl, UseKind};

use crate::compiler::Compiler;

impl Compiler<'_> {
    pub fn namespace_declaration(&mut self, namespace: &NamespaceDecl) {
        let name = namespace.name.as_ref().map(|name| name.join_parts().into_owned()).unwrap_or_default();
        if name.eq_ignore_ascii_case("namespace") {
            self.fail(format!("Cannot use '{name}' as namespace name"));
        }
        self.namespace.enter(name);
        if let NamespaceBody::Braced(block) = namespace.body {
            self.top_statements(&block.stmts);
            self.namespace.enter(String::new());
        }
    }

    pub fn imports(&mut self, imports: &UseDecl) {
        for import in imports.uses.iter() {
            let (name, parts) = (import.name.join_parts(), import.name.parts_slice());
            if import.alias.is_none() && parts.len() == 1 && self.namespace.name.is_empty() {
                let message = format!("The use statement with non-compound name '{name}' has no effect");
                self.report(Severity::PlainWarning, &message);
            }
            let alias =
                import.alias.as_ref().map(|alias| alias.or_error()).or(parts.last().copied()).unwrap_or_default();
            let kind = import.kind.unwrap_or(imports.kind);
            if self.namespace.is_declared(kind, alias) && !self.namespace.qualify(alias).eq_ignore_ascii_case(&name) {
                let what = match kind {
                    UseKind::Function => " function",
                    UseKind::Const => " const",
                    _ => "",
                };
                self.fail(format!("Cannot use{what} {name} as {alias} because the name is already in use"));
            }
            self.namespace.import(kind, alias, name.into_owned());
        }
    }

    /// Notes the declaration of a class or a function, and returns its full name.
    pub(super) fn declare_name<'n>(&mut self, kind: UseKind, short: &'n str) -> std::borrow::Cow<'n, str> {
        let name = self.namespace.declare(kind, short);
        if self.namespace.imported(kind, short).is_some_and(|imported| !imported.eq_ignore_ascii_case(&name)) {
            let what = if kind == UseKind::Function { format!("function {name}()") } else { format!("class {name}") };
            self.fail(format!("Cannot redeclare {what} (previously declared as local import)"));
        }
        name
    }

    pub fn constant_declaration(&mut self, constant: &ConstItem) {
        let short = constant.name.or_error();
        if ["true", "false", "null"].iter().any(|special| special.eq_ignore_ascii_case(short)) {
            self.fail(format!("Cannot redeclare constant '{short}'"));
        }
        let (name, line) = (self.namespace.declare(UseKind::Const, short), self.code.line);
        if self.namespace.imported(UseKind::Const, short).is_some_and(|imported| imported != name) {
            self.fail(format!("Cannot declare const {name} because the name is already in use"));
        }
        let src = self.constant_operand(&constant.value);
        if src != Src::Pop {
            self.code.emit(Op::Push { src });
        }
        let name = self.name_literal(&name);
        let attributes = self.attributes(&constant.attributes, AttributeTargets::CONSTANT);
        let origin = Origin { attributes, ..self.origin(constant.span.start, constant.span, None) }.into();
        self.code.emit_at(line, Op::DeclareConstant { name, origin });
    }

    pub fn declare(&mut self, declare: &DeclareStmt) {
        let outer_ticks = self.ticks;
        for (directive, value) in declare.directives.iter() {
            match directive.to_ascii_lowercase().as_str() {
                "strict_types" => self.strict_types |= self.fold(value) == Some(Literal::Int(1)),
                "encoding" => self.declare_encoding(value),
                "ticks" => self.ticks = if let Some(Literal::Int(ticks)) = self.fold(value) { ticks } else { 0 },
                _ => self.warn(format!("Unsupported declare '{directive}'")),
            }
        }
        if let Some(body) = declare.body {
            self.statement(body);
            self.ticks = outer_ticks;
        }
    }

    /// A source is never converted, so it has to be one that needs no converting.
    fn declare_encoding(&mut self, value: &Expr) {
        let name = match self.fold(value).filter(|_| !matches!(value.kind, ExprKind::Name(_))) {
            Some(Literal::Str(name)) => name.to_string(),
            Some(_) => self.source.slice(value.span).to_owned(),
            None => return self.fail("Encoding must be a literal"),
        };
        match self.options.is_encoding {
            None => self.warn("declare(encoding=...) ignored because Zend multibyte feature is turned off by settings"),
            Some(is_encoding) if !is_encoding(name.as_bytes()) => self.warn(format!("Unsupported encoding [{name}]")),
            Some(_) if name.eq_ignore_ascii_case("UTF-8") || self.source.text().is_ascii() => {}
            Some(_) => self.fail(format!("Howdah does not support scripts in {name} yet")),
        }
    }
}
