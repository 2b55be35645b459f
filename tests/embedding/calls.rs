//! Calls in both directions, and output.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use howdah::{Engine, ErrorKind, JitMode, Source};

use crate::{engine_with, failure, loaded, output};

#[test]
fn functions_methods_and_built_ins_can_be_called() {
    let mut engine =
        engine_with("function minus($a, $b = 1) { return $a - $b; } class A { static function f() { return 'A'; } }");
    assert_eq!(engine.call::<i64>("minus", (5, 3)).unwrap(), 2);
    assert_eq!(engine.call::<i64>("minus", BTreeMap::from([("b", 1), ("a", 9)])).unwrap(), 8);
    assert_eq!(engine.call::<String>("A::f", ()).unwrap(), "A");
    assert_eq!(engine.call::<String>("strrev", ("abc",)).unwrap(), "cba");
    assert_eq!(engine.call::<i64>("minus", 5).unwrap_err().kind(), ErrorKind::Conversion);
    assert_eq!(engine.call::<i64>("plus", ()).unwrap_err().message(), "Call to undefined function plus()");
}

#[test]
fn state_lasts_from_call_to_call() {
    let mut engine = engine_with("$base = 10; function next_id() { static $id = 0; return $GLOBALS['base'] + ++$id; }");
    assert_eq!([(); 2].map(|()| engine.call::<i64>("next_id", ()).unwrap()), [11, 12]);
    assert_eq!(engine.eval::<i64>("return $base;").unwrap(), 10);
}

#[test]
fn compiled_code_stays_warm() {
    let code = "function sum($n) { for ($i = $sum = 0; $i < $n; $i++) $sum += $i; return $sum; }";
    let mut engine = loaded(Engine::builder().jit(JitMode::Eager), code);
    let mut run = |calls| {
        (0..calls).for_each(|_| assert_eq!(engine.call::<i64>("sum", (1000,)).unwrap(), 499_500));
        let stats: serde_json::Value = serde_json::from_str(&engine.stats_json()).unwrap();
        ["modules", "interpreted_instructions"].map(|key| stats[key].as_u64().unwrap())
    };
    let ([modules, interpreted], [later_modules, later_interpreted]) = (run(100), run(100));
    assert!(modules > 0 && later_modules == modules);
    assert!(later_interpreted - interpreted < 1000, "{interpreted}, then {later_interpreted}");
}

#[test]
fn php_calls_rust() {
    for mode in [JitMode::Off, JitMode::Eager] {
        let (mut engine, mut total) = (Engine::builder().jit(mode).build().unwrap(), 0);
        let add = move |(amount,): (i64,)| {
            total += amount;
            Ok(total)
        };
        engine.register("Shop\\add", add).unwrap();
        engine.register("join_all", |words: Vec<String>| Ok(words.concat())).unwrap();
        let code = "for ($i = 1; $i < 100; $i++) Shop\\add($i); return [shop\\ADD(100), array_map(join_all(...), ['a'], ['b'])];";
        assert_eq!(engine.eval::<(i64, Vec<String>)>(code).unwrap(), (5050, vec!["ab".to_owned()]));
    }
}

#[test]
fn a_rust_function_throws_what_php_can_catch() {
    let mut engine = engine_with(
        "function attempt($x) { try { return parse($x); } catch (Throwable $e) { return $e::class . ': ' . $e->getMessage(); } }",
    );
    engine.register("parse", |(text,): (String,)| Ok(text.parse::<u8>()?.to_string())).unwrap();
    assert_eq!(engine.call::<String>("attempt", ("7",)).unwrap(), "7");
    assert_eq!(engine.call::<String>("attempt", ("x",)).unwrap(), "Exception: invalid digit found in string");
    let mismatch = "TypeError: parse(): invalid type: integer `7`, expected a string";
    assert_eq!(engine.call::<String>("attempt", (7,)).unwrap(), mismatch);
}

#[test]
fn a_name_that_is_taken_or_malformed_is_refused() {
    let mut engine = engine_with("function mine() {}");
    for name in ["mine", "STRLEN", "array_map", "", "1a", "a b", "\\a"] {
        assert_eq!(engine.register(name, |(): ()| Ok(())).unwrap_err().kind(), ErrorKind::Setup, "{name}");
    }
}

#[test]
fn a_panic_in_a_rust_function_reaches_its_caller() {
    let mut engine = engine_with("");
    engine.register("fail", |(): ()| -> Result<(), _> { std::panic::resume_unwind(Box::new(7)) }).unwrap();
    let panic = catch_unwind(AssertUnwindSafe(|| engine.eval::<()>("try { fail(); } catch (Throwable) {}")));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    assert_eq!(engine.eval::<i64>("return 1;").unwrap(), 1);
}

#[test]
fn output_is_captured_even_before_an_error() {
    let mut engine = engine_with("echo 'a'; fwrite(STDOUT, 'b'); fwrite(STDERR, 'dropped'); ob_start(); echo 'c';");
    assert_eq!(output(&mut engine), "abc");
    failure(&mut engine, "echo 'd'; ob_start(); echo 'e'; str_repeat('x', 1 << 40);");
    assert_eq!(output(&mut engine), "de");
}

#[derive(Clone, Default)]
struct Log(Rc<RefCell<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn output_can_go_to_writers() {
    let (out, errors) = (Log::default(), Log::default());
    let mut engine =
        loaded(Engine::builder().output(out.clone()).error_output(errors.clone()), "echo 'a'; error_log('b');");
    assert_eq!((out.0.take(), errors.0.take(), engine.take_output()), (b"a".into(), b"b\n".into(), Vec::new()));

    let mut engine = Engine::builder().output(io::Cursor::new([0; 4])).build().unwrap();
    assert_eq!(failure(&mut engine, "while (true) echo 'more';").kind(), ErrorKind::Output);
}

#[test]
fn a_script_runs_to_its_end_and_ends_the_engine() {
    let mut engine = Engine::builder().args(["job.php", "x"]).build().unwrap();
    let script = "<?php register_shutdown_function(fn() => print 'bye'); echo $argv[1]; exit(3);";
    assert_eq!(engine.run(&Source::script("job.php", script)).unwrap(), 3);
    assert_eq!(output(&mut engine), "xbye");
    assert_eq!(failure(&mut engine, "").kind(), ErrorKind::Ended);
}
