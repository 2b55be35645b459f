//! Forms for arithmetic, concatenation, comparisons and casts.

use howdah_bytecode::{BinaryOp, CastKind, CompareOp, Op, Src, StepOp};

use super::operands::{Held, Input, Output, Pops, Pushed, Slot, by_kind, forms};
use super::{Instr, Lowering, quick};

/// An operator, which is known to the handler if it is a common one.
pub(super) trait Operator: Copy {
    fn op(self) -> BinaryOp;
}

impl Operator for BinaryOp {
    #[inline(always)]
    fn op(self) -> BinaryOp {
        self
    }
}

macro_rules! common_operators {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy)]
        struct $name;

        impl Operator for $name {
            #[inline(always)]
            fn op(self) -> BinaryOp {
                BinaryOp::$name
            }
        }
    )*};
}

common_operators!(Add, Sub, Mul);

/// Like `by_kind`, for an operator.
macro_rules! by_operator {
    ($op:ident => $body:expr) => {
        match $op {
            BinaryOp::Add => by_operator!($op = Add, $body),
            BinaryOp::Sub => by_operator!($op = Sub, $body),
            BinaryOp::Mul => by_operator!($op = Mul, $body),
            _ => $body,
        }
    };
    ($op:ident = $known:expr, $body:expr) => {{
        let $op = $known;
        $body
    }};
}

forms! {
    Arithmetic<A: Operator, O: Output> { op: A, lhs: Held, rhs: Held, pops: u8, out: O } |at| {
        // A number in a popped cell needs no release, unless it is inside a reference.
        match quick::arithmetic(op.op(), &lhs.outer(at.frame).peek(), &rhs.outer(at.frame).peek()) {
            Some(result) => out.put(at, result),
            None => {
                let result = quick::defined(quick::coercing_arithmetic(op.op(), lhs.cell(at.frame), rhs.cell(at.frame)))?;
                pops.release(at);
                out.put(at, result)
            }
        }
    }

    ModifyLocal<A: Operator> { op: A, local: Slot, src: Held, pops: u8 } |at| {
        let cell = quick::assignable(local.cell(at.frame))?;
        match quick::arithmetic(op.op(), &cell.peek(), &src.outer(at.frame).peek()) {
            Some(result) => cell.init(result),
            None => {
                at.set(cell, quick::defined(quick::coercing_arithmetic(op.op(), cell, src.cell(at.frame)))?);
                pops.release(at);
            }
        }
        at.next()
    }

    StepLocal { local: Held, by: i8 } |at| {
        quick::step(local.cell(at.frame), by)?;
        at.next()
    }

    /// A step whose value is used.
    StepAndPush { local: Held, op: StepOp } |at| {
        let result = quick::step_by(local.cell(at.frame), op)?;
        Pushed.put(at, result)
    }

    Append<P: Pops> { local: Held, src: Held, pops: P } |at| {
        quick::append(local.cell(at.frame), src.cell(at.frame)).then_some(())?;
        at.unsettle();
        pops.release(at);
        at.next()
    }

    Concat<O: Output> { lhs: Held, rhs: Held, pops: u8, out: O } |at| {
        let joined = quick::defined(quick::concat(lhs.cell(at.frame), rhs.cell(at.frame)))?;
        at.unsettle();
        pops.release(at);
        out.put(at, joined)
    }

    /// A concatenation whose left is popped, and so is likely to be unshared.
    Extend<O: Output> { rhs: Held, pops: u8, out: O } |at| {
        (at.first().peek().as_str().is_some() && quick::append(at.first(), rhs.cell(at.frame))).then_some(())?;
        let joined = at.first().take();
        pops.release(at);
        out.put(at, joined)
    }

    Join<O: Output> { count: u8, out: O } |at| {
        let joined = quick::defined(quick::join(at.first(), count.into()))?;
        count.release(at);
        out.put(at, joined)
    }

    /// `orderings` has a bit for each of less, equal and greater that makes it hold.
    Order<O: Output> { op: CompareOp, orderings: u8, lhs: Held, rhs: Held, pops: u8, out: O } |at| {
        match (lhs.outer(at.frame).peek().as_int(), rhs.outer(at.frame).peek().as_int()) {
            (Some(a), Some(b)) => out.put(at, (orderings >> (a.cmp(&b) as i8 + 1) & 1 != 0).into()),
            _ => {
                let holds = quick::defined(quick::compare(op, lhs.cell(at.frame), rhs.cell(at.frame)))?.payload() != 0;
                pops.release(at);
                out.put(at, holds.into())
            }
        }
    }

    Spaceship { lhs: Held, rhs: Held, pops: u8 } |at| {
        let order = quick::defined(quick::compare(CompareOp::Spaceship, lhs.cell(at.frame), rhs.cell(at.frame)))?;
        pops.release(at);
        Pushed.put(at, order)
    }

    Identical<P: Pops, O: Output> { expected: bool, lhs: Held, rhs: Held, pops: P, out: O } |at| {
        let holds = quick::identical(&*lhs.peek(at.frame)?, &*rhs.peek(at.frame)?)? == expected;
        pops.release(at);
        out.put(at, holds.into())
    }

    Not<O: Output> { src: Held, pops: u8, out: O } |at| {
        let truth = quick::truth(&*src.peek(at.frame)?)?;
        pops.release(at);
        out.put(at, (!truth).into())
    }

    Cast<O: Output> { to: CastKind, src: Held, pops: u8, out: O } |at| {
        let result = quick::defined(quick::cast(to, src.cell(at.frame)))?;
        at.unsettle();
        pops.release(at);
        out.put(at, result)
    }
}

