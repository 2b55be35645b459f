//! Prints operators, with the parentheses that their precedence calls for.

use php_ast::{AssignOp, BinaryOp, CastKind, Expr, ExprKind, UnaryPostfixOp, UnaryPrefixOp};

use super::Printer;
use crate::{
    constant::operators::{arithmetic_op, compare_op},
    expr::compound_op,
};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy)]
pub enum Level {
    Loosest,
    Xor,
    Print,
    Yield,
    YieldFrom,
    Assignment,
    Ternary,
    Coalesce,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Pipe,
    Concat,
    Shift,
    Sum,
    Product,
    Unary,
    Power,
    Index,
}

/// The loosest operator that an operand can have without parentheses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Limit(u8);

impl Level {
    pub fn or_tighter(self) -> Limit {
        Limit(self as u8)
    }

    fn tighter(self) -> Limit {
        Limit(self as u8 + 1)
    }
}

fn spelling(op: BinaryOp) -> &'static str {
    match op {
        _ if let Some(op) = arithmetic_op(op) => op.spelling(),
        _ if let Some(op) = compare_op(op) => op.spelling(),
        BinaryOp::BooleanAnd | BinaryOp::LogicalAnd => "&&",
        BinaryOp::BooleanOr | BinaryOp::LogicalOr => "||",
        BinaryOp::LogicalXor => "xor",
        BinaryOp::Pipe => "|>",
        _ => ".",
    }
}

fn level(op: BinaryOp) -> Level {
    use BinaryOp::*;
    match op {
        LogicalXor => Level::Xor,
        BooleanOr | LogicalOr => Level::Or,
        BooleanAnd | LogicalAnd => Level::And,
        BitwiseOr => Level::BitOr,
        BitwiseXor => Level::BitXor,
        BitwiseAnd => Level::BitAnd,
        Equal | NotEqual | Identical | NotIdentical => Level::Equality,
        Pipe => Level::Pipe,
        Concat => Level::Concat,
        ShiftLeft | ShiftRight => Level::Shift,
        Add | Sub => Level::Sum,
        Mul | Div | Mod => Level::Product,
        Pow => Level::Power,
        _ => Level::Order,
    }
}

fn prefix_spelling(op: UnaryPrefixOp) -> &'static str {
    match op {
        UnaryPrefixOp::Negate => "-",
        UnaryPrefixOp::Plus => "+",
        UnaryPrefixOp::BooleanNot => "!",
        UnaryPrefixOp::BitwiseNot => "~",
        UnaryPrefixOp::PreIncrement => "++",
        _ => "--",
    }
}

fn cast_spelling(kind: CastKind) -> &'static str {
    match kind {
        CastKind::Int => "(int)",
        CastKind::Float => "(float)",
        CastKind::String => "(string)",
        CastKind::Bool => "(bool)",
        CastKind::Array => "(array)",
        CastKind::Object => "(object)",
        _ => "(void)",
    }
}

impl Printer<'_> {
    /// Prints an expression, unless it is not an operator's.
    pub(super) fn operator(&mut self, expr: &Expr, limit: Limit) -> Option<&mut Self> {
        Some(match &expr.kind {
            ExprKind::Binary(binary) if binary.op == BinaryOp::Instanceof => {
                self.expr(binary.left).put(" instanceof ").class(binary.right)
            }
            ExprKind::Binary(binary) => {
                self.infix(binary.left, spelling(binary.op), binary.right, level(binary.op), limit)
            }
            ExprKind::NullCoalesce(coalesce) => self.infix(coalesce.left, "??", coalesce.right, Level::Coalesce, limit),
            ExprKind::Assign(assign) => {
                let op = if assign.op == AssignOp::Coalesce {
                    "??"
                } else {
                    compound_op(assign.op).map_or("", |op| op.spelling())
                };
                let spelling = format!("{op}={}", if assign.by_ref { "&" } else { "" });
                self.infix(assign.target, &spelling, assign.value, Level::Assignment, limit)
            }
            ExprKind::UnaryPrefix(unary) => self.prefix(prefix_spelling(unary.op), unary.operand, Level::Unary, limit),
            ExprKind::Cast(kind, operand) => self.prefix(cast_spelling(*kind), operand, Level::Unary, limit),
            ExprKind::ErrorSuppress(operand) => self.prefix("@", operand, Level::Unary, limit),
            ExprKind::Print(operand) => self.prefix("print ", operand, Level::Print, limit),
            ExprKind::Throw(operand) => self.prefix("throw ", operand, Level::Xor, limit),
            ExprKind::UnaryPostfix(unary) => self.grouped(Level::Unary, limit, |this| {
                this.expr(unary.operand).put(if unary.op == UnaryPostfixOp::PostIncrement { "++" } else { "--" })
            }),
            ExprKind::Ternary(ternary) => self.grouped(Level::Ternary, limit, |this| {
                let arm = Level::Ternary.tighter();
                this.operand(ternary.condition, Level::Ternary.or_tighter()).put(" ?");
                this.optional(ternary.then_expr, |this, then| this.put(" ").operand(then, arm).put(" "));
                this.put(": ").operand(ternary.else_expr, arm)
            }),
            ExprKind::Yield(operands) if operands.is_from => {
                self.prefix("yield from ", operands.value?, Level::YieldFrom, limit)
            }
            ExprKind::Yield(operands) => self.grouped(Level::Yield, limit, |this| {
                let limit = Level::Yield.or_tighter();
                this.put("yield ").optional(operands.key, |this, key| this.operand(key, limit).put(" => "));
                this.optional(operands.value, |this, value| this.operand(value, limit))
            }),
            _ => return None,
        })
    }

    fn grouped(&mut self, level: Level, limit: Limit, print: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let is_too_loose = level.or_tighter() < limit;
        print(self.put_if(is_too_loose, "(")).put_if(is_too_loose, ")")
    }

    fn prefix(&mut self, spelling: &str, operand: &Expr, level: Level, limit: Limit) -> &mut Self {
        self.grouped(level, limit, |this| this.put(spelling).operand(operand, level.tighter()))
    }

    fn infix(&mut self, lhs: &Expr, spelling: &str, rhs: &Expr, level: Level, limit: Limit) -> &mut Self {
        let (left, right) = match level {
            Level::Assignment | Level::Coalesce | Level::Power => (level.tighter(), level.or_tighter()),
            Level::Equality | Level::Order => (level.tighter(), level.tighter()),
            _ => (level.or_tighter(), level.tighter()),
        };
        self.grouped(level, limit, |this| this.operand(lhs, left).put(" ").put(spelling).put(" ").operand(rhs, right))
    }
}
