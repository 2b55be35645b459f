//! Forwards what has been stored or loaded to later loads, across joins and loops.
//!
//! For the frame's slots, this is what builds SSA form: where paths disagree on a slot's contents, their
//! join gets a parameter. One pass in reverse postorder does, as a loop's header keeps only what its
//! body can't disturb, and takes parameters for the slots that the body stores to.

use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::ir::{Alias, BlockRef, Graph, Inst, Memory, Motion, Op, Slot, SlotSet, Value};
use crate::types::Type;

/// Beyond this many, the oldest reads of the heap are forgotten.
const MAX_READS: usize = 48;

/// An instruction that reads the heap, by the roots of its operands.
type Read = (Op, SmallVec<[Value; 2]>);

#[derive(Clone, Default)]
struct Available {
    slots: Vec<Option<Value>>,
    reads: Vec<(Read, Value)>,
}

pub(super) fn run(graph: &mut Graph) -> u32 {
    let cfg = graph.cfg();
    let mut at_end = vec![Available::default(); graph.blocks.len()];
    let mut carried: Vec<(BlockRef, Slot)> = Vec::new();
    let mut changes = 0;
    for &block in &cfg.order {
        let mut available = match &cfg.predecessors[block][..] {
            [] => Available { slots: vec![None; graph.slot_count as usize], reads: Vec::new() },
            &[only] => at_end[only].clone(),
            _ if cfg.is_loop_header(block) => enter_loop(graph, &cfg, block, &at_end, &mut carried),
            predecessors => join(graph, block, predecessors, &at_end),
        };
        let mut insts = std::mem::take(&mut graph.blocks[block].insts);
        insts.retain(|&value| {
            let earlier = available.visit(graph, value);
            changes += u32::from(earlier.is_some());
            earlier.is_none_or(|earlier| stays_as_refinement(graph, value, earlier, &mut available))
        });
        graph.blocks[block].insts = insts;
        at_end[block] = available;
    }
    for (header, slot) in carried {
        for &from in &cfg.predecessors[header] {
            graph.pass_argument(from, at_end[from].slots[slot as usize].expect("nothing in the loop forgets the slot"));
        }
    }
    changes
}

/// Whether an instruction reads the heap, or finds an element's address. Two loads are only seen to be of the same
/// element once their addresses are one value.
fn is_remembered(op: Op) -> bool {
    matches!(op, Op::InBounds | Op::Index(_))
        || op.effects().motion == Motion::Pure && op.effects().reads != Memory::NONE
}

/// Replaces a load by an earlier value. If the load's type says more, it stays, as a `Refine`.
fn stays_as_refinement(graph: &mut Graph, load: Value, earlier: Value, available: &mut Available) -> bool {
    let ty = graph.ty(load);
    let says_more = !graph.ty(earlier).is(ty);
    if says_more {
        graph[load] = Inst::new(Op::Refine(ty), &[earlier], graph.ty(earlier) & ty);
        available.narrow(earlier, load);
    } else {
        graph.replace(load, earlier);
    }
    says_more
}

impl Available {
    /// Notes what an instruction does. If it reads what is known already, gives that.
    fn visit(&mut self, graph: &mut Graph, value: Value) -> Option<Value> {
        graph.resolve_uses(value);
        let Inst { op, ref args, .. } = graph[value];
        let roots = |count: usize| args[..count].iter().map(|&arg| graph.root(arg)).collect();
        match op {
            Op::LoadSlot(slot) => {
                return Some(*self.slots[slot as usize].get_or_insert(value)).filter(|&known| known != value);
            }
            Op::StoreSlot(slot) => self.slots[slot as usize] = Some(args[0]),
            Op::Check(_) | Op::Refine(_) => self.narrow(args[0], value),
            _ if is_remembered(op) => {
                let read = (op, roots(args.len()));
                if let Some((_, earlier)) = self.reads.iter().find(|(known, _)| *known == read) {
                    return Some(*earlier);
                }
                self.remember(read, value);
            }
            _ => {
                self.forget_what_is_written(graph, value);
                if let Op::Store(alias, offset) | Op::StorePayload(alias, offset) = op {
                    self.remember((Op::Load(alias, offset), roots(1)), args[1]);
                }
            }
        }
        None
    }

    fn remember(&mut self, read: Read, value: Value) {
        if self.reads.len() == MAX_READS {
            self.reads.remove(0);
        }
        self.reads.push((read, value));
    }

    fn narrow(&mut self, wide: Value, narrow: Value) {
        let known = self.slots.iter_mut().flatten().chain(self.reads.iter_mut().map(|(_, value)| value));
        known.filter(|value| **value == wide).for_each(|value| *value = narrow);
    }

