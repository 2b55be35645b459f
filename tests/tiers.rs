//! That the JIT's mechanisms do their work, as `--stats` and `--dump` show it.

mod support;

use support::{howdah, with_stats};

/// Thresholds that these small programs soon pass.
const QUICK: [&str; 6] =
    ["-djit.sync=1", "-djit.warm=400", "-djit.window=2500", "-djit.hot=1500", "-djit.payback=0", "-djit.exits=600"];

/// The regions that code is compiled as, under one more setting.
fn regions(setting: &str, code: &str) -> String {
    howdah(&[&QUICK[..], &[&format!("-djit.{setting}"), "--dump", "region", "-r", code]].concat(), "").err
}

/// Runs code with the JIT off and under these settings, and gives the latter's statistics, and the share
/// of the former's instructions that it interpreted.
#[track_caller]
fn compare(settings: &[&str], code: &str) -> (serde_json::Value, f64) {
    let (expected, interpreted) = with_stats(&["--jit", "off"], code);
    let settings = ["verify=1", "asserts=1"].iter().chain(settings).map(|setting| format!("-djit.{setting}"));
    let settings = QUICK.map(String::from).into_iter().chain(settings);
    let (run, stats) = with_stats(&settings.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>(), code);
    assert_eq!(run, expected);
    assert_eq!(run.status, Some(0));
    let count = |stats: &serde_json::Value| stats["interpreted_instructions"].as_f64().unwrap();
    let share = count(&stats) / count(&interpreted);
    (stats, share)
}

#[track_caller]
fn runs_compiled(code: &str) {
    let (_, share) = compare(&[], code);
    assert!(share < 0.05, "{share} of it was interpreted");
}

const LOOP: &str =
    "function f($x) { return $x & 1 ? $x : 2; } for ($i = $s = 0; $i < 300000; $i++) $s += f($i); echo $s;";

#[test]
fn a_running_loop_over_globals_is_entered() {
    runs_compiled(LOOP);
}

#[test]
fn recursion_runs_compiled() {
    runs_compiled("function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); } echo fib(28);");
}

#[test]
fn generators_run_compiled() {
    runs_compiled(
        "function g() { for ($i = 0; $i < 300000; $i++) yield $i => $i * 2; } $s = 0; foreach (g() as $k => $v) $s += $k + $v; echo $s;",
    );
}

#[test]
fn short_generators_start_and_end_compiled() {
    runs_compiled(
        "function g($n) { yield $n; return 1; } for ($i = $s = 0; $i < 300000; $i++) foreach (g($i) as $v) $s += $v; echo $s;",
    );
}

#[test]
fn a_variadic_function_is_inlined() {
    let code =
        "function f(int ...$all) { return count($all); } for ($i = $s = 0; $i < 300000; $i++) $s += f($i, 2); echo $s;";
    let (stats, share) = compare(&[], code);
    assert!(stats["inlined_calls"] != 0 && share < 0.05, "{share} {stats}");
}

#[test]
fn eager_guards_suit_a_generator() {
    let code = "function g($n) { yield $n; } for ($i = $s = 0; $i < 9000; $i++) $s += g($i)->current(); echo $s;";
    compare(&["eager_guards=12"], code);
}

#[test]
fn switch_and_match_run_compiled() {
    runs_compiled(
        "for ($i = $s = 0; $i < 300000; $i++) {
            switch ($i % 4) { case 0: $s++; break; case 1: $s += 2; case 2: $s += 3; break; default: $s--; }
            $s += match ('abc'[$i % 3]) { 'a' => 1, 'b' => 2, 'c' => 3 };
        } echo $s;",
    );
}

#[test]
fn closures_references_and_statics_run_compiled() {
    runs_compiled(
        "class A { static $n = 0; } function next_id() { static $id = 0; return ++$id; }
        $sum = 0; $add = function ($x) use (&$sum) { $sum += $x; A::$n++; };
        for ($i = 0; $i < 300000; $i++) $add(next_id()); echo $sum, ' ', A::$n;",
    );
}

