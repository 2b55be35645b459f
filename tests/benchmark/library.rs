//! Times the string, array and SPL built-ins beside PHP's, at two sizes. `library.txt` has the statements.

use std::path::Path;

use super::{geometric_mean, measure};

const SIZES: [usize; 2] = [300, 3000];
/// A statement is listed if it is slower than this beside PHP, at either size.
const SLOW: f64 = 0.4;
/// It is listed too if its time grows this many times faster than PHP's.
const STEEP: f64 = 3.0;

/// Each statement, with the nanoseconds of the processor's time that it takes.
fn times(command: &[String], size: usize) -> Vec<(String, f64)> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/benchmark/library.php");
    let output = String::from_utf8(measure(command, &[script.display().to_string(), size.to_string()]).output).unwrap();
    let parse = |line: &str| line.split_once('\t').and_then(|(time, code)| Some((code.to_owned(), time.parse().ok()?)));
    output.lines().map(|line| parse(line).unwrap_or_else(|| panic!("{command:?} said {line}"))).collect()
}

pub fn compare(howdah: &[String], php: &[String]) {
    let [small, large] = SIZES.map(|size| {
        let ratio = |((code, ours), (_, theirs)): ((String, f64), (String, f64))| (code, theirs / ours);
        times(howdah, size).into_iter().zip(times(php, size)).map(ratio).collect::<Vec<_>>()
    });
    println!("\n| Statement | Beside PHP, at {} | At {} |\n|---|---:|---:|", SIZES[0], SIZES[1]);
    for ((code, small), (_, large)) in small.iter().zip(&large) {
        if small.min(*large) < SLOW || small / large > STEEP {
            println!("| `{}` | {small:.2} | {large:.2} |", code.replace('|', "\\|"));
        }
    }
    let means = [&small, &large].map(|ratios| geometric_mean(ratios.iter().map(|(_, ratio)| *ratio)));
    println!("| **Geometric mean of all {}** | {:.2} | {:.2} |", small.len(), means[0], means[1]);
}
