//! What the JIT's selectors and passes are worth, by the processor's time.

use std::path::PathBuf;

use howdah_compiler::settings::{Named, Pass};

use super::{Measure, geometric_mean, howdah, measure, name_of, race_on};

fn with_setting(setting: &str) -> Vec<String> {
    howdah(&[&format!("-djit.{setting}")])
}

/// For each setting, its time on each program over the baseline's.
fn times_beside(baseline: Vec<String>, settings: &[String], programs: &[PathBuf]) -> Vec<Vec<f64>> {
    let commands: Vec<_> = std::iter::once(baseline).chain(settings.iter().map(|it| with_setting(it))).collect();
    let results: Vec<_> = programs.iter().map(|program| race_on(&commands, program)).collect();
    let ratio = |measures: &[Measure], index: usize| measures[index].processor_seconds / measures[0].processor_seconds;
    (1..commands.len()).map(|index| results.iter().map(|measures| ratio(measures, index)).collect()).collect()
}

/// The geometric mean of some times, and the largest with its program's name.
fn summarize(times: &[f64], programs: &[PathBuf]) -> (f64, f64, String) {
    let (largest, program) = times.iter().zip(programs).max_by(|a, b| a.0.total_cmp(b.0)).unwrap();
    (geometric_mean(times.iter().copied()), *largest, name_of(program))
}

/// How much faster the kernels are under each selector than in the interpreter.
pub fn selectors(kernels: &[PathBuf]) {
    let from_profile = ["hotcfg", "wholecfg", "hottrace", "hotblock", "off"].map(|it| format!("pgo_selector={it}"));
    let settings = [&from_profile[..], &["selector=method".to_owned()]].concat();
    println!("\n| Setting | Beside JIT off | Least of all |\n|---|---:|---|");
    for (setting, times) in settings.iter().zip(times_beside(howdah(&["--jit=off"]), &settings, kernels)) {
        let (mean, largest, name) = summarize(&times, kernels);
        println!("| `{setting}` | {:.2} | `{name}` {:.2} |", mean.recip(), largest.recip());
    }
}

/// How much slower the kernels are without each mechanism.
pub fn on_kernels(kernels: &[PathBuf]) {
    let passes = Pass::ALL.iter().map(|pass| format!("disable={}", pass.name()));
    let settings: Vec<String> = ["loops=0", "inline=0"].map(str::to_owned).into_iter().chain(passes).collect();
    println!("\n| Setting | Time | Most of all |\n|---|---:|---|");
    for (setting, times) in settings.iter().zip(times_beside(howdah(&[]), &settings, kernels)) {
        let (mean, largest, name) = summarize(&times, kernels);
        println!("| `{setting}` | {mean:.2} | `{name}` {largest:.1} |");
    }
}

fn wasm_bytes(command: Vec<String>, program: &str) -> f64 {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/benchmark-stats.json");
    measure(&command, &["-djit.sync=1", "--stats", file, program, "0.1"].map(str::to_owned));
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    stats["wasm_bytes"].as_f64().unwrap()
}

/// How much slower each pass's own program is without it, and how much more code it takes.
pub fn passes() {
    println!("\n| Pass | Time without it | Wasm without it |\n|---|---:|---:|");
    for name in Pass::ALL.iter().map(|pass| pass.name()) {
        let program = format!("{}/../../tests/benchmark/passes/{name}.php", env!("CARGO_MANIFEST_DIR"));
        let setting = format!("disable={name}");
        let size = wasm_bytes(with_setting(&setting), &program) / wasm_bytes(howdah(&[]), &program);
        let times = times_beside(howdah(&[]), &[setting], &[program.into()]);
        println!("| `{name}` | {:.2} | {size:.2} |", times[0][0]);
    }
}
