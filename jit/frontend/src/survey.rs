//! What must be known about a function before its first instruction, found by one walk of its body.
//!
//! The walk also bounds the depth of the tree. Chains of operators and of member accesses may be of
//! any length, as every walk loops over them. On all else, the compiler may then recurse.

use std::ops::ControlFlow;

use howdah_bytecode::Local;
use php_ast::{
    ArrowFunctionExpr, CallableCreateKind, CatchClause, Expr, ExprKind, Stmt, StmtKind,
    visitor::{Visitor, walk_catch_clause, walk_expr, walk_stmt},
};
use rustc_hash::FxHashMap;

use crate::syntax::{bare, is_local_name, receiver, variable_name};

const MAX_DEPTH: u32 = 600;

/// The functions that look into their caller's frame: at its variables, and at its arguments.
const VARIABLE_READERS: [&str; 3] = ["compact", "extract", "get_defined_vars"];
const ARGUMENT_READERS: [&str; 3] = ["func_get_args", "func_get_arg", "func_num_args"];

/// The name of the local that [`howdah_bytecode::Function::keeps_arguments`] speaks of. No source can spell it.
pub const KEPT_ARGUMENTS: &str = "(arguments)";

/// Breaks with the offset of an expression that is nested too deeply.
pub type Walk = ControlFlow<u32>;

#[derive(Default)]
pub struct Survey {
    locals: FxHashMap<Box<str>, Local>,
    /// Where each `goto` label is.
    pub labels: FxHashMap<Box<str>, u32>,
    /// Where the last `goto` to each label is.
    pub last_gotos: FxHashMap<Box<str>, u32>,
    pub is_generator: bool,
    pub needs_frame: bool,
    pub reads_arguments: bool,
    /// In a hook, the property that it belongs to.
    pub hooked_property: Option<Box<str>>,
    pub uses_hooked_property: bool,
    depth: u32,
}

impl Survey {
    /// A variable's slot. Slots are given out in order of first mention.
    pub fn declare(&mut self, name: &str) -> Local {
        // Opening a URL assigns to this one.
        self.needs_frame |= name == "http_response_header";
        self.local(name).unwrap_or_else(|| {
            let local = Local(self.local_count());
            self.locals.insert(name.into(), local);
            local
        })
    }

    pub fn local(&self, name: &str) -> Option<Local> {
        self.locals.get(name).copied()
    }

    pub fn local_count(&self) -> u32 {
        self.locals.len() as u32
    }

    pub fn local_names(&self) -> Vec<&str> {
        let mut names = vec![""; self.locals.len()];
        self.locals.iter().for_each(|(name, local)| names[local.0 as usize] = name);
        names
    }

    pub fn statements(&mut self, statements: &[Stmt]) -> Walk {
        statements.iter().try_for_each(|statement| self.visit_stmt(statement))
    }

    /// An arrow function's variables, other than its parameters, are also those of its parent.
    fn arrow_function(&mut self, arrow: &ArrowFunctionExpr) -> Walk {
        let mut inner = Self { depth: self.depth, ..Self::default() };
        for param in arrow.params.iter() {
            inner.declare(param.name.or_error());
        }
        let params = inner.locals.len();
        inner.visit_expr(arrow.body)?;
        for name in &inner.local_names()[params..] {
            self.declare(name);
        }
        Walk::Continue(())
    }

