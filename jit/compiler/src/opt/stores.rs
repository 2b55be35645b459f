//! Puts off each store to the frame until something can see it.
//!
//! Most are never seen, and simply go. One that a call or a helper can see is made just before that.
//! One that only an exit needs becomes an action of that exit, so a hot loop keeps its variables in Wasm
//! locals and writes none of them. It also tracks what memory holds, to leave out tags that are there.

use smallvec::SmallVec;

use super::loads::merge;
use crate::cfg::Cfg;
use crate::ir::{Action, BlockRef, Graph, Inst, Op, Slot, SlotSet, Value};
use crate::types::Type;

#[derive(Clone, Copy)]
struct Cell {
    /// What the slot should hold. A slot that is not live needn't have one.
    value: Option<Value>,
    /// Whether memory is behind.
    is_dirty: bool,
    /// What memory may hold.
    memory: Type,
}

impl Cell {
    /// Whether memory may hold something that a dead local must not: a count, or what no variable holds.
    fn is_stale(&self) -> bool {
        self.is_dirty && !self.memory.is(Type::UNCOUNTED & Type::VARIABLE)
    }
}

const UNKNOWN: Cell = Cell { value: None, is_dirty: false, memory: Type::ANY };

struct Sinker<'g> {
    graph: &'g mut Graph,
    cfg: Cfg,
    live_in: Vec<SlotSet>,
    at_end: Vec<Vec<Cell>>,
    /// For each loop's header, the slots that it takes as new parameters, and those that it wants in memory.
    headers: Vec<(BlockRef, Vec<Slot>, Vec<Slot>)>,
}

pub(super) fn run(graph: &mut Graph) -> u32 {
    let is_store = |graph: &Graph, value: &Value| matches!(graph[*value].op, Op::StoreSlot(_));
    let stores = graph.blocks.iter().flat_map(|block| &block.insts).filter(|value| is_store(graph, value)).count();
    let cfg = graph.cfg();
    let (live_in, at_end) = (live_slots(graph, &cfg), vec![Vec::new(); graph.blocks.len()]);
    let mut sinker = Sinker { graph, cfg, live_in, at_end, headers: Vec::new() };
    for block in sinker.cfg.order.clone() {
        let cells = sinker.cells_at_start(block);
        sinker.at_end[block] = sinker.sink(block, cells);
    }
    sinker.close_loops();
    stores as u32
}

/// For each block, the slots whose values something may need before they are next stored.
fn live_slots(graph: &Graph, cfg: &Cfg) -> Vec<SlotSet> {
    let mut live_in = vec![SlotSet::with_capacity(graph.slot_count as usize); graph.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev() {
            let mut live = SlotSet::with_capacity(graph.slot_count as usize);
            graph.successors(block).into_iter().for_each(|next| live.union_with(&live_in[next]));
            for &value in graph.blocks[block].insts.iter().rev() {
                graph.exit_state(value).into_iter().for_each(|exit| live.union_with(&exit.live));
                match (graph[value].op, graph.safepoint(value)) {
                    (Op::LoadSlot(slot), _) => live.insert(slot as usize),
                    (Op::StoreSlot(slot), _) => live.remove(slot as usize),
                    (_, Some(point)) => {
                        live.difference_with(&point.writes);
                        live.union_with(&point.reads);
                    }
                    _ => {}
                }
            }
            changed |= !live.is_subset(&live_in[block]);
            live_in[block] = live;
        }
    }
    live_in
}

/// The store that brings memory up to date with a slot, if that takes one.
fn pending(graph: &Graph, slot: Slot, cell: Cell) -> Option<Action> {
    let value = cell.value.filter(|_| cell.is_dirty)?;
    let ty = graph.ty(value);
    match ty.tag().is_some() && ty.tag() == cell.memory.tag() {
        true if ty.constant().is_some() && ty.constant() == cell.memory.constant() => None,
        true => Some(Action::StorePayload(slot, value)),
        false => Some(Action::Store(slot, value)),
    }
}

