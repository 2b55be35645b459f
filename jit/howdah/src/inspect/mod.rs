//! What the command does with a trace: `--trace`, `--explain` and `--explore`.

mod explain;
mod server;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use howdah_trace::{MAX_READ_BYTES, Trace};

#[derive(Default)]
pub struct Inspection {
    trace_file: Option<PathBuf>,
    explains: bool,
    explores: bool,
    port: Option<u16>,
}

impl Inspection {
    /// Takes one of its options, by its long name.
    pub fn set(&mut self, option: &str, value: Vec<u8>) -> Result<(), String> {
        match option {
            "trace" => self.trace_file = Some(OsString::from_vec(value).into()),
            "explain" => self.explains = true,
            "explore" => self.explores = true,
            _ => {
                let port = str::from_utf8(&value).ok().and_then(|text| text.parse().ok());
                self.port = Some(port.ok_or("--port takes a number from 0 to 65535")?);
            }
        }
        Ok(())
    }

    pub fn wants_trace(&self) -> bool {
        self.trace_file.is_some() || self.explains || self.explores
    }

    /// Finds, before any PHP runs, whatever would make its trace go to waste. `script` is the file that
    /// the command was given. If that is a trace itself, it is returned, and there is nothing to run.
    pub fn prepare(&self, script: Option<&Path>) -> Result<Prepared<'_>, String> {
        if self.port.is_some() && !self.explores {
            return Err("--port only applies to --explore".to_owned());
        }
        let is_trace = |file: &&Path| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let given = script.filter(|_| self.explains || self.explores).filter(is_trace).map(read).transpose()?;
        // The script may change its working directory.
        let file = self.trace_file.as_deref().map(|file| writable(file, script)).transpose()?;
        let server = self.explores.then(|| server::Server::bind(self.port.unwrap_or(0))).transpose()?;
        Ok(Prepared { inspection: self, file, server, given })
    }
}

pub struct Prepared<'a> {
    inspection: &'a Inspection,
    file: Option<PathBuf>,
    server: Option<server::Server>,
    /// The trace that was given in place of a script.
    pub given: Option<Trace>,
}

impl Prepared<'_> {
    /// Does all that was asked for. With `--explore`, that goes on until the process is ended.
    pub fn finish(self, recorded: Option<Trace>) -> Result<(), String> {
        let Some(trace) = recorded.or(self.given) else { return Ok(()) };
        if let Some(file) = &self.file {
            std::fs::write(file, trace.to_json() + "\n").map_err(|error| cannot("write", file, error))?;
        }
        if self.inspection.explains {
            say(&explain::report(&trace))?;
        }
        self.server.map_or(Ok(()), |server| server.serve(&trace))
    }
}

fn say(text: &str) -> Result<(), String> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(format!("can't write the output: {error}")),
        _ => Ok(()),
    }
}

fn cannot(verb: &str, file: &Path, problem: impl std::fmt::Display) -> String {
    format!("can't {verb} {}: {problem}", file.display())
}

fn read(file: &Path) -> Result<Trace, String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    std::fs::File::open(file)
        .and_then(|opened| opened.take(MAX_READ_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| cannot("read", file, error))?;
    Trace::from_json(&bytes).map_err(|error| cannot("open", file, error))
}

/// The absolute path of a file that a trace can be written to. What the file holds stays until then.
fn writable(file: &Path, script: Option<&Path>) -> Result<PathBuf, String> {
    let existing = file.canonicalize().ok();
    // In `--trace script.php`, the script's name has been taken for the trace's.
    if existing.is_some()
        && (file.extension().is_some_and(|it| it == "php") || existing == script.and_then(|it| it.canonicalize().ok()))
    {
        return Err(format!(
            "--trace would overwrite {}; give it a file of its own, before the script",
            file.display()
        ));
    }
    let opened = std::fs::File::options().append(true).create(true).open(file);
    if opened.is_ok() && existing.is_none() {
        let _ = std::fs::remove_file(file);
    }
    opened.and_then(|_| std::path::absolute(file)).map_err(|error| cannot("write", file, error))
}
