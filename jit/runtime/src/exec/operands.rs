//! An instruction in progress, and how it reaches its operands and its frame.

use std::rc::Rc;

use howdah_bytecode::{Flags, Local, Op, Pc, Src};

use super::{Forms, Outcome};
use crate::class::closure;
use crate::heap::{Cell, Frame};
use crate::interp::Instr;
use crate::{Code, Func, Ref, Result, Str, Value, Vm};

pub(super) struct Instruction<'a> {
    pub vm: &'a mut Vm,
    pub func: &'a Rc<Func>,
    pub code: &'a Code,
    pub op: &'a Op,
    pub frame: Frame,
    pub pc: Pc,
    /// The depth of the stack before the instruction.
    pub depth: u32,
    pub forms: Forms,
}

impl<'a> Instruction<'a> {
    /// The instruction at the VM's position, which is in `func`.
    #[inline(always)]
    pub fn at(vm: &'a mut Vm, func: &'a Rc<Func>) -> Self {
        let (frame, pc) = vm.position();
        let code = func.code().expect("a running function has been prepared");
        Self {
            vm,
            func,
            code,
            op: &func.decl.code[pc as usize],
            frame,
            pc,
            depth: code.depth(pc),
            forms: Forms::Wanted,
        }
    }

    #[inline(always)]
    pub fn local(&self, local: Local) -> Cell {
        self.frame.local(local.0)
    }

    /// The stack cell this far below the top.
    #[inline(always)]
    pub fn peek(&self, below: u32) -> Cell {
        self.code.stack_cell(self.frame, self.depth - 1 - below)
    }

    /// Releases the cells that the instruction pops, and returns the lowest.
    #[inline(always)]
    pub fn clear_operands(&self) -> Cell {
        let base = self.code.lowered.base_depth(self.pc);
        let first = self.code.stack_cell(self.frame, base);
        first.run(self.depth - base).for_each(Cell::clear);
        first
    }

    /// Finishes the instruction, and pushes a value as it is, if the instruction pushes one.
    #[inline(always)]
    pub fn keep(&self, value: Value) -> Outcome {
        let first = self.clear_operands();
        if self.op.pushes() != 0 {
            first.init(value);
        }
        Outcome::Jump(self.pc + 1)
    }

