//! What is made of sampled time, on a made-up profile.

use howdah_explorer_model::{flame, speedscope};
use howdah_trace::breakdown::Breakdown;
use howdah_trace::{Callee, Frame, Kind, Sample, Time, Trace, findings};
use serde_json::{Value, json};

use crate::sample;

/// Function 1 calls function 2 from two lines. That one calls a built-in, and itself.
fn timed() -> Trace {
    let callee = |name: &str, function| Callee { name: name.to_owned(), function, is_built_in: function == 0 };
    let frames = [(0, 1, 10), (0, 1, 11), (1, 2, 3), (2, 2, 4), (3, 3, 0), (4, 2, 3)];
    let samples =
        [(1, Kind::Interpreted, 1.0), (5, Kind::BuiltIn, 60.0), (6, Kind::Compiled, 30.0), (4, Kind::Collecting, 9.0)];
    let time = Time {
        callees: vec![callee("outer", 1), callee("inner", 2), callee("sort", 0)],
        frames: frames.map(|(caller, callee, line)| Frame { caller, callee, line }).into(),
        samples: samples.map(|(frame, kind, ms)| Sample { frame, kind, ms, ..Sample::default() }).into(),
        queries: Vec::new(),
    };
    Trace { time, ..sample() }
}

#[test]
fn own_time_includes_built_ins_and_total_time_counts_recursion_once() {
    let breakdown = Breakdown::of(&timed().time);
    let functions: Vec<_> = breakdown.functions.values().map(|spent| (spent.own_ms, spent.total_ms)).collect();
    assert_eq!(functions, [(1.0, 100.0), (99.0, 99.0)]);
    let lines: Vec<_> = breakdown.lines_of(2).map(|(line, spent)| (line, spent.own_ms, spent.total_ms)).collect();
    assert_eq!(lines, [(3, 90.0, 90.0), (4, 9.0, 39.0)]);
}

#[test]
fn the_flame_graph_joins_lines_and_zooms() {
    let flames = flame::flames(&timed().time);
    let shown = |widest| {
        let boxes = flame::in_sight(&flames, widest, 0.1).into_iter();
        boxes.map(|(index, left, width)| format!("{} {left:.1} {width:.1}", flames[index].name)).collect::<Vec<_>>()
    };
    assert_eq!(shown(0), ["all 0.0 1.0", "outer 0.0 1.0", "inner 0.0 1.0", "sort 0.0 0.6", "inner 0.6 0.3"]);
    assert_eq!(shown(4), ["all 0.0 1.0", "outer 0.0 1.0", "inner 0.0 1.0", "inner 0.0 1.0"]);
    assert_eq!([flames[1].line, flames[3].line], [Some((1, 10)), Some((2, 3))]);
}

#[test]
fn speedscope_gets_each_stack_with_its_weight() {
    let file: Value = serde_json::from_str(&speedscope::export(&timed())).unwrap();
    let profile = &file["profiles"][0];
    let name = |index: &Value| file["shared"]["frames"][index.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let names = |stack: &Value| stack.as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" ");
    let stacks: Vec<String> = profile["samples"].as_array().unwrap().iter().map(names).collect();
    assert_eq!(stacks, ["outer", "outer inner inner", "outer inner sort", "outer inner (collecting)"]);
    assert_eq!(profile["weights"], json!([1.0, 30.0, 60.0, 9.0]));
}

#[test]
fn an_excerpt_keeps_its_functions_shares_and_no_other_name() {
    let trace = timed();
    let excerpt = Trace { translations: Vec::new(), ..trace.clone() }.excerpt(2);
    let [whole, part] = [&trace, &excerpt].map(|trace| Breakdown::of(&trace.time));
    assert_eq!((part.ms, part.functions[&2].own_ms), (whole.ms, whole.functions[&2].own_ms));
    assert!(excerpt.time.callees.iter().all(|callee| callee.name != "outer"));
}

#[test]
fn a_slight_finding_outlasts_a_pause_but_takes_no_blame_for_a_slow_line() {
    let is_found = |ms| {
        let function = sample().functions.iter().find(|function| function.name == "total").unwrap().id;
        let time = Time {
            callees: vec![Callee { name: "total".to_owned(), function, is_built_in: false }],
            frames: vec![Frame { caller: 0, callee: 1, line: 9 }],
            samples: vec![Sample { frame: 1, kind: Kind::Interpreted, ms, ..Sample::default() }],
            queries: Vec::new(),
        };
        findings::of(&Trace { time, ..sample() }).iter().any(|finding| finding.text.contains("$total is sometimes"))
    };
    assert_eq!([1.0, 150.0, 60_000.0].map(is_found), [true, true, false]);
}

#[test]
fn no_profile_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut boxes = 0;
    for _ in 0..500 {
        let mut trace = timed();
        let time = &mut trace.time;
        let frames = time.frames.iter_mut().flat_map(|it| [&mut it.caller, &mut it.callee, &mut it.line]);
        let samples = time.samples.iter_mut().map(|sample| &mut sample.frame);
        for number in frames.chain(samples).chain(time.callees.iter_mut().map(|callee| &mut callee.function)) {
            *number = *random.choice(&[*number, *number, *number, 0, 1, 6, 7, u32::MAX]).unwrap();
        }
        time.samples[0].ms = *random.choice(&[0.0, -1.0, 1e308]).unwrap();
        boxes += flame::in_sight(&flame::flames(&trace.time), random.usize(..8), 0.0).len();
        drop((findings::of(&trace), speedscope::export(&trace), trace.excerpt(2)));
    }
    assert!(boxes > 500);
}
