//! Expressions as text, for `assert()` and Reflection.

use howdah_bytecode::Bytes;
use php_ast::{Arg, Expr};

use crate::compiler::Compiler;

impl Compiler<'_> {
    pub fn export_constant(&self, expr: &Expr) -> Bytes {
        self.source.bytes(self.source.slice(expr.span))
    }

    pub fn export_assertion(&self, arg: &Arg) -> Bytes {
        self.source.bytes(format!("assert({})", self.source.slice(arg.span)))
    }
}