impl Lowering<'_> {
    pub(super) fn operator(&self) -> Option<Instr> {
        let ((out, fused), pops) = (self.output(), self.pops()?);
        match *self.op() {
            Op::Binary { op: BinaryOp::Concat, lhs: Src::Pop, rhs } => {
                let rhs = self.held(rhs)?;
                by_kind!(out: Output => fused.emit(Extend { rhs, pops, out }))
            }
            Op::Binary { op, lhs, rhs } => {
                let (lhs, rhs) = self.pair(lhs, rhs)?;
                by_kind!(out: Output => match op {
                    BinaryOp::Concat => fused.emit(Concat { lhs, rhs, pops, out }),
                    _ => by_operator!(op => fused.emit(Arithmetic { op, lhs, rhs, pops, out })),
                })
            }
            Op::Concat { .. } => by_kind!(out: Output => fused.emit(Join { count: pops, out })),
            Op::ModifyLocal { local, op: BinaryOp::Concat, src, keep: false } => {
                let (local, src) = (self.held(Src::Local(local))?, self.held(src)?);
                by_kind!(pops: Pops => self.emit(Append { local, src, pops }))
            }
            Op::ModifyLocal { local, op, src, keep: false } => {
                let (local, src) = (self.local(local), self.held(src)?);
                by_operator!(op => self.emit(ModifyLocal { op, local, src, pops }))
            }
            Op::StepLocal { local, op, keep: true } => {
                self.emit(StepAndPush { local: self.held(Src::Local(local))?, op })
            }
            Op::StepLocal { local, op, .. } => {
                self.emit(StepLocal { local: self.held(Src::Local(local))?, by: quick::step_size(op) })
            }
            Op::Compare { op, lhs, rhs } => self.comparison(op, self.pair(lhs, rhs)?),
            Op::Not { src } => {
                let src = self.held(src)?;
                by_kind!(out: Output => fused.emit(Not { src, pops, out }))
            }
            Op::Cast { to, src } => {
                let src = self.held(src)?;
                by_kind!(out: Output => fused.emit(Cast { to, src, pops, out }))
            }
            _ => None,
        }
    }

    fn comparison(&self, op: CompareOp, (lhs, rhs): (Held, Held)) -> Option<Instr> {
        let ((out, fused), pops) = (self.output(), self.pops()?);
        let orderings = match op {
            CompareOp::Identical | CompareOp::NotIdentical => {
                let expected = op == CompareOp::Identical;
                return by_kind!(pops: Pops, out: Output => fused.emit(Identical { expected, lhs, rhs, pops, out }));
            }
            CompareOp::Spaceship => return self.emit(Spaceship { lhs, rhs, pops }),
            CompareOp::Less => 0b001,
            CompareOp::Equal => 0b010,
            CompareOp::LessOrEqual => 0b011,
            CompareOp::Greater => 0b100,
            CompareOp::NotEqual => 0b101,
            CompareOp::GreaterOrEqual => 0b110,
        };
        by_kind!(out: Output => fused.emit(Order { op, orderings, lhs, rhs, pops, out }))
    }
}
