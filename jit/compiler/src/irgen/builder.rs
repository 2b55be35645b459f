//! The generator's state, and its small steps: emitting, forking, and reading and writing slots.

use std::rc::Rc;

use howdah_bytecode::{Liveness, Local, Pc};
use howdah_runtime::heap::layout::{FRAME_INFO, OBJECT_SLOTS, VALUE};
use howdah_runtime::heap::{FrameFlags, Lasting};
use howdah_runtime::{Func, FuncId};
use rustc_hash::FxHashMap;

use super::probe::Demands;
use super::state::{Activation, HEADER_SLOTS, Known, Lvalue, Path};
use super::{Provenance, Punt, Result};
use crate::abi::Question;
use crate::context::{Context, SourceKey};
use crate::ir::*;
use crate::opt::{Folded, fold};
use crate::profile::Profile;
use crate::select::inline::Decision;
use crate::types::{Constraint, Type};

pub(super) struct Builder<'a> {
    pub context: Context<'a>,
    pub graph: Graph,
    pub path: Path,
    /// The real frame first.
    pub frames: Vec<Activation<'a>>,
    /// Set while a tracelet is being selected.
    pub demands: Option<Demands<'a>>,
    /// Set while a trace is being recorded.
    pub provenance: Option<Provenance>,

    /// Where `path` leads after the instruction, if it is still open.
    pub next: Pc,
    pub is_open: bool,
    /// The instruction's other ways on.
    pub branches: Vec<(Pc, Path)>,
    /// Whether the instruction may have made an interrupt due.
    pub must_poll: bool,
    /// The kind of exit that the instruction's guards take.
    pub guard_kind: ExitKind,
    /// Whether its guards branch to general code instead. See [`super::general`].
    pub is_wary: bool,
    /// Whether it is on its second likeliest case, after the first has failed.
    pub is_second_guess: bool,
    /// The paths that have branched off to that.
    pub slow_paths: Vec<Path>,

    /// The paths that have returned from the innermost inlined frame.
    pub returns: Vec<Path>,
    pub inlines: bool,
    pub decisions: Vec<Decision>,
    pub total_cost: u32,
    /// How often the block runs, for each time that the translation's hottest does.
    pub frequency: f64,
    /// The last callee that was known.
    pub callee: Option<FuncId>,

    /// How many slots were in use at each point.
    pub safepoint_tops: Vec<usize>,
    pub exit_ids: FxHashMap<ExitState, u32>,
    pub liveness: FxHashMap<FuncId, Rc<Liveness>>,
    /// The strings and arrays that are constants, by their addresses.
    pub literals: FxHashMap<u64, howdah_runtime::Value>,
}

impl<'a> Builder<'a> {
    /// Starts at a source key, knowing only what the bytecode says.
    pub fn new(context: Context<'a>, key: SourceKey) -> Self {
        let (func, code) = (context.func(key.func), context.code(key.func));
        let frame =
            Activation { func, code, base: 0, args: 0, is_implicit: false, goes_on: false, pc: key.pc, cost: 0 };
        let mut slots = vec![Known::of_type(Type::ANY), Known::of_type(context_type(context, func))];
        slots.resize(frame.stack_slot(0) as usize, Known::of_type(Type::VARIABLE));
        slots.resize(frame.stack_slot(code.depth(key.pc)) as usize, Known::of_type(Type::ANY));
        let mut graph = Graph::new(key);
        (graph.frame_size, graph.slot_count) = (code.frame_size, code.frame_size / VALUE);
        Self {
            context,
            graph,
            path: Path { block: 0, slots },
            frames: vec![frame],
            demands: None,
            provenance: None,
            next: key.pc,
            is_open: true,
            branches: Vec::new(),
            must_poll: false,
            guard_kind: ExitKind::Slow,
            is_wary: false,
            is_second_guess: false,
            slow_paths: Vec::new(),
            returns: Vec::new(),
            inlines: false,
            decisions: Vec::new(),
            total_cost: 0,
            frequency: 1.0,
            callee: None,
            safepoint_tops: Vec::new(),
            exit_ids: FxHashMap::default(),
            liveness: FxHashMap::default(),
            literals: FxHashMap::default(),
        }
    }

