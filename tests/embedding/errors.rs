//! Errors as values.

use howdah::{Engine, Error, ErrorKind, JitMode, Source};

use crate::{engine_with, failure, loaded, output};

fn calls(error: &Error) -> Vec<(&str, Option<u32>)> {
    error.backtrace().iter().map(|frame| (&frame.function[..], frame.line)).collect()
}

const LIBRARY: &str = "class A { function inner($how) {
        if ($how == 'throw') throw new RangeException('too far');
        if ($how == 'grow') str_repeat('x', 1 << 40);
    } }
    function outer($how) { (new A)->inner($how); }";

#[test]
fn an_exception_has_its_class_place_and_backtrace() {
    for mode in [JitMode::Off, JitMode::Eager] {
        let mut engine = loaded(Engine::builder().jit(mode), LIBRARY);
        (0..100).for_each(|_| engine.call("outer", ("rest",)).unwrap());
        let error = engine.call::<()>("outer", ("throw",)).unwrap_err();
        assert_eq!(error.to_string(), "RangeException: too far in test.php on line 2");
        assert_eq!((error.kind(), error.class()), (ErrorKind::Exception, Some("RangeException")));
        assert_eq!((error.file(), error.line()), (Some("test.php"), Some(2)));
        assert_eq!(calls(&error), [("A->inner", Some(5)), ("outer", None)]);
        assert_eq!(error.backtrace()[0].file.as_deref(), Some("test.php"));
    }
}

#[test]
fn a_fatal_error_has_them_too_and_prints_nothing() {
    let mut engine = engine_with(LIBRARY);
    let error = engine.call::<()>("outer", ("grow",)).unwrap_err();
    assert_eq!((error.kind(), error.file(), error.line()), (ErrorKind::MemoryLimit, Some("test.php"), Some(3)));
    assert_eq!(calls(&error), [("str_repeat", Some(3)), ("A->inner", Some(5)), ("outer", None)]);
    assert_eq!(output(&mut engine), "");
}

#[test]
fn source_that_does_not_compile_says_where() {
    for text in ["<?php\n\necho 1 +;", "<?php\n\nbreak;"] {
        let error = engine_with("").load(&Source::script("bad.php", text)).unwrap_err();
        assert_eq!((error.kind(), error.file(), error.line()), (ErrorKind::Compile, Some("bad.php"), Some(3)));
    }
}

#[test]
fn an_engine_goes_on_after_any_error() {
    let mut engine = engine_with("class Noisy { function __destruct() { echo 'gone'; } }");
    let cases = [
        ("exit(4);", ErrorKind::Exit(4)),
        ("throw new Error;", ErrorKind::Exception),
        ("@trigger_error('no', E_USER_ERROR);", ErrorKind::Fatal),
        ("(new Fiber(function () { (function () { yield exit(1); })()->current(); }))->start();", ErrorKind::Exit(1)),
    ];
    for (code, kind) in cases {
        assert_eq!(failure(&mut engine, code).kind(), kind);
        engine.eval::<()>("new Noisy;").unwrap();
        assert_eq!(output(&mut engine), "gone");
    }
}

#[test]
fn a_bad_setting_or_folder_is_named() {
    let message = |builder: howdah::Builder| builder.build().unwrap_err().to_string();
    assert!(message(Engine::builder().jit_setting("wram", "1")).starts_with("there is no setting jit.wram"));
    assert!(message(Engine::builder().allow_read("no/such")).starts_with("can't open no/such: "));
    assert_eq!(message(Engine::builder().memory_limit(1)), "can't set memory_limit to '1'");
    assert_eq!(engine_with("").set_ini("precison", "3").unwrap_err().kind(), ErrorKind::Setup);
}
