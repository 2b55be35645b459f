//! Constant expressions: folded where that can neither warn nor throw, and otherwise left to run.

mod array;
pub mod operators;

use std::sync::Arc;

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind, MagicConstKind, Name, Span, StringPart, UseKind, visitor::Visitor};

pub use array::array_key;
use operators::is_truthy;

use crate::{
    compiler::Compiler,
    names::RelativeClass,
    survey::Survey,
    syntax::{bare, deciding_truth},
};

impl Compiler<'_> {
    /// The value of an expression, if it is known now.
    pub fn fold(&self, expr: &Expr) -> Option<Literal> {
        Some(match &bare(expr).kind {
            ExprKind::Null => Literal::Null,
            ExprKind::Bool(bool) => Literal::Bool(*bool),
            ExprKind::Int(int) => Literal::Int(*int),
            ExprKind::Float(float) => Literal::Float(long_binary(self.source.slice(bare(expr).span)).unwrap_or(*float)),
            ExprKind::String(text) => self.string(text.as_bytes()),
            ExprKind::Nowdoc { value, .. } => self.string(value),
            ExprKind::Identifier(name) => self.string(name.as_str()),
            ExprKind::Heredoc { parts, .. } | ExprKind::InterpolatedString(parts) => match &parts[..] {
                [] => self.string(""),
                [StringPart::Literal(text)] => self.string(text.as_bytes()),
                _ => return None,
            },
            ExprKind::Name(name) => self.fold_constant(name)?,
            ExprKind::MagicConst(kind) => self.magic_constant(*kind, bare(expr).span)?,
            ExprKind::ClassConstAccess(access) => self.fold_class_constant(access.class, access.member.name_str()?)?,
            ExprKind::Array(elements) => self.fold_array(elements)?,
            ExprKind::UnaryPrefix(unary) => operators::unary(unary.op, &self.fold(unary.operand)?)?,
            ExprKind::Binary(_) => self.fold_operators(bare(expr))?,
            ExprKind::Ternary(ternary) => match (self.fold(ternary.condition)?, ternary.then_expr) {
                (condition, _) if !is_truthy(&condition)? => self.fold(ternary.else_expr)?,
                (_, Some(then)) => self.fold(then)?,
                (condition, None) => condition,
            },
            ExprKind::NullCoalesce(coalesce) => match self.fold(coalesce.left)? {
                Literal::Null => self.fold(coalesce.right)?,
                left => left,
            },
            _ => return None,
        })
    }

    fn fold_operators(&self, mut first: &Expr) -> Option<Literal> {
        let mut links = Vec::new();
        while let ExprKind::Binary(binary) = &first.kind {
            links.push(binary);
            first = binary.left;
        }
        let mut value = self.fold(first)?;
        let is_concat = |link: &php_ast::BinaryExpr| link.op == php_ast::BinaryOp::Concat;
        links.reverse();
        for run in links.chunk_by(|a, b| is_concat(a) && is_concat(b)) {
            let link = run[0];
            value = match deciding_truth(link.op) {
                Some(truth) if is_truthy(&value)? == truth => Literal::Bool(truth),
                Some(_) => Literal::Bool(is_truthy(&self.fold(link.right)?)?),
                None if is_concat(link) => {
                    let mut text = operators::text(&value)?.into_owned();
                    for link in run {
                        text.extend_from_slice(&operators::text(&self.fold(link.right)?)?);
                    }
                    Literal::Str(text.into())
                }
                None => operators::binary(link.op, &value, &self.fold(link.right)?)?,
            };
        }
        Some(value)
    }

    fn fold_constant(&self, name: &Name) -> Option<Literal> {
        let resolved = self.namespace.global(UseKind::Const, name);
        match resolved.global() {
            name if name.eq_ignore_ascii_case("true") => Some(Literal::Bool(true)),
            name if name.eq_ignore_ascii_case("false") => Some(Literal::Bool(false)),
            name if name.eq_ignore_ascii_case("null") => Some(Literal::Null),
            "__COMPILER_HALT_OFFSET__" => self.halt_offset.map(|offset| Literal::Int(offset.into())),
            _ if resolved.fallback.is_some() || self.scope.keeps_constant_names => None,
            name => (self.options.builtin_constant)(name.as_bytes()),
        }
    }

    fn fold_class_constant(&self, class: &Expr, member: &str) -> Option<Literal> {
        let ExprKind::Name(name) = &class.kind else { return None };
        let relative = RelativeClass::named(name);
        if member.eq_ignore_ascii_case("class") {
            return match relative {
                None => Some(self.string(&*self.namespace.class(name))),
                Some(RelativeClass::SelfClass) => Some(Literal::Str(self.known_class()?.name.clone())),
                Some(RelativeClass::Parent) => self.known_class()?.parent.clone().map(Literal::Str),
                Some(RelativeClass::Static) => None,
            };
        }
        if relative != Some(RelativeClass::SelfClass) || self.scope.keeps_constant_names {
            return None;
        }
        self.known_class()?.constants.get(member).filter(|value| is_small(value, &mut { MAX_COPIED })).cloned()
    }

    /// Only `__CLASS__` in a trait has to wait until the code runs.
    fn magic_constant(&self, kind: MagicConstKind, span: Span) -> Option<Literal> {
        let class = self.class.as_ref();
        let a_trait = class.filter(|class| class.kind == ClassKind::Trait);
        Some(Literal::Str(match kind {
            MagicConstKind::Line => return Some(Literal::Int(self.source.line(span.start).into())),
            MagicConstKind::File => self.path.clone(),
            MagicConstKind::Dir => directory(&self.path).into(),
            MagicConstKind::Namespace => self.source.bytes(&self.namespace.name),
            MagicConstKind::Function => self.scope.name.clone(),
            MagicConstKind::Method => self.qualified_function_name(),
            MagicConstKind::Property => self.scope.property.clone().unwrap_or_default(),
            MagicConstKind::Trait => a_trait.map(|class| class.name.clone()).unwrap_or_default(),
            MagicConstKind::Class if a_trait.is_none() => class.map(|class| class.name.clone()).unwrap_or_default(),
            _ => return None,
        }))
    }

    /// The current function's name, with its class if it is a method.
    pub fn qualified_function_name(&self) -> Bytes {
        match &self.class {
            Some(class) if self.scope.is_method => [&class.name, &b"::"[..], &self.scope.name].concat().into(),
            _ => self.scope.name.clone(),
        }
    }

    /// Compiles the value of a constant, a property, a default argument or an attribute's argument.
    pub fn initializer(&mut self, expr: &Expr) -> Initializer {
        let mut survey = Survey::default();
        let walk = survey.visit_expr(expr);
        if !self.is_shallow(walk) {
            return Initializer::Literal(Literal::Null);
        }
        if let Some(literal) = self.fold(expr) {
            return Initializer::Literal(literal);
        }
        let origin = self.origin(expr.span.start, expr.span, None);
        let header =
            Function { name: "{initializer}".into(), kind: FunctionKind::Initializer, origin, ..Function::default() };
        let function = self.function_body(header, survey, walk, |this| {
            let src = this.constant_operand(expr);
            this.code.emit(Op::Return { src });
        });
        Initializer::Computed(Arc::new(function), self.export_constant(expr))
    }

    pub fn constant_operand(&mut self, expr: &Expr) -> Src {
        let outer = std::mem::replace(&mut self.scope.is_constant, true);
        let src = self.operand(expr);
        self.scope.is_constant = outer;
        src
    }

    /// Like [`Self::initializer`], but an integer becomes a float if only that fits the type.
    pub fn typed_initializer(&mut self, expr: &Expr, type_decl: Option<&TypeDecl>) -> Initializer {
        let mask = type_decl.map_or(TypeMask::MIXED, |type_decl| type_decl.mask);
        match self.initializer(expr) {
            Initializer::Literal(Literal::Int(int))
                if mask.contains(TypeMask::FLOAT) && !mask.contains(TypeMask::INT) =>
            {
                Initializer::Literal(Literal::Float(int as f64))
            }
            other => other,
        }
    }
}

/// A binary literal that is too large for an integer, with the rounding that PHP's way of adding its digits gives.
fn long_binary(spelling: &str) -> Option<f64> {
    let digits = spelling.strip_prefix("0b").or(spelling.strip_prefix("0B"))?.bytes().filter(u8::is_ascii_digit);
    Some(digits.fold(0.0, |value, digit| value * 2.0 + f64::from(digit) - f64::from(b'0')))
}

fn directory(path: &[u8]) -> &[u8] {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(0) => b"/",
        Some(slash) => &path[..slash],
        None => b".",
    }
}

/// How many bytes and elements a class constant may have to be copied to where it is used. Constants that
/// each use the last one twice would otherwise soon need more memory than there is.
const MAX_COPIED: usize = 256;

fn is_small(literal: &Literal, room: &mut usize) -> bool {
    let size = if let Literal::Str(text) = literal { text.len() + 1 } else { 1 };
    let fits = room.checked_sub(size).map(|left| *room = left).is_some();
    fits && !matches!(literal, Literal::Array(entries) if !entries.iter().all(|(_, value)| is_small(value, room)))
}
