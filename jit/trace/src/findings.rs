//! What held a program back, in words for someone who knows PHP and not this JIT.
//!
//! Each thing that a translation counted, and would rather not have done, is charged to a line and a cause.

use std::collections::{BTreeMap, BTreeSet};

use crate::words::{counted, duration, listed};
use crate::{Bytecode, Event, Exit, Id, Place, Trace, Translation, total};

/// Rough costs in nanoseconds. They only rank findings against each other.
const UNLINKED_EXIT: f64 = 150.0;
const LINKED_EXIT: f64 = 8.0;
const INTERPRETED: f64 = 40.0;
const HELPER: f64 = 15.0;
const CALL: f64 = 5.0;
const FAILED_GUARD: f64 = 2.0;
/// What it takes to compile a function again.
const RECOMPILATION: f64 = 1e6;
/// A finding that costs less than this is noise.
const NEGLIGIBLE: f64 = 20_000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The function whose source has the line.
    pub function: Id,
    pub line: u32,
    /// Where it is in the translation that it cost most.
    pub site: Option<(Id, Place)>,
    /// What is wrong and how often, without the line.
    pub text: String,
    pub advice: &'static str,
    pub estimated_ms: f64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// This, in words, changes its type.
    Varies(String),
    /// A clause, and advice.
    Other(String, &'static str),
}

#[derive(Default)]
struct Tally {
    types: BTreeSet<String>,
    /// By the noun for what was counted.
    counts: BTreeMap<&'static str, u64>,
    nanos: f64,
    dearest: Option<(f64, Id, Place)>,
}

struct Ledger<'a> {
    trace: &'a Trace,
    tallies: BTreeMap<(Id, u32, Cause), Tally>,
}

/// The findings, dearest first.
pub fn of(trace: &Trace) -> Vec<Finding> {
    let mut ledger = Ledger { trace, tallies: BTreeMap::new() };
    for translation in &trace.translations {
        translation.exits.iter().for_each(|exit| ledger.exit(translation, exit));
        ledger.chains(translation);
        ledger.fallbacks(translation);
        ledger.calls(translation);
    }
    let tallies = ledger.tallies.into_iter().filter(|(_, tally)| tally.nanos >= NEGLIGIBLE);
    let mut findings: Vec<Finding> = tallies.map(|(key, tally)| finding(key, tally)).collect();
    findings.extend(recompilations(trace));
    findings.sort_by(|a, b| b.estimated_ms.total_cmp(&a.estimated_ms));
    findings
}

/// How the run went as a whole.
pub fn summary(trace: &Trace) -> String {
    let installed = || trace.translations.iter().filter(|translation| translation.is_installed);
    let functions: BTreeSet<Id> = installed().map(|translation| translation.function).collect();
    let compiled = match functions.len() as u64 {
        _ if trace.settings.is_empty() => "The JIT was off".to_owned(),
        0 if trace.translations.is_empty() => "Nothing ran often enough to be compiled".to_owned(),
        0 => "It ended before any compiled code was ready".to_owned(),
        count => format!(
            "{} became {}, which took {} to compile",
            counted(count, "function"),
            counted(installed().count() as u64, "translation"),
            duration(trace.outcome.compile_ms)
        ),
    };
    format!(
        "The script ran for {}. {compiled}. The interpreter ran {}.",
        duration(trace.outcome.ms),
        counted(trace.outcome.interpreted_instructions, "instruction")
    )
}

impl Finding {
    /// The text of its line.
    pub fn source_line<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        let source = trace.source(trace.function(self.function)?.source)?;
        source.lines().find(|(line, _)| *line == self.line).map(|(_, text)| text.trim())
    }

    /// The line, and its file unless that is the script.
    pub fn location(&self, trace: &Trace) -> String {
        let source = trace.function(self.function).and_then(|function| trace.source(function.source));
        match source.filter(|source| trace.sources.first().is_some_and(|script| script.path != source.path)) {
            Some(source) if source.is_built_in => format!("{}()", trace.function_name(self.function)),
            Some(source) => format!("{} line {}", source.file_name(), self.line),
            None => format!("line {}", self.line),
        }
    }
}

fn finding((function, line, cause): (Id, u32, Cause), tally: Tally) -> Finding {
    let (clause, advice) = match cause {
        Cause::Other(clause, advice) => (clause, advice),
        Cause::Varies(subject) => {
            let types: Vec<String> = tally.types.iter().map(|ty| format!("sometimes {ty}")).collect();
            let how = if types.len() > 1 { format!("is {}", listed(&types, "and")) } else { "changes type".to_owned() };
            (format!("{subject} {how}"), "Code is compiled for each type that it meets. One type needs one test.")
        }
    };
    let counts: Vec<String> = tally.counts.iter().map(|(noun, &count)| counted(count, noun)).collect();
    Finding {
        function,
        line,
        site: tally.dearest.map(|(_, translation, place)| (translation, place)),
        text: format!("{clause}; {}", listed(&counts, "and")),
        advice,
        estimated_ms: tally.nanos / 1e6,
    }
}

