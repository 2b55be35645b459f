//! What a trace says about the lines of a source.

use std::collections::BTreeMap;

use howdah_trace::breakdown::Spent;
use howdah_trace::words::{duration, percent};
use howdah_trace::{Id, Source};

use crate::scene::Scene;

/// A line with less of the time than this gets no figure.
const LEAST_SHARE: f64 = 0.001;

#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    pub source: Option<Id>,
    pub lit: Vec<u32>,
    pub findings: Vec<(u32, String)>,
    pub times: Vec<LineTime>,
    pub problem: Option<Problem>,
    /// The line to bring into sight.
    pub wanted: Option<u32>,
}

#[derive(Clone, PartialEq)]
pub struct LineTime {
    pub line: u32,
    /// Shares of all the time.
    pub own: f64,
    pub total: f64,
    pub tip: String,
}

/// The last error or warning that was reported.
#[derive(Clone, PartialEq)]
pub struct Problem {
    pub line: u32,
    pub message: String,
    pub is_fatal: bool,
}

fn times(scene: &Scene, source: &Source) -> Vec<LineTime> {
    let breakdown = &scene.run.breakdown;
    let mut lines: BTreeMap<u32, Spent> = BTreeMap::new();
    for function in scene.trace().functions.iter().filter(|function| function.source == source.id) {
        for (line, spent) in breakdown.lines_of(function.id) {
            // A closure's time is usually a part of the total of the line that it is written on.
            let sum = lines.entry(line).or_default();
            let total_ms = sum.total_ms.max(spent.total_ms);
            sum.add(spent);
            sum.total_ms = total_ms.max(sum.own_ms);
        }
    }
    let describe = |(line, spent): (u32, Spent)| {
        let total = breakdown.share(spent.total_ms);
        let mut tip = format!("Line {line}: {}, or {} of the time", duration(spent.total_ms), percent(total));
        for (part, ms) in spent.ranked_parts() {
            tip += &format!("\n{}: {}", part.name(&scene.trace().time), duration(ms));
        }
        if spent.total_ms > spent.own_ms + 1e-6 {
            tip += &format!("\nfunctions that it calls: {}", duration(spent.total_ms - spent.own_ms));
        }
        LineTime { line, own: breakdown.share(spent.own_ms), total, tip }
    };
    lines.into_iter().map(describe).filter(|time| time.total >= LEAST_SHARE).collect()
}

fn problem(scene: &Scene, source: &Source) -> Option<Problem> {
    let trace = scene.trace();
    let is_fatal = trace.outcome.status == 255;
    let error = trace.outcome.error.as_ref().filter(|error| error.file == source.path && !error.is_silenced)?;
    // A trace from before there was a sampler doesn't say whether its warning was silenced.
    if !is_fatal && scene.run.is_recorded() && !trace.time.is_measured() {
        return None;
    }
    Some(Problem { line: error.line, message: error.message.lines().next().unwrap_or_default().to_owned(), is_fatal })
}

impl Marks {
    pub fn new(scene: &Scene, source: &Source) -> Self {
        let trace = scene.trace();
        let is_here = |function: Id| trace.function(function).is_some_and(|function| function.source == source.id);
        let findings = scene.run.findings.iter().filter(|finding| is_here(finding.function));
        let problem = problem(scene, source);
        let lit: Vec<u32> = scene.highlight.lines_in(source.id).collect();
        let fatal = problem.as_ref().filter(|problem| problem.is_fatal).map(|problem| problem.line);
        let start = scene.function().filter(|function| function.source == source.id).map(|it| it.first_line);
        Self {
            source: Some(source.id),
            wanted: lit.first().copied().or(fatal).or(start),
            lit,
            findings: findings.map(|finding| (finding.line, finding.text.clone())).collect(),
            times: times(scene, source),
            problem,
        }
    }
}
