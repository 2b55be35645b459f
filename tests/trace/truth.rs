//! What the views say, held against the engine's own counts.

use fastrand::Rng;
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_explorer_model::{compare, diagram, flame, link, sharing};
use howdah_trace::breakdown::Breakdown;
use howdah_trace::{Event, Fate, Guard, Trace, findings, total};

use crate::support::{howdah, scratch_file};
use crate::{generate, hottest, record};

fn guards(trace: &Trace) -> impl Iterator<Item = &Guard> {
    trace.translations.iter().flat_map(|it| it.blocks()).flat_map(|(_, block)| &block.guards)
}

fn measure(trace: &Trace, name: &str) -> u64 {
    compare::runs([trace, trace]).iter().find(|measure| measure.name == name).unwrap().values[0] as u64
}

fn why_uncompiled(trace: &Trace, name: &str) -> String {
    trace.why_uncompiled(trace.functions.iter().find(|function| function.name == name).unwrap())
}

#[test]
fn a_guard_that_is_hoisted_out_of_a_loop_has_its_failures() {
    let code = "function repeat($k) { $s = 0; for ($i = 0; $i < 100; $i++) $s += $k; return $s; }
        for ($n = 0; $n < 3000; $n++) repeat(2);
        for ($n = 0; $n < 7; $n++) repeat(2.5);";
    let (_, trace) = record(&["-r", code]);
    let own = hottest(&trace, "repeat").blocks().flat_map(|(_, block)| &block.guards);
    let failed: Vec<_> = own.filter(|guard| guard.failures > 0).collect();
    let rows: Vec<_> = failed.iter().map(|it| (&*it.location, it.fate.clone(), it.is_hoisted, it.failures)).collect();
    assert_eq!(rows, [("$k", Some(Fate::Kept), true, 7)]);
    // The interpreter then also tries the translation that starts at the loop's head, on each iteration.
    let exits = trace.translations.iter().flat_map(|it| &it.exits).filter(|exit| exit.op == "Check");
    assert_eq!(measure(&trace, "Guard failures"), total(exits.map(|exit| exit.count)));
}

#[test]
fn a_check_on_what_is_read_or_returned_has_a_row_too() {
    for body in ["return $list[0] + 1;", "return first($list) + 1;"] {
        let code = format!(
            "function first($list) {{ return $list[0]; }} function f($list) {{ {body} }}
            for ($n = 0; $n < 90000; $n++) f([$n]);
            for ($n = 0; $n < 5; $n++) f([0.5]);"
        );
        let (_, trace) = record(&["-d", "jit.inline=0", "-d", "jit.entry_cost=0", "-r", &code]);
        let rows = hottest(&trace, "f").blocks().flat_map(|(_, block)| &block.guards);
        assert_eq!(total(rows.map(|guard| guard.failures)), 5, "{body}");
    }
}

#[test]
fn unpacked_and_magic_calls_are_listed_with_the_reason_for_any_refusal() {
    let classes = "function add($a, $b) { return $a + $b; }
        class Bag { function __get($name) { return 1; } function __toString() { return 'bag'; } }";
    for (body, callee, reason) in [
        ("add(...$args)", None, Some("its arguments are unpacked")),
        ("$bag->size", Some("Bag::__get"), None),
        ("\"a $bag\"", Some("Bag::__toString"), Some("the runtime makes this call")),
    ] {
        let code = format!(
            "{classes} function f($args, $bag) {{ for ($i = 0; $i < 90000; $i++) $x = {body}; }} f([1, 2], new Bag);"
        );
        let (_, trace) = record(&["-r", &code]);
        let calls = &hottest(&trace, "f").calls;
        assert_eq!(calls.iter().map(|call| call.callee.as_deref()).collect::<Vec<_>>(), [callee], "{body}");
        let is_true = match (&calls[0].refusal, reason) {
            (Some(refusal), Some(reason)) => refusal.starts_with(reason) && calls[0].runs > 50_000,
            (refusal, reason) => refusal.is_none() && reason.is_none() && calls[0].region.is_some(),
        };
        assert!(is_true, "{calls:?}");
    }
}

