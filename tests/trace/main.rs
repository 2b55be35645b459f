//! `--trace` and `--explain`: what a trace holds, and what is made of it.

#[path = "../differential/generate.rs"]
mod generate;
#[path = "../differential/grammar.rs"]
mod grammar;
#[path = "../support/mod.rs"]
mod support;
#[path = "../differential/themes.rs"]
mod themes;
mod time;
mod truth;

use std::path::Path;

use howdah_trace::{Event, Fate, Trace, Translation, findings, total};
use support::{Run, howdah, scratch_file, with_stats};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/sample.php");
const TRACE_V1: &str = include_str!("../samples/trace-v1.json");

fn record(args: &[&str]) -> (Run, Trace) {
    let path = scratch_file(".json");
    let run = howdah(&[&["-d", "jit.sync=1", "--trace", &path], args].concat(), "");
    let trace = Trace::from_json(&std::fs::read(&path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    (run, trace)
}

fn hottest<'a>(trace: &'a Trace, name: &str) -> &'a Translation {
    let own = trace.translations.iter().filter(|translation| trace.function_name(translation.function) == name);
    own.max_by_key(|translation| translation.heat()).unwrap()
}

fn explain(contents: &str) -> Run {
    let path = scratch_file(".json");
    std::fs::write(&path, contents).unwrap();
    howdah(&["--explain", &path], "")
}

#[test]
fn counts_are_exact() {
    let code = "function f($values) { $sum = 0; foreach ($values as $value) { $sum += $value * 2; } return $sum; }
        $values = [1, 2, 3, 4.5];
        for ($i = 0; $i < 50000; $i++) { f($values); }";
    let (_, trace) = record(&["-d", "jit.inline=0", "-r", code]);
    let translation = hottest(&trace, "f");
    let calls = translation.entries;
    assert!(calls > 30_000 && translation.exit_count() == 0, "{calls} calls, {:?}", translation.exits);

    let function = trace.function(translation.function).unwrap();
    let runs_of = |opcode: &str| {
        let blocks =
            translation.blocks().filter(|(_, it)| function.code_of(it).any(|(_, code)| code.opcode() == opcode));
        total(blocks.map(|(_, block)| block.runs.unwrap()))
    };
    assert_eq!([runs_of("IterNext"), runs_of("ModifyLocal"), runs_of("Return")], [5 * calls, 4 * calls, calls]);
    let guards = translation.blocks().flat_map(|(_, block)| &block.guards);
    let failed: Vec<_> = guards.filter(|guard| guard.failures > 0).collect();
    assert_eq!(
        failed.iter().map(|it| (&*it.location, &*it.live, it.failures)).collect::<Vec<_>>(),
        [("$value", "int", calls)]
    );
    assert_eq!(failed[0].fate, Some(Fate::Kept));
}

#[test]
fn each_stage_of_the_code_leads_back_to_the_bytecode() {
    let (_, trace) = record(&[SAMPLE]);
    let (translation, function) = (hottest(&trace, "total"), |id| trace.function(id).unwrap());
    let last = translation.ir.after(usize::MAX);
    assert!(last.len() < translation.ir.after(0).len());
    let add =
        last.iter().map(|&index| translation.ir.line(index).unwrap()).find(|line| line.op() == "Checked").unwrap();
    assert_eq!(function(translation.function).line_of(add.at.unwrap().pc), Some(9));
    assert!(translation.wasm.iter().any(|run| run.value == add.value && run.text.contains("i64.add")));

    let call = &translation.calls[0];
    assert_eq!(function(translation.region(call.region.unwrap()).unwrap().function).name, "price");
    let events = trace.timeline.iter().filter(|event| event.function == translation.function);
    let kinds: Vec<&str> = events.map(|event| &*event.kind).collect();
    assert_eq!(kinds[..4], [Event::PROFILING, Event::PROFILED, Event::SELECTED, Event::INSTALLED]);
}

#[test]
fn recording_changes_no_decision() {
    let code = std::fs::read_to_string(SAMPLE).unwrap().replacen("<?php", "", 1);
    let (_, plain) = with_stats(&["-d", "jit.sync=1"], &code);
    let (_, recorded) = with_stats(&["-d", "jit.sync=1", "--trace", &scratch_file(".json")], &code);
    assert!(plain["translations"]["optimized"].as_u64() > Some(0));
    for key in ["interpreted_instructions", "translations", "side_exits", "inlined_calls"] {
        assert_eq!(plain[key], recorded[key], "{key}");
    }
}

#[test]
fn the_stress_programs_behave_the_same_while_they_are_recorded() {
    let scripts =
        Path::new(SAMPLE).with_file_name("../php/stress").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> =
        scripts.filter(|path| path.with_extension("out").exists() && path.extension().unwrap() == "php").collect();
    assert!(scripts.len() > 30);
    for script in scripts {
        let (run, trace) = record(&["--jit", "eager", script.to_str().unwrap()]);
        assert_eq!(run.out, std::fs::read_to_string(script.with_extension("out")).unwrap(), "{}", script.display());
        assert!(trace.translations.iter().any(|translation| translation.entries > 0), "{}", script.display());
    }
}

