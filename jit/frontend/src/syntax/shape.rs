//! Questions about the shape of an expression. They look through parentheses, as PHP does.

use php_ast::{ArrayElement, BinaryOp, Expr, ExprKind, UnaryPrefixOp};

/// An expression without the parentheses around it.
pub fn bare<'e>(mut expr: &'e Expr<'e, 'e>) -> &'e Expr<'e, 'e> {
    while let ExprKind::Parenthesized(inner) = expr.kind {
        expr = inner;
    }
    expr
}

/// The name of a variable that is spelled out, as `$a` or `${'a'}`.
pub fn variable_name<'e>(expr: &'e Expr<'e, 'e>) -> Option<&'e str> {
    match &bare(expr).kind {
        ExprKind::Variable(name) => Some(name),
        ExprKind::VariableVariable(name) => match &name.kind {
            ExprKind::String(name) => name.to_str(),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a variable of this name lives in its function's frame.
pub fn is_local_name(name: &str) -> bool {
    !matches!(
        name,
        "this" | "GLOBALS" | "_GET" | "_POST" | "_COOKIE" | "_FILES" | "_SERVER" | "_ENV" | "_REQUEST" | "_SESSION"
    )
}

/// Whether an expression names storage: a variable, an element or a property.
pub fn is_variable(expr: &Expr) -> bool {
    matches!(
        bare(expr).kind,
        ExprKind::Variable(_)
            | ExprKind::VariableVariable(_)
            | ExprKind::ArrayAccess(_)
            | ExprKind::PropertyAccess(_)
            | ExprKind::NullsafePropertyAccess(_)
            | ExprKind::StaticPropertyAccess(_)
            | ExprKind::StaticPropertyAccessDynamic { .. }
    )
}

pub fn is_call(expr: &Expr) -> bool {
    match &bare(expr).kind {
        ExprKind::Binary(binary) => binary.op == BinaryOp::Pipe,
        ExprKind::FunctionCall(_)
        | ExprKind::MethodCall(_)
        | ExprKind::NullsafeMethodCall(_)
        | ExprKind::StaticMethodCall(_)
        | ExprKind::StaticMethodCallDynamic(_) => true,
        _ => false,
    }
}

/// What a member access or a method call applies to: the `$a[1]` of `$a[1]->b()`.
pub fn receiver<'e>(expr: &'e Expr<'e, 'e>) -> Option<&'e Expr<'e, 'e>> {
    Some(bare(match &expr.kind {
        ExprKind::ArrayAccess(access) => access.array,
        ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => access.object,
        ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => call.object,
        _ => static_class(expr)?,
    }))
}

/// The class of a static property or call. Here parentheses matter: they make a name a constant.
pub fn static_class<'e>(expr: &'e Expr<'e, 'e>) -> Option<&'e Expr<'e, 'e>> {
    match &expr.kind {
        ExprKind::StaticPropertyAccess(access) => Some(access.class),
        ExprKind::StaticPropertyAccessDynamic { class, .. } => Some(class),
        ExprKind::StaticMethodCall(call) => Some(call.class),
        ExprKind::StaticMethodCallDynamic(call) => Some(call.class),
        _ => None,
    }
}

/// An expression, its receiver, that one's receiver, and so on.
pub fn receivers<'e>(expr: &'e Expr<'e, 'e>) -> impl Iterator<Item = &'e Expr<'e, 'e>> {
    std::iter::successors(Some(bare(expr)), |expr| receiver(expr))
}

/// Whether a `?->` can cut an expression short.
pub fn is_nullsafe(expr: &Expr) -> bool {
    receivers(expr)
        .any(|link| matches!(link.kind, ExprKind::NullsafePropertyAccess(_) | ExprKind::NullsafeMethodCall(_)))
}

/// Whether a reference can be taken to what an expression names.
pub fn is_referenceable(expr: &Expr) -> bool {
    is_variable(expr) && !is_nullsafe(expr) && !matches!(variable_name(expr), Some("this" | "GLOBALS"))
}

/// Whether a destructuring pattern takes a reference, at any depth.
pub fn binds_references(pattern: &Expr) -> bool {
    matches!(&pattern.kind, ExprKind::Array(elements) if elements.iter().any(element_binds_references))
}

pub fn element_binds_references(element: &ArrayElement) -> bool {
    element.is_by_ref() || binds_references(element.value())
}

/// For `&&` and `||`, the truth of the left operand that makes the right one needless.
pub fn deciding_truth(op: BinaryOp) -> Option<bool> {
    match op {
        BinaryOp::BooleanAnd | BinaryOp::LogicalAnd => Some(false),
        BinaryOp::BooleanOr | BinaryOp::LogicalOr => Some(true),
        _ => None,
    }
}

/// Whether an expression can only be true or false.
pub fn is_boolean(expr: &Expr) -> bool {
    use BinaryOp::*;
    match &bare(expr).kind {
        ExprKind::Binary(binary) => {
            deciding_truth(binary.op).is_some()
                || matches!(binary.op, Equal | NotEqual | Identical | NotIdentical | Instanceof | LogicalXor)
                || matches!(binary.op, Less | LessOrEqual | Greater | GreaterOrEqual)
        }
        ExprKind::UnaryPrefix(unary) => unary.op == UnaryPrefixOp::BooleanNot,
        ExprKind::Isset(_) | ExprKind::Empty(_) => true,
        _ => false,
    }
}