/// Makes that store an instruction.
fn flush(graph: &mut Graph, slot: Slot, cell: &mut Cell) -> Option<Value> {
    let action = pending(graph, slot, *cell);
    if let Some(value) = cell.value.filter(|_| cell.is_dirty) {
        (cell.is_dirty, cell.memory) = (false, graph.ty(value));
    }
    let op = if matches!(action?, Action::Store(..)) { Op::StoreSlot(slot) } else { Op::StoreSlotPayload(slot) };
    Some(graph.add(Inst::new(op, &[action?.value()?], Type::NEVER)))
}

impl Sinker<'_> {
    fn flush_at_end(&mut self, block: BlockRef, slot: Slot) {
        if let Some(store) = flush(self.graph, slot, &mut self.at_end[block][slot as usize]) {
            self.graph.append(block, store);
        }
    }

    fn cells_at_start(&mut self, block: BlockRef) -> Vec<Cell> {
        let predecessors = self.cfg.predecessors[block].clone();
        let entries: SmallVec<[BlockRef; 4]> =
            predecessors.iter().copied().filter(|&from| !self.cfg.retreats(from, block)).collect();
        match entries[..] {
            [] => vec![UNKNOWN; self.graph.slot_count as usize],
            _ if entries.len() < predecessors.len() => self.enter_loop(block, &entries),
            [only] => self.at_end[only].clone(),
            _ => (0..self.graph.slot_count).map(|slot| self.join(block, &entries, slot)).collect(),
        }
    }

    fn join(&mut self, block: BlockRef, predecessors: &[BlockRef], slot: Slot) -> Cell {
        let cells = |this: &Self| {
            predecessors.iter().map(|&from| this.at_end[from][slot as usize]).collect::<SmallVec<[Cell; 4]>>()
        };
        let values: Option<SmallVec<[Value; 4]>> = cells(self).iter().map(|cell| cell.value).collect();
        let is_wanted = self.live_in[block].contains(slot as usize);
        if values.is_none() && is_wanted {
            predecessors.iter().for_each(|&from| self.flush_at_end(from, slot));
        }
        let value = values.filter(|_| is_wanted).map(|values| merge(self.graph, block, predecessors, &values));
        let cells = cells(self);
        Cell {
            value,
            is_dirty: cells.iter().any(|cell| cell.is_dirty),
            memory: cells.iter().fold(Type::NEVER, |ty, cell| ty | cell.memory),
        }
    }

    /// Memory is brought up to date before a loop, so that the exits inside it write only what it changes.
    fn enter_loop(&mut self, header: BlockRef, entries: &[BlockRef]) -> Vec<Cell> {
        let mut stored = vec![Type::NEVER; self.graph.slot_count as usize];
        let (mut clobbered, mut needs_no_count) = (SlotSet::new(), SlotSet::new());
        for block in self.cfg.loop_at(header).into_iter().flat_map(|found| found.body) {
            for &value in &self.graph.blocks[block].insts {
                if let Op::StoreSlot(slot) = self.graph[value].op {
                    stored[slot as usize] =
                        stored[slot as usize] | self.graph.ty(self.graph[value].args[0]).only_tags();
                }
                self.graph.safepoint(value).into_iter().for_each(|point| clobbered.union_with(&point.writes));
                self.graph.exit_state(value).into_iter().for_each(|exit| needs_no_count.union_with(&exit.dead));
            }
        }
        let (mut carried, mut in_memory) = (Vec::new(), Vec::new());
        let mut cells = Vec::new();
        for (slot, stored) in (0..).zip(stored) {
            let is_live = self.live_in[header].contains(slot as usize);
            for &from in entries {
                let cell = &mut self.at_end[from][slot as usize];
                if !is_live && needs_no_count.contains(slot as usize) && cell.is_stale() {
                    cell.value = Some(self.graph.constant(Type::UNINIT));
                } else if !is_live {
                    continue;
                }
                self.flush_at_end(from, slot);
            }
            let entering = entries.iter().map(|&from| self.at_end[from][slot as usize]);
            let mut cell = entering
                .reduce(|a, b| Cell { value: None, is_dirty: a.is_dirty || b.is_dirty, memory: a.memory | b.memory })
                .unwrap_or(UNKNOWN);
            let is_clobbered = clobbered.contains(slot as usize);
            if stored != Type::NEVER || is_clobbered {
                // A loop inside this one may clear a dead slot on the way in.
                cell.memory = if is_clobbered {
                    Type::ANY
                } else if is_live {
                    cell.memory | stored
                } else {
                    cell.memory | stored | Type::UNINIT
                };
                let param = self.graph.blocks[header]
                    .params
                    .iter()
                    .copied()
                    .find(|param| self.graph.homes.get(param) == Some(&slot));
                (cell.value, cell.is_dirty) = match (param, cell.value) {
                    _ if !is_live => (None, true),
                    (Some(param), _) => (Some(param), true),
                    (None, Some(_)) if !is_clobbered => {
                        carried.push(slot);
                        (Some(self.graph.add_param(header, Type::ANY)), true)
                    }
                    _ => {
                        in_memory.push(slot);
                        (None, false)
                    }
                };
            }
            cells.push(cell);
        }
        self.headers.push((header, carried, in_memory));
        cells
    }

    fn close_loops(&mut self) {
        for (header, carried, in_memory) in std::mem::take(&mut self.headers) {
            for from in self.cfg.predecessors[header].clone() {
                in_memory.iter().for_each(|&slot| self.flush_at_end(from, slot));
                for &slot in &carried {
                    self.graph.pass_argument(
                        from,
                        self.at_end[from][slot as usize].value.expect("a live slot keeps its value through the loop"),
                    );
                }
            }
        }
    }

    fn sink(&mut self, block: BlockRef, mut cells: Vec<Cell>) -> Vec<Cell> {
        let graph = &mut *self.graph;
        let mut insts = Vec::new();
        for value in std::mem::take(&mut graph.blocks[block].insts) {
            match graph[value].op {
                Op::StoreSlot(slot) => {
                    let (cell, new) = (&mut cells[slot as usize], graph[value].args[0]);
                    cell.is_dirty |= cell.value.is_none_or(|old| graph.root(old) != graph.root(new));
                    cell.value = Some(new);
                    continue;
                }
                Op::LoadSlot(slot) => {
                    let cell = &mut cells[slot as usize];
                    insts.extend(flush(graph, slot, cell));
                    *cell = Cell { value: Some(value), is_dirty: false, memory: graph.ty(value) };
                }
                _ => {}
            }
            if let Some(point) = graph.safepoint(value).cloned() {
                insts.extend(point.reads.ones().filter_map(|slot| flush(graph, slot as Slot, cells.get_mut(slot)?)));
                cells
                    .iter_mut()
                    .enumerate()
                    .filter(|(slot, _)| point.writes.contains(*slot))
                    .for_each(|(_, cell)| *cell = UNKNOWN);
            }
            add_actions(graph, value, &cells);
            if let Op::Check(_) | Op::Refine(_) = graph[value].op {
                for cell in cells.iter_mut().filter(|cell| cell.value == Some(graph[value].args[0])) {
                    cell.value = Some(value);
                    cell.memory = if cell.is_dirty { cell.memory } else { graph.ty(value) };
                }
            }
            insts.push(value);
        }
        graph.blocks[block].insts = insts;
        cells
    }
}

/// Gives an instruction's exit the stores that it needs.
fn add_actions(graph: &mut Graph, value: Value, cells: &[Cell]) {
    let Some(state) = graph[value].exit.as_ref().map(|exit| exit.state as usize) else { return };
    let (uninit, state) = (graph.constant(Type::UNINIT), &graph.exits[state]);
    let live = state.live.ones().filter_map(|slot| pending(graph, slot as Slot, *cells.get(slot)?));
    let stale = state.dead.ones().filter(|&slot| cells[slot].is_stale());
    let actions: Vec<Action> = live.chain(stale.map(|slot| Action::Store(slot as Slot, uninit))).collect();
    graph[value].exit.iter_mut().for_each(|exit| exit.actions.extend(&actions));
}
