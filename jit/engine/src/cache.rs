//! The translation cache: which slot serves each source key, and what compiled code's numbers stand for.

use howdah_compiler::SourceKey;
use howdah_compiler::abi::{MAX_SITES, Question, SLOTS, STUB_SLOT};
use howdah_compiler::ir::{ExitKind, Graph, Op};
use howdah_compiler::wasm::Links;
use howdah_runtime::heap::Flag;
use howdah_runtime::{FuncId, Site, SiteId, Vm};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tier {
    Live,
    Optimized,
}

#[derive(Default)]
pub(crate) struct Cache {
    chains: FxHashMap<SourceKey, Chain>,
    /// The highest slot that has been handed out.
    pub last_slot: u32,
    pub exits: Vec<ExitRecord>,
    /// By id, less one.
    questions: Vec<Question>,
    question_ids: FxHashMap<Question, u32>,
}

/// The translations at one source key. Each one's failed entry guards lead to the next's slot.
struct Chain {
    first: u32,
    /// The empty slot at its end.
    last: u32,
    /// Whether one is being compiled.
    is_pending: bool,
    is_optimized: bool,
    /// The slot of each that is installed, and the flag that retires it.
    members: Vec<(u32, Flag)>,
}

impl Chain {
    fn retire(&mut self) {
        self.members.drain(..).for_each(|(_, replaced)| replaced.set());
        self.last = self.first;
    }
}

pub(crate) struct ExitRecord {
    pub kind: ExitKind,
    pub site: SiteId,
    pub next: u32,
    pub target: Option<SourceKey>,
    /// The function whose translation it leaves, and how often that had been compiled again by then.
    pub owner: FuncId,
    pub generation: u32,
    /// How often it has been taken, and how many of those times counted towards new code.
    pub taken: u64,
    pub count: u32,
    /// The last request that took it.
    pub request: Option<u64>,
}

/// What a translation takes over when it is installed.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub key: SourceKey,
    pub tier: Tier,
    pub slot: u32,
    /// If it is not, only compiled code calls it.
    pub is_worth_entering: bool,
    next: u32,
    replaced: Flag,
}

impl Cache {
    fn new_slot(&mut self) -> Option<u32> {
        (self.last_slot + 1 < SLOTS).then(|| {
            self.last_slot += 1;
            self.last_slot
        })
    }

    fn chain(&mut self, key: SourceKey) -> Option<&mut Chain> {
        if !self.chains.contains_key(&key) {
            let slot = self.new_slot()?;
            let chain = Chain { first: slot, last: slot, is_pending: false, is_optimized: false, members: Vec::new() };
            self.chains.insert(key, chain);
        }
        self.chains.get_mut(&key)
    }

    fn first_slot(&mut self, key: SourceKey) -> u32 {
        self.chain(key).map_or(STUB_SLOT, |chain| chain.first)
    }

    #[inline]
    pub fn slot_to_enter(&self, key: SourceKey) -> Option<u32> {
        self.chains.get(&key).filter(|chain| !chain.members.is_empty()).map(|chain| chain.first)
    }

    /// Whether a key has an optimized translation, or will soon have some.
    pub fn is_taken(&self, key: SourceKey) -> bool {
        self.chains.get(&key).is_some_and(|chain| chain.is_optimized || chain.is_pending)
    }

    /// Whether there are slots and sites for more translations.
    pub fn has_room(&self, vm: &Vm) -> bool {
        self.last_slot < SLOTS - SLOTS / 32 && vm.program.sites.len() < (MAX_SITES - MAX_SITES / 32) as usize
    }

    pub fn can_extend(&self, key: SourceKey, limit: u32) -> bool {
        self.chains.get(&key).is_none_or(|chain| !chain.is_pending && chain.members.len() < limit as usize)
    }

    /// Gives numbers to all that a graph names, unless they have run out.
    pub fn link(&mut self, vm: &mut Vm, graph: &Graph, tier: Tier, generation: u32) -> Option<(Placement, Links)> {
        let (key, next) = (graph.key, self.new_slot()?);
        let fits = vm.program.sites.len() + graph.safepoints.len() + graph.exits.len() < MAX_SITES as usize;
        let chain = self.chain(key).filter(|_| fits)?;
        chain.is_pending = true;
        let slot = if tier == Tier::Optimized { chain.first } else { chain.last };
        let placement = Placement { key, tier, slot, is_worth_entering: true, next, replaced: Flag::new() };
        let mut links = Links { slot, replaced_flag: placement.replaced.addr(), ..Links::default() };

        let mut site_ids: FxHashMap<&Site, SiteId> = FxHashMap::default();
        let mut site_id = |site| {
            *site_ids.entry(site).or_insert_with(|| {
                vm.program.sites.push(Site::clone(site));
                SiteId(vm.program.sites.len() as u32 - 1)
            })
        };
        links.sites = graph.safepoints.iter().map(|point| site_id(&point.site).0).collect();
        for exit in &graph.exits {
            let (kind, target) = (exit.kind, exit.target());
            let slot =
                if kind == ExitKind::Miss { next } else { target.map_or(STUB_SLOT, |target| self.first_slot(target)) };
            links.exits.push((self.exits.len() as u32, slot));
            self.exits.push(ExitRecord {
                kind,
                site: site_id(&exit.site),
                next: exit.next,
                target,
                owner: key.func,
                generation,
                taken: 0,
                count: 0,
                request: None,
            });
        }
        links.questions = graph.questions.iter().map(|question| self.question_id(question)).collect();
        for callee in callees(vm, graph) {
            links.callees.insert((callee.func, callee.args.unwrap_or(0)), self.first_slot(callee));
        }
        Some((placement, links))
    }

    fn question_id(&mut self, question: &Question) -> u32 {
        *self.question_ids.entry(question.clone()).or_insert_with(|| {
            self.questions.push(question.clone());
            self.questions.len() as u32
        })
    }

    pub fn question(&self, id: u32) -> &Question {
        &self.questions[id as usize - 1]
    }

    /// Notes that a translation is in its slot. An optimized one replaces the whole chain.
    pub fn install(&mut self, placement: Placement) {
        let Some(chain) = self.chains.get_mut(&placement.key) else { return };
        if placement.slot == chain.first {
            chain.retire();
        }
        chain.members.push((placement.slot, placement.replaced));
        chain.last = placement.next;
        chain.is_pending = false;
        chain.is_optimized |= placement.tier == Tier::Optimized;
    }

    /// Forgets a function's translations, and gives the slots that lead to them.
    pub fn retire(&mut self, func: FuncId) -> Vec<u32> {
        let mut slots = Vec::new();
        for (_, chain) in self.chains.iter_mut().filter(|(key, _)| key.func == func) {
            slots.extend(chain.members.iter().map(|&(slot, _)| slot));
            chain.retire();
            chain.is_optimized = false;
        }
        slots
    }
}

/// The entries of the known functions that a graph calls.
pub(crate) fn callees(vm: &Vm, graph: &Graph) -> Vec<SourceKey> {
    let ops = graph.blocks.iter().flat_map(|block| &block.insts).map(|&value| graph[value].op);
    let entries = ops.filter_map(|op| if let Op::Call(callee, _, args, _) = op { callee.entry(args) } else { None });
    entries.map(|(func, filled)| SourceKey::entry(vm.func(func), filled)).collect()
}
