//! Does without the lists, objects and closures that never **escape**: that no callee, container or frame gets.
//!
//! The textbook method gives up on whatever an exit can see, and here nearly everything is live at some exit. So
//! an exit makes the thing itself, as LuaJIT's allocation sinking does. The pass runs after `stores`, which has left
//! only those stores to the frame that something can see.
//!
//! It follows one allocation at a time through the graph, with its count and what its cells hold. Paths that join
//! must agree on both. An object still takes its number and gives it back, as other objects' ids depend on that.

use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::heap::layout::{OBJECT_SLOTS, STAGING_CELLS, VALUE};
use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Action, BlockRef, Field, Graph, Helper, Inst, Op, Staged, Value};
use crate::types::Type;

/// Each cell takes a register or a spill slot, and a store in each exit.
const MAX_CELLS: u32 = 8;

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    let insts = cfg.order.iter().flat_map(|&block| &graph.blocks[block].insts);
    let allocations: Vec<Value> = insts.copied().filter(|&value| graph[value].op.allocates()).collect();
    let mut next_header = 0;
    let mut removed = 0;
    for allocation in allocations {
        let Some(staged) = staging_for(graph[allocation].op, next_header) else { continue };
        if let Some(replacements) = Follower::new(graph, allocation, staged).follow(&cfg) {
            replace(graph, &cfg, replacements);
            next_header += 1 + staged.length;
            removed += 1;
        }
    }
    removed
}

fn staging_for(allocation: Op, header: u32) -> Option<Staged> {
    let staged = match allocation {
        Op::NewList(length @ 1..) => Staged { header, length, class: 0, flags: 0 },
        Op::NewObject(class, flags, length) if flags & ObjectFlags::DESTRUCTIBLE.0 == 0 => {
            Staged { header, length, class: class.0, flags }
        }
        _ => return None,
    };
    (staged.length <= MAX_CELLS && header + staged.length < STAGING_CELLS).then_some(staged)
}

/// The thing at one point in the code. A count of 0 means that it isn't there.
#[derive(Clone, Default, PartialEq)]
struct State {
    count: u32,
    cells: Vec<Option<Value>>,
}

/// What becomes of an instruction.
enum Replacement {
    /// These, which have no results, take its place.
    Effects(Vec<Inst>),
    /// This one defines its value.
    Definition(Inst),
    /// It stays, and its exit has these actions.
    Actions(Vec<Action>),
}

struct Follower<'g> {
    graph: &'g mut Graph,
    allocation: Value,
    staged: Staged,
    is_object: bool,
    /// The addresses within the thing, each by its offset from the first cell.
    pointers: FxHashMap<Value, u32>,
    replacements: FxHashMap<Value, Replacement>,
}

impl<'g> Follower<'g> {
    fn new(graph: &'g mut Graph, allocation: Value, staged: Staged) -> Self {
        let is_object = matches!(graph[allocation].op, Op::NewObject(..));
        Self {
            graph,
            allocation,
            staged,
            is_object,
            pointers: FxHashMap::default(),
            replacements: FxHashMap::default(),
        }
    }

    /// What it takes to do without the allocation, or `None` if it escapes.
    fn follow(mut self, cfg: &Cfg) -> Option<FxHashMap<Value, Replacement>> {
        let mut at_start: Vec<Option<State>> = vec![None; self.graph.blocks.len()];
        let has_allocation = |graph: &Graph, block: BlockRef| graph.blocks[block].insts.contains(&self.allocation);
        let first = cfg.order.iter().position(|&block| has_allocation(self.graph, block))?;
        for (position, &block) in cfg.order.iter().enumerate() {
            let mut state = at_start[block].get_or_insert_default().clone();
            if position >= first {
                for index in 0..self.graph.blocks[block].insts.len() {
                    self.visit(self.graph.blocks[block].insts[index], &mut state)?;
                }
            }
            for next in self.graph.successors(block) {
                if *at_start[next].get_or_insert_with(|| state.clone()) != state {
                    return None;
                }
            }
        }
        Some(self.replacements)
    }

    fn is_thing(&self, value: Value) -> bool {
        self.graph.root(value) == self.allocation
    }

    fn leads_to_thing(&self, value: Value) -> bool {
        self.is_thing(value) || self.pointers.contains_key(&self.graph.root(value))
    }

    fn visit(&mut self, value: Value, state: &mut State) -> Option<()> {
        let inst = &self.graph[value];
        let replacement = if value == self.allocation {
            *state = State { count: 1, cells: vec![None; self.staged.length as usize] };
            match self.is_object {
                // From now on, the allocation's value is the object's number.
                true => Replacement::Definition(Inst::new(Op::Helper(Helper::TakeHandle), &[], Type::INT)),
                false => Replacement::Effects(Vec::new()),
            }
        } else if inst.args.iter().any(|&arg| self.leads_to_thing(arg)) {
            let is_only_subject = !inst.args[1..].iter().any(|&arg| self.leads_to_thing(arg));
            if state.count == 0 || !is_only_subject || inst.exit.is_some() {
                return None;
            }
            self.operate(value, state)?
        } else if inst.exit.is_some() && (state.count > 0 || inst.uses().any(|used| self.leads_to_thing(used))) {
            Replacement::Actions(self.actions_to_make(value, state)?)
        } else {
            return Some(());
        };
        self.replacements.insert(value, replacement);
        Some(())
    }

