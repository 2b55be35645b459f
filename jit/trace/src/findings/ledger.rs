//! Charging each thing that a translation counted, and would rather not have done, to a line and a cause.

use std::collections::{BTreeMap, BTreeSet};

use super::plain::{operation, plain_type, subject};
use crate::words::listed;
use crate::{Bytecode, Exit, Id, Place, Trace, Translation, total};

/// Rough costs in nanoseconds. They tell what is noise, and rank the findings of a trace that has no time.
const UNLINKED_EXIT: f64 = 150.0;
const LINKED_EXIT: f64 = 8.0;
const INTERPRETED: f64 = 40.0;
const HELPER: f64 = 15.0;
const CALL: f64 = 5.0;
const FAILED_GUARD: f64 = 2.0;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    /// This, in words, changes its type.
    Varies(String),
    /// A clause, and advice.
    Other(String, &'static str),
}

#[derive(Default)]
pub(super) struct Tally {
    pub types: BTreeSet<String>,
    /// By the noun for what was counted.
    pub counts: BTreeMap<&'static str, u64>,
    pub nanos: f64,
    /// The translation that it cost most in, after that cost.
    pub dearest: Option<(f64, Id)>,
}

struct Ledger<'a> {
    trace: &'a Trace,
    tallies: BTreeMap<(Id, u32, Cause), Tally>,
}

/// By function, line and cause.
pub(super) fn tally(trace: &Trace) -> BTreeMap<(Id, u32, Cause), Tally> {
    let mut ledger = Ledger { trace, tallies: BTreeMap::new() };
    for translation in &trace.translations {
        translation.exits.iter().for_each(|exit| ledger.exit(translation, exit));
        ledger.chains(translation);
        ledger.fallbacks(translation);
        ledger.calls(translation);
    }
    ledger.tallies
}