#[test]
fn array_access_hooks_and_named_arguments_run_compiled() {
    runs_compiled(
        "class A extends ArrayObject { public $twice { get => 2; }
            function offsetGet($key): mixed { return $key; } function __invoke($a, $b = 1, $c = 2) { return $a + $b + $c; } }
        $a = new A; for ($i = $s = 0; $i < 300000; $i++) $s += $a[$i] + $a->twice + $a($i, c: 3); echo $s;",
    );
}

#[test]
fn dynamic_properties_globals_and_loops_by_reference_run_compiled() {
    runs_compiled(
        "function bump() { global $n; $n++; } $o = new stdClass; $list = range(1, 1000);
        for ($i = 0; $i < 300; $i++) foreach ($list as &$x) { $o->last = ++$x; bump(); } echo $n, ' ', $o->last;",
    );
}

#[test]
fn code_around_rare_exceptions_runs_compiled() {
    runs_compiled(
        "function f($i) { if ($i % 1000 === 999) throw new Exception; return 1; }
        for ($i = $s = 0; $i < 300000; $i++) try { $s += f($i); } catch (Exception) { $s -= 7; } finally { $s++; } echo $s;",
    );
}

#[test]
fn a_catch_body_runs_compiled() {
    let work =
        "$s ^= $i * 2 + $i * 3 + $i * 4 + $i * 5 + $i * 6 + $i * 7 + $i * 8 + $i * 9 + $i * 10 + $i * 11;".repeat(8);
    runs_compiled(&format!(
        "$e = new Exception; for ($i = $s = 0; $i < 200000; $i++) try {{ throw $e; }} catch (Exception) {{ {work} }} echo $s;"
    ));
}

#[test]
fn a_loop_that_does_little_but_catch_is_left_to_the_interpreter_and_the_next_is_not() {
    let (stats, share) = compare(
        &[],
        "$e = new Exception; for ($i = $s = 0; $i < 20000; $i++) try { throw $e; } catch (Exception) { $s++; }
        for ($i = 0; $i < 3000000; $i++) $s ^= $i; echo $s;",
    );
    assert!(stats["side_exits"].as_u64().unwrap() < 1000, "{stats}");
    assert!(share < 0.05, "{share} of it was interpreted");
}

#[test]
fn a_selector_says_why_it_left_a_block_out() {
    let code = "for ($i = $s = 0; $i < 9000; $i++) { if ($i === 500) $s *= 2; elseif ($i % 4) $s++; else $s--; }";
    let cases = [
        ("cold_per_100000=1000", ": cold"),
        ("pgo_selector=hottrace", ": not the heaviest arc"),
        ("loops=0", ": a back arc, with loops off"),
        ("region_budget=6", ": out of budget"),
    ];
    for (setting, reason) in cases {
        let regions = regions(setting, code);
        assert!(regions.contains(reason), "{setting}: {regions}");
    }
}

#[test]
fn a_change_of_type_is_compiled_again() {
    runs_compiled(
        "function f($s) { for ($i = 0; $i < 200000; $i++) $s += 1; return $s; } echo f(0), f(0.5), f(PHP_INT_MAX - 1000);",
    );
}

#[test]
fn a_megamorphic_site_runs_compiled() {
    let classes: String = (0..9)
        .map(|n| format!("class C{n} {{ public $p = {n}; function m() {{ return {n}; }} }} $all[] = new C{n};"))
        .collect();
    runs_compiled(&format!(
        "{classes} for ($i = $s = 0; $i < 500000; $i++) {{ $o = $all[$i % 9]; $s += $o->m() + $o->p; }} echo $s;"
    ));
}