    /// Visits what a link of a chain has besides the operand on its left.
    fn link(&mut self, link: &Expr) -> Walk {
        let (operand, args) = match &link.kind {
            ExprKind::Binary(binary) => (Some(binary.right), &[][..]),
            ExprKind::ArrayAccess(access) => (access.index, &[][..]),
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                if let Some(hooked) = self.hooked_property.as_deref() {
                    let is_hooked = match &access.property.kind {
                        ExprKind::Identifier(name) => name.as_str() == hooked,
                        ExprKind::String(name) => name.as_bytes() == hooked.as_bytes(),
                        _ => false,
                    };
                    self.uses_hooked_property |= is_hooked && variable_name(access.object) == Some("this");
                }
                (Some(access.property), &[][..])
            }
            ExprKind::StaticPropertyAccessDynamic { member, .. } => match member.kind {
                ExprKind::VariableVariable(name) => (Some(name), &[][..]),
                _ => (Some(*member), &[][..]),
            },
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => (Some(call.method), &call.args[..]),
            ExprKind::StaticMethodCall(call) => (Some(call.method), &call.args[..]),
            ExprKind::StaticMethodCallDynamic(call) => (Some(call.method), &call.args[..]),
            _ => (None, &[][..]),
        };
        operand.into_iter().chain(args.iter().filter_map(|arg| arg.value())).try_for_each(|expr| self.visit_expr(expr))
    }

    /// Visits an expression that is not a link of a chain.
    fn term(&mut self, expr: &Expr) -> Walk {
        if let Some(name) = variable_name(expr) {
            if is_local_name(name) {
                self.declare(name);
            }
            return Walk::Continue(());
        }
        match &expr.kind {
            ExprKind::Closure(closure) => {
                for variable in closure.use_vars.iter() {
                    self.declare(variable.name.or_error());
                }
                return Walk::Continue(());
            }
            ExprKind::ArrowFunction(arrow) => return self.arrow_function(arrow),
            ExprKind::AnonymousClass(_) => return Walk::Continue(()),
            ExprKind::Yield(_) => self.is_generator = true,
            ExprKind::VariableVariable(_) | ExprKind::Include(..) | ExprKind::Eval(_) => self.needs_frame = true,
            ExprKind::FunctionCall(call) => self.note_callee(call.name),
            ExprKind::CallableCreate(callable) => {
                // A pipe makes a direct call of it.
                if let CallableCreateKind::Function(name) = callable.kind {
                    self.note_callee(name);
                }
            }
            _ => {}
        }
        walk_expr(self, expr)
    }

    fn note_callee(&mut self, callee: &Expr) {
        if let ExprKind::Name(name) = &callee.kind
            && let Some(last) = name.parts_slice().last()
        {
            self.needs_frame |= reads_variables(last);
            self.reads_arguments |= reads_arguments(last);
        }
    }

    /// Whether it has a local for the arguments that no parameter takes.
    pub fn keeps_arguments(&self) -> bool {
        self.local(KEPT_ARGUMENTS).is_some()
    }
}

pub fn reads_variables(function: &str) -> bool {
    VARIABLE_READERS.iter().any(|reader| reader.eq_ignore_ascii_case(function))
}

pub fn reads_arguments(function: &str) -> bool {
    ARGUMENT_READERS.iter().any(|reader| reader.eq_ignore_ascii_case(function))
}

impl<'arena, 'src> Visitor<'arena, 'src> for Survey {
    type Break = u32;

    fn visit_expr(&mut self, expr: &Expr<'arena, 'src>) -> Walk {
        if self.depth == MAX_DEPTH {
            return Walk::Break(expr.span.start);
        }
        self.depth += 1;
        let mut links = Vec::new();
        let mut first = bare(expr);
        while let Some(left) =
            if let ExprKind::Binary(binary) = &first.kind { Some(binary.left) } else { receiver(first) }
        {
            links.push(first);
            first = bare(left);
        }
        self.term(first)?;
        links.into_iter().rev().try_for_each(|link| self.link(link))?;
        self.depth -= 1;
        Walk::Continue(())
    }

    fn visit_stmt(&mut self, statement: &Stmt<'arena, 'src>) -> Walk {
        match &statement.kind {
            StmtKind::Function(_)
            | StmtKind::Class(_)
            | StmtKind::Interface(_)
            | StmtKind::Trait(_)
            | StmtKind::Enum(_) => {
                return Walk::Continue(());
            }
            StmtKind::Foreach(foreach) => {
                // PHP meets the value before the key, which shows in `get_defined_vars()`.
                [&foreach.expr, &foreach.value]
                    .into_iter()
                    .chain(&foreach.key)
                    .try_for_each(|expr| self.visit_expr(expr))?;
                return self.visit_stmt(foreach.body);
            }
            StmtKind::StaticVar(variables) => {
                for variable in variables.iter() {
                    self.declare(variable.name.or_error());
                }
            }
            StmtKind::Label(name) => _ = self.labels.insert(name.or_error().into(), statement.span.start),
            StmtKind::Goto(name) => _ = self.last_gotos.insert(name.or_error().into(), statement.span.start),
            _ => {}
        }
        walk_stmt(self, statement)
    }

    fn visit_catch_clause(&mut self, catch: &CatchClause<'arena, 'src>) -> Walk {
        if let Some(variable) = &catch.var {
            self.declare(variable.or_error());
        }
        walk_catch_clause(self, catch)
    }
}
