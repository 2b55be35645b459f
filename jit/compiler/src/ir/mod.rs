//! The IR: typed SSA on a control-flow graph.
//!
//! An instruction and its result share one id, a [`Value`]. Constants belong to no block. Blocks take
//! parameters, which only `Jump` passes, so every edge that needs code has a block to put it in.
//!
//! The VM's frame is memory to the IR. Each of its cells is a [`Slot`], inlined frames' included.
//! The generator loads and stores them naively; `loads` and `stores` then keep them in Wasm locals.

mod helper;
mod op;
mod parse;
mod print;
mod verify;

use fixedbitset::FixedBitSet;
pub use helper::Helper;
use howdah_bytecode::Pc;
use howdah_runtime::program::Assumption;
use howdah_runtime::{FuncId, Site};
pub use op::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::abi::Question;
use crate::cfg::Cfg;
use crate::context::SourceKey;
use crate::named_enum;
use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

/// The index of a block. The entry is 0.
pub type BlockRef = usize;

/// A cell, by how many cells it lies past the start of the real frame.
pub type Slot = u32;

pub type SlotSet = FixedBitSet;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Value; 3]>,
    pub ty: Type,
    pub exit: Option<Box<Exit>>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    /// The last is the terminator.
    pub insts: Vec<Value>,
}

/// A way out of the translation, with the work that passes have put off until it is taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exit {
    /// An index into [`Graph::exits`].
    pub state: u32,
    /// Whether it also stands for a guess at a type, so that taking it may not be its instruction's doing.
    pub is_hoisted: bool,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Action {
    /// Gives a slot a count of what has been staged. These come after all other actions.
    Make(Slot, Staged),
    /// Writes one of the cells for [`howdah_runtime::heap::staging`].
    Stage(u32, Value),
    IncRef(Value),
    Store(Slot, Value),
    /// The slot already has the value's tag.
    StorePayload(Slot, Value),
}

/// A list or an object that is only made if an exit needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Staged {
    /// The first of its cells.
    pub header: u32,
    pub length: u32,
    /// These two are only an object's.
    pub class: u32,
    pub flags: u32,
}

named_enum! {
    /// Why control leaves, which decides how the engine goes on.
    ExitKind {
        /// The region doesn't hold the next instruction.
        Branch = "branch",
        /// A block's preconditions failed.
        Guard = "guard",
        /// Those of the translation's first block did, so the next in its chain gets a turn.
        Miss = "miss",
        /// An instruction met a case that it has no code for. The interpreter must run it.
        Slow = "slow",
        /// An instruction that leaves the frame in a way that only the interpreter does.
        Handover = "handover",
        /// An interrupt is due. The instruction is done.
        Interrupt = "interrupt",
        /// A call threw, suspended, or returned a type that wasn't expected.
        Call = "call",
        /// A helper that was running the instruction threw or suspended.
        Failed = "failed",
        /// A generator has been advanced, but what it yielded is for the interpreter to fetch.
        Resumed = "resumed",
        /// The stack has no room for the frame.
        Overflow = "overflow",
    }
}

/// The VM's state at an exit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExitState {
    pub kind: ExitKind,
    pub site: Site,
    /// The instruction that comes next. It differs from the site's only after an interrupt.
    pub next: Pc,
    /// The slots whose values must be in memory.
    pub live: SlotSet,
    /// Locals that will never be read and hold no count. Any such value will do for them in memory.
    pub dead: SlotSet,
}

/// A place where the runtime can look at the frame, and may run any PHP.
#[derive(Clone, Debug)]
pub struct Safepoint {
    pub site: Site,
    pub reads: SlotSet,
    /// The slots that may hold anything afterwards.
    pub writes: SlotSet,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub key: SourceKey,
    pub blocks: Vec<Block>,
    pub exits: Vec<ExitState>,
    pub safepoints: Vec<Safepoint>,
    /// What each `Lookup` asks, by its index.
    pub questions: Vec<Question>,
    /// What its code must be thrown away for.
    pub assumptions: Vec<Assumption>,
    /// The slot whose contents a block's parameter stands for, if it does.
    pub homes: FxHashMap<Value, Slot>,
    pub slot_count: u32,
    /// The bytes of the VM's stack that the frame and those inlined into it take.
    pub frame_size: u32,
    /// Whether a guard that keeps failing gets a translation at its exit, rather than have this one compiled again.
    pub links_guards: bool,
    insts: Vec<Inst>,
    constants: FxHashMap<Type, Value>,
    /// What each value has been replaced by, or itself.
    replacements: Vec<Value>,
}

impl Exit {
    pub fn new(state: u32) -> Self {
        Self { state, is_hoisted: false, actions: Vec::new() }
    }
}

impl ExitState {
    /// The source key that another translation could take over at.
    pub fn target(&self) -> Option<SourceKey> {
        match (self.kind, &self.site.frames[..]) {
            (ExitKind::Branch | ExitKind::Guard | ExitKind::Miss, [frame]) => {
                Some(SourceKey::within(frame.func, frame.pc))
            }
            _ => None,
        }
    }

    /// The function and instruction that it leaves at.
    pub fn place(&self) -> (FuncId, Pc) {
        self.site.frames.last().map_or((FuncId::NOTHING, 0), |frame| (frame.func, frame.pc))
    }
}

