//! The `howdah` command.

mod arguments;
mod fastcgi;
mod ini;
pub mod report;
mod serve;
mod shell;
mod task;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use arguments::{Request, Run, Source};
use howdah::{Engine, ErrorKind};
use report::ReportFile;
use task::Task;

use crate::inspect::interruption::{self, Interruption};

/// The status for a command line that makes no sense, or a file that can't be read or written.
const BAD_REQUEST: i32 = 1;
/// PHP's status for a script that ends abnormally.
const FAILURE: i32 = 255;
const STDIN: &[u8] = b"Standard input code";

/// Runs the command, and returns the exit status.
pub fn main() -> i32 {
    // SAFETY: this sets no handler. Passing a limit on a file's size then fails as a full disk does.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let outcome = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Request::Help) => say(&arguments::help()).map(|()| 0),
        Ok(Request::Version) => say(&format!("PHP 8.5 (cli), as Howdah {}\n", env!("CARGO_PKG_VERSION"))).map(|()| 0),
        Ok(Request::Run(run)) if run.fastcgi.first_given.is_some() => fastcgi::serve(*run),
        Ok(Request::Run(run)) if run.server.is_wanted() => serve::serve(*run),
        Ok(Request::Run(run)) if run.task == Task::Lint => lint(&run),
        Ok(Request::Run(run)) => execute(&run),
        Err(problem) => Err(format!("{problem}\nTry 'howdah --help'.")),
    };
    outcome.unwrap_or_else(|problem| {
        // If standard error is gone too, the status is all that is left to say it with.
        let _ = writeln!(io::stderr(), "howdah: {problem}");
        BAD_REQUEST
    })
}

/// Prints to standard output. That nobody is reading any more is no failure.
pub fn say(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("can't write the output: {error}")),
        _ => Ok(()),
    }
}

impl Source {
    /// `$argv[0]`
    fn name(&self) -> &[u8] {
        if let Self::File(name) = self { name } else { STDIN }
    }

    fn file(&self) -> Option<&Path> {
        if let Self::File(name) = self { Some(Path::new(OsStr::from_bytes(name))) } else { None }
    }

    fn read(&self) -> io::Result<howdah::Source> {
        match self {
            Self::Code(code) => Ok(howdah::Source::code("Command line code", &code[..])),
            Self::Stdin => howdah::Source::read(STDIN, io::stdin()),
            Self::File(name) => howdah::Source::file(OsStr::from_bytes(name)),
        }
    }

    /// Says as PHP does that it can't be read, and gives the exit status.
    fn report_unreadable(&self) -> Result<i32, String> {
        say(&format!("Could not open input file: {}\n", String::from_utf8_lossy(self.name()))).map(|()| BAD_REQUEST)
    }
}

fn start_engine(run: &Run) -> Result<Engine, String> {
    let args = std::iter::once(run.source.name()).chain(run.script_args.iter().map(Vec::as_slice));
    run.builder().args(args.map(OsStr::from_bytes)).build().map_err(|error| error.to_string())
}

fn exit_status(outcome: Result<i32, howdah::Error>) -> Result<i32, String> {
    outcome.or_else(|error| if error.kind() == ErrorKind::OutputClosed { Ok(FAILURE) } else { Err(error.to_string()) })
}

fn execute(run: &Run) -> Result<i32, String> {
    let inspection = run.inspection.prepare(run.source.file())?;
    if inspection.given.is_some() {
        return inspection.finish(None).map(|()| 0);
    }
    let stats = run.stats.as_deref().map(|file| ReportFile::new("stats", file, run.source.file())).transpose()?;
    // The process is about to end, so there is no point in freeing the heap piece by piece.
    let mut engine = std::mem::ManuallyDrop::new(start_engine(run)?);
    let interruption = run.inspection.wants_trace().then(|| Interruption::catch(engine.interrupter())).transpose();
    let interruption = interruption.map_err(|error| format!("can't catch Ctrl+C: {error}"))?;
    let outcome = match run.task {
        Task::Shell => shell::interact(&mut engine),
        _ => match script_of(run) {
            Ok(script) => exit_status(engine.run(&script)),
            Err(_) => return run.source.report_unreadable(),
        },
    };
    stats.map(|file| file.replace(&engine.stats_json())).transpose()?;
    inspection.finish(engine.trace_json())?;
    if interruption.is_some_and(|it| it.has_happened()) { Ok(interruption::STATUS) } else { outcome }
}

fn script_of(run: &Run) -> io::Result<howdah::Source> {
    if let Task::Print(function) = run.task {
        let code = [&b"echo "[..], &task::call(function, &[run.source.read()?.into_text()])].concat();
        return Ok(howdah::Source::code(run.source.name(), code));
    }
    run.task.code(&run.ini).map_or_else(|| run.source.read(), |code| Source::Code(code).read())
}

fn lint(run: &Run) -> Result<i32, String> {
    let more: Vec<Source> = run.script_args.iter().cloned().map(Source::File).collect();
    std::iter::once(&run.source).chain(&more).try_fold(0, |worst, source| Ok(lint_one(run, source)?.max(worst)))
}

fn lint_one(run: &Run, source: &Source) -> Result<i32, String> {
    let mut engine = start_engine(run)?;
    // Here PHP knows a file by the name that was given, rather than by its real path.
    let read = |file| howdah::Source::read(source.name(), File::open(file)?);
    let Ok(script) = source.file().map_or_else(|| source.read(), read) else { return source.report_unreadable() };
    let status = exit_status(engine.lint(&script))?;
    let verdict = if status == 0 { "No syntax errors detected in" } else { "Errors parsing" };
    say(&format!("{verdict} {}\n", String::from_utf8_lossy(source.name()))).map(|()| status)
}
