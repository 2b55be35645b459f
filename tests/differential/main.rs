//! Runs generated programs in the interpreter and under randomly chosen JIT settings, and compares their
//! output and exit statuses.
//!
//! `SEEDS=from..to` chooses the programs. With `PHP` set to a PHP 8.5 binary, they run there too.

mod generate;
mod grammar;
#[path = "../support/mod.rs"]
mod support;
mod themes;

use fastrand::Rng;
use support::{Run, howdah, run_program};

const PASSES: [&str; 12] = [
    "relax",
    "dce",
    "hoist-checks",
    "predict",
    "simplify",
    "jumps",
    "gvn",
    "loads",
    "stores",
    "refcounts",
    "licm",
    "escape",
];

fn settings(rng: &mut Rng) -> Vec<String> {
    let selectors = [
        "pgo_selector=hotcfg",
        "pgo_selector=hotcfg",
        "pgo_selector=hotcfg",
        "pgo_selector=wholecfg",
        "pgo_selector=hottrace",
    ];
    let selectors = [&selectors[..], &["pgo_selector=hotblock", "pgo_selector=off", "selector=method"]].concat();
    let disabled: Vec<&str> = PASSES.into_iter().filter(|_| rng.u8(..16) == 0).collect();
    let settings = [
        rng.choice(selectors).unwrap().to_owned(),
        format!("disable={}", disabled.join(",")),
        format!("loops={}", u8::from(rng.u8(..8) != 0)),
        format!("inline={}", u8::from(rng.u8(..8) != 0)),
        format!("window={}", rng.u32(10..300)),
        format!("hot={}", rng.u32(0..10)),
        format!("max_modules={}", rng.u32(4..24)),
        format!("compact_cost={}", rng.choice([0, 150]).unwrap()),
        format!("eager_guards={}", rng.choice([0, 0, 0, 12]).unwrap()),
        "asserts=1".to_owned(),
    ];
    let mut options = vec!["--jit=eager".to_owned()];
    options.extend(settings.map(|setting| format!("-djit.{setting}")));
    if rng.u8(..4) == 0 {
        // As it is shipped, the JIT installs code whenever the background has it ready.
        options.extend(["-djit.sync=0", "--", "1500"].map(str::to_owned));
    }
    options
}

/// Where two runs part, if they do.
fn difference(expected: &Run, actual: &Run) -> Option<String> {
    if expected == actual {
        return None;
    }
    let agreed = expected.out.bytes().zip(actual.out.bytes()).take_while(|(left, right)| left == right).count();
    let describe = |run: &Run| {
        let rest = &run.out[run.out.floor_char_boundary(agreed.saturating_sub(20))..];
        format!("status {:?}, output {:.100}, errors {:.300}", run.status, format!("{rest:?}"), run.err)
    };
    Some(format!("expected {}\n  but got {}", describe(expected), describe(actual)))
}

fn check(seed: u64) -> Option<String> {
    let mut rng = Rng::with_seed(seed);
    let (program, settings) = (generate::program(&mut rng), settings(&mut rng));
    let interpreted = howdah(&["--jit", "off"], &program);
    let compiled = howdah(&settings.iter().map(String::as_str).collect::<Vec<_>>(), &program);
    let from_php = || {
        difference(&run_program(&std::env::var("PHP").ok()?, &["-n"], &program), &interpreted)
            .map(|it| format!("PHP: {it}"))
    };
    let did_not_finish =
        || (!matches!(interpreted.status, Some(0 | 3 | 4))).then(|| format!("status {:?}", interpreted.status));
    let problem = difference(&interpreted, &compiled).or_else(from_php).or_else(did_not_finish)?;
    let path = format!("{}/differential-{seed}.php", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, program).unwrap();
    Some(format!("{} {path}\n  {problem}", settings.join(" ")))
}

#[test]
fn the_jit_changes_nothing() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..150".to_owned());
    let (from, to) = seeds.split_once("..").expect("SEEDS is from..to");
    let failures =
        (from.parse().unwrap()..to.parse().unwrap()).filter_map(check).inspect(|failure| eprintln!("{failure}"));
    assert_eq!(failures.count(), 0);
}
