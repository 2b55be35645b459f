//! Runs each script under `tests/php` with the JIT off and eager, and compares what it prints with
//! the `.out` file beside it, which is what `php -n` prints. The script's own path shows as its name.
//!
//! A script whose name starts with `_` is only for others to include. If a folder has a file named
//! `args`, each of its scripts gets the words in that as arguments. Eager runs also check for leaks.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

fn scripts(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_script = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "php") && !path.file_name().unwrap().to_string_lossy().starts_with('_')
    };
    let nested = paths.iter().filter(|path| path.is_dir()).flat_map(|folder| scripts(folder));
    nested.chain(paths.iter().filter(|path| is_script(path)).cloned()).collect()
}

fn check(script: &Path, mode: &str) -> Result<(), Failed> {
    let folder = script.parent().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_howdah"));
    let args = std::fs::read_to_string(folder.join("args")).unwrap_or_default();
    command.args(["--jit", mode, "-d", "jit.asserts=1"]).arg(script).args(args.split_whitespace());
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout).replace(&format!("{}/", folder.display()), "");
    let expected = String::from_utf8_lossy(&std::fs::read(script.with_extension("out"))?).into_owned();
    if printed != expected || !output.stderr.is_empty() || output.status.code().is_none() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "--- expected\n{expected}\n--- printed ({})\n{printed}\n--- errors\n{errors}",
            output.status
        )
        .into());
    }
    Ok(())
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/php").canonicalize().unwrap();
    let mut trials = Vec::new();
    for script in scripts(&root) {
        for mode in ["off", "eager"] {
            let name = format!("{} (jit {mode})", script.strip_prefix(&root).unwrap().with_extension("").display());
            let script = script.clone();
            trials.push(Trial::test(name, move || check(&script, mode)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
