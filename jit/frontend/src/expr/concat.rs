//! Concatenation and interpolation.
//!
//! `Concat` builds a string of many parts at once, but converts them only then, while PHP converts
//! each before it evaluates the next. So a part is cast early if one with effects follows it.

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, StringPart};

use super::Value;
use crate::{
    compiler::Compiler,
    constant::operators::text,
    syntax::{is_local_name, receivers, variable_name},
};

/// Bounds the stack that a long chain takes.
const MAX_PARTS: u32 = 128;

enum Part<'e> {
    Text(Vec<u8>),
    Expr(&'e Expr<'e, 'e>),
    /// The left operand of the first `.`, which is compiled already.
    Compiled(Value),
}

impl Part<'_> {
    fn has_effects(&self) -> bool {
        matches!(self, Self::Expr(expr) if !variable_name(expr).is_some_and(is_local_name))
    }
}

/// Adds text to the parts, joined to any that comes before it.
fn add_text(parts: &mut Vec<Part>, text: &[u8]) {
    match parts.last_mut() {
        Some(Part::Text(last)) => last.extend_from_slice(text),
        _ => parts.push(Part::Text(text.to_vec())),
    }
}

impl Compiler<'_> {
    pub(super) fn concatenate<'e>(&mut self, first: Value, rest: impl Iterator<Item = &'e Expr<'e, 'e>>) -> Value {
        let mut parts = Vec::new();
        match &first {
            Value::Const(literal) if let Some(text) = text(literal) => add_text(&mut parts, &text),
            _ => parts.push(Part::Compiled(first)),
        }
        for expr in rest {
            match self.fold(expr).as_ref().and_then(text) {
                Some(text) => add_text(&mut parts, &text),
                None => parts.push(Part::Expr(expr)),
            }
        }
        self.join(parts)
    }

    pub(super) fn interpolate(&mut self, pieces: &[StringPart]) -> Value {
        let mut parts = Vec::with_capacity(pieces.len());
        for piece in pieces {
            match piece {
                StringPart::Literal(text) if !text.as_bytes().is_empty() => {
                    add_text(&mut parts, &self.source.bytes(text.as_bytes()));
                }
                StringPart::Expr(expr) => {
                    self.deprecate_dollar_brace(expr);
                    parts.push(Part::Expr(expr));
                }
                _ => {}
            }
        }
        self.join(parts)
    }

    fn deprecate_dollar_brace(&mut self, expr: &Expr) {
        let is_braced = self.source.text().as_bytes()[..expr.span.start as usize].ends_with(b"{");
        if !self.source.after(expr.span.start).starts_with("${") || is_braced && receivers(expr).nth(1).is_some() {
            return;
        }
        self.at(expr.span);
        self.deprecate(match expr.kind {
            ExprKind::VariableVariable(_) if is_braced => return,
            ExprKind::VariableVariable(_) => {
                "Using ${expr} (variable variables) in strings is deprecated, use {${expr}} instead"
            }
            _ => "Using ${var} in strings is deprecated, use {$var} instead",
        });
    }

    fn part(&mut self, part: Part) -> Value {
        match part {
            Part::Text(text) => Value::Const(Literal::Str(text.into())),
            Part::Expr(expr) => self.value(expr),
            Part::Compiled(value) => value,
        }
    }

    fn join(&mut self, parts: Vec<Part>) -> Value {
        let last_effect = parts.iter().rposition(Part::has_effects).unwrap_or(0);
        // The left operand of `.` is neither read nor converted until the right one is evaluated.
        let starts_with_pair = matches!(&parts[..], [_, _])
            || matches!(&parts[..], [Part::Compiled(_), second, ..] if second.has_effects());
        let mut parts = parts.into_iter().enumerate();
        let mut count = 0;
        if parts.len() < 2 {
            let only = parts.next().map_or(Value::Const(Literal::Null), |(_, part)| self.part(part));
            return self.convert(CastKind::Str, only);
        }
        if starts_with_pair && let (Some((_, lhs)), Some((_, rhs))) = (parts.next(), parts.next()) {
            let (lhs, rhs) = (self.part(lhs), self.part(rhs));
            let (lhs, rhs) = (self.src(lhs), self.src(rhs));
            self.code.emit(Op::Binary { op: BinaryOp::Concat, lhs, rhs });
            count = 1;
        }
        for (index, part) in parts {
            let value = self.part(part);
            let value = if index < last_effect { self.convert(CastKind::Str, value) } else { value };
            self.push_value(value);
            count += 1;
            if count == MAX_PARTS {
                self.code.emit(Op::Concat { count });
                count = 1;
            }
        }
        match count {
            1 => {}
            2 => self.code.emit(Op::Binary { op: BinaryOp::Concat, lhs: Src::Pop, rhs: Src::Pop }),
            _ => self.code.emit(Op::Concat { count }),
        }
        Value::Pushed
    }
}