#[test]
fn a_refusal_gives_the_rule_and_the_figures_that_decided_it() {
    let steps = "$x = ($x * 3 + 1) % 1001;".repeat(5);
    let code = format!(
        "function c($x) {{ {steps} return $x; }} function b($x) {{ {steps} return c($x); }}
        function a($x) {{ {steps} return b($x); }} function f() {{ for ($i = 0; $i < 90000; $i++) a($i); }} f();"
    );
    for (setting, words) in [
        ("inline_cost=13", "its cost is "),
        ("inline_cost=30", "its cost with the inlined calls that it is under is "),
        ("inline_depth=1", "the number of frames above it is 2, and jit.inline_depth is 1"),
        ("inline_budget=30", "the translation's cost with it is "),
    ] {
        let (_, trace) = record(&["-d", &format!("jit.{setting}"), "-r", &code]);
        let rules: Vec<_> = hottest(&trace, "f").calls.iter().filter_map(|call| call.rule.as_ref()).collect();
        assert!(rules.iter().any(|rule| rule.starts_with(words)), "{setting}: {:?}", hottest(&trace, "f").calls);
        let figures: Vec<u32> = rules[0].split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        assert!(figures[0] > figures[1], "{}", rules[0]);
    }
}

#[test]
fn a_function_without_a_translation_says_why() {
    let code = "function cold() {} function hot($a, $b, $c) { for ($i = 0; $i < 90000; $i++); } cold(); hot(1, 2, 3);";
    let (_, trace) = record(&["-r", code]);
    assert!(why_uncompiled(&trace, "cold").starts_with("cold never ran often enough"));
    for (setting, reason, summary) in [
        ("selector=none", "as jit.selector is none", "as jit.selector is none"),
        ("max_live_locations=3", "it has 4 variables, and jit.max_live_locations is 3", "Nothing was compiled."),
        ("max_modules=0", "had reached jit.max_modules", "Nothing was compiled."),
    ] {
        let (_, trace) = record(&["-d", &format!("jit.{setting}"), "-r", code]);
        assert!(why_uncompiled(&trace, "hot").contains(reason), "{}", why_uncompiled(&trace, "hot"));
        assert!(findings::summary(&trace).contains(summary), "{}", findings::summary(&trace));
    }

    let code = "function f($twice) { for ($i = 0; $i < 90000; $i++) $twice($i); } f(fn ($x) => 2 * $x);";
    let (_, trace) = record(&["-r", code]);
    let closure = trace.functions.iter().find(|function| function.name == "{closure:1}").unwrap();
    assert!(why_uncompiled(&trace.excerpt(closure.id), "{closure:1}").contains("It is inlined in T1, of f"));
}

#[test]
fn a_selection_lights_one_member_of_a_chain_and_one_inlined_copy() {
    let code = "function twice($x) { return $x * 2; }
        function f($all) { foreach ($all as $x) { $a = twice($x); $b = twice($x); } }
        for ($n = 0; $n < 30000; $n++) f([1, 2.5]);";
    let (_, trace) = record(&["-r", code]);
    let translation = hottest(&trace, "f");
    assert!(translation.regions.len() > 2);
    let nodes = diagram::region(&trace, translation, None).nodes;
    let blocks: Vec<_> = nodes.iter().filter(|node| matches!(node.focus, Some(Focus::Block { .. }))).collect();
    for (nth, block) in blocks.iter().enumerate() {
        for focus in block.rows.iter().filter_map(|row| row.focus).chain(block.focus) {
            let highlight = Highlight::new(&trace, Some(focus));
            let is_lit = |index: &usize| {
                let node = blocks[*index];
                node.rows.iter().filter_map(|row| row.focus).chain(node.focus).any(|it| highlight.covers(it))
            };
            assert_eq!((0..blocks.len()).filter(is_lit).collect::<Vec<_>>(), [nth], "{focus:?}");
        }
    }
}

#[test]
fn a_link_to_top_level_code_holds_no_path_and_no_other_function() {
    let folder = scratch_file(" a folder whose path is longer than a dump shows é");
    std::fs::create_dir(&folder).unwrap();
    let script = format!("{folder}/app.php");
    let source = "<?php\nfunction secret() {\n    return 'hunter2';\n}\n// a private remark
        $paths = [__DIR__ . '/a', __FILE__]; $dir = __DIR__; $file = 'in ' . __FILE__; $f = fn () => new class {};
        for ($i = 0; $i < 90000; $i++) $dir = __DIR__;";
    std::fs::write(&script, source).unwrap();
    let (_, trace) = record(&[&script]);
    let page = link::Page { selection: Selection::of_translation(hottest(&trace, "{main}")), ..Default::default() };
    let excerpt = sharing::excerpt(&page, &trace).unwrap();
    let sent = link::decode(&excerpt.fragment, link::MAX_INFLATED).unwrap().1.unwrap();
    assert_eq!(sent.sources, excerpt.sources);
    let root = format!("/{}/", script.split('/').nth(1).unwrap());
    for private in ["hunter2", "private remark", "a folder", &root] {
        assert!(trace.to_json().contains(private) && !sent.to_json().contains(private), "{private}");
    }
}

