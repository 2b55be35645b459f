//! Ranking the reasons for which compiled code has needed the interpreter.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use howdah_bytecode::{Member, Op};
use howdah_compiler::abi::Fallback;
use howdah_compiler::ir::ExitKind;
use howdah_compiler::settings::Named;
use howdah_runtime::{SiteId, Vm};

use crate::jit::State;
use crate::stats::FallbackStats;

/// How often compiled code has handed an instruction to the interpreter, by site and by reason.
#[derive(Default)]
pub(crate) struct Fallbacks(Vec<[u64; Fallback::ALL.len()]>);

impl Fallbacks {
    #[inline]
    pub fn count(&mut self, site: SiteId, why: Fallback) {
        let index = site.0 as usize;
        if self.0.len() <= index {
            self.0.resize(index + 1, Default::default());
        }
        self.0[index][why as usize] += 1;
    }

    fn iter(&self) -> impl Iterator<Item = (SiteId, Fallback, u64)> {
        let of_site = |(counts, site): (&[u64; Fallback::ALL.len()], u32)| {
            Fallback::ALL.iter().zip(*counts).map(move |(&why, count)| (SiteId(site), why, count))
        };
        self.0.iter().zip(0..).flat_map(of_site).filter(|&(.., count)| count > 0)
    }
}

impl State {
    /// The commonest first. Those for one kind of instruction and one reason count together.
    pub fn rank_fallbacks(&self, vm: &Vm) -> Vec<FallbackStats> {
        let handed_over = self.fallbacks.iter().map(|(site, why, count)| (site, why.to_string(), count));
        let exits = self.cache.exits.iter().filter(|exit| exit.taken > 0);
        let exits = exits.map(|exit| (exit.site, format!("it left, as {}", cause(exit.kind)), exit.taken));

        let mut by_reason: BTreeMap<(String, String), BTreeMap<String, u64>> = BTreeMap::new();
        for (site, reason, count) in handed_over.chain(exits) {
            let (instruction, place) = describe(vm, site);
            *by_reason.entry((instruction, reason)).or_default().entry(place).or_default() += count;
        }
        let summarize = |((instruction, reason), places): (_, BTreeMap<String, u64>)| FallbackStats {
            instruction,
            reason,
            count: places.values().sum(),
            mostly_at: places.into_iter().max_by_key(|&(_, count)| count).map(|(place, _)| place).unwrap_or_default(),
        };
        let mut ranked: Vec<FallbackStats> = by_reason.into_iter().map(summarize).collect();
        ranked.sort_by_key(|fallback| Reverse(fallback.count));
        ranked
    }
}

fn cause(kind: ExitKind) -> &'static str {
    match kind {
        ExitKind::Branch => "the region ends here",
        ExitKind::Guard | ExitKind::Miss => "a guard met a new type",
        ExitKind::Slow => "it met a case that its own code leaves out",
        ExitKind::Handover => "it changes frames",
        ExitKind::Interrupt => "a destructor, the collector or a limit was due",
        ExitKind::Call | ExitKind::Failed => "what it called threw, was suspended or gave a new type",
        ExitKind::Resumed => "a generator has yielded a reference",
        ExitKind::Overflow => "the stack had no room",
    }
}

/// The kind of instruction at a site, and its function and line.
fn describe(vm: &Vm, site: SiteId) -> (String, String) {
    let frame = vm.program.sites[site.0 as usize].frames.last().expect("a site has a frame");
    let func = vm.func(frame.func);
    let line = func.decl.lines[frame.pc as usize];
    (kind_of(&func.decl.code[frame.pc as usize]), format!("{}, line {line}", vm.func_name(func)))
}

fn kind_of(op: &Op) -> String {
    let member = match op.member() {
        None => return op.name().to_owned(),
        Some(Member::Elem(..) | Member::Append(_)) => "element",
        Some(Member::Prop(..)) => "property",
        Some(Member::Static(..)) => "static property",
        Some(Member::Global(_)) => "global",
        Some(Member::Var(_)) => "variable by name",
    };
    format!("{} {member}", op.name())
}
