//! Calls and their arguments.

use howdah_bytecode::*;
use php_ast::{Arg, CallableCreateKind, Expr, ExprKind, FunctionCallExpr, NewExpr, Span, UseKind};

use super::Value;
use crate::{
    compiler::Compiler,
    names::{RelativeClass, Resolved},
    survey::{reads_arguments, reads_variables},
    syntax::{bare, binds_references, is_call, is_nullsafe, is_referenceable, is_variable, receivers, variable_name},
};

/// A call of the form `parent::$property::get()`.
pub struct ParentHookCall<'e> {
    property: &'e str,
    hook: HookKind,
    args: &'e [Arg<'e, 'e>],
    span: Span,
}

impl Compiler<'_> {
    /// Compiles any kind of call. An unused result may still be left on the stack, to be dropped.
    pub(super) fn call(&mut self, expr: &Expr, result: CallResult) {
        let expr = bare(expr);
        self.at(expr.span);
        match &expr.kind {
            ExprKind::FunctionCall(call) if self.is_assert(call.name) => self.assertion(call, result),
            ExprKind::FunctionCall(call) => {
                self.init_function(call.name);
                // The call of a computed function is on the line of its parenthesis.
                let start = match call.name.kind {
                    ExprKind::Name(_) => expr.span.start,
                    _ => call.name.span.end + self.source.after(call.name.span.end).find('(').unwrap_or(0) as u32,
                };
                self.finish_call(&call.args, result, Span::new(start, expr.span.end));
            }
            ExprKind::Binary(_) => _ = self.operators(expr, result),
            _ => {
                let chain = self.chain_or_call(expr, DimMode::Read, result);
                self.rejoin(&chain);
            }
        }
    }

    pub(super) fn global_name(&mut self, resolved: &Resolved) -> GlobalName {
        GlobalName {
            name: self.name_literal(&resolved.name),
            fallback: resolved.fallback.map(|name| self.name_literal(name)),
        }
    }

    fn init_function(&mut self, callee: &Expr) {
        let ExprKind::Name(name) = &callee.kind else {
            let callee = self.operand(callee);
            return self.code.emit(Op::InitDynamic { callee });
        };
        let global = |name: &'static str| Resolved { name: name.into(), fallback: None };
        // These are keywords, so no namespace has its own.
        let resolved = match name.parts_slice() {
            [word] if word.eq_ignore_ascii_case("exit") || word.eq_ignore_ascii_case("die") => global("exit"),
            [word] if word.eq_ignore_ascii_case("clone") => global("clone"),
            _ => self.namespace.global(UseKind::Function, name),
        };
        // The survey can't see through an imported alias. Without a local for its arguments, the frame keeps them.
        let function = &mut self.body.function;
        function.reads_arguments |= reads_arguments(resolved.global());
        let lacks_arguments = function.reads_arguments && !function.keeps_arguments;
        function.needs_frame |= lacks_arguments || reads_variables(&resolved.name);
        let name = self.global_name(&resolved);
        self.code.emit(Op::InitCall { name });
    }

    pub(super) fn init_method(&mut self, object: Src, name: &Expr) {
        let name = self.operand(name);
        self.code.emit(Op::InitMethod { object, name });
    }

    pub(super) fn init_static(&mut self, class: ClassRef, name: &Expr) {
        let name = self.operand(name);
        self.code.emit(Op::InitStatic { class, name });
    }

    /// Sets up the call that `callee(...)` stands for.
    pub(super) fn init_callable(&mut self, callee: &CallableCreateKind, span: Span) {
        match callee {
            CallableCreateKind::Function(name) => self.init_function(name),
            CallableCreateKind::Method { object, method } => {
                let object = self.operand(object);
                self.init_method(object, method);
            }
            CallableCreateKind::StaticMethod { class, method } => {
                let class = self.class_ref(class);
                self.init_static(class, method);
            }
            _ => self.unsupported(span),
        }
    }

    /// Passes the arguments of the call that is set up, and makes it on the line where `at` starts.
    pub(super) fn finish_call(&mut self, args: &[Arg], result: CallResult, at: Span) {
        let kinds = self.arguments(args);
        self.invoke(kinds, args.len(), result, at);
    }

    fn invoke(&mut self, kinds: Option<Vec<ArgKind>>, count: usize, result: CallResult, at: Span) {
        let op = match kinds {
            Some(kinds) => Op::CallWith { args: kinds.into(), result },
            None => Op::Call { args: count as u32, result },
        };
        self.code.emit_at(self.source.line(at.start), op);
    }

    /// Pushes arguments. Returns their kinds, unless all are positional.
    fn arguments(&mut self, args: &[Arg]) -> Option<Vec<ArgKind>> {
        let callee = self.code.depth.saturating_sub(2);
        let mut kinds = args.iter().any(|arg| arg.name.is_some() || arg.is_spread()).then(Vec::new);
        for (position, arg) in args.iter().enumerate() {
            let name = arg.name.as_ref().map(|name| self.name_literal(&name.join_parts()));
            let site = |this: &Self| ArgSite { callee: this.code.distance_to(callee), position: position as u32, name };
            let mut kind = name.map_or(ArgKind::Positional, ArgKind::Named);
            match &arg.kind {
                php_ast::ArgKind::Value(value) => self.argument(value, site),
                php_ast::ArgKind::Spread(iterable) => {
                    if args[..position].last().is_some_and(|previous| previous.name.is_some()) {
                        self.fail("Cannot use argument unpacking after named arguments");
                    }
                    let src = self.operand(iterable);
                    self.code.emit(Op::Unpack { src, arg: site(self) });
                    kind = ArgKind::Unpacked;
                }
                _ => self.unsupported(arg.span),
            }
            kinds.iter_mut().for_each(|kinds| kinds.push(kind));
        }
        kinds
    }

    fn argument(&mut self, expr: &Expr, site: impl Fn(&Self) -> ArgSite) {
        if let Some(local) = self.as_local(expr) {
            self.at(expr.span);
            self.deprecate_response_header(expr);
            self.code.emit(Op::PassLocal { local, arg: site(self) });
        } else if variable_name(expr) == Some("this") {
            self.at(expr.span);
            self.code.emit(Op::PassThis { this: Src::This, arg: site(self) });
        } else if is_referenceable(expr) {
            self.member_argument(expr, site);
        } else if is_call(expr) {
            self.call(expr, if is_nullsafe(expr) { CallResult::Value } else { CallResult::Ref });
            self.code.emit(Op::PassResult { arg: site(self) });
        } else if let Some(alias) = self.alias_made_by(expr) {
            self.effect(expr);
            self.argument(alias, site);
        } else {
            self.push(expr);
            if is_like_call(expr) {
                self.code.emit(Op::PassResult { arg: site(self) });
            }
        }
    }

    /// For an assignment by reference, a variable that holds the same reference afterwards.
    fn alias_made_by<'e>(&mut self, expr: &'e Expr<'e, 'e>) -> Option<&'e Expr<'e, 'e>> {
        let ExprKind::Assign(assign) = &bare(expr).kind else { return None };
        let is_pattern = matches!(assign.target.kind, ExprKind::Array(_));
        if (assign.by_ref || is_pattern && binds_references(assign.target)) && self.as_local(assign.value).is_some() {
            return Some(assign.value);
        }
        (assign.by_ref && !is_call(assign.value) && self.as_local(assign.target).is_some()).then_some(assign.target)
    }

    /// Only the callee knows whether a member is read or referenced, so both are compiled.
    fn member_argument(&mut self, expr: &Expr, site: impl Fn(&Self) -> ArgSite) {
        let chain = self.chain(expr, DimMode::Write);
        let (by_ref, passed) = (self.code.label(), self.code.label());
        self.code.emit(Op::JumpIfByRef { arg: site(self), target: by_ref });
        let is_temporary = starts_from_temporary(expr);
        self.code.cold(|code| {
            code.bind(by_ref);
            if is_temporary {
                return code.raise("Cannot use temporary expression in write context");
            }
            chain.reference(code);
            code.jump(passed);
        });
        if chain.appends() {
            self.code.raise("Cannot use [] for reading");
            self.code.depth = chain.floor + 1;
        } else {
            chain.get(&mut self.code, ReadMode::Read);
        }
        self.code.bind(passed);
    }

    /// Calls the function behind a language construct, with the arguments that `push` pushes.
    pub(crate) fn call_builtin(&mut self, name: &str, push: impl FnOnce(&mut Self)) {
        let name = GlobalName { name: self.name_literal(name), fallback: None };
        self.code.emit(Op::InitCall { name });
        let (floor, line) = (self.code.depth, self.code.line);
        push(self);
        self.code.emit_at(line, Op::Call { args: self.code.above(floor), result: CallResult::Value });
    }

    pub(super) fn instantiate(&mut self, new: &NewExpr) {
        let class = self.class_ref(new.class);
        self.code.emit(Op::New { class });
        self.finish_call(&new.args, CallResult::Constructed, new.class.span);
    }

    pub(super) fn pipe(&mut self, value: Value, callee: &Expr, result: CallResult) -> Value {
        self.push_value(value);
        let callee = bare(callee);
        self.at(callee.span);
        match &callee.kind {
            ExprKind::CallableCreate(callable) => self.init_callable(&callable.kind, callee.span),
            _ => {
                let callee = self.operand(callee);
                self.code.emit(Op::InitDynamic { callee });
            }
        }
        self.code.emit(Op::Pull { depth: 2 });
        self.invoke(None, 1, result, callee.span);
        Value::Pushed
    }

    fn is_assert(&self, callee: &Expr) -> bool {
        let ExprKind::Name(name) = &callee.kind else { return false };
        name.parts_slice().last().is_some_and(|last| last.eq_ignore_ascii_case("assert"))
            && self.namespace.global(UseKind::Function, name).global().eq_ignore_ascii_case("assert")
    }

    /// A lone argument of `assert()` is followed by its own text, as the message.
    fn assertion(&mut self, call: &FunctionCallExpr, result: CallResult) {
        if !self.options.assertions {
            if result.is_pushed() {
                self.code.push_constant(Literal::Bool(true));
            }
            return;
        }
        self.init_function(call.name);
        let (mut kinds, mut count) = (self.arguments(&call.args), call.args.len());
        if let [only] = &call.args[..]
            && !only.is_spread()
        {
            self.code.push_constant(Literal::Str(self.export_assertion(only)));
            kinds.iter_mut().for_each(|kinds| kinds.push(ArgKind::Named(self.name_literal("description"))));
            count += 1;
        }
        self.invoke(kinds, count, result, call.name.span);
    }

    /// Recognizes a call to a parent's hook in the innermost two of a chain's links.
    pub(super) fn as_parent_hook_call<'e>(&self, links: &[&'e Expr<'e, 'e>]) -> Option<ParentHookCall<'e>> {
        let [.., outer, inner] = links else { return None };
        let (ExprKind::StaticMethodCall(call), ExprKind::StaticPropertyAccess(access)) = (&outer.kind, &inner.kind)
        else {
            return None;
        };
        let ExprKind::Name(class) = &access.class.kind else { return None };
        let method = call.method.name_str()?;
        let hook =
            [HookKind::Get, HookKind::Set].into_iter().find(|hook| method.eq_ignore_ascii_case(hook.spelling()))?;
        let is_parenthesized = matches!(call.class.kind, ExprKind::Parenthesized(_));
        let property = access.member.name_str()?;
        (RelativeClass::named(class) == Some(RelativeClass::Parent) && !is_parenthesized).then_some(ParentHookCall {
            property,
            hook,
            args: &call.args,
            span: call.method.span,
        })
    }

    pub(super) fn parent_hook_call(&mut self, call: ParentHookCall, result: CallResult) {
        let name = self.name_literal(call.property);
        self.code.emit(Op::InitParentHook { name, hook: call.hook });
        self.finish_call(call.args, result, call.span);
    }
}

/// Whether a member belongs to a value that is stored nowhere, such as a literal.
fn starts_from_temporary(member: &Expr) -> bool {
    let is_step = |link: &&Expr| matches!(link.kind, ExprKind::ArrayAccess(_) | ExprKind::PropertyAccess(_));
    receivers(member).find(|link| !is_step(link)).is_some_and(|base| {
        !is_variable(base)
            && !is_call(base)
            && !matches!(base.kind, ExprKind::New(_) | ExprKind::Clone(_) | ExprKind::CloneWith(..))
    })
}

/// Whether PHP passes an expression by reference as it does a call's result, with only a notice.
fn is_like_call(expr: &Expr) -> bool {
    match &bare(expr).kind {
        ExprKind::ErrorSuppress(inner) => is_call(inner) || is_like_call(inner),
        ExprKind::Yield(operands) => !operands.is_from,
        ExprKind::Assign(assign) => assign.by_ref,
        ExprKind::New(_) | ExprKind::Include(..) | ExprKind::Eval(_) => true,
        _ => false,
    }
}