impl<'a> Ledger<'a> {
    fn bytecode(&self, translation: &Translation, place: Place) -> Option<&'a Bytecode> {
        self.trace.function(translation.region(place.region)?.function)?.at(place.pc)
    }

    /// The types of a location that any block at a place was selected for.
    fn types_met(&self, translation: &Translation, place: Place, location: &str) -> Vec<String> {
        let Some(region) = translation.region(place.region) else { return Vec::new() };
        let others = self.trace.translations_of(region.function).filter_map(|it| Some(&it.regions.first()?.graph));
        let graphs = others.chain(self.trace.function(region.function).map(|it| &it.profile)).chain([&region.graph]);
        let guards = graphs.flat_map(|graph| graph.chain(place.pc)).flat_map(|block| &block.guards);
        guards
            .filter(|guard| guard.location == location && !guard.is_within)
            .map(|guard| plain_type(&guard.live))
            .collect()
    }

    /// Charges the nearest line that the program's author wrote.
    fn charge(
        &mut self,
        (translation, place): (&Translation, Place),
        cause: Cause,
        (count, noun): (u64, &'static str),
        nanos: f64,
    ) -> Option<&mut Tally> {
        let trace = self.trace;
        let function_at = |place: Place| trace.function(translation.region(place.region)?.function);
        let is_authored = |place: &Place| function_at(*place).is_none_or(|function| !trace.is_built_in(function));
        let authored = translation.nest(place).find(is_authored)?;
        let function = function_at(authored).filter(|_| count > 0)?;
        let tally = self.tallies.entry((function.id, function.line_of(authored.pc)?, cause)).or_default();
        let sum = tally.counts.entry(noun).or_default();
        *sum = sum.saturating_add(count);
        tally.nanos += nanos;
        if tally.dearest.is_none_or(|(dearest, ..)| nanos > dearest) {
            tally.dearest = Some((nanos, translation.id));
        }
        Some(tally)
    }

    fn exit(&mut self, translation: &Translation, exit: &Exit) {
        let other = |clause: &str, advice| Cause::Other(clause.to_owned(), advice);
        // A check that a guard was merged into stays with the line that made the value.
        let guard = translation.guard_of(exit).filter(|guard| !guard.is_within && exit.location.is_some());
        let cause = match (&*exit.kind, &*exit.op, &exit.location) {
            ("interrupt", ..) => other(
                "compiled code stops for a destructor or the cycle collector",
                "Keep objects that have destructors, and cycles, out of hot loops.",
            ),
            (_, _, Some(location)) => Cause::Varies(subject(location)),
            ("branch", ..) => other(
                "control leaves the compiled region here",
                "The path was cold while the code was profiled, or the selector ends regions here.",
            ),
            ("call" | "failed", ..) => other(
                "a call throws, suspends or returns an unexpected type",
                "Exceptions and fibers unwind through the interpreter. Keep them off hot paths.",
            ),
            ("overflow", ..) => other(
                "recursion goes deeper than compiled code has stack for",
                "The frames move to the interpreter's stack each time. A loop avoids that.",
            ),
            ("guard" | "miss", ..) => Cause::Varies("a value here".to_owned()),
            (_, "Check", _) => Cause::Varies("a value that is read here".to_owned()),
            (_, "Checked", _) => other(
                "integer arithmetic overflows into a float",
                "Keep the result in range, with a mask or a modulus, or use floats throughout.",
            ),
            (_, "InBounds", _) => other(
                "an index is outside its list or string",
                "Reading or writing past the end takes the slow path. Fill the list first.",
            ),
            _ => {
                let doing = self.bytecode(translation, exit.at).map_or("an instruction".to_owned(), operation);
                other(
                    &format!("{doing} meets a case that its compiled code doesn't cover"),
                    "The interpreter takes over from there.",
                )
            }
        };
        let place = Place { pc: guard.map_or(exit.at.pc, |guard| guard.demanded_by), ..exit.at };
        let nanos =
            exit.unlinked as f64 * UNLINKED_EXIT + exit.count.saturating_sub(exit.unlinked) as f64 * LINKED_EXIT;
        let rivals = exit.location.as_ref().map(|location| self.types_met(translation, exit.at, location));
        if let Some(tally) = self.charge((translation, place), cause, (exit.count, "exit"), nanos) {
            let wanted = guard.map(|guard| &guard.live).or(exit.wanted.as_ref().filter(|ty| !ty.contains('|')));
            tally.types.extend(wanted.into_iter().chain(&exit.found).map(|ty| plain_type(ty)));
            tally.types.extend(rivals.into_iter().flatten());
        }
    }

    /// Guards that fail without an exit, because another block of their chain takes over.
    fn chains(&mut self, translation: &Translation) {
        for (start, block) in translation.blocks() {
            for guard in block.guards.iter().filter(|guard| guard.failures > 0) {
                let is_its = |exit: &&Exit| translation.guard_of(exit).is_some_and(|its| std::ptr::eq(its, guard));
                let exits = total(translation.exits.iter().filter(is_its).map(|exit| exit.count));
                let count = guard.failures.saturating_sub(exits);
                let (place, cause) =
                    (Place { pc: guard.demanded_by, ..start }, Cause::Varies(subject(&guard.location)));
                let (rivals, nanos) =
                    (self.types_met(translation, start, &guard.location), count as f64 * FAILED_GUARD);
                if let Some(tally) = self.charge((translation, place), cause, (count, "failed guard"), nanos) {
                    tally.types.extend(rivals);
                }
            }
        }
    }

    fn fallbacks(&mut self, translation: &Translation) {
        for fallback in &translation.fallbacks {
            let Some(bytecode) = self.bytecode(translation, fallback.at) else { continue };
            let guards = translation.block(fallback.at).into_iter().flat_map(|block| &block.guards);
            let operands = guards.filter(|guard| bytecode.text.split(' ').any(|word| word == guard.location));
            let operands: Vec<String> =
                operands.map(|it| format!("{} is {}", it.location, plain_type(&it.live))).collect();
            let given = if operands.is_empty() { String::new() } else { format!(" when {}", listed(&operands, "and")) };
            let (how, advice, nanos) = match fallback.is_interpreted {
                true => ("is left to the interpreter", "The JIT has no code for this case of it.", INTERPRETED),
                false => ("takes the slow path", "Convert its operands to one type beforehand, once.", HELPER),
            };
            let cause = Cause::Other(format!("{} {how}{given}", operation(bytecode)), advice);
            self.charge((translation, fallback.at), cause, (fallback.runs, "time"), fallback.runs as f64 * nanos);
        }
    }

    fn calls(&mut self, translation: &Translation) {
        for call in &translation.calls {
            let Some(refusal) = &call.refusal else { continue };
            let callee = call.callee.as_ref().map_or_else(String::new, |callee| format!(" to {callee}"));
            let rule = call.rule.as_ref().map_or_else(String::new, |rule| format!(": {rule}"));
            let cause = Cause::Other(
                format!("the call{callee} is not inlined ({refusal}{rule})"),
                "Small functions inline best, at a call that always reaches the same one.",
            );
            self.charge((translation, call.at), cause, (call.runs, "call"), call.runs as f64 * CALL);
        }
    }
}
