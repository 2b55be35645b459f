//! The `howdah` command.

mod arguments;

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use arguments::{Request, Run, Source};
use howdah_bytecode::SourceKind;
use howdah_engine::{Engine, Options};

use crate::backend::Wasmtime;
use crate::host::ProcessHost;

/// The status for a command line that makes no sense, or a script that can't be read.
const BAD_REQUEST: i32 = 1;

/// Runs the command, on a thread with `native_stack` bytes of stack. Returns the exit status.
pub fn main(native_stack: usize) -> i32 {
    let outcome = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Request::Help) => Ok(say(&arguments::help(), 0)),
        Ok(Request::Version) => Ok(say(&format!("PHP 8.5 (cli), as Howdah {}\n", env!("CARGO_PKG_VERSION")), 0)),
        Ok(Request::Run(run)) if run.is_lint => lint(&run, native_stack),
        Ok(Request::Run(run)) => execute(&run, native_stack),
        Err(problem) => Err(format!("{problem}\nTry 'howdah --help'.")),
    };
    outcome.unwrap_or_else(|problem| {
        // If standard error is gone too, the status is all that is left to say it with.
        let _ = writeln!(std::io::stderr(), "howdah: {problem}");
        BAD_REQUEST
    })
}

/// Prints to standard output, and gives `status` if that works.
fn say(text: &str, status: i32) -> i32 {
    std::io::stdout().write_all(text.as_bytes()).map_or(BAD_REQUEST, |()| status)
}

/// A script, and the names that PHP knows it by.
struct Script {
    text: Vec<u8>,
    /// `$argv[0]`
    name: Vec<u8>,
    /// `__FILE__`
    path: Vec<u8>,
    kind: SourceKind,
}

impl Script {
    /// Reads a script, or says as PHP does that it can't, and gives the exit status.
    fn read(source: &Source) -> Result<Self, i32> {
        const STDIN: &[u8] = b"Standard input code";
        let (text, name, path, kind) = match source {
            Source::Code(code) => (Ok(code.clone()), STDIN, b"Command line code".to_vec(), SourceKind::Eval),
            Source::Stdin => {
                let mut text = Vec::new();
                (std::io::stdin().read_to_end(&mut text).map(|_| text), STDIN, STDIN.to_vec(), SourceKind::Script)
            }
            Source::File(name) => {
                let file = OsStr::from_bytes(name);
                let path =
                    std::fs::canonicalize(file).map_or_else(|_| name.clone(), |path| path.into_os_string().into_vec());
                (std::fs::read(file), &name[..], path, SourceKind::Script)
            }
        };
        let text = text.map_err(|_| {
            say(&format!("Could not open input file: {}\n", String::from_utf8_lossy(name)), BAD_REQUEST)
        })?;
        Ok(Self { text, name: name.to_vec(), path, kind })
    }
}

fn start_engine(run: &Run, native_stack: usize) -> Result<Engine, String> {
    let options = Options { jit: run.jit.clone(), dumps: run.dumps.clone(), native_stack };
    let mut engine = Engine::new(Box::new(ProcessHost::new()), options, |heap, settings| {
        Box::new(Wasmtime::new(heap, settings, native_stack))
    })
    .map_err(|error| format!("can't reserve the heap: {error}"))?;
    // Like PHP, this passes over a setting that it doesn't know.
    engine.with_vm(|vm| run.ini.iter().for_each(|(name, value)| _ = vm.set_ini(name, value)));
    Ok(engine)
}

fn execute(run: &Run, native_stack: usize) -> Result<i32, String> {
    let file = if let Source::File(name) = &run.source { Some(Path::new(OsStr::from_bytes(name))) } else { None };
    let inspection = run.inspection.prepare(file)?;
    if inspection.given.is_some() {
        return inspection.finish(None).map(|()| 0);
    }
    let script = match Script::read(&run.source) {
        Ok(script) => script,
        Err(status) => return Ok(status),
    };
    let mut engine = start_engine(run, native_stack)?;
    if run.inspection.wants_trace() {
        engine.start_recording();
    }
    let args: Vec<Vec<u8>> = std::iter::once(script.name).chain(run.script_args.iter().cloned()).collect();
    let status = engine.run(&script.text, &script.path, script.kind, &args);
    let flushed = engine.with_vm(|vm| vm.host.flush_output());
    if let Some(path) = &run.stats {
        std::fs::write(path, engine.stats().to_json())
            .map_err(|error| format!("can't write {}: {error}", path.display()))?;
    }
    inspection.finish(engine.trace(status))?;
    // The process is about to end, so there is no point in freeing the heap piece by piece.
    std::mem::forget(engine);
    match flushed {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(format!("can't write the output: {error}")),
        _ => Ok(status),
    }
}

fn lint(run: &Run, native_stack: usize) -> Result<i32, String> {
    let more: Vec<Source> = run.script_args.iter().cloned().map(Source::File).collect();
    let mut worst = 0;
    for source in std::iter::once(&run.source).chain(&more) {
        let status = match Script::read(source) {
            Err(status) => status,
            Ok(script) => {
                let status = start_engine(run, native_stack)?.with_vm(|vm| {
                    let status = vm.check_script(&script.text, &script.name);
                    vm.host.flush_output().map_or(BAD_REQUEST, |()| status)
                });
                let verdict = if status == 0 { "No syntax errors detected in" } else { "Errors parsing" };
                say(&format!("{verdict} {}\n", String::from_utf8_lossy(&script.name)), status)
            }
        };
        worst = worst.max(status);
    }
    Ok(worst)
}