    /// Does to the state what an instruction does to the thing, which its first operand leads to.
    fn operate(&mut self, value: Value, state: &mut State) -> Option<Replacement> {
        let Inst { op, args, ty, .. } = self.graph[value].clone();
        let index = args.get(1).and_then(|&index| self.graph.ty(index).int_constant());
        let mut effects = Vec::new();
        match op {
            Op::Refine(_) => {}
            Op::IncRef => state.count += 1,
            Op::DecRef if state.count > 1 => state.count -= 1,
            Op::DecRef => effects = self.free(std::mem::take(state))?,
            Op::Field(Field::ArrayElements) => self.point(value, 0)?,
            Op::Offset(offset) => self.point(value, self.offset_of(args[0], offset)?)?,
            Op::Index(VALUE) => self.point(value, self.offset_of(args[0], offset_of_cell(index?)?)?)?,
            Op::Find => self.point(value, offset_of_cell(index?)?)?,
            Op::Store(_, offset) | Op::StorePayload(_, offset) => {
                *state.cells.get_mut(self.cell_at(args[0], offset)?)? = Some(args[1]);
            }
            _ => {
                let known = self.known_result(op, args[0], state)?;
                let ty = self.graph.ty(known) & ty;
                return Some(Replacement::Definition(Inst::new(Op::Refine(ty), &[known], ty)));
            }
        }
        Some(Replacement::Effects(effects))
    }

    /// What an instruction reads from the thing.
    fn known_result(&mut self, op: Op, base: Value, state: &State) -> Option<Value> {
        let word = match op {
            Op::Load(_, offset) => return *state.cells.get(self.cell_at(base, offset)?)?,
            Op::Field(Field::ArrayLen | Field::ArrayUsed) => self.staged.length,
            Op::Field(Field::ObjectClass) => self.staged.class,
            Op::Field(Field::ObjectFlags) => self.staged.flags,
            _ => return None,
        };
        Some(self.graph.constant(Type::int(word.into())))
    }

    /// Notes that a value is the address of a cell.
    fn point(&mut self, pointer: Value, offset: u32) -> Option<()> {
        self.pointers.insert(pointer, offset);
        (offset < self.staged.length * VALUE).then_some(())
    }

    /// How far an offset from a value is from the first cell.
    fn offset_of(&self, base: Value, offset: u32) -> Option<u32> {
        if self.is_object && self.is_thing(base) {
            return offset.checked_sub(OBJECT_SLOTS);
        }
        self.pointers.get(&self.graph.root(base))?.checked_add(offset)
    }

    fn cell_at(&self, base: Value, offset: u32) -> Option<usize> {
        let offset = self.offset_of(base, offset).filter(|offset| offset % VALUE == 0)?;
        Some((offset / VALUE) as usize)
    }

    /// What freeing the thing would have done, in the same order.
    fn free(&self, state: State) -> Option<Vec<Inst>> {
        let mut effects = Vec::new();
        for cell in state.cells {
            if self.graph.ty(cell?).may_be(Type::COUNTED) {
                effects.push(Inst::new(Op::DecRef, &[cell?], Type::NEVER));
            }
        }
        if self.is_object {
            effects.push(Inst::new(Op::FreeHandle, &[self.allocation], Type::NEVER));
        }
        Some(effects)
    }

    /// An exit's actions, changed to make the thing for each slot that holds it. Those must own all of its counts.
    fn actions_to_make(&mut self, value: Value, state: &State) -> Option<Vec<Action>> {
        let mut actions = Vec::new();
        let mut unowned = i64::from(state.count);
        for &action in &self.graph[value].exit.as_ref()?.actions {
            match action {
                _ if !action.value().is_some_and(|used| self.leads_to_thing(used)) => actions.push(action),
                Action::IncRef(_) => unowned += 1,
                Action::Store(slot, stored) | Action::StorePayload(slot, stored) if self.is_thing(stored) => {
                    actions.push(Action::Make(slot, self.staged));
                    unowned -= 1;
                }
                _ => return None,
            }
        }
        if state.count == 0 || unowned != 0 {
            return None;
        }
        let header = if self.is_object { self.allocation } else { self.graph.constant(Type::NULL) };
        actions.push(Action::Stage(self.staged.header, header));
        for (&cell, position) in state.cells.iter().zip(self.staged.header + 1..) {
            actions.push(Action::Stage(position, cell?));
        }
        Some(actions)
    }
}

fn offset_of_cell(index: i64) -> Option<u32> {
    u32::try_from(index).ok()?.checked_mul(VALUE)
}

fn replace(graph: &mut Graph, cfg: &Cfg, mut replacements: FxHashMap<Value, Replacement>) {
    for &block in &cfg.order {
        let mut insts = Vec::new();
        for value in std::mem::take(&mut graph.blocks[block].insts) {
            match replacements.remove(&value) {
                Some(Replacement::Effects(effects)) => {
                    insts.extend(effects.into_iter().map(|effect| graph.add(effect)));
                    continue;
                }
                Some(Replacement::Definition(inst)) => graph[value] = inst,
                Some(Replacement::Actions(actions)) => {
                    if let Some(exit) = &mut graph[value].exit {
                        exit.actions = actions;
                    }
                }
                None => {}
            }
            insts.push(value);
        }
        graph.blocks[block].insts = insts;
    }
}
