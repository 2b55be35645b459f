//! The cycle collector.
//!
//! PHP buffers every value whose count falls without reaching zero, which puts a test and a call on
//! each release. Here a release is only a decrement. The collector instead looks at all objects and
//! references, one of which is in every cycle, and runs when their number or the heap has doubled.
//! It adds up the counts that they hold on each other; what has more counts is held from outside,
//! and what that doesn't reach is garbage. So it needs no roots, and never reads a frame.
//! What neither holds a container nor is held by one costs it only a glance, and what is [inert] not even that.

use std::cell::Cell as Field;
use std::mem::ManuallyDrop;

use rustc_hash::FxHashMap;

use super::{Addr, Array, Cell, Interrupts, Object, ObjectFlags, Ref, Tag, Value, View, alloc, globals, inert, state};

const MIN_HANDLES: u32 = 10_000;
const MIN_BYTES: u64 = 8 << 20;

pub(super) struct Schedule {
    handles: Field<u32>,
    bytes: Field<u64>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { handles: Field::new(MIN_HANDLES), bytes: Field::new(MIN_BYTES) }
    }
}

impl Schedule {
    pub fn restart(&self) {
        self.handles.set(MIN_HANDLES);
        self.bytes.set(MIN_BYTES);
    }

    /// A handle table has `live` entries, and no free one.
    pub fn note_handles(&self, live: u32) {
        if live >= self.handles.get() {
            Interrupts::COLLECT.raise();
        }
    }

    pub fn note_bytes(&self, reserved: u64) {
        if reserved >= self.bytes.get() {
            Interrupts::COLLECT.raise();
        }
    }
}

/// What one pass found.
pub(crate) struct Collected {
    pub freed: usize,
    /// Some garbage has destructors, which are now queued. Nothing was freed: collect again after them.
    pub queued_destructors: bool,
}

/// Every live object, in the order of their ids, including those made along the way.
pub(crate) fn live_objects() -> impl Iterator<Item = Object> {
    (1..).take_while(|&id| id < globals().objects.bound()).filter_map(Object::with_id)
}

/// A borrowed object, reference or array.
type Node = ManuallyDrop<Value>;

/// A count for each object or reference, by its number. All are 0 between passes.
#[derive(Default)]
struct Tally {
    counts: Vec<u32>,
    /// The numbers whose counts have been asked for, some perhaps more than once.
    touched: Vec<u32>,
}

impl Tally {
    fn cover(&mut self, bound: u32) {
        self.counts.resize(self.counts.len().max(bound as usize), 0);
    }

    fn count_mut(&mut self, number: u32) -> Option<&mut u32> {
        let count = self.counts.get_mut(number as usize)?;
        if *count == 0 {
            self.touched.push(number);
        }
        Some(count)
    }

    /// Clears the counts. Gives the nodes that are not reached and whose counts are all held by others, in order.
    fn take_garbage(&mut self, node_numbered: impl Fn(u32) -> Option<Node>) -> impl Iterator<Item = Value> {
        let mut garbage = std::mem::take(&mut self.touched);
        garbage.retain(|&number| {
            let inside = std::mem::take(&mut self.counts[number as usize]);
            inside != 0 && inside != REACHED && node_numbered(number).is_some_and(|node| count_of(&node) == inside)
        });
        garbage.sort_unstable();
        garbage.into_iter().filter_map(node_numbered).map(|node| Value::clone(&node))
    }
}

#[derive(Default)]
pub(super) struct Tallies {
    objects: Tally,
    references: Tally,
}

/// For each node, how many of its counts other nodes hold. Marking sets that to `REACHED`.
struct Graph {
    tallies: Tallies,
    /// Only shared arrays: an array with one owner is just part of that owner.
    arrays: FxHashMap<Addr, (u32, Node)>,
    /// The values in reached weak maps, by the ids of keys that have yet to be reached.
    awaiting_keys: FxHashMap<u32, Vec<Node>>,
    work: Vec<Node>,
}

const REACHED: u32 = u32::MAX;

/// An object that holds nothing becomes [inert] if `takes_only_scalars` says that of its slots.
pub(crate) fn collect_cycles(takes_only_scalars: impl Fn(&Object) -> bool) -> Collected {
    let (objects, references) = (&globals().objects, &globals().references);
    let object = |id: u32| objects.get(id).map(|addr| Node::new(Object::adopt(addr).into()));
    let reference = |id: u32| references.get(id).map(|addr| Node::new(Ref::adopt(addr).into()));
    let mut graph = Graph {
        tallies: state().tallies.take(),
        arrays: FxHashMap::default(),
        awaiting_keys: FxHashMap::default(),
        work: Vec::new(),
    };
    graph.tallies.objects.cover(objects.bound());
    graph.tallies.references.cover(references.bound());
    let mut holders = Vec::new();
    let mut live = 0;
    let mut is_holder = |node: &Node| {
        live += 1;
        let is_holder = may_keep_others_alive(node);
        if is_holder {
            graph.count_from(borrow(node));
            holders.push(node.payload() as Addr | Addr::from(node.tag() == Tag::Ref));
        }
        is_holder
    };
    let passed_over = inert::sift(objects.bound(), |id| {
        let node = object(id).filter(|node| !is_holder(node))?;
        node.as_object().filter(|object| takes_only_scalars(object)).cloned()
    });
    for node in (1..references.bound()).filter_map(reference) {
        is_holder(&node);
    }
    live += passed_over;
    let arrays: Vec<Node> = graph.arrays.values().map(|(_, array)| borrow(array)).collect();
    for node in holders.into_iter().map(holder_at).chain(arrays) {
        if graph.inside(&node).is_some_and(|&mut inside| inside != REACHED && inside != count_of(&node)) {
            graph.mark_from(node);
        }
    }
    let mut garbage: Vec<Value> = graph.tallies.objects.take_garbage(object).collect();
    garbage.extend(graph.tallies.references.take_garbage(reference));
    state().tallies.replace(graph.tallies);

    let schedule = &state().collector;
    schedule.handles.set(((live - garbage.len() as u32) * 2).max(MIN_HANDLES));
    schedule.bytes.set((alloc::bytes_reserved() * if garbage.is_empty() { 4 } else { 3 } / 2).max(MIN_BYTES));
    dispose(&garbage)
}

