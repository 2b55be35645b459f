//! Requests share code and nothing else: whatever ran before it in one engine, a script prints what it prints in
//! a fresh process. `jit.asserts` poisons the request's heap between them.
//!
//! `SEEDS=from..to` chooses the generated programs.

#[path = "differential/generate.rs"]
mod generate;
#[path = "differential/grammar.rs"]
mod grammar;
#[path = "support/scripts.rs"]
mod scripts;
mod support;
#[path = "differential/themes.rs"]
mod themes;

use std::path::{Path, PathBuf};

use fastrand::Rng;
use howdah::{Engine, JitMode, Source};
use support::{howdah, scratch_file};

const ROUNDS: usize = 3;
/// The kernels and the libraries' drivers take this as the scale of their work.
const SCALE: &str = "0.02";

/// A script with this comment uses the command itself, its standard streams or its signals.
const ALONE: &str = "// This needs a process of its own.";

struct Case {
    script: PathBuf,
    expected: String,
}

fn engine(mode: JitMode) -> Engine {
    let builder = Engine::builder().trusted().args(["script", SCALE]).jit(mode);
    builder.jit_setting("asserts", "1").jit_setting("max_modules", "100000").build().unwrap()
}

/// Runs a script as one request. As in the `.out` files, its path shows as its name.
fn serve(engine: &mut Engine, script: &Path) -> String {
    let folder = script.parent().unwrap();
    engine.call::<bool>("chdir", (folder,)).unwrap();
    engine.run(&Source::file(script).unwrap()).unwrap();
    engine.reset().unwrap();
    String::from_utf8_lossy(&engine.take_output()).replace(&format!("{}/", folder.display()), "")
}

fn test_scripts() -> Vec<Case> {
    let case = |script: PathBuf| {
        let expected = String::from_utf8_lossy(&std::fs::read(script.with_extension("out")).unwrap()).into_owned();
        Case { script, expected }
    };
    let can_share = |script: &PathBuf| !String::from_utf8_lossy(&std::fs::read(script).unwrap()).contains(ALONE);
    scripts::under(&scripts::root()).into_iter().filter(can_share).map(case).collect()
}

fn generated_programs() -> Vec<Case> {
    let seeds = std::env::var("SEEDS").unwrap_or("0..30".to_owned());
    let (from, to) = seeds.split_once("..").expect("SEEDS is from..to");
    let case = |seed| {
        let script = scratch_file(".php");
        std::fs::write(&script, generate::program(&mut Rng::with_seed(seed))).unwrap();
        let fresh = howdah(&["--jit=off", &script, SCALE], "");
        Case { script: script.into(), expected: fresh.out.replace(concat!(env!("CARGO_TARGET_TMPDIR"), "/"), "") }
    };
    (from.parse().unwrap()..to.parse().unwrap()).map(case).collect()
}

fn assert_order_does_not_matter(mode: JitMode) {
    let cases: Vec<Case> = test_scripts().into_iter().chain(generated_programs()).collect();
    let mut order: Vec<&Case> = cases.iter().cycle().take(cases.len() * ROUNDS).collect();
    Rng::with_seed(mode as u64).shuffle(&mut order);
    let mut engine = engine(mode);
    let mut failures = 0;
    for Case { script, expected } in order {
        let printed = serve(&mut engine, script);
        if printed != *expected {
            let parting =
                printed.lines().zip(expected.lines().chain([""])).find(|(printed, expected)| printed != expected);
            eprintln!("{}: printed and expected {:.600}", script.display(), format!("{parting:?}"));
            failures += 1;
        }
    }
    assert_eq!(failures, 0);
}

#[test]
fn order_does_not_matter_to_compiled_code() {
    assert_order_does_not_matter(JitMode::Eager);
}

#[test]
fn order_does_not_matter_with_the_default_thresholds() {
    assert_order_does_not_matter(JitMode::On);
}

/// Runs `user` after each of two sets of declarations, by turns, and checks what it prints for each.
#[track_caller]
fn assert_follows_declarations(user: &str, turns: [(&str, &str); 2]) {
    let user = Source::code("user.php", format!("for ($i = 0; $i < 60; $i++) {{ $seen = {user}; }} echo $seen;"));
    for mode in [JitMode::Off, JitMode::Eager] {
        let mut engine = engine(mode);
        for (declarations, expected) in turns.into_iter().cycle().take(6) {
            engine.load(&Source::code("declarations.php", declarations)).unwrap();
            engine.run(&user).unwrap();
            engine.reset().unwrap();
            assert_eq!(String::from_utf8_lossy(&engine.take_output()), expected, "{mode:?}");
        }
    }
}

#[test]
fn a_name_may_mean_something_else_in_the_next_request() {
    assert_follows_declarations("f()", [("function f() { return 1; }", "1"), ("function f() { return 'b'; }", "b")]);
    assert_follows_declarations("LEVEL", [("define('LEVEL', 1);", "1"), ("define('LEVEL', 'high');", "high")]);
    assert_follows_declarations(
        "(new A)->p . A::C . A::$s",
        [
            ("class A { public $p = 1; const C = 2; static $s = 3; }", "123"),
            ("class A { public $o, $p = 4; const C = 5; static $s = 6; }", "456"),
        ],
    );
    assert_follows_declarations(
        "(int) (new B instanceof A)",
        [("class A {} class B extends A {}", "1"), ("class A {} class B {}", "0")],
    );
}

#[test]
fn a_class_takes_the_constants_of_its_request() {
    let class = "class A { const C = X; public $p = [X]; static $s = X; function d($x = X) { return $x; } }";
    let [first, second] = [1, 2].map(|value| format!("define('X', {value}); eval('{class}');"));
    assert_follows_declarations("A::C . (new A)->p[0] . A::$s . (new A)->d()", [(&first, "1111"), (&second, "2222")]);
}

#[test]
fn registered_functions_outlive_a_reset() {
    let mut engine = engine(JitMode::On);
    engine.register("twice", |(number,): (i64,)| Ok(number * 2)).unwrap();
    engine.eval::<()>("$kept = 1;").unwrap();
    engine.reset().unwrap();
    assert_eq!(engine.eval::<(i64, bool)>("return [twice(4), isset($kept)];").unwrap(), (8, false));
}

#[test]
fn a_second_request_compiles_no_file_and_links_no_class() {
    let script = scripts::root().join("apps/parsedown.php");
    let mut engine = engine(JitMode::Off);
    let mut counts_after_request = || {
        serve(&mut engine, &script);
        let stats: serde_json::Value = serde_json::from_str(&engine.stats_json()).unwrap();
        [&stats["files_compiled"], &stats["classes_linked"]].map(|count| count.as_u64().unwrap())
    };
    let first = counts_after_request();
    assert!(first[0] > 1 && first[1] > 0, "{first:?}");
    assert_eq!(counts_after_request(), first);
}
