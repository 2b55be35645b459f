//! Collects one function's instructions, and tracks the stack's depth, labels and handlers.
//!
//! Until [`Emitter::finish`], a [`Target`] is the number of a label. Rare paths go to a cold section
//! that follows the rest. Each instruction remembers the guard that it was emitted under, so a
//! handler covers its cold code too, and not the code that has left it on the way out.

use howdah_bytecode::{Function, Handler, HandlerKind, Lit, Literal, LiteralKey, Op, Pc, Src, Target, Use};
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Section {
    code: Vec<Op>,
    lines: Vec<u32>,
    guards: Vec<Option<GuardId>>,
    /// Whether control can reach the end of the code so far.
    is_open: bool,
    /// Where the last label was bound. Instructions can't be merged across it.
    last_label: usize,
}

impl Section {
    /// Removes a jump to the label that comes next, or turns a branch around a jump into one branch.
    fn shorten_jumps_to(&mut self, next: Target) {
        let is_jump_needless = match &mut self.code[self.last_label..] {
            [.., Op::Jump { target }] if *target == next => true,
            [.., branch, Op::Jump { target: far }] => match *branch {
                Op::JumpUnless { src, target } if target == next => {
                    *branch = Op::JumpIf { src, target: *far };
                    true
                }
                Op::JumpIf { src, target } if target == next => {
                    *branch = Op::JumpUnless { src, target: *far };
                    true
                }
                _ => false,
            },
            _ => false,
        };
        if is_jump_needless {
            self.code.pop();
            self.lines.pop();
            self.guards.pop();
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Label {
    offset: u32,
    is_cold: bool,
    is_used: bool,
    /// The stack's depth, once a jump has shown it.
    depth: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct GuardId(u32);

/// A handler whose extent is not known yet.
struct Guard {
    outer: Option<GuardId>,
    target: Target,
    depth: u32,
    kind: HandlerKind,
}

#[derive(PartialEq, Eq, Hash)]
enum Interned {
    Null,
    Bool(bool),
    Float(u64),
    Key(LiteralKey),
    EmptyArray,
}

#[derive(Default)]
pub struct Emitter {
    pub depth: u32,
    /// The line of the next instruction. As in PHP, it is that of whatever was compiled last.
    pub line: u32,
    /// The innermost handler that covers the next instruction.
    pub guard: Option<GuardId>,
    current: Section,
    other: Section,
    is_cold: bool,
    labels: Vec<Label>,
    guards: Vec<Guard>,
    literals: Vec<Literal>,
    interned: FxHashMap<Interned, Lit>,
}

impl Emitter {
    pub fn new(line: u32) -> Self {
        Self { line, current: Section { is_open: true, ..Section::default() }, ..Self::default() }
    }

    pub fn emit(&mut self, op: Op) {
        self.emit_at(self.line, op);
    }

    pub fn emit_at(&mut self, line: u32, mut op: Op) {
        let mut pops = op.implicit_pops();
        op.uses(|used| pops += u32::from(matches!(used, Use::Src(Src::Pop))));
        // Only code after a compile error can underflow, and that is thrown away.
        self.depth = self.depth.saturating_sub(pops) + op.pushes();
        op.targets_mut(|target| {
            let label = &mut self.labels[target.0 as usize];
            (label.is_used, label.depth) = (true, Some(self.depth));
        });
        let section = &mut self.current;
        section.is_open = op.falls_through();
        section.code.push(op);
        section.lines.push(line);
        section.guards.push(self.guard);
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_open
    }

    /// The operand for the cell at this height, counted from the bottom of the stack.
    pub fn peek(&self, cell: u32) -> Src {
        Src::Peek(self.distance_to(cell))
    }

    pub fn distance_to(&self, cell: u32) -> u32 {
        self.above(cell + 1)
    }

    /// How many cells lie above this depth.
    pub fn above(&self, depth: u32) -> u32 {
        self.depth.saturating_sub(depth)
    }

    /// Releases the cells above a depth.
    pub fn drop_to(&mut self, depth: u32) {
        if let count @ 1.. = self.above(depth) {
            self.emit(Op::Drop { count });
        }
    }

    /// Releases the cells above a depth, except for the top one.
    pub fn drop_under_to(&mut self, depth: u32) {
        if let count @ 1.. = self.above(depth + 1) {
            self.emit(Op::DropUnder { count });
        }
    }

    pub fn label(&mut self) -> Target {
        self.labels.push(Label::default());
        Target(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, target: Target) {
        let section = &mut self.current;
        section.shorten_jumps_to(target);
        let label = &mut self.labels[target.0 as usize];
        (label.offset, label.is_cold) = (section.code.len() as u32, self.is_cold);
        section.is_open |= label.is_used;
        section.last_label = section.code.len();
        self.depth = label.depth.unwrap_or(self.depth);
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Target {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, target: Target) {
        if self.is_reachable() {
            self.emit(Op::Jump { target });
        } else {
            self.labels[target.0 as usize].depth.get_or_insert(self.depth);
        }
    }

    /// Emits code out of line. It must not fall off its end.
    pub fn cold(&mut self, emit: impl FnOnce(&mut Self)) {
        let (depth, line) = (self.depth, self.line);
        self.switch_section();
        emit(self);
        self.switch_section();
        (self.depth, self.line) = (depth, line);
    }

    fn switch_section(&mut self) {
        std::mem::swap(&mut self.current, &mut self.other);
        self.is_cold = !self.is_cold;
    }

    /// Covers what follows with a handler until [`Self::close_guard`], and returns the handler's label.
    pub fn open_guard(&mut self, kind: HandlerKind) -> Target {
        self.labels.push(Label { is_used: true, depth: Some(self.depth + 1), ..Label::default() });
        let target = Target(self.labels.len() as u32 - 1);
        self.guards.push(Guard { outer: self.guard, target, depth: self.depth, kind });
        self.guard = Some(GuardId(self.guards.len() as u32 - 1));
        target
    }

    pub fn close_guard(&mut self) {
        self.guard = self.guard.and_then(|guard| self.guards[guard.0 as usize].outer);
    }

    pub fn literal(&mut self, literal: Literal) -> Lit {
        let next = Lit(self.literals.len() as u32);
        let key = match &literal {
            Literal::Null => Some(Interned::Null),
            Literal::Bool(bool) => Some(Interned::Bool(*bool)),
            Literal::Int(int) => Some(Interned::Key(LiteralKey::Int(*int))),
            Literal::Float(float) => Some(Interned::Float(float.to_bits())),
            Literal::Str(bytes) => Some(Interned::Key(LiteralKey::Str(bytes.clone()))),
            Literal::Array(entries) => entries.is_empty().then_some(Interned::EmptyArray),
        };
        let lit = key.map_or(next, |key| *self.interned.entry(key).or_insert(next));
        if lit == next {
            self.literals.push(literal);
        }
        lit
    }

    pub fn constant(&mut self, literal: Literal) -> Src {
        Src::Lit(self.literal(literal))
    }

    pub fn push_constant(&mut self, literal: Literal) {
        let src = self.constant(literal);
        self.emit(Op::Push { src });
    }

    /// Throws an `Error` in place of an expression, which the code that follows takes to be pushed.
    pub fn raise(&mut self, message: &str) {
        let message = self.literal(Literal::Str(message.into()));
        self.emit(Op::Raise { message });
        self.depth += 1;
    }

    /// Moves the code into a function, whose default entries are labels until then.
    pub fn finish(self, function: &mut Function) {
        let Self { current: mut all, other: mut cold, labels, guards, literals, .. } = self;
        let cold_start = all.code.len() as Pc;
        let place = |target: Target| {
            let label = labels[target.0 as usize];
            label.offset + if label.is_cold { cold_start } else { 0 }
        };
        all.code.append(&mut cold.code);
        all.lines.append(&mut cold.lines);
        all.guards.append(&mut cold.guards);
        all.code.iter_mut().for_each(|op| op.targets_mut(|target| target.0 = place(*target)));
        for default in function.params.iter_mut().filter_map(|param| param.default.as_mut()) {
            default.entry = place(Target(default.entry));
        }
        function.handlers = handlers(&guards, &all.guards);
        function.handlers.iter_mut().for_each(|handler| handler.target = place(Target(handler.target)));
        all.code.shrink_to_fit();
        (function.code, function.lines, function.literals) = (all.code, all.lines, literals);
    }
}

/// One handler for each unbroken run of instructions under each guard, innermost first.
fn handlers(guards: &[Guard], guard_of_op: &[Option<GuardId>]) -> Vec<Handler> {
    let mut by_guard: Vec<Vec<Handler>> = vec![Vec::new(); guards.len()];
    let mut end = 0;
    for run in guard_of_op.chunk_by(|a, b| a == b) {
        let start = end;
        end += run.len() as Pc;
        for GuardId(id) in std::iter::successors(run[0], |id| guards[id.0 as usize].outer) {
            let (Guard { target, depth, kind, .. }, found) = (&guards[id as usize], &mut by_guard[id as usize]);
            match found.last_mut() {
                Some(last) if last.covers.end == start => last.covers.end = end,
                _ => found.push(Handler { covers: start..end, target: target.0, depth: *depth, kind: *kind }),
            }
        }
    }
    // A guard is opened after those around it.
    by_guard.into_iter().rev().flatten().collect()
}
