//! Several engines, and what one leaves behind.

use std::process::Command;

use howdah::{Engine, JitMode};

use crate::{engine_with, loaded, output};

fn counter(step: i64) -> Engine {
    let code = format!(
        "const STEP = {step}; function add() {{ static $all = []; for ($i = 0; $i < 50; $i++) $all[] = \"$i\"; return STEP * count($all); }}"
    );
    loaded(Engine::builder().jit(JitMode::Eager), &code)
}

#[test]
fn two_on_one_thread_are_independent() {
    let (mut first, mut second) = (counter(1), counter(1000));
    for round in 1..=20 {
        assert_eq!(
            (first.call::<i64>("add", ()).unwrap(), second.call::<i64>("add", ()).unwrap()),
            (round * 50, round * 50_000)
        );
    }
    first.eval::<()>("echo 'first';").unwrap();
    drop(first);
    assert_eq!((second.call::<i64>("add", ()).unwrap(), output(&mut second)), (1_050_000, String::new()));
}

#[test]
fn one_can_run_inside_another() {
    let (mut inner, mut outer) = (counter(1), counter(1000));
    outer.register("inner", move |(): ()| Ok(inner.call::<i64>("add", ())?)).unwrap();
    let code = "for ($i = 0; $i < 20; $i++) $last = ['kept' . $i, inner(), add()]; return $last;";
    assert_eq!(outer.eval::<(String, i64, i64)>(code).unwrap(), ("kept19".to_owned(), 1000, 1_000_000));
}

#[test]
fn those_on_other_threads_are_independent() {
    let work = |step| {
        let mut engine = counter(step);
        (0..20).map(|_| engine.call::<i64>("add", ()).unwrap()).last()
    };
    let threads: Vec<_> = (1..=4).map(|step| std::thread::spawn(move || work(step))).collect();
    let results: Vec<_> = threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect();
    assert_eq!(results, [1000, 2000, 3000, 4000]);
}

#[test]
fn the_calling_threads_stack_does_not_matter() {
    let work = || {
        let mut engine = engine_with("class A { function __toString() { return \"$this\"; } }");
        engine.eval::<()>("echo new A;").unwrap_err().message().to_owned()
    };
    let message = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
    assert_eq!(message, "Maximum call stack size reached. Infinite recursion?");
}

/// The process's address space and resident memory, in MiB.
#[cfg(target_os = "linux")]
fn memory() -> [u64; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    ["VmSize:", "VmRSS:"].map(|name| field(name).map(|kib: u64| kib >> 10).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_one_returns_its_memory() {
    // Other tests' engines would be counted too, so this one runs in a process of its own.
    if std::env::var_os("HOWDAH_TEST_ALONE").is_none() {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let run = alone.arg("dropping_one_returns_its_memory").env("HOWDAH_TEST_ALONE", "1").output().unwrap();
        return assert!(String::from_utf8_lossy(&run.stdout).contains("ok. 1 passed"), "{run:?}");
    }
    let use_one = || {
        let (mut engine, ballast) = (counter(1), vec![1u8; 8 << 20]);
        engine.register("ballast", move |(): ()| Ok(ballast.len())).unwrap();
        let code = "add(); $o = new stdClass; $o->self = $o; $o->text = str_repeat('x', 40 << 20);
            $fiber = new Fiber(function () use ($o) { Fiber::suspend(); }); $fiber->start();";
        engine.eval::<()>(code).unwrap();
        memory()
    };
    let ([_, resident_with_one], [space, resident]) = (use_one(), memory());
    assert!(resident + 40 <= resident_with_one, "{resident_with_one} MiB, then {resident}");
    (0..20).for_each(|_| _ = use_one());
    let [later_space, later_resident] = memory();
    assert!(later_space < space + 1024 && later_resident < resident + 20, "{:?}, from {space}, {resident}", memory());
}
