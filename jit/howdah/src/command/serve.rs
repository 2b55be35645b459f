//! `-S`: starting the web server that the options describe.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use howdah::web::Site;

use super::arguments::{Run, Source};
use super::report::ReportFile;
use super::task::Task;
use crate::inspect::Journal;
use crate::server::Server;

#[derive(Default)]
pub struct ServerOptions {
    /// `-S`
    pub address: Option<String>,
    /// `-t`
    pub root: Option<PathBuf>,
    /// `-q`
    pub is_quiet: bool,
    /// `--workers`
    pub workers: Option<usize>,
}

impl ServerOptions {
    pub fn is_wanted(&self) -> bool {
        self.address.is_some() || self.root.is_some() || self.workers.is_some()
    }
}

const WORKERS_VARIABLE: &str = "PHP_CLI_SERVER_WORKERS";
/// Each worker reserves over 4 GiB of address space.
const MAX_WORKERS: usize = 1024;

/// Reads the number of workers that an option or a variable gives.
pub fn parse_workers(source: &str, value: &[u8]) -> Result<usize, String> {
    let count = str::from_utf8(value).ok().and_then(|text| text.parse().ok());
    let count = count.filter(|count| (1..=MAX_WORKERS).contains(count));
    count.ok_or_else(|| format!("{source} must be a number from 1 to {MAX_WORKERS}"))
}

fn workers_by_environment() -> Result<usize, String> {
    let value = std::env::var_os(WORKERS_VARIABLE).filter(|value| !value.is_empty());
    value.map_or(Ok(1), |value| parse_workers(WORKERS_VARIABLE, value.as_bytes()))
}

pub fn serve(run: Run) -> Result<i32, String> {
    let ServerOptions { address, root, is_quiet, workers } = &run.server;
    let orphan = if root.is_some() { "-t means nothing without -S" } else { "--workers needs -S or --fastcgi" };
    let address = address.clone().ok_or(orphan)?;
    let workers = workers.map_or_else(workers_by_environment, Ok)?;
    if run.task != Task::Run || matches!(run.source, Source::Code(_)) || run.inspection.wants_report() {
        return Err("-S can't be combined with an option that runs something else, --trace or --explain".to_owned());
    }
    if let Some(extra) = run.script_args.first() {
        return Err(format!("-S takes only a router after its options, not {}", OsStr::from_bytes(extra).display()));
    }
    let mut site = Site::new(root.as_deref().unwrap_or(Path::new("."))).map_err(|error| error.to_string())?;
    if let Some(router) = run.source.file() {
        site = site.router(router);
    }
    let stats = run.stats.as_deref().map(|file| ReportFile::new("stats", file, run.source.file())).transpose()?;
    let explorer = run.inspection.explorer()?.map(|explorer| (explorer, Arc::<Journal>::default()));
    let journal = explorer.as_ref().map(|(_, journal)| journal.clone());
    let is_quiet = *is_quiet;
    let make_engine = Box::new(move || run.builder().build());
    let server = Server { address, workers, site, is_quiet, journal, make_engine };
    let json = server.run(|| explorer.map_or(Ok(()), |(explorer, journal)| explorer.serve_beside(journal)))?;
    stats.map(|file| file.replace(&json)).transpose()?;
    Ok(0)
}