#[test]
fn a_trace_is_written_however_the_script_ends() {
    for (ending, status) in [("exit(3);", 3), ("throw new Error('x');", 255), ("str_repeat('x', 1 << 30);", 255)] {
        let (run, trace) = record(&["-r", &format!("for ($i = 0; $i < 50000; $i++) {{}}\n{ending}")]);
        assert_eq!((run.status, trace.outcome.status), (Some(status), status));
        assert_eq!(trace.outcome.error.map(|error| error.line), (status == 255).then_some(2));
        assert!(!trace.translations.is_empty());
    }
    let (_, unparsed) = record(&["--jit", "off", "-r", "echo (;"]);
    assert_eq!((&*unparsed.sources[0].text, unparsed.settings.len()), ("echo (;", 0));
}

#[test]
fn findings_name_their_line_and_their_cause() {
    let finding = |settings: &str, body: &str| {
        let code = format!(
            "function g($n) {{ return count(compact('n')); }} function f($i) {{\n{body}\n}}
            for ($i = 0; $i < 90000; $i++) f($i);"
        );
        let (_, trace) = record(&["-d", settings, "-r", &code]);
        let found = findings::of(&trace).into_iter().filter(|finding| finding.line == 2);
        found.map(|finding| finding.text).collect::<Vec<_>>().join("\n")
    };
    for (settings, body, words) in [
        ("jit.inline=1", "$s = \"$i\"; return $s % 7;", "the % operator takes the slow path"),
        ("jit.inline=1", "return g($i);", "the call to g is not inlined (needs a real frame)"),
        ("jit.recompilations=0", "return $i * 200000000000000;", "integer arithmetic overflows into a float"),
    ] {
        assert!(finding(settings, body).contains(words), "{body}: {}", finding(settings, body));
    }
}

#[test]
fn explain_follows_the_output_of_the_script() {
    let run = howdah(&["-d", "jit.sync=1", "--explain", SAMPLE], "");
    assert!(run.out.starts_with("sum 78.5\n\nThe script ran for "), "{}", run.out);
    assert!(run.out.contains(". line 9: $total is sometimes float and sometimes int; "), "{}", run.out);
    assert!(run.out.contains("    | $total += price($item);\n"));
    assert!(howdah(&["--explain", "-r", "echo 1;"], "").out.contains("Nothing ran often enough to be compiled."));
}

#[test]
fn a_trace_of_version_1_keeps_its_meaning_however_it_was_saved() {
    let original: serde_json::Value = serde_json::from_str(TRACE_V1).unwrap();
    let read = Trace::from_json(TRACE_V1.as_bytes()).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&read.to_json()).unwrap(), original);

    let report = explain(TRACE_V1);
    assert!(report.out.contains("line 9: $total is sometimes float and sometimes int"), "{report:?}");
    assert_eq!(explain(&format!("\u{feff}{original:#}").replace('\n', "\r\n")), report);
}

#[test]
fn a_file_that_is_no_trace_is_refused_with_the_reason() {
    for (contents, reason) in [
        (&TRACE_V1[..1000], "the trace is cut short"),
        (&TRACE_V1.replacen("\"version\":1", "\"version\":2", 1), "from a newer Howdah"),
        (&TRACE_V1.replacen("\"functions\":[", "\"functions\":[1,", 1), "the trace is damaged"),
        ("{\"name\": \"a/package\", \"version\": \"1.0\"}", "not a Howdah trace"),
        (&" ".repeat(howdah_trace::MAX_READ_BYTES + 1), "larger than 64 MiB"),
    ] {
        let run = explain(contents);
        assert!(run.status == Some(1) && run.out.is_empty() && run.err.contains(reason), "{run:?}");
    }
}

#[test]
fn wrong_options_are_refused_before_the_script_runs() {
    for (options, reason) in [
        (&["--port", "8000"][..], "--port only applies to --explore"),
        (&["--explore", "--port", "65536"], "--port takes a number"),
        (&["--trace", "/no/such/folder/trace.json"], "can't write"),
    ] {
        let run = howdah(&[options, &[SAMPLE]].concat(), "");
        assert!(run.status == Some(1) && run.out.is_empty() && run.err.contains(reason), "{run:?}");
    }
}

#[test]
fn a_trace_shrinks_to_any_size_and_says_what_it_left_out() {
    let (_, whole) = record(&["--jit", "eager", SAMPLE]);
    let size = whole.to_json().len();
    for limit in [size - 1, size / 2, size / 5, 12_000] {
        let mut trace = whole.clone();
        trace.shrink_to(limit);
        assert!(trace.to_json().len() <= limit, "{limit}");
        assert!(trace.left_out[0].contains("the IR and WebAssembly of the coldest"), "{:?}", trace.left_out);
    }
    let (mut trace, best) = (whole.clone(), whole.translations.iter().max_by_key(|it| it.heat()).unwrap());
    trace.shrink_to(size - 1);
    assert_eq!(trace.translation(best.id), Some(best));
}
