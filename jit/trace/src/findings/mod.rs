//! What held a program back, in words for someone who knows PHP and not this JIT.

mod ledger;
mod plain;

use std::collections::BTreeSet;

use self::ledger::{Cause, Tally};
use crate::words::{counted, duration, listed};
use crate::{Event, Id, Trace};

/// What it takes to compile a function again.
const RECOMPILATION: f64 = 1e6;
/// A finding that costs less than this is noise.
const NEGLIGIBLE: f64 = 20_000.0;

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
    pub estimated_ms: f64,
}

/// The findings, dearest first.
pub fn of(trace: &Trace) -> Vec<Finding> {
    let tallies = ledger::tally(trace).into_iter().filter(|(_, tally)| tally.nanos >= NEGLIGIBLE);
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
        translation: tally.dearest.map(|(_, translation)| translation),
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
            translation: None,
            text: format!("{} kept leaving its compiled code; {}", function.name, counted(count, "recompilation")),
            advice: "Its behaviour changed after it was profiled. A function for each phase is compiled once.",
            estimated_ms: count as f64 * RECOMPILATION / 1e6,
        })
    })
}
