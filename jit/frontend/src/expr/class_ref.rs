//! Expressions that name a class, and class constants.

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, Name};

use super::Value;
use crate::{compiler::Compiler, names::RelativeClass};

impl From<RelativeClass> for ClassRef {
    fn from(class: RelativeClass) -> Self {
        match class {
            RelativeClass::SelfClass => Self::SelfClass,
            RelativeClass::Parent => Self::Parent,
            RelativeClass::Static => Self::Static,
        }
    }
}

impl Compiler<'_> {
    /// Compiles the class in `new X`, `X::member` or `instanceof X`. A computed one is left to pop.
    pub(super) fn class_ref(&mut self, expr: &Expr) -> ClassRef {
        match &expr.kind {
            ExprKind::Name(name) => self.named_class(name),
            ExprKind::AnonymousClass(class) => ClassRef::Anonymous(self.anonymous_class(class, expr.span)),
            _ => {
                let value = self.value(expr);
                self.computed_class(value)
            }
        }
    }

    pub fn named_class(&mut self, name: &Name) -> ClassRef {
        match RelativeClass::named(name) {
            Some(relative) => relative.into(),
            None => ClassRef::Named(self.name_literal(&self.namespace.class(name))),
        }
    }

    pub(super) fn computed_class(&mut self, value: Value) -> ClassRef {
        match value {
            Value::Const(Literal::Str(name)) => {
                RelativeClass::spelled(&name).map(ClassRef::from).unwrap_or_else(|| {
                    ClassRef::Named(self.code.literal(Literal::Str(name.strip_prefix(b"\\").unwrap_or(&name).into())))
                })
            }
            value => ClassRef::Dynamic(self.src(value)),
        }
    }

    pub(super) fn class_constant(&mut self, class: &Expr, member: &Expr) {
        let class = self.class_ref(class);
        let op = match &member.kind {
            ExprKind::Identifier(name) if name.eq_ignore_ascii_case("class") => Op::ClassName { class },
            _ => Op::ClassConstant { class, name: self.operand(member) },
        };
        self.code.emit(op);
    }
}
