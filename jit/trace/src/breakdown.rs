//! A trace's time, added up by kind, by function and by line.
//!
//! A line's **own** time is all that passes while it is the innermost of the program's lines, so that includes the
//! built-ins that it calls. Its **total** adds the program's functions that it calls, and counts recursion once.

use std::collections::BTreeMap;

use crate::{Id, Kind, Sample, Time};

#[derive(Debug, Default)]
pub struct Breakdown {
    pub ms: f64,
    pub kinds: BTreeMap<Kind, f64>,
    pub functions: BTreeMap<Id, Spent>,
    /// By function and line.
    pub lines: BTreeMap<(Id, u32), Spent>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spent {
    pub own_ms: f64,
    pub total_ms: f64,
    /// What its own time is made of.
    pub parts: BTreeMap<Part, Amount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub kind: Kind,
    /// The number of the built-in that it was spent in.
    pub built_in: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub ms: f64,
    /// See [`crate::Sample::calls`].
    pub calls: u64,
    pub copied_bytes: u64,
    pub freed_bytes: u64,
}

/// The line whose own time a frame's is, and the built-in that this has called.
#[derive(Clone, Copy)]
struct Owner {
    line: (Id, u32),
    built_in: Option<u32>,
}

impl Amount {
    pub fn add(&mut self, more: Self) {
        self.ms += more.ms;
        self.calls = self.calls.saturating_add(more.calls);
        self.copied_bytes = self.copied_bytes.saturating_add(more.copied_bytes);
        self.freed_bytes = self.freed_bytes.saturating_add(more.freed_bytes);
    }
}

impl Spent {
    fn add_own(&mut self, part: Part, amount: Amount) {
        self.own_ms += amount.ms;
        self.parts.entry(part).or_default().add(amount);
    }

    /// Adds another's time, which must not overlap.
    pub fn add(&mut self, other: &Self) {
        other.parts.iter().for_each(|(&part, &amount)| self.add_own(part, amount));
        self.total_ms += other.total_ms;
    }

    /// The sum of the parts that meet a test.
    pub fn sum(&self, is_wanted: impl Fn(Part) -> bool) -> Amount {
        let mut sum = Amount::default();
        self.parts.iter().filter(|(part, _)| is_wanted(**part)).for_each(|(_, &amount)| sum.add(amount));
        sum
    }

    /// The parts that took any time, the largest first.
    pub fn ranked_parts(&self) -> Vec<(Part, f64)> {
        let mut parts: Vec<_> = self.parts.iter().map(|(&part, amount)| (part, amount.ms)).collect();
        parts.retain(|&(_, ms)| ms > 0.0);
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        parts
    }
}

impl Part {
    pub fn name(self, time: &Time) -> String {
        match self.built_in.and_then(|number| time.callee(number)) {
            Some(callee) if self.kind == Kind::BuiltIn => format!("{}()", callee.name),
            Some(callee) => format!("{} in {}()", self.kind.name(), callee.name),
            None => self.kind.name().to_owned(),
        }
    }
}

impl Breakdown {
    pub fn of(time: &Time) -> Self {
        let mut breakdown = Self::default();
        let owners = owners(time);
        let mut totals = vec![0.0; time.frames.len() + 1];
        for sample in time.sound_samples() {
            let Sample { calls, copied_bytes, freed_bytes, .. } = *sample;
            let amount = Amount { ms: sample.ms(), calls, copied_bytes, freed_bytes };
            breakdown.ms += amount.ms;
            *breakdown.kinds.entry(sample.kind).or_default() += amount.ms;
            totals[sample.frame as usize] += amount.ms;
            let Some(Owner { line, built_in }) = owners[sample.frame as usize] else { continue };
            let is_its_work = matches!(sample.kind, Kind::BuiltIn | Kind::Regex | Kind::Database | Kind::Waiting);
            let part = Part { kind: sample.kind, built_in: built_in.filter(|_| is_its_work) };
            breakdown.lines.entry(line).or_default().add_own(part, amount);
            breakdown.functions.entry(line.0).or_default().add_own(part, amount);
        }
        for (number, frame) in time.numbered_frames().rev() {
            totals[frame.caller as usize] += totals[number as usize];
        }
        breakdown.add_totals(time, &totals);
        breakdown
    }

    /// Walks the tree of calls, and counts each frame that has no frame of the same function, or line, above it.
    fn add_totals(&mut self, time: &Time, totals: &[f64]) {
        let mut callees = vec![Vec::new(); totals.len()];
        time.numbered_frames().for_each(|(number, frame)| callees[frame.caller as usize].push(number));
        // How many frames of each function, and at each of its lines, the walk is inside.
        let mut depths: BTreeMap<(Id, Option<u32>), u32> = BTreeMap::new();
        let mut steps: Vec<(u32, bool)> = callees[0].iter().map(|&number| (number, true)).collect();
        while let Some((number, is_entering)) = steps.pop() {
            if is_entering {
                steps.push((number, false));
                steps.extend(callees[number as usize].iter().map(|&callee| (callee, true)));
            }
            let frame = &time.frames[number as usize - 1];
            let Some(function) = time.callee(frame.callee).map(|it| it.function).filter(|&id| id != 0) else {
                continue;
            };
            for line in [None, Some(frame.line)] {
                let depth = depths.entry((function, line)).or_default();
                if is_entering && *depth == 0 {
                    let spent = match line {
                        None => self.functions.entry(function).or_default(),
                        Some(line) => self.lines.entry((function, line)).or_default(),
                    };
                    spent.total_ms += totals[number as usize];
                }
                *depth = if is_entering { *depth + 1 } else { *depth - 1 };
            }
        }
    }

    pub fn share(&self, ms: f64) -> f64 {
        if self.ms > 0.0 { ms / self.ms } else { 0.0 }
    }

    /// The kinds that took any time, the largest first.
    pub fn ranked_kinds(&self) -> Vec<(Kind, f64)> {
        let mut kinds: Vec<_> = self.kinds.iter().map(|(&kind, &ms)| (kind, ms)).filter(|&(_, ms)| ms > 0.0).collect();
        kinds.sort_by(|a, b| b.1.total_cmp(&a.1));
        kinds
    }

    /// The functions by their own time, the largest first.
    pub fn ranked_functions(&self) -> Vec<(Id, &Spent)> {
        let mut functions: Vec<_> = self.functions.iter().map(|(&id, spent)| (id, spent)).collect();
        functions.sort_by(|a, b| b.1.own_ms.total_cmp(&a.1.own_ms).then(b.1.total_ms.total_cmp(&a.1.total_ms)));
        functions
    }

    pub fn lines_of(&self, function: Id) -> impl Iterator<Item = (u32, &Spent)> {
        self.lines.range((function, 0)..=(function, u32::MAX)).map(|(&(_, line), spent)| (line, spent))
    }
}

/// By the frames' numbers.
fn owners(time: &Time) -> Vec<Option<Owner>> {
    let mut owners: Vec<Option<Owner>> = vec![None];
    for (_, frame) in time.numbered_frames() {
        let callers = owners[frame.caller as usize];
        owners.push(time.callee(frame.callee).and_then(|callee| match callee.function {
            0 if callee.is_built_in => callers.map(|it| Owner { built_in: it.built_in.or(Some(frame.callee)), ..it }),
            0 => None,
            function => Some(Owner { line: (function, frame.line), built_in: None }),
        }));
    }
    owners
}
