//! Runs each script under `tests/php` in each of the [`MODES`], and compares what it prints with the `.out`
//! file beside it, which is what `php -n` prints. The script's own path shows as its name. Its exit status
//! must be the same in all.
//!
//! If a folder has a file named `args`, each of its scripts gets the words in that as arguments. Runs with the
//! JIT also check for leaks.

#[path = "support/scripts.rs"]
mod scripts;

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

/// The interpreter alone; compiling at once; and compiling in the background, as shipped, but sooner.
const MODES: [&[&str]; 3] = [&["--jit=off"], &["--jit=eager"], &["--jit=eager", "-djit.sync=0"]];

fn check(script: &Path) -> Result<(), Failed> {
    let statuses = MODES.into_iter().map(|mode| run(script, mode)).collect::<Result<Vec<_>, _>>()?;
    if statuses.iter().any(|status| *status != statuses[0]) {
        return Err(format!("the exit statuses differ: {statuses:?}").into());
    }
    Ok(())
}

fn run(script: &Path, mode: &[&str]) -> Result<ExitStatus, Failed> {
    let folder = script.parent().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
    let args = std::fs::read_to_string(folder.join("args")).unwrap_or_default();
    command.args(mode).arg("-djit.asserts=1").arg(script).args(args.split_whitespace());
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout).replace(&format!("{}/", folder.display()), "");
    let expected = String::from_utf8_lossy(&std::fs::read(script.with_extension("out"))?).into_owned();
    if printed != expected || !output.stderr.is_empty() || output.status.code().is_none() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "--- expected\n{expected}\n--- printed with {mode:?} ({})\n{printed}\n--- errors\n{errors}",
            output.status
        )
        .into());
    }
    Ok(output.status)
}

fn main() {
    let root = scripts::root();
    let mut trials = Vec::new();
    for script in scripts::under(&root) {
        let name = script.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        trials.push(Trial::test(name, move || check(&script)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
