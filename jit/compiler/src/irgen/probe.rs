//! Running the generator on live types, to find out which of them a tracelet relies on.
//!
//! Every location starts with its exact live type and a guard that asks nothing. A value remembers
//! the location that it was first loaded from, through copies and stores, and each use raises that
//! guard's constraint as far as it needs.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use howdah_bytecode::{Local, Pc};
use howdah_runtime::FuncId;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::state::{Activation, HEADER_SLOTS};
use crate::context::{Context, LiveTypes, Location, SourceKey};
use crate::ir::{Alias, Inst, Op, Slot, Value};
use crate::region::Guard;
use crate::types::{Constraint, Type};

pub(super) struct Demands<'a> {
    live: &'a dyn LiveTypes,
    origins: FxHashMap<Value, Location>,
    /// The guard map: how much is needed of each location, and by which instruction.
    constraints: BTreeMap<Location, (Constraint, Pc)>,
    /// What has been written since the start no longer has its live type.
    overwritten: FixedBitSet,
    has_written_referents: bool,
    has_written_cells: bool,
}

impl Demands<'_> {
    pub fn raise(&mut self, value: Value, constraint: Constraint, pc: Pc) {
        let Some(&location) = self.origins.get(&value) else { return };
        let of_holder =
            if matches!(location, Location::Referent(_)) { Constraint::Tag } else { Constraint::Specialized };
        for (location, constraint) in
            location.holder().map(|holder| (holder, of_holder)).into_iter().chain([(location, constraint)])
        {
            let entry = self.constraints.entry(location).or_insert((constraint, pc));
            if constraint > entry.0 {
                *entry = (constraint, pc);
            }
        }
    }

    pub fn overwrite(&mut self, slot: Slot) {
        self.overwritten.grow_and_insert(slot as usize);
    }

    pub fn overwrite_cells(&mut self, alias: Alias) {
        self.has_written_cells = true;
        self.has_written_referents |= matches!(alias, Alias::Referent | Alias::Any);
    }
}

impl Activation<'_> {
    pub fn location_of(&self, slot: Slot) -> Location {
        match slot.checked_sub(self.local_slots().start) {
            None => Location::Context,
            Some(local) if local < self.code.local_count => Location::Local(Local(local)),
            Some(local) => Location::Stack(local - self.code.local_count),
        }
    }
}

impl Builder<'_> {
    fn with_live_type(&mut self, location: Location, declared: Type) -> Option<Value> {
        let demands = self.demands.as_mut()?;
        let live = demands.live.type_of(location);
        let value =
            self.graph.add(Inst::new(Op::Param, &[], if live.may_be(declared) { live & declared } else { declared }));
        demands.origins.insert(value, location);
        Some(value)
    }

    /// While probing, the contents of a slot that is as it was at the start.
    pub(super) fn first_use(&mut self, slot: Slot) -> Option<Value> {
        let declared = self.known(slot).ty;
        self.demands
            .as_ref()
            .filter(|demands| !demands.overwritten.contains(slot as usize) && !declared.is(Type::POINTER))?;
        self.with_live_type(self.frame().location_of(slot), declared)
    }

    /// Likewise, what such a slot leads to.
    pub(super) fn first_inner_use(&mut self, slot: Slot, location: Location, declared: Type) -> Option<Value> {
        let demands = self.demands.as_ref()?;
        let is_stale = match location {
            Location::Referent(_) => demands.has_written_referents,
            Location::Base => demands.has_written_cells,
            _ => false,
        };
        if is_stale || demands.overwritten.contains(slot as usize) {
            None
        } else {
            self.with_live_type(location, declared)
        }
    }
}

/// The generator, driven one instruction at a time by the tracelet selector.
pub struct Probe<'a> {
    builder: Builder<'a>,
    /// The locations that are guarded from the start, whether or not anything uses them.
    eager: Vec<Location>,
}

pub enum Probed {
    /// The instruction needs a type that no guard at the start can give. Nothing has changed.
    UnknownInput,
    Done {
        /// `None` if control can go several ways, or none.
        only_successor: Option<Pc>,
    },
}