/// Holds a generated program's trace against its `--stats`. Gives how many checks failed in it.
fn check_generated(seed: u64) -> u64 {
    let mut rng = Rng::with_seed(seed);
    let [script, stats, trace] = [".php", ".json", ".json"].map(scratch_file);
    std::fs::write(&script, generate::program(&mut rng)).unwrap();
    let selector = rng.choice(["hotcfg", "hotcfg", "hottrace", "wholecfg", "off"]).unwrap();
    let selector = format!("-djit.pgo_selector={selector}");
    let options = ["--jit=eager", "-djit.max_modules=24", &selector];
    let recorded = howdah(&[&options[..], &["--stats", &stats, "--trace", &trace, &script]].concat(), "");
    assert_eq!(recorded, howdah(&[&options[..], &[&script]].concat(), ""), "seed {seed}");
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(stats).unwrap()).unwrap();
    let trace = Trace::from_json(&std::fs::read(trace).unwrap()).unwrap();
    let stat = |key: &str| stats.pointer(key).unwrap().as_u64().unwrap();

    let exits = || trace.translations.iter().flat_map(|it| it.exits.iter().map(move |exit| (it, exit)));
    let fallbacks = trace.translations.iter().flat_map(|it| &it.fallbacks).filter(|it| it.is_interpreted);
    let all_fallbacks = total(stats["fallbacks"].as_array().unwrap().iter().map(|it| it["count"].as_u64().unwrap()));
    let recompilations = trace.timeline.iter().filter(|event| event.kind == Event::RECOMPILING);
    let inlined = trace.translations.iter().flat_map(|it| &it.calls).filter(|call| call.region.is_some());
    let pairs = [
        (measure(&trace, "Translations"), stat("/translations/live") + stat("/translations/optimized")),
        (measure(&trace, "Instructions interpreted"), stat("/interpreted_instructions")),
        (measure(&trace, "Calls inlined"), stat("/inlined_calls")),
        (inlined.count() as u64, stat("/inlined_calls")),
        (recompilations.count() as u64, stat("/recompilations")),
        (total(exits().map(|(_, exit)| exit.unlinked)), stat("/side_exits")),
        (total(fallbacks.map(|fallback| fallback.runs)), all_fallbacks - stat("/side_exits")),
    ];
    assert_eq!(pairs.map(|pair| pair.0), pairs.map(|pair| pair.1), "seed {seed}");

    let failed_checks = || exits().filter(|(_, exit)| exit.op == "Check");
    for (translation, exit) in failed_checks() {
        let guard = translation.guard_of(exit).unwrap_or_else(|| panic!("seed {seed}: {exit:?} has no row"));
        assert!(guard.failures >= exit.count && guard.fate == Some(Fate::Kept), "seed {seed}: {exit:?} {guard:?}");
    }
    for guard in guards(&trace).filter(|guard| guard.failures > 0) {
        assert_eq!(guard.fate, Some(Fate::Kept), "seed {seed}: {guard:?}");
    }
    for function in &trace.functions {
        assert_eq!(function.uncompiled.is_empty(), trace.translations_of(function.id).next().is_some(), "seed {seed}");
    }

    let breakdown = Breakdown::of(&trace.time);
    let flames = flame::flames(&trace.time);
    let own: f64 = flames.iter().map(|flame| flame.own_ms).sum();
    assert!((own - breakdown.ms).abs() < 1e-6 && breakdown.ms <= trace.outcome.ms, "seed {seed}");
    for spent in breakdown.functions.values().chain(breakdown.lines.values()) {
        assert!(spent.own_ms <= spent.total_ms + 1e-6 && spent.total_ms <= breakdown.ms + 1e-6, "seed {seed}");
    }
    total(failed_checks().map(|(_, exit)| exit.count))
}

#[test]
fn generated_programs_have_traces_that_agree_with_the_statistics() {
    let seeds = std::env::var("TRACE_SEEDS").map_or(12, |count| count.parse().unwrap());
    assert!((0..seeds).map(check_generated).sum::<u64>() > 100);
}
