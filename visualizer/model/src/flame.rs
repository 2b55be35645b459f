//! The flame graph: each stack's time, with calls from different lines of one function taken together.

use std::collections::BTreeMap;

use howdah_trace::{Id, Kind, Time};

/// One box. Its callees lie under it, the dearest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flame {
    pub name: String,
    /// The index of its caller's. The root, which is first, has its own.
    pub caller: usize,
    pub depth: usize,
    /// Where it starts, on a scale that the root spans.
    pub start_ms: f64,
    pub ms: f64,
    /// The part of that which has no box under it.
    pub own_ms: f64,
    /// What most of that part is, or else most of the dearest callee's time.
    pub kind: Kind,
    /// Its function, unless it is a built-in or stands for something else.
    pub function: Option<Id>,
    /// The function and line that most of its time is on. For a built-in, that is where it is called.
    pub line: Option<(Id, u32)>,
}

/// What tells a box from its siblings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Callee(u32),
    /// Work that the engine does for a function.
    Service(Kind),
}

#[derive(Default)]
struct Tally {
    kinds: BTreeMap<Kind, f64>,
    lines: BTreeMap<(Id, u32), f64>,
}

#[derive(Default)]
struct Builder {
    flames: Vec<Flame>,
    tallies: Vec<Tally>,
    indexes: BTreeMap<(usize, Key), usize>,
}

fn largest<K: Copy>(amounts: &BTreeMap<K, f64>) -> Option<K> {
    amounts.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&key, _)| key)
}

impl Builder {
    fn under(&mut self, caller: usize, key: Key, name: &str, function: Option<Id>) -> usize {
        *self.indexes.entry((caller, key)).or_insert_with(|| {
            let depth = self.flames[caller].depth + 1;
            self.flames.push(Flame { name: name.to_owned(), caller, depth, function, ..Flame::default() });
            self.tallies.push(Tally::default());
            self.flames.len() - 1
        })
    }

    /// Adds each box's time to its caller's, and lays the boxes out. Each comes after its caller.
    fn finish(mut self) -> Vec<Flame> {
        let flames = &mut self.flames;
        let mut callees = vec![Vec::new(); flames.len()];
        for index in (0..flames.len()).rev() {
            callees[index].sort_by(|&a: &usize, &b: &usize| flames[b].ms.total_cmp(&flames[a].ms));
            let inherited = callees[index].first().map(|&dearest| flames[dearest].kind);
            let flame = &mut flames[index];
            flame.ms += flame.own_ms;
            flame.kind = largest(&self.tallies[index].kinds).or(inherited).unwrap_or_default();
            flame.line = largest(&self.tallies[index].lines);
            let (caller, ms) = (flame.caller, flame.ms);
            if index > 0 {
                flames[caller].ms += ms;
                callees[caller].push(index);
            }
        }
        for (index, callees) in callees.iter().enumerate() {
            let mut start_ms = flames[index].start_ms;
            for &callee in callees {
                flames[callee].start_ms = start_ms;
                start_ms += flames[callee].ms;
            }
        }
        self.flames
    }
}

pub fn flames(time: &Time) -> Vec<Flame> {
    let root = Flame { name: "all".to_owned(), ..Flame::default() };
    let mut builder = Builder { flames: vec![root], tallies: vec![Tally::default()], ..Builder::default() };
    // By each frame's number: its box, and the innermost line that it is on or under.
    let mut places: Vec<(usize, Option<(Id, u32)>)> = vec![(0, None)];
    for (_, frame) in time.numbered_frames() {
        let (caller, callers_line) = places[frame.caller as usize];
        let callee = time.callee(frame.callee);
        let function = callee.map(|callee| callee.function).filter(|&id| id != 0);
        let index = builder.under(caller, Key::Callee(frame.callee), callee.map_or("", |it| &it.name), function);
        let inherited = callers_line.filter(|_| callee.is_some_and(|callee| callee.is_built_in));
        places.push((index, function.map(|function| (function, frame.line)).or(inherited)));
    }

    let mut totals = vec![0.0; places.len()];
    for sample in time.sound_samples() {
        let (mut index, line) = places[sample.frame as usize];
        if matches!(sample.kind, Kind::Collecting | Kind::Loading | Kind::Compiling) {
            index = builder.under(index, Key::Service(sample.kind), &format!("({})", sample.kind.name()), None);
            if let Some(line) = line {
                *builder.tallies[index].lines.entry(line).or_default() += sample.ms();
            }
        }
        builder.flames[index].own_ms += sample.ms();
        *builder.tallies[index].kinds.entry(sample.kind).or_default() += sample.ms();
        totals[sample.frame as usize] += sample.ms();
    }
    for (number, frame) in time.numbered_frames().rev() {
        let total = totals[number as usize];
        totals[frame.caller as usize] += total;
        if let (index, Some(line)) = places[number as usize] {
            *builder.tallies[index].lines.entry(line).or_default() += total;
        }
    }
    builder.finish()
}

/// The boxes to draw when one fills the width: its callers, itself, and what is under it and wide enough to see.
/// Each has its index, and its left edge and its width as shares of the whole.
pub fn in_sight(flames: &[Flame], widest: usize, least_width: f64) -> Vec<(usize, f64, f64)> {
    let Some(whole) = flames.get(widest).filter(|whole| whole.ms > 0.0) else { return Vec::new() };
    let callers = std::iter::successors(Some(widest), |&index| (index > 0).then(|| flames[index].caller));
    let mut shown: Vec<_> = callers.map(|index| (index, 0.0, 1.0)).collect();
    shown.reverse();
    let mut is_under = vec![false; flames.len()];
    is_under[widest] = true;
    for (index, flame) in flames.iter().enumerate().skip(widest + 1) {
        let width = flame.ms / whole.ms;
        is_under[index] = is_under[flame.caller] && width >= least_width;
        if is_under[index] {
            shown.push((index, (flame.start_ms - whole.start_ms) / whole.ms, width));
        }
    }
    shown
}
