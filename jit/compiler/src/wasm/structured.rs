//! A small structured language for writing WebAssembly by hand, with variables, expressions and labels.
//!
//! Integers are unsigned. A constant takes the width of the other operand, and is otherwise 32 bits wide.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use wasm_encoder::{BlockType, Function, InstructionSink, ValType};

use super::values::at;

/// A parameter or a local.
#[derive(Clone, Copy)]
pub(super) struct Var {
    index: u32,
    is_wide: bool,
}

/// Code that leaves one integer on the stack.
#[derive(Clone)]
pub(super) enum Expr {
    Constant(u32),
    Narrow(Vec<u8>),
    Wide(Vec<u8>),
}

/// The end of a [`Body::block`], by how many constructs are around it.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

impl From<u32> for Expr {
    fn from(constant: u32) -> Self {
        Self::Constant(constant)
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::build(var.is_wide, [], |code| code.local_get(var.index))
    }
}

type Sink<'a, 'code> = &'a mut InstructionSink<'code>;

impl Expr {
    /// Evaluates the operands, and then applies some instructions to them.
    fn build(
        is_wide: bool,
        operands: impl IntoIterator<Item = Self>,
        apply: impl for<'a, 'code> FnOnce(Sink<'a, 'code>) -> Sink<'a, 'code>,
    ) -> Self {
        let mut code: Vec<u8> = operands.into_iter().flat_map(Self::into_code).collect();
        apply(&mut InstructionSink::new(&mut code));
        if is_wide { Self::Wide(code) } else { Self::Narrow(code) }
    }

    fn into_code(self) -> Vec<u8> {
        match self {
            Self::Constant(constant) => Self::build(false, [], |code| code.i32_const(constant as i32)).into_code(),
            Self::Narrow(code) | Self::Wide(code) => code,
        }
    }

    fn is_wide(&self) -> bool {
        matches!(self, Self::Wide(_))
    }

    /// Calls a helper, and gives its payload as an address.
    pub fn call_helper(function: u32, args: [Self; 4]) -> Self {
        Self::build(false, args.map(Operand::widen), |code| code.call(function).drop().i32_wrap_i64())
    }
}

/// What can be done with a variable or an expression, besides arithmetic.
pub(super) trait Operand: Into<Expr> {
    /// The 32 bits at an offset from this address.
    fn load(self, offset: u32) -> Expr {
        Expr::build(false, [self.into()], |code| code.i32_load(at(offset)))
    }

    fn load_byte(self, offset: u32) -> Expr {
        Expr::build(false, [self.into()], |code| code.i32_load8_u(at(offset)))
    }

    fn load_wide(self, offset: u32) -> Expr {
        Expr::build(true, [self.into()], |code| code.i64_load(at(offset)))
    }

    fn widen(self) -> Expr {
        match self.into() {
            Expr::Constant(constant) => Expr::build(true, [], |code| code.i64_const(constant.into())),
            wide @ Expr::Wide(_) => wide,
            narrow => Expr::build(true, [narrow], |code| code.i64_extend_i32_u()),
        }
    }

    /// The low 32 bits.
    fn narrow(self) -> Expr {
        Expr::build(false, [self.into()], |code| code.i32_wrap_i64())
    }

    fn equals_zero(self) -> Expr {
        match self.into() {
            wide @ Expr::Wide(_) => Expr::build(false, [wide], |code| code.i64_eqz()),
            narrow => Expr::build(false, [narrow], |code| code.i32_eqz()),
        }
    }

    fn equals(self, other: impl Into<Expr>) -> Expr {
        Expr::build(false, [self.into(), other.into()], |code| code.i32_eq())
    }

    fn differs(self, other: impl Into<Expr>) -> Expr {
        Expr::build(false, [self.into(), other.into()], |code| code.i32_ne())
    }

    fn less_than(self, other: impl Into<Expr>) -> Expr {
        Expr::build(false, [self.into(), other.into()], |code| code.i32_lt_u())
    }

    /// Compares two wide integers as signed ones.
    fn precedes(self, other: impl Into<Expr>) -> Expr {
        Expr::build(false, [self.into(), other.into()], |code| code.i64_lt_s())
    }

    fn greater_than(self, other: impl Into<Expr>) -> Expr {
        Expr::build(false, [self.into(), other.into()], |code| code.i32_gt_u())
    }
}

impl Operand for Var {}
impl Operand for Expr {}