impl<'a> Probe<'a> {
    pub fn new(context: Context<'a>, key: SourceKey, live: &'a dyn LiveTypes) -> Self {
        let mut builder = Builder::new(context, key);
        if builder.follows_dim() {
            builder.known(builder.top_slot(0)).ty = Type::POINTER;
        }
        builder.demands = Some(Demands {
            live,
            origins: FxHashMap::default(),
            constraints: BTreeMap::new(),
            overwritten: FixedBitSet::new(),
            has_written_referents: false,
            has_written_cells: false,
        });
        let slots = HEADER_SLOTS..builder.path.slots.len() as Slot - Slot::from(builder.follows_dim());
        let is_eager = slots.len() <= context.settings.eager_guards as usize;
        // A generator's frame has one more local than its function declares.
        let local_count = builder.func().decl.local_count;
        let is_declared = |location: &Location| !matches!(location, Location::Local(local) if local.0 >= local_count);
        let locations = slots.filter(|_| is_eager).map(|slot| builder.frame().location_of(slot));
        let eager = locations.filter(is_declared).collect();
        Self { builder, eager }
    }

    fn demands(&self) -> &Demands<'a> {
        self.builder.demands.as_ref().expect("a probe has demands")
    }

    /// Runs an instruction. The first of a tracelet makes do with the types that it has, rather than end it.
    pub fn step(&mut self, pc: Pc, is_first: bool) -> Probed {
        let constraints = self.demands().constraints.clone();
        if !self.builder.instruction(pc, is_first) {
            if let Some(demands) = &mut self.builder.demands {
                demands.constraints = constraints;
            }
            return Probed::UnknownInput;
        }
        let mut ways = self.builder.ways();
        let only_successor = (ways.len() == 1).then(|| ways[0].0);
        if let Some((_, path)) = ways.pop() {
            self.builder.path = path;
        }
        Probed::Done { only_successor }
    }

    pub fn guard_count(&self) -> u32 {
        self.demands().constraints.len() as u32
    }

    pub fn callee(&self) -> Option<FuncId> {
        self.builder.callee
    }

    /// The guard map as preconditions. Each keeps at least its exact tag, so that the profile stays
    /// precise, except where the value is only overwritten, or has had too many types for that.
    pub fn guards(&self) -> Vec<Guard> {
        let Builder { context, .. } = self.builder;
        let guard = |(&location, &(constraint, demanded_by)): (&Location, &(Constraint, Pc))| {
            let live = self.demands().live.type_of(location);
            let ty = match constraint {
                Constraint::Countedness | Constraint::CountednessAndInit
                    if context.is_irregular(self.builder.func().id, demanded_by) && live.is(Type::MIXED) =>
                {
                    Type::MIXED
                }
                Constraint::Countedness => live.relaxed(constraint),
                _ => live.relaxed(constraint.max(Constraint::Tag)),
            };
            let is_wanted = constraint > Constraint::Generic || self.eager.contains(&location);
            (live.satisfies(Constraint::Countedness) && is_wanted).then_some(Guard {
                location,
                ty,
                live,
                constraint,
                demanded_by,
            })
        };
        let mut constraints = self.demands().constraints.clone();
        for &location in &self.eager {
            constraints.entry(location).or_insert((Constraint::Generic, self.builder.graph.key.pc));
        }
        constraints.iter().filter_map(guard).collect()
    }

    /// The types of the slots that have been used, as far as the guards make sure of them.
    pub fn postconditions(&self) -> Vec<(Location, Type)> {
        let (builder, guards) = (&self.builder, self.guards());
        let slots = builder.path.slots.iter().zip(0..).skip(HEADER_SLOTS as usize - 1);
        let known =
            slots.filter(|(known, slot)| known.value.is_some() || self.demands().overwritten.contains(*slot as usize));
        let postcondition = |(known, slot): (&super::state::Known, Slot)| {
            let origin = known.value.and_then(|value| self.demands().origins.get(&builder.graph.root(value)));
            let guarded = |origin: &Location| {
                guards.iter().find(|guard| guard.location == *origin).map_or(Type::ANY, |guard| guard.ty)
            };
            (builder.frames[0].location_of(slot), origin.map_or(known.ty.guardable(), guarded))
        };
        known.map(postcondition).collect()
    }
}