#[test]
fn every_selector_but_none_translates() {
    for selector in ["hotcfg", "wholecfg", "hottrace", "hotblock"] {
        let (stats, share) = compare(&[&format!("pgo_selector={selector}")], LOOP);
        assert!(stats["translations"]["optimized"] != 0 && share < 0.1, "{selector}: {share} {stats}");
    }
    for setting in ["pgo_selector=off", "selector=method"] {
        let (stats, _) = compare(&[setting], LOOP);
        assert!(stats["translations"]["live"] != 0 && stats["translations"]["profile"] == 0, "{setting}: {stats}");
    }
    assert_eq!(compare(&["selector=none"], LOOP).0["wasm_bytes"], 0);
}

#[test]
fn a_live_region_follows_the_way_that_the_interpreter_takes() {
    let code = "function f($all) { $s = 0; foreach ($all as $x) { if ($x > 0) $s += $x; } return $s; }
        echo f(range(1, 30000));";
    let dump = regions("pgo_selector=off", code);
    let region = dump.split("region ").find(|region| region.starts_with("f@")).unwrap();
    assert!(region.contains("stop: a branch; -> B") && region.contains("stop: no fall-through; -> B0"), "{region}");
}

#[test]
fn a_guard_that_keeps_failing_gets_code_under_each_selector() {
    let code = "function cell($i) { static $cells = [1, 2.5, 3, 4]; return $cells[$i & 3]; }
        for ($i = $s = 0; $i < 300000; $i++) $s = cell($i) + 1; echo $s;";
    for selector in ["hottrace", "hotblock", "off"] {
        let (stats, _) = compare(&[&format!("pgo_selector={selector}"), "inline=0"], code);
        assert!(stats["side_exits"].as_u64().unwrap() < 10000, "{selector}: {stats}");
    }
}

#[test]
fn a_fiber_is_compiled_only_if_it_works_between_suspensions() {
    let exits_when = |suspends: &str| {
        let code = format!(
            "$f = new Fiber(function () {{ for ($i = 0; $i < 300000; $i++) if ({suspends}) Fiber::suspend(); }});
            for ($f->start(); !$f->isTerminated(); $f->resume());"
        );
        with_stats(&["-djit.sync=1"], &code).1
    };
    assert!(exits_when("$i >= 0")["side_exits"].as_u64().unwrap() < 1000);
    assert!(exits_when("$i % 1000 === 0")["interpreted_instructions"].as_u64().unwrap() < 300000);
}

#[test]
fn inlining_can_be_turned_off() {
    assert_ne!(compare(&[], LOOP).0["inlined_calls"], 0);
    assert_eq!(compare(&["inline=0"], LOOP).0["inlined_calls"], 0);
}

#[test]
fn a_refusal_to_inline_has_its_reason() {
    let cases = [
        ("function f($x) { return compact('x'); }", "f($i)", "needs a real frame"),
        ("function f($x) { return 1; }", "f($i, 2)", "named, unpacked or surplus arguments"),
        ("function f($x) { return $x < 1 ? 0 : f($x - 1); }", "f(5)", "too deep"),
        (
            "function f($x) { return $x + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10 + 11 + 12 + 13 + 14 + 15 + 16 + 17 + 18 + 19; }",
            "f($i)",
            "too expensive",
        ),
    ];
    for (callee, call, reason) in cases {
        let code = format!("{callee} for ($i = 0; $i < 20000; $i++) {call};");
        let regions = regions("inline_cost=15", &code);
        assert!(regions.contains(&format!("to f called: {reason}")), "{regions}");
    }
}

#[test]
fn code_that_only_moves_a_value_is_compiled_once() {
    let code = "function keep($x) { $y = $x; return $y; } $all = [1, 2.5, null, true]; for ($i = 0; $i < 20000; $i++) keep($all[$i & 3]);";
    let regions = regions("inline=0", code);
    let region = regions.split("\n\n").find(|region| region.starts_with("region keep")).unwrap();
    assert_eq!(region.matches("SetLocal $y").count(), 1, "{region}");
}

#[test]
fn a_very_large_frame_is_not_profiled() {
    assert_eq!(
        compare(&["max_live_locations=1"], LOOP.replace("f($i)", "$i").as_str()).0["translations"]["profile"],
        0
    );
}

