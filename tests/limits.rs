//! Limits on time, memory and depth, in every tier and in the built-ins.

mod support;

use support::{Run, howdah};

const MODES: [&str; 3] = ["off", "on", "eager"];

/// Runs programs side by side, as most of them only wait for their limit.
fn run_each(options: &[&str], programs: &[&str]) -> Vec<Run> {
    std::thread::scope(|scope| {
        let start = |&code| scope.spawn(move || howdah(&[options, &["-r", code]].concat(), ""));
        programs.iter().map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
fn assert_fatal(run: &Run, message: &str, code: &str) {
    assert!(run.out.contains(&format!("\nFatal error: {message}")), "{code}\n{run:?}");
    assert_eq!((run.err.as_str(), run.status), ("", Some(255)), "{code}");
}

#[track_caller]
fn assert_all_time_out(options: &[&str], programs: &[&str]) {
    let runs = run_each(&[options, &["-d", "max_execution_time=1"]].concat(), programs);
    for (run, code) in runs.iter().zip(programs) {
        assert_fatal(run, "Maximum execution time of 1 second exceeded", code);
    }
}

#[test]
fn time_runs_out_in_every_tier() {
    let programs = [
        "while (true) {}",
        "a: goto a;",
        "function f() { for ($x = 0.0;; $x += 0.5) {} } f();",
        "function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); } fib(90);",
        "function g() { while (true) yield 1; } foreach (g() as $x) {}",
        "while (true) { try { while (true) {} } catch (Throwable) {} finally { continue_here(); } }",
        "(new Fiber(function () { while (true) {} }))->start();",
        "new class { function __destruct() { while (true) {} } };",
    ];
    MODES.iter().for_each(|mode| assert_all_time_out(&["--jit", mode], &programs));
}

#[test]
fn time_runs_out_in_built_ins() {
    let shared = "$a = $b = [1]; for ($i = 0; $i < 60; $i++) { $a = [$a, $a]; $b = [$b, $b]; }";
    let texts = "$s = str_repeat('ab', 2_000_000); $t = strrev($s);";
    assert_all_time_out(
        &[],
        &[
            "sleep(1000);",
            "password_hash('a', PASSWORD_BCRYPT, ['cost' => 31]);",
            "hash_pbkdf2('sha1', 'a', 'b', PHP_INT_MAX);",
            "hash('md2', str_repeat('a', 100_000_000));",
            &format!("{shared} $a == $b;"),
            &format!("{shared} count($a, COUNT_RECURSIVE);"),
            &format!("{texts} levenshtein($s, $t);"),
            &format!("{texts} similar_text($s, $t);"),
            &format!("{texts} str_replace(array_fill(0, 1_000_000, 'aa'), '', $s);"),
            &format!("{texts} $a = array_fill(0, 1_000_000, $s); $a[] = 1; sort($a, SORT_NATURAL);"),
            &format!("{texts} in_array($s . 'a', array_fill(0, 1_000_000, $s . 'b'));"),
        ],
    );
}

#[test]
fn set_time_limit_starts_the_clock_again() {
    let [extended, lifted, set] = &run_each(
        &["-d", "max_execution_time=1"],
        &[
            "set_time_limit(600); usleep(1_200_000); echo 'done';",
            "set_time_limit(0); usleep(1_200_000); echo 'done';",
            "set_time_limit(2); while (true) {}",
        ],
    )[..] else {
        unreachable!()
    };
    assert_eq!((extended.out.as_str(), lifted.out.as_str()), ("done", "done"));
    assert_fatal(set, "Maximum execution time of 2 seconds exceeded", "");
}

#[test]
fn what_runs_after_a_time_out_is_limited_too_and_loses_no_output() {
    let code = "ob_start(); echo 'a'; ob_start(function () { while (true) {} }); echo 'b';
        register_shutdown_function(function () { echo 'closing'; set_time_limit(0); while (true) {} });
        while (true) {}";
    let run = howdah(&["-d", "max_execution_time=1", "-d", "hard_timeout=1", "-r", code], "");
    assert_fatal(&run, "Maximum execution time of 1 second exceeded", code);
    assert!(run.out.starts_with("ab\nFatal error") && run.out.ends_with("closing"), "{run:?}");
}
