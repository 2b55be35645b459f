//! Prints code in PHP's normal form, for the message of `assert()` and for Reflection.
//!
//! What has no normal form here is printed as it was written.

mod class;
mod expr;
mod operator;
mod stmt;

use howdah_bytecode::Bytes;
use php_ast::{Arg, Expr, Span};

use crate::compiler::Compiler;

/// Anything deeper is printed as it was written, which takes no recursion.
const MAX_DEPTH: u32 = 200;

struct Printer<'p> {
    compiler: &'p Compiler<'p>,
    /// Reflection shows names in full, and `assert()` as they were written.
    resolves_names: bool,
    text: Vec<u8>,
    indent: usize,
    depth: u32,
}

impl Compiler<'_> {
    fn export(&self, resolves_names: bool, print: impl FnOnce(&mut Printer)) -> Bytes {
        let mut printer = Printer { compiler: self, resolves_names, text: Vec::new(), indent: 0, depth: 0 };
        print(&mut printer);
        self.source.bytes(printer.text)
    }

    pub fn export_constant(&self, expr: &Expr) -> Bytes {
        self.export(true, |printer| _ = printer.expr(expr))
    }

    pub fn export_assertion(&self, arg: &Arg) -> Bytes {
        self.export(false, |printer| _ = printer.put("assert").args(std::slice::from_ref(arg)))
    }
}

impl Printer<'_> {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.extend_from_slice(text.as_ref());
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.put(if condition { text } else { "" })
    }

    fn verbatim(&mut self, span: Span) -> &mut Self {
        self.put(self.compiler.source.slice(span))
    }

    fn separated<T>(
        &mut self,
        items: &[T],
        separator: &str,
        print: impl for<'s> Fn(&'s mut Self, &T) -> &'s mut Self,
    ) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            print(self.put_if(index > 0, separator), item);
        }
        self
    }

    /// Prints something that may be absent.
    fn optional<T>(&mut self, item: Option<T>, print: impl FnOnce(&mut Self, T) -> &mut Self) -> &mut Self {
        match item {
            Some(item) => print(self, item),
            None => self,
        }
    }

    fn new_line(&mut self) -> &mut Self {
        let indentation = "    ".repeat(self.indent);
        self.put("\n").put(indentation)
    }
}