    fn forget_what_is_written(&mut self, graph: &Graph, writer: Value) {
        if graph[writer].op.effects().writes != Memory::NONE {
            self.reads.retain(|((op, args), _)| !may_disturb(graph, writer, *op, args[0]));
        }
        for slot in graph.safepoint(writer).into_iter().flat_map(|point| point.writes.ones()) {
            self.slots.get_mut(slot).into_iter().for_each(|known| *known = None);
        }
    }
}

/// Whether an instruction may change what `read` finds at `base`.
pub(super) fn may_disturb(graph: &Graph, writer: Value, read: Op, base: Value) -> bool {
    let inst = &graph[writer];
    if !inst.op.effects().writes.overlaps(read.effects().reads) {
        return false;
    }
    let (Op::Store(alias, written) | Op::StorePayload(alias, written), Op::Load(read_alias, offset)) = (inst.op, read)
    else {
        return true;
    };
    let (target, base) = (graph.root(inst.args[0]), graph.root(base));
    let is_fixed = |value: Value| graph[value].op == Op::Const;
    let is_older = |value: Value| value < target && graph[value].op != Op::Param;
    match alias {
        _ if alias != read_alias => true,
        _ if target == base => written == offset,
        // A pointer could be to any slot, but an object's slots are told apart by their offsets.
        Alias::Prop if graph.ty(inst.args[0]).is(Type::OBJECT) && !graph.ty(base).may_be(Type::POINTER) => {
            written == offset && !(graph[target].op.allocates() && is_older(base))
        }
        _ => !(is_fixed(target) && is_fixed(base)),
    }
}

/// The one value that several stand for: the narrowest that all of them narrow.
fn common(graph: &Graph, values: &[Value]) -> Option<Value> {
    let ancestors = |value: Value| {
        std::iter::successors(Some(value), |&value| {
            matches!(graph[value].op, Op::Check(_) | Op::Refine(_)).then(|| graph[value].args[0])
        })
    };
    ancestors(values[0]).find(|candidate| values[1..].iter().all(|&other| ancestors(other).any(|it| it == *candidate)))
}

/// The value at a join, given one from each predecessor.
pub(super) fn merge(graph: &mut Graph, block: BlockRef, predecessors: &[BlockRef], values: &[Value]) -> Value {
    let passes = |index: &usize| {
        predecessors
            .iter()
            .zip(values)
            .all(|(&from, &value)| graph.root(graph[graph.terminator(from)].args[*index]) == graph.root(value))
    };
    let params = &graph.blocks[block].params;
    common(graph, values).or_else(|| (0..params.len()).find(passes).map(|index| params[index])).unwrap_or_else(|| {
        predecessors.iter().zip(values).for_each(|(&from, &value)| graph.pass_argument(from, value));
        graph.add_param(block, values.iter().fold(Type::NEVER, |ty, &value| ty | graph.ty(value)))
    })
}

fn join(graph: &mut Graph, block: BlockRef, predecessors: &[BlockRef], at_end: &[Available]) -> Available {
    let mut merged = |find: &dyn Fn(&Available) -> Option<Value>| {
        let values: SmallVec<[Value; 4]> =
            predecessors.iter().map(|&from| find(&at_end[from])).collect::<Option<_>>()?;
        Some(merge(graph, block, predecessors, &values))
    };
    let first = &at_end[predecessors[0]];
    let slots = (0..first.slots.len()).map(|slot| merged(&|available| available.slots[slot])).collect();
    let merged_read = |(read, _): &(Read, Value)| {
        let find =
            |available: &Available| available.reads.iter().find(|(known, _)| known == read).map(|(_, value)| *value);
        Some((read.clone(), merged(&find)?))
    };
    Available { slots, reads: first.reads.iter().filter_map(merged_read).collect() }
}

fn enter_loop(
    graph: &mut Graph,
    cfg: &Cfg,
    header: BlockRef,
    at_end: &[Available],
    carried: &mut Vec<(BlockRef, Slot)>,
) -> Available {
    let mut available = match cfg.only_entry(header) {
        Some(entry) => at_end[entry].clone(),
        None => return Available { slots: vec![None; graph.slot_count as usize], reads: Vec::new() },
    };
    let mut stored = SlotSet::with_capacity(graph.slot_count as usize);
    for block in cfg.loop_at(header).into_iter().flat_map(|found| found.body) {
        for &value in &graph.blocks[block].insts {
            match graph[value].op {
                Op::StoreSlot(slot) => stored.insert(slot as usize),
                _ => available.forget_what_is_written(graph, value),
            }
        }
    }
    for slot in stored.ones().filter(|&slot| available.slots[slot].is_some()).collect::<Vec<_>>() {
        let param = graph.add_param(header, Type::ANY);
        graph.homes.insert(param, slot as Slot);
        carried.push((header, slot as Slot));
        available.slots[slot] = Some(param);
    }
    available
}