/// An object by its address, or a reference by one more than its address.
fn holder_at(addr: Addr) -> Node {
    Node::new(if addr & 1 == 0 { Object::adopt(addr).into() } else { Ref::adopt(addr - 1).into() })
}

fn count_of(node: &Value) -> u32 {
    super::count_of(node.payload() as Addr).get()
}

/// A watched object may be the key of a weak map.
#[inline(always)]
fn may_keep_others_alive(node: &Value) -> bool {
    let is_container = |cell: Cell| matches!(cell.tag(), Tag::Array | Tag::Object | Tag::Ref);
    let Some(object) = node.as_object() else { return node.as_reference().is_some_and(|it| is_container(it.cell())) };
    let data = object.data();
    data.dynamic.get() != 0
        || data.native.get() != 0
        || object.has(ObjectFlags::WATCHED)
        || (0..object.slot_count()).any(|index| is_container(object.slot(index)))
}

fn dispose(garbage: &[Value]) -> Collected {
    let objects = || garbage.iter().filter_map(Value::as_object);
    let destructible: Vec<&Object> = objects().filter(|object| object.has(ObjectFlags::DESTRUCTIBLE)).collect();
    if !destructible.is_empty() {
        destructible.into_iter().for_each(|object| object.clone().queue_destructor());
        return Collected { freed: 0, queued_destructors: true };
    }
    let mut freed = 0;
    for node in garbage {
        match node.view() {
            View::Object(object) => {
                freed += 1;
                // A weak map that lives on may hold the only count of a value that holds its key.
                if object.has(ObjectFlags::WATCHED) {
                    object.notify_watchers();
                }
                object.release_contents();
            }
            View::Ref(reference) => freed += usize::from(reference.cell().replace(Value::NULL).as_array().is_some()),
            _ => {}
        }
    }
    Collected { freed, queued_destructors: false }
}

fn borrow(value: &Value) -> Node {
    Node::new(Value::from_parts(value.tag(), value.payload()))
}

/// Visits the containers that a node holds counts on. One that it holds weakly comes with the id of its key.
fn children(node: &Value, mut visit: impl FnMut(&Value, Option<u32>)) {
    let mut visit_keyed = |child: &Value, key| match child.view() {
        View::Array(array) if super::lasting::is_lasting(array.addr()) => {}
        View::Array(_) | View::Object(_) | View::Ref(_) => visit(child, key),
        _ => {}
    };
    let mut visit = |child: &Value| visit_keyed(child, None);
    match node.view() {
        View::Array(array) => array.iter().for_each(|(_, value)| visit(value)),
        View::Ref(reference) => visit(&reference.cell().peek()),
        View::Object(object) => {
            (0..object.slot_count()).for_each(|index| visit(&object.slot(index).peek()));
            if object.data().dynamic.get() != 0 {
                visit(&Node::new(Array::adopt(object.data().dynamic.get()).into()));
            }
            if let Some(native) = object.any_native() {
                native.trace(&mut visit);
                native.trace_weakly(&mut |key, child| visit_keyed(child, Some(key)));
            }
        }
        _ => {}
    }
}

impl Graph {
    fn inside(&mut self, node: &Value) -> Option<&mut u32> {
        match node.view() {
            View::Object(object) => self.tallies.objects.count_mut(object.id()),
            View::Ref(reference) => self.tallies.references.count_mut(reference.data().handle.get()),
            _ => self.arrays.get_mut(&(node.payload() as Addr)).map(|(count, _)| count),
        }
    }

    /// Adds the counts that `root` holds, and those of the arrays first found through it.
    fn count_from(&mut self, root: Node) {
        self.work.push(root);
        while let Some(node) = self.work.pop() {
            children(&node, |child, _| {
                if let Some(array) = child.as_array()
                    && !self.arrays.contains_key(&array.addr())
                {
                    if array.count() > 1 {
                        self.arrays.insert(array.addr(), (0, borrow(child)));
                    }
                    self.work.push(borrow(child));
                }
                if let Some(count) = self.inside(child) {
                    *count += 1;
                }
            });
        }
    }

    fn mark_from(&mut self, root: Node) {
        self.work.push(root);
        while let Some(node) = self.work.pop() {
            if self.inside(&node).is_none_or(|count| std::mem::replace(count, REACHED) != REACHED) {
                if let Some(object) = node.as_object().filter(|object| object.has(ObjectFlags::WATCHED)) {
                    self.work.extend(self.awaiting_keys.remove(&object.id()).into_iter().flatten());
                }
                let is_awaited = |key: &u32| self.tallies.objects.counts[*key as usize] != REACHED;
                children(&node, |child, key| match key.filter(is_awaited) {
                    Some(key) => self.awaiting_keys.entry(key).or_default().push(borrow(child)),
                    None => self.work.push(borrow(child)),
                });
            }
        }
    }
}
