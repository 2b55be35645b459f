//! The ordinary causes of slowness, which show in where the time went rather than in what the JIT counted.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use crate::breakdown::{Amount, Breakdown, Part, Spent};
use crate::words::{bytes, counted, duration, number};
use crate::{Event, Id, Kind, Trace, total};

/// A cause is listed if it takes this share of the time, and this long.
const LEAST_SHARE: f64 = 0.01;
const LEAST_MS: f64 = 2.0;
/// Every program loads, compiles and starts in the interpreter. Those are causes only from this much on.
const LEAST_SHARE_OF_STARTING: f64 = 0.1;
const LEAST_MS_OF_STARTING: f64 = 100.0;
/// A built-in that was seen in so many calls is being called in a loop.
const MANY_CALLS: u64 = 10;
/// Code that copies this much, at this rate, does little else.
const LEAST_COPIED_BYTES: u64 = 16 << 20;
const LEAST_COPIED_BYTES_PER_MS: f64 = 50_000.0;
const MAX_FREEING_PER_COPYING: f64 = 1.5;

const SEARCHES: [&str; 2] = ["in_array", "array_search"];
const COPIES: [&str; 9] = [
    "array_merge",
    "array_merge_recursive",
    "array_replace",
    "array_slice",
    "array_splice",
    "array_unshift",
    "array_values",
    "array_keys",
    "array_reverse",
];
const DATABASE_PREFIXES: [&str; 4] = ["PDO", "Pdo\\", "mysqli", "SQLite3"];

pub(super) struct Causes<'a> {
    pub trace: &'a Trace,
    pub breakdown: &'a Breakdown,
}

/// The time of a line's own instructions, in either tier.
pub(super) fn running(spent: &Spent) -> Amount {
    spent.sum(|part| matches!(part.kind, Kind::Compiled | Kind::Interpreted))
}

fn is_heavy(bytes: u64, ms: f64) -> bool {
    bytes >= LEAST_COPIED_BYTES && bytes as f64 >= ms * LEAST_COPIED_BYTES_PER_MS
}

pub(super) fn is_copying(spent: &Spent) -> bool {
    is_heavy(running(spent).copied_bytes, running(spent).ms)
}

fn is_freeing(spent: &Spent) -> bool {
    !is_copying(spent) && is_heavy(running(spent).freed_bytes, running(spent).ms)
}

fn calls(amount: Amount) -> String {
    if amount.calls < MANY_CALLS { String::new() } else { format!(", in at least {}", counted(amount.calls, "call")) }
}

