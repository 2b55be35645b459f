//! Namespaces, imports, global constants and `declare`.

use howdah_bytecode::*;
use php_ast::{ConstItem, DeclareStmt, NamespaceBody, NamespaceDecl, UseDecl, UseKind};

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
                self.warn(format!("The use statement with non-compound name '{name}' has no effect"));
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
        for (directive, value) in declare.directives.iter() {
            match directive.to_ascii_lowercase().as_str() {
                "strict_types" => self.strict_types |= self.fold(value) == Some(Literal::Int(1)),
                "encoding" => {
                    self.warn("declare(encoding=...) ignored because Zend multibyte feature is turned off by settings")
                }
                // Ticks only drive tick functions, which can't be registered.
                "ticks" => {}
                _ => self.warn(format!("Unsupported declare '{directive}'")),
            }
        }
        declare.body.into_iter().for_each(|body| self.statement(body));
    }
}
