//! The limits that a host sets, which PHP can't lift.

use std::time::Duration;

use howdah::{Engine, ErrorKind, JitMode};

use crate::{failure, loaded};

const ENDLESS: [&str; 5] = [
    "while (true) {}",
    "fib(90);",
    "sleep(1000);",
    "set_time_limit(0); ini_set('max_execution_time', 0); while (true) {}",
    "ob_start(function () { while (true) {} }); while (true) {}",
];
const FIB: &str = "function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }";

#[test]
fn each_call_has_its_own_time() {
    for mode in [JitMode::Off, JitMode::On, JitMode::Eager] {
        let mut engine = loaded(Engine::builder().jit(mode), FIB);
        engine.set_ini("max_execution_time", "1").unwrap();
        assert_eq!(failure(&mut engine, ENDLESS[3]).message(), "Maximum execution time of 1 second exceeded");
        assert_eq!(engine.call::<i64>("fib", (10,)).unwrap(), 55);
    }
}

#[test]
fn a_time_limit_ends_any_call() {
    for mode in [JitMode::Off, JitMode::On, JitMode::Eager] {
        for code in ENDLESS {
            let mut engine = Engine::builder().jit(mode).time_limit(Duration::from_millis(100)).build().unwrap();
            let error = failure(&mut engine, &format!("{FIB} {code}"));
            assert_eq!(error.kind(), ErrorKind::TimeLimit);
            assert_eq!(error.message(), "Maximum execution time of 0.1 seconds exceeded");
        }
    }
}

#[test]
fn another_thread_can_interrupt() {
    for mode in [JitMode::Off, JitMode::On, JitMode::Eager] {
        let mut engine = loaded(Engine::builder().jit(mode), FIB);
        for code in ENDLESS {
            let interrupter = engine.interrupter();
            let thread = std::thread::spawn(move || {
                while !{
                    std::thread::sleep(Duration::from_millis(100));
                    interrupter.interrupt()
                } {}
            });
            assert_eq!(failure(&mut engine, code).kind(), ErrorKind::Interrupted, "{code}");
            thread.join().unwrap();
        }
        let interrupter = engine.interrupter();
        assert!(!interrupter.interrupt());
        assert_eq!(engine.call::<i64>("fib", (20,)).unwrap(), 6765);
        drop(engine);
        assert!(!interrupter.interrupt());
    }
}

#[test]
fn memory_runs_out_and_comes_back() {
    let code = "function fill() { while (true) $all[] = new stdClass; } function dive() { dive(); }
        function lift() { ini_set('memory_limit', -1); ini_set('memory_limit', '1G'); fill(); }";
    for mode in [JitMode::Off, JitMode::Eager] {
        let mut engine = loaded(Engine::builder().jit(mode).memory_limit(8 << 20), code);
        for function in ["fill", "dive", "lift", "fill"] {
            let error = engine.call::<()>(function, ()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::MemoryLimit);
            assert!(error.message().starts_with("Allowed memory size of 8388608 bytes exhausted"), "{error}");
            assert_eq!(engine.eval::<usize>("return strlen(str_repeat('x', 4 << 20));").unwrap(), 4 << 20);
        }
    }
}

#[test]
fn captured_output_and_loaded_code_are_bounded_too() {
    let mut engine = Engine::builder().memory_limit(2 << 20).build().unwrap();
    assert_eq!(failure(&mut engine, "while (true) echo 'x';").kind(), ErrorKind::Output);
    assert_eq!(engine.take_output().len(), 2 << 20);
    let hoards = [
        "eval(\"function f$i() {}\")",
        "define(\"A$i\", 1)",
        "register_shutdown_function('time')",
        "$kept[] = new class { function __call($name, $args) {} }->{\"m$i\"}(...)",
    ];
    for hoard in hoards {
        let mut engine = Engine::builder().memory_limit(2 << 20).build().unwrap();
        assert_eq!(failure(&mut engine, &format!("for ($i = 0;; $i++) {hoard};")).kind(), ErrorKind::MemoryLimit);
    }
}

#[test]
fn one_step_far_past_the_limit_ends_the_engine_but_not_the_process() {
    // Each of the groups of this one match is a megabyte.
    let code =
        "ob_start(); echo 'kept'; preg_match('/.' . str_repeat('(?=(.*))', 500) . '/', str_repeat('x', 1 << 20), $m);";
    let mut engine = Engine::builder().memory_limit(4 << 20).build().unwrap();
    assert_eq!(failure(&mut engine, code).kind(), ErrorKind::MemoryLimit);
    assert_eq!(engine.take_output(), b"kept");
    assert_eq!(failure(&mut engine, "").kind(), ErrorKind::Ended);
}