#[test]
fn past_its_budget_the_program_goes_on() {
    let (stats, _) = compare(&["max_modules=1", "inline=0", "pgo_selector=off"], LOOP);
    assert_eq!(stats["modules"], 1);
}

#[test]
fn past_its_recompilations_an_exit_gets_a_live_translation() {
    let code = "for ($i = $s = 0; $i < 100000; $i++) if ($i > 50000) $s += 2; echo $s;";
    let (stats, share) = compare(&["recompilations=0"], code);
    assert!(stats["translations"]["live"] != 0 && share < 0.1, "{share} {stats}");
}

/// What the statements of [`common_idioms_need_no_interpreter`] work with.
const IDIOMS_PRELUDE: &str = r#"
    class Base { const KIND = 1; static $count = 0; public $list = [1, 2]; public $n = 0;
        public int $hooked = 0 { set => $value & 7; }
        static function make() { return static::KIND + static::$count; } }
    class Sub extends Base {}
    function further(...$all) { return count($all); }
    function counted() { return func_num_args(); }
    function shared() { global $g; return $g; }
    $g = 1;"#;

#[test]
fn common_idioms_need_no_interpreter() {
    for statement in [
        "$x = further($i, 2, 3) + counted($i, 2);",
        "$x = call_user_func('further', $i) + call_user_func_array('counted', [$i]);",
        "$x = shared() + $GLOBALS['g']; $GLOBALS['g'] = $i;",
        "$x = Sub::make() + $class::make() + $class::KIND;",
        "$x = @$a[1];",
        "$r = &$a[1]; $r = $i; unset($r);",
        "$x = clone $o;",
        "$x = @$a[7];",
        "$x = new class($i) { function __construct(public string $text) {} };",
        "$x = max(...[$i, 1, 2, 3, 4, 5]);",
        "$x = [$class, 'make']();",
        "$x = $o instanceof $class;",
        "$o->hooked = $i;",
        "$a[$i & 1] += $i & 2 ? 0.5 : 1;",
        "$x = substr($class, $i & 1, 2);",
        "$x = $counter();",
        "foreach ($record ??= (object) ['a' => 1, 'b' => 2] as $key => $x);",
        "switch ($i & 1 ? 'b' : 'z') { case 'a': case 'b': case 'c': case 'd': $x = 1; break; default: $x = 2; }",
    ] {
        let code = format!(
            "{IDIOMS_PRELUDE} function run($o, $class, $a, $counter) {{ for ($i = 0; $i < 100000; $i++) {{ {statement} }} }}
            run(new Base, 'Sub', [0, 0], function () {{ static $calls = 0; return ++$calls; }});"
        );
        let (stats, _) = compare(&[], &code);
        let most = &stats["fallbacks"][0];
        assert!(most["count"].as_u64().unwrap_or(0) < 5000, "{statement} {most}");
    }
}

#[test]
fn fallbacks_are_ranked_with_their_reasons() {
    let code = "function f($name) { for ($i = 0; $i < 100000; $i++) { unset($$name); if ($i % 4 == 0) $x = eval('return 1;'); } } f('v');";
    let (stats, _) = compare(&[], code);
    let [first, second] = [0, 1].map(|rank| &stats["fallbacks"][rank]);
    assert_eq!(first["instruction"], "Unset variable by name");
    assert_eq!(first["reason"], "it has no code of its own for these operands");
    assert_eq!(first["mostly_at"], "f, line 1");
    assert_eq!(second["instruction"], "Include");
    assert!(first["count"].as_u64() > second["count"].as_u64(), "{first} {second}");
}

#[test]
fn a_function_is_compiled_only_once_that_is_likely_to_pay() {
    let optimized = |calls| {
        let code = format!("function f($x) {{ return $x * 2; }} array_map('f', range(1, {calls}));");
        let (_, stats) = with_stats(&["-djit.sync=1"], &code);
        stats["translations"]["optimized"].as_u64().unwrap()
    };
    assert_eq!(optimized(8_000), 0);
    assert!(optimized(400_000) > 0);
}