    pub fn frame(&self) -> Activation<'a> {
        *self.frames.last().expect("the real frame is never popped")
    }

    pub fn move_to(&mut self, pc: Pc) {
        self.frames.last_mut().expect("the real frame is never popped").pc = pc;
    }

    pub fn func(&self) -> &'a Func {
        self.frame().func
    }

    pub fn op(&self) -> &'a howdah_bytecode::Op {
        &self.func().decl.code[self.frame().pc as usize]
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.context.profiles.get(&self.func().id)
    }

    pub fn is_irregular(&self) -> bool {
        self.context.is_irregular(self.func().id, self.frame().pc)
    }

    // Types.

    pub fn ty(&self, value: Value) -> Type {
        self.graph.ty(value)
    }

    /// Says that the instruction would like to know this much of a value. Returns whether it does.
    pub fn demand(&mut self, value: Value, constraint: Constraint) -> bool {
        let (root, pc) = (self.graph.root(value), self.frame().pc);
        self.demands.iter_mut().for_each(|demands| demands.raise(root, constraint, pc));
        self.ty(value).satisfies(constraint)
    }

    /// The type of a value, of which the instruction must know this much.
    pub fn need(&mut self, value: Value, constraint: Constraint) -> Result<Type> {
        if self.demand(value, constraint) { Ok(self.ty(value)) } else { Err(Punt::UnknownInput) }
    }

    /// Whether the instruction knows this much of a value. Unless it is wary, it must.
    pub fn knows(&mut self, value: Value, constraint: Constraint) -> Result<bool> {
        match self.demand(value, constraint) {
            false if !self.is_wary => Err(Punt::UnknownInput),
            is_known => Ok(is_known),
        }
    }

    /// A value whose tag the instruction must know. If a wary one doesn't, it checks for the type that is `likely`.
    pub fn expect(&mut self, value: Value, likely: Type) -> Result<Value> {
        if self.knows(value, Constraint::Tag)? { Ok(value) } else { self.check(value, likely) }
    }

    /// [`Self::expect`], where no other type will do.
    pub fn expect_only(&mut self, value: Value, ty: Type) -> Result<Value> {
        let value = self.expect(value, ty)?;
        if self.ty(value).is(ty) { Ok(value) } else { Err(Punt::Unsupported) }
    }

    // Emitting.

    pub fn constant(&mut self, ty: Type) -> Value {
        self.graph.constant(ty)
    }

    pub fn int(&mut self, int: i64) -> Value {
        self.constant(Type::int(int))
    }

    /// A value that outlives the code, without a count.
    pub fn literal(&mut self, lasting: Lasting) -> Value {
        let value = lasting.get();
        let ty = Type::constant_of(&value);
        if ty.is(Type::STR | Type::ARRAY) {
            self.literals.insert(value.payload(), value);
        }
        self.constant(ty)
    }

    /// The same for a value that should be lasting, such as a literal of the bytecode's. Punts for any other.
    pub fn embed(&mut self, value: &howdah_runtime::Value) -> Result<Value> {
        Lasting::of(value).map(|lasting| self.literal(lasting)).ok_or(Punt::Unsupported)
    }

    /// What a value is known to be, if it is a constant of a type.
    pub fn constant_value(&self, value: Value, ty: Type) -> Option<howdah_runtime::Value> {
        self.literals.get(&self.ty(value).constant().filter(|_| self.ty(value).is(ty))?).cloned()
    }

    pub fn constant_str(&self, value: Value) -> Option<howdah_runtime::Str> {
        self.constant_value(value, Type::STR)?.into_str().ok()
    }

    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.insert(Inst::new(op, args, ty))
    }

    pub fn emit_with_exit(&mut self, op: Op, args: &[Value], ty: Type, exit: Exit) -> Value {
        self.insert(Inst { exit: Some(Box::new(exit)), ..Inst::new(op, args, ty) })
    }

    /// Emits an instruction that exits to run the bytecode's again. A wary one branches to general code instead.
    pub fn emit_guard(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        if self.is_wary
            && self.guard_kind == ExitKind::Slow
            && let Some(value) = self.guard_by_branch(op, args)
        {
            return value;
        }
        let exit = self.exit(self.guard_kind);
        self.emit_with_exit(op, args, ty, exit)
    }

    fn insert(&mut self, inst: Inst) -> Value {
        let value = self.graph.add(inst);
        let folds = !self.context.settings.disable.contains(&crate::settings::Pass::Simplify);
        match if folds { fold(&mut self.graph, value) } else { Folded::Kept } {
            Folded::Is(other) => other,
            Folded::Removed => value,
            Folded::Kept | Folded::Rewritten | Folded::AlwaysExits => {
                self.graph.blocks[self.path.block].insts.push(value);
                value
            }
        }
    }

    /// Ends the path's block.
    pub fn terminate(&mut self, op: Op, args: &[Value], exit: Option<Exit>) {
        let value = self.graph.add(Inst { exit: exit.map(Box::new), ..Inst::new(op, args, Type::NEVER) });
        self.graph.blocks[self.path.block].insts.push(value);
    }

    pub fn is(&mut self, value: Value, ty: Type) -> Value {
        match self.ty(value) {
            known if known.is(ty) || !known.may_be(ty) => self.constant(Type::bool(known.is(ty))),
            _ => self.emit(Op::Is(ty), &[value], Type::BOOL),
        }
    }

    /// The value as one of a type, with an exit for any other. Punts if it can only be another.
    pub fn check(&mut self, value: Value, ty: Type) -> Result<Value> {
        match self.ty(value) {
            known if known.is(ty) => Ok(value),
            known if !known.may_be(ty) => Err(Punt::Unsupported),
            known => Ok(self.emit_guard(Op::Check(ty), &[value], known & ty)),
        }
    }

    pub fn refine(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value).is(ty) { value } else { self.emit(Op::Refine(ty), &[value], self.ty(value) & ty) }
    }

    pub fn guard(&mut self, condition: Value, expected: bool) {
        self.emit_guard(Op::Guard(expected), &[condition], Type::NEVER);
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.emit(Op::Not, &[condition], Type::BOOL)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.emit(Op::And, &[a, b], Type::BOOL)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select, &[condition, yes, no], self.ty(yes) | self.ty(no))
    }

    pub fn int_op(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.emit(Op::Int(op), &[a, b], Type::INT)
    }

    pub fn compare_ints(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.emit(Op::CompareInts(comparison), &[a, b], Type::BOOL)
    }

    pub fn equals(&mut self, value: Value, int: i64) -> Value {
        let int = self.int(int);
        self.compare_ints(Comparison::Eq, value, int)
    }

    pub fn differs(&mut self, value: Value, int: i64) -> Value {
        let int = self.int(int);
        self.compare_ints(Comparison::Ne, value, int)
    }

    pub fn is_negative(&mut self, value: Value) -> Value {
        let zero = self.int(0);
        self.compare_ints(Comparison::Lt, value, zero)
    }

    /// The value of a type with one tag that has an integer as its payload, from here on.
    pub fn with_payload(&mut self, ty: Type, payload: Value) -> Value {
        let payload = self.emit(Op::Pin, &[payload], Type::INT);
        self.emit(Op::FromBits(ty), &[payload], ty)
    }

    pub fn bits(&mut self, value: Value) -> Value {
        self.emit(Op::Bits, &[value], Type::INT)
    }

    pub fn field(&mut self, field: Field, of: Value) -> Value {
        self.emit(Op::Field(field), &[of], if field == Field::ArrayElements { Type::POINTER } else { Type::INT })
    }

    pub fn helper(&mut self, helper: Helper, args: &[Value], ty: Type) -> Value {
        self.emit(Op::Helper(helper), args, ty)
    }

    pub fn address(&mut self, address: u32) -> Value {
        self.constant(Type::POINTER.with_constant(address.into()))
    }

    /// Asks the shared cache about a class, or about an object's.
    pub fn lookup(&mut self, subject: Value, question: Question) -> Value {
        let questions = &mut self.graph.questions;
        let index = questions.iter().position(|asked| *asked == question).unwrap_or_else(|| {
            questions.push(question);
            questions.len() - 1
        });
        let is_class = self.ty(subject).is(Type::CLASS);
        let class = if is_class { self.bits(subject) } else { self.field(Field::ObjectClass, subject) };
        self.emit(Op::Lookup(index as u32), &[class], Type::INT)
    }

    pub fn or_null(&mut self, value: Value) -> Value {
        let (is_uninit, null) = (self.is(value, Type::UNINIT), self.constant(Type::NULL));
        match self.ty(is_uninit).bool_constant() {
            Some(is_uninit) => {
                if is_uninit {
                    null
                } else {
                    value
                }
            }
            None => self.emit(Op::Select, &[is_uninit, null, value], (self.ty(value) - Type::UNINIT) | Type::NULL),
        }
    }

    pub fn inc_ref(&mut self, value: Value) {
        if self.ty(value).may_be(Type::COUNTED) {
            self.emit(Op::IncRef, &[value], Type::NEVER);
        }
    }

    pub fn dec_ref(&mut self, value: Value) {
        if self.ty(value).may_be(Type::COUNTED) {
            self.must_poll |= self.ty(value).may_be(Type::CONTAINER);
            self.emit(Op::DecRef, &[value], Type::NEVER);
        }
    }

    // Control flow within an instruction.

    /// Goes on where the condition fails, and returns the path on which it holds.
    pub fn fork(&mut self, condition: Value) -> Path {
        let (taken, not_taken) = (self.graph.add_block(), self.graph.add_block());
        self.terminate(Op::Branch(taken, not_taken), &[condition], None);
        self.path.block = not_taken;
        Path { block: taken, ..self.path.clone() }
    }

    /// Makes one path of several, at least one, and goes on along it.
    pub fn join(&mut self, paths: Vec<Path>) {
        let mut paths = paths.into_iter();
        self.path = paths.next().expect("there is a path to join");
        if paths.len() == 0 {
            return;
        }
        let block = self.graph.add_block();
        self.terminate(Op::Jump(block), &[], None);
        for path in paths {
            self.path.slots.iter_mut().zip(&path.slots).for_each(|(ours, theirs)| ours.merge(theirs));
            self.path.block = path.block;
            self.terminate(Op::Jump(block), &[], None);
        }
        self.path.block = block;
    }

    /// Computes a value one way or another. Neither way may write a slot.
    pub fn either(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let value = self.try_either(condition, |this| Ok(yes(this)), |this| Ok(no(this)));
        value.expect("neither way punts")
    }

    pub fn try_either(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Result<Value>,
        no: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if let Some(holds) = self.ty(condition).bool_constant() {
            return if holds { yes(self) } else { no(self) };
        }
        let (taken, after) = (self.fork(condition), self.graph.add_block());
        let slots = taken.slots.clone();
        let no = no(self)?;
        self.terminate(Op::Jump(after), &[no], None);
        self.path = taken;
        let yes = yes(self)?;
        self.terminate(Op::Jump(after), &[yes], None);
        self.path = Path { block: after, slots };
        Ok(self.graph.add_param(after, self.ty(yes) | self.ty(no)))
    }

    // Slots and cells.

    /// Makes sure that the translation's frame has so many slots.
    pub fn reserve_slots(&mut self, count: Slot) {
        self.graph.slot_count = self.graph.slot_count.max(count);
        self.graph.frame_size = self.graph.slot_count * VALUE;
    }

    /// Exits if the VM holds anything for the real frame, which only the interpreter can let go of.
    pub fn guard_no_extras(&mut self) {
        let flag = self.frame_info(FrameFlags::HAS_EXTRAS.0);
        let has_none = self.equals(flag, 0);
        self.guard(has_none, true);
    }

    /// Some bits of the word that has the real frame's flags and its count of arguments.
    pub fn frame_info(&mut self, mask: u32) -> Value {
        let header = self.emit(Op::LoadSlot(0), &[], Type::ANY);
        let (header, position, mask) = (self.bits(header), self.int((FRAME_INFO * 8).into()), self.int(mask.into()));
        let info = self.int_op(IntOp::Shr, header, position);
        self.int_op(IntOp::And, info, mask)
    }

    pub fn context_slot(&self) -> Slot {
        self.frame().base + HEADER_SLOTS - 1
    }

    pub fn local_slot(&self, local: Local) -> Slot {
        self.frame().local_slots().start + local.0
    }

    /// The slot this far below the top of the stack.
    pub fn top_slot(&self, below: u32) -> Slot {
        self.path.slots.len() as Slot - 1 - below
    }

    pub fn known(&mut self, slot: Slot) -> &mut Known {
        &mut self.path.slots[slot as usize]
    }

    pub fn load(&mut self, slot: Slot) -> Value {
        let Known { ty, value, .. } = *self.known(slot);
        let value = value.unwrap_or_else(|| match self.first_use(slot) {
            Some(value) => value,
            None if ty.constant().is_some() => self.constant(ty),
            None => self.emit(Op::LoadSlot(slot), &[], ty),
        });
        self.narrow(slot, value);
        value
    }

    pub fn top(&mut self, below: u32) -> Value {
        self.load(self.top_slot(below))
    }

    /// Notes that a slot's contents are a value whose type says more.
    pub fn narrow(&mut self, slot: Slot, value: Value) {
        let ty = self.ty(value);
        let known = self.known(slot);
        (known.ty, known.value) = (ty, Some(value));
    }

    pub fn store(&mut self, slot: Slot, value: Value) {
        self.emit(Op::StoreSlot(slot), &[value], Type::NEVER);
        self.forget(slot, self.ty(value));
        self.known(slot).value = Some(value);
    }

    /// Notes that a slot has been written with some value of a type.
    pub fn forget(&mut self, slot: Slot, ty: Type) {
        *self.known(slot) = Known::of_type(ty);
        self.demands.iter_mut().for_each(|demands| demands.overwrite(slot));
    }

    /// Notes that cells of the heap may have been written.
    pub fn forget_cells(&mut self, alias: Alias) {
        let may_reach = |known: &&mut Known| {
            known.ty.is(Type::POINTER) || known.ty.is(Type::REF) && matches!(alias, Alias::Referent | Alias::Any)
        };
        self.path.slots.iter_mut().filter(may_reach).for_each(|known| known.inner = None);
        self.demands.iter_mut().for_each(|demands| demands.overwrite_cells(alias));
    }

    pub fn push(&mut self, value: Value) {
        self.path.slots.push(Known::of_type(Type::NEVER));
        self.store(self.top_slot(0), value);
    }

    /// Reads one of an object's slots.
    pub fn load_slot_of(&mut self, object: Value, slot: u32, alias: Alias, ty: Type) -> Value {
        self.emit(Op::Load(alias, OBJECT_SLOTS + slot * VALUE), &[object], ty)
    }

    /// Writes a place, without releasing what was there. `old` is that, if it is known.
    pub fn write(&mut self, place: Lvalue, old: Option<Value>, new: Value) {
        match place {
            Lvalue::Slot(slot) => self.store(slot, new),
            Lvalue::Cell { base, offset, alias, holder } => {
                let keeps_tag =
                    self.ty(new).tag().is_some() && old.and_then(|old| self.ty(old).tag()) == self.ty(new).tag();
                self.emit(
                    if keeps_tag { Op::StorePayload(alias, offset) } else { Op::Store(alias, offset) },
                    &[base, new],
                    Type::NEVER,
                );
                self.forget_cells(alias);
                holder.into_iter().for_each(|holder| self.known(holder).inner = Some(new));
            }
        }
    }
}

/// What the context of any of a function's frames can be.
pub(super) fn context_type(context: Context<'_>, func: &Func) -> Type {
    use howdah_bytecode::FunctionKind::*;
    match func.decl.kind {
        Function => Type::NULL,
        Closure => context.facts.closure_class().map_or(Type::OBJECT, |class| Type::OBJECT.with_class(class)),
        Method if func.modifiers.is_static => Type::CLASS,
        Method | Hook(..) => Type::OBJECT,
        Script | Initializer => Type::NULL | Type::CLASS | Type::OBJECT,
    }
}
