//! Unary and binary operators, and casts.

use howdah_bytecode::*;
use php_ast::{
    BinaryExpr, BinaryOp as Operator, CastKind as Cast, Expr, ExprKind, Span, UnaryPrefixExpr, UnaryPrefixOp,
};

use super::Value;
use crate::{
    compiler::Compiler,
    constant::operators::{self, arithmetic_op, compare_op},
    syntax::deciding_truth,
};

impl Compiler<'_> {
    /// Compiles a chain of binary operators from the left, in a loop, as it may be of any length.
    /// If the last one is a pipe, `result` says what becomes of its call's result.
    pub(super) fn operators(&mut self, expr: &Expr, result: CallResult) -> Value {
        let mut links = Vec::new();
        let mut first = expr;
        while let ExprKind::Binary(binary) = &first.kind
            && deciding_truth(binary.op).is_none()
        {
            links.push(binary);
            first = binary.left;
        }
        if links.is_empty() {
            return self.fold(expr).map(Value::Const).unwrap_or_else(|| {
                self.push_truth(expr);
                Value::Pushed
            });
        }
        links.reverse();
        let mut value = self.value(first);
        let mut runs = links.chunk_by(|a, b| a.op == Operator::Concat && b.op == Operator::Concat).peekable();
        while let Some(run) = runs.next() {
            value = match run[0].op {
                Operator::Concat => self.concatenate(value, run.iter().map(|link| link.right)),
                Operator::Instanceof => self.instance_of(value, run[0].right),
                Operator::Pipe => {
                    self.pipe(value, run[0].right, if runs.peek().is_none() { result } else { CallResult::Value })
                }
                _ => self.binary(value, run[0]),
            };
        }
        value
    }

    fn binary(&mut self, lhs: Value, link: &BinaryExpr) -> Value {
        let rhs = self.value(link.right);
        if let (Value::Const(lhs), Value::Const(rhs)) = (&lhs, &rhs)
            && let Some(result) = operators::binary(link.op, lhs, rhs)
        {
            return Value::Const(result);
        }
        let (lhs, rhs) = (self.src(lhs), self.src(rhs));
        match (arithmetic_op(link.op), compare_op(link.op)) {
            (Some(op), _) => self.produce(Op::Binary { op, lhs, rhs }),
            (_, Some(op)) => self.produce(Op::Compare { op, lhs, rhs }),
            _ if link.op == Operator::LogicalXor => self.exclusive_or(lhs, rhs),
            _ => {
                self.unsupported(link.left.span.merge(link.right.span));
                Value::Pushed
            }
        }
    }

    fn exclusive_or(&mut self, lhs: Src, rhs: Src) -> Value {
        // The operator is symmetric, so a pushed operand is converted first, while it is on top.
        let (first, second) = if rhs == Src::Pop { (rhs, lhs) } else { (lhs, rhs) };
        self.code.emit(Op::Cast { to: CastKind::Bool, src: first });
        if second == Src::Pop {
            self.code.emit(Op::Pull { depth: 1 });
        }
        self.code.emit(Op::Cast { to: CastKind::Bool, src: second });
        self.produce(Op::Compare { op: CompareOp::NotIdentical, lhs: Src::Pop, rhs: Src::Pop })
    }

    fn instance_of(&mut self, value: Value, class: &Expr) -> Value {
        if matches!(value, Value::Const(_)) {
            return Value::Const(Literal::Bool(false));
        }
        let (src, class) = (self.src(value), self.class_ref(class));
        self.produce(Op::InstanceOf { src, class })
    }

    pub(super) fn unary(&mut self, unary: &UnaryPrefixExpr) -> Value {
        let value = self.value(unary.operand);
        if let Value::Const(literal) = &value
            && let Some(result) = operators::unary(unary.op, literal)
        {
            return Value::Const(result);
        }
        let src = self.src(value);
        let op = match unary.op {
            UnaryPrefixOp::BooleanNot => Op::Not { src },
            UnaryPrefixOp::BitwiseNot => Op::BitNot { src },
            sign => {
                let factor = if sign == UnaryPrefixOp::Negate { -1 } else { 1 };
                Op::Binary { op: BinaryOp::Mul, lhs: src, rhs: self.code.constant(Literal::Int(factor)) }
            }
        };
        self.produce(op)
    }

    pub(super) fn cast(&mut self, kind: Cast, operand: &Expr, span: Span) -> Value {
        let to = match kind {
            Cast::Bool => CastKind::Bool,
            Cast::Int => CastKind::Int,
            Cast::Float => CastKind::Float,
            Cast::String => CastKind::Str,
            Cast::Array => CastKind::Array,
            Cast::Object => CastKind::Object,
            // `(void)` takes the result, so that a function marked `#[NoDiscard]` doesn't complain.
            _ => return self.value(operand),
        };
        let spelling = self.source.slice(span).split(')').next().unwrap_or_default().trim_matches(['(', ' ', '\t']);
        if let Some(old) =
            ["integer", "boolean", "double", "binary"].iter().find(|old| old.eq_ignore_ascii_case(spelling))
        {
            self.deprecate(format!("Non-canonical cast ({old}) is deprecated, use the ({to}) cast instead"));
        }
        let value = self.value(operand);
        self.convert(to, value)
    }

    pub(super) fn convert(&mut self, to: CastKind, value: Value) -> Value {
        if let Value::Const(literal) = &value
            && let Some(result) = operators::cast(to, literal)
        {
            return Value::Const(result);
        }
        let src = self.src(value);
        self.produce(Op::Cast { to, src })
    }
}
