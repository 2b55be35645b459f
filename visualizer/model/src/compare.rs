//! The differences between two runs of one program.

use howdah_trace::{Fate, Function, Id, Trace, Translation, total};

#[derive(Debug, PartialEq)]
pub struct Measure {
    pub name: &'static str,
    pub is_time: bool,
    pub values: [f64; 2],
}

/// Each count's name, and what a translation adds to it.
type Count = (&'static str, fn(&Translation) -> u64);

const COUNTS: [Count; 7] = [
    ("Translations", |_| 1),
    ("Blocks", |it| it.blocks().count() as u64),
    ("Guards kept", |it| guards(it).filter(|guard| guard.fate == Some(Fate::Kept)).count() as u64),
    ("Guard failures", |it| total(guards(it).map(|guard| guard.failures))),
    ("Exits taken", Translation::exit_count),
    ("Calls inlined", |it| it.regions.len().saturating_sub(1) as u64),
    ("Bytes of Wasm", |it| it.wasm_bytes),
];

fn guards(translation: &Translation) -> impl Iterator<Item = &howdah_trace::Guard> {
    translation.blocks().flat_map(|(_, block)| &block.guards)
}

fn counts(sides: [Vec<&Translation>; 2]) -> impl Iterator<Item = Measure> {
    COUNTS.into_iter().map(move |(name, count)| Measure {
        name,
        is_time: false,
        values: sides.each_ref().map(|side| total(side.iter().map(|translation| count(translation))) as f64),
    })
}

pub fn runs(traces: [&Trace; 2]) -> Vec<Measure> {
    let measure = |name, is_time, read: fn(&Trace) -> f64| Measure { name, is_time, values: traces.map(read) };
    let mut measures = vec![
        measure("Time", true, |trace| trace.outcome.ms),
        measure("Of it, compiling", true, |trace| trace.outcome.compile_ms),
        measure("Instructions interpreted", false, |trace| trace.outcome.interpreted_instructions as f64),
    ];
    measures.extend(counts(traces.map(|trace| trace.translations.iter().collect())));
    measures
}

pub fn functions(sides: [(&Trace, &Function); 2]) -> Vec<Measure> {
    counts(sides.map(|(trace, function)| trace.translations_of(function.id).collect())).collect()
}

/// The same function in another trace, whose ids are its own.
pub fn counterpart<'a>(function: &Function, other: &'a Trace) -> Option<&'a Function> {
    let named = || other.functions.iter().filter(|it| it.name == function.name);
    named().find(|it| it.first_line == function.first_line).or_else(|| named().next())
}

/// The translation of a function in another trace that starts where one of ours does. There is none if the other run did
/// nearly all of its work elsewhere, as that is then what there is to compare with.
pub fn like<'a>(ours: &Translation, other: &'a Trace, function: Id) -> Option<&'a Translation> {
    let hottest = other.translations_of(function).map(Translation::heat).max()?;
    let alike = other.translations_of(function).filter(|it| it.key == ours.key).max_by_key(|it| it.heat());
    alike.filter(|it| it.heat() > hottest / 10)
}

/// The settings that differ, each with its two values.
pub fn settings(traces: [&Trace; 2]) -> Vec<(String, [String; 2])> {
    let modes = traces.map(|trace| if trace.settings.is_empty() { "off" } else { "on" }.to_owned());
    if modes[0] != modes[1] {
        return vec![("jit".to_owned(), modes)];
    }
    let values = |name: &String| traces.map(|trace| trace.settings.get(name).cloned().unwrap_or_default());
    let all = traces[0].settings.keys().map(|name| (format!("jit.{name}"), values(name)));
    all.filter(|(_, [ours, theirs])| ours != theirs).collect()
}

impl Measure {
    /// How the second side differs from the first.
    pub fn change(&self) -> String {
        match self.values {
            [ours, theirs] if ours == theirs => "same".to_owned(),
            [0.0, _] => "new".to_owned(),
            [ours, theirs] if theirs >= 2.0 * ours => format!("×{}", rounded(theirs / ours)),
            [ours, theirs] => format!("{:+.0}%", (theirs / ours - 1.0) * 100.0).replace('-', "−"),
        }
    }
}

fn rounded(ratio: f64) -> String {
    if ratio < 10.0 { format!("{ratio:.1}") } else { howdah_trace::words::number(ratio.round() as u64) }
}