macro_rules! operators {
    ($($operator:ident::$method:ident = $narrow:ident, $wide:ident;)*) => {$(
        impl<T: Into<Expr>> $operator<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                if self.is_wide() {
                    Expr::build(true, [self, other.into().widen()], |code| code.$wide())
                } else {
                    Expr::build(false, [self, other.into()], |code| code.$narrow())
                }
            }
        }

        impl<T: Into<Expr>> $operator<T> for Var {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                Expr::from(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add::add = i32_add, i64_add;
    Sub::sub = i32_sub, i64_sub;
    Mul::mul = i32_mul, i64_mul;
    BitAnd::bitand = i32_and, i64_and;
    BitOr::bitor = i32_or, i64_or;
    BitXor::bitxor = i32_xor, i64_xor;
    Shl::shl = i32_shl, i64_shl;
    Shr::shr = i32_shr_u, i64_shr_u;
}

/// The statements of a function whose parameters are all integers.
pub(super) struct Body {
    code: Vec<u8>,
    params: &'static [ValType],
    locals: Vec<ValType>,
    /// How many constructs are open.
    depth: u32,
}

impl Body {
    pub fn new(params: &'static [ValType]) -> Self {
        Self { code: Vec::new(), params, locals: Vec::new(), depth: 0 }
    }

    pub fn params<const N: usize>(&self) -> [Var; N] {
        debug_assert_eq!(N, self.params.len());
        std::array::from_fn(|index| Var { index: index as u32, is_wide: self.params[index] == ValType::I64 })
    }

    pub fn into_function(mut self) -> Function {
        self.after([]).end();
        let mut function = Function::new_with_locals_types(self.locals);
        function.raw(self.code);
        function
    }

    /// Evaluates some operands, for the instructions that follow.
    pub fn after(&mut self, operands: impl IntoIterator<Item = Expr>) -> InstructionSink<'_> {
        self.code.extend(operands.into_iter().flat_map(Expr::into_code));
        InstructionSink::new(&mut self.code)
    }

    /// Declares a variable.
    pub fn var(&mut self, value: impl Into<Expr>) -> Var {
        let value = value.into();
        let var = Var { index: (self.params.len() + self.locals.len()) as u32, is_wide: value.is_wide() };
        self.locals.push(if var.is_wide { ValType::I64 } else { ValType::I32 });
        self.set(var, value);
        var
    }

    pub fn set(&mut self, var: Var, value: impl Into<Expr>) {
        self.after([value.into()]).local_set(var.index);
    }

    /// Writes as many bits as the value has, at an offset from an address.
    pub fn store(&mut self, address: impl Into<Expr>, offset: u32, value: impl Into<Expr>) {
        match value.into() {
            wide @ Expr::Wide(_) => self.after([address.into(), wide]).i64_store(at(offset)),
            narrow => self.after([address.into(), narrow]).i32_store(at(offset)),
        };
    }

    /// Declares a variable for each of the two results that a helper's call leaves: the payload and the tag.
    pub fn call_helper(&mut self, function: u32, args: [Expr; 4]) -> (Var, Var) {
        self.after(args.map(Operand::widen)).call(function);
        let tag = self.var(Expr::Narrow(Vec::new()));
        (self.var(Expr::Wide(Vec::new())), tag)
    }

    /// Calls a function that has no result.
    pub fn call(&mut self, function: u32, args: impl IntoIterator<Item = Expr>) {
        self.after(args).call(function);
    }

    pub fn discard(&mut self, value: Expr) {
        self.after([value]).drop();
    }

    pub fn return_value(&mut self, value: impl Into<Expr>) {
        self.after([value.into()]).return_();
    }

    pub fn return_nothing(&mut self) {
        self.after([]).return_();
    }

    pub fn tail_call(&mut self, function: u32, args: impl IntoIterator<Item = Expr>) {
        self.after(args).return_call(function);
    }

    fn nested(&mut self, statements: impl FnOnce(&mut Self, Label)) {
        self.depth += 1;
        statements(self, Label(self.depth));
        self.depth -= 1;
        self.after([]).end();
    }

    pub fn when(&mut self, condition: impl Into<Expr>, statements: impl FnOnce(&mut Self)) {
        self.after([condition.into()]).if_(BlockType::Empty);
        self.nested(|body, _| statements(body));
    }

    pub fn either(&mut self, condition: Expr, if_so: impl FnOnce(&mut Self), if_not: impl FnOnce(&mut Self)) {
        self.when(condition, |body| {
            if_so(body);
            body.after([]).else_();
            if_not(body);
        });
    }

    /// Runs statements that may [jump](Self::jump_if) past their end, by the label that they are given.
    pub fn block(&mut self, statements: impl FnOnce(&mut Self, Label)) {
        self.after([]).block(BlockType::Empty);
        self.nested(statements);
    }

    pub fn jump_if(&mut self, condition: impl Into<Expr>, label: Label) {
        let distance = self.depth - label.0;
        self.after([condition.into()]).br_if(distance);
    }

    pub fn repeat_while(&mut self, condition: Expr, statements: impl FnOnce(&mut Self)) {
        self.when(condition.clone(), |body| {
            body.after([]).loop_(BlockType::Empty);
            body.nested(|body, again| {
                statements(body);
                body.jump_if(condition, again);
            });
        });
    }

    /// Runs statements on the address of each of so many things of a size, which lie in a row.
    pub fn for_each(&mut self, first: Expr, count: Expr, size: u32, statements: impl FnOnce(&mut Self, Var)) {
        let each = self.var(first);
        let end = self.var(each + count * size);
        self.repeat_while(each.less_than(end), |body| {
            statements(body, each);
            body.set(each, each + size);
        });
    }
}
