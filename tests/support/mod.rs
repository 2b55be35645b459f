//! Running the command.

#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub out: String,
    pub err: String,
    pub status: Option<i32>,
}

pub fn run_program(program: &str, args: &[&str], input: &str) -> Run {
    let mut command = Command::new(program);
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that fails early never reads its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Run { out: text(&output.stdout), err: text(&output.stderr), status: output.status.code() }
}

pub fn howdah(args: &[&str], input: &str) -> Run {
    run_program(env!("CARGO_BIN_EXE_howdah"), args, input)
}

/// A path for a file that no other test uses.
pub fn scratch_file(suffix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{}/{}-{}{suffix}", env!("CARGO_TARGET_TMPDIR"), std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Runs PHP code, and gives its `--stats` too.
pub fn with_stats(options: &[&str], code: &str) -> (Run, serde_json::Value) {
    let path = scratch_file(".json");
    let run = howdah(&[options, &["--stats", &path, "-r", code]].concat(), "");
    let stats = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    std::fs::remove_file(path).unwrap();
    (run, stats)
}
