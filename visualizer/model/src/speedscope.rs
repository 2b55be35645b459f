//! A trace's time in the file format of speedscope, <https://www.speedscope.app/file-format-schema.json>.

use std::collections::BTreeMap;

use howdah_trace::{Kind, Trace};
use serde_json::{Value, json};

/// Deeper stacks than the sampler keeps are in no trace that it made.
const MAX_DEPTH: usize = 300;

/// The samples are sums, so they have no order in time. Speedscope's "Left Heavy" and "Sandwich" views suit them.
pub fn export(trace: &Trace) -> String {
    let time = &trace.time;
    let describe = |callee: &howdah_trace::Callee| {
        let function = trace.function(callee.function);
        match function.and_then(|function| Some((trace.source(function.source)?, function.first_line))) {
            Some((source, line)) => json!({ "name": callee.name, "file": source.path, "line": line }),
            None => json!({ "name": callee.name }),
        }
    };
    let mut frames: Vec<Value> = time.callees.iter().map(describe).collect();
    let mut kinds: BTreeMap<Kind, usize> = BTreeMap::new();
    let mut stacks: BTreeMap<Vec<usize>, f64> = BTreeMap::new();
    for sample in time.sound_samples() {
        let kind = *kinds.entry(sample.kind).or_insert_with(|| {
            frames.push(json!({ "name": format!("({})", sample.kind.name()) }));
            frames.len() - 1
        });
        let callers = std::iter::successors(time.frame(sample.frame), |frame| time.frame(frame.caller));
        let callees = callers.take(MAX_DEPTH).filter(|frame| time.callee(frame.callee).is_some());
        let mut stack: Vec<usize> = callees.map(|frame| frame.callee as usize - 1).collect();
        stack.reverse();
        // Time in a function's own code stays its own, so that "self" means what it does in other profiles.
        if stack.is_empty() || matches!(sample.kind, Kind::Collecting | Kind::Loading | Kind::Compiling) {
            stack.push(kind);
        }
        *stacks.entry(stack).or_default() += sample.ms();
    }
    let name = trace.sources.first().map_or("PHP", |script| script.file_name());
    let profile = json!({
        "type": "sampled",
        "name": name,
        "unit": "milliseconds",
        "startValue": 0,
        "endValue": time.ms(),
        "samples": stacks.keys().collect::<Vec<_>>(),
        "weights": stacks.values().collect::<Vec<_>>(),
    });
    let file = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": format!("Howdah {}", trace.engine),
        "name": name,
        "shared": { "frames": frames },
        "profiles": [profile],
    });
    file.to_string()
}