fn recompilations(trace: &Trace) -> impl Iterator<Item = Finding> {
    trace.functions.iter().filter_map(|function| {
        let events = trace.timeline.iter().filter(|it| it.function == function.id && it.kind == Event::RECOMPILING);
        let count = Some(events.count() as u64).filter(|&count| count > 1)?;
        Some(Finding {
            function: function.id,
            line: function.first_line,
            site: None,
            text: format!("{} kept leaving its compiled code; {}", function.name, counted(count, "recompilation")),
            advice: "Its behaviour changed after it was profiled. A function for each phase is compiled once.",
            estimated_ms: count as f64 * RECOMPILATION / 1e6,
        })
    })
}

/// A location of the guard map, as PHP's source has it.
fn subject(location: &str) -> String {
    match location {
        "context" | "bound" => "$this".to_owned(),
        "base" => "the array or object being indexed".to_owned(),
        _ if location.starts_with("func(") => "the closure being called".to_owned(),
        _ if location.trim_start_matches('*').starts_with('$') => location.trim_start_matches('*').to_owned(),
        _ => "a value in this expression".to_owned(),
    }
}

/// A type of the compiler's, as PHP's manual has it.
fn plain_type(ty: &str) -> String {
    let part = |part: &str| match part {
        "packed" => "a list".to_owned(),
        "hash" => "an array with keys".to_owned(),
        "uninit" => "undefined".to_owned(),
        "ref" => "a reference".to_owned(),
        _ => ["object#", "func=", "class="].iter().find_map(|it| part.strip_prefix(it)).unwrap_or(part).to_owned(),
    };
    ty.split('|').map(part).collect::<Vec<_>>().join("|")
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
        guards.filter(|guard| guard.location == location).map(|guard| plain_type(&guard.live)).collect()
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
        let is_authored = |place: &Place| {
            function_at(*place).and_then(|function| trace.source(function.source)).is_none_or(|it| !it.is_built_in)
        };
        let authored = translation.nest(place).find(is_authored).unwrap_or(place);
        let function = function_at(authored).filter(|_| count > 0)?;
        let tally = self.tallies.entry((function.id, function.line_of(authored.pc)?, cause)).or_default();
        let sum = tally.counts.entry(noun).or_default();
        *sum = sum.saturating_add(count);
        tally.nanos += nanos;
        if tally.dearest.is_none_or(|(dearest, ..)| nanos > dearest) {
            tally.dearest = Some((nanos, translation.id, place));
        }
        Some(tally)
    }

    fn exit(&mut self, translation: &Translation, exit: &Exit) {
        let other = |clause: &str, advice| Cause::Other(clause.to_owned(), advice);
        let guards = translation.block(exit.at).into_iter().flat_map(|block| &block.guards);
        let guard = guards.into_iter().find(|guard| Some(&guard.location) == exit.location.as_ref());
        let cause = match (&*exit.kind, &*exit.op, &exit.location) {
            // These serve destructors, time limits and the like, which cost the same wherever they run.
            ("interrupt" | "resumed", ..) => return,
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
                let opcode = self.bytecode(translation, exit.at).map_or("an instruction", Bytecode::opcode);
                other(
                    &format!("{opcode} meets a case that its compiled code doesn't cover"),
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
                let is_its = |exit: &&Exit| {
                    (exit.at.region, exit.at.block) == (start.region, start.block)
                        && exit.location.as_ref() == Some(&guard.location)
                };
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
            let (clause, advice, nanos) = match fallback.is_interpreted {
                true => ("is handed to the interpreter", "The JIT has no code for it with these types.", INTERPRETED),
                false => ("runs as general code", "Its operands' types vary, or need converting first.", HELPER),
            };
            let cause = Cause::Other(format!("`{}` {clause}", bytecode.text), advice);
            self.charge((translation, fallback.at), cause, (fallback.runs, "time"), fallback.runs as f64 * nanos);
        }
    }

    fn calls(&mut self, translation: &Translation) {
        for call in &translation.calls {
            let Some(refusal) = &call.refusal else { continue };
            let callee = call.callee.as_ref().map_or_else(String::new, |callee| format!(" to {callee}"));
            let cause = Cause::Other(
                format!("the call{callee} is not inlined ({refusal})"),
                "Small functions inline best, at a call that always reaches the same one.",
            );
            self.charge((translation, call.at), cause, (call.runs, "call"), call.runs as f64 * CALL);
        }
    }
}
