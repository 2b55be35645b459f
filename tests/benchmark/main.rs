//! Times whole processes beside real PHP, and prints the tables of `docs/performance.md`.
//!
//! `cargo bench -p howdah --bench speed -- [PART or PROGRAM]...` runs the parts `programs`, `start-up`, `library`,
//! `sites`, `pool`, `selectors`, `mechanisms` and `passes`, or those named. `PHP` is a PHP 8.5 binary, `RUNS` is how
//! many runs to take the best of, `SCALE` multiplies the work, and `HOWDAH` is another build to measure. For `SITES`,
//! see [`sites`].

mod library;
mod mechanisms;
mod pool;
mod sites;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const PARTS: [&str; 8] = ["programs", "start-up", "library", "sites", "pool", "selectors", "mechanisms", "passes"];

const PHP_JIT: [&str; 4] = [
    "-dopcache.enable_cli=1",
    "-dopcache.jit=tracing",
    "-dopcache.jit_buffer_size=128M",
    "-dopcache.file_update_protection=0",
];

struct Measure {
    seconds: f64,
    /// On all threads, so with compiling.
    processor_seconds: f64,
    megabytes: f64,
    output: Vec<u8>,
}

fn variable(name: &str, default: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| default.to_owned())
}

fn howdah(options: &[&str]) -> Vec<String> {
    let binary = variable("HOWDAH", env!("CARGO_BIN_EXE_howdah"));
    std::iter::once(binary).chain(options.iter().map(|&option| option.to_owned())).collect()
}

fn php(options: &[&str]) -> Vec<String> {
    [&variable("PHP", "php"), "-n"].iter().chain(options).map(|&word| word.to_owned()).collect()
}

#[expect(clippy::zombie_processes, reason = "`wait4` waits for it, and also gives its peak memory")]
fn measure(command: &[String], args: &[String]) -> Measure {
    let (started, mut output, mut status) = (Instant::now(), Vec::new(), 0);
    let spawned = Command::new(&command[0]).args(&command[1..]).args(args).stdout(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("can't run {}: {error}", command[0]));
    child.stdout.take().unwrap().read_to_end(&mut output).unwrap();
    // SAFETY: zeros are a valid `rusage`, and the process is our own child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed on {args:?}");
    let seconds_of = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let processor_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    Measure {
        seconds: started.elapsed().as_secs_f64(),
        processor_seconds,
        megabytes: usage.ru_maxrss as f64 / 1024.0,
        output,
    }
}

/// Each command's best run, as they take turns. All must print the same.
fn race(commands: &[Vec<String>], args: &[String], runs: usize) -> Vec<Measure> {
    let round = || commands.iter().map(|command| measure(command, args)).collect::<Vec<_>>();
    let mut best = round();
    for (measure, command) in best.iter().zip(commands) {
        assert!(measure.output == best[0].output, "{command:?} printed something else for {args:?}");
    }
    for (index, measure) in (1..runs).flat_map(|_| round().into_iter().enumerate()) {
        if measure.seconds < best[index].seconds {
            best[index] = measure;
        }
    }
    best
}

fn race_on(commands: &[Vec<String>], program: &Path) -> Vec<Measure> {
    race(commands, &[program.display().to_string(), variable("SCALE", "1")], variable("RUNS", "3").parse().unwrap())
}

fn name_of(program: &Path) -> String {
    program.file_stem().unwrap().to_string_lossy().into_owned()
}

/// The programs of a folder that have an expected output: those that are named, if any are.
fn programs(folder: &str, named: &[String]) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/php").join(folder);
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let outputs = files.filter(|path| path.extension().is_some_and(|extension| extension == "out"));
    let mut programs: Vec<_> = outputs.map(|path| path.with_extension("php")).collect();
    // PHPUnit's run is too short to time.
    programs.retain(|program| name_of(program) != "phpunit");
    programs.retain(|program| named.is_empty() || named.contains(&name_of(program)));
    programs.sort();
    programs
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn compare_with_php(programs: &[PathBuf]) {
    println!("\n| Program | Seconds | Beside PHP | Beside PHP's JIT | Beside JIT off | JIT off, beside PHP | Memory |");
    println!("|---|---:|---:|---:|---:|---:|---:|");
    let cells = |[a, b, c, d, e, f, off, memory]: [f64; 8]| {
        format!(" {a:.2} ({b:.2}) | {c:.2} ({d:.2}) | {e:.2} ({f:.2}) | {off:.2} | {memory:.2} |")
    };
    let mut rows = Vec::new();
    for program in programs {
        let commands = [php(&[]), php(&PHP_JIT), howdah(&[]), howdah(&["--jit=off"])];
        let [plain, jit, on, off] = &race_on(&commands, program)[..] else { unreachable!() };
        let beside = |other: &Measure| [other.seconds / on.seconds, other.processor_seconds / on.processor_seconds];
        let [[a, b], [c, d], [e, f]] = [plain, jit, off].map(beside);
        let row = [a, b, c, d, e, f, plain.seconds / off.seconds, on.megabytes / jit.megabytes];
        println!("| `{}` | {:.2} |{}", name_of(program), on.seconds, cells(row));
        rows.push(row);
    }
    let means = std::array::from_fn(|column| geometric_mean(rows.iter().map(|row| row[column])));
    println!("| **Geometric mean** | |{}", cells(means));
}

fn start_up() {
    let [theirs, ours] = &race(&[php(&[]), howdah(&[])], &["-r".into(), "echo 1;".into()], 50)[..] else { return };
    println!("\nOne line: {:.1} ms, and {:.1} ms in PHP", ours.seconds * 1e3, theirs.seconds * 1e3);
}

fn main() {
    let words = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    let (parts, named): (Vec<_>, Vec<_>) = words.partition(|word| PARTS.contains(&&**word));
    let is_wanted =
        |part: &str| parts.iter().any(|it| it == part) || parts.is_empty() && (named.is_empty() || part == "programs");
    let [kernels, apps] = ["kernels", "apps"].map(|folder| programs(folder, &named));
    assert!(kernels.len() + apps.len() >= named.len(), "there is no such part or program among {named:?}");
    if is_wanted("programs") {
        [&kernels, &apps].into_iter().filter(|programs| !programs.is_empty()).for_each(|it| compare_with_php(it));
    }
    if is_wanted("start-up") {
        start_up();
    }
    if is_wanted("library") {
        library::compare(&howdah(&[]), &php(&[]));
    }
    if is_wanted("sites") {
        sites::compare([howdah(&[]), php(&PHP_JIT)]);
    }
    if is_wanted("pool") {
        pool::compare(&howdah(&[]));
    }
    if is_wanted("selectors") && !kernels.is_empty() {
        mechanisms::selectors(&kernels);
    }
    if is_wanted("mechanisms") && !kernels.is_empty() {
        mechanisms::on_kernels(&kernels);
    }
    if is_wanted("passes") {
        mechanisms::passes();
    }
}
