//! Forms for branches and loops.

use howdah_bytecode::{JumpTable, LiteralKey, Op, Src, Target};

use super::instr::{Distance, Next, Running};
use super::operands::{Held, Input, Slot, by_kind, forms};
use super::{Instr, Lowering, quick};
use crate::heap::Interrupts;
use crate::{Array, Key, KeyBuf, Tag};

forms! {
    /// A jump that is too long for an instruction's header.
    FarJump { target: Distance } |at| {
        at.branch(true, target)
    }

    JumpIf<I: Input> { when: bool, src: I, target: Distance } |at| {
        let truth = quick::truth(&src.cell(at.frame).peek())?;
        src.finish(at);
        at.branch(truth == when, target)
    }

    JumpIfNull<I: Input> { when: bool, src: I, target: Distance } |at| {
        let is_null = src.peek(at.frame)?.tag() == Tag::Null;
        src.finish(at);
        at.branch(is_null == when, target)
    }

    /// `cases` has each case's way under its key.
    Switch { src: Held, keys: Tag, cases: Held, default: Distance } |at| {
        let (value, cases) = (src.cell(at.frame).peek(), cases.outer(at.frame).peek());
        if value.tag() != keys {
            return Some(at.next());
        }
        let case = cases.as_array()?.find(value.as_str().map_or(Key::Int(value.payload() as i64), Key::Str));
        at.branch(true, case.map_or(default, |case| Distance::from_word(case.peek().payload() as i32)))
    }

    LoopHead {} |at| {
        at.warm()?;
        at.next()
    }

    IterInit {} |at| {
        (at.first().tag() == Tag::Array).then(|| at.first().nth(1).init(0.into()))?;
        at.next()
    }

    /// A loop's head, and the `IterNext` after it.
    LoopAndIterate { next: IterNext } |at| {
        at.warm()?;
        next.run(at).unwrap_or(Next::To(at.last()))
    }

    IterNext { value: Slot, key: Option<Slot>, done: Distance } |at| {
        let (subject, position) = (at.first().peek(), at.first().nth(1));
        let array = subject.as_array()?;
        let Some(found) = array.position_from(position.peek().payload() as u32) else {
            return Some(at.branch(true, done));
        };
        let value = quick::assignable(value.cell(at.frame))?;
        let key = key.map_or(Some(None), |key| quick::assignable(key.cell(at.frame)).map(Some))?;
        position.init((found + 1).into());
        at.set(value, array.cell_at(found).read());
        if let Some(key) = key {
            at.set(key, array.key_at(found).into());
        }
        at.next()
    }
}

impl Running<'_> {
    /// Counts an iteration, unless an interrupt is due or the JIT is to hear of it.
    #[inline(always)]
    fn warm(&self) -> Option<()> {
        let heat = &self.vm.func(self.frame.func()).heat;
        (heat.get() > 0 && !Interrupts::any()).then(|| heat.update(|left| left - 1))
    }
}

impl Lowering<'_> {
    pub(super) fn control(&self) -> Option<Instr> {
        match *self.op() {
            Op::JumpIf { src, target } | Op::JumpUnless { src, target } => {
                let (when, src, target) =
                    (matches!(self.op(), Op::JumpIf { .. }), self.input(src)?, self.distance(target)?);
                by_kind!(src: Input => self.emit(JumpIf { when, src, target }))
            }
            Op::JumpIfNull { src, target } | Op::JumpUnlessNull { src, target } => {
                let (when, src) = (matches!(self.op(), Op::JumpIfNull { .. }), self.input(src)?);
                let target = self.distance(target)?;
                by_kind!(src: Input => self.emit(JumpIfNull { when, src, target }))
            }
            Op::LoopHead => match self.following().and_then(|next| Some((next, next.iteration()?))) {
                Some((fused, next)) => fused.emit(LoopAndIterate { next }),
                None => self.emit(LoopHead {}),
            },
            Op::IterInit { by_ref: false, .. } => self.emit(IterInit {}),
            _ => self.emit(self.iteration()?),
        }
    }

    pub(super) fn far_jump(&self, target: Target) -> Option<Instr> {
        self.emit(FarJump { target: self.distance(target)? })
    }

    fn iteration(&self) -> Option<IterNext> {
        let Op::IterNext { value, key, done } = *self.op() else { return None };
        Some(IterNext { value: self.local(value), key: key.map(|key| self.local(key)), done: self.distance(done)? })
    }

    pub(crate) fn switch(&self, src: Src, table: &JumpTable) -> Option<Instr> {
        let keys = if matches!(table.cases.first()?.0, LiteralKey::Int(_)) { Tag::Int } else { Tag::Str };
        let (src, mut cases) = (self.held(src).filter(|_| src != Src::Pop && self.is_first_try())?, Array::new());
        for (key, target) in &table.cases {
            cases.insert(&KeyBuf::from(key), self.distance(*target)?.word());
        }
        self.emit(Switch {
            src,
            keys,
            cases: Held::fixed(self.code.keep(vec![cases.into()])),
            default: self.distance(table.default)?,
        })
    }
}