impl Causes<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (&place, spent) in self.breakdown.lines.iter().filter(|(_, spent)| self.matters(spent.own_ms)) {
            findings.extend(self.copying(place, spent));
            findings.extend(self.database(place, spent));
            findings.extend(self.built_ins(place, spent));
        }
        findings.extend(self.collecting());
        findings.retain(|finding| self.matters(finding.ms));

        let starting = self.loading().into_iter().chain(self.unrepaid()).chain(self.interpreted());
        let matters = |ms: f64| ms >= LEAST_MS_OF_STARTING && self.breakdown.share(ms) >= LEAST_SHARE_OF_STARTING;
        findings.extend(starting.filter(|finding| matters(finding.ms)));
        findings
    }

    fn matters(&self, ms: f64) -> bool {
        ms >= LEAST_MS && self.breakdown.share(ms) >= LEAST_SHARE
    }

    fn built_in(&self, part: Part) -> Option<&str> {
        Some(&self.trace.time.callee(part.built_in?)?.name)
    }

    fn is_database(&self, part: Part) -> bool {
        let is_of_database = |name: &str| DATABASE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        part.kind == Kind::Database || self.built_in(part).is_some_and(is_of_database)
    }

    /// The time of some copying, with its part of the time of the lines that free much and copy little. Each copy
    /// is freed somewhere. Those lines may do other work too, so only so much of their time counts.
    fn with_freeing(&self, copying: Amount) -> f64 {
        let mut freeing = Amount::default();
        for spent in self.breakdown.lines.values().filter(|spent| is_freeing(spent)) {
            freeing.add(running(spent));
        }
        let freed_elsewhere = copying.copied_bytes.saturating_sub(copying.freed_bytes);
        let share = (freed_elsewhere as f64 / freeing.freed_bytes.max(1) as f64).min(1.0);
        copying.ms + (freeing.ms * share).min(copying.ms * MAX_FREEING_PER_COPYING)
    }

    fn copying(&self, place: (Id, u32), spent: &Spent) -> Option<Finding> {
        if !is_copying(spent) {
            return None;
        }
        let copied_bytes = running(spent).copied_bytes;
        let ms = self.with_freeing(running(spent));
        let text = format!("a large array or string is copied again and again; {} in all", bytes(copied_bytes));
        let advice = "Writing to an array that another variable holds copies it, as does building a new array or \
            string from an old one. Change it in place: pass it by reference, or append with [] or .=.";
        Some(Finding::at(place, text, advice, ms))
    }

    fn database(&self, place: (Id, u32), spent: &Spent) -> Option<Finding> {
        let ms = Some(spent.sum(|part| self.is_database(part)).ms).filter(|&ms| ms > 0.0)?;
        let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
        for query in self.trace.time.queries.iter().filter(|query| (query.function, query.line) == place) {
            let count = counts.entry(&query.text).or_default();
            *count = count.saturating_add(query.count);
        }
        let requests = self.trace.outcome.served.as_ref().map_or(1, |served| served.requests.max(1));
        let all = total(counts.values().copied());
        let over = if requests > 1 { format!(" in {}", counted(requests, "request")) } else { String::new() };
        let Some((text, most)) = counts.into_iter().max_by_key(|&(_, count)| count) else {
            return Some(Finding::at(place, "the time goes to the database".to_owned(), SLOW_QUERY, ms));
        };
        let queries = format!("{} {}", number(all), if all == 1 { "query" } else { "queries" });
        Some(if most / requests >= MANY_CALLS {
            let among = if most < all { format!(", of {queries}") } else { String::new() };
            let text = format!("one query is sent {}{over}{among}: {text}", counted(most, "time"));
            Finding::at(place, text, "Fetch or write all of the rows at once, with IN, a join or one transaction.", ms)
        } else {
            Finding::at(place, format!("the time goes to the database, for {queries}{over}"), SLOW_QUERY, ms)
        })
    }

    fn built_ins(&self, place: (Id, u32), spent: &Spent) -> impl Iterator<Item = Finding> {
        let parts = spent.parts.iter().filter(|(part, _)| !self.is_database(**part));
        parts.filter_map(move |(&part, &amount)| {
            let name = self.built_in(part)?;
            let is_in_loop = amount.calls >= MANY_CALLS;
            let is_copy = is_in_loop && COPIES.contains(&name);
            let (clause, advice) = match part.kind {
                Kind::Waiting => {
                    ("waits", "No engine can speed that up. Wait less often, or for several things at once.")
                }
                Kind::Regex => (
                    "takes long to match its regex",
                    "A pattern that can match the same text in many ways, such as (a+)+ or .*.*, backtracks through \
                    them all. Anchor it, and make its parts exclusive or possessive.",
                ),
                _ if is_in_loop && SEARCHES.contains(&name) => (
                    "does a linear search each time",
                    "Keep the values as the keys of an array, and look them up with isset().",
                ),
                _ if is_copy => (
                    "copies its array each time",
                    "In a loop, that takes quadratic time. Append with [], or collect the parts and join them once.",
                ),
                _ => ("takes the time", "The JIT can't speed a built-in up. Call it less often, or on less data."),
            };
            let ms = match is_copy {
                // The line frees the array that the copy replaces, which may take far longer than copying it.
                true if is_freeing(spent) => amount.ms + running(spent).ms,
                true => self.with_freeing(amount),
                false => amount.ms,
            };
            Some(Finding::at(place, format!("{name}() {clause}{}", calls(amount)), advice, ms))
        })
    }

    /// All the time of one kind that some functions' lines have, and the line that has most.
    fn spread(&self, kind: Kind, is_wanted: impl Fn(Id, &Spent) -> bool) -> Option<((Id, u32), f64)> {
        let lines = self.breakdown.lines.iter().filter(|((function, _), spent)| is_wanted(*function, spent));
        // Several functions may share a line of source, as the copies of a closure or of a trait's method do.
        let mut by_source = BTreeMap::new();
        for (&(function, line), spent) in lines {
            let source = self.trace.function(function).map(|function| function.source);
            let (_, ms) = by_source.entry((source, line)).or_insert(((function, line), 0.0));
            *ms += spent.sum(|part| part.kind == kind).ms;
        }
        let &(most, _) = by_source.values().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((most, by_source.values().map(|(_, ms)| ms).sum()))
    }

    fn collecting(&self) -> Option<Finding> {
        let (place, ms) = self.spread(Kind::Collecting, |_, _| true)?;
        let text = "the cycle collector takes the time, more of it here than on any other line".to_owned();
        Some(Finding::at(place, text, "Keep fewer objects alive, or call gc_disable() while they are made.", ms))
    }

    fn loading(&self) -> Option<Finding> {
        let (place, ms) = self.spread(Kind::Loading, |_, _| true)?;
        let text = "finding and parsing source takes the time, more of it here than on any other line".to_owned();
        Some(Finding::at(place, text, "Load less, or serve the program with -S, which parses each file once.", ms))
    }

    /// Compiled code saves a few times its own time at best, so compiling that took longer than that was a loss.
    fn unrepaid(&self) -> Option<Finding> {
        let times = |id: Id| {
            let spent = &self.breakdown.functions[&id];
            [Kind::Compiling, Kind::Compiled].map(|kind| spent.sum(|part| part.kind == kind).ms)
        };
        let is_loss = |&id: &Id| times(id)[0] > 3.0 * times(id)[1];
        let losses: BTreeSet<Id> = self.breakdown.functions.keys().copied().filter(is_loss).collect();
        let (place, ms) = self.spread(Kind::Compiling, |function, _| losses.contains(&function))?;
        let others = losses.len() as u64 - 1;
        let text = format!(
            "compiling {}{} didn't repay itself: the code then ran for {}",
            self.trace.function_name(place.0),
            if others > 0 { format!(" and {}", counted(others, "other function")) } else { String::new() },
            duration(losses.iter().map(|&id| times(id)[1]).sum())
        );
        let advice = "Raise jit.warm or jit.payback, and leave jit.sync and eager mode off. Recording slows compiling.";
        Some(Finding::at(place, text, advice, ms))
    }

    fn interpreted(&self) -> impl Iterator<Item = Finding> {
        let candidates = self.breakdown.functions.iter().filter(|(_, spent)| spent.own_ms >= LEAST_MS_OF_STARTING);
        candidates.filter_map(|(&id, _)| {
            let function = self.trace.function(id).filter(|function| !function.uncompiled.is_empty())?;
            let (place, ms) = self.spread(Kind::Interpreted, |own, spent| own == id && !is_copying(spent))?;
            let text = format!("the interpreter runs {}, which {}", function.name, function.uncompiled);
            let advice = "Compiled code is usually a few times as fast.";
            Some(Finding::at(place, text, advice, ms)).filter(|_| !self.has_failed(id))
        })
    }

    fn has_failed(&self, function: Id) -> bool {
        self.trace.timeline.iter().any(|event| event.function == function && event.kind == Event::FAILED)
    }

    /// These are listed however little they cost, with the time that their functions then spent in the interpreter.
    pub fn failures(&self) -> impl Iterator<Item = Finding> {
        let mut details: BTreeMap<Id, &str> = BTreeMap::new();
        for event in self.trace.timeline.iter().filter(|event| event.kind == Event::FAILED) {
            let detail = details.entry(event.function).or_default();
            *detail = (*detail).max(&event.detail);
        }
        details.into_iter().filter_map(|(id, detail)| {
            let function = self.trace.function(id).filter(|function| !self.trace.is_built_in(function))?;
            let spread = self.spread(Kind::Interpreted, |own, _| own == id);
            let (place, ms) = spread.unwrap_or(((id, function.first_line), 0.0));
            let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
            let text = format!("the compiler failed on {}{detail}, so the interpreter runs it", function.name);
            let advice = "A system may forbid generated code, as systemd's MemoryDenyWriteExecute does. Otherwise this \
                is a bug in Howdah: please report it, with this trace.";
            Some(Finding::at(place, text, advice, ms))
        })
    }
}

const SLOW_QUERY: &str = "Ask for less, or see with EXPLAIN whether an index is missing.";
