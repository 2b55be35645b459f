//! Member chains, such as `$a[$i]->b()?->c`, and the ways to read them.
//!
//! As in PHP, a chain's keys are all evaluated before any of its steps is taken. So compiling one
//! gives a [`Chain`] of steps yet to emit, which its user ends with the instruction that it needs.
//! A call or a `?->` in the middle reads the steps so far, and a new chain starts from the result.

use howdah_bytecode::*;
use php_ast::{Expr, ExprKind};

use super::Value;
use crate::{
    compiler::Compiler,
    emitter::Emitter,
    syntax::{bare, is_call, is_local_name, is_variable, receivers, static_class, variable_name},
};

/// An operand that stays where it is while others are evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Direct(Src),
    /// The cell at this height, counted from the bottom of the stack.
    Cell(u32),
}

impl Slot {
    pub fn src(self, code: &Emitter) -> Src {
        match self {
            Self::Direct(src) => src,
            Self::Cell(cell) => code.peek(cell),
        }
    }
}

enum Step {
    Elem(Slot),
    Append,
    Prop(Slot),
    /// A computed class is the chain's base.
    Static(ClassRef, Slot),
    Global(Slot),
    Var(Slot),
}

pub struct Chain {
    /// The stack's depth before the chain pushed anything.
    pub floor: u32,
    base: Slot,
    /// Each with its line.
    steps: Vec<(Step, u32)>,
    /// Where a `?->` that meets null goes, with that null as the only cell above the floor.
    short_circuit: Option<Target>,
}

impl Chain {
    fn new(floor: u32) -> Self {
        Self { floor, base: Slot::Cell(floor), steps: Vec::new(), short_circuit: None }
    }

    /// Whether a step is `[]`, which can only be written to.
    pub fn appends(&self) -> bool {
        self.steps.iter().any(|(step, _)| matches!(step, Step::Append))
    }

    /// Emits a `Dim` for each step but the last, and returns that one for the final instruction.
    pub fn approach(&self, code: &mut Emitter, mode: DimMode) -> Member {
        let mut base = self.base.src(code);
        for (index, (step, line)) in self.steps.iter().enumerate() {
            let member = match step {
                Step::Elem(key) => Member::Elem(base, key.src(code)),
                Step::Append => Member::Append(base),
                Step::Prop(name) => Member::Prop(base, name.src(code)),
                Step::Static(ClassRef::Dynamic(_), name) => Member::Static(ClassRef::Dynamic(base), name.src(code)),
                Step::Static(class, name) => Member::Static(class.clone(), name.src(code)),
                Step::Global(name) => Member::Global(name.src(code)),
                Step::Var(name) => Member::Var(name.src(code)),
            };
            code.line = *line;
            if index + 1 == self.steps.len() {
                return member;
            }
            code.emit(Op::Dim { member, mode, drop: u32::from(index > 0) });
            base = Src::Peek(0);
        }
        // Only a chain that is in error has no steps to take.
        Member::Append(base)
    }

    /// Takes the steps, and ends with an instruction that drops all that the chain has pushed.
    pub fn finish(&self, code: &mut Emitter, mode: DimMode, last: impl FnOnce(Member, u32) -> Op) {
        let member = self.approach(code, mode);
        code.emit(last(member, code.above(self.floor)));
    }

    pub fn get(&self, code: &mut Emitter, mode: ReadMode) {
        self.finish(code, dim_mode(mode), |member, drop| Op::Get { member, mode, drop });
    }

    pub fn reference(&self, code: &mut Emitter) {
        self.finish(code, DimMode::Write, |member, drop| Op::RefMember { member, drop });
    }
}

fn dim_mode(mode: ReadMode) -> DimMode {
    if mode == ReadMode::Quiet { DimMode::Quiet } else { DimMode::Read }
}

