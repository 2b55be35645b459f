//! Walking a region: its entry, its chains and their guards, and the instructions of each block.

use howdah_bytecode::{Op as Bytecode, Pc};
use howdah_runtime::class::closure;
use howdah_runtime::heap::layout::REF_VALUE;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::loops::OpenLoop;
use super::state::{HEADER_SLOTS, Path};
use super::{Punt, Result, Role};
use crate::abi::Fallback;
use crate::context::Location;
use crate::ir::{Alias, ExitKind, Helper, Op, Slot, VALUE_ARGS, Value};
use crate::region::{Block, BlockId, Guard, Region};
use crate::types::Type;

/// The paths that are waiting for the walk to reach their targets.
#[derive(Default)]
struct Waiting {
    /// Those that must try a chain's guards, by its instruction.
    at_chains: FxHashMap<Pc, Vec<Path>>,
    /// Those that are known to meet a block's preconditions.
    at_blocks: FxHashMap<BlockId, Vec<Path>>,
    loops: FxHashMap<Pc, OpenLoop>,
}

impl Builder<'_> {
    /// Takes the arguments, makes sure of the stack, and clears the other locals.
    pub(super) fn prologue(&mut self) {
        let frame = self.frame();
        let Some(args) = self.graph.key.args else {
            self.emit_guard_of(ExitKind::Handover, Op::CheckStack);
            if self.follows_dim() {
                self.guard_kind = ExitKind::Miss;
                let base = self.top(0);
                self.check(base, Type::POINTER).into_iter().for_each(|base| self.narrow(self.top_slot(0), base));
            }
            return;
        };
        let param_type = |index: u32| match index {
            _ if index == frame.func.fixed_params => Type::ARRAY,
            _ if frame.func.takes_by_ref(index) => Type::VARIABLE - Type::UNINIT,
            _ => Type::MIXED,
        };
        for (slot, index) in (HEADER_SLOTS - 1..HEADER_SLOTS + args).zip(0..) {
            let ty = if index == 0 { self.known(slot).ty } else { param_type(index - 1) };
            self.known(slot).ty = ty;
            if index <= VALUE_ARGS {
                let value =
                    if ty.constant().is_some() { self.constant(ty) } else { self.emit(Op::Arg(index), &[], ty) };
                self.store(slot, value);
            }
        }
        let exit = self.exit_with(ExitKind::Overflow, frame.pc, HEADER_SLOTS + args);
        self.emit_with_exit(Op::CheckStack, &[], Type::NEVER, exit);
        let uninit = self.constant(Type::UNINIT);
        frame.local_slots().skip(args as usize).for_each(|slot| self.store(slot, uninit));
    }

    fn emit_guard_of(&mut self, kind: ExitKind, op: Op) {
        let exit = self.exit(kind);
        self.emit_with_exit(op, &[], Type::NEVER, exit);
    }

    /// Generates a region from the present path. `scale` is how often its entry runs.
    pub(super) fn region(&mut self, region: &Region, scale: f64) {
        let (cfg, nodes) = region.cfg();
        let per_count = match self.frames.len() {
            1 => region.blocks.iter().map(|block| block.count).max().unwrap_or(0),
            _ => region.chain(region.key.pc).map(|block| block.count).sum(),
        };
        let (mut waiting, call) = (Waiting::default(), self.mark_region(region));
        waiting.at_chains.insert(region.key.pc, vec![std::mem::take(&mut self.path)]);

        for chain in region.blocks.chunk_by(|a, b| a.start == b.start) {
            let pc = chain[0].start;
            if let Some(paths) = waiting.at_chains.remove(&pc) {
                self.mark(chain[0].id, pc, Role::Arrival);
                self.join(paths);
                self.stand_before(pc);
                if let Some(found) = cfg.loop_at(nodes[&pc]) {
                    let body = region.blocks.iter().filter(|block| found.body.contains(&nodes[&block.start]));
                    waiting.loops.insert(pc, self.open_loop(body.collect()));
                }
                self.dispatch(chain, &mut waiting);
            }
            for block in chain {
                let Some(paths) = waiting.at_blocks.remove(&block.id) else { continue };
                self.mark(block.id, pc, Role::Arrival);
                self.join(paths);
                self.frequency = if per_count == 0 { scale } else { scale * block.count as f64 / per_count as f64 };
                let targets: FxHashSet<Pc> = region.targets(block.id).map(|target| target.start).collect();
                for (next, path) in self.block(block) {
                    self.path = path;
                    self.stand_before(next);
                    match (targets.contains(&next), waiting.loops.get(&next)) {
                        (false, _) => self.leave(ExitKind::Branch),
                        (true, Some(open)) => self.close_loop(open),
                        (true, None) => {
                            let is_header = cfg.is_loop_header(nodes[&next]);
                            let proven = region
                                .chain(next)
                                .find(|member| !is_header && member.guards.iter().all(|guard| self.is_proven(guard)));
                            let paths = match proven {
                                Some(member) => waiting.at_blocks.entry(member.id).or_default(),
                                None => waiting.at_chains.entry(next).or_default(),
                            };
                            paths.push(std::mem::take(&mut self.path));
                        }
                    }
                }
            }
        }
        self.resume_origin(call);
    }

    /// Moves to the start of a block, where guards leave by its source key.
    fn stand_before(&mut self, pc: Pc) {
        self.move_to(pc);
        let is_own_head =
            self.frames.len() == 1 && self.graph.key == crate::context::SourceKey::within(self.func().id, pc);
        self.guard_kind = if is_own_head { ExitKind::Miss } else { ExitKind::Guard };
    }

    /// Sends the path to the first member of a chain whose preconditions hold.
    fn dispatch(&mut self, chain: &[Block], waiting: &mut Waiting) {
        let mut members: Vec<&Block> =
            chain.iter().filter(|member| member.guards.iter().all(|guard| self.may_hold(guard))).collect();
        if let Some(proven) = members.iter().position(|member| member.guards.iter().all(|guard| self.is_proven(guard)))
        {
            members.truncate(proven + 1);
        }
        for (index, member) in members.iter().enumerate() {
            let mut failures = Vec::new();
            let is_last = index + 1 == members.len();
            match member.guards.iter().try_for_each(|guard| {
                self.mark(member.id, member.start, Role::Guard(guard.location));
                self.apply_guard(guard, (!is_last).then_some(&mut failures))
            }) {
                Ok(()) => waiting.at_blocks.entry(member.id).or_default().push(std::mem::take(&mut self.path)),
                Err(_) => failures.push(std::mem::take(&mut self.path)),
            }
            if failures.is_empty() {
                return;
            }
            self.join(failures);
        }
        self.leave(self.guard_kind);
    }

    /// Makes sure of a precondition. Where it fails, control exits, unless there are `failures` to add to.
    fn apply_guard(&mut self, guard: &Guard, failures: Option<&mut Vec<Path>>) -> Result {
        let Some(value) = self.value_at(guard.location) else { return Ok(()) };
        let narrowed = match failures {
            Some(failures) if !self.ty(value).is(guard.ty) && self.ty(value).may_be(guard.ty) => {
                let holds = self.is(value, guard.ty);
                let passed = self.fork(holds);
                let rest = self.refine(value, self.ty(value) - guard.ty);
                self.learn(guard.location, rest);
                failures.push(std::mem::replace(&mut self.path, passed));
                self.refine(value, guard.ty)
            }
            _ => self.check(value, guard.ty)?,
        };
        self.learn(guard.location, narrowed);
        Ok(())
    }

    /// The slot that a location is, or is reached through, and whether it is the latter.
    pub(super) fn slot_of(&self, location: Location) -> (Slot, bool) {
        match location {
            Location::Context => (self.context_slot(), false),
            Location::Local(local) => (self.local_slot(local), false),
            Location::Stack(depth) => (self.frame().stack_slot(depth), false),
            Location::Bound => (self.context_slot(), true),
            Location::Referent(local) | Location::FuncOfLocal(local) => (self.local_slot(local), true),
            Location::FuncOfStack(depth) => (self.frame().stack_slot(depth), true),
            Location::Base => (self.top_slot(0), !self.path.slots[self.top_slot(0) as usize].ty.is(Type::MIXED)),
        }
    }

    /// What is at a location, unless too little is known of its holder to reach it.
    pub(super) fn value_at(&mut self, location: Location) -> Option<Value> {
        let (slot, is_inner) = self.slot_of(location);
        let holder = self.load(slot);
        if !is_inner {
            return Some(holder);
        }
        let closure =
            Type::OBJECT.with_class(self.context.facts.closure_class().unwrap_or(howdah_runtime::ClassId(u32::MAX)));
        let closure_slot = |slot| {
            (
                closure,
                Alias::Fixed,
                howdah_runtime::heap::layout::OBJECT_SLOTS + slot * howdah_runtime::heap::layout::VALUE,
            )
        };
        let ((holder_type, alias, offset), ty) = match location {
            Location::Referent(_) => ((Type::REF, Alias::Referent, REF_VALUE), Type::MIXED),
            Location::Bound => (closure_slot(closure::CONTEXT), Type::NULL | Type::CLASS | Type::OBJECT),
            Location::Base => ((Type::POINTER, self.known(slot).points_to, 0), Type::VARIABLE),
            _ => (closure_slot(closure::FUNC), Type::FUNC),
        };
        self.ty(holder).is(holder_type).then_some(())?;
        let inner = self.known(slot).inner.or_else(|| self.first_inner_use(slot, location, ty));
        let holder = self.known(slot).target.unwrap_or(holder);
        // A step that the interpreter has run leaves the address of the member, not of what is in its reference.
        let last_step = self.frame().pc.wrapping_sub(1);
        if inner.is_none() && location == Location::Base && self.has_found_at(last_step, Type::REF) {
            let cell = self.reach_through(holder, 0, Alias::Any, Type::MIXED);
            let known = self.known(slot);
            (known.inner, known.target, known.points_to) = (Some(cell.value), Some(cell.base), Alias::Any);
            return Some(cell.value);
        }
        let inner = inner.unwrap_or_else(|| self.emit(Op::Load(alias, offset), &[holder], ty));
        self.known(slot).inner = Some(inner);
        Some(inner)
    }

    /// Notes that what is at a location is a value whose type says more.
    pub(super) fn learn(&mut self, location: Location, value: Value) {
        match self.slot_of(location) {
            (slot, true) => self.known(slot).inner = Some(value),
            (slot, false) => self.narrow(slot, value),
        }
    }

    fn type_at(&self, location: Location) -> Type {
        match self.slot_of(location) {
            (slot, true) => self.path.slots[slot as usize].inner.map_or(Type::ANY, |inner| self.ty(inner)),
            (slot, false) => self.path.slots[slot as usize].ty,
        }
    }

    fn is_proven(&self, guard: &Guard) -> bool {
        self.type_at(guard.location).is(guard.ty)
    }

    fn may_hold(&self, guard: &Guard) -> bool {
        self.type_at(guard.location).may_be(guard.ty)
    }

    /// Generates a block's instructions, and returns its ways on.
    fn block(&mut self, block: &Block) -> Vec<(Pc, Path)> {
        for pc in block.start..block.end {
            self.mark(block.id, pc, Role::Instruction);
            self.instruction(pc, true);
            let ways = self.ways();
            if pc + 1 == block.end || ways.is_empty() {
                return ways;
            }
            self.join(ways.into_iter().map(|(_, path)| path).collect());
        }
        Vec::new()
    }

    /// Generates an instruction. If that lacks a type and is not to `make_do`, it changes nothing and gives false.
    pub(super) fn instruction(&mut self, pc: Pc, make_do: bool) -> bool {
        self.move_to(pc);
        let mut outcome = self.try_special(self.is_irregular());
        if outcome == Err(Punt::UnknownInput) {
            if !make_do {
                return false;
            }
            outcome = self.try_special(true);
        }
        match outcome {
            Ok(()) => self.finish_slow_paths(),
            Err(_) => self.general(Fallback::NoCode),
        }
        self.is_wary = false;
        true
    }

    /// Generates special code for an instruction, or changes nothing.
    pub(super) fn try_special(&mut self, is_wary: bool) -> Result {
        let next = self.frame().pc + 1;
        (self.next, self.is_open, self.must_poll) = (next, true, false);
        (self.guard_kind, self.is_wary) = (ExitKind::Slow, is_wary);
        self.attempt(|this| this.special(this.op())).inspect_err(|_| (self.next, self.must_poll) = (next, false))
    }

    /// Generates some of an instruction's code. If that punts, all that it has emitted and forked is taken back.
    pub(super) fn attempt(&mut self, generate: impl FnOnce(&mut Self) -> Result) -> Result {
        let (path, length) = (self.path.clone(), self.graph.blocks[self.path.block].insts.len());
        let (branches, slow_paths) = (self.branches.len(), self.slow_paths.len());
        generate(self).inspect_err(|_| {
            self.graph.blocks[path.block].insts.truncate(length);
            self.path = path;
            self.branches.truncate(branches);
            self.slow_paths.truncate(slow_paths);
        })
    }

    /// Sets the path aside as one way on from the instruction, and goes along another.
    pub(super) fn go_along(&mut self, other: Path) {
        let done = std::mem::replace(&mut self.path, other);
        if std::mem::replace(&mut self.is_open, true) {
            self.branches.push((self.next, done));
        }
    }

    /// Ends an instruction, and returns its ways on.
    pub(super) fn ways(&mut self) -> Vec<(Pc, Path)> {
        let mut ways = std::mem::take(&mut self.branches);
        if self.is_open {
            ways.push((self.next, std::mem::take(&mut self.path)));
        }
        // PHP must not run while a chain's base is on the stack, so the chain's last step polls for all.
        if (self.must_poll || self.follows_dim()) && !matches!(self.op(), Bytecode::Dim { .. }) {
            for (next, path) in &mut ways {
                (self.next, self.path) = (*next, std::mem::take(path));
                self.poll();
                *path = std::mem::take(&mut self.path);
            }
        }
        ways
    }

    /// Exits if an interrupt is due. Where that has often been for a destructor, it first runs any that are due.
    fn poll(&mut self) {
        let profile = self.context.profiles.get(&self.func().id);
        if profile.is_some_and(|profile| profile.destructing.contains(&self.frame().pc)) {
            self.invoke_infallible(Helper::Destruct, &[], Type::NEVER);
        }
        self.emit_guard_of(ExitKind::Interrupt, Op::Poll(false));
    }
}
