//! The built-ins that parse what they are given, and every other one given odd arguments.

use howdah::{Engine, ErrorKind, Source};

use crate::fuzz;
use crate::mutate::mutate;

/// An engine that has `library.php`, and will look for leaked objects when it ends.
fn engine() -> Engine {
    let mut engine = Engine::builder().jit_setting("asserts", "1").memory_limit(32 << 20).build().unwrap();
    engine.load(&Source::script("library.php", include_str!("library.php"))).unwrap();
    engine
}

/// Calls a function of `library.php` with each input. It returns whether the input was accepted, and
/// exits if a property fails.
#[track_caller]
fn fuzz_function(function: &str, usual_seeds: u64, samples: &[Vec<u8>]) {
    let mut engine = engine();
    let property = |input: &[u8]| match engine.call("attempt", (function, input)) {
        Ok(is_accepted) => is_accepted,
        Err(error) if error.kind() == ErrorKind::MemoryLimit => false,
        Err(error) => panic!("{error}: {}", engine.take_output().escape_ascii()),
    };
    fuzz(usual_seeds, |random| mutate(random, samples), property);
    let status = engine.run(&Source::code("end", "check_canaries();")).unwrap();
    assert_eq!((status, String::from_utf8_lossy(&engine.take_output())), (0, "".into()));
}

fn samples(function: &str) -> Vec<Vec<u8>> {
    engine().call(function, ()).unwrap()
}

#[test]
fn unserialize_reads_back_what_it_accepted() {
    fuzz_function("fuzz_unserialize", 20_000, &samples("serialized_samples"));
}

#[test]
fn json_reads_back_what_it_accepted() {
    fuzz_function("fuzz_json", 10_000, &samples("json_samples"));
}

#[test]
fn format_strings_are_refused_or_obeyed() {
    fuzz_function("fuzz_format", 5000, &samples("format_samples"));
}

#[test]
fn no_arguments_make_a_built_in_panic() {
    let names: Vec<String> = engine().call("built_in_names", ()).unwrap();
    let (mut current, mut calls) = (engine(), 0);
    let make = |random: &mut fastrand::Rng| format!("{} {}", names[random.usize(..names.len())], random.u32(..)).into();
    let property = |input: &[u8]| {
        calls += 1;
        let (name, seed) = str::from_utf8(input).unwrap().split_once(' ').unwrap();
        // Some of them would run for years, and a timer that is set from outside can't be lifted.
        current.set_ini("max_execution_time", "1").unwrap();
        let outcome = current.call::<bool>("fuzz_built_in", (name, seed));
        assert_ne!(outcome.as_ref().err().map(howdah::Error::kind), Some(ErrorKind::Internal));
        // Built-ins leave handlers and settings behind, which would soon get in the way.
        if outcome.is_err() || calls % 200 == 0 {
            current = engine();
        }
        outcome.unwrap_or(false)
    };
    fuzz(5000, make, property);
}
