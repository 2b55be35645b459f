//! Checks a function's code, and finds the depth of its stack at each instruction.
//!
//! The interpreter addresses stack cells by these depths without further checks. It relies on:
//!
//! 1. Every local, literal and target exists, and control never runs off the end.
//! 2. The stack has one depth at each instruction, and no instruction reaches below it.
//! 3. A function returns with an empty stack.
//! 4. Members only peek, and only the next step of its chain sees the base that a `Dim` pushes.

use std::fmt;

use crate::{Flags, Function, Op, Pc, Src, Use};

/// The depth of the stack before each instruction.
#[derive(Clone, Debug, Default)]
pub struct StackDepths {
    before: Vec<Option<u32>>,
    pub max: u32,
}

impl StackDepths {
    /// `None` where no path leads.
    #[inline]
    pub fn before(&self, pc: Pc) -> Option<u32> {
        self.before.get(pc as usize).copied().flatten()
    }

    /// The same by each instruction's index.
    pub fn as_slice(&self) -> &[Option<u32>] {
        &self.before
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub pc: Pc,
    pub problem: &'static str,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid bytecode at {}: {}", self.pc, self.problem)
    }
}

impl std::error::Error for VerifyError {}

pub fn verify(function: &Function) -> Result<StackDepths, VerifyError> {
    if function.lines.len() != function.code.len() {
        return Err(VerifyError { pc: 0, problem: "lines don't match the code" });
    }
    if function.code.is_empty() {
        // An abstract function has no entries, even if its parameters have defaults.
        return Ok(StackDepths::default());
    }
    let mut depths = StackDepths { before: vec![None; function.code.len()], max: 0 };
    let defaults = function.params.iter().filter_map(|param| Some((param.default.as_ref()?.entry, 0)));
    let handlers = function.handlers.iter().map(|handler| (handler.target, handler.depth + 1));
    let mut work: Vec<(Pc, u32)> = defaults.chain(handlers).chain([(0, 0)]).collect();

    while let Some((pc, depth)) = work.pop() {
        let fail = |problem| VerifyError { pc, problem };
        match depths.before.get_mut(pc as usize).ok_or(fail("control leaves the code"))? {
            Some(known) if *known == depth => continue,
            Some(_) => return Err(fail("paths disagree on the stack's depth")),
            unknown => *unknown = Some(depth),
        }
        let op = &function.code[pc as usize];
        check_operands(function, op, depth).map_err(fail)?;
        check_chain(op, function.code.get(pc as usize + 1)).map_err(fail)?;
        let after = depth.checked_sub(op.pops()).ok_or(fail("the stack underflows"))? + op.pushes();
        if matches!(op, Op::Return { .. } | Op::ReturnRef) && after != 0 {
            return Err(fail("a return leaves cells on the stack"));
        }
        depths.max = depths.max.max(depth).max(after);
        op.uses(|used| {
            if let Use::Target(target) = used {
                work.push((target, after));
            }
        });
        work.extend(op.falls_through().then_some((pc + 1, after)));
    }
    Ok(depths)
}

fn check_operands(function: &Function, op: &Op, depth: u32) -> Result<(), &'static str> {
    let mut result = Ok(());
    op.uses(|used| match used {
        Use::Local(local) | Use::Src(Src::Local(local)) if local.0 >= function.local_count => {
            result = Err("no such local");
        }
        Use::Src(Src::Lit(lit)) if lit.0 as usize >= function.literals.len() => result = Err("no such literal"),
        Use::Src(Src::Peek(below)) if below >= depth => result = Err("a peek reaches below the stack"),
        Use::Src(Src::Pop) if op.has(Flags::MEMBER) => result = Err("a member instruction pops an operand"),
        _ => {}
    });
    result
}

fn check_chain(op: &Op, next: Option<&Op>) -> Result<(), &'static str> {
    if !matches!(op, Op::Dim { .. }) {
        return Ok(());
    }
    let takes_base =
        |next: &Op| next.member().and_then(|member| member.base()) == Some(Src::Peek(0)) && next.pops() > 0;
    next.is_some_and(takes_base).then_some(()).ok_or("the step after a Dim doesn't take its base")
}
