//! What the command does with a trace: `--trace`, `--explain` and `--explore`.

mod explain;
pub mod interruption;
mod journal;
mod scribe;
mod server;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use howdah_trace::{MAX_READ_BYTES, Trace};
pub use journal::{Journal, Question};
pub use scribe::Scribe;

use crate::command::{report::ReportFile, say};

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
        self.wants_report() || self.explores
    }

    /// Whether it has something to write when a script ends.
    pub fn wants_report(&self) -> bool {
        self.trace_file.is_some() || self.explains
    }

    /// Takes the explorer's port, if the explorer was asked for.
    pub fn explorer(&self) -> Result<Option<server::Server>, String> {
        if self.port.is_some() && !self.explores {
            return Err("--port only applies to --explore".to_owned());
        }
        self.explores.then(|| server::Server::bind(self.port.unwrap_or(0))).transpose()
    }

    /// Finds, before any PHP runs, whatever would make its trace go to waste. `script` is the file that
    /// the command was given. If that is a trace itself, it is returned, and there is nothing to run.
    pub fn prepare(&self, script: Option<&Path>) -> Result<Prepared<'_>, String> {
        let is_trace = |file: &&Path| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let given = script.filter(|_| self.explains || self.explores).filter(is_trace).map(read).transpose()?;
        let file = self.trace_file.as_deref().map(|file| ReportFile::new("trace", file, script)).transpose()?;
        Ok(Prepared { inspection: self, file, server: self.explorer()?, given })
    }
}

pub struct Prepared<'a> {
    inspection: &'a Inspection,
    file: Option<ReportFile>,
    server: Option<server::Server>,
    /// The trace that was given in place of a script.
    pub given: Option<Trace>,
}

impl Prepared<'_> {
    /// Does all that was asked for. With `--explore`, that goes on until the process is ended.
    pub fn finish(self, recorded: Option<String>) -> Result<(), String> {
        let read_back = recorded.map(|json| Trace::from_json(json.as_bytes()).map_err(|error| error.to_string()));
        let Some(trace) = read_back.transpose()?.or(self.given) else { return Ok(()) };
        if let Some(file) = &self.file {
            file.replace(&(trace.to_json() + "\n"))?;
        }
        if self.inspection.explains {
            say(&explain::report(&trace))?;
        }
        self.server.map_or(Ok(()), |server| server.serve(&trace))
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
