//! What held a program back, in words for someone who knows PHP and not this JIT.
//!
//! Findings come from two places: the [`ledger`] of what translations counted, and the [`causes`] that show in the
//! sampled time. They are ranked by measured time. A trace that has none is ranked by the ledger's estimates.

mod causes;
mod ledger;
mod plain;

use std::collections::{BTreeMap, BTreeSet};

use self::causes::Causes;
use self::ledger::{Cause, Tally};
use crate::breakdown::Breakdown;
use crate::words::{counted, duration, listed};
use crate::{Event, Id, Kind, Served, Trace};

/// What it takes to compile a function again.
const RECOMPILATION: f64 = 1e6;
/// A finding that costs less than this is noise.
const NEGLIGIBLE: f64 = 20_000.0;
/// What the ledger has on a line is passed over, unless its estimate comes to this much of the line's time.
const LEAST_EXPLAINED: f64 = 0.01;
/// One pause of a busy machine can give a line this much time, so no less is a reason to pass anything over.
const PAUSE_MS: f64 = 200.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The function whose source has the line.
    pub function: Id,
    pub line: u32,
    /// The translation that it cost most in.
    pub translation: Option<Id>,
    /// What is wrong and how often, without the line.
    pub text: String,
    pub advice: &'static str,
    /// Measured, if the trace's time is. For what the JIT counted, that is the time of all the line's instructions.
    pub ms: f64,
}

/// The findings, dearest first.
pub fn of(trace: &Trace) -> Vec<Finding> {
    with_breakdown(trace, &Breakdown::of(&trace.time))
}

/// [`of`], for a caller that has added the trace's time up already.
pub fn with_breakdown(trace: &Trace, breakdown: &Breakdown) -> Vec<Finding> {
    let tallies = ledger::tally(trace).into_iter().filter(|(_, tally)| tally.nanos >= NEGLIGIBLE);
    let mut findings: Vec<Finding> = tallies.map(|(key, tally)| finding(key, tally)).collect();
    findings.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    let causes = Causes { trace, breakdown };
    if breakdown.ms > 0.0 {
        findings = measured(findings, breakdown);
        findings.extend(causes.findings());
    }
    findings.extend(recompilations(trace, breakdown));
    findings.extend(causes.failures());
    findings.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    findings
}

/// Puts each line's measured time in place of its estimates, whose findings become one.
fn measured(estimated: Vec<Finding>, breakdown: &Breakdown) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut indexes: BTreeMap<(Id, u32), usize> = BTreeMap::new();
    for finding in estimated {
        let place = (finding.function, finding.line);
        let spent = breakdown.lines.get(&place);
        let ms = spent.map_or(0.0, |spent| causes::running(spent).ms);
        let is_beside_the_point = ms > PAUSE_MS && finding.ms < ms * LEAST_EXPLAINED;
        if is_beside_the_point || spent.is_some_and(causes::is_copying) {
            continue;
        }
        if let Some(&index) = indexes.get(&place) {
            findings[index].text += &format!(". Also, {}", finding.text);
        } else {
            indexes.insert(place, findings.len());
            findings.push(Finding { ms, ..finding });
        }
    }
    findings
}

/// How the run went as a whole.
pub fn summary(trace: &Trace) -> String {
    let ran = match &trace.outcome.served {
        None => format!("The script ran for {}", duration(trace.outcome.ms)),
        Some(Served { requests: 0, .. }) => "The server has answered no such request with PHP".to_owned(),
        Some(Served { requests, ms, url }) => format!(
            "{}{} took {} in all, or {} each",
            counted(*requests, "request"),
            url.as_ref().map(|url| format!(" for {url}")).unwrap_or_default(),
            duration(*ms),
            duration(ms / *requests as f64)
        ),
    };
    if trace.is_excerpt {
        return format!("{ran}.");
    }
    let installed = || trace.translations.iter().filter(|translation| translation.is_installed);
    let functions: BTreeSet<Id> = installed().map(|translation| translation.function).collect();
    let has_failed = trace.timeline.iter().any(|event| event.kind == Event::FAILED);
    let compiled = match functions.len() as u64 {
        _ if trace.settings.is_empty() => "The JIT was off".to_owned(),
        0 if trace.settings.get("selector").is_some_and(|selector| selector == "none") => {
            "Nothing was compiled, as jit.selector is none".to_owned()
        }
        0 if has_failed => "Nothing was compiled, as the compiler failed".to_owned(),
        0 if !trace.translations.is_empty() => "No compiled code was ready in time".to_owned(),
        0 if trace.functions.iter().any(|function| function.was_warm) => "Nothing was compiled".to_owned(),
        0 => "Nothing ran often enough to be compiled".to_owned(),
        count => format!(
            "{} became {}, which took {} to compile",
            counted(count, "function"),
            counted(installed().count() as u64, "translation"),
            duration(trace.outcome.compile_ms)
        ),
    };
    let since = if trace.outcome.served.is_some() { " Since its engine started:" } else { "" };
    let interpreted = counted(trace.outcome.interpreted_instructions, "instruction");
    format!("{ran}.{since} {compiled}. The interpreter ran {interpreted}.")
}

/// What it means that there are no findings.
pub fn absence(trace: &Trace) -> &'static str {
    match trace.time.is_measured() {
        true => "No cause of slowness stands out. The time is spread over ordinary code.",
        false => "No time was sampled, and nothing that the JIT counted stands out.",
    }
}

impl Finding {
    fn at((function, line): (Id, u32), text: String, advice: &'static str, ms: f64) -> Self {
        Self { function, line, translation: None, text, advice, ms }
    }

    /// The text of its line.
    pub fn source_line<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        let source = trace.source(trace.function(self.function)?.source)?;
        source.lines().find(|(line, _)| *line == self.line).map(|(_, text)| text.trim())
    }

    pub fn location(&self, trace: &Trace) -> String {
        location(trace, self.function, self.line)
    }
}

/// A line, and its file unless that is the script.
pub fn location(trace: &Trace, function: Id, line: u32) -> String {
    let source = trace.function(function).and_then(|function| trace.source(function.source));
    let script = trace.sources.first().filter(|_| trace.outcome.served.is_none());
    match source.filter(|source| script.is_none_or(|script| script.path != source.path)) {
        Some(source) => format!("{} line {line}", source.file_name()),
        None => format!("line {line}"),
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
    let text = format!("{clause}; {}", listed(&counts, "and"));
    let translation = tally.dearest.map(|(_, translation)| translation);
    Finding { translation, ..Finding::at((function, line), text, advice, tally.nanos / 1e6) }
}

fn recompilations(trace: &Trace, breakdown: &Breakdown) -> impl Iterator<Item = Finding> {
    let mut counts: BTreeMap<Id, u64> = BTreeMap::new();
    for event in trace.timeline.iter().filter(|event| event.kind == Event::RECOMPILING) {
        *counts.entry(event.function).or_default() += 1;
    }
    counts.into_iter().filter(|&(_, count)| count > 1).filter_map(|(id, count)| {
        let function = trace.function(id).filter(|function| !trace.is_built_in(function))?;
        let compiling = breakdown.functions.get(&id).map(|spent| spent.sum(|part| part.kind == Kind::Compiling).ms);
        let ms = if breakdown.ms > 0.0 { compiling.unwrap_or(0.0) } else { count as f64 * RECOMPILATION / 1e6 };
        let text = format!("{} kept leaving its compiled code; {}", function.name, counted(count, "recompilation"));
        let advice = "Its behaviour changed after it was profiled. A function for each phase is compiled once.";
        Some(Finding::at((id, function.first_line), text, advice, ms))
    })
}