impl Compiler<'_> {
    /// Evaluates an operand for later use.
    pub fn slot(&mut self, expr: &Expr) -> Slot {
        let value = self.value(expr);
        self.hold(value)
    }

    pub fn hold(&mut self, value: Value) -> Slot {
        match self.src(value) {
            Src::Pop => Slot::Cell(self.code.depth.saturating_sub(1)),
            src => Slot::Direct(src),
        }
    }

    /// Evaluates the base and the keys of a variable that is to be used in this mode.
    pub(super) fn chain(&mut self, expr: &Expr, mode: DimMode) -> Chain {
        self.chain_or_call(expr, mode, CallResult::Value)
    }

    /// If the last link is a call, `result` says what becomes of its result.
    pub(super) fn chain_or_call(&mut self, expr: &Expr, mode: DimMode, result: CallResult) -> Chain {
        let mut links: Vec<&Expr> = receivers(expr).collect();
        let last_call = links.iter().position(|link| is_call(link)).unwrap_or(links.len());
        // Only an element can be changed through the reference that a call returns.
        let is_written = |links: &[&Expr]| {
            mode.writes()
                && links.len() == last_call
                && matches!(links.last(), Some(Expr { kind: ExprKind::ArrayAccess(_), .. }))
        };
        let mut chain = Chain::new(self.code.depth);
        let Some(root) = links.pop() else { return chain };
        let mut class = None;
        if let Some(hook) = self.as_parent_hook_call(&links) {
            links.truncate(links.len() - 2);
            self.parent_hook_call(hook, if links.is_empty() { result } else { CallResult::Value });
        } else if let Some(ExprKind::Name(name)) =
            links.last().and_then(|link| static_class(link)).map(|class| &class.kind)
        {
            self.at(root.span);
            class = Some(self.named_class(name));
        } else if is_call(root) {
            self.call(root, if is_written(&links) { CallResult::Ref } else { CallResult::Value });
        } else {
            self.start_chain(&mut chain, root, &mut links, mode);
        }
        while let Some(link) = links.pop() {
            let is_quiet = mode == DimMode::Quiet && links.len() < last_call;
            let read_mode = if is_quiet { ReadMode::Quiet } else { ReadMode::Read };
            if matches!(link.kind, ExprKind::NullsafePropertyAccess(_) | ExprKind::NullsafeMethodCall(_)) {
                self.skip_if_null(&mut chain, read_mode);
            }
            let result = match result {
                CallResult::Unused if chain.short_circuit.is_some() => CallResult::Value,
                _ if links.is_empty() => result,
                _ if is_written(&links) => CallResult::Ref,
                _ => CallResult::Value,
            };
            self.link(&mut chain, link, class.take(), result);
        }
        chain
    }

    fn start_chain(&mut self, chain: &mut Chain, root: &Expr, links: &mut Vec<&Expr>, mode: DimMode) {
        self.at(root.span);
        let step = match (variable_name(root), &root.kind) {
            (Some("this"), _) => return chain.base = Slot::Direct(Src::This),
            (Some("GLOBALS"), _) => match links.last().map(|link| &link.kind) {
                Some(ExprKind::ArrayAccess(access)) if let Some(name) = access.index => {
                    links.pop();
                    Step::Global(self.slot(name))
                }
                _ => return self.code.emit(Op::Globals),
            },
            (Some(name), _) if !is_local_name(name) => Step::Global(Slot::Direct(Src::Lit(self.name_literal(name)))),
            (None, ExprKind::VariableVariable(name)) => Step::Var(self.slot(name)),
            // This is not a read of the variable, as far as a deprecation goes.
            _ if (links.is_empty() || mode != DimMode::Read)
                && let Some(local) = self.as_local(root) =>
            {
                return chain.base = self.hold(Value::Local(local));
            }
            _ => return chain.base = self.slot(root),
        };
        chain.steps.push((step, self.code.line));
    }

    /// Adds a link. `class` is its receiver, if that is a class's name.
    fn link(&mut self, chain: &mut Chain, link: &Expr, class: Option<ClassRef>, result: CallResult) {
        let step = match &link.kind {
            ExprKind::ArrayAccess(access) => access.index.map_or(Step::Append, |key| Step::Elem(self.slot(key))),
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                if self.scope.is_constant {
                    self.require_enum(chain);
                }
                Step::Prop(self.slot(access.property))
            }
            ExprKind::StaticPropertyAccess(access) => {
                Step::Static(self.class_of(chain, class), self.slot(access.member))
            }
            ExprKind::StaticPropertyAccessDynamic { member, .. } => {
                let name = if let ExprKind::VariableVariable(name) = member.kind { name } else { member };
                Step::Static(self.class_of(chain, class), self.slot(name))
            }
            _ => {
                match &link.kind {
                    ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                        let object = self.settle(chain, ReadMode::Read);
                        self.init_method(object, call.method);
                        self.finish_call(&call.args, result, call.method.span);
                    }
                    ExprKind::StaticMethodCall(call) => {
                        let class = self.class_of(chain, class);
                        self.init_static(class, call.method);
                        self.finish_call(&call.args, result, call.method.span);
                    }
                    ExprKind::StaticMethodCallDynamic(call) => {
                        let class = self.class_of(chain, class);
                        self.init_static(class, call.method);
                        self.finish_call(&call.args, result, call.method.span);
                    }
                    _ => self.unsupported(link.span),
                }
                return chain.base = Slot::Cell(chain.floor);
            }
        };
        chain.steps.push((step, self.code.line));
    }

    /// Checks that a constant expression reads a property only of an enum case.
    fn require_enum(&mut self, chain: &mut Chain) {
        if let src @ (Src::Lit(_) | Src::Local(_) | Src::This) = self.settle(chain, ReadMode::Read) {
            self.code.emit(Op::Push { src });
        }
        self.call_builtin("Howdah\\constant_object", |this| this.code.emit(Op::Push { src: Src::Peek(2) }));
        self.code.emit(Op::DropUnder { count: 1 });
        chain.base = Slot::Cell(chain.floor);
    }

    fn class_of(&mut self, chain: &mut Chain, named: Option<ClassRef>) -> ClassRef {
        named.unwrap_or_else(|| ClassRef::Dynamic(self.settle(chain, ReadMode::Read)))
    }

    /// Reads the steps so far, and makes the result the base. Returns it as an operand to consume.
    fn settle(&mut self, chain: &mut Chain, mode: ReadMode) -> Src {
        match chain.base {
            _ if !chain.steps.is_empty() => chain.get(&mut self.code, mode),
            Slot::Direct(Src::Local(local)) if mode == ReadMode::Quiet => self.code.emit(Op::PushQuiet { local }),
            Slot::Direct(src) => return src,
            Slot::Cell(_) => {}
        }
        chain.steps.clear();
        chain.base = Slot::Cell(chain.floor);
        Src::Pop
    }

    fn skip_if_null(&mut self, chain: &mut Chain, mode: ReadMode) {
        match self.settle(chain, mode) {
            Src::This => return,
            Src::Pop => {}
            src => self.code.emit(Op::Push { src }),
        }
        chain.base = Slot::Cell(chain.floor);
        let target = *chain.short_circuit.get_or_insert_with(|| self.code.label());
        self.code.emit(Op::JumpIfNull { src: Src::Peek(0), target });
    }

    /// Ends a chain whose value is on the stack, so that a `?->` leaves null in its place.
    pub(super) fn rejoin(&mut self, chain: &Chain) {
        chain.short_circuit.into_iter().for_each(|label| self.code.bind(label));
    }

    pub(super) fn read(&mut self, variable: &Expr, mode: ReadMode) -> Value {
        let mut chain = self.chain(variable, dim_mode(mode));
        let src = self.settle(&mut chain, mode);
        self.rejoin(&chain);
        match src {
            Src::This => Value::This,
            Src::Local(local) => Value::Local(local),
            _ => Value::Pushed,
        }
    }

    pub(super) fn isset(&mut self, variable: &Expr) {
        self.at(variable.span);
        match variable_name(variable) {
            Some("this") => self.code.emit(Op::HasThis),
            Some("GLOBALS") => self.code.push_constant(Literal::Bool(true)),
            _ if let Some(local) = self.as_local(variable) => self.code.emit(Op::IssetLocal { local }),
            _ => self.probe(variable, false, |member, drop| Op::Isset { member, drop }),
        }
    }

    pub(super) fn empty(&mut self, operand: &Expr) {
        let value = match variable_name(operand) {
            Some("this") => self.produce(Op::HasThis),
            Some(name) if is_local_name(name) || name == "GLOBALS" => self.read(operand, ReadMode::Quiet),
            _ if is_variable(operand) => return self.probe(operand, true, |member, drop| Op::Empty { member, drop }),
            _ => self.value(operand),
        };
        let src = self.src(value);
        self.code.emit(Op::Not { src });
    }

    /// Tests a member. The answer is `if_null` when a `?->` cuts the chain short.
    fn probe(&mut self, variable: &Expr, if_null: bool, test: impl FnOnce(Member, u32) -> Op) {
        let chain = self.chain(variable, DimMode::Quiet);
        chain.finish(&mut self.code, DimMode::Quiet, test);
        if chain.short_circuit.is_some() {
            let end = self.code.label();
            self.code.jump(end);
            self.rejoin(&chain);
            self.code.drop_to(chain.floor);
            self.code.push_constant(Literal::Bool(if_null));
            self.code.bind(end);
        }
    }

    /// Pushes a reference to a variable, or whatever a call returns.
    pub fn push_reference(&mut self, expr: &Expr) {
        let expr = bare(expr);
        self.at(expr.span);
        match variable_name(expr) {
            _ if let Some(local) = self.as_local(expr) => self.code.emit(Op::RefLocal { local }),
            Some("this" | "GLOBALS") => {
                // Neither can be changed, so the reference is to a copy.
                let (src, local) = (self.operand(expr), self.body.borrow_temporary());
                self.code.emit(Op::SetLocal { local, src, keep: false });
                self.code.emit(Op::RefLocal { local });
                self.code.emit(Op::UnsetLocal { local });
                self.body.return_temporary(local);
            }
            _ if is_variable(expr) => self.written_chain(expr).reference(&mut self.code),
            _ if is_call(expr) => self.call(expr, CallResult::Ref),
            _ => self.push(expr),
        }
    }

    /// The chain of a member that is to be changed.
    pub(super) fn written_chain(&mut self, target: &Expr) -> Chain {
        let chain = self.chain(target, DimMode::Write);
        if chain.short_circuit.is_some() {
            self.fail("Can't use nullsafe operator in write context");
        } else if chain.steps.is_empty() {
            self.fail("Cannot use temporary expression in write context");
        }
        chain
    }
}