impl Action {
    pub fn value(mut self) -> Option<Value> {
        self.value_mut().copied()
    }

    fn value_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::IncRef(value) | Self::Store(_, value) | Self::StorePayload(_, value) | Self::Stage(_, value) => {
                Some(value)
            }
            Self::Make(..) => None,
        }
    }
}

impl Inst {
    pub fn new(op: Op, args: &[Value], ty: Type) -> Self {
        Self { op, args: args.into(), ty, exit: None }
    }

    /// Its arguments, and the values that its exit needs.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args
            .iter()
            .copied()
            .chain(self.exit.iter().flat_map(|exit| exit.actions.iter().filter_map(|action| action.value())))
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args
            .iter_mut()
            .chain(self.exit.iter_mut().flat_map(|exit| exit.actions.iter_mut().filter_map(Action::value_mut)))
    }
}

impl std::ops::Index<Value> for Graph {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.0 as usize]
    }
}

impl std::ops::IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.0 as usize]
    }
}

impl Graph {
    pub fn new(key: SourceKey) -> Self {
        Self {
            key,
            blocks: vec![Block::default()],
            exits: Vec::new(),
            safepoints: Vec::new(),
            questions: Vec::new(),
            assumptions: Vec::new(),
            homes: FxHashMap::default(),
            slot_count: 0,
            frame_size: 0,
            links_guards: false,
            insts: Vec::new(),
            constants: FxHashMap::default(),
            replacements: Vec::new(),
        }
    }

    /// One more than the highest value.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Makes an instruction that is in no block yet.
    pub fn add(&mut self, inst: Inst) -> Value {
        let value = Value(self.insts.len() as u32);
        self.insts.push(inst);
        self.replacements.push(value);
        value
    }

    /// The value of a type that has only one.
    pub fn constant(&mut self, ty: Type) -> Value {
        debug_assert!(ty.constant().is_some());
        self.constants.get(&ty).copied().unwrap_or_else(|| {
            let value = self.add(Inst::new(Op::Const, &[], ty));
            self.constants.insert(ty, value);
            value
        })
    }

    pub fn add_block(&mut self) -> BlockRef {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn add_param(&mut self, block: BlockRef, ty: Type) -> Value {
        let param = self.add(Inst::new(Op::Param, &[], ty));
        self.blocks[block].params.push(param);
        param
    }

    /// Passes one more argument along the jump that ends a block.
    pub fn pass_argument(&mut self, from: BlockRef, argument: Value) {
        let jump = self.terminator(from);
        self[jump].args.push(argument);
    }

    /// Drops the parameters of a block that `keep` refuses, with their arguments.
    pub fn retain_params(&mut self, block: BlockRef, predecessors: &[BlockRef], keep: impl Fn(Value) -> bool) {
        let kept: Vec<bool> = self.blocks[block].params.iter().map(|&param| keep(param)).collect();
        if kept.contains(&false) {
            self.blocks[block].params.retain(|&param| keep(param));
            for &from in predecessors {
                let (jump, mut kept) = (self.terminator(from), kept.iter());
                self[jump].args.retain(|_| kept.next() == Some(&true));
            }
        }
    }

    /// Puts an instruction just before a block's terminator.
    pub fn append(&mut self, block: BlockRef, value: Value) {
        let insts = &mut self.blocks[block].insts;
        insts.insert(insts.len() - 1, value);
    }

    pub fn terminator(&self, block: BlockRef) -> Value {
        *self.blocks[block].insts.last().expect("every block ends in a terminator")
    }

    pub fn successors(&self, block: BlockRef) -> SmallVec<[BlockRef; 2]> {
        match self[self.terminator(block)].op {
            Op::Jump(target) => [target][..].into(),
            Op::Branch(taken, not_taken) => [taken, not_taken].into(),
            _ => SmallVec::new(),
        }
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::new(self.blocks.len(), |block| self.successors(block))
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The value that this one only narrows the type of, or itself.
    pub fn root(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Check(_) | Op::Refine(_)) {
            value = self.resolve(self[value].args[0]);
        }
        value
    }

    /// Has later calls of [`Self::resolve`] give `new` for `old`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old.0 as usize] = self.resolve(new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self.replacements[value.0 as usize] != value {
            value = self.replacements[value.0 as usize];
        }
        value
    }

    /// Brings an instruction's uses up to date with the replacements.
    pub fn resolve_uses(&mut self, value: Value) {
        let (inst, replacements) = (&mut self.insts[value.0 as usize], &self.replacements);
        for used in inst.uses_mut() {
            while replacements[used.0 as usize] != *used {
                *used = replacements[used.0 as usize];
            }
        }
    }

    pub fn resolve_all(&mut self) {
        for block in 0..self.blocks.len() {
            (0..self.blocks[block].insts.len()).for_each(|index| self.resolve_uses(self.blocks[block].insts[index]));
        }
    }

    pub fn exit_state(&self, value: Value) -> Option<&ExitState> {
        self[value].exit.as_ref().map(|exit| &self.exits[exit.state as usize])
    }

    pub fn safepoint(&self, value: Value) -> Option<&Safepoint> {
        self[value].op.safepoint().map(|point| &self.safepoints[point as usize])
    }

    /// How many instructions are in blocks.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len()).sum()
    }
}