    /// Has the fast path run this instruction in a form that relies on what has just been looked up.
    pub fn specialize(&self, instr: impl FnOnce(&crate::interp::Lowering<'_>) -> Option<Instr>) {
        if self.forms == Forms::Wanted && !self.func.is_transient {
            self.code.specialize(self.func, self.pc, instr);
        }
    }

    /// The cell that an operand names, which holds the value itself or a reference.
    #[inline(always)]
    pub fn cell_of(&self, src: Src) -> Cell {
        match src {
            Src::Pop => self.peek(0),
            Src::Peek(below) => self.peek(below).peek().as_indirect().unwrap_or(self.peek(below)),
            Src::Local(local) => self.local(local),
            Src::Lit(lit) => self.code.literal(lit),
            Src::This => match self.frame.context().peek().as_object() {
                Some(closure) if self.func.is_closure() => closure.slot(closure::CONTEXT),
                _ => self.frame.context(),
            },
        }
    }

    /// `$this`, the called class, or null.
    pub fn context(&self) -> Value {
        self.cell_of(Src::This).get()
    }

    #[inline(always)]
    pub fn read(&mut self, src: Src) -> Result<Value> {
        let value = self.read_raw(src);
        match src {
            Src::Local(local) if value.is_uninit() => self.warn_undefined(local).map(|()| Value::NULL),
            Src::This if value.as_object().is_none() => Err(self.vm.error("Using $this when not in object context")),
            _ => Ok(value.or_null()),
        }
    }

    #[inline(always)]
    pub fn read_quietly(&self, src: Src) -> Value {
        Some(self.read_raw(src)).filter(|value| value.as_class().is_none()).unwrap_or_default().or_null()
    }

    #[inline(always)]
    fn read_raw(&self, src: Src) -> Value {
        if src == Src::Pop { self.peek(0).take().into_read() } else { self.cell_of(src).read() }
    }

    /// Reads two operands, left first.
    #[inline(always)]
    pub fn read_pair(&mut self, lhs: Src, rhs: Src) -> Result<(Value, Value)> {
        let lhs = if (lhs, rhs) == (Src::Pop, Src::Pop) { self.peek(1).take().into_read() } else { self.read(lhs)? };
        Ok((lhs, self.read(rhs)?))
    }

    /// Reads an optional key and a value, which stays a reference if it is a popped one.
    pub fn read_entry(&mut self, key: Option<Src>, value: Src) -> Result<(Option<Value>, Value)> {
        let key_below = u32::from(value == Src::Pop);
        let value = if value == Src::Pop { self.peek(0).take() } else { self.read(value)? };
        let key =
            key.map(|key| if key == Src::Pop { Ok(self.peek(key_below).take().into_read()) } else { self.read(key) });
        Ok((key.transpose()?, value))
    }

    pub fn read_str(&mut self, src: Src) -> Result<Str> {
        self.read(src)?.into_str().or_else(|value| {
            self.pin_base();
            self.vm.to_str(&value)
        })
    }

    #[inline(always)]
    pub fn truth(&mut self, src: Src) -> Result<bool> {
        let value = self.read(src)?;
        if value.as_float().is_some_and(f64::is_nan) {
            return Ok(self.vm.cast(howdah_bytecode::CastKind::Bool, &value)?.to_bool());
        }
        Ok(value.to_bool())
    }

    #[cold]
    pub fn warn_undefined(&mut self, local: Local) -> Result<()> {
        self.pin_base();
        self.vm.warn(format!("Undefined variable {}", self.func.decl.local_name(local)))
    }

    /// Makes the member chain's base safe from whatever PHP is about to run.
    ///
    /// The base is the bare address of an element or a property, which an error handler could free.
    /// So it becomes a reference that the chain owns. Once the chain is done, PHP can't tell.
    pub fn pin_base(&self) {
        if self.op.has(Flags::MEMBER)
            && self.depth > 0
            && let Some(base) = self.peek(0).peek().as_indirect()
        {
            let only_reads = match self.op {
                Op::Dim { mode, .. } => !mode.writes(),
                op => matches!(op, Op::Get { .. } | Op::Isset { .. } | Op::Empty { .. }),
            };
            self.peek(0).init(if only_reads { base.read() } else { base.make_ref().into() });
        }
    }

    #[inline(always)]
    pub fn assign(&mut self, cell: Cell, value: Value) -> Result<Value> {
        self.vm.assign(cell, value, self.func.decl.strict_types)
    }

    /// The reference in a stack cell, for `=&`. A function's plain result is to be assigned instead.
    pub fn reference_to_bind(&mut self, cell: Cell) -> Result<std::result::Result<Ref, Value>> {
        let reference = cell.get().into_reference();
        if reference.is_err() {
            self.pin_base();
            self.vm.notice("Only variables should be assigned by reference")?;
        }
        Ok(reference)
    }

    pub fn closure_slot(&self, index: u32) -> Value {
        self.frame.context().peek().as_object().map_or(Value::UNINIT, |closure| closure.slot_value(index))
    }

    /// The reference that is one of the running function's static variables, once that has been initialized.
    pub fn static_variable(&self, index: u32) -> Option<Value> {
        match self.func.static_slot(index) {
            Some(slot) => slot.get(),
            None => self.closure_slot(closure::STATICS).as_array()?.get(i64::from(index)).cloned(),
        }
    }

    pub fn define_static(&self, index: u32) -> Outcome {
        if self.static_variable(index).is_some() {
            return ().into();
        }
        let reference = Ref::new(self.peek(0).read());
        if let Some(slot) = self.func.static_slot(index) {
            slot.set(reference);
        } else if let Some(closure) = self.frame.context().peek().as_object() {
            closure.slot(closure::STATICS).update(|statics| {
                let mut array = std::mem::take(statics).into_array().unwrap_or_default();
                array.insert(i64::from(index), reference);
                *statics = array.into();
            });
        }
        ().into()
    }
}
