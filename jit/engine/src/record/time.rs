//! Putting the sampler's stacks into a trace's words.
//!
//! To a program's author a built-in is one call, whatever PHP it is made of. So each run of built-in frames becomes
//! its outermost, and only tells what kind of time it was.

use std::collections::BTreeMap;

use howdah_runtime::Func;
use howdah_runtime::sampling::{self, Activity, NodeId, Sampler};
use howdah_trace::{Callee, Frame, Kind, Query, Sample};
use rustc_hash::FxHashMap;

use super::describe::Describer;
use crate::stats::milliseconds;

/// What a node of the sampler's has become.
#[derive(Clone, Copy, Default)]
struct Described {
    frame: u32,
    /// If it is inside a built-in, the kind of time that this spends.
    built_in: Option<Kind>,
    /// Whether it is a call that its frame's built-in has made, rather than a call of that one.
    is_inner: bool,
}

#[derive(Default)]
struct Tables {
    nodes: FxHashMap<NodeId, Described>,
    callees: FxHashMap<sampling::Callee, u32>,
    frames: FxHashMap<(u32, u32, u32), u32>,
}

fn kind_of_builtin(func: &Func) -> Kind {
    let is_named = |prefixes: &[&str]| prefixes.iter().any(|prefix| func.name.starts_with(prefix.as_bytes()));
    if is_named(&["Howdah\\db_"]) {
        Kind::Database
    } else if is_named(&["preg_", "mb_ereg", "mb_split"]) && !is_named(&["preg_quote", "preg_last_error"]) {
        Kind::Regex
    } else {
        Kind::BuiltIn
    }
}

impl Describer<'_> {
    /// Describes the time under one topic, or under all.
    pub(super) fn time(&mut self, sampler: &Sampler, topic: Option<u32>) {
        let is_wanted = |own: u32| topic.is_none_or(|topic| topic == own);
        let samples: BTreeMap<_, _> = sampler.samples.iter().filter(|(key, _)| is_wanted(key.topic)).collect();
        let mut tables = Tables::default();
        let mut merged: BTreeMap<(u32, Kind), sampling::Totals> = BTreeMap::new();
        for (key, totals) in samples {
            let node = key.node.map(|node| self.node(sampler, node, &mut tables)).unwrap_or_default();
            let kind = match (key.activity, node.built_in) {
                (Activity::Collecting, _) => Kind::Collecting,
                (Activity::Loading, _) => Kind::Loading,
                (Activity::Compiling, _) => Kind::Compiling,
                (Activity::Waiting, Some(Kind::Database)) => Kind::Database,
                (Activity::Waiting, _) => Kind::Waiting,
                (_, Some(kind)) => kind,
                (Activity::Builtin, None) => Kind::BuiltIn,
                (Activity::Compiled, None) => Kind::Compiled,
                (Activity::Interpreting, None) => Kind::Interpreted,
            };
            let sum = merged.entry((node.frame, kind)).or_default();
            sum.nanos += totals.nanos;
            sum.calls += if node.is_inner || key.activity != Activity::Builtin { 0 } else { totals.calls };
            sum.traffic += totals.traffic;
        }
        for ((frame, kind), sampling::Totals { nanos, calls, traffic }) in merged {
            let ms = milliseconds(nanos / 1000 * 1000);
            let sample = Sample { frame, kind, ms, calls, copied_bytes: traffic.copied, freed_bytes: traffic.freed };
            self.trace.time.samples.push(sample);
        }

        let mut queries: BTreeMap<_, u64> = BTreeMap::new();
        for (key, count) in sampler.queries.counts.iter().filter(|(key, _)| is_wanted(key.topic)) {
            *queries.entry((key.func, key.line, key.shape)).or_default() += count;
        }
        for ((func, line, shape), count) in queries {
            let function = self.id(func);
            let text = String::from_utf8_lossy(&sampler.queries.shapes[shape]).into_owned();
            self.trace.time.queries.push(Query { function, line, text, count });
        }
    }

    /// This recurses only as deep as a sampled stack goes.
    fn node(&mut self, sampler: &Sampler, id: NodeId, tables: &mut Tables) -> Described {
        if let Some(&described) = tables.nodes.get(&id) {
            return described;
        }
        let node = sampler.stacks.nodes[id as usize];
        let caller = node.caller.map(|caller| self.node(sampler, caller, tables)).unwrap_or_default();
        let built_in = match node.callee {
            sampling::Callee::Func(func) => Some(self.vm.func(func)).filter(|func| func.is_internal()),
            _ => None,
        };
        let inner = Described { is_inner: true, ..caller };
        let described = match (built_in, caller.built_in) {
            // A database's classes use regular expressions too, which are no concern of their user's.
            (Some(func), Some(_)) if kind_of_builtin(func) == Kind::Database => {
                Described { built_in: Some(Kind::Database), ..inner }
            }
            (Some(_), Some(_)) => inner,
            (Some(func), None) if func.is_hidden() => Described { built_in: Some(kind_of_builtin(func)), ..inner },
            (Some(func), None) => Described {
                frame: self.frame(caller.frame, node.callee, 0, tables),
                built_in: Some(kind_of_builtin(func)),
                is_inner: false,
            },
            (None, _) => {
                Described { frame: self.frame(caller.frame, node.callee, node.line, tables), ..Described::default() }
            }
        };
        tables.nodes.insert(id, described);
        described
    }

    fn frame(&mut self, caller: u32, callee: sampling::Callee, line: u32, tables: &mut Tables) -> u32 {
        let callee = *tables.callees.entry(callee).or_insert_with(|| {
            let described = self.callee(callee);
            self.trace.time.callees.push(described);
            self.trace.time.callees.len() as u32
        });
        *tables.frames.entry((caller, callee, line)).or_insert_with(|| {
            self.trace.time.frames.push(Frame { caller, callee, line });
            self.trace.time.frames.len() as u32
        })
    }

    fn callee(&mut self, callee: sampling::Callee) -> Callee {
        let named = |name: &str, is_built_in| Callee { name: name.to_owned(), function: 0, is_built_in };
        let id = match callee {
            sampling::Callee::LeftOut => return named("{outer frames}", false),
            // Its source is gone, so the line that ran it is the one to blame.
            sampling::Callee::Transient => return named("{eval}", true),
            sampling::Callee::Func(id) => id,
        };
        let func = self.vm.func(id);
        let name = self.func_name(func);
        if func.is_internal() { named(&name, true) } else { Callee { name, function: self.id(id), is_built_in: false } }
    }
}
